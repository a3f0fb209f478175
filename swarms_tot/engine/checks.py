"""Turns a step or an answer into a node, by the word of the user's verifier, answer check, costs and objective."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from swarms_tot.engine.objective import Measured, Measurer, as_float
from swarms_tot.engine.settings import Settings
from swarms_tot.errors import CallbackError
from swarms_tot.roles.base import Session
from swarms_tot.roles.formatting import join
from swarms_tot.strategies import Context
from swarms_tot.text import brief, one_line
from swarms_tot.tree import ComparedTests, Evidence, Rating, Steps, Thought, ThoughtNode, Verdict
from swarms_tot.tree.growth import Tree
from swarms_tot.tree.values import is_yes_or_no
from swarms_tot.workers import OverrunError

ACCEPTED = 0.7
"""The least rating by which a judge accepts a change: clearly above 0.5, which stands for "cannot tell"."""
_NO_SOLUTION = "It is valid, but no solution, and no step may follow it."


@dataclass
class Checks:
    settings: Settings
    context: Context
    tree: Tree
    session: Session
    judge: Callable[[ThoughtNode, str], Awaitable[Rating | None]]

    def __post_init__(self) -> None:
        self.filters_answers = self.settings.strategy.whole_answers
        """Whether the verifier is written for whole answers, and so sees them even beside `check_answer`."""
        self._refused: dict[str | None, Rating] = {}
        """The changes that a judge has turned down. Asking until it gives way would prove nothing."""
        name = self.context.objective
        self.measurer = Measurer(name, getattr(self.settings, name), self.session) if name else None

    async def examine_step(self, parent: ThoughtNode, before: Steps, thought: Thought) -> ThoughtNode:
        settings = self.settings
        last = parent.depth + 1 >= self.tree.max_depth
        node = _child(parent, thought, last or (bool(thought.is_final) and not self.tree.stages))
        if parent.snapshot and (fault := await self.session.workspace.give_files(node, thought)):
            self._refuse(node, Verdict.invalid(fault))
            return node
        steps = (*before, thought.content)
        if settings.verifier is not None:
            await self._verify(node, Steps(steps, before.state, (), node.is_final))
            if node.status == "open" and settings.check_answer is None:
                node.is_final = last  # Only the verifier can finish a path, whatever the generator claims.
                if last:
                    node.status, node.reason = "pruned", _NO_SOLUTION
        if node.status in ("open", "solved") and (settings.step_cost or settings.heuristic):
            path = Steps(steps, before.state if node.state is None else node.state, (), node.is_final)
            try:
                if settings.step_cost:
                    node.path_cost = parent.path_cost + await self._cost("step_cost", node, path)
                if settings.heuristic and node.status == "open":
                    node.heuristic = await self._cost("heuristic", node, path)
            except OverrunError as overrun:
                self._refuse(node, Verdict.invalid(str(overrun)))
            if node.heuristic == math.inf:
                node.status, node.reason, node.heuristic = "pruned", "The heuristic sees no way on.", None
        return node

    async def examine_answer(self, parent: ThoughtNode, before: Steps, thought: Thought) -> ThoughtNode:
        node = _child(parent, thought, is_final=True)
        node.whole, node.answer = True, thought.content
        fault = await self.session.workspace.give_files(node, thought)
        if fault and getattr(thought, "fault", None):  # It has no files of its own to judge.
            self.tree.evidence[node] = Evidence(ComparedTests(), one_line(fault, 500))
            paragraphs = dict.fromkeys([fault, *(parent.feedback or fault).split("\n\n")])
            self._refuse(node, Verdict.invalid("\n\n".join(paragraphs)))
            return node
        await self._judge_answer(node, before, thought)
        if fault:  # It fails whatever was found, but its revision must know how the files that are left fare.
            passed = node.status == "solved"
            found = "With the files as they now are, the check passes." if passed else node.feedback
            node.objective = node.evaluation = None
            if evidence := self.tree.evidence.get(node):
                why = f"{fault.partition('. ')[0]}, and only --allow-edit or Workdir(allow=) frees such a file."
                self.tree.evidence[node] = replace(evidence, reason=why, proves=False)
            self._refuse(node, Verdict.invalid(join(fault, found), score=1 if passed else None))
        return node

    async def _judge_answer(self, node: ThoughtNode, before: Steps, thought: Thought) -> None:
        settings, context = self.settings, self.context
        if self.filters_answers and context.parse and context.parse(thought.content) is None:
            self._refuse(node, Verdict.invalid("It does not fit answer_schema."))
            return
        if settings.verifier is not None and (self.filters_answers or settings.check_answer is None):
            await self._verify(node, Steps((*before, thought.content), before.state, (), True))
        if node.status == "open" and settings.check_answer is not None:
            await self._check(node)
        elif node.status == "open" and node.checked and not context.objective:
            node.status = "pruned"
            node.reason = "It is valid, but no solution." if self.filters_answers else _NO_SOLUTION
        if self.measurer and not node.pruned:
            node.status = "open"  # Passing a check is where an objective's search begins.
            try:
                found = await self.measurer.of(node)
            except OverrunError as overrun:
                found = Measured(None, str(overrun))
            if found.value is None:
                self._refuse(node, Verdict.invalid(found.feedback or ""))
                self.tree.evidence.pop(node, None)
            else:
                node.objective, node.evaluation, node.estimate = found.value, found.feedback, found.gain

    async def check_answer(self, answer: str, node: ThoughtNode) -> Verdict:
        """A failure always has a reason."""
        try:
            verdict = await self._call("check_answer", node.snapshot, answer)
        except OverrunError as overrun:
            return Verdict.invalid(str(overrun))
        if isinstance(verdict, Verdict) and verdict.evidence:
            verdict = await self._weighed(node, verdict, verdict.evidence)
        if not is_yes_or_no(verdict):
            raise CallbackError(f"check_answer must return True, False or a Verdict, not {brief(verdict)}.")
        if verdict:
            return Verdict.solved()
        reason = getattr(verdict, "reason", None) or "Its answer failed the check."
        return Verdict.invalid(reason, score=getattr(verdict, "score", None))

    def is_proved(self, node: ThoughtNode) -> bool:
        """Whether its passing was the word of the user's own code, and not of a test that it added or of a judge."""
        return node not in self.tree.evidence or self.tree.evidence[node].proves

    def _call(self, name: str, snapshot: str | None, subject: Any) -> Awaitable[Any]:
        session = self.session
        return session.workspace.check(name, getattr(self.settings, name), snapshot, session.task.text, subject)

    async def _weighed(self, node: ThoughtNode, verdict: Verdict, evidence: Evidence) -> Verdict:
        """Where a command's runs cannot tell whether a change does the work, a judge decides."""
        self.tree.evidence[node] = evidence
        if verdict.kind != "valid":
            return verdict
        rating = self._refused.get(node.snapshot) or await self.judge(node, evidence.reason)
        doubt = evidence.reason.removesuffix(".")
        if rating and rating.score >= max(ACCEPTED, self.context.threshold) and not rating.dead_end:
            self.tree.evidence[node] = replace(evidence, reason=f"{doubt}; a judge who saw the diff accepted it.")
            node.evaluation = rating.reason
            return Verdict.solved()
        if rating:
            self._refused[node.snapshot] = rating
        why = f"{doubt}; {'a judge who saw the diff refused it' if rating else 'no model could judge the diff'}."
        self.tree.evidence[node] = replace(evidence, reason=why)
        said = rating.reason if rating else "Add a test that fails without the change, and passes with it."
        return Verdict.invalid(f"{why} {said or ''}".strip(), score=rating.score if rating else None)

    async def _check(self, node: ThoughtNode) -> None:
        assert node.answer is not None
        if verdict := await self.check_answer(node.answer, node):
            node.checked, node.status = self.is_proved(node), "solved"
        else:
            self._refuse(node, verdict)

    async def _verify(self, node: ThoughtNode, path: Steps) -> None:
        try:
            verdict = await self._call("verifier", node.snapshot, path)
        except OverrunError as overrun:
            verdict = Verdict.invalid(str(overrun))
        if not isinstance(verdict, Verdict):
            raise CallbackError(
                "verifier must return Verdict.invalid(reason), Verdict.valid() or Verdict.solved(), "
                f"not {brief(verdict)}."
            )
        if verdict.evidence:
            verdict = await self._weighed(node, verdict, verdict.evidence)
        node.checked, node.state = True, verdict.state
        if verdict.kind == "invalid":
            self._refuse(node, verdict)
        elif verdict.kind == "solved":
            node.is_final, node.status, node.checked = True, "solved", self.is_proved(node)
            node.answer = node.content if verdict.answer is None else verdict.answer
            if self.settings.check_answer:
                await self._check(node)

    def _refuse(self, node: ThoughtNode, verdict: Verdict) -> None:
        node.checked, node.status, node.reason = True, "rejected", verdict.reason or "The verifier rejected it."
        if verdict.score is not None:
            node.score, node.scored_by = verdict.score, "code"

    async def _cost(self, name: str, node: ThoughtNode, path: Steps) -> float:
        value = await self._call(name, node.snapshot, path)
        if not (cost := as_float(value)) >= 0 or (cost == math.inf and name == "step_cost"):
            raise CallbackError(f"{name} must return a number, 0 or more, not {brief(value)}.")
        return cost


def _child(parent: ThoughtNode, thought: Thought, is_final: bool) -> ThoughtNode:
    node = ThoughtNode(thought.content, parent.depth + 1, parent, is_final)
    node.rationale, node.tool_calls, node.path_cost = thought.reason, thought.tool_calls, parent.path_cost + 1
    return node
