"""The built-in predicates of native trees, as the functions that an engine holds."""

from __future__ import annotations

from collections.abc import Callable

from socratic_gate.engine.results import PredicateResult, as_truth
from socratic_gate.evidence.canon.sources import Canon
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.native.nodes import call_predicate
from socratic_gate.native.predicates import BUILTINS
from socratic_gate.tools.eval_tree.standalone import Standalone

CANON_PREDICATES = [name for name, builtin in BUILTINS.items() if builtin.takes == "canon"]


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
