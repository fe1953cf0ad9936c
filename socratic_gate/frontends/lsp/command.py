from __future__ import annotations

from argparse import ArgumentParser, Namespace

from socratic_gate.errors import GateError
from socratic_gate.frontends.warm import collect_garbage_often


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some editors always pass it")


def run(arguments: Namespace) -> int:
    try:
        from socratic_gate.frontends.lsp.server import Server
    except ImportError as problem:
        if (problem.name or "").startswith("socratic_gate"):
            raise
        hint = 'install socratic-gate with its "lsp" extra, or add "pygls>=2" to its environment'
        raise GateError(f"the language server needs pygls 2 or later: {problem}", hint) from None
    server = Server(shows_tracebacks=arguments.debug)
    collect_garbage_often()
    return server.run()
