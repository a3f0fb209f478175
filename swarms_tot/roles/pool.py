"""Several writers as one."""

from collections.abc import Sequence

from swarms_tot.calls.meter import Meter
from swarms_tot.errors import RateLimitError, TransientError, UnreachableError
from swarms_tot.roles.base import Ask, Generator, Proposal
from swarms_tot.roles.subagent import MAX_FAILED_CALLS


class WriterPool:
    def __init__(self, writers: Sequence[Generator], meter: Meter) -> None:
        self._writers, self._meter = writers, meter
        self._down: set[int] = set()
        """The writers whose latest ask met an outage."""
        self._unusable = [0] * len(self._writers)
        """How many asks each has failed in another way. These end a search in which no call has succeeded."""

    async def propose(self, ask: Ask, chosen: int | None, turn: int) -> tuple[int, Proposal]:
        """Unless one is chosen, the writers take turns, and stand in for one that is down.

        An outage ends the search only when it has met every writer. A fault such as a wrong key ends it at once.
        """
        everyone = range(len(self._writers))
        working = [one for one in everyone if one not in self._down] or everyone if chosen is None else [chosen]
        for step in range(len(working)):
            writer = working[(turn + step) % len(working)]
            try:
                proposal = await self._writers[writer].propose(ask)
            except (TransientError, UnreachableError) as error:
                self._down.add(writer)
                if len(self._down) == len(self._writers):
                    raise
                proposal = Proposal([], failure=TransientError(str(error)))
            if not proposal.failure:
                self._down.discard(writer)
                break
            if isinstance(proposal.failure, TransientError) and not isinstance(proposal.failure, RateLimitError):
                self._down.add(writer)
            self._unusable[writer] += not isinstance(proposal.failure, TransientError)
            if min(self._unusable) >= MAX_FAILED_CALLS and not self._meter.any_succeeded:
                raise proposal.failure
        return writer, proposal
