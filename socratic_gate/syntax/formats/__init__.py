"""Document formats: the fields at the head of a file, and where its body starts."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache
from importlib import import_module
from types import ModuleType

from socratic_gate.errors import TextError, nearest
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.decoding import require_unicode
from socratic_gate.syntax.formats.header import Header, Reading, as_problem, field_key, mapping_of

__all__ = ["FORMATS", "Format", "Header", "body_of", "field_key", "read_fields", "read_header"]


class Format(NamedTuple):
    """A way to write a document's fields. `reader` names a module here, imported on first use.

    Its `function` takes a path and a text, gives a `Reading`, and never raises. The module may also define:
    `guess(path, text) -> Reading | None`, to claim a file by its content;
    `skim(text) -> Header | None`, a quicker way to the header of an ordinary file;
    `body(path, text, first_line, movable) -> str`, if its fields lie within the body.
    """

    name: str
    description: str
    suffixes: tuple[str, ...]
    reader: str
    function: str = "read"


# Formats are asked to guess in this order.
FORMATS: dict[str, Format] = {
    each.name: each
    for each in (
        Format("front-matter", "YAML between `---` lines, or TOML between `+++` lines", (), "front_matter"),
        Format("headers", "`Name: value` lines up to the first blank line, as in PEPs", (), "rfc822"),
        Format("yaml", "The whole file is a YAML mapping", (".yaml", ".yml"), "whole_file", "read_yaml_file"),
        Format("json", "The whole file is a JSON object", (".json",), "whole_file", "read_json_file"),
        Format("toml", "The whole file is a TOML table", (".toml",), "whole_file", "read_toml_file"),
        Format("vsm", "A header in `⟦ ⟧` that names the type, and `@key value` lines", (".vsm",), "vsm"),
        Format("inline", "`Status: value` lines, a list or a table atop the prose, and sections", (), "inline"),
    )
}
_BY_SUFFIX = {suffix: each.name for each in FORMATS.values() for suffix in each.suffixes}
_STATUS_AS_A_NAME = r"(?m)status[*_` \t]*(?:[:|#]|$)"


@cache
def _reader(format: str) -> ModuleType:
    return import_module(f"{__name__}.{FORMATS[format].reader}")


def _by_suffix(path: str) -> str | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :].lower())


def read_header(path: str, text: str, format: str | None) -> Header:
    """The header that `read_fields` gives, without working out any place if there is a quicker way."""
    format = format or _by_suffix(path)
    # Front matter is the first format to guess, so no other could claim what it skims.
    if format in (None, "front-matter", "json", "headers") and not _unreadable(text):
        header: Header | None = _reader(format or "front-matter").skim(text)
        if header and (format or not _may_state_status(text, header)):
            return header
    return read_fields(path, text, format).header


def read_fields(path: str, text: str, format: str | None) -> Reading:
    """A document's fields, in the given format or a guessed one. Trouble is reported in the header's `error`."""
    if not (problem := _unreadable(text)):
        return _read(path, text, format)
    reading = _read(path, text.translate(dict.fromkeys(range(0xD800, 0xE000), "\ufffd")), format)
    reading.header = reading.header._replace(error=as_problem(problem))
    return reading


def is_all_prose(path: str, text: str) -> bool:
    """Whether any header that may be guessed is an inline one. That is far quicker to tell than if there is one."""
    return not (_by_suffix(path) or _reader("front-matter").split(text)[0] or _reader("headers").guess(path, text))


def _may_state_status(text: str, front: Header) -> bool:
    """Whether the page under front matter could give a status. Few do, and the others need not be parsed."""
    page = text.split("\n", front.body_line - 1)[-1].lower()
    return not front.error and "status" in page and re.search(_STATUS_AS_A_NAME, page) is not None


def _unreadable(text: str) -> TextError | None:
    try:
        require_unicode(text)
    except TextError as problem:
        return problem
    return None


def _read(path: str, text: str, format: str | None) -> Reading:
    format = format or _by_suffix(path)
    if format is None:
        for each in FORMATS.values():
            guess = None if each.suffixes else getattr(_reader(each.name), "guess", None)
            guessed: Reading | None = guess(path, text) if guess else None
            if guessed and each.name == "front-matter" and _may_state_status(text, guessed.header):
                guessed = _reader("inline").beside(path, text, guessed)
            if guessed:
                return guessed
        return Reading("none", mapping_of({}), 1)
    if format not in FORMATS:
        problem = TextError(f'unknown format "{format}"', hint=nearest(format, FORMATS))
        return Reading("none", mapping_of({}), 1, problem)
    found: Reading = getattr(_reader(format), FORMATS[format].function)(path, text)
    return found


def body_of(path: str, text: str, header: Header, movable: Collection[str] = ()) -> str:
    """The text that is not fields. Its line N is line `header.body_line + N - 1` of the file.

    Fields that lie within the prose, and sections whose key is in `movable`, become blank lines.
    """
    if not header.body_line:
        return ""
    if header.format in FORMATS and (body := getattr(_reader(header.format), "body", None)):
        return str(body(path, text, header.body_line, movable))
    parts = text.split("\n", header.body_line - 1)
    return parts[-1] if len(parts) == header.body_line else ""
