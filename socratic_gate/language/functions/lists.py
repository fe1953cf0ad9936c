"""The functions that sum up a list, or put it in order."""

from __future__ import annotations

from functools import cmp_to_key
from typing import Literal

from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown, never_absent
from socratic_gate.language.functions import Wording, function
from socratic_gate.language.values import COMPARISONS, arithmetic, as_list, as_number, truthy


def _is_among(items: list[object], sought: bool) -> bool:
    doubt = None
    for item in items:
        try:
            if truthy(item) is sought:
                return True
        except Unknown as unknown:
            doubt = doubt or unknown
    if doubt:
        raise doubt
    return False


@function("any(items: list) -> boolean", "Whether some item holds, as in `any(x > 1 for x in items)`. False if none.")
def _any(scope: Scope, items: list[object]) -> bool:
    return _is_among(items, True)


@function("all(items: list) -> boolean", "Whether every item holds. True if there are none.")
def _all(scope: Scope, items: list[object]) -> bool:
    return not _is_among(items, False)


@function(
    "sum(items: list) -> number",
    "The sum of some numbers, where true counts as 1 and false as 0.",
    wording=Wording(general_noun="the sum of {0}"),
)
def _sum(scope: Scope, items: list[object]) -> object:
    total: object = 0
    for item in items:
        total = arithmetic("+", total, int(item) if isinstance(item, bool) else as_number(item))
    return total


@never_absent
def _in_order(items: list[object]) -> list[object]:
    is_less = COMPARISONS["<"]
    # Sorting only ever asks whether one item is less than another.
    return sorted(items, key=cmp_to_key(lambda left, right: -1 if is_less(left, right) else 0))


@function(
    "sorted(items: list) -> same",
    "The list in rising order. Text is ordered by its characters' codes, so capitals come first.",
    wording=Wording(general_noun="{0} in order"),
)
def _sorted(scope: Scope, items: list[object]) -> list[object]:
    return _in_order(items)


def _extreme(values: tuple[object, ...], which: Literal["least", "greatest"]) -> object:
    items = _in_order(list(as_list(values[0]) if len(values) == 1 else values))
    if not items:
        raise Unknown("absent", f"an empty list has no {which} item")
    return items[0] if which == "least" else items[-1]


@function("min(*values: any) -> any", "The least item of a list, or of several values. Absent for an empty list.")
def _min(scope: Scope, *values: object) -> object:
    return _extreme(values, "least")


@function("max(*values: any) -> any", "The greatest item of a list, or of several values. Absent for an empty list.")
def _max(scope: Scope, *values: object) -> object:
    return _extreme(values, "greatest")
