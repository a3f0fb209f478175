"""The loop: sample, verify, update, save."""

import os
import random
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import torch

from swarms_tot.errors import CheckpointError, FormatError, SettingsError
from swarms_tot.learn.ppo import saving
from swarms_tot.learn.ppo.policy import Policy
from swarms_tot.learn.ppo.records import Header, Iteration, Run, Training
from swarms_tot.learn.ppo.rollout import roll_out
from swarms_tot.learn.ppo.sampling import seed_of
from swarms_tot.learn.ppo.update import Learner
from swarms_tot.learn.ppo.verifying import Verifier, judge_with
from swarms_tot.storage.store import digest

_TO_TRAIN_ON = "To train on from its weights, open it with Policy.load() and give train() a new checkpoint file."


def train(
    policy: Policy,
    tasks: Iterable[str],
    verifier: Verifier,
    *,
    max_depth: int,
    iterations: int = 50,
    settings: Training | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | Callable[[Iteration], object] = False,
) -> list[Iteration]:
    """Train the policy, in place, to write steps that the verifier accepts. Returns the learning curve.

    Each iteration samples one step on each of a batch of paths and has them verified. It then updates the adapters by
    the clipped objective, with generalised advantage estimates over the step's tokens and a KL penalty against the
    starting model. A step's reward follows its verdict:

    - Invalid: 0. The path ends, and a new one starts on a random task.
    - Valid: `step_credit + (1 - step_credit) * value`, where `value` is that of the path after the step. The path goes
      on, except at `max_depth`, where `value` is 0.
    - Solved: 1, and the path ends.

    Args:
        policy: The policy to train.
        tasks: The texts to practise on, drawn at random.
        verifier: The function that a search would be given, sync or async.
        max_depth: The most steps in a path, as in the search.
        iterations: How many in all, counting those in the checkpoint. Raise it to train longer.
        settings: How PPO learns. By default, `Training()`.
        checkpoint: A file that is replaced atomically after each iteration. If it exists, training resumes from it, and
            on the same CPU reaches the same weights as an unbroken run.
        progress: True for a line on standard error after each iteration, or a function that is given each `Iteration`.

    Raises:
        CheckpointError: The checkpoint is damaged, or is of a run with other tasks or settings. To train on with those,
            open it with `Policy.load` and name a new checkpoint.
    """
    settings = Training() if settings is None else settings
    texts = [] if isinstance(tasks, str) or not isinstance(tasks, Iterable) else list(tasks)
    _check(policy, texts, verifier, settings, max_depth=max_depth, iterations=iterations)
    run = Run(settings=settings, max_depth=max_depth, tasks_digest=digest(*texts), positions=[], history=[])
    learner = Learner(policy._network, policy._shape.temperature, settings)
    path = None if checkpoint is None else Path(checkpoint)
    if path and path.exists():
        run = _resume(path, policy, learner, run)
    elif path:  # A place that cannot be written shows now, before any work is done.
        saving.write(path, policy._header(run), learner.state())

    with judge_with(verifier) as judge:
        for number in range(len(run.history) + 1, iterations + 1):
            started, rng = time.perf_counter(), random.Random(seed_of(settings.seed, number))
            samples, verdicts, rewards, positions = roll_out(policy, texts, judge, run, rng)
            with policy._lock, torch.enable_grad():
                policy._proposals.cache_clear()
                figures = learner.update(samples, rewards, rng)
            iteration = Iteration(
                number=number,
                valid=sum(map(bool, verdicts)) / len(verdicts),
                solved=sum(verdict.kind == "solved" for verdict in verdicts),
                reward=float(rewards.mean()),
                seconds=time.perf_counter() - started,
                **figures,
            )
            run = run.model_copy(update={"positions": positions, "history": [*run.history, iteration]})
            if path:
                saving.write(path, policy._header(run), learner.state())
            if callable(progress):
                progress(iteration)
            elif progress:
                print(_line(iteration, iterations), file=sys.stderr, flush=True)
    return run.history


def _check(policy: object, tasks: list[str], verifier: object, settings: object, **counts: object) -> None:
    if not isinstance(policy, Policy):
        raise SettingsError("train() takes a Policy. Build one with Policy(model_name).")
    if not tasks or not all(isinstance(task, str) and task.strip() for task in tasks):
        raise SettingsError("tasks must be a list of one or more texts, none of them empty.")
    if not callable(verifier):
        raise SettingsError("verifier must be a function of (task, steps) that returns a Verdict.")
    if not isinstance(settings, Training):
        raise SettingsError("settings must be a Training, such as Training(batch_size=32).")
    for name, count in counts.items():
        if type(count) is not int or count < 1:
            raise SettingsError(f"{name} must be a whole number, 1 or more; got {count!r}.")


def _resume(path: Path, policy: Policy, learner: Learner, fresh: Run) -> Run:
    try:
        header, tensors = saving.read(path)
        if header.run is None:
            raise FormatError(f"{path} was written by save(), and holds no training to resume. {_TO_TRAIN_ON}")
        then, now = _terms(header, header.run), _terms(policy._header(), fresh)
        if changed := [name for name in now if now[name] != then[name]]:
            raise FormatError(f"{path} is of a run that differs in: {', '.join(changed)}. {_TO_TRAIN_ON}")
        policy._restore(path, header, tensors)
    except FormatError as error:
        raise CheckpointError(str(error)) from error
    learner.restore_optimiser(tensors)
    return header.run


def _terms(header: Header, run: Run) -> dict[str, object]:
    """What must be the same for a run to resume. The model is known by its weights, not its name."""
    shape = header.shape.model_dump(exclude={"model"})
    ours = {"prompt": header.own_prompt, "tasks": run.tasks_digest, "max_depth": run.max_depth}
    return {**shape, **ours, **run.settings.model_dump()}


def _line(point: Iteration, total: int) -> str:
    return (
        f"{point.number:>{len(str(total))}}/{total}  valid {point.valid:4.0%}  solved {point.solved:2}  "
        f"reward {point.reward:.2f}  KL {point.kl:.3f}  entropy {point.entropy:.2f}  "
        f"tokens {point.tokens:.1f}  {point.seconds:.1f} s"
    )
