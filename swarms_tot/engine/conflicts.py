"""Settings that are each valid, but cannot be used together."""

import os
from collections.abc import Iterator

from pydantic import BaseModel

from swarms_tot.engine.routing import program_writes
from swarms_tot.settings import Declared
from swarms_tot.strategies import STRATEGIES, Context, Strategy
from swarms_tot.workdir.workspace import is_command


def conflicts(settings: Declared, strategy: Strategy, context: Context) -> Iterator[tuple[object, str]]:
    """Whether each is the case, and what to say if so."""
    yield from _with_the_strategy(settings, strategy, context)
    schema, bar = settings.answer_schema, settings.good_enough
    unrated = settings.evaluation_strategy == "none" or (context.informed and settings.evaluator is None)
    yield not context.writers, "generator_model is an empty list. Name one or more models."
    yield settings.maximize and settings.minimize, "Give either maximize or minimize."
    yield (
        settings.evaluation_strategy == "none" and settings.evaluator is not None,
        'evaluation_strategy="none" would never call the evaluator. Leave out one of them.',
    )
    yield (
        context.objective and (settings.evaluator or settings.evaluator_model or settings.review),
        f"{context.objective} takes the place of ratings. Leave out evaluator, evaluator_model and review.",
    )
    yield (
        unrated
        and not context.checks
        and (strategy.needs_ratings(context) or settings.escalate)
        and not context.objective,
        'With evaluation_strategy="none" or a heuristic, nothing can tell a solution. Give a verifier or check_answer.',
    )
    yield (
        context.rates_solutions and unrated,
        'good_enough is a score, so it needs ratings. Leave out evaluation_strategy="none" and heuristic.',
    )
    yield (
        context.rates_solutions and not 0 <= (bar or 0) <= 1,
        f"good_enough is a score from 0 to 1, unless there is an objective to maximize or minimize; got {bar}.",
    )
    yield (
        settings.rubric and not strategy.revises and (not context.rate_calls or context.votes),
        'rubric needs a model to mark each step. Use evaluation_strategy="value" or "batch", and no code evaluator.',
    )
    yield (
        settings.n_evaluate_samples == "auto" and context.votes,
        'n_evaluate_samples="auto" confirms scores, and a vote gives none. Use evaluation_strategy="value" or "batch".',
    )
    yield (
        settings.tools and not context.ask_calls,
        "tools are offered to a model. A code generator can call them itself.",
    )
    yield (
        settings.workdir and not os.path.isdir(settings.workdir.path),
        f"workdir: {settings.workdir and settings.workdir.path} is not a folder.",
    )
    yield (
        settings.workdir and settings.synthesize,
        "synthesize writes one answer from several branches, and their files cannot be combined. Leave it out.",
    )
    is_program = program_writes(settings)
    yield is_program and not settings.workdir, "CommandAgent works in a copy of a folder. Name that with workdir."
    yield (
        is_program and not strategy.whole_answers,
        f'CommandAgent makes whole attempts, and {strategy.name} asks for steps. Give search_algorithm="best_of" or '
        '"refine".',
    )
    yield (
        is_program and settings.budget and settings.budget.usd is not None,
        "A budget of dollars cannot be kept, since what a CommandAgent spends is not known. Limit its runs with a "
        "budget of calls, and their cost with the agent's own flags.",
    )
    commands = [one for one in (settings.verifier, settings.check_answer) if is_command(one)]
    commands += [one.program for one in (settings.maximize, settings.minimize) if is_command(one)]  # type: ignore[union-attr]
    yield (
        settings.workdir and any(getattr(one, "file", None) for one in commands),
        "With a workdir the command checks the attempt's files, and the answer is only a summary. "
        "Leave out the command's file.",
    )
    yield (
        settings.workdir and commands and context.ask_calls and not settings.tools,
        "The command checks the files of the workdir, and the model has no way to change them. "
        "Give tools=swarms_tot.tools.file_tools().",
    )
    yield (
        settings.generator is not None and settings.generator_model is not None and settings.stages != "auto",
        "generator takes the place of generator_model. Leave out one of them.",
    )
    yield (
        settings.evaluator is not None and settings.evaluator_model is not None,
        "evaluator takes the place of evaluator_model. Leave out one of them.",
    )
    yield (
        schema and (not issubclass(schema, BaseModel) or schema is BaseModel or schema.__pydantic_root_model__),
        "answer_schema must be a Pydantic model with named fields.",
    )
    yield (
        settings.tracer_provider is not None and not hasattr(settings.tracer_provider, "get_tracer"),
        "tracer_provider must be an OpenTelemetry TracerProvider.",
    )
    yield (
        settings.cache is not None and os.path.isdir(settings.cache),
        f"cache must name a file, and {settings.cache} is a folder.",
    )


def _with_the_strategy(settings: Declared, strategy: Strategy, context: Context) -> Iterator[tuple[object, str]]:
    yield (
        not settings.lockstep and strategy.needs_lockstep,
        f"lockstep=False does not suit {strategy.name}, which needs each whole level or round before it can choose. "
        f"Leave it out, or use {algorithms_with('needs_lockstep', False)}.",
    )
    yield (
        context.informed and not strategy.uses_heuristic,
        f"heuristic guides only {algorithms_with('uses_heuristic')}. For the others, give an evaluator.",
    )
    yield (
        context.objective and not strategy.revises,
        f"{context.objective} needs {algorithms_with('revises')}. For the others, give an evaluator.",
    )
    for name in ("stages", "step_cost", "synthesize"):
        yield (
            strategy.whole_answers and getattr(settings, name),
            f"{name} is for steps, and {strategy.name} writes whole answers. Leave it out.",
        )
    yield (
        settings.review and not (strategy.needs_ratings(context) or strategy.revises or settings.escalate),
        f"{strategy.name} rates nothing, so review would never be asked. Leave it out.",
    )
    objection = strategy.objection(context)
    yield objection, objection or ""


def algorithms_with(quality: str, value: bool = True) -> str:
    """The built-in algorithms that would do, as an error names them."""
    names = [f'"{name}"' for name, kind in STRATEGIES.items() if getattr(kind, quality) is value]
    return f"search_algorithm={' or '.join(names)}"
