"""One file of a policy: its entries, places in it, and the oldest release that it `requires`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from socratic_gate.errors import GateError, PolicyError, TextError
from socratic_gate.structs import NamedTuple, Span, Struct, lazy
from socratic_gate.syntax.data.yaml_reader import read_yaml
from socratic_gate.syntax.decoding import decode, require_unicode
from socratic_gate.syntax.nodes import MAX_CHARACTERS, NamedTree, Node
from socratic_gate.syntax.shapes import KeyValues, key_mistake
from socratic_gate.version import __version__

MAX_BYTES = 2 * 1024 * 1024

_RULE_KEYS = ("each", "why", "when", "severity", "on_unknown", "existing", "message", "redact", "fix")


def too_large(path: str) -> PolicyError:
    return PolicyError(path, TextError("this file is past the limit of 2 MB for a policy file"))


class PolicyFile:
    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        if len(content) > MAX_BYTES:
            raise too_large(path)
        self.text = decode(content)
        self._room = MAX_CHARACTERS

    def read(self, is_policy: bool = True, as_json: bool = False) -> Node | None:
        with self.blamed():
            require_unicode(self.text)
            if is_policy and self.path.lower().endswith((".vsl", ".vsm")):
                from socratic_gate.syntax.vsl import read_blocks

                return _as_policy([block for block in read_blocks(self.text) if block.name])
            root: Node | None
            if as_json or self.path.lower().endswith(".json"):
                from socratic_gate.syntax.data.json_reader import read_json

                root = read_json(self.text)
            else:
                root = read_yaml(self.text, expressions=is_policy)
            if is_policy and root and isinstance(root.value, dict) and root.value.keys() & {"op", "predicate"}:
                # A file that is one native tree is a block named after the file.
                name = self.path.rpartition("/")[2].rpartition(".")[0]
                return _as_policy([NamedTree(name, root, root.line, root.column)])
            return root

    def spend(self, node: Node, compiled: object, times: int = 1) -> None:
        """Count what a part of this file compiles to: definitions and constants are copied to where they are used."""
        waiting = [compiled]
        while waiting and self._room >= 0:
            value = waiting.pop()
            self._room -= times * (8 + (len(value) if isinstance(value, str) else 0))
            value = value.given() if isinstance(value, Struct) and not isinstance(value, Span) else value
            if isinstance(value, dict):
                self._room -= sum(map(len, value))
                waiting += value.values()
            elif isinstance(value, list):
                waiting += value
        if self._room < 0:
            message = f"once compiled, this file is past the limit of {MAX_CHARACTERS:,} characters"
            raise self.past_limit(node, message, "a definition, constant or alias counts each time that it is used")

    def past_limit(self, node: Node, message: str, hint: str = "") -> PolicyError:
        problem = self.error(TextError(message, node.line, node.column, hint))
        problem.is_fatal = True
        return problem

    @lazy
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def at(self, node: Node, key: str | None = None) -> str:
        return f"{self.path}:{node.keys[key][0] if key in node.keys else node.line}"

    def error(self, problem: TextError) -> PolicyError:
        """Mistakes that name no file yet are about this one."""
        first, *others = map(self._placed, (problem, *problem.others))
        first.others = others
        return first

    def _placed(self, problem: TextError) -> PolicyError:
        if isinstance(problem, PolicyError):
            return problem
        excerpt = self.lines[problem.line - 1] if 0 < problem.line <= len(self.lines) else ""
        return PolicyError(self.path, problem, excerpt)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except TextError as problem:
            raise self.error(problem) from None


class Declaration(NamedTuple):
    """One entry of a mapping in a policy file."""

    name: str
    value: Any
    file: PolicyFile
    holder: Node

    @property
    def at(self) -> str:
        return self.file.at(self.holder, self.name)

    def mistake(self, message: str, hint: str = "") -> PolicyError:
        return self.file.error(key_mistake(self.holder, self.name, message, hint))


def declarations(file: PolicyFile, written: KeyValues, section: str) -> list[Declaration]:
    return [Declaration(name, value, file, written.at(section)) for name, value in written.get(section, {}).items()]


def declare(known: dict[str, Declaration], entry: Declaration, what: str, prefix: str = "") -> None:
    """Add an entry whose name must be new."""
    if (first := known.setdefault(prefix + entry.name, entry)) is not entry:
        raise entry.mistake(f"{what} is already defined at {first.at}")


def _as_policy(blocks: list[NamedTree]) -> Node:
    """Each block is a named tree, and one with `each` is a rule too."""
    trees: dict[str, Node] = {}
    rules: dict[str, Node] = {}
    places: dict[str, tuple[int, int]] = {}
    for name, root, line, column in blocks:
        if name in places:
            raise TextError(f'the block "{name}" is already defined on line {places[name][0]}', line, column)
        places[name] = line, column
        given = root.value if isinstance(root.value, dict) else {}
        if "each" not in given:
            trees[name] = root
        elif given.keys() & {"require", "forbid"}:
            rules[name] = root
        else:
            tree = {key: value for key, value in given.items() if key not in _RULE_KEYS}
            trees[name] = Node(tree, root.line, root.column, keys=root.keys)
            rule = {key: value for key, value in given.items() if key in _RULE_KEYS}
            rules[name] = Node({**rule, "require": trees[name]}, root.line, root.column, keys=root.keys)
    return Node({"define": Node(trees, 1, 1, keys=places), "rules": Node(rules, 1, 1, keys=places)}, 1, 1)


_FORM = re.compile(r"\s*(?:>=)?\s*v?([0-9]{1,9}(?:\.[0-9]{1,9}){0,2})\s*").fullmatch


class TooOld(GateError):
    """No PolicyError, since nothing is wrong with the policy, and so no earlier one may stand in for it."""

    def __init__(self, file: PolicyFile, node: Node, need: str) -> None:
        message, hint = f"{need}, and this is {__version__}", "upgrade socratic-gate"
        super().__init__(f"{file.at(node)}: {message}", hint)
        self.placed = file.error(TextError(message, node.line, node.column, hint))


def check_form(text: str) -> None:
    if not _FORM(text):
        raise TextError(f'cannot read the requirement "{text}"', hint='name the oldest release that will do: ">=0.2"')


def unmet(file: PolicyFile, root: Node, what: str) -> TooOld | None:
    """Asked before any key is checked, as a newer file may have keys that this release lacks."""
    node = root.value.get("requires") if isinstance(root.value, dict) else None
    found = _FORM(node.text) if node else None
    if node and found and _numbers(found[1]) > _numbers(__version__):
        return TooOld(file, node, f"{what} needs socratic-gate {found[1]} or later")
    return None


def _numbers(version: str) -> list[int]:
    return [*map(int, re.findall(r"[0-9]+", version)), 0, 0][:3]
