"""List prices, from the data that genai-prices ships with. Nothing is downloaded."""

from datetime import UTC, datetime, timedelta
from typing import Any

from swarms_tot.models.base import Price
from swarms_tot.models.provider.profiles import profile_of
from swarms_tot.models.provider.setup import split
from swarms_tot.tree.usage import Usage


class ListPrice(Price):
    """Its fields are the plain rates. What it charges follows the list: long prompts, cache writes, the hour."""

    model: Any
    """The list's entry."""
    write_rate: str
    """The name of the rate for cache writes, which depends on how long they are kept."""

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
    """None if the list does not have the model at this provider."""
    import genai_prices

    provider, model = split(name)
    if provider == "ollama" and "cloud" not in name:
        return Price(0, 0)
    model = model.removeprefix("responses/").removeprefix("converse/").removeprefix("invoke/")
    places: list[dict[str, Any]] = [{"provider_id": profile_of(provider, model).priced_as or provider}]
    if not provider:  # An open model at the user's own address does not cost what its maker charges.
        places = [{"provider_api_url": url}] * bool(url) + [{}] * (not url or model.startswith(("gemini-", "grok-")))
    for place in places:
        try:
            found = genai_prices.calc_price(genai_prices.Usage(), model, **place)
        except LookupError:
            continue
        rates = (_rate(found.model_price, f"{kind}_mtok") for kind in ("input", "output", "cache_read"))
        price = ListPrice(next(rates), next(rates), next(rates) or None)
        has_hour = keeps_an_hour and found.model_price.cache_write_1h_mtok
        price.model, price.write_rate = found.model, "cache_write_1h_mtok" if has_hour else "cache_write_mtok"
        return price
    return None


def _rate(rates: Any, key: str, input_tokens: int = 0, otherwise: Any = 0) -> float:
    """A rate may have tiers, which apply to the whole of a request with more input than their start."""
    rate = otherwise if getattr(rates, key) is None else getattr(rates, key)
    reached = [tier.price for tier in getattr(rate, "tiers", ()) if input_tokens > tier.start]
    return float(max([getattr(rate, "base", rate) or 0, *reached]))
