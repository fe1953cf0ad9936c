"""The findings of one layer, in a stable order and with nothing said twice."""

from __future__ import annotations

from collections.abc import Hashable
from math import inf

from socratic_gate.evidence.scope import Scope
from socratic_gate.gate.results import Finding
from socratic_gate.language.faults import Fault
from socratic_gate.structs import NamedTuple

# A path, and the key of a field of that file.
_FieldOfFile = tuple[str, str]


class _Listed(NamedTuple):
    finding: Finding
    # The rank of its commit, and its path.
    order: tuple[float, str]
    reports: set[_FieldOfFile]
    # For an unknown that comes only from its own file: the fields that could not be had.
    lacks: set[_FieldOfFile]


class FindingList:
    def __init__(self) -> None:
        self._listed: dict[Hashable, _Listed] = {}
        self._commit_ranks: dict[str | None, int] = {}

    def add(self, finding: Finding, faults: list[Fault], scope: Scope, is_unknown: bool) -> None:
        commit, path = scope.own_commit, scope.own_file.path if scope.own_file else None
        rank = self._commit_ranks.setdefault(commit.oid, len(self._commit_ranks)) if commit else inf
        reports = {(fault.leaf.scope.file.path, key) for fault in faults for key in fault.covers}
        is_own_doubt = is_unknown and all(fault.about and fault.about[0] == path for fault in faults)
        lacks = {fault.about for fault in faults if fault.about and is_own_doubt}
        if any(fault.reported_in for fault in faults):
            path = finding.path
        key: Hashable = len(self._listed)
        if scope.covered and all(fault.leaf.node.reads.commands and not fault.reported_in for fault in faults):
            # A command that ran once for many files failed as a whole. That is said once, and blamed on none of them.
            texts = tuple(fault.text for fault in faults)
            key = finding.rule, finding.commit, finding.outcome, finding.severity, finding.message, texts
            if key in self._listed:
                finding, path = finding._replace(path=None), None
        self._listed[key] = _Listed(finding, (rank, path or ""), reports, lacks)

    def in_order(self) -> list[Finding]:
        """Without the unknowns that only echo another finding on the same file."""
        reported = {field for each in self._listed.values() for field in each.reports}
        blocking = {field for each in self._listed.values() if each.finding.blocking for field in each.reports}

        def is_echo(each: _Listed) -> bool:
            # A finding that blocks is never folded into one that does not.
            others = blocking if each.finding.blocking else reported
            return bool(each.lacks) and each.lacks <= others and each.lacks.isdisjoint(each.reports)

        kept = [each for each in self._listed.values() if not is_echo(each)]
        kept.sort(key=lambda each: (each.order, each.finding.line or 0, each.finding.rule))
        return [each.finding for each in kept]
