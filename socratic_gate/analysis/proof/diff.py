"""How each rule differs between two policies. Where in doubt, a rule counts as weakened."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from socratic_gate.analysis.proof.atoms import Meanings
from socratic_gate.analysis.proof.identity import parts
from socratic_gate.analysis.proof.rules import Model, is_lowered
from socratic_gate.analysis.proof.scripts import script_digests
from socratic_gate.analysis.proof.space import Space
from socratic_gate.evidence.cache import Cache
from socratic_gate.logic.diagram import FALSE, TooLarge
from socratic_gate.policy.model import SEVERITIES, Policy, Rule
from socratic_gate.policy.sources import Source, load_policy

WEAKENING = ("weaker", "incomparable", "removed")

# By whether it lets more through, and whether it stops more.
_RELATIONS = {
    (False, False): "equivalent",
    (False, True): "stricter",
    (True, False): "weaker",
    (True, True): "incomparable",
}
_NO_POLICY: dict[str, Any] = {"hash": "", "documents": {}, "rules": []}
# What can turn a missing field into an answer.
_ABSORBING = ("has", "get", "predicate", ["name", "doc"], ["name", "old"])


class Change(NamedTuple):
    rule: str
    relation: str
    # What a witness cannot show.
    reason: str = ""
    # A case that only the new rule lets through or, if there is none, that only the old one does.
    witness: dict[str, Any] | None = None


class _Shift(NamedTuple):
    """A difference that lies outside a rule's condition."""

    reason: str
    weakens: bool


class Side:
    """One of the two policies. A source with no policy has no rules."""

    def __init__(self, source: Source, cache: Cache | None = None) -> None:
        self.policy = load_policy(source, cache) if source.paths else Policy(_NO_POLICY, source.name)
        self.rules = {rule.id: rule for rule in self.policy.rules}
        self.scripts = script_digests(self.policy, source)
        self._meanings = {each: Meanings(self.policy, each, self.scripts) for each in self.policy.kinds}

    def model(self, space: Space, name: str) -> Model:
        rule = self.rules[name]
        return Model(space, rule, self._meanings[rule.each])


def diff(old: Side, new: Side) -> dict[str, Any]:
    changes = [_change(old, new, name) for name in {**old.rules, **new.rules}]
    if old.rules and new.rules and old.policy.target != new.policy.target:
        changes.append(
            Change("(target)", "incomparable", "the target differs, and with it what a change is compared to")
        )
    weakened = any(change.relation in WEAKENING for change in changes)
    return {"version": 1, "changes": [change._asdict() for change in changes], "weakened": weakened}


def _change(old: Side, new: Side, name: str) -> Change:
    if name not in old.rules:
        return Change(name, "added")
    if name not in new.rules:
        is_off = any(rule["id"] == name for rule in new.policy.data["rules"])
        return Change(name, "removed", "its severity is now off" if is_off else "", _once_stopped(old, name))
    was, now = old.rules[name], new.rules[name]
    if was.each != now.each:
        return Change(name, "incomparable", f"it was for each {was.each}, and is for each {now.each}")
    try:
        return _compare(old, new, was, now)
    except (TooLarge, RecursionError):
        return Change(name, "incomparable", "it is too large to compare")


def _once_stopped(old: Side, name: str) -> dict[str, Any] | None:
    space = Space()
    try:
        stopped = space.possible(space.diagram.negation(old.model(space, name).build().lets_through(by_trailer=False)))
        return space.witness(stopped) if stopped else None
    except (TooLarge, RecursionError):
        return None


def _compare(old: Side, new: Side, was: Rule, now: Rule) -> Change:
    space = Space()
    negation = space.diagram.negation
    earlier, later = old.model(space, was.id), new.model(space, now.id)
    before = earlier.build().lets_through(by_trailer=False)
    # An unknown that was only advised on, and still is, is no new way through.
    after = later.build().lets_through(by_trailer=False, by_unknown=was.blocks)
    opened = FALSE if before == after else space.possible(after, negation(before))
    closed = FALSE if before == after else space.possible(before, negation(after))
    shifts = [*_header_shifts(old, new, was, now), *_referrer_shifts(old, new, was, now)]
    if "file.status" in now.reads and earlier.meanings.spec.get("id") != later.meanings.spec.get("id"):
        shifts.append(_Shift("another `id` now tells a renamed document from a new one", True))
    if was.severity != now.severity:
        is_lower = SEVERITIES.index(now.severity) < SEVERITIES.index(was.severity)
        shifts.append(_Shift(f"its severity goes from {was.severity} to {now.severity}", is_lower))
    if was.blocks and not now.blocks:
        opened, closed = space.possible(negation(before)), FALSE
    weaker = bool(opened) or any(shift.weakens for shift in shifts)
    stricter = bool(closed) or any(not shift.weakens for shift in shifts)
    reasons = [shift.reason for shift in shifts]
    if opened or closed:
        reasons += _changed_settings(old, new, now)
    case = opened if weaker else closed
    return Change(was.id, _RELATIONS[weaker, stricter], "; ".join(reasons), space.witness(case) if case else None)


