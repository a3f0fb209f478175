"""Reads a stored result back, checking each value on the way."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from swarms_tot.errors import FormatError
from swarms_tot.tree.node import Judge, Status, ThoughtNode
from swarms_tot.tree.values import Mark, StopReason, ToolCall
from swarms_tot.workdir import Changes


class _Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Node(_Stored):
    """Fields with a default are absent from the built-in class's dictionaries, and some from older ones of ours."""

    content: str
    depth: int
    is_final: bool
    score: Annotated[float, Field(ge=0, le=1)] | None
    evaluation: str | None
    pruned: bool
    children: list[Any]
    id: int | None = None
    status: Status | None = None
    reason: str | None = None
    rationale: str | None = None
    scored_by: Judge | None = None
    dead_end: bool = False
    marks: dict[str, Mark] | None = None
    state: Any = None
    merged_into: int | None = None
    checked: bool = False
    answer: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    asks: int = 0
    path_cost: float = 0.0
    heuristic: float | None = None
    tokens: int = 0
    cost_usd: float | None = None
    whole: bool = False
    objective: float | None = None
    generated_by: str | None = None
    snapshot: str | None = None
    changed_files: tuple[str, ...] = ()
    diff: str | None = None
    total_diff: str | None = None


class _Result(_Stored):
    task: str
    answer: str
    solved: bool
    steps: list[str]
    nodes_expanded: int
    llm_calls: int
    usage: dict[str, int]
    tree: Any
    verified: bool = False
    stop_reason: StopReason = "exhausted"
    error: str | None = None
    route: Literal["search", "direct"] = "search"
    stages: list[str] | None = None
    parsed: Any = None
    cached_calls: int = 0
    usage_by_role: dict[str, dict[str, int | float | None]] = {}
    usage_by_model: dict[str, dict[str, int | float | None]] = {}
    votes: dict[str, Annotated[int, Field(ge=1)]] | None = None
    usage_estimated: bool = False
    cost_usd: float | None = None
    faults: dict[str, int] = {}
    seconds: float = 0.0
    best_node: int | None = None
    solutions: list[int] = []
    changes: Any = None


def read_result(data: Any, newest: int) -> dict[str, Any]:
    """The fields of a `TreeOfThoughtsResult`, from a dictionary of version `newest` or older."""
    if not isinstance(data, dict):
        raise FormatError(f"A result is the dictionary that to_dict() gives, not a {type(data).__name__}.")
    version = data.get("format_version", 0)  # The built-in class writes none.
    if not isinstance(version, int) or not 0 <= version <= newest:
        raise FormatError(
            f"This result has format version {version!r}, and this swarms-tot reads up to {newest}. "
            "Upgrade swarms-tot to open it."
        )
    try:
        fields = dict(_Result.model_validate(data))
        nodes = _read_nodes(fields.pop("tree"))
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "tree"
        raise FormatError(f"This is not a whole result from to_dict(): {where}: {fault['msg']}.") from None
    fields["root"] = next(iter(nodes.values()))
    fields["changes"] = None if fields["changes"] is None else Changes.from_dict(fields["changes"])
    steps = fields.pop("steps")
    if version == 0:
        _upgrade_built_in(fields, steps)
    try:
        best = fields["best_node"]
        fields["best_node"] = None if best is None else nodes[best]
        fields["solutions"] = [nodes[number] for number in fields["solutions"]]
    except KeyError as error:
        raise FormatError(f"This result is damaged: it names node {error}, which its tree lacks.") from None
    return fields


def _read_nodes(tree: Any) -> dict[int, ThoughtNode]:
    nodes: dict[int, ThoughtNode] = {}
    queue: list[tuple[Any, ThoughtNode | None]] = [(tree, None)]
    for data, parent in queue:
        fields = dict(_Node.model_validate(data))
        children, pruned = fields.pop("children"), fields.pop("pruned")
        fields["marks"] = fields["marks"] or None
        if fields["id"] is None:
            fields["id"] = len(nodes)
            fields["status"] = "pruned" if pruned else "expanded" if children else "open"
            fields["scored_by"] = None if fields["score"] is None else "model"
            fields["asks"] = int(bool(children))
        node = ThoughtNode(parent=parent, **fields)
        if nodes.setdefault(node.id, node) is not node or node.status is None:
            raise FormatError(f"This result is damaged: node {node.id} stands twice or has no status.")
        if parent:
            parent.children.append(node)
        queue.extend((child, node) for child in children)
    return nodes


def _upgrade_built_in(fields: dict[str, Any], steps: list[str]) -> None:
    """The built-in class names its best node only by the steps that lead to it."""
    node = fields["root"]
    for step in steps:
        node = next((child for child in node.children if child.content == step), None)
        if node is None:
            raise FormatError("This result is damaged: its steps are not a path of its tree.")
    if steps:
        fields["best_node"] = node.id
    if steps and fields["solved"]:
        node.status = "solved"
        fields.update(solutions=[node.id], stop_reason="solved")
