"""What an agent is told: short, plain, and enough to act on."""

from __future__ import annotations

import json

from socratic_gate.gate.results import Edit, Finding, Report
from socratic_gate.outgoing import visible
from socratic_gate.report.common import floor_text, location, quoted_lines, told
from socratic_gate.report.lines import clipped

# Hosts cut a hook's answer at about 10,000 characters, and every one costs the agent context.
_MAX_TEXT = 6000
_MAX_LINE = 400
_MAX_CAUSES = 4
_MAX_EDITS = 6


def denial(report: Report) -> str:
    """The findings that block; empty if none does."""
    blocking = [finding for finding in report.findings if finding.blocking]
    parts: list[str] = []
    room = _MAX_TEXT
    for finding in blocking:
        part = _finding_text(finding)
        room -= len(part) + 2
        if room < 0:
            parts.append(f"And {len(blocking) - len(parts):,} more, which are shown once these are mended.")
            break
        parts.append(part)
    return "\n\n".join(parts)


def _finding_text(finding: Finding) -> str:
    causes = told(finding)
    lines = [f"{finding.severity}[{finding.rule}] {location(finding)}: {finding.message}"]
    if finding.why:
        lines.append(f"  why: {' '.join(finding.why.split())}")
    lines += [f"  cause: {text}" for text in causes[:_MAX_CAUSES]]
    if len(causes) > _MAX_CAUSES:
        lines.append(f"  cause: and {len(causes) - _MAX_CAUSES} more")
    lines += [f"  | {row}" for row in quoted_lines(finding)]
    if finding.floor:
        lines.append(f"  floor: {floor_text(finding)}")
    if finding.excuse:
        lines.append(f"  note: {finding.excuse}")
    for fix in finding.fixes:
        lines.append(f"  fix {fix.n}: {fix.label}")
        if fix.safe and len(fix.edits) <= _MAX_EDITS:
            lines += [f"    safe edit: {_edit_text(edit)}" for edit in fix.edits]
    for n, line in enumerate(finding.good.split("\n") if finding.good else ()):
        lines.append(f"{'' if n else 'good:':>7} {line}")
    return "\n".join(clipped(visible(line[: _MAX_LINE + 1]), _MAX_LINE) for line in lines)


def _edit_text(edit: Edit) -> str:
    start, end = (f"line {place.line} column {place.column}" for place in (edit.start, edit.end))
    text = json.dumps(edit.text, ensure_ascii=False)
    if start == end:
        return f"in {edit.path}, insert {text} at {start}"
    return f"in {edit.path}, put {text} in place of what is from {start} up to {end}"
