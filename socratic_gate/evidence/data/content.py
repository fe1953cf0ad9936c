"""A file or a text, read as data."""

from __future__ import annotations

import re

from socratic_gate.errors import TextError
from socratic_gate.evidence.data.addresses import Address, Origin
from socratic_gate.evidence.data.values import List, wrap
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.git.objects import LINK, SUBMODULE
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import lazy
from socratic_gate.syntax.data.formats import DataReader, reader_for
from socratic_gate.syntax.places import Source

# Rules may read a file many times, so the latest files stay parsed, within these limits.
_HELD_CHARACTERS = 16_000_000
_HELD_FILES = 1000


class ParsedData:
    """`label` names the text in a sentence, and `about` is as for an Unknown."""

    def __init__(self, text: Excerpt, read: DataReader, label: str, about: tuple[str, str] | None = None) -> None:
        self._text, self._label, self._about = text, label, about
        self.size = len(text)
        self._origin: Origin | TextError
        try:
            self._origin = Origin(text, read(str(text)), label)
        except TextError as problem:
            self._origin = problem.with_traceback(None)

    @lazy
    def documents(self) -> List:
        if isinstance(self._origin, TextError):
            raise unreadable_data(self._origin, self._text, self._label, self._about)
        documents = wrap(self._origin.parsed.values, Address(self._origin, ()))
        assert isinstance(documents, List)
        return documents

    def only_document(self, remedy: str) -> object:
        """Unknown if there is none, or if there are several. `remedy` says what to do about several."""
        documents = self.documents
        if len(documents) > 1:
            says = f"holds several documents, not one: {remedy}"
            several = documents.address.unknown("invalid", says, remedy, documents.address_of(1).place)
            several.unread = self._text
            raise several
        if not documents or documents[0] is None:
            raise documents.unknown("absent", "holds no data")
        return documents[0]


def unreadable_data(problem: TextError, text: Excerpt, label: str, about: tuple[str, str] | None) -> Unknown:
    def place() -> Excerpt:
        start = min(Source(text).offset(min(problem.line, text.count("\n") + 1)) + problem.column - 1, len(text))
        return text.parts([(start, min(start + 1, len(text)), text[start : start + 1])])[0].settled()

    message, remedy = problem.message, problem.hint or f"mend {label}"
    if text.is_whole and text.path and _is_template(text, problem.line):
        left_out = "**/templates/**" if "templates" in text.path.split("/")[:-1] else text.path
        message = "it is a template, which is data only once it is rendered"
        remedy = f'leave it out of the rule, with "!{left_out}" in `paths`'
    reason = f"{label} cannot be read at line {problem.line}: {message}"
    gist = re.sub(r"\blines? \d+( and \d+)?", "a line", reason)
    return Unknown("invalid", reason, about, remedy, place, gist, text)


def _is_template(text: str, line: int) -> bool:
    """Whether Helm's or Jinja's marks are on the line that cannot be read, or stand unquoted for a value above it."""
    *above, own = text.split("\n", line)[:line]
    mark = r"(?<!\$)\{[{%][-\s.$\w]"
    return bool(re.search(mark, own) or re.search(rf"(?m)(?:^|[:-] ) *+{mark}", "\n".join(above[-20:])))


class _RecentContents:
    def __init__(self) -> None:
        self.contents: dict[tuple[str, str, bool], ParsedData] = {}
        self.size = 0

    def add(self, key: tuple[str, str, bool], content: ParsedData) -> None:
        while self.contents and (self.size > _HELD_CHARACTERS or len(self.contents) >= _HELD_FILES):
            self.size -= self.contents.pop(next(iter(self.contents))).size
        self.contents[key] = content
        self.size += content.size


def content_of(version: Document) -> ParsedData:
    path, entry = version.path, version.entry
    if entry is None:
        state = "new, so it has no old" if version.is_old else "deleted, so it has no"
        raise Unknown("absent", f"{path} is {state} data")
    label = f"the old version of {path}" if version.is_old else path
    if entry[0] in (LINK, SUBMODULE):
        reason = f"{label} is a {'symbolic link' if entry[0] == LINK else 'submodule'}, not data"
        raise Unknown("invalid", reason, unread=entry[1])
    held = version.objects.memo.once(_RecentContents, _RecentContents)
    key = path, entry[1], version.is_old
    if key not in held.contents:
        read = reader_for(path)
        if read is None:
            remedy = "leave the file out of this rule, or name its format with parse(file.text, FORMAT)"
            reason = f"{label} is not in a data format that its name shows"
            raise Unknown("invalid", reason, None, remedy, unread=entry[1])
        held.add(key, ParsedData(version.text, read, label, (path, "")))
    return held.contents[key]
