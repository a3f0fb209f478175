"""All that shapes a search, checked once. docs/settings.md says what each means."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    StringConstraints,
    ValidationError,
)

from swarms_tot.errors import SettingsError
from swarms_tot.models.agent_kwargs import Values
from swarms_tot.models.base import Model, ModelSpec
from swarms_tot.models.resolve import resolve
from swarms_tot.models.route import Route
from swarms_tot.models.runner import is_agent
from swarms_tot.roles.prompts import SYSTEM_PROMPT
from swarms_tot.roles.tool import Tool
from swarms_tot.strategies import STRATEGIES
from swarms_tot.text import brief
from swarms_tot.tree import Budget, Example

DEFAULT_MODEL = "gpt-5.4"
DEFAULT_CALLS = 200
"""Where best-first, A* and MCTS stop, given neither a budget nor `max_expansions`."""
MAX_DEPTH = 300
"""`to_dict` nests two levels for each step, and Python's json module gives up near a thousand."""
MAX_PLANNED_STAGES = 8


def _a_number(value: Any) -> Any:
    if isinstance(value, bool | str):
        raise ValueError("should be a number")
    return value


Count = Annotated[int, Field(ge=1), BeforeValidator(_a_number)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_a_number)]
Weight = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_a_number)]
Words = Annotated[str, StringConstraints(pattern=r"\S")]
Function = Callable[..., Any]


