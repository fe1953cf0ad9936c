"""A native tree on its own, outside any policy, with socratic-engine's form of result."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from typing import TypedDict

from socratic_gate.errors import GateError, TextError, nearest
from socratic_gate.evidence.canon.sources import Canon, CanonSource, file_store
from socratic_gate.evidence.plain import to_json
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.logic.diagnosis import diagnose
from socratic_gate.logic.tree import Result, TreeNode, truth_name
from socratic_gate.native.nodes import Outcome, Predicate, route
from socratic_gate.native.parser import NativeParser
from socratic_gate.native.registry import REGISTERED
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.syntax import nodes
from socratic_gate.syntax.data.refusals import too_deep, too_many_nodes
from socratic_gate.syntax.shapes import mistake
from socratic_gate.syntax.vsl import read_blocks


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


def canon_at(path: str | None) -> Canon | None:
    if path is None:
        return None
    return Canon({path: CanonSource(path, {}, partial(file_store, path, path), partial(datetime.now, UTC))})


def compile_tree(tree: object, path: str = "the tree", name: str | None = None, added: bool = True) -> TreeNode:
    """`tree` is Python data, or the text or bytes of JSON, YAML or VSL. It is checked whole.

    `added` allows the predicates that this process has registered, beside the built-in ones.
    """
    nodes.allow_deep_trees()
    if isinstance(tree, str):
        tree = tree.encode("utf-8", "replace")
    is_text = isinstance(tree, bytes)
    file = PolicyFile(path, tree if isinstance(tree, bytes) else b"")

    def count(node: nodes.Node, depth: int) -> None:
        if depth > nodes.MAX_TREE_DEPTH:
            raise mistake(node, f"this tree is past the limit of {nodes.MAX_TREE_DEPTH} levels")

    places: list[str] = []
    try:
        root = _read(file, name) if is_text else _from_data(tree, "root", places, 0)
        return NativeParser(None, REGISTERED if added else (), file.at, count).tree(root)
    except TextError as problem:
        if is_text:
            raise problem if hasattr(problem, "path") else file.error(problem) from None
        place = places[problem.line - 1]
        raise GateError(
            f"{place if len(place) < 200 else place[:200] + '...'}: {problem.message}", problem.hint
        ) from None


def _read(file: PolicyFile, name: str | None) -> nodes.Node:
    path, start = file.path.lower(), file.text.lstrip()[:1]
    if path.endswith((".json", ".yaml", ".yml")) or (start == "{" and not path.endswith((".vsl", ".vsm"))):
        return file.read(is_policy=False, as_json=not path.endswith((".yaml", ".yml"))) or nodes.Node("", 1, 1)
    blocks = {block.name: block.tree for block in reversed(read_blocks(file.text))}
    if name is not None and name not in blocks:
        raise TextError(f'there is no block "{name}"', hint=nearest(name, blocks))
    if not blocks:
        raise TextError('there is no socratic("NAME") = { ... } block here')
    return blocks[min(blocks, key=lambda each: (not each, blocks[each].line)) if name is None else name]


def _from_data(value: object, place: str, places: list[str], depth: int) -> nodes.Node:
    """Data has no lines, so each node's line is its index in `places`, which says where in the data it is."""
    places.append(place[:250])
    line = len(places)
    if depth > nodes.MAX_NESTING:
        raise too_deep(line, 1)
    if line > nodes.MAX_NODES:
        raise too_many_nodes(nodes.MAX_NODES, line, 1)
    if isinstance(value, Mapping):
        given = {str(key): _from_data(item, f"{place}.{key}", places, depth + 1) for key, item in value.items()}
        return nodes.Node(given, line, 1)
    if isinstance(value, list | tuple):
        return nodes.Node(
            [_from_data(item, f"{place}[{n}]", places, depth + 1) for n, item in enumerate(value)], line, 1
        )
    if isinstance(value, str):
        return nodes.Node(value, line, 1, "quoted")
    if value is None or isinstance(value, bool | int | float):
        return nodes.Node(json.dumps(value), line, 1, "literal")
    raise TextError(f"{type(value).__name__} is not JSON data", line, 1, "pass it through the context")


def evaluation(tree: TreeNode, scope: Standalone) -> Evaluation:
    result = tree.evaluate(scope)
    home = route(result)[0]
    traces = list(_traces(result))
    return {
        "truth": truth_name(result.truth).upper(),
        "certified": result.certified,
        "unknown": result.truth is None,
        "home": home,
        "explain": "\n".join(_explained(result, "")),
        "diagnose": traces,
    }


def _source(result: Result) -> str:
    node = result.node
    return node.name if isinstance(node, Predicate) else "literal" if node.op == "claim" else f"op:{node.text}"


def _mark(result: Result) -> str:
    return "✓" if result.certified else "✗"


def evidence_of(result: Result) -> object:
    return {"reason": result.evidence.reason} if isinstance(result.evidence, Unknown) else to_json(result.evidence)


def _explained(result: Result, indent: str) -> Iterator[str]:
    yield f"{indent}{_source(result)} → {truth_name(result.truth)} [{_mark(result)}]"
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
        yield f"[{_mark(leaf)}] {' → '.join(map(_source, (*above, leaf)))} | {truth_name(leaf.truth)} | {said}"
