import json
import re
from pathlib import Path

import numpy
import pytest

from benchmarks.evaluation import guessing
from swarms_tot import Budget, ModelSpec, Verdict, checks, evaluate
from swarms_tot.config import Source, arguments_from, as_yaml, merged, read_config
from swarms_tot.engine import Search
from swarms_tot.errors import ContextWindowError, FormatError, SettingsError
from swarms_tot.evaluation import Case, Evaluation, Marked
from swarms_tot.strategies import Consensus
from swarms_tot.testing import ScriptedModel

SAMPLE = Path(__file__).parents[1] / "samples/evaluation-v1.json"
VOTING = ["one_call", "consensus"]


def sums(count):
    return [{"id": n, "question": f"What is {n} + {n}?", "answer": 2 * n} for n in range(count)]


def model_that(answers, **options):
    """`answers(n, request)` answers the sum of n and n."""

    def respond(request):
        if request.role != "evaluator" and request.functions[0].name != "ProposeThoughts":
            return {"reasoning": "So.", "answer": str(answers(int(re.search(r"is (\d+)", request.prompt)[1]), request))}
        return None

    return ScriptedModel(respond=respond, **options)


def slips_at_first(n, request):
    return 2 * n + (n % 2 and request.sample == 0 and "Feedback" not in request.prompt)


def is_even(task, answer):
    return (answer.isdecimal() and int(answer) % 2 == 0) or Verdict.invalid("It is odd.")


def test_the_figures_are_those_of_the_calls(capsys):
    model = model_that(slips_at_first, price=(1, 2))
    found = evaluate(sums(30), model=model)
    one, votes, steps, auto = found.figures.values()
    assert list(found.figures) == ["one_call", "consensus", "best_first", "auto"]
    assert (auto.right, auto.calls) == (30, 4)
    assert (one.right, one.falsely_solved, one.calls, votes.right, votes.calls) == (15, 15, 1, 30, 4)
    assert votes.over_one_call.value == 0.5 and votes.by_agreement["75% to 99%"] == (15, 15)
    assert round(30 * (one.calls + votes.calls + steps.calls + auto.calls)) == len(model.requests)
    assert 0 < one.usd < auto.usd < votes.usd and found.conclusion.startswith("Choose auto")
    assert found.settings["search_algorithm"] == "auto" and capsys.readouterr() == ("", "")


def test_it_says_when_one_call_wins_and_when_it_cannot_tell():
    model = model_that(lambda n, request: 2 * n)
    assert evaluate(sums(40), model=model, methods=VOTING).conclusion.startswith("One call wins")
    assert evaluate(sums(40), model=model, methods=VOTING, limit=4).conclusion.startswith("Too few tasks")


def test_a_check_brings_in_the_methods_that_use_it():
    model = model_that(slips_at_first)
    found = evaluate(sums(16), model=model, check_answer=is_even, budget=Budget(calls=12))
    assert list(found.figures)[3:] == ["check_and_retry", "refine", "auto"]
    one, retry = found.figures["one_call"], found.figures["check_and_retry"]
    assert (one.right, one.falsely_solved, one.calls, retry.right, retry.calls) == (8, 0, 1, 16, 1.5)
    assert any("It is odd." in request.prompt for request in model.requests)


def test_the_expected_answer_reaches_only_the_mark():
    rows = [{"problem": "Go.", "solution": r"Worked: \boxed{8675309}", "answer": "8675309", "level": 3}]
    seen, marked, model = [], [], ScriptedModel()

    def check(task, answer, row):
        seen.append(row)
        return Verdict.invalid(f"I know {row}.")

    def mark(answer, row):
        marked.append(row)
        return False

    objective = {"search_algorithm": "refine", "check_answer": lambda task, answer: True}
    objective["maximize"] = lambda task, answer, row: (len(seen.append(row) or row), str(row))
    evaluate(rows, model=model, check_answer=check, mark=mark, budget=Budget(calls=6), configs={"most": objective})
    assert len(seen) > 6 and all(row == {"problem": "Go.", "level": 3} for row in seen)
    assert "'level': 3" in str(model.requests) and "8675309" not in str(model.requests)
    assert marked and all(row == rows[0] for row in marked)


def test_errors_are_not_wrong_answers():
    def answers(n, request):
        if n == 3 and request.sample:
            raise ContextWindowError("Too long.")
        return 2 * n

    broken = {"search_algorithm": "consensus", "check_answer": lambda task, answer: 1 / 0}
    found = evaluate(sums(6), model=model_that(answers), methods=VOTING, configs={"broken": broken})
    assert [(one.errors, one.right) for one in found.figures.values()] == [(0, 5), (1, 5), (6, None)]
    assert "consensus failed on 1 task" in str(found) and "takes no part" in str(found)


