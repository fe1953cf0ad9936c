"""The result of a check. Findings are built once, and every output format renders these same fields."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from socratic_gate.structs import NamedTuple

REPORT_VERSION = 1
OUTCOMES = ("pass", "fail", "unknown", "deferred", "waived", "existing")
# The outcomes that block, if the rule does.
FAILING = ("fail", "unknown")
# Evidence that differs from run to run, though the fault is the same.
VOLATILE_EVIDENCE = ("cached", "output", "tail", "opinion", "confidence", "quotes")


def digest(value: object) -> str:
    from hashlib import sha256

    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


class Place(NamedTuple):
    """Where a cause stands. With no path, it is in the commit message."""

    path: str | None
    line: int | None = None
    column: int | None = None
    # The source line, how many of its characters are at fault, and what to say under them.
    source: str | None = None
    width: int = 0
    mark: str = ""


class Cause(NamedTuple):
    leaf: str
    truth: str
    certified: bool
    evidence: dict[str, object]
    at: str
    text: str
    place: Place | None = None
    # What a person is told in place of `text`, if that differs. It is empty where the message says as much.
    told: str | None = None

    def to_dict(self) -> dict[str, object]:
        place = self.place or Place(None)
        fields = {name: getattr(self, name) for name in self._fields if name not in ("place", "told")}
        return {**fields, "path": place.path, "line": place.line, "column": place.column}


class Position(NamedTuple):
    """Both count from 1. A column counts characters, and a BOM is not one."""

    line: int
    column: int


class Edit(NamedTuple):
    """Puts `text`, which has the file's own line ends, in place of what lies from `start` up to `end`."""

    path: str
    start: Position
    end: Position
    text: str

    def to_dict(self) -> dict[str, object]:
        return {**self._asdict(), "start": self.start._asdict(), "end": self.end._asdict()}


class Fix(NamedTuple):
    n: int
    label: str
    # The leaves that it changes, in the policy's own terms.
    sub: str = ""
    # The edit as data, where it is one that a program can make.
    action: dict[str, object] | None = None
    # They are made together, do not overlap, and are all placed in the files as they were judged.
    edits: tuple[Edit, ...] = ()
    # Whether the author can have meant nothing else.
    safe: bool = False
    # Just what the edits do, where `label` leaves a choice or is the author's advice.
    edit_label: str = ""

    def to_dict(self) -> dict[str, object]:
        fields = {name: getattr(self, name) for name in self._fields if name != "edit_label"}
        return {**fields, "edits": [edit.to_dict() for edit in self.edits]}


class Finding(NamedTuple):
    rule: str
    outcome: str
    blocking: bool
    severity: str
    path: str | None
    line: int | None
    column: int | None
    commit: str | None
    message: str
    why: str
    causes: tuple[Cause, ...]
    fixes: tuple[Fix, ...]
    # Where the rule is written.
    at: str
    # The first line of a stored commit, or the name of a pushed ref.
    subject: str | None = None
    each: str = ""
    # Why a waived finding does not block, or why a waiver no longer holds.
    excuse: str | None = None
    # Whether its message says only that the rule could not be decided. Its first cause says why.
    is_undecided: bool = False
    # An example that passes the rule, if that has one.
    good: str | None = None
    # The name of the floor that has the rule, if one does.
    floor: str = ""

    @property
    def is_advice(self) -> bool:
        return not self.blocking and self.outcome in FAILING

    def from_root(self, folder: str) -> Finding:
        """With the repository's paths, in place of those that start at a folder."""

        def cause(old: Cause) -> Cause:
            place = old.place
            return old._replace(place=place._replace(path=f"{folder}/{place.path}")) if place and place.path else old

        def fix(old: Fix) -> Fix:
            return old._replace(action={**old.action, "path": f"{folder}/{old.action['path']}"}) if old.action else old

        if not folder:
            return self
        causes, fixes = tuple(map(cause, self.causes)), tuple(map(fix, self.fixes))
        return self._replace(path=self.path and f"{folder}/{self.path}", causes=causes, fixes=fixes)

    @property
    def fingerprint(self) -> str:
        """The same for the same fault, wherever its lines have moved and whichever gate sees it."""
        facts = sorted(
            json.dumps(
                [cause.leaf, cause.truth, {k: v for k, v in cause.evidence.items() if k not in VOLATILE_EVIDENCE}],
                sort_keys=True,
            )
            for cause in self.causes
        )
        return digest([self.rule, self.path, facts])[:16]

    def to_dict(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in self._fields if name not in ("is_undecided", "floor")},
            **({"floor": self.floor} if self.floor else {}),
            "causes": [cause.to_dict() for cause in self.causes],
            "fixes": [fix.to_dict() for fix in self.fixes],
            "fingerprint": self.fingerprint,
        }


