"""The policy's folder with changes that are not written yet. They are written whole or not at all."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import replace_file
from socratic_gate.evidence.git.repository import Git, for_system, to_bytes, to_text
from socratic_gate.policy.sources import FolderSource, is_policy_file
from socratic_gate.tools.sharing.remotes import CopiedFile

# By path from the repository root. None deletes the file.
Changes = Mapping[str, CopiedFile | None]


class Draft(FolderSource):
    def __init__(self, top: str, changes: Changes | None = None) -> None:
        self.changes = changes or {}
        super().__init__(top)
        self.bytecode = [path for path in self.listed if "/__pycache__/" in path]
        kept = set(self.listed).difference(self.bytecode)
        self.listed = sorted(path for path in {*kept, *self.changes} if self.changes.get(path, True))
        self.paths = sorted({*filter(is_policy_file, self.listed), *self.hidden})
        self._find_copies(self.home, self.listed)

    def read(self, path: str) -> bytes | None:
        if path not in self.changes:
            return super().read(path)
        content = self.changes[path]
        return content and content.data

    def changed(self, more: Changes) -> Draft:
        return Draft(self.top, {**self.changes, **more})

    def refuse_unstorable(self, git: Git) -> None:
        """A copy that git would store in part, or altered, would not match its hash in any other clone."""
        paths = [path for path, content in self.changes.items() if content]
        if ignored := set(paths).difference(self.without_ignored(paths)):
            hint = "make an exception in .gitignore"
            raise GateError(f"git ignores {min(ignored)}, so it would not be committed", hint)
        names = ("filter", "ident", "working-tree-encoding")
        copied = to_bytes("\0".join(path for path in paths if path in self.copied))
        rows = to_text(git.run("check-attr", "-z", "--stdin", *names, stdin=copied)).split("\0")
        for path, name, value in zip(rows[::3], rows[1::3], rows[2::3], strict=False):
            if value not in ("unspecified", "unset"):
                hint = f"add the line `{self.home}/packs/** -{name}` to .gitattributes"
                raise GateError(f"git would alter {path}, which has the attribute `{name}`", hint)

    def write(self) -> None:
        places = {path: os.path.realpath(os.path.join(self.top, for_system(path))) for path in self.changes}
        for path, place in places.items():
            if not place.startswith(os.path.join(self.top, "")):
                raise GateError(f"{path} is a link that leads out of the repository")
        done: list[tuple[str, bytes | None, int]] = []
        try:
            # Deletions go first, since a folder may take the name of a file.
            for path, content in sorted(self.changes.items(), key=lambda change: change[1] is not None):
                place = places[path]
                if content is None or path in self.copied:
                    # A link in a pack's copy is replaced, and what it leads to is left alone.
                    place = os.path.join(self.top, for_system(path))
                was = Path(place).read_bytes() if os.path.isfile(place) else None
                mode = 0o666 if was is None else os.stat(place).st_mode & 0o777
                done.append((place, was, mode))
                if content and path in self.copied:
                    mode = 0o777 if content.is_executable else 0o666
                self._put(place, content and content.data, mode)
        except BaseException:
            for place, was, mode in reversed(done):
                with suppress(OSError):
                    self._put(place, was, mode)
            raise

    def _put(self, place: str, data: bytes | None, mode: int) -> None:
        folder = os.path.dirname(place)
        if data is not None:
            os.makedirs(folder, exist_ok=True)
            replace_file(place, data, mode)
            return
        Path(place).unlink(missing_ok=True)
        with suppress(OSError):
            # The repository's own folder is never empty, so this stops there at the latest.
            os.removedirs(folder)

    def in_home(self, name: str) -> str:
        return posixpath.join(self.home, name)
