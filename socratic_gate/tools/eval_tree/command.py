from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace

from socratic_gate.errors import GateError
from socratic_gate.policy.load.files import MAX_BYTES
from socratic_gate.report.formats import write_json
from socratic_gate.tools.eval_tree.standalone import Standalone, canon_at, compile_tree, evaluation


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a tree in JSON, YAML or VSL")
    parser.add_argument("--doc-type", metavar="TYPE", help="the value of $type")
    parser.add_argument("--context", metavar="JSON", default="{}", help="an object that holds each $name")
    parser.add_argument("--name", help="which VSL block to evaluate (default: the first)")
    parser.add_argument("--canon", metavar="FILE", help="a JSON or SQLite file for the canon predicates")
    parser.add_argument("--format", choices=["json"], help="the result is always JSON")


def run(arguments: Namespace) -> int:
    try:
        context = json.loads(arguments.context)
    except (ValueError, RecursionError) as problem:
        raise GateError(f"--context is not valid JSON: {problem}") from None
    if not isinstance(context, dict):
        raise GateError("--context must be a JSON object")
    if arguments.doc_type is not None:
        context["type"] = arguments.doc_type
    with open(arguments.file, "rb") as stream:
        tree = compile_tree(stream.read(MAX_BYTES + 1), arguments.file, arguments.name)
    write_json(evaluation(tree.evaluate(Standalone(context, canon_at(arguments.canon)))), sys.stdout)
    return 0
