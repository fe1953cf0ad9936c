"""What is put before a gate. Each kind says which subjects it has, and how things stood before it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Self

from socratic_gate.evidence.changes import AllFiles, Change, against_base, deltas_read
from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.commits import Commit, tree_of
from socratic_gate.evidence.git.diffs import Delta, diff_trees, touched_paths
from socratic_gate.evidence.git.history import Branch, base_tree, follow_renames
from socratic_gate.evidence.git.objects import Entry, Snapshot, folders_of, from_folder
from socratic_gate.evidence.scope import Scope, Trigger
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.logic.tree import Result
from socratic_gate.policy.model import Rule
from socratic_gate.policy.sources import FEW, folders_holding, folders_with_policies, having_policies, homes_on_disk
from socratic_gate.reads import Reads
from socratic_gate.structs import NamedTuple, Struct, lazy, replace

if TYPE_CHECKING:
    from socratic_gate.evidence.tools import Tool

COMMIT = Trigger("commit", is_open=True)
# What a branch rule reads that a later commit can still alter, beside other files.
_CHANGE_SET = Reads(change=True, commit=True)

# Other content for some files, or None to delete one.
Entries = Mapping[str, Entry | None]


class Untouched(Struct):
    """Marks a file that is checked only for what the change may have done to it from elsewhere."""

    # Its document type before the change, and the parts of the change that bear on it, if those are known.
    type_before: DocumentType | None
    broken_by: Sequence[Delta] = ()
    # Whether it is judged with the branch's whole change in view, and not as it stands.
    is_part_of_change: bool = False


class Subject(NamedTuple):
    scope: Scope
    rules: Sequence[Rule]
    untouched: Untouched | None = None


def is_in_content(leaf: Result) -> bool:
    """Only a fault in the files themselves can be an old one. A failure to read them never is."""
    if leaf.node.reads.outside:
        return False
    if isinstance(leaf.evidence, Unknown):
        return leaf.evidence.kind in ("absent", "invalid")
    return leaf.certified


def any_leaf(leaf: Result) -> bool:
    return True


class EarlierState(Struct):
    """A subject as it was before the change. A fault that it had then is not the change's doing."""

    # None if nothing that the rule reads has changed since.
    scope: Scope | None
    # What such a fault comes to: "existing", or "pass" where it is not even reported.
    outcome: str
    # The leaves whose faults it can answer for.
    answers_for: Callable[[Result], bool]
    # Whether a fault is still the same one while it is being mended, and its values change.
    is_loose: bool = False
    # For a merge's parent: the file on the target. If the parent's faults are all old ones, it excuses none.
    old_version: Scope | None = None


