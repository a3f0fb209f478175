"""A model that follows a script, for testing a search or a whole workflow with no network."""

import asyncio
import inspect
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from swarms_tot.models import FunctionCall, Model, Price, Reply, Request
from swarms_tot.models.base import estimate_tokens, text_of
from swarms_tot.roles.formatting import SUMMARY, TO_REVISE, UNDER_REVIEW
from swarms_tot.tree import Rating, Thought, Usage

__all__ = ["ScriptedModel", "paths_in"]

StepPath = tuple[str, ...]


class ScriptedModel(Model):
    """Answers each role with a function of the path, and otherwise with a valid, bland reply. Pass it as `model`.

    The real engine runs around it, with your verifier and budget. A path is a tuple of steps.

    Args:
        propose: Gives all the steps that may follow a path, as strings or `Thought`s, and each request gets the next
            few. By default there are endless, distinct steps. Where whole answers are asked for, it gives these in
            turn, and the path holds the version to revise.
        rate: Gives a path's score or `Rating`, 0.9 by default. A vote goes to the best-rated candidate.
        answer: Gives the answer for a path: text, or a dictionary for an `answer_schema`. By default, the last step.
        respond: Sees each request first, and may be async. It may raise, or return the function's arguments, a
            `FunctionCall`, plain text or a whole `Reply`. None leaves the request to the others.
        latency: Seconds that each reply takes.
        price: Dollars per million input and output tokens. None makes the price unknown.
    """

    name = "scripted"
    """The model's name in results and events."""

    def __init__(
        self,
        *,
        propose: Callable[[StepPath], Sequence[str | Thought]] | None = None,
        rate: Callable[[StepPath], float | Rating] | None = None,
        answer: Callable[[StepPath], str | dict[str, Any]] | None = None,
        respond: Callable[[Request], Any] | None = None,
        latency: float = 0.0,
        price: tuple[float, float] | None = (0.0, 0.0),
    ) -> None:
        self.requests: list[Request] = []
        """Every request so far."""
        self._propose, self._rate, self._answer, self._respond = propose, rate, answer, respond
        self._latency, self._price = latency, price

    @property
    def price(self) -> Price | None:
        """The `price` that it was given."""
        return Price(*self._price) if self._price else None

    async def complete(self, request: Request) -> Reply:
        """Record the request, wait for `latency`, and reply as scripted, with estimated token counts."""
        self.requests.append(request)
        await asyncio.sleep(self._latency)
        scripted = self._respond(request) if self._respond else None
        scripted = await scripted if inspect.isawaitable(scripted) else scripted
        if isinstance(scripted, Reply):
            return scripted
        if not isinstance(scripted, str | FunctionCall):
            arguments = self._arguments(request) if scripted is None else scripted
            scripted = FunctionCall(request.functions[0].name, json.dumps(arguments))
        text, calls = (scripted, ()) if isinstance(scripted, str) else ("", (scripted,))
        written = estimate_tokens(Reply(text, calls).output)
        cap = request.max_tokens or written
        return Reply(text, calls, Usage(self.count_tokens(request), min(written, cap)), truncated=written > cap)

    def _arguments(self, request: Request) -> Any:
        function, paths = request.functions[0], paths_in(request)
        path = paths[0] if paths else ()
        fields = function.parameters.get("properties", {})
        match request.role, function.name:
            case "generator", "ProposeThoughts":
                return {"thoughts": self._thoughts(request, path, fields["thoughts"]["maxItems"])}
            case "generator", "WriteAnswer" | "ReasonThenAnswer":
                return {"reasoning": "As scripted.", "answer": self._whole_answer(request, path)}
            case "evaluator", "EvaluateThought" | "ReviewAnswer":
                return _fill(function.parameters, self._rating(path))
            case "evaluator", "EvaluateThoughts":
                ratings = [_fill(fields["ratings"]["items"], self._rating(each)) for each in paths]
                return {"ratings": [{**rating, "candidate": i} for i, rating in enumerate(ratings, 1)]}
            case "evaluator", "VoteForThought":
                scores = [self._rating(each).score for each in paths]
                return {"reasoning": "It is rated highest.", "best_candidate": scores.index(max(scores)) + 1}
            case "planner", _:
                return {"stages": ["Work it out", "State the result"]}
            case "answer" | "generator", _ if self._answer:
                answer = self._answer(path)
                return {"answer": answer} if isinstance(answer, str) else answer
        return _fill(function.parameters, Rating(1.0, path[-1] if path else "A direct answer."))

    def _thoughts(self, request: Request, path: StepPath, count: int) -> list[dict[str, Any]]:
        first = request.sample * count
        if self._propose is None:
            steps: Sequence[str | Thought] = [f"Step {len(path) + 1}, way {first + i + 1}" for i in range(count)]
        else:
            steps = list(self._propose(path))[first : first + count]
        thoughts = [Thought(step) if isinstance(step, str) else step for step in steps]
        return [{"reason": t.reason or "", "content": t.content, "is_final": t.is_final} for t in thoughts]

    def _whole_answer(self, request: Request, path: StepPath) -> Any:
        if self._propose and (answers := list(self._propose(path))):
            answer = answers[request.sample % len(answers)]
            return answer if isinstance(answer, str) else answer.content
        if self._answer:
            return self._answer(path)
        if request.functions[0].name == "ReasonThenAnswer":
            return "A direct answer."
        return f"{path[0]}, revised {request.sample + 1}" if path else f"Draft {request.sample + 1}"

    def _rating(self, path: StepPath) -> Rating:
        rating = self._rate(path) if self._rate else 0.9
        return rating if isinstance(rating, Rating) else Rating(rating)


_PATH = re.compile(
    r"^(?:Steps so far|(?:Candidate|Branch) \d+.*|\w+ solution):\n((?:(?:\d+\. |   ).*\n)*)", re.MULTILINE
)
_WHOLE = re.compile(rf"^(?:{TO_REVISE}|{SUMMARY}|{UNDER_REVIEW}):\n(`{{3,}})\n(.*?)\n\1$", re.MULTILINE | re.DOTALL)


def paths_in(request: Request) -> list[StepPath]:
    """The paths that a request's prompt shows: one, or one for each candidate or solution.

    A whole answer that is to be revised or judged is a path of one step.
    """
    texts = [text_of(turn["content"]) for turn in request.messages[request.task_turn :: -1]]
    prompt = next((text for text in texts if text.startswith("Task:\n")), texts[0])
    later = [text_of(turn["content"]) for turn in request.messages[: request.task_turn : -1] if turn["role"] == "user"]
    for whole in filter(None, [*map(_WHOLE.search, later), _WHOLE.search(prompt, request.shared)]):
        return [(whole[2],)]  # A revision may go on in its version's conversation.
    return [
        tuple(step.removesuffix("\n").replace("\n   ", "\n") for step in re.split(r"(?m)^\d+\. ", block)[1:])
        for block in _PATH.findall(prompt + "\n", request.shared)
    ]


def _fill(schema: dict[str, Any], rating: Rating) -> Any:
    """A value that fits the schema, with the rating's score for each number and its reason for each text."""
    if options := schema.get("enum"):
        return options[0]
    schema = schema.get("anyOf", [schema])[0]
    match schema.get("type"):
        case "object":
            return {name: _fill(field, rating) for name, field in schema.get("properties", {}).items()}
        case "array":
            return [_fill(schema.get("items", {}), rating)] * schema.get("minItems", 0)
        case "number":
            return rating.score
        case "integer":
            return schema.get("minimum", 1)
        case "boolean":
            return rating.dead_end
    return rating.reason or "As scripted."
