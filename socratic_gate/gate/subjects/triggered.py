"""The files that a change leaves alone, and for which it makes a rule's `when` true."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from socratic_gate.evidence.changes import Change, deltas_read
from socratic_gate.evidence.documents.catalog import Batch, Rows, TreeIndex
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.diffs import touched_paths
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.scope import Scope, SharedFacts
from socratic_gate.gate.subjects.result_index import files_at
from socratic_gate.gate.submissions import Subject, Submission, Untouched
from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.terms import Call, Name, PredicateCall, walk
from socratic_gate.language.trees import Loop, WithTerm
from socratic_gate.logic.tree import TreeNode
from socratic_gate.policy.model import Policy, Rule, with_items
from socratic_gate.policy.narrowing import regardless
from socratic_gate.reads import Reads
from socratic_gate.syntax.globs import compile_globs

_CHANGED_FILES = Reads(change=True, changed_files=True)
_OWN_FILE = Reads(fields=True, old_fields=True, content=True, old_version=True)
_MAY_APPLY = "+"


def triggered_subjects(
    policy: Policy, shared: SharedFacts, submission: Submission, rule: Rule, type: DocumentType | None
) -> Iterator[Subject]:
    whole, library, trigger = submission.whole, shared.library, rule.trigger
    assert trigger is not None
    reads = trigger.all_reads()
    if not (whole.deltas if reads.changed_files else deltas_read(reads, whole)):
        return
    if not any(map(_sees_the_change, trigger.walk())):
        return
    # Where the same test fails for every file, none need be listed.
    for_all = regardless(trigger, _is_about_the_file, True)
    if for_all and for_all.sure(scope := Scope(shared, whole)) is False and not scope.ambiguities:
        return
    candidates = _Candidates(policy, shared, rule, type)
    paths = {*candidates.of_tree(whole.base.tree)[0].paths(_MAY_APPLY), *whole.base.overlay, *whole.head.overlay}
    untouched = filter(candidates.globs.match, paths - touched_paths(whole.deltas))
    empty, why = Change(library, whole.base, whole.base, []), Untouched(type, is_part_of_change=True)
    for file in files_at(library, whole.head, list(untouched), type):
        if not submission.selects(file.delta):
            continue
        for item_rule, scope in with_items([rule], Scope(shared, whole, file)):
            # If a list cannot be had, only what `when` says whatever the items is known.
            when = item_rule.when if item_rule.loops else trigger
            if when and any(_is_made_true(when, each, empty) for each in chain([scope], item_rule.other_scopes(scope))):
                yield Subject(scope, [item_rule], why)


class _Candidates(TreeIndex):
    """The files that the rule may apply to, as far as each one's own path and content tell."""

    kind = "candidates"
    doing = "Checking files"

    def __init__(self, policy: Policy, shared: SharedFacts, rule: Rule, type: DocumentType | None) -> None:
        super().__init__(shared.library, type, repr((policy.hash, policy.data_files, policy.folder, rule.id)))
        self.globs = compile_globs(tuple(rule.paths or (type.paths if type else ["**"])))
        self._roots = self.reach = self.globs.roots
        self._shared = shared
        self._when = rule.when and regardless(rule.when, lambda node: not _reads_own_file(node), True)
        loop = rule.requirement
        self._loop = loop if rule.loops and isinstance(loop, Loop) and _reads_own_file(loop) else None

    def rows(self, snapshot: Snapshot, batches: Sequence[Batch], total: int) -> Iterator[tuple[Rows, int]]:
        library = self._shared.library
        change = Change(library, snapshot, snapshot, [])
        for batch in batches:
            entries = [file for file in batch() if self.globs.match(file[0]) and self.covers(*file)]
            library.objects.expect(entries)
            scopes = (Scope(self._shared, change, File.unchanged(library, *file, self.type)) for file in entries)
            yield {scope.file.path: [_MAY_APPLY] for scope in scopes if self._may_apply(scope)}, len(entries)

    def _may_apply(self, scope: Scope) -> bool:
        is_out = (self._when and self._when.sure(scope) is False) or (self._loop and self._loop.scopes(scope) == [])
        return bool(scope.ambiguities) or not is_out


def _reads_own_file(node: TreeNode) -> bool:
    return node.reads.within(_OWN_FILE | Reads(file_facts=node.reads.file_facts))


def _sees_the_change(node: TreeNode) -> bool:
    """An item of `for` is the same before the change as after, wherever its list came from."""
    if not (node.reads.change or node.reads.other_files):
        return False
    return not isinstance(node, WithTerm) or any(
        isinstance(part, Name | PredicateCall) or (isinstance(part, Call) and FUNCTIONS[part.name].reads)
        for part in walk(node.term)
    )


def _is_made_true(when: TreeNode, scope: Scope, empty: Change) -> bool:
    if (now := when.sure(scope)) is False:
        return False
    before = Scope(scope.shared, empty, scope.file)
    before.variables, before.ambiguities, before.otherwise = scope.variables, scope.ambiguities, scope.otherwise
    return when.sure(before) not in (True, now)


def _is_about_the_file(node: TreeNode) -> bool:
    names_it = isinstance(node, WithTerm) and Name("file") in walk(node.term)
    return names_it or bool(node.variables) or not node.reads.within(_CHANGED_FILES)
