"""jsonschema's validator, changed to run patterns in bounded time and to read unquoted text as the schema asks."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

from jsonschema import FormatChecker, validators
from jsonschema.exceptions import ValidationError

from socratic_gate.syntax.data.bare import structure
from socratic_gate.syntax.formats import field_key
from socratic_gate.syntax.nodes import Node, decimal, typed
from socratic_gate.syntax.schemas.bundle import DIALECTS, REFERENCES, Bundle, registry_of, subschemas
from socratic_gate.syntax.schemas.ecma import pattern_test
from socratic_gate.syntax.shapes import JsonSchema

Errors = Iterable[ValidationError]


class _Validator(Protocol):
    """What keywords use of jsonschema's validator. Its own protocol leaves out `descend`."""

    VALIDATORS: dict[str, Keyword]

    def is_type(self, instance: object, type: str) -> bool: ...
    def is_valid(self, instance: object) -> bool: ...
    def iter_errors(self, instance: object) -> Errors: ...
    def evolve(self, *, schema: object) -> _Validator: ...
    def descend(self, instance: object, schema: object, path: str) -> Errors: ...


# Given the validator, what the keyword holds, the value to check, and the schema around the keyword.
Keyword = Callable[[_Validator, Any, object, JsonSchema], Errors | None]

_NUMERIC = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_TIME = r"([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d)"
_URI_TEXT = r"([\w.~:/?#\[\]@!$&'()*+,;=-]|%[0-9A-Fa-f]{2})*"
_LABEL = r"[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
# jsonschema checks these loosely or only when other packages are there; a verdict cannot depend on that.
_FORMATS = {
    "date-time": r"\d{4}-\d\d-\d\d[Tt]" + _TIME,
    "time": _TIME,
    "email": r"[^@\s<>,]+@[^@\s<>,]+",
    "hostname": rf"(?=.{{1,253}}\Z){_LABEL}(\.{_LABEL})*\.?",
    "uri": r"[A-Za-z][A-Za-z0-9+.-]*:" + _URI_TEXT,
    "uri-reference": _URI_TEXT,
    "json-pointer": r"(/([^~/]|~[01])*)*",
}


class Unquoted(str):
    """Text whose author gave it no type, so that `80` may be a number here and a name there."""

    def readings(self) -> list[object]:
        """The text, and the number or boolean that it spells, with the likelier first."""
        text = str(self)
        other = typed(text) if text in ("true", "false") else decimal(text)
        if other is None:
            return [text]
        return [text, other] if isinstance(Node(text, 1, 1).natural(), str) else [other, text]


class Checker:
    """A bundled schema, ready to run. `names` gives its spelling of each top-level field, by key."""

    def __init__(self, bundled: Bundle) -> None:
        stock = DIALECTS[bundled["dialect"]]
        registry = registry_of(bundled["dialect"], bundled["resources"])
        self._resolver = registry.resolver()
        self._root = {"$ref": bundled["root"]}
        ours: dict[str, Keyword] = {
            "pattern": _pattern,
            "patternProperties": _pattern_properties,
            "additionalProperties": _additional_properties,
            "unevaluatedProperties": self._unevaluated_properties,
            "uniqueItems": _unique_items,
        }
        keywords = {name: _typed(name, ours.get(name) or rule) for name, rule in stock.VALIDATORS.items()}
        extend: Callable[..., Callable[..., _Validator]] = validators.extend
        self.validator = extend(stock, keywords)(self._root, registry=registry, format_checker=_formats())
        self.names: dict[str, str] = {}
        for schema in self._in_place(self._root, lambda each: [child for _, child in subschemas(each)]):
            names = [*schema.get("properties", ()), *schema.get("required", ())]
            for keyword in {"dependentRequired", "dependentSchemas", "dependencies"} & keywords.keys():
                for name, needed in schema.get(keyword, {}).items():
                    names += [name, *needed] if isinstance(needed, list) else [name]
            for name in names:
                self.names.setdefault(field_key(name), name)

    def _in_place(self, start: JsonSchema, children: Callable[[JsonSchema], list[object]]) -> Iterator[JsonSchema]:
        """A schema, and those that it applies to the same value through references and `children`."""
        waiting: list[object] = [start]
        seen = set()
        while waiting:
            schema = waiting.pop()
            if isinstance(schema, dict) and id(schema) not in seen:
                seen.add(id(schema))
                yield schema
                known = self.validator.VALIDATORS
                references = [schema[each] for each in REFERENCES if each in schema and each in known]
                if "$recursiveRef" in schema and "$recursiveRef" in known:
                    references.append(self._root["$ref"])
                waiting += children(schema) + [self._resolver.lookup(each).contents for each in references]

    def _unevaluated_properties(
        self, validator: _Validator, rule: JsonSchema | bool, instance: object, schema: JsonSchema
    ) -> Errors:
        if not isinstance(instance, dict):
            return ()

        def passes(child: object) -> bool:
            return validator.evolve(schema=child).is_valid(instance)

        def applied(parent: JsonSchema) -> list[object]:
            found = [*parent.get("allOf", ())]
            found += filter(passes, [*parent.get("anyOf", ()), *parent.get("oneOf", ())])
            found += [child for name, child in parent.get("dependentSchemas", {}).items() if name in instance]
            if "if" in parent:
                found += [parent["if"], parent.get("then")] if passes(parent["if"]) else [parent.get("else")]
            return found

        left = list(instance)
        for each in self._in_place(schema, applied):
            if "additionalProperties" in each or (each is not schema and "unevaluatedProperties" in each):
                return ()
            left = _unnamed(left, each)
        return _others(validator, rule, instance, left)


