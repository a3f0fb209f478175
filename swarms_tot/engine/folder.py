"""Holds the snapshots of the user's folder for as long as a search runs."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from swarms_tot.engine.journal import Journal
from swarms_tot.errors import CheckpointError
from swarms_tot.text import one_line
from swarms_tot.threads import in_thread
from swarms_tot.workdir import Snapshots, Workdir


@asynccontextmanager
async def open_snapshots(
    workdir: Workdir, leave_out: Sequence[str | os.PathLike[str]], tests: Sequence[str], journal: Journal
) -> AsyncIterator[Snapshots]:
    """Raises `CheckpointError` if the journal began on other files."""
    snapshots = await in_thread(Snapshots, workdir, leave_out, tests)

    async def base() -> str:
        return snapshots.base

    try:
        if await journal.once(("workdir",), base) != snapshots.base:
            raise CheckpointError(
                f"The files in {snapshots.folder} have changed since the checkpoint began, so its attempts no longer "
                "fit them. Undo the changes, or give another checkpoint to start afresh."
            )
        if snapshots.too_large:
            from loguru import logger  # Not `warnings`, which `import swarms` silences.

            logger.warning(
                f"workdir: the copies lack {one_line(', '.join(snapshots.too_large), 300)}, ignored and too large to "
                "copy. If a check needs that, name it in Workdir(link=[...])."
            )
        yield snapshots
    finally:
        await in_thread(snapshots.close)
