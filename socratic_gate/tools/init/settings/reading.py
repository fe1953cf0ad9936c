"""Other tools' settings files, read so that a value of the wrong shape counts as not given."""

from __future__ import annotations

from socratic_gate.errors import TextError
from socratic_gate.syntax.data.bare import unmarked
from socratic_gate.syntax.data.formats import FORMATS, reader_for
from socratic_gate.tools.init.survey import Survey


class Unreadable(Exception):
    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{path} cannot be read: {reason}")


def data_in(survey: Survey, path: str) -> dict[str, object]:
    """The mapping that a file holds; an empty one if there is no such file."""
    text = survey.text(path)
    if text is None:
        return {}
    try:
        values = (reader_for(path) or FORMATS["yaml"])(text).values
    except TextError as problem:
        raise Unreadable(path, f"{problem.message} (line {problem.line})") from None
    return mapping(values[0]) if values else {}


def at(value: object, *keys: str) -> object:
    for key in keys:
        value = mapping(value).get(key)
    return value


def mapping(value: object) -> dict[str, object]:
    value = unmarked(value)
    return {key: unmarked(item) for key, item in value.items()} if isinstance(value, dict) else {}


def items(value: object) -> list[object]:
    return [unmarked(item) for item in value] if isinstance(value, list) else []


def texts(value: object) -> list[str]:
    """A list's texts, or one text alone."""
    return [item for item in ([value] if isinstance(value, str) else items(value)) if isinstance(item, str) and item]
