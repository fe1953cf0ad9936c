"""Which rules are evaluated on what: commits, changed files, and the untouched files that depend on those."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from socratic_gate.evidence.changes import AllFiles, Change, deltas_read
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.commits import Commit
from socratic_gate.evidence.git.diffs import Delta, deltas_within
from socratic_gate.evidence.scope import Scope, SharedFacts
from socratic_gate.gate.submissions import NextCommit, Subject, Submission, ToolCall, Untouched
from socratic_gate.logic.tree import Connective, TreeNode, Truth, combine
from socratic_gate.policy.model import WEAKENED, Policy, Rule
from socratic_gate.reads import Reads, file_facts
from socratic_gate.structs import Memo


def subjects(policy: Policy, shared: SharedFacts, submission: Submission, rules: Sequence[Rule]) -> Iterator[Subject]:
    by_kind: dict[str, list[Rule]] = {}
    is_left_alone = bool(policy.folder) and not (isinstance(submission.whole, AllFiles) or submission.whole.deltas)
    for rule in rules:
        # The root can weaken a folder's policy from outside.
        if submission.has_subjects_for(rule) and not (is_left_alone and rule.each == "branch" and rule.id != WEAKENED):
            by_kind.setdefault(rule.each, []).append(rule)
    if for_each := [rule for rule in by_kind.get("commit", ()) if not rule.has_one_subject]:
        yield from _commits(shared, submission, for_each)
    once = [rule for rule in by_kind.get("commit", ()) if rule.has_one_subject]
    if once and ((submission.trigger.pr and not is_left_alone) or _own_commits(submission)):
        yield Subject(Scope(shared, submission.whole), once)
    if "branch" in by_kind:
        yield Subject(Scope(shared, submission.whole), by_kind["branch"])
    if "push" in by_kind and submission.trigger.push:
        yield Subject(Scope(shared, submission.whole), by_kind["push"])
    if "tool" in by_kind and isinstance(submission, ToolCall):
        yield from (Subject(Scope(shared, submission.change, tool=tool), by_kind["tool"]) for tool in submission.tools)
    for kind in ("file", *policy.types):
        others = []
        for rule in by_kind.get(kind, ()):
            if any(map(policy.settings.answers_by_file, rule.reads.commands)):
                from socratic_gate.gate.subjects.covering import with_covered_files

                yield from with_covered_files(policy, rule, _of_one_kind(policy, shared, submission, [rule]))
            else:
                others.append(rule)
        if others:
            yield from _of_one_kind(policy, shared, submission, others)


def _of_one_kind(policy: Policy, shared: SharedFacts, submission: Submission, chosen: list[Rule]) -> Iterator[Subject]:
    """For rules that are all for each file, or all for each document of one type."""
    type = policy.types.get(chosen[0].each)
    files = _changed(submission, submission.change, type)
    # A commit answers for its own files, but what they ask of the change is asked of the whole branch, as in CI.
    yield from _files(shared, submission.whole, files, chosen)
    if in_history := [rule for rule in chosen if rule.in_history]:
        yield from _earlier_versions(shared, submission, type, files, in_history)
    if not submission.checks_untouched:
        return
    if isinstance(submission, NextCommit) and submission.to_parent:
        yield from _earlier_work(shared, submission, type, chosen)
        if type and type.id and (comparing := [rule for rule in chosen if rule.reads.old_version]):
            yield from _files(shared, submission.whole, submission.with_another_old_version(type), comparing)
    for rule in (rule for rule in chosen if rule.trigger):
        from socratic_gate.gate.subjects.triggered import triggered_subjects

        yield from triggered_subjects(policy, shared, submission, rule, type)
    if any(rule.can_break_untouched for rule in chosen) or (type and type.schema):
        from socratic_gate.gate.subjects.untouched import untouched_subjects

        untouched = untouched_subjects(policy, shared, submission, chosen, files)
        yield from (each for each in untouched if submission.selects(each.scope.file.delta))


def _own_commits(submission: Submission) -> Sequence[Commit]:
    """For a folder's policy, only those that change the folder."""
    folder, branch = submission.whole.library.folder, submission.branch

    def changes_folder(commit: Commit) -> bool:
        return bool(deltas_within(folder, branch.own_changes(commit) if commit.oid else submission.draft_deltas))

    return list(filter(changes_folder, submission.commits)) if folder else submission.commits


def _commits(shared: SharedFacts, submission: Submission, rules: list[Rule]) -> Iterator[Subject]:
    draft = submission.draft_change if any(rule.reads.change for rule in rules) else submission.change
    for batch in shared.library.batches(_own_commits(submission), "Checking commits"):
        for commit in batch:
            yield Subject(Scope(shared, None if commit.oid else draft, commit=commit), rules)
    if submission.title and (submission.whole.deltas or not shared.library.folder):
        scope = Scope(shared, submission.whole, commit=submission.title)
        yield Subject(scope, [rule for rule in rules if rule.is_about_subject_line])


def _changed(submission: Submission, change: Change, type: DocumentType | None) -> list[File]:
    if submission.only and isinstance(change, AllFiles):
        return change.within(submission.only, type)
    files = [file for file in change.documents(type) if change.answers_for(file.delta)] if type else change.files
    return [file for file in files if submission.selects(file.delta)] if submission.only else files


