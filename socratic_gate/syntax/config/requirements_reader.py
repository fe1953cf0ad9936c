"""pip's requirements files, as a list of what they ask to be installed."""

from __future__ import annotations

import getopt
import re
import shlex
from collections.abc import Iterator

from socratic_gate.errors import TextError
from socratic_gate.syntax.config.building import joined, source_of, standing_for
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.places import Source, trimmed

_COMMENT = re.compile(r"(?<!\S)#")
_OPTIONS_START = re.compile(r"(?<![^ ])-")
_SHORT_OPTIONS = "i:c:r:e:f:C:"
_LONG_NAMES = {
    "-i": "--index-url",
    "-c": "--constraint",
    "-r": "--requirement",
    "-e": "--editable",
    "-f": "--find-links",
}
_LONG_OPTIONS = [
    *("index-url=", "pypi-url=", "extra-index-url=", "no-index", "find-links=", "trusted-host="),
    *("constraint=", "requirement=", "editable="),
    *("no-binary=", "only-binary=", "prefer-binary", "require-hashes", "pre", "all-releases=", "only-final="),
    *("use-feature=", "hash=", "config-settings=", "global-option=", "install-option="),
]


def read(text: str) -> Node:
    source = source_of(text)
    return Node.read([item for line in _statements(source) for item in _wanted(line)], source, 0, len(text))


def options_in(text: str) -> list[tuple[str, Node]]:
    """Each option that the file gives, by its long name, with its value."""
    return [option for line in _statements(Source(text)) for option in _split(line)[1]]


def _statements(source: Source) -> Iterator[Node]:
    for line in _lines(source):
        comment = _COMMENT.search(line.text)
        yield line.cut(*trimmed(line.text, 0, comment.start() if comment else len(line.text)))


def _lines(source: Source) -> Iterator[Node]:
    """Lines, with those that end in a backslash joined to the next."""
    parts: list[tuple[str, int, int]] = []
    end = 0
    for line, whole in zip(source.text.splitlines(), source.text.splitlines(keepends=True), strict=True):
        start, end = end, end + len(whole)
        if not line.lstrip().startswith("#"):
            is_continued = line.endswith("\\")
            left, right = trimmed(source.text, start, start + len(line), "\\" if is_continued else "")
            parts.append((source.text[left:right], left, right))
            if is_continued:
                continue
        if parts:
            yield joined(source, parts)
            parts = []
    if parts:
        yield joined(source, parts)


def _wanted(line: Node) -> list[Node]:
    requirement, options = _split(line)
    if requirement.text:
        return [requirement]
    wanted = []
    for name, value in options:
        if name == "--editable":
            wanted.append(value)
        elif name == "--requirement":
            # Leaving it out would hide all that the other file asks for.
            wanted.append(line if line.text == f"-r {value.text}" else standing_for(f"-r {value.text}", line))
    return wanted


def _split(line: Node) -> tuple[Node, list[tuple[str, Node]]]:
    """What comes before the options, and the options."""
    found = _OPTIONS_START.search(line.text)
    if not found:
        return line, []
    options = []
    for name, value in _options(line.cut(found.start(), len(line.text))):
        start = line.text.rfind(value)
        node = line.cut(start, start + len(value)) if start >= 0 else standing_for(value, line)
        options.append((_LONG_NAMES.get(name, name), node))
    return line.cut(*trimmed(line.text, 0, found.start())), options


def _options(node: Node) -> list[tuple[str, str]]:
    try:
        words = shlex.split(node.text) if re.search(r"[^ !#-&(-\[\]-~]", node.text) else node.text.split()
        return getopt.gnu_getopt(words, _SHORT_OPTIONS, _LONG_OPTIONS)[0]
    except (ValueError, getopt.GetoptError) as error:
        raise TextError(f"pip cannot read these options: {error}", *node.place) from None
