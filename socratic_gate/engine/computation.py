"""A `computation` node: numbers derived from the context, and a decision tree over them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from socratic_gate.engine.predicates import EngineScope
from socratic_gate.engine.results import PredicateResult, as_truth
from socratic_gate.errors import nearest
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.logic.tree import Condition, Result
from socratic_gate.structs import Struct
from socratic_gate.syntax.nodes import MAX_TREE_DEPTH

_OPERATIONS: dict[str, Callable[[list[float]], float]] = {
    "add": sum,
    "sub": lambda values: values[0] - sum(values[1:]),
    "mul": math.prod,
    "max": max,
    "min": min,
    "mean": fmean,
    "abs": lambda values: abs(values[0]),
    "square": lambda values: values[0] * values[0],
    "sqrt": lambda values: math.sqrt(abs(values[0])),
    "neg": lambda values: -values[0],
    "sign": lambda values: (values[0] > 0) - (values[0] < 0),
    "count_neg": lambda values: sum(value < 0 for value in values),
    "parity": lambda values: sum(value < 0 for value in values) % 2,
    "xor2": lambda values: 1 if sum(value > 0 for value in values) % 2 else -1,
    "threshold": lambda values: values[0] > 0.5,
}
_TESTS: dict[str, Callable[[float, float], bool]] = {
    "gt": operator.gt,
    "lt": operator.lt,
    "eq": lambda value, threshold: abs(value - threshold) < 0.01,
}


class _Feature(Struct):
    name: str
    operation: str
    # Each is the name of a number, or a number written out.
    inputs: Sequence[str]


class _DecisionBranch(Struct):
    feature: str
    test: str
    threshold: float
    if_so: _DecisionBranch | bool
    if_not: _DecisionBranch | bool


class Computation(Condition):
    features: Sequence[_Feature]
    decision: _DecisionBranch | bool

    def evaluate(self, scope: EngineScope) -> Result:
        numbers = _numbers_in(scope.context)
        step = self.decision
        try:
            for feature in self.features:
                inputs = [_number(name, numbers) for name in feature.inputs]
                numbers[feature.name] = float(_OPERATIONS[feature.operation](inputs))
            while isinstance(step, _DecisionBranch):
                holds = _TESTS[step.test](_number(step.feature, numbers), step.threshold)
                step = step.if_so if holds else step.if_not
        except Unknown as problem:
            return Result(self, scope, None, False, problem.with_traceback(None))
        derived = {feature.name: round(numbers[feature.name], 4) for feature in self.features}
        evidence = {"features": derived, "tree_result": step}
        return Result(self, scope, step, True, PredicateResult(as_truth(step), True, evidence))


def _numbers_in(context: Mapping[str, object]) -> dict[str, float]:
    """The context's own numbers, and those of the mappings directly inside it."""
    numbers = {}
    for key, given in context.items():
        for name, value in given.items() if isinstance(given, Mapping) else [(key, given)]:
            if isinstance(value, int | float):
                numbers[name] = float(value)
    return numbers


def _number(name: str, numbers: Mapping[str, float]) -> float:
    try:
        value = numbers[name] if name in numbers else float(name)
    except ValueError:
        raise Unknown("absent", f"the context has no number {name}") from None
    if math.isnan(value):
        raise Unknown("invalid", f"{name} is not a number")
    return value


def computation(given: object, place: str) -> Computation:
    features = given.get("features", []) if isinstance(given, Mapping) else None
    if not isinstance(given, Mapping) or not isinstance(features, list | tuple):
        raise ValueError(f"{place}: a computation is a mapping with a list of `features` and a `tree`")
    steps = [_feature(each, f"{place}.features[{n}]") for n, each in enumerate(features)]
    return Computation(steps, _decision(given.get("tree", {}), f"{place}.tree", 0), text="computation")


def _feature(given: object, place: str) -> _Feature:
    match given:
        case {"op": str(operation), "args": [_, *_] as inputs, "output_name": str(name)}:
            if operation not in _OPERATIONS:
                raise ValueError(f'{place}: unknown operation "{operation}" ({nearest(operation, _OPERATIONS)})')
            return _Feature(name, operation, [str(each) for each in inputs])
    raise ValueError(f"{place}: a feature needs an `op`, a list of `args` and an `output_name`")


def _decision(given: object, place: str, depth: int) -> _DecisionBranch | bool:
    if not isinstance(given, Mapping):
        return bool(given)
    if "result" in given:
        return bool(given["result"])
    if depth >= MAX_TREE_DEPTH:
        raise ValueError(f"{place}: this tree is past the limit of {MAX_TREE_DEPTH} levels")
    feature, test, threshold = given.get("condition"), str(given.get("operator", "gt")), given.get("threshold", 0)
    if not isinstance(feature, str) or test not in _TESTS or not isinstance(threshold, int | float):
        raise ValueError(f"{place}: a decision needs a `condition`, a number as `threshold`, and gt, lt or eq")
    if_so, if_not = (_decision(given.get(side), place, depth + 1) for side in ("left", "right"))
    return _DecisionBranch(feature, test, threshold, if_so, if_not)
