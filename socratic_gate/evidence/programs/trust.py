"""Which of a policy's programs this clone has agreed to run."""

from __future__ import annotations

import json
import os
import posixpath
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from socratic_gate.evidence.cache import LocalRecords
from socratic_gate.evidence.git.objects import LINK, SUBMODULE, Entry, Snapshot
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.programs.files import ProgramFiles
from socratic_gate.evidence.settings import ProgramSpec


class Program:
    """A part of a policy that runs code or sends data, with the files that it has in the snapshot `home`.

    `change` is the state being judged. A file that only it holds is no part of the program.
    """

    def __init__(self, what: str, spec: ProgramSpec, own: ProgramFiles, home: Snapshot, change: Snapshot) -> None:
        self.what = what
        self.spec = spec
        self.git = home.objects.git
        self.home = home
        self.change = change
        self.files: dict[str, Entry | None] = {}
        # Named files that git does not track, such as a script that is yet to be added.
        self.loose: list[str] = []
        self.state, self.writes = own.state, own.writes
        listed = {**home.files(own.roots), **change.files(own.roots)}
        for path in (*own.named, *sorted(own.imported), *filter(own.holds, listed)):
            self._pin(path)

    def _pin(self, path: str, links_left: int = 8) -> None:
        entry = self.home.file(path)
        if entry or self.change.file(path):
            self.files[path] = entry
        elif path not in self.loose and self._is_loose(path):
            self.loose.append(path)
        # A link, on the way to a file or in its place, decides what runs.
        while path and links_left:
            link = self.home.file(path)
            if (link and link[0] == LINK) or (self.change.file(path) or ("",))[0] == LINK:
                self.files[path] = link
            if link and link[0] == LINK:
                target = os.fsdecode(self.home.objects.content(path, link))
                self._pin(posixpath.normpath(posixpath.join(posixpath.dirname(path), target)), links_left - 1)
            path = posixpath.dirname(path).rstrip("/")

    def _is_loose(self, path: str) -> bool:
        real = os.path.realpath(os.path.join(self.git.top, path))
        inside = real.startswith(os.path.join(self.git.top, ""))
        return os.path.isfile(real) and (inside or path in self.spec.get("paths", ()))

    @property
    def paths(self) -> list[str]:
        return sorted([path for path, entry in self.files.items() if entry] + self.loose)

    def digest(self) -> str:
        contents = {}
        for path in self.paths:
            entry = self.files.get(path)
            if entry is None:
                with open(os.path.join(self.git.top, path), "rb") as stream:
                    content = stream.read()
            else:
                content = entry[1].encode() if entry[0] == SUBMODULE else self.home.objects.content(path, entry)
            contents[path] = sha256(content.replace(b"\r\n", b"\n")).hexdigest()
        return sha256(json.dumps([self.what, self.spec, contents], sort_keys=True).encode()).hexdigest()


class TrustStore(LocalRecords):
    def __init__(self, git: Git) -> None:
        super().__init__(git.common_dir, "trust")

    @staticmethod
    def revoke(git: Git) -> None:
        """Without reading the file, so that a damaged one can be cleared too."""
        Path(git.common_dir, "socratic-gate", "trust.json").unlink(missing_ok=True)

    def trusts(self, program: Program) -> bool:
        if program.digest() in self.records:
            return True
        # Up to 0.2, a record was of every path in `run`, and of nothing that a script imports.
        named = ProgramFiles(program.spec, False, lambda path: None)
        record = self.records.get(Program(program.what, program.spec, named, program.home, program.change).digest())
        return isinstance(record, dict) and "with_imports" not in record

    def add(self, program: Program) -> None:
        at = datetime.now(UTC).isoformat(timespec="seconds")
        self.records[program.digest()] = {"what": program.what, "files": program.paths, "at": at, "with_imports": True}
