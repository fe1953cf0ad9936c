"""Indexes that follow a tree: which files are filed under each key.

An index is made once, for some tree. For any other it is brought up to date from git's difference between the two.
"""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, ClassVar, TypeVar

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import Cache, compact
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.git.diffs import Delta, diff_folders, in_a_row, overlay, touched_paths
from socratic_gate.evidence.git.objects import (
    Entry,
    Objects,
    Snapshot,
    entries_in,
    folders_of,
    is_pointer,
    listing_in_parts,
)
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import Memo, lazy

T = TypeVar("T")

# By path: the keys that a file is filed under, such as its id, or why they cannot be told.
Rows = dict[str, list[str] | Unknown]
# Lists some files when it is called, so that the process which takes them does that work too.
Batch = Callable[[], list[tuple[str, Entry]]]

BATCH_SIZE = 512
# Past this many changed files, a catalog is written afresh.
CHANGES_KEPT_APART = 64
# Past this many searches, it is quicker to decode a stored catalog whole.
_MOST_SEARCHES = 300
_TREES_HELD = 4


class _Filed:
    """Texts by key. They are stored as sorted lines, so that a commit can look up a few without decoding them all."""

    def __init__(self, whole: Mapping[str, str] | None, lines: bytes = b"") -> None:
        self._whole, self._lines, self._searches = whole, lines, 0

    def whole(self) -> Mapping[str, str]:
        if self._whole is None:
            self._whole = json.loads(b"{%s}" % self._lines)
        return self._whole

    def get(self, key: str) -> str | None:
        self._searches += 1
        if self._whole is not None or self._searches > _MOST_SEARCHES:
            return self.whole().get(key)
        lines, wanted = self._lines, json.dumps(key).encode() + b":"
        low, high = 0, len(lines)
        while low < high:
            start = lines.rfind(b"\n", 0, (low + high) // 2) + 1
            end = lines.find(b"\n", start)
            if end < 0:
                end = len(lines)
            if lines.startswith(wanted, start):
                return str(json.loads(lines[start + len(wanted) : end].rstrip(b",")))
            low, high = (end + 1, high) if lines[start : start + len(wanted)] < wanted else (low, start)
        return None

    def lines(self) -> str:
        whole = self.whole()
        return json.dumps({key: whole[key] for key in sorted(whole, key=json.dumps)}, separators=(",\n", ":"))[1:-1]


class Catalog:
    """`filed` gives the paths under each key, joined by NUL: one string loads quicker than a list.

    `changed` overrides it, with no keys for a file that is gone. `unread` holds the files that could not be read,
    and so might belong under any key.
    """

    def __init__(
        self,
        filed: _Filed | None = None,
        changed: Mapping[str, list[str]] | None = None,
        unread: Mapping[str, Unknown] | None = None,
    ) -> None:
        self.filed = filed or _Filed({})
        self.changed = changed or {}
        self.unread = unread or {}

    def updated(self, rows: Rows) -> Catalog:
        if not rows:
            return self
        changed = {path: row if isinstance(row, list) else [] for path, row in rows.items()}
        unread = {path: gap for path, gap in self.unread.items() if path not in rows}
        unread |= {path: row for path, row in rows.items() if isinstance(row, Unknown)}
        return Catalog(self.filed, {**self.changed, **changed}, unread)

    def paths(self, key: str) -> list[str]:
        filed = joined.split("\0") if (joined := self.filed.get(key)) else []
        return [path for path in filed if path not in self.changed] + self._newly_filed.get(key, [])

    def paths_under(self, keys: Collection[str]) -> set[str]:
        return {path for key in keys for path in self.paths(key)}

    @lazy
    def _newly_filed(self) -> dict[str, list[str]]:
        filed: dict[str, list[str]] = {}
        for path, row in self.changed.items():
            for key in row:
                filed.setdefault(key, []).append(path)
        return filed

    def keys(self) -> set[str]:
        return {*self.filed.whole(), *self._newly_filed}

    def flattened(self) -> Catalog:
        filed = {key: "\0".join(paths) for key in self.keys() if (paths := self.paths(key))}
        return Catalog(_Filed(filed), None, self.unread)

    def save(self, cache: Cache, kind: str, key: str, about: Mapping[str, object]) -> None:
        """For a catalog that has been flattened. `about` says at least which tree it is for."""
        cache.save(kind, key, f"{compact(about)}\n{self.filed.lines()}", str)


def saved_catalog(cache: Cache, kind: str, key: str) -> tuple[Catalog, dict[str, Any]] | None:
    content: bytes | None = cache.load(kind, key, bytes)
    if content is None:
        return None
    about, _, lines = content.partition(b"\n")
    return Catalog(_Filed(None, lines)), json.loads(about)


class Trees:
    """What the indexes of one repository share."""

    def __init__(self, objects: Objects, cache: Cache, progress: Callable[[str, int, int], None] | None) -> None:
        self.objects = objects
        self.cache = cache
        self.progress = progress
        # Differences that git need not be asked for: for a tree, an earlier tree and what leads from there to it.
        self.known_diffs: dict[str, tuple[str, Sequence[Delta]]] = {}
        self.memo = Memo()


class TreeIndex(ABC):
    """The documents of one type, or with no type all files. A subclass says how files become rows."""

    # Names its files in the cache.
    kind: ClassVar[str]
    # What a progress bar says.
    doing: str

    def __init__(self, trees: Trees, type: DocumentType | None, key: str) -> None:
        """`key` holds everything but the tree that the rows depend on."""
        self._trees = trees
        self.type = type
        self._key = key
        self._roots: Sequence[str] = type.globs.roots if type else [""]
        # The folders in which a change can alter a row.
        self.reach: Sequence[str] = self._roots
        self._recent: dict[str, tuple[Catalog, int]] = trees.memo.once((self.kind, key), dict)

    @abstractmethod
    def rows(self, snapshot: Snapshot, batches: Sequence[Batch], total: int) -> Iterable[tuple[Rows, int]]:
        """For each batch, in any order: its rows, and how many of its files the index covers."""

    def dependents(self, catalog: Catalog, before: Snapshot, after: Snapshot, deltas: Sequence[Delta]) -> set[str]:
        """The files whose rows may be altered by a change to other files."""
        return set()

    def covers(self, path: str, entry: Entry | None) -> bool:
        return self.type.holds(path, entry) if self.type else entry is not None

    def within(self, paths: Iterable[str]) -> set[str]:
        return set(filter(self.type.globs.match, paths) if self.type else paths)

    def of_tree(self, tree: str) -> tuple[Catalog, int]:
        """The catalog, and the number of files that it covers."""
        if tree not in self._recent:
            snapshot = Snapshot(self._trees.objects, tree)
            catalog, count, is_worth_saving = self._from_earlier(snapshot) or self._afresh(snapshot)
            if is_worth_saving or len(catalog.changed) > CHANGES_KEPT_APART:
                catalog = catalog.flattened()
                about = {"tree": tree, "files": count, "unread": list(catalog.unread)}
                catalog.save(self._trees.cache, self.kind, self._key, about)
            if len(self._recent) >= _TREES_HELD:
                del self._recent[next(iter(self._recent))]
            self._recent[tree] = catalog, count
        return self._recent[tree]

    def refiled(self, catalog: Catalog, snapshot: Snapshot, paths: Collection[str], files: Snapshot) -> Catalog:
        """With new rows for some paths of a snapshot. `files` holds the same, and is the quicker to look in."""
        stale = sorted(paths)
        batches = [partial(entries_at, files, stale[at : at + BATCH_SIZE]) for at in range(0, len(stale), BATCH_SIZE)]
        gone: Rows = {path: [] for path in stale}
        return catalog.updated(gone | self._all_rows(snapshot, batches, len(stale))[0])

    def _afresh(self, snapshot: Snapshot) -> tuple[Catalog, int, bool]:
        listings = listing_in_parts(snapshot.objects.git, snapshot.tree, self._roots)
        total = sum(listing.count(b"\0") for listing in listings)
        rows, count = self._all_rows(snapshot, [partial(entries_in, listing) for listing in listings], total)
        return Catalog().updated(rows), count, True

    def _from_earlier(self, snapshot: Snapshot) -> tuple[Catalog, int, bool] | None:
        start, deltas = self._known_way_to(snapshot.tree)
        unread: list[str] = []
        if self._recent:
            start = start or next(reversed(self._recent))
            catalog, count = self._recent[start]
        elif saved := saved_catalog(self._trees.cache, self.kind, self._key):
            catalog, about = saved
            # What could not be read then may have been fetched since.
            start, count, unread = about["tree"], about["files"], about["unread"]
        else:
            return None
        # The earlier tree may have been pruned since.
        with suppress(GateError):
            if deltas is None:
                deltas = diff_folders(snapshot.objects.git, start, snapshot.tree, self.reach)
            before = Snapshot(snapshot.objects, start)
            stale = self.within(touched_paths(deltas)).union(unread)
            if deltas:
                stale |= self.dependents(catalog, before, snapshot, deltas)
            # The changed files are at hand, so no large tree is read to find them.
            catalog = self.refiled(catalog, snapshot, stale, before.with_entries(overlay(deltas)))
            count += sum(self.covers(each.path, each.new) - self.covers(each.old_path, each.old) for each in deltas)
            return catalog, count, len(deltas) > CHANGES_KEPT_APART
        return None

    def _known_way_to(self, tree: str) -> tuple[str, Sequence[Delta] | None]:
        """A recent tree and what leads from it to this one, if git need not be asked."""
        known_diffs = self._trees.known_diffs
        way: list[Sequence[Delta]] = []
        # A revert can lead back to an earlier tree, so these can form a circle.
        while tree in known_diffs and tree not in self._recent and len(way) < len(known_diffs):
            tree, deltas = known_diffs[tree]
            way.append(deltas)
        return (tree, in_a_row(way[::-1])) if tree in self._recent else ("", None)

    def _all_rows(self, snapshot: Snapshot, batches: Sequence[Batch], total: int) -> tuple[Rows, int]:
        rows: Rows = {}
        count = 0
        for done, (some, files) in enumerate(self.rows(snapshot, batches, total) if batches else (), 1):
            rows |= some
            count += files
            if self._trees.progress:
                self._trees.progress(self.doing, total * done // len(batches), total)
        return rows, count


def entries_at(snapshot: Snapshot, paths: Iterable[str]) -> list[tuple[str, Entry]]:
    return [(path, entry) for path in paths if (entry := snapshot.file(path))]


# A file can be filed under the questions that rules ask about other files for it. Each is a short text, so that it
# can be cached: a letter for its kind, and what it is about. This one stands for listing many files, and
# every change may alter its answer.
ANYTHING = "*"


def about_content(path: str) -> str:
    return f"c {path}"


def about_presence(path: str) -> str:
    """Whatever its letter case."""
    return f"p {path.lower()}"


def about_names(folder: str) -> str:
    return f"l {folder}"


def about_all_under(folder: str) -> str:
    return f"u {folder}"


def about_id(type: str, identity: str) -> str:
    return f"i {type} {identity}"


def presence_changes(before: Snapshot, after: Snapshot, deltas: Iterable[Delta]) -> Iterator[tuple[str, Delta]]:
    """The files and folders that are there on one side only, each with a part of the change that makes it so.

    A symbolic link or a submodule that changes is among them, since other paths lead through it.
    """
    differs = cache(lambda folder: before.exists(folder) != after.exists(folder))
    for delta in (delta for delta in deltas if delta.alters_paths or is_pointer(delta.old) or is_pointer(delta.new)):
        for path in {delta.path, delta.old_path}:
            yield from ((each, delta) for each in (path, *filter(differs, folders_of(path))))


class TooWide(Exception):
    """A rule has asked about ANYTHING, so there is no use in watching it further."""


class WatchedSnapshot(Snapshot):
    """Another snapshot's answers, with a note of each question. No route to a file goes around it."""

    def __init__(self, watched: Snapshot) -> None:
        super().__init__(watched.objects, watched.tree, watched.overlay)
        self.watched = watched
        self.asked: set[str] = set()

    def note(self, question: str) -> None:
        if question == ANYTHING:
            raise TooWide
        self.asked.add(question)

    def file(self, path: str) -> Entry | None:
        self.note(about_content(path))
        return self.watched.file(path)

    def pointer(self, path: str) -> Entry | None:
        self.note(about_presence(path))
        return self.watched.pointer(path)

    def exists(self, path: str) -> bool:
        self.note(about_presence(path) if path else ANYTHING)
        return self.watched.exists(path)

    def spellings(self, path: str) -> list[str]:
        self.note(about_presence(path))
        return self.watched.spellings(path)

    def names_in(self, folder: str) -> list[str]:
        self.note(about_names(folder))
        return self.watched.names_in(folder)

    def worked_out(self, folders: list[str], key: Hashable, work_out: Callable[[Snapshot], T]) -> T:
        self.asked.update(map(about_all_under, folders))
        return self.watched.worked_out(folders, key, work_out)

    def files(self, folders: Iterable[str] = ("",)) -> dict[str, Entry]:
        self.note(ANYTHING)
        return self.watched.files(folders)
