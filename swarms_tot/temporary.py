"""A temporary folder that does not outlive this process, however that ends."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

# Its input ends when the host does. No handler in the host could see `kill -9`.
_SCRIPT = """
while read line; do group=$line; done
[ "$group" ] && kill -s KILL -- "-$group"
rm -rf "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf "$1"; }
"""


class WatchedFolder:
    """A watchdog removes it, and kills the process group that works in it, if the host dies before `close`."""

    def __init__(self, prefix: str) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=prefix)).resolve()
        self._watchdog: subprocess.Popen[bytes] | None = None
        if os.name == "posix":
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT, "watchdog", self.path],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.defpath},
                start_new_session=True,
            )

    def watch(self, group: int | None) -> None:
        """Name the group that now works here, or None once it has ended."""
        assert self._watchdog and self._watchdog.stdin
        self._watchdog.stdin.write(f"{group or ''}\n".encode())

    def close(self) -> None:
        """It may be called again."""
        remove(self.path)
        if self._watchdog:
            with self._watchdog:
                self._watchdog.kill()


def remove(path: str | Path) -> None:
    """Remove whatever is there, read-only folders too. No link is followed."""
    if os.path.islink(path) or not os.path.isdir(path):
        Path(path).unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    with contextlib.suppress(OSError):  # As a rule it is gone by now.
        os.chmod(path, 0o700)
        for folder, folders, files in os.walk(path):
            for name in folders + (files if os.name == "nt" else []):
                if not os.path.islink(inner := os.path.join(folder, name)):
                    os.chmod(inner, 0o700)
        shutil.rmtree(path)
