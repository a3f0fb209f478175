"""Which provider serves a model, at what address, and with which credentials."""

import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import litellm

from swarms_tot.errors import AuthenticationError, ModelError, ModelNotFoundError, needs_extra
from swarms_tot.models.provider.profiles import NOT_CHAT, Profile, is_in_table, profile_of
from swarms_tot.models.provider.setup import Access, split

_NO_KEY = "none"
# litellm puts each argument that it does not expect into the request's body.
_CREDENTIAL = re.compile(r"^(aws|azure|vertex)_|^(api_version|token)$|secret|passw|credential|api_?key|_token$")
_FOR_AWS = re.compile(r"aws_(.*_(id|name|endpoint)|secret_access_key|(session|web_identity)_token)$")


@dataclass(frozen=True, repr=False)
class Target:
    """Where requests for one model go."""

    model: str
    profile: Profile
    url: str | None
    """In full. None for Bedrock's own, which litellm works out."""
    key: str | None
    arguments: dict[str, Any]
    """What litellm is given of the user's `llm_args`."""
    is_chat: bool = True
    """False for a name that litellm would send to the Responses API, wherever it is served."""
    token: Callable[[], str] | None = None
    """Gives a fresh bearer token, in place of the key. It may block."""


def locate(name: str, access: Access) -> Target:
    """This may block, and raises for what is sure to fail."""
    provider, named = _split(name, access)
    model = re.sub(r"^(responses|converse|invoke)/", "", named)
    profile = profile_of(provider, model)
    if not is_in_table(provider) and provider not in litellm.openai_compatible_providers:
        raise ModelError(
            f"{name} is not asked, as litellm would reach {provider} over a connection of its own, unchecked and "
            "uncounted. Use an OpenAI-compatible address with llm_base_url, or pass a Model of your own."
        )
    base = access.url_for(provider) or litellm.api_base
    key = access.api_key or (None if access.ambient_key or profile.is_cloud else _NO_KEY)
    key = key or (os.getenv(f"{provider.upper()}_API_KEY") or os.getenv(profile.key_variable, "")).strip()
    if not profile.url and not profile.is_cloud:
        _, _, found, base = litellm.get_llm_provider(f"{provider}/{model}", api_base=base, api_key=key or None)
        key = key or found
    if provider not in ("bedrock", "vertex_ai", "ollama"):
        key = key or getattr(litellm, f"{provider}_key", None) or litellm.api_key
    if profile.needs_key and not (key or base):
        raise AuthenticationError(
            f"{name} needs a key. Set {provider.upper()}_API_KEY, or pass llm_api_key, or api_key in a ModelSpec."
        )
    if provider == "openai" and not base:
        profile = replace(profile, cap_name="max_completion_tokens")
    if provider == "fireworks_ai" and not model.startswith("accounts/"):
        model = f"accounts/fireworks/models/{model}"

    given = access.arguments
    plain = {argument: value for argument, value in given.items() if not _CREDENTIAL.search(argument)}
    is_chat = not re.match(NOT_CHAT, model) and litellm.model_cost.get(model, {}).get("mode") != "responses"
    if named.startswith("responses/") or (provider == "openai" and not is_chat):
        profile = replace(profile, needs_responses=True)
    target = Target(model, profile, base, key or None, plain, is_chat)
    if provider == "bedrock":
        with needs_extra("bedrock"):
            import_module("boto3")
        return replace(target, arguments=plain | {a: value for a, value in given.items() if _FOR_AWS.match(a)})
    if provider == "vertex_ai":
        return _on_vertex(target, given)
    if not (base := base or profile.url):
        raise ModelError(f"{name} has no address. Set {provider.upper()}_API_BASE, or pass llm_base_url.")
    if provider.startswith("azure"):
        return _on_azure(target, given, provider)
    return replace(target, url=_joined(base, profile.path.format(model=model)), key=key or _NO_KEY)