class Submission(Struct):
    """One change to a target. The kinds below add what each gate knows of it."""

    trigger: Trigger
    branch: Branch
    # The net change to the target.
    whole: Change
    # What the report should say about how the change was worked out.
    notes: Sequence[str] = ()
    # The files and folders that file rules are narrowed to, if any. The root is "".
    only: frozenset[str] = frozenset()
    # Whether the files that the change may have broken from afar are checked too.
    checks_untouched: bool = True
    # Under `merge: squash`, the pull request's title, as the message that will land.
    title: Commit | None = None

    @property
    def change(self) -> Change:
        """The part of the whole that file rules judge here."""
        return self.whole

    @property
    def last_commit(self) -> Change:
        """What the commit being made does to its first parent. Stored commits are taken as one."""
        return self.whole

    @property
    def draft_change(self) -> Change:
        """The files of the commit being made, worked out as they will be once it is stored."""
        return self.change

    @property
    def commits(self) -> Sequence[Commit]:
        return [self.branch.draft] if self.branch.draft else self.branch.unsettled

    @property
    def has_history(self) -> bool:
        """Whether the files in each of the branch's commits are judged, under `history`."""
        return self.branch.draft is None

    @property
    def draft_deltas(self) -> Sequence[Delta]:
        """What the commit being made does itself, anywhere in the repository."""
        return self.draft_change.outer.deltas

    def has_subjects_for(self, rule: Rule) -> bool:
        return True

    def seen_by(self, library: Library) -> Self:
        """As the library's folder sees it. Only what has not been narrowed so can be varied, as by `with_files`."""
        around = {"", library.folder, *folders_of(library.folder)}
        # A path that lies elsewhere selects nothing here.
        only = frozenset("" if path in around else from_folder(library.folder, path) or ".." for path in self.only)
        return replace(self, whole=self.whole.seen_by(library), only=only)

    def paths_touched(self) -> set[str]:
        return touched_paths(self.whole.deltas)

    def folders_met(self, judging: Snapshot | None, named: Collection[str]) -> set[str]:
        """The folders with a policy above the paths that it touches, or that are `named`. No other is looked at.

        `judging` holds the root's policy.
        """
        objects, branch, paths = self.whole.head.objects, self.branch, self.paths_touched()
        trees = {each.tree for each in (self.whole.base, self.whole.head, judging) if each}
        if branch.since:
            trees.add(tree_of(objects.git, branch.since))
        if len(self.commits) > 1:
            # A later commit may have undone all that an earlier one did to a folder.
            stored = [each for each in self.commits if each.oid and not each.is_merge]
            if len(stored) <= FEW or having_policies(objects, trees):
                paths |= touched_paths(delta for commit in stored for delta in branch.own_changes(commit))
        # An editor names the files that it has open, whether or not they are changed.
        open_files = () if self.checks_untouched else self.only
        folders = _folders_above([*paths, *named, *open_files])
        on_disk = homes_on_disk(objects.git, folders) if branch.draft else []
        return folders_holding([*paths, *on_disk]) | having_policies(objects, trees, folders)

    def selects(self, delta: Delta) -> bool:
        return self._selects_path(delta.path) or self._selects_path(delta.old_path)

    def _selects_path(self, path: str) -> bool:
        return not self.only or not self.only.isdisjoint(("", path, *folders_of(path)))

    def unnarrowed(self) -> Submission:
        """With every file that an edit could break."""
        return replace(self, only=frozenset(), checks_untouched=True)

    def with_files(self, entries: Entries) -> Submission:
        """The same, if these files had other content."""
        return replace(self, whole=with_entries(self.whole, entries))

    def may_yet_change(self, rule: Rule, result: Result) -> Callable[[Result], bool]:
        """Tells the leaves that further work on the change could give another value."""
        is_open = rule.each == "branch" and self.trigger.is_open
        return lambda leaf: is_open and (leaf.node.reads.other_files or leaf.node.reads.overlaps(_CHANGE_SET))

    def before_untouched(self, rule: Rule, scope: Scope, untouched: Untouched) -> Iterator[EarlierState]:
        """The earlier states of a file that the change leaves alone."""
        path, type = scope.file.path, untouched.type_before or scope.file.document_type
        for snapshot in () if untouched.is_part_of_change else self._snapshots_before(rule, scope):
            if entry := snapshot.file(path):
                yield EarlierState(_as_it_stood(scope, snapshot, path, entry, type), "pass", any_leaf)

    def _snapshots_before(self, rule: Rule, scope: Scope) -> list[Snapshot]:
        return [self.whole.base]

    def worth_judging(self, scope: Scope, rules: Sequence[Rule]) -> Sequence[Rule]:
        """Of the rules that have this subject."""
        return rules

    def before_changed(self, rule: Rule, scope: Scope) -> Iterator[EarlierState]:
        """The earlier states of a subject that the change answers for."""
        if rule.allows_existing and scope.own_file and (old := _old_version(scope, scope.change, scope.file.delta)):
            yield EarlierState(old, "existing", is_in_content)

    def since_old_problems(self, rule: Rule, scope: Scope) -> Iterator[Change]:
        """The change since each state in which a problem that a command reports is an old one."""
        if rule.allows_existing:
            yield scope.change

    def answers_for_problem(self, path: str) -> bool:
        """False if further work may yet mend what a command reports in this file."""
        return True


class StoredCommits(Submission, kw_only=True):
    """Commits that are pushed, or wait to be merged."""

    # The kinds of subject that it has, if not all.
    kinds: Collection[str] | None = None

    def has_subjects_for(self, rule: Rule) -> bool:
        return self.kinds is None or rule.each in self.kinds


