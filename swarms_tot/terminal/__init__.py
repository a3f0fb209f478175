"""A search in the terminal: the tree as it grows, and a person's say on doubtful steps."""

from swarms_tot.terminal.formatting import clipped, plain, spending
from swarms_tot.terminal.live import LiveTree
from swarms_tot.terminal.reviewer import TerminalReviewer

__all__ = ["LiveTree", "TerminalReviewer", "clipped", "plain", "spending"]
