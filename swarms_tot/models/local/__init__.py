"""The embedded model: llama.cpp in this process, for names that start with "local/"."""

from swarms_tot.models.local.model import LocalModel

DEMO_MODEL = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
"""The model of `swarms-tot demo`."""

__all__ = ["DEMO_MODEL", "LocalModel"]
