"""Sets up .venv beside this file, with the versions in constraints.txt, then runs one of:

python3 quickstart.py demo [WORDS] [--json]   a search on the embedded model, with no key
python3 quickstart.py test [PYTEST OPTIONS]   the tests
python3 quickstart.py lint                    ruff and mypy
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
LOCK = ROOT / "constraints.txt"
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PIP = ["pip", "install", "--quiet", "--disable-pip-version-check", "--only-binary=torch", "--constraint", LOCK]

JOBS = {
    "demo": ("local", [["swarms_tot", "demo"]]),
    "test": ("dev", [["pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]]),
    "lint": ("dev", [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"]]),
}
"""The extra that each job needs, and the modules that it runs."""


def install(extra: str) -> None:
    """Does nothing if the same versions were installed before."""
    stamp = VENV / f"installed-{extra}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + LOCK.read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing swarms-tot[{extra}] in {VENV}. This takes a few minutes, once.", file=sys.stderr)
    if not PYTHON.with_name("pip.exe" if os.name == "nt" else "pip").exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    if code := run([*PIP, "--editable", f".[{extra}]"], stdout=sys.stderr):
        sys.exit(code)
    if extra == "dev" and run([*PIP, "--editable", ".[ppo]"], stdout=sys.stderr):
        print("torch could not be installed here, so the PPO tests will be skipped.", file=sys.stderr)
    stamp.write_text(wanted)


def install_sandbox() -> None:
    """Linux needs bubblewrap to run a model's code. All else works without it, so a failure only says why."""
    if sys.platform == "linux" and not (shutil.which("bwrap") or (VENV / "bubblewrap/bin/bwrap").exists()):
        print(f"Installing bubblewrap, for the sandbox, in {VENV}.", file=sys.stderr)
        if not run([*PIP, "py-rattler"], stdout=sys.stderr):
            run(["swarms_tot.sandbox"], stdout=sys.stderr)


def run(arguments: list, stdout: object = None) -> int:
    environment = {**os.environ, "SWARMS_TELEMETRY_ON": "false", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    return subprocess.call([PYTHON, "-m", *arguments], cwd=ROOT, env=environment, stdout=stdout)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs before anything has checked
        sys.exit(f"swarms-tot needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if len(sys.argv) < 2 or sys.argv[1] not in JOBS:
        sys.exit(__doc__)
    extra, commands = JOBS[sys.argv[1]]
    install(extra)
    install_sandbox()
    for command in commands:
        if code := run([*command, *sys.argv[2:]]):
            sys.exit(code)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
