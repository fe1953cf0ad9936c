"""A Dockerfile, as BuildKit reads it: its instructions, and the same again by stage."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from socratic_gate.errors import TextError, nearest
from socratic_gate.syntax.config.building import joined, mistake, quoted, source_of, standing_for
from socratic_gate.syntax.data.json_reader import text_spans
from socratic_gate.syntax.nodes import Node, substituted
from socratic_gate.syntax.places import Source, Trace, trimmed

_COMMANDS = ("RUN", "CMD", "ENTRYPOINT", "SHELL", "HEALTHCHECK", "ONBUILD", "MAINTAINER")
_PAIRS = ("ENV", "LABEL", "ARG")
_PATHS = ("ADD", "COPY", "VOLUME")
_ONE_VALUE = ("USER", "WORKDIR", "STOPSIGNAL")
_NAMES = (*_COMMANDS, *_PAIRS, *_PATHS, *_ONE_VALUE, "FROM", "EXPOSE")
_DIRECTIVE = re.compile(r"(?i)[ \t]*#[ \t]*(syntax|escape|check)[ \t]*=[ \t]*(\S.*)\n")
_TAKES_HEREDOCS = re.compile(r"(?i)\s*(?:onbuild\s+)?(?:run|copy|add)\s").match
# Quoted text is passed over, since a `<<` in it opens nothing.
_HEREDOC = re.compile(r"""\\.|'[^']*+'|"(?:\\.|[^"\\])*+"|(?<!\S)\d*+<<(-?)[ \t]*+([^\s<]++)(?!<)""")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?:(:?)([-+])((?:[^{}]|\{\w+\})*+))?\}")
# Defaults that are made of one another could fill memory. No image has so long a name.
_LONGEST_DEFAULT = 1000
_MOST_CHARACTERS = 250_000


def read(text: str) -> Node:
    if len(text) > _MOST_CHARACTERS:
        raise TextError(f"it is past the limit of {_MOST_CHARACTERS:,} characters for a Dockerfile")
    source, escape, at = source_of(text), "\\", 0
    while directive := _DIRECTIVE.match(text, at):
        at = directive.end()
        if directive[1].lower() == "escape" and (escape := directive[2].strip()) not in ("\\", "`"):
            raise mistake("the escape character must be \\ or `", source, directive.start(2))
    lines = list(_lines(source, escape))
    # A stage has nodes of its own, since one that is shared counts as an alias, which is not edited.
    listed, staged = ([_instruction(line, length, escape) for line, length in lines] for _ in range(2))
    whole = Node.bare(source, 0, len(text))
    return _mapping(whole, instructions=_list(whole, listed), stages=_list(whole, list(_stages(staged))))


def _list(place: Node, items: list[Node]) -> Node:
    first, last = (items[0], items[-1]) if items else (place, place)
    return Node.read(items, place.source, first.start, last.end)


def _mapping(place: Node, /, **members: Node) -> Node:
    return Node.read(members, place.source, place.start, place.end)


def _lines(source: Source, escape: str) -> Iterator[tuple[Node, int]]:
    """Each instruction, with its lines joined and its here-documents after it, and its length without those."""
    rows = re.finditer(r"(?m)^.*", source.text)
    filled = (row for row in rows if row[0].lstrip()[:1] not in ("", "#"))
    for first in filled:
        parts, row = [], first
        while True:
            text = row[0].rstrip(" \t\r")
            goes_on = text.endswith(escape) and not text.endswith(escape * 2)
            text = text[:-1] if goes_on else text
            parts.append((text, row.start(), row.start() + len(text)))
            if not goes_on or (following := next(filled, None)) is None:
                break
            row = following
        line = "".join(part[0] for part in parts)
        start = end = row.end()
        for opening in _HEREDOC.finditer(line) if _TAKES_HEREDOCS(line) else ():
            if opening[2]:
                name, tabs = re.sub(r"""["'\\]""", "", opening[2]), "\t" * len(opening[1])
                closing = next((each for each in rows if each[0].lstrip(tabs).rstrip("\r") == name), None)
                if closing is None:
                    raise mistake(f"the here-document {name[:80]} never ends", source, first.start())
                end = closing.end()
        if line.strip():
            yield joined(source, [*parts, (source.text[start:end], start, end)]), len(line)


def _instruction(line: Node, length: int, escape: str) -> Node:
    words = _word(escape).finditer(line.text, 0, length)
    keyword = line.cut(*(first := next(words)).span())
    if (name := keyword.text.upper()) not in _NAMES:
        raise TextError(f'there is no instruction "{keyword.text[:80]}"', *keyword.place, nearest(name, _NAMES))
    flags: dict[str, Node] = {}
    at = first.end()
    for word in words:
        if not word[0].startswith("--"):
            break
        at = word.end()
        if word[0] == "--":
            break
        flag, equals, _ = word[0][2:].partition("=")
        written = line.cut(word.start() + 3 + len(flag), at) if equals else line.cut(*word.span())
        value = _unquoted(written, escape) if equals else standing_for("true", written)
        flags[flag] = _together(flags[flag], " ", value) if flag in flags else value
    start, end = trimmed(line.text, at, length)
    text = line.cut(start, len(line.text.rstrip()))
    return _mapping(
        line.cut(first.start(), len(line.text)),
        name=standing_for(name, keyword),
        flags=Node.read(flags, line.source, keyword.start, text.start),
        arguments=_list(text, _arguments(name, line.cut(start, end), escape)),
        text=text,
    )


