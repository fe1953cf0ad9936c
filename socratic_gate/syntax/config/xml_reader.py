"""XML, by expat. An element is a mapping of `@attribute`, `#text` and a list for each name among its children."""

from __future__ import annotations

import re
from graphlib import CycleError, TopologicalSorter
from xml.parsers import expat

from socratic_gate.errors import TextError
from socratic_gate.syntax.config.building import OpenMapping, joined, mistake, quoted, standing_for
from socratic_gate.syntax.decoding import require_unicode
from socratic_gate.syntax.nodes import MAX_DEPTH, Node, substituted, values_too_deep
from socratic_gate.syntax.places import Source, trimmed

# Of the characters that entities and default attributes add to what was written.
MAX_EXPANSION = 1_000_000
# Some releases of expat overflow their stack on a long chain of entities.
MAX_ENTITIES = 2_000

_TOO_EXPANSIVE = f"entities expand too far: the limit is {MAX_EXPANSION:,} characters"
_PREDEFINED = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}
_REFERENCE = re.compile(r"&([^&; \t\r\n]++);")
_ATTRIBUTE = re.compile(r"""[ \t\r\n]+([^ \t\r\n=/>]+)[ \t\r\n]*=[ \t\r\n]*("[^"]*"|'[^']*')""")
_IRREGULAR = re.compile(rf"{_REFERENCE.pattern}|\r\n?|[\t\n]")
_DECLARED_ENCODING = re.compile(r"""<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""")


def read(text: str) -> Node:
    return _XmlParser(_as_declared(text)).read()


def _as_declared(text: str) -> str:
    """Bytes that are not UTF-8 may be in the encoding that the file names."""
    declared = _DECLARED_ENCODING.match(text)
    if declared and re.search("[\udc80-\udcff]", text):
        try:
            return text.encode("utf-8", "surrogateescape").decode(declared[1])
        except (LookupError, ValueError):
            pass
    return text


class _Element(OpenMapping):
    def __init__(self, name: Node, start: int, end: int) -> None:
        super().__init__(name.source, start, end)
        self.texts: list[tuple[str, int, int]] = []
        # Whether an end tag of its own is still to come.
        self.has_end_tag = name.source.text[start] == "<" and name.source.text[end - 2] != "/"

    def adopt(self, name: Node, child: Node) -> None:
        if name.text not in self.entries:
            self.put(name, Node.read([], child.source, child.start, child.end))
        siblings = self.entries[name.text]
        assert isinstance(siblings.value, list)
        siblings.value.append(child)
        siblings.end = child.end

    def take_text(self) -> None:
        whole = "".join(text for text, _, _ in self.texts)
        start, end = trimmed(whole, 0, len(whole), " \t\r\n")
        if start < end:
            text = joined(self.node.source, self.texts).cut(start, end)
            self.put(standing_for("#text", text), text)


