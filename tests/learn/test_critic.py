import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_tot import Steps
from swarms_tot.batch.fingerprint import fingerprint_of
from swarms_tot.engine import Settings
from swarms_tot.errors import CallbackError, FormatError, MissingExtraError, SettingsError
from swarms_tot.learn import Critic
from swarms_tot.learn.critic import saving
from swarms_tot.testing import ScriptedModel
from tests.learn.pantry import Pantry, is_early
from tests.learn.trees import result, step, won, wrong

SAMPLES = Path(__file__).parents[1] / "samples"
NEW = [Pantry(number) for number in range(100, 110)]
PATHS = [(each.task, Steps([jar], {"basket": [jar]})) for each in NEW[:2] for jar in each.jars]


@pytest.fixture(scope="module")
def searches():
    return [Pantry(number).search() for number in range(30)]


@pytest.fixture(scope="module")
def critic(searches):
    return Critic.fit(searches)


@pytest.fixture
def saved(critic, tmp_path):
    critic.save(tmp_path / "critic")
    return tmp_path / "critic"


def scores(critic):
    return [critic(task, steps) for task, steps in PATHS]


def forked(number, good="good", bad="bad", **fields):
    return result(step(good, won("end"), **fields), step(bad, wrong("slip"), **fields), task=f"Task {number}.")


@pytest.mark.parametrize("algorithm", ["dfs", "best_first", "astar", "mcts"])
def test_it_shortens_searches_of_tasks_with_no_known_state(critic, algorithm):
    guided = [each.search(evaluator=critic, search_algorithm=algorithm) for each in NEW]
    blind = [each.search(search_algorithm=algorithm) for each in NEW]
    assert all(each.verified for each in guided)
    assert sum(each.nodes_expanded for each in guided) < sum(each.nodes_expanded for each in blind) / 2


def test_the_report_is_of_held_out_tasks(critic):
    report = critic.report
    assert (report.tasks, report.states_seen, report.labelled_by) == (30, 0, {"code": report.steps})
    assert 5 <= report.held_out_tasks <= 7
    assert report.ranking > 0.9
    assert report.brier < report.baseline_brier / 2
    assert "Learned from" in str(report)
    assert "little better" not in str(report)


def test_what_can_only_be_remembered_shows_as_chance():
    names = Random(0)
    report = Critic.fit(forked(i, *(f"s{names.random()}".replace(".", "") for _ in "ab")) for i in range(100)).report
    assert report.ranking == pytest.approx(0.5, abs=0.1)
    assert "little better than chance" in str(report)


def test_scores_are_the_rates_of_success():
    results = [forked(i, *(("left", "right") if i % 5 else ("right", "left"))) for i in range(300)]
    critic = Critic.fit(results)
    for way, rate in (("left", 0.8), ("right", 0.2)):
        assert sum(critic(f"Task {i}.", [way]) for i in range(300, 320)) / 20 == pytest.approx(rate, abs=0.15)


def test_it_remembers_states():
    def searched(number):
        good, bad = step("a", won("end"), state=["win", number % 3]), step("b", wrong("x"), state=["lose", number % 3])
        good.content = bad.content = "move"
        return result(good, bad, task=f"Task {number}.")

    critic = Critic.fit(map(searched, range(40)))
    assert critic("New.", Steps(["move"], ("win", 1))) > 0.8 > 0.2 > critic("New.", Steps(["move"], ("lose", 1)))
    assert critic.report.states_seen == 1


def test_own_features_teach_what_the_text_does_not_and_are_needed_to_load(tmp_path, saved):
    results = [Pantry(number, secret=True).search() for number in range(30)]
    critic = Critic.fit(results, features=is_early)
    assert critic.report.brier < Critic.fit(results).report.brier / 2
    critic.save(tmp_path / "own")
    with pytest.raises(SettingsError, match="features="):
        Critic.load(tmp_path / "own")
    with pytest.raises(SettingsError, match="without features"):
        Critic.load(saved, features=is_early)
    loaded, new = Critic.load(tmp_path / "own", features=is_early), Pantry(99, secret=True)
    assert new.search(evaluator=loaded).nodes_expanded == 3


def test_features_are_not_shown_what_was_tried_afterwards():
    seen = set()
    Critic.fit(map(forked, range(10)), features=lambda task, steps: seen.add(steps.tried) or [1, float("inf"), None])
    assert seen == {()}


@pytest.mark.parametrize("features", [lambda t, s: 1 / 0, lambda t, s: 3, lambda t, s: "a", lambda t, s: {"a": [1]}])
def test_faulty_features(features):
    with pytest.raises(CallbackError, match="features"):
        Critic.fit(map(forked, range(10)), features=features)


