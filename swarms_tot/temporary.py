"""A temporary folder that does not outlive this process, however that ends."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MARK = "SWARMS_TOT_COMMAND"
"""The variable that names a process's folder."""
_MAX_SWEEPS = 50

# Its input ends when the host does. No handler in the host could see `kill -9`.
_SCRIPT = """
while read line; do group=$line; done
[ "$group" ] && kill -s KILL -- "-$group"
"$2" -P "$3" "$1"
rm -rf "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf "$1"; }
"""


class WatchedFolder:
    """A watchdog removes it, and kills the processes that work in it, if the host dies before `close`."""

    def __init__(self, prefix: str) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=prefix)).resolve()
        self._watchdog: subprocess.Popen[bytes] | None = None
        if os.name == "posix":
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT, "watchdog", self.path, sys.executable, __file__],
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


def kill_marked(folder: str) -> None:
    """With no sandbox, a process can leave its group, as those do that coding agents start."""
    import psutil

    for _ in range(_MAX_SWEEPS):  # One may have started another meanwhile.
        found = False
        for number in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                if (process := psutil.Process(number)).environ().get(MARK) == folder:
                    process.kill()
                    found = True
        if not found:
            break
        time.sleep(0.02)


if __name__ == "__main__":  # For the watchdog.
    kill_marked(sys.argv[1])
