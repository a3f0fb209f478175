"""A program as the writer of attempts."""

import re
from contextlib import suppress

import psutil
import pytest

from swarms_tot import Budget, CommandAgent, checks
from swarms_tot.errors import CallbackError, SettingsError
from tests.support.folders import Script, commit, held, put
from tests.support.searching import nodes, search

CHECK = checks.command("grep -x right n.txt || { echo It holds $(cat n.txt); exit 1; }")


@pytest.fixture
def attempt(project):
    put(project, {"n.txt": b"0\n"})
    commit(project)
    before, usual = held(project), {"workdir": project, "search_algorithm": "refine", "check_answer": CHECK}
    yield lambda command, timeout=60, **more: search(generator=CommandAgent(command, timeout=timeout), **usual | more)
    assert held(project) == before


def test_it_reads_the_task_and_the_feedback_with_the_users_environment(attempt, project, tmp_path, monkeypatch):
    script = f"""#!/bin/sh
    tee -a {tmp_path}/told | grep -q "It holds wrong" && word=$MY_WORD || word=wrong
    echo $word > n.txt && git commit -qam Mine && echo Wrote $word."""
    put(tmp_path, {"agent": Script(script.encode())})
    monkeypatch.setenv("MY_WORD", "right")
    monkeypatch.setenv("GIT_DIR", str(project / ".git"))  # As in a hook.
    for _ in range(2):
        result = attempt("../agent --yes", checkpoint=tmp_path / "ckpt")
        assert (result.verified, result.answer, result.cost_usd, result.llm_calls) == (True, "Wrote right.", None, 0)
    told = (tmp_path / "told").read_text()
    assert told.startswith("Open the lock.Open the lock.\n\nAn earlier attempt") and told.count("Open the") == 2


@pytest.mark.parametrize(
    ("end", "said"), [("echo Oh no; exit 3", "status 3.*Oh no"), ("sleep 600", "time limit of 2 s")]
)
def test_a_crash_or_a_hang_fails_the_attempt_and_leaves_no_process(attempt, tmp_path, end, said):
    line = f"echo right > n.txt; setsid sleep 600 & echo $! > {tmp_path}/pid; {end}"
    result = attempt(line, 2, max_expansions=1)
    assert not result.solved and not result.changed_files and nodes(result)[1].status == "rejected"
    assert re.search(said, result.reason)
    with suppress(psutil.NoSuchProcess):
        assert psutil.Process(int((tmp_path / "pid").read_text())).status() == psutil.STATUS_ZOMBIE


def test_a_missing_program_is_an_error_at_once(attempt):
    with pytest.raises(CallbackError, match=r"cannot be started \(.*no-such-agent.*Install it"):
        attempt(["no-such-agent", "--yes"])


@pytest.mark.parametrize(
    ("settings", "said"),
    [({"budget": Budget(usd=1)}, "dollars"), ({"workdir": None}, "workdir"), ({"search_algorithm": "bfs"}, "whole")],
)
def test_what_cannot_work_is_refused(attempt, settings, said):
    with pytest.raises(SettingsError, match=said):
        attempt("true", **settings)


def test_a_path_beside_the_project_may_stand_next_to_the_shells_own_signs(attempt, tmp_path):
    put(tmp_path, {"agent": Script(b"#!/bin/sh\necho right > n.txt")})
    result = attempt("../agent; echo Done.")
    assert (result.verified, result.answer) == (True, "Done.")
