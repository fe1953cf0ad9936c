"""Predicates that a program or a plugin adds."""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable
from time import monotonic
from typing import Any, TypeVar

from socratic_gate.errors import GateError
from socratic_gate.logic.tree import Truth
from socratic_gate.native.predicates import BUILTINS
from socratic_gate.structs import NamedTuple

F = TypeVar("F", bound=Callable[..., object])

MAX_CACHED = 10_000
_TRUTHS = {"TRUE": True, "FALSE": False, "UNKNOWN": None}


class PredicateResult(NamedTuple):
    """`truth` is True, False or None (unknown). Set `certified` only if `evidence` decides it, not opinion."""

    truth: Truth
    certified: bool = False
    evidence: Any = None


def cache_key(arguments: object) -> str:
    """Empty for what is not plain data: two objects can print alike and still differ."""
    try:
        return json.dumps(arguments, sort_keys=True)
    except (TypeError, ValueError):
        return ""


class PredicateCache:
    """Predicates' answers, each for a number of seconds."""

    def __init__(self, default_ttl: float = 5.0) -> None:
        self.default_ttl = default_ttl
        self._kept: dict[Hashable, tuple[float, object]] = {}

    def get(self, key: Hashable) -> Any:
        expires, answer = self._kept.get(key, (0.0, None))
        return answer if monotonic() < expires else None

    def set(self, key: Hashable, result: object, ttl: float | None = None) -> None:
        if len(self._kept) >= MAX_CACHED:
            self.clear()
        self._kept[key] = monotonic() + (self.default_ttl if ttl is None else ttl), result

    def clear(self) -> None:
        self._kept.clear()


class RegisteredPredicate:
    def __init__(self, call: Callable[..., object], ttl: float | None) -> None:
        self.call = call
        self.ttl = ttl
        self._cache = PredicateCache()

    def __call__(self, *args: object, **kwargs: object) -> PredicateResult:
        key = cache_key([args, kwargs]) if self.ttl else ""
        result: PredicateResult | None = self._cache.get(key)
        if result:
            evidence = result.evidence if isinstance(result.evidence, dict) else {"evidence": result.evidence}
            return result._replace(evidence={**evidence, "cached": True})
        result = read_result(self.call(*args, **kwargs))
        if key and result.truth is not None:
            self._cache.set(key, result, self.ttl)
        return result


def read_result(given: object) -> PredicateResult:
    if given is None or isinstance(given, bool):
        # A bare answer shows no evidence, so it is a claim.
        return PredicateResult(given)
    # socratic-engine's own result has the same fields, with an enum for the truth.
    truth: object = getattr(given, "truth", "")
    truth = _TRUTHS.get(getattr(truth, "name", ""), truth)
    if not isinstance(truth, bool | None):
        raise TypeError(f"it returned {type(given).__name__}, not a bool or a PredicateResult")
    certified = getattr(given, "certified", False) is True and truth is not None
    return PredicateResult(truth, certified, getattr(given, "evidence", None))


REGISTERED: dict[str, RegisteredPredicate] = {}


def register_predicate(name: str, *, ttl: float | None = None) -> Callable[[F], F]:
    """A decorator that lets trees call a function by this name.

    It returns a PredicateResult, or a bare bool, which is never certified. If it raises, the leaf is unknown.
    With `ttl`, a true or false result for the same arguments is reused for that many seconds.
    """
    if not isinstance(name, str) or name in BUILTINS:
        raise GateError(f"cannot register a predicate as {name!r}", "give it a name that no built-in predicate has")

    def register(call: F) -> F:
        REGISTERED[name] = RegisteredPredicate(call, ttl)
        return call

    return register
