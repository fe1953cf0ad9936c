"""A new document's text, in each format."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.syntax.data.writers import json_value, toml_document, yaml_document
from socratic_gate.syntax.formats import FORMATS
from socratic_gate.syntax.formats.header import field_key

Values = Mapping[str, object]


def text_for(type: DocumentType, path: str, values: Values, sections: Sequence[str], model: Document | None) -> str:
    """Laid out as the type says, else as the file's suffix says, else as the model is."""
    by_suffix = (each.name for each in FORMATS.values() if path.lower().endswith(each.suffixes))
    format = type.format or next(by_suffix, None) or (model.header.format if model else "front-matter")
    is_rst = path.lower().endswith(".rst")

    def heading(title: str, level: int = 2) -> str:
        return f"{title}\n{'=-'[level - 1] * len(title)}" if is_rst else f"{'#' * level} {title}"

    body = [heading(title) for title in sections]
    title = heading("Title", 1)
    match format:
        case "json":
            return json_value(values, indent=2) + "\n"
        case "yaml":
            return yaml_document(dict(values))
        case "toml":
            return toml_document(values)
        case "vsm":
            kind = (model and model.header.kind) or type.name.upper()
            parts = [f"⟦ title | {kind} ⟧", "\n".join(f"@{name} {_plain(value)}" for name, value in values.items())]
        case "headers":
            parts = ["\n".join(f"{name}: {_plain(value)}" for name, value in values.items()), *body]
        case "inline":
            headings = re.findall(r"(?m)^#+ +(.+)|^(.+)\n[-=~]{3,}$", model.text) if model else []
            headed = {field_key(each) for each in (*sections, *map("".join, headings))}
            own = {name: value for name, value in values.items() if field_key(name) in headed}
            lines = [f"{_label(name)}: {_plain(value)}" for name, value in values.items() if name not in own]
            filled = [f"{heading(_label(name))}\n\n{_plain(value)}" for name, value in own.items()]
            empty = [heading(each) for each in sections if field_key(each) not in map(field_key, own)]
            parts = [title, *lines, *filled, *empty]
        case _ if model and model.text.startswith("+++"):
            parts = [f"+++\n{toml_document(values)}+++", title, *body]
        case _:
            parts = [f"---\n{yaml_document(dict(values))}---" if values else "", title, *body]
    return "\n\n".join(filter(None, parts)) + "\n"


def _label(name: str) -> str:
    return name[:1].upper() + name[1:]


def _plain(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return value if isinstance(value, str) else json.dumps(value)
