from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from socratic_gate import options
from socratic_gate.errors import GateError, nearest
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.check import last_blocked, open_run
from socratic_gate.gate.subjects.selection import path_in
from socratic_gate.report.formats import write_json
from socratic_gate.report.lines import columns, show
from socratic_gate.tools.explain.text import step_lines, why_lines
from socratic_gate.tools.records.inferences import steps_concluding


def configure(parser: ArgumentParser) -> None:
    about = "only this rule, whether or not it blocks; or the inference steps that conclude this file"
    parser.add_argument("rule", nargs="?", metavar="RULE|PATH", help=about)
    parser.add_argument("--message-file", metavar="FILE", help="the commit message")
    options.add_policy(parser)
    options.add_format(parser)
    parser.set_defaults(range=None, mode=None)


def run(arguments: Namespace) -> int:
    def is_wanted(finding: Mapping[str, object]) -> bool:
        if arguments.rule is None:
            return bool(finding["blocking"])
        return finding["rule"] == arguments.rule and finding["outcome"] != "deferred"

    with Git() as git:
        with open_run(git, "staged", options.message_of(git, arguments), options.options_of(arguments)) as gate_run:
            rules = [rule.id for rule in gate_run.policy.rules]
            if arguments.rule not in (None, *rules):
                return _of_path(git, arguments, rules)
            staged = list(filter(is_wanted, gate_run.report().to_dict()["findings"]))
            about_message = {rule.id for rule in gate_run.policy.rules if rule.reads.message}
        # A bad message, or a change made by `git commit -a`, leaves nothing wrong in the index.
        earlier = [] if staged else list(filter(is_wanted, last_blocked(git)))
        if any(each["rule"] not in about_message for each in earlier):
            # What the working tree no longer has was mended since.
            with open_run(git, "worktree", None, options.options_of(arguments)) as gate_run:
                standing = {(each.rule, each.path) for each in gate_run.report().findings}
            earlier = [
                each for each in earlier if each["rule"] in about_message or (each["rule"], each["path"]) in standing
            ]
    answer = {"version": 1, "about": "last-blocked-commit" if earlier else "staged", "findings": staged or earlier}
    if arguments.format == "json":
        write_json(answer, sys.stdout)
    else:
        show(why_lines(answer, columns(sys.stdout)), sys.stdout)
    return 0


def _of_path(git: Git, arguments: Namespace, rules: list[str]) -> int:
    path = path_in(git, arguments.rule)
    with open_run(git, "worktree", None, options.options_of(arguments)) as gate_run:
        keeps_steps = [part for part in gate_run.loaded_parts if "inference" in part.policy.types]
        steps = steps_concluding(keeps_steps[-1], path) if keeps_steps else []
    if not steps and not os.path.lexists(arguments.rule):
        raise GateError(f'there is no rule "{arguments.rule}", and no such file', nearest(arguments.rule, rules))
    if not keeps_steps:
        hint = f"`use: [inference]` records them; `socratic-gate explain {arguments.rule}` lists the file's rules"
        raise GateError("this policy keeps no inference steps", hint)
    if arguments.format == "json":
        write_json({"version": 1, "about": "path", "path": path, "steps": steps, "findings": []}, sys.stdout)
    else:
        show(step_lines(path, steps, columns(sys.stdout)), sys.stdout)
    return 0
