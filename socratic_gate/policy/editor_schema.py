"""A JSON Schema of policy files, from the definitions that the loader reads them by."""

from __future__ import annotations

import json
from collections.abc import Sequence

from socratic_gate.native.parser import OPERATORS
from socratic_gate.native.predicates import BUILTINS
from socratic_gate.policy import packs
from socratic_gate.policy.load import keys
from socratic_gate.policy.load.conditions import FORMS
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.shapes import COUNT, JsonSchema, record

# Not *.json: the loader would take that for part of the policy.
SCHEMA_NAME = "policy.schema"

_CONDITION = keys.CONDITION.schema
_CONDITIONS = {"type": "array", "items": _CONDITION, "minItems": 1}
# The keys of a form that hold something other than a list of conditions.
_FORM_KEYS = {
    **dict.fromkeys(("not", "if", "then", "holds"), _CONDITION),
    **dict.fromkeys(("every", "some"), {"type": "string"}),
    "in": {"type": ["string", "array"]},
    "at_least": COUNT.schema,
}
_TYPES: dict[type, object] = {
    list: ["array", "string"],
    bool: "boolean",
    int: "number",
    float: "number",
    dict: "object",
}


def schema_text(shared: Sequence[str] = ()) -> str:
    return json.dumps(policy_schema(shared), separators=(",", ":")) + "\n"


def policy_schema(shared: Sequence[str] = ()) -> JsonSchema:
    """`shared` names the packs that the repository has beside the shipped ones."""
    schema = record(keys.POLICY).schema
    schema["properties"]["use"] = {**_use(shared), "description": keys.POLICY["use"].about}
    one_condition = [{"required": ["require"]}, {"required": ["forbid"]}]
    for key in ("rules", "invariants"):
        section = schema["properties"][key]
        section["additionalProperties"] = {**section["additionalProperties"], "oneOf": one_condition}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A socratic-gate policy",
        **schema,
        "$defs": {"condition": {"anyOf": [{"type": ["string", "boolean"]}, *map(_form, FORMS), *_native()]}},
    }


def _form(name: str) -> JsonSchema:
    names = [name, *FORMS[name].others]
    return {
        "type": "object",
        "description": FORMS[name].about,
        "properties": {key: _FORM_KEYS.get(key, _CONDITIONS) for key in names},
        "required": names,
        "additionalProperties": False,
    }


def _native() -> list[JsonSchema]:
    operators = [*OPERATORS, *map(str.lower, OPERATORS)]
    operator = {"op": {"enum": operators}, "children": _CONDITIONS}
    predicate = {"predicate": {"type": "string", "examples": list(BUILTINS)}, "kwargs": {"type": "object"}}
    return [
        {"type": "object", "properties": operator, "required": list(operator)},
        {"type": "object", "properties": predicate, "required": ["predicate"]},
    ]


def _use(shared: Sequence[str]) -> JsonSchema:
    configured = {}
    for name in packs.pack_names():
        pack = packs.open_pack(Node(name, 1, 1))
        settings = {
            key: {
                "description": setting["about"],
                "default": pack.data[key],
                "type": _TYPES.get(type(pack.data[key]), "string"),
            }
            for key, setting in pack.section("settings").items()
        }
        settings["existing"] = {**keys.EXISTING.shape.schema, "description": keys.EXISTING.about}
        shape = {"type": ["object", "null"], "properties": settings, "additionalProperties": False}
        configured[name] = {**shape, "description": pack.about}
    configured |= {name: {"type": ["object", "null"], "description": "A shared pack."} for name in shared}
    one = [{"enum": list(configured)}, {"type": "object", "properties": configured, "additionalProperties": False}]
    return {"anyOf": [*one, {"type": ["array", "null"], "items": {"anyOf": one}}]}
