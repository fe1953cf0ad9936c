"""Checking all files, without looking again at those that are known to pass."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.scope import Scope, SharedFacts
from socratic_gate.gate.subjects import subjects
from socratic_gate.gate.subjects.result_index import NOT_PASSED, PASSES, ResultIndex, files_at, is_steady
from socratic_gate.gate.submissions import Subject, Submission
from socratic_gate.policy.model import Policy, Rule


def beyond_known_passes(
    policy: Policy, shared: SharedFacts, submission: Submission, rules: Sequence[Rule]
) -> tuple[int, Iterator[Subject]]:
    """The number of passes that are known from the last commit's results, and the subjects that are left."""
    groups: dict[tuple[str, bool], list[Rule]] = {}
    others = []
    for rule in rules:
        if (rule.each == "file" or rule.each in policy.types) and is_steady(rule.reads) and not rule.needs_a_change:
            # The rules that read other files have the index that a commit uses.
            groups.setdefault((rule.each, rule.can_break_untouched), []).append(rule)
        else:
            others.append(rule)
    now, library = submission.whole.head, shared.library
    committed = Snapshot(library.objects, now.tree)
    deltas = (Delta(path, entry, path, committed.file(path)) for path, entry in now.overlay.items())
    since = Change(library, committed, now, [delta for delta in deltas if delta.new != delta.old])
    passes = 0
    left: dict[str, dict[str, list[Rule]]] = {}
    for (kind, _), group in groups.items():
        known, paths = _known(ResultIndex(policy, shared, group), since)
        passes += known
        for path in paths:
            left.setdefault(kind, {}).setdefault(path, []).extend(group)
    rest = (
        Subject(Scope(shared, submission.whole, file), by_path[file.path])
        for kind, by_path in left.items()
        for file in files_at(library, now, by_path, policy.types.get(kind))
    )
    return passes, chain(rest, subjects(policy, shared, submission, others))


def _known(index: ResultIndex, since: Change) -> tuple[int, set[str]]:
    """The passes that still hold after a change, and the paths that must be checked."""
    catalog, count = index.of_tree(since.base.tree)
    paths = index.stale(catalog, since).union(catalog.paths(NOT_PASSED))
    count -= sum(index.covers(path, since.base.file(path)) for path in paths)
    passes = count * len(index.rules)
    for key in catalog.keys() if any(rule.loops for rule in index.rules) else ():
        if key.startswith(PASSES):
            files = len(set(catalog.paths(key)) - paths)
            passes += files * (int(key.removeprefix(PASSES)) - len(index.rules))
    return passes, paths
