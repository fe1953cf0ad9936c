"""What a change takes away from a repository's own checks: tests, settings, and code that linters may look at."""

from __future__ import annotations

from collections.abc import Iterator

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.facts import Excerpt, as_kind, fact
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.diffs import Delta, diff_trees, touched_paths
from socratic_gate.evidence.git.objects import is_pointer
from socratic_gate.evidence.git.worktree import Worktree
from socratic_gate.evidence.unknown import Unknown


class Loss(Excerpt):
    """A sentence that stands at what was lost."""

    sort: str
    written: Excerpt
    # Whether an edit to another file may yet show that it was only moved.
    may_turn_up: bool

    @staticmethod
    def of(sort: str, sentence: str, at: Excerpt, may_turn_up: bool = False) -> Loss:
        at = at.settled()
        loss = as_kind(Loss, at.at(sentence, at.line, at.column))
        loss.sort, loss.written, loss.may_turn_up = sort, at, may_turn_up
        return loss

    @property
    def width(self) -> int:
        return self.written.width

    @fact("text", "What was lost, in a sentence. The loss itself can be used as text too.")
    def text(self) -> Excerpt:
        return self

    @fact("text", "One of the kinds that `losses` takes.")
    def kind(self) -> str:
        return self.sort

    @fact("text", "Its `.text`, but pending at an agent's write if it may yet turn up in another file.")
    def final(self) -> Excerpt:
        if self.may_turn_up:
            raise Unknown("pending", "it may yet turn up in another file")
        return self


def is_one_write(change: Change) -> bool:
    return isinstance(change.head, Worktree)


def with_both_paths(file: File) -> File:
    """Of a rename, a rule may see only one half."""
    return File(file.library, file.moved) if file.moved else file


def files_of_work(change: Change) -> Iterator[File]:
    """The files of a change. One write is only a part of the work, so there they are all that differ on disk."""
    for delta in change.memo.once(files_of_work, lambda: [*change.deltas, *_written_before(change)]):
        if not is_pointer(delta.new) and not is_pointer(delta.old):
            yield File(change.library, delta)


def _written_before(change: Change) -> list[Delta]:
    base, head = change.base, change.head
    if not is_one_write(change):
        return []
    committed = diff_trees(head.objects.git, [(base.tree, head.tree)])[0] if base.tree != head.tree else []
    paths = sorted({*head.overlay, *touched_paths(committed)} - touched_paths(change.deltas))
    return [Delta(path, head.file(path), path, base.file(path)) for path in paths if head.file(path) != base.file(path)]
