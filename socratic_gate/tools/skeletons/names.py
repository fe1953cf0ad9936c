"""The next free id of a document type, and what a new document of it might be called."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.library import DocumentSet
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.syntax.examples import name_matching

_NUMBERED = re.compile(r"(\D*)([0-9]{1,18})")
_DATED = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class Series:
    """The documents of one type. `versions` starts with the working tree's, and an id in any of them is taken."""

    def __init__(self, type: DocumentType, versions: Sequence[DocumentSet], folder: str) -> None:
        self.type = type
        self.folder = folder
        taken = {identity for each in versions for identity in each.identities()} if type.id else set()
        numbered = {identity: int(found[2]) for identity in taken if (found := _NUMBERED.fullmatch(identity))}
        documents = versions[0].all()
        near = [each for each in documents if each.path.startswith(folder)] or documents
        # The latest document, whose name and layout a new one follows.
        self.model: Document | None = max(
            near, key=lambda each: (numbered.get(each.identity or "", -1) if numbered else 0, each.path), default=None
        )
        # None where documents have no id, or have names for ids.
        self.number = max(numbered.values(), default=0) + 1 if type.id and (numbered or not taken) else None
        self._last = numbered.get(self.model.identity or "") if self.model and numbered else None
        self._numbers = set(numbered.values())

    def is_free(self, number: int) -> bool:
        return number not in self._numbers

    def id_for(self, number: int) -> str:
        """As the model writes its own."""
        field = self.type.id
        if field is None or self.model is None or self._last is None:
            return str(number).zfill(4 if field and field.from_path else 0)
        written = str(self.model.written.get(field.key, ""))
        if (digits := _digits_of(self._last, written)) is None:
            return str(number)
        padded = str(number).zfill(len(digits[0]))
        is_from_the_header = field.key in self.model.header.fields
        return written[: digits.start()] + padded + written[digits.end() :] if is_from_the_header else padded

    def paths(self, today: date) -> Iterator[str]:
        """Those that the type would hold, the likeliest first."""
        number = str(self.number or 1)
        stems = [f"{number:0>4}-title", f"{number:0>4}", "title"] if self.number else ["title", f"{today}-title"]
        names = [*self._like_the_model(today), *names_for(self.type.paths, number, stems)]
        return (path for name in dict.fromkeys(names) if self.type.globs.match(path := self.folder + name))

    def _like_the_model(self, today: date) -> Iterator[str]:
        if self.model is None:
            return
        path = self.model.path
        name = path.removeprefix(self.folder) if path.startswith(self.folder) else posixpath.basename(path)
        # A document may have a folder to itself. One that is filed deeper than that is no guide to this folder.
        first, slash, rest = name.partition("/")
        stem, suffix = (first, slash + rest) if slash else posixpath.splitext(first)
        if found := _DATED.search(stem):
            mark = str(today)
        elif self._last is not None and (found := _digits_of(self._last, stem)):
            mark = str(self.number).zfill(len(found[0]))
        else:
            return
        tail = stem[found.end() :]
        yield stem[: found.start()] + mark + (tail and f"{tail[0]}title") + suffix


def _digits_of(number: int, text: str) -> re.Match[str] | None:
    return re.search(f"(?<![0-9])0*{number}(?![0-9])", text)


def names_for(globs: Iterable[str], number: str = "1", stems: Sequence[str] = ("title",)) -> Iterator[str]:
    for glob in globs:
        for stem in () if glob.startswith("!") else stems:
            name = name_matching(glob, number, stem)
            yield name if "." in name or name != stem else f"{name}.md"
