"""The outcome of one search."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from swarms_tot.errors import WorkdirError
from swarms_tot.tree import ComparedTests, StopReason, ThoughtNode

if TYPE_CHECKING:
    from swarms_tot.workdir import Changes

FORMAT_VERSION = 1


@dataclass
class TreeOfThoughtsResult:
    """The answer, the whole tree, and what they cost."""

    task: str
    """The text that the model was shown: any earlier messages, then the task."""
    answer: str
    """The best answer that was found, solved or not. Its text never says which."""
    solved: bool
    """Whether the search found a solution. Only `verified` says that code agrees."""
    best_node: ThoughtNode | None
    """The node that the answer comes from."""
    root: ThoughtNode = field(repr=False)
    """The tree. `root.walk()` visits every node."""
    nodes_expanded: int
    """How often a node was asked for steps."""
    llm_calls: int
    """Requests sent to models, retries included and cache hits not."""
    usage: dict[str, int]
    """Tokens paid for, under the keys of `swarms.Agent.usage`."""
    verified: bool = False
    """True only when the verifier or `check_answer` passed this answer. A command in a `workdir` must also have failed
    on the untouched folder, and have lost no test."""
    stop_reason: StopReason = "exhausted"
    """"solved"; "exhausted" (nothing was left to try); "budget" (a budget, `max_expansions` or the limit on nodes);
    "cancelled"; or "error"."""
    solutions: list[ThoughtNode] = field(default_factory=list, repr=False)
    """Up to `num_solutions` of them, best first."""
    cost_usd: float | None = None
    """None when a price is unknown."""
    usage_by_role: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    """Calls, cached calls, tokens and cost for each of generator, evaluator, answer and planner."""
    usage_estimated: bool = False
    """Whether a provider left out its token counts, so that some are our estimate."""
    cached_calls: int = 0
    """Calls that the cache answered."""
    faults: dict[str, int] = field(default_factory=dict)
    """How often each kind of fault was met."""
    stages: list[str] | None = None
    """The stages that were given or planned."""
    route: Literal["search", "direct"] = "search"
    """"direct" when `escalate` got the answer from its one call."""
    parsed: Any = None
    """The answer as an `answer_schema` object, or as JSON values after `from_dict`. A verifier's answer is never
    rewritten: this is read from it, by one more call if need be, and is None if that call fails or cannot be made."""
    error: str | None = None
    """What went wrong, when `stop_reason` is "error", or that a batch's budget left the task unfinished."""
    seconds: float = 0.0
    """How long the search took."""
    usage_by_model: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    """As `usage_by_role`, for each model's name."""
    votes: dict[str, int] | None = None
    """Under consensus, each distinct answer's count, most first."""
    changes: Changes | None = None
    """With a `workdir`, each file that `best_node` has changed, whole."""
    reason: str = ""
    """One plain sentence on why the search ended as it did. It is empty in a result that an earlier release stored."""
    tests: ComparedTests | None = None
    """With `checks.command` and a `workdir`, the names of the tests that are `fixed`, `added`, `broken` and
    `still_failing`, against the untouched folder."""
    baseline: float | None = None
    """With an objective, its value for the untouched `workdir`, or for `start`."""
    method: str = ""
    """The name of the algorithm that ran or, under `"auto"` or a `Chain`, of the last that did, such as "one_call"."""
    field_agreement: dict[str, float] | None = None
    """Where an `answer_schema`'s fields were voted on, the winner's share for each. Free text is left out."""

    @property
    def diff(self) -> str:
        """What `apply` would write, as a diff that `git apply` takes. Empty if nothing."""
        return self.changes.patch if self.changes else ""

    @property
    def changed_files(self) -> list[str]:
        """The paths that `apply` would add, change or delete, from the `workdir` down."""
        return self.changes.changed_files if self.changes else []

    def apply(self, folder: str | os.PathLike[str] | None = None, *, unsolved: bool = False) -> list[str]:
        """Write all of the changes or none, by default to the `workdir`. Gives the paths that it wrote.

        Args:
            unsolved: Write them even though the search found no solution.

        Raises:
            WorkdirError: Naming any file that has changed since the search began.
        """
        if self.changes is None:
            raise WorkdirError("This result holds no changes to files. They come from a search with a workdir.")
        if not (self.solved or unsolved):
            raise WorkdirError(
                "The search found no solution, so nothing was written. To write its best attempt, "
                "use apply(unsolved=True), or swarms-tot apply --unsolved."
            )
        return self.changes.apply(folder)

    @property
    def agreement(self) -> float | None:
        """Under consensus, the leader's share of the valid votes. It is no chance of being right."""
        return None if self.votes is None else agreement_of(self.votes)

    @property
    def steps(self) -> list[str]:
        """From the root to `best_node`."""
        return (self.best_node or self.root).steps

    def to_dict(self) -> dict[str, Any]:
        """Everything, as strict JSON values.

        The keys are the fields, but that `tree` holds the root, and `best_node` and `solutions` hold node ids. A node
        has its fields without `parent`, and its `children` nested. `changes` has a `version` (1), the `folder`, and
        `files`: each `path` with its `mode` and its `text` or `base64`, `before` and `after`.
        """
        dump = getattr(self.parsed, "model_dump_json", None)
        return {
            "format_version": FORMAT_VERSION,
            "task": self.task,
            "answer": self.answer,
            "solved": self.solved,
            "verified": self.verified,
            "stop_reason": self.stop_reason,
            "reason": self.reason,
            "tests": self.tests and asdict(self.tests),
            "baseline": self.baseline,
            "error": self.error,
            "route": self.route,
            "votes": self.votes and dict(self.votes),
            "agreement": self.agreement,
            "field_agreement": self.field_agreement and dict(self.field_agreement),
            "method": self.method,
            "steps": self.steps,
            "stages": self.stages and list(self.stages),
            "parsed": json.loads(dump(by_alias=True)) if dump else self.parsed,
            "nodes_expanded": self.nodes_expanded,
            "llm_calls": self.llm_calls,
            "cached_calls": self.cached_calls,
            "usage": dict(self.usage),
            "usage_by_role": {role: dict(spend) for role, spend in self.usage_by_role.items()},
            "usage_by_model": {name: dict(spend) for name, spend in self.usage_by_model.items()},
            "usage_estimated": self.usage_estimated,
            "cost_usd": self.cost_usd,
            "faults": dict(self.faults),
            "seconds": self.seconds,
            "best_node": self.best_node.id if self.best_node else None,
            "solutions": [node.id for node in self.solutions],
            "changed_files": self.changed_files,
            "diff": self.diff,
            "changes": self.changes and self.changes.to_dict(),
            "tree": self.root.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> TreeOfThoughtsResult:
        """Read what `to_dict` wrote. A key that is absent has its default, and `diff` is made from `changes` again.

        It also reads the dictionaries of `swarms.TreeOfThoughts`. Their nodes get ids and statuses, and `verified` is
        False.
        """
        from swarms_tot.result.loading import read_result  # Pydantic is slow to import.

        return cls(**read_result(data, FORMAT_VERSION))

    def to_html(self) -> str:
        """One self-contained page that shows the tree."""
        from swarms_tot.viewer import to_html

        return to_html(self.to_dict())

    def to_mermaid(self) -> str:
        """The tree as a Mermaid flowchart."""
        from swarms_tot.viewer import to_mermaid

        return to_mermaid(self.to_dict())

    def _repr_html_(self) -> str:
        from swarms_tot.viewer import to_iframe

        return to_iframe(self.to_dict())

    def __reduce__(self) -> tuple[Any, ...]:
        # Copying linked nodes would recurse past Python's limit on a deep tree.
        return _from_json, (json.dumps(self.to_dict()),), {"parsed": self.parsed}


def agreement_of(votes: dict[str, int]) -> float:
    return max(votes.values()) / sum(votes.values()) if votes else 0.0


def _from_json(text: str) -> TreeOfThoughtsResult:
    return TreeOfThoughtsResult.from_dict(json.loads(text))
