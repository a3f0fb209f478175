import asyncio
import contextlib
import json
import re

from swarms_tot.errors import UnsupportedError
from swarms_tot.models import Function, Request
from swarms_tot.models.functions import function_for
from swarms_tot.models.reading import read_call
from swarms_tot.models.resolve import resolve
from swarms_tot.roles.schemas import FinalAnswer
from tests.support.server import Response, Server

TURNS = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "What is 6 x 7?"}]
PATH = ["go left", "go down"]


def request(schema=FinalAnswer, messages=TURNS, tools=(), **options):
    return Request(messages, (function_for(schema), *map(function_for, tools)), **options)


READ = Function("read", "Read a file.", {"type": "object", "properties": {"path": {"type": "string"}}})
PDF = {"type": "file", "file": {"filename": "terms.pdf", "file_data": "data:application/pdf;base64,JVBERi0x"}}
CHAT = [
    {"role": "assistant", "content": "Hello."},
    {"role": "user", "content": "Hi."},
    {"role": "system", "content": "Use digits."},
]


def called(path, id=None, arguments=None, **more):
    """A round of tools."""
    made = {"name": "read", "arguments": arguments or json.dumps({"path": path})}
    calls = [{"id": id or f"call0000{path}", "type": "function", "function": made}]
    result = {"role": "tool", "tool_call_id": calls[0]["id"], "content": f"In {path}."}
    return [{"role": "assistant", "content": "", "tool_calls": calls, **more}, result]


def conversation(*rounds, chat=CHAT, is_last=False):
    """A request of an attempt that has tools, after an earlier chat."""
    turns = [TURNS[0], *chat, TURNS[1], *(turn for turns in rounds for turn in turns)]
    turns += [{"role": "user", "content": "This is the last round."}] * is_last
    functions = (function_for(FinalAnswer), *[READ] * (not is_last))
    return Request(turns, functions, first_turn=1, task_turn=1 + len(chat), tools=(READ,))


def adapted(model, asked=None):
    """The reply, after as many refusals as a search allows."""
    for _ in range(4):
        with contextlib.suppress(UnsupportedError):
            return complete(model, asked)
    return complete(model, asked)


def model_at(server, name="gpt-4o", **agent_kwargs):
    return resolve(name, {**server.agent_kwargs, **agent_kwargs}).models[0]


def complete(model, asked=None):
    return asyncio.run(model.complete(asked or request()))


def exchange(name, response=None, asked=None, **agent_kwargs):
    """The one request that a server gets, and the reply that is read from this response."""
    with Server(lambda seen: response) as server:
        reply = complete(model_at(server, name, **agent_kwargs), asked)
    (seen,) = server.requests
    return seen, reply


def answer_in(reply):
    return read_call(reply, "FinalAnswer", FinalAnswer).answer


GEMINI_CALL = {"functionCall": {"name": "FinalAnswer", "args": {"answer": "42"}}}


def gemini(*parts, finish="STOP", **more):
    content = {"content": {"role": "model", "parts": parts}} if parts else {}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 20, "thoughtsTokenCount": 30, "totalTokenCount": 60}
    return Response({"candidates": [{**content, "finishReason": finish, **more}], "usageMetadata": usage})


def maze(seen):
    """A model for a maze whose only way out is `PATH`. The wrong steps come first."""
    steps = re.findall(r"^\d+\. (go \w+)", seen.prompt, re.M)
    if seen.function == "ProposeThoughts":
        if not steps:
            return {"thoughts": [{"content": "go right"}, {"content": "go left"}]}
        return {"thoughts": [{"content": f"go {way}", "is_final": True} for way in ("up", "down")]}
    if seen.function == "EvaluateThought":
        return {"reasoning": "fits", "score": 0.9 if steps == PATH[: len(steps)] else 0.1}
    if seen.function == "VoteForThought":
        return {"reasoning": "fits", "best_candidate": 2}
    return {"answer": "12" if steps == PATH else "lost"}


def agent_at(server, agent_kwargs=None, **settings):
    from swarms_tot import TreeOfThoughts

    settings = {"model_name": "gpt-4o", "num_thoughts": 2, "breadth": 1, "max_depth": 2} | settings
    return TreeOfThoughts(agent_kwargs={**server.agent_kwargs, **(agent_kwargs or {})}, **settings)


def assert_clean(result):
    assert (result.answer, result.steps, result.solved) == ("12", PATH, True)
