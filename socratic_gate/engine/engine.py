"""An engine: a set of named predicates, and trees evaluated with them."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from typing import TypeVar

from socratic_gate.engine.compiling import EngineParser, Jury
from socratic_gate.engine.predicates import (
    CANON_PREDICATES,
    EngineScope,
    built_in,
    plain_evidence,
    with_cache,
)
from socratic_gate.engine.results import (
    SKIPPED,
    Evaluation,
    FailureTrace,
    Predicate,
    PredicateResult,
    Truth,
    as_truth,
    find_failure_traces,
)
from socratic_gate.logic.tree import Result
from socratic_gate.native.parser import OPERATORS
from socratic_gate.native.predicates import BUILTINS
from socratic_gate.native.registry import PredicateCache
from socratic_gate.tools.eval_tree.standalone import source_of

F = TypeVar("F", bound=Predicate)


class SocraticEngine:
    """With `inject_context_always`, every predicate is handed the context as `_context`."""

    OPERATORS = frozenset(OPERATORS)

    def __init__(self, *, inject_context_always: bool = False) -> None:
        self.inject_context_always = inject_context_always
        self.cache = PredicateCache()
        self.predicates: dict[str, Predicate] = {
            name: built_in(name) for name in BUILTINS if name not in CANON_PREDICATES
        }

    def register(self, name: str, *, ttl: float | None = None) -> Callable[[F], F]:
        """A decorator that lets this engine's trees call a function by this name. `ttl` does what `cached` does."""

        def add(predicate: F) -> F:
            if name in self.predicates:
                warnings.warn(f"the predicate '{name}' is registered already, and is replaced", stacklevel=2)
            self.predicates[name] = with_cache(predicate, name, self.cache, ttl)
            return predicate

        return add

    register_predicate = register

    def register_predicates_dict(self, predicates: Mapping[str, Predicate]) -> int:
        self.predicates.update({name: with_cache(each, name, self.cache) for name, each in predicates.items()})
        return len(predicates)

    def register_module(self, module: object) -> int:
        """Call the module's `register_predicates(engine)`, if it has one. Gives the number of new names."""
        before = len(self.predicates)
        if hasattr(module, "register_predicates"):
            module.register_predicates(self)
        return len(self.predicates) - before

    def evaluate(
        self, node: object, context: Mapping[str, object] | None = None, enforce_limits: bool = True
    ) -> Evaluation:
        """Raises ValueError for a bad tree, before any predicate runs, and RuntimeError if a predicate raises."""
        tree = EngineParser(self.predicates, enforce_limits).compile(node, self.inject_context_always)
        result = tree.evaluate(EngineScope(self.predicates, context or {}))
        return _evaluation(result, dict(context or {}))

    def diagnose(self, node: object, context: Mapping[str, object] | None = None) -> list[FailureTrace]:
        """The nodes that keep a tree from being certified."""
        return find_failure_traces(self.evaluate(node, context))


def _evaluation(result: Result, context: dict[str, object]) -> Evaluation:
    node, given = result.node, result.evidence
    found = Evaluation(as_truth(result.truth), result.certified, source=source_of(result), context=context)
    if isinstance(given, PredicateResult):
        found.evidence, found.source, found.metadata = given.evidence, given.source or found.source, given.metadata
    elif result.seen:
        found.children = [_evaluation(child, context) for child in result.seen]
        for _ in node.children[len(result.seen) :]:
            found.children.append(Evaluation(Truth.UNKNOWN, source=SKIPPED, context=context))
        if isinstance(node, Jury):
            found.metadata = _vote(node, found)
        elif node.op == "agree":
            found.metadata = _conflict(found.children)
    else:
        found.evidence = plain_evidence(given)
    return found


def _vote(jury: Jury, found: Evaluation) -> dict[str, object]:
    tally = {truth.value: sum(child.truth is truth for child in found.children) for truth in Truth}
    vote = {"tally": tally, "quorum": jury.quorum, "supermajority": jury.supermajority}
    seated = len(found.children)
    verdict = "no-quorum" if seated < jury.quorum else "hung" if found.is_unknown else found.truth.value
    metadata: dict[str, object] = {"jury": {"verdict": verdict, **vote, "seated": seated}}
    if verdict == "hung":
        metadata["indeterminacy"] = {"kind": "jury-hung", **vote}
    return metadata


def _conflict(children: list[Evaluation]) -> dict[str, object]:
    thesis, antithesis = (
        [{"source": child.source, "evidence": child.evidence} for child in children if child.truth is truth]
        for truth in (Truth.TRUE, Truth.FALSE)
    )
    return {"dialectical_conflict": True, "thesis": thesis, "antithesis": antithesis} if thesis and antithesis else {}
