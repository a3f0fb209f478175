"""A real MCP server. With the argument `http` it prints its port, and wants the key below; else it speaks on stdio."""

import asyncio
import os
import socket
import sys

KEY = "k3y-of-the-test-server"


def main():
    import uvicorn
    from mcp.server.mcpserver import Image, MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from starlette.responses import PlainTextResponse

    server = MCPServer("test")

    @server.tool()
    def add(a: int, b: int = 1) -> int:
        """Add two numbers."""
        return a + b

    @server.tool()
    def about(name: str = "HOME") -> str:
        return os.environ.get(name, "unset")

    @server.tool()
    def refuse() -> str:
        raise ToolError(f"No such town for {KEY}")

    @server.tool()
    def picture():
        return ["A dot:", Image(data=b"dot", format="png")]

    @server.tool()
    async def hang() -> str:
        await asyncio.sleep(600)

    @server.tool()
    def crash() -> str:
        os._exit(1)

    if sys.argv[1:] != ["http"]:
        print("A banner, which is no message.", flush=True)
        print("Starting.", file=sys.stderr)
        server.run()
        return

    streamable, sse = server.streamable_http_app(), server.sse_app()

    async def app(scope, receive, send):
        path = scope.get("path", "/mcp")
        if path == "/mcp" and scope["type"] == "http" and KEY not in f"{scope['headers']}{scope['query_string']}":
            await PlainTextResponse("No.", 401)(scope, receive, send)
        else:
            await (streamable if path == "/mcp" else sse)(scope, receive, send)

    listening = socket.create_server(("127.0.0.1", 0))
    print(listening.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listening])


if __name__ == "__main__":
    main()
