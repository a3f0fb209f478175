"""The parts of the benchmark of votes, on answers that are written here."""

import asyncio
import json

import pytest

from benchmarks import fields, votes


@pytest.fixture
def folder(tmp_path):
    rows = [
        {"gold_answer": 7, "all_answers": [["7", 10], ["", 99], ["unextractable", 99], [None, 99]]},
        {"gold_answer": "1", "all_answers": [["2", 30]]},
    ]
    (tmp_path / "analysis_quiz_model_1.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return tmp_path


def test_only_real_answers_are_drawn(folder):
    assert votes.read_sets(folder) == {"quiz": [("model_1", "7", [("7", 10)]), ("model_1", "1", [("2", 30)])]}


def test_the_engine_reads_the_same_draws_as_a_plain_rule():
    rows = asyncio.run(votes.compare([votes.Question("m", "1", [("1", 5), ("1", 7), ("2", 11)])], 20, seed=3))
    chance = votes.random.Random(3)
    for trial in rows["consensus"]:
        draw = chance.choices([("1", 5), ("1", 7), ("2", 11)], k=votes.CAP)
        plain = votes.vote_until(draw, lambda first, second: first - second >= 3)
        assert trial.choice == plain._replace(solved=plain.agreement >= 0.75)
        assert trial.tokens == sum(tokens for _, tokens in draw[: trial.choice.calls])
    assert len({trial.choice.calls for trial in rows["consensus"]}) > 2


def test_the_tables_and_the_plot(folder, capsys):
    votes.main([str(folder), "--trials", "4", "--plot", str(folder / "plot.png")])
    printed = capsys.readouterr().out
    assert "| 5 votes | 50.0 | 0 | 50.0 | 5.00 | 100 |" in printed
    assert "| consensus, margin 2 | 50.0 | 0 | 50.0 | 2.00 | 40 |" in printed
    assert "| Unanimous | 100.0 | 50.0 |" in printed
    assert (folder / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_votes_on_items_find_a_set_that_no_sample_gave(tmp_path, capsys):
    samples = [{"name": [*"abc", f"slip {n}"]} for n in range(50)]
    (tmp_path / "rows.jsonl").write_text(json.dumps({"gold": {"name": [*"abc"]}, "samples": {"one": samples}}))
    fields.main([str(tmp_path / "rows.jsonl"), "--draws", "2"])
    printed = capsys.readouterr().out
    assert "| one call | 85.7 | 1.00 |" in printed
    assert "| consensus | 100.0 |" in printed
