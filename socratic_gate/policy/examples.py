"""A rule's `bad` and `good`: how they are written, and which one is shown."""

from __future__ import annotations

import re
from collections.abc import Mapping
from posixpath import splitext
from typing import TYPE_CHECKING

from socratic_gate.structs import Struct
from socratic_gate.syntax.globs import compile_globs
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.shapes import KeyValues, each_of, items, key_mistake, mistake

if TYPE_CHECKING:
    from socratic_gate.policy.load.files import PolicyFile

_SHOWN_LINES = 8
_SHOWN_CHARACTERS = 320
_QUOTE_IT = "if it is one text, put it in quotes"


class Example(Struct, kw_only=True):
    is_good: bool
    # It is one text, or some files by their paths.
    text: str = ""
    files: Mapping[str, str] = {}
    # Where it stands in the policy, and as much of it as is on that line.
    path: str
    line: int
    column: int
    written: str

    @property
    def key(self) -> str:
        return "good" if self.is_good else "bad"

    @property
    def whole(self) -> str:
        parts = [(path, text.strip("\n")) for path, text in self.files.items()]
        labelled = (path + (":\n" if "\n" in text else ": " if text else "") + text for path, text in parts)
        return "\n".join(labelled) or self.text.strip("\n")

    @property
    def brief(self) -> str:
        start = "\n".join(self.whole.split("\n")[:_SHOWN_LINES])[:_SHOWN_CHARACTERS]
        return start if start == self.whole else f"{start} ..."


def good_one(examples: list[Example], path: str | None = None) -> str:
    """The first that is fit to show for a file at this path, briefly. Empty if there is none."""
    good = [each for each in examples if each.is_good and each.whole]
    if path:
        alike = [each for each in good if splitext(path)[1] in [splitext(name)[1] for name in each.files]]
        good = [each for each in good if each in alike or not each.files]
    return good[0].brief if good else ""


def is_from_root(path: str) -> bool:
    return not {"", ".", "..", ".git"} & set(path.lower().split("/")) and "\0" not in path


def read_examples(written: KeyValues, each: str | None, file: PolicyFile) -> list[Example]:
    def text_of(node: Node, what: str) -> str:
        if not isinstance(node.value, str) or (node.is_null and node.style != "literal"):
            raise mistake(node, f"{what} must be text", "put it in quotes, or start a block of text with |")
        return node.value

    def files_of(node: Node, given: dict[str, Node]) -> dict[str, str]:
        if each == "tool" or not given:
            raise mistake(node, f"an example must be {'a shell line' if each == 'tool' else 'text'}", _QUOTE_IT)
        for path in given:
            # YAML reads `fix: a typo` as a mapping.
            is_word = re.fullmatch("[a-z][^/.]*", path) and len(given) == 1
            is_covered = "paths" in written and compile_globs(tuple(written["paths"])).match(path)
            if not is_from_root(path) or (is_word and not is_covered):
                raise key_mistake(node, path, f'"{path}" is not a path from the repository root', _QUOTE_IT)
        return {path: text_of(content, f"the content of {path}") for path, content in given.items()}

    def read(found: tuple[str, Node]) -> Example:
        key, node = found
        files = files_of(node, node.value) if isinstance(node.value, dict) else {}
        rest = file.lines[node.line - 1][node.column - 1 :] if node.line <= len(file.lines) else ""
        return Example(
            is_good=key == "good",
            text="" if files else text_of(node, "an example"),
            files=files,
            path=file.path,
            line=node.line,
            column=node.column,
            written=rest[: node.end - node.start or None].rstrip(),
        )

    keys = [key for key in ("bad", "good") if key in written]
    for key in keys:
        if each == "push":
            raise key_mistake(written.node, key, f"`{key}` cannot describe a push", "write a test with `push`")
        if not items(written[key]):
            raise key_mistake(written.node, key, f"`{key}` cannot be empty", 'an empty text is ""')
    return each_of([(key, node) for key in keys for node in items(written[key])], read)