def _files(
    shared: SharedFacts, change: Change, files: Sequence[File], rules: list[Rule], commit: Commit | None = None
) -> Iterator[Subject]:
    library, kind = shared.library, rules[0].each
    by_status = Memo()
    for batch in library.batches(files, "Checking files" if kind == "file" else f"Checking {kind} documents"):
        if kind != "file":
            library.load_headers([file.doc for file in batch], len(files))
        library.objects.expect(file.delta[:2] for file in batch)
        for file in batch:
            scope, delta = Scope(shared, change, file, commit), file.delta
            if delta.path != delta.old_path:
                yield from _views_of_rename(scope, rules)
            elif delta.old and delta.new:
                yield Subject(scope, rules)
            else:
                yield Subject(scope, by_status.once(not delta.old, partial(_for_file, rules, delta)))
            file.forget()


def _for_file(rules: Iterable[Rule], delta: Delta) -> list[Rule]:
    return [asked for rule in rules if (asked := rule.for_file(delta))]


def _earlier_work(
    shared: SharedFacts, submission: Submission, type: DocumentType | None, rules: list[Rule]
) -> Iterator[Subject]:
    """What the branch has already done to other files, which the commit being made may stop justifying."""
    whole = submission.whole
    linked = [rule for rule in rules if rule.reads.other_files or rule.reads.change]
    if not linked:
        return
    files = [file for file in _changed(submission, whole, type) if not submission.change.answers_for(file.delta)]
    if not files:
        return
    noticing = [rule for rule in linked if rule.reads.change or deltas_read(rule.reads, submission.last_commit)]
    why = Untouched(type, is_part_of_change=True)
    for scope, chosen, _ in _files(shared, whole, files, noticing) if noticing else ():
        # The other rules see a file that is still there as they see any untouched one.
        yield Subject(scope, [rule for rule in chosen if rule.needs_a_change or scope.file.delta.new is None], why)


def _earlier_versions(
    shared: SharedFacts, submission: Submission, type: DocumentType | None, final: Sequence[File], rules: list[Rule]
) -> Iterator[Subject]:
    """What the branch's commits hold that the change as a whole does not. It stays in history for good."""
    branch = submission.branch
    # The forge keeps a squashed branch's own commits, and with them any secret.
    rules = [rule for rule in rules if rule.redacts or not (shared.settings.squashes and branch.is_squashed())]
    if not (rules and submission.has_history):
        return
    seen = {(file.path, file.delta.new) for file in final}
    for batch in shared.library.batches(branch.unsettled, "Checking the files in each commit"):
        for commit in batch:
            change = shared.change_of(commit)
            files = [file for file in _changed(submission, change, type) if (file.path, file.delta.new) not in seen]
            seen.update((file.path, file.delta.new) for file in files)
            yield from _files(shared, change, files, rules, commit)


PLACE = file_facts("path", "dir")
PLACE_OR_NAME = PLACE | file_facts("name", "stem")
PATH_FACTS = PLACE_OR_NAME | file_facts("type")


def is_about(node: TreeNode, facts: Reads) -> bool:
    """Whether it is a leaf, an expression's or a native one, that reads these facts and no others."""
    return not node.children and bool(node.reads) and node.reads.within(facts) and not node.variables


def by_path_alone(node: TreeNode, scope: Scope) -> Truth:
    """A tree's truth as far as the file's path decides it."""
    if is_about(node, PATH_FACTS):
        return node.evaluate(scope).truth
    if isinstance(node, Connective):
        return combine(node.op, [by_path_alone(child, scope) for child in node.children], node.needed)
    return None


def _views_of_rename(scope: Scope, rules: Sequence[Rule]) -> Iterator[Subject]:
    """The file as renamed, as added and as deleted, each with the rules that see it so.

    To a rule that names a place, a renamed file is new where it arrives, and deleted where it was.
    """
    file, shared, change = scope.file, scope.shared, scope.change
    path, new, old_path, old = file.delta
    # A document keeps its type's identity wherever it moves, and a file takes the type of its place.
    is_document = rules[0].each != "file"
    type = file.document_type if is_document else None
    added = Scope(shared, change, File(file.library, Delta(path, new, path, None), type, file.delta), scope.own_commit)
    deleted = Scope(
        shared, change, File(file.library, Delta(old_path, None, old_path, old), type, file.delta), scope.own_commit
    )

    def was_outside(rule: Rule) -> bool:
        # The path of a deleted file is its old one.
        return by_path_alone(rule.tree, deleted) is True and by_path_alone(rule.tree, scope) is not True

    def leaves(tree: TreeNode | None, about: Reads) -> bool:
        return any(
            node.evaluate(deleted).truth is True and node.evaluate(scope).truth is False
            for node in (tree.walk() if tree else ())
            if is_about(node, about)
        )

    def has_left(rule: Rule) -> bool:
        if rule.when and by_path_alone(rule.when, scope) is False and by_path_alone(rule.when, deleted) is not False:
            return True
        # A requirement on the name alone is a naming rule, and a rename is how one is met.
        return leaves(rule.when, PLACE_OR_NAME) or leaves(rule.requirement, PLACE)

    arrived = [rule for rule in rules if not rule.follows_moves and was_outside(rule)]
    yield Subject(scope, [rule for rule in rules if rule not in arrived])
    yield Subject(added, arrived)
    if not is_document:
        yield Subject(deleted, [rule.for_deleted for rule in rules if rule.for_deleted and has_left(rule)])
