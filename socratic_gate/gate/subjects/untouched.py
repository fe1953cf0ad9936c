"""The files that a change does not touch, and may have broken."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from socratic_gate.errors import GateError
from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.diffs import touched_paths
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.scope import Scope, SharedFacts
from socratic_gate.gate.subjects.dependents import at_risk
from socratic_gate.gate.subjects.result_index import files_at, subjects_in
from socratic_gate.gate.submissions import NextCommit, Subject, Submission, Untouched
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.policy.sources import StoredSource
from socratic_gate.structs import replace


def untouched_subjects(
    policy: Policy, shared: SharedFacts, submission: Submission, rules: Sequence[Rule], touched: Sequence[File]
) -> Iterator[Subject]:
    """Each is seen as `check --all` would see it once the change has landed."""
    step, whole, type = submission.last_step, submission.whole, policy.types.get(rules[0].each)
    landed = Change(shared.library, whole.base, whole.head, whole.deltas, as_landed=True)
    changed = touched_paths(step.deltas)
    if linked := [rule for rule in rules if rule.can_break_untouched]:
        found = at_risk(policy, shared, step, linked)
        if isinstance(submission, NextCommit) and submission.is_merge:
            # The index knows what files asked on our side. Those that the other side brings may ask something else.
            found |= {delta.path: linked for delta in step.deltas if delta.new}
        for file in touched:
            # It has been checked already, though not with the change's own copy of a file such as CODEOWNERS.
            found[file.path] = [rule for rule in found.get(file.path, ()) if rule.reads.target_files & changed]
        why = Untouched(type)
        for file in files_at(shared.library, whole.head, [path for path in found if found[path]], type):
            yield Subject(Scope(shared, landed, file), found[file.path], why)
    # Under `existing: allow`, a stricter schema is the way to hold new documents to more than the old ones.
    by_schema = [rule for rule in rules if rule.plain_id == f"{rule.each}.schema" and not rule.allows_existing]
    if type and type.schema and by_schema and (edited := changed & policy.data_files.keys()):
        was, now = (_with_its_schema(type, shared, snapshot) for snapshot in (step.base, step.head))
        if was and now and was.schema != now.schema and type.schema in (was.schema, now.schema):
            why = Untouched(was, [delta for delta in step.deltas if edited & {delta.path, delta.old_path}])
            for file in files_at(shared.library, whole.head, subjects_in(whole.head, type), now):
                yield Subject(Scope(shared, landed, file), by_schema, why)


def _with_its_schema(type: DocumentType, shared: SharedFacts, snapshot: Snapshot) -> DocumentType | None:
    """The type, with its schema as a snapshot's files give it."""
    try:
        there = load_policy(StoredSource(snapshot, "a snapshot"), shared.library.cache).types.get(type.name)
    except GateError:
        return None
    return replace(type, schema=there.schema) if there and there.schema else None