@pytest.mark.parametrize(
    ("results", "options", "words"),
    [
        ([], {}, "Too little data.*have 0"),
        ([forked(0)] * 50, {}, "Too little data.*have 1"),
        ([result(step("a", wrong("b")), task=str(i)) for i in range(20)], {}, "no success"),
        ([result(step("a", won("b")), step("c"), task=str(i)) for i in range(20)], {}, "Hardly a valid step failed"),
        ([], {"features": "length"}, "features must be a function"),
        ([], {"seed": -1}, "seed"),
    ],
    ids=range(6),
)
def test_unusable_data_is_a_clear_error(results, options, words):
    with pytest.raises(SettingsError, match=words):
        Critic.fit(results, **options)


def test_the_least_data_that_is_allowed_will_do():
    results = [forked(0), result(step("a", won("b"))), *(result(step("a", wrong("b")), task=str(i)) for i in range(8))]
    assert Critic.fit(results).report.tasks == 10


def test_too_many_steps_are_sampled(searches, monkeypatch):
    monkeypatch.setattr("swarms_tot.learn.critic.examples.MAX_EXAMPLES", 200)
    report = Critic.fit(searches).report
    assert 150 < report.steps <= 200
    assert report.tasks > 25


def test_dictionaries_give_the_same_file(searches, saved, tmp_path):
    Critic.fit(json.loads(json.dumps(each.to_dict())) for each in searches).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


def test_the_scores_survive_a_file_pickling_and_threads(critic, saved):
    loaded = Critic.load(saved)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(scores, [loaded] * 4 + [pickle.loads(pickle.dumps(critic))])) == [scores(critic)] * 5
    assert loaded.report == critic.report
    assert Pantry(0).wanted[0] not in saved.read_text()


def test_another_process_gives_the_same_scores_and_loads_nothing_heavy(critic, saved):
    program = (
        "import sys; from swarms_tot import Steps; from swarms_tot.learn import Critic\n"
        f"critic = Critic.load(sys.argv[1]); paths = {[(task, steps[0]) for task, steps in PATHS]}\n"
        "print([critic(task, Steps([jar], {'basket': [jar]})) for task, jar in paths])\n"
        "assert not {'sklearn', 'numpy', 'torch', 'swarms', 'litellm'} & set(sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program, saved], env={**os.environ, "PYTHONHASHSEED": "7"})
    assert json.loads(output) == scores(critic)


def test_fitting_names_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "swarms_tot.learn.critic.training", raising=False)
    monkeypatch.setitem(sys.modules, "sklearn.ensemble", None)
    with pytest.raises(MissingExtraError, match=r"swarms-tot\[learn\]"):
        Critic.fit([])


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)
TEXT = st.text(st.characters(), max_size=20) | st.text("0123456789/.- ", max_size=40)


@given(TEXT, st.lists(TEXT, max_size=4), JSON)
def test_any_path_gets_a_score(critic, task, steps, state):
    assert 0 <= critic(task, Steps(steps, state)) <= 1


def test_version_1_gives_the_scores_that_it_always_gave():
    critic = Critic.load(SAMPLES / "critic-v1.json")
    cases = json.loads((SAMPLES / "critic-v1-scores.json").read_text("utf-8"))
    assert [critic(task, Steps(steps, state)) for task, steps, state, _ in cases] == [case[-1] for case in cases]


def looping(data):
    data["critic"]["scorer"]["forest"][0][0] = [0, 0.5, 0, 0]
    return {**data, "sha256": saving._digest(data["critic"])}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: {**data, "format_version": 2}, "version 2.*Upgrade"),
        (lambda data: {**data, "critic": {**data["critic"], "own_features": True}}, "checksum"),
        (looping, "outside its tree"),
        (lambda data: [data], "not a whole saved critic"),
    ],
)
def test_a_changed_file_is_refused(saved, change, words):
    saved.write_text(json.dumps(change(json.loads(saved.read_text()))))
    with pytest.raises(FormatError, match=words):
        Critic.load(saved)


def test_a_cut_or_missing_file_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[:-100])
    with pytest.raises(FormatError, match="not a whole saved critic"):
        Critic.load(saved)
    with pytest.raises(FormatError, match="Cannot read"):
        Critic.load(saved.with_name("none"))


def test_a_save_that_fails_leaves_the_old_file(critic, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "critic").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(SettingsError, match="No space left"):
        critic.save(tmp_path / "critic")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_batch_tells_one_critic_from_another(critic, saved, searches):
    def fingerprint(evaluator):
        return fingerprint_of(Settings(model=ScriptedModel(), evaluator=evaluator))

    assert fingerprint(critic) == fingerprint(Critic.load(saved)) != fingerprint(Critic.fit(searches, seed=1))