def _split(name: str, access: Access) -> tuple[str, str]:
    provider, model = split(name)
    prefix, slash, rest = name.partition("/")
    if not provider and slash and prefix in litellm.provider_list:
        provider, model = prefix, rest
    if not provider and not access.base_url:
        try:
            model, provider, _, _ = litellm.get_llm_provider(name)
        except Exception:
            raise ModelNotFoundError(
                f"No provider is known for the model {name!r}. Put the provider first, as in "
                f"'openai/{name}' or 'ollama/{name}', or set llm_base_url."
            ) from None
    return provider.removesuffix("_beta") or "openai", model


def _on_azure(target: Target, given: Mapping[str, Any], provider: str) -> Target:
    """An address that ends in /openai/v1 is OpenAI's API as it stands. Older ones name the deployment and version."""
    fixed = given.get("azure_ad_token") or os.getenv("AZURE_AD_TOKEN")
    token = given.get("azure_ad_token_provider") or ((lambda: fixed) if fixed else None)
    if not (target.key or token):
        raise AuthenticationError(f"Azure needs a key. Set {provider.upper()}_API_KEY, or pass llm_api_key.")
    url, path = target.url or "", "/chat/completions"
    if "/openai/v1" in url:
        return replace(target, url=_joined(url, path), token=token)
    if provider == "azure" and "/openai/deployments/" not in url:
        path = f"/openai/deployments/{target.model}{path}"
    elif ".services.ai.azure.com" in url and "/openai/" not in url:
        path = f"/models{path}"
    if "api-version=" not in url and (provider == "azure" or "api_version" in given):
        version = given.get("api_version") or litellm.api_version or os.getenv("AZURE_API_VERSION")
        url += f"{'&' if '?' in url else '?'}api-version={version or litellm.AZURE_DEFAULT_API_VERSION}"
    return replace(target, url=_joined(url, path), token=token)


def _on_vertex(target: Target, given: Mapping[str, Any]) -> Target:
    """Signs in with google-auth alone: for Claude, litellm would need the whole of Google's AI platform."""
    with needs_extra("vertex"):
        import google.auth
        from google.auth.transport.requests import Request

    def setting(name: str) -> Any:
        named = given.get(f"vertex_{name}") or given.get(f"vertex_ai_{name}")
        return named or os.getenv(f"VERTEXAI_{name.upper()}") or os.getenv(f"VERTEX_{name.upper()}")

    account, scopes = setting("credentials"), ["https://www.googleapis.com/auth/cloud-platform"]
    if isinstance(account, str | os.PathLike):
        account = json.loads(Path(account).read_bytes() if os.path.isfile(account) else str(account))
    load: Any = google.auth.load_credentials_from_dict
    credentials, project = load(account, scopes) if account else google.auth.default(scopes)

    def token() -> str:
        if not credentials.valid:
            credentials.refresh(Request())
        return str(credentials.token)

    location = setting("location") or "us-central1"
    base = target.url or f"https://{location}-aiplatform.googleapis.com".replace("//global-", "//")
    route = {
        "gemini": f"{'endpoints' if target.model.isdigit() else 'publishers/google/models'}/{{}}:generateContent",
        "anthropic": "publishers/anthropic/models/{}:rawPredict",
    }.get(target.profile.protocol, "endpoints/openapi/chat/completions")
    path = f"/v1/projects/{setting('project') or project}/locations/{location}/{route.format(target.model)}"
    return replace(target, url=_joined(base, f":{route.split(':')[-1]}" if "/models/" in base else path), token=token)


def _joined(base: str, path: str) -> str:
    """`base` with `path`, less any start of `path` that it already ends in. Its query is kept."""
    address, mark, query = base.partition("?")
    address = address.rstrip("/")
    overlap = max(size for size in range(len(path) + 1) if address.endswith(path[:size]))
    return address + path[overlap:] + mark + query
