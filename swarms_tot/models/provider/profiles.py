"""All that is known beforehand of providers and model families. The rest is learned from refusals."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal


@dataclass(frozen=True)
class Profile:
    """How one model is reached and asked. By default it speaks OpenAI's chat API, and takes every setting."""

    protocol: Literal["openai", "anthropic", "gemini", "bedrock"] = "openai"
    """The form of request, under litellm's name for it."""
    url: str | None = None
    """The provider's address, where litellm does not say."""
    path: str = "/chat/completions"
    """What follows the address."""
    key_header: str = "authorization"
    """The header that carries the key."""
    key_variable: str = ""
    """Where else the key may be, besides <PROVIDER>_API_KEY."""
    needs_key: bool = False
    """Whether a request to `url` without a key is sure to fail."""
    is_cloud: bool = False
    """Each account has an address of its own, so credentials in the environment go to whichever is named."""
    priced_as: str | None = None
    """The provider's name in genai-prices, if it differs."""
    lacks: tuple[str, ...] = ()
    """Parts of a request that it is known to refuse or ignore."""
    lacks_while_reasoning: tuple[str, ...] = ()
    """More of those, once it is asked to reason."""
    reasoning: Literal["effort", "object", "budget", "adaptive"] = "effort"
    """`reasoning_effort`; OpenRouter's `reasoning`; `thinking` with a budget; or with `output_config.effort`."""
    least_thinking: int = 0
    """The smallest thinking budget that it takes."""
    cap_name: str = "max_tokens"
    """The output cap's name."""
    seed_name: str = "seed"
    """The seed's name."""
    caching: Literal["marks", "hints", None] = None
    """Whether the prompt's cache is steered by `cache_control` marks, or by `prompt_cache_key`."""
    hidden_tokens: int = 0
    """Input that the provider adds to a request with tools, and bills."""
    needs_responses: bool = False
    """Whether it is served only by OpenAI's Responses API."""


_SAMPLING = ("temperature", "top_p")
_OPENAI_ONLY = ("seed", "response_format", "$ref", "presence_penalty", "frequency_penalty", "parallel_tool_calls")
_GEMINI = {"protocol": "gemini", "path": "/models/{model}:generateContent", "reasoning": "budget", "lacks": ("$ref",)}
_GEMINI_URL = "https://generativelanguage.googleapis.com/v1beta"
_NATIVE_CLAUDE = r"(anthropic/|(|bedrock|vertex_ai)/.*claude)"
_OPENAI = r"(openai|azure)/"
NOT_CHAT = r"(gpt-\d|o\d).*-(pro|codex|deep-research)\b|codex-|computer-use"

# Each row that matches the start of "provider/model" applies, in order. Tuples add up.
_TABLE: dict[str, dict[str, Any]] = {
    "openai/": {"url": "https://api.openai.com/v1"},
    "(openai|anthropic|gemini)/": {"needs_key": True},
    "azure/": {"key_header": "api-key", "key_variable": "AZURE_OPENAI_API_KEY"},
    "anthropic/": {"url": "https://api.anthropic.com", "path": "/v1/messages", "key_header": "x-api-key"},
    "anthropic/|vertex_ai/.*claude": {"protocol": "anthropic", "lacks": _OPENAI_ONLY},
    "gemini/": {"url": _GEMINI_URL, "key_header": "x-goog-api-key", "key_variable": "GOOGLE_API_KEY"},
    r"gemini/|vertex_ai/(.*gemini|\d+$)": _GEMINI,
    "bedrock/": {"protocol": "bedrock", "priced_as": "aws", "lacks": _OPENAI_ONLY},
    "(azure|azure_ai|bedrock|databricks|vertex_ai)/": {"is_cloud": True},
    # Ollama cannot force a tool, but does hold a reply to a schema.
    "ollama/": {"url": "http://localhost:11434", "path": "/v1/chat/completions", "lacks": ("tools",)},
    "openrouter/": {"url": "https://openrouter.ai/api/v1", "key_variable": "OR_API_KEY", "reasoning": "object"},
    "cohere(_chat)?/": {"url": "https://api.cohere.ai/compatibility/v1", "key_variable": "COHERE_API_KEY"},
    "huggingface/": {"url": "https://router.huggingface.co/v1", "key_variable": "HF_TOKEN"},
    "cometapi/": {"url": "https://api.cometapi.com/v1", "key_variable": "COMETAPI_KEY"},
    "(mistral|codestral)/": {"seed_name": "random_seed", "priced_as": "mistral"},
    "fireworks_ai/": {"priced_as": "fireworks"},
    "(custom_openai|datarobot)/": {},
    _OPENAI: {"caching": "hints"},
    r"(.*/)(gpt-[5-9]|o\d(-|$))": {"cap_name": "max_completion_tokens"},
    _OPENAI + r"(gpt-[56]|o\d(-|$))": {"lacks": ("thinking",), "lacks_while_reasoning": (*_SAMPLING, "stop")},
    _OPENAI + r"(gpt-5(?!-chat)(-|$)|o\d(-|$))": {"lacks": (*_SAMPLING, "stop")},
    _OPENAI + f"({NOT_CHAT})": {"needs_responses": True},
    ".*claude|anthropic/": {"caching": "marks", "lacks_while_reasoning": (*_SAMPLING, "tool_choice")},
    ".*claude": {"hidden_tokens": 550},
    _NATIVE_CLAUDE: {"reasoning": "budget", "least_thinking": 1024},
    rf"(?={_NATIVE_CLAUDE}).*claude-([a-z]+-(4[.-][7-9]|[5-9])(?!\d)|mythos)": {"reasoning": "adaptive"},
    r".*claude-((opus-4[.-][78]|[a-z]+-5)(?!\d)|mythos)": {"lacks": _SAMPLING},
}


@lru_cache(maxsize=1024)
def profile_of(provider: str, model: str) -> Profile:
    """What the table says of a model."""
    facts: dict[str, Any] = {}
    for pattern, row in _TABLE.items():
        if re.match(pattern, f"{provider}/{model}", re.I):
            facts |= {key: facts.get(key, ()) + fact if isinstance(fact, tuple) else fact for key, fact in row.items()}
    return Profile(**facts)


def is_in_table(provider: str) -> bool:
    """Whether the table says how this provider is reached."""
    return any(re.match(pattern, f"{provider}/") for pattern in _TABLE)
