"""The states of a document: which moves are open, and which were made."""

from __future__ import annotations

from collections.abc import Sequence

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.types import Lifecycle
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.commits import tree_of
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.scope import SharedFacts


def lifecycle_of(document: Document) -> Lifecycle:
    assert document.type and document.type.lifecycle, "only a type with a lifecycle has states"
    return document.type.lifecycle


def state_of(document: Document) -> str | None:
    """Read even from a broken header, so that breaking one is no way around the lifecycle."""
    assert document.type is not None
    state = document.salvage(document.type.fields[lifecycle_of(document).key])
    if state is None:
        return None
    return str(state).lower() if isinstance(state, bool) else str(state)


def reachable(file: File, key: str, options: Sequence[str]) -> Sequence[str]:
    """Those of a field's values that the lifecycle, if it governs that field, lets this document take."""
    lifecycle = file.doc.type.lifecycle if file.doc.type else None
    if lifecycle is None or lifecycle.key != key:
        return options
    was = state_of(file.old)
    if file.old.entry is not None and (was is None or file.delta.old == file.delta.new):
        return options
    return [option for option in options if lifecycle.allows(was, option)]


def got_there_by_steps(shared: SharedFacts, file: File) -> bool:
    """Whether the branch's commits lead from the target's state to this one by legal moves alone."""
    type, branch, objects = file.doc.type, shared.branch, shared.library.objects
    assert type is not None
    if len(branch.commits) < 2:
        return False
    start = state_of(file.old)
    identities = {file.doc.identity, file.old.identity} - {None}
    paths = {file.delta.path, file.delta.old_path}
    # For each commit: the state there, and whether legal moves join it to the target's.
    states: dict[str | None, tuple[str | None, bool]] = {}

    def at(oid: str | None) -> tuple[str | None, bool]:
        if oid not in states:
            files = Snapshot(objects, tree_of(objects.git, oid)).within(shared.library.folder)
            entry = files.file(file.old.path) if file.old.entry else None
            state = state_of(Document(objects, type, file.old.path, entry))
            states[oid] = state, state == start
        return states[oid]

    versions = shared.versions(type)
    written = versions.of_document(identities, paths)
    last = -1
    for position in sorted(versions.turns.union(written)):
        commit = branch.commits[position]
        if position > last + 1:
            # The commits in between lie in a straight line, and leave this document alone.
            states[commit.parents[0]] = states[branch.commits[last].oid]
        last = position
        parents = [at(parent) for parent in commit.parents] or [at(None)]
        # A commit that deletes the document or its state changes nothing: that is no way to start afresh.
        state = parents[0][0]
        if commit.oid is None:
            state = state_of(file.doc)
        state = next(filter(None, map(state_of, reversed(written.get(position, [])))), state)
        legal = [joined for was, joined in parents if lifecycle_of(file.doc).allows(was, state)]
        if not legal:
            return False
        states[commit.oid] = state, any(legal)
    return states[branch.commits[-1].oid] == (state_of(file.doc), True)
