"""Models that a provider serves. Only `bridge` and `target` import litellm, and they are loaded on first use."""

from swarms_tot.models.provider.model import ProviderModel
from swarms_tot.models.provider.setup import Access, Tuning, split

__all__ = ["Access", "ProviderModel", "Tuning", "split"]
