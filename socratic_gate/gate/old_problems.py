"""Which of the problems that a command reports were there before. It is run on the old version to find out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.programs.batches import problems_in
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.findings.reported import identity_of
from socratic_gate.gate.old_faults import lines_added_to
from socratic_gate.language.faults import Fault
from socratic_gate.logic.tree import Result

# For each path, how many times each problem was there.
_Counts = dict[str, Counter[str]]


def old_problems(scope: Scope, faults: Sequence[Fault], since: Change) -> tuple[list[Fault], Unknown | None]:
    """Those of these faults that the base of `since` had too, and why there may be more."""
    by_place: dict[tuple[Result, str], list[Fault]] = {}
    for fault in faults:
        if fault.reported_in and fault.identity and len(fault.leaf.node.reads.commands) == 1:
            by_place.setdefault((fault.leaf, fault.reported_in.path), []).append(fault)
    old: list[Fault] = []
    doubt = None
    for (leaf, path), found in by_place.items():
        if not since.deltas:
            old += found
            continue
        delta = _delta_of(path, since)
        # To a rule that names a place, a file that is moved there is a new one.
        if scope.own_file and scope.file.path == path and scope.file.moved:
            continue
        counts, unknown = _reported_before(scope, min(leaf.node.reads.commands), since)
        doubt = doubt or unknown
        if delta.old or not delta.new:
            old += _matched(found, counts.get(delta.old_path, Counter()).copy(), File(since.library, delta))
    return old, doubt


def _delta_of(path: str, since: Change) -> Delta:
    return since.deltas_by_path(None).get(path) or Delta(path, since.head.file(path), path, since.base.file(path))


def _reported_before(scope: Scope, name: str, since: Change) -> tuple[_Counts, Unknown | None]:
    """The command runs once, on the old versions of the files that it was given."""

    def run() -> tuple[_Counts, Unknown | None]:
        given = scope.covered.paths if scope.covered else [file.path for file in scope.change.files]
        deltas = (_delta_of(path, since) for path in given)
        paths = [delta.old_path for delta in deltas if delta.old and delta.new]
        problems, unknown = problems_in(scope.shared.outside, name, since.base, paths)
        counts: _Counts = {}
        for problem in problems:
            counts.setdefault(str(problem["path"]), Counter())[identity_of(problem)] += 1
        return counts, unknown

    return since.memo.once((_reported_before, name, scope.covered or scope.change), run)


def _matched(found: list[Fault], unclaimed: Counter[str], file: File) -> Iterator[Fault]:
    """One old problem excuses one, and not two. Of several that are alike, the new one is that on a new line."""
    are_all_old = Counter(str(fault.identity) for fault in found) <= unclaimed
    added = lines_added_to(file) if file.delta.new and not are_all_old else set()
    for fault in sorted(found, key=lambda each: getattr(each.place, "line", 0) in added):
        if unclaimed[str(fault.identity)] > 0:
            unclaimed[str(fault.identity)] -= 1
            yield fault
