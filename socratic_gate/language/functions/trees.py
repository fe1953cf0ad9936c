"""The functions that evaluate a named tree."""

from __future__ import annotations

from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import Wording, function
from socratic_gate.logic.tree import Result
from socratic_gate.native.nodes import route


@function("tree(name: tree) -> boolean", "The value of a named tree: a VSL block, or a name under `define`.")
def _tree(scope: Scope, name: str) -> bool:
    result = _evaluated(scope, name)
    if result.truth is None:
        raise _why_unknown(result, f"the tree {name} is undecided")
    scope.doubted |= not result.certified
    return result.truth


@function(
    "home(name: tree) -> text",
    "Where a named tree routes the document. Absent if it names no home.",
    wording=Wording(noun="the home that {0} gives it"),
    is_fixed=True,
)
def _home(scope: Scope, name: str) -> str:
    result = _evaluated(scope, name)
    home, deciding = route(result)
    for each in deciding:
        if each.truth is None:
            raise _why_unknown(each, f"the tree {name} cannot tell where this belongs")
    scope.doubted |= not all(each.certified for each in deciding)
    if home is None:
        raise Unknown("absent", f"the tree {name} names no home for this", None, f"give {name} an `else_home`")
    return home.strip("/")


def _evaluated(scope: Scope, name: str) -> Result:
    # In a scope of its own, so that its leaves do not reset what this leaf has learnt.
    return scope.shared.settings.trees[name].evaluate(scope.bind("", None))


def _why_unknown(result: Result, fallback: str) -> Unknown:
    doubts = [leaf.evidence for leaf in result.leaves() if isinstance(leaf.evidence, Unknown)]
    first = min(doubts, key=lambda doubt: doubt.kind != "pending", default=Unknown("invalid", fallback))
    # Never "absent": `has` and `get` must not turn an undecided tree into an answer.
    return Unknown("invalid" if first.kind == "absent" else first.kind, first.reason, first.about, first.remedy)
