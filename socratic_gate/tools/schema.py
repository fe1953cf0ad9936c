"""`schema`: JSON Schemas of policy files, for editors."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.policy.editor_schema import policy_schema
from socratic_gate.policy.lock import Lock
from socratic_gate.policy.sources import FolderSource
from socratic_gate.report.formats import write_json
from socratic_gate.syntax.shapes import record
from socratic_gate.tools.testing.test_files import TEST


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--tests", action="store_true", help="the schema of *.test.yaml files")
    parser.add_argument("--format", choices=["json"], help="the schema is always JSON")


def run(arguments: Namespace) -> int:
    if arguments.tests:
        write_json({"type": "array", "items": record(TEST).schema}, sys.stdout)
    else:
        write_json(policy_schema(list(Lock(FolderSource(options.project_root())).pins)), sys.stdout)
    return 0
