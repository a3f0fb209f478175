"""Models that a provider serves. litellm is imported only when it is first needed."""

from swarms_tot.models.provider.model import ProviderModel
from swarms_tot.models.provider.setup import Access, Tuning, split

__all__ = ["Access", "ProviderModel", "Tuning", "split"]