class Settings(BaseModel):
    """The keyword arguments of `TreeOfThoughts` that a search needs. It pickles if its functions do."""

    model_config = ConfigDict(frozen=True, extra="forbid", protected_namespaces=(), hide_input_in_errors=True)

    name: str = "Tree-of-Thoughts-Agent"
    model_name: Words = DEFAULT_MODEL
    system_prompt: str | None = SYSTEM_PROMPT
    search_algorithm: str = "bfs"
    generation_strategy: Literal["propose", "sample"] = "propose"
    evaluation_strategy: Literal["value", "vote", "batch", "none"] = "value"
    num_thoughts: Annotated[Count, Field(le=10_000)] = 3
    breadth: Count = 2
    max_depth: Annotated[Count, Field(le=MAX_DEPTH)] = 3
    n_evaluate_samples: Annotated[Count, Field(le=1000)] = 1
    value_threshold: Share = 0.5
    max_expansions: Count | None = None
    thought_description: str | None = None
    evaluation_criteria: str | None = None
    temperature: Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_a_number)] | None = None
    max_workers: Count = 8
    verbose: bool = False
    agent_kwargs: Annotated[dict[str, Any], AfterValidator(Values)] | None = Field(None, repr=False)

    verifier: Function | None = None
    check_answer: Function | None = None
    generator: Function | None = None
    evaluator: Function | None = None
    heuristic: Function | None = None
    step_cost: Function | None = None
    review: Function | None = None
    tools: tuple[Function, ...] | None = None
    budget: InstanceOf[Budget] | None = None
    model: Any = None
    generator_model: Any = None
    evaluator_model: Any = None
    answer_model: Any = None
    stages: Annotated[list[Words], Field(min_length=1, max_length=MAX_DEPTH)] | Literal["auto"] | None = None
    rubric: Annotated[dict[Words, Weight], Field(min_length=1, max_length=100)] | None = None
    examples: tuple[InstanceOf[Example], ...] | None = None
    num_solutions: Count = 1
    good_enough: Share | None = None
    prune_repeats: bool = False
    escalate: bool = False
    answer_schema: type[BaseModel] | None = None
    cache: Path | None = None
    on_event: Function | None = None
    tracer_provider: Any = None
    trace_content: bool = False

    def __init__(self, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise SettingsError(_explain(error)) from None
        for wrong, complaint in self._conflicts():
            if wrong:
                raise SettingsError(complaint)
        self.offered_tools()
        self._check_prices(self._models())

    def replace(self, **changes: Any) -> "Settings":
        return Settings(**{**dict(self), **changes})

    @property
    def checks(self) -> bool:
        """Whether code says what is a solution."""
        return self.verifier is not None or self.check_answer is not None

    @property
    def model_generates(self) -> bool:
        return self.generator is None or is_agent(self.generator)

    @property
    def rates(self) -> bool:
        return self.evaluation_strategy != "none" and (self.heuristic is None or self.evaluator is not None)

    @property
    def model_rates(self) -> bool:
        return self.rates and (self.evaluator is None or is_agent(self.evaluator))

    @property
    def most_depth(self) -> int:
        if self.stages == "auto":
            return max(self.max_depth, MAX_PLANNED_STAGES)
        return len(self.stages) if self.stages else self.max_depth

    @property
    def limits(self) -> Budget:
        """The budget in force."""
        budget = self.budget or Budget()
        if self.search_algorithm in ("bfs", "dfs") or self.max_expansions or replace(budget, usd=None) != Budget():
            return budget
        # Dollars are no limit to a model that is free.
        if budget.usd is not None and any(any(model.price or ()) for model in self._models()):
            return budget
        return replace(budget, calls=DEFAULT_CALLS)

    def offered_tools(self) -> list[Tool]:
        tools = [Tool(function) for function in self.tools or ()]
        if len({"ProposeThoughts", *(tool.name for tool in tools)}) <= len(tools):
            raise SettingsError("tools: each function needs a name of its own.")
        return tools

    @property
    def answering_model(self) -> Any:
        """The model that writes the answer, if one is written."""
        working = list(self._working_models().values())
        # With only agents in the roles, nobody chose the default model, and there may be no key for it.
        by_agents = working and all(map(is_agent, working)) and self._shared_model == DEFAULT_MODEL
        return _first(self.answer_model, working[0] if by_agents else self._shared_model)

    def routes(self) -> dict[str, Route]:
        """The models of each role that needs any."""
        choices = self._working_models()
        if choices or self.escalate or self.answer_model is not None:
            choices["answer"] = self.answering_model
        own = self.model.name if isinstance(self.model, ModelSpec) else self.model
        primary = own if isinstance(own, str) else self.model_name
        distinct = {id(choice): choice for choice in choices.values()}
        routes = {key: resolve(choice, self.agent_kwargs or {}, primary=primary) for key, choice in distinct.items()}
        return {role: routes[id(choice)] for role, choice in choices.items()}

    @property
    def _shared_model(self) -> Any:
        return _first(self.model, (self.agent_kwargs or {}).get("llm"), self.model_name)

    def _working_models(self) -> dict[str, Any]:
        choices = {}
        if self.model_generates:
            choices["generator"] = _first(self.generator, self.generator_model, self._shared_model)
        if self.model_rates:
            choices["evaluator"] = _first(self.evaluator, self.evaluator_model, self._shared_model)
        if self.stages == "auto":
            choices["planner"] = _first(choices.get("generator"), self.generator_model, self._shared_model)
        return choices

    def _conflicts(self) -> list[tuple[object, str]]:
        schema = self.answer_schema
        return [
            (
                self.search_algorithm not in STRATEGIES,
                f"search_algorithm must be one of {', '.join(STRATEGIES)}; got {self.search_algorithm!r}.",
            ),
            (
                self.evaluation_strategy == "none" and self.evaluator is not None,
                'evaluation_strategy="none" would never call the evaluator. Leave out one of them.',
            ),
            (
                self.heuristic is not None and self.search_algorithm != "astar",
                'heuristic guides only search_algorithm="astar". For the others, give an evaluator.',
            ),
            (
                not self.rates and not self.checks,
                'With evaluation_strategy="none" or a heuristic, nothing can tell a solution. '
                "Give a verifier or check_answer.",
            ),
            (
                self.good_enough is not None and not self.rates,
                'good_enough is a score, so it needs ratings. Leave out evaluation_strategy="none" and heuristic.',
            ),
            (
                self.rubric and (not self.model_rates or self.evaluation_strategy == "vote"),
                'rubric needs a model to mark each step. Use evaluation_strategy="value" or "batch", and no code '
                "evaluator.",
            ),
            (
                self.tools and not self.model_generates,
                "tools are offered to a model. A code generator can call them itself.",
            ),
            (
                self.generator is not None and self.generator_model is not None and self.stages != "auto",
                "generator takes the place of generator_model. Leave out one of them.",
            ),
            (
                self.evaluator is not None and self.evaluator_model is not None,
                "evaluator takes the place of evaluator_model. Leave out one of them.",
            ),
            (
                schema is not None and (schema is BaseModel or schema.__pydantic_root_model__),
                "answer_schema must be a Pydantic model with named fields.",
            ),
            (
                self.tracer_provider is not None and not hasattr(self.tracer_provider, "get_tracer"),
                "tracer_provider must be an OpenTelemetry TracerProvider.",
            ),
            (
                self.cache is not None and os.path.isdir(self.cache),
                f"cache must name a file, and {self.cache} is a folder.",
            ),
        ]

    def _models(self) -> list[Model]:
        return [model for route in self.routes().values() for model in route.models]

    def _check_prices(self, models: list[Model]) -> None:
        for model in models if self.budget and self.budget.usd is not None else ():
            if model.price is None:
                raise SettingsError(
                    f"budget usd needs the price of {model.name}, which is not known. Give it in dollars per million "
                    f"input and output tokens: model=ModelSpec({model.name!r}, price=(2.50, 10.00))."
                )


def _first(*choices: Any) -> Any:
    return next(choice for choice in choices if choice is not None)


def _explain(error: ValidationError) -> str:
    fault = error.errors()[0]
    name = fault["loc"][0]
    if fault["type"] == "extra_forbidden":
        return f"{name} is not a setting."
    complaint = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if name == "stages":
        complaint = f'should be "auto", or a list of 1 to {MAX_DEPTH} strings'
    shown = "" if name == "agent_kwargs" or isinstance(fault["input"], Mapping) else f"; got {brief(fault['input'])}"
    return f"{name}: {complaint}{shown}."
