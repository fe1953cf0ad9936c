"""A YAML data file to nodes. Unlike a policy, it may have many documents, tags and repeated keys."""

from __future__ import annotations

from socratic_gate.errors import TextError
from socratic_gate.syntax.data.refusals import MAX_DATA_DEPTH, MAX_EXPANDED_NODES, data_too_deep
from socratic_gate.syntax.data.yaml_reader import MERGE, Composer, Open
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.places import Source

_KINDS = {"!!int": "number", "!!float": "number", "!!bool": "boolean", "!!null": "null"}
_KINDS |= {"!!str": "text", "!!seq": "list", "!!map": "mapping"}


def read_yaml_stream(text: str, start: int = 0, end: int | None = None) -> list[Node]:
    """The documents in `text[start:end]` that are not empty."""
    composer = _StreamComposer(text, start, end)
    last = composer.read()
    return [*composer.earlier, last] if last else composer.earlier


class _StreamComposer(Composer):
    max_nesting = MAX_DATA_DEPTH

    def __init__(self, text: str, start: int, end: int | None) -> None:
        # Only aliases can make more nodes than there are characters.
        super().__init__(Source(text), start, end, False, max(MAX_EXPANDED_NODES, len(text)))
        self.earlier: list[Node] = []

    def _too_deep(self, offset: int) -> TextError:
        return data_too_deep(*self.source.place(offset))

    def _next_document(self, start: int) -> None:
        if document := self._document():
            self.earlier.append(document)
        self.root, self.anchors = None, {}

    def _tag(self, node: Node, tag: str) -> None:
        node.tag = tag
        if isinstance(node.value, str):
            if _KINDS.get(tag, "text") != "text" or tag == "!!merge":
                node.style = "plain"
            elif node.style == "plain":
                node.style = "bare"
        if node.kind != _KINDS.get(tag, node.kind):
            raise TextError(f"this value does not fit its tag, {tag}", *node.place, "remove the tag")

    def _repeat(self, parent: Open, key: Node) -> None:
        if key.text == MERGE:
            # Parsers disagree on which of the two wins.
            super()._repeat(parent, key)
        parent.node.repeats.setdefault(key.text, key)
