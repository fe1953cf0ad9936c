"""The values of ordinary JSON, TOML and YAML, read by the stock parsers without any place.

Each function gives up on whatever is unusual or mistaken. The readers of nodes then decide, and describe any mistake.
"""

from __future__ import annotations

import json
import re

from socratic_gate.syntax.data.bare import Marked, spelt, unquoted
from socratic_gate.syntax.nodes import MAX_DATA_DEPTH, MAX_DEPTH

# An integer whose spelling tomli would lose, or so long a dotted key that it would take quadratic time.
_ODD_TOML = rf"(?m)(?:[=,\[]|^)[ \t]*+(?:\+[0-9]|-0|0[xob]|-?[0-9]++_)|^(?:[^.\n]*+\.){{{MAX_DEPTH}}}"
_SCALARS = frozenset([str, int, float, bool, type(None), Marked])


class Unusual(ValueError):
    """The text is left to the readers of nodes."""


def json_values(texts: list[str]) -> list[object]:
    # `int` refuses NaN and Infinity.
    decoder = json.JSONDecoder(object_pairs_hook=_mapping, parse_float=spelt, parse_int=spelt, parse_constant=int)
    return _checked(list(map(decoder.decode, texts)), MAX_DATA_DEPTH)


def _mapping(pairs: list[tuple[str, object]]) -> dict[str, object]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise Unusual
    return mapping


def toml_values(text: str) -> list[object]:
    import tomli

    if re.search(_ODD_TOML, text):
        raise Unusual
    return _checked([tomli.loads(text, parse_float=spelt)], MAX_DEPTH)


def _checked(roots: list[object], most_levels: int) -> list[object]:
    level = roots
    for _ in range(most_levels):
        below: list[object] = []
        for value in level:
            if not isinstance(value, dict | list):
                if type(value) not in _SCALARS:
                    # A date, whose spelling is lost.
                    raise Unusual
                continue
            below += [each for each in (value.values() if isinstance(value, dict) else value) if type(each) is not str]
        if not below:
            return roots
        level = below
    raise Unusual


def yaml_values(text: str) -> list[object]:
    """Gives up on an alias, a tag, a merge and a repeated key."""
    import yaml

    documents: list[object] = []
    holder: list[object] | dict[str, object] = documents
    outer: list[list[object] | dict[str, object]] = []
    key: str | None = None
    value: object
    try:
        for event in iter(yaml.CBaseLoader(text).get_event, None):
            opened: list[object] | dict[str, object] | None = None
            if type(event) is yaml.ScalarEvent and event.tag is None:
                if key is None and type(holder) is dict:
                    key = event.value
                    if key in holder or key == "<<":
                        raise Unusual
                    continue
                if not outer and not event.value and not event.style:
                    continue
                value = event.value if event.style else unquoted(event.value)
            elif isinstance(event, yaml.CollectionEndEvent):
                holder = outer.pop()
                continue
            elif isinstance(event, yaml.CollectionStartEvent) and event.tag is None and len(outer) < MAX_DATA_DEPTH:
                value = opened = {} if type(event) is yaml.MappingStartEvent else []
            elif isinstance(event, yaml.NodeEvent):
                raise Unusual
            else:
                continue
            if isinstance(holder, list):
                holder.append(value)
            elif key is None:
                raise Unusual
            else:
                holder[key], key = value, None
            if opened is not None:
                outer.append(holder)
                holder = opened
    except (yaml.YAMLError, OverflowError):
        raise Unusual from None
    return documents
