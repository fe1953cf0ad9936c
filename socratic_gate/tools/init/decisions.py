"""Numbered decisions go to the adr pack, which also knows how one supersedes another."""

from __future__ import annotations

import re
from collections.abc import Iterable

from socratic_gate.syntax.formats.header import field_key
from socratic_gate.tools.init.draft import DraftPolicy, PackSettings, PackUse, mostly
from socratic_gate.tools.init.folders import DraftType, number_in, own_names
from socratic_gate.tools.init.kinds import field_rule
from socratic_gate.tools.init.packs import default_of, shipped
from socratic_gate.tools.init.states import AGREED, DECLINED, DONE, RETIRED, phase_of

_PLACE = re.compile(r"(?i)(^|[/_-])(adrs?|decisions?)([/_*-]|$)")


def use_adr_pack(draft: DraftPolicy) -> None:
    """Decisions that it does not suit keep a type of their own, in which the settled ones are frozen all the same."""
    for each in draft.doctypes:
        if (lifecycle := each.spec.get("lifecycle")) and _PLACE.search(each.spec["paths"][0]):
            lifecycle["frozen"] = _settled(lifecycle["moves"])
    doctype = next(filter(_suits_the_pack, draft.doctypes), None)
    # The pack's type is called adr, and nothing else may be.
    if doctype is None or any(other.name == "adr" and other is not doctype for other in draft.doctypes):
        return
    if doctype.name != "adr":
        _rename(draft, doctype)
    settings: PackSettings = {"paths": doctype.spec["paths"], **_statuses(doctype)}
    draft.uses.append(PackUse("adr", f"{doctype.total:,} numbered decisions in {doctype.spec['paths'][0]}", settings))
    draft.decisions = doctype
    draft.rules.update(_other_fields(doctype))


def _other_fields(doctype: DraftType) -> dict[str, dict[str, str]]:
    """A rule for each required field that the pack does not ask for."""
    names = [name for name, spec in doctype.fields.items() if spec.get("required")]
    others = (name for name in names if field_key(name) not in ("status", "id"))
    return dict(field_rule(doctype, name, "The other decisions have it.") for name in others)


def _status_field(doctype: DraftType) -> str | None:
    return next((name for name in doctype.fields if field_key(name) == "status"), None)


def _suits_the_pack(doctype: DraftType) -> bool:
    status, names = _status_field(doctype), own_names(doctype.headers)
    if (
        not status
        or "one_of" not in doctype.fields[status]
        or doctype.stubs
        or not _PLACE.search(doctype.spec["paths"][0])
    ):
        return False
    # The pack takes a status of one word, and a number from the file's own name.
    numbered = sum(
        path.endswith(f"{name}.md") and bool(number_in(name) or name[:8].isdecimal()) for path, name in names.items()
    )
    return mostly(numbered, len(names)) and all(state.isalpha() for state in doctype.fields[status]["one_of"])


def _rename(draft: DraftPolicy, doctype: DraftType) -> None:
    was, doctype.name = doctype.name, "adr"
    for spec in (spec for each in draft.doctypes for spec in each.fields.values()):
        if spec.get("refers_to") == was:
            spec["refers_to"] = "adr"
    for rule in draft.rules.values():
        if rule.get("each") == was:
            rule["each"] = "adr"


def _statuses(doctype: DraftType) -> PackSettings:
    """The pack's settings, with room for the statuses that it does not know."""
    usual = default_of("adr", "statuses")
    in_use = [state.lower() for state in doctype.fields[_status_field(doctype) or ""]["one_of"]]
    own = [state for state in in_use if state not in (*usual, "superceded")]
    if not own:
        return {"statuses": usual}
    statuses = [*usual, *own]
    usual_moves = shipped("adr").data["moves"]
    assert isinstance(usual_moves, dict)
    moves = {
        was: [
            to for to in statuses if to in usual_moves.get(was, ()) or ({was, to} & set(own) and _may_follow(was, to))
        ]
        for was in statuses
    }
    start = [*default_of("adr", "start"), *(state for state in own if phase_of(state) != RETIRED)]
    frozen = [*default_of("adr", "frozen"), *_settled(own)]
    return {
        "statuses": statuses,
        "start": start,
        "moves": {was: to for was, to in moves.items() if to},
        "frozen": frozen,
    }


def _settled(states: Iterable[str]) -> list[str]:
    return [state for state in states if phase_of(state) in (AGREED, DONE, DECLINED, RETIRED)]


def _may_follow(was: str, to: str) -> bool:
    before, after = phase_of(was), phase_of(to)
    return was != to and (before is None or after is None or before < AGREED or after >= before)
