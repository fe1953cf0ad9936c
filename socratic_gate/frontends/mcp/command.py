from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.frontends.mcp.limits import RateLimit
from socratic_gate.frontends.mcp.workspace import Workspace
from socratic_gate.frontends.warm import collect_garbage_often


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--brief", action="store_true", help="keep results short, to spare the agent's context")
    options.add_policy(parser)


def run(arguments: Namespace) -> int:
    limit, workspace = RateLimit.from_environment(os.environ), Workspace(options.options_of(arguments), arguments.brief)
    try:
        from socratic_gate.frontends.mcp.server import Server
    except ImportError as problem:
        if (problem.name or "").startswith("socratic_gate"):
            raise
        hint = 'install socratic-gate with its "mcp" extra, or add "mcp>=2" to its environment'
        raise GateError(f"the server needs version 2 of the MCP SDK: {problem}", hint) from None
    server = Server(workspace, limit)
    collect_garbage_often()
    server.run()
    return 0
