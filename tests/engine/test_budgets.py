import asyncio
import random
import re
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarms_tot import Budget, Rating, Verdict
from swarms_tot.engine import Search, Settings, max_calls
from swarms_tot.errors import CallFailedError, CallTimeoutError, SettingsError, TransientError, UnsupportedError
from swarms_tot.models import Price, Reply
from swarms_tot.testing import ScriptedModel
from swarms_tot.threads import run_sync
from swarms_tot.tree import Spend
from tests.support.searching import ALGORITHMS, Lock, asked, nodes, search, timeless

PRICE = (2.0, 10.0)

shapes = st.fixed_dictionaries(
    {
        "search_algorithm": st.sampled_from(ALGORITHMS),
        "generation_strategy": st.sampled_from(["propose", "sample"]),
        "evaluation_strategy": st.sampled_from(["value", "vote", "batch"]),
        "num_thoughts": st.integers(1, 4),
        "breadth": st.integers(1, 16),
        "max_depth": st.integers(1, 4),
        "n_evaluate_samples": st.integers(1, 3),
        "num_solutions": st.integers(1, 3),
        "good_enough": st.sampled_from([None, 0.9]),
        "escalate": st.booleans(),
        "stages": st.sampled_from([None, None, "auto"]),
        "verifier": st.sampled_from([None, Lock().verify]),
        "check_answer": st.sampled_from([None, lambda task, answer: answer == "bca"]),
    }
)


class Provider(ScriptedModel):
    """Keeps its own bill. Replies come out of order, and some fail."""

    def __init__(self, seed, failing=0.0):
        lock = Lock(noise=0.3, seed=seed)
        super().__init__(propose=lock.propose, rate=lock.rate, answer=lambda steps: "".join(steps) or "?", price=PRICE)
        self.random, self.failing = random.Random(seed), failing
        self.sent = self.tokens = self.usd = self.in_flight = self.most_in_flight = 0

    async def complete(self, request):
        self.sent += 1
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        for _ in range(self.random.randrange(6)):
            await asyncio.sleep(0)
        self.in_flight -= 1
        fault = self.random.random() < self.failing and self.random.choice(["odd", "down", "prose", "late"])
        if fault in ("odd", "down"):
            raise UnsupportedError("400") if fault == "odd" else TransientError("503")
        reply = await super().complete(request)
        self.tokens += reply.usage.total_tokens
        self.usd += Price(*PRICE).of(reply.usage)
        if fault == "late":
            raise CallTimeoutError("billed, but never delivered")
        return Reply("Hello.", usage=reply.usage) if fault else reply


def outcome(**settings):
    try:
        return search(**settings)
    except (CallFailedError, UnsupportedError) as error:  # Raised when no call at all succeeded.
        return error.result


budgets = st.builds(
    Budget,
    calls=st.none() | st.integers(0, 60),
    tokens=st.none() | st.integers(0, 30_000),
    usd=st.none() | st.floats(0, 0.1),
).filter(lambda budget: budget != Budget())


@settings(max_examples=250)
@given(shapes, budgets, st.integers(0, 999), st.sampled_from([0, 0.3]))
def test_no_budget_is_passed(shape, budget, seed, failing):
    model = Provider(seed, failing)
    result = outcome(model=model, budget=budget, max_workers=16, **shape)
    assert result.llm_calls >= model.sent
    assert budget.calls is None or result.llm_calls <= budget.calls
    assert budget.tokens is None or model.tokens <= budget.tokens
    assert budget.usd is None or model.usd <= budget.usd + 1e-12
    if not failing:
        assert (result.llm_calls, result.usage["total_tokens"]) == (model.sent, model.tokens)
        assert result.cost_usd == pytest.approx(model.usd)


@settings(max_examples=150)
@given(shapes, st.none() | st.integers(1, 6), st.integers(0, 999), st.sampled_from([0, 0.3]))
def test_max_calls_is_a_bound(shape, max_expansions, seed, failing):
    model = Provider(seed, failing)
    shape |= {"model": model, "max_expansions": max_expansions}
    outcome(**shape)
    assert model.sent <= max_calls(Settings(**shape), retries=bool(failing))


