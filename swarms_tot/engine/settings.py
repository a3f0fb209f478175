"""The settings of a search, checked once, and what follows from them."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from swarms_tot.engine import auto, routing
from swarms_tot.engine.conflicts import conflicts
from swarms_tot.errors import SettingsError
from swarms_tot.models.agent_kwargs import Values
from swarms_tot.models.resolve import Route
from swarms_tot.models.runner import is_agent
from swarms_tot.roles.answerer import parse_answer
from swarms_tot.roles.tool import Tool, ToolSource, refuse_clashes
from swarms_tot.settings import Declared
from swarms_tot.storage.store import JournalStore
from swarms_tot.strategies import ALGORITHMS, AUTO, STRATEGIES, Chain, Context, Strategy
from swarms_tot.strategies.actions import Adopt, Guess, Plan
from swarms_tot.strategies.baselines import Escalation
from swarms_tot.strategies.chain import Opening
from swarms_tot.strategies.synthesis import Synthesis
from swarms_tot.text import brief
from swarms_tot.tree import Budget
from swarms_tot.tree.growth import MAX_DEPTH
from swarms_tot.workdir import Workdir
from swarms_tot.workdir.workspace import is_command

MAX_PLANNED_STAGES = 8

_SHOULD_BE = {
    "stages": f'"auto", or a list of 1 to {MAX_DEPTH} strings',
    "n_evaluate_samples": '"auto", or a whole number from 1 to 1,000',
    "generator": "a function, an agent, or a list of one or more",
    "budget": "a Budget, such as Budget(calls=50)",
}
"""For settings of several forms, of which Pydantic would name only the first."""


class Settings(Declared, BaseModel):
    """The keyword arguments of `TreeOfThoughts`. It pickles if its functions do."""

    model_config = ConfigDict(frozen=True, extra="forbid", protected_namespaces=(), hide_input_in_errors=True)

    def __init__(self, **settings: Any) -> None:
        try:
            BaseModel.__init__(self, **settings)
        except ValidationError as error:
            raise SettingsError(_explain(error)) from None
        for wrong, complaint in conflicts(self, self.strategy, self.context):
            if wrong:
                raise SettingsError(complaint)
        self.offered_tools()
        self._check_prices()

    @field_validator("agent_kwargs")
    @classmethod
    def _show_no_value(cls, kwargs: dict[str, Any] | None) -> Any:
        return kwargs and Values(kwargs)

    @field_validator("search_algorithm")
    @classmethod
    def _know_the_strategy(cls, choice: Any) -> Any:
        if isinstance(choice, type) and issubclass(choice, Strategy):
            raise ValueError(f"should be an object, not its class: write {choice.__name__}()")
        if not isinstance(choice, Strategy) and not (isinstance(choice, str) and choice in ALGORITHMS):
            raise ValueError(f"must be one of {', '.join(ALGORITHMS)}, or a swarms_tot.strategies.Strategy")
        return choice

    @field_validator("tools")
    @classmethod
    def _know_the_tools(cls, tools: tuple[Any, ...] | None) -> Any:
        if not all(callable(one) or isinstance(one, ToolSource) for one in tools or ()):
            raise ValueError("should be a list of functions and MCPServers, as in [*file_tools(), lookup]")
        return tools

    @field_validator("workdir")
    @classmethod
    def _find_the_folder(cls, given: Any) -> Workdir | None:
        return given if isinstance(given, Workdir | None) else Workdir(given)

    def replace(self, **changes: Any) -> "Settings":
        return Settings(**{**dict(self), **changes})

    @property
    def strategy(self) -> Strategy:
        choice = self.search_algorithm
        if isinstance(choice, Strategy):
            return choice
        return auto.choose(self) if choice == AUTO else STRATEGIES[choice]()

    def composed(self, start: str | None) -> Strategy:
        """The strategy, with those that a draft, `escalate`, planned stages and `synthesize` put around it."""
        chosen, before = self.strategy, list[Strategy]()
        if start is not None:
            before.append(Opening(Adopt(start)))
        elif self.escalate and not (self.search_algorithm == AUTO and isinstance(chosen, Chain)):
            # To one that revises, the direct answer is only a first draft.
            before.append(Opening(Guess()) if chosen.revises else Escalation())
        if self.stages == "auto":
            before.append(Opening(Plan()))
        whole = Chain(*before, chosen) if before else chosen
        return Synthesis(whole, insists=self.num_solutions > 1) if self.synthesize else whole

    @property
    def context(self) -> Context:
        """What the strategy is told."""
        is_costly = routing.model_writes(self) or routing.program_writes(self)
        aims = Context(
            lockstep=self.lockstep,
            breadth=self.breadth,
            thoughts=self.num_thoughts,
            max_depth=self.most_depth,
            max_expansions=self.max_expansions,
            threshold=self.value_threshold,
            good_enough=self.good_enough,
            solutions=self.num_thoughts if self.synthesize and self.num_solutions == 1 else self.num_solutions,
            by_branch=self.synthesize,
            checks=self.verifier is not None or self.check_answer is not None,
            objective="maximize" if self.maximize else "minimize" if self.minimize else None,
            patience=self._patience(is_costly),
            settles=bool(self.workdir and is_costly and not self.max_expansions),
            informed=self.heuristic is not None,
            has_judge=routing.has_judge(self),
            samples_differ=routing.samples_differ(self),
            parse=self.answer_schema and partial(parse_answer, schema=self.answer_schema),
            writers=routing.writers(self),
        )
        strategy = self.strategy
        rates = self.evaluation_strategy != "none" and (self.heuristic is None or self.evaluator is not None)
        rates &= strategy.needs_ratings(aims) or (self.escalate and not aims.checks and not strategy.revises)
        by_model = rates and (self.evaluator is None or is_agent(self.evaluator))
        in_steps = not strategy.whole_answers
        sampled = in_steps and (self.generation_strategy == "sample" or self.workdir is not None)
        has_answerer = in_steps and (by_model or routing.wants_an_answerer(self))
        return replace(
            aims,
            rates=rates or self.review is not None,
            rates_together=by_model and in_steps and self.evaluation_strategy != "value",
            votes=by_model and in_steps and self.evaluation_strategy == "vote",
            confirms=by_model and not aims.checks and (strategy.confirms or self.n_evaluate_samples == "auto"),
            calibrated=getattr(self.evaluator, "calibrated", False) is True,
            ask_calls=routing.model_writes(self) * (self.num_thoughts if sampled else 1),
            rate_calls=by_model * (1 if self.n_evaluate_samples == "auto" else int(self.n_evaluate_samples)),
            finish_calls=int(self.check_answer is not None and has_answerer),
        )

    @property
    def most_depth(self) -> int:
        if self.stages == "auto":
            return max(self.max_depth, MAX_PLANNED_STAGES)
        return len(self.stages) if self.stages else self.max_depth

    def _patience(self, is_costly: bool) -> int | None:
        if not (self.workdir or is_command(self.maximize or self.minimize)):
            return None
        if self.max_expansions:  # The user has said how many to try, beside any draft.
            return self.max_expansions + 1
        return 12 if is_costly else 60

    @property
    def tool_rounds(self) -> int:
        return self.max_tool_rounds or (100 if self.workdir else 4)

    @property
    def limits(self) -> Budget:
        """The budget in force."""
        budget, calls = self.budget or Budget(), self.strategy.default_calls
        if calls and self.workdir and self.tools:  # Four attempts, with a request and two tool calls in each round.
            calls = max(calls, 4 * (3 * self.tool_rounds + 2))
        elif calls and self.strategy.revises and routing.program_writes(self):  # There each call is a whole attempt.
            calls = 20
        return budget if budget.calls is not None or self.max_expansions else replace(budget, calls=calls)

    def check_totals(self, *totals: Budget) -> None:
        """Raise if a limit over many searches cannot be kept, as when a price is unknown."""
        for total in totals:
            if total.usd is not None:
                self.replace(budget=total)

    def check_checkpoint(self, checkpoint: object) -> None:
        if isinstance(checkpoint, JournalStore | None):
            return
        if not isinstance(checkpoint, str | os.PathLike):
            raise SettingsError(f"checkpoint must be the path of a file, not a {type(checkpoint).__name__}.")
        if self.cache and os.path.realpath(checkpoint) == os.path.realpath(self.cache):
            raise SettingsError("checkpoint and cache must be two different files.")

    def offered_tools(self) -> list[Tool]:
        """Those that are functions. A server's are known only when a search has connected to it."""
        tools = [Tool(one, bool(self.workdir)) for one in self.tools or () if not isinstance(one, ToolSource)]
        refuse_clashes(tools)
        return tools

    @property
    def answering_model(self) -> Any:
        """The model that writes the answer, if one is written."""
        return routing.answering_model(self, bool(self.context.rate_calls))

    def routes(self) -> dict[str, Route]:
        """The models of each role that needs any. Writers after the first are "generator 2" and so on."""
        return routing.routes(self, bool(self.context.rate_calls), self.strategy.whole_answers)

    def _check_prices(self) -> None:
        models = [model for route in self.routes().values() for model in route.models]
        for model in models if self.budget and self.budget.usd is not None else ():
            if model.price is None:
                raise SettingsError(
                    f"budget usd needs the price of {model.name}, which is not known. Give it in dollars per million "
                    f"input and output tokens: model=ModelSpec({model.name!r}, price=(2.50, 10.00))."
                )


def _explain(error: ValidationError) -> str:
    fault = error.errors()[0]
    if isinstance(own := fault.get("ctx", {}).get("error"), SettingsError):
        return str(own)
    name = str(fault["loc"][0])
    if fault["type"] == "extra_forbidden":
        return f"{name} is not a setting."
    complaint = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if name in _SHOULD_BE:
        complaint = f"should be {_SHOULD_BE[name]}"
    shown = "" if name == "agent_kwargs" or isinstance(fault["input"], Mapping) else f"; got {brief(fault['input'])}"
    return f"{name}: {complaint}{shown}."
