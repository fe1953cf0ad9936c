from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from socratic_gate import options
from socratic_gate.errors import as_gate_error
from socratic_gate.evidence.git.repository import Git
from socratic_gate.frontends.ci.events import read_event, repository_name
from socratic_gate.frontends.ci.runs import ci_run
from socratic_gate.gate.layers import NO_CACHE
from socratic_gate.gate.results import Report
from socratic_gate.report.ci import github, markdown
from socratic_gate.report.formats import FORMATS
from socratic_gate.report.lines import is_on_github
from socratic_gate.report.markup import escape_markdown

if TYPE_CHECKING:
    from socratic_gate.gate.weakening import PolicyEdit

_MOST_EDITS = 100


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--range", action=options.Once, metavar="A..B", help="check these commits, in place of the event's"
    )
    options.add_policy(parser)
    options.add_floors(parser)
    options.add_format(parser, FORMATS)
    parser.add_argument("--sarif", metavar="FILE", help="also write the findings to this file, as SARIF")
    parser.add_argument("--code-quality", metavar="FILE", help="also write them as GitLab's Code Quality report")
    parser.add_argument("--verbose", action="store_true", help="also show `log` and existing findings")


def run(arguments: Namespace) -> int:
    # Taken out of the environment, so that no program that the policy runs can print it.
    tokens = [os.environ.pop(name, "") for name in ("GITHUB_TOKEN", "GH_TOKEN")]
    try:
        report, comparison = _check(arguments, tokens[0] or tokens[1])
        for format, path in (("sarif", arguments.sarif), ("gitlab", arguments.code_quality)):
            if path:
                with open(path, "w", encoding="utf-8") as stream:
                    FORMATS[format](report, stream, arguments.verbose)
    except Exception as problem:
        _append("GITHUB_OUTPUT", "verdict=error\n")
        _append("GITHUB_STEP_SUMMARY", markdown.error_page(as_gate_error(problem)))
        raise
    if is_on_github() and arguments.format == "text":
        github.write(report, sys.stdout, arguments.verbose)
    FORMATS[arguments.format](report, sys.stdout, arguments.verbose)
    _append("GITHUB_OUTPUT", f"verdict={report.verdict}\n")
    _append("GITHUB_STEP_SUMMARY", markdown.page(report, arguments.verbose) + comparison)
    return int(report.blocked)


def _check(arguments: Namespace, token: str) -> tuple[Report, str]:
    event = read_event(os.environ, token, required=arguments.range is None)
    arguments.repository = arguments.repository or repository_name(os.environ)
    with Git() as git:
        git.env[NO_CACHE] = "1"
        run = ci_run(git, event, arguments.range, options.options_of(arguments))
        report = run.report()
        edits = [each for part in run.parts if part.comparer for each in part.comparer.edits(part.submission.whole)]
    if not edits:
        return report, ""
    more = [f"and {len(edits) - 3:,} more"] if len(edits) > 3 else []
    report.notes.append(f"this change edits the policy: it {'; '.join([each.does for each in edits[:3]] + more)}")
    return report, _summary_of(edits)


def _summary_of(edits: list[PolicyEdit]) -> str:
    marks = {"weakening": "**Weakens it:** ", "advice": "**Worth a look:** ", "harmless": ""}
    rows = [f"- {marks[each.weight]}{escape_markdown(each.does[:300])}\n" for each in edits[:_MOST_EDITS]]
    if len(edits) > _MOST_EDITS:
        rows.append(f"\nAnd {len(edits) - _MOST_EDITS:,} more, which `socratic-gate diff` lists.\n")
    return f"\n## This change edits the policy\n\n{''.join(rows)}"


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as stream:
            stream.write(text)
