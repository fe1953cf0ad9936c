"""socratic-engine's Python API, on the gate's evaluator. The modules that it documents have the same names here."""

from socratic_gate.engine.bridge_statecanon import StateCanonBridge
from socratic_gate.engine.engine import SocraticEngine
from socratic_gate.engine.multi_bridge import MultiBridge
from socratic_gate.engine.predicates import cached
from socratic_gate.engine.results import (
    Evaluation,
    FailureTrace,
    Predicate,
    PredicateResult,
    Truth,
    find_failure_traces,
)
from socratic_gate.engine.tree import SocraticTreeBuilder, TreeExecutor, load_tree, parse_socratic_block, tree_home
from socratic_gate.native.registry import PredicateCache

__all__ = [
    "Evaluation",
    "FailureTrace",
    "MultiBridge",
    "Predicate",
    "PredicateCache",
    "PredicateResult",
    "SocraticEngine",
    "SocraticTreeBuilder",
    "StateCanonBridge",
    "TreeExecutor",
    "Truth",
    "cached",
    "find_failure_traces",
    "load_tree",
    "parse_socratic_block",
    "tree_home",
]
