from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.git.repository import Git
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import columns, show
from socratic_gate.tools.explain.briefing import guide
from socratic_gate.tools.explain.html import page
from socratic_gate.tools.explain.mermaid import diagram
from socratic_gate.tools.explain.text import explanation_lines
from socratic_gate.tools.explain.topics import explain, explain_whole, working_rules


def configure(parser: ArgumentParser) -> None:
    about = "without it, the staged change; as html or agents, the whole policy"
    parser.add_argument("topic", nargs="?", metavar="RULE|TYPE|PATH|COMMIT", help=about)
    options.add_change(parser)
    options.add_policy(parser)
    options.add_format(parser, ("text", "json", "mermaid", "html", "agents"))


def run(arguments: Namespace) -> int:
    with Git() as git:
        mode = options.mode_of(arguments) if arguments.mode or arguments.range else None
        message, given = options.message_of(git, arguments), options.options_of(arguments)
        is_whole = arguments.topic is None and mode is None and message is None
        if arguments.format == "agents":
            if not is_whole:
                raise GateError("--format agents describes the whole policy", "give it no topic, change or message")
            sys.stdout.write(guide(working_rules(git, given)))
            return 0
        if arguments.format == "html" and is_whole:
            data = explain_whole(git, given)
        else:
            data = explain(git, arguments.topic, mode, message, given)
    if arguments.format == "json":
        write_json({"version": 1, **data}, sys.stdout)
    elif arguments.format == "mermaid":
        sys.stdout.write(diagram(data))
    elif arguments.format == "html":
        sys.stdout.write(page(data))
    else:
        show(explanation_lines(data, columns(sys.stdout)), sys.stdout)
    return 0
