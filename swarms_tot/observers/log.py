"""What `verbose=True` tells."""

from itertools import islice

from loguru import logger

from swarms_tot import events
from swarms_tot.result import TreeOfThoughtsResult
from swarms_tot.text import one_line

_LINE_WIDTH = 400
_ANSWERS_TOLD = 5


class Log:
    """Writes one line to loguru for each event worth telling. Where the lines go is the host's choice."""

    def __init__(self) -> None:
        self._name = ""
        self._scores: dict[int, float] = {}

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.SearchStarted():
                self._name = one_line(event.name, 40)
                self._write("INFO", f"{event.algorithm} search started: {one_line(event.task)}")
            case events.StagesPlanned():
                self._write("INFO", f"stages: {' > '.join(event.stages)}")
            case events.NodeAdded():
                place = f"node {event.id} (from {event.parent_id}, depth {event.depth})"
                news = self._news(event)
                self._write("INFO", f"{place}: {one_line(event.content)}" + (f" [{news}]" if news else ""))
            case events.NodeUpdated():
                if news := self._news(event):
                    self._write("INFO", f"node {event.id} {news}")
            case events.CallFinished():
                failed = event.fault not in (None, "cancelled")
                self._write("WARNING" if failed else "DEBUG", _tell_call(event))
            case events.ToolCalled(call=call):
                outcome = f"{'failed' if call.failed else 'gave'}: {one_line(call.observation)}"
                self._write("INFO", f"tool {call.name} at node {event.node_id} {outcome}")
            case events.VotesCounted():
                self._write("INFO", _tell_votes(event))
            case events.SearchFinished(result=result):
                self._write("ERROR" if result.stop_reason == "error" else "INFO", _tell_result(result))

    def _news(self, node: events.NodeEvent) -> str:
        """A score not told before, and a status that settles the node."""
        news = []
        if node.score is not None and self._scores.get(node.id) != node.score:
            self._scores[node.id] = node.score
            news.append(f"scored {node.score:.2f}")
        if node.objective is not None and isinstance(node, events.NodeAdded):
            news.append(f"objective {node.objective:.12g}")
        if node.status not in ("open", "expanded"):
            status = "solved, verified" if node.status == "solved" and node.checked else node.status
            news.append(f"{status}: {one_line(node.reason)}" if node.reason else status)
        return ", ".join(news)

    def _write(self, level: str, text: str) -> None:
        # As an argument, so that braces in the text are not read as a format.
        logger.log(level, "[{}] {}", self._name, one_line(text, _LINE_WIDTH))


def _tell_call(call: events.CallFinished) -> str:
    subject = f"call {call.id} ({call.role}, {call.model})"
    if call.fault:
        return f"{subject} " + ("was cancelled" if call.fault == "cancelled" else f"failed: {call.fault}")
    if call.cached:
        return f"{subject} came from the cache"
    return f"{subject} used {_tell_spend(call.usage.total_tokens, call.cost_usd)}"


def _tell_votes(counted: events.VotesCounted) -> str:
    parts = [
        f'{number} for "{one_line(answer, 40)}"' for answer, number in islice(counted.votes.items(), _ANSWERS_TOLD)
    ]
    if others := len(counted.votes) - len(parts):
        parts.append(f"and {others} more")
    return f"votes: {', '.join(parts)} (agreement {counted.agreement:.0%})"


def _tell_result(result: TreeOfThoughtsResult) -> str:
    outcome = "verified" if result.verified else "solved, not verified" if result.solved else "unsolved"
    if result.stop_reason != "solved":
        outcome += f" ({result.stop_reason})"
    if result.votes:
        outcome += f" with {result.agreement:.0%} agreement"
    spend = _tell_spend(result.usage.get("total_tokens", 0), result.cost_usd)
    last_word = result.error or (result.reason if result.tests else one_line(result.answer))
    return f"{outcome} after {result.llm_calls} calls, {spend}, {result.seconds:.1f} s: {last_word}"


def _tell_spend(tokens: int, cost_usd: float | None) -> str:
    return f"{tokens:,} tokens" + (f", ${cost_usd:.4f}" if cost_usd else "")
