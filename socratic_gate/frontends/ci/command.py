from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from socratic_gate import options
from socratic_gate.errors import as_gate_error
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.frontends.ci.events import Merge, Pushed, read_event, repository_name
from socratic_gate.frontends.ci.runs import ci_run
from socratic_gate.gate.layers import NO_CACHE
from socratic_gate.gate.results import Report
from socratic_gate.report.ci import github, markdown
from socratic_gate.report.formats import FORMATS
from socratic_gate.report.lines import is_on_github, show
from socratic_gate.report.markup import escape_markdown

if TYPE_CHECKING:
    from socratic_gate.gate.weakening import PolicyEdit

_MOST_EDITS = 100


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--range", action="once", metavar="A..B", help="check these commits, in place of the event's")
    options.add_policy(parser)
    options.add_floors(parser)
    options.add_format(parser, FORMATS)
    parser.add_argument("--sarif", metavar="FILE", help="also write the findings to this file, as SARIF")
    parser.add_argument("--code-quality", metavar="FILE", help="also write them as GitLab's Code Quality report")
    parser.add_argument("--comment", action="store_true", help="keep the summary in one comment on the pull request")
    parser.add_argument("--verbose", action="store_true", help="also show `log` and existing findings")


def run(arguments: Namespace) -> int:
    # Taken out of the environment, so that no program that the policy runs can print them.
    tokens = [os.environ.pop(name, "") for name in ("GITHUB_TOKEN", "GH_TOKEN")]
    gitlab_token = os.environ.pop("GITLAB_TOKEN", "") if arguments.comment else ""
    token = (tokens[0] or tokens[1]) if os.environ.get("GITHUB_EVENT_NAME") else gitlab_token
    event = None
    try:
        event = read_event(os.environ, token, required=arguments.range is None)
        report, edits = _check(arguments, event)
        for format, path in (("sarif", arguments.sarif), ("gitlab", arguments.code_quality)):
            if path:
                with open(path, "w", encoding="utf-8") as stream:
                    FORMATS[format](report, stream, arguments.verbose)
    except Exception as problem:
        page = markdown.error_page(as_gate_error(problem))
        _append("GITHUB_OUTPUT", "verdict=error\n")
        _append("GITHUB_STEP_SUMMARY", page)
        # An earlier run's comment must not go on saying that all is well.
        if arguments.comment and (note := _comment(event, lambda room: page)):
            show([[(f"note: {note}", "")]], sys.stderr)
        raise
    summary = partial(_summary, report, edits, arguments.verbose)
    if arguments.comment and (note := _comment(event, summary)):
        report.notes.append(note)
    if is_on_github() and arguments.format == "text":
        github.write(report, sys.stdout, arguments.verbose)
    FORMATS[arguments.format](report, sys.stdout, arguments.verbose)
    _append("GITHUB_OUTPUT", f"verdict={report.verdict}\n")
    _append("GITHUB_STEP_SUMMARY", summary(markdown.MAX_BYTES))
    return int(report.blocked)


def _check(arguments: Namespace, event: Merge | Pushed | None) -> tuple[Report, list[PolicyEdit]]:
    arguments.repository = arguments.repository or repository_name(os.environ)
    with Git() as git:
        git.env[NO_CACHE] = "1"
        run = ci_run(git, event, arguments.range, options.options_of(arguments))
        report = run.report()
        edits = [each for part in run.parts if part.comparer for each in part.comparer.edits(part.submission.whole)]
    if edits:
        more = [f"and {len(edits) - 3:,} more"] if len(edits) > 3 else []
        said = "; ".join([each.does for each in edits[:3]] + more)
        report.notes.append(f"this change edits the policy: it {said}")
    return report, edits


def _summary(report: Report, edits: list[PolicyEdit], verbose: bool, room: int) -> str:
    marks = {"weakening": "**Weakens it:** ", "advice": "**Worth a look:** ", "harmless": ""}
    rows = [f"- {marks[each.weight]}{escape_markdown(each.does[:300])}\n" for each in edits[:_MOST_EDITS]]
    rows = markdown.within(room // 4, rows)
    if left_out := len(edits) - len(rows):
        rows.append(f"\nAnd {left_out:,} more, which `socratic-gate diff` lists.\n")
    comparison = f"\n## This change edits the policy\n\n{''.join(rows)}" if edits else ""
    return markdown.page(report, verbose, room - len(comparison.encode())) + comparison


def _comment(event: Merge | Pushed | None, page: Callable[[int], str]) -> str | None:
    """Gives a note if a pull request cannot have its comment. `page` is told how many bytes there is room for."""
    if not (isinstance(event, Merge) and event.pr):
        return None
    if event.comments is None:
        return "no comment was written, since the event does not say where the pull request is"
    try:
        event.comments.keep(f"{page(event.comments.room)}\nThis is about commit {event.head[:10]}.")
    except Unknown as unknown:
        return f"no comment was written ({unknown.reason}). If that lasts, {event.comments.remedy}"
    return None


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as stream:
            stream.write(text)
