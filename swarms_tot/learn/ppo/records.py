"""Settings and figures: the plain data that is stored beside a policy's weights."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from swarms_tot.errors import SettingsError
from swarms_tot.text import brief


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Options(Record):
    """A record that the user fills in."""

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            got = brief(fault["input"])
            raise SettingsError(f"{fault['loc'][0]}: {fault['msg']}; got {got}.") from None


class Shape(Options):
    """The arguments of a `Policy` that are saved with it."""

    model: str = Field(min_length=1)
    layers: int = Field(ge=1)
    rank: int = Field(ge=1, le=1024)
    max_tokens: int = Field(ge=1, le=8192)
    temperature: float = Field(ge=0.01, le=10)


class Training(Options):
    """How PPO learns: the `settings` of `train`. A value out of range raises `SettingsError`."""

    batch_size: int = Field(default=24, ge=2, le=4096)
    """Steps sampled in an iteration, each on a path of its own."""
    minibatch_size: int = Field(default=8, ge=1)
    """Steps in one update of the weights."""
    epochs: int = Field(default=1, ge=1, le=100)
    """Passes over each batch."""
    learning_rate: float = Field(default=1e-3, gt=0, le=1)
    """Adam's, for the adapters."""
    clip: float = Field(default=0.2, gt=0, lt=1)
    """How far from 1 the ratio of a token's new and old probability is worth moving."""
    kl_penalty: float = Field(default=0.05, ge=0)
    """The weight of the divergence from the starting model.

    Raise it if the writing degrades, and lower it if the reward stalls.
    """
    gae_lambda: float = Field(default=0.95, ge=0, le=1)
    """At 1 each token is judged by its step's reward, at 0 by the value after that token."""
    step_credit: float = Field(default=0.5, ge=0, le=1)
    """What a valid step earns at once. The rest of its reward is the value of the path after it.

    At 1 the value estimates the chance that the next step is accepted. At 0 it estimates the chance of solving the task
    with no rejected step, which suits tasks where valid steps are easy and good ones are not.
    """
    seed: int = 0
    """For the tasks drawn, the samples and the minibatches."""


class Iteration(Record):
    """One point of the learning curve. It describes the batch, which was sampled before the update."""

    number: int
    """Which iteration it is, from 1."""
    valid: float
    """The share of steps that the verifier accepted."""
    solved: int
    """How many steps finished their task."""
    reward: float
    """The mean reward, from 0 to 1."""
    kl: float
    """The estimated divergence from the starting model, in nats per token."""
    entropy: float
    """In nats per token. A fall towards 0 means that the steps are losing their variety."""
    value_error: float
    """The mean squared gap between a step's reward and the value of the path before it."""
    tokens: float
    """The mean length of a step, in tokens."""
    seconds: float
    """The time on the clock for sampling, verifying and updating."""


class Position(Record):
    """Where one of the paths that training walks has got to."""

    task: int = Field(ge=0)
    """An index into the tasks."""
    steps: tuple[str, ...] = ()
    state: JsonValue = None


class Run(Record):
    """With the optimiser's moments, all that resuming needs.

    Each iteration draws its random numbers from the seed and its own number, so the settings and
    the length of the history are the whole random state.
    """

    settings: Training
    max_depth: int
    tasks_digest: str
    positions: list[Position]
    history: list[Iteration]


class Header(Record):
    shape: Shape
    fingerprint: str
    own_prompt: bool
    run: Run | None = None
