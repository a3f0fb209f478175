"""Where a model is, and how it is asked. Plain data, whose reprs hold no secret."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

# Enough to tell "groq/llama3" from "meta-llama/Llama-3" without importing litellm.
_PROVIDERS = frozenset(
    """ai21 ai21_chat anthropic anyscale azure azure_ai baseten bedrock cerebras cloudflare codestral cohere
    cohere_chat custom_openai dashscope databricks deepinfra deepseek featherless_ai fireworks_ai friendliai
    gemini github github_copilot groq hosted_vllm huggingface hyperbolic lambda_ai litellm_proxy llamafile
    lm_studio meta_llama mistral moonshot nebius novita nscale nvidia_nim oci ollama openai openrouter
    perplexity replicate sagemaker sagemaker_chat sambanova snowflake together_ai vercel_ai_gateway vertex_ai
    volcengine watsonx xai""".split()  # noqa: SIM905
)


def split(name: str) -> tuple[str, str]:
    """The provider that a model's name points to, or "" if the name alone does not say, and its name there."""
    prefix, slash, rest = name.replace("ollama_chat/", "ollama/").partition("/")
    if slash:
        return (prefix, rest) if prefix in _PROVIDERS else ("", name)
    if re.match(r"gpt-\d|chatgpt-|o\d(-|$)|ft:", name):
        return "openai", name
    return "anthropic" if name.startswith("claude-") else "", name


def without_api(model: str) -> str:
    """A model's name at its provider, less the prefix by which litellm chooses among that provider's APIs."""
    return re.sub(r"^(responses|converse|invoke)/", "", model)


@dataclass(frozen=True, repr=False)
class Access:
    """All that belongs to one endpoint, and must reach no other."""

    base_url: str | None = None
    api_key: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    arguments: Mapping[str, Any] = field(default_factory=dict)  # For litellm, such as `api_version`.
    tls: bool | str = True
    ambient_key: bool = True  # Whether the provider's key from the environment may be sent there.

    def url_for(self, provider: str) -> str | None:
        return self.base_url or os.getenv(f"{provider.upper()}_BASE_URL") or os.getenv(f"{provider.upper()}_API_BASE")


@dataclass(frozen=True)
class Tuning:
    """What any provider may be told."""

    sampling: Mapping[str, Any] = field(default_factory=dict)  # Under OpenAI's names: `top_p`, `seed` and so on.
    max_tokens: int | None = None
    timeout: float | None = None
    caching: Mapping[str, Any] | None = field(default_factory=dict)
    """swarms' `cache_config`, with "asked" if `prompt_caching` is True. None if that is False."""


def public_url(url: str) -> str:
    """The address without the parts that can hold credentials."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")
