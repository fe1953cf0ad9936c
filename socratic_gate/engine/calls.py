"""The leaves that call an engine's predicates."""

from __future__ import annotations

import warnings
from collections.abc import Mapping

from socratic_gate.engine.results import Predicate, PredicateResult, as_truth
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.native import nodes
from socratic_gate.native.nodes import Outcome, Setting
from socratic_gate.native.registry import read_result
from socratic_gate.tools.eval_tree.standalone import Standalone

# The proofs that a question has no answer, as opposed to none being known.
INDETERMINACY_KINDS = (
    "undecidable-reduction",
    "quantum-superposition",
    "jury-hung",
    "exhaustive-empty",
    "vague-boundary",
    "symmetric-tie",
)


class Call(nodes.Predicate):
    """An engine may have replaced any built-in predicate, so every name is looked up there."""

    def builtin(self) -> None:
        return None

    def answer(self, args: list[object], kwargs: dict[str, object], setting: Setting) -> Outcome:
        return setting.call(self.name, args, {**kwargs, "_context": setting.context} if self.inject else kwargs)


class Program(Standalone):
    """The scope of one evaluation. A leaf's evidence is the predicate's whole result."""

    def __init__(self, predicates: Mapping[str, Predicate], context: Mapping[str, object]) -> None:
        super().__init__(context)
        self.predicates = predicates

    def call(self, name: str, args: list[object], kwargs: dict[str, object]) -> Outcome:
        try:
            given = self.predicates[name](*args, **kwargs)
        except (RecursionError, MemoryError):
            raise
        except Exception as problem:
            raise RuntimeError(f"the predicate '{name}' raised {type(problem).__name__}: {problem}") from problem
        try:
            if given is None:
                raise TypeError("it returned None, not a bool or a PredicateResult")
            truth, certified, evidence = read_result(given)
        except TypeError as problem:
            raise TypeError(f"the predicate '{name}' failed: {problem}") from None
        if truth is None and getattr(given, "certified", False):
            certified = _proves_indeterminacy(evidence)
            if not certified:
                warnings.warn(f"'{name}' certified UNKNOWN without `indeterminacy` in its evidence", stacklevel=2)
        source, metadata = getattr(given, "source", None), getattr(given, "metadata", None) or {}
        return truth, certified, PredicateResult(as_truth(truth), certified, evidence, source, metadata)


class Routing(Program):
    """As in a gate, a predicate that fails is unknown, so the tree does not fall through to `else_home`."""

    def call(self, name: str, args: list[object], kwargs: dict[str, object]) -> Outcome:
        try:
            return super().call(name, args, kwargs)
        except RuntimeError as problem:
            return None, False, Unknown("unreadable", str(problem))


def _proves_indeterminacy(evidence: object) -> bool:
    match evidence:
        case {"indeterminacy": {"kind": kind}}:
            return kind in INDETERMINACY_KINDS
    return False
