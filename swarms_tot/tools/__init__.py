"""Ready-made tools for a search: those that work on a branch's files, and those of an MCP server."""

from swarms_tot.tools.files import file_tools
from swarms_tot.tools.servers import MCP_KWARGS, MCPServer, servers_in
from swarms_tot.tools.terminal import shell

__all__ = ["MCP_KWARGS", "MCPServer", "file_tools", "servers_in", "shell"]
