"""Tree of Thoughts for swarms: right answers for the fewest calls, checked by code, within a budget."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from swarms_tot.errors import TreeOfThoughtsError
from swarms_tot.models.base import Model, ModelSpec
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.tree import Budget, Example, Rating, SharedBudget, Steps, Thought, ThoughtNode, Verdict

if TYPE_CHECKING:
    from swarms_tot.agent import TreeOfThoughts
    from swarms_tot.evaluation import evaluate
    from swarms_tot.roles.program import CommandAgent
    from swarms_tot.sandbox import Sandbox
    from swarms_tot.workdir import Workdir

__all__ = [
    "Budget",
    "CommandAgent",
    "Example",
    "Model",
    "ModelSpec",
    "Rating",
    "Sandbox",
    "SharedBudget",
    "Steps",
    "Thought",
    "ThoughtNode",
    "TreeOfThoughts",
    "TreeOfThoughtsError",
    "TreeOfThoughtsResult",
    "Verdict",
    "Workdir",
    "evaluate",
]


def __getattr__(name: str) -> Any:
    # Importing swarms is slow and has side effects, so it waits until the agent is asked for.
    if name == "TreeOfThoughts":
        return import_module("swarms_tot.agent").TreeOfThoughts
    if name == "evaluate":
        return import_module("swarms_tot.evaluation").evaluate
    if name == "CommandAgent":
        return import_module("swarms_tot.roles.program").CommandAgent
    if name == "Sandbox":
        return import_module("swarms_tot.sandbox").Sandbox
    if name == "Workdir":
        return import_module("swarms_tot.workdir").Workdir
    if name == "__version__":
        return import_module("importlib.metadata").version("swarms-tot")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
