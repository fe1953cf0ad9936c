"""Canon in SQLite, read-only."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic

from socratic_gate.evidence.canon.stores import Store, failure
from socratic_gate.evidence.git.repository import MAX_CONTENT

_MAX_ROWS = 1_000_000
_LOCK_WAIT = 1.0


def _idle_content(path: Path) -> bytes | None:
    """A database in write-ahead mode that no program has open. Even to read it, SQLite would leave files beside it."""
    log = Path(f"{path}-wal")
    with suppress(OSError), path.open("rb") as stream:
        before = path.stat()
        if before.st_size <= MAX_CONTENT and stream.read(20)[18:] == b"\2\2" and not log.exists():
            stream.seek(0)
            content = stream.read()
            if not log.exists() and path.stat().st_mtime_ns == before.st_mtime_ns:
                return content
    return None


class SqliteStore(Store):
    has_bits = True

    def __init__(self, name: str, where: bytes | str, timeout: float) -> None:
        """`where` is the content, or a path."""
        self.name = name
        self.timeout = timeout
        if isinstance(where, str):
            where = _idle_content(Path(where)) or where
        with self._guarded():
            if isinstance(where, str):
                uri = f"{Path(where).absolute().as_uri()}?mode=ro"
                self._connection = sqlite3.connect(
                    uri, uri=True, timeout=min(timeout, _LOCK_WAIT), isolation_level=None
                )
            elif not where.startswith(b"SQLite format 3\0"):
                raise sqlite3.DatabaseError("file is not a database")
            else:
                self._connection = sqlite3.connect(":memory:", isolation_level=None)
                # These two bytes would ask for a write-ahead log, which a database in memory cannot have.
                self._connection.deserialize(where[:18] + b"\1\1" + where[20:])
            self._connection.text_factory = lambda raw: raw.decode("utf-8", "replace")
            self._connection.execute("PRAGMA query_only = ON")
            self._connection.execute("PRAGMA trusted_schema = OFF")
            # One transaction, so that every domain is read as of the same moment.
            self._connection.execute("BEGIN")
            listed = self._connection.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
            # A domain's name only ever picks one of these; it is never put into SQL itself.
            self._queries = {table: 'SELECT * FROM "{}"'.format(table.replace('"', '""')) for (table,) in listed}
        self.domains = self._queries

    def close(self) -> None:
        self._connection.close()

    def rows(self, domain: str) -> list[object]:
        deadline = monotonic() + self.timeout
        with self._guarded():
            self._connection.set_progress_handler(lambda: monotonic() > deadline, 1000)
            cursor = self._connection.execute(self._queries[domain])
            rows = cursor.fetchmany(_MAX_ROWS + 1)
        if len(rows) > _MAX_ROWS:
            raise failure(self.name, f"has more than the limit of {_MAX_ROWS:,} records in {domain}")
        names = [column[0] for column in cursor.description]
        return [
            {name: cell.hex() if isinstance(cell, bytes) else cell for name, cell in zip(names, row, strict=True)}
            for row in rows
        ]

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as problem:
            # The low byte is the kind of error. One that Python itself raises has no code.
            code = getattr(problem, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise failure(self.name, "is locked by another program", "try again when it has finished") from None
            if code == sqlite3.SQLITE_INTERRUPT:
                raise failure(self.name, f"timed out: no answer within {self.timeout:g} seconds", "try again") from None
            state = "cannot be read" if isinstance(problem, sqlite3.OperationalError) else "is corrupt"
            raise failure(self.name, f"{state}: {problem}") from None
