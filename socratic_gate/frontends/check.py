from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.git.diffs import expect_staged
from socratic_gate.evidence.git.history import look_ahead
from socratic_gate.evidence.git.repository import Git
from socratic_gate.options import ProgressBar
from socratic_gate.report.formats import FORMATS
from socratic_gate.structs import replace

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from socratic_gate.gate.results import Report
    from socratic_gate.gate.runs import Options


def configure(parser: ArgumentParser) -> None:
    about = "only these files or folders; with no mode, as they are in the working tree, tracked or not"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=about)
    parser.add_argument("--rule", action="append", metavar="ID", help="only this rule, or glob of ids; may be repeated")
    options.add_change(parser)
    parser.add_argument(
        "--since", metavar="REV", help="with --all: a fault is `existing` if this revision has it (default: the target)"
    )
    options.add_policy(parser)
    options.add_floors(parser)
    options.add_format(parser, FORMATS)
    parser.add_argument("--verbose", action="store_true", help="also show deferred, existing and `log` findings")


def run(arguments: Namespace) -> int:
    with Git() as git, ProgressBar() as progress:
        mode = options.mode_of(arguments)
        if mode == "staged":
            expect_staged(git)
            look_ahead(git)
        message = options.message_of(git, arguments)
        given = options.options_of(arguments, progress)
        if mode == "all" and arguments.format not in ("json", "sarif"):
            # Trying an edit for every old fault is much work for output that would not show it.
            given = replace(given, add_edits=None)
        if arguments.paths or arguments.rule:
            report = _narrowed(git, mode, message, given, arguments)
        else:
            report = _whole(git, mode, message, given)
    FORMATS[arguments.format](report, sys.stdout, arguments.verbose)
    return int(report.blocked)


def _whole(git: Git, mode: str, message: str | None, given: Options) -> Report:
    from socratic_gate.gate.check import open_run

    with open_run(git, mode, message, given) as gate_run:
        return gate_run.report()


def _narrowed(git: Git, mode: str, message: str | None, given: Options, arguments: Namespace) -> Report:
    import shlex

    from socratic_gate.gate.check import open_run
    from socratic_gate.gate.subjects.selection import path_in_repository, rules_named

    given = replace(given, paths=[path_in_repository(git, path) for path in arguments.paths])
    if arguments.paths and not (arguments.mode or arguments.range):
        if message is not None:
            raise GateError("--message-file goes with --staged or --worktree")
        mode, given = "all", replace(given, with_untracked=True)
    with open_run(git, mode, message, given) as gate_run:
        if arguments.paths and mode == "all":
            gate_run.fix_command += f" {shlex.join(arguments.paths)}"
        run = gate_run.including_rules(arguments.rule or ())
        report = run.report(rules_named(run.policy, arguments.rule) if arguments.rule else None)
    if not any(report.counts.values()):
        hint = "some rules need a change: add --worktree" if mode == "all" else "--all checks files as they stand"
        report.notes.append(f"nothing was checked, as no chosen rule has a subject here ({hint})")
    return report
