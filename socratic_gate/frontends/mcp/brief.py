"""Results cut down for an agent's context. Each keeps the names of the whole result, and leaves things out."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence

from socratic_gate.gate.results import REPORT_VERSION, Finding, Fix, Report
from socratic_gate.report.common import told
from socratic_gate.report.lines import clipped
from socratic_gate.structs import NamedTuple
from socratic_gate.tools.explain.explanations import Explanation

# In characters of JSON.
MOST_FOR_A_PASS = 500
MOST_FOR_A_BLOCK = 1500


class _Detail(NamedTuple):
    # How long a text may be, and how many causes and fixes are given.
    width: int
    items: int
    has_why: bool = True
    has_edits: bool = False


_DETAILS = (_Detail(400, 3, has_edits=True), _Detail(240, 2, has_edits=True), _Detail(200, 2), _Detail(160, 1, False))
# Even if every character has to be escaped, one finding fits.
_LEAST = _Detail(36, 1, False)
_MOST_SHOWN = 12
_ROOM_FOR_NAMES = 160


def brief_report(report: Report) -> Explanation:
    """Blockers, then as much advice as fits. What is deferred, waived or was there before is only counted."""
    blockers = [each for each in report.findings if each.blocking]
    advice = [each for each in report.findings if each.is_advice and each.severity != "log"]
    room = MOST_FOR_A_BLOCK if blockers else MOST_FOR_A_PASS

    def result(shown: Sequence[Explanation], notes: Sequence[str] = ()) -> Explanation:
        counts = {outcome: count for outcome, count in report.counts.items() if count or outcome == "deferred"}
        data: Explanation = {
            "version": REPORT_VERSION,
            "verdict": report.verdict,
            "findings": list(shown),
            "counts": counts,
        }
        if rest := [*blockers, *advice][len(shown) :]:
            data["omitted"] = _by_rule(rest)
        return {**data, "notes": list(notes)} if notes else data

    def fits(shown: Sequence[Explanation], notes: Sequence[str] = ()) -> bool:
        return len(json.dumps(result(shown, notes), ensure_ascii=False)) <= room

    counts = range(min(len(blockers), _MOST_SHOWN), 0, -1)
    choices = ([_finding(each, detail) for each in blockers[:count]] for count in counts for detail in _DETAILS)
    shown = next(filter(fits, choices), [_finding(each, _LEAST) for each in blockers[:1]])
    notes: list[str] = []
    for note in report.notes:
        if fits(shown, more := [*notes, clipped(note, 240)]):
            notes = more
    for finding in advice[:_MOST_SHOWN] if len(shown) == len(blockers) else ():
        longer = ([*shown, _finding(finding, detail)] for detail in _DETAILS)
        if (found := next((each for each in longer if fits(each, notes)), None)) is None:
            break
        shown = found
    return result(shown, notes)


def _by_rule(findings: Sequence[Finding]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for finding in findings:
        # In JSON, quotes and a count add about eight characters to each name.
        used = sum(len(name) + 8 for name in counts)
        is_named = finding.rule in counts or used + len(finding.rule) < _ROOM_FOR_NAMES
        counts[finding.rule if is_named else "other rules"] += 1
    return dict(counts)


def _finding(finding: Finding, detail: _Detail) -> Explanation:
    width = detail.width
    data = {
        "rule": clipped(finding.rule, width),
        "outcome": finding.outcome,
        "blocking": finding.blocking,
        "severity": finding.severity if finding.severity != "block" else None,
        "path": clipped(finding.path or "", width),
        "line": finding.line,
        "commit": (finding.commit or "")[:10],
        "message": clipped(finding.message, width),
        "why": clipped(" ".join(finding.why.split()), width) if detail.has_why else None,
        "causes": [{"text": clipped(text, width)} for text in told(finding)[: detail.items]],
        "fixes": [_fix(fix, detail) for fix in finding.fixes[: detail.items]],
        "good": finding.good if detail.has_why else None,
        "excuse": clipped(finding.excuse or "", width) if detail.has_why else None,
    }
    return {key: value for key, value in data.items() if value not in (None, "", [])}


def _fix(fix: Fix, detail: _Detail) -> Explanation:
    data: Explanation = {"label": clipped(fix.label, detail.width)}
    if detail.has_edits and fix.action:
        data["action"] = fix.action
    if detail.has_edits and fix.safe:
        data |= {"safe": True, "edits": [edit.to_dict() for edit in fix.edits]}
    return data


def brief_rules(data: Explanation) -> Explanation:
    """A type's own rules are left out, since its fields, sections and lifecycle say the same."""
    brief = {
        key: value for key, value in data.items() if key not in ("kind", "type_lifecycle") and value not in ({}, [])
    }
    if data["fields"]:
        brief["fields"] = {name: _demands(keys) for name, keys in data["fields"].items()}
    kept = ("rule", "severity", "requires", "why", "good")
    brief["rules"] = [
        {key: rule[key] for key in kept if rule.get(key)} for rule in data["rules"] if not rule["declared"]
    ]
    return brief


def _demands(keys: Explanation) -> Explanation:
    """Without the keys that only say how a field is read."""
    reading = ("extract", "from_path", "from_text", "from_status", "synonyms", "ignore_case", "split")
    return {key: value for key, value in keys.items() if key not in reading}
