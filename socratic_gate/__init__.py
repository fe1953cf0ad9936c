"""One policy in the repository, one verdict at every gate."""

from __future__ import annotations

from socratic_gate.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from socratic_gate.api import (
        Cause,
        Evaluation,
        Finding,
        Fix,
        GateError,
        PolicyError,
        PredicateResult,
        Report,
        check,
        evaluate,
        register_predicate,
    )

__all__ = [
    "Cause",
    "Evaluation",
    "Finding",
    "Fix",
    "GateError",
    "PolicyError",
    "PredicateResult",
    "Report",
    "__version__",
    "check",
    "evaluate",
    "register_predicate",
]


def __getattr__(name: str) -> object:
    # Loaded on first use: every hook imports this package, and needs none of it.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from socratic_gate import api

    return getattr(api, name)
