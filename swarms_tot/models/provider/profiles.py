"""All that is known beforehand of providers and model families. The rest is learned from refusals."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal


@dataclass(frozen=True)
class Profile:
    """How one model is reached and asked. By default it speaks OpenAI's chat API, and takes every setting."""

    api: Literal["chat", "messages", "converse", "gemini"] = "chat"
    url: str = ""  # Where litellm does not say. It may name a variable of the environment.
    path: str = "/chat/completions"
    key_header: str = "authorization"
    key_variables: tuple[str, ...] = ()  # Besides <PROVIDER>_API_KEY.
    needs_key: bool = False
    is_cloud: bool = False  # Each account has its own address, so the environment's credentials go to any.
    priced_as: str = ""  # The provider's name in genai-prices, if it differs.
    lacks: tuple[str, ...] = ()  # Parts of a request that it is known to refuse or ignore.
    lacks_while_reasoning: tuple[str, ...] = ()
    reasoning: Literal["effort", "object", "budget", "adaptive"] = "effort"
    least_thinking: int = 0
    cap_name: str = "max_tokens"
    seed_name: str = "seed"
    thinks_unasked: bool = False
    default_cap: int | None = None  # Where the API needs one.
    call_id: str = ""  # The pattern of those that it takes, if it checks them.
    # How prompts get into its cache: all of them, or up to each `cache_control` or `prompt_cache_breakpoint`.
    caching: Literal["prefixes", "marks", "breakpoints", None] = None
    has_cache_key: bool = False
    hidden_tokens: int = 0  # Input that the provider adds to a request with tools, and bills.
    has_responses: bool = False
    needs_responses: bool = False


_SAMPLING = ("temperature", "top_p")
_OPENAI_ONLY = ("seed", "response_format", "presence_penalty", "frequency_penalty", "parallel_tool_calls")
_GEMINI = {"api": "gemini", "path": "/models/{model}:generateContent", "reasoning": "budget"}
_GEMINI_URL = "https://generativelanguage.googleapis.com/v1beta"
_NATIVE_CLAUDE = r"(anthropic/|(|bedrock|vertex_ai)/.*claude)"
_CLAUDE_5 = r".*claude-([a-z]+-[5-9](?!\d)|mythos)"
_OPENAI = r"(openai|azure)/"
_CORTEX_URL = "https://$SNOWFLAKE_ACCOUNT_ID.snowflakecomputing.com/api/v2/cortex/v1"

