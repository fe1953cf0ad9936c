"""What some rules found for every file of a tree, kept so that the work need not be done twice.

A rule's result on a file can differ only if the file does, or the answer to one of its questions about other files. So
each file's questions are noted once, for some tree, and that index is brought up to date from the differences between
trees. With no cache the index is made afresh, which gives the same findings more slowly.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from socratic_gate.errors import GateError
from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.catalog import CHANGES_KEPT_APART, Catalog, Row, saved_catalog
from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.documents.watching import (
    ANYTHING,
    WatchedSnapshot,
    about_id,
    about_presence,
)
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.diffs import Delta, diff_trees, overlay, touched_paths
from socratic_gate.evidence.git.objects import Entry, Snapshot, entries_in, folders_of, listing_in_parts
from socratic_gate.evidence.scope import Scope, SharedFacts
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.subjects.questions import answers_altered, questions_asked
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.reads import union

# Beside its questions, a file is filed under this if some rule did not pass it, or else under the number of its passes
# where that is not one for each rule.
NOT_PASSED = "!"
PASSES = "n "

_BATCH = 512
# Gives some files, when it is called.
_Batch = Callable[[], list[tuple[str, Entry]]]


def subjects_in(snapshot: Snapshot, type: DocumentType | None) -> list[str]:
    files = snapshot.files(type.globs.roots if type else [""])
    return [path for path, entry in files.items() if type is None or type.holds(path, entry)]


def files_at(library: Library, snapshot: Snapshot, paths: Collection[str], type: DocumentType | None) -> Iterator[File]:
    """Those of the paths that hold such a file, as they stand."""
    for batch in library.batches(sorted(paths), "Checking files"):
        yield from _files(library, _entries(snapshot, batch), type, len(paths))


def _entries(snapshot: Snapshot, paths: Sequence[str]) -> list[tuple[str, Entry]]:
    return [(path, entry) for path in paths if (entry := snapshot.file(path))]


def _files(library: Library, entries: list[tuple[str, Entry]], type: DocumentType | None, among: int) -> list[File]:
    files = [
        File(library, Delta(path, entry, path, entry), type)
        for path, entry in entries
        if type is None or type.holds(path, entry)
    ]
    if type:
        library.load_headers([file.doc for file in files], among)
    library.objects.expect(file.delta.new for file in files)
    return files


class ResultIndex:
    """The files of one kind, filed under the questions that some rules ask for them. The rules must be steady."""

    def __init__(self, policy: Policy, shared: SharedFacts, rules: Sequence[Rule]) -> None:
        self.shared = shared
        self.library = shared.library
        self.type = policy.types.get(rules[0].each)
        self.rules = rules
        self.reads = union(rule.reads for rule in rules)
        # The hash does not say which content belongs to which file. Any rule may ask where the clone lies, and
        # what the target is called.
        setting = self.library.objects.git.top, shared.branch.target_name
        self.key = repr((policy.hash, policy.data_files, setting, [rule.id for rule in rules]))

    def of_tree(self, tree: str) -> tuple[Catalog, int]:
        """The index, and the number of files that it covers."""
        library, snapshot = self.library, Snapshot(self.library.objects, tree)
        catalog, count, distance = self._from_earlier(snapshot) or self._afresh(snapshot)
        if max(distance, len(catalog.changed)) > CHANGES_KEPT_APART:
            catalog = catalog.flattened()
            catalog.save(library.cache, "results", self.key, {"tree": tree, "files": count})
        library.indexes[self.key] = tree, catalog, count
        return catalog, count

    def covers(self, path: str, entry: Entry | None) -> bool:
        return self.type.holds(path, entry) if self.type else entry is not None

    def _afresh(self, snapshot: Snapshot) -> tuple[Catalog, int, int]:
        parts = listing_in_parts(self.library.objects.git, snapshot.tree, self.type.globs.roots if self.type else [""])
        total = sum(part.count(b"\0") for part in parts)
        rows, count = self._rows(snapshot, [partial(entries_in, part) for part in parts], total)
        return Catalog().updated(rows, {}), count, CHANGES_KEPT_APART + 1

    def _from_earlier(self, snapshot: Snapshot) -> tuple[Catalog, int, int] | None:
        """The index and its count, made from those of another tree, and the number of files in which the two differ."""
        library, known = self.library, self.library.indexes.get(self.key)
        if known is None and (kept := saved_catalog(library.cache, "results", self.key)):
            known = kept[1]["tree"], kept[0], kept[1]["files"]
        if known is None or known[0] == snapshot.tree:
            return known and (known[1], known[2], 0)
        tree, catalog, count = known
        # That tree may have been pruned since.
        with suppress(GateError):
            start, deltas = library.steps.get(snapshot.tree, ("", []))
            deltas = deltas if start == tree else diff_trees(library.objects.git, [(tree, snapshot.tree)])[0]
            stale = sorted(self.stale(catalog, Change(library, Snapshot(library.objects, tree), snapshot, deltas)))
            # The same files, with those that changed to hand, so that no large tree is read to find them.
            files = Snapshot(library.objects, tree, overlay(deltas))
            batches = [partial(_entries, files, stale[at : at + _BATCH]) for at in range(0, len(stale), _BATCH)]
            rows: dict[str, Row] = {path: [] for path in stale}
            rows |= self._rows(snapshot, batches, len(stale))[0]
            count += sum(self.covers(each.path, each.new) - self.covers(each.old_path, each.old) for each in deltas)
            return catalog.updated(rows, {}), count, len(deltas)
        return None

    def stale(self, catalog: Catalog, change: Change) -> set[str]:
        """The paths whose rows may not hold after the change."""
        paths = touched_paths(change.deltas)
        return self.altered(catalog, change).union(filter(self.type.globs.match, paths) if self.type else paths)

    def altered(self, catalog: Catalog, change: Change) -> set[str]:
        """The files with a question whose answer the change may alter, leaving out those that ask about anything."""
        answers = answers_altered(change, self.reads)
        if ANYTHING in answers:
            return set(subjects_in(change.head, self.type))
        found = catalog.paths_under(answers)
        # What a file asks about its own id and its own path is not filed, since most files would ask it.
        if self.type and self.type.name in self.reads.document_types:
            documents, own = self.library.document_set(self.type, change.head), about_id(self.type.name, "")
            for question in (question for question in answers if question.startswith(own)):
                with suppress(Unknown):
                    found.update(documents.paths_with(question.removeprefix(own)))
        for question in (question for question in answers if question.startswith(about_presence(""))):
            places = change.head.spellings(question.removeprefix(about_presence("")))
            found.update(places, change.head.files(places))
        return found

    def _rows(self, snapshot: Snapshot, batches: Sequence[_Batch], total: int) -> tuple[dict[str, Row], int]:
        """The rows that are not empty, and the number of files."""
        library, watched = self.library, WatchedSnapshot(snapshot)
        work = partial(self._rows_of, Change(library, watched, watched, []), watched, total)
        rows: dict[str, Row] = {}
        count = 0
        results: Iterable[tuple[dict[str, Row], int]] = map(work, batches)
        if len(batches) > 2:
            from socratic_gate.gate.subjects.workers import spread

            results = spread(work, batches, library)
        for done, (some, files) in enumerate(results, 1):
            rows |= some
            count += files
            if library.progress:
                library.progress("Checking files", total * done // len(batches), total)
        return rows, count

    def _rows_of(
        self, change: Change, watched: WatchedSnapshot, among: int, batch: _Batch
    ) -> tuple[dict[str, Row], int]:
        shared, rules, rows = self.shared, self.rules, {}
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
