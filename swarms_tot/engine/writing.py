"""The actions that make nodes: steps, whole answers and drafts."""

from collections.abc import Hashable, Sequence

from swarms_tot.engine.work import SearchState, Work
from swarms_tot.errors import CallbackError
from swarms_tot.roles.base import Ask, Proposal
from swarms_tot.roles.questions import Trail, Tried
from swarms_tot.strategies import Attempt, Expand, Sample
from swarms_tot.strategies.actions import Adopt, Guess
from swarms_tot.text import brief
from swarms_tot.tree import Steps, Thought, ThoughtNode, ToolCall
from swarms_tot.tree.growth import MAX_DEPTH

MAX_TRIED = 5
"""Of the earlier attempts from one place, how many the next is told of."""
MAX_LISTED = 100
"""The same for a code generator's `steps.tried`. Listing all would make a long search quadratic."""


class _WritingWork(Work):
    """Asks a writer, and has each thing that it wrote examined."""

    def __init__(self, state: SearchState, ask: Ask, writer: int | None) -> None:
        self.state, self._ask, self._writer, self._turn = state, ask, writer, state.tree.expansions
        if writer is not None and writer not in range(len(state.context.writers)):
            raise CallbackError(f"A strategy named writer {brief(writer)}, which context.writers lacks.")
        self._proposal: Proposal | None = None
        self._children: list[ThoughtNode | None] = []
        state.tree.expansions += 1

    def _wanted(self, thoughts: Sequence[Thought]) -> Sequence[Thought]:
        return thoughts

    async def _examine(self, numbered: tuple[int, Thought]) -> None:
        raise NotImplementedError

    async def run(self) -> None:
        self._writer, self._proposal = await self.state.roles.writers.propose(self._ask, self._writer, self._turn)
        thoughts = self._wanted(self._proposal.thoughts)
        self._children = [None] * len(thoughts)
        await self.state.session.workers.each(self._examine, list(enumerate(thoughts)))

    def apply(self) -> Sequence[ThoughtNode]:
        state, proposal, node = self.state, self._proposal, self._ask.node
        children = list(filter(None, self._children))
        # With none, the search was cut short or the budget refused the call, so the node was never asked.
        if not proposal or not (children or proposal.failure or not (self._children or state.session.meter.exhausted)):
            return ()
        if not proposal.failure:
            state.unanswered.pop(node, None)
        elif not node.whole and (not node.asks or node in state.unanswered):
            state.unanswered[node] = proposal.failure
        children = self._still_new(children)
        state.tree.record_ask(node, fruitless=not children, more=proposal.more)
        if proposal.failure and not node.whole:
            state.tree.mark(node, node.status, f"Asking it for steps failed: {proposal.failure}")
        for child in children:
            child.generated_by = state.context.writers[self._writer or 0].name
            state.attach(child)
        return children

    def _still_new(self, children: list[ThoughtNode]) -> list[ThoughtNode]:
        return children


class StepWork(_WritingWork):
    def __init__(self, state: SearchState, action: Expand) -> None:
        node, under_way = action.node, state.asking.get(action.node, 0)
        ask = Ask("steps", node, node.path, node.asks + under_way)
        if state.context.ask_calls or node.snapshot:
            tried, failed = node.tried, state.tree.failed
            ask.tried, ask.known = [Tried.of(child) for child in tried], _tool_calls(tried)
            ask.earlier = Tried.of(failed) if failed and failed not in tried else None
        state.asking[node] = under_way + 1
        super().__init__(state, ask, action.writer)

    def _wanted(self, thoughts: Sequence[Thought]) -> list[Thought]:
        """Drop blank steps, and those that the parent has already."""
        ask, context = self._ask, self.state.context
        # Code can tell "CO" from "Co". With none, steps that differ only in case or spacing count as one.
        key = str if context.checks or not context.ask_calls else _folded
        path, files = ask.path if self.state.settings.prune_repeats else (), ask.node.snapshot
        seen: set[Hashable] = set(map(key, (*ask.path.tried, *path)))
        if files:  # The same words with other files are another step.
            seen = {(key(step.content), step.snapshot) for step in ask.tried} | {(key(step), files) for step in path}
        kept = []
        for thought in thoughts:
            text = key(thought.content)
            if (step := (text, getattr(thought, "snapshot", files)) if files else text) not in seen and text:
                seen.add(step)
                kept.append(thought)
        return kept

    async def _examine(self, numbered: tuple[int, Thought]) -> None:
        place, thought = numbered
        self._children[place] = await self.state.checks.examine_step(self._ask.node, self._ask.path, thought)

    def apply(self) -> Sequence[ThoughtNode]:
        asking, node = self.state.asking, self._ask.node
        if others := asking.pop(node) - 1:
            asking[node] = others
        return super().apply()

    def _still_new(self, children: list[ThoughtNode]) -> list[ThoughtNode]:
        if len(self._ask.node.children) == len(self._ask.path.tried):
            return children
        known = {(child.content, child.snapshot) for child in self._ask.node.tried}  # Another ask came in meanwhile.
        return [child for child in children if (child.content, child.snapshot) not in known]


