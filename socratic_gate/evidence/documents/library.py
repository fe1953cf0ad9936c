"""All the documents of each type: their headers in bulk, and which has each id."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from socratic_gate.evidence.cache import BlobCache, Cache
from socratic_gate.evidence.documents.catalog import (
    ANYTHING,
    BATCH_SIZE,
    Batch,
    Catalog,
    Rows,
    TreeIndex,
    Trees,
    WatchedSnapshot,
    about_id,
)
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.git.objects import Entry, Objects, Snapshot
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import Memo, RecentMemo, lazy
from socratic_gate.syntax.formats import Header

T = TypeVar("T")

# Told what is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]

# Below this many documents, reading them is quicker than loading every cached header.
_BULK = 200


class Library(Trees):
    def __init__(
        self,
        objects: Objects,
        types: Mapping[str, DocumentType],
        cache: Cache,
        progress: Progress | None = None,
        folder: str = "",
    ) -> None:
        """`folder` is where all paths start, for a folder's policy."""
        super().__init__(objects, cache, progress)
        self.folder = folder
        self.types = types
        self._blob_caches: dict[tuple[str, str], BlobCache] = {}
        self._shelves = RecentMemo(2 * len(types) + 5)

    def type_of(self, path: str, entry: Entry | None) -> DocumentType | None:
        for type in self.types.values():
            if type.holds(path, entry):
                return type
        return None

    def document_set(self, type: DocumentType, snapshot: Snapshot) -> DocumentSet:
        watcher = snapshot if isinstance(snapshot, WatchedSnapshot) else None
        files = watcher.watched if watcher else snapshot
        return DocumentSet(self._shelves.once((type.name, files), lambda: _Shelf(self, type, files)), watcher)

    def batches(self, items: Sequence[T], doing: str) -> Iterator[Sequence[T]]:
        for start in range(0, len(items), BATCH_SIZE):
            if self.progress:
                self.progress(doing, start, len(items))
            yield items[start : start + BATCH_SIZE]

    def load_headers(self, documents: Sequence[Document], among: int) -> None:
        """Read these documents' headers together. `among` is how many the whole job reads."""
        unread = [each for each in documents if each.entry and not each.knows_header()]
        stored = None
        if unread and among >= _BULK and unread[0].type:
            stored = self.by_blob("headers", unread[0].type.format or "")
            for document in unread:
                if (kept := stored.get(document.cache_key)) is not None:
                    document.header = Header(*kept).restored()
            unread = [each for each in unread if not each.knows_header()]
        self.objects.prefetch(each.entry[1] for each in unread if each.entry)
        for document in unread:
            with suppress(Unknown):
                if stored:
                    stored.add(document.cache_key, document.header)

    def by_blob(self, kind: str, key: str = "") -> BlobCache:
        if (kind, key) not in self._blob_caches:
            self._blob_caches[kind, key] = BlobCache(self.cache, kind, key)
        return self._blob_caches[kind, key]

    def save(self) -> None:
        for stored in self._blob_caches.values():
            stored.save()


class _IdIndex(TreeIndex):
    """Each document, filed under its id."""

    kind = "catalog"

    def __init__(self, library: Library, type: DocumentType) -> None:
        super().__init__(library, type, repr((type.paths, type.format, type.id)))
        self._library = library
        self.doing = f"Indexing {type.name} documents"

    def rows(self, snapshot: Snapshot, batches: Sequence[Batch], total: int) -> Iterator[tuple[Rows, int]]:
        for batch in batches:
            files = [file for file in batch() if self.covers(*file)]
            documents = [Document(snapshot.objects, self.type, *file) for file in files]
            snapshot.objects.expect(files)
            self._library.load_headers(documents, total)
            rows: Rows = {}
            for document in documents:
                try:
                    rows[document.path] = [] if document.identity is None else [document.identity]
                except Unknown as gap:
                    rows[document.path] = gap
            yield rows, len(documents)


class _Shelf:
    """What has been read of one type's documents in one snapshot. All who ask about them share it."""

    def __init__(self, library: Library, type: DocumentType, snapshot: Snapshot) -> None:
        self.library, self.type, self.snapshot = library, type, snapshot
        self._documents: dict[str, Document] = {}
        self._shared_ids = Memo()
        # What `follow` keeps for each field, by path: the documents that one refers to, and a chain of references
        # with the position at which that document's part of it starts.
        self.trails: dict[str, tuple[dict[str, list[Document]], dict[str, tuple[list[Document], int]]]] = {}

    def paths_with(self, identity: str) -> list[str]:
        paths: list[str] = self._shared_ids.recall(identity) or self.catalog.paths(identity)
        return self._shared_ids.once(identity, lambda: sorted(paths)) if len(paths) > 1 else paths

    def documents_at(self, paths: list[str]) -> list[Document]:
        """The paths are all those that have one id."""
        if len(paths) < 2:
            return list(map(self._document, paths))
        return self._shared_ids.once((Document, paths[0]), lambda: list(map(self._document, paths)))

    def _document(self, path: str) -> Document:
        if path not in self._documents:
            self._documents[path] = Document(self.library.objects, self.type, path, self.snapshot.file(path))
        return self._documents[path]

    @lazy
    def documents(self) -> list[Document]:
        files = self.snapshot.files(self.type.globs.roots)
        documents = [self._document(path) for path in sorted(files) if self.type.holds(path, files[path])]
        for batch in self.library.batches(documents, f"Reading {self.type.name} documents"):
            self.library.load_headers(batch, len(documents))
        return documents

    @lazy
    def catalog(self) -> Catalog:
        library, snapshot = self.library, self.snapshot
        index = library.memo.once((_IdIndex, self.type.name), lambda: _IdIndex(library, self.type))
        return index.refiled(index.of_tree(snapshot.tree)[0], snapshot, index.within(snapshot.overlay), snapshot)


class DocumentSet:
    """The documents of one type in one snapshot. Answers are remembered, so a watcher is told each question here."""

    def __init__(self, shelf: _Shelf, watcher: WatchedSnapshot | None) -> None:
        self._shelf, self._watcher = shelf, watcher
        self.type, self.trails = shelf.type, shelf.trails

    @property
    def is_watched(self) -> bool:
        return self._watcher is not None

    def all(self) -> list[Document]:
        self.note_that_any_may_matter()
        return self._shelf.documents

    def note_that_any_may_matter(self) -> None:
        if self._watcher:
            self._watcher.note(ANYTHING)

    def with_id(self, identity: str | None) -> list[Document]:
        return self._shelf.documents_at(self.paths_with(identity))

    def identities(self) -> list[str]:
        """Every id, in no set order, without reading the documents."""
        self.note_that_any_may_matter()
        catalog = self._shelf.catalog
        return list(filter(catalog.paths, catalog.keys()))

    def paths_with(self, identity: str | None, *, all_of_them: bool = False) -> list[str]:
        """The documents that have an id, in order.

        One that cannot be read might have it. That is unknown if no other does, or if `all_of_them` are needed.
        """
        paths = [] if identity is None else self._shelf.paths_with(identity)
        unread = self._shelf.catalog.unread
        if unread:
            self.note_that_any_may_matter()
        elif self._watcher and identity is not None:
            self._watcher.note(about_id(self.type.name, identity))
        if unread and (all_of_them or not paths):
            gap = unread[min(unread)]
            raise Unknown("unreadable", gap.reason, gap.about, gap.remedy)
        return paths
