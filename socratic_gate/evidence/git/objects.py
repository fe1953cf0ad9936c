"""Blobs and trees, read through one git process, and snapshots of a repository's files."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import TypeVar

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.repository import MAX_CONTENT, Git, to_bytes, to_text
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import Memo, RecentMemo, lazy

# A mode and an object id.
Entry = tuple[str, str]

# Each entry as git stores it, by name. Most are never looked at, so none is decoded until it is.
_RawEntries = dict[bytes, tuple[bytes, bytes, bytes]]

T = TypeVar("T")

FOLDER, LINK, SUBMODULE = "40000", "120000", "160000"
DAMAGED = "the repository is damaged or incomplete: try `git fsck` and `git fetch`"

# As many symbolic links as Linux follows.
_MOST_LINKS = 40
# How much is kept in memory: bytes of blobs, entries of trees, and values that were worked out from blobs.
_HELD_BYTES = 32 * 1024 * 1024
_HELD_ENTRIES = 300_000
_HELD_DERIVED = 4000
# A partial clone may fetch this many blobs one at a time.
_FETCHED_SINGLY = 2
# From this many blobs on, they are sought in the working tree first.
_MANY = 50
_LARGEST_FROM_DISK = 64 * 1024
_LEAST_PART_BYTES, _MOST_PART_BYTES = 2 * 1024, 48 * 1024


class Objects:
    def __init__(self, git: Git) -> None:
        self.git = git
        self._blobs: dict[str, bytes | int | None] = {}
        self._blob_bytes = 0
        # How many of those bytes were held once several blobs had last been read together.
        self._bytes_ahead = 0
        # How to get content that git does not have: a file on disk, or an agent's edit.
        self.unstored: dict[str, Callable[[], bytes | int | None]] = {}
        # What was lately worked out from blobs. One commit's new version is the next one's old.
        self.memo = RecentMemo(_HELD_DERIVED)
        # The blobs that may be asked for next, each with its path, and how many of them have been.
        self._coming: dict[str, str] = {}
        self._asked = 0
        self._trees: dict[str, _RawEntries] = {git.empty_tree: {}}
        self._tree_entries = 0
        self._tree_entry = re.compile(rb"([0-7]+) ([^\0]+)\0(.{%d})" % (len(git.empty_tree) // 2), re.S)

    def prefetch(self, oids: Iterable[str]) -> None:
        """Read blobs together that are about to be asked for one by one."""
        wanted = [oid for oid in oids if oid not in self._blobs and oid not in self.unstored]
        # One stray blob, such as a file's old version, must not push out all those that were read ahead.
        spared = self._bytes_ahead if len(wanted) == 1 else 0
        if wanted and self._blob_bytes - spared > _HELD_BYTES // 4:
            self._blobs.clear()
            self._blob_bytes = self._bytes_ahead = 0
        for oid, content in self._read(wanted):
            self._blobs[oid] = content
            self._blob_bytes += len(content) if isinstance(content, bytes) else 0
            if self._blob_bytes > _HELD_BYTES:
                break
        if len(wanted) > 1:
            self._bytes_ahead = self._blob_bytes

    def _read(self, oids: list[str]) -> Iterator[tuple[str, bytes | int | None]]:
        left = oids
        if len(oids) >= _MANY and self.git.has_worktree and os.name == "posix":
            # The checkout has most of them unpacked, which halves the cost.
            left = []
            for count, oid in enumerate(oids):
                is_worth_trying = oid in self._coming and len(left) < _MANY + count // 2
                content = _checked_out(self.git, self._coming[oid], oid) if is_worth_trying else None
                if content is None:
                    left.append(oid)
                else:
                    yield oid, content
        if len(left) > _FETCHED_SINGLY and self.git.is_partial:
            self.git.fetch_missing(left)
        yield from zip(left, self.git.objects(left), strict=True)

    def expect(self, files: Iterable[tuple[str, Entry | None]]) -> None:
        """These may be asked for in turn. Once a good share has been, the rest are read together."""
        self._coming = {entry[1]: path for path, entry in files if entry and entry[0] != SUBMODULE}
        self._asked = 0

    def _with_those_coming(self, oid: str) -> list[str]:
        if oid not in self._coming:
            return [oid]
        self._asked += 1
        coming = list(self._coming)
        position = coming.index(oid)
        if self.git.is_partial:
            # Each request may be a trip to the server, and a rule that reads one file reads others of its kind.
            suffix = posixpath.splitext(self._coming[oid])[1]
            return [each for each in coming[position:] if posixpath.splitext(self._coming[each])[1] == suffix]
        return coming[position:] if self._asked > 2 and self._asked * 4 > position else [oid]

    def content(self, path: str, entry: Entry | None) -> bytes:
        if entry is None or entry[0] == SUBMODULE:
            return b""
        if entry[1] not in self._blobs and entry[1] not in self.unstored:
            self.prefetch(self._with_those_coming(entry[1]))
            # Those that the checkout has are read first, and may have taken all the room.
            self.prefetch([entry[1]])
        content = self.unstored[entry[1]]() if entry[1] in self.unstored else self._blobs[entry[1]]
        if content is None:
            raise _unreadable(path, entry)
        if isinstance(content, int):
            reason = f"{path} has {content:,} bytes, past the limit of {MAX_CONTENT >> 20} MB for content"
            raise Unknown("unreadable", reason, (path, ""), "make the file smaller, or leave it out of this rule")
        return content

    def size(self, path: str, entry: Entry | None) -> int:
        if entry is None or entry[0] == SUBMODULE:
            return 0
        held = self.unstored[entry[1]]() if entry[1] in self.unstored else self._blobs.get(entry[1])
        size = len(held) if isinstance(held, bytes) else held or self.git.size(entry[1])
        if size is None:
            raise _unreadable(path, entry)
        return size

    def trees(self, oids: list[str]) -> list[_RawEntries]:
        if len(oids) == 1 and oids[0] in self._trees:
            return [self._trees[oids[0]]]
        if self._tree_entries > _HELD_ENTRIES and any(oid not in self._trees for oid in oids):
            self._trees = {self.git.empty_tree: {}}
            self._tree_entries = 0
        wanted = [oid for oid in oids if oid not in self._trees]
        for oid, content in zip(wanted, self.git.objects(wanted), strict=True):
            if not isinstance(content, bytes):
                raise GateError(f"git cannot read the tree {oid[:12]}", DAMAGED)
            rows = self._tree_entry.findall(content)
            self._trees[oid] = dict(zip(map(itemgetter(1), rows), rows, strict=True))
            self._tree_entries += len(rows)
        return [self._trees[oid] for oid in oids]


def _unreadable(path: str, entry: Entry) -> Unknown:
    return Unknown("unreadable", f"git cannot read {path} (object {entry[1][:12]})", (path, ""), DAMAGED)


def blob_id(git: Git, content: bytes) -> str:
    return _object_id(git, b"blob", content)


def _object_id(git: Git, kind: bytes, content: bytes) -> str:
    import hashlib

    return hashlib.new(git.hash_name, b"%s %d\0%s" % (kind, len(content), content)).hexdigest()


def _checked_out(git: Git, path: str, oid: str) -> bytes | None:
    """The content of a small file in the working tree, if that is exactly the blob's."""
    try:
        descriptor = os.open(f"{git.top}/{path}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            content = os.read(descriptor, _LARGEST_FROM_DISK)
        finally:
            os.close(descriptor)
    except (OSError, ValueError):
        return None
    return content if blob_id(git, content) == oid else None


def _entry(row: tuple[bytes, bytes, bytes]) -> Entry:
    mode = row[0]
    return "100644" if mode in (b"100644", b"100664") else mode.decode().lstrip("0"), row[2].hex()


def is_pointer(entry: Entry | None) -> bool:
    return entry is not None and entry[0] in (LINK, SUBMODULE)


def folders_of(path: str) -> list[str]:
    """The folders that hold a path, outermost first."""
    return list(accumulate(path.split("/")[:-1], posixpath.join))


def from_root(folder: str, path: str) -> str:
    """A path that starts at a folder, as the repository has it. The root is the folder ""."""
    return f"{folder}/{path}" if folder else path


def from_folder(folder: str, path: str) -> str:
    """The other way round. It is empty for a path that is not under the folder."""
    return path if not folder else path[len(folder) + 1 :] if path.startswith(f"{folder}/") else ""


class Snapshot:
    """Every file at one moment: a tree, with some paths replaced or (as None) removed.

    The index is HEAD's tree under its staged changes, so nothing has to list or write it.
    """

    # Where its paths start, if not at the repository's root.
    folder = ""

    def __init__(self, objects: Objects, tree: str, overlay: Mapping[str, Entry | None] | None = None) -> None:
        self.objects = objects
        self.tree = tree
        self.overlay = overlay or {}

    @property
    def outer(self) -> Snapshot:
        """The whole repository at the same moment."""
        return self

    def within(self, folder: str) -> Snapshot:
        return _Subfolder(self, folder) if folder else self

    def file(self, path: str) -> Entry | None:
        entry = self.overlay[path] if path in self.overlay else self._in_tree(path)
        return None if entry is None or entry[0] == FOLDER else entry

    def pointer(self, path: str) -> Entry | None:
        """The symbolic link or the submodule at this path, if there is one."""
        entry = self.file(path)
        return entry if is_pointer(entry) else None

    def followed(self, path: str) -> str | None:
        """Where a path leads, through any symbolic links. One into a submodule ends at it."""
        for _ in range(_MOST_LINKS):
            path = posixpath.normpath(path.lstrip("/") or ".")
            if path == ".":
                return path
            pointers = ((each, entry) for each in (*folders_of(path), path) if (entry := self.pointer(each)))
            at, entry = next(pointers, (path, None))
            if entry is None:
                return path if self.exists(path) else None
            if entry[0] == SUBMODULE:
                return at
            target = to_text(self.objects.content(at, entry))
            if target.startswith("/"):
                return None
            path = posixpath.join(posixpath.dirname(at), target) + path[len(at) :]
        return None

    def worked_out(self, folders: list[str], key: Hashable, work_out: Callable[[Snapshot], T]) -> T:
        """A value that depends on all the files under these folders, and on no other."""
        return self.memo.once((key, *folders), lambda: work_out(self))

    def with_entries(self, entries: Mapping[str, Entry | None]) -> Snapshot:
        return Snapshot(self.objects, self.tree, {**self.overlay, **entries})

    def read(self, path: str) -> bytes | None:
        entry = self.file(path)
        return None if entry is None else self.objects.content(path, entry)

    def exists(self, path: str) -> bool:
        """Whether there is such a file or folder."""
        if self.file(path) is not None:
            return True
        if not path or path in self._folders_overlaid:
            return self._folders_overlaid.get(path) or bool(self.files([path]))
        # Git stores no empty folder, though a tree that was made by hand may hold one.
        entry = self._in_tree(path)
        return entry is not None and entry[0] == FOLDER and self._holds_a_file(entry[1])

    @lazy
    def _folders_overlaid(self) -> dict[str, bool]:
        """For each folder that the overlay reaches into: whether it puts a file there."""
        folders: dict[str, bool] = {}
        for path, entry in self.overlay.items():
            for folder in folders_of(path):
                folders[folder] = folders.get(folder, False) or entry is not None
        return folders

    def _holds_a_file(self, tree: str) -> bool:
        entries = map(_entry, self.objects.trees([tree])[0].values())
        return any(mode != FOLDER or self._holds_a_file(oid) for mode, oid in entries)

    def spellings(self, path: str) -> list[str]:
        """The files and folders that have this path when letter case is ignored."""
        found = [""]
        for lowered in path.lower().split("/"):
            names = ((folder, name) for folder in found for name in self._names_in(folder).get(lowered, ()))
            found = [posixpath.join(folder, name) for folder, name in names]
        return sorted(filter(self.exists, found))

    def names_in(self, folder: str) -> list[str]:
        """The files and folders directly in a folder, in order."""

        def listed() -> list[str]:
            names = (name for alike in self._names_in(folder).values() for name in alike)
            return sorted(name for name in names if self.exists(posixpath.join(folder, name)))

        return self.memo.once(("names", folder), listed)

    def _names_in(self, folder: str) -> dict[str, tuple[str, ...]]:
        """By their lower case: the names that the tree or the overlay has in a folder."""
        if folder not in self._names:
            entry = self._in_tree(folder)
            stored = self.objects.trees([entry[1]])[0] if entry and entry[0] == FOLDER else {}
            # A replay does this for every commit, so a large folder is decoded and indexed in one go.
            names = to_text(b"\0".join(stored)).split("\0") if stored else []
            found: dict[str, tuple[str, ...]] = dict(zip(map(str.lower, names), zip(names), strict=True))
            # Names that differ only in case have overwritten one another there.
            again = names if len(found) < len(names) else []
            for name in (*again, *self._names_overlaid.get(folder, ())):
                if name not in (alike := found.get(name.lower(), ())):
                    found[name.lower()] = (*alike, name)
            self._names[folder] = found
        return self._names[folder]

    @lazy
    def _names(self) -> dict[str, dict[str, tuple[str, ...]]]:
        return {}

    @lazy
    def _names_overlaid(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for path in (*self.overlay, *self._folders_overlaid):
            folder, _, name = path.rpartition("/")
            names.setdefault(folder, []).append(name)
        return names

    def files(self, folders: Iterable[str] = ("",)) -> dict[str, Entry]:
        """The files at any depth under these folders, in no set order."""
        found: dict[str, Entry] = {}
        tops = {f"{folder}/" if folder else "": self._in_tree(folder) for folder in folders}
        level = {prefix: entry[1] for prefix, entry in tops.items() if entry and entry[0] == FOLDER}
        while level:
            below = {}
            for prefix, tree in zip(level, self.objects.trees(list(level.values())), strict=True):
                for row in tree.values():
                    name, entry = to_text(row[1]), _entry(row)
                    if entry[0] == FOLDER:
                        below[f"{prefix}{name}/"] = entry[1]
                    else:
                        found[prefix + name] = entry
            level = below
        prefixes = tuple(tops)
        for path, replacement in self.overlay.items():
            if replacement is None:
                found.pop(path, None)
            elif path.startswith(prefixes):
                found[path] = replacement
        return found

    def identity(self) -> str:
        """The id that git would give a tree of these files. Nothing is written."""
        return _tree_with(self.objects, self.tree, self.overlay) if self.overlay else self.tree

    @lazy
    def memo(self) -> Memo:
        """What has been worked out from these files."""
        return RecentMemo(_HELD_ENTRIES // 10)

    def _in_tree(self, path: str) -> Entry | None:
        if not path:
            return FOLDER, self.tree
        folder, _, name = path.rpartition("/")
        # Many paths are sought in one folder, and each would otherwise walk down to it.
        holder = self.memo.once(folder, lambda: self._folder(folder))
        row = self.objects.trees([holder])[0].get(to_bytes(name)) if holder and path[0] != "/" else None
        return row and _entry(row)

    def _folder(self, path: str) -> str:
        """The id of its tree; empty if there is none."""
        oid = self.tree
        for name in path.split("/") if path else ():
            row = self.objects.trees([oid])[0].get(to_bytes(name))
            if row is None or _entry(row)[0] != FOLDER:
                return ""
            oid = row[2].hex()
        return oid


class _Subfolder(Snapshot):
    """The files under one folder, as if they were a repository's."""

    def __init__(self, outer: Snapshot, folder: str) -> None:
        self._outer = outer
        self.folder = folder
        self.objects = outer.objects
        self.tree = outer._folder(folder) or outer.objects.git.empty_tree

    @property
    def outer(self) -> Snapshot:
        return self._outer

    @lazy
    def overlay(self) -> Mapping[str, Entry | None]:
        entries = self._outer.overlay.items()
        return {inner: entry for path, entry in entries if (inner := from_folder(self.folder, path))}

    def file(self, path: str) -> Entry | None:
        return self._outer.file(f"{self.folder}/{path}")

    def with_entries(self, entries: Mapping[str, Entry | None]) -> Snapshot:
        placed = {from_root(self.folder, path): entry for path, entry in entries.items()}
        return self._outer.with_entries(placed).within(self.folder)


def _tree_with(objects: Objects, tree: str, entries: Mapping[str, Entry | None]) -> str:
    rows, empty = dict(objects.trees([tree])[0]), objects.git.empty_tree
    direct: dict[bytes, Entry | None] = {}
    below: dict[bytes, dict[str, Entry | None]] = {}
    for path, entry in entries.items():
        name, slash, rest = path.partition("/")
        if slash:
            below.setdefault(to_bytes(name), {})[rest] = entry
        else:
            direct[to_bytes(name)] = entry
    for folder, inside in below.items():
        was = _entry(rows[folder]) if folder in rows else None
        oid = _tree_with(objects, was[1] if was and was[0] == FOLDER else empty, inside)
        # A file may have taken the folder's name.
        direct[folder] = direct.get(folder) if oid == empty else (FOLDER, oid)
    for key, entry in direct.items():
        rows.pop(key, None)
        if entry:
            rows[key] = entry[0].encode(), key, bytes.fromhex(entry[1])
    in_order = sorted(rows.values(), key=lambda row: row[1] + b"/" if row[0] == b"40000" else row[1])
    return _object_id(objects.git, b"tree", b"".join(b"%s %s\0%s" % row for row in in_order))


def pathspecs_of(folders: Sequence[str]) -> list[str]:
    """The root is the folder "", which needs none."""
    return [f":(top,literal){folder}" for folder in folders] if all(folders) else []


def listing_in_parts(git: Git, tree: str, folders: Sequence[str]) -> list[bytes]:
    """A few hundred files in each part, or fewer in a small tree, so that slow work on it can still be shared."""
    if tree == git.empty_tree or not folders:
        return []
    listing = git.run("ls-tree", "-r", "-z", "--full-tree", tree, "--", *pathspecs_of(folders))
    parts, start, size = [], 0, min(max(len(listing) // 32, _LEAST_PART_BYTES), _MOST_PART_BYTES)
    while start < len(listing):
        end = listing.find(b"\0", start + size) + 1 or len(listing)
        parts.append(listing[start:end])
        start = end
    return parts


def entries_in(listing: bytes) -> list[tuple[str, Entry]]:
    rows = (row.partition("\t") for row in to_text(listing).split("\0")[:-1])
    return [(path, (about[:6], about.rpartition(" ")[2])) for about, _, path in rows]
