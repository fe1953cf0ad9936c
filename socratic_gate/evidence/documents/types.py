"""A document type and its fields, as a policy declares them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from socratic_gate.errors import TextError
from socratic_gate.evidence.git.objects import SUBMODULE, Entry
from socratic_gate.structs import Struct, lazy
from socratic_gate.syntax.formats import field_key
from socratic_gate.syntax.formats.header import FieldText
from socratic_gate.syntax.globs import Globs, compile_globs
from socratic_gate.syntax.nodes import Node, decimal
from socratic_gate.syntax.places import Source
from socratic_gate.syntax.regex import compile_regex

if TYPE_CHECKING:
    from socratic_gate.syntax.schemas.bundle import Bundle


def _matching(pattern: str, expected: str, convert: Callable[[str], object] = str) -> Callable[[str, Field], object]:
    def read(text: str, field: Field) -> object:
        if not re.fullmatch(pattern, text):
            raise TextError(f"it is not {expected}")
        return convert(text)

    return read


def to_number(text: str) -> int | float:
    if (number := decimal(text)) is not None:
        return number
    advice = ": write it with a decimal point and no separators" if re.fullmatch("[0-9,. ]+", text) else ""
    raise TextError(f"it is not a number{advice}")


def _date(text: str, field: Field) -> object:
    from socratic_gate.syntax.dates import parse_date

    return parse_date(text, field.date_format)


class FieldType(Struct):
    read: Callable[[str, Field], object]
    # Completes "set it to ...".
    wanted: str


FIELD_TYPES = {
    "text": FieldType(lambda text, field: text, "a single value"),
    "integer": FieldType(_matching(r"[+-]?[0-9]{1,100}", "a whole number", int), "a whole number"),
    "number": FieldType(lambda text, field: to_number(text), "a number"),
    "boolean": FieldType(
        _matching("(?i)true|false", "true or false", lambda text: text.lower() == "true"), "true or false"
    ),
    "date": FieldType(_date, "a real date"),
    "url": FieldType(_matching(r"[A-Za-z][A-Za-z0-9+.-]*://[^\s/?#]\S*", "a URL"), "a URL"),
    "email": FieldType(_matching(r"[^\s@<>,]+@[^\s@<>,.]+(\.[^\s@<>,.]+)+", "an email address"), "an email address"),
}


class BadValue(Exception):
    def __init__(self, text: str, reason: str, index: int | None = None) -> None:
        self.text = text
        self.reason = reason
        # The index of the item at fault, among those that are not blank.
        self.index = index


class Field(Struct, kw_only=True):
    name: str
    # Its keys as the policy writes them, without defaults.
    written: Mapping[str, object]
    required: bool = False
    type: str = "text"
    is_list: bool = False
    split: str = ""
    extract: str = ""
    from_path: str = ""
    from_text: str = ""
    from_status: Sequence[str] = ()
    synonyms: Mapping[str, str] = {}
    one_of: Sequence[str] = ()
    pattern: str = ""
    min_length: int = 0
    max_length: int = 0
    date_format: Sequence[str] = ()
    ignore_case: bool = False
    refers_to: str = ""
    # Under `ignore_case`: how the policy spells the allowed values and the states.
    spellings: Sequence[str] = ()
    # Whether it is only named as the id or the state, and not under `fields`.
    is_implicit: bool = False

    @staticmethod
    def from_keys(name: str, keys: Mapping[str, Any]) -> Field:
        """`keys` are a field's, as a policy writes them."""
        given = {"is_list" if key == "list" else key: value for key, value in keys.items()}
        spellings = keys.get("one_of", []) if keys.get("ignore_case") else []
        return Field(name=name, written=dict(keys), spellings=spellings, **given)

    @lazy
    def key(self) -> str:
        return field_key(self.name)

    @lazy
    def is_free(self) -> bool:
        """A field that is only named, or only required, may hold a list or a mapping."""
        return not self.is_implicit and self.written.keys() <= {"required"}

    @lazy
    def is_typed(self) -> bool:
        return self.is_list or "type" in self.written

    @lazy
    def takes_text_as_is(self) -> bool:
        return self.type == "text" and not (self.is_list or self.extract or self.ignore_case or self.synonyms)

    @lazy
    def takes_list_as_is(self) -> bool:
        return self.written.keys() <= {"list", "required"}

    @lazy
    def _meanings(self) -> dict[str, str]:
        return {self.key_of(word): meant for word, meant in self.synonyms.items()}

    @lazy
    def _spellings(self) -> dict[str, str]:
        return {word.casefold(): word for word in self.spellings}

    def texts(self, raw: object) -> list[str]:
        """The items as text: cut apart and extracted, but not yet converted."""
        if isinstance(raw, str) and not self.is_list and not self.extract:
            return [text] if (text := raw.strip()) else []
        items: Sequence[object]
        if isinstance(raw, str) and not self.is_list:
            items = [raw]
        elif isinstance(raw, str):
            items = compile_regex(self.split).split(raw) if self.split else raw.split(",")
        elif isinstance(raw, list) and self.is_list:
            items = raw
        else:
            shape = "a list" if isinstance(raw, list) else "a mapping"
            raise BadValue("", f"it is {shape}, not {'a list' if self.is_list else 'a single value'}")
        texts: list[str] = []
        for item in items:
            if not isinstance(item, str):
                raise BadValue("", "its items are not single values", len(texts))
            if item := item.strip():
                texts.append(self._extracted(item, self.extract, len(texts)) if self.extract else item)
        return texts

    def found_in(self, path: str, read: Callable[[], str]) -> FieldText | None:
        """The field as a header would hold it, if the file's path or text gives it."""
        found: list[FieldText] = [value for _, _, value in _captures(self.from_path, path)]
        if not found and self.from_text:
            found = [value for _, _, value in _captures(self.from_text, read())]
        if not found:
            return None
        return found if self.is_list else found[0]

    def node_in(self, path: str, source: Source) -> Node | None:
        """What `found_in` gives, in its place. None if the path gives it."""
        spans = [] if _captures(self.from_path, path) else _captures(self.from_text, source.text)
        found = [Node.bare(source, start, end) for start, end, _ in (spans if self.is_list else spans[:1])]
        if not found:
            return None
        return Node.read(found, source, found[0].start, found[-1].end) if self.is_list else found[0]

    def has_no_items(self, raw: object) -> bool:
        """Whether a list holds only separators and blanks."""
        if isinstance(raw, list):
            return all(isinstance(item, str) and not item.strip() for item in raw)
        try:
            return not self.texts(raw)
        except BadValue:
            return False

    def meaning_of(self, text: str) -> str:
        return self._meanings.get(self.key_of(text), text) if self.synonyms else text

    def convert(self, text: str) -> object:
        text = self.meaning_of(text)
        if self.spellings:
            text = self._spellings.get(text.casefold(), text)
        if self.type == "text":
            return text
        try:
            return FIELD_TYPES[self.type].read(text, self)
        except TextError as problem:
            raise BadValue(text, str(problem)) from None

    def value(self, raw: object) -> object:
        if self.is_free:
            return raw
        if not self.is_list:
            return self.convert(self.texts(raw)[0])
        if self.takes_list_as_is and isinstance(raw, list):
            return [item for item in raw if item != ""]
        return [self.convert(text) for text in self.texts(raw)]

    def identity(self, value: object) -> str | None:
        """The key under which a value names a document by this field, or None if it cannot."""
        if isinstance(value, list | dict):
            return None
        text = str(value).strip()
        try:
            converted = self.convert(self._extracted(text, self.extract) if self.extract else text)
        except BadValue:
            try:
                converted = self.convert(text)
            except BadValue:
                return None
        return self.key_of(converted)

    def key_of(self, value: object) -> str:
        return str(value).casefold() if self.ignore_case else str(value)

    @staticmethod
    def _extracted(text: str, pattern: str, index: int | None = None) -> str:
        for _, _, found in compile_regex(pattern).find(text):
            return found
        raise BadValue(text, f"it has no part that matches {pattern}", index)


