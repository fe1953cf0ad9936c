"""What every format says about a finding, in the same words."""

from __future__ import annotations

from collections.abc import Iterable

from socratic_gate.gate.results import FAILING, Finding, Report
from socratic_gate.outgoing import visible


def is_shown(finding: Finding, verbose: bool) -> bool:
    return verbose or (finding.severity != "log" and finding.outcome not in ("deferred", "existing"))


def shown(report: Report, verbose: bool) -> list[Finding]:
    return blocking_first(finding for finding in report.findings if is_shown(finding, verbose))


def alerts(report: Report, verbose: bool) -> list[Finding]:
    """For a forge that would keep a waived finding as an open alert."""
    return [finding for finding in shown(report, verbose) if verbose or finding.outcome != "waived"]


def start_of(finding: Finding) -> tuple[str, int, int]:
    """The path, line and column, for a format that needs a file. A finding about a commit points at its rule."""
    if finding.path is None:
        path, _, number = finding.at.rpartition(":")
        return (path, max(int(number), 1), 1) if number.isdecimal() else (finding.at, 1, 1)
    return finding.path, finding.line or 1, finding.column or 1


def heading(finding: Finding) -> str:
    """The word before the rule's id."""
    if finding.outcome not in FAILING:
        return finding.outcome
    return "advise" if finding.severity in ("block", "confirm") and not finding.blocking else finding.severity


def level(finding: Finding) -> str:
    return "error" if finding.blocking else "warning" if heading(finding) == "advise" else "note"


def location(finding: Finding) -> str:
    commit = f"commit {finding.commit[:10]}" if finding.commit else ""
    if finding.path is not None:
        place = ":".join(str(part) for part in (finding.path, finding.line, finding.column) if part)
        return f"{place} in {commit}" if commit else place
    if commit:
        return f"{commit} {finding.subject or ''}".rstrip()
    return finding.subject or ("the commit message" if finding.line else "this change")


def counts_text(report: Report) -> str:
    words = {"pass": "passed", "fail": "failed"}
    counts = [f"{count:,} {words.get(name, name)}" for name, count in report.counts.items() if count]
    return ", ".join(counts) or "nothing to check"


def told(finding: Finding) -> list[str]:
    """The causes that add to the message, each once."""
    texts = (cause.text if cause.told is None else cause.told for cause in finding.causes)
    return list(dict.fromkeys(filter(None, texts)))


def floor_text(finding: Finding) -> str:
    return f"this rule is from {finding.floor}, which the repository's own policy cannot waive or lower"


def quoted_lines(finding: Finding) -> list[str]:
    """The end of a failing command's output, or what a generator would alter."""
    texts = (cause.evidence.get(key) for cause in finding.causes for key in ("tail", "diff"))
    return next((text.split("\n") for text in texts if text and isinstance(text, str)), [])


def blocking_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (not finding.blocking, finding.outcome not in FAILING))


def rows(finding: Finding) -> list[tuple[str, str]]:
    """Each labelled sentence of a finding."""
    found = [("why", " ".join(finding.why.split()))] if finding.why else []
    found += [("cause", text) for text in told(finding)[:10]]
    found += [("floor", floor_text(finding))] if finding.floor else []
    found += [("excuse", finding.excuse)] if finding.excuse else []
    if finding.outcome != "waived":
        found += [(f"fix {fix.n}", fix.label) for fix in finding.fixes]
        found += [("good", finding.good)] if finding.good else []
    return found


def details(finding: Finding) -> str:
    """The whole finding as plain lines, for formats that hold one piece of text."""
    lines = [finding.message, f"at: {location(finding)}", *(f"{label}: {text}" for label, text in rows(finding))]
    return "\n".join(map(visible, lines))