def test_max_calls_is_exact_for_a_full_beam():
    model = ScriptedModel()
    assert max_calls(Settings(model=model), retries=False) == search(model=model).llm_calls == 21
    assert max_calls(Settings(model=model, budget=Budget(calls=30))) == 30
    votes = {"model": model, "evaluation_strategy": "vote", "max_depth": 5, "max_expansions": 5}
    assert max_calls(Settings(**votes), retries=False) == search(**votes).llm_calls == 11
    assert max_calls(Settings(generator=print, evaluator=print)) == 0


@settings(max_examples=100)
@given(shapes, st.integers(1, 60), st.integers(0, 999))
def test_the_workers_never_change_the_tree(shape, calls, seed):
    alone, crowd = Provider(seed), Provider(seed)
    crowd.random.seed(seed + 1)
    shape["budget"] = Budget(calls=calls)
    assert timeless(search(model=alone, max_workers=1, **shape)) == timeless(
        search(model=crowd, max_workers=5, **shape)
    )
    assert alone.most_in_flight == 1
    assert crowd.most_in_flight <= 5


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_call_is_kept_for_the_answer(algorithm):
    model = ScriptedModel(answer=lambda steps: f"from {len(steps)} steps")
    result = search(model=model, budget=Budget(calls=3), search_algorithm=algorithm)
    assert (result.answer, result.solved, result.stop_reason, result.llm_calls) == ("from 1 steps", False, "budget", 3)


def test_with_a_verifier_too_a_call_is_kept_for_the_answer():
    lock = Lock()
    settings = {"model": lock.model(), "verifier": lock.verify, "search_algorithm": "dfs"}
    needed = search(**settings).llm_calls
    assert search(budget=Budget(calls=needed + 1), **settings).verified
    short = search(budget=Budget(calls=needed), **settings)
    assert (short.stop_reason, short.steps, short.answer, short.solved) == ("budget", ["b", "c"], "bc", False)


WRITTEN = "The whole answer, at some length. " * 12


@settings(max_examples=60)
@given(shapes, st.integers(1200, 12_000), st.booleans(), st.booleans())
def test_tokens_and_dollars_are_kept_for_the_answer(shape, tokens, in_dollars, synthesize):
    model = ScriptedModel(answer=lambda steps: WRITTEN, rate=lambda steps: Rating(0.7, "Hm. " * 50), price=PRICE)
    budget = Budget(usd=tokens * 4e-6) if in_dollars else Budget(tokens=tokens)
    assert search(model=model, budget=budget, synthesize=synthesize, **shape).answer == WRITTEN.strip()


@pytest.mark.parametrize("synthesize", [False, True])
def test_a_writer_is_told_how_little_room_is_left(synthesize):
    def respond(request):
        room = re.search(r"more than ([\d,]+) words", request.prompt)
        return (
            {"answer": "word " * (int(room[1].replace(",", "")) if room else 2000)}
            if request.role == "answer"
            else None
        )

    result = search(model=ScriptedModel(respond=respond), budget=Budget(tokens=5000), synthesize=synthesize)
    assert len(result.answer.split()) > 400 and result.usage["total_tokens"] <= 5000


def test_a_budget_with_room_does_not_cut_a_long_answer():
    model = ScriptedModel(answer=lambda steps: "word " * 8000, price=PRICE)
    assert len(search(model=model, search_algorithm="auto", budget=Budget(usd=5)).answer.split()) == 8000


def test_with_room_only_for_a_short_prompt_the_answer_is_written_without_the_steps():
    model = ScriptedModel(answer=lambda steps: f"from {len(steps)} steps")
    rules = {"generator": lambda task, steps: ["A long step. " * 400], "evaluator": lambda task, steps: 0.9}
    result = search(answer_model=model, budget=Budget(tokens=1000), **rules)
    assert (result.answer, result.solved, result.stop_reason) == ("from 0 steps", False, "budget")


@pytest.mark.parametrize("budget", [Budget(tokens=50), Budget(calls=0)])
def test_a_step_never_stands_for_an_answer_that_could_not_be_paid_for(budget):
    rules = {"generator": lambda task, steps: ["scratch"], "evaluator": lambda task, steps: 0.9}
    result = search(answer_model=ScriptedModel(), budget=budget, **rules)
    assert (result.answer, result.solved, result.steps) == ("", False, ["scratch"] * 3)


