from __future__ import annotations

from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.frontends.mcp.workspace import ServedWorkspace
from socratic_gate.frontends.warm import collect_garbage_often, importing_extra


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--brief", action="store_true", help="keep results short, to spare the agent's context")
    options.add_policy(parser)


def run(arguments: Namespace) -> int:
    with importing_extra("mcp", "mcp>=2", "the server needs version 2 of the MCP SDK"):
        from socratic_gate.frontends.mcp.server import ToolServer
    server = ToolServer(ServedWorkspace(options.options_of(arguments), arguments.brief))
    collect_garbage_often()
    server.run()
    return 0
