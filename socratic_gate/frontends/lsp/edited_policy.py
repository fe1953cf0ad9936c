"""The policy as its author is editing it, unsaved changes included."""

from __future__ import annotations

from collections.abc import Mapping

from socratic_gate.errors import PolicyError
from socratic_gate.policy.load.files import TooOld
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.model import Policy
from socratic_gate.policy.sources import FOLDERS, FolderSource, is_policy_file


class _EditedSource(FolderSource):
    def __init__(self, top: str, buffers: Mapping[str, bytes]) -> None:
        super().__init__(top)
        self.buffers = buffers
        # Every file that was asked for, with the answer.
        self.seen: dict[str, bytes | None] = {}
        known = sorted({*self.paths, *filter(is_policy_file, buffers)})
        by_folder = ([path for path in known if path.partition("/")[0] == folder] for folder in FOLDERS)
        self.paths = next(filter(None, by_folder), [])

    def read(self, path: str) -> bytes | None:
        self.seen[path] = self.buffers[path] if path in self.buffers else super().read(path)
        return self.seen[path]


class EditedPolicy:
    """It is compiled again only when one of its files changes, and is never put in the cache on disk."""

    def __init__(self, top: str) -> None:
        self.top = top
        # None if there is none, or if it has mistakes.
        self.policy: Policy | None = None
        self.last_to_load: Policy | None = None
        self.mistakes: list[PolicyError] = []
        # The policy's own files, and every file that it was made from.
        self.paths: list[str] = []
        self.made_from: Mapping[str, bytes | None] = {}

    def update(self, buffers: Mapping[str, bytes]) -> None:
        source = _EditedSource(self.top, buffers)
        if source.paths == self.paths and all(source.read(path) == was for path, was in self.made_from.items()):
            return
        source.seen.clear()
        try:
            self.policy, self.mistakes = load_policy(source) if source.paths else None, []
        except TooOld as too_old:
            self.policy, self.mistakes = None, [too_old.placed]
        except PolicyError as first:
            self.policy = None
            self.mistakes = [each for each in (first, *first.others) if isinstance(each, PolicyError)]
        self.last_to_load = self.policy or self.last_to_load
        self.paths, self.made_from = source.paths, source.seen
