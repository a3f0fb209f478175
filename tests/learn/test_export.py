import json
from pathlib import Path

import pytest

from swarms_tot.errors import FormatError, SettingsError
from swarms_tot.learn import export
from tests.learn.trees import result, step, won, wrong

SAMPLES = Path(__file__).parents[1] / "samples"
FORMS = ["stepwise", "preference", "completion"]


def sums():
    return result(
        step("2 + 3 = 5", won("5 * 4 = 20", answer="(2+3)*4"), wrong("5 + 4 = 20")),
        step("2 * 3 = 6", wrong("6 * 4 = 20")),
        step("4 - 2 = 2", status="pruned", score=0.1, scored_by="model"),
        step("4 + 2 = 6"),
        step("4 * 3 = 12", wrong("12 + 2 = 20"), step("12 - 2 = 10"), step("12 / 2 = 6")),
        task="Make 20.",
    )


@pytest.fixture
def rows(tmp_path):
    def exported(results, form, **options):
        count = export(results, tmp_path / "rows.jsonl", form, **options)
        lines = (tmp_path / "rows.jsonl").read_text("utf-8").splitlines()
        assert count == len(lines)
        return list(map(json.loads, lines))

    return exported


def test_stepwise_rows_label_every_step_and_leave_out_the_unknown(rows):
    assert [(row["completions"], row["labels"], row["labelled_by"]) for row in rows([sums()], "stepwise")] == [
        (["2 + 3 = 5", "5 * 4 = 20"], [True, True], ["code", "code"]),
        (["2 + 3 = 5", "5 + 4 = 20"], [True, False], ["code", "code"]),
        (["2 * 3 = 6", "6 * 4 = 20"], [False, False], ["code", "code"]),
        (["4 - 2 = 2"], [False], ["model"]),
    ]


def test_preference_rows_set_a_winner_against_its_failed_siblings(rows):
    assert [(r["prompt"], r["chosen"], r["rejected"], r["rejected_by"]) for r in rows([sums()], "preference")] == [
        ("Make 20.\n", "2 + 3 = 5", "2 * 3 = 6", "code"),
        ("Make 20.\n", "2 + 3 = 5", "4 - 2 = 2", "model"),
        ("Make 20.\n2 + 3 = 5\n", "5 * 4 = 20", "5 + 4 = 20", "code"),
    ]


def test_completion_rows_hold_the_winning_paths(rows):
    (row,) = rows([sums(), result(wrong("no"))], "completion")
    assert (row["prompt"], row["completion"], row["answer"]) == ("Make 20.\n", "2 + 3 = 5\n5 * 4 = 20", "(2+3)*4")


@pytest.mark.parametrize("form", FORMS)
def test_code_only_leaves_out_a_models_word(rows, form):
    rated = result(step("a", won("b", checked=False, scored_by="model"), wrong("c")))
    assert "model" in str(rows([rated], form))
    assert "model" not in str(rows([rated, sums()], form, code_only=True))


def sample(form, version):
    return list(map(json.loads, (SAMPLES / f"training-{form}-v{version}.jsonl").read_text("utf-8").splitlines()))


@pytest.mark.parametrize(("form", "version"), [("stepwise", 2), ("preference", 1), ("completion", 1)])
def test_each_forms_version_is_unchanged(rows, form, version):
    assert rows([sums()], form) == sample(form, version)


def test_stepwise_rows_differ_from_version_1_only_by_the_separator_after_the_prompt(rows):
    older = [row | {"prompt": row["prompt"] + "\n", "format_version": 2} for row in sample("stepwise", 1)]
    assert rows([sums()], "stepwise") == older


def test_results_may_be_dictionaries_pairs_or_one_alone(rows):
    expected = rows([sums()], "stepwise")
    for given in (sums(), sums().to_dict(), iter([sums().to_dict()]), [(0, sums())]):
        assert rows(given, "stepwise") == expected


def test_odd_text_stays_on_its_line_and_is_valid_utf8(rows):
    (row,) = rows([result(won("二十\u2028\x85\r\n\ud800"))], "completion")
    assert row["completion"] == "二十\u2028\x85\r\n\ufffd"


@pytest.mark.parametrize(
    ("results", "form", "error", "words"),
    [
        ([sums(), {"task": "?"}], "stepwise", FormatError, "result 2"),
        ([result(step("a"))], "stepwise", SettingsError, "no stepwise rows"),
        ([sums()], "dpo", SettingsError, "stepwise, preference, completion"),
        ("results.jsonl", "stepwise", SettingsError, "read_results"),
    ],
)
def test_a_failed_export_leaves_the_old_file(tmp_path, results, form, error, words):
    path = tmp_path / "rows.jsonl"
    path.write_text("old")
    with pytest.raises(error, match=words):
        export(results, path, form)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(SettingsError, match="folder"):
        export([sums()], tmp_path, "stepwise")
