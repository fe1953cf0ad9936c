"""Advice that this clone has asked not to see for a day."""

from __future__ import annotations

from datetime import datetime, timedelta

from socratic_gate.evidence.git import Git
from socratic_gate.evidence.local import LocalRecords
from socratic_gate.gate.results import Report

LASTS = timedelta(hours=24)


def dismiss(git: Git, fingerprint: str, now: datetime) -> datetime:
    store = LocalRecords(git.common_dir, "dismissed")
    store.records = {key: until for key, until in store.records.items() if datetime.fromisoformat(until) > now}
    store.records[fingerprint] = (now + LASTS).isoformat(timespec="seconds")
    store.save()
    return now + LASTS


def hide_dismissed(git: Git, report: Report, now: datetime) -> None:
    records = LocalRecords(git.common_dir, "dismissed").records
    hidden = {key for key, until in records.items() if datetime.fromisoformat(until) > now}
    kept = []
    for finding in report.findings:
        if hidden and not finding.blocking and finding.outcome in ("fail", "unknown") and finding.fingerprint in hidden:
            report.counts[finding.outcome] -= 1
        else:
            kept.append(finding)
    report.findings = kept