@pytest.mark.parametrize("budget", [Budget(usd=5), Budget(seconds=600), Budget(tokens=10**7)])
@pytest.mark.parametrize(("algorithm", "most"), [("consensus", 40), ("refine", 200)])
def test_a_limit_never_adds_calls(budget, algorithm, most):
    model = ScriptedModel(
        respond=lambda request: {"reasoning": "", "answer": f"{model.requests.index(request)}"}, price=PRICE
    )
    check = (lambda task, answer: Verdict.invalid(f"Not {answer}.")) if algorithm == "refine" else None
    assert 30 < search(model=model, search_algorithm=algorithm, check_answer=check, budget=budget).llm_calls <= most


def test_the_output_cap_is_lowered_to_what_is_left():
    model = ScriptedModel()
    search(model=model, budget=Budget(tokens=1000), search_algorithm="consensus")
    first = model.requests[0]
    assert first.max_tokens == 1000 - model.count_tokens(first)


def test_usage_and_cost_by_role_and_by_node():
    writer, judge = ScriptedModel(price=(1, 1)), ScriptedModel(price=(10, 10))
    result = search(model=writer, evaluator_model=judge, max_depth=1)
    roles = result.usage_by_role
    assert {role: spend["calls"] for role, spend in roles.items()} == {"generator": 1, "evaluator": 3, "answer": 1}
    assert len(asked(judge, "evaluator")) == len(judge.requests) == 3
    assert roles["evaluator"]["cost_usd"] == pytest.approx(roles["evaluator"]["total_tokens"] * 10 / 1e6)
    assert result.cost_usd == pytest.approx(sum(spend["cost_usd"] for spend in roles.values()))
    assert result.cost_usd == pytest.approx(sum(node.cost_usd for node in nodes(result)))


def test_the_meter_keeps_each_models_spend(tmp_path):
    writer, judge = ScriptedModel(price=(1, 1)), ScriptedModel(price=(10, 10))
    judge.name = "judge"

    def meter(**stores):
        checkpoint = stores.pop("checkpoint", None)
        job = Search(Settings(model=writer, evaluator_model=judge, max_depth=1, **stores), "Go.", checkpoint=checkpoint)
        run_sync(job.run())
        return job.meter

    paid = meter(cache=tmp_path / "cache", checkpoint=tmp_path / "run")
    assert paid.by_model == {
        "judge": paid.by_role["evaluator"],
        "scripted": paid.by_role["generator"] + paid.by_role["answer"],
    }
    assert meter(checkpoint=tmp_path / "run").by_model == paid.by_model
    cached = meter(cache=tmp_path / "cache").by_model
    assert cached == {"judge": Spend(cached_calls=3), "scripted": Spend(cached_calls=2)}


def test_an_unknown_price():
    assert search(model=ScriptedModel(price=None)).cost_usd is None
    with pytest.raises(SettingsError, match=r"price of scripted.*ModelSpec"):
        Settings(model=ScriptedModel(price=None), budget=Budget(usd=1))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_deadline_cancels_calls_and_keeps_the_tree(algorithm):
    cancelled = []

    async def respond(request):
        if request.role == "evaluator":
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.append(request)

    model = ScriptedModel(respond=respond, answer=lambda steps: f"From {steps[0]}")
    result = search(model=model, budget=Budget(seconds=1), search_algorithm=algorithm)
    assert (result.stop_reason, result.answer) == ("budget", "From Step 1, way 1")
    assert cancelled == asked(model, "evaluator") != []


def test_the_deadline_does_not_wait_for_a_function_that_hangs():
    release, seen = threading.Event(), []

    def verify(task, steps):
        seen.append(steps)
        if len(seen) == 100:  # Late enough that it would have passed for a quick one.
            release.wait()
        return Verdict.valid()

    try:
        result = search(
            generator=lambda task, steps: ["a"],
            verifier=verify,
            evaluation_strategy="none",
            max_depth=200,
            budget=Budget(seconds=1),
        )
    finally:
        release.set()
    assert result.stop_reason == "budget"


@pytest.mark.parametrize("limits", [{"calls": -1}, {"calls": 1.5}, {"tokens": "9"}, {"usd": float("nan")}])
def test_a_bad_budget_is_named(limits):
    with pytest.raises(SettingsError, match=next(iter(limits))):
        Budget(**limits)


def test_the_deadline_does_not_wait_for_an_async_functions_thread():
    release = threading.Event()

    async def verify(task, steps):
        await asyncio.to_thread(release.wait)

    try:
        assert search(model=ScriptedModel(), verifier=verify, budget=Budget(seconds=0.3)).stop_reason == "budget"
    finally:
        release.set()
