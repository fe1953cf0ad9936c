"""Changing one part of someone else's JSON or TOML file."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from contextlib import suppress

import tomli

from socratic_gate.errors import GateError
from socratic_gate.syntax.data.foreign import strict_json
from socratic_gate.syntax.data.writers import json_value, toml_document

HostSettings = dict[str, object]
_MEND = "mend it, or make the change by hand; nothing was changed"


def edit_json(text: str, change: Callable[[HostSettings], None]) -> str:
    """Keeps the order of keys, the indentation and the line ends. Empty if the change leaves nothing."""
    try:
        settings = strict_json(text) if text.strip() else {}
    except (ValueError, RecursionError) as problem:
        raise GateError(f"it is not plain JSON: {problem}", _MEND) from None
    if not isinstance(settings, dict):
        raise GateError("it is not a JSON object", _MEND)
    before = json.dumps(settings)
    change(settings)
    if json.dumps(settings) == before:
        return text
    if not settings:
        return ""
    indent = re.search(r'(?m)^[ \t]+(?=")', text)
    ending = "\n" if text.endswith("\n") or not text.strip() else ""
    written = json_value(settings, indent[0] if indent else 2) + ending
    return written.replace("\n", "\r\n") if "\r\n" in text else written


def set_toml_table(text: str, parent: str, name: str, values: HostSettings | None) -> str:
    """Set these keys of `[parent.name]`, or with None remove it. Other lines stay as they are."""
    try:
        expected = tomli.loads(text)
    except (ValueError, RecursionError) as problem:
        raise GateError(f"it is not TOML: {problem}", _MEND) from None
    tables = expected.setdefault(parent, {})
    if not isinstance(tables, dict) or not isinstance(tables.get(name, {}), dict):
        raise GateError(f"{parent}.{name} is not a table", _MEND)
    old = tables.pop(name, None)
    if values:
        tables[name] = (old or {}) | values
    if tables.get(name) == old:
        return text
    result = _rewritten(text, parent, name, values)
    # The edit is made on lines, so it is trusted only if it reads back as intended.
    with suppress(ValueError):
        if {parent: {}} | tomli.loads(result) == expected:
            return result
    raise GateError(f"{parent}.{name} cannot be changed in the form that the file has", _MEND)


def _rewritten(text: str, parent: str, name: str, values: HostSettings | None) -> str:
    end = "\r\n" if "\r\n" in text else "\n"
    settings = toml_document(values or {}).replace("\n", end)
    header = re.compile(rf"\[{re.escape(parent)}\.\"?{re.escape(name)}\"?([].])")
    rows: list[str] = []
    table, is_placed = None, False
    for row in text.splitlines(keepends=True):
        bare = row.strip()
        if bare.startswith("["):
            table = header.match(bare)
        if table is None or not bare or bare.startswith("#"):
            rows.append(row)
        elif values is None:
            if bare.startswith("[") and rows[-1:] == [end]:
                rows.pop()
        elif table[1] == "]" and bare.startswith("["):
            rows += [bare + end, settings]
            is_placed = True
        elif table[1] == "." or bare.partition("=")[0].strip() not in values:
            rows.append(row)
    if values and not is_placed:
        gap = "" if not text else end if text.endswith("\n") else end * 2
        rows += [f"{gap}[{parent}.{name}]{end}", settings]
    return "".join(rows)
