"""Reads a stored result back, checking each value on the way."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal, TextIO, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from swarms_tot.errors import FormatError
from swarms_tot.tree.node import Status, ThoughtNode
from swarms_tot.tree.values import ComparedTests, StopReason
from swarms_tot.workdir import Changes

MAX_RESULT_CHARS = 1_000_000_000
"""Above what the largest tree takes."""


class _Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _StoredNode(_Stored):
    """The fields whose stored form is not a `ThoughtNode`'s own. The built-in class writes the first seven."""

    content: str
    depth: int
    is_final: bool
    score: Annotated[float, Field(ge=0, le=1)] | None
    evaluation: str | None
    pruned: bool
    children: list[Any]
    id: int | None = None
    status: Status | None = None
    cost_usd: float | None = None


_OTHER_FIELDS: dict[str, Any] = {
    name: (kind, ThoughtNode.__dataclass_fields__[name].default)
    for name, kind in get_type_hints(ThoughtNode).items()
    if name not in ("parent", *_StoredNode.model_fields)
}
_Node = create_model("_Node", __base__=_StoredNode, **_OTHER_FIELDS)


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
    reason: str = ""
    tests: ComparedTests | None = None
    baseline: float | None = None
    method: str = ""
    field_agreement: dict[str, Annotated[float, Field(ge=0, le=1)]] | None = None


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


def json_values(text: TextIO, *, growing: bool = False) -> Iterator[tuple[int, Any]]:
    """Each value in JSON or JSON Lines, with its line. If the file is `growing`, half a last line is passed over."""
    first = True
    for number, line in enumerate(iter(lambda: text.readline(MAX_RESULT_CHARS), ""), 1):
        line = line.lstrip("\ufeff").removesuffix("\x1a")  # Joined files keep their marks of beginning and end.
        if not line.strip():
            continue
        if first and line.endswith("\n") and line.rstrip()[-1] in "{[,":  # One value, laid out over the whole file.
            line += text.read(MAX_RESULT_CHARS).removesuffix("\x1a")
        first = False
        if len(line) >= MAX_RESULT_CHARS:
            raise FormatError(f"line {number} is over the limit of {MAX_RESULT_CHARS:,} characters. Remove it.")
        try:
            yield number, json.loads(line.rstrip())
        except (ValueError, RecursionError) as error:
            advice = "Give what run --json, batch or to_dict() wrote."
            if line.startswith("{") and "\n" not in line:
                if growing and number > 1:
                    return
                advice = "The file ends in the middle of it: let the batch finish, or remove that line."
            number += getattr(error, "lineno", 1) - 1
            raise FormatError(f"line {number} is not JSON ({getattr(error, 'msg', 'too large')}). {advice}") from None
