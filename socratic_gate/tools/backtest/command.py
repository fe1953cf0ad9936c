from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.floors.loading import load_floors
from socratic_gate.gate.policy_choice import NoPolicy, cache_of, working_policy
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import show
from socratic_gate.report.progress import ProgressBar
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
    broken = None
    with Git() as git, ProgressBar() as progress:
        policies = [floor.policy_in(git) for floor in load_floors(arguments.with_policy, cache_of(git))]
        try:
            policies.append(working_policy(git, arguments.policy))
        except GateError as problem:
            if not policies:
                raise
            broken = None if isinstance(problem, NoPolicy) else problem
        result = together([backtest(git, policy, arguments.span, progress) for policy in policies])
    if arguments.format == "json":
        write_json(result.to_dict(), sys.stdout)
    else:
        show(backtest_lines(result), sys.stdout)
    if broken:
        raise broken
    return 0
