"""What each role is shown, and what becomes of its reply."""

import asyncio
import base64
import functools
import threading

import pytest

from swarms_tot import Budget, Example, Thought, Verdict
from swarms_tot.errors import InvalidReplyError
from swarms_tot.models import FunctionCall
from swarms_tot.testing import ScriptedModel, paths_in
from tests.support.searching import ALGORITHMS, Lock, asked, find, nodes, search

every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


def test_a_lone_candidate_is_rated_not_voted_for():
    model = ScriptedModel(propose=lambda steps: ["only"], rate=lambda steps: 0.1)
    result = search(model=model, evaluation_strategy="vote")
    assert (find(result, "only").score, result.solved) == (0.1, False)


def test_ballots_list_the_candidates_in_different_orders():
    model = Lock("b").model()
    result = search(model=model, evaluation_strategy="vote", n_evaluate_samples=6, max_depth=1)
    assert len({tuple(paths_in(request)) for request in asked(model, "evaluator")}) == 6
    assert [(node.score, node.evaluation) for node in result.root.children][:2] == [
        (0, "0 of 6 votes"),
        (1, "6 of 6 votes"),
    ]


def test_a_batch_in_another_order_is_read_by_number_and_a_short_one_is_asked_again():
    def ratings(*numbers):
        return {"ratings": [{"candidate": n, "reasoning": "", "score": n / 10} for n in numbers]}

    replies = iter([ratings(1, 1, 2), ratings(3, 1, 2)])
    model = ScriptedModel(respond=lambda request: next(replies) if request.role == "evaluator" else None)
    result = search(model=model, evaluation_strategy="batch", max_depth=1)
    assert [node.score for node in result.root.children] == [0.1, 0.2, 0.3]
    assert "each of the 3 candidates once" in asked(model, "evaluator")[1].prompt


def test_ratings_are_averaged_and_a_thought_keeps_its_reason():
    def respond(request):
        return {"reasoning": "so", "score": [0.6, 0.8][request.sample]} if request.role == "evaluator" else None

    model = ScriptedModel(propose=lambda steps: [Thought("go", reason="why not")], respond=respond)
    node = search(model=model, n_evaluate_samples=2, max_depth=1).best_node
    assert (node.score, node.evaluation, node.scored_by, node.rationale) == (0.7, "so", "model", "why not")


@every_algorithm
@pytest.mark.parametrize("evaluation", ["value", "batch"])
def test_a_rubric_gives_the_weighted_mean(algorithm, evaluation):
    marks = {"is it fair?": {"reasoning": "yes", "score": 0.9}, "copy": {"reasoning": "thin", "score": 0.3}}

    def respond(request):
        return {
            "EvaluateThought": {"marks": marks},
            "EvaluateThoughts": {"ratings": [{"candidate": n, "marks": marks} for n in (1, 2, 3)]},
        }.get(request.functions[0].name)

    result = search(
        model=ScriptedModel(respond=respond),
        rubric={"is it fair?": 2, "copy": 1},
        evaluation_strategy=evaluation,
        search_algorithm=algorithm,
    )
    assert result.best_node.score == pytest.approx(0.7)
    assert result.best_node.to_dict()["marks"]["copy"] == {"score": 0.3, "reason": "thin"}


@every_algorithm
@pytest.mark.parametrize("planned", [False, True])
def test_stages_set_the_depth(algorithm, planned):
    stages = ["Mix", "Knead", "Prove", "Bake"]
    model = ScriptedModel(
        propose=lambda steps: [Thought(f"do {len(steps)}", is_final=True)],
        respond=lambda request: {"stages": stages} if request.role == "planner" else None,
    )
    result = search(model=model, stages="auto" if planned else stages, search_algorithm=algorithm)
    assert (result.stages, len(result.steps), len(asked(model, "planner"))) == (stages, 4, planned)
    for request in asked(model, "generator"):
        assert f"This step: {stages[len(paths_in(request)[0])]}" in request.prompt


def test_a_failed_plan_is_an_error():
    with pytest.raises(InvalidReplyError, match="stages"):
        search(model=ScriptedModel(respond=lambda request: {"stages": []}), stages="auto")


