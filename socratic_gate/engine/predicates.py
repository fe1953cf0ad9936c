"""An engine's predicates: the built-in ones as plain functions, their cache, and how a leaf calls one."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps
from typing import TypeVar

from socratic_gate.engine.results import Predicate, PredicateResult, as_truth
from socratic_gate.evidence.canon.sources import Canon
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.native import nodes
from socratic_gate.native.nodes import Outcome, Setting, call_predicate
from socratic_gate.native.predicates import BUILTINS
from socratic_gate.native.registry import PredicateCache, cache_key, read_result
from socratic_gate.tools.eval_tree.standalone import Standalone

CANON_PREDICATES = [name for name, builtin in BUILTINS.items() if builtin.takes == "canon"]
_MARK = "socratic_gate_cached"
# The proofs that a question has no answer, as opposed to none being known.
INDETERMINACY_KINDS = (
    "undecidable-reduction",
    "quantum-superposition",
    "jury-hung",
    "exhaustive-empty",
    "vague-boundary",
    "symmetric-tie",
)

F = TypeVar("F", bound=Callable[..., object])


def built_in(name: str, canon: Canon | None = None) -> Callable[..., PredicateResult]:
    scope = Standalone({}, canon)

    def predicate(*args: object, **kwargs: object) -> PredicateResult:
        if BUILTINS[name].takes != "context":
            kwargs.pop("_context", None)
        truth, certified, evidence = call_predicate(name, list(args), kwargs, scope, inject=False)
        return PredicateResult(as_truth(truth), certified, plain_evidence(evidence), name)

    predicate.__name__, predicate.__doc__ = name, name + BUILTINS[name].about
    return predicate


def plain_evidence(evidence: object) -> object:
    return {"reason": evidence.reason} if isinstance(evidence, Unknown) else evidence


def cached(ttl: float | None = None, cache: PredicateCache | None = None) -> Callable[[F], F]:
    """Written under `@engine.register(...)`, it keeps true and false answers for `ttl` seconds.

    They are kept in the engine's own cache, unless another is given.
    """

    def mark(predicate: F) -> F:
        setattr(predicate, _MARK, (ttl, cache))
        return predicate

    return mark


def with_cache(predicate: Predicate, name: str, default: PredicateCache, ttl: float | None = None) -> Predicate:
    """The predicate itself, unless it has a `ttl` or `cached` has marked it."""
    if ttl is None and not hasattr(predicate, _MARK):
        return predicate
    ttl, own = getattr(predicate, _MARK, (ttl, None))
    cache: PredicateCache = own or default

    @wraps(predicate, updated=())
    def remembering(*args: object, **kwargs: object) -> bool | PredicateResult:
        arguments = cache_key([args, kwargs])
        # With the function in the key, one that takes over a name does not inherit its answers.
        key = name, predicate, arguments
        kept: bool | PredicateResult | None = cache.get(key)
        if isinstance(kept, PredicateResult):
            return replace(kept, metadata={**(kept.metadata or {}), "cached": True})
        if kept is not None:
            return kept
        answer = predicate(*args, **kwargs)
        if arguments and read_result(answer).truth is not None:
            cache.set(key, answer, ttl)
        return answer

    return remembering


class EngineCall(nodes.NativeCall):
    """An engine may have replaced any built-in predicate, so every name is looked up there."""

    def builtin(self) -> None:
        return None

    def answer(self, args: list[object], kwargs: dict[str, object], setting: Setting) -> Outcome:
        return setting.call(self.name, args, {**kwargs, "_context": setting.context} if self.inject else kwargs)


class EngineScope(Standalone):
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


class RoutingScope(EngineScope):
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
