"""Several writers take turns, and stand in for one that is down."""

from collections.abc import Sequence

from swarms_tot.engine.jobs import Propose
from swarms_tot.errors import RateLimitError, TransientError, UnreachableError
from swarms_tot.roles.slots import Generator, Proposal


class Turns:
    """An outage ends the search only when it has met every writer. A fault such as a wrong key ends it at once."""

    def __init__(self, writers: Sequence[Generator]) -> None:
        self._writers = writers
        self._down: set[int] = set()
        """Those whose latest ask met an outage."""

    async def propose(self, job: Propose) -> tuple[int, Proposal]:
        for writer in self._in_order(job.turn) if job.writer is None else [job.writer]:
            try:
                proposal = await self._writers[writer].propose(job.ask)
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
        return writer, proposal

    def _in_order(self, turn: int) -> list[int]:
        everyone = range(len(self._writers))
        working = [writer for writer in everyone if writer not in self._down] or list(everyone)
        first = turn % len(working)
        return working[first:] + working[:first]
