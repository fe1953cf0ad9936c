"""Document formats: the fields at the head of a file, and where its body starts."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from socratic_gate.errors import TextError, nearest
from socratic_gate.syntax.decoding import require_unicode
from socratic_gate.syntax.formats.header import Header, as_data, broken, field_key
from socratic_gate.syntax.nodes import Node

__all__ = ["FORMATS", "Format", "Header", "body_of", "field_key", "read_header", "tree_of"]


class Format(NamedTuple):
    """A way to write a document's fields. `reader` names a module here, imported on first use.

    A reader defines `read(path, text) -> Header`, which never raises. It may also define:
    `guess(path, text) -> Header | None`, to claim a file by its content;
    `tree(text) -> Node | None`, if its values have types or places of their own;
    `body(text, header, movable) -> str`, if its fields lie within the body.
    """

    name: str
    description: str
    suffixes: tuple[str, ...]
    reader: str


# Formats are asked to guess in this order.
FORMATS: dict[str, Format] = {
    each.name: each
    for each in (
        Format("front-matter", "YAML between `---` lines, or TOML between `+++` lines", (), "front_matter"),
        Format("headers", "`Name: value` lines up to the first blank line, as in PEPs", (), "rfc822"),
        Format("yaml", "The whole file is a YAML mapping", (".yaml", ".yml"), "yaml_file"),
        Format("json", "The whole file is a JSON object", (".json",), "json_file"),
        Format("toml", "The whole file is a TOML table", (".toml",), "toml_file"),
        Format("vsm", "A header in `⟦ ⟧` that names the type, and `@key value` lines", (".vsm",), "vsm"),
        Format("inline", "`Status: value` lines, table rows and sections in the prose", (), "inline"),
    )
}
_BY_SUFFIX = {suffix: each.name for each in FORMATS.values() for suffix in each.suffixes}


@cache
def _reader(format: str) -> ModuleType:
    return import_module(f"{__name__}.{FORMATS[format].reader}")


def read_header(path: str, text: str, format: str | None) -> Header:
    """A document's fields, in the given format or a guessed one. Trouble is reported in `error`."""
    try:
        require_unicode(text)
    except TextError as problem:
        legible = text.translate(dict.fromkeys(range(0xD800, 0xE000), "\ufffd"))
        return _read(path, legible, format)._replace(error=as_data(problem))
    return _read(path, text, format)


def _read(path: str, text: str, format: str | None) -> Header:
    format = format or _BY_SUFFIX.get(path[path.rfind(".") :].lower())
    if format is None:
        for each in FORMATS.values():
            guess = None if each.suffixes else getattr(_reader(each.name), "guess", None)
            header: Header | None = guess(path, text) if guess else None
            if header:
                return header
        return Header("none", {}, 1, None, [], "")
    if format not in FORMATS:
        return broken("none", {}, 1, TextError(f'unknown format "{format}"', hint=nearest(format, FORMATS)))
    found: Header = _reader(format).read(path, text)
    return found


def body_of(text: str, header: Header, movable: Collection[str] = ()) -> str:
    """The text that is not fields. Its line N is line `header.body_line + N - 1` of the file.

    Fields that lie within the prose, and sections whose key is in `movable`, become blank lines.
    """
    if not header.body_line:
        return ""
    if header.format in FORMATS and (body := getattr(_reader(header.format), "body", None)):
        return str(body(text, header, movable))
    parts = text.split("\n", header.body_line - 1)
    return parts[-1] if len(parts) == header.body_line else ""


def tree_of(text: str, header: Header) -> Node:
    """The fields with the style and place of every value, which a `Header` is too small to keep."""
    if header.format in FORMATS and not header.error:
        tree = getattr(_reader(header.format), "tree", None)
        root: Node | None = tree(text) if tree else None
        if root is not None:
            return root

    def node(value: object, line: int, column: int) -> Node:
        if isinstance(value, list):
            return Node([node(item, line, column) for item in value], line, column)
        if isinstance(value, dict):
            return Node({name: node(item, line, column) for name, item in value.items()}, line, column)
        return Node(str(value), line, column)

    values = {name: node(value, line, column) for name, value, line, column in header.fields.values()}
    return Node(values, min((each.line for each in values.values()), default=1), 1)
