"""The real mini-swe-agent as the worker, against a scripted model on loopback: python -m benchmarks.own_agent MINI

MINI is the path of its program `mini`. Of four attempts side by side, one mends the bug.
It exits with 1 unless that wins.
"""

import argparse
import itertools
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.server import KEY, Server, call

SIGNS = itertools.cycle(["*", "//", "+", "%"])


def reply(seen):
    if not any(turn["role"] == "tool" for turn in seen.body["messages"]):
        return call("bash", {"command": f"sed -i 's|a - b|a {next(SIGNS)} b|' calc.py && git commit -qam Mend"})
    return call("bash", {"command": "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mini")
    agent = f'{shlex.quote(parser.parse_args().mini)} --yolo --exit-immediately --task "$(cat)"'
    with tempfile.TemporaryDirectory() as temporary, Server(reply) as server:
        (project := Path(temporary, "project")).mkdir()
        (project / "calc.py").write_text("def add(a, b):\n    return a - b\n")
        (project / "check.py").write_text("from calc import add\nassert add(2, 3) == 5\n")
        env = os.environ | {
            "MSWEA_CONFIGURED": "true",
            "MSWEA_COST_TRACKING": "ignore_errors",  # It cannot price a reply under every litellm.
            "MSWEA_GLOBAL_CONFIG_DIR": temporary,
            "MSWEA_MODEL_NAME": "openai/gpt-4o-mini",
            "OPENAI_API_KEY": KEY,
            "OPENAI_BASE_URL": f"{server.origin}/v1",
            "OPENAI_API_BASE": f"{server.origin}/v1",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }
        flags = ["--workdir", ".", "--check-command", "python check.py", "-a", "best_of", "--agent-command", agent]
        words = [sys.executable, "-m", "swarms_tot", "run", "Mend add.", *flags, "--json", "--quiet"]
        result = json.loads(subprocess.run(words, cwd=project, env=env, stdout=subprocess.PIPE, check=False).stdout)
    print(f"{len(server.requests)} requests by the agents. {result['reason']}\n{result['diff']}")
    return 0 if result["verified"] and "+    return a + b" in result["diff"] else 1


if __name__ == "__main__":
    sys.exit(main())
