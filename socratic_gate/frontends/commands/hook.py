from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from socratic_gate.errors import GateError
from socratic_gate.evidence.git import Git
from socratic_gate.frontends import options
from socratic_gate.frontends.commit_hooks import check_commit
from socratic_gate.gate.check import POLICY_PATHSPECS, NoPolicy
from socratic_gate.report.progress import ProgressBar

STAGES = ("pre-commit", "commit-msg", "pre-merge-commit")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("stage", choices=STAGES, help="the hook that git is running")
    parser.add_argument("given", nargs="*", metavar="ARGUMENT", help="what git passed to the hook")
    options.add_policy(parser)
    parser.add_argument("--verbose", action="store_true", help="also show deferred, existing and `log` findings")


def run(arguments: Namespace) -> int:
    if arguments.stage == "commit-msg" and not arguments.given:
        raise GateError("the commit-msg hook needs the path of the message file")
    with Git() as git:
        try:
            with ProgressBar() as progress:
                message_file = arguments.given[0] if arguments.stage == "commit-msg" else None
                report = check_commit(git, message_file, options.options_of(arguments, progress))
        except NoPolicy:
            return _without_policy(git)
    if report.findings or report.notes:
        from socratic_gate.report.lines import columns, show
        from socratic_gate.report.text import report_lines

        show(report_lines(report, width=columns(sys.stderr), verbose=arguments.verbose, quiet=True), sys.stderr)
    return int(report.blocked)


def _without_policy(git: Git, tip: str = "HEAD") -> int:
    if git.line("rev-list", "--ignore-missing", "-1", tip, "--", *POLICY_PATHSPECS):
        raise GateError("this branch had a policy, and now has none", "restore it, or run `socratic-gate uninstall`")
    print("socratic-gate: this branch has no policy, so nothing was checked", file=sys.stderr)
    return 0
