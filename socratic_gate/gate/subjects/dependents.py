"""Which untouched files a change can break."""

from __future__ import annotations

from collections.abc import Sequence

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.watching import (
    ANYTHING,
    WatchedSnapshot,
)
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.scope import Scope, SharedFacts
from socratic_gate.gate.subjects.questions import answers_altered, is_steady, questions_asked
from socratic_gate.gate.subjects.result_index import ResultIndex, subjects_in
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.reads import Reads


def deltas_read(reads: Reads, change: Change) -> list[Delta]:
    """The parts of a change that something with these reads could notice."""
    types = [change.library.types[name] for name in reads.document_types]
    return [
        delta
        for delta in change.deltas
        if reads.any_file
        or not reads.target_files.isdisjoint((delta.path, delta.old_path))
        or (reads.paths and delta.alters_paths)
        or any(type.holds(delta.path, delta.new) or type.holds(delta.old_path, delta.old) for type in types)
    ]


def at_risk(policy: Policy, shared: SharedFacts, step: Change, rules: Sequence[Rule]) -> dict[str, list[Rule]]:
    """For rules about one kind of file: each file on which `step` may have altered their results, with those rules."""
    noticing = [rule for rule in rules if deltas_read(rule.reads, step)]
    steady = [rule for rule in rules if is_steady(rule.reads)]
    type, found = policy.types.get(rules[0].each), {}
    if unsteady := [rule for rule in noticing if rule not in steady]:
        found = dict.fromkeys(subjects_in(step.head, type), unsteady)
    if len(unsteady) < len(noticing):
        index = ResultIndex(policy, shared, steady)
        catalog, _ = index.of_tree(step.base.tree)
        found |= dict.fromkeys(index.altered(catalog, step) | set(catalog.paths(ANYTHING)), noticing)
    return found


def breaking_deltas(rule: Rule, scope: Scope, step: Change) -> list[Delta]:
    """The parts of a change that bear on a rule's result on an untouched file."""
    asked = {ANYTHING} if rule.reads.outside or rule.reads.target_files else set()
    for watched in () if asked else map(WatchedSnapshot, (step.base, step.head)):
        subject = Scope(scope.shared, Change(step.library, watched, watched, []), scope.file)
        subject.variables = scope.variables
        asked |= questions_asked([rule], subject, watched)[0]
    # One change may break a great many files, so what it alters is worked out once.
    reads = frozenset(rule.reads.items())
    answered = step.memo.once((answers_altered, reads), lambda: answers_altered(step, rule.reads))
    read = step.memo.once((deltas_read, reads), lambda: {d: at for at, d in enumerate(deltas_read(rule.reads, step))})
    bearing = {delta for question in asked for delta in answered.get(question, ())}
    if not bearing or ANYTHING in asked:
        return list(read)
    return sorted((delta for delta in bearing if delta in read), key=read.__getitem__)
