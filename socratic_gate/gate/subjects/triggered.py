"""The files that a change leaves alone, and for which it makes a rule's `when` true."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from socratic_gate.evidence.changes import Change, deltas_read
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.diffs import touched_paths
from socratic_gate.evidence.scope import Scope, SharedFacts
from socratic_gate.gate.submissions import Subject, Submission, Untouched
from socratic_gate.language.terms import Name, walk
from socratic_gate.language.trees import WithTerm
from socratic_gate.logic.tree import TreeNode
from socratic_gate.policy.model import Rule, with_items
from socratic_gate.policy.narrowing import regardless
from socratic_gate.reads import Reads
from socratic_gate.syntax.globs import compile_globs

_CHANGED_FILES = Reads(change=True, changed_files=True)


def triggered_subjects(
    shared: SharedFacts, submission: Submission, rule: Rule, type: DocumentType | None
) -> Iterator[Subject]:
    whole, library, trigger = submission.whole, shared.library, rule.trigger
    assert trigger is not None
    reads = trigger.all_reads()
    if not (whole.deltas if reads.changed_files else deltas_read(reads, whole)):
        return
    # Where the same test fails for every file, none need be listed.
    for_all = regardless(trigger, _is_about_the_file, True)
    if for_all and for_all.sure(scope := Scope(shared, whole)) is False and not scope.ambiguities:
        return
    globs = compile_globs(tuple(rule.paths or (type.paths if type else ["**"])))
    files, touched = whole.head.files(globs.roots), touched_paths(whole.deltas)
    empty, why = Change(library, whole.base, whole.base, []), Untouched(type, is_part_of_change=True)
    for path in sorted(filter(globs.match, files.keys() - touched)):
        file = File.unchanged(library, path, files[path], type)
        if (type and not type.holds(path, files[path])) or not submission.selects(file.delta):
            continue
        for item_rule, scope in with_items([rule], Scope(shared, whole, file)):
            # If a list cannot be had, only what `when` says whatever the items is known.
            when = item_rule.when if item_rule.loops else trigger
            if when and any(_is_made_true(when, each, empty) for each in chain([scope], item_rule.other_scopes(scope))):
                yield Subject(scope, [item_rule], why)


def _is_made_true(when: TreeNode, scope: Scope, empty: Change) -> bool:
    if (now := when.sure(scope)) is False:
        return False
    before = Scope(scope.shared, empty, scope.file)
    before.variables, before.ambiguities, before.otherwise = scope.variables, scope.ambiguities, scope.otherwise
    return when.sure(before) not in (True, now)


def _is_about_the_file(node: TreeNode) -> bool:
    names_it = isinstance(node, WithTerm) and Name("file") in walk(node.term)
    return names_it or bool(node.variables) or not node.reads.within(_CHANGED_FILES)
