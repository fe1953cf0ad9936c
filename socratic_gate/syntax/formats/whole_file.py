"""Documents that are one JSON object, YAML mapping or TOML table."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial

from socratic_gate.errors import TextError
from socratic_gate.syntax.data.yaml_reader import read_yaml
from socratic_gate.syntax.formats.header import FieldText, Header, Reading, field_key
from socratic_gate.syntax.formats.salvage import salvage_json, salvage_lines
from socratic_gate.syntax.nodes import MAX_DEPTH, MAX_NODES, Node

_WORDS: dict[object, str] = {True: "true", False: "false", None: ""}


def read_json_file(path: str, text: str) -> Reading:
    from socratic_gate.syntax.data.json_reader import read_json

    return _reading("json", text, read_json, salvage_json)


def read_yaml_file(path: str, text: str) -> Reading:
    return _reading("yaml", text, read_yaml, salvage_lines)


def read_toml_file(path: str, text: str) -> Reading:
    from socratic_gate.syntax.data.toml_reader import read_toml

    return _reading("toml", text, read_toml, partial(salvage_lines, tables=True))


def _reading(format: str, text: str, read: Callable[[str], Node | None], salvage: Callable[[str], Node]) -> Reading:
    try:
        return Reading(format, read(text), 0)
    except TextError as problem:
        return Reading(format, salvage(text), 0, problem)


def skim(text: str) -> Header | None:
    """The header of an ordinary JSON file, by the stock parser. None leaves it to `read_json_file`."""
    # A longer text may have more values than a header may.
    if "\\u" in text or len(text) > MAX_NODES:
        return None
    try:
        root = _as_text(_DECODER.decode(text), 1)
    except (ValueError, RecursionError):
        return None
    names = {field_key(name): name for name in root} if isinstance(root, dict) else {}
    if not isinstance(root, dict) or len(names) < len(root):
        return None
    return Header("json", dict(zip(names, root.values(), strict=True)), names, 0)


def _as_text(value: object, depth: int) -> FieldText:
    if isinstance(value, str):
        return value
    if depth >= MAX_DEPTH:
        raise ValueError("too deep")
    if isinstance(value, list):
        return [_as_text(item, depth + 1) for item in value]
    if not isinstance(value, tuple):
        return _WORDS[value]
    mapping = {key: item if type(item) is str else _as_text(item, depth + 1) for key, item in value}
    if len(mapping) < len(value):
        raise ValueError("a key is repeated")
    return mapping


# A mapping comes as a tuple of its pairs. `int` refuses NaN and Infinity.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=int)
