"""A status as people write it: a word, a sentence, or a section with notes in it."""

from __future__ import annotations

import re

from socratic_gate.errors import TextError
from socratic_gate.syntax.formats.inline.blocks import PageBlock, is_usual_field
from socratic_gate.syntax.nodes import Node

# A policy says which statuses are allowed. These serve only to tell a second status from a remark.
_USUAL = "draft|proposed|accepted|approved|rejected|withdrawn|deprecated|super[sc]eded"
_OPENING = rf"(?i)[\W\d_]*+({_USUAL})\b"
_ALONE = rf"(?i)[\W\d_]*+({_USUAL})(?: on\b)?[\W\d_]*+"
_CHOICE = rf"(?i)\W*+({_USUAL})\s*+(?:[|/→]|[-=]>|or\b)\s*+({_USUAL})\b"
_BEFORE_THE_REST = r"(?i)([^\W\d_]++(?: [^\W\d_]++){0,2}?)(?:\.(?:\s|$)|(?:\W++|\W++and )super[sc]edes\b)"
_HINT = 'keep one status, and remove the other or strike it out, as in "~~Proposed~~ Accepted"'


def opening_status(text: str) -> str:
    """The usual status with which the text starts, or else nothing."""
    found = re.match(_OPENING, text)
    return found[1].lower().replace("superc", "supers") if found else ""


def status_in(value: Node) -> Node:
    """Without a full stop and the sentences after it, or a clause about what it supersedes."""
    found = None if value.text.isalpha() else re.match(_BEFORE_THE_REST, value.text)
    return value.cut(*found.span(1)) if found else value


def restates(given: str, again: str) -> bool:
    """Whether the second text is a status too, and not a report under that heading."""
    return bool(opening_status(again)) or again.casefold().split()[:1] == given.casefold().split()[:1]


def disagreement(first: Node, second: Node) -> TextError | None:
    one, other = opening_status(first.text), opening_status(second.text)
    if not one or not other or one == other:
        return None
    message = f'there are two statuses: "{one}" on line {first.line} and "{other}" on line {second.line}'
    return TextError(message, *second.place, _HINT)


def undecided(status: Node) -> TextError | None:
    """For a template's `proposed | accepted`, left as it was."""
    found = None if status.text.isalpha() else re.match(_CHOICE, status.text)
    return disagreement(status.cut(*found.span(1)), status.cut(*found.span(2))) if found else None


def stated_in(blocks: list[PageBlock]) -> list[Node]:
    """The status that a Status section gives, and after it any other that stands there by itself."""
    blocks = [block for block in blocks if not block.text.startswith("[ ]")]
    values = [block.page.value(_after_tick(block), block.end) for block in blocks]
    chosen = next((value for block, value in zip(blocks, values, strict=True) if not _is_a_note(block)), None)
    return ([chosen] if chosen else values[:1]) + [value for value in values if re.fullmatch(_ALONE, value.text)]


def _after_tick(block: PageBlock) -> int:
    return block.start + (3 if block.text.startswith(("[x] ", "[X] ")) else 0)


def _is_a_note(block: PageBlock) -> bool:
    if opening_status(block.text):
        return False
    opens_otherwise = block.text.lower().startswith(("supersedes", "supercedes", "amends"))
    return block.is_quote or opens_otherwise or is_usual_field(block.key)
