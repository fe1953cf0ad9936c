"""Documents of one type that are not all alike: stubs, and kinds that have fields of their own."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from keyword import iskeyword

from socratic_gate.tools.init.draft import literal, mostly, nearly_all
from socratic_gate.tools.init.fields import ObservedField
from socratic_gate.tools.init.folders import DraftType
from socratic_gate.tools.init.states import DECLINED, RETIRED, phase_of

_KIND_NAME = re.compile(r"(^|_)(type|kind|track|category|class|layout|status|state)$")
_POINTER_NAME = re.compile(r"(redirect|moved)(_to|_url)?")
_FEWEST_OF_A_KIND = 5


def field_of_doc(name: str) -> str:
    return (
        f"doc.{name}"
        if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and not iskeyword(name)
        else f"doc[{literal(name)}]"
    )


def _by_value(field: ObservedField) -> dict[str, set[str]]:
    groups = defaultdict(set)
    for path, value in field.values.items():
        if isinstance(value, str):
            groups[value.strip()].add(path)
    return groups


def set_stubs_aside(doctype: DraftType, fields: Sequence[ObservedField], status: ObservedField | None) -> None:
    """A stub is marked by its state or by a pointer, and lacks half or more of the other fields that documents have."""
    marks = [
        (f"not has({field_of_doc(field.name)})", set(field.values))
        for field in fields
        if _POINTER_NAME.fullmatch(field.key)
    ]
    if status:
        marks += [
            (f'get({field_of_doc(status.name)}, "") != {literal(state)}', paths)
            for state, paths in _by_value(status).items()
            if phase_of(state) in (None, DECLINED, RETIRED) and (len(paths) > 1 or phase_of(state) == RETIRED)
        ]
    conditions = []
    for condition, paths in marks:
        rest = doctype.headers.keys() - paths - doctype.stubs
        usual = [
            field for field in fields if field is not status and mostly(len(rest & field.values.keys()), len(rest))
        ]
        lacking = [field for field in usual if len(paths & field.values.keys()) <= len(paths) / 10]
        if lacking and (2 * len(lacking) >= len(usual) or any(field.key == "title" for field in lacking)):
            conditions.append(condition)
            doctype.stubs |= paths
    if conditions:
        doctype.spec["when"] = " and ".join(conditions)
        doctype.remarks["when"] = "A stub keeps its id, and needs none of the other fields."


def kinds_with(field: ObservedField, fields: Sequence[ObservedField]) -> tuple[ObservedField, list[str]] | None:
    """The field that tells which documents have this one, and its values in those."""
    for kind in fields:
        if kind is field or not _KIND_NAME.search(kind.key):
            continue
        groups = _by_value(kind)
        held = {value: len(paths & field.values.keys()) for value, paths in groups.items()}
        having = [value for value, paths in groups.items() if nearly_all(held[value], len(paths))]
        others = [value for value in groups if value not in having]
        count = sum(len(groups[value]) for value in others)
        if count >= 2 and sum(held[value] for value in others) <= count / 4:
            return kind, sorted(value for value in having if held[value] >= _FEWEST_OF_A_KIND)
    return None


def field_rule(doctype: DraftType, name: str, why: str) -> tuple[str, dict[str, str]]:
    """The id and the keys of a rule that asks for a field, where the type itself cannot."""
    rule = {"why": why, "each": doctype.name, "existing": "allow", "require": f"has({field_of_doc(name)})"}
    if "when" in doctype.spec:
        rule["when"] = doctype.spec["when"]
    return f"{doctype.name}-has-{re.sub('[^a-z0-9]+', '-', name.lower()).strip('-') or 'field'}", rule
