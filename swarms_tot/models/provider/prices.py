"""List prices: from the data that genai-prices ships with, or else from litellm's list."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from swarms_tot.models.base import Price
from swarms_tot.models.provider.access import split, without_api
from swarms_tot.models.provider.profiles import profile_of
from swarms_tot.tree.usage import Usage

_RATES = {"input_mtok": "input_cost_per_token", "cache_read_mtok": "cache_read_input_token_cost"}
_RATES |= {"output_mtok": "output_cost_per_token", "cache_write_mtok": "cache_creation_input_token_cost"}


class ListPrice(Price):
    """Its fields are the plain rates. What it charges follows the list: long prompts, cache writes, the hour."""

    model: Any  # The list's entry.
    write_rate: str  # The name of the rate for cache writes, which depends on how long they are kept.

    def of(self, usage: Usage) -> float:
        rates, read = self.model.get_prices(datetime.now(UTC)), usage.input_tokens
        cached = min(usage.cached_tokens, read)
        kept = min(usage.cache_write_tokens, read - cached)
        counts = {"input_mtok": read - cached - kept, "cache_read_mtok": cached, self.write_rate: kept}
        cost = sum(count * _rate(rates, key, read, rates.input_mtok) for key, count in counts.items())
        cost += usage.output_tokens * _rate(rates, "output_mtok", read)
        return cost / 1e6 + _rate(rates, "requests_kcount") / 1000

    def worst(self, input_tokens: int) -> Price:
        # Some rates change with the hour, and the reply is priced when it arrives.
        lists = [self.model.get_prices(datetime.now(UTC) + timedelta(minutes=later)) for later in (0, 15)]

        def highest(*keys: str) -> float:
            return max(_rate(rates, key, input_tokens) for rates in lists for key in keys)

        fee = highest("requests_kcount") * 1000 / max(input_tokens, 1)
        return Price(highest("input_mtok", self.write_rate) + fee, highest("output_mtok"))


def price_of(name: str, url: str = "", keeps_an_hour: bool = False) -> Price | None:
    """None if neither list has the model at this provider."""
    provider, model = split(name)
    if provider == "ollama" and "cloud" not in name:
        return Price(0, 0)
    if not (entry := _entry(name, provider, without_api(model), url)):
        return None
    rates = entry.get_prices(datetime.now(UTC))
    price = ListPrice(_rate(rates, "input_mtok"), _rate(rates, "output_mtok"), _rate(rates, "cache_read_mtok") or None)
    has_hour = keeps_an_hour and rates.cache_write_1h_mtok
    price.model, price.write_rate = entry, "cache_write_1h_mtok" if has_hour else "cache_write_mtok"
    return price


def _entry(name: str, provider: str, model: str, url: str) -> Any:
    from genai_prices import calc_price, types

    places: list[dict[str, Any]] = [{"provider_id": profile_of(provider, model).priced_as or provider}]
    if not provider:  # An open model at the user's own address does not cost what its maker charges.
        places = [{"provider_api_url": url}] * bool(url) + [{}] * (not url or model.startswith(("gemini-", "grok-")))
    for place in places:
        with suppress(LookupError):
            return calc_price(types.Usage(), model, **place).model
    from litellm import model_cost

    listed = model_cost.get(name, {}) if "/" in name or not url else {}
    if not listed and provider and model_cost.get(model, {}).get("litellm_provider", "").startswith(provider):
        listed = model_cost[model]
    rates = {ours: Decimal(str(listed[its])) * 10**6 for ours, its in _RATES.items() if listed.get(its) is not None}
    entry = types.ModelInfo(name, types.ClauseEquals(name), prices=types.ModelPrice(**rates))
    return entry if {"input_mtok", "output_mtok"} <= rates.keys() else None


def _rate(rates: Any, key: str, input_tokens: int = 0, otherwise: Any = 0) -> float:
    """A rate may have tiers, which apply to the whole of a request with more input than their start."""
    rate = otherwise if getattr(rates, key) is None else getattr(rates, key)
    reached = [tier.price for tier in getattr(rate, "tiers", ()) if input_tokens > tier.start]
    return float(max([getattr(rate, "base", rate) or 0, *reached]))
