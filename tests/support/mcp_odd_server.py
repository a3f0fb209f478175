"""A real MCP server with schemas and results as other SDKs write them. It prints its port.

It speaks the protocol that has sessions, and `forget` makes it answer 404 to all that it has.
"""

import json
import socket
from urllib.parse import parse_qs

TEXT = {"type": "string"}
NAME = {"type": "string", "pattern": r"^\p{L}+$"}
NODE = {
    "type": "object",
    "properties": {"name": TEXT, "parts": {"type": "array", "items": {"$ref": "#/definitions/N"}}},
}


def form(**fields):
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


# Each with the fields to be offered, a valid call, and one that is refused here (None: only the server can tell).
CASES = {
    "any_of": ({"anyOf": [form(id={"type": "integer"}), form(url=TEXT)]}, ["id", "url"], {"url": "u"}, {}),
    "one_of": (
        {
            "oneOf": [{"$ref": "#/$defs/Add"}, form(do={"const": "drop"}, id={"type": "integer"})],
            "$defs": {"Add": form(do={"const": "add"}, id=TEXT, title=TEXT)},
        },
        ["do", "id", "title"],
        {"do": "drop", "id": 7},
        {"do": "add", "id": "a"},
    ),
    "either": (
        {"properties": {"a": TEXT, "b": TEXT}, "anyOf": [{"required": ["a"]}, {"required": ["b"]}]},
        ["a", "b"],
        {"b": "x"},
        {},
    ),
    "all_of": ({"allOf": [{"properties": {"a": TEXT}}, {"properties": {"b": TEXT}}]}, ["a", "b"], {"a": "x"}, None),
    "top_ref": ({"$ref": "#/definitions/N", "definitions": {"N": NODE}}, ["name", "parts"], {"parts": [{}]}, None),
    "definitions": (
        {"$schema": "http://json-schema.org/draft-07/schema#", "definitions": {"N": NODE}}
        | form(tree={"$ref": "#/definitions/N"}),
        ["tree"],
        {"tree": {"parts": [{"parts": [{"name": "leaf"}]}]}},
        {"tree": {"parts": [{"parts": [3]}]}},
    ),
    "pointers": (
        {"properties": {"a/b": {"type": "integer"}, "c": {"$ref": "#/properties/a~1b"}, "next": {"$ref": "#"}}},
        ["a/b", "c", "next"],
        {"next": {"next": {"c": 1}}},
        {"c": "many"},
    ),
    "true": (
        {"$defs": {"Any": True}} | form(a={"$ref": "#/$defs/Any"}, b={"anyOf": [True, TEXT]}, c={"items": True}),
        ["a", "b", "c"],
        {"a": [1], "b": 2, "c": [{}]},
        {"a": 1},
    ),
    "cleared": ({"properties": {"owner": {"type": ["string", "null"]}}}, ["owner"], {"owner": None}, {"owner": {}}),
    "nowhere": (form(a={"$ref": "#/$defs/Gone"}, b={"$ref": "other.json"}), ["a", "b"], {"a": 1, "b": 2}, None),
    "letters": (form(name=NAME), ["name"], {"name": "Zoë"}, {"name": "R2"}),
    "group": (form(day={"pattern": r"^(?<y>\d{4})$"}), ["day"], {"day": "1969"}, {"day": "69"}),
    "javascript": (form(a={"pattern": r"^\W$"}, b={"pattern": r"^\u{e9}$"}), ["a", "b"], {"a": "é", "b": "é"}, None),
    "keys": ({"patternProperties": {NAME["pattern"]: TEXT}, "additionalProperties": False}, [], {"é": "x"}, None),
    "flawed": (form(a={"type": "int"}, b={"type": "string", "required": True}), ["a", "b"], {"a": 1, "b": "x"}, None),
}


def main():
    import uvicorn
    from mcp import types
    from mcp.server.lowlevel import Server
    from mcp.server.sse import SseServerTransport
    from starlette.responses import PlainTextResponse

    seen, forgotten, calls = set(), set(), []
    schemas = {name: case[0] for name, case in CASES.items()} | {"say": {}, "forget": {}, "count": {}}

    async def list_tools(context, params):
        tools = [types.Tool(name=name, input_schema={"type": "object", **one}) for name, one in schemas.items()]
        tools[-3].output_schema = {"type": "object", "properties": {"name": NAME}}
        return types.ListToolsResult(tools=tools)

    async def call_tool(context, params):
        texts, data = [json.dumps(params.arguments)], None
        if params.name == "say":
            texts, data = params.arguments["texts"], params.arguments["data"]
        elif params.name == "forget":
            forgotten.update(seen)
        elif params.name == "count":
            calls.append(None)
            texts = [f"call {len(calls)}, session {len(seen)}"]
        content = [types.TextContent(type="text", text=text) for text in texts]
        return types.CallToolResult(content=content, structured_content=data)

    server = Server("odd", on_list_tools=list_tools, on_call_tool=call_tool)
    streamable, sse = server.streamable_http_app(), SseServerTransport("/messages")

    async def app(scope, receive, send):
        headers, query = dict(scope.get("headers", ())), parse_qs(scope.get("query_string", b""))
        session = headers.get(b"mcp-session-id") or query.get(b"session_id", [None])[0]
        seen.update(filter(None, [session]))
        if session in forgotten or headers.get(b"mcp-protocol-version", b"") >= b"2026":
            await PlainTextResponse("No.", 404 if session else 400)(scope, receive, send)
        elif scope.get("path") == "/sse":
            async with sse.connect_sse(scope, receive, send) as streams:
                await server.run(*streams, server.create_initialization_options())
        else:
            await (sse.handle_post_message if scope.get("path") == "/messages" else streamable)(scope, receive, send)

    listening = socket.create_server(("127.0.0.1", 0))
    print(listening.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listening])


if __name__ == "__main__":
    main()