def test_a_spent_budget_leaves_a_fair_comparison_that_resumes(tmp_path):
    model = model_that(slips_at_first)
    options = {"model": model, "methods": VOTING, "output": tmp_path}
    first = evaluate(sums(20), total=Budget(calls=48), **options)
    assert len(model.requests) <= 48 and 8 <= len(first.compared) < 20 and "Run it again" in str(first)
    assert sum(len(case.marked) == 1 for case in first.cases) <= 2
    assert len(evaluate(sums(20), **options).compared) == 20 and len(model.requests) == 100
    assert evaluate(sums(20), mark=lambda a, b: True, **options).figures["one_call"].right == 20
    for change in ({"system_prompt": "Be brief."}, {"budget": Budget(calls=1)}):
        with pytest.raises(SettingsError, match=f"changed: {next(iter(change))}"):
            evaluate(sums(20), **change, **options)
    assert len(model.requests) == 100
    redone = evaluate(sums(20), system_prompt="Be brief.", redo=True, total=Budget(calls=10), **options)
    assert 0 < len(redone.compared) < 4  # What is left from the other settings does not count.


def test_what_does_not_apply_is_left_out_and_said(tmp_path):
    found = evaluate(sums(1), model=ScriptedModel(), temperature=0, stages=["Add"], cache=tmp_path / "cache")
    assert list(found.figures) == ["one_call", "best_first", "auto"] and not (tmp_path / "cache").exists()
    assert "consensus was left out" in found.notes[0] and "cache" in found.notes[1]


def test_a_method_is_not_marked_down_for_answering_in_a_sentence():
    def respond(request):
        number, name = 2 * int(re.search(r"is (\d+)", request.prompt)[1]), request.functions[0].name
        answers = {"ReasonThenAnswer": str(number), "FinalAnswer": f"She makes ${number} a day."}
        return {"answer": answers[name]} if name in answers else None

    found = evaluate(sums(3), model=ScriptedModel(respond=respond))
    assert [one.right for one in found.figures.values()] == [3, 3, 3, 3] and not found.cautions
    strict = evaluate(sums(3), model=ScriptedModel(respond=respond), mark="same_text")
    assert strict.figures["best_first"].right == 0 and "(3 of best_first)" in str(strict)


def test_every_method_is_asked_for_the_form_of_a_date():
    model = ScriptedModel()
    found = evaluate(sums(1), model=model, check_answer=lambda task, answer: True, budget=Budget(calls=12))
    fields = [request.functions[0].parameters["properties"] for request in model.requests]
    asked = [one["answer"]["description"] for one in fields if "answer" in one]
    assert len(asked) >= len(found.methods) == 6 and all("YYYY-MM-DD" in words for words in asked)


def test_the_rows_of_a_data_frame_may_hold_arrays_and_gaps():
    row = {
        "context": float("nan"),
        "question": "Which?",
        "choices": numpy.array(["tin", "lead"]),
        "answer": numpy.int8(1),
    }
    (case,) = evaluate([row], model=ScriptedModel(), methods=["one_call"]).cases
    assert (case.task, case.expected) == ("Which?\n\nA) tin\nB) lead", "B")


def test_the_unreadable_are_counted_apart_and_a_few_of_each_are_shown(tmp_path):
    model = model_that(lambda n, request: ["Zero", "3", "Hard to say."][n])
    found = evaluate(sums(3), model=model, methods=["one_call"], output=tmp_path)
    one = found.figures["one_call"]
    assert (one.right, one.falsely_solved, one.unreadable) == (1, 1, 1)
    assert 'Marked wrong:\n  one_call/1: "3", where 2 is expected\n\nUnreadable:\n  one_call/2: "Hard' in str(found)
    assert "Hard to say." in (tmp_path / "report.html").read_text()


def test_the_json_is_read_back(tmp_path):
    found = evaluate(sums(5), model=ScriptedModel(respond=guessing, price=None), output=tmp_path)
    data, sample = json.loads((tmp_path / "report.json").read_text()), json.loads(SAMPLE.read_text())
    assert Evaluation.from_dict(data).to_dict() == data == found.to_dict() and data["cost_measure"] == "tokens"
    old = Evaluation.from_dict(sample)
    assert [one.right for one in old.figures.values()] == [one["right"] for one in sample["methods"].values()]
    assert sample.keys() <= data.keys() and sample["methods"]["consensus"].keys() <= data["methods"]["consensus"].keys()
    with pytest.raises(FormatError, match="newer"):
        Evaluation.from_dict({**data, "format_version": 2})


def written(source, folder):
    folder.mkdir()
    text, left_out = as_yaml(source, folder)
    (folder / "best.yaml").write_text(text)
    return text, left_out, arguments_from(read_config(folder / "best.yaml"), read_config({}))


