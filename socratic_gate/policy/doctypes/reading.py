"""A document type as it is written, to its checked form."""

from __future__ import annotations

from typing import TYPE_CHECKING

from socratic_gate.errors import TextError, closest, nearest
from socratic_gate.evidence.documents.types import BadValue, DocumentType, Field, Lifecycle
from socratic_gate.structs import replace
from socratic_gate.syntax.formats import field_key
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.shapes import KeyValues, each_of, items, key_mistake, mapping, mistake

if TYPE_CHECKING:
    from socratic_gate.syntax.schemas.bundle import Bundle


def read_type(name: str, written: KeyValues, schema: Bundle | None = None) -> DocumentType:
    """The type, with the fields that its id and lifecycle imply."""
    fields: dict[str, Field] = {}
    for field in each_of(written.get("fields", {}).items(), lambda item: _read_field(*item)):
        if (first := fields.setdefault(field.key, field)) is not field:
            raise key_mistake(written.at("fields"), field.name, f'"{field.name}" and "{first.name}" are the same field')

    def single_field(named: str, node: Node) -> Field:
        key, names = field_key(named), [field.name for field in fields.values()]
        if key not in fields and (written.get("closed") or closest(named, names)):
            raise mistake(node, f'"{named}" is not a declared field', nearest(named, names))
        field = fields.setdefault(key, Field(name=named, written={}, is_implicit=True))
        if field.is_list:
            raise mistake(node, f"{field.name} is a list, and this needs a single value")
        if field.is_free:
            fields[key] = replace(field, written={**field.written, "type": "text"})
        return fields[key]

    id_key = single_field(written["id"], written.at("id")).key if "id" in written else None
    lifecycle = None
    if "lifecycle" in written:
        field = single_field(written["lifecycle"]["field"], written["lifecycle"].at("field"))
        lifecycle, spellings = _read_lifecycle(written["lifecycle"], field)
        if field.ignore_case:
            fields[field.key] = replace(field, spellings=spellings)
    return DocumentType(
        name=name,
        paths=written["paths"],
        fields=fields,
        format=written.get("format"),
        id_key=id_key,
        closed=written.get("closed", False),
        lifecycle=lifecycle,
        schema=schema,
    )


def _read_field(name: str, written: KeyValues) -> Field:
    given = {key: value for key, value in written.items() if value is not False}
    if "split" in given or "from_status" in given:
        given["list"] = True
    if "date_format" in given and given.setdefault("type", "date") != "date":
        raise key_mistake(written.node, "date_format", "`date_format` needs `type: date`")
    field = Field.from_keys(name, given)
    if field.min_length > field.max_length > 0:
        raise key_mistake(written.node, "min_length", "`min_length` is more than `max_length`, so no value could pass")
    for option in items(written.at("one_of")) if field.one_of else ():
        try:
            field.convert(str(option.value))
        except BadValue as bad:
            raise mistake(option, f'{name} can never be "{option.value}": {bad.reason}') from None
    return field


def _read_lifecycle(written: KeyValues, field: Field) -> tuple[Lifecycle, list[str]]:
    """Also gives every state and allowed value, each as it is first spelt."""
    if written.keys() == {"field"}:
        raise mistake(written.node, "a lifecycle needs `start`, `moves` or `frozen`")
    named = [
        (str(node.value), node.line, node.column)
        for key in ("start", "frozen")
        if key in written
        for node in items(written.at(key))
    ]
    if "moves" in written:
        for state, targets in mapping(written.at("moves"), "`moves`").items():
            named.append((state, *written.at("moves").keys[state]))
            named += [(str(node.value), node.line, node.column) for node in items(targets)]
    spellings = {field.key_of(option): option for option in field.one_of}
    for state, line, column in named:
        if field.one_of and field.key_of(state) not in spellings:
            raise TextError(f'{field.name} can never be "{state}"', line, column, nearest(state, field.one_of))
        spellings.setdefault(field.key_of(state), state)

    def spelt(states: list[str]) -> list[str]:
        return [spellings[field.key_of(state)] for state in states]

    start = spelt(written["start"]) if "start" in written else None
    moves = {spelt([was])[0]: spelt(now) for was, now in written["moves"].items()} if "moves" in written else None
    lifecycle = Lifecycle(field.name, start, moves, spelt(written.get("frozen", [])), list(field.one_of))
    return lifecycle, list(spellings.values())
