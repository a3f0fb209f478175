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
    keeps_an_hour: bool
    """Whether cache writes are of the dearer kind."""

    def of(self, usage: Usage) -> float:
        import genai_prices

        cached = min(usage.cached_tokens, usage.input_tokens)
        written = min(usage.cache_write_tokens, usage.input_tokens - cached)
        counts = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
        counts |= {"cache_read_tokens": cached, "cache_write_tokens": written}
        counts |= {"cache_write_1h_tokens": written} if self.keeps_an_hour else {}
        return float(self.model.get_prices(datetime.now(UTC)).calc_price(genai_prices.Usage(**counts))["total_price"])

    def worst(self, input_tokens: int) -> Price:
        # Some rates change with the hour, and the reply is priced when it arrives.
        lists = [self.model.get_prices(datetime.now(UTC) + timedelta(minutes=later)) for later in (0, 15)]

        def highest(*keys: str) -> float:
            return max(_rate(getattr(prices, key), input_tokens) for prices in lists for key in keys)

        writes = "cache_write_1h_mtok" if self.keeps_an_hour else "cache_write_mtok"
        fee = highest("requests_kcount") * 1000 / max(input_tokens, 1)
        return Price(highest("input_mtok", writes) + fee, highest("output_mtok"))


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
        rates = found.model_price
        cached = None if rates.cache_read_mtok is None else _rate(rates.cache_read_mtok)
        price = ListPrice(_rate(rates.input_mtok), _rate(rates.output_mtok), cached)
        price.model, price.keeps_an_hour = found.model, keeps_an_hour
        return price
    return None


def _rate(rate: Any, input_tokens: int = 0) -> float:
    """A rate may have tiers, which apply to the whole of a request with more input than their start."""
    reached = [tier.price for tier in getattr(rate, "tiers", ()) if input_tokens > tier.start]
    return float(max([getattr(rate, "base", rate) or 0, *reached]))
