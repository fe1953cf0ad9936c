"""How far a trailer reaches: the change as it stood at the trailer's commit, and what has come since."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.catalog import ANYTHING, TooWide, WatchedSnapshot
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.commits import Commit
from socratic_gate.evidence.git.diffs import Delta, diff_trees, overlay, touched_paths
from socratic_gate.evidence.git.history import Branch, automatic_tree
from socratic_gate.evidence.git.objects import Snapshot, from_folder
from socratic_gate.evidence.scope import Scope, SharedFacts
from socratic_gate.gate.subjects.result_index import answers_altered
from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.terms import Call, constant_texts
from socratic_gate.language.trees import terms_in
from socratic_gate.policy.model import SUBJECTS, Rule
from socratic_gate.syntax.globs import Globs


def commits_after(branch: Branch, commits: Collection[Commit]) -> list[Commit]:
    """The branch's commits that none of these has in its history, a merged side branch's among them."""
    later, had = [], set[str | None]()
    for commit in reversed(branch.commits):
        if commit in commits or commit.oid in had:
            had.update(commit.parents)
        else:
            later.append(commit)
    return later


def _edits_after(shared: SharedFacts, commits: Sequence[Commit]) -> Change:
    """What the later commits do themselves. What a merge brings from the target is not the branch's doing."""

    def work_out() -> Change:
        later = commits_after(shared.branch, commits)
        deltas = [delta for commit in later for delta in _own_edits(shared, commit)]
        then = Snapshot(shared.library.objects, commits[0].tree or "")
        return Change(shared.library, then, shared.head.outer, deltas).seen_by(shared.library)

    return shared.whole.memo.once((_edits_after, *commits), work_out)


def _own_edits(shared: SharedFacts, commit: Commit) -> list[Delta]:
    branch, head = shared.branch, Snapshot(shared.head.objects, commit.tree) if commit.tree else shared.head.outer
    if commit.oid:
        return branch.own_changes(commit)
    before = Snapshot(head.objects, automatic_tree(branch.git, commit.parents, branch.since))
    paths = touched_paths(diff_trees(branch.git, [(before.tree, head.tree)])[0]) | head.overlay.keys()
    deltas = (Delta(path, head.file(path), path, before.file(path)) for path in sorted(paths))
    return [delta for delta in deltas if delta.old != delta.new]


def subject_at(scope: Scope, commit: Commit) -> Scope | None:
    """The subject, had the branch ended at this commit. None for a file that the branch had not yet touched."""
    shared = scope.shared
    earlier, edited = shared.whole.memo.once((subject_at, commit), lambda: _facts_at(shared, commit))
    change, file = earlier.whole, scope.own_file
    if file and not edited.isdisjoint(touched_paths([file.delta])) and not (file := _file_in(change, file)):
        return None
    if scope.change.as_landed:
        change = Change(change.library, change.base, change.head, change.deltas, as_landed=True)
    return Scope(earlier, change, file, None if file else scope.own_commit, scope.tool)


def _facts_at(shared: SharedFacts, commit: Commit) -> tuple[SharedFacts, set[str]]:
    """Only the paths that were edited since are put back, so that what the target has done bears on both alike."""
    branch, whole, library = shared.branch, shared.whole.outer, shared.library
    edited = touched_paths(_edits_after(shared, [commit]).outer.deltas)
    own = diff_trees(branch.git, [(branch.base_tree(commit.sha), commit.tree or "")])[0]
    # A rename is put back at both its paths.
    edited |= touched_paths(each for each in (*own, *whole.deltas) if edited & {each.path, each.old_path})
    own = [each for each in own if edited & {each.path, each.old_path}]
    kept = [each for each in whole.deltas if not edited & {each.path, each.old_path}]
    base = whole.base.with_entries({each.old_path: each.old for each in own})
    head = whole.head.with_entries({path: whole.base.file(path) for path in edited} | overlay(own))
    change = Change(whole.library, base, head, sorted([*kept, *own], key=lambda each: each.path))
    return shared.about(change.seen_by(library), branch.up_to(commit)), {
        from_folder(library.folder, each) for each in edited
    }


def _file_in(change: Change, file: File) -> File | None:
    if delta := change.deltas_by_path(None).get(file.delta.path):
        return file.with_entry(delta.new)
    found = (each for each in change.deltas if each.old and each.old_path == file.delta.old_path)
    return next((File(file.library, each, file.document_type) for each in found), None)


def read_and_edited(rules: Sequence[Rule], scope: Scope, key: str, commits: Sequence[Commit]) -> str | None:
    """A file that a rule with this question reads, and that was edited after these commits. The latest is first."""
    later = _edits_after(scope.shared, commits)
    for rule in rules if later.deltas else ():
        if _is_for(rule, scope) and _asks(rule, key):
            for path in _paths_read(rule, scope, later):
                if later.base.file(path) != scope.change.head.file(path):
                    return path
    return None


def _is_for(rule: Rule, scope: Scope) -> bool:
    if scope.own_file is None:
        return rule.each in SUBJECTS and rule.each not in ("file", "commit")
    type = scope.own_file.document_type
    return rule.each in ("file", type and type.name)


def _asks(rule: Rule, key: str) -> bool:
    terms = terms_in(rule.tree) if rule.reads.attestation else ()
    calls = (term for term in terms if isinstance(term, Call) and FUNCTIONS[term.name].reads.attestation)
    # A key that is worked out may be this one.
    return any((constant_texts(call.arguments[:1]) or [key])[0].lower() == key.lower() for call in calls)


class _WatchedChange(Change):
    """Notes which of its files are asked for. To go through them all is too wide."""

    def __init__(self, change: Change) -> None:
        self.snapshots = WatchedSnapshot(change.base), WatchedSnapshot(change.head)
        super().__init__(change.library, *self.snapshots, [])
        self.watched = change
        self.globs: list[Globs] = []
        del self.deltas

    def __getattr__(self, name: str) -> object:
        raise TooWide if name == "deltas" else AttributeError(name)

    def files_for(self, globs: Globs) -> list[File]:
        self.globs.append(globs)
        return self.watched.files_for(globs)

    def deltas_by_path(self, type: DocumentType | None) -> dict[str, Delta]:
        return self.watched.deltas_by_path(type)


def _paths_read(rule: Rule, scope: Scope, later: Change) -> Iterator[str]:
    """Those of the later edits that the rule reads on this subject. A program may read any."""
    edited = later.memo.once(touched_paths, lambda: touched_paths(later.deltas))
    shared = scope.shared.about(scope.shared.whole, scope.shared.branch)
    shared.read_and_edited = lambda scope, key, commits: None
    subject = scope.own_file, scope.own_commit, scope.tool
    if rule.when and rule.when.sure(own := Scope(shared, scope.change, *subject)) is False and not own.ambiguities:
        return
    yield from sorted(edited & touched_paths([scope.file.delta])) if scope.own_file else ()
    watched = _WatchedChange(scope.change)
    try:
        if rule.reads.commands or rule.reads.plugin or rule.reads.judge:
            raise TooWide
        # Every leaf counts, also one that another has made needless.
        list(rule.tree.evaluate(Scope(shared, watched, *subject)).leaves())
    except TooWide:
        yield from sorted(edited)
        return
    for globs in watched.globs:
        yield from sorted(filter(globs.match, edited))
    altered = later.memo.once((answers_altered, rule.id), lambda: answers_altered(later, rule.reads))
    asked = {ANYTHING}.union(*(each.asked for each in watched.snapshots))
    yield from sorted(touched_paths(delta for question in asked for delta in altered.get(question, ())))