def test_examples_go_to_their_role_before_the_task():
    model = ScriptedModel()
    search(model=model, examples=[Example("Count.", ["one", "two"]), Example("Spell.", ["kat"], score=0.1)])
    proposing, rating = asked(model, "generator")[0].messages, asked(model, "evaluator")[0].messages
    assert [turn["role"] for turn in proposing] == ["system", "user", "assistant", "user", "assistant", "user"]
    assert "1. one" in proposing[3]["content"]
    assert '"two"' in proposing[4]["content"]
    assert len(rating) == 4
    assert '"score": 0.1' in rating[2]["content"]


def test_messages_and_images_reach_every_role_and_the_verifier(tmp_path):
    png = b"\x89PNG and so on"
    (tmp_path / "a.png").write_bytes(png)
    model, tasks = ScriptedModel(), set()
    result = search(
        "Go on.",
        messages=[{"role": "user", "content": "The sky is green."}],
        imgs=[tmp_path / "a.png"],
        model=model,
        verifier=lambda task, steps: tasks.add(task) or Verdict.valid(),
    )
    assert tasks == {result.task}
    assert result.task.index("The sky is green.") < result.task.index("Go on.")
    assert {request.role for request in model.requests} == {"generator", "evaluator", "answer"}
    for request in model.requests:
        assert "The sky is green." in request.prompt and "Go on." in request.prompt
        assert request.messages[-1]["content"][0]["image_url"]["url"].endswith(base64.b64encode(png).decode())


def test_a_step_of_several_lines_cannot_pass_for_several_steps():
    step = "first\n2. not a step\n\nlast"
    model = ScriptedModel(propose=lambda steps: [step])
    search(model=model, max_depth=2)
    assert paths_in(asked(model, "answer")[0]) == [(step, step)]


def test_steps_carry_the_state_what_was_tried_and_whether_they_are_final():
    seen = []

    def generate(task, steps):
        seen.append(("generate", *steps, steps.state, steps.tried))
        return [] if steps.tried else ["x"]

    def verify(task, steps):
        seen.append(("verify", *steps, steps.state, steps.is_final))
        return Verdict.valid(state="here" if len(steps) == 1 else None)

    search(generator=generate, verifier=verify, evaluation_strategy="none", search_algorithm="best_first")
    assert {
        ("verify", "x", None, False),
        ("generate", "x", "x", "here", ()),
        ("verify", "x", "x", "x", "here", True),
        ("generate", None, ("x",)),
    } <= set(seen)


def test_functions_may_be_async():
    lock = Lock()

    async def generate(task, steps):
        for step in "abc":
            yield step

    async def listed(task, steps):
        return list("abc")

    async def rate(task, steps):
        await asyncio.sleep(0)
        return lock.rate(steps)

    async def verify(task, steps):
        return lock.verify(task, steps)

    assert search(generator=generate, evaluator=rate, verifier=verify).answer == "bca"
    assert search(generator=listed, evaluator=rate, verifier=verify).answer == "bca"


def test_blocking_functions_of_a_round_run_side_by_side_even_beside_quick_ones():
    together = threading.Barrier(4, timeout=30)

    def rate(task, steps):
        together.wait()
        return 0.9

    result = search(
        generator=lambda task, steps: map(str, range(100)),
        verifier=lambda task, steps: Verdict.valid() if int(steps[-1]) < 4 else Verdict.invalid(),
        evaluator=rate,
        num_thoughts=100,
    )
    assert [node.score for node in result.root.children[:5]] == [0.9] * 4 + [None]


def calling(*calls):
    """A model that makes these tool calls for the first step, one a round, and then proposes."""

    def respond(request):
        made = request.prompt.count("\n- ")
        if len(request.functions) > 1 and paths_in(request) == [()] and made < len(calls):
            return FunctionCall(*calls[made])
        return None

    return ScriptedModel(respond=respond)


def divide(a: int, b: int = 1) -> float:
    """Divide a by b."""
    return a / b


