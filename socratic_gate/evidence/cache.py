"""What one clone keeps in its git directory, where no clone, fetch or checkout can write: a cache, and records."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any
from zlib import crc32

from socratic_gate.errors import GateError
from socratic_gate.version import __version__

_MAX_FILES = 64
# Reading fewer blobs than this again is quicker than writing what is known of them all.
_WORTH_SAVING = 32


@cache
def program_stamp() -> str:
    """Tells builds apart. Installs from a git URL differ in their files, not in their version number."""
    return f"{__version__} {sys.hexversion:x} {crc32(files_in(os.path.dirname(os.path.dirname(__file__)))):08x}"


def files_in(package: str) -> bytes:
    """Something that changes when any of the package's files does."""
    # An installer lists their hashes, and that is far quicker to read than the folders are. A checkout has no list.
    with suppress(OSError), open(f"{package}-{__version__}.dist-info/RECORD", "rb") as record:
        return record.read()
    folders, stamps = [package], []
    while folders:
        for entry in os.scandir(folders.pop()):
            if not entry.is_dir():
                status = entry.stat()
                stamps.append((entry.name, status.st_size, status.st_mtime_ns))
            elif entry.name != "__pycache__":
                folders.append(entry.path)
    return repr(sorted(stamps)).encode()


def replace_file(path: str, content: bytes, mode: int = 0o666) -> None:
    """Write so that a reader, or a crash, sees the old content or the new and nothing between."""
    scratch = f"{path}.{os.urandom(6).hex()}.tmp"
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(content)
        os.replace(scratch, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(scratch)
        raise


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), check_circular=False)


class Cache:
    """Plain JSON. Losing or damaging it changes only the time that a check takes."""

    def __init__(self, git_dir: str | None) -> None:
        """With no directory, nothing is kept."""
        self.folder = git_dir and os.path.join(git_dir, "socratic-gate", "cache")

    def load(self, kind: str, key: str, read: Callable[[bytes], Any] = json.loads) -> Any:
        """What was saved under this key by this build, or None."""
        if not self.folder:
            return None
        try:
            with open(self._path(kind, key), "rb") as stream:
                header, body = stream.readline(), stream.read()
            return read(body) if header == _header(key, body) else None
        except (OSError, ValueError, RecursionError):
            return None

    def save(self, kind: str, key: str, value: object, write: Callable[[object], str] = compact) -> bool:
        """False if it is not kept because it holds a secret."""
        if not self.folder:
            return True
        from socratic_gate.outgoing import masked

        with suppress(OSError, RecursionError):
            text = write(value)
            if masked(text) != text:
                return False
            body = text.encode()
            os.makedirs(self.folder, exist_ok=True)
            replace_file(self._path(kind, key), _header(key, body) + body)
            entries = list(os.scandir(self.folder))
            if len(entries) > _MAX_FILES:
                for entry in sorted(entries, key=lambda each: each.stat().st_mtime)[: _MAX_FILES // 2]:
                    os.unlink(entry.path)
        return True

    def has(self, kind: str) -> bool:
        """Whether anything of that kind has been saved."""
        with suppress(OSError):
            return bool(self.folder) and any(name.startswith(f"{kind}-") for name in os.listdir(self.folder))
        return False

    def _path(self, kind: str, key: str) -> str:
        return os.path.join(self.folder or "", f"{kind}-{crc32(ascii(key).encode()):08x}")


def _header(key: str, body: bytes) -> bytes:
    return f"{program_stamp()} {crc32(body):08x} {key!a}\n".encode()


class BlobCache:
    """One thing that has been read from each of many blobs. It holds for every tree."""

    def __init__(self, cache: Cache, kind: str, key: str) -> None:
        self._cache, self._name = cache, (kind, key)
        self._by_blob: dict[str, object] = cache.load(kind, key) or {}
        self._saved = len(self._by_blob)
        self._in_use: set[str] = set()

    def get(self, blob: str) -> Any:
        self._in_use.add(blob)
        return self._by_blob.get(blob)

    def add(self, blob: str, value: object) -> None:
        self._by_blob[blob] = value

    def save(self) -> None:
        if len(self._by_blob) - self._saved < _WORTH_SAVING:
            return
        # Other branches' blobs are kept until they outnumber the ones in use.
        if len(self._by_blob) > 2 * len(self._in_use) + 1000:
            self._by_blob = {blob: self._by_blob[blob] for blob in self._in_use if blob in self._by_blob}
        if not self._cache.save(*self._name, self._by_blob):
            from socratic_gate.outgoing import masked

            written = {blob: compact(value) for blob, value in self._by_blob.items()}
            self._cache.save(
                *self._name, {blob: self._by_blob[blob] for blob, text in written.items() if masked(text) == text}
            )
        self._saved = len(self._by_blob)


class LocalRecords:
    """A versioned JSON file of named records. Unlike the cache, a damaged one is an error: it held decisions."""

    def __init__(self, git_dir: str, name: str, version: int = 1) -> None:
        self.path = os.path.join(git_dir, "socratic-gate", f"{name}.json")
        self.version = version
        self.records: dict[str, Any] = {}
        try:
            with open(self.path, "rb") as stream:
                stored = json.load(stream)
            if stored["version"] > version:
                raise GateError(f"{self.path} was written by a newer socratic-gate", "upgrade, or delete the file")
            self.records = dict(stored["records"])
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, ValueError, KeyError, TypeError) as problem:
            raise GateError(f"{self.path} cannot be read: {problem}", "mend it, or delete it") from None

    def save(self) -> None:
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        replace_file(self.path, json.dumps({"version": self.version, "records": self.records}, indent=1).encode())
