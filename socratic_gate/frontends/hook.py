from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from socratic_gate import options
from socratic_gate.errors import GateError
from socratic_gate.evidence.git.diffs import expect_staged
from socratic_gate.evidence.git.history import look_ahead
from socratic_gate.evidence.git.repository import Git
from socratic_gate.frontends.git_hooks import STAGES
from socratic_gate.options import ProgressBar
from socratic_gate.structs import replace

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from socratic_gate.gate.results import Report
    from socratic_gate.gate.runs import Options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("stage", choices=(*STAGES, "agent"), help="the hook that git is running, or `agent`")
    parser.add_argument("given", nargs="*", metavar="ARGUMENT", help="what git passed to the hook")
    parser.add_argument("--framework", action="store_true", help="it is pre-commit or prek that runs the hook")
    agent = parser.add_argument_group("for `hook agent`, which reads the host's payload on standard input")
    agent.add_argument("--host", help="claude, cursor, gemini, codex, opencode or copilot")
    agent.add_argument("--stop", action="store_true", help="it is the stop event, even if the payload cannot be read")
    agent.add_argument("--start", action="store_true", help="a session is starting: tell the agent the policy")
    agent.add_argument("--timeout", type=float, default=45, metavar="SECONDS", help="refuse after this (default: 45)")
    options.add_policy(parser)
    options.add_floors(parser)
    options.add_format(parser)
    parser.add_argument("--verbose", action="store_true", help="also show deferred, existing and `log` findings")


def run(arguments: Namespace) -> int:
    if arguments.stage == "agent":
        from socratic_gate.frontends.agents import hook

        return hook.run(arguments)
    with Git() as git:
        if arguments.stage in ("pre-commit", "commit-msg", "pre-merge-commit") and not arguments.framework:
            expect_staged(git)
            look_ahead(git)
        from socratic_gate.gate.layers import NoPolicy

        try:
            with ProgressBar() as progress:
                report = _check(git, arguments, replace(options.options_of(arguments, progress), in_hook=True))
        except NoPolicy as none:
            if none.was_removed(git):
                hint = "restore it, or run `socratic-gate uninstall`"
                raise GateError("this branch had a policy, and now has none", hint) from None
            from socratic_gate.report.lines import say

            say("socratic-gate: this branch has no policy, so nothing was checked", file=sys.stderr)
            return 0
    if arguments.format == "json":
        from socratic_gate.report.formats import write_json

        write_json(report.to_dict(), sys.stdout)
    elif report.findings or report.notes:
        from socratic_gate.report.lines import columns, show
        from socratic_gate.report.text import report_lines

        show(report_lines(report, width=columns(sys.stderr), verbose=arguments.verbose, quiet=True), sys.stderr)
    return int(report.blocked)


def _check(git: Git, arguments: Namespace, gate_options: Options) -> Report:
    from socratic_gate.frontends.git_hooks.commit import check_commit

    stage, given = arguments.stage, arguments.given
    if stage == "commit-msg":
        if not given and arguments.framework:
            from socratic_gate.frontends.git_hooks.framework import message_file

            given = message_file(git)
        if not given:
            raise GateError("the commit-msg hook needs the path of the message file")
        return check_commit(git, given[0], gate_options)
    if arguments.framework:
        from socratic_gate.frontends.git_hooks import framework

        by_range = "PRE_COMMIT_REMOTE_NAME" not in git.env and framework.asked_range(git)
        if by_range or (stage != "pre-push" and framework.is_run_by_hand(git)):
            return framework.check_by_hand(git, gate_options)
    if stage in ("pre-commit", "pre-merge-commit"):
        return check_commit(git, None, gate_options)
    return _check_push(git, arguments, gate_options)


def _check_push(git: Git, arguments: Namespace, gate_options: Options) -> Report:
    from socratic_gate.frontends.git_hooks.push import framework_push, note_on_no_refs, read_pushes
    from socratic_gate.gate.pushes import check_pushes

    stage, remote = arguments.stage, None
    if arguments.framework:
        pushes, remote = [framework_push(git)], git.env.get("PRE_COMMIT_REMOTE_NAME", "origin")
    else:
        pushes = read_pushes(git, stage, sys.stdin.buffer.read())
        if stage == "pre-push":
            remote = arguments.given[0] if arguments.given else "origin"
    note = note_on_no_refs(git) if stage == "pre-push" and not pushes else ""
    report = check_pushes(git, pushes, remote, gate_options)
    if note:
        report.notes.append(note)
    return report
