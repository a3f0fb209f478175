"""Many pages of the viewer in little more room than their data, since they are alike in all else."""

import base64
import gzip
import json

MAX_CHARS = 20_000_000
"""Before compression, which leaves a tenth to a third."""


class TreePack:
    """Each distinct line is kept once, and a page is a list of runs of those lines."""

    def __init__(self) -> None:
        self._lines: dict[str, int] = {}
        self._pages: list[list[list[int]]] = []
        self._chars = 0

    @property
    def is_full(self) -> bool:
        return self._chars >= MAX_CHARS

    def add(self, page: str) -> int:
        """Gives its number."""
        runs: list[list[int]] = []
        for line in page.split("\n"):
            self._chars += 0 if line in self._lines else len(line)
            place = self._lines.setdefault(line, len(self._lines))
            if runs and runs[-1][1] == place:
                runs[-1][1] += 1
            else:
                runs.append([place, place + 1])
        self._pages.append(runs)
        return len(self._pages) - 1

    def packed(self) -> str:
        """For `assets/report.js`."""
        data = json.dumps({"lines": list(self._lines), "pages": self._pages}, separators=(",", ":"))
        return base64.b64encode(gzip.compress(data.encode(), 6, mtime=0)).decode()
