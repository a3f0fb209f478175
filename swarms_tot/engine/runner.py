"""Fills each role with a sub-agent or the user's code, as the settings say."""

from collections.abc import Coroutine, Sequence
from typing import Any

from swarms_tot.engine.cache import Cache
from swarms_tot.engine.calls.caller import Caller
from swarms_tot.engine.calls.sender import Sender
from swarms_tot.engine.casting import writer_choices
from swarms_tot.engine.checks import Checks
from swarms_tot.engine.jobs import Appraise, Check, ExamineAnswer, ExamineStep, Job, Propose, WriteUp
from swarms_tot.engine.settings import Settings
from swarms_tot.engine.task import Task
from swarms_tot.engine.turns import Turns
from swarms_tot.models.route import Route
from swarms_tot.roles.answerer import Answerer
from swarms_tot.roles.branches import Branches, takes_workdir
from swarms_tot.roles.briefing import Briefing
from swarms_tot.roles.code import CodeEvaluator, CodeGenerator
from swarms_tot.roles.confirming import Stakes
from swarms_tot.roles.editing import EditingGenerator
from swarms_tot.roles.evaluators import BatchValuer, Valuer, Voter
from swarms_tot.roles.generators import AnswerWriter, StepWriter
from swarms_tot.roles.host import Host
from swarms_tot.roles.planner import plan
from swarms_tot.roles.questions import Attempting, Judging, Planning, Proposing, Trail
from swarms_tot.roles.review import Reviewed
from swarms_tot.roles.slots import Evaluator, Generator
from swarms_tot.roles.subagent import SubAgent
from swarms_tot.roles.tool import Tool
from swarms_tot.roles.toolbox import Toolbox
from swarms_tot.strategies.actions import Compute, Guess, Plan
from swarms_tot.tree.growth import Tree
from swarms_tot.workdir import Snapshots
from swarms_tot.workers import Workers


