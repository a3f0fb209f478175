import asyncio
import itertools
import shutil
import sqlite3
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import pytest
from loguru import logger

from swarms_tot import Budget
from swarms_tot.batch import search_many
from swarms_tot.engine import Search, Settings
from swarms_tot.errors import CacheError
from swarms_tot.storage.store import Store
from swarms_tot.testing import ScriptedModel
from tests.support.searching import ALGORITHMS, Lock, search


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "new folder" / "replies.sqlite"


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_second_run_makes_no_request_and_samples_stay_distinct(algorithm, cache):
    fresh = itertools.count()

    def respond(request):
        return {"thoughts": [f"idea {next(fresh)}"]} if request.role == "generator" else None

    settings = {"generation_strategy": "sample", "search_algorithm": algorithm, "cache": cache}
    first = search(model=ScriptedModel(respond=respond, price=(1, 1)), **settings)
    model = ScriptedModel(respond=respond, price=(1, 1))
    second = search(model=model, **settings)
    assert (first.cached_calls, second.cached_calls, second.llm_calls, model.requests) == (0, first.llm_calls, 0, [])
    assert (second.cost_usd, second.usage["total_tokens"], second.steps) == (0, 0, first.steps)
    assert len(second.root.children) == len(first.root.children) >= 3


def test_hits_count_against_the_calls(cache):
    search(model=ScriptedModel(), cache=cache)
    result = search(model=ScriptedModel(), cache=cache, budget=Budget(calls=6))
    assert (result.cached_calls + result.llm_calls, result.stop_reason) == (6, "budget")


@pytest.mark.parametrize("change", [{"task": "Another."}, {"temperature": 0.3}, {"system_prompt": "Be a cat."}, {}])
def test_another_request_or_model_misses(cache, change):
    search(model=ScriptedModel(), cache=cache)
    model = ScriptedModel()
    if not change:
        model.name = "another"
    assert search(model=model, cache=cache, **change).cached_calls == 0


def test_an_invalid_reply_is_not_kept(cache):
    replies = iter(["Hello."])
    first = search(model=ScriptedModel(respond=lambda request: next(replies, None)), cache=cache)
    second = search(model=ScriptedModel(), cache=cache)
    assert (first.faults, second.faults, second.llm_calls) == ({"invalid_reply": 1}, {}, 0)


def calls_paid(cache, number):
    with patch("swarms_tot.storage.cache.PATIENCE_SECONDS", 60):  # A busy machine is no locked cache.
        return search(f"Task {number}", model=ScriptedModel(), cache=cache).llm_calls


def test_several_processes_share_one_cache(cache):
    with ProcessPoolExecutor(3, mp_context=get_context("spawn")) as pool:
        assert list(pool.map(calls_paid, [cache] * 9, range(9))) == [21] * 9
    assert [calls_paid(cache, number) for number in range(9)] == [0] * 9


def test_a_file_of_another_kind_is_left_alone(tmp_path):
    path = tmp_path / "search.ckpt"
    search(model=ScriptedModel(), checkpoint=path)
    before = path.read_bytes()
    with pytest.raises(CacheError, match="not a swarms-tot cache"):
        search(model=ScriptedModel(), cache=path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_cache_of_each_version_still_answers(tmp_path, version):
    cache = shutil.copy(Path(__file__).parents[1] / f"samples/cache-v{version}.sqlite", tmp_path)
    result = search(model=Lock().model(), cache=cache)
    assert (result.answer, result.llm_calls) == ("bca", 0)


@pytest.fixture
def warned():
    lines = []
    sink = logger.add(lines.append, level="WARNING")
    yield lines
    logger.remove(sink)


@pytest.mark.parametrize("lock", ["BEGIN", "BEGIN EXCLUSIVE"])
def test_a_locked_cache_gets_one_warning_and_the_search_goes_on(cache, lock, warned):
    search("Another.", model=ScriptedModel(), cache=cache)
    with closing(sqlite3.connect(cache, isolation_level=None)) as other:
        other.execute(lock)
        other.execute("SELECT * FROM entries").fetchone()
        results = [search(task, model=ScriptedModel(), cache=cache, budget=Budget(seconds=4)) for task in "abc"]
    assert [(result.stop_reason, result.llm_calls) for result in results] == [("solved", 21)] * 3
    assert len(warned) == 1


def test_a_busy_process_is_not_taken_for_a_locked_cache(cache, monkeypatch, warned):
    search(model=ScriptedModel(), cache=cache, max_depth=1)
    get, pauses = Store.get, [0.7]
    monkeypatch.setattr(time, "process_time", time.monotonic)  # As in a long collection of garbage.
    monkeypatch.setattr(Store, "get", lambda *given: time.sleep(pauses.pop() if pauses else 0) or get(*given))
    assert (search(model=ScriptedModel(), cache=cache, max_depth=1).llm_calls, warned, pauses) == (0, [], [])


def test_a_read_only_cache_still_answers(cache, monkeypatch, warned):
    search("Known.", model=ScriptedModel(), cache=cache, max_depth=1)
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **more: connect(f"{path.as_uri()}?mode=ro", uri=True, **more))
    settings = Settings(model=ScriptedModel(), cache=cache, max_depth=1)
    (_, new), (_, known) = search_many(settings, ["New.", "Known."], max_in_flight=1)
    assert new.solved and known.solved and (known.llm_calls, len(warned)) == (0, 1)


def test_a_cache_that_fills_gets_one_warning_and_the_search_goes_on(cache, monkeypatch, warned):
    def small(*arguments, connect=sqlite3.connect, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 4")
        return database

    monkeypatch.setattr(sqlite3, "connect", small)
    result = search(model=ScriptedModel(), cache=cache, max_depth=12)
    assert result.solved and len(warned) == 1 and "disk is full" in warned[0]
    assert search(model=ScriptedModel(), cache=cache, max_depth=12).cached_calls and len(warned) == 1


def test_searches_in_one_process_share_a_connection(cache, monkeypatch):
    opened, connect = [], sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **options: opened.append(path) or connect(path, **options))
    all_have_begun = asyncio.Barrier(20)

    async def respond(request):
        if request.role == "generator":
            await all_have_begun.wait()

    settings = Settings(model=ScriptedModel(respond=respond), cache=cache, max_depth=1)

    async def together():
        return await asyncio.gather(*(Search(settings, f"Task {number}").run() for number in range(20)))

    assert all(result.solved for result in asyncio.run(together()))
    assert sum(cache.parent.name in str(path) for path in opened) == 1  # An earlier test's cache may still be writing.
