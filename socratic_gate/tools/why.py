"""`why`: the causes and fixes of what blocks a commit, or the inference steps behind a file."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from typing import TypedDict, cast

from socratic_gate import options
from socratic_gate.errors import GateError, nearest
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.check import last_blocked, open_run
from socratic_gate.gate.subjects.selection import path_in
from socratic_gate.outgoing import visible
from socratic_gate.policy.model import BUILT_IN_RULES
from socratic_gate.report.formats import write_answer
from socratic_gate.report.lines import Line, columns, labelled
from socratic_gate.tools.records.inferences import steps_concluding

_STEP_LABELS = {
    "superseded_by": "superseded by",
    "premises": "from",
    "justification": "because",
    "operator": "reasoning",
    "confidence": "confidence",
    "alternatives_considered": "also considered",
}


class _FindingJson(TypedDict):
    """What is shown of a finding, which may have been read back from the last blocked commit."""

    rule: str
    path: str | None
    line: int | None
    causes: list[dict[str, str]]
    fixes: list[dict[str, str]]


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

    given = options.options_of(arguments)
    with Git() as git:
        with open_run(git, "staged", options.message_of(git, arguments), given) as gate_run:
            rules = [rule.id for rule in gate_run.including_rules([arguments.rule or ""]).policy.rules]
            if arguments.rule not in (None, *BUILT_IN_RULES, *rules):
                return _of_path(git, arguments, rules)
            staged = list(filter(is_wanted, gate_run.report().to_dict()["findings"]))
            about_message = {rule.id for rule in gate_run.policy.rules if rule.reads.message}
        # A bad message, or a change made by `git commit -a`, leaves nothing wrong in the index.
        earlier = [] if staged else list(filter(is_wanted, last_blocked(git)))
        if any(each["rule"] not in about_message for each in earlier):
            # What the working tree no longer has was mended since.
            with open_run(git, "worktree", None, given) as gate_run:
                standing = {(each.rule, each.path) for each in gate_run.report().findings}
            earlier = [
                each for each in earlier if each["rule"] in about_message or (each["rule"], each["path"]) in standing
            ]
    findings = cast(list[_FindingJson], staged or earlier)
    nothing = f"{arguments.rule} does not stand" if arguments.rule else "nothing stands"
    lines = _finding_lines(findings, bool(earlier)) if findings else [f"{nothing} in the way of the staged change"]
    data = {"about": "last-blocked-commit" if earlier else "staged", "findings": findings}
    write_answer(arguments.format, data, lines)
    return 0


def _of_path(git: Git, arguments: Namespace, rules: list[str]) -> int:
    path = path_in(git, arguments.rule)
    with open_run(git, "worktree", None, options.options_of(arguments)) as gate_run:
        at_root = (part for part in gate_run.loaded_parts if not part.policy.folder)
        keeps_steps = [part for part in at_root if "inference" in part.policy.types]
        steps = steps_concluding(keeps_steps[-1], path) if keeps_steps else []
    if not steps and not os.path.lexists(arguments.rule):
        raise GateError(f'there is no rule "{arguments.rule}", and no such file', nearest(arguments.rule, rules))
    if not keeps_steps:
        hint = f"`use: [inference]` records them; `socratic-gate explain {arguments.rule}` lists the file's rules"
        raise GateError("this policy keeps no inference steps", hint)
    data = {"about": "path", "path": path, "steps": steps, "findings": []}
    write_answer(arguments.format, data, _step_lines(path, steps) or [f"no inference step concludes {path}"])
    return 0


def _finding_lines(findings: list[_FindingJson], is_earlier: bool) -> list[Line]:
    lines: list[Line] = [[("the last commit was blocked:", "")]] if is_earlier else []
    for finding in findings:
        place = ":".join(str(part) for part in (finding["path"], finding["line"]) if part and finding["path"])
        lines.append([(finding["rule"], "bold"), (f" at {place}" if place else "", "")])
        texts = dict.fromkeys(cause["text"] for cause in finding["causes"])
        for text in list(texts)[:10]:
            lines += labelled("  cause: ", visible(text), columns(sys.stdout))
        for fix in finding["fixes"]:
            lines += labelled(f"  fix {fix['n']}: ", visible(fix["label"]), columns(sys.stdout), "green")
    return lines


def _step_lines(path: str, steps: list[dict[str, object]]) -> list[Line]:
    lines: list[Line] = []
    for step in steps:
        lines.append([(str(step["id"] or "a step with no id"), "bold"), (f" ({step['path']}) concludes {path}", "")])
        for name, label in _STEP_LABELS.items():
            if (value := step[name]) not in (None, []):
                said = ", ".join(map(str, value)) if isinstance(value, list) else " ".join(str(value).split())
                lines += labelled(f"  {label}: ", visible(said), columns(sys.stdout))
    return lines