class NextCommit(Submission, kw_only=True):
    """The commit that is about to be made, after any that the branch has already."""

    # The part of the whole that it touches, and what it does to its first parent. Each is None if that is the whole.
    touched: Change | None = None
    to_parent: Change | None = None
    # What it answers for, where that is not all that it touches: a merge does not answer for what it brings.
    own_deltas: Sequence[Delta] | None = None

    @property
    def change(self) -> Change:
        return self.touched or self.whole

    @property
    def last_commit(self) -> Change:
        return self.to_parent or self.whole

    @property
    def draft_change(self) -> Change:
        return self._against_target

    @property
    def draft_deltas(self) -> Sequence[Delta]:
        return self.whole.outer.deltas if self.own_deltas is None else self.own_deltas

    def paths_touched(self) -> set[str]:
        return touched_paths([*self.whole.deltas, *self.draft_deltas])

    def seen_by(self, library: Library) -> Self:
        touched, to_parent = (each and each.seen_by(library) for each in (self.touched, self.to_parent))
        return replace(super().seen_by(library), touched=touched, to_parent=to_parent)

    @lazy
    def _against_target(self) -> Change:
        whole, draft, library = self.whole.outer, self.branch.draft, self.whole.library
        if self.own_deltas is None or draft is None:
            return self.change
        origins: dict[str, str] = {}
        # The branch's history can matter only if some file has left its place.
        if any(delta.new is None or delta.path != delta.old_path for delta in whole.deltas):
            origins = follow_renames(self.branch.origins.get(draft.parents[0], {}), self.last_commit.outer.deltas)
        return against_base(library, whole.base, whole.head, self.own_deltas, origins).seen_by(library)

    @property
    def is_merge(self) -> bool:
        return self.branch.draft is not None and self.branch.draft.is_merge

    @lazy
    def _changes_of_parents(self) -> list[Change]:
        """What each parent had already done to the target."""
        library, since = self.whole.library, self.branch.since
        git, parents = library.objects.git, self.branch.draft.parents if self.branch.draft else ()
        pairs = [(base_tree(git, since, [parent]), tree_of(git, parent)) for parent in parents]
        return [
            Change(library, Snapshot(library.objects, base), Snapshot(library.objects, head), deltas).seen_by(library)
            for (base, head), deltas in zip(pairs, diff_trees(git, pairs), strict=True)
        ]

    def with_another_old_version(self, type: DocumentType) -> list[File]:
        """Documents that it does not touch, but whose old version is now another, as an id has gone elsewhere."""
        by_path = set(self.whole.deltas)
        files = [file for file in self.whole.documents(type) if file.delta not in by_path and self.selects(file.delta)]
        files = [file for file in files if not self.change.answers_for(file.delta)]
        earlier = (
            {file.delta for parent in self._changes_of_parents for file in parent.documents(type)} if files else set()
        )
        return [file for file in files if file.delta not in earlier]

    def with_files(self, entries: Entries) -> Submission:
        head, own = self.whole.head.with_entries(entries), self.own_deltas
        return replace(
            self,
            whole=with_entries(self.whole, entries, head),
            touched=self.touched and with_entries(self.touched, entries, head),
            to_parent=self.to_parent and with_entries(self.to_parent, entries, head),
            own_deltas=None if own is None else _deltas_with(own, entries, self.whole.head),
        )

    def before_untouched(self, rule: Rule, scope: Scope, untouched: Untouched) -> Iterator[EarlierState]:
        if not untouched.is_part_of_change:
            yield from super().before_untouched(rule, scope, untouched)
            return
        # What the earlier commit did to the file, as each parent had it; or the file, in a parent that left it alone.
        path, new = scope.file.path, scope.file.delta.new
        for parent in self._changes_of_parents:
            entry = parent.head.file(path)
            if entry == new:
                yield EarlierState(Scope(scope.shared, parent, scope.file), "pass", any_leaf)
            elif entry and not rule.needs_a_change:
                stood = _as_it_stood(scope, parent.head, path, entry, scope.file.document_type)
                yield EarlierState(stood, "pass", any_leaf)

    def _snapshots_before(self, rule: Rule, scope: Scope) -> list[Snapshot]:
        snapshots = [
            self.last_commit.base,
            *(parent.head for parent in (self._changes_of_parents if self.is_merge else ())),
        ]
        # A file that an earlier commit of the branch touched must pass outright once the branch is judged whole.
        if self.to_parent and (rule.allows_existing or self.whole.base.file(scope.file.path) == scope.file.delta.new):
            snapshots.append(self.whole.base)
        return snapshots

    def before_changed(self, rule: Rule, scope: Scope) -> Iterator[EarlierState]:
        """A merge does not answer for a fault that one of its parents answered for."""
        type = self.whole.library.types.get(rule.each)
        for parent in self._changes_of_parents if self.is_merge and scope.own_file else ():
            for file in parent.documents(type) if type else parent.files:
                if file.path == scope.file.path:
                    old = _old_version(scope, parent, file.delta) if rule.allows_existing else None
                    yield EarlierState(Scope(scope.shared, parent, file), "pass", is_in_content, old_version=old)
        yield from super().before_changed(rule, scope)


