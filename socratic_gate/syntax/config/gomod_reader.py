"""Go's module files: the module's name, its version of Go, and what it requires and replaces."""

from __future__ import annotations

import re
from collections.abc import Iterator

from socratic_gate.errors import TextError
from socratic_gate.syntax.config.building import OpenMapping, joined, mistake, quoted, source_of, standing_for
from socratic_gate.syntax.nodes import Node, substituted
from socratic_gate.syntax.places import Source

_TOKEN = re.compile(
    r'[ \t\r]+|//.*|(?P<end>\n|\Z)|(?P<string>"(?:\\.|[^"\\\n])*+"|`[^`\n]*`)'
    r"""|(?P<word>[()\[\]{},]|(?:(?!/[/*])[^\s()\[\]{},"'`])++)"""
)
_ESCAPE = re.compile(r"""\\(?:[abfnrtv\\"]|[01][0-7]{2}|x[0-7][0-9a-fA-F]|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|(.))""")
_SINGLE = ("module", "go", "toolchain")
_UNREPORTED = ("exclude", "retract", "godebug", "tool", "ignore")


def read(text: str) -> Node:
    source = source_of(text)
    whole = OpenMapping(source, 0, len(text))
    tables: dict[str, OpenMapping] = {}
    for verb, words in directives(source):
        if verb.text in _SINGLE:
            if len(words) != 1:
                raise TextError(f"`{verb.text}` takes one value", *verb.place)
            whole.put(verb, words[0])
        elif verb.text in ("require", "replace"):
            if verb.text not in tables:
                tables[verb.text] = OpenMapping(source, verb.start, verb.end)
                whole.put(verb, tables[verb.text].node)
            value = _version(words) if verb.text == "require" else _replacement(words)
            tables[verb.text].put(words[0], value)
        elif verb.text not in _UNREPORTED:
            raise TextError(f"go.mod has no directive `{verb.text[:80]}`", *verb.place)
    for name in ("require", "replace"):
        if name not in tables:
            empty = OpenMapping(source).node
            whole.put(standing_for(name, empty), empty)
    return whole.node


def _version(words: list[Node]) -> Node:
    if len(words) != 2:
        raise TextError("expected a module and its version", *words[0].place)
    return words[1]


def _replacement(words: list[Node]) -> Node:
    """A folder, or a module and its version with a space between them."""
    arrow = next((index for index, word in enumerate(words) if word.written == "=>"), 0)
    if arrow not in (1, 2) or len(words) - arrow not in (2, 3):
        raise TextError("expected `module [version] => folder` or `... => module version`", *words[0].place)
    path, version = words[arrow + 1], words[-1]
    if path is version:
        return path
    parts = [(path.text, path.start, path.end), (" ", path.end, version.start)]
    return joined(path.source, [*parts, (version.text, version.start, version.end)])


def directives(source: Source) -> Iterator[tuple[Node, list[Node]]]:
    """Each verb of a go.mod or a go.work, with what follows it. A block's verb comes once for each of its lines."""
    block = None
    for words in _lines(source):
        written = [word.written for word in words]
        if block and written == [")"]:
            block = None
        elif not block and written[1:] in (["("], ["(", ")"]):
            block = words[0] if len(words) == 2 else None
        elif stray := next((word for word in words if word.written in ("(", ")")), None):
            raise TextError("a block opens at the end of a line, and closes on a line of its own", *stray.place)
        elif not block and len(words) == 1:
            raise TextError(f"expected something after `{written[0][:80]}`", *words[0].place)
        else:
            yield (block, words) if block else (words[0], words[1:])
    if block:
        raise TextError("this block is never closed", *block.place)


def _lines(source: Source) -> Iterator[list[Node]]:
    words: list[Node] = []
    at = 0
    while found := _TOKEN.match(source.text, at):
        if found["word"]:
            words.append(Node.bare(source, *found.span()))
        elif found["string"]:
            words.append(_string(source, *found.span()))
        elif found["end"] is not None and words:
            yield words
            words = []
        if not found[0]:
            return
        at = found.end()
    if source.text.startswith("/*", at):
        raise mistake("go.mod has no /* */ comments", source, at, "use //")
    letter = source.text[at]
    raise mistake("this quote is never closed" if letter in '"`' else f"unexpected {letter!r}", source, at)


def _string(source: Source, start: int, end: int) -> Node:
    def character(found: re.Match[str]) -> str:
        if found[1]:
            raise mistake(f"cannot read the escape {found[0]}", source, start + 1 + found.start())
        return found[0].encode().decode("unicode-escape")

    inner = Node.bare(source, start + 1, end - 1)
    return quoted(inner if source.text[start] == "`" else substituted(inner, _ESCAPE, character), start, end)
