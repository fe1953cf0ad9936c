"""Editing `use` in a policy file, and no other byte of it. An edit counts only if it reads back as intended."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from socratic_gate.errors import TextError
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.packs import uses
from socratic_gate.syntax.data.writers import json_value, yaml_value
from socratic_gate.syntax.editing.splices import Splice, StoredText, line_end, line_start
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.shapes import mapping

# Each pack's name and settings.
_Uses = Sequence[tuple[str, object]]


class UseList:
    def __init__(self, path: str, content: bytes) -> None:
        self.path, self.content = path, content
        file = PolicyFile(path, content)
        self.text, self.root = file.text, file.read() or Node("", 1, 1)
        top = mapping(self.root, "a policy")
        self.node = top.get("use")
        self.rest = {key: node.natural() for key, node in top.items() if key != "use"}
        self.used = [(name.text, given and given.natural()) for name, given in uses(self.node)] if self.node else []

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.used]

    def with_pack(self, name: str) -> bytes | None:
        return self._first_to_give([*self.used, (name, None)], self._additions(name))

    def without_pack(self, name: str) -> bytes | None:
        return self._first_to_give([each for each in self.used if each[0] != name], self._removals(name))

    def _additions(self, name: str) -> Iterator[Splice]:
        node, text = self.node, self.text
        word = json_value(name) if self.path.lower().endswith(".json") else yaml_value(name)
        if node is None:
            newline = "" if text.endswith("\n") or not text else "\n"
            yield Splice(len(text), len(text), f"{newline}use:\n  - {word}\n")
            yield Splice(self.root.start + 1, self.root.start + 1, f'"use": [{json_value(name)}], ')
        elif not node.value or node.is_null:
            yield Splice(node.start, node.end, f"[{word}]")
            end = line_end(text, self.root.key_nodes["use"].end)
            yield Splice(end, end, f"\n  - {word}")
        elif isinstance(node.value, str):
            yield Splice(node.start, node.end, f"[{node.written}, {word}]")
        else:
            start, end = self._spans(node)[-1]
            is_list = isinstance(node.value, list)
            if node.written.startswith(("[", "{")):
                yield Splice(end, end, f", {word}" if is_list else f", {word}: null")
            lead = text[line_start(text, start) : start]
            yield Splice(line_end(text, end), line_end(text, end), f"\n{lead}{word}{'' if is_list else ':'}")

    def _removals(self, name: str) -> Iterator[Splice]:
        node, text = self.node, self.text
        if node is None or "use" not in self.root.key_nodes:
            return
        if len(self.used) == 1:
            key, end = self.root.key_nodes["use"], self._end_of(node)
            if "#" not in text[key.start : end]:
                yield self._lines(key.start, end)
        spans = self._spans(node) if isinstance(node.value, list | dict) else [(node.start, node.end)]
        for start, end in spans:
            if not text[line_start(text, start) : start].strip(" -"):
                yield self._lines(start, end)
            if after := re.match(r"\s*, *", text[end:]):
                yield Splice(start, end + after.end(), "")
            yield Splice(len(text[:start].rstrip().removesuffix(",")), end, "")
            yield Splice(start, end, "")

    def _spans(self, node: Node) -> list[tuple[int, int]]:
        if isinstance(node.value, dict):
            keys = node.key_nodes
            return [(keys[name].start, max(keys[name].end, self._end_of(each))) for name, each in node.value.items()]
        return [(item.start, self._end_of(item)) for item in node.value if isinstance(item, Node)]

    def _end_of(self, node: Node) -> int:
        """Where its last word ends. A block may reach on over the comments that follow it."""
        if node.value and not isinstance(node.value, str) and not node.written.startswith(("[", "{")):
            return self._spans(node)[-1][1]
        return len(self.text[: node.end].rstrip())

    def _lines(self, start: int, end: int) -> Splice:
        """Takes out the whole lines that hold this stretch."""
        return Splice(line_start(self.text, start), min(line_end(self.text, end) + 1, len(self.text)), "")

    def _first_to_give(self, wanted: _Uses, splices: Iterable[Splice]) -> bytes | None:
        stored = StoredText(self.content)
        for splice in splices:
            try:
                edited = UseList(self.path, stored.with_splices([splice]))
            except TextError:
                continue
            if edited.rest == self.rest and _plain(edited.used) == _plain(wanted):
                return edited.content
        return None


def _plain(used: _Uses) -> _Uses:
    """Empty settings are the same as none."""
    return [(name, given or None) for name, given in used]
