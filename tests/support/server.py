"""A loopback server that speaks OpenAI's APIs and Anthropic's, for tests that go through the provider layer.

    with Server() as server:
        agent = TreeOfThoughts(model_name="gpt-4o", agent_kwargs=server.agent_kwargs)
        agent.run("...")
        server.requests[0].body

A handler takes a `Seen` and returns a `Response` (see `call`, `say`, `fail`, `DROP`, `HANG`), a dict
of arguments for the function that was asked for, or None for a valid generic reply.
"""

import contextlib
import itertools
import json
import re
import socket
import ssl
import tempfile
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

KEY = "sk-test-4f9a1c7e2b8d6053a1b2c3d4"
USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}


@dataclass
class Seen:
    """A request that the server got."""

    path: str
    headers: dict  # With lower-case names.
    body: dict
    number: int  # From 0.
    time: float

    @property
    def turns(self):
        return self.body.get("messages") or self.body.get("input", [])

    @property
    def texts(self):
        return [_text(turn) for turn in self.turns]

    @property
    def prompt(self):
        """The text of the turn that sets the task, or else of the last turn, and of all that follows."""
        texts = self.texts
        return "\n\n".join(texts[max((at for at, text in enumerate(texts) if text.startswith("Task:")), default=-1) :])

    @property
    def functions(self):
        """Name to schema, whether they were offered as tools or described in the prompt."""
        if tools := self.body.get("tools"):
            tools = [tool.get("function", tool) for tool in tools]
            return {tool["name"]: tool.get("parameters") or tool.get("input_schema", {}) for tool in tools}
        described = "\n".join(self.texts).rpartition("JSON schema.\n\n")[2]
        found = re.findall(r"(?:\A|\n\n)([\w-]+): .*?\n(\{[^\n]*\})", described, re.S)
        return {name: json.loads(schema) for name, schema in found}

    @property
    def function(self):
        """The name of the function that delivers the result."""
        named = re.findall(r'"name": "(.*?)"', json.dumps(self.body.get("tool_choice")))
        named = named or re.findall(r"by calling ([\w-]+)\.", "".join(self.texts))
        return next((name for name in [*named, *self.functions] if name in self.functions), None)


def _text(content):
    if isinstance(content, dict):
        return _text(content.get("content") or content.get("text") or content.get("output") or "")
    return content if isinstance(content, str) else "\n".join(map(_text, content))


@dataclass
class Response:
    body: object = ""  # Text, bytes or a JSON value.
    status: int = 200
    headers: dict = field(default_factory=dict)


DROP = Response("close the connection with no reply")
HANG = Response("never reply")


def completion(message, finish_reason="stop", usage=USAGE):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "loopback"}
    return Response({**head, "choices": [choice], "usage": usage})


def call(name, arguments, finish_reason="tool_calls", usage=USAGE):
    """A function call. Arguments that are a string are sent as they are."""
    function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
    calls = [{"id": "call_1", "type": "function", "function": function}]
    return completion({"content": None, "tool_calls": calls}, finish_reason, usage)


def say(text, finish_reason="stop", usage=USAGE):
    return completion({"content": text}, finish_reason, usage)


def claude(*content, stop_reason="tool_use", stop_details=None, **usage):
    """A reply of Anthropic's Messages API."""
    content = content or [{"type": "tool_use", "id": "t1", "name": "FinalAnswer", "input": {"answer": "42"}}]
    head = {"id": "m1", "type": "message", "role": "assistant", "model": "claude", "stop_details": stop_details}
    usage = {"input_tokens": 10, "output_tokens": 20, **usage}
    return Response({**head, "content": content, "stop_reason": stop_reason, "usage": usage})


def fail(status, message="Something went wrong.", headers=None, **details):
    return Response({"error": {"message": message, **details}}, status, headers or {})


def reply(seen, arguments):
    """The arguments, in the form that the request asked for."""
    if seen.body.get("tools") and seen.path.endswith("/messages"):
        made = {"type": "tool_use", "id": "t1", "name": seen.function, "input": arguments}
        return claude(made, input_tokens=USAGE["prompt_tokens"])
    if seen.body.get("tools"):
        return call(seen.function, arguments)
    several = len(seen.functions) > 1
    return say(json.dumps({"name": seen.function, "arguments": arguments} if several else arguments))


