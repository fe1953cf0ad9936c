from __future__ import annotations

from argparse import ArgumentParser, Namespace

from socratic_gate.frontends.warm import collect_garbage_often, importing_extra


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some editors always pass it")


def run(arguments: Namespace) -> int:
    with importing_extra("lsp", "pygls>=2", "the language server needs pygls 2 or later"):
        from socratic_gate.frontends.lsp.server import EditorServer
    server = EditorServer(shows_tracebacks=arguments.debug)
    collect_garbage_often()
    return server.run()
