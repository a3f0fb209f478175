"""Which model, agent or function the settings put in each role."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from swarms_tot.models.base import ModelSpec
from swarms_tot.models.resolve import Route, resolve
from swarms_tot.models.runner import is_agent
from swarms_tot.roles.program import CommandAgent
from swarms_tot.settings import DEFAULT_MODEL, Declared
from swarms_tot.strategies import Writer


def writer_choices(settings: Declared) -> dict[str, tuple[Any, bool]]:
    """Each writer under the name of its route, and whether it is a model and not code."""
    if settings.generator is not None:
        found = [(one, is_agent(one)) for one in _listed(settings.generator)]
    else:
        found = [(one, True) for one in _listed(_first(settings.generator_model, _shared_model(settings)))]
    return {f"generator {number}".removesuffix(" 1"): one for number, one in enumerate(found, 1)}


def model_writes(settings: Declared) -> bool:
    return any(is_model for _, is_model in writer_choices(settings).values())


def has_judge(settings: Declared) -> bool:
    """Where only code writes, the default model is not called on unless something asks for it: it may have no key."""
    named = settings.evaluator, settings.evaluator_model, settings.review, settings.rubric, settings.evaluation_criteria
    has_model = model_writes(settings) or bool(settings.agent_kwargs) or _shared_model(settings) != DEFAULT_MODEL
    return settings.evaluation_strategy != "none" and (has_model or any(one is not None for one in named))


def program_writes(settings: Declared) -> bool:
    return any(isinstance(one, CommandAgent) for one in _listed(settings.generator))


def samples_differ(settings: Declared) -> bool:
    """An agent, or another object with `run`, has its own temperature, and a seed that cannot be changed as ours is."""

    def repeats_itself(model: Any) -> bool:
        if not hasattr(model, "run"):
            sent = _llm_args((settings.agent_kwargs or {}).get("llm_args"))
            return bool(sent.get("temperature", settings.temperature) == 0)
        own = _llm_args(getattr(model, "llm_args", None))
        return "seed" in own or own.get("temperature", getattr(model, "temperature", None)) == 0

    return not any(repeats_itself(choice) for choice, is_model in writer_choices(settings).values() if is_model)


def _llm_args(given: Any) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value is not None} if isinstance(given, Mapping) else {}


def writers(settings: Declared) -> tuple[Writer, ...]:
    """The writers as a strategy knows them. Each has a name of its own."""
    choices, found, seen = writer_choices(settings).values(), [], Counter[str]()
    for choice, is_model in choices:
        price = None
        if is_model:
            model = _route(settings, choice).models[0]
            name, price = model.name, model.price if len(choices) > 1 else None
        else:
            function = choice.func if isinstance(choice, partial) else choice
            name = str(getattr(function, "__name__", type(function).__name__))
        seen[name] += 1
        found.append(
            Writer(name if seen[name] == 1 else f"{name} ({seen[name]})", price and price.input + price.output)
        )
    return tuple(found)


def wants_an_answerer(settings: Declared) -> bool:
    """Whether anything but an evaluator brings in a model to write the answer from the steps."""
    asked_for = settings.escalate or settings.synthesize or settings.answer_model is not None
    return asked_for or bool(_working_models(settings, model_rates=False))


def answering_model(settings: Declared, model_rates: bool) -> Any:
    working, shared = list(_working_models(settings, model_rates).values()), _shared_model(settings)
    # With only agents in the roles, nobody chose the default model, and there may be no key for it.
    unchosen = all(map(is_agent, working)) or isinstance(settings.generator_model, list | tuple)
    return _first(settings.answer_model, working[0] if working and unchosen and shared == DEFAULT_MODEL else shared)


def judge_of_changes(settings: Declared) -> Route | None:
    """The model that is shown a change which no test can judge. None, if the user has chosen no model at all."""
    writers = [choice for choice, is_model in writer_choices(settings).values() if is_model]
    shared = _shared_model(settings)
    fallback = (
        _listed(shared)[0] if shared != DEFAULT_MODEL else next(iter(writers), shared if has_judge(settings) else None)
    )
    chosen = [one for one in (settings.evaluator, settings.evaluator_model, fallback) if one is not None]
    return _route(settings, chosen[0]) if chosen else None


def routes(settings: Declared, model_rates: bool, whole_answers: bool) -> dict[str, Route]:
    choices = _working_models(settings, model_rates)
    if settings.escalate or (not whole_answers and (choices or wants_an_answerer(settings))):
        choices["answer"] = answering_model(settings, model_rates)
    distinct = {id(choice): choice for choice in choices.values()}
    found = {key: _route(settings, choice) for key, choice in distinct.items()}
    return {role: found[id(choice)] for role, choice in choices.items()}


def _working_models(settings: Declared, model_rates: bool) -> dict[str, Any]:
    """By role, all but the one that writes the answer."""
    choices = {role: choice for role, (choice, is_model) in writer_choices(settings).items() if is_model}
    if model_rates:
        choices["evaluator"] = _first(settings.evaluator, settings.evaluator_model, _shared_model(settings))
    if settings.stages == "auto":
        planner = _first(choices.get("generator"), settings.generator_model, _shared_model(settings))
        choices["planner"] = _listed(planner)[0]
    return choices


def _route(settings: Declared, choice: Any) -> Route:
    own = settings.model.name if isinstance(settings.model, ModelSpec) else settings.model
    return resolve(choice, settings.agent_kwargs or {}, primary=own if isinstance(own, str) else settings.model_name)


def _shared_model(settings: Declared) -> Any:
    return _first(settings.model, (settings.agent_kwargs or {}).get("llm"), settings.model_name)


def _listed(choice: Any) -> list[Any]:
    return list(choice) if isinstance(choice, list | tuple) else [choice]


def _first(*choices: Any) -> Any:
    return next(choice for choice in choices if choice is not None)