class _XmlParser:
    def __init__(self, text: str) -> None:
        require_unicode(text)
        self.source = Source(text)
        self.text = text
        self.data = text.encode()
        self.parser = expat.ParserCreate("utf-8")
        self.open: list[tuple[Node, _Element]] = []
        self.root = OpenMapping(self.source).node
        self.entities: dict[str, str] = {}
        self.added = 0
        self.is_in_cdata = False
        # The last place that was asked for, in bytes and in characters.
        self.known = (0, 0)

    def read(self) -> Node:
        parser = self.parser
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters
        parser.StartCdataSectionHandler = parser.EndCdataSectionHandler = self._pass_cdata_mark
        parser.EntityDeclHandler = self._declare
        parser.EndDoctypeDeclHandler = self._measure_entities
        parser.SkippedEntityHandler = parser.ExternalEntityRefHandler = self._refuse_outside_entity
        try:
            parser.Parse(self.data, True)
        except expat.ExpatError as error:
            reason = expat.ErrorString(error.code)
            is_too_large = reason == expat.errors.XML_ERROR_AMPLIFICATION_LIMIT_BREACH
            offset = len(self.data[: parser.ErrorByteIndex].decode("utf-8", "ignore"))
            raise mistake(_TOO_EXPANSIVE if is_too_large else f"not valid XML: {reason}", self.source, offset) from None
        return self.root

    def _here(self) -> int:
        """The offset of what expat is reporting. For all that comes out of an entity, it is that of the reference."""
        index = self.parser.CurrentByteIndex
        if len(self.data) == len(self.text):
            return index
        before, offset = self.known if self.known[0] <= index else (0, 0)
        self.known = index, offset + len(self.data[before:index].decode())
        return self.known[1]

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        source, start = self.source, self._here()
        if len(self.open) >= MAX_DEPTH:
            raise values_too_deep(*source.place(start))
        written: dict[str, re.Match[str]] = {}
        at = start
        if self.text[start] == "<":
            at += 1 + len(name)
            key = Node.bare(source, start + 1, at)
            while found := _ATTRIBUTE.match(self.text, at):
                written[found[1]], at = found, found.end()
            end = self.text.index(">", at) + 1
        else:
            end = self.text.index(";", at) + 1
            key = Node.read(name, source, start, end, "bare")
        element = _Element(key, start, end)
        for label, value in attributes.items():
            if found := written.get(label):
                element.put(Node.read(f"@{label}", source, *found.span(1), "bare"), self._value(value, *found.span(2)))
            else:
                self._count(len(label) + len(value), start)
                element.put(standing_for(f"@{label}", key), standing_for(value, key))
        self.open.append((key, element))

    def _value(self, value: str, start: int, end: int) -> Node:
        inner = Node.bare(self.source, start + 1, end - 1)
        # In an attribute, expat drops without a word an entity that an outside DTD might declare.
        if "&" in inner.text and not self._is_declared(inner.text):
            raise self._outside_entity(start)
        retraced = substituted(inner, _IRREGULAR, self._meaning)
        return quoted(retraced if retraced.text == value else standing_for(value, inner), start, end)

    def _is_declared(self, text: str) -> bool:
        waiting, seen = [text], set(_PREDEFINED)
        while waiting:
            for name in _REFERENCE.findall(waiting.pop()):
                if name[0] != "#" and name not in seen:
                    if name not in self.entities:
                        return False
                    seen.add(name)
                    waiting.append(self.entities[name])
        return True

    def _meaning(self, found: re.Match[str]) -> str:
        name = found[1]
        if name is None:
            return " "
        if name[0] == "#":
            return chr(int(name[2:], 16) if name[1] == "x" else int(name[1:].lstrip("0")))
        return _PREDEFINED.get(name) or self.entities[name]

    def _end(self, name: str) -> None:
        key, element = self.open.pop()
        element.take_text()
        if element.has_end_tag:
            element.node.end = self.text.index(">", self._here()) + 1
        if self.open:
            self.open[-1][1].adopt(key, element.node)
        else:
            self.root = element.node

    def _characters(self, text: str) -> None:
        start = self._here()
        if self.text[start] == "&" and not self.is_in_cdata:
            end = self.text.index(";", start) + 1
        else:
            end = start + (2 if self.text.startswith("\r\n", start) else len(text))
        self.open[-1][1].texts.append((text, start, end))

    def _pass_cdata_mark(self) -> None:
        self.is_in_cdata = not self.is_in_cdata and self.text[self._here()] != "&"

    def _declare(self, name: str, is_parameter: bool, value: str | None, *outside: str | None) -> None:
        if not is_parameter and value is not None:
            self.entities.setdefault(name, value)
        if len(self.entities) > MAX_ENTITIES:
            raise mistake(f"too many entities: the limit is {MAX_ENTITIES:,}", self.source, self._here())

    def _measure_entities(self) -> None:
        """Work out how far the rest of the file would expand, before any of it does."""
        if not self.entities:
            return
        uses = {name: _REFERENCE.findall(value) for name, value in self.entities.items()}
        sizes: dict[str, int] = {}
        try:
            for name in TopologicalSorter(uses).static_order():
                size = len(self.entities.get(name, "")) + sum(sizes[used] for used in uses.get(name, ()))
                sizes[name] = min(size, MAX_EXPANSION + 1)
        except CycleError as cycle:
            raise mistake(f"the entity {cycle.args[1][0]} refers to itself", self.source, self._here()) from None
        for found in _REFERENCE.finditer(self.text, self._here()):
            self._count(sizes.get(found[1], 0), found.start())

    def _count(self, characters: int, offset: int) -> None:
        self.added += characters
        if self.added > MAX_EXPANSION:
            raise mistake(_TOO_EXPANSIVE, self.source, offset)

    def _refuse_outside_entity(self, *details: object) -> int:
        raise self._outside_entity(self._here())

    def _outside_entity(self, offset: int) -> TextError:
        return mistake("this entity's text is outside the file, and is never fetched", self.source, offset)