class JobRunner:
    """Holds the roles of one search, and has the right one do each job."""

    def __init__(
        self,
        settings: Settings,
        routes: dict[str, Route],
        task: Task,
        tree: Tree,
        sender: Sender,
        cache: Cache | None,
        snapshots: Snapshots | None,
        tools: Sequence[Tool],
    ) -> None:
        self._settings, self._context, self._tree = settings, settings.context, tree
        self._whole = settings.strategy.whole_answers
        watched = () if routes else _functions_called_often(settings)
        self.workers = Workers(settings.max_workers, watched, settings.check_timeout)
        meter, journal = sender.meter, sender.journal
        once = journal.once if journal.is_open else None
        self._host = host = Host(
            task.text,
            self.workers,
            Branches(snapshots, self.workers, once, settings.max_workers),
            journal.once,
            journal.is_open,
            meter.admit_work,
            lambda: meter.exhausted,
            sender.emit,
        )
        self._agents = {
            name: SubAgent(
                name.split()[0],
                Caller(route, sender, cache, self.workers.slots, self._whole).call,
                "\n\n".join(filter(None, [route.system_prompt or settings.system_prompt, route.rules])),
                settings.temperature,
                task.images,
            )
            for name, route in routes.items()
        }
        briefing = Briefing(host, {"check_answer": settings.check_answer, "verifier": settings.verifier})
        self._toolbox = Toolbox(tools, host, settings.max_tool_rounds, briefing)
        self.checks = Checks(settings, self._context, tree, host, filters_answers=self._whole)
        self._writers = Turns([self._writer(name, choice) for name, (choice, _) in writer_choices(settings).items()])
        self._evaluator = self._rater()
        if settings.review is not None:
            self._evaluator = Reviewed(self._evaluator, settings.review, settings.value_threshold, host)
        self.answerer = None
        if agent := self._agents.get("answer"):
            sampled = settings.generation_strategy == "sample"
            self.answerer = Answerer(agent, task.text, self._toolbox, settings.answer_schema, hides_failed=sampled)

    def do(self, job: Job) -> Coroutine[Any, Any, Any]:
        match job:
            case ExamineStep():
                return self.checks.examine_step(job.parent, job.before, job.thought)
            case Appraise():
                assert self._evaluator
                return self._evaluator.rate(job.nodes)
            case Propose():
                return self._writers.propose(job)
            case ExamineAnswer():
                return self.checks.examine_answer(job.parent, job.before, job.thought)
            case Check():
                return self.checks.check_answer(job.answer, job.snapshot)
            case WriteUp():
                return self._write_up(job)
            case Compute():
                return self.workers.call(job.name, job.function, *job.arguments)
            case Guess():
                assert self.answerer
                return self.answerer.guess(self._tree.root)
            case Plan():
                settings = self._settings
                question = Planning(
                    task=self._host.task,
                    description=settings.thought_description,
                    most=settings.most_depth,
                    for_synthesis=settings.synthesize,
                )
                return plan(self._agents["planner"], question, self._tree.root)

    async def _write_up(self, job: WriteUp) -> str | None:
        assert self.answerer
        answer, _ = await self.answerer.write([job.node], self._tree.root, solved=True, failed=job.failed)
        return answer

    def _writer(self, name: str, function: Any) -> Generator:
        settings, host = self._settings, self._host
        if name not in self._agents and settings.workdir and takes_workdir(function):
            return EditingGenerator(function, settings.num_thoughts, host)
        if name not in self._agents:
            return CodeGenerator(function, settings.num_thoughts, settings.prune_repeats, host)
        examples = [example for example in settings.examples or () if example.score is None]
        if self._whole:
            attempting = Attempting(
                task=host.task,
                examples=examples,
                criteria=settings.evaluation_criteria,
                rubric=list(settings.rubric or ()),
                goal=self._context.objective,
            )
            return AnswerWriter(self._agents[name], self._toolbox, attempting, settings.answer_schema)
        sampled = settings.generation_strategy == "sample"
        proposing = Proposing(
            task=host.task,
            examples=examples,
            trail=Trail(),
            count=1 if self._context.ask_calls > 1 else settings.num_thoughts,
            samples=settings.num_thoughts if sampled else 0,
            max_depth=settings.max_depth,
            description=settings.thought_description,
            for_synthesis=settings.synthesize,
        )
        return StepWriter(self._agents[name], host, self._toolbox, self._tree, proposing, self._context.ask_calls)

    def _rater(self) -> Evaluator | None:
        settings, context, host = self._settings, self._context, self._host
        if "evaluator" not in self._agents:
            return None if settings.evaluator is None else CodeEvaluator(settings.evaluator, host)
        judging = Judging(
            task=host.task,
            examples=[example for example in settings.examples or () if example.score is not None],
            way="review" if self._whole else "value",
            trails=(),
            criteria=settings.evaluation_criteria,
            rubric=list(settings.rubric or ()),
        )
        kind = Voter if context.votes else BatchValuer if context.rates_together else Valuer
        stakes = None
        if settings.n_evaluate_samples == "auto":
            bars = [None if context.checks else context.threshold, context.good_enough]
            stakes = Stakes([bar for bar in bars if bar is not None], context.threshold, settings.strategy.prunes)
        agent = self._agents["evaluator"]
        return kind(agent, host, self._tree, judging, context.rate_calls, settings.rubric or {}, stakes)


def _functions_called_often(settings: Settings) -> list[str]:
    """Those that may be called in place if they prove quick. Never under a deadline: one could hang."""
    if settings.limits.seconds is not None or settings.workdir:
        return []
    names = ["generator", "verifier", "step_cost", "heuristic" if settings.heuristic else "evaluator"]
    names += ["maximize", "minimize"]
    if settings.verifier is None:
        names.append("check_answer")
    return [name for name in names if getattr(settings, name) is not None]
