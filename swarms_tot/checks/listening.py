"""Asks the runners in a command to say how each test ends, and collects what they said."""

import filecmp
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from swarms_tot.checks import probe, reports
from swarms_tot.sandbox import Ending
from swarms_tot.workdir import is_test

KEPT_BYTES = 2**21
"""Of each end of the output, which for some runners is the only list of their tests."""
MAX_REPORT_BYTES = 100_000_000


@dataclass(frozen=True)
class RunnerListener:
    root: Path
    """Where the command runs."""
    scratch: Path
    report: str | None
    """The user's glob for JUnit files."""
    answer: str | None
    """The one file under test, if the rest are the user's."""
    folder: Path | None
    """The user's own files."""

    @property
    def probe(self) -> Path:
        """The folder that must be on Python's path."""
        return self.scratch / "probe"

    def variables(
        self, own: Mapping[str, str], scripts: Iterable[str], thorough: bool, only: Sequence[str]
    ) -> dict[str, str]:
        """Get ready for a run, and give the user's `own` variables with ours."""
        self.probe.mkdir()
        shutil.copy(probe.__file__, self.probe / "sitecustomize.py")
        for_node = shutil.copy(Path(probe.__file__).with_suffix(".cjs"), self.probe)
        (self.scratch / "notes.only").write_text("\n".join(only), "utf-8", "replace")
        for stale in self._reports():
            stale.unlink()
        for_pytest = [f"--junitxml={self.scratch / 'report.xml'}", "-o", f"cache_dir={self.scratch / 'cache'}"]
        for_pytest += ["--continue-on-collection-errors"] * thorough
        return {
            **own,
            **({"GOFLAGS": f"-v -count=1 {own.get('GOFLAGS', '')}"} if (self.root / "go.mod").exists() else {}),
            "PYTHONPATH": os.pathsep.join([str(self.probe), own.get("PYTHONPATH", "")]),
            "PYTEST_ADDOPTS": f"{shlex.join(for_pytest)} {own.get('PYTEST_ADDOPTS', '')}",
            "NODE_OPTIONS": f'--require "{for_node}" {own.get("NODE_OPTIONS", "")}',
            probe.NOTES: str(self.scratch / "notes"),
            probe.SCRIPTS: "/".join(map(os.path.basename, scripts)),
            probe.THOROUGH: "1" * thorough,
        }

    def results(self, ending: Ending) -> reports.Results:
        def told(text: str) -> str:
            return ending.secrets.scrub(text).replace(f"{self.root}/", "")

        files = self._reports() if self.report else [self.scratch / "report.xml"]
        notes, output = told(self._read(self.scratch / "notes")), ending.output.replace(f"{self.root}/", "")
        results = reports.read(notes, (told(self._read(file)) for file in files), output, self._is_attempts)
        # node passes a file that ends well, even if it was ended before its tests could report.
        passed = [name for name, outcome in results.tests.items() if outcome == "passed"]
        for name in (name for name in passed if name.endswith(("js", "ts"))):
            if re.search(r"node:test.*\b(test|it)\(", self._read(self.root / name), re.DOTALL):
                results.tests[name], results.source_skipped = "skipped", True
        return results

    def _reports(self) -> list[Path]:
        return sorted(filter(self._is_inside, self.root.glob(self.report))) if self.report else []

    def _is_inside(self, file: Path) -> bool:
        """The command may have left a link or a pipe."""
        real = Path(os.path.realpath(file))
        return os.path.isfile(real) and (real.is_relative_to(self.root) or real.is_relative_to(self.scratch))

    def _read(self, path: Path) -> str:
        with suppress(OSError, ValueError):
            if self._is_inside(path):
                with open(path, "rb") as file:
                    data = file.read(MAX_REPORT_BYTES)
                return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
        return ""

    def _is_attempts(self, path: str) -> bool:
        """Whether a model wrote some of this file. The user's own harness may well end with an exit."""
        if self.answer:
            return os.path.basename(path) == os.path.basename(self.answer) and not is_test(path)
        if re.search(r"^(/|<|node:)|site-packages|node_modules", path):
            return False
        with suppress(OSError, ValueError):
            return self.folder in (None, self.root) or not filecmp.cmp(self.root / path, f"{self.folder}/{path}", False)
        return True
