"""What some rules found for every file of a tree, kept so that the work need not be done twice.

A rule's result on a file can differ only if the file does, or the answer to one of its questions about other files. So
each file's questions are noted once, for some tree, and that index is brought up to date from the differences between
trees. With no cache the index is made afresh, which gives the same findings more slowly.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.catalog import (
    ANYTHING,
    Batch,
    Catalog,
    Rows,
    TooWide,
    TreeIndex,
    WatchedSnapshot,
    about_all_under,
    about_content,
    about_id,
    about_names,
    about_presence,
    entries_at,
    presence_changes,
)
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.diffs import Delta, touched_paths
from socratic_gate.evidence.git.objects import Entry, Snapshot, folders_of
from socratic_gate.evidence.scope import Scope, SharedFacts
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.policy.model import Check, Policy, Rule, with_items
from socratic_gate.reads import Reads, union

# What a rule that reads these asks can differ for the same files, so it is evaluated on every file.
_UNSTEADY = Reads(clock=True, gate=True, branch_name=True, message=True, merge_method=True, policy_files=True)

# Beside its questions, a file is filed under this if some rule did not pass it, or else under the number of its passes
# where that is not one for each rule.
NOT_PASSED = "!"
PASSES = "n "


def is_steady(reads: Reads) -> bool:
    return not (reads.outside or reads.target_files or reads.overlaps(_UNSTEADY))


def answers_altered(change: Change, reads: Reads) -> dict[str, list[Delta]]:
    """Each question whose answer a change may alter, with the parts that do. Under ANYTHING, it cannot be told."""
    altered: dict[str, list[Delta]] = {}
    for delta in change.deltas if reads.any_file else ():
        for path in {delta.path, delta.old_path}:
            for question in (about_content(path), *map(about_all_under, folders_of(path))):
                altered.setdefault(question, []).append(delta)
    for path, delta in (
        presence_changes(change.base, change.head, change.deltas) if reads.paths or reads.any_file else ()
    ):
        for question in (about_presence(path), about_names(path.rpartition("/")[0])):
            altered.setdefault(question, []).append(delta)
    for type in (change.library.types[name] for name in reads.document_types):
        for document, delta in _versions(change.library, type, change.deltas):
            try:
                questions = [] if document.identity is None else [about_id(type.name, document.identity)]
            except Unknown:
                questions = [ANYTHING]
            for question in questions:
                altered.setdefault(question, []).append(delta)
    return altered


def _versions(library: Library, type: DocumentType, deltas: Sequence[Delta]) -> Iterator[tuple[Document, Delta]]:
    sides = [
        (path, entry, delta) for delta in deltas for path, entry in (delta[:2], delta[2:]) if type.holds(path, entry)
    ]
    for batch in library.batches(sides if type.id else [], f"Reading {type.name} documents"):
        documents = [Document(library.objects, type, path, entry) for path, entry, _ in batch]
        library.load_headers(documents, len(sides))
        yield from zip(documents, (delta for _, _, delta in batch), strict=True)


def questions_asked(rules: Iterable[Rule], subject: Scope, watched: WatchedSnapshot) -> tuple[set[str], int | None]:
    """The subject sees other files through `watched`. Also gives the number of its results, if all are passes."""
    watched.asked = set()
    passes, all_pass = 0, True
    try:
        for rule, scope in with_items(rules, subject):
            if rule.plainly_passes(scope) or rule.is_met_by(result := rule.evaluate(scope)):
                passes += 1
                continue
            all_pass = False
            # A file that fails can come to fail in a new way, through a leaf that had no part in the result.
            results = chain([result], rule.failures_by_other_readings(scope)) if rule.reads.other_files else ()
            for leaf in (leaf for each in results for leaf in each.leaves()):
                if isinstance(leaf.evidence, Unknown) and leaf.evidence.kind == "unreadable":
                    return {ANYTHING}, None
                if isinstance(leaf.node, Check) and leaf.truth is False:
                    list(leaf.node.faults(scope, scope.file.doc))
    except TooWide:
        return {ANYTHING}, None
    return watched.asked, passes if all_pass else None


def subjects_in(snapshot: Snapshot, type: DocumentType | None) -> list[str]:
    files = snapshot.files(type.globs.roots if type else [""])
    return [path for path, entry in files.items() if type is None or type.holds(path, entry)]


def files_at(library: Library, snapshot: Snapshot, paths: Collection[str], type: DocumentType | None) -> Iterator[File]:
    """Those of the paths that hold such a file, as they stand."""
    for batch in library.batches(sorted(paths), "Checking files"):
        yield from _files(library, entries_at(snapshot, batch), type, len(paths))


def _files(library: Library, entries: list[tuple[str, Entry]], type: DocumentType | None, among: int) -> list[File]:
    files = [
        File.unchanged(library, path, entry, type) for path, entry in entries if type is None or type.holds(path, entry)
    ]
    library.objects.expect(file.delta[:2] for file in files)
    if type:
        library.load_headers([file.doc for file in files], among)
    return files


class ResultIndex(TreeIndex):
    """The files of one kind, filed under the questions that some rules ask for them. The rules must be steady."""

    kind = "results"
    doing = "Checking files"

    def __init__(self, policy: Policy, shared: SharedFacts, rules: Sequence[Rule]) -> None:
        self.shared = shared
        self.library = shared.library
        self.rules = rules
        self.reads = union(rule.reads for rule in rules)
        # The hash does not say which content belongs to which file. Any rule may ask where the clone lies, and
        # what the target is called.
        setting = self.library.objects.git.top, shared.branch.target_name
        key = repr((policy.hash, policy.data_files, setting, [rule.id for rule in rules]))
        super().__init__(self.library, policy.types.get(rules[0].each), key)
        self.reach = [""]

    def dependents(self, catalog: Catalog, before: Snapshot, after: Snapshot, deltas: Sequence[Delta]) -> set[str]:
        return self.altered(catalog, Change(self.library, before, after, deltas))

    def stale(self, catalog: Catalog, change: Change) -> set[str]:
        """The paths whose rows may not hold after the change."""
        return self.altered(catalog, change) | self.within(touched_paths(change.deltas))

    def altered(self, catalog: Catalog, change: Change) -> set[str]:
        """The files with a question whose answer the change may alter, leaving out those that ask about anything."""
        answers = answers_altered(change, self.reads)
        if ANYTHING in answers:
            return set(subjects_in(change.head, self.type))
        found = catalog.paths_under(answers)
        # What a file asks about its own id and its own path is not filed, since most files would ask it.
        if self.type and self.type.name in self.reads.document_types:
            documents, id_prefix = self.library.document_set(self.type, change.head), about_id(self.type.name, "")
            for question in (question for question in answers if question.startswith(id_prefix)):
                with suppress(Unknown):
                    found.update(documents.paths_with(question.removeprefix(id_prefix)))
        for question in (question for question in answers if question.startswith(about_presence(""))):
            places = change.head.spellings(question.removeprefix(about_presence("")))
            found.update(places, change.head.files(places))
        return found

    def rows(self, snapshot: Snapshot, batches: Sequence[Batch], total: int) -> Iterable[tuple[Rows, int]]:
        watched = WatchedSnapshot(snapshot)
        work = partial(self._rows_of, Change(self.library, watched, watched, []), watched, total)
        if len(batches) <= 2:
            return map(work, batches)
        from socratic_gate.gate.subjects.workers import spread

        return spread(work, batches, self.library)

    def _rows_of(self, change: Change, watched: WatchedSnapshot, among: int, batch: Batch) -> tuple[Rows, int]:
        shared, rules = self.shared, self.rules
        rows: Rows = {}
        files = _files(self.library, batch(), self.type, among)
        for file in files:
            asked, passes = questions_asked(rules, Scope(shared, change, file), watched)
            row = sorted(asked.difference(self._about_itself(file))) if asked else []
            if passes != len(rules):
                row.append(NOT_PASSED if passes is None else f"{PASSES}{passes}")
            if row:
                rows[file.path] = row
            file.forget()
        return rows, len(files)

    def _about_itself(self, file: File) -> Iterator[str]:
        if self.reads.paths or self.reads.any_file:
            yield from map(about_presence, (file.path, *folders_of(file.path)))
        with suppress(Unknown):
            if self.type and file.doc.identity is not None:
                yield about_id(self.type.name, file.doc.identity)
