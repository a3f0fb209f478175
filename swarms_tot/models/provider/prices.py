"""List prices: from the data that genai-prices ships with, or else from litellm's list."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from swarms_tot.models.base import Price
from swarms_tot.models.provider.access import split, without_api
from swarms_tot.models.provider.exchange import at
from swarms_tot.models.provider.profiles import Profile, profile_of
from swarms_tot.tree.usage import Usage

_RATES = {"input_mtok": "input_cost_per_token", "cache_read_mtok": "cache_read_input_token_cost"}
_RATES |= {"output_mtok": "output_cost_per_token", "cache_write_mtok": "cache_creation_input_token_cost"}
_USUAL_RATIOS = {"cache_read_mtok": 0.1, "cache_write_mtok": 1.25, "cache_write_1h_mtok": 2.0}


class ListPrice(Price):
    """Its fields are the plain rates. What it charges follows the list: long prompts, cache writes, the hour."""

    model: Any  # The list's entry.
    write_rate: str  # The name of the rate for cache writes, which depends on how long they are kept.
    tier: Mapping[str, Any]  # The `service_tier` and `speed` that were asked for.

    def of(self, usage: Usage, tier: Mapping[str, Any] | None = None) -> float:
        rates, read = self.model.get_prices(datetime.now(UTC), tier or self.tier), usage.input_tokens
        cached = min(usage.cached_tokens, read)
        kept = min(usage.cache_write_tokens, read - cached)
        counts = {"input_mtok": read - cached - kept, "cache_read_mtok": cached, self.write_rate: kept}
        cost = sum(count * _rate(rates, key, read, rates.input_mtok) for key, count in counts.items())
        cost += usage.output_tokens * _rate(rates, "output_mtok", read)
        return cost / 1e6 + _rate(rates, "requests_kcount") / 1000

    def worst(self, input_tokens: int) -> Price:
        # Some rates change with the hour, and the reply is priced when it arrives.
        times = [datetime.now(UTC) + timedelta(minutes=later) for later in (0, 15)]
        lists = [self.model.get_prices(time, tier) for time in times for tier in (None, self.tier)]

        def highest(*keys: str) -> float:
            return max(_rate(rates, key, input_tokens) for rates in lists for key in keys)

        fee = highest("requests_kcount") * 1000 / max(input_tokens, 1)
        return Price(highest("input_mtok", self.write_rate) + fee, highest("output_mtok"))


def tier_in(*places: Any) -> dict[str, str]:
    """The class of service that a request's arguments ask for, or that a response names."""
    return {
        key: said for place in places for key in ("service_tier", "speed") if isinstance(said := at(place, key), str)
    }


def price_of(
    name: str, url: str = "", keeps_an_hour: bool = False, tier: Mapping[str, Any] = {}, given: Price | None = None
) -> Price | None:
    """None if neither list has the model at this provider. A `given` price takes the model's ratios for the cache."""
    from genai_prices import types

    provider, model = split(name)
    if provider == "ollama" and "cloud" not in name:
        return given or Price(0, 0)
    entry = _listed(provider, without_api(model), "" if given else url)
    if given or not entry:
        rates = _in_proportion(given, entry, profile_of(provider, model)) if given else _from_litellm(name, url)
        if not {"input_mtok", "output_mtok"} <= rates.keys():
            return None
        prices = types.ModelPrice(**{key: Decimal(f"{rate:.12g}") for key, rate in rates.items()})
        entry = types.ModelInfo(name, types.ClauseEquals(name), prices=prices)
    now = entry.get_prices(datetime.now(UTC))
    plain = _rate(now, "input_mtok"), _rate(now, "output_mtok"), _rate(now, "cache_read_mtok") or None
    price = ListPrice(*given or plain)
    has_hour = keeps_an_hour and now.cache_write_1h_mtok
    price.model, price.write_rate, price.tier = entry, "cache_write_1h_mtok" if has_hour else "cache_write_mtok", tier
    return price


def _listed(provider: str, model: str, url: str) -> Any:
    from genai_prices import calc_price, types

    places: list[dict[str, Any]] = [{"provider_id": profile_of(provider, model).priced_as or provider}]
    if not provider:  # An open model at the user's own address does not cost what its maker charges.
        places = [{"provider_api_url": url}] * bool(url) + [{}] * (not url or model.startswith(("gemini-", "grok-")))
    for place in places:
        with suppress(LookupError):
            return calc_price(types.Usage(), model, **place).model
    return None


def _from_litellm(name: str, url: str) -> dict[str, float]:
    from litellm import model_cost

    provider, model = split(name)
    listed = model_cost.get(name, {}) if "/" in name or not url else {}
    bare = model_cost.get(without_api(model), {})
    if not listed and provider and bare.get("litellm_provider", "").startswith(provider):
        listed = bare
    return {ours: listed[its] * 10**6 for ours, its in _RATES.items() if listed.get(its) is not None}


def _in_proportion(given: Price, entry: Any, profile: Profile) -> dict[str, float]:
    ratios = dict(_USUAL_RATIOS) if profile.caching in ("marks", "breakpoints") else {}
    if entry and (plain := _rate(now := entry.get_prices(datetime.now(UTC)), "input_mtok")):
        ratios |= {key: _rate(now, key) / plain for key in _USUAL_RATIOS if getattr(now, key) is not None}
    rates = {key: ratio * given.input for key, ratio in ratios.items()}
    stated = zip(("input_mtok", "output_mtok", "cache_read_mtok"), given, strict=True)
    return rates | {key: rate for key, rate in stated if rate is not None}


def _rate(rates: Any, key: str, input_tokens: int = 0, otherwise: Any = 0) -> float:
    """A rate may have tiers, which apply to the whole of a request with more input than their start."""
    rate = otherwise if getattr(rates, key) is None else getattr(rates, key)
    reached = [tier.price for tier in getattr(rate, "tiers", ()) if input_tokens > tier.start]
    return float(max([getattr(rate, "base", rate) or 0, *reached]))
