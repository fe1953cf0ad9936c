"""The functions that give text an order: versions, requirements and quantities."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction

from socratic_gate.evidence.facts import Datum, Requirement, ValueKind
from socratic_gate.evidence.packages.requirements import read_requirement
from socratic_gate.evidence.packages.versions import Version
from socratic_gate.evidence.plain import kind_of, misfit, quote
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import Wording, function

_SUFFIXES = {suffix: Fraction(1000) ** power for power, suffix in enumerate([*"num", "", *"kMGTPE"], -3)}
_SUFFIXES |= {f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", 1)}
_AMOUNT = r"[-+]?(?:[0-9]{1,60}(?:\.[0-9]{0,60})?|\.[0-9]{1,60})"
_QUANTITY = re.compile(rf"({_AMOUNT}[eE][-+]?[0-9]{{1,2}})|({_AMOUNT})({'|'.join(_SUFFIXES)})")


def _written(value: object, wanted: str) -> str:
    if kind_of(value) not in (ValueKind.TEXT, ValueKind.NUMBER):
        raise misfit(value, wanted)
    return str(value.written if isinstance(value, Datum) else value)


@function(
    "version(value: any) -> version",
    "Text or a number, as it was written, as a version: SemVer or else PEP 440, with or without a `v`.",
    wording=Wording(general_noun="{0} as a version"),
    passes_on=True,
)
def _version(scope: Scope, value: object) -> Version:
    return value if isinstance(value, Version) else Version(_written(value, "a version"))


@function(
    "requirement(text: any) -> requirement",
    "What a dependency asks for: a PEP 508 line, a range of npm's or Cargo's, or an address.",
    wording=Wording(noun="the requirement {value}", owner="{first}", general_noun="{0} as a requirement"),
)
def _requirement(scope: Scope, value: object) -> Requirement:
    return read_requirement(_written(value, "a requirement"))


def _exactly(operation: Callable[[Fraction | float, Fraction | float], Fraction | float]) -> Callable[..., float]:
    def work_out(quantity: float, other: object) -> float:
        if not isinstance(other, int | float):
            raise TypeError("a quantity combines only with a number")
        if not math.isfinite(other):
            return float(operation(float(quantity), other))
        return _number(Fraction(operation(_fraction(quantity), _fraction(other))))

    return work_out


class Quantity(float):
    """A number whose arithmetic is decimal, so that 100m and 200m make 300m, as 0.1 and 0.2 would not."""

    __add__ = __radd__ = _exactly(operator.add)
    __mul__ = __rmul__ = _exactly(operator.mul)
    __sub__ = _exactly(operator.sub)
    __rsub__ = _exactly(lambda quantity, other: other - quantity)
    __truediv__ = _exactly(operator.truediv)
    __rtruediv__ = _exactly(lambda quantity, other: other / quantity)


def _fraction(number: float) -> Fraction:
    return Fraction(number) if isinstance(number, int) else Fraction(repr(float(number)))


def _number(exact: Fraction) -> float:
    return exact.numerator if exact.denominator == 1 else Quantity(exact)


@function(
    "quantity(value: any) -> number",
    "A number with a suffix as Kubernetes writes them, such as `500m`, `1.5G` or `2Gi`.",
    wording=Wording(general_noun="{0} as a quantity", shows_argument=True),
    passes_on=True,
)
def _quantity(scope: Scope, value: object) -> float:
    return quantity_of(value)


def quantity_of(value: object) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < math.inf:
        return _number(_fraction(value))
    found = _QUANTITY.fullmatch(_written(value, "a quantity").strip())
    if not found:
        remedy = f"write a number, alone or with one of {', '.join(filter(None, _SUFFIXES))}"
        raise Unknown("invalid", f"{quote(value)} is not a quantity", None, remedy)
    return _number(Fraction(found[1] or found[2]) * _SUFFIXES[found[3] or ""])
