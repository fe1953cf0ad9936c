"""The files that a change does not touch, and may have broken."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from socratic_gate.errors import GateError
from socratic_gate.evidence.changes import Change, deltas_read
from socratic_gate.evidence.documents.catalog import (
    ANYTHING,
    WatchedSnapshot,
)
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.diffs import Delta, touched_paths
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.scope import Scope, SharedFacts
from socratic_gate.gate.subjects.result_index import (
    ResultIndex,
    answers_altered,
    files_at,
    is_steady,
    questions_asked,
    subjects_in,
)
from socratic_gate.gate.submissions import NextCommit, Subject, Submission, Untouched
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.policy.sources import StoredSource
from socratic_gate.structs import replace


def untouched_subjects(
    policy: Policy, shared: SharedFacts, submission: Submission, rules: Sequence[Rule], touched: Sequence[File]
) -> Iterator[Subject]:
    """Each is seen as `check --all` would see it once the change has landed."""
    change, whole, type = submission.last_commit, submission.whole, policy.types.get(rules[0].each)
    landed = Change(shared.library, whole.base, whole.head, whole.deltas, as_landed=True)
    changed = touched_paths(change.deltas)
    if linked := [rule for rule in rules if rule.can_break_untouched]:
        found = at_risk(policy, shared, change, linked)
        if isinstance(submission, NextCommit) and submission.is_merge:
            # The index knows what files asked on our side. Those that the other side brings may ask something else.
            found |= {delta.path: linked for delta in change.deltas if delta.new}
        for file in touched:
            # It has been checked already, though not with the change's own copy of a file such as CODEOWNERS.
            found[file.path] = [rule for rule in found.get(file.path, ()) if rule.reads.target_files & changed]
        why = Untouched(type)
        for file in files_at(shared.library, whole.head, [path for path in found if found[path]], type):
            yield Subject(Scope(shared, landed, file), found[file.path], why)
    # Under `existing: allow`, a stricter schema is the way to hold new documents to more than the old ones.
    by_schema = [rule for rule in rules if rule.plain_id == f"{rule.each}.schema" and not rule.allows_existing]
    if type and type.schema and by_schema and (edited := changed & policy.data_files.keys()):
        was, now = (_with_its_schema(type, shared, snapshot) for snapshot in (change.base, change.head))
        if was and now and was.schema != now.schema and type.schema in (was.schema, now.schema):
            why = Untouched(was, [delta for delta in change.deltas if edited & {delta.path, delta.old_path}])
            for file in files_at(shared.library, whole.head, subjects_in(whole.head, type), now):
                yield Subject(Scope(shared, landed, file), by_schema, why)


def _with_its_schema(type: DocumentType, shared: SharedFacts, snapshot: Snapshot) -> DocumentType | None:
    """The type, with its schema as a snapshot's files give it."""
    try:
        there = load_policy(StoredSource(snapshot, "a snapshot"), shared.library.cache).types.get(type.name)
    except GateError:
        return None
    return replace(type, schema=there.schema) if there and there.schema else None


def at_risk(policy: Policy, shared: SharedFacts, change: Change, rules: Sequence[Rule]) -> dict[str, list[Rule]]:
    """For rules about one kind of file: each file whose results the change may alter, with the rules concerned."""
    noticing = [rule for rule in rules if deltas_read(rule.reads, change)]
    steady = [rule for rule in rules if is_steady(rule.reads)]
    type, found = policy.types.get(rules[0].each), {}
    if unsteady := [rule for rule in noticing if rule not in steady]:
        found = dict.fromkeys(subjects_in(change.head, type), unsteady)
    if len(unsteady) < len(noticing):
        index = ResultIndex(policy, shared, steady)
        catalog, _ = index.of_tree(change.base.tree)
        found |= dict.fromkeys(index.altered(catalog, change) | set(catalog.paths(ANYTHING)), noticing)
    return found


def breaking_deltas(rule: Rule, scope: Scope, change: Change) -> list[Delta]:
    """The parts of a change that bear on a rule's result on an untouched file."""
    asked = {ANYTHING} if rule.reads.outside or rule.reads.target_files else set()
    for watched in () if asked else map(WatchedSnapshot, (change.base, change.head)):
        subject = Scope(scope.shared, Change(change.library, watched, watched, []), scope.file)
        subject.variables = scope.variables
        asked |= questions_asked([rule], subject, watched)[0]
    # One change may break a great many files, so what it alters is worked out once.
    reads = frozenset(rule.reads.items())
    answered = change.memo.once((answers_altered, reads), lambda: answers_altered(change, rule.reads))
    read = change.memo.once(
        (deltas_read, reads), lambda: {d: at for at, d in enumerate(deltas_read(rule.reads, change))}
    )
    bearing = {delta for question in asked for delta in answered.get(question, ())}
    if not bearing or ANYTHING in asked:
        return list(read)
    return sorted((delta for delta in bearing if delta in read), key=read.__getitem__)
