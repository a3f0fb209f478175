"""One search, from its first event to its result."""

import asyncio
import json
import os
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Any

from swarms_tot import legacy
from swarms_tot.calls.meter import Meter
from swarms_tot.calls.reserve import Reserve
from swarms_tot.engine.broadcast import Broadcast, Listener
from swarms_tot.engine.checks import Checks
from swarms_tot.engine.conclusion import Conclusion
from swarms_tot.engine.conflicts import algorithms_with
from swarms_tot.engine.driver import Driver
from swarms_tot.engine.identity import DEFAULTS, describe
from swarms_tot.engine.reasons import reason_for
from swarms_tot.engine.roles import Roles
from swarms_tot.engine.routing import program_writes
from swarms_tot.engine.row import refuse_missing_row
from swarms_tot.engine.settings import Settings
from swarms_tot.engine.work import SearchState
from swarms_tot.errors import SettingsError, TreeOfThoughtsError, described
from swarms_tot.events import Event, SearchFinished, SearchStarted
from swarms_tot.models.base import most_tokens
from swarms_tot.models.connections import keep_alive
from swarms_tot.models.functions import function_for
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.roles.base import Session
from swarms_tot.roles.task import Image, read_draft, read_task
from swarms_tot.roles.tool import Tool, ToolSource, refuse_clashes
from swarms_tot.storage.cache import open_cache
from swarms_tot.storage.store import JournalStore
from swarms_tot.strategies import AUTO
from swarms_tot.tree import StopReason
from swarms_tot.tree.growth import GrowingTree
from swarms_tot.tree.shared import BudgetLoan
from swarms_tot.workdir import Changes
from swarms_tot.workdir.folder import open_workspace
from swarms_tot.workdir.workspace import Workspace
from swarms_tot.workers import Workers


