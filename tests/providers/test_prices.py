"""List prices, and budgets in dollars."""

import genai_prices
import litellm
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarms_tot import Budget, ModelSpec
from swarms_tot.models import Price
from swarms_tot.models.resolve import resolve
from swarms_tot.tree import Usage
from tests.providers.helpers import agent_at, assert_clean, complete, maze, model_at
from tests.support.server import Response, Server, call, claude

AN_HOUR = {"prompt_caching": True, "cache_config": {"ttl": "1h"}}


def price(name, **agent_kwargs):
    return resolve(name, agent_kwargs).models[0].price


def test_prices_come_from_the_list_or_are_unknown():
    assert price("gpt-4o") == price("openai/gpt-4o") == price("azure/gpt-4o") == Price(2.5, 10, 1.25)
    assert price("groq/gpt-4o") is price("unheard-of") is None
    assert price(ModelSpec("gpt-4o", price=(1, 2))).of(Usage(10**6, 10**6)) == 3


@pytest.mark.parametrize(
    "name",
    """gemini/gemini-2.5-flash vertex_ai/claude-sonnet-4-5 bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0
    openrouter/anthropic/claude-sonnet-4.5 xai/grok-4 deepseek/deepseek-chat mistral/mistral-large-latest
    groq/openai/gpt-oss-120b openai/responses/gpt-5.4""".split(),  # noqa: SIM905
)
def test_each_providers_list_is_found(name):
    assert 0 < price(name).input < price(name).output


def test_an_open_model_costs_what_its_host_charges():
    assert price("deepseek-chat", llm_base_url="https://api.deepseek.com/v1") == price("deepseek/deepseek-chat")
    assert price("deepseek-chat", llm_base_url="https://gpu.example.test/v1") is None


@pytest.mark.parametrize("name", ["gpt-5.4", "gpt-5.4-mini", "claude-sonnet-5"])
def test_a_budget_in_dollars_runs_at_todays_prices(name):
    with Server(maze) as server:
        result = agent_at(server, model_name=name, budget=Budget(usd=0.10)).search("Go.")
    assert_clean(result)
    each = genai_prices.calc_price(genai_prices.Usage(input_tokens=100, output_tokens=20), name).total_price
    assert result.cost_usd == pytest.approx(float(each) * result.llm_calls)


@pytest.mark.parametrize(("agent_kwargs", "write_factor"), [({"prompt_caching": True}, 1.25), (AN_HOUR, 2)])
def test_cache_reads_and_writes_have_their_own_prices(agent_kwargs, write_factor):
    def handler(seen):
        made = {"type": "tool_use", "id": "t1", "name": seen.function, "input": maze(seen)}
        return claude(made, cache_read_input_tokens=1000, cache_creation_input_tokens=500)

    with Server(handler) as server:
        result = agent_at(server, agent_kwargs, model_name="claude-sonnet-4-5").search("Go.")
    each = (3 * (10 + 1000 * 0.1 + 500 * write_factor) + 15 * 20) / 1e6
    assert result.cost_usd == pytest.approx(each * result.llm_calls)
    assert result.usage["cache_write_tokens"] == 500 * result.llm_calls


@pytest.mark.parametrize(("tier", "factor"), [("default", 1), ("priority", 2), ("flex", 0.5)])
def test_a_reply_is_priced_by_the_tier_that_served_it(tier, factor):
    with Server(lambda seen: Response(call(seen.function, maze(seen)).body | {"service_tier": tier})) as server:
        reply = complete(model_at(server, "gpt-5.4", llm_args={"service_tier": "priority"}))
    assert reply.cost_usd == pytest.approx(factor * (100 * 2.5 + 20 * 15) / 1e6)
    assert price("gpt-5.4", llm_args={"service_tier": "priority"}).worst(100) == Price(5, 30)


@pytest.mark.parametrize(
    ("name", "write", "read"),
    [("claude-sonnet-5", 1.25, 0.1), ("claude-new", 1.25, 0.1), ("gpt-4o", 1, 0.5), ("x", 1, 1)],
)
def test_a_given_price_takes_the_models_ratios_for_the_cache(name, write, read):
    given = price(ModelSpec(name, price=(4, 9)))
    assert given.of(Usage(10**6, cache_write_tokens=10**6)) == pytest.approx(4 * write)
    assert given.of(Usage(10**6, cached_tokens=10**6)) == pytest.approx(4 * read)
    assert given.worst(1000) == Price(4 * write, 9)


def test_a_long_prompt_costs_more():
    listed = price("gpt-5.4")
    assert listed.of(Usage(300_000, 1000)) > 1.9 * Price(*listed).of(Usage(300_000, 1000))


@given(
    st.sampled_from(["gpt-5.4", "gpt-5.6", "claude-sonnet-4-5", "perplexity/sonar", "deepseek/deepseek-chat"]),
    st.sampled_from([{}, AN_HOUR]),
    st.lists(st.integers(0, 200_000), min_size=5, max_size=5),
)
def test_any_bill_is_as_genai_prices_works_it_out_and_within_what_is_set_aside(name, agent_kwargs, counts):
    plain, cached, kept, overcounted, written = counts
    listed, read = price(name, **agent_kwargs), 1 + plain + cached + kept
    worst = listed.worst(read + overcounted).of(Usage(read + overcounted, written))
    bill = listed.of(Usage(read, written, cached, cache_write_tokens=kept))
    counts = {"cache_read_tokens": cached, "cache_write_tokens": kept}
    counts |= {"cache_write_1h_tokens": kept} if agent_kwargs else {}
    usage = genai_prices.Usage(input_tokens=read, output_tokens=written, **counts)
    assert bill == pytest.approx(float(genai_prices.calc_price(usage, name, provider_id="litellm").total_price))
    assert bill <= worst + 1e-12


def test_a_model_that_only_litellm_lists_has_its_price(monkeypatch):
    listed = {"input_cost_per_token": 2e-6, "output_cost_per_token": 8e-6, "cache_creation_input_token_cost": 3e-6}
    monkeypatch.setitem(litellm.model_cost, "deepinfra/a/b", listed)
    assert price("deepinfra/a/b") == Price(2, 8) and price("deepinfra/a/b").worst(100) == Price(3, 8)
    with Server(maze) as server:
        result = agent_at(server, model_name="deepinfra/a/b", budget=Budget(usd=0.10)).search("Go.")
    assert result.cost_usd == pytest.approx(result.llm_calls * (100 * 2 + 20 * 8) / 1e6)