def test_written_settings_hold_no_key(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hunter2-from-outside")
    arguments = {"api_key": "hunter2", "extra_headers": {"X-Who": "hunter2"}, "seed": 1}
    values = {
        "model": ModelSpec("openai/m", api_key="hunter2", base_url="http://me:hunter2@localhost/v1?key=hunter2&v=1"),
        "agent_kwargs": {"llm_api_key": "hunter2", "max_tokens": 9, "llm_args": arguments},
        "check_command": "judge --api-key hunter2",
        "system_prompt": "Use hunter2-from-outside.",
        "rubric": {"authority": 1},
    }
    text, left_out, read = written(Source(values, tmp_path), tmp_path / "report")
    assert "hunter2" not in text and {"model.api_key", "check_command"} <= set(left_out)
    assert read["model"].base_url == "http://localhost/v1?v=1" and read["rubric"] == {"authority": 1}
    assert read["agent_kwargs"] == {"max_tokens": 9, "llm_args": {"extra_headers": {}, "seed": 1}}


def test_objects_are_written_by_name_where_they_have_one(tmp_path):
    kept = {
        "search_algorithm": Consensus(2, checks.same_math),
        "check_answer": checks.command("true", folder=tmp_path, timeout=5),
    }
    _, left_out, read = written(Source({**kept, "verifier": lambda task, steps: 0}, tmp_path), tmp_path / "report")
    assert left_out == ["verifier"] and {name: read[name] for name in kept} == kept


def test_functions_from_two_folders_are_both_found(tmp_path):
    (tmp_path / "configs").mkdir()
    (tmp_path / "mine.py").write_text("def f(): return 'near'")
    (tmp_path / "configs/mine.py").write_text("def f(): return 'far'")
    source = merged(Source({"verifier": "mine:f"}, tmp_path), Source({"evaluator": "mine:f"}, tmp_path / "configs"))
    *_, read = written(source, tmp_path / "report")
    assert (read["verifier"](), read["evaluator"]()) == ("near", "far")


def test_written_values_are_read_back_as_they_were(tmp_path):
    texts = ["1e3", "0o7", "no", "1:30", "null", "2024-01-01", "a\x85b", " two\n\n lines \n", "写 " * 200]
    kept = {"stages": texts, "agent_kwargs": {"llm_args": {"stop": None, "top_p": 1e-07}}}
    *_, read = written(Source({**kept, "verifier": None}, tmp_path), tmp_path / "report")
    assert {name: read[name] for name in kept} == kept and "verifier" not in read


def test_none_is_no_setting_and_clears_a_shared_one(tmp_path):
    options = {"model": model_that(slips_at_first), "output": tmp_path, "cache": False}
    found = evaluate(sums(1), check_answer=None, maximize=None, budget=None, **options)
    assert list(found.figures) == ["one_call", "consensus", "best_first", "auto"]
    assert None not in found.settings.values()
    assert not any("left out" in note or "cache" in note for note in found.notes)
    bare = {"search_algorithm": "consensus", "check_answer": None}
    found = evaluate(sums(1), check_answer=is_even, methods=[], configs=[bare], **options)
    assert "check_answer" not in found.settings and "check_answer" not in (tmp_path / "best.yaml").read_text()


def test_no_copy_of_the_workdir_holds_the_expected_answers(tmp_path):
    (tmp_path / "tasks.jsonl").write_text(json.dumps(sums(2)[1]))
    (tmp_path / "code.py").write_text("")
    seen = set()

    def check(task, answer, workdir):
        seen.update(path.name for path in workdir.rglob("*"))
        return True

    options = {"generator": lambda task, steps: ["2"], "check_answer": check, "methods": ["one_call"]}
    evaluate(tmp_path / "tasks.jsonl", workdir=tmp_path, output=tmp_path / "report", **options)
    assert seen == {"code.py"}


def test_models_are_loaded_before_any_search_is_timed(monkeypatch):
    order, run = [], Search.run

    class Slow(ScriptedModel):
        async def prepare(self):
            order.append("load")

    monkeypatch.setattr(Search, "run", lambda search: order.append("search") or run(search))
    evaluate(sums(1), model=Slow(), methods=["one_call"])
    assert order[0] == "load" and "search" in order


def test_an_error_that_all_share_is_told_once_and_dollars_line_up():
    def refuse(n, request):
        raise ContextWindowError("Too long.")

    assert str(evaluate(sums(2), model=model_that(refuse), methods=VOTING)).count("Too long.") == 1
    marked = {name: Marked("1", True, usd=usd) for name, usd in {"a": 0.000165, "b": 0.00132}.items()}
    assert re.search(r"0\.000165 .*\n.* 0\.001320 ", Evaluation(["a", "b"], [Case("1", "Go.", "1", marked)]).table())


def test_where_nothing_is_right_nothing_is_chosen(tmp_path):
    found = evaluate(sums(2), model=model_that(lambda n, request: -1), methods=VOTING, output=tmp_path)
    assert "No method got a task right" in found.conclusion and found.choice is found.settings is None
    assert (tmp_path / "report.html").exists() and not (tmp_path / "best.yaml").exists()
