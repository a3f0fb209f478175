"""From what the user names as a model, with `agent_kwargs`, to the models that serve a role."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from swarms_tot.errors import SettingsError
from swarms_tot.models.agent_kwargs import HONOURED, AgentKwargs, Values, tls_of
from swarms_tot.models.base import Model, ModelSpec, Price
from swarms_tot.models.local import DEMO_MODEL, LocalModel
from swarms_tot.models.provider.access import Access, split
from swarms_tot.models.provider.model import ProviderModel
from swarms_tot.models.runner import RunnerModel


@dataclass(frozen=True)
class Route:
    """The models that serve one role."""

    models: tuple[Model, ...]
    """The model, then those to fall back on."""
    retries: int
    """How often a failed request is sent again to the same model."""
    system_prompt: str | None
    """In place of the agent's."""
    rules: str | None
    """Added to the system prompt."""


def resolve(
    choice: str | Model | ModelSpec | object, agent_kwargs: Mapping[str, Any], *, primary: str | None = None
) -> Route:
    """The model and its fallbacks. This is cheap, and imports no provider's library.

    Args:
        primary: The name of the agent's own model, to which the key, address and headers in `agent_kwargs`
            belong, and which `llm` replaces. By default it is `choice`.
    """
    values = Values({key: value for key, value in agent_kwargs.items() if key in HONOURED})
    settings = AgentKwargs(values)
    if primary is None:
        primary = choice.name if isinstance(choice, ModelSpec) else choice if isinstance(choice, str) else None

    models: list[Model] = []
    seen: list[object] = []
    for one in (choice, *settings.fallbacks):
        if settings.llm is not None and isinstance(one, str) and one == primary:
            one = settings.llm
        if one not in seen:  # swarms has users list the primary among its fallbacks.
            seen.append(one)
            models.append(_model(one, settings, primary))
    system_prompt = choice.system_prompt if isinstance(choice, ModelSpec) else None
    return Route(tuple(models), settings.retries, system_prompt, settings.rules)


def _model(choice: Any, settings: AgentKwargs, primary: str | None) -> Model:
    if isinstance(choice, Model):
        return choice
    if isinstance(choice, str | ModelSpec):
        return _named(ModelSpec(choice) if isinstance(choice, str) else choice, settings, primary)
    if isinstance(choice, type):
        raise SettingsError(f"{choice.__name__} is a class. Pass an instance of it as the model.")
    if callable(getattr(choice, "run", None)) or callable(choice):
        return RunnerModel(choice)
    raise SettingsError(
        f"A model cannot be of type {type(choice).__name__}. "
        "Pass a name, a ModelSpec, a Model, or an object with run(task)."
    )


def _named(spec: ModelSpec, settings: AgentKwargs, primary: str | None) -> Model:
    if not isinstance(spec.name, str) or not spec.name.strip() or not spec.name.isprintable():
        raise SettingsError("A model's name must be a string such as 'gpt-5.4' or 'ollama/qwen3'.")
    own = Values(vars(spec)).check(f"the ModelSpec of {spec.name}")
    name, tuning = spec.name.strip(), settings.tuning
    # A server's model may be called "local" too.
    if name.startswith("local/") or (name == "local" and not (spec.base_url or settings.access.base_url)):
        return LocalModel(
            DEMO_MODEL if name == "local" else name,
            max_tokens=tuning.max_tokens,
            top_p=tuning.sampling.get("top_p"),
            seed=tuning.sampling.get("seed"),
        )

    access = settings.access
    url = own.get("base_url", "").strip()
    if url and url.rstrip("/") != (access.base_url or "").rstrip("/"):
        version = {key: value for key, value in access.arguments.items() if key == "api_version"}
        access = Access(url, arguments=version if split(name)[0] == "azure" else {}, ambient_key=False)
    elif not url and not _is_served_beside(name, (primary or name).strip(), access):
        access = Access()
    elif settings.provider and not name.startswith(f"{settings.provider}/"):
        name = f"{settings.provider}/{name}"
    if "api_key" in own:
        access = replace(access, api_key=own["api_key"].strip())
    # A spec's True may be meant or be the default, so it takes over a CA bundle but never an opt-out.
    if spec.tls is not True or (access.tls is False and spec != ModelSpec(spec.name)):
        access = replace(access, tls=tls_of(own.get("tls", True)))
    if split(name)[0] == "ollama" and (ignored := access.arguments.keys() & {"num_ctx", "keep_alive"}):
        raise SettingsError(
            f"Ollama's chat completions API has no {min(ignored)}. "
            "Set it on the server, with OLLAMA_CONTEXT_LENGTH or OLLAMA_KEEP_ALIVE."
        )
    return ProviderModel(name, access, tuning, Price(*own["price"]) if "price" in own else None)


def _is_served_beside(name: str, primary: str, access: Access) -> bool:
    """Whether the model is at the primary's endpoint, and so may have its key."""
    provider = split(name)[0]
    if name == primary:
        return True
    if access.base_url:
        return provider in ("", split(primary)[0] or "openai")
    return bool(provider) and provider == split(primary)[0]
