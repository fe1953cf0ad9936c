"""Where a value stands in its data. An address costs little, and becomes a line and a column only on demand."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Hashable, Iterable

from socratic_gate.evidence.facts import Excerpt, line_spans
from socratic_gate.evidence.unknown import Unknown, UnknownKind
from socratic_gate.structs import lazy
from socratic_gate.syntax.data.formats import Parsed
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.places import Trace

Steps = tuple[str | int, ...]

_is_simple = re.compile(r"[\w-]+").fullmatch


def dotted(steps: Iterable[str | int], is_numbered: bool = True) -> str:
    """Such as `spec.ports[0].name`, or `labels["app.kubernetes.io/name"]`."""

    def written(step: str | int) -> str:
        if isinstance(step, int):
            return f"[{step}]" if is_numbered else "[]"
        return f".{step}" if _is_simple(step) else f"[{json.dumps(step, ensure_ascii=False)}]"

    return "".join(map(written, steps)).removeprefix(".")


class Origin:
    """Text that was read as data: a file, or what `parse` was given. `label` names it in a sentence."""

    def __init__(self, text: Excerpt, parsed: Parsed, label: str) -> None:
        self.text, self.parsed, self.label = text, parsed, label

    @lazy
    def identity(self) -> Hashable:
        return self.text.identity

    @lazy
    def _is_at_start(self) -> bool:
        """Whether the nodes' own lines and columns are those of the file."""
        return self.text.trace is None and self.text.line == self.text.column == 1

    def first_line(self, node: Node) -> Excerpt:
        written = node.source.text[node.start : min(node.end, node.start + 1000)].partition("\n")[0].rstrip()
        if self._is_at_start:
            return self.text.at(written, *node.place)
        return self.text.parts([(node.start, node.start + len(written), written)])[0].settled()

    def scalar(self, node: Node) -> Excerpt:
        if self._is_at_start:
            return self.text.traced(node.text, node.trace)
        return self.text.parts([(node.trace.start, node.trace.end, node.text)])[0].settled()


class Address:
    """The first step is the number of the document. With `is_key`, it is the address of the last step's key."""

    __slots__ = ("is_key", "origin", "steps")

    def __init__(self, origin: Origin, steps: Steps, is_key: bool = False) -> None:
        self.origin, self.steps, self.is_key = origin, steps, is_key

    def below(self, *steps: str | int) -> Address:
        return Address(self.origin, self.steps + steps)

    def of_key(self) -> Address:
        return Address(self.origin, self.steps, isinstance(self.steps[-1], str))

    @property
    def identity(self) -> Hashable:
        return self.origin.identity, self.steps, self.is_key

    def node(self) -> Node:
        roots = self.origin.parsed.nodes
        if not self.steps:
            return roots[0] if roots else Node("", 1, 1)
        node = holder = Node(roots, 1, 1)
        for step in self.steps:
            holder, members = node, node.value
            assert not isinstance(members, str)
            node = members[str(step)] if isinstance(members, dict) else members[int(step)]
        # A format may imply a key that it does not write.
        return holder.key_nodes.get(str(self.steps[-1]), node) if self.is_key else node

    def place(self) -> Excerpt:
        return self.origin.first_line(self.node())

    def unknown(
        self, kind: UnknownKind, says: str, remedy: str = "", place: Callable[[], Excerpt] | None = None
    ) -> Unknown:
        """`says` completes a sentence about the value."""
        label = self.origin.label
        reason, gist = (
            f"{dotted(self.steps[1:], is_numbered)} {says}, in {label}" if self.steps[1:] else f"{label} {says}"
            for is_numbered in (True, False)
        )
        return Unknown(kind, reason, None, remedy, place or self.place, gist)

    def repeated(self) -> Unknown:
        """For the address of a key that is given twice."""
        holder, key = Address(self.origin, self.steps[:-1]).node(), str(self.steps[-1])
        first, second = self.of_key().place(), self.origin.first_line(holder.repeats[key])
        unknown = self.unknown("invalid", "is given twice", "keep one of the two keys", lambda: second)
        unknown.reason += f": on line {first.line} and again on line {second.line}"
        unknown.unread = holder.written if self.steps[2:] else self.origin.text
        return unknown


class Unplaced(Excerpt):
    """Text whose place is found when it is first asked for, as is that of any part of it."""

    _find: Callable[[], Excerpt]
    _name: Hashable

    @staticmethod
    def make(text: str, source: Excerpt, name: Hashable, find: Callable[[], Excerpt]) -> Unplaced:
        """`name` tells it from the same text elsewhere."""
        made = Unplaced(text)
        made.path, made.is_old, made.message = source.path, source.is_old, source.message
        made._name, made._find = name, find
        return made

    @staticmethod
    def standing_for(text: str, address: Address) -> Unplaced:
        """Text about a value, which stands where the value does."""

        def find() -> Excerpt:
            place = address.place()
            return place.rewritten(text, [(len(text), 0, len(place))])

        return Unplaced.make(text, address.origin.text, address.identity, find)

    @lazy
    def _found(self) -> Excerpt:
        return self._find()

    def settled(self) -> Excerpt:
        return self._found

    @lazy
    def line(self) -> int:
        return self._found.line

    @lazy
    def column(self) -> int:
        return self._found.column

    @lazy
    def trace(self) -> Trace | None:
        return self._found.trace

    @property
    def identity(self) -> Hashable:
        return str(self), self._name

    def parts(self, found: Iterable[tuple[int, int, str]]) -> list[Excerpt]:
        def part(span: tuple[int, int, str]) -> Excerpt:
            return Unplaced.make(span[2], self, (self.identity, span[0]), lambda: self._found.parts([span])[0])

        return list(map(part, found))

    def rewritten(self, text: str, changes: list[tuple[int, int, int]]) -> Excerpt:
        return Unplaced.make(text, self, self.identity, lambda: self._found.rewritten(text, changes))

    def lines(self) -> list[Excerpt]:
        return self.parts(line_spans(self))
