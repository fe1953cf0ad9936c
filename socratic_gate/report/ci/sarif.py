"""SARIF 2.1.0, within what GitHub's code scanning accepts."""

from __future__ import annotations

from urllib.parse import quote

from socratic_gate.gate.results import Finding, Fix, Report
from socratic_gate.outgoing import visible
from socratic_gate.report.common import alerts, details, level, location, start_of
from socratic_gate.version import __version__

# Code scanning refuses a run that has more.
_MOST_RESULTS = 25_000


def sarif_log(report: Report, verbose: bool) -> dict[str, object]:
    findings, remarks = alerts(report, verbose), list(report.notes)
    # The file keeps a record of each excuse, where it raises no alert.
    waived = [each for each in report.findings if each.outcome == "waived" and not verbose]
    remarks += [f"{each.rule} on {location(each)}: {each.excuse}" for each in waived[:_MOST_RESULTS]]
    if len(findings) > _MOST_RESULTS:
        remarks.append(f"only the first {_MOST_RESULTS:,} of {len(findings):,} findings are given")
        findings = findings[:_MOST_RESULTS]
    rules = {finding.rule: _rule(finding) for finding in findings}
    notes = [{"level": "note", "message": _message(visible(note))} for note in remarks]
    run = {
        "tool": {"driver": {"name": "socratic-gate", "version": __version__, "rules": list(rules.values())}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": [_result(finding) for finding in findings],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}


def _message(text: str) -> dict[str, str]:
    # In SARIF's plain text, brackets make links and braces make placeholders.
    for special, escape in (("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")):
        text = text.replace(special, escape)
    return {"text": text}


def _rule(finding: Finding) -> dict[str, object]:
    why = {"text": visible(" ".join(finding.why.split()) or finding.rule)[:1024]}
    return {"id": finding.rule, "shortDescription": {"text": finding.rule[:1024]}, "fullDescription": why, "help": why}


def _width(finding: Finding) -> int:
    here = (finding.path, finding.line, finding.column)
    places = (cause.place for cause in finding.causes if cause.place and finding.path is not None)
    return next((place.width for place in places if place[:3] == here), 0)


def _result(finding: Finding) -> dict[str, object]:
    (path, line, column), width = start_of(finding), _width(finding)
    region = {"startLine": line, "startColumn": column, "endLine": line, "endColumn": column + max(width, 1)}
    place = {"artifactLocation": {"uri": quote(path, errors="surrogateescape")}, "region": region}
    result: dict[str, object] = {
        "ruleId": finding.rule,
        "level": level(finding),
        "message": _message(details(finding)),
        "locations": [{"physicalLocation": place}],
        # The upload works out `primaryLocationLineHash` itself, and warns of any other value.
        "partialFingerprints": {"socraticGate/v1": finding.fingerprint},
    }
    if finding.outcome == "waived":
        result["suppressions"] = [{"kind": "external", "justification": finding.excuse}]
    if fixes := [_fix(fix) for fix in finding.fixes if fix.edits]:
        result["fixes"] = fixes
    return result


def _fix(fix: Fix) -> dict[str, object]:
    replacements: dict[str, list[object]] = {}
    for path, start, end, text in fix.edits:
        region = {"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column}
        replacements.setdefault(path, []).append({"deletedRegion": region, "insertedContent": {"text": text}})
    changes = [
        {"artifactLocation": {"uri": quote(path, errors="surrogateescape")}, "replacements": each}
        for path, each in replacements.items()
    ]
    return {
        "description": _message(visible(fix.edit_label)),
        "artifactChanges": changes,
        "properties": {"safe": fix.safe},
    }
