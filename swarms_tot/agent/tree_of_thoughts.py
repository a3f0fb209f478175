"""`TreeOfThoughts`: a search behind the interface of a swarms agent."""

import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import aclosing, closing, contextmanager
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, get_args

from pydantic import BaseModel
from swarms import Agent, Conversation
from swarms.utils.history_output_formatter import history_output_formatter
from swarms.utils.index import format_data_structure
from swarms.utils.output_types import OutputType

from swarms_tot.agent import functions
from swarms_tot.agent.base import QuietAgent
from swarms_tot.agent.kwargs import refuse_unknown
from swarms_tot.batch import DEFAULT_IN_FLIGHT, Batch, Fields, TaskFile, search_file, search_many
from swarms_tot.config import arguments_from, leaving_out, read_config
from swarms_tot.engine import Search, Settings, max_calls
from swarms_tot.errors import SettingsError
from swarms_tot.events import Event, SearchFinished
from swarms_tot.models import Model, ModelSpec
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.roles.formatting import numbered
from swarms_tot.roles.task import Image
from swarms_tot.settings import DEFAULT_MODEL, SYSTEM_PROMPT
from swarms_tot.strategies import Strategy
from swarms_tot.text import brief
from swarms_tot.threads import run_sync
from swarms_tot.tools import MCPServer, servers_in
from swarms_tot.tree import Budget, Example, Rating, SharedBudget, Steps, Thought, Verdict
from swarms_tot.tree.shared import BudgetLoan, enrol
from swarms_tot.workdir import Workdir

SearchAlgorithm = Literal["auto", "bfs", "dfs", "best_first", "astar", "mcts", "refine", "consensus", "best_of"]
GenerationStrategy = Literal["propose", "sample"]
EvaluationStrategy = Literal["value", "vote", "batch", "none"]

T = TypeVar("T")
OnSteps = Callable[[str, Steps], T | Awaitable[T]]
Writing = OnSteps[Iterable[str | Thought]]
Objective = Callable[[str, str], float | tuple[float, str] | Awaitable[float | tuple[float, str]]]
ModelChoice = str | Model | ModelSpec
Messages = Sequence[Mapping[str, Any]]
Results = Generator[tuple[int, TreeOfThoughtsResult], None, None]
File = str | os.PathLike[str]


