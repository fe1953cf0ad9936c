"""Reading, checking and routing an engine's trees."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from socratic_gate.engine.compiling import EngineParser
from socratic_gate.engine.engine import SocraticEngine
from socratic_gate.engine.predicates import RoutingScope
from socratic_gate.engine.results import Evaluation, find_failure_traces
from socratic_gate.errors import TextError
from socratic_gate.native.nodes import route
from socratic_gate.syntax.decoding import decode
from socratic_gate.syntax.nodes import allow_deep_trees
from socratic_gate.syntax.vsl import read_blocks

TreeData = dict[str, Any]
GivenContext = Mapping[str, object] | None


class SocraticTreeBuilder:
    def __init__(self, engine: SocraticEngine) -> None:
        self.engine = engine

    def build(self, tree_json: TreeData | str) -> TreeData:
        """The tree as data, if the engine can evaluate it. Otherwise raises ValueError. No predicate runs."""
        try:
            tree: TreeData = json.loads(tree_json) if isinstance(tree_json, str) else tree_json
        except (ValueError, RecursionError) as problem:
            raise ValueError(f"the tree is not valid JSON: {problem}") from None
        EngineParser(self.engine.predicates, has_limits=False, admits_empty=False).compile(tree)
        return tree


def parse_socratic_block(text: str) -> TreeData | None:
    """The first named VSL block, or else the first short one, or else None. A broken one raises ValueError."""
    allow_deep_trees()
    try:
        blocks = read_blocks(text)
    except TextError as problem:
        raise ValueError(f"line {problem.line}, column {problem.column}: {problem}") from None
    return min(blocks, key=lambda block: not block.name).tree.natural() if blocks else None


def load_tree(path: str | os.PathLike[str]) -> TreeData | None:
    """The tree in a JSON or VSL file, or None if the file is missing or holds none."""
    file = Path(path)
    if not os.path.isfile(file):
        return None
    text = decode(file.read_bytes())
    if file.suffix.lower() != ".json":
        return parse_socratic_block(text)
    try:
        tree: TreeData = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return tree


def tree_home(tree: TreeData | None, doc_type: str, engine: SocraticEngine, context: GivenContext = None) -> str | None:
    """The `home` of the first true child, or `else_home` if all are false. Otherwise there is none."""
    if tree is None:
        return None
    # Each child of the root is a candidate by itself, whatever joins them.
    root = tree if "predicate" in tree else {**tree, "op": "OR"}
    compiled = EngineParser(engine.predicates).compile(root, engine.inject_context_always)
    return route(compiled.evaluate(RoutingScope(engine.predicates, {"type": doc_type, **(context or {})})))[0]


class TreeExecutor:
    """Loads, checks and evaluates a tree in one call."""

    def __init__(self, engine: SocraticEngine) -> None:
        self.engine = engine
        self.builder = SocraticTreeBuilder(engine)

    def execute(
        self, tree: TreeData | str | Path, context: GivenContext = None, *, validate: bool = True
    ) -> Evaluation:
        """`tree` is data, or the path of a file."""
        loaded = load_tree(tree) if isinstance(tree, str | Path) else tree
        if loaded is None:
            raise ValueError(f"no tree can be loaded from {tree}")
        return self.engine.evaluate(self.builder.build(loaded) if validate else loaded, context)

    def execute_with_diagnosis(self, tree: TreeData | str | Path, context: GivenContext = None) -> dict[str, object]:
        found = self.execute(tree, context)
        fields = {name: getattr(found, name) for name in ("certified", "is_true", "is_false", "is_unknown", "evidence")}
        traces = [str(trace) for trace in find_failure_traces(found)]
        return {"truth": found.truth.name, **fields, "explain": found.explain(), "diagnose": traces}
