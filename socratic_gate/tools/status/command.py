from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.options import ProgressBar
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import show
from socratic_gate.tools.status.debts import status
from socratic_gate.tools.status.rows import STATUS_VERSION
from socratic_gate.tools.status.text import status_lines, status_markdown, status_page


def configure(parser: ArgumentParser) -> None:
    about = "a repository, which may be bare, or a file of this command's JSON to merge (default: this repository)"
    parser.add_argument("paths", nargs="*", metavar="REPOSITORY", help=about)
    options.add_floors(parser, "count what is owed to the policy in this folder as well")
    options.add_now(parser)
    options.add_format(parser, ("text", "json", "markdown", "html"))
    parser.set_defaults(policy=None)


def run(arguments: Namespace) -> int:
    with ProgressBar() as progress:
        rows = status(arguments.paths or [options.project_root()], options.options_of(arguments), progress)
    if arguments.format == "json":
        write_json({"version": STATUS_VERSION, "repositories": rows}, sys.stdout)
    elif arguments.format == "text":
        show(status_lines(rows), sys.stdout)
    else:
        sys.stdout.write(status_page(rows) if arguments.format == "html" else status_markdown(rows))
    return int(any("error" in row for row in rows))
