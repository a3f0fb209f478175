"""A model made of the user's own object: anything with `run(task)`, a function, or a swarms Agent."""

import asyncio
import inspect
import json
import os
import threading
import traceback
import weakref
from typing import Any

from pydantic import BaseModel

from swarms_tot.errors import CallbackError, ModelError
from swarms_tot.models.base import Model, Price, Reply, Request, text_of
from swarms_tot.models.functions import instructions
from swarms_tot.models.provider.prices import price_of
from swarms_tot.models.turns import attachments, files_in, refused_file
from swarms_tot.secrets import Secrets
from swarms_tot.text import one_line, whole_characters
from swarms_tot.threads import in_thread
from swarms_tot.tree.usage import Usage

# By id, as agents need not be hashable. An entry lasts while a runner holds both the lock and its agent.
_turns: weakref.WeakValueDictionary[int, threading.Semaphore] = weakref.WeakValueDictionary()
_turns_lock = threading.Lock()


def is_agent(obj: object) -> bool:
    """Whether it is a swarms Agent, or is made like one."""
    return not isinstance(obj, type) and callable(getattr(obj, "run", None)) and hasattr(obj, "agent_name")


class RunnerModel(Model):
    """Its retries, timeout and TLS setting are its own, and it cannot be told a cap or a temperature."""

    timeout = None

    def __init__(self, runner: Any) -> None:
        self._runner = runner
        self._run = runner.run if callable(getattr(runner, "run", None)) else runner
        self._model_name = _attribute(runner, "model_name", str)
        label = _attribute(runner, "agent_name", str) or self._model_name
        self.name = label or getattr(runner, "__qualname__", type(runner).__qualname__)
        self.max_tokens = _attribute(runner, "max_tokens", int)
        self._turn: threading.Semaphore | None = None
        if is_agent(runner):
            with _turns_lock:
                self._turn = _turns.setdefault(id(runner), threading.Semaphore())

    @property
    def price(self) -> Price | None:
        return price_of(self._model_name) if self._model_name else None

    @property
    def options(self) -> dict[str, Any]:
        names = ("model_name", "system_prompt", "temperature")
        return {name: _attribute(self._runner, name, str | int | float) for name in names}

    async def complete(self, request: Request) -> Reply:
        abandoned = threading.Event()
        try:
            output, usage = await in_thread(self._take_turn, request, abandoned)
            if inspect.isawaitable(output):
                output = await output
            text = _as_text(output)
        except asyncio.CancelledError:
            abandoned.set()
            raise
        except ModelError:
            raise  # The user's way to ask for a retry or a fallback.
        except Exception as error:
            failure = self._failure(error)
        else:
            return Reply(self._secrets().scrub_reply(whole_characters(text)), usage=usage)
        raise failure

    def _take_turn(self, request: Request, abandoned: threading.Event) -> tuple[Any, Usage | None]:
        if self._turn is None:
            return self._ask(request), None
        # An agent has one memory and one count of tokens, so runs at the same time would cross.
        with self._turn:
            if abandoned.is_set():
                return "", None
            agent = self._runner
            memory = getattr(agent, "short_memory", None)
            before = _usage_of(agent)
            forgetful = callable(getattr(agent, "short_memory_init", None))
            if forgetful:  # It runs on a copy, or each step would see, and pay for, all the branches before it.
                agent.short_memory = agent.short_memory_init()
                if history := getattr(memory, "conversation_history", None):
                    agent.short_memory.conversation_history = list(history)
            try:
                blank = _last_message(agent)
                output = self._ask(request)
                # `run` returns the whole transcript by default.
                answer = _last_message(agent)
            finally:
                if forgetful:
                    agent.short_memory = memory
            if answer == _prompt(request):  # The agent swallowed its failure. The prompt is no reply.
                output = ""
            elif answer and answer != blank:
                output = answer
            spent = {key: count - before.get(key, 0) for key, count in _usage_of(agent).items()}
            usage = Usage.from_dict(spent)
            return output, usage if usage.total_tokens > 0 else None

    def _ask(self, request: Request) -> Any:
        if files := files_in(request.messages):
            raise refused_file(self.name, files[0])
        images = [part["image_url"]["url"] for part in attachments(request.messages)]
        if not images:
            return self._run(_prompt(request))
        accepted = inspect.signature(self._run).parameters
        if "imgs" in accepted:
            return self._run(_prompt(request), imgs=images)
        if "img" in accepted and len(images) == 1:
            return self._run(_prompt(request), img=images[0])
        raise ModelError(f"{self.name} cannot be shown the images. Give its run() an `imgs` parameter.")

    def _secrets(self) -> Secrets:
        own = [_attribute(self._runner, name, str) for name in ("llm_api_key", "api_key")]
        return Secrets([*own, *(os.environ[name] for name in os.environ if name.endswith("_API_KEY"))])

    def _failure(self, error: Exception) -> CallbackError:
        secrets = self._secrets()
        reason = one_line(secrets.scrub_error(f"{type(error).__name__}: {error}"), 300)
        failure = CallbackError(f"{self.name} raised {reason}")
        if not secrets.occur_in("".join(traceback.format_exception(error))):
            failure.__cause__ = error
            # loguru prints the local variables of each frame, and a client's hold its key.
            link: BaseException | None = error
            seen = set()
            while link is not None and id(link) not in seen:
                seen.add(id(link))
                traceback.clear_frames(link.__traceback__)
                link = link.__cause__ or link.__context__
        return failure


def _attribute(runner: Any, name: str, kind: Any) -> Any:
    value = getattr(runner, name, None)
    return value if isinstance(value, kind) else None


def _prompt(request: Request) -> str:
    """All the turns as one text, with what never changes first."""
    opening = request.messages[: request.first_turn]
    system = [text_of(turn["content"]) for turn in opening if turn["role"] == "system"]
    labels = {"user": "Example request", "assistant": "Example reply"}
    shown = [f"{labels[turn['role']]}:\n{text_of(turn['content'])}" for turn in opening if turn["role"] in labels]
    return "\n\n".join([*system, instructions(request.functions), *shown, request.prompt])


def _usage_of(agent: Any) -> dict[str, int]:
    usage = _attribute(agent, "usage", dict) or {}
    return {key: count for key, count in usage.items() if isinstance(count, int)}


def _last_message(agent: Any) -> str | None:
    try:
        message = agent.short_memory.get_final_message_content()
    except (AttributeError, IndexError):
        return None
    text = _as_text(message)
    return text if text.strip() else ""


def _as_text(output: Any) -> str:
    if output is None or isinstance(output, str):
        return output or ""
    if isinstance(content := getattr(output, "content", None), str) and hasattr(output, "tool_calls"):
        return content or _as_text(output.tool_calls)  # A chat message.

    def as_data(value: Any) -> Any:
        return value.model_dump(mode="json") if isinstance(value, BaseModel) else str(value)

    return json.dumps(output, default=as_data)