# Each row that matches the start of "provider/model" applies, in order. Tuples add up.
_TABLE: dict[str, dict[str, Any]] = {
    "openai/": {"url": "https://api.openai.com/v1"},
    "(openai|anthropic|gemini)/": {"needs_key": True},
    "azure/": {"key_header": "api-key", "key_variables": ("AZURE_OPENAI_API_KEY",)},
    "anthropic/": {"url": "https://api.anthropic.com", "path": "/v1/messages", "key_header": "x-api-key"},
    "anthropic/|vertex_ai/.*claude": {"api": "messages", "lacks": _OPENAI_ONLY},
    "gemini/": {"url": _GEMINI_URL, "key_header": "x-goog-api-key", "key_variables": ("GOOGLE_API_KEY",)},
    r"gemini/|vertex_ai/(.*gemini|\d+$)": _GEMINI,
    "vertex_ai/": {"path": "/endpoints/openapi/chat/completions"},
    "vertex_ai/.*claude": {"path": "/publishers/anthropic/models/{model}:rawPredict"},
    "vertex_ai/.*gemini": {"path": "/publishers/google/models/{model}:generateContent"},
    r"vertex_ai/\d+$": {"path": "/endpoints/{model}:generateContent"},
    "bedrock/": {"api": "converse", "priced_as": "aws", "lacks": _OPENAI_ONLY, "call_id": "[a-zA-Z0-9_-]{1,64}"},
    # Such a name hides its model, and those that take a thinking budget are the most common.
    "bedrock/.*application-inference-profile": {"reasoning": "budget", "least_thinking": 1024},
    "sagemaker_chat/": {},
    "watsonx/": {"url": "$WATSONX_URL", "path": "/ml/v1/text/chat", "key_variables": ("WATSONX_APIKEY", "WX_API_KEY")},
    "(azure|azure_ai|bedrock|databricks|sagemaker_chat|vertex_ai|watsonx)/": {"is_cloud": True},
    # Ollama cannot force a tool, but does hold a reply to a schema.
    "ollama/": {"url": "http://localhost:11434", "path": "/v1/chat/completions", "lacks": ("tools", "files")},
    "openrouter/": {"url": "https://openrouter.ai/api/v1", "key_variables": ("OR_API_KEY",), "reasoning": "object"},
    "cohere(_chat)?/": {"url": "https://api.cohere.ai/compatibility/v1", "key_variables": ("COHERE_API_KEY",)},
    "huggingface/": {"url": "https://router.huggingface.co/v1", "key_variables": ("HF_TOKEN",)},
    "cometapi/": {"url": "https://api.cometapi.com/v1", "key_variables": ("COMETAPI_KEY",)},
    "(mistral|codestral)/": {"seed_name": "random_seed", "priced_as": "mistral", "lacks": ("irregular turns",)},
    ".*(mistral|mixtral|codestral|devstral|magistral)": {"call_id": "[a-zA-Z0-9]{9}"},
    "deepseek/": {"lacks": ("response_format", "files", "a turn with no reasoning")},
    "deepseek/deepseek-(reasoner|v[4-9])": {"lacks": ("tool_choice",)},
    "fireworks_ai/": {"priced_as": "fireworks"},
    "snowflake/": {"url": _CORTEX_URL, "key_variables": ("SNOWFLAKE_JWT",)},
    "cloudflare/": {"url": "https://api.cloudflare.com/client/v4/accounts/$CLOUDFLARE_ACCOUNT_ID/ai/v1"},
    "gradient_ai/": {"url": "https://inference.do-ai.run", "path": "/v1/chat/completions"},
    "(custom_openai|openai_like|aiohttp_openai|datarobot)/": {},
    r"azure/|(?!ollama).*/(gpt-\d|o\d(-|$)|gemini-)|(deepseek|xai|moonshot)/": {"caching": "prefixes"},
    _OPENAI: {"has_cache_key": True},
    _OPENAI + r"(gpt-\d|o\d(-|$))": {"call_id": ".{1,40}"},
    _OPENAI + r"(gpt-[5-9]|o\d(-|$))(?!.*chat)": {"has_responses": True},
    _OPENAI + r"(gpt-(5(-|$)|5\.[5-9]|[6-9])|o\d(-|$))(?!.*chat)": {"thinks_unasked": True},
    # Chat takes their tools only with reasoning turned off.
    _OPENAI + r"gpt-(5\.[6-9]|[6-9])(?!.*chat)": {"caching": "breakpoints", "needs_responses": True},
    r"(.*/)(gpt-[5-9]|o\d(-|$))": {"cap_name": "max_completion_tokens"},
    _OPENAI + r"(gpt-[56]|o\d(-|$))": {"lacks": ("thinking",), "lacks_while_reasoning": (*_SAMPLING, "stop")},
    _OPENAI + r"(gpt-5(?!-chat)(-|$)|o\d(-|$))": {"lacks": (*_SAMPLING, "stop")},
    _OPENAI + r"((gpt-\d|o\d).*-(pro|codex|deep-research)\b|codex-|computer-use)": {"needs_responses": True},
    ".*claude|anthropic/": {"caching": "marks", "lacks_while_reasoning": (*_SAMPLING, "tool_choice")},
    ".*claude": {"hidden_tokens": 550, "lacks": ("response_format",)},
    # From version 5 on they think unasked. A forced call would skip that, and the later ones refuse it.
    _CLAUDE_5: {"thinks_unasked": True, "lacks": ("tool_choice",)},
    _NATIVE_CLAUDE: {"reasoning": "budget", "least_thinking": 1024, "call_id": "[a-zA-Z0-9_-]{1,64}"},
    f"(?={_NATIVE_CLAUDE})": {"default_cap": 4096},
    f"(?={_NATIVE_CLAUDE}).*claude-(?!3|v?2|instant)": {"default_cap": 32_000},
    f"(?={_NATIVE_CLAUDE}){_CLAUDE_5}": {"default_cap": 64_000},
    rf"(?={_NATIVE_CLAUDE}).*claude-([a-z]+-(4[.-][7-9]|[5-9])(?!\d)|mythos)": {"reasoning": "adaptive"},
    r".*claude-((opus-4[.-][78]|[a-z]+-5)(?!\d)|mythos)": {"lacks": _SAMPLING},
}


@lru_cache(maxsize=1024)
def profile_of(provider: str, model: str) -> Profile:
    facts: dict[str, Any] = {}
    for pattern, row in _TABLE.items():
        if re.match(pattern, f"{provider}/{model}", re.I):
            facts |= {key: facts.get(key, ()) + fact if isinstance(fact, tuple) else fact for key, fact in row.items()}
    return Profile(**facts)


def is_in_table(provider: str) -> bool:
    return any(re.match(pattern, f"{provider}/") for pattern in _TABLE)
