"""All the documents of each type: their headers in bulk, and who has or names which id."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from socratic_gate.evidence.cache import Cache, Table
from socratic_gate.evidence.documents import Document, DocumentType, blob_key
from socratic_gate.evidence.facts import lazy
from socratic_gate.evidence.fields import BadValue
from socratic_gate.evidence.objects import Entry, Objects, Snapshot
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.syntax.formats import Header

T = TypeVar("T")

# Told what is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]

_BATCH = 512
# Below this many documents, reading them is quicker than loading every cached header.
_BULK = 200


class Library:
    def __init__(
        self, objects: Objects, types: dict[str, DocumentType], cache: Cache, progress: Progress | None = None
    ) -> None:
        self.objects = objects
        self.types = types
        self.cache = cache
        self.progress = progress
        self._tables: dict[tuple[str, str], Table] = {}
        self._shelves: WeakKeyDictionary[Snapshot, dict[str, Shelf]] = WeakKeyDictionary()

    def type_of(self, path: str, entry: Entry | None) -> DocumentType | None:
        return next((type for type in self.types.values() if type.holds(path, entry)), None)

    def shelf(self, type: DocumentType, snapshot: Snapshot) -> Shelf:
        shelves = self._shelves.setdefault(snapshot, {})
        if type.name not in shelves:
            files = snapshot.files(type.globs.roots)
            entries = {path: entry for path, entry in files.items() if type.holds(path, entry)}
            shelves[type.name] = Shelf(self, type, entries)
        return shelves[type.name]

    def batches(self, items: Sequence[T], doing: str) -> Iterator[Sequence[T]]:
        for start in range(0, len(items), _BATCH):
            if self.progress:
                self.progress(doing, start, len(items))
            yield items[start : start + _BATCH]

    def load_headers(self, documents: Sequence[Document], among: int) -> None:
        """Read these documents' headers together. `among` is how many the whole job reads."""
        unread = [each for each in documents if each.entry and "header" not in each.__dict__]
        table = None
        if unread and among >= _BULK and unread[0].type:
            table = self.table("headers", unread[0].type.format or "")
            for document in unread:
                key = document.cache_key
                table.in_use.add(key)
                if key in table.rows:
                    document.__dict__["header"] = Header(*table.rows[key])
            unread = [each for each in unread if "header" not in each.__dict__]
        self.objects.prefetch(each.entry[1] for each in unread if each.entry)
        if table:
            for document in unread:
                with suppress(Unknown):
                    table.rows[document.cache_key] = document.header

    def table(self, kind: str, key: str) -> Table:
        if (kind, key) not in self._tables:
            self._tables[kind, key] = Table(self.cache, kind, key)
        return self._tables[kind, key]

    def save(self) -> None:
        for table in self._tables.values():
            table.save()


class Shelf:
    """The documents of one type in one snapshot."""

    def __init__(self, library: Library, type: DocumentType, entries: dict[str, Entry]) -> None:
        self.library = library
        self.type = type
        self.entries = entries
        self._documents: dict[str, Document] = {}
        # Set if some document could not be read, and so might have any id.
        self._gap: Unknown | None = None

    def document(self, path: str) -> Document:
        if path not in self._documents:
            self._documents[path] = Document(self.library.objects, self.type, path, self.entries[path])
        return self._documents[path]

    @lazy
    def documents(self) -> list[Document]:
        documents = [self.document(path) for path in sorted(self.entries)]
        for batch in self.library.batches(documents, f"Reading {self.type.name} documents"):
            self.library.load_headers(batch, len(documents))
        return documents

    def paths_with(self, identity: str | None, *, all_of_them: bool = False) -> list[str]:
        paths = self._by_identity.get(identity, [])
        if self._gap and (all_of_them or not paths):
            raise Unknown("unreadable", self._gap.reason, self._gap.about, self._gap.remedy)
        return paths

    def referrers(self, target: str, identities: Collection[str]) -> list[str]:
        """The documents here that name one of these documents of the type `target`."""
        wanted = {f"{target}:{identity}" for identity in identities}
        return [path for path, row in self._rows.items() if len(row) > 1 and not wanted.isdisjoint(row[1:])]

    @lazy
    def _by_identity(self) -> dict[str | None, list[str]]:
        paths: dict[str | None, list[str]] = {}
        for path, row in self._rows.items():
            paths.setdefault(row[0], []).append(path)
        paths.pop(None, None)
        return paths

    @lazy
    def _rows(self) -> dict[str, list[Any]]:
        """For each path: its id, then each `type:id` that it names."""
        library, spec = self.library, self.type.spec
        targets = [library.types[name].id for _, name in spec["references"]]
        shape = (spec.get("format"), spec.get("id"), spec["fields"], spec["references"])
        table = library.table("ids", repr((shape, [field and field.spec for field in targets])))
        keys = {path: blob_key(path, entry) for path, entry in self.entries.items()}
        table.in_use.update(keys.values())
        rows = table.rows
        unread = sorted(path for path, key in keys.items() if key not in rows)
        for batch in library.batches(unread, f"Indexing {self.type.name} documents"):
            documents = [Document(library.objects, self.type, path, self.entries[path]) for path in batch]
            library.load_headers(documents, len(unread))
            for document in documents:
                try:
                    rows[keys[document.path]] = [document.identity, *self._named_by(document)]
                except Unknown as gap:
                    self._gap = self._gap or gap
        return {path: rows[key] for path, key in keys.items() if key in rows}

    def _named_by(self, document: Document) -> Iterator[str]:
        for key, name in self.type.spec["references"]:
            written, target = document.header.fields.get(key), self.library.types[name].id
            if written is None or not written[1] or target is None:
                continue
            field, items = self.type.fields.get(key), written[1]
            with suppress(BadValue):
                items = field.texts(items) if field and not field.is_free else items
            for item in items if isinstance(items, list) else [items]:
                if (identity := target.identity(item)) is not None:
                    yield f"{name}:{identity}"
