"""Fills each role with a sub-agent or the user's code, as the settings say."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel

from swarms_tot import legacy
from swarms_tot.calls.failover import Failover
from swarms_tot.calls.prompt_cache import Prefixes
from swarms_tot.calls.stored import Cached, Journaled
from swarms_tot.engine.bounds import calls_by_role
from swarms_tot.engine.routing import judge_of_changes, writer_choices
from swarms_tot.engine.settings import Settings
from swarms_tot.models import Model
from swarms_tot.models.functions import function_for
from swarms_tot.models.resolve import Route
from swarms_tot.models.runner import is_agent
from swarms_tot.roles import schemas
from swarms_tot.roles.answerer import Answerer
from swarms_tot.roles.base import Evaluator, Generator, Session
from swarms_tot.roles.code import CodeEvaluator, CodeGenerator
from swarms_tot.roles.confirming import Stakes
from swarms_tot.roles.conversation import Conversation
from swarms_tot.roles.editing import EditingGenerator
from swarms_tot.roles.evaluators import BatchValuer, Valuer, Voter
from swarms_tot.roles.formatting import join
from swarms_tot.roles.generators import ModelGenerator
from swarms_tot.roles.pool import WriterPool
from swarms_tot.roles.prompts import BY_THE_DIFF
from swarms_tot.roles.questions import Attempting, Judging, Planning, Proposing, Trail
from swarms_tot.roles.review import Reviewed
from swarms_tot.roles.subagent import SubAgent
from swarms_tot.roles.tool import Tool
from swarms_tot.roles.toolbox import Toolbox
from swarms_tot.storage.cache import Cache
from swarms_tot.strategies import BestOf, Chain, Consensus, Context
from swarms_tot.tree import Rating, ThoughtNode
from swarms_tot.tree.growth import Tree


class Roles:
    """Those of one search."""

    def __init__(
        self,
        settings: Settings,
        context: Context,
        routes: dict[str, Route],
        tree: Tree,
        session: Session,
        cache: Cache | None,
        tools: Sequence[Tool],
    ) -> None:
        self._settings, self._context, self._tree, self._session = settings, context, tree, session
        self._cache, self._prefixes, self._task = cache, Prefixes(), session.task.text
        self._agents = {name: self._agent(name.split()[0], route) for name, route in routes.items()}
        self._toolbox = Toolbox(session, tools, settings.tool_rounds)
        self._writers = [self._writer(name, choice) for name, (choice, _) in writer_choices(settings).items()]
        self.writers = WriterPool(self._writers, session.meter)
        self.evaluator = self._rater()
        self.judge = self.evaluator if isinstance(self.evaluator, Valuer) else None
        """The evaluator, if it is a model."""
        if settings.review is not None:
            self.evaluator = Reviewed(self.evaluator, settings.review, settings.value_threshold, session)
        self.answerer = None
        if route := routes.get("answer") or routes.get("generator"):  # For a strategy that was not expected to need it.
            agent = self._agents.get("answer") or self._agent("answer", route)
            sampled = settings.generation_strategy == "sample"
            self.answerer = Answerer(agent, self._task, self._toolbox, settings.answer_schema, hides_failed=sampled)
        calls = calls_by_role(settings, context)
        if sum(calls[agent.persona.role] for agent in self._agents.values()) > 1:
            session.results = list({one.name: one for one in map(function_for, self._results())}.values())

    async def plan(self, root: ThoughtNode) -> list[str]:
        """No stages, if the budget refuses the call. A search cannot go on without its plan, so a failure is raised."""
        settings, most = self._settings, self._settings.most_depth
        question = Planning(
            task=self._task, description=settings.thought_description, most=most, for_synthesis=self._context.by_branch
        )
        talk = await Conversation(self._agents["planner"], question, schemas.plan_of(most), [root]).run()
        if talk.failure:
            raise talk.failure
        return [stage.strip() for stage in talk.value["stages"]] if talk.value else []

    async def judge_change(self, node: ThoughtNode, doubt: str) -> Rating | None:
        """What a judge who sees the diff makes of a change that no test can show. None if no judge gave a rating."""
        settings = self._settings
        rater: Evaluator
        if settings.evaluator is not None and not is_agent(settings.evaluator):
            rater = CodeEvaluator(settings.evaluator, self._session)
        elif route := judge_of_changes(settings):
            criteria = join(settings.evaluation_criteria, f"{doubt} {BY_THE_DIFF}")
            question = Judging(task=self._task, way="value", trails=(), criteria=criteria)
            rater = Valuer(self._agent("evaluator", route), self._tree, question, reviews_guess=True)
        else:
            return None
        (judgement,) = await rater.rate([node])
        return judgement[0] if judgement else None

    def _agent(self, role: str, route: Route) -> SubAgent:
        meter, journal, cache = self._session.meter, self._session.journal, self._cache
        model: Model = Failover(route, meter, self._prefixes)
        if cache:
            model = Cached(model, cache, route.models, meter, legacy.in_cache(cache, route.models))
        if journal.is_open:
            model = Journaled(model, journal, legacy.in_checkpoint(journal, model.name))
        system_prompt = join(route.system_prompt or self._settings.system_prompt, route.rules)
        return SubAgent(role, model, self._session, system_prompt, self._settings.temperature)

    def _writer(self, name: str, function: Any) -> Generator:
        settings, context, session = self._settings, self._context, self._session
        if name not in self._agents and session.workspace.lends_to(function):
            return EditingGenerator(function, settings.num_thoughts, session)
        if name not in self._agents:
            return CodeGenerator(function, settings.num_thoughts, settings.prune_repeats, session)
        examples = [example for example in settings.examples or () if example.score is None]
        proposing = Proposing(
            task=self._task,
            examples=examples,
            trail=Trail(),
            count=1 if context.ask_calls > 1 else settings.num_thoughts,
            samples=settings.num_thoughts if settings.generation_strategy == "sample" else 0,
            max_depth=settings.max_depth,
            description=settings.thought_description,
            for_synthesis=context.by_branch,
        )
        attempting = Attempting(
            task=self._task,
            examples=examples,
            criteria=settings.evaluation_criteria,
            rubric=list(settings.rubric or ()),
            goal=context.objective,
        )
        agent, schema = self._agents[name], settings.answer_schema
        return ModelGenerator(agent, self._toolbox, self._tree, proposing, attempting, context.ask_calls, schema)

    def _rater(self) -> Evaluator | None:
        settings, context = self._settings, self._context
        if "evaluator" not in self._agents:
            return None if settings.evaluator is None else CodeEvaluator(settings.evaluator, self._session)
        judging = Judging(
            task=self._task,
            examples=[example for example in settings.examples or () if example.score is not None],
            way="value",
            trails=(),
            criteria=settings.evaluation_criteria,
            rubric=list(settings.rubric or ()),
        )
        kind = Voter if context.votes else BatchValuer if context.rates_together else Valuer
        stakes, strategy = None, settings.strategy
        if settings.n_evaluate_samples == "auto":
            bars = [None if context.checks else context.threshold, context.good_enough]
            stakes = Stakes([bar for bar in bars if bar is not None], context.threshold, strategy.prunes)
        elif context.confirms and not context.votes:  # Final steps wait for `Finish`.
            stakes = Stakes([], context.threshold, strategy.prunes)
        agent, rubric = self._agents["evaluator"], settings.rubric or {}
        return kind(agent, self._tree, judging, context.rate_calls, rubric, stakes, strategy.whole_answers)

    def _results(self) -> Iterator[type[BaseModel]]:
        """The functions that the search is likely to want. One that is not among them is offered alone."""
        settings, context = self._settings, self._context
        in_steps, rubric = not settings.strategy.whole_answers, tuple(settings.rubric or ())
        parts = settings.strategy.parts if isinstance(settings.strategy, Chain) else [settings.strategy]
        kinds = [
            "sample" if isinstance(one, Consensus) else "attempt" if one.whole_answers else "steps" for one in parts
        ]
        for writer in self._writers:
            if isinstance(writer, ModelGenerator):
                yield from map(writer.function, kinds)
        if "evaluator" in self._agents:
            yield schemas.rating_of(rubric) if in_steps else schemas.review_of(rubric)
            if in_steps and "attempt" in kinds:
                yield schemas.review_of(rubric)
            if any(isinstance(one, BestOf) for one in parts):
                yield schemas.WriteCriteria
            if context.rates_together:
                yield schemas.ballot_of(None) if context.votes else schemas.batch_of(None, rubric)
        if "answer" in self._agents and self.answerer:
            yield self.answerer.function
        if "planner" in self._agents:
            yield schemas.plan_of(settings.most_depth)
