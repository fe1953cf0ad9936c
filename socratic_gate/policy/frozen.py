"""What freezing holds still: all of a document but its state, the date of that, and its links to other documents."""

from __future__ import annotations

import re
from collections.abc import Iterator

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.facts import Excerpt
from socratic_gate.policy.lifecycle import lifecycle_of, state_of
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.formats.header import FieldTexts, field_key
from socratic_gate.syntax.formats.inline.blocks import LINK_SECTIONS
from socratic_gate.syntax.formats.inline.page import Page
from socratic_gate.syntax.formats.inline.statuses import opening_status
from socratic_gate.syntax.formats.references import ANY_REFERENCE

# The words of names such as "Last updated" and "Superseded by".
_OF_DATES_AND_LINKS = (
    r"(?<![^_])(?:(?:decision_)?date|(?:last_?)?(?:updated?|mod|modified)|on|at|none"
    r"|super[sc]edes|replaces|amends|(?:super[sc]eded|replaced|amended)(?:_by)?|links?|related|see_also)(?![^_])"
)
_DATE = r"\d{4}-\d\d-\d\d(?![\w-])|\b(?:\d\d?\w{0,2} [A-Z][a-z]{2,8}|[A-Z][a-z]{2,8} \d\d?\w{0,2}),? \d{4}\b"
# With more words than "Is made obsolete by", a sentence says something besides its link.
_LONGEST_LABEL = 4


class _Held(NamedTuple):
    text: str
    line: Excerpt
    # It stands with the state or the links, where a move to another state may be explained.
    is_remark: bool = False


class _Version:
    def __init__(self, document: Document, states: set[str]) -> None:
        assert document.type is not None
        self.document, self.type, self.states = document, document.type, states
        self.state_key = lifecycle_of(document).key
        header = document.header
        self.fields: FieldTexts = {key: value for key, value in header.fields.items() if key not in header.prose}
        self.lines = list(self._lines()) if header.body_line else []

    def may_change(self, key: str) -> bool:
        field = self.type.fields.get(key)
        if key in (self.state_key, self.type.id_key) or (field and (field.refers_to or field.from_status)):
            return True
        return set(re.sub(_OF_DATES_AND_LINKS, "", key).split("_")) <= {"", self.state_key, *self.states}

    def _lines(self) -> Iterator[_Held]:
        document, header = self.document, self.document.header
        page = Page(document.path, document.text, header.body_line)
        is_inline = header.format == "inline"
        free: set[int] = set()
        remarks: set[int] = set()
        of_state: set[int] = set()
        for section in page.sections:
            if section.key in LINK_SECTIONS or (is_inline and section.key and self.may_change(section.key)):
                free.update(range(section.heading.start, section.heading.end))
                remarks.update(section.lines)
        in_header = set(page.header_lines if is_inline else ())
        of_fields: set[int] = set()
        for key, (name, value) in page.fields.items() if is_inline else ():
            own = set(range(value.line - 1, value.source.place(value.end)[0]))
            if key == self.state_key:
                of_state = own
            if own & in_header:
                of_fields |= own | {name.line - 1}
                self.fields.setdefault(key, value.text)
                if self.may_change(key):
                    free |= ({name.line - 1} | own) - of_state
        remarks |= {index for index in in_header - of_fields if "|" not in page.visible.lines[index]}
        for line in document.text.lines()[header.body_line - 1 :] if is_inline else document.body.lines():
            index = line.line - 1
            if index in of_state:
                # Once the state moves, all that was said of the old one may go with it.
                sentences = _sentences(line)[1:] if len(self.states) == 1 else []
            elif index in free or not line.strip():
                continue
            elif index in remarks:
                sentences = _sentences(line)
            elif index in in_header:
                # A table is laid out afresh when its status grows longer.
                yield from [_Held("".join(line.split()), line)] if re.search(r"\w", line) else []
                continue
            else:
                yield _Held(line, line)
                continue
            yield from (_Held(each, line, True) for each in sentences if self._says_more(each))

    def _says_more(self, sentence: str) -> bool:
        bare, links = re.subn(ANY_REFERENCE, " ", re.sub(_DATE, " ", sentence))
        words = re.findall(r"[^\W\d_]+", bare.lower())
        is_link = links and len(words) <= _LONGEST_LABEL
        return not (is_link or (opening_status(bare) and len(words) == 1) or self.may_change("_".join(words)))


def _sentences(line: str) -> list[str]:
    # A full stop between brackets is a part of a link.
    return [each.strip() for each in re.findall(r"(?:\[[^\[\]]*+\]|[^.]|\.(?=\S))++", line)]


def first_difference(old: Document, new: Document) -> tuple[str, Excerpt] | None:
    """The first thing that is held still and differs: its old text, and its new text and place."""
    if old.entry == new.entry:
        return None
    states = {field_key(state_of(each) or "") for each in (old, new)}
    before, after = _Version(old, states), _Version(new, states)
    waiting = before.lines[::-1]
    for now in after.lines:
        if waiting and waiting[-1].text == now.text:
            waiting.pop()
        elif not (now.is_remark and len(states) > 1):
            return str(waiting[-1].line) if waiting else "", now.line
    if waiting:
        return str(waiting[-1].line), new.text.at("", after.lines[-1].line.line if after.lines else 1)
    if old.error and old.header.body_line:
        # What a broken header meant cannot be told, and it must be possible to mend it.
        return None
    # Raises Unknown if the new header is broken.
    placed = new.fields
    for key in {**after.fields, **before.fields}:
        was = before.fields.get(key) or ""
        if was != (after.fields.get(key) or "") and not after.may_change(key):
            place = new.place(key) if key in placed else None
            shown = f"{old.header.names.get(key, key)}: {was}" if was else ""
            return shown, new.text.at("", 1) if place is None else place
    return None
