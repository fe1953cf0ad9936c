"""How each rule differs between two policies."""

from __future__ import annotations

from hashlib import sha256
from typing import Any

from socratic_gate.analysis.proof.atoms import Meanings
from socratic_gate.analysis.proof.space import Model, Space
from socratic_gate.evidence.cache import Cache
from socratic_gate.logic.diagram import TooLarge
from socratic_gate.policy.model import SEVERITIES, Policy, Rule
from socratic_gate.policy.outside import programs_of
from socratic_gate.policy.sources import Source, StoredSource, load_policy
from socratic_gate.syntax.globs import compile_globs

WEAKENING = ("weaker", "incomparable", "removed")


class Side:
    def __init__(self, source: Source, cache: Cache | None = None) -> None:
        self.policy: Policy = load_policy(source, cache)
        self.rules = {rule.id: rule for rule in self.policy.rules}
        self._programs = {what: _contents(source, spec) for what, spec in programs_of(self.policy)}

    def model(self, space: Space, rule: Rule) -> Model:
        return Model(space, rule, Meanings(self.policy, rule.each, self._programs))


def _contents(source: Source, spec: dict[str, Any]) -> str:
    """An edit to a script changes what its rule means as surely as an edit to the rule."""
    words = [*spec.get("run", ()), *spec.get("paths", ()), *spec.get("files", ())]
    paths = {part.removeprefix("./") for word in words for part in (word, *word.split())}
    if spec.get("files") and isinstance(source, StoredSource):
        globs = compile_globs(tuple(spec["files"]))
        paths.update(filter(globs.match, source.snapshot.files(globs.roots)))
    found = [
        (path, content.replace(b"\r\n", b"\n")) for path in sorted(paths) if (content := source.read(path)) is not None
    ]
    return sha256(repr(found).encode()).hexdigest()


def diff(old: Side, new: Side) -> dict[str, Any]:
    changes = []
    for name in {**old.rules, **new.rules}:
        if name in old.rules and name in new.rules:
            relation, reason, witness = _compare(old, new, name)
        else:
            relation, reason, witness = "removed" if name in old.rules else "added", "", None
        changes.append({"rule": name, "relation": relation, "reason": reason, "witness": witness})
    if old.policy.target != new.policy.target:
        reason = "the target differs, and with it what every change is compared to"
        changes.append({"rule": "(target)", "relation": "incomparable", "reason": reason, "witness": None})
    return {"version": 1, "changes": changes, "weakened": any(each["relation"] in WEAKENING for each in changes)}


def _compare(old: Side, new: Side, name: str) -> tuple[str, str, dict[str, Any] | None]:
    """The relation, a reason if the logic alone does not give it, and a case that the two treat differently."""
    was, now = old.rules[name], new.rules[name]
    if was.each != now.each:
        return "incomparable", f"it was for each {was.each}, and is for each {now.each}", None
    rise = SEVERITIES.index(now.severity) - SEVERITIES.index(was.severity)
    reason = f"its severity goes from {was.severity} to {now.severity}" if rise else ""
    space = Space()
    diagram = space.diagram
    try:
        models = [old.model(space, was), new.model(space, now)]
        before, after = (model.build().lets_through(by_trailer=False) for model in models)
        opened = space.possible(after, diagram.negation(before))
        closed = space.possible(before, diagram.negation(after))
        # Whatever the lower severity stopped or mentioned, it now does less about.
        if rise < 0:
            opened = opened or space.possible(diagram.negation(before))
        elif rise > 0:
            closed = closed or space.possible(diagram.negation(after))
        witness = space.witness(opened or closed) if opened or closed else None
    except (TooLarge, RecursionError):
        return "incomparable", "it is too large to compare", None
    weaker, stricter = bool(opened) or rise < 0, bool(closed) or rise > 0
    if was.blocks != now.blocks:
        weaker, stricter = was.blocks, now.blocks
    relation = (
        "incomparable" if weaker and stricter else "weaker" if weaker else "stricter" if stricter else "equivalent"
    )
    return relation, reason, witness
