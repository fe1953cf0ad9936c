from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from socratic_gate.analysis.topics import explain
from socratic_gate.evidence.git import Git
from socratic_gate.frontends import options
from socratic_gate.report.explanations import explanation_lines
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import columns, show


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("topic", nargs="?", metavar="RULE|PATH|COMMIT", help="without it, the staged change")
    options.add_change(parser)
    options.add_policy(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    with Git() as git:
        mode = options.mode_of(arguments) if arguments.mode or arguments.range else None
        data = explain(git, arguments.topic, mode, options.message_of(git, arguments), options.options_of(arguments))
    if arguments.format == "json":
        write_json({"version": 1, **data}, sys.stdout)
    else:
        show(explanation_lines(data, columns(sys.stdout)), sys.stdout)
    return 0