class Report:
    """`findings` holds every outcome but `pass`. `notes` are remarks on the check itself."""

    def __init__(
        self,
        gate: str,
        policy_source: str = "",
        policy_hash: str = "",
        findings: Sequence[Finding] = (),
        passes: int = 0,
        change: object = None,
    ) -> None:
        self.gate = gate
        self.policy_source = policy_source
        self.policy_hash = policy_hash
        self.findings = list(findings)
        self.notes: list[str] = []
        # The words of the command that would make its safe fixes, if any would.
        self.fix_command = ""
        # The policies that judged beside the repository's own.
        self.floors: list[dict[str, str]] = []
        self.counts = dict.fromkeys(OUTCOMES, 0) | {"pass": passes}
        for finding in findings:
            self.counts[finding.outcome] += 1
        self._change = change

    def drop(self, findings: Sequence[Finding]) -> None:
        dropped = set(map(id, findings))
        self.findings = [finding for finding in self.findings if id(finding) not in dropped]
        for finding in findings:
            self.counts[finding.outcome] -= 1

    @property
    def blocked(self) -> bool:
        return any(finding.blocking for finding in self.findings)

    @property
    def verdict(self) -> str:
        return "block" if self.blocked else "pass"

    @property
    def trace_hash(self) -> str:
        """The same for the same policy, change and evidence, on any machine."""
        findings = [(each.fingerprint, each.outcome, each.commit, each.line) for each in self.findings]
        return digest([self.policy_hash, self._change, findings, self.counts, *(each["hash"] for each in self.floors)])

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": REPORT_VERSION,
            "verdict": self.verdict,
            "gate": self.gate,
            "policy": {"source": self.policy_source, "hash": self.policy_hash},
            **({"floors": self.floors} if self.floors else {}),
            "findings": [finding.to_dict() for finding in self.findings],
            "counts": self.counts,
            "notes": self.notes,
            "trace_hash": self.trace_hash,
        }


def combined(gate: str, reports: Sequence[Report]) -> Report:
    """One report for several layers, or several changes such as the refs of a push. What they share is said once."""
    if len(reports) == 1:
        return reports[0]
    findings: list[Finding] = []
    said: set[object] = set()
    for report in reports:
        findings += [each for each in report.findings if _identity(each) not in said]
        said.update(map(_identity, report.findings))
    own = next((report for report in reports if report.policy_source), Report(gate))
    passes = sum(report.counts["pass"] for report in reports)
    whole = Report(gate, own.policy_source, own.policy_hash, findings, passes, [each.trace_hash for each in reports])
    whole.notes = list(dict.fromkeys(note for report in reports for note in report.notes))
    whole.floors = list({floor["name"]: floor for report in reports for floor in report.floors}.values())
    whole.fix_command = max((report.fix_command for report in reports), key=len, default="")
    return whole


def _identity(each: Finding) -> object:
    return each.fingerprint, each.outcome, each.blocking, each.commit, each.subject, each.line, each.column
