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

# Importing swarms is slow and has side effects, so it waits until the agent is asked for.
_LAZY = {
    "TreeOfThoughts": "agent",
    "evaluate": "evaluation",
    "CommandAgent": "roles.program",
    "Sandbox": "sandbox",
    "Workdir": "workdir",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(f"swarms_tot.{_LAZY[name]}"), name)
    if name == "__version__":
        return import_module("importlib.metadata").version("swarms-tot")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
