"""A loopback provider that serves both our searches and ordinary swarms agents."""

import re

from swarms import Agent

from swarms_tot import TreeOfThoughts
from tests.support.server import KEY, call, say

MODEL = "gpt-4o"
TASK = "Solve PUZZLE-1 today."


def solution_of(puzzle):
    return f"SOLVED-{puzzle}"


ANSWER = solution_of(1)


class World:
    """A search answers the last PUZZLE-n in its prompt with SOLVED-n. An agent called X says "NOTE-OF-X"."""

    def __init__(self, server):
        self.server = server
        self.script = {}
        """By a function's or an agent's name: its reply, or a function of the request that gives it."""
        server.handler = self._handle

    def tot(self, name="Tree", **settings):
        defaults = {"model_name": MODEL, "num_thoughts": 1, "agent_kwargs": self.server.agent_kwargs}
        return TreeOfThoughts(name, **defaults | settings)

    def agent(self, name, **settings):
        defaults = {"system_prompt": f"You are <{name}>.", "print_on": False, "output_type": "final"}
        return Agent(agent_name=name, model_name=MODEL, **self.server.agent_kwargs | defaults | settings)

    def calls(self, function):
        return [seen for seen in self.server.requests if seen.function == function]

    def searched(self, *words):
        """Whether one search was shown all these words."""
        return any(all(word in "\n".join(seen.texts) for word in words) for seen in self.calls("ProposeThoughts"))

    def heard_by(self, name):
        return "\n".join(text for seen in self.server.requests if speaker(seen) == name for text in seen.texts)

    def _handle(self, seen):
        for key in (speaker(seen), seen.function):
            scripted = self.script.get(key)
            scripted = scripted(seen) if callable(scripted) else scripted
            if scripted is not None:
                return say(scripted) if isinstance(scripted, str) else scripted
        if seen.function == "FinalAnswer":
            return {"answer": solution_of(["none", *re.findall(r"PUZZLE-(\d+)", "\n".join(seen.texts))][-1])}
        if seen.function is None:
            return say(f"NOTE-OF-{speaker(seen)}")
        return None


def speaker(seen):
    """The name of the ordinary agent that sent a request."""
    found = re.search(r"You are <(\w+)>", seen.texts[0])
    return found[1] if found else "Staff" if seen.function is None else None


def once(name, arguments, then):
    """Replies that make one function call, and after it say `then`."""
    replies = iter([call(name, arguments)])
    return lambda seen: next(replies, then)


def contain(server, monkeypatch, folder):
    """Send every model to the server, keep files in the folder, and undo what an ordinary Agent does to litellm."""
    import litellm

    monkeypatch.chdir(folder)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    for name in ("OPENAI_API_BASE", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, server.url)
    for name in ("ssl_verify", "drop_params", "num_retries", "set_verbose", "modify_params"):
        monkeypatch.setattr(litellm, name, getattr(litellm, name))
