"""A document type as it is written, to its checked form and to the ordinary rules that it stands for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from socratic_gate.errors import TextError, closest, nearest
from socratic_gate.evidence.documents.types import BadValue, DocumentType, Field, Lifecycle
from socratic_gate.logic.tree import Connective, TreeNode
from socratic_gate.policy.checks import (
    Closed,
    FitsSchema,
    Frozen,
    HasSection,
    MaxLength,
    MinLength,
    MovesLegally,
    OneOf,
    Ordered,
    Parses,
    Pattern,
    Present,
    Refers,
    Typed,
    Unique,
)
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.model import Check, Demand, Rule
from socratic_gate.reads import Reads, union
from socratic_gate.structs import Packed, replace
from socratic_gate.syntax.formats import field_key
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.shapes import KeyValues, each_of, items, key_mistake, mapping, mistake, span_of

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


_FIELDS = Reads(fields=True)
_CONTENT = Reads(content=True)


def why_of_field(field: str, type: str) -> str:
    return f"People and tools rely on {field} meaning the same in all {type} documents."


def lower_type(
    name: str, written: KeyValues, file: PolicyFile, types: Mapping[str, DocumentType], when: TreeNode | None = None
) -> Iterator[Rule]:
    type = types[name]

    def placed(check: Check, holder: KeyValues, key: str, fields: Reads = _FIELDS) -> Check:
        return replace(check, at=file.at(holder.node, key), span=span_of(holder.at(key)), reads=check.reads | fields)

    def rule(suffix: str, why: str, leaves: Sequence[TreeNode]) -> Rule:
        require = leaves[0] if len(leaves) == 1 else Connective("and", leaves, text="all", at=leaves[0].at)
        # Other documents and other rules rely on these, whatever state a document is in.
        applies = None if suffix in ("parse", "unique", "lifecycle", "frozen") else when
        return Rule(
            when=applies,
            id=f"{name}.{suffix}",
            each=name,
            why=written.get("why", why).strip(),
            at=require.at,
            severity=written.get("severity", "block"),
            reads=union(tree.all_reads() for tree in (applies, require) if tree),
            demand=Packed(Demand(require)),
            allows_existing=written.get("existing") == "allow",
            is_declared=True,
        )

    why = f"Rules can judge only those {name} documents whose fields can be read."
    yield rule("parse", why, [placed(Parses(text="the document can be read"), written, "paths")])
    for field_name, keys in written.get("fields", {}).items():
        whole_field = {"at": file.at(written.at("fields"), field_name), "span": span_of(keys.node), "reads": _FIELDS}
        leaves = [
            placed(check, keys, key) if key in keys else replace(check, **whole_field)
            for key, check in _field_checks(type.fields[field_key(field_name)], keys, types)
        ]
        if leaves:
            yield rule(f"field.{field_name}", why_of_field(field_name, name), leaves)
    if type.id:
        text, reads = f"no other {name} has the same {type.id.name}", Reads(document_types=frozenset([name]))
        why = f"A reference by {type.id.name} must lead to one document."
        yield rule("unique", why, [placed(Unique(type.id.name, text=text, reads=reads), written, "id")])
    if type.closed:
        closed = Closed(frozenset(field.name for field in type.fields.values()), text="every field is declared")
        yield rule(
            "closed", "A field that nothing reads is most often a misspelling.", [placed(closed, written, "closed")]
        )
    if written.get("ordered"):
        ordered = Ordered(list(written.get("fields", ())), text="the fields are in order")
        yield rule("ordered", "Readers expect each field in its usual place.", [placed(ordered, written, "ordered")])
    if written.get("sections"):
        sections = [
            HasSection(title, text=f'there is a section "{title}"', reads=_CONTENT) for title in written["sections"]
        ]
        why = f"Readers expect the same sections in all {name} documents."
        yield rule("sections", why, [placed(section, written, "sections") for section in sections])
    if type.schema is not None:
        schema = FitsSchema(text="the fields fit the schema", reads=_CONTENT)
        yield rule(
            "schema", "Tools that read these documents rely on their schema.", [placed(schema, written, "schema")]
        )
    if lifecycle := type.lifecycle:
        state, changed = lifecycle.field, Reads(old_version=True)
        if lifecycle.start is not None or lifecycle.moves is not None:
            moves = placed(MovesLegally(state, text=f"{state} makes a legal move", reads=changed), written, "lifecycle")
            yield rule("lifecycle", f"Other work relies on {state} moving only as agreed.", [moves])
        if lifecycle.frozen:
            text = f"it is not rewritten if {state} was {' or '.join(lifecycle.frozen)}"
            frozen = placed(
                Frozen(state, text=text, reads=changed), written["lifecycle"], "frozen", Reads(old_fields=True)
            )
            yield rule("frozen", "Other work relies on a settled document staying as it was.", [frozen])


def _field_checks(field: Field, written: KeyValues, types: Mapping[str, DocumentType]) -> Iterator[tuple[str, Check]]:
    """Each leaf of a field's rule, with the key that asks for it."""
    name = field.name
    if field.required:
        yield "required", Present(name, text=f"{name} is present")
    if not field.is_free:
        yield "type", Typed(name, text=f"{name} is {'a list of ' if field.is_list else ''}{field.type}")
    if field.one_of:
        yield "one_of", OneOf(name, field.one_of, text=f"{name} is one of {', '.join(field.one_of)}")
    if field.pattern:
        yield "pattern", Pattern(name, field.pattern, field.ignore_case, text=f"{name} matches {field.pattern}")
    if field.min_length:
        yield "min_length", MinLength(name, field.min_length, text=f"{name} has at least {field.min_length} characters")
    if field.max_length:
        yield "max_length", MaxLength(name, field.max_length, text=f"{name} has at most {field.max_length} characters")
    if target := field.refers_to:
        if target not in types:
            raise mistake(written.at("refers_to"), f'unknown document type "{target}"', nearest(target, types))
        if types[target].id_key is None:
            raise mistake(written.at("refers_to"), f"`refers_to` needs the document type {target} to have an `id`")
        reads = Reads(document_types=frozenset([target]))
        yield "refers_to", Refers(name, target, text=f"{name} names an existing {target}", reads=reads)
