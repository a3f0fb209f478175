"""Reads in a failure's output whether the sandbox may have caused it, and which flag would help.

Running the command again outside would tell for sure, and would also give the project's code all of the user's rights.
"""

import os
import re
import shlex
from pathlib import Path

from swarms_tot.sandbox.policy import Permit, Rules, permit_at
from swarms_tot.secrets import HIDDEN
from swarms_tot.text import one_line
from swarms_tot.workdir import Origin, is_private

_NETWORK = re.compile(
    r"network is unreachable|connection refused|failure in name resolution|name or service not known|no such host"
    r"|(could not|couldn't|cannot) (resolve host|connect to)|\b(ENETUNREACH|ECONNREFUSED|EAI_AGAIN|ENOTFOUND)\b"
    r"|UnknownHostException|NameResolutionError",
    re.I,
)
_REFUSED = re.compile(r"read-only file system|EROFS|operation not permitted|cannot create", re.I)
_MISSING = re.compile(r"no such file|not found|NotFound|ENOENT|EACCES|denied|not exist|can(no|')t (find|open)", re.I)
_PATH = re.compile(r"""(?<=['"])(?:/|\.\./)[^'"\n]+(?=['"])|(?<![\w.>'"/])(?:/|\.\./)[^\s'":,;)]+""")
_MAX_LINES = 50


def hindrance(output: str, rules: Rules, network: bool, origin: Origin, lacking: set[str]) -> str | None:
    """Sentences for the user, or None. `lacking` are the files of secrets that the copy did not have whole."""
    found = []
    if not network and (sign := _NETWORK.search(output)):
        found.append(f'It has no network ("{sign[0]}"): give --allow-network, or Sandbox(network=True).')
    lines = [line[:1000] for line in output.split("\n") if _REFUSED.search(line) or _MISSING.search(line)][:_MAX_LINES]
    needs = {}
    for line in lines:
        for path in (Path(os.path.realpath((origin.folder or Path("/")) / name)) for name in _PATH.findall(line)):
            permit = permit_at(path, rules)
            if path.is_relative_to("/dev") or path.is_relative_to("/proc") or permit is Permit.WRITE:
                continue
            if os.path.exists(path):
                if _REFUSED.search(line) or not permit.is_real:
                    needs[path] = "write" if _REFUSED.search(line) else "read"
            elif os.path.isdir(path.parent) and (
                _REFUSED.search(line) or permit_at(path.parent, rules) is Permit.HIDDEN
            ):
                needs[path.parent] = "write"
    for name in sorted(lacking):
        if origin.folder and (os.path.basename(name) in output or (HIDDEN in output and not is_private(name))):
            needs[origin.folder / name] = "read"
    needs.pop(Path("/"), None)
    for path, verb in list(needs.items())[:3]:
        shown = one_line(str(path), 300)
        found.append(f"It cannot {verb} {shown}: give --allow-{verb} {shlex.quote(shown)}, or Sandbox({verb}=[...]).")
    return " ".join(["The sandbox may be why the command fails.", *found]) if found else None
