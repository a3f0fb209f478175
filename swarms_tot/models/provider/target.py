"""Which provider serves a model, at what address and with which credentials, and the way there."""

import json
import logging
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx
import litellm

from swarms_tot.errors import AuthenticationError, ModelError, ModelNotFoundError, QuotaError, needs_extra
from swarms_tot.models.provider import apis, transport
from swarms_tot.models.provider.access import Access, split, without_api
from swarms_tot.models.provider.exchange import Exchange, at
from swarms_tot.models.provider.profiles import is_in_table, profile_of
from swarms_tot.models.turns import attachments
from swarms_tot.threads import in_thread

_NO_KEY = "none"
# Every other argument that is not litellm's own goes into the request's body.
_CREDENTIAL = re.compile(
    r"^(aws|azure|vertex|vertexai|sagemaker|watsonx|wx)_|^(token|organization)$|secret|passw|credential|api_?key|_token$"
)

_signing = ContextVar("signing", default=False)
for _name in ("LiteLLM", "botocore.auth"):  # At debug level these show credentials.
    logging.getLogger(_name).addFilter(lambda record: not _signing.get())


class Target:
    """Where requests for one model go. Working that out may block, and raises for what is sure to fail."""

    token: Callable[[], str] | None = None  # Gives a fresh bearer token, in place of the key. It may block.
    signer: Any = None  # litellm's, for AWS.

    def __init__(self, name: str, access: Access) -> None:
        provider, named = _split(name, access)
        self._access, self._destination = access, cache(transport.destination)
        self.model = model = without_api(named)
        self.profile = profile = profile_of(provider, model)
        if not is_in_table(provider) and provider not in litellm.openai_compatible_providers:
            raise ModelError(
                f"{name} is not asked, as requests to {provider} cannot be checked and counted. "
                "Use an OpenAI-compatible address with llm_base_url, or pass a Model of your own."
            )
        base = access.url_for(provider) or litellm.api_base
        key = access.api_key or (None if access.ambient_key or profile.is_cloud else _NO_KEY)
        key = key or _first_set(f"{provider.upper()}_API_KEY", *profile.key_variables)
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
            self.profile = replace(profile, cap_name="max_completion_tokens")
        is_listed = provider == "openai" and litellm.model_cost.get(model, {}).get("mode") == "responses"
        if is_listed or named.startswith("responses/"):
            self.profile = replace(self.profile, needs_responses=True)
        if provider == "fireworks_ai" and not model.startswith("accounts/"):
            self.model = f"accounts/fireworks/models/{model}"

        self.key, self.url, self._given = key or None, base or os.path.expandvars(profile.url), access.arguments
        names = [name for name in self._given if not (_CREDENTIAL.search(name) or name in litellm.all_litellm_params)]
        self.arguments = {name: self._given[name] for name in names if name != "extra_body"}
        self._headers = _account(access) if provider == "openai" else {}
        if provider in ("bedrock", "sagemaker_chat"):
            self._on_aws(provider)
        elif provider == "vertex_ai":
            self._on_vertex()
        elif not base and (not self.url or "$" in self.url):
            unset = re.search(r"\$(\w+)", self.url)
            variable = unset[1] if unset else f"{provider.upper()}_API_BASE"
            raise ModelError(f"{name} has no address. Set {variable}, or pass llm_base_url.")
        elif provider.startswith("azure"):
            self._on_azure(provider)
        else:
            self.url, self.key = _joined(self.url, profile.path.format(model=model)), key or _NO_KEY
        if provider == "watsonx":
            self._on_watsonx(access.tls)

    async def send(self, exchange: Exchange) -> None:
        """Raises `apis.Unsendable` for an attachment that the API has no form for."""
        exchange.secrets.add(self.key)
        exchange.secrets.add_url(self.url)
        exchange.url = _for_responses(self.url) if exchange.api == "responses" else self.url
        if litellm.max_budget and getattr(litellm, "_current_cost", 0) > litellm.max_budget:
            return exchange.fail(QuotaError, "litellm.max_budget is spent")
        body = await self._body(exchange)
        headers, content = {"Content-Type": "application/json", **(litellm.headers or {})}, json.dumps(body).encode()
        headers |= {"anthropic-version": "2023-06-01"} if exchange.api == "messages" else self._headers
        try:
            if self.signer:
                headers, content = await in_thread(self._signed, headers, body)
            else:
                name = "authorization" if self.token else self.profile.key_header
                key = await in_thread(self.token) if self.token else self.key or ""
                headers[name] = f"Bearer {key}" if name == "authorization" else key
        except Exception as error:
            return exchange.fail(AuthenticationError, f"signing in failed: {error}")
        headers = {name.lower(): value for name, value in (headers | dict(self._access.headers)).items()}
        return await transport.post(exchange, headers, content, self._access.tls, self._destination(exchange.url))

    async def _body(self, exchange: Exchange) -> dict[str, Any]:
        asked, extra = {**self.arguments, **exchange.asked}, self._given.get("extra_body", {})
        if exchange.api in ("gemini", "converse"):
            for image in (part["image_url"] for part in attachments(asked["messages"]) if "image_url" in part):
                if image["url"].startswith("http"):
                    image["url"] = await transport.download(image["url"])
        elif exchange.api == "messages" and self.token:  # Vertex AI, too, has the model in its address.
            asked["anthropic_version"] = "vertex-2023-10-16"
        else:
            asked["model"] = self.model
        if exchange.api == "messages" and (user := at(self._given.get("metadata"), "user_id")):
            asked["user"] = user
        body = apis.BODIES[exchange.api](asked)
        for name, value in extra.items():
            body[name] = body[name] | value if isinstance(value, dict) and isinstance(body.get(name), dict) else value
        return body

    def _on_aws(self, provider: str) -> None:
        with needs_extra("bedrock"):
            boto3 = import_module("boto3")
        self.model = self.arguments.pop("model_id", self.model)
        named = re.match(r"(?:arn:[\w-]+:\w+:)?([a-z]{2}(?:-[a-z]+)+-\d)[:/]", self.model)
        region = (
            self._given.get("aws_region_name") or (named and named[1]) or _first_set("AWS_REGION_NAME", "AWS_REGION")
        )
        self._region = region = region or boto3.Session().region_name or "us-west-2"
        model = quote(self.model.removeprefix(f"{region}/"), safe="")
        if provider == "bedrock":
            headers = {name.lower(): value for name, value in self._access.headers.items()}
            if betas := headers.get("anthropic-beta"):  # Bedrock reads them only in the body.
                self.arguments.setdefault("anthropic_beta", betas.replace(",", " ").split())
            if "amazon.nova" in self.model and "top_k" in self.arguments:
                self.arguments["inferenceConfig"] = {"topK": self.arguments.pop("top_k")}
            base = self.url or self._setting("aws_bedrock_runtime_endpoint")
            self.signer = litellm.AmazonInvokeConfig()
            self.url = _joined(base or f"https://bedrock-runtime.{region}.amazonaws.com", f"/model/{model}/converse")
        else:
            usual = f"https://runtime.sagemaker.{region}.amazonaws.com/endpoints/{model}/invocations"
            self.signer, self.url = litellm.SagemakerChatConfig(), self._given.get("sagemaker_base_url") or usual

    def _signed(self, headers: dict[str, str], body: dict[str, Any]) -> Any:
        _signing.set(True)
        credentials = {name: value for name, value in self._given.items() if name.startswith("aws_")}
        credentials["aws_region_name"] = self._region
        return self.signer.sign_request(headers, credentials, body, self.url, self.key, self.model)

    def _setting(self, *names: str) -> Any:
        """From `llm_args`, or else in capitals from the environment."""
        return next(filter(None, map(self._given.get, names)), None) or _first_set(*map(str.upper, names))

    def _on_azure(self, provider: str) -> None:
        """An address that ends in /openai/v1 is OpenAI's API. Older ones name the deployment and version."""
        url, path, fixed = self.url, "/chat/completions", self._setting("azure_ad_token")
        self.token = self._given.get("azure_ad_token_provider") or ((lambda: fixed) if fixed else None)
        if not (self.key or self.token):
            raise AuthenticationError(f"Azure needs a key. Set {provider.upper()}_API_KEY, or pass llm_api_key.")
        if provider == "azure" and not re.search("/openai/(v1|deployments/)", url):
            path = f"/openai/deployments/{self.model}{path}"
        elif ".services.ai.azure.com" in url and "/openai/" not in url:
            path = f"/models{path}"
        if not re.search("/openai/v1|api-version=", url) and (provider == "azure" or "api_version" in self._given):
            version = self._given.get("api_version") or litellm.api_version or os.getenv("AZURE_API_VERSION")
            url += f"{'&' if '?' in url else '?'}api-version={version or litellm.AZURE_DEFAULT_API_VERSION}"
        self.url = _joined(url, path)

    def _on_vertex(self) -> None:
        """Signs in with google-auth alone: for Claude, litellm would need the whole of Google's AI platform."""
        with needs_extra("vertex"):
            import google.auth
            from google.auth.transport.requests import Request

        account, project, location = (
            self._setting(f"vertexai_{name}", f"vertex_{name}", f"vertex_ai_{name}")
            for name in ("credentials", "project", "location")
        )
        if account and isinstance(account, str | os.PathLike):
            account = json.loads(Path(account).read_bytes() if os.path.isfile(account) else str(account))
        load: Any = google.auth.load_credentials_from_dict
        scopes, location = ["https://www.googleapis.com/auth/cloud-platform"], location or "us-central1"
        credentials, its_project = load(account, scopes) if account else google.auth.default(scopes)
        self.token = lambda: (credentials.valid or credentials.refresh(Request()), credentials.token)[1]
        base = self.url or f"https://{location}-aiplatform.googleapis.com".replace("//global-", "//")
        path = f"/v1/projects/{project or its_project}/locations/{location}{self.profile.path.format(model=self.model)}"
        self.url = _joined(base, f":{path.split(':')[-1]}" if "/models/" in base else path)

    def _on_watsonx(self, tls: bool | str) -> None:
        """The key buys a token that lasts an hour. litellm would ask for it over a connection that may be unchecked."""

        @lru_cache(maxsize=1)
        def bought(half_hour: float) -> str:
            url = os.getenv("WATSONX_IAM_URL") or "https://iam.cloud.ibm.com/identity/token"
            form = {"grant_type": "urn:ibm:params:oauth:grant-type:apikey", "apikey": self.key}
            return str(
                httpx.post(url, data=form, verify=transport.trust(tls)).raise_for_status().json()["access_token"]
            )

        fixed = self._given.get("token") or self._setting("watsonx_token")
        self.token = lambda: fixed or bought(time.time() // 1800)
        self.url += "" if "?" in self.url else f"?version={self._given.get('api_version', '2024-03-13')}"
        places = {name: self._setting(f"watsonx_{name}", f"wx_{name}") for name in ("project_id", "space_id")}
        self.arguments = {"model_id": self.model} | {name: id for name, id in places.items() if id} | self.arguments


def _account(access: Access) -> dict[str, str]:
    """The headers that say which of a key's organizations and projects OpenAI bills."""
    ambient = litellm.organization or _first_set("OPENAI_ORGANIZATION", "OPENAI_ORG_ID")
    found = {"OpenAI-Organization": ambient, "OpenAI-Project": _first_set("OPENAI_PROJECT_ID")}
    found = found if access.ambient_key else {}
    if given := access.arguments.get("organization"):
        found["OpenAI-Organization"] = given
    return {name: value for name, value in found.items() if value}


def _first_set(*variables: str) -> str:
    return next(filter(None, map(os.getenv, variables)), "").strip()


def _split(name: str, access: Access) -> tuple[str, str]:
    provider, model = split(name)
    prefix, slash, rest = name.partition("/")
    if not provider and slash and prefix in litellm.provider_list:
        provider, model = prefix, rest
    if not provider and not access.base_url:
        if name in litellm.model_list:  # Of any other name it would print a complaint.
            with suppress(litellm.BadRequestError):
                model, provider, _, _ = litellm.get_llm_provider(name)
        if not provider:
            raise ModelNotFoundError(
                f"No provider is known for the model {name!r}. Put the provider first, as in "
                f"'openai/{name}' or 'ollama/{name}', or set llm_base_url."
            )
    return provider.removesuffix("_beta") or "openai", model


def _for_responses(url: str) -> str:
    url, on_azure = re.subn(r"/deployments/[^/]+(?=/chat/completions)", "/v1", url)
    url = re.sub(r"api-version=[^&]*&?", "", url).rstrip("?&") if on_azure else url
    return url.replace("/chat/completions", "/responses")


def _joined(base: str, path: str) -> str:
    """`base` with `path`, less any start of `path` that it already ends in. Its query is kept."""
    address, mark, query = base.partition("?")
    address = address.rstrip("/")
    overlap = max(size for size in range(len(path) + 1) if address.endswith(path[:size]))
    return address + path[overlap:] + mark + query