def _arguments(name: str, rest: Node, escape: str) -> list[Node]:
    words = [rest.cut(*word.span()) for word in (_word(escape if name in _PAIRS else "")).finditer(rest.text)]
    if not words:
        return []
    after_first = rest.cut(*trimmed(rest.text, len(words[0].text), len(rest.text)))
    if name == "HEALTHCHECK":
        return [words[0], *_arguments("CMD", after_first, escape)]
    if name in (*_COMMANDS, *_PATHS) and (items := text_spans(rest.text)) is not None:
        places = [(text, rest.cut(start, end)) for text, start, end in items]
        return [quoted(_within_quotes(text, place), place.start, place.end) for text, place in places]
    if name in ("ENV", "LABEL") and "=" not in words[0].text and len(words) > 1:
        return [_together(_unquoted(words[0], escape), "=", _unquoted(after_first, escape))]
    if name in ("ENV", "LABEL") and (alone := next((word for word in words if "=" not in word.text), None)):
        raise TextError(f"{name} takes NAME=value", *alone.place)
    if name in _COMMANDS:
        return words
    return [_unquoted(each, escape) for each in ([rest] if name in _ONE_VALUE else words)]


@cache
def _word(escape: str) -> re.Pattern[str]:
    """With no escape character, quotes count for nothing either."""
    mark = re.escape(escape)
    return re.compile(rf"""(?:{mark}.|'[^']*+'?|"(?:{mark}.|[^"])*+"?|\S)++""" if escape else r"\S+")


def _within_quotes(text: str, place: Node) -> Node:
    return joined(place.source, [(text, place.start + 1, place.end - 1)])


def _unquoted(word: Node, escape: str) -> Node:
    mark = re.escape(escape)

    def plain(found: re.Match[str]) -> str:
        return found[1] or found[2] or re.sub(rf'{mark}(["${mark}])', r"\1", found[3] or "")

    inner = substituted(word, re.compile(rf"""{mark}(.)|'([^']*+)'|"((?:{mark}.|[^"])*+)\""""), plain)
    return inner if inner is word else quoted(inner, word.start, word.end)


def _together(first: Node, between: str, second: Node) -> Node:
    pieces = [(len(first.text), first.start, first.end), (1, first.end, second.start), *second.trace.pieces]
    return Node.traced(first.text + between + second.text, Trace(first.source, pieces))


def _stages(instructions: list[Node]) -> Iterator[Node]:
    defaults: dict[str, str] = {}
    earlier: dict[str, dict[str, Node]] = {"scratch": {}}
    groups: list[tuple[dict[str, Node], list[Node]]] = []
    for instruction in instructions:
        assert isinstance(instruction.value, dict)
        name, arguments = instruction.value["name"].text, instruction.value["arguments"].value
        assert isinstance(arguments, list)
        if name == "FROM":
            if len(arguments) != 1 and (len(arguments) != 3 or arguments[1].text.upper() != "AS"):
                raise TextError("FROM takes an image, and then may take AS and a name", *instruction.place)
            groups.append((_stage(arguments, defaults, earlier), []))
        if groups:
            groups[-1][1].append(instruction)
            if name == "USER" and arguments:
                groups[-1][0]["user"] = standing_for(arguments[0].text, arguments[0])
        # Only an ARG above the first FROM has a part in any FROM.
        elif name == "ARG":
            for variable, equals, default in (each.text.partition("=") for each in arguments):
                default = _VARIABLE.sub(lambda found: _filled(found, defaults), default)
                if equals:
                    defaults[variable] = default if len(default) < _LONGEST_DEFAULT else f"${{{variable}}}"
    for members, own in groups:
        listed = _list(own[0], own)
        yield _mapping(listed, **members, instructions=listed)


def _stage(arguments: list[Node], defaults: dict[str, str], earlier: dict[str, dict[str, Node]]) -> dict[str, Node]:
    """What a FROM tells of its stage. One that has a name is added to `earlier`."""
    written = arguments[0]
    image = _VARIABLE.sub(lambda found: _filled(found, defaults), written.text)
    members: dict[str, Node] = {}
    if image.lower() not in earlier:
        is_as_written = image in ("", written.text)
        members["image"] = written.cut(0, len(written.text)) if is_as_written else standing_for(image, written)
    elif user := earlier[image.lower()].get("user"):
        members["user"] = standing_for(user.text, user)
    if len(arguments) == 3:
        members["name"] = standing_for(arguments[2].text, arguments[2])
        earlier[arguments[2].text.lower()] = members
    return members


def _filled(found: re.Match[str], defaults: dict[str, str]) -> str:
    """A variable with no default stays as it is written."""
    value = defaults.get(found[1] or found[2])
    if not found[4]:
        return found[0] if value is None else value
    is_set = bool(value) if found[3] else value is not None
    if is_set == (found[4] == "+"):
        return _VARIABLE.sub(lambda inner: _filled(inner, defaults), found[5])
    return value or ""
