"""What each action comes to: the jobs that it needs, and what their results do to the tree.

A procedure yields jobs and is sent their results. It returns its effect, which the session applies in turn.
If the search is cut short, it is sent None for each result that never came.
"""

from collections import Counter
from collections.abc import Callable, Generator, Hashable, Sequence
from functools import partial
from typing import Any

from swarms_tot.engine.jobs import Appraise, Check, ExamineAnswer, ExamineStep, Job, Propose, WriteUp
from swarms_tot.engine.settings import Settings
from swarms_tot.errors import CallbackError, CallFailedError
from swarms_tot.events import Event, StagesPlanned
from swarms_tot.roles.questions import Trail, Tried
from swarms_tot.roles.slots import Ask, Judgement, Proposal
from swarms_tot.strategies import Action, Attempt, Compute, Expand, Finish, Rate, Sample
from swarms_tot.strategies.actions import Adopt, Guess, Plan
from swarms_tot.text import brief
from swarms_tot.tree import Steps, Thought, ThoughtNode, ToolCall, Verdict
from swarms_tot.tree.growth import MAX_DEPTH, GrowingTree
from swarms_tot.tree.node import by_parent
from swarms_tot.workers import OVERRAN

Effect = Callable[[], list[ThoughtNode] | None]
"""Changes the tree, and gives any new nodes."""
Procedure = Generator[Sequence[Job], list[Any], Effect | None]

MAX_TRIED = 5
"""Of the earlier attempts from one place, how many the next is told of."""
MAX_LISTED = 100
"""The same for a code generator's `steps.tried`. Listing all would make a long search quadratic."""


