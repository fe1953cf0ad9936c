"""An agent's one edit, as a kind of submission."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import Self

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import BrokenCode
from socratic_gate.gate.submissions import EarlierState, Entries, Submission, any_leaf, unchanged_files, with_entries
from socratic_gate.language.functions import FUNCTIONS, selects_changed_files
from socratic_gate.language.terms import Call, Member, Name, walk
from socratic_gate.language.trees import Leaf, Loop, WithTerm
from socratic_gate.logic.tree import Result
from socratic_gate.policy.model import Check, Rule
from socratic_gate.reads import Reads, file_facts
from socratic_gate.structs import lazy, replace

_TEXT = Reads(fields=True, content=True) | file_facts("size")


class AgentEdit(Submission, kw_only=True):
    """One write by an agent. Other files may yet change, and a file with old faults must stay mendable."""

    checks_untouched: bool = False
    # The same files as they are before it.
    unedited: Change

    def unnarrowed(self) -> Submission:
        return self

    def seen_by(self, library: Library) -> Self:
        return replace(super().seen_by(library), unedited=self.unedited.seen_by(library))

    def with_files(self, entries: Entries) -> Submission:
        unedited = with_entries(self.unedited, {path: self.unedited.head.file(path) for path in entries})
        return replace(self, whole=with_entries(self.whole, entries), unedited=unedited)

    def may_yet_change(self, rule: Rule, result: Result) -> Callable[[Result], bool]:
        if rule.each == "branch":
            may_change = super().may_yet_change(rule, result)
            return lambda leaf: may_change(leaf) and not _is_failed_linter(leaf)
        elsewhere = _about_other_files(result)
        return lambda leaf: leaf.key in elsewhere or isinstance(leaf.evidence, BrokenCode)

    def before_changed(self, rule: Rule, scope: Scope) -> Iterator[EarlierState]:
        if before := _before_the_edit(rule, scope, self.unedited):
            # If this edit is the first to touch the file, a rule that objects to touching it has a new fault.
            is_first = before.own_file is not None and before.file.status == "unchanged"
            yield EarlierState(before, "existing", _is_in_the_text if is_first else any_leaf, is_loose=True)
        elif rule.reads.commands and scope.own_file is None:
            files = unchanged_files(
                self.whole.library, self.unedited.head, (each.old_path for each in self.whole.deltas)
            )
            yield EarlierState(Scope(scope.shared, files), "existing", _is_failed_linter, is_loose=True)
        yield from super().before_changed(rule, scope)

    def since_old_problems(self, rule: Rule, scope: Scope) -> Iterator[Change]:
        yield self._edit
        yield from super().since_old_problems(rule, scope)

    def answers_for_problem(self, path: str) -> bool:
        return path in self.whole.deltas_by_path(None)

    @lazy
    def _edit(self) -> Change:
        before = self.unedited.head
        deltas = [Delta(path, new, old_path, before.file(old_path)) for path, new, old_path, _ in self.whole.deltas]
        return Change(self.whole.library, before, self.whole.head, deltas)


def _is_failed_linter(leaf: Result) -> bool:
    """Only a command that is handed its files runs at a write, and it answers for those whatever else changes."""
    return bool(leaf.node.reads.commands) and leaf.is_leaf and leaf.truth is False


def _about_other_files(root: Result) -> set[Hashable]:
    """The keys of the leaves that writing some other file could still alter."""
    keys: set[Hashable] = set()
    waiting = [root]
    while waiting:
        result = waiting.pop()
        node = result.node
        if isinstance(node, Check) and node.fails_by_clash and result.truth is False:
            continue
        # A witness among the edited files stands whatever else changes. The lack of one does not.
        if isinstance(node, Loop):
            has_witness = result.truth is (node.op == "or")
        else:
            picks = isinstance(node, Leaf) and (isinstance(node.term, Name) or selects_changed_files(node.term))
            has_witness = bool(node.variables) or (picks and result.truth is True) or _is_failed_linter(result)
        if (node.reads.other_files and not _rests_on_imports(result)) or (node.reads.change and not has_witness):
            keys.update(leaf.key for leaf in result.leaves())
        else:
            waiting += result.children
    return keys


def _rests_on_imports(leaf: Result) -> bool:
    """Whether all that it asked of other files was where some imports lead, and it was told."""
    if not isinstance(leaf.node, WithTerm) or leaf.truth is None or leaf.node.reads.outside:
        return False
    asking = (FUNCTIONS[each.name] for each in walk(leaf.node.term) if isinstance(each, Call))
    takes_only_imports = not leaf.node.reads.document_types and not any(each.reads.other_files for each in asking)
    return takes_only_imports and any(isinstance(each, Member) and each.name == "path" for each in walk(leaf.node.term))


def _before_the_edit(rule: Rule, scope: Scope, unedited: Change) -> Scope | None:
    """The same subject as the working tree has it now; None if there it is no subject at all."""
    if scope.own_file is None:
        return Scope(scope.shared, unedited, commit=scope.own_commit) if unedited.deltas else None
    type = scope.shared.library.types.get(rule.each)
    for file in unedited.documents(type) if type else unedited.files:
        if file.path in (scope.file.path, scope.file.delta.old_path) and rule.as_written.for_file(file.delta):
            return Scope(scope.shared, unedited, file)
    path, entry = scope.file.delta.old_path, unedited.head.file(scope.file.delta.old_path)
    if entry is None or scope.file.delta.new is None:
        return None
    return Scope(scope.shared, unedited, File.unchanged(unedited.library, path, entry, type))


def _is_in_the_text(leaf: Result) -> bool:
    """Whether editing the file could alter the leaf."""
    return leaf.node.reads.overlaps(_TEXT)
