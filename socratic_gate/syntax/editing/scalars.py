"""Writing one value as its file's format would have it, and in the quotes that it had."""

from __future__ import annotations

import re
from bisect import bisect_right

from socratic_gate.syntax import config
from socratic_gate.syntax.data import formats
from socratic_gate.syntax.data.writers import is_plain_yaml, json_value, toml_key, toml_value, yaml_value
from socratic_gate.syntax.editing.splices import Splice
from socratic_gate.syntax.formats.front_matter import split
from socratic_gate.syntax.nodes import Node

# The formats whose values have types. In any other, a value is text as it stands.
TYPED = ("yaml", "json", "toml", "hcl")

_SYNTAX_OF = {"yaml": "yaml", "toml": "toml", "jsonc": "json", "jsonl": "json"}
_ANCHOR = re.compile(r"(?:[&!]\S*\s*)*").match
_XML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", '"': "&quot;", "'": "&apos;"})


class BareValue(str):
    """A number or a boolean, as it is to be written."""


class DateText(str):
    """A date, which YAML takes with no quotes."""


def syntax_of_data(path: str, text: str) -> str:
    format = formats.format_of(path)
    if format == "front-matter":
        return _of_front_matter(text)
    if format in _SYNTAX_OF:
        return _SYNTAX_OF[format]
    plain = config.reader_for(path)
    if plain is None:
        return "json" if text.lstrip().startswith(("{", "[", "/")) else "yaml"
    return next((name for name, read in config.READERS.items() if read is plain), "ini")


def syntax_of_field(header_format: str, text: str, offset: int) -> str:
    """For the field at this offset. A header in the prose may stand under front matter."""
    _, _, closing = split(text)
    if header_format in ("front-matter", "inline") and offset < closing:
        return _of_front_matter(text)
    return header_format


def _of_front_matter(text: str) -> str:
    return "toml" if split(text)[0] == "+++" else "yaml"


def as_field_value(text: str, is_typed: bool) -> str:
    """A field's text. If the field or its present value is a number or a boolean, it needs no quotes."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return DateText(text)
    return BareValue(text) if is_typed and re.fullmatch(r"true|false|-?(0|[1-9]\d*)(\.\d+)?", text) else text


def written(value: str, syntax: str, quote: str = "") -> str | None:
    """None if the format has no way to hold it. `quote` is the one to keep, if that can be done."""
    if isinstance(value, BareValue):
        return str(value)
    if syntax == "yaml":
        return str(value) if isinstance(value, DateText) and not quote else yaml_value(value, quote)
    if syntax == "hcl":
        return json_value(value).replace("${", "$${").replace("%{", "%%{")
    if syntax == "dockerfile":
        return quote + value + quote if re.fullmatch(r"[^\s\"'\\`]+", value) else None
    if syntax in TYPED:
        return toml_value(value, quote) if syntax == "toml" else json_value(value)
    if syntax == "xml":
        return quote + value.translate(_XML_ESCAPES) + quote
    if syntax == "dotenv" and not quote and re.search(r"[\s#]", value):
        quote = '"'
    if not value.isprintable() or value != value.strip() or (quote and re.search(rf"[{quote}\\]", value)):
        return None
    if syntax == "ini" and not quote and re.search(r"(^|\s)[#;]", value):
        return None
    return quote + (value.replace("\\", "\\\\") if syntax == "properties" else value) + quote


def written_key(name: str, syntax: str, quote: str = "") -> str | None:
    if syntax == "hcl" and not quote and re.fullmatch(r"[A-Za-z_][\w-]*", name):
        return name
    if syntax == "toml":
        return toml_key(name, quote)
    return written(name, syntax, quote) if syntax in TYPED or re.fullmatch(r"[^=:\n]+", name) else None


def quote_of(node: Node) -> str:
    text = node.written
    return text[-1] if len(text) > 1 and text[-1] in "\"'" and text != node.text else ""


def replacing(node: Node, value: str, syntax: str) -> Splice | None:
    """Sets a whole scalar. Its anchor and tag stay."""
    if not isinstance(node.value, str) or node.kind == "expression":
        return None
    source, start, quote = node.source.text, node.start, quote_of(node)
    # Such as an image that an ARG fills in, or `NAME="value"`.
    if syntax == "dockerfile" and node.written != quote + node.text + quote:
        return None
    if syntax == "yaml" and (anchor := _ANCHOR(node.written)):
        start += anchor.end()
    if node.style == "block" and node.text.strip() and value.isprintable() and value.strip() == value != "":
        return respelling(node.cut(0, len(node.text.rstrip())), value)
    if start == node.end and syntax == "xml":
        return None
    text = written(value, syntax, quote)
    if text is None:
        return None
    if start == node.end and syntax in ("yaml", "headers", "inline", "vsm") and source[start - 1 : start] != " ":
        text = f" {text}"
    return Splice(start, node.end, text)


def replacing_part(node: Node, start: int, length: int, value: str, syntax: str) -> Splice | None:
    """Replaces `length` characters of a scalar's text, the first of which is written at `start`.

    The value is escaped for the scalar's quotes. If they cannot hold it, the whole scalar is written anew.
    """
    first = bisect_right(range(len(node.text)), start, key=lambda at: node.trace.cut(at, at + 1).start) - 1
    part, quote = node.cut(first, first + length), quote_of(node)
    whole = node.text[:first] + value + node.text[first + length :]
    if syntax == "xml":
        return respelling(part, value.translate(_XML_ESCAPES))
    if syntax not in TYPED:
        # With no quotes, space at either end is lost, and a comment may start.
        if re.search(rf"[{quote}\\]" if quote else r"^\s|\s$|[#;]", value):
            return replacing(node, whole, syntax)
        escaped = value.replace("\\", "\\\\") if syntax == "properties" else value
        return respelling(part, escaped) if value.isprintable() else None
    if quote:
        quoted = written(str(value), syntax, quote) or ""
        if quoted.startswith(quote):
            return respelling(part, quoted[1:-1])
    elif node.style == "block":
        return respelling(part, value) if value.isprintable() else None
    elif syntax == "yaml" and is_plain_yaml(whole, may_be_in_brackets=is_plain_yaml(node.text)):
        return respelling(part, value)
    return replacing(node, as_field_value(whole, node.kind != "text"), syntax)


def scalar_at(node: Node, offset: int) -> Node | None:
    """The key or value under a node whose text is written at this offset."""
    if isinstance(node.value, str):
        return node if node.start <= offset < node.end else None
    inner = [*node.key_nodes.values(), *node.value.values()] if isinstance(node.value, dict) else node.value
    return next(filter(None, (scalar_at(each, offset) for each in inner)), None)


def respelling(node: Node, text: str) -> Splice:
    """Replaces a scalar's text, or a part of one, within whatever quotes or markup stand around it."""
    return Splice(node.trace.start, node.trace.end, text)
