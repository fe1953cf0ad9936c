"""A native tree on its own, outside any policy, with socratic-engine's form of result."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from itertools import count
from typing import Any, TypedDict, cast

from socratic_gate.errors import GateError, TextError, nearest
from socratic_gate.evidence.canon.sources import Canon, CanonSource, file_store
from socratic_gate.evidence.plain import to_json
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.logic.diagnosis import diagnose
from socratic_gate.logic.tree import Condition, Result, truth_name
from socratic_gate.native.nodes import NativeCall, Outcome, route
from socratic_gate.native.parser import OPERATORS, NativeParser
from socratic_gate.native.registry import REGISTERED
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.structs import lazy
from socratic_gate.syntax.nodes import (
    MAX_NESTING,
    MAX_NODES,
    MAX_TREE_DEPTH,
    Node,
    allow_deep_trees,
    too_deep,
    too_many_nodes,
)
from socratic_gate.syntax.shapes import mistake
from socratic_gate.syntax.vsl import read_blocks

_MOST_PATH = 200


class Evaluation(TypedDict):
    truth: str
    certified: bool
    unknown: bool
    home: str | None
    explain: str
    diagnose: list[str]


class Standalone:
    def __init__(self, context: Mapping[str, object], canon: Canon | None = None) -> None:
        self.context = context
        self.canon = canon or Canon({})

    def call(self, name: str, args: list[object], kwargs: dict[str, object]) -> Outcome:
        return REGISTERED[name](*args, **kwargs)


class DataNode(Node):
    """Python data as a node, read only as deep as it is asked for. Its line is its number in `placed`."""

    def __init__(self, data: object, path: str = "root", placed: list[str] | None = None) -> None:
        self.data, self.path, self.placed = data, path, [] if placed is None else placed
        self.style = "literal" if data is None or isinstance(data, int | float) else "quoted"
        self._keys = {}

    @lazy
    def value(self) -> str | list[Node] | dict[str, Node]:
        data, path = self.data, self.path[:_MOST_PATH]
        if isinstance(data, str):
            return data
        if isinstance(data, list | tuple):
            return [DataNode(item, f"{path}[{n}]", self.placed) for n, item in enumerate(data)]
        if isinstance(data, Mapping):
            return {str(key): DataNode(item, f"{path}.{key}", self.placed) for key, item in data.items()}
        return json.dumps(data) if self.style == "literal" else ""

    @lazy
    def place(self) -> tuple[int, int]:
        self.placed.append(self.path)
        return len(self.placed), 1

    def error(self, problem: TextError) -> GateError:
        path = self.placed[problem.line - 1]
        shown = path if len(path) < _MOST_PATH else path[:_MOST_PATH] + "..."
        return GateError(f"{shown}: {problem.message}", problem.hint)


def canon_at(path: str | None) -> Canon | None:
    if path is None:
        return None
    return Canon({path: CanonSource(path, {}, partial(file_store, path, path), partial(datetime.now, UTC))})


def compile_tree(tree: object, path: str = "the tree", name: str | None = None, added: bool = True) -> Condition:
    """`tree` is Python data, or the text or bytes of JSON, YAML or VSL. It is checked whole.

    `added` allows the predicates that this process has registered, beside the built-in ones.
    """
    allow_deep_trees()
    if isinstance(tree, str):
        tree = tree.encode("utf-8", "replace")
    file = PolicyFile(path, tree if isinstance(tree, bytes) else b"")
    parser = NativeParser(None, REGISTERED if added else (), file.at, _limit_depth)
    if isinstance(tree, bytes):
        with file.blamed():
            return parser.tree(_read(file, name))
    data = DataNode(tree)
    try:
        return parser.tree(_only_json(data, count(1), 0))
    except TextError as problem:
        raise data.error(problem) from None


def _limit_depth(node: Node, depth: int) -> None:
    if depth > MAX_TREE_DEPTH:
        raise mistake(node, f"this tree is past the limit of {MAX_TREE_DEPTH} levels")


def _read(file: PolicyFile, name: str | None) -> Node:
    path, start = file.path.lower(), file.text.lstrip()[:1]
    if path.endswith((".json", ".yaml", ".yml")) or (start == "{" and not path.endswith((".vsl", ".vsm"))):
        return file.read(is_policy=False, as_json=not path.endswith((".yaml", ".yml"))) or Node("", 1, 1)
    blocks = {block.name: block.tree for block in reversed(read_blocks(file.text))}
    if name is not None and name not in blocks:
        raise TextError(f'there is no block "{name}"', hint=nearest(name, blocks))
    if not blocks:
        raise TextError('there is no socratic("NAME") = { ... } block here')
    return blocks[min(blocks, key=lambda each: (not each, blocks[each].line)) if name is None else name]


def _only_json(node: Node, numbers: Iterator[int], depth: int) -> Node:
    """Refuse what could not have been read from a file."""
    if depth > MAX_NESTING:
        raise too_deep(*node.place)
    if next(numbers) > MAX_NODES:
        raise too_many_nodes(MAX_NODES, *node.place)
    if not isinstance(node.value, str):
        for child in node.value.values() if isinstance(node.value, dict) else node.value:
            _only_json(child, numbers, depth + 1)
    elif not isinstance(data := data_of(node), str | int | float | None):
        raise mistake(node, f"{type(data).__name__} is not JSON data", "pass it through the context")
    return node


def data_of(node: Node) -> Any:
    """The very object that a program gave."""
    return cast(DataNode, node).data


def evaluation(result: Result) -> Evaluation:
    return {
        "truth": truth_name(result.truth).upper(),
        "certified": result.certified,
        "unknown": result.truth is None,
        "home": route(result)[0],
        "explain": "\n".join(_explained(result, "")),
        "diagnose": list(_traces(result)),
    }


def source_of(result: Result) -> str:
    node = result.node
    if isinstance(node, NativeCall):
        return node.name
    return f"op:{node.text}" if node.text in OPERATORS else "literal" if node.op == "claim" else node.text


def _mark(result: Result) -> str:
    return "✓" if result.certified else "✗"


def evidence_of(result: Result) -> object:
    return {"reason": result.evidence.reason} if isinstance(result.evidence, Unknown) else to_json(result.evidence)


def _explained(result: Result, indent: str) -> Iterator[str]:
    yield f"{indent}{source_of(result)} → {truth_name(result.truth)} [{_mark(result)}]"
    if result.evidence is not None:
        yield f"{indent}  evidence: {evidence_of(result)}"
    seen = result.seen or []
    for child in seen:
        yield from _explained(child, indent + "  ")
    for _ in result.node.children[len(seen) :]:
        yield f"{indent}  short_circuit → unknown [✗]"


def _traces(root: Result) -> Iterator[str]:
    for leaf, _, above in diagnose(root):
        said = f"{leaf.node.text} is {truth_name(leaf.truth)}"
        if isinstance(leaf.evidence, Unknown):
            said += f": {leaf.evidence.reason}"
        elif leaf.truth is not None and not leaf.certified:
            said += ", but shows no evidence"
        yield f"[{_mark(leaf)}] {' → '.join(map(source_of, (*above, leaf)))} | {truth_name(leaf.truth)} | {said}"