class Search:
    """Bad input raises when this is built. `result` is set however `run` ends."""

    def __init__(
        self,
        settings: Settings,
        task: str,
        *,
        messages: Sequence[Mapping[str, Any]] | None = None,
        imgs: Sequence[Image] | None = None,
        checkpoint: str | os.PathLike[str] | JournalStore | None = None,
        start: str | None = None,
        listeners: Sequence[Listener] = (),
        loan: BudgetLoan | None = None,
    ) -> None:
        self.result: TreeOfThoughtsResult | None = None
        settings.check_checkpoint(checkpoint)
        if start is not None and settings.search_algorithm == AUTO:
            settings = settings.replace(search_algorithm="refine")
        strategy = settings.strategy
        if start is not None and not strategy.revises:
            raise SettingsError(f"start is a draft to revise, which needs {algorithms_with('revises')}.")
        self._settings, self._checkpoint = settings, checkpoint
        self._start = None if start is None else read_draft(start)
        self._task = read_task(task, messages, imgs)
        refuse_missing_row(settings)
        self._routes = settings.routes()
        self._broadcast = Broadcast(settings, listeners)
        stages = None if settings.stages == "auto" else settings.stages
        self._tree = GrowingTree(settings.max_depth, stages, settings.max_expansions)
        self.meter = Meter(limits := settings.limits, self._reserve(is_shared=bool(loan and loan.left)), loan)
        self.meter.emit = self._broadcast.emit
        self._strategy, self._context = settings.composed(self._start), replace(settings.context, calls=limits.calls)
        self._conclusion: Conclusion | None = None
        self._changes: Changes | None = None
        self._stop_reason: StopReason = "budget"  # Unless the search gets to its end.

    def _reserve(self, is_shared: bool) -> Reserve | None:
        settings, route = self._settings, self._routes.get("answer") or self._routes.get("generator")
        # Tools could use up a share of a budget, and the rest of a workflow is waiting for an answer.
        may_run_dry = is_shared and settings.tools and not settings.workdir
        if not route or (settings.strategy.whole_answers and not may_run_dry):
            return None
        schema = json.dumps(function_for(settings.answer_schema).parameters) if settings.answer_schema else ""
        return Reserve(route.models[0], most_tokens(schema), reads_all=settings.synthesize)

    async def run(self) -> TreeOfThoughtsResult:
        settings, broadcast = self._settings, self._broadcast
        if broadcast.listeners:
            self._tree.watch(broadcast.node_changed, broadcast.votes_counted)
        algorithm = AUTO if settings.search_algorithm == AUTO else settings.strategy.name
        broadcast.emit(SearchStarted(settings.name, self._task.text, algorithm, self.meter.budget))
        try:
            with self.meter.borrowing():
                await self._with_stores()
            result = self._finish(self._stop_reason)
        except Exception as error:
            result = self._finish("error", error)
            if isinstance(error, TreeOfThoughtsError):
                error.result = result
            raise
        except BaseException:
            self._finish("cancelled")
            raise
        finally:
            await broadcast.drain()
        try:
            broadcast.check()
        except TreeOfThoughtsError as error:
            error.result = result
            raise
        return result

    async def events(self) -> AsyncGenerator[Event, None]:
        """Run, and yield each event. An error is raised after the last. Closing this cancels the search."""
        queue: asyncio.Queue[Event] = asyncio.Queue()
        self._broadcast.listeners.insert(0, queue.put_nowait)
        running = asyncio.create_task(self.run())
        try:
            while not isinstance(event := await queue.get(), SearchFinished):
                yield event
            await asyncio.wait([running])
            yield event
            await running
        finally:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)

    async def _with_stores(self) -> None:
        settings, meter, journal = self._settings, self.meter, self.meter.journal
        async with keep_alive(), AsyncExitStack() as stores:
            if (kept := self._checkpoint) is not None:
                stores.push_async_callback(journal.close)
                if spent := await journal.open(
                    kept, describe(settings, self._task, self._routes, self._start), DEFAULTS, legacy.RETIRED
                ):
                    meter.restore(spent)
            async with self._within_the_time(for_answer=True), open_cache(settings.cache) as cache:
                workers = Workers(settings.max_workers, self._called_often(), settings.check_timeout)
                session = Session(self._task, workers, await self._open_workspace(stores, workers), meter, journal)
                tools = await self._connect_tools(stores)
                await self._search(
                    session, Roles(settings, self._context, self._routes, self._tree, session, cache, tools)
                )
        solved = self._conclusion and self._conclusion.solutions
        if meter.last_failure and not meter.any_succeeded and not solved:
            raise meter.last_failure  # Every call failed, and an answer would hide that.

    @asynccontextmanager
    async def _within_the_time(self, for_answer: bool = False) -> AsyncIterator[None]:
        meter, loop = self.meter, asyncio.get_running_loop()
        if meter.budget.seconds is None:
            yield
            return
        outer = meter.on_settled

        def set_clock() -> None:
            outer()
            if not clock.expired():
                clock.reschedule(loop.time() + meter.seconds_left(for_answer))

        try:
            async with asyncio.timeout(None if meter.journal.recorded else meter.seconds_left(for_answer)) as clock:
                meter.journal.on_new_work = meter.on_settled = set_clock
                if for_answer and meter.journal.recorded:  # The time that it carries over must not cut a replay short.
                    clock.reschedule(loop.time() + meter.seconds_left(for_answer) + meter.seconds)
                yield
        except TimeoutError:
            meter.out_of_time = True
        finally:
            meter.journal.on_new_work = meter.on_settled = outer

    def _called_often(self) -> list[str]:
        """The user's functions that are called in place if they prove quick. Never under a deadline: one may hang."""
        settings = self._settings
        if self._routes or self.meter.budget.seconds is not None or settings.workdir:
            return []
        names = ["generator", "verifier", "step_cost", "heuristic" if settings.heuristic else "evaluator"]
        names += ["maximize", "minimize", *["check_answer"] * (settings.verifier is None)]
        return [name for name in names if getattr(settings, name) is not None]

    async def _open_workspace(self, stores: AsyncExitStack, workers: Workers) -> Workspace:
        settings, kept = self._settings, self._checkpoint
        own_files = [path for path in (kept, settings.cache) if isinstance(path, str | os.PathLike)]
        own_files += kept.files if isinstance(kept, JournalStore) else ()
        checkers = {"check_answer": settings.check_answer, "verifier": settings.verifier}
        workspace = await stores.enter_async_context(
            open_workspace(
                settings.workdir,
                checkers,
                workers,
                self.meter.journal,
                own_files,
                settings.maximize or settings.minimize,
            )
        )
        self._tree.root.snapshot = workspace.base

        async def keep_changes() -> None:
            self._changes = await workspace.changes(self._conclude().best)

        stores.push_async_callback(keep_changes)  # However the search ends, and before the copies go.
        return workspace

    async def _connect_tools(self, stores: AsyncExitStack) -> list[Tool]:
        tools = self._settings.offered_tools()
        for source in self._settings.tools or ():
            if isinstance(source, ToolSource):
                tools += await stores.enter_async_context(source.connect())
        refuse_clashes(tools)
        return tools

    async def _search(self, session: Session, roles: Roles) -> None:
        checks = Checks(self._settings, self._context, self._tree, session, roles.judge_change)
        await session.workspace.start()
        if checks.measurer and self._start is None:  # A draft is measured as it is adopted.
            self._tree.root.objective = await checks.measurer.baseline(self._tree.root)
        state = SearchState(self._settings, self._context, self._tree, session, roles, checks)
        stop_reason: StopReason = "budget"
        async with self._within_the_time():
            stop_reason = await Driver(self._strategy, state, self._broadcast.check).run()
        end = self._conclude()
        if end.error:
            raise end.error
        if stop_reason == "solved" and not end.solutions:  # Only a strategy said so.
            stop_reason = "exhausted"
        if not roles.answerer or await end.write(roles.answerer, checks):
            self._stop_reason = stop_reason

    def _conclude(self) -> Conclusion:
        self._conclusion = self._conclusion or Conclusion(self._tree, self._settings, self._strategy, self._context)
        return self._conclusion

    def _finish(self, stop_reason: StopReason, error: Exception | None = None) -> TreeOfThoughtsResult:
        tree, meter, end = self._tree, self.meter, self._conclude()
        if stop_reason == "budget":
            end.keep_no_scratch(needs_writing="answer" in self._routes)
        for node, evidence in tree.evidence.items():
            node.tests = evidence.tests
        self.result = TreeOfThoughtsResult(
            task=self._task.text,
            answer=end.answer,
            solved=bool(end.solutions),
            best_node=end.best,
            root=tree.root,
            nodes_expanded=sum(node.asks for node in tree.nodes),
            llm_calls=meter.total.calls,
            usage=meter.total.usage.to_dict(),
            verified=end.verified,
            stop_reason=stop_reason,
            solutions=end.solutions,
            cost_usd=None if program_writes(self._settings) else meter.total.cost_usd,
            usage_by_role={role: spend.to_dict() for role, spend in sorted(meter.by_role.items())},
            usage_by_model={name: spend.to_dict() for name, spend in sorted(meter.by_model.items())},
            votes=end.votes,
            field_agreement=end.field_agreement,
            method=tree.method or self._settings.strategy.name,
            changes=self._changes,
            usage_estimated=meter.estimated,
            cached_calls=meter.total.cached_calls,
            faults=dict(meter.faults),
            stages=list(tree.stages) or None,
            route="direct" if tree.guess and end.best is tree.guess else "search",
            parsed=end.parsed,
            error=None if error is None else described(error),
            seconds=round(meter.seconds, 3),
            tests=end.evidence.tests if end.evidence else None,
            baseline=tree.root.objective,
        )
        limit = meter.limit_met() or ("max_expansions" if tree.expansions == self._settings.max_expansions else None)
        self.result.reason = reason_for(self.result, end.evidence, limit, self._context, tree)
        self._broadcast.emit(SearchFinished(self.result, limit=limit if stop_reason == "budget" else None))
        return self.result
