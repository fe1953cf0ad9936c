"""setup.cfg, and the requirements that setup.py writes out. What it computes cannot be known."""

from __future__ import annotations

import posixpath
import re

from socratic_gate.errors import TextError
from socratic_gate.evidence.data.content import unreadable_data
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.packages.listing import PackageList, data_of, table, text_at
from socratic_gate.evidence.packages.python import add_line
from socratic_gate.evidence.packages.requirements import named_line, normalized

_LISTS = ("install_requires", "setup_requires", "tests_require", "extras_require")
# The expressions whose value is made of that of their parts.
_GATHERING = ("list", "tuple", "set", "dictionary", "list_splat", "dictionary_splat", "parenthesized_expression")


def read_settings(version: Document, files: Snapshot) -> PackageList:
    data = table(data_of(version))
    lists = [(key.replace("-", "_"), value) for key, value in table(data, "options").items()]
    lists += [("extras_require", value) for value in table(data.get("options.extras_require")).values()]
    written = [(key, text) for key, text in lists if key in _LISTS and isinstance(text, Excerpt)]
    lines = [(key, line) for key, text in written for line in _lines(text, r"[^\n]+" if "\n" in text else r"[^;]+")]
    return _listing(version, text_at(data, "metadata.name"), lines)


def read_script(version: Document, files: Snapshot) -> PackageList:
    from socratic_gate.syntax.code.tree import read_code

    text = version.text
    if not any(key in text for key in _LISTS):
        return PackageList()
    try:
        root = read_code(text, "python")
    except TextError as problem:
        raise unreadable_data(problem, text, version.path, (version.path, "")) from None
    # All that is given to each name, as a variable, an argument or a key.
    given = [(each.field("name"), each.field("value")) for each in root.find(["keyword_argument"])]
    given += [(each.field("key"), each.field("value")) for each in root.find(["pair"])]
    given += [(each.field("left"), each.field("right")) for each in root.find(["assignment", "augmented_assignment"])]
    given += [(each.field("function"), each.field("arguments")) for each in root.find(["call"])]
    values = [
        (re.sub(r"\[.*|\.(?:append|extend|update)$|['\"]", "", name.text), value)
        for name, value in given
        if name and value
    ]
    lines: list[tuple[str, Excerpt]] = []
    for key in _LISTS:
        waiting = [value for name, value in values if name == key]
        for node in waiting:
            if node.quoted and "f" not in node.quoted[0].lower():
                start = text.index(node.quoted[1], node.start)
                content = text.parts([(start, start + len(node.quoted[1]), node.quoted[1])])[0]
                lines += [(key, line) for line in _lines(content, r"[^\n]+")]
            parts = [value for name, value in values if name == node.text] if node.kind == "identifier" else []
            if node.kind in (*_GATHERING, "argument_list") or node.text_of("operator") == "+":
                parts = node.parts
            elif node.kind in ("pair", "keyword_argument", "conditional_expression"):
                parts = node.parts[::2] if node.kind == "conditional_expression" else node.parts[-1:]
            elif node.kind == "call" and node.text_of("function") == "dict":
                parts = node.fields("arguments")
            waiting += [each for each in parts if each not in waiting]
    own = next((value.quoted[1] for name, value in values if name == "name" and value.quoted), "")
    return _listing(version, own, lines)


def _lines(text: Excerpt, pattern: str) -> list[Excerpt]:
    """Those that are requirements, and not comments or references such as `file: base.in`."""
    found = ((each.start(), each[0].partition(" #")[0]) for each in re.finditer(pattern, text))
    spans = ((start + len(line) - len(line.lstrip()), line.strip()) for start, line in found)
    return text.parts((start, start + len(line), line) for start, line in spans if named_line(line))


def _listing(version: Document, own: str, lines: list[tuple[str, Excerpt]]) -> PackageList:
    listing = PackageList()
    for key, line in lines:
        add_line(listing, posixpath.dirname(version.path), key, line)
    listing.entries = [each._replace(is_own=each.is_own or each.name == normalized(own)) for each in listing.entries]
    return listing
