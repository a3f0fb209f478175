"""Fills each slot of one search with a sub-agent or the user's code, as the settings say."""

from swarms_tot.engine.calls.caller import Caller
from swarms_tot.engine.calls.sender import Sender
from swarms_tot.engine.settings import Settings
from swarms_tot.engine.store import Store
from swarms_tot.engine.task import Task
from swarms_tot.models.route import Route
from swarms_tot.roles.base import SubAgent
from swarms_tot.roles.code import CodeEvaluator, CodeGenerator
from swarms_tot.roles.evaluators import BatchValuer, Valuer, Voter
from swarms_tot.roles.generators import ModelGenerator
from swarms_tot.roles.review import Reviewed
from swarms_tot.roles.slots import Evaluator, Generator
from swarms_tot.roles.toolbox import Toolbox
from swarms_tot.roles.writers import Answerer, Planner
from swarms_tot.strategies.base import Policy
from swarms_tot.tree.growth import Tree
from swarms_tot.workers import Workers

_EVALUATORS = {"value": Valuer, "batch": BatchValuer, "vote": Voter}


class Crew:
    def __init__(
        self,
        settings: Settings,
        routes: dict[str, Route],
        task: Task,
        tree: Tree,
        sender: Sender,
        cache: Store | None,
    ) -> None:
        self._settings, self._task, self._tree, self._sender = settings, task.text, tree, sender
        self.workers = Workers(settings.max_workers, () if routes else _functions_called_often(settings))
        self._agents = {
            role: SubAgent(
                role,
                Caller(route, sender, cache, self.workers.slots),
                settings.system_prompt or "",
                settings.temperature,
                task.images,
            )
            for role, route in routes.items()
        }
        self.generator = self._generator()
        self.evaluator = self._reviewed(self._evaluator())
        self.planner = self.answerer = None
        if agent := self._agents.get("planner"):
            self.planner = Planner(agent, task.text, settings.thought_description, settings.most_depth)
        if agent := self._agents.get("answer"):
            self.answerer = Answerer(agent, task.text, settings.answer_schema)

    @property
    def policy(self) -> Policy:
        settings = self._settings
        return Policy(
            breadth=settings.breadth,
            thoughts=settings.num_thoughts,
            threshold=settings.value_threshold,
            rates=self.evaluator is not None,
            rates_together=settings.model_rates and settings.evaluation_strategy != "value",
            rates_solutions=settings.good_enough is not None,
            calibrated=getattr(settings.evaluator, "calibrated", False) is True,
            checks=settings.checks,
            informed=settings.heuristic is not None,
            ask_calls=self.generator.calls if isinstance(self.generator, ModelGenerator) else 0,
            rate_calls=settings.n_evaluate_samples if settings.model_rates else 0,
            finish_calls=int(settings.check_answer is not None and self.answerer is not None),
        )

    def _generator(self) -> Generator:
        settings, journal = self._settings, self._sender.journal
        if settings.generator is not None and not settings.model_generates:
            return CodeGenerator(
                settings.generator, self._task, settings.num_thoughts, settings.prune_repeats, self.workers, journal
            )
        sampled, tools = settings.generation_strategy == "sample", settings.offered_tools()
        return ModelGenerator(
            self._agents["generator"],
            self._task,
            self._tree,
            self.workers,
            calls=settings.num_thoughts if sampled else 1,
            per_call=1 if sampled else settings.num_thoughts,
            description=settings.thought_description,
            examples=[example for example in settings.examples or () if example.score is None],
            toolbox=Toolbox(tools, self.workers, self._sender.meter, journal, self._sender.emit) if tools else None,
        )

    def _evaluator(self) -> Evaluator | None:
        settings = self._settings
        if settings.model_rates:
            return _EVALUATORS[settings.evaluation_strategy](
                self._agents["evaluator"],
                self._task,
                self._tree,
                self.workers,
                samples=settings.n_evaluate_samples,
                criteria=settings.evaluation_criteria,
                rubric=settings.rubric or {},
                examples=[example for example in settings.examples or () if example.score is not None],
            )
        if settings.evaluator is not None:
            return CodeEvaluator(settings.evaluator, self._task, self.workers, self._sender.journal)
        return None

    def _reviewed(self, evaluator: Evaluator | None) -> Evaluator | None:
        settings, sender = self._settings, self._sender
        if settings.review is None:
            return evaluator
        return Reviewed(
            evaluator,
            settings.review,
            self._task,
            settings.value_threshold,
            self.workers,
            sender.journal,
            sender.meter,
        )


def _functions_called_often(settings: Settings) -> list[str]:
    """Those that may be called in place if they prove quick. Never under a deadline: one could hang."""
    if settings.limits.seconds is not None:
        return []
    names = ["generator", "verifier", "step_cost", "heuristic" if settings.heuristic else "evaluator"]
    if settings.verifier is None:
        names.append("check_answer")
    return [name for name in names if getattr(settings, name) is not None]
