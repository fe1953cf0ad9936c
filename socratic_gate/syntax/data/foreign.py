"""JSON from other programs, which may have any shape. A value of the wrong shape counts as not given."""

from __future__ import annotations

import json
from collections import Counter


def at(value: object, *steps: object) -> object:
    """What these keys and indexes lead to, or None."""
    for step in steps:
        if isinstance(value, list) and isinstance(step, int) and 0 <= step < len(value):
            value = value[step]
        else:
            value = value.get(step) if isinstance(value, dict) and isinstance(step, str) else None
    return value


def text_at(value: object, *steps: object) -> str:
    found = at(value, *steps)
    return found if isinstance(found, str) else ""


def list_at(value: object, *steps: object) -> list[object]:
    found = at(value, *steps)
    return found if isinstance(found, list) else []


def mapping_at(value: object, *steps: object) -> dict[str, object]:
    found = at(value, *steps)
    return found if isinstance(found, dict) else {}


def strict_json(text: str) -> object:
    """Raises ValueError for a key that is given twice, and for NaN, with which no comparison is true."""
    return json.loads(text, object_pairs_hook=_without_repeats, parse_constant=refuse_constant)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found = dict(pairs)
    if len(found) < len(pairs):
        [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f'the key "{repeated}" is given twice')
    return found


def refuse_constant(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")
