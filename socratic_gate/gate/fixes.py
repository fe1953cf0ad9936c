"""Repairs, in the user's terms."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from typing import Any, NamedTuple

from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate import wording
from socratic_gate.gate.results import Fix
from socratic_gate.logic.repair import Repair, repairs, suppose
from socratic_gate.logic.tree import Result
from socratic_gate.logic.truth import Truth, truth_name
from socratic_gate.policy import lifecycle
from socratic_gate.policy.checks import Check, either
from socratic_gate.policy.model import Rule
from socratic_gate.policy.scope import Scope
from socratic_gate.policy.terms import Term, write_term
from socratic_gate.policy.trees import Leaf
from socratic_gate.policy.values import COMPARISONS, quote, to_json
from socratic_gate.syntax.formats import field_key

_MOST = 3
# More are sought than are shown, since some ask one value to be two things at once.
_SOUGHT = 6
_SHOWN_STEPS = 4


class _Step(NamedTuple):
    label: str
    # A field of the subject document, and a value for it.
    setting: tuple[str, Any] | None = None


def fixes_for(rule: Rule, result: Result) -> tuple[Fix, ...]:
    scope: Scope = result.scope
    found: dict[str, tuple[str, dict[str, Any] | None]] = {}
    if "fix" in rule.data:
        found["".join(_filled(part, scope) for part in rule.data["fix"])] = "", None
    when = result.children[0] if rule.when else None
    for repair in repairs(
        result, limit=_SOUGHT, can_change=partial(_can_change, rule), last=when, trusting=not rule.blocks
    ):
        if steps := _steps(result, repair, trusting=not rule.blocks):
            labels = list(dict.fromkeys(step.label for step in steps))
            more = [f"mend {len(labels) - _SHOWN_STEPS:,} more like these"] * (len(labels) > _SHOWN_STEPS)
            sub = "; ".join(dict.fromkeys(f"{leaf.node.text} becomes {truth_name(value)}" for leaf, value in repair))
            settings = [step.setting for step in steps if step.setting]
            action = {"path": scope.file.path, "set": dict(settings)} if len(settings) == len(steps) else None
            found.setdefault(", and ".join(labels[:_SHOWN_STEPS] + more), (sub, action))
    if not found:
        undo = f"leave {scope.own_file.path} as it is on the target" if scope.own_file else "do not make this change"
        found[f"{undo}: no other edit can meet this rule"] = "", None
    return tuple(Fix(n, label, *found[label]) for n, label in enumerate(list(found)[:_MOST], 1))


def _filled(part: str | Term, scope: Scope) -> str:
    if isinstance(part, str):
        return part
    value = wording.value_of(part, scope)
    if value is None:
        return f"{{{write_term(part)}}}"
    shown = to_json(value)
    return (
        ", ".join(map(str, shown))
        if isinstance(shown, list)
        else quote(shown)
        if isinstance(shown, bool)
        else str(shown)
    )


def _can_change(rule: Rule, leaf: Result) -> bool:
    """Constants, the gate and what is already on the target are beyond reach, and no opinion opens a gate."""
    if rule.blocks and "opinion" in getattr(leaf.node, "reads", ()):
        return False
    if not isinstance(leaf.node, Leaf) or leaf.node.variables:
        return leaf.node.op != "claim"
    return not {"old", "past"}.issuperset(leaf.node.reads)


def _steps(root: Result, repair: Repair, trusting: bool) -> list[_Step]:
    """What to do for each leaf of a repair; nothing if no values can make it so."""
    steps: list[_Step] = []
    supposed: dict[Hashable, Truth] = {leaf.key: value for leaf, value in repair}
    settled = set()
    for leaf, wanted in repair:
        node, scope = leaf.node, leaf.scope
        test = _test_of(leaf)
        if isinstance(node, Check) and leaf.truth is False:
            steps += [_Step(fault.fix, fault.setting) for fault in node.faults(scope, scope.file.doc)]
        elif isinstance(node, Check):
            steps.append(_Step(leaf.evidence.remedy or f"settle this first: {leaf.evidence.reason}"))
        elif test is None:
            steps.append(_Step(wording.remedy(leaf, wanted)))
        elif repr(test.operand) not in settled:
            settled.add(repr(test.operand))
            step = _assign(root, leaf, wanted, test.operand, supposed, trusting)
            if step is None:
                return []
            steps.append(step)
    return steps


class _Test(NamedTuple):
    operand: Term
    sign: str
    constants: list[Any]


def _test_of(leaf: Result) -> _Test | None:
    """A leaf that asks whether one value is among some constants."""
    node = leaf.node
    if not isinstance(node, Leaf) or node.variables or "outside" in node.reads or "clock" in node.reads:
        return None
    if isinstance(leaf.evidence, Unknown) and leaf.evidence.kind != "absent":
        return None
    match node.term:
        case ["cmp", "==" | "!=" as sign, ["attr", *_] as operand, ["const", value, *_]]:
            return _Test(operand, "in" if sign == "==" else "not in", [value])
        case ["cmp", "==" | "!=" as sign, ["const", value, *_], ["attr", *_] as operand]:
            return _Test(operand, "in" if sign == "==" else "not in", [value])
        case ["cmp", "in" | "not in" as sign, ["attr", *_] as operand, ["const", list(values), *_]]:
            return _Test(operand, sign, values)
    return None


def _assign(
    root: Result, leaf: Result, wanted: bool, operand: Term, supposed: dict[Hashable, Truth], trusting: bool
) -> _Step | None:
    """The values for an operand that pass, once every leaf that compares it with constants has felt them."""
    scope: Scope = leaf.scope
    tests = {each.key: test for each in root.leaves() if (test := _test_of(each)) and test.operand == operand}
    named = [value for test in tests.values() for value in test.constants]
    is_field = operand[1] == ["name", "doc"]
    allowed = _allowed_values(scope, operand[2]) if is_field else None

    def truths(value: Any) -> dict[Hashable, Truth] | None:
        try:
            # None stands for any value that no leaf names.
            felt = {
                key: test.sign == "not in" if value is None else COMPARISONS[test.sign](value, test.constants)
                for key, test in tests.items()
            }
        except Unknown:
            return None
        outcome = {**supposed, **felt}
        return outcome if suppose(root, outcome, trusting=trusting) else None

    passing = [
        (value, outcome) for value in ([*named, None] if allowed is None else allowed) if (outcome := truths(value))
    ]
    chosen = [(value, outcome) for value, outcome in passing if outcome[leaf.key] is wanted]
    if any(value is not None for value, _ in chosen) and not any(value is None for value, _ in passing):
        # `a or b` is one choice to the reader, not two fixes.
        chosen += [each for each in passing if each not in chosen]
        chosen.sort(key=passing.index)
    if not chosen:
        return None
    supposed.update(chosen[0][1])
    if operand[1] == ["name", "file"] or any(value is None for value, _ in chosen):
        return _Step(wording.remedy(leaf, wanted))
    options = list(dict.fromkeys(value if isinstance(value, str) and value else quote(value) for value, _ in chosen))
    setting = (operand[2], chosen[0][0]) if is_field else None
    return _Step(f"set {wording.noun(operand, scope)} to {either(options)}", setting)


def _allowed_values(scope: Scope, name: str) -> list[Any] | None:
    """What the document's type lets a field be, where it lists the values."""
    type = scope.file.doc.type
    field = type.fields.get(field_key(name)) if type else None
    if field is None or "one_of" not in field.spec or field.is_list:
        return None
    return [field.convert(option) for option in lifecycle.reachable(scope.file, field.key, field.spec["one_of"])]
