"""Findings and a policy's mistakes, as an editor shows them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lsprotocol import types

from socratic_gate.errors import PolicyError
from socratic_gate.frontends.lsp.text import Buffer, without_surrogates
from socratic_gate.gate.results import Finding, Place
from socratic_gate.outgoing import visible
from socratic_gate.report.common import level, rows

EditorSeverity = types.DiagnosticSeverity

_SOURCE = "socratic-gate"
_SEVERITIES = {"error": EditorSeverity.Error, "warning": EditorSeverity.Warning, "note": EditorSeverity.Information}


def is_shown(finding: Finding) -> bool:
    """What is deferred waits for a commit message or a program, and says nothing about the text."""
    return finding.severity != "log" and finding.outcome in ("fail", "unknown", "existing")


def of_finding(finding: Finding, buffer: Buffer) -> Iterator[types.Diagnostic]:
    """One at the finding's place, and one wherever else the same condition failed in the file."""
    placed = [(cause, cause.place) for cause in finding.causes if cause.place and cause.place.path == finding.path]
    spot = finding.line, finding.column
    first, place = next(
        (pair for pair in placed if (pair[1].line, pair[1].column) == spot), (None, Place(finding.path, *spot))
    )
    details = [f"{label}: {text}" for label, text in rows(finding) if label not in ("why", "good")]
    details += f"good: {finding.good}".replace("\n", "\n      ").split("\n") if finding.good else []
    messages = {spot: (place, [finding.message, *details])}
    for cause, other in placed:
        if first and cause.leaf == first.leaf and other.line:
            messages.setdefault((other.line, other.column), (other, [cause.text]))
    severity = EditorSeverity.Hint if finding.outcome == "existing" else _SEVERITIES[level(finding)]
    for place, lines in messages.values():
        yield _diagnostic(_range(buffer, place), lines, severity, finding.rule)


def of_mistake(mistake: PolicyError, buffer: Buffer) -> types.Diagnostic:
    word = re.match(r"[\w-]+|\S*", buffer.line(mistake.line)[mistake.column - 1 :])
    where = buffer.range(mistake.line, mistake.column, len(word[0]) if word else 0)
    return _diagnostic(where, [mistake.message, mistake.hint], EditorSeverity.Error)


def of_whole_file(buffer: Buffer, message: str, severity: EditorSeverity) -> types.Diagnostic:
    return _diagnostic(_range(buffer, Place(None)), [message], severity)


def _range(buffer: Buffer, place: Place) -> types.Range:
    """A place without a width runs to the end of its line."""
    line, column = place.line or 1, place.column or 1
    return buffer.range(line, column, place.width or len(buffer.line(line)))


def _diagnostic(
    where: types.Range, lines: list[str], severity: EditorSeverity, rule: str | None = None
) -> types.Diagnostic:
    message = without_surrogates("\n".join(visible(line) for line in lines if line))
    return types.Diagnostic(range=where, message=message, severity=severity, code=rule, source=_SOURCE)
