"""Values as YAML, TOML and JSON spell them. Whatever the program writes in these formats is spelt here."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

from socratic_gate.syntax.nodes import NUMBER

if TYPE_CHECKING:
    import yaml

# Between brackets these end a scalar that has no quotes.
_FLOW_INDICATORS = frozenset(",?[]{}")


@cache
def _dumper() -> type[yaml.SafeDumper]:
    """PyYAML quotes the text that YAML 1.1 would misread. Our reader follows 1.2, which has more kinds of number."""
    import yaml

    class Dumper(yaml.SafeDumper):
        pass

    number = re.compile(rf"(?:{NUMBER})\Z")
    Dumper.add_implicit_resolver("tag:yaml.org,2002:float", number, "+-.0123456789")
    return Dumper


def yaml_document(data: object, width: int = sys.maxsize) -> str:
    import yaml

    return yaml.dump(data, Dumper=_dumper(), sort_keys=False, allow_unicode=True, width=width)


def is_plain_yaml(text: str, may_be_in_brackets: bool = True) -> bool:
    """Whether it is still this text when it is written with no quotes."""
    # YAML 1.1 takes these letters for booleans, as Kubernetes does, though PyYAML does not.
    if text in ("y", "Y", "n", "N"):
        return False
    if not text.isprintable() or (may_be_in_brackets and not _FLOW_INDICATORS.isdisjoint(text)):
        return False
    return yaml_document([str(text)]) == f"- {text}\n"


def yaml_value(value: object, quote: str = "") -> str:
    """On one line, and fit for a key or a value at any depth. Text gets `quote`, if that can hold it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{yaml_value(key)}: {yaml_value(item, quote)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(yaml_value(item, quote) for item in value) + "]"
    if not isinstance(value, str):
        return json_value(value)
    if not quote and is_plain_yaml(value):
        return value
    prefers_single = quote == "'" if quote else '"' in value or "\\" in value
    return "'" + value.replace("'", "''") + "'" if prefers_single and value.isprintable() else _double_quoted(value)


def toml_document(values: Mapping[str, object]) -> str:
    return "".join(f"{_toml_pair(name, value)}\n" for name, value in values.items())


def toml_key(name: str, quote: str = "") -> str:
    return name if not quote and re.fullmatch("[A-Za-z0-9_-]+", name) else toml_value(name, quote)


def toml_value(value: object, quote: str = "") -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_toml_pair(name, item) for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    if not isinstance(value, str):
        return json_value(value)
    return f"'{value}'" if quote == "'" and value.isprintable() and "'" not in value else _double_quoted(value)


def _toml_pair(name: str, value: object) -> str:
    return f"{toml_key(name)} = {toml_value(value)}"


def json_value(value: object, indent: int | str | None = None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False)


def _double_quoted(text: str) -> str:
    """YAML and TOML take JSON's escapes, but refuse some control characters that JSON leaves as they are."""
    return "".join(letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in json_value(text))
