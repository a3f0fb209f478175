"""What the terminal's views say. Text from users and models is never markup, and is always made printable."""

from itertools import islice

from rich.console import Console
from rich.text import Text

from swarms_tot.result import TreeOfThoughtsResult, agreement_of
from swarms_tot.strategies.voting import declines
from swarms_tot.text import count, one_line, printable
from swarms_tot.tree import Budget, Spend
from swarms_tot.tree.budget import limit_reached

ANSWERS_SHOWN = 3


def plain(console: Console, text: str, style: str = "") -> Text:
    """The text as a rich `Text` with no markup or control characters, in what this console can encode."""
    return Text(printable(text).encode(console.encoding, "replace").decode(console.encoding), style)


def clipped(text: str, width: int) -> str:
    """One printable line, cut at about `width` characters. Its cost does not grow with the text."""
    return one_line(text[: 4 * width], width).replace("…", "...")


def spending(spend: Spend, seconds: float, budget: Budget, tool_calls: int = 0) -> str:
    """Calls, tokens, cost and time, each against its limit if it has one."""

    def against(name: str, form: str) -> str:
        return "" if (most := getattr(budget, name)) is None else "/" + form.format(most)

    calls = spend.calls + spend.cached_calls + tool_calls
    numbers = {"to the model": tool_calls and spend.calls, "cached": spend.cached_calls, "to tools": tool_calls}
    kinds = [f"{number:,} {kind}" for kind, number in numbers.items() if number]
    cost = "cost unknown" if spend.cost_usd is None else f"${spend.cost_usd:.4f}{against('usd', '${:g}')}"
    parts = [
        count(calls, "call") if budget.calls is None else f"{calls:,}/{budget.calls:,} calls",
        f"{spend.usage.total_tokens:,}{against('tokens', '{:,}')} tokens",
        cost if spend.usage.total_tokens or budget.usd is not None else "",  # Until then, no price has been looked up.
        f"{seconds:.1f}{against('seconds', '{:g}')} s",
    ]
    if kinds:
        parts[0] += f" ({', '.join(kinds)})"
    return ", ".join(filter(None, parts))


def standing(votes: dict[str, int]) -> str:
    """The agreement first, since a narrow screen cuts the end, and then the leading answers."""
    if not votes:
        return "No votes"
    parts = [f'{number:,} for "{clipped(answer, 30)}"' for answer, number in islice(votes.items(), ANSWERS_SHOWN)]
    if others := len(votes) - len(parts):
        parts.append(count(others, "other answer"))
    return f"Agreement {agreement_of(votes):.0%} of {count(sum(votes.values()), 'vote')}: {', '.join(parts)}"


def details(result: TreeOfThoughtsResult) -> str:
    """Why it ended so, where that tells more than the verdict does."""
    is_refused = not result.solved and result.best_node and declines(result.best_node)
    tells_more = result.tests or result.baseline is not None or result.field_agreement or is_refused
    return result.reason if tells_more and not result.error else ""


def verdict(result: TreeOfThoughtsResult, limit: str | None = None) -> tuple[str, str]:
    """How the search ended, and the style to say it in."""
    if result.verified:
        return "Verified", "bold green"
    if result.solved:
        return "Solved, not verified", "bold green"
    if details(result):
        return "Unsolved", "bold yellow"
    if result.votes and result.stop_reason in ("budget", "exhausted"):
        why = "no answer was far enough ahead" if result.stop_reason == "budget" else "too few answers agree"
        return f"Unsolved: {why}", "bold yellow"
    best = result.best_node
    if result.method == "one_call" and result.stop_reason == "exhausted" and best and not best.checked:
        return "Answered in one call, and not checked", "bold yellow"
    endings = {
        "budget": f"Unsolved: {limit_reached(limit)}",
        "cancelled": "Stopped",
        "error": "Failed",
    }
    return endings.get(result.stop_reason, "Unsolved: nothing was left to try"), "bold yellow"
