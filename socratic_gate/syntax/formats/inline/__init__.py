"""Fields written in the prose: lines, lists and tables at the head of a page, and its sections."""

from __future__ import annotations

from collections.abc import Collection

from socratic_gate.errors import TextError
from socratic_gate.syntax.formats import front_matter
from socratic_gate.syntax.formats.header import Pairs, Reading, field_key, mapping_of
from socratic_gate.syntax.formats.inline.page import Page
from socratic_gate.syntax.formats.inline.statuses import disagreement, restates


def read(path: str, text: str) -> Reading:
    if front := front_matter.guess(path, text):
        return front if front.header.error else _joined(front, Page(path, text, front.header.body_line))
    page = Page(path, text)
    if page.fields or page.error:
        return _reading(page)
    hint = 'add a title, and under it a line such as "Status: proposed"'
    return Reading("inline", mapping_of({}), 1, TextError("the file has no title, sections or fields", hint=hint))


def guess(path: str, text: str) -> Reading | None:
    if ":" not in text and "|" not in text and "status" not in text.lower():
        return None
    page = Page(path, text)
    return _reading(page) if "status" in page.fields or page.opens_with_fields else None


def beside(path: str, text: str, front: Reading) -> Reading:
    """The front matter together with the header under it, if that gives the status. Otherwise it alone."""
    page = Page(path, text, front.header.body_line)
    if "status" not in page.fields:
        return front
    given = front.header.fields.get("status")
    if given and not (isinstance(given, str) and restates(given, page.fields["status"][1].text)):
        return front
    return _joined(front, page)


def body(path: str, text: str, first_line: int, movable: Collection[str]) -> str:
    page = Page(path, text, first_line)
    lines = text.split("\n")
    for index in page.header_lines:
        lines[index] = ""
    keys = {"status", *map(field_key, movable)}
    for section in page.sections:
        if section.key in keys:
            lines[section.heading.start : section.end] = [""] * (section.end - section.heading.start)
    return "\n".join(lines[first_line - 1 :])


def _reading(page: Page) -> Reading:
    fields = dict(sorted(page.fields.items(), key=lambda item: item[1][1].start))
    return Reading("inline", mapping_of(fields), 1, page.error, [key for key in fields if key not in page.written])


def _joined(front: Reading, page: Page) -> Reading:
    """Front matter wins. The page adds its field lines and its status, but no title or other section."""
    root, error = front.root, page.error
    assert isinstance(root.value, dict)
    pairs: Pairs = {field_key(name): (root.key_nodes[name], value) for name, value in root.value.items()}
    if "status" in pairs and "status" in page.fields:
        error = error or disagreement(pairs["status"][1], page.fields["status"][1])
    added = {
        key: pair
        for key, pair in page.fields.items()
        if not front.header.fields.get(key) and (key == "status" or key in page.written)
    }
    prose = [key for key in added if key not in pairs]
    return Reading("inline", mapping_of({**pairs, **added}), front.header.body_line, error, prose)
