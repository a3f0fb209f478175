"""What a search costs with default settings, beside a hand-written client that makes the same calls.

    python -m benchmarks.bill

A loopback server bills both by the providers' documented rules for prompt caching, at four characters a token.
"""

import itertools
import json
import os
import random
import sys
import tempfile
import textwrap
import time
from pathlib import Path

os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("SWARMS_TELEMETRY_ON", "false")

import httpx

from swarms_tot import TreeOfThoughts
from swarms_tot.strategies import Consensus, OneCall
from swarms_tot.tools import file_tools
from tests.support.server import KEY, Response, Server, claude, completion, example

PRICES = {"claude-sonnet-5": (2, 10), "gpt-5.4": (2.5, 15), "gpt-5.6-sol": (5, 30)}
FILES, LEAST_CHARS, MOST_RATIO = 20, 4 * 1024, 1.25
MARKS = "cache_control", "prompt_cache_breakpoint"


def prose(tokens, seed=0):
    words = "the tenant shall pay rent within ten days of notice unless both parties agree otherwise in writing".split()  # noqa: SIM905
    return textwrap.fill(" ".join(random.Random(seed).choices(words, k=tokens))[: 4 * tokens], 100)


class Script:
    """A model that reads each file once if it may, and otherwise calls the function that it is asked for."""

    def __init__(self):
        self.calls, self._numbers = [], itertools.count()

    def __call__(self, functions, wanted, prompt):
        read = sum(f"Part {number} of the lease." in prompt for number in range(FILES))
        if "read_file" in functions and read < FILES:
            made = "read_file", {"path": f"part{read}.txt"}
        elif wanted == "ProposeThoughts":
            made = wanted, {"thoughts": [{"content": f"Weigh clause {next(self._numbers)}."} for _ in range(3)]}
        else:
            made = wanted, example(functions[wanted])
        self.calls.append((functions, wanted, prompt))
        return made


