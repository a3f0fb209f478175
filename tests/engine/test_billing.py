"""Budgets hold against what the server bills, and not only against what it delivers."""

import base64
import json
import math
import random
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_tot import Budget
from swarms_tot.errors import CallFailedError, OutputCapError, TransientError
from swarms_tot.models import Price, Reply
from swarms_tot.testing import ScriptedModel
from swarms_tot.tree import Usage
from tests.support.searching import search

PRICE = (2.0, 10.0)
_chance = random.Random(0)
TASKS = {
    "english": "The ferry leaves when the tide turns, and a late traveller waits until morning. " * 120,
    "digits": " ".join(_chance.choices("0123456789", k=5000)),
    "decimals": ", ".join(str(_chance.random()) for _ in range(500)),
    "key": base64.b64encode(_chance.randbytes(7000)).decode(),
}


def text_in(request):
    functions = json.dumps([[each.name, each.description, each.parameters] for each in request.functions])
    return "".join(turn["content"] for turn in request.messages) + functions


def densely(request):
    """A token for each digit and the space before it, and 2.5 characters a token otherwise."""
    text = text_in(request)
    dense = sum(a.isdigit() or (a == " " and b.isdigit()) for a, b in pairwise(text))
    return dense + math.ceil((len(text) - dense) / 2.5)


class Biller(ScriptedModel):
    """Counts the input its own way, and thinks for `thinking` tokens or up to the cap. `fate` may spoil the reply."""

    def __init__(self, count=densely, thinking=math.inf, fate=lambda reply: reply, max_tokens=None):
        super().__init__(price=PRICE)
        self.count, self.thinking, self.fate, self.max_tokens = count, thinking, fate, max_tokens
        self.billed, self.caps = Usage(), []

    async def complete(self, request):
        reply = await super().complete(replace(request, max_tokens=None))
        usage = Usage(self.count(request), min(self.thinking, request.max_tokens))
        self.billed += usage
        self.caps.append(request.max_tokens)
        return self.fate(replace(reply, usage=usage))


def outcome(*task, **settings):
    try:
        return search(*task, **settings)
    except CallFailedError as error:
        return error.result


def failure(kind=TransientError, **known):
    def fate(reply):
        error = kind("It failed.")
        vars(error).update({name: reply.usage if value is ... else value for name, value in known.items()})
        raise error

    return fate


@given(st.sampled_from(list(TASKS.values())), st.integers(3000, 60_000), st.sampled_from([None, 200]))
def test_dense_input_does_not_pass_a_budget(task, tokens, cap):
    model = Biller(max_tokens=cap)
    search(task, model=model, budget=Budget(tokens=tokens), generation_strategy="sample")
    assert model.billed.total_tokens <= tokens


@given(st.integers(12_000, 90_000), st.sampled_from([(3, 0), (1, 2500), (2, 1000)]), st.booleans())
def test_a_higher_count_is_learned_from_the_first_reply(tokens, miscount, in_dollars):
    times, more = miscount
    model = Biller(lambda request: times * densely(request) + more, max_tokens=100)
    budget = Budget(usd=tokens * PRICE[0] / 1e6) if in_dollars else Budget(tokens=tokens)
    search(model=model, budget=budget)
    assert len(model.caps) > 1
    assert Price(*PRICE).of(model.billed) <= budget.usd if in_dollars else model.billed.total_tokens <= tokens


def test_a_lower_count_is_learned_too():
    def lightly(request):
        return len(text_in(request)) // 5

    model = Biller(lightly, max_tokens=50)
    search(TASKS["english"], model=model, budget=Budget(tokens=14_000))
    # The estimate is twice the truth. Only the answer, which is the first call of its kind, is held to it.
    each = model.billed.total_tokens / len(model.caps)
    assert 14_000 - 2 * each < model.billed.total_tokens <= 14_000


def test_what_was_learned_outlives_a_restart(tmp_path):
    model = Biller(lambda request: 4 * densely(request), max_tokens=100)
    for tokens in (5000, 10_000):
        search(model=model, budget=Budget(tokens=tokens), checkpoint=tmp_path / "run")
        assert 0 < model.billed.total_tokens <= tokens


@pytest.mark.parametrize("budget", [Budget(tokens=20_000), Budget(usd=0.15)])
def test_what_may_have_been_billed_stays_set_aside(budget):
    model = Biller(fate=failure(maybe_billed=True))
    result = outcome(model=model, budget=budget)
    assert model.billed.total_tokens <= 20_000 and Price(*PRICE).of(model.billed) <= (budget.usd or 1)
    assert result.usage["total_tokens"] == 0


def test_what_is_set_aside_is_priced_at_the_dearest_rate():
    class WithCacheWrites(Price):
        def worst(self, input_tokens):
            return Price(2 * self.input, self.output)

    class Caching(Biller):
        price = WithCacheWrites(*PRICE)

    model = Caching(fate=failure(maybe_billed=True), max_tokens=100)
    outcome(TASKS["digits"], model=model, budget=Budget(usd=0.15))
    assert 0 < model.price.worst(0).of(model.billed) <= 0.15


def test_a_failure_that_says_what_it_cost_is_counted():
    model = Biller(thinking=900, fate=failure(usage=..., maybe_billed=True))
    result = outcome(model=model, budget=Budget(tokens=5000))
    assert 3000 < result.usage["total_tokens"] == model.billed.total_tokens <= 5000
    assert result.cost_usd == pytest.approx(Price(*PRICE).of(model.billed))


def test_a_refusal_that_was_not_billed_costs_nothing():
    assert outcome(model=Biller(fate=failure()), budget=Budget(tokens=5000)).llm_calls == 6


def thinker(needs, says_so, max_tokens=None):
    def fate(reply):
        if reply.usage.output_tokens >= needs:
            return reply
        return failure(OutputCapError)(reply) if says_so else Reply(usage=reply.usage, truncated=True)

    return Biller(thinking=needs, fate=fate, max_tokens=max_tokens)


by_error_or_reply = pytest.mark.parametrize("says_so", [True, False])


@by_error_or_reply
@pytest.mark.parametrize("tokens", [2000, 9000])
def test_reasoning_that_fills_a_lowered_cap_ends_the_search_on_its_budget(says_so, tokens):
    model = thinker(3000, says_so)
    assert search(model=model, budget=Budget(tokens=tokens)).stop_reason == "budget"
    assert model.billed.total_tokens <= tokens


@by_error_or_reply
def test_the_default_cap_is_raised_for_reasoning_that_the_budget_can_pay_for(says_so):
    model = thinker(6000, says_so)
    assert search(model=model, budget=Budget(tokens=200_000), max_depth=1).stop_reason == "solved"
    assert model.caps == [4096, *[16_384] * 5]
    short = thinker(6000, says_so)
    assert search(model=short, budget=Budget(tokens=9000)).stop_reason == "budget"
    assert short.billed.total_tokens <= 9000


def test_reasoning_that_fills_the_users_own_cap_is_an_error():
    model = thinker(3000, True, max_tokens=1000)
    with pytest.raises(OutputCapError):
        search(model=model, budget=Budget(tokens=200_000))
    assert model.caps == [1000]
