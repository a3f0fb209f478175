"""Runs tasks into an output file, so that a later run does only what is left and pays for nothing twice."""

import errno
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from swarms_tot import errors
from swarms_tot.batch.checkpoint import BatchCheckpoint
from swarms_tot.batch.dispatcher import NOT_REACHED
from swarms_tot.batch.fingerprint import differences
from swarms_tot.batch.job import OUTAGE
from swarms_tot.batch.many import Batch, Entry
from swarms_tot.batch.output import FINISHED, Output
from swarms_tot.batch.table import Table
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.text import count
from swarms_tot.tree import Spend

MAX_HOPELESS = 20
"""After this many errors in a row that are no fault of their tasks, the rest would only fail too."""
_REFUSED = ("CheckpointError: The checkpoint", "CheckpointError: The files")
_HOPELESS = tuple(
    f"{kind.__name__}:"
    for kind in (
        errors.AuthenticationError,
        errors.CacheError,
        errors.CallTimeoutError,
        errors.CertificateError,
        errors.CheckpointError,
        errors.RateLimitError,
        errors.TransientError,
        errors.MissingExtraError,
        errors.ModelNotFoundError,
        errors.QuotaError,
        errors.UnreachableError,
    )
)


@dataclass
class Earlier:
    """The finished results in an output that are not to be done again."""

    outcomes: Counter[str] = field(default_factory=Counter)
    """Of those made under the same settings, or with no record of theirs."""
    others: Counter[str] = field(default_factory=Counter)
    """Of those made under other settings."""
    changed: set[str] = field(default_factory=set)
    """The names of the settings that differ."""

    def refuse_others(self, path: Path, fix: str) -> None:
        if self.others:
            raise errors.SettingsError(
                f"{path} holds {count(self.others.total(), 'result')} made under other settings "
                f"(changed: {', '.join(sorted(self.changed))}). {fix} to do those again, or give another output."
            )


class Resumable:
    """An output, and beside it the checkpoint of its unfinished searches."""

    def __init__(self, batch: Batch, output: Output, checkpoint: BatchCheckpoint, redo: bool) -> None:
        self._batch, self._output, self._checkpoint, self._redo = batch, output, checkpoint, redo
        self._has_run = False

    @classmethod
    @contextmanager
    def open(cls, path: Path, batch: Batch, *, redo: bool = False, table: Table | None = None) -> Iterator["Resumable"]:
        """With `redo`, a result counts as finished only if it is known to be made under today's settings."""
        path = path.resolve()
        lock, kept, is_empty = Path(f"{path}.lock"), f"{path}.unfinished", False
        beside = (path, lock, *((table.results, table.checksum) if table else ()))
        with _write_errors(path), _locked(lock, path), ExitStack() as stack:
            if table:
                table.claim()
            output = stack.enter_context(Output.open(table.results if table else path))
            try:
                with BatchCheckpoint.open(kept, *map(str, beside)) as checkpoint:
                    resumable = cls(batch, output, checkpoint, redo)
                    try:
                        yield resumable
                    finally:
                        if table and resumable._has_run:  # A run that is refused leaves the table as it was.
                            stack.callback(table.write, output)
                        is_empty = checkpoint.is_empty
            finally:
                for ending in ("", "-wal", "-shm") if is_empty else ():
                    Path(f"{kept}{ending}").unlink(missing_ok=True)

    def earlier(self, entries: Iterable[Entry]) -> Earlier:
        earlier, tidy = Earlier(), not self._checkpoint.is_empty
        for entry in entries:
            if found := self._finished(entry):
                outcome, changed = found
                (earlier.others if changed else earlier.outcomes)[outcome] += 1
                earlier.changed |= changed
                if tidy and not changed:  # A kill may have come between its line and this.
                    self._checkpoint.drop(entry.label)
        return earlier

    def result(self, entry: Entry) -> TreeOfThoughtsResult | None:
        """However it ended, if it was made under today's settings."""
        _, fingerprint = self._output.find(entry.label, entry.task)
        is_current = fingerprint == self._batch.fingerprint(entry)
        return TreeOfThoughtsResult.from_dict(self._output.latest(entry.label)) if is_current else None

    def run(
        self,
        entries: Iterable[Entry],
        on_result: Callable[[Entry, str, TreeOfThoughtsResult], None],
        on_spend: Callable[[Spend], None],
    ) -> None:
        """Do the entries that are left, in their order.

        Args:
            on_result: Is given each entry with its outcome and result, once its line is written.
            on_spend: Is given all that this run spends, in parts, however it ends.
        """
        self._has_run, hopeless, begun = True, 0, dict[int, Entry]()

        def left() -> Iterator[Entry]:
            for index, entry in enumerate(entry for entry in entries if not self._finished(entry)):
                begun[index] = entry
                yield entry

        with closing(self._batch.run(left(), self._checkpoint, on_spend)) as results:
            for index, result in results:
                entry = begun.pop(index)
                if result.error == NOT_REACHED:
                    if begun:
                        continue
                    return  # Nor were any after it.
                outcome = self._output.write(
                    entry.label, result.to_dict(), self._batch.fingerprint(entry), entry.row and entry.row.others
                )
                # A journal that its search refuses, as after an edit in the `workdir`, would fail it for ever.
                is_refused = (result.error or "").startswith(_REFUSED)
                if outcome in FINISHED or is_refused:
                    self._checkpoint.drop(entry.label)
                on_result(entry, outcome, result)
                hopeless = hopeless + 1 if _is_hopeless(result) and not is_refused else 0
                if hopeless == MAX_HOPELESS:
                    raise errors.TreeOfThoughtsError(
                        f"The batch stopped after {hopeless} failures in a row. {result.error}"
                    )

    def _finished(self, entry: Entry) -> tuple[str, set[str]] | None:
        """Its outcome, and the settings that have changed since."""
        outcome, fingerprint = self._output.find(entry.label, entry.task)
        if outcome not in FINISHED:
            return None
        changed = set() if fingerprint is None else differences(fingerprint, self._batch.fingerprint(entry))
        return None if self._redo and (changed or fingerprint is None) else (outcome, changed)


def _is_hopeless(result: TreeOfThoughtsResult) -> bool:
    got_no_reply = result.error == OUTAGE and not result.usage["output_tokens"]  # A cancelled call has input.
    return got_no_reply or (result.error or "").startswith(_HOPELESS)


@contextmanager
def _locked(lock: Path, path: Path) -> Iterator[None]:
    """The system frees the lock when its process dies. It is a file apart, since the output itself gets replaced."""
    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise errors.FormatError(f"Another batch is writing to {path}. Wait for it, or give another path.") from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()


@contextmanager
def _write_errors(path: Path) -> Iterator[None]:
    again = "then run the same command again: it resumes, and does not pay again for the results that were written."
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS, errno.EACCES):
            raise
        fix = "Close any program that has it open" if isinstance(error, PermissionError) else "Make room on its disk"
        raise errors.TreeOfThoughtsError(f"Cannot write {path}: {error.strerror}. {fix}, {again}") from error
    except sqlite3.OperationalError as error:
        trouble = f"Cannot go on with {path}: {error}. Make room in the folder for temporary files"
        raise errors.TreeOfThoughtsError(f"{trouble}, {again}") from error
    except errors.CheckpointError as error:
        if "cannot be written" not in str(error):
            raise
        raise errors.CheckpointError(f"{error} Make room for {path}, {again}") from error
