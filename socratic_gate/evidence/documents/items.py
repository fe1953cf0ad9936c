"""Where each item of a field was written. Only a finding needs this."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterable

from socratic_gate.evidence.documents.types import Field
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.places import Offsets, between, trimmed
from socratic_gate.syntax.regex import compile_regex


class Items:
    """What a field's checks or a loop over it go through, in the same order: see `Field.texts` and `Field.value`."""

    def __init__(self, node: Node, field: Field | None) -> None:
        self._node, value = node, node.value
        self._field = field if field and not field.is_free else None
        self._members = value if isinstance(value, list) else list(node.key_nodes.values())
        # One text may hold millions of items, so each becomes a node only when it is asked for.
        self._starts, self._ends = array("q"), array("q")
        if isinstance(value, str):
            self._cut(value)
        elif self._field:
            as_is = self._field.takes_list_as_is
            self._members = [item for item in self._members if not _is_empty(item, as_is)]

    def written(self, index: int) -> Node | None:
        if index < len(self._starts):
            return self._node.cut(self._starts[index], self._ends[index])
        return self._members[index] if index < len(self._members) else None

    def kept(self, index: int) -> Node | None:
        """The part of an item that the field takes. An item in which `extract` finds nothing is left whole."""
        item = self.written(index)
        if item is None or not item.text or not self._field:
            return item
        if item.text != item.text.strip():
            item = item.cut(*trimmed(item.text, 0, len(item.text)))
        found = next(compile_regex(self._field.extract).captures(item.text), None) if self._field.extract else None
        return item.cut(*found[:2]) if found else item

    def _cut(self, text: str) -> None:
        field = self._field
        spans: Iterable[Offsets]
        if not (field and field.is_list):
            spans = [(0, len(text))]
        elif field.split:
            spans = compile_regex(field.split).gaps(text)
        else:
            spans = between((comma.span() for comma in re.finditer(",", text)), 0, len(text))
        for span in spans:
            start, end = trimmed(text, *span)
            if start < end:
                self._starts.append(start)
                self._ends.append(end)


def _is_empty(item: Node, keeps_spaces: bool) -> bool:
    return isinstance(item.value, str) and (item.is_null or not (item.value if keeps_spaces else item.value.strip()))