class ToolCall(Submission, kw_only=True):
    """A shell line that an agent is about to run."""

    tools: Sequence[Tool]


class StandingFiles(Submission, kw_only=True):
    """Files as they stand, with no change in question."""

    checks_untouched: bool = False
    # Gives the change since the state whose faults are the old ones. Without it, all are.
    since_old_faults: Callable[[], Change | None] | None = None
    # Gives the work in hand, which an edit to any of the files would become a part of.
    work_in_hand: Callable[[], Submission] | None = None

    def has_subjects_for(self, rule: Rule) -> bool:
        return rule.each not in ("commit", "branch") and not rule.needs_a_change

    def unnarrowed(self) -> Submission:
        return replace(self, only=frozenset())

    def folders_met(self, judging: Snapshot | None, named: Collection[str]) -> set[str]:
        found = folders_with_policies(self.whole.head, on_disk=True)
        above = _folders_above(f"{path}/" for path in self.only)
        return {folder for folder in found if folder in above or self._selects_path(folder)}

    def seen_by(self, library: Library) -> Self:
        return replace(super().seen_by(library), since_old_faults=lambda: self._since and self._since.seen_by(library))

    def with_files(self, entries: Entries) -> Submission:
        head = self.whole.head.with_entries(entries)
        whole: Change = AllFiles(self.whole.library, head)
        if not isinstance(self.whole, AllFiles):
            paths = sorted({*entries, *(delta.path for delta in self.whole.deltas)})
            whole = unchanged_files(whole.library, head, paths)
        return replace(
            self, whole=whole, since_old_faults=lambda: self._since and with_entries(self._since, entries, head)
        )

    @lazy
    def _since(self) -> Change | None:
        return self.since_old_faults() if self.since_old_faults else None

    def before_changed(self, rule: Rule, scope: Scope) -> Iterator[EarlierState]:
        if not (rule.allows_existing and scope.own_file):
            return
        since, delta = self._since, scope.file.delta
        if since:
            delta = since.deltas_by_path(since.library.types.get(rule.each)).get(delta.path, delta)
        if not (since and (_alters(delta) or deltas_read(rule.reads, since))):
            yield EarlierState(None, "existing", is_in_content)
        elif old := _old_version(scope, since, delta):
            yield EarlierState(old, "existing", is_in_content)

    def since_old_problems(self, rule: Rule, scope: Scope) -> Iterator[Change]:
        if rule.allows_existing:
            yield self._since or unchanged_files(self.whole.library, self.whole.head, ())


def _folders_above(paths: Iterable[str]) -> set[str]:
    parents = {path.rpartition("/")[0] for path in paths}
    return {folder for parent in parents if parent for folder in folders_of(f"{parent}/")}


def unchanged_files(library: Library, snapshot: Snapshot, paths: Iterable[str]) -> Change:
    deltas = [Delta(path, snapshot.file(path), path, snapshot.file(path)) for path in paths]
    return Change(library, snapshot, snapshot, deltas)


def _old_version(scope: Scope, change: Change, delta: Delta) -> Scope | None:
    if not (delta.new and delta.old):
        return None
    return _as_it_stood(scope, change.base, delta.old_path, delta.old, scope.file.document_type)


def _as_it_stood(scope: Scope, snapshot: Snapshot, path: str, entry: Entry, type: DocumentType | None) -> Scope:
    library = scope.shared.library
    change = Change(library, snapshot, snapshot, [], as_landed=scope.change.as_landed)
    return Scope(scope.shared, change, File.unchanged(library, path, entry, type))


def with_entries(change: Change, entries: Entries, head: Snapshot | None = None) -> Change:
    touched = None if change.touched is None else {*change.touched, *entries}
    deltas = _deltas_with(change.deltas, entries, change.base)
    return Change(
        change.library, change.base, head or change.head.with_entries(entries), deltas, touched, change.as_landed
    )


def _deltas_with(deltas: Sequence[Delta], entries: Entries, base: Snapshot) -> list[Delta]:
    listed = {delta.path for delta in deltas}
    kept = [delta._replace(new=entries[delta.path]) if delta.path in entries else delta for delta in deltas]
    added = [Delta(path, entry, path, base.file(path)) for path, entry in entries.items() if path not in listed]
    left = (delta for delta in (*kept, *added) if delta.path not in entries or _alters(delta))
    return sorted(left, key=lambda delta: delta.path)


def _alters(delta: Delta) -> bool:
    return (delta.path, delta.new) != (delta.old_path, delta.old)
