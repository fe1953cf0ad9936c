from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.layers import NoPolicy, from_each, sources_of
from socratic_gate.options import ProgressBar
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import show
from socratic_gate.tools.backtest.replay import backtest, together
from socratic_gate.tools.backtest.text import backtest_lines


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "span", nargs="?", default="HEAD", metavar="RANGE", help="A..B, or all the history of a revision"
    )
    options.add_folder(parser)
    options.add_floors(parser)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    with Git() as git, ProgressBar() as progress:
        sources = sources_of(Objects(git), arguments.policy, arguments.with_policy, may_be_tracked=True)
        policies, broken = from_each(sources, lambda source: [source.of_worktree().policy])
        result = together([backtest(git, policy, arguments.span, progress) for policy in policies])
    if arguments.format == "json":
        write_json(result.to_dict(), sys.stdout)
    else:
        show(backtest_lines(result), sys.stdout)
    if broken and not isinstance(broken, NoPolicy):
        raise broken
    return 0
