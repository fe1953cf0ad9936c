from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace

from socratic_gate import options
from socratic_gate.errors import as_gate_error
from socratic_gate.evidence.git.diffs import touched_paths
from socratic_gate.evidence.git.repository import Git
from socratic_gate.frontends.ci.events import read_event
from socratic_gate.frontends.ci.runs import ci_run
from socratic_gate.gate.layers import NO_CACHE, cache_of
from socratic_gate.gate.results import Report
from socratic_gate.gate.runs import LayerRun, edits_policy
from socratic_gate.policy.sources import StoredSource
from socratic_gate.report.ci import github, markdown
from socratic_gate.report.formats import FORMATS
from socratic_gate.report.lines import is_on_github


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
    comparison = ""
    with Git() as git:
        git.env[NO_CACHE] = "1"
        run = ci_run(git, event, arguments.range, options.options_of(arguments))
        report = run.report()
        try:
            for part in run.parts:
                comparison += "" if part.layer.floor else _compare_policies(part, report)
        except Exception as problem:
            # The comparison is for the reviewer, and has no say in the verdict.
            cause = str(as_gate_error(problem)).partition("\n")[0]
            report.notes.append(f"the policies before and after could not be compared, so take it as weakened: {cause}")
    return report, comparison


def _compare_policies(gate_run: LayerRun, report: Report) -> str:
    """If the change edits the policy or a script that it names: notes that in the report, and gives the diff."""
    if not (edits_policy(gate_run.submission.whole, gate_run.policy) or _edits_a_script(gate_run)):
        return ""
    from socratic_gate.tools.proof.diff import Side, diff
    from socratic_gate.tools.proof.diff_text import diff_markdown, diff_note

    change, cache = gate_run.submission.whole, cache_of(gate_run.objects.git)
    old, new = Side(StoredSource(change.base, "the base"), cache), Side(StoredSource(change.head, "this change"), cache)
    if (old.policy.hash, old.scripts) == (new.policy.hash, new.scripts):
        return ""
    result = diff(old, new)
    report.notes.append(diff_note(result))
    return diff_markdown(result)


def _edits_a_script(gate_run: LayerRun) -> bool:
    from socratic_gate.evidence.programs.trust import Program

    change = gate_run.submission.whole
    touched = touched_paths(change.deltas)
    programs = (
        Program(what, spec, change.base, change.head) for what, spec in gate_run.policy.settings.programs.items()
    )
    return any(not touched.isdisjoint(program.files) for program in programs)


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as stream:
            stream.write(text)