def _typed(name: str, rule: Keyword) -> Keyword:
    """The keyword, given unquoted text in the reading that the schema around it asks for."""

    def run(validator: _Validator, value: object, instance: object, schema: JsonSchema) -> Errors | None:
        if isinstance(instance, Unquoted):
            instance = _as_asked(validator, instance, schema)
        if name not in ("oneOf", "enum", "const") or not isinstance(instance, Unquoted | list | dict):
            return rule(validator, value, instance, schema)
        # Two readings may suit two alternatives, and a constant list compares its items directly.
        errors = list(rule(validator, value, instance, schema) or ())
        if errors and not errors[0].context:
            return errors if list(rule(validator, value, _likeliest(instance), schema) or ()) else ()
        return errors

    return run


def _as_asked(validator: _Validator, text: Unquoted, schema: JsonSchema) -> object:
    """The text, number or boolean that suits this schema. It stays `Unquoted` if only a subschema can tell."""
    readings = text.readings()
    if len(readings) == 1:
        return readings[0]
    if "type" in schema:
        types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
        readings = [each for each in readings if any(validator.is_type(each, t) for t in types)] or readings
    if "enum" in schema or "const" in schema:
        allowed = {structure(each) for each in schema.get("enum", [schema.get("const")])}
        return next((each for each in readings if structure(each) in allowed), readings[0])
    if any(keyword in schema for keyword in _NUMERIC):
        return next((each for each in readings if not isinstance(each, str)), readings[0])
    return readings[0] if "type" in schema else text


def _likeliest(value: object) -> object:
    if isinstance(value, list):
        return [_likeliest(item) for item in value]
    if isinstance(value, dict):
        return {name: _likeliest(item) for name, item in value.items()}
    return value.readings()[0] if isinstance(value, Unquoted) else value


def _unique_items(validator: _Validator, unique: bool, instance: object, schema: JsonSchema) -> Errors:
    # jsonschema's own compares every pair of mappings.
    if unique and isinstance(instance, list) and len(set(map(structure, instance))) < len(instance):
        yield ValidationError(f"{instance!r} has non-unique elements")


def _pattern(validator: _Validator, pattern: str, instance: object, schema: JsonSchema) -> Errors:
    if isinstance(instance, str) and not pattern_test(pattern)(str(instance)):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _pattern_properties(validator: _Validator, rules: JsonSchema, instance: object, schema: JsonSchema) -> Errors:
    if isinstance(instance, dict):
        for pattern, rule in rules.items():
            yield from _others(validator, rule, instance, filter(pattern_test(pattern), instance))


def _additional_properties(
    validator: _Validator, rule: JsonSchema | bool, instance: object, schema: JsonSchema
) -> Errors:
    if isinstance(instance, dict):
        yield from _others(validator, rule, instance, _unnamed(instance, schema))


def _unnamed(names: Iterable[str], schema: JsonSchema) -> list[str]:
    patterns = [pattern_test(pattern) for pattern in schema.get("patternProperties", ())]
    named = schema.get("properties", ())
    return [name for name in names if name not in named and not any(test(name) for test in patterns)]


def _others(
    validator: _Validator, rule: JsonSchema | bool, instance: dict[str, object], names: Iterable[str]
) -> Errors:
    for name in names:
        if rule is False:
            yield ValidationError(f"the property {name[:60]!r} is not allowed", path=[name])
        else:
            yield from validator.descend(instance[name], rule, path=name)


def _formats() -> FormatChecker:
    def checker(name: str, pattern: str) -> Callable[[object], bool]:
        def check(value: object) -> bool:
            if not isinstance(value, str):
                return True
            if name == "date-time":
                datetime.date.fromisoformat(value[:10])
            return re.fullmatch(pattern, value, re.ASCII) is not None

        return check

    formats = FormatChecker(["date", "ipv4", "ipv6", "uuid"])
    for name, pattern in _FORMATS.items():
        formats.checks(name, raises=ValueError)(checker(name, pattern))
    return formats