def _captures(pattern: str, text: str) -> list[tuple[int, int, str]]:
    return list(compile_regex(pattern).captures(text)) if pattern else []


class Lifecycle(Struct):
    field: str
    # None where the policy allows any.
    start: list[str] | None
    moves: dict[str, list[str]] | None
    frozen: Sequence[str]
    # The values that the field allows; empty if it allows any.
    options: Sequence[str] = ()

    @lazy
    def key(self) -> str:
        return field_key(self.field)

    @lazy
    def known_states(self) -> list[str]:
        moved = [state for was, targets in (self.moves or {}).items() for state in (was, *targets)]
        return list(dict.fromkeys([*(self.start or ()), *self.options, *moved, *self.frozen]))

    def is_mistaken(self, state: str) -> bool:
        """Whether the policy does not know the state. It is probably misspelt, so it may move to any other."""
        return bool(self.options) and state not in self.known_states

    def open_moves(self, state: str | None) -> list[str] | None:
        """Where a document may go from a state; from None, where it may start. None if it may go anywhere."""
        if state is None:
            return self.start
        return None if self.moves is None or self.is_mistaken(state) else self.moves.get(state, [])

    def allows(self, was: str | None, now: str | None) -> bool:
        options = self.open_moves(was)
        return was == now or options is None or now in options


class DocumentType(Struct, kw_only=True):
    name: str
    paths: Sequence[str]
    # By `field_key`.
    fields: Mapping[str, Field] = {}
    format: str | None = None
    id_key: str | None = None
    closed: bool = False
    lifecycle: Lifecycle | None = None
    # A JSON Schema, with every file that it refers to.
    schema: Bundle | None = None

    @lazy
    def globs(self) -> Globs:
        return compile_globs(tuple(self.paths))

    @lazy
    def id(self) -> Field | None:
        return None if self.id_key is None else self.fields[self.id_key]

    @lazy
    def derived(self) -> list[Field]:
        return [field for field in self.fields.values() if field.from_path or field.from_text or field.from_status]

    @lazy
    def needs_header(self) -> bool:
        return self.schema is not None or any(field.required for field in self.fields.values())

    def holds(self, path: str, entry: Entry | None) -> bool:
        return entry is not None and entry[0] != SUBMODULE and self.globs.match(path)
