"""Findings and errors for people."""

from __future__ import annotations

from unicodedata import combining, east_asian_width

from socratic_gate.errors import GateError, PolicyError
from socratic_gate.gate.results import Finding, Place, Report
from socratic_gate.outgoing import visible
from socratic_gate.report.common import (
    blocking_first,
    counts_text,
    floor_text,
    heading,
    is_shown,
    location,
    quoted_lines,
    told,
)
from socratic_gate.report.lines import Line, labelled

_COLOURS = {"block": "red", "confirm": "magenta", "advise": "yellow", "note": "cyan"}
_FRAME = "blue"
_SHOWN_CAUSES = 5
_SHOWN_SOURCE = 160


def report_lines(report: Report, *, width: int = 0, verbose: bool = False, quiet: bool = False) -> list[Line]:
    """`quiet` is for hooks, where a pass has no summary."""
    lines: list[Line] = []
    waiting: dict[str, None] = {}
    for finding in blocking_first(report.findings):
        # A push is the last chance to hear what CI will ask of the branch.
        is_last_call = (finding.outcome, finding.each, report.gate) == ("deferred", "branch", "push")
        if finding.outcome == "deferred" and verbose and not is_last_call:
            waiting[finding.rule] = None
        elif is_last_call or is_shown(finding, verbose):
            lines += finding_lines(finding, width, report.gate)
    if waiting:
        lines += labelled("deferred to a later gate: ", ", ".join(waiting), width)
    for note in report.notes:
        lines += labelled("note: ", visible(note), width)
    if report.fix_command:
        lines += _safe_fix_note(report, width)
    if report.blocked or not quiet:
        lines.append(_summary(report, verbose))
    return lines if lines[-1:] != [[]] else lines[:-1]


def _safe_fix_note(report: Report, width: int) -> list[Line]:
    count = sum(any(fix.safe for fix in each.fixes) for each in report.findings if is_shown(each, False))
    findings = "1 finding has" if count == 1 else f"{count:,} findings have"
    note = f"{findings} a safe fix: run `socratic-gate {report.fix_command}`"
    return labelled("note: ", note, width) if count else []


def _summary(report: Report, verbose: bool) -> Line:
    hidden = any(not is_shown(finding, verbose) for finding in report.findings) and not report.blocked
    verdict = ("blocked", "bold red") if report.blocked else ("pass", "bold green")
    if not report.blocked and report.counts["fail"] + report.counts["unknown"]:
        verdict = "pass, with advice", "bold green"
    return [verdict, (f": {counts_text(report)}{' (--verbose lists them all)' if hidden else ''}", "")]


def finding_lines(finding: Finding, width: int, gate: str) -> list[Line]:
    word = heading(finding)
    colour = _COLOURS.get(word, "dim")
    title: Line = [(f"{word}[{finding.rule}]", f"bold {colour}"), (f": {finding.message}", "bold")]
    if word == "waived":
        return [[title[0], (f": {location(finding)}: {finding.excuse}", "")]]
    if word in ("note", "deferred"):
        why = f". {finding.why}" if finding.why else ""
        said = finding.causes[0].text if finding.is_undecided else finding.message
        return [[title[0], (f": {location(finding)}: {said}", ""), (why, "dim")]]
    lines = [title, *_source_lines(finding, colour)]
    if finding.why:
        lines += labelled("  why:   ", finding.why, width)
    texts = told(finding)
    if len(texts) > _SHOWN_CAUSES:
        texts[_SHOWN_CAUSES:] = [f"and {len(texts) - _SHOWN_CAUSES} more"]
    for n, text in enumerate(texts):
        lines += labelled("  cause: " if n == 0 else " " * 9, visible(text), width)
    lines += [[("       | ", _FRAME), (row, "")] for row in quoted_lines(finding)]
    if finding.floor:
        lines += labelled("  floor: ", floor_text(finding), width)
    if finding.excuse:
        lines += labelled("  note:  ", visible(finding.excuse), width)
    for fix in finding.fixes:
        number = f"{fix.n}. " if len(finding.fixes) > 1 else ""
        lines += labelled(("  fix:   " if fix.n == 1 else " " * 9) + number, visible(fix.label), width, "green")
    if not finding.fixes:
        lines += labelled("  see:   ", f"socratic-gate explain {finding.rule}", width)
    if finding.good:
        lines += labelled("  good:  ", finding.good, 0)
    if word == "advise" and gate != "ci":
        lines.append([(f"  hide for a day: socratic-gate dismiss {finding.fingerprint}", "dim")])
    return [*lines, []]


def _source_lines(finding: Finding, colour: str) -> list[Line]:
    """Its location, and each line at fault with its underline."""
    causes = finding.causes[:_SHOWN_CAUSES]
    places = list(dict.fromkeys(cause.place for cause in causes if cause.place and cause.place.source is not None))
    gutter = " " * max((len(str(place.line)) for place in places), default=1)
    lines: list[Line] = [[(f"{gutter}--> ", _FRAME), (location(finding), "")]]
    path = finding.path
    for place in places:
        if place.path != path:
            path = place.path
            lines.append([(f"{gutter}::: ", _FRAME), (path or "the commit message", "")])
        snippet = _snippet(place, gutter, colour)
        lines += snippet if place is places[0] else snippet[1:]
    if places:
        lines.append([(f"{gutter} |", _FRAME)])
    return lines


def _snippet(place: Place, gutter: str, colour: str) -> list[Line]:
    source, start = place.source or "", (place.column or 1) - 1
    cut = max(start - _SHOWN_SOURCE // 2, 0) if len(source) > _SHOWN_SOURCE else 0
    lead, end = "..." if cut else "", cut + _SHOWN_SOURCE
    shown = lead + source[cut:end] + ("..." if len(source) > end else "")
    start += len(lead) - cut
    carets = "^" * max(_cells(shown[start : start + place.width]), 1)
    return [
        [(f"{gutter} |", _FRAME)],
        [(f"{place.line:>{len(gutter)}} | ", _FRAME), (shown, "")],
        [(f"{gutter} | ", _FRAME), (f"{' ' * _cells(shown[:start])}{carets} {place.mark}", f"bold {colour}")],
    ]


def _cells(text: str) -> int:
    return sum(0 if combining(letter) else 2 if east_asian_width(letter) in "WF" else 1 for letter in visible(text))


def error_lines(error: GateError) -> list[Line]:
    lines = _one_error(error)
    for other in error.others if isinstance(error, PolicyError) else ():
        lines += [[], *_one_error(other)]
    return lines


def _one_error(error: GateError) -> list[Line]:
    lines: list[Line] = [[("error", "bold red"), (f": {error.message}", "bold")]]
    if isinstance(error, PolicyError):
        gutter = " " * len(str(error.line))
        lines.append([(f"{gutter}--> ", _FRAME), (f"{error.path}:{error.line}:{error.column}", "")])
        if error.excerpt:
            lines += _snippet(Place(error.path, error.line, error.column, error.excerpt), gutter, "red")
    return lines + (labelled("  hint: ", error.hint, 0) if error.hint else [])