class AnswerWork(_WritingWork):
    def __init__(self, state: SearchState, action: Attempt | Sample) -> None:
        node = action.node if isinstance(action, Attempt) else state.tree.root
        ask = Ask("sample", node, Steps(), state.attempts[node.content])
        state.attempts[node.content] += 1
        if isinstance(action, Attempt):
            known = next((each.state for each in reversed(node.lineage()) if each.state is not None), None)
            latest = (child.content for child in node.children[-MAX_LISTED:])
            ask.kind, ask.path = "attempt", Steps(node.steps, known, latest, node.is_final, node.feedback)
            if state.context.ask_calls:
                tried = [child for child in node.children[-MAX_TRIED:] if child.whole]
                ask.tried, ask.earlier = [Tried.of(child) for child in tried], Tried.of(node) if node.parent else None
                ask.known = _tool_calls(tried, Trail.to(node).tool_calls)
                ask.answers = state.tree.nodes[1:] if state.context.objective else ()
        super().__init__(state, ask, action.writer)

    async def _examine(self, numbered: tuple[int, Thought]) -> None:
        (place, thought), ask = numbered, self._ask
        # At the limit of depth, a revision stands beside its version.
        parent = ask.node.parent if ask.node.parent and ask.node.depth >= MAX_DEPTH else ask.node
        self._children[place] = child = await self.state.checks.examine_answer(parent, ask.path, thought)
        if ask.kind == "sample" and child.status == "solved":
            child.status = "open"  # It has earned a vote, and no more.

    def apply(self) -> Sequence[ThoughtNode]:
        born = super().apply()
        if self._ask.kind == "sample":
            self.state.tree.samples += born
        return born


class DraftWork(Work):
    def __init__(self, state: SearchState, action: Guess | Adopt) -> None:
        self.state, self._action = state, action
        self._nodes: list[ThoughtNode] = []

    async def run(self) -> None:
        state, action, root = self.state, self._action, self.state.tree.root
        if isinstance(action, Adopt):
            thoughts = [Thought(action.draft, True)]
        else:
            assert state.roles.answerer
            thoughts = await state.roles.answerer.guess(root)
        for thought in thoughts:
            self._nodes.append(await state.checks.examine_answer(root, Steps(), thought))

    def apply(self) -> Sequence[ThoughtNode]:
        for node in self._nodes:
            if isinstance(self._action, Guess):
                self.state.tree.guess = node
            else:
                self.state.tree.root.objective = node.objective
            self.state.attach(node)
        return self._nodes


def _tool_calls(nodes: Sequence[ThoughtNode], before: Sequence[ToolCall] = ()) -> list[ToolCall]:
    """Those that were made for these nodes, each once. What was read of another branch's files is left out."""
    calls = (*before, *(call for node in nodes for call in node.tool_calls))
    return list({repr(call): call for call in calls if not (call.failed or call.in_workdir)}.values())


def _folded(step: str) -> str:
    return " ".join(step.lower().split())