def _header_shifts(old: Side, new: Side, was: Rule, now: Rule) -> Iterator[_Shift]:
    """Once a type needs a header, the fields of a document without one are unknown, where they were absent."""
    for name, type in new.policy.types.items():
        if name not in old.policy.types or old.policy.types[name].needs_header == type.needs_header:
            continue
        reads_own = now.each in (name, "file") and not now.reads.isdisjoint(("doc", "old"))
        if not reads_own and now.reads.isdisjoint((f"lookup {name}", f"documents {name}")):
            continue
        # A type's own checks leave such a document to its `parse` rule, whose change is reported.
        is_affected = f"{name}.parse" not in old.rules if is_lowered(now) else _absorbs_absence(now)
        if is_affected and not type.needs_header:
            yield _Shift(f"{name} documents no longer need a header", True)
        elif is_affected:
            yield _Shift(f"{name} documents now need a header", was.blocks and not now.unknown_blocks)


def _absorbs_absence(rule: Rule) -> bool:
    inside = list(parts([rule.data.get("when"), rule.data["require"]]))
    owners = {id(part[1]) for part in inside if isinstance(part, list) and part[:1] == ["attr"] and len(part) == 3}
    uses_tree = any(read.startswith(("tree ", "home ")) for read in rule.reads)
    return uses_tree or any(part in _ABSORBING and id(part) not in owners for part in inside)


def _referrer_shifts(old: Side, new: Side, was: Rule, now: Rule) -> Iterator[_Shift]:
    """Some rules are also checked on untouched documents that refer to a changed one."""
    if _followed(old, was) - _followed(new, now):
        yield _Shift("it is no longer checked on every document that refers to a changed one", True)


def _followed(side: Side, rule: Rule) -> set[tuple[str, str]]:
    if rule.each not in side.policy.types or "others" not in rule.reads or rule.needs_a_change:
        return set()
    references = side.policy.types[rule.each].spec["references"]
    return {(key, target) for key, target in references if not rule.reads.isdisjoint(_reads_of(target))}


def _reads_of(type: str) -> tuple[str, str]:
    return f"lookup {type}", f"documents {type}"


def _changed_settings(old: Side, new: Side, rule: Rule) -> Iterator[str]:
    """Why a rule that reads as it did may now mean something else."""
    before, after = old.policy.data, new.policy.data
    for name, spec in after["commands"].items():
        what = f"the command {name}"
        if f"command {name}" in rule.reads and (
            before["commands"].get(name) != spec or old.scripts.get(what) != new.scripts[what]
        ):
            yield f"{what}, or a file that it names, has changed"
    if "plugin" in rule.reads and old.scripts.get("the plugins") != new.scripts.get("the plugins"):
        yield "a plugin has changed"
    words = [part for part in parts([rule.data.get("when"), rule.data["require"]]) if isinstance(part, str)]
    uses = {
        "canon": any(word.startswith("canon") for word in words),
        "judge": "judge" in words,
        "signers": "signed" in words,
        "timezone": "clock" in rule.reads,
        "merge": "lifecycle" in words,
    }
    yield from (
        f"`{key}` has changed" for key, is_used in uses.items() if is_used and before.get(key) != after.get(key)
    )
    if is_lowered(rule) and "past" in rule.reads:
        lifecycles = (data["documents"][rule.each]["lifecycle"] for data in (before, after))
        steps_before, steps_after = map(_steps, lifecycles)
        if "lifecycle" in words:
            yield from (f"it now allows {step}" for step in steps_after if step not in steps_before)
            yield from (f"it no longer lists {step}" for step in steps_before if step not in steps_after)


def _steps(lifecycle: dict[str, Any]) -> list[str]:
    moves = [f"{was} -> {now}" for was, targets in lifecycle.get("moves", {}).items() for now in targets]
    return [*(f"a start as {state}" for state in lifecycle.get("start", ())), *moves]
