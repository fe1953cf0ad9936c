"""A change as it would be if some of its files had other content."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from socratic_gate.evidence.changes import AllFiles, Change
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.git.objects import Entry, Snapshot
from socratic_gate.gate.submissions import Submission
from socratic_gate.structs import replace


def submission_with(given: Submission, entries: Mapping[str, Entry | None]) -> Submission:
    """The same submission, had these files of it had other content."""
    if not entries:
        return given
    head = given.whole.head.with_entries(entries)
    if given.is_all_files:

        def since_then() -> Change:
            assert given.debts_since is not None
            return with_entries(given.debts_since, entries, head)

        whole: Change = AllFiles(given.whole.library, head)
        if not isinstance(given.whole, AllFiles):
            paths = sorted({*entries, *(delta.path for delta in given.whole.deltas)})
            whole = Change(whole.library, head, head, [Delta(p, head.file(p), p, head.file(p)) for p in paths])
        return replace(given, whole=whole, since_then=since_then if given.since_then else None)
    part, step, unedited = given.part, given.step, given.unedited
    return replace(
        given,
        whole=with_entries(given.whole, entries, head),
        part=part and with_entries(part, entries, head),
        step=step and with_entries(step, entries, head),
        own=None if given.own is None else _deltas_with(given.own, entries, given.whole.head),
        unedited=unedited and with_entries(unedited, {path: unedited.head.file(path) for path in entries}),
    )


def with_entries(change: Change, entries: Mapping[str, Entry | None], head: Snapshot | None = None) -> Change:
    touched = None if change.touched is None else {*change.touched, *entries}
    deltas = _deltas_with(change.deltas, entries, change.base)
    return Change(
        change.library, change.base, head or change.head.with_entries(entries), deltas, touched, change.as_landed
    )


def _deltas_with(deltas: Sequence[Delta], entries: Mapping[str, Entry | None], base: Snapshot) -> list[Delta]:
    listed = {delta.path for delta in deltas}
    kept = [delta._replace(new=entries[delta.path]) if delta.path in entries else delta for delta in deltas]
    added = [Delta(path, entry, path, base.file(path)) for path, entry in entries.items() if path not in listed]
    return sorted(
        (
            delta
            for delta in (*kept, *added)
            if delta.path not in entries or (delta.path, delta.new) != (delta.old_path, delta.old)
        ),
        key=lambda delta: delta.path,
    )
