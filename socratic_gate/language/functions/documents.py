"""The functions that find documents, pick among them, and follow references between them."""

from __future__ import annotations

from itertools import chain

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.facts import Weekday
from socratic_gate.evidence.plain import misfit, quote
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import Wording, function
from socratic_gate.language.values import contains, member
from socratic_gate.structs import RecentMemo
from socratic_gate.syntax.formats import field_key

# Nothing is kept to speed up later questions about a list or a trail of up to this many items.
_FEW = 20
_MOST_GROUPED = 20
# A trail that is longer than this is not watched step by step.
_LONG_TRAIL = 100


@function(
    "lookup(type: identified, id: any) -> document",
    "The document of that type with that id, which is first converted to the id's type. Absent if none.",
    wording=Wording(noun="{given}", owner="{given}", general_noun="the {0} with the id {1}"),
)
def _lookup(scope: Scope, type: str, id: object) -> Document:
    documents = scope.documents(type)
    field = documents.type.id
    assert field is not None, "the loader refuses a lookup in a type with no id"
    if isinstance(id, list | dict):
        raise misfit(id, "an id")
    found = documents.with_id(field.identity(id))
    if not found:
        # Where the id came from a field that `refers_to` the type, that field's finding reports it.
        about = scope.own_file and (scope.own_file.path, f"{type}:{field.identity(id)}")
        reason = f"no {type} has the {field.name} {quote(id)}"
        raise Unknown("absent", reason, about or None, f"name an existing {type}, or add that one")
    if len(found) > 1:
        reason = f"{' and '.join(each.path for each in found[:3])} have the same {field.name}, {quote(id)}"
        raise Unknown("invalid", reason, None, f"give each {type} its own {field.name}")
    return found[0]


@function(
    "documents(type: type) -> list of document",
    "Every document of that type, by path.",
    wording=Wording(general_noun="all {0} documents"),
)
def _documents(scope: Scope, type: str) -> list[Document]:
    return scope.documents(type).all()


def _values(item: object, field: str) -> list[object]:
    """A field as a list, which is empty if the field is absent."""
    try:
        value = item.value(field_key(field), field) if type(item) is Document else member(item, field)
    except Unknown as unknown:
        if unknown.kind != "absent":
            raise
        return []
    return value if isinstance(value, list) else [value]


@function(
    "where(items: list, field: field, value: any) -> list of any",
    "The documents or records whose field is the value or, if it is a list, holds it.",
    wording=Wording(says=("there is nothing whose {1} is {2}", "")),
)
def _where(scope: Scope, items: list[object], field: str, value: object) -> list[object]:
    if len(items) > _FEW and (type(value) is int or (isinstance(value, str) and not isinstance(value, Weekday))):
        kind, holders = _grouped_once(scope, items, field)
        if kind is not None and isinstance(value, kind):
            return holders.get(value, [])
    return [item for item in items if contains(value, _values(item, field))]


_Grouped = tuple[type | None, dict[object, list[object]]]


def _grouped_once(scope: Scope, items: list[object], field: str) -> _Grouped:
    """A join asks about one list again and again. The list is kept with its groups, so that its id is not reused."""
    recent = scope.change.memo.once(_grouped, lambda: RecentMemo(_MOST_GROUPED))
    return recent.once((id(items), field), lambda: (items, _grouped(items, field)))[1]


def _grouped(items: list[object], field: str) -> _Grouped:
    """The type of a field's values if it is text or whole numbers throughout, and the items under each value."""
    holders: dict[object, list[object]] = {}
    pairs = [(value, item) for item in items for value in _values(item, field)]
    kinds = {type(value) for value, _ in pairs}
    kind = next((each for each in (str, int) if kinds == {each}), None)
    for value, item in pairs if kind else ():
        if not (found := holders.setdefault(value, [])) or found[-1] is not item:
            found.append(item)
    return kind, holders


@function(
    "pluck(items: list, field: field) -> list of any",
    "That field of each item that has it, as one list.",
    wording=Wording(says=("there is no {1}", "it bears on the {1} {value}")),
)
def _pluck(scope: Scope, items: list[object], field: str) -> list[object]:
    if len(items) > _FEW and set(map(type, items)) == {Document}:
        kept = scope.change.memo.once((_pluck, field), lambda: _ValuesByDocument(field))
        return list(chain.from_iterable(map(kept.__getitem__, items)))
    return [value for item in items for value in _values(item, field)]


class _ValuesByDocument(dict[object, list[object]]):
    """One field of each document that is asked about. Long trails hold the same documents again and again."""

    def __init__(self, field: str) -> None:
        self.field = field

    def __missing__(self, document: object) -> list[object]:
        return self.setdefault(document, _values(document, self.field))


@function(
    "follow(type: type, id: any, field: field) -> list of document",
    "Every document reached from one by looking up a field again and again. It holds that one only in a cycle.",
)
def _follow(scope: Scope, type: str, id: object, field: str) -> list[Document]:
    start = _with_id(scope, type, id)
    if len(start) <= _LONG_TRAIL:
        return _trail(scope, type, start, field)
    # All the documents that share an id may ask for the same trail.
    scope.documents(type).note_that_any_may_matter()
    return scope.change.memo.once((_follow, type, start[0].path, field), lambda: _trail(scope, type, start, field))


def _trail(scope: Scope, type: str, start: list[Document], field: str) -> list[Document]:
    documents = scope.documents(type)
    leads_to, chains = ({}, {}) if documents.is_watched else documents.trails.setdefault(field, ({}, {}))
    reached: dict[str, Document] = {}
    waiting = list(start)
    # A chain is a trail with no fork and no cycle. It ends the same way from any of its documents, so once it
    # meets one that has been walked, the rest is known.
    is_chain, rest = len(waiting) == 1, []
    for last in waiting:
        if is_chain and last.path in chains:
            known, position = chains[last.path]
            rest = known[position:]
            break
        if last.path not in leads_to:
            leads_to[last.path] = [each for id in _values(last, field) for each in _with_id(scope, type, id)]
            if len(reached) > _LONG_TRAIL:
                documents.note_that_any_may_matter()
        new = {each.path: each for each in leads_to[last.path] if each.path not in reached}
        is_chain = is_chain and len(leads_to[last.path]) == len(new) <= 1
        reached |= new
        waiting += new.values()
    trail = [*reached.values(), *rest]
    if is_chain and len(reached) > _FEW:
        chains.update((each.path, (trail, position)) for position, each in enumerate(waiting))
    return trail[:]


def _with_id(scope: Scope, type: str, id: object) -> list[Document]:
    """A reference that leads nowhere just ends the trail."""
    documents = scope.documents(type)
    field = documents.type.id
    if field is None:
        raise Unknown("invalid", f"follow() needs the document type {type} to have an `id`")
    return documents.with_id(field.identity(id))
