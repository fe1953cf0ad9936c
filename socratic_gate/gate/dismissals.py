"""Advice that this clone has asked not to see for a day."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime, timedelta

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import LocalRecords
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.results import Finding, Report

LASTS = timedelta(hours=24)
_REMEMBERED = 1000


def _in_force(store: LocalRecords, now: datetime) -> dict[str, str]:
    try:
        return {key: until for key, until in store.records.items() if datetime.fromisoformat(until) > now}
    except (TypeError, ValueError) as problem:
        raise GateError(f"{store.path} cannot be read: {problem}", "mend it, or delete it") from None


def _remember(git: Git, advice: list[Finding]) -> None:
    """Advice is most often dismissed after its commit or push, when no check would give it again."""
    if not advice:
        return
    with suppress(GateError, OSError):
        store = LocalRecords(git.common_dir, "advised")
        given = {finding.fingerprint: finding.rule for finding in advice}
        if not given.keys() <= store.records.keys():
            earlier = [each for each in store.records.items() if each[0] not in given]
            store.records = dict(earlier[-_REMEMBERED:]) | given
            store.save()


def was_advised(git: Git, fingerprint: str) -> bool:
    return any(fingerprint in LocalRecords(git.common_dir, name).records for name in ("dismissed", "advised"))


def dismiss(git: Git, fingerprint: str, now: datetime) -> datetime:
    store = LocalRecords(git.common_dir, "dismissed")
    store.records = _in_force(store, now)
    store.records[fingerprint] = (now + LASTS).isoformat(timespec="seconds")
    store.save()
    return now + LASTS


def hide_dismissed(git: Git, report: Report, now: datetime) -> None:
    try:
        hidden = _in_force(LocalRecords(git.common_dir, "dismissed"), now)
    except GateError as problem:
        # Only advice is at stake, so a damaged file must not stop a commit.
        report.notes.append(f"no advice is hidden: {problem}")
        return
    advice = [each for each in report.findings if each.is_advice]
    _remember(git, advice)
    report.drop([finding for finding in advice if hidden and finding.fingerprint in hidden])
