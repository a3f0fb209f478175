"""The sub-agent that writes the answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from swarms_tot.errors import CallFailedError, InvalidReplyError
from swarms_tot.models import FunctionCall, Reply
from swarms_tot.models.reading import read_call
from swarms_tot.roles import schemas
from swarms_tot.roles.conversation import Conversation
from swarms_tot.roles.questions import Answering, Findings, Question, Restating, Synthesizing, Trail, Tried
from swarms_tot.roles.subagent import SubAgent
from swarms_tot.roles.toolbox import Toolbox
from swarms_tot.tree import Thought, ThoughtNode

Written = tuple[str | None, CallFailedError | None]
"""The text, or why there is none. Neither, if the budget refused the call."""


@dataclass
class Answerer:
    """With a `schema`, the model fills it in at once, and the answer is its JSON."""

    agent: SubAgent
    task: str
    toolbox: Toolbox
    schema: type[BaseModel] | None = None
    hides_failed: bool = False

    @property
    def function(self) -> type[BaseModel]:
        return self.schema or schemas.FinalAnswer

    async def write(
        self, nodes: Sequence[ThoughtNode], root: ThoughtNode, *, solved: bool, failed: Tried | None
    ) -> Written:
        """The answer that these paths lead to, if there are any. `failed` is the last that was turned down."""
        trails, hidden = [Trail.to(node) for node in nodes], bool(failed) and self.hides_failed
        question = Answering(task=self.task, trails=trails, solved=solved, failed=failed, hides_failed=hidden)
        return await self._ask(question, nodes[0] if nodes else root)

    async def synthesize(
        self, nodes: Sequence[ThoughtNode], criteria: str | None, rubric: Mapping[str, float]
    ) -> Written:
        """One answer from all these paths, with what the evaluator said of each."""
        branches = [Findings.to(node) for node in nodes]
        question = Synthesizing(task=self.task, branches=branches, criteria=criteria, rubric=tuple(rubric.items()))
        return await self._ask(question, nodes[0])

    async def guess(self, root: ThoughtNode) -> list[Thought]:
        """A direct answer. It is another sample, so that one that fails does not come back from a cache."""
        function, question, toolbox = self.function, Answering(task=self.task), self.toolbox
        if toolbox.works_on_files and not self.schema:
            function = schemas.summing_up(function)
        talk = await Conversation(
            self.agent, question, function, [root], 1, users_schema=self.schema, toolbox=toolbox, purpose=("guess",)
        ).run()
        return [talk.thought(talk.value["answer"], True)] if talk.value else talk.unfinished()

    async def restate(self, answer: str, node: ThoughtNode) -> Written:
        """An answer that was given as text, as the schema's JSON."""
        return await self._ask(Restating(task=self.task, text=answer), node)

    async def _ask(self, question: Question, node: ThoughtNode) -> Written:
        talk = await Conversation(self.agent, question, self.function, [node], users_schema=self.schema).run()
        return talk.value and talk.value["answer"], talk.failure


def parse_answer(answer: str, schema: type[BaseModel]) -> BaseModel | None:
    """The object that the answer's text holds, if it holds one."""
    if "{" not in answer:
        return None
    try:
        # Where every field may be left out, nothing at all is an answer. In running text it would be passed over.
        reply = Reply(calls=(FunctionCall(schema.__name__, answer),)) if answer.strip() == "{}" else Reply(text=answer)
        return read_call(reply, schema.__name__, schema)
    except InvalidReplyError:
        return None
