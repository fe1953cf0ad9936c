"""The other documents that a header names, in a field or in a sentence such as "Supersedes ADR 3 and [4](0004.md)"."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache

from socratic_gate.syntax.formats.header import field_key, means_none
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.places import Offsets, between, trimmed

_LINK = r"\[(?P<words>(?:[^\[\]]|\[[^\[\]]*+\])*+)\](?:\(\s*<?(?P<target>[^\s()<>]*+)[^()]*+\)|\[[^\[\]]*+\])?"
_SUFFIX = r"\.(?:md|mdx|markdown|rst|adoc|txt)"
_FILE = rf"(?i)([^/#?]+?)(?:/(?:readme|index))?(?:{_SUFFIX}|/)?(?:[#?].*)?$"
_NUMBERED = r"(?:(?i:adrs?|rfcs?|decision|record)\s#?|(?:[A-Z]{1,10}[-_]){1,3}|(?i:adr)[-_#]?|#)\d++(?:-[\w-]*\w)?"
_NAMED = rf"{_NUMBERED}|\d++-[\w-]*\w"
# A number alone is a reference only where no word follows it, as one does in "7 newer formats".
_TOKEN = rf"(?P<file>[\w./-]{{1,200}}{_SUFFIX}\b)|{_NAMED}|\d++(?!\.\d|\w|[ \t]+(?!and\b|on\b)\w)"
ANY_REFERENCE = rf"{_LINK}|\w{{1,9}}://\S++|[\w./-]{{1,200}}{_SUFFIX}\b|\b(?:{_NUMBERED})"
_CLOSING = r"[*_`]*(?:\s*+\([^()]*+\))?"
_AND = r"\s*+(?:[,&·]\s*+(?:and\s++)?|and\s++)(?:by\s++)?[*_`]*"
_BULLET = r"\s*\n[ \t]*[-*+][ \t]+[*_`]*"
_IN_PART = r"(?i)[*_` \t(]{0,9}\b(?:partially|partly|in part)\b"
# What may stand between the start of a clause and the phrase, if the clause is about this document as a whole.
_LEAD_IN = (
    r"(?i)(?:[\W\d_]|\b(?:this|it|adr|rfc|decision|record|document|proposal|is|was|has|been|now|and|also|fully|on"
    r"|status|draft|proposed|accepted|approved|deprecated)(?![a-z]))*+"
)
_CLAUSE_END = "[.;,:(|\u2013\u2014]| - |\n\\s*\n|\n\\s*[-*+] "


def listed_in(value: Node) -> list[Node]:
    """The items of a field. One that names no document is kept as it is, so that a check can refuse it."""
    text, found = value.text, []
    if means_none(text):
        return []
    # Brackets around it all are those of a list.
    whole_list = (1, len(text) - 1) if re.fullmatch(r"\[[^\[\]]*+\]", text) else (0, len(text))
    gaps = re.finditer(r"\[[^\[\]]*+\](?=[(\[])|\([^()]*+\)|(?P<gap>[,;·]|\sand\s|<br ?/?>)", text)
    for part in between((gap.span() for gap in gaps if gap["gap"]), *whole_list):
        start, end = trimmed(text, *part, " \t\n*`")
        if means_none(text[start:end]) or re.search(_IN_PART, re.sub(_LINK, "", text[start:end])):
            continue
        links = [_linked(link) or _file_in(link, "target") for link in re.compile(_LINK).finditer(text, start, end)]
        path = re.compile(rf"(?P<file>\S+{_SUFFIX})").fullmatch(text, start, end)
        token = re.compile(rf"(?:{_NUMBERED})(?=[\s:])").match(text, start, end)
        whole = _file_in(path, "file") if path else token.span() if token else (start, end)
        found += [span for span in links or [whole] if span] or [(start, end)]
    return [value.cut(*span) for span in found]


def may_name(text: str, phrases: Sequence[str]) -> bool:
    """A quick test, which spares most documents a second reading."""
    lower = text.lower()
    return any(phrase.lower().partition(" ")[0] in lower for phrase in phrases)


def named_after(phrases: Sequence[str], passage: Node, opening_only: bool = False) -> list[Node]:
    """The documents that follow one of the phrases. With `opening_only`, the passage must start with it."""
    text = passage.text
    found: list[Offsets] = []
    for phrase in _phrase(tuple(phrases)).finditer(text):
        before = text[max(phrase.start() - 200, 0) : phrase.start()]
        if not opening_only:
            before = re.split(_CLAUSE_END, before)[-1]
            # A capital at the start of a line opens a sentence, whether or not the last one had a full stop.
            line = before.rpartition("\n")[2]
            before = line if (line.strip() or phrase[0])[0].isupper() else before
        if re.fullmatch(_LEAD_IN, before):
            found += _series(text, phrase.end())
    return [passage.cut(*span) for span in found]


def named_on_page(phrases: Sequence[str], path: str, text: str, first_line: int) -> list[Node]:
    """In the status, in a line of the header or of a section of links, or in a section with the phrase as its title."""
    from socratic_gate.syntax.formats.inline.blocks import LINK_SECTIONS, blocks_of
    from socratic_gate.syntax.formats.inline.page import Page

    page = Page(path, text, first_line)
    visible, blocks = page.visible, list(page.head)
    found = [node for span in page.status_spans for node in named_after(phrases, visible.stretch(*span))]
    for section in page.sections:
        if section.key in LINK_SECTIONS:
            blocks += blocks_of(visible, section.lines)
        elif section.key in map(field_key, phrases):
            for block in blocks_of(visible, section.lines):
                passage = visible.stretch(block.start, block.end)
                found += [passage.cut(*span) for span in _series(passage.text, 0)] or named_after(phrases, passage)
    for block in blocks:
        found += named_after(phrases, visible.stretch(block.start, block.end), opening_only=True)
    return found


@cache
def _phrase(phrases: tuple[str, ...]) -> re.Pattern[str]:
    # A date may come between the words, as in "superseded on 2024-03-01 by".
    gap = r"[\s*_-]++(?:(?:on )?\(?\d[\d/.-]*+\)?\s++)?"
    spelt = "|".join(gap.join(map(re.escape, phrase.split())) for phrase in phrases)
    return re.compile(rf"(?i)(?<![a-z])(?:{spelt})(?![a-z])")


def _series(text: str, at: int) -> Iterator[Offsets]:
    """The references that stand one after another from here."""
    opening = re.compile(r"(?:[:*_`|]|[^\S\n])*+").match(text, at)
    assert opening
    listed = re.compile(_BULLET).match(text, opening.end()) if ":" in opening[0] else None
    gap = listed or re.compile(r"\s*+(?:> *)?(?:the\s+)?[*_`]*").match(text, opening.end())
    while gap:
        if reference := re.compile(_LINK).match(text, gap.end()):
            span = _linked(reference)
        elif reference := re.compile(_TOKEN).match(text, gap.end()):
            span = _file_in(reference, "file") or reference.span()
        else:
            return
        if span and not re.compile(_IN_PART).match(text, reference.end()):
            yield span
        gap = re.compile(rf"{_CLOSING}(?:{_AND}|{_BULLET})" if listed else _CLOSING + _AND).match(text, reference.end())
        # After a comma, a date says when, and names no document.
        if gap and re.compile(r"\d{4}-\d\d-\d\d(?![\w-])").match(text, gap.end()):
            return


def _linked(link: re.Match[str]) -> Offsets | None:
    """Its target names the document. Its words may hold any number, so they count only for a URL or an anchor."""
    target = link["target"]
    if target and ":" not in target and not target.startswith("#"):
        return _file_in(link, "target")
    words = re.compile(rf"[*_`]*({_NAMED}|\d+)").match(link.string, *link.span("words"))
    return words.span(1) if words else None


def _file_in(found: re.Match[str], group: str) -> Offsets | None:
    """The file's name without its suffix, or the folder's if the document has one to itself."""
    start, end = found.span(group)
    name = re.compile(_FILE).search(found.string, max(start, end - 300), end) if found[group] else None
    return name.span(1) if name else None
