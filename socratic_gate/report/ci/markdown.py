"""Markdown, for job summaries and comments."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TextIO

from socratic_gate.errors import GateError
from socratic_gate.gate.results import Finding, Report
from socratic_gate.report.common import counts_text, heading, location, rows, shown
from socratic_gate.report.markup import escape_markdown

# GitHub drops the whole of a summary that is over 1 MiB.
MAX_BYTES = 900_000
_MAX_NOTES = 20


def page(report: Report, verbose: bool = False, room: int = MAX_BYTES) -> str:
    """It passes `room`, which is in bytes, by no more than a line that says what was left out."""
    parts = [f"## socratic-gate: {'blocked' if report.blocked else 'pass'}\n\n{counts_text(report)}.\n"]
    parts += within(room // 4, (f"\n> Note: {escape_markdown(note)}\n" for note in report.notes[:_MAX_NOTES]))
    # Unlike the other formats, it always lists an `existing` failure, for the record.
    existing = [] if verbose else [each for each in report.findings if each.outcome == "existing"]
    findings = sorted(shown(report, verbose) + existing, key=lambda finding: not finding.blocking)
    listed = within(room - len("".join(parts).encode()), map(_section, findings))
    if left_out := len(findings) - len(listed):
        listed.append(f"\nAnd {left_out:,} more findings, which `--format json` lists.\n")
    return "".join(parts + listed)


def _section(finding: Finding) -> str:
    listed = "".join(
        f"- **{label}:** {escape_markdown(text)}\n"
        for label, text in [("what", finding.message), ("at", location(finding)), *rows(finding)]
    )
    return f"\n### {heading(finding)}: {escape_markdown(finding.rule)}\n\n{listed}"


def within(room: int, parts: Iterable[str]) -> list[str]:
    """The first of them, as many as fit whole in so many bytes."""
    kept = []
    for part in parts:
        room -= len(part.encode())
        if room < 0:
            break
        kept.append(part)
    return kept


def error_page(error: GateError) -> str:
    return f"## socratic-gate: could not check\n\nThe cause: {escape_markdown(str(error))}\n"


def write(report: Report, stream: TextIO, verbose: bool) -> None:
    stream.write(page(report, verbose))
