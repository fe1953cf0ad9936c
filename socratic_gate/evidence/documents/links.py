"""The value of a field with `from_status`: the other documents that a document names."""

from __future__ import annotations

from collections.abc import Callable

from socratic_gate.evidence.documents.types import Field
from socratic_gate.syntax.formats.header import Header
from socratic_gate.syntax.formats.references import listed_in, may_name, named_after, named_on_page
from socratic_gate.syntax.nodes import Node


def links_of(
    field: Field, header: Header, node_of: Callable[[str], Node | None], path: str, read: Callable[[], str]
) -> list[Node] | None:
    """From the field itself, or else from the status. None if neither speaks of any, or the field is malformed."""
    phrases = field.from_status
    written = node_of(field.key) if header.fields.get(field.key) and field.key not in header.prose else None
    if written:
        items = written.value if isinstance(written.value, list) else [written]
        if not all(isinstance(item.value, str) for item in items):
            return None
        if listed := [link for item in items if not item.is_null for link in listed_in(item)]:
            return listed
    found: list[Node] = []
    status = header.fields.get("status")
    if isinstance(status, str) and may_name(status, phrases) and (node := node_of("status")):
        found += named_after(phrases, node)
    if header.body_line and may_name(text := read(), phrases):
        found += named_on_page(phrases, path, str(text), header.body_line)
    if not found:
        return [] if header.fields.get(field.key) else None
    # The status is often written twice, or read both as a field and as a part of the page.
    once = {field.identity(link.text): link for link in reversed(found)}
    kept = set(once.values())
    return [link for link in found if link in kept]
