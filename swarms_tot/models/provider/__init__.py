"""Models that a provider serves. litellm writes and reads each protocol, over a client of ours.

Only `bridge` and `target` import litellm, and they are loaded on first use.
"""

from swarms_tot.models.provider.model import ProviderModel
from swarms_tot.models.provider.setup import Access, Tuning, provider_of

__all__ = ["Access", "ProviderModel", "Tuning", "provider_of"]
