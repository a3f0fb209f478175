"""Takes one step on each of a batch of paths, and turns the verdicts into rewards."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch

from swarms_tot.learn.ppo.policy import Policy
from swarms_tot.learn.ppo.records import Position, Run
from swarms_tot.learn.ppo.sampling import Samples
from swarms_tot.learn.ppo.verifying import Judge
from swarms_tot.tree import Steps, Verdict


class Rollout(NamedTuple):
    samples: Samples
    verdicts: list[Verdict]
    rewards: torch.Tensor
    positions: list[Position]
    """The paths that go on."""


def roll_out(policy: Policy, tasks: Sequence[str], judge: Judge, run: Run, rng: random.Random) -> Rollout:
    """A rejected step earns 0 and a solving one 1, and either ends its path.

    A valid step earns `step_credit`, and the rest of 1 in proportion to the value of the path after
    it. So every value lies in 0..1, and no detour earns more than solving does.
    """

    def prompts(positions: Sequence[Position]) -> list[list[int]]:
        return [policy._encode(tasks[at.task], Steps(at.steps, at.state)) for at in positions]

    vacant = run.settings.batch_size - len(run.positions)
    positions = [*run.positions, *(Position(task=rng.randrange(len(tasks))) for _ in range(vacant))]
    samples, written = policy._sample(prompts(positions), rng.getrandbits(56))
    paths = [
        Steps((*at.steps, step), at.state, is_final=len(at.steps) + 1 == run.max_depth)
        for at, step in zip(positions, written, strict=True)
    ]
    verdicts = judge([(tasks[at.task], path) for at, path in zip(positions, paths, strict=True)])

    credit = run.settings.step_credit
    earned = {"invalid": 0.0, "valid": credit, "solved": 1.0}
    rewards = torch.tensor([earned[verdict.kind] for verdict in verdicts], device=samples.values.device)
    going = {
        row: Position(task=at.task, steps=path, state=at.state if verdict.state is None else verdict.state)
        for row, (at, path, verdict) in enumerate(zip(positions, paths, verdicts, strict=True))
        if verdict.kind == "valid" and not path.is_final
    }
    if going and credit < 1:
        rewards[list(going)] += (1 - credit) * policy._values(prompts(list(going.values())))
    return Rollout(samples, verdicts, rewards, list(going.values()))