class Procedures:
    def __init__(self, settings: Settings, tree: GrowingTree, emit: Callable[[Event], None]) -> None:
        self.spent = False
        """Whether the budget has refused anything."""
        self.accepted: set[ThoughtNode] = set()
        self.unanswered: dict[ThoughtNode, CallFailedError] = {}
        """Nodes that have no children because asking for them failed."""
        self._settings, self._context, self._tree, self._emit = settings, settings.context, tree, emit
        self._whole = settings.strategy.whole_answers
        self._asking = Counter[ThoughtNode]()
        self._attempts = Counter[str]()

    def begin(self, action: Action) -> Procedure | None:
        """None if there is nothing to do."""
        match action:
            case Expand(ThoughtNode() as node):
                self._refuse_misuse(action)
                ends_here = node.is_final or node.status == "rejected" or self._tree.is_closed(node)
                return self._ask(action) if self._tree.can_grow and not ends_here else None
            case Attempt(ThoughtNode()) | Sample():
                self._refuse_misuse(action)
                return self._ask(action) if self._tree.can_grow else None
            case Rate([*nodes]):
                nodes = [node for node in nodes if not self._tree.is_closed(node)]
                return self._rate(nodes) if self._context.rates and nodes else None
            case Finish(ThoughtNode() as node):
                return None if self._tree.is_closed(node) else self._finish(node)
            case Compute():
                return self._compute(action)
            case Guess() | Adopt():
                return self._draft(action)
            case Plan():
                return self._plan(action)
        raise CallbackError(
            f"A strategy must yield lists of actions, such as [Expand(node), Rate([node])], not {brief(action)}."
        )

    def _refuse_misuse(self, action: Expand | Attempt | Sample) -> None:
        if isinstance(action, Expand) == self._whole:
            raise CallbackError(
                f"A strategy that yields {type(action).__name__} needs whole_answers = {not self._whole}."
            )
        if action.writer is not None and action.writer not in range(len(self._context.writers)):
            raise CallbackError(f"A strategy named writer {brief(action.writer)}, which context.writers lacks.")

    def _ask(self, action: Expand | Attempt | Sample) -> Procedure:
        tree, writers = self._tree, self._context.writers
        ask = self._ask_for_steps(action.node) if isinstance(action, Expand) else self._ask_for_an_answer(action)
        job = Propose(ask, action.writer, tree.expansions)
        tree.expansions += 1
        self._asking[ask.node] += 1
        (written,) = yield [job]
        if written is None:
            return None
        writer, proposal = written
        jobs: list[Job]
        if ask.kind == "steps":
            jobs = [ExamineStep(ask.node, ask.path, thought) for thought in self._new(ask, proposal.thoughts)]
        else:
            # At the limit of depth, a revision stands beside its version.
            parent = ask.node.parent if ask.node.parent and ask.node.depth >= MAX_DEPTH else ask.node
            jobs = [ExamineAnswer(parent, ask.path, thought) for thought in proposal.thoughts]
        children = [child for child in (yield jobs) if child]
        for child in children:
            child.generated_by = writers[writer].name
            if ask.kind == "sample" and child.status == "solved":
                child.status = "open"  # It has earned a vote, and no more.
        return partial(self._grow, ask, proposal, children) if children or not jobs else None

    def _ask_for_steps(self, node: ThoughtNode) -> Ask:
        ask = Ask("steps", node, node.path, node.asks + self._asking[node])
        if self._context.ask_calls or node.snapshot:
            tried, failed = node.tried, self._tree.failed
            ask.tried, ask.known = [Tried.of(child) for child in tried], _tool_calls(tried)
            ask.earlier = Tried.of(failed) if failed and failed not in tried else None
        return ask

    def _ask_for_an_answer(self, action: Attempt | Sample) -> Ask:
        node = action.node if isinstance(action, Attempt) else self._tree.root
        # Counted by text, since two versions that are alike would otherwise make one request.
        number = self._attempts[node.content]
        self._attempts[node.content] += 1
        if isinstance(action, Sample):
            return Ask("sample", node, Steps(), number)
        state = next((each.state for each in reversed(node.lineage()) if each.state is not None), None)
        latest = (child.content for child in node.children[-MAX_LISTED:])
        ask = Ask("attempt", node, Steps(node.steps, state, latest, node.is_final, node.feedback), number)
        if self._context.ask_calls:
            tried = node.children[-MAX_TRIED:]
            ask.tried, ask.earlier = [Tried.of(child) for child in tried], Tried.of(node) if node.parent else None
            ask.known = _tool_calls(tried, Trail.to(node).tool_calls)
            ask.answers = self._tree.nodes[1:] if self._context.objective else ()
        return ask

    def _new(self, ask: Ask, thoughts: Sequence[Thought]) -> list[Thought]:
        """Drop blank steps, and those that the parent has already."""
        before = ask.path
        # Code can tell "CO" from "Co". With none, steps that differ only in case or spacing count as one.
        key = str if self._context.checks or not self._context.ask_calls else _folded
        path, files = before if self._settings.prune_repeats else (), ask.node.snapshot
        seen: set[Hashable] = {key(step) for step in (*before.tried, *path, "")}
        if files:  # The same words with other files are another step.
            seen = {(key(step.content), step.snapshot) for step in ask.tried} | {(key(step), files) for step in path}
        kept = []
        for thought in thoughts:
            text = key(thought.content)
            if (step := (text, getattr(thought, "snapshot", files)) if files else text) not in seen and text:
                seen.add(step)
                kept.append(thought)
        return kept

    def _grow(self, ask: Ask, proposal: Proposal, children: list[ThoughtNode]) -> list[ThoughtNode]:
        node, tree = ask.node, self._tree
        self._asking[node] -= 1
        if not self._asking[node]:
            del self._asking[node]
        if not proposal.failure and not children and self.spent:
            return []  # The budget refused the call, so the node was never asked.
        if not proposal.failure:
            self.unanswered.pop(node, None)
        elif not node.whole and (not node.asks or node in self.unanswered):
            self.unanswered[node] = proposal.failure
        if ask.kind == "steps" and len(node.children) > len(ask.path.tried):  # Another ask has come in meanwhile.
            known = {(child.content, child.snapshot) for child in node.tried}
            children = [child for child in children if (child.content, child.snapshot) not in known]
        tree.record_ask(node, fruitless=not children, more=proposal.more)
        if proposal.failure and not node.whole:
            tree.mark(node, node.status, f"Asking it for steps failed: {proposal.failure}")
        for child in children:
            tree.attach(child)
        return children

    def _rate(self, nodes: Sequence[ThoughtNode]) -> Procedure:
        groups: Sequence[Sequence[ThoughtNode]]
        if self._context.rates_together:
            groups = [nodes] if self._context.votes else by_parent(nodes)
        else:
            groups = [[node] for node in nodes]
        judged = yield [Appraise(group) for group in groups]
        return partial(self._score, groups, judged)

    def _score(self, groups: Sequence[Sequence[ThoughtNode]], judged: list[list[Judgement] | None]) -> None:
        for group, judgements in zip(groups, judged, strict=True):
            for node, judgement in zip(group, judgements or (), strict=False):
                if judgement is None:
                    continue
                rating, node.scored_by = judgement
                node.score, node.evaluation, node.dead_end = rating.score, rating.reason, rating.dead_end
                node.marks = rating.marks or None
                if node.status == "open" and node.scored_by == "code" and rating.dead_end:
                    overran = OVERRAN in str(rating.reason)
                    self._tree.mark(node, "pruned", rating.reason if overran else "The evaluator called it a dead end.")
                elif node.status == "open" and node.scored_by == "person" and rating.score < self._context.threshold:
                    self._tree.mark(node, "pruned", "The reviewer scored it under value_threshold.")
                else:
                    self._tree.mark(node, node.status, node.reason)

    def _finish(self, node: ThoughtNode) -> Procedure:
        if node.status != "open":
            return partial(self._accept, node) if node.status == "solved" else None
        if not self._context.checks:
            return partial(self._accept, node) if self._context.passes(node) else None
        if node.whole:  # It was checked when it was written.
            return partial(self._accept, node)
        if self._settings.check_answer is None:
            return None  # Only the verifier can finish a path.
        answer = node.answer
        if answer is None and self._context.finish_calls:
            failed = self._tree.failed
            (answer,) = yield [WriteUp(node, Tried.of(failed) if failed else None)]
        elif answer is None:
            answer = node.content
        if answer is None:
            return None
        (verdict,) = yield [Check(answer, node.snapshot)]
        return partial(self._note_check, node, answer, verdict)

    def _note_check(self, node: ThoughtNode, answer: str, verdict: Verdict | None) -> None:
        node.answer = answer
        if verdict is None:
            return
        node.checked = True
        if verdict:
            self._accept(node)
        elif node.status == "open":
            if verdict.score is not None:
                node.score, node.scored_by = verdict.score, "code"
            self._tree.mark(node, "rejected", verdict.reason)

    def _accept(self, node: ThoughtNode) -> None:
        self.accepted.add(node)
        if self._context.by_branch and self._context.is_good_enough(node):
            self._tree.close_branch(node)
        if node.status == "open":
            self._tree.mark(node, "solved")

    def _compute(self, action: Compute) -> Procedure:
        (action.value,) = yield [action]
        return None

    def _draft(self, action: Guess | Adopt) -> Procedure:
        (thought,) = [Thought(action.draft, True)] if isinstance(action, Adopt) else (yield [action])
        if thought is None:
            return None
        (node,) = yield [ExamineAnswer(self._tree.root, Steps(), thought)]
        return node and partial(self._add_draft, node, isinstance(action, Guess))

    def _add_draft(self, node: ThoughtNode, is_guess: bool) -> list[ThoughtNode]:
        if is_guess:
            self._tree.guess = node
        self._tree.attach(node)
        return [node]

    def _plan(self, action: Plan) -> Procedure:
        (stages,) = yield [action]
        return partial(self._set_stages, stages) if stages else None

    def _set_stages(self, stages: list[str]) -> None:
        self._tree.set_stages(stages)
        self._emit(StagesPlanned(tuple(stages)))


def _tool_calls(nodes: Sequence[ThoughtNode], before: Sequence[ToolCall] = ()) -> list[ToolCall]:
    """Those that were made for these nodes, each once. What was read of another branch's files is left out."""
    calls = (*before, *(call for node in nodes for call in node.tool_calls))
    return list({repr(call): call for call in calls if not (call.failed or call.in_workdir)}.values())


def _folded(step: str) -> str:
    return " ".join(step.lower().split())