def example(schema, name=""):
    """A value that fits a JSON schema. Steps are final and rated 0.9, so a search ends at once."""
    known = {
        "is_final": True,
        "dead_end": False,
        "score": 0.9,
        "answer": "42",
        "content": "The answer is 42.",
    }
    if "const" in schema or "enum" in schema:
        return schema.get("const", schema.get("enum", [None])[0])
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        return example(next((b for b in branches if "$ref" not in b), {}), name)
    kind = schema.get("type")
    if kind == "object":
        return {key: example(part, key) for key, part in schema.get("properties", {}).items()}
    if kind == "array":
        item = schema.get("items", {})
        return [example(item) for _ in range(schema.get("minItems", 0 if "$ref" in item else 1))]
    plain = {"string": "text", "boolean": True, "integer": schema.get("minimum", 1), "number": 0.9}.get(kind)
    return known[name] if name in known and type(known[name]) is type(plain) else plain


def default_arguments(seen):
    return example(seen.functions[seen.function])


def in_turn(*responses):
    """A handler that gives these responses, or the results of these handlers, and then valid replies."""

    def handler(seen):
        response = responses[seen.number] if seen.number < len(responses) else None
        return response(seen) if callable(response) else response

    return handler


class Server:
    """With `tls=True` it serves HTTPS, under a certificate that only the file `ca_bundle` vouches for."""

    def __init__(self, handler=None, *, tls=False, record=True):
        self.handler = handler or (lambda seen: None)
        self.requests = []
        self.ca_bundle = None
        self._tls, self._record = tls, record
        self._numbers = itertools.count()
        self._closing = threading.Event()
        self._connections = set()
        self._errors = []

    def __enter__(self):
        self._stack = contextlib.ExitStack()
        self._http = self._stack.enter_context(_Listener(("127.0.0.1", 0), _Handler))
        self._http.owner = self
        if self._tls:
            self._secure()
        self.origin = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.origin}/v1"
        self.agent_kwargs = {"llm_base_url": self.url, "llm_api_key": KEY}
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closing.set()
        self._http.shutdown()
        for connection in list(self._connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._stack.close()
        if self._errors:  # Otherwise a broken handler would pass for a dropped connection.
            raise self._errors[0]

    def _secure(self):
        import trustme

        authority = trustme.CA()
        self.ca_bundle = str(Path(self._stack.enter_context(tempfile.TemporaryDirectory()), "ca.pem"))
        authority.cert_pem.write_to_path(self.ca_bundle)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        self._http.socket = context.wrap_socket(self._http.socket, server_side=True, do_handshake_on_connect=False)

    def _respond(self, path, headers, body):
        seen = Seen(path, headers, body, next(self._numbers), time.monotonic())
        if self._record:
            self.requests.append(seen)
        try:
            response = self.handler(seen)
            if isinstance(response, Response):
                return response
            return reply(seen, default_arguments(seen) if response is None else response)
        except Exception as error:
            self._errors.append(error)
            return fail(400, "The test's handler raised.")


class _Listener(ThreadingHTTPServer):
    request_queue_size = 1024

    def server_bind(self):  # The usual one looks the host's name up, which can be slow.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def handle_error(self, request, client_address):
        """Clients hang up and refuse certificates on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.owner._connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.owner._connections.discard(self.connection)

    def do_POST(self):
        owner = self.server.owner
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_form = "urlencoded" in self.headers.get("Content-Type", "")
        body = dict(parse_qsl(sent.decode())) if is_form else json.loads(sent or "{}")
        response = owner._respond(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        if response is HANG:
            owner._closing.wait()
        if response is HANG or response is DROP:
            self.close_connection = True
            return
        content = response.body if isinstance(response.body, str | bytes) else json.dumps(response.body)
        content = content.encode() if isinstance(content, str) else content
        headers = {"Content-Type": "application/json", "Content-Length": len(content), **response.headers}
        self.send_response_only(response.status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *arguments):
        pass
