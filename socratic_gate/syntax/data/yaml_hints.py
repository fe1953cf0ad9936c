"""Shows how to write an expression or a glob that YAML took for its own syntax."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

_IsReadable = Callable[[str], bool]

_KEY = r"""(?:[\w$][\w .*/$-]*|"[^"]*"|'[^']*'):(?: +|$)"""
_DOUBLE_QUOTED = r'"((?:[^"\\]|\\.)*)"'
# A longer rewrite would not be read.
_LONGEST = 2000
_MOST_LINES = 20
_DEEPEST_FLOW = 4


def open_quote(text: str) -> str:
    """The quote of a string that is still open at the end of `text`, or nothing."""
    if '"' not in text and "'" not in text:
        return ""
    *_, (_, _, quote) = _scan(text + " ")
    return quote


def _scan(text: str) -> Iterator[tuple[int, str, str]]:
    """Each index and character, with the quote of the string that is open after it."""
    quote, escaped = "", False
    for index, char in enumerate(text):
        if escaped:
            escaped = False
        elif quote:
            escaped = char == "\\"
            quote = "" if char == quote else quote
        elif char in "\"'":
            # After a letter this is an apostrophe, unless that letter is the r of a raw string.
            before = text[max(index - 2, 0) : index].removesuffix("r")
            quote = "" if before[-1:].isalnum() else char
        yield index, char, quote


def quoting_hint(lines: list[str], suspects: list[int], reads: _IsReadable) -> str:
    """The first suspect line that quotes would mend, rewritten. `reads` tells sound YAML from unsound."""
    for index in dict.fromkeys(suspects):
        if index < len(lines) and (mended := _rewrite(lines[index : index + _MOST_LINES], reads)):
            return "write it as:" + ("\n" if "\n" in mended else " ") + mended
    return ""


def _rewrite(lines: list[str], reads: _IsReadable) -> str:
    line = lines[0].strip()
    parts = re.fullmatch(f"((?:- +)*)({_KEY})?(.*)", line[: _LONGEST + 1])
    if not parts or not parts[3] or len(line) > _LONGEST or parts[3].startswith(("!!", "|", ">-")):
        return ""
    dashes, key, first = parts[1], parts[2] or "", _without_comment(parts[3])
    margin = _indent(lines[0]) + (len(dashes) if key else 0)
    pieces = [first, *_continuation(lines[1:], margin)]
    value = " ".join(pieces)
    if not first or len(value) > _LONGEST or reads(f"key: {value}"):
        return ""
    if value.endswith(","):
        # An item of a bracketed list that is spread over several lines.
        item = _mend_item(value[:-1], reads, 0)
        return f"{dashes}{key}{item}," if item != value[:-1] and not open_quote(value) else ""
    if value[0] in "[{" and _items(value) is None or value[0] in "\"'" and open_quote(value):
        return ""  # Something is not closed, and quotes would only hide that.
    flow = _mend_flow(value, reads, 0)
    # `{a,b}/*.md` and `[a] == [b]` are not collections, though they start like one.
    if flow and reads(f"key: {flow}"):
        return dashes + key + flow
    meant = _meant(value)
    if len(pieces) == 1 and ("'" not in meant or not {'"', "\\"} & set(meant)):
        return dashes + key + _quote(meant)
    indent = "\n" + " " * (len(dashes) + 2 if key else max(len(dashes), 2))
    return f"{dashes}{key}>-{indent}" + indent.join(pieces if meant == value else [meant])


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _continuation(lines: list[str], margin: int) -> Iterator[str]:
    for line in lines:
        text = _without_comment(line[:_LONGEST].strip())
        if not text or _indent(line) <= margin or re.match(r"[\w-]+:( |$)|- ", text):
            return
        yield text


def _without_comment(text: str) -> str:
    for index, char, quote in _scan(text):
        if char == "#" and not quote and text[index - 1 : index] in ("", " ", "\t"):
            return text[:index].rstrip()
    return text


def _meant(value: str) -> str:
    """The text that the author had in mind, without the quotes that were meant for YAML."""
    if whole := re.fullmatch(_DOUBLE_QUOTED, value):
        return re.sub(r'\\(["\\])', r"\1", whole[1])
    # Quotes inside quotes of the same kind, as in "changed("a")".
    if re.fullmatch(r"""(["'])\w[^"']*(?:\(|[,=] )\1[^ ].*\1""", value):
        return value[1:-1]
    return value


def _quote(text: str) -> str:
    if "'" in text and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return "'" + text.replace("'", "''") + "'"


def _items(value: str) -> list[str] | None:
    """What lies between the commas of `[...]` or `{...}`. Empty if more follows; None if unclosed."""
    items, depth, start = [], 0, 1
    for index, char, quote in _scan(value):
        if quote:
            continue
        depth += (char in "([{") - (char in ")]}")
        if depth == 0 or (depth == 1 and char == ","):
            items.append(value[start:index].strip())
            start = index + 1
        if depth == 0:
            return items if start == len(value) else []
    return None


def _mend_flow(value: str, reads: _IsReadable, depth: int) -> str:
    items = _items(value) if value.startswith(("[", "{")) and depth < _DEEPEST_FLOW else None
    if not items:
        return ""
    mended = []
    for item in filter(None, items):
        key = re.match(_KEY, item)
        if value[0] == "{" and not key:
            return ""
        lead = key[0] if key else ""
        mended.append(lead + _mend_item(item[len(lead) :], reads, depth + 1))
    return value[0] + ", ".join(mended) + value[-1]


def _mend_item(item: str, reads: _IsReadable, depth: int) -> str:
    cut_at_comma = "," in item and not item.startswith(("[", "{", '"', "'"))
    if not cut_at_comma and reads(f"[{item} ]"):
        return item
    return _mend_flow(item, reads, depth) or _quote(_meant(item))
