"""Which files import one another in a circle."""

from __future__ import annotations

from collections.abc import Iterator

from socratic_gate.evidence.code.reading import code_file, import_target
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.syntax.code.parsing import language_of

_LANGUAGES = ("python", "javascript", "typescript", "tsx")


class ImportGraph:
    """It is walked only as far as it is asked about. A file or an import that cannot be read leads nowhere."""

    def __init__(self, library: Library, files: Snapshot) -> None:
        self._library = library
        self._files = files
        self._targets: dict[str, list[str]] = {}
        # Files have the same number if each leads to the other.
        self._groups: dict[str, int] = {}
        self._unread: set[str] = set()

    def may_be_in_a_cycle(self, path: str) -> bool:
        self._group_from(path)
        group = self._groups[path]
        return path in self._unread or any(self._groups[target] == group for target in self._targets_of(path))

    def way_back(self, start: str, goal: str) -> list[str]:
        """The shortest chain of imports, with both its ends. Empty if there is none that closes a circle."""
        if self._groups.get(start) != self._groups[goal]:
            return []
        came_from, reached = {start: ""}, [start]
        for path in reached:
            if path == goal:
                chain = [goal]
                while earlier := came_from[chain[-1]]:
                    chain.append(earlier)
                return chain[::-1]
            for target in self._targets_of(path):
                if target not in came_from and self._groups[target] == self._groups[goal]:
                    came_from[target] = path
                    reached.append(target)
        return []

    def _group_from(self, first: str) -> None:
        """Gabow's search for strongly connected components, without recursion."""
        order: dict[str, int] = {}
        ungrouped: list[str] = []
        boundaries: list[int] = []
        trail: list[tuple[str, Iterator[str]]] = [("", iter([first]))]
        while trail:
            path, targets = trail[-1]
            target = next((each for each in targets if each not in self._groups), None)
            if target is None:
                trail.pop()
                if trail and boundaries[-1] == order[path]:
                    start = boundaries.pop()
                    self._groups |= dict.fromkeys(ungrouped[start:], len(self._groups))
                    del ungrouped[start:]
            elif target in order:
                while boundaries[-1] > order[target]:
                    boundaries.pop()
            else:
                order[target] = len(ungrouped)
                boundaries.append(len(ungrouped))
                ungrouped.append(target)
                trail.append((target, iter(self._targets_of(target))))

    def _targets_of(self, path: str) -> list[str]:
        if path not in self._targets:
            found = (self.target_of(path, module, name) for module, name in self._imports_in(path))
            self._targets[path] = [each for each in dict.fromkeys(found) if each and each != path]
        return self._targets[path]

    def target_of(self, path: str, module: str, name: str) -> str:
        found = import_target(path, module, name, self._files)
        return found if isinstance(found, str) else ""

    def _imports_in(self, path: str) -> list[list[str]]:
        """The module and the name of each. They are cached, so that a commit parses only what it changes."""
        if language_of(path) not in _LANGUAGES:
            self._unread.add(path)
            return []
        version, stored = Document.untyped(self._files, path), self._library.by_blob("imports")
        imports: list[list[str]] | None = stored.get(version.cache_key)
        if imports is None:
            try:
                found = code_file(version).imports
            except Unknown:
                self._unread.add(path)
                return []
            imports = [[each.module, each.name] for each in found if not each.is_type_only]
            stored.add(version.cache_key, imports)
        return imports
