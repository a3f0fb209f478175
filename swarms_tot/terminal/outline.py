"""A tree of any size in a screenful of lines. Drawing costs what the screen holds, not what the tree does."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from rich.console import Console
from rich.text import Text

from swarms_tot.events import NodeEvent
from swarms_tot.terminal.formatting import clipped, plain
from swarms_tot.text import count

# A sign for each status, so that colour is never needed: in Unicode, in ASCII, and its style.
_SIGNS = {
    "open": ("○", "o", ""),
    "expanded": ("●", "*", "cyan"),
    "pruned": ("−", "-", "yellow"),
    "rejected": ("✗", "x", "red"),
    "merged": ("=", "=", "blue"),
    "solved": ("✓", "+", "bold green"),
}
_GUIDES = ("├─", "└─", "│ ", "  "), ("|-", "`-", "| ", "  ")
_DEAD = ("pruned", "rejected", "merged")


@dataclass
class Outline:
    focus: int = 0
    """The node whose path is always shown."""
    nodes: dict[int, NodeEvent] = field(default_factory=dict)
    _children: dict[int, list[int]] = field(default_factory=dict)

    def note(self, node: NodeEvent) -> None:
        if node.parent_id is None:
            return
        if node.id not in self.nodes:
            self._children.setdefault(node.parent_id, []).append(node.id)
            self.focus = node.id
        self.nodes[node.id] = node

    def draw(self, console: Console, rows: int, width: int, *, mark_path: bool = False) -> list[Text]:
        """At most `rows` lines, or three if that is more."""
        rows = max(rows, 3)
        path = self._path(min(rows - 1, max(width // 5, 2)))
        top = self.nodes[path[0]].parent_id or 0 if path else 0
        lines = [Text(f"({count(self.nodes[top].depth, 'step')} above)", "dim")] if top else []
        shown = self._choose(top, path, rows - len(lines))
        ascii_only = console.options.ascii_only
        for guide, number in self._walk(top, shown, _GUIDES[ascii_only]):
            node = self.nodes[number]
            sign, style = _SIGNS[node.status][ascii_only], _SIGNS[node.status][2]
            line = Text.assemble((guide, "dim"), (sign, style), " ")
            if node.objective is not None:
                line.append(f"{node.objective:.10g} ", "magenta")
            elif node.score is not None:
                line.append(f"{node.score:.2f} ", "magenta")
            hidden = len(self._children.get(number, ())) - len(shown.get(number, ()))
            note = f" (+{hidden:,})" if hidden else ""
            if node.reason and node.status in _DEAD:
                note += "  " + clipped(node.reason, max(width // 3, 8))
            weight = "bold" if mark_path and number in path else "dim" if node.status in _DEAD else ""
            step, after = plain(console, clipped(node.content, width), weight), plain(console, note, style or "dim")
            step.truncate(max(width - line.cell_len - after.cell_len, 8), overflow="crop" if ascii_only else "ellipsis")
            lines.append(line + step + after)
        return lines

    def _path(self, most: int) -> list[int]:
        """The last steps to the focus, oldest first."""
        path: list[int] = []
        number = self.focus
        while number and len(path) < most:
            path.append(number)
            number = self.nodes[number].parent_id or 0
        return path[::-1]

    def _choose(self, top: int, path: list[int], rows: int) -> dict[int, list[int]]:
        """The children to show under each node: the path, then in turn the newest child of each node shown."""
        shown = {parent: [child] for parent, child in zip([top, *path], path, strict=False)}
        rows -= len(path)
        turns = deque((number, reversed(self._children.get(number, ()))) for number in reversed([top, *path]))
        while turns and rows > 0:
            parent, children = turn = turns.popleft()
            if (child := next((child for child in children if child not in path), None)) is not None:
                shown.setdefault(parent, []).append(child)
                turns += [turn, (child, reversed(self._children.get(child, ())))]
                rows -= 1
        return shown

    def _walk(self, top: int, shown: dict[int, list[int]], guides: tuple[str, ...]) -> Iterator[tuple[str, int]]:
        fork, last, through, blank = guides
        stack = [("", "", top)]
        while stack:
            guide, indent, number = stack.pop()
            if number != top:
                yield guide, number
            for place, child in enumerate(sorted(shown.get(number, ()), reverse=True)):
                stack.append((indent + (fork if place else last), indent + (through if place else blank), child))