@every_algorithm
def test_tool_results_are_kept_on_the_node_and_seen_below_it(algorithm):
    model = calling(("divide", '{"a": "many"}'), ("divide", '{"a": 1, "b": 0}'), ("divide", '{"a": 9, "b": "2"}'))
    result = search(model=model, tools=[divide], num_thoughts=1, search_algorithm=algorithm, breadth=1)
    invalid, raised, good = result.best_node.lineage()[0].tool_calls
    assert (invalid.failed, raised.failed, good.failed) == (True, True, False)
    assert "integer" in invalid.observation
    assert "ZeroDivisionError" in raised.observation
    assert (good.arguments, good.observation) == ({"a": 9, "b": 2}, "4.5")
    assert model.requests[0].functions[1].description == "Divide a by b."
    assert all("returned: 4.5" in request.prompt for request in model.requests[3:])


def test_tool_rounds_are_bounded_and_count_against_the_budget():
    ran = []

    async def peek(secret, /, json: int = 0, *, key=None):
        ran.append(key)

    tools = [functools.partial(peek, key="bound")]
    model = calling(*[("peek", '{"secret": 1}')] * 99)
    assert search(model=model, tools=tools, max_depth=1).solved
    assert ran == ["bound"] * 4
    assert list(model.requests[0].functions[1].parameters["properties"]) == ["secret", "json"]
    ran.clear()
    result = search(model=model, tools=tools, budget=Budget(calls=5))
    assert (result.llm_calls + len(ran), result.stop_reason) == (5, "budget")


@every_algorithm
def test_a_person_is_asked_about_doubtful_nodes_one_at_a_time(algorithm):
    busy, reviewed = threading.Lock(), {}

    def review(task, steps, score):
        assert busy.acquire(blocking=False)
        threading.Event().wait(0.01)
        reviewed[steps[0]] = score
        busy.release()
        return {"near": 0.0, "failed": 0.8}.get(steps[0])

    model = ScriptedModel(
        propose=lambda steps: ["near", "far", "edge", "failed"],
        rate=lambda steps: {"near": 0.6, "far": 0.1, "edge": 0.35}[steps[0]],
        respond=lambda request: "Hm." if request.role == "evaluator" and "failed" in request.prompt else None,
    )
    result = search(model=model, review=review, num_thoughts=4, max_depth=1, search_algorithm=algorithm)
    assert reviewed == {"near": 0.6, "edge": 0.35, "failed": None}
    assert (result.steps, result.best_node.scored_by) == (["failed"], "person")
    assert (find(result, "near").status, find(result, "edge").scored_by) == ("pruned", "model")


@every_algorithm
@pytest.mark.parametrize("checker", ["check_answer", "verifier", None])
@pytest.mark.parametrize(("guess", "route"), [("bca", "direct"), ("ccc", "search")])
def test_escalate_searches_only_if_the_direct_answer_fails(algorithm, checker, guess, route):
    lock = Lock()
    checks = {"check_answer": lambda task, answer: answer == "bca", "verifier": lock.verify}
    model = lock.model(answer=lambda steps: "".join(steps) or guess)
    result = search(
        model=model, escalate=True, search_algorithm=algorithm, **({checker: checks[checker]} if checker else {})
    )
    assert (result.answer, result.route, result.solved, result.verified) == ("bca", route, True, bool(checker))
    assert (result.llm_calls == (1 if checker else 2 if algorithm in ("bfs", "dfs") else 3)) == (route == "direct")
    assert find(result, guess).pruned == (route == "search")


def test_a_direct_answer_saves_the_planning_call_too():
    result = search(model=ScriptedModel(), escalate=True, stages="auto", check_answer=lambda task, answer: True)
    assert (result.llm_calls, result.stages, len(nodes(result))) == (1, None, 2)


def test_samples_are_told_why_steps_were_rejected_but_not_shown_them():
    model = ScriptedModel(propose=lambda steps: ["left", "right", "up"])
    search(
        model=model,
        verifier=lambda task, steps: Verdict.solved() if steps[-1] == "up" else Verdict.invalid("a wall"),
        generation_strategy="sample",
        num_thoughts=2,
        search_algorithm="best_first",
    )
    assert (model.requests[-1].prompt.count("- a wall"), "left" in model.requests[-1].prompt) == (1, False)