class TreeOfThoughts(QuietAgent):
    """A `swarms.Agent` that answers by proposing steps or whole answers, judging them, and following the best.

    It takes the [settings](settings.md). Each is kept as an attribute of the same name, and read again at each run. One
    agent can run many searches at a time.

    Attributes:
        last_result: The search that ended last, however it ended. Where threads share an agent, use what `search`
            returns.
        usage: The tokens of all its searches.
        cost_usd: What they cost, or None once a price was unknown.
        conversation: The task, the best path and the answer of the `run` that ended last.
    """

    def __init__(
        self,
        name: str = "Tree-of-Thoughts-Agent",
        description: str = "Explores several lines of reasoning, drops the weak ones, and answers from the best.",
        model_name: str = DEFAULT_MODEL,
        system_prompt: str = SYSTEM_PROMPT,
        search_algorithm: SearchAlgorithm | Strategy = "bfs",
        generation_strategy: GenerationStrategy = "propose",
        evaluation_strategy: EvaluationStrategy = "value",
        num_thoughts: int = 3,
        breadth: int = 2,
        max_depth: int = 3,
        n_evaluate_samples: int | Literal["auto"] = 1,
        value_threshold: float = 0.5,
        max_expansions: int | None = None,
        thought_description: str | None = None,
        evaluation_criteria: str | None = None,
        temperature: float | None = None,
        max_workers: int = 8,
        output_type: OutputType = "final",
        verbose: bool = False,
        agent_kwargs: Mapping[str, Any] | None = None,
        *,
        verifier: OnSteps[Verdict] | None = None,
        check_answer: Callable[[str, str], bool | Verdict | Awaitable[bool | Verdict]] | None = None,
        generator: Writing | Agent | Sequence[Writing | Agent] | None = None,
        evaluator: OnSteps[float | Rating] | Agent | None = None,
        heuristic: OnSteps[float] | None = None,
        step_cost: OnSteps[float] | None = None,
        review: Callable[..., float | Awaitable[float | None] | None] | None = None,
        tools: Sequence[Callable[..., Any] | MCPServer] | None = None,
        budget: Budget | SharedBudget | None = None,
        model: ModelChoice | None = None,
        generator_model: ModelChoice | Sequence[ModelChoice] | None = None,
        evaluator_model: ModelChoice | None = None,
        answer_model: ModelChoice | None = None,
        stages: Sequence[str] | Literal["auto"] | None = None,
        rubric: Mapping[str, float] | None = None,
        examples: Sequence[Example] | None = None,
        num_solutions: int = 1,
        good_enough: float | None = None,
        prune_repeats: bool = False,
        escalate: bool = False,
        answer_schema: type[BaseModel] | None = None,
        cache: File | None = None,
        on_event: Callable[[Event], Any] | None = None,
        tracer_provider: Any = None,
        trace_content: bool = False,
        lockstep: bool = True,
        maximize: Objective | None = None,
        minimize: Objective | None = None,
        synthesize: bool = False,
        max_tool_rounds: int | None = None,
        check_timeout: float | None = None,
        workdir: File | Workdir | None = None,
    ) -> None:
        given = locals()
        self.budget = budget  # First, so that it is a shared budget that says why the agent cannot be pickled.
        super().__init__(name, description, llm=_DirectModel(self))
        for setting in Settings.model_fields:
            value = given[setting]  # It is read at each run, and an iterator would be empty the second time.
            setattr(self, setting, list(value) if isinstance(value, Iterator) else value)
        # `add_tool` and orchestrators add to these two.
        self.tools: Any = self.tools or []
        self.system_prompt = "" if system_prompt is None else system_prompt
        self.conversation = _new_conversation()
        self.last_result: TreeOfThoughtsResult | None = None
        self.max_tool_rounds = self._settings().tool_rounds
        self._check_output_type()

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "budget":
            enrol(self, vars(self).get(name), value)
        super().__setattr__(name, value)

    @classmethod
    def from_config(cls, config: File | Mapping[str, Any], **overrides: Any) -> Self:
        """An agent with the settings of a TOML, YAML or JSON file, or of a mapping, and any others over them.

        Functions are named as `module:name` or `file.py:name`, and are imported: trust the file as you would code.
        """
        shared = {"budget": overrides.pop("budget")} if isinstance(overrides.get("budget"), SharedBudget) else {}
        return cls(**arguments_from(read_config(config), read_config(overrides)) | shared)

    def run(
        self,
        task: str | None = None,
        img: Image | None = None,
        imgs: Sequence[Image] | None = None,
        streaming_callback: Callable[[str], Any] | None = None,
        messages: Messages | None = None,
        *,
        n: int = 1,
        budget: Budget | SharedBudget | None = None,
        start: str | None = None,
        **kwargs: Any,
    ) -> Any:
        """Search, and give the answer in the form that `output_type` names.

        Args:
            img, imgs: Shown to the model in every call. Each is a file, a URL, base64 text or bytes.
            streaming_callback: Called once, with the whole answer.
            messages: The conversation before the task, as `{"role": ..., "content": ...}`.
            n: If over 1, a list of that many searches' answers is given.
            budget, start: As for `search`.
            kwargs: Only `correct_answer`, which swarms passes along, and which is never shown to the model.

        Raises:
            NoAnswerError: If there is none, as when the budget could not pay for one.
        """
        refuse_unknown(kwargs)
        outputs = []
        for _ in range(max(n, 1)):
            conversation = run_sync(self._converse(task, _images(img, imgs), messages, budget, start))
            self._stream(conversation, streaming_callback)
            outputs.append(self._output(conversation))
        return outputs if n > 1 else outputs[0]

    async def arun(
        self,
        task: str | None = None,
        img: Image | None = None,
        imgs: Sequence[Image] | None = None,
        streaming_callback: Callable[[str], Any] | None = None,
        messages: Messages | None = None,
        *,
        n: int = 1,
        budget: Budget | SharedBudget | None = None,
        start: str | None = None,
        **kwargs: Any,
    ) -> Any:
        """`run` on the caller's event loop. Cancelling it stops the search."""
        refuse_unknown(kwargs)
        outputs = []
        for _ in range(max(n, 1)):
            conversation = await self._converse(task, _images(img, imgs), messages, budget, start)
            if isinstance(streamed := self._stream(conversation, streaming_callback), Awaitable):
                await streamed
            outputs.append(self._output(conversation))
        return outputs if n > 1 else outputs[0]

    def search(
        self,
        task: str,
        *,
        messages: Messages | None = None,
        imgs: Sequence[Image] | None = None,
        checkpoint: File | None = None,
        budget: Budget | SharedBudget | None = None,
        start: str | None = None,
    ) -> TreeOfThoughtsResult:
        """Search, and give the whole result.

        Args:
            checkpoint: Progress is kept in this file, and resumed if it exists.
            budget: For this search, in place of the agent's own `Budget`. A `SharedBudget` holds beside any other.
            start: Your own draft, for `"refine"` to begin from.
        """
        return run_sync(
            self.asearch(task, messages=messages, imgs=imgs, checkpoint=checkpoint, budget=budget, start=start)
        )

    async def asearch(
        self,
        task: str,
        *,
        messages: Messages | None = None,
        imgs: Sequence[Image] | None = None,
        checkpoint: File | None = None,
        budget: Budget | SharedBudget | None = None,
        start: str | None = None,
    ) -> TreeOfThoughtsResult:
        """`search` on the caller's event loop. Cancelling it stops the search."""
        with self._recorded(self._settings(budget), task, messages, imgs, checkpoint, start, budget) as search:
            return await search.run()

    async def astream_events(
        self,
        task: str,
        *,
        messages: Messages | None = None,
        imgs: Sequence[Image] | None = None,
        checkpoint: File | None = None,
        budget: Budget | SharedBudget | None = None,
        start: str | None = None,
    ) -> AsyncGenerator[Event, None]:
        """Search, and yield each event. The last holds the result. Closing this stops the search."""
        last = None
        try:
            with self._recorded(self._settings(budget), task, messages, imgs, checkpoint, start, budget) as search:
                async with aclosing(search.events()) as events:
                    async for event in events:
                        if isinstance(event, SearchFinished):
                            last = event  # Held back until it is recorded, as callers stop reading at it.
                        else:
                            yield event
        except Exception:
            if last:
                yield last
            raise
        if last:
            yield last

    def search_many(
        self,
        tasks: Iterable[str],
        *,
        executor: Executor | None = None,
        max_in_flight: int = DEFAULT_IN_FLIGHT,
        budget: Budget | SharedBudget | None = None,
        checkpoint: File | None = None,
    ) -> Results:
        """Search each task, and yield `(index, result)` as each ends. Closing this stops the work.

        `tasks` is read only as places come free, and every task gets one result. Its `error` is None unless the task
        should be done again: it failed (`stop_reason="error"`), the batch's budget cut it short or never reached it
        (`"budget"`), or the provider failed or held up calls that it needed.

        Args:
            executor: Any `concurrent.futures` executor, or a Dask client. With none, all runs in this process.
                Only the settings go to another process, keys written in them included. A `swarms.Agent` in a role
                or a `tracer_provider` cannot, and a process pool takes only functions from the top level of a
                module. `on_event` runs on the worker, and `cache` is a path there.
            max_in_flight: The most model requests at once, and the most searches. Up to 10,000.
            budget: For all the searches together, in this run. The agent's own still limits each. Each search
                borrows a part and gives back what it does not use, so it holds on any executor. What a dead worker
                had borrowed counts as spent. A search that it cuts short pays for an answer from what it has.
            checkpoint: Every search keeps its progress in this file, and resumes from it. Tasks are known by their
                text, so the list may change. Use a local disk, and one file for each running batch. What a search
                has spent carries over against its own budget, except the time and the failed requests of a run
                that ended in an error or an outage. Under other settings or functions, a search starts afresh.
        """
        results = search_many(
            self._settings(),
            tasks,
            executor=executor,
            max_in_flight=max_in_flight,
            budget=budget,
            claim=BudgetLoan([self.budget, budget], self),
            checkpoint=checkpoint,
            on_spend=self._pay,
        )
        return self._each_recorded(results)

    def search_file(
        self,
        tasks: File,
        output: File,
        *,
        template: str | None = None,
        task_field: str | Sequence[str] | None = None,
        id_field: str | None = None,
        expected_field: str | None = None,
        encoding: str | None = None,
        executor: Executor | None = None,
        max_in_flight: int = DEFAULT_IN_FLIGHT,
        budget: Budget | SharedBudget | None = None,
        redo: bool = False,
    ) -> dict[str, int]:
        """Search each row of a file, as `swarms-tot batch` does, and count the endings: `{"solved": 9, "failed": 1}`.

        Args:
            output: A `.csv` or `.xlsx` for the rows with their answers, or a `.jsonl`. Given again, it is resumed.
            template, task_field, id_field, expected_field, encoding: As the command's flags.
            executor, max_in_flight, budget: As in `search_many`.
            redo: Do again what `output` holds from other settings, in place of refusing.
        """
        source, target = Path(tasks).expanduser(), Path(output).expanduser()
        file = TaskFile(str(source), None, encoding, Fields.of(task_field, id_field, expected_field, template))
        settings = leaving_out(self._settings(), [source, target])
        batch = Batch(settings, executor, max_in_flight, budget, BudgetLoan([self.budget, budget], self))
        return dict(search_file(batch, file, target, redo, self._pay))

    def max_calls(self, *, retries: bool = True) -> int:
        """The most requests that one search can send; with `retries=False`, the most if none fails."""
        limits = [one.limits.calls for one in BudgetLoan([self.budget]).budgets if one.limits.calls is not None]
        return min([max_calls(self._settings(), retries=retries), *limits])

    def call_llm(
        self, task: str, img: Image | None = None, imgs: Sequence[Image] | None = None, *args: Any, **kwargs: Any
    ) -> str:
        """Ask the answering model directly: one call, and no search."""
        settings = functions.one_call(self._settings())
        with self._recorded(settings, task, kwargs.get("messages"), _images(img, imgs)) as search:
            return functions.answer_of(run_sync(search.run()))

    def reset(self) -> None:
        """Forget the memory, the conversation and the last result. `usage` goes on counting."""
        super().reset()
        self.conversation, self.last_result = _new_conversation(), None

    async def _converse(
        self,
        task: Any,
        images: Sequence[Image],
        messages: Messages | None,
        budget: Budget | SharedBudget | None,
        start: str | None,
    ) -> Conversation:
        """Search. The conversation ends in the answer, or in a list of function calls."""
        if task and isinstance(task, dict | list | tuple):  # Another agent's output.
            task = format_data_structure(task)
        self._check_output_type()
        approach = functions.approach(self._settings(budget), self.tools_list_dictionary, messages or ())
        with self._recorded(approach.settings, task, messages, images, None, start, budget) as search:
            result = await search.run()
        conversation = _new_conversation()
        conversation.add("User", task)
        conversation.add(self.name, f"Reasoning path:\n{numbered(result.steps)}")
        conversation.add(self.name, approach.reply(result))
        self.conversation = conversation
        return conversation

    def _stream(self, conversation: Conversation, streaming_callback: Callable[[str], Any] | None) -> Any:
        callback = streaming_callback or self.streaming_callback
        return callback and callback(str(conversation.get_final_message_content()))

    def _output(self, conversation: Conversation) -> Any:
        reply = conversation.get_final_message_content()
        # Whoever asks for function calls can read nothing else, whatever `output_type` says.
        return history_output_formatter(conversation, self.output_type) if isinstance(reply, str) else reply

    def _settings(self, budget: Budget | SharedBudget | None = None) -> Settings:
        settings = {name: getattr(self, name) for name in Settings.model_fields}
        settings["agent_kwargs"] = kwargs = self.agent_kwargs.honoured()
        if servers := servers_in(self.agent_kwargs):
            settings["tools"] = [*(self.tools or ()), *servers]
        if not isinstance(self.llm, _DirectModel | None):  # Users of swarms swap a model in this way.
            kwargs["llm"] = self.llm
        given = budget, self.budget
        settings["budget"] = next((one for one in given if not isinstance(one, SharedBudget | None)), None)
        checked = Settings(**settings)
        checked.check_totals(*(one.limits for one in given if isinstance(one, SharedBudget)))
        return checked

    def _check_output_type(self) -> None:
        if self.output_type not in get_args(OutputType):
            options = ", ".join(get_args(OutputType))
            raise SettingsError(f"output_type must be one of {options}; got {brief(self.output_type)}.")

    @contextmanager
    def _recorded(
        self,
        settings: Settings,
        task: str,
        messages: Messages | None,
        imgs: Sequence[Image] | None,
        checkpoint: File | None = None,
        start: str | None = None,
        budget: Budget | SharedBudget | None = None,
    ) -> Iterator[Search]:
        """A search whose result and tokens the agent keeps, however it ends."""
        earlier = [*self.short_memory.conversation_history, *(messages or ())]
        loan = BudgetLoan([self.budget, budget], self)
        search = Search(settings, task, messages=earlier, imgs=imgs, checkpoint=checkpoint, start=start, loan=loan)
        try:
            yield search
        finally:
            self._pay(search.meter.paid_now)
            self.last_result = search.result or self.last_result

    def _each_recorded(self, results: Results) -> Results:
        with closing(results):
            for index, result in results:
                self.last_result = result
                yield index, result


class _DirectModel:
    """The agent's `llm`, which inherited methods such as `plan` ask."""

    def __init__(self, agent: TreeOfThoughts) -> None:
        self._agent = agent

    def run(self, task: str, **kwargs: Any) -> str:
        return self._agent.call_llm(task, **kwargs)


def _images(*given: Image | Sequence[Image] | None) -> list[Image]:
    """swarms passes one or several as `img`, and as `imgs` too."""
    images: list[Image] = []
    for some in filter(None, given):
        images += [some] if isinstance(some, str | bytes | os.PathLike) else some
    return images


def _new_conversation() -> Conversation:
    return Conversation(dynamic_context_window=False)  # Otherwise a long one loses its start when it is made text.
