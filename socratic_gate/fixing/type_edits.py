"""Edits for the checks of a document type: values, dates, the names of fields and their order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.editing import renaming, reordering, setting, setting_item
from socratic_gate.evidence.documents.types import BadValue, Field
from socratic_gate.evidence.plain import quote
from socratic_gate.evidence.scope import Scope
from socratic_gate.fixing.proposed_fix import ProposedFix
from socratic_gate.fixing.slips import can_only_mean, readings, respellings
from socratic_gate.gate.failures import Failure
from socratic_gate.policy.checks import (
    Closed,
    FieldCheck,
    MovesLegally,
    OneOf,
    Ordered,
    Parses,
    Present,
    Typed,
    type_of,
)
from socratic_gate.policy.model import Check
from socratic_gate.syntax.editing.scalars import syntax_of_field
from socratic_gate.syntax.editing.splices import Splice
from socratic_gate.syntax.formats import field_key, read_fields

# What it does, how, and whether it is safe.
_CheckEdit = tuple[str, Sequence[Splice | None], bool]


def for_document(failure: Failure, scope: Scope, every_value: bool) -> Iterator[ProposedFix]:
    """One proposal for each slip. With `every_value`, a value that is near none may become any that is allowed."""
    doc = scope.file.doc
    for check in failure.rule.requirement.walk():
        if isinstance(check, Check) and check.evaluate(scope).truth is False:
            for label, splices, is_safe in _for_check(check, doc, every_value):
                if splices and all(splices):
                    yield ProposedFix(failure, label, {doc.path: list(filter(None, splices))}, is_safe)


def _for_check(check: Check, doc: Document, every_value: bool) -> Iterator[_CheckEdit]:
    match check:
        case OneOf():
            yield from _values(check, doc, check.options, every_value)
        case MovesLegally() if (lifecycle := type_of(doc).lifecycle) and not lifecycle.options:
            yield from _values(check, doc, lifecycle.known_states, every_value=False)
        case Typed() if check.field(doc).type == "boolean":
            yield from _values(check, doc, ("true", "false"), every_value)
        case Typed() if check.field(doc).type == "date":
            yield from _dates(check, doc)
        case Present():
            yield from _names(doc, check.field_key)
            for option in check.field(doc).one_of if every_value else ():
                yield f"set {check.name} to {quote(option)}", [setting(doc, check.name, option)], False
        case Closed() | Parses():
            yield from _names(doc)
        case Ordered():
            yield "put the fields in order", reordering(doc, check.order), True


def _converted(field: Field, text: str) -> object:
    try:
        return field.convert(text)
    except BadValue:
        return None


def _values(check: FieldCheck, doc: Document, options: Sequence[str], every_value: bool) -> Iterator[_CheckEdit]:
    field = check.field(doc)
    allowed = [_converted(field, option) for option in options]
    for index, item in enumerate(check.items(doc)):
        if _converted(field, item) in allowed:
            continue
        words = readings(item, [*options, *field.synonyms])
        near = list(dict.fromkeys(map(field.meaning_of, words)))
        is_plain_slip = any(can_only_mean(item, word) for word in words)
        for option in dict.fromkeys([*near, *(options if every_value else ())]):
            text = _in_the_case_of(item, option) if field.ignore_case else option
            label = f"change {quote(item)} to {quote(text)} in {check.name}"
            yield label, [setting_item(doc, check.field_key, index, text)], is_plain_slip and near == [option]


def _in_the_case_of(written: str, word: str) -> str:
    if written.isupper():
        return word.upper()
    return word[0].upper() + word[1:] if written[:1].isupper() else word


def _dates(check: Typed, doc: Document) -> Iterator[_CheckEdit]:
    field = check.field(doc)
    for index, item in enumerate(check.items(doc)):
        if _converted(field, item) is None:
            spellings = respellings(item, field.date_format or ["%Y-%m-%d"])
            for text in spellings:
                label = f"change {quote(item)} to {quote(text)} in {check.name}"
                yield label, [setting_item(doc, check.field_key, index, text)], len(spellings) == 1


def _names(doc: Document, missing: str | None = None) -> Iterator[_CheckEdit]:
    """Every misspelt name, or only one that stands for the missing field."""
    type, header, root = type_of(doc), doc.header, doc.root
    if header.format == "none" and not header.error:
        # With its status misspelt, a header in the prose is not taken for one.
        reading = read_fields(doc.path, str(doc.text), "inline")
        header, root = reading.header, reading.root
    if header.error:
        return
    declared = {field.name: key for key, field in type.fields.items()}
    meant: dict[str, list[str]] = {}
    for key, name in header.names.items():
        if key in type.fields:
            if type.closed and key not in header.prose and name not in declared:
                meant[name] = [type.fields[key].name]
        elif key not in header.prose or missing or doc.error:
            meant[name] = readings(name, declared)
    claims = [right for options in meant.values() for right in options]
    for name, options in meant.items():
        key_node = root.key_nodes[name]
        syntax = syntax_of_field(header.format, doc.text, key_node.start)
        for right in options:
            is_taken = declared[right] != field_key(name) and declared[right] in header.names
            if not is_taken and missing in (None, declared[right]):
                is_safe = len(options) == 1 and claims.count(right) == 1
                is_safe = is_safe and (field_key(name) == declared[right] or can_only_mean(name, right))
                text = _in_the_case_of(name, right) if syntax == "inline" and not type.closed else right
                yield f"rename {name} to {text}", [renaming(key_node, text, syntax)], is_safe
