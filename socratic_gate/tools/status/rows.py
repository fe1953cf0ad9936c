"""What is said of one repository, and reading that back from an earlier report."""

from __future__ import annotations

import json
from typing import NotRequired, TypedDict

from socratic_gate.errors import GateError
from socratic_gate.syntax.decoding import decode

STATUS_VERSION = 1


class WaiverInForce(TypedDict):
    rule: str
    paths: list[str]
    reason: str
    expires: str
    at: str


class PackVersion(TypedDict):
    name: str
    # All are empty for a pack that ships with the program.
    url: str
    ref: str
    commit: str


class Row(TypedDict):
    """It has `error`, or else all the rest."""

    path: str
    error: NotRequired[str]
    debts: NotRequired[dict[str, int]]
    # How many of those are not failures, but could not be judged.
    unknown: NotRequired[dict[str, int]]
    waivers: NotRequired[list[WaiverInForce]]
    packs: NotRequired[list[PackVersion]]
    notes: NotRequired[list[str]]


_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_COUNTS = {"type": "object", "additionalProperties": {"type": "integer", "minimum": 0}}


def _list_of(fields: dict[str, object]) -> dict[str, object]:
    return {"type": "array", "items": {"type": "object", "properties": fields, "required": list(fields)}}


_ROW = {
    "type": "object",
    "properties": {
        "path": _TEXT,
        "error": _TEXT,
        "debts": _COUNTS,
        "unknown": _COUNTS,
        "waivers": _list_of({**dict.fromkeys(WaiverInForce.__annotations__, _TEXT), "paths": _TEXTS}),
        "packs": _list_of(dict.fromkeys(PackVersion.__annotations__, _TEXT)),
        "notes": _TEXTS,
    },
    "required": ["path"],
    "oneOf": [{"required": ["error"]}, {"required": ["debts", "waivers", "packs"]}],
}
_REPORT = {
    "type": "object",
    "properties": {"repositories": {"type": "array", "items": _ROW, "minItems": 1}},
    "required": ["version", "repositories"],
}


def read_rows(path: str) -> list[Row]:
    from jsonschema import Draft202012Validator

    hint = "a file must hold what `status --format json` wrote"
    with open(path, "rb") as stream:
        try:
            report = json.loads(decode(stream.read()))
        except (ValueError, RecursionError):
            raise GateError("this file is not whole JSON", hint) from None
    if isinstance(report, dict) and isinstance(report.get("version"), int) and report["version"] > STATUS_VERSION:
        raise GateError("this report was written by a newer socratic-gate", "upgrade socratic-gate")
    if not Draft202012Validator(_REPORT).is_valid(report):
        raise GateError("this file is not a status report", hint)
    rows: list[Row] = report["repositories"]
    return rows