class Billing:
    """A handler for `Server`. An entry in its cache can be read once the request that wrote it has been answered."""

    def __init__(self, script):
        self.script, self.usd, self._cache = script, 0.0, set()

    def __call__(self, seen):
        body = seen.body
        prompt, ends, marks = flatten(body)
        if body["model"] == "gpt-5.4":  # Every prefix is kept, free of charge, in steps of 128 tokens.
            looked_at = kept = range(0, len(prompt), 512)
        elif "claude" in body["model"]:  # Only marks are kept, and each looks back over 20 blocks.
            assert len(marks) <= 4
            looked_at, kept = [end for mark in marks for end in ends[: ends.index(mark) + 1][-20:]], marks
        elif body.get("prompt_cache_options", {}).get("mode") == "explicit":
            looked_at, kept = marks, marks[-4:]
        else:  # The whole prompt is kept, at a premium.
            looked_at, kept = [*marks, *ends[-20:]], [*marks[-3:], len(prompt)]
        settings = json.dumps(body.get("tool_choice")) if "claude" in body["model"] else ""
        read = max((end for end in looked_at if hash((settings, prompt[:end])) in self._cache), default=0)
        kept = [end for end in kept if end >= LEAST_CHARS]
        written = 0 if body["model"] == "gpt-5.4" else max([read, *kept]) - read
        name, arguments = self.script(seen.functions, seen.function, "\n".join(seen.texts))
        tokens = [count // 4 for count in (len(prompt) - read - written, read, written, len(json.dumps(arguments)))]
        time.sleep(0.05)
        self._cache |= {hash((settings, prompt[:end])) for end in kept}
        price_in, price_out = PRICES[body["model"]]
        self.usd += ((tokens[0] + 0.1 * tokens[1] + 1.25 * tokens[2]) * price_in + tokens[3] * price_out) / 1e6
        return respond(seen, name, arguments, *tokens)


def flatten(body):
    """The prompt as a cache sees it, with the ends of its blocks and of those that are marked."""
    blocks = [*body["tools"], *body.get("system", ())]
    for turn in body.get("messages") or body["input"]:
        content = turn.get("content") or turn.get("output") or ([] if "role" in turn else [turn])
        blocks += [*([{"text": content}] if isinstance(content, str) else content), *turn.get("tool_calls", ())]
    texts = [one.get("text") or json.dumps({key: one[key] for key in one if key not in MARKS}) for one in blocks]
    ends = list(itertools.accumulate(map(len, texts)))
    return "".join(texts), ends, [end for end, block in zip(ends, blocks, strict=True) if block.keys() & MARKS]


def respond(seen, name, arguments, plain, read, written, output):
    id, function = f"call_{seen.number}", {"name": name, "arguments": json.dumps(arguments)}
    if seen.path.endswith("/messages"):
        cache = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        made = {"type": "tool_use", "id": id, "name": name, "input": arguments}
        return claude(made, input_tokens=plain, output_tokens=output, **cache)
    total, cache = plain + read + written, {"cached_tokens": read, "cache_write_tokens": written}
    if seen.path.endswith("/responses"):
        usage = {"input_tokens": total, "input_tokens_details": cache, "output_tokens": output}
        made = {"type": "function_call", "call_id": id, **function}
        return Response({"status": "completed", "output": [made], "usage": usage})
    usage = {"prompt_tokens": total, "prompt_tokens_details": cache, "completion_tokens": output}
    return completion(
        {"content": None, "tool_calls": [{"id": id, "type": "function", "function": function}]}, usage=usage
    )


class ByHand:
    """No system prompt or examples, one list of tools, one call at a time, and marks where they pay."""

    def __init__(self, model, url, functions):
        self.model, self.url, self.functions = model, url, functions
        self.api = "messages" if "claude" in model else "chat/completions" if model == "gpt-5.4" else "responses"

    def text(self, words, is_marked=False):
        marks = {"messages": {MARKS[0]: {"type": "ephemeral"}}, "responses": {MARKS[1]: {"mode": "explicit"}}}
        kind = "input_text" if self.api == "responses" else "text"
        return {"type": kind, "text": words} | (marks.get(self.api, {}) if is_marked else {})

    def send(self, turns):
        tools = [{"name": name, "parameters": schema} for name, schema in self.functions.items()]
        if self.api == "messages":
            tools = [{"name": tool["name"], "input_schema": tool["parameters"]} for tool in tools]
            body = {"messages": turns, "tools": tools, "max_tokens": 4096}
        elif self.api == "responses":
            tools = [{"type": "function", **tool} for tool in tools]
            body = {"input": turns, "tools": tools, "prompt_cache_options": {"mode": "explicit"}}
        else:
            body = {"messages": turns, "tools": [{"type": "function", "function": tool} for tool in tools]}
        return httpx.post(f"{self.url}/{self.api}", json=body | {"model": self.model}).raise_for_status().json()

    def ask(self, task, calls):
        """Each call is the task, and then the words that followed the task in ours."""
        for _, wanted, prompt in calls:
            rest = f"{prompt.partition(task)[2]}\nReply by calling {wanted}."
            self.send([{"role": "user", "content": [self.text(task, len(calls) > 1), self.text(rest)]}])

    def read_files(self, task, wanted, texts):
        turns = [{"role": "user", "content": [self.text(f"{task} Finish by calling {wanted}.", True)]}]
        for text in texts:
            reply, result = self.send(turns), self.text(text, True)
            if self.api == "messages":
                turns[-1]["content"][-1].pop(MARKS[0])
                mark = {MARKS[0]: result.pop(MARKS[0])}
                block = {"type": "tool_result", "tool_use_id": reply["content"][0]["id"], "content": text, **mark}
                turns += [{"role": "assistant", "content": reply["content"]}, {"role": "user", "content": [block]}]
            elif self.api == "responses":
                (call,) = reply["output"]
                turns += [call, {"type": "function_call_output", "call_id": call["call_id"], "output": [result]}]
            else:
                said = reply["choices"][0]["message"]
                turns += [said, {"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": text}]
        self.send(turns)


def bill(script, run):
    """What `run(url)` returns, and its bill."""
    with Server(billing := Billing(script), record=False) as server:
        return run(server.url), billing.usd


def compare(case, model, bill=bill):
    """The search's result, its bill, and the bill of the hand-written client."""
    task, settings = f"{prose(50_000)}\n\nWhen is the rent due?", {}
    texts = [f"Part {number} of the lease. {prose(1500, number)}" for number in range(FILES)]
    with tempfile.TemporaryDirectory() as folder:
        if case == "files":
            for number, text in enumerate(texts):
                Path(folder, f"part{number}.txt").write_text(text)
            task = "Read the lease. When is the rent due?"
            settings = {"search_algorithm": OneCall(), "workdir": folder, "tools": file_tools(), "max_tool_rounds": 100}
        elif case == "votes":
            settings = {"search_algorithm": Consensus(margin=10)}
        elif case.startswith("one"):
            task, settings = task if case == "one long" else "When is the rent due?", {"search_algorithm": OneCall()}

        def search(url):
            kwargs = {"llm_base_url": url, "llm_api_key": KEY}
            return TreeOfThoughts(model_name=model, agent_kwargs=kwargs, **settings).search(task)

        result, ours = bill(script := Script(), search)
    functions, wanted, _ = script.calls[0]
    if case == "files":
        assert all(text.splitlines()[-1] in script.calls[-1][2] for text in texts)
        client = lambda url: ByHand(model, url, functions).read_files(task, wanted, texts)  # noqa: E731
    else:
        used = {wanted: functions[wanted] for functions, wanted, _ in script.calls}
        client = lambda url: ByHand(model, url, used).ask(task, script.calls)  # noqa: E731
    _, theirs = bill(again := Script(), client)
    assert len(again.calls) == len(script.calls) == result.llm_calls
    return result, ours, theirs


CASES = {
    "files": f"An attempt that reads {FILES} files of 1,500 tokens",
    "votes": "Ten votes on 50,000 tokens",
    "search": "The default search on that task",
    "one long": "One call on that task",
}


def main(bill=bill):
    print("| Work | Model | Calls | Ours | By hand | Ratio | Error of `cost_usd` |\n|---|---|---|---|---|---|---|")
    is_met = True
    for (case, title), model in itertools.product(CASES.items(), PRICES):
        result, ours, theirs = compare(case, model, bill)
        error = abs(result.cost_usd / ours - 1)
        figures = [result.llm_calls, f"${ours:.3f}", f"${theirs:.3f}", f"{ours / theirs:.2f}", f"{error:.1%}"]
        print("|", " | ".join(map(str, [title, model, *figures])), "|")
        is_met &= ours <= MOST_RATIO * theirs and error <= 0.02
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
