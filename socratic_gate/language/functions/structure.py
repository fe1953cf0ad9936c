"""The functions on the structure of lists and mappings, and on text that holds data."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from socratic_gate.errors import nearest
from socratic_gate.evidence.data.addresses import Steps, Unplaced, dotted
from socratic_gate.evidence.data.content import ParsedData
from socratic_gate.evidence.data.values import Container, DataMapping, DataValue, gathered
from socratic_gate.evidence.facts import Excerpt, ValueKind
from socratic_gate.evidence.plain import kind_of, misfit, quote, refuse_unknowns
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.ambiguities import KEY_OR_PATH
from socratic_gate.language.functions import Ambiguity, Wording, function, unaliased
from socratic_gate.language.functions.pieces import check_length
from socratic_gate.language.terms import Call, Constant, write_term
from socratic_gate.language.values import as_excerpt
from socratic_gate.reads import Reads
from socratic_gate.syntax.data.bare import children, unmarked
from socratic_gate.syntax.data.formats import FORMATS

KINDS = {
    ValueKind.TEXT: "text",
    ValueKind.NUMBER: "number",
    ValueKind.BOOLEAN: "boolean",
    ValueKind.LIST: "list",
    ValueKind.MAPPING: "mapping",
    ValueKind.EXPRESSION: "expression",
}


@function("values(mapping: any) -> list of any", "The values in a mapping.")
def _values(scope: Scope, mapping: object) -> list[object]:
    if isinstance(mapping, DataMapping):
        found = [(bare, mapping.address_of(key)) for key, bare in children(unmarked(mapping.bare))]
        return gathered(found, mapping.address)
    if not isinstance(mapping, dict):
        raise misfit(mapping, "a mapping")
    return list(mapping.values())


@function("items(mapping: any) -> list of any", "The members of a mapping, each with `.key` and `.value`.")
def _items(scope: Scope, mapping: object) -> list[object]:
    if isinstance(mapping, DataMapping):
        return mapping.pairs()
    if not isinstance(mapping, dict):
        raise misfit(mapping, "a mapping")
    return [{"key": key, "value": value} for key, value in mapping.items()]


@function(
    "kind(value: any) -> text",
    "`text`, `number`, `boolean`, `list`, `mapping` or, in HCL, `expression`.",
    wording=Wording(noun="the kind of {first}", general_noun="the kind of {0}"),
)
def _kind(scope: Scope, value: object) -> str:
    kind = KINDS.get(kind_of(value))
    if kind is None:
        raise misfit(value, "text, a number, a boolean, a list or a mapping")
    return kind


def _steps_in(key: str) -> list[str]:
    """The keys of a path such as `spec.containers[*].image`."""
    return [step for step in re.sub(r"\[[*0-9]*\]|^\$", "", key).split(".") if step]


def _along_path(scope: Scope, call: Call, under_key: list[object], value: object, key: str) -> list[object] | None:
    if under_key or "." not in key or not (steps := _steps_in(key)):
        return None
    found = _nested(scope, value, steps[0])
    for step in steps[1:]:
        members = [each[step] for each in found if isinstance(each, dict) and each.get(step) is not None]
        found = [item for each in members for item in (each if isinstance(each, list) else [each])]
    return found or None


def _key_or_path(call: Call) -> tuple[str, str]:
    value, key = call.arguments[0], unaliased(call.arguments[1])
    first, *rest = _steps_in(str(key.value) if isinstance(key, Constant) else "KEY.KEY")
    path = Call("nested", [value, Constant(first)], {})
    for step in rest:
        path = Call("pluck", [path, Constant(step)], {})
    return f"`[{write_term(key)}]` after the mapping that holds it", f"`{write_term(path)}`"


_DOTTED_KEY = Ambiguity(
    meanings=KEY_OR_PATH.meanings,
    spellings=_key_or_path,
    arises_in=lambda call: not isinstance(key := call.arguments[1], Constant) or "." in str(key.value),
    other=_along_path,
)


@function(
    "nested(value: any, key: text) -> list of any",
    "The values under that key at any depth. A list there gives its items, and null gives nothing.",
    finds_keys=True,
    ambiguities=(_DOTTED_KEY,),
)
def _nested(scope: Scope, value: object, key: str) -> list[object]:
    if not isinstance(value, list | dict):
        raise misfit(value, "a list or a mapping")
    if isinstance(value, Container):
        return value.nested(key)
    inner = (item.nested(key) for _, item in children(value) if isinstance(item, Container))
    found = list(_nested_in_any(scope, refuse_unknowns(value), key))
    return found or next((each for each in inner if each.is_empty_key), found)


def _nested_in_any(scope: Scope, holder: object, key: str) -> Iterator[object]:
    for name, value in children(holder):
        if name == key and value is not None:
            yield from value if isinstance(value, list) else [value]
        if isinstance(value, list | dict):
            yield from _nested(scope, value, key)


@function(
    "key_paths(value: any) -> list of text",
    'The path of each scalar and each empty list or mapping in it, such as `a.b[0]` or `a["x.y"]`.',
)
def _key_paths(scope: Scope, value: object) -> list[str]:
    if not isinstance(value, list | dict):
        raise misfit(value, "a list or a mapping")
    if not isinstance(value, DataValue):
        return [path for _, path in _written(_ends(refuse_unknowns(value), ()))]
    ends = (steps for steps, bare in value.walk() if _is_end(unmarked(bare)))
    return [Unplaced.standing_for(path, value.address_at(steps).of_key()) for steps, path in _written(ends)]


def _written(ends: Iterator[Steps]) -> Iterator[tuple[Steps, str]]:
    """Each path repeats the keys above it, so together they can be far longer than the file."""
    length = 0
    for steps in ends:
        path = dotted(steps)
        length += len(path)
        check_length(length, "key_paths")
        yield steps, path


def _is_end(value: object) -> bool:
    return not (isinstance(value, list | dict) and value)


def _ends(holder: object, above: Steps) -> Iterator[Steps]:
    for key, value in children(holder):
        yield from [(*above, key)] if _is_end(value) else _ends(value, (*above, key))


@function(
    "tag(value: any) -> text",
    "A value's YAML tag, such as `!Ref`; empty if it has none.",
    wording=Wording(noun="the tag of {first}", general_noun="the tag of {0}"),
)
def _tag(scope: Scope, value: object) -> str:
    return value.tag if isinstance(value, DataValue) else ""


@function(
    "parse(text: text, format: text) -> any",
    "The data in the text, in a [format](data.md#formats) such as `yaml`, `toml`, strict `json` or lenient `jsonc`.",
)
def _parse(scope: Scope, text: str, format: str) -> object:
    source = as_excerpt(text)
    content = _content(source, str(format), (source.identity, source.message))
    return content.documents if format == "jsonl" else content.only_document("parse them one at a time")


@lru_cache(maxsize=16)
def _content(text: Excerpt, format: str, place: object) -> ParsedData:
    """`place` keeps equal texts apart in the cache."""
    if format not in FORMATS:
        raise Unknown("invalid", f"there is no format {quote(format)}", None, nearest(format, FORMATS))
    return ParsedData(text, FORMATS[format], quote(text) if text.is_whole else f"the {format} text")


@function(
    "fits(value: any, schema: any) -> boolean",
    "Whether the value fits a JSON Schema, given as a mapping or by its path once the change is made.",
    reads=Reads(any_file=True, schema=True),
    takes_schema=True,
    wording=Wording(
        says=("{0} does not fit the schema", "{0} fits the schema"),
        remedy=("change {0} so that it does not fit {1}", "make {0} fit {1}"),
        general=("{0} does not fit {1}", "{0} fits {1}"),
    ),
)
def _fits(scope: Scope, value: object, schema: object) -> bool:
    from socratic_gate.evidence.data.schemas import first_violation

    if not isinstance(schema, str | dict | bool):
        raise misfit(schema, "a schema or its path")
    violation = first_violation(value, schema, scope.shared.origin.schemas or scope.files_for_checks)
    if violation:
        steps, message = violation
        scope.evidence = {"output": f"at {dotted(steps)}, {message}" if steps else message}
        if isinstance(value, DataValue):
            scope.evidence["at"] = Unplaced.standing_for(dotted(steps, False), value.address_at(steps))
    return violation is None
