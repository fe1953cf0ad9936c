"""The result of reading a document, and the steps that every format's reader shares."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from socratic_gate.errors import TextError
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.nodes import MAX_DEPTH, Node, duplicate_field, values_too_deep
from socratic_gate.syntax.places import Source

# Words that open a remark in prose far more often than they name a field.
ASIDES = frozenset(("note", "nb", "warning", "caution", "important", "tip", "hint", "todo", "example", "see"))

# Dashes, or a word for nothing with perhaps a remark after it.
_NONE = (
    r"(?is)[-\u2013\u2014 ]*"
    r"|[*_`(]*(?:none|nothing|n/a|not applicable)(?: yet)?[*_`.)]*+(?:\s++[^\w\[&].*|(?<=\.)\s.*)?"
)

# A node's text, without its types and places. Null is empty text.
FieldText = str | list["FieldText"] | dict[str, "FieldText"]
FieldTexts = dict[str, FieldText]
# The name and the value of each field, by key, as a reader gathers them.
Pairs = dict[str, tuple[Node, Node]]


class HeaderMistake(NamedTuple):
    message: str
    line: int = 1
    column: int = 1
    hint: str = ""


class Header(NamedTuple):
    """A view of a document's fields that is small enough to cache, and survives a trip through JSON.

    `fields` maps each `field_key` to its value, in file order, and `names` to its name as written.
    `body_line` is the first line of the body, or 0 in a format that has none.
    With an `error`, `fields` holds what could be salvaged.
    `prose` lists the keys that came from headings and sections, which nobody wrote as fields.
    `kind` is the type that the file declares for itself, in a format that has a way to.
    """

    format: str
    fields: FieldTexts
    names: dict[str, str]
    body_line: int
    error: HeaderMistake | None = None
    prose: list[str] = []
    kind: str = ""

    def restored(self) -> Header:
        """After a trip through JSON, which makes a list of the error."""
        return self._replace(error=HeaderMistake(*self.error)) if self.error else self


def no_header(error: HeaderMistake | None = None) -> Header:
    return Header("none", {}, {}, 1, error)


class Reading:
    """A document's fields as one mapping, `root`, and the header that is a view of it.

    Raises a TextError for a root that is no mapping, names a field twice, or is too deep.
    """

    def __init__(
        self,
        format: str,
        root: Node | None,
        body_line: int,
        error: TextError | None = None,
        prose: Iterable[str] = (),
        kind: str = "",
    ) -> None:
        if root is None or not isinstance(root.value, dict):
            found = "nothing" if root is None else "a list" if isinstance(root.value, list) else "a single value"
            place = root.place if root else (1, 1)
            raise TextError(f"expected a mapping of field names to values, but found {found}", *place)
        fields: FieldTexts = {}
        names: dict[str, str] = {}
        for name, node in root.value.items():
            key = field_key(name)
            if key in fields:
                raise duplicate_field(names[key], root.keys[names[key]][0], name, *root.keys[name])
            fields[key], names[key] = value_of(node), name
        self.root = root
        self.header = Header(format, fields, names, body_line, as_problem(error) if error else None, list(prose), kind)


@lru_cache(maxsize=4096)
def field_key(name: str) -> str:
    """What all spellings of a field's name share, whatever their letter case and `-`, `_` or space."""
    return name.casefold().replace("-", "_").replace(" ", "_")


def means_none(text: str) -> bool:
    """Whether a field that names other documents was filled in to say that there are none."""
    return re.fullmatch(_NONE, text) is not None


def as_problem(error: TextError) -> HeaderMistake:
    return HeaderMistake(error.message, error.line, error.column, error.hint)


def value_of(node: Node, depth: int = 1) -> FieldText:
    value = node.value
    if isinstance(value, str):
        return "" if node.is_null else value
    if depth > MAX_DEPTH:
        raise values_too_deep(*node.place)
    if isinstance(value, list):
        return [value_of(item, depth + 1) for item in value]
    return {name: value_of(item, depth + 1) for name, item in value.items()}


def mapping_of(pairs: Pairs) -> Node:
    """The fields of a format that has no brackets around them. It runs from the first name to the last value."""
    nodes = [node for pair in pairs.values() for node in pair] or [Node.bare(Source(""), 0, 0)]
    span = min(node.start for node in nodes), max(node.end for node in nodes)
    root = Node.read({name.text: value for name, value in pairs.values()}, nodes[0].source, *span, "bare")
    root.key_nodes = {name.text: name for name, _ in pairs.values()}
    return root


def first_line(text: str) -> tuple[str, int, int]:
    """The first line that is not blank, its offset and its number, without splitting the rest."""
    start = 0
    if text[:1].isspace():
        start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    end = text.find("\n", start)
    line = text[start:] if end < 0 else text[start:end]
    return line, start, text.count("\n", 0, start) + 1 if start else 1
