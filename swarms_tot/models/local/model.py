"""Turns a request for a function call into a chat completion that can only be that call's JSON."""

import json
import threading
import zlib
from contextlib import suppress
from typing import Any

from swarms_tot.errors import ModelError, SettingsError
from swarms_tot.models.base import Model, Price, Reply, Request, text_of
from swarms_tot.models.local import calls, runtime
from swarms_tot.models.turns import alternating, attachments, files_in, refused_file, with_text, without_tool_turns
from swarms_tot.text import storable
from swarms_tot.threads import in_thread

PREFIX = "local/"
DEFAULT_MAX_TOKENS = 1024
TEMPLATE_TOKENS = 32
"""More than a chat template wraps around one turn."""


class LocalModel(Model):
    """A model that llama.cpp runs in this process, on text only: images raise `ModelError`. Needs the `local` extra.

    After `local/`, the name is one of these:

    - The path of a GGUF file, such as `models/qwen.gguf`, `/srv/qwen.gguf` or `~/qwen.gguf`.
    - `owner/repository/file.gguf` on Hugging Face. If the file is split, its other parts come too.
    - `owner/repository` that holds GGUF files. One is chosen, Q4_K_M if it is there. Image encoders, draft heads and
      calibration files are passed over.
    - `owner/repository`, or a folder, with safetensors. It is converted once to 8 bits, without torch. Only models
      built like SmolLM2 are converted; any other is refused before its weights are fetched.

    Downloads show a progress bar on standard error and go to the Hugging Face cache, which `HF_HOME` moves. Converted
    files go to its `assets/swarms-tot` folder. Later runs need no network and do not look for a newer revision: delete
    the cached files to get one. Gated models need `HF_TOKEN`.

    A model is loaded once in a process, is shared by all instances of its name, and stays until the process exits.
    Other Python threads pause while it loads. Two variables are read then:

    - `SWARMS_TOT_LOCAL_THREADS`: by default half the usable cores, from 1 to 8. More threads than free cores are far
      slower than one.
    - `SWARMS_TOT_LOCAL_CONTEXT`: the tokens of prompt and reply, 8192 by default, up to what the model was trained for.
      A longer prompt raises `ContextWindowError`.

    llama.cpp always opens a port. It is on 127.0.0.1, and using the model through it takes a random key that stays in
    the process.

    Args:
        name: As above, with or without `local/`.
        max_tokens: The cap on one reply, 1024 by default.
        top_p: For nucleus sampling. The temperature is the agent's, or else 0.8.
        seed: With one, a search repeats on one machine, apart from rounding that depends on the prompt cache.
    """

    timeout = None
    """None: calls take turns, so a clock would mostly time the queue. The output cap ends every one of them."""

    def __init__(
        self, name: str, *, max_tokens: int | None = None, top_p: float | None = None, seed: int | None = None
    ) -> None:
        self._source = name.removeprefix(PREFIX)
        if not self._source.strip():
            raise SettingsError(f'Name a model after "{PREFIX}": a Hugging Face repository or a GGUF file.')
        self.name = PREFIX + self._source
        """The name, with `local/` before it."""
        self.max_tokens = max_tokens or DEFAULT_MAX_TOKENS
        """The cap on one reply."""
        self._top_p, self._seed = top_p, seed

    @property
    def price(self) -> Price:
        """Always zero."""
        return Price(0.0, 0.0)

    @property
    def options(self) -> dict[str, Any]:
        """`top_p` and `seed`, where they are set. They are part of a cache key."""
        options = {"top_p": self._top_p, "seed": self._seed}
        return {name: value for name, value in options.items() if value is not None}

    async def prepare(self) -> None:
        """Download, convert and load the model, unless this process already has."""
        await self._runtime()

    async def complete(self, request: Request) -> Reply:
        """Generate one function call. Calls take turns, whatever `max_workers` is.

        Decoding is held to the function's schema. Strings with no limit share the output cap, at two characters a
        token, and lists with no limit get at most 8 items. A string that reaches its limit ends there, so raise
        `max_tokens` for long text.

        Cancelling, as `Budget(seconds=)` and Ctrl-C do, stops it at the next token, or within 64 tokens of reading a
        prompt. Token counts are the model's own, and `cached_tokens` is the start of the prompt that it did not have to
        read again.
        """
        messages = _messages(request)
        if files := files_in(request.messages):
            raise refused_file(self.name, files[0])
        if attachments(request.messages):
            raise ModelError(f"{self.name} reads only text. Leave the images out, or use a model that sees.")
        cap = request.max_tokens or self.max_tokens or DEFAULT_MAX_TOKENS
        body: dict[str, Any] = {"messages": messages, "max_tokens": cap, **self.options}
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if self._seed is not None:
            # One seed for all calls would give every sample of a request the same reply.
            body["seed"] = zlib.crc32(json.dumps([self._seed, request.sample, messages]).encode()) >> 1
        loaded, stop = await self._runtime(), threading.Event()
        try:
            reply = await in_thread(loaded.generate, body, calls.schema(request.functions, cap), stop)
        finally:
            stop.set()
        call = calls.read(reply.text, request.functions)
        return Reply(calls=(call,), usage=reply.usage, truncated=reply.truncated)

    def count_tokens(self, request: Request) -> int:
        """Exact once the model is loaded. Until then, one token for each byte, which is never too few."""
        messages = _messages(request)
        if loaded := runtime.loaded(self._source):
            with suppress(OSError, KeyError):
                return loaded.count_tokens(messages)
        return sum(len(message["content"].encode()) + TEMPLATE_TOKENS for message in messages)

    async def _runtime(self) -> runtime.Runtime:
        return runtime.loaded(self._source) or await in_thread(runtime.load, self._source)


def _messages(request: Request) -> list[dict[str, str]]:
    """The turns as plain text. The system turn also says how to reply, since the model is shown no schema."""
    system, *turns = alternating([{"role": "system", "content": ""}, *without_tool_turns(request.messages)])
    turns.insert(0, with_text(system, calls.instructions([request.functions[0], *request.tools])))
    # llama.cpp refuses a lone surrogate.
    return [{"role": turn["role"], "content": storable(text_of(turn["content"]))} for turn in turns]
