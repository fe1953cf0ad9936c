"""Rendered Markdown: its running text, the anchors that can be linked to, and its HTML's links."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import unescape
from itertools import pairwise

from markdown_it.token import Token

from socratic_gate.syntax.markup.dialects import Dialect, named_anchors
from socratic_gate.syntax.markup.markdown_parser import ParsedMarkdown
from socratic_gate.syntax.markup.parts import TracedLink, blanked, stretch_trace, without_urls
from socratic_gate.syntax.places import Offsets, Source, Trace, trimmed

_WORDS = ("text", "text_special", "code_inline", "opaque")
_CODE_TAGS = ("pre", "code", "script", "style")
# What is never closed runs to the end of its block, so no text is searched twice.
_HTML = re.compile(
    r"<!--(?:-?>|.*?(?:-->|\Z))|<!\[CDATA\[.*?(?:\]\]>|\Z)|<[?!][^>]*+>?"
    r"""|<(/?)([A-Za-z][A-Za-z0-9-]*+)((?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>])*+)>?""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S++)))?""")
# One image of a `srcset`: its address, which may hold commas, and any size after it.
_CANDIDATE = re.compile(r"([^\s,](?:,*+[^\s,])*+)[^,]*+")


def markdown_prose(text: str) -> str:
    page = ParsedMarkdown(Source(text))
    hidden: list[Offsets] = []
    for block in page.blocks:
        if block.type in ("fence", "code_block", "definition"):
            hidden.append(page.lines(block))
        elif block.type == "html_block":
            start, end = page.lines(block)
            tags = list(_HTML.finditer(text, start, end))
            hidden += [tag.span() for tag in tags]
            hidden += _inside_code_tags([(tag[0], tag.span()) for tag in tags], end)
    for trace, tokens in page.inlines("`[<"):
        tags_here = [(token.content, token.meta["span"]) for token in tokens if token.type == "html_inline"]
        for stretch in (*_markup(tokens, 0), *_inside_code_tags(tags_here, None)):
            hidden += [piece[1:] for piece in trace.cut(*stretch).pieces]
    return without_urls(blanked(text, hidden))


def _markup(tokens: list[Token], shift: int) -> Iterator[Offsets]:
    """Code, tags, and all that follows a link's words."""
    for token in tokens:
        if "span" in token.meta:
            start, end = token.meta["span"]
            yield shift + token.meta.get("label_end", start - 1) + 1, shift + end
            # An image's words are parsed apart, so their places count from its bracket.
            yield from _markup(token.children or [], shift + start + 2)


def _inside_code_tags(tags: list[tuple[str, Offsets]], end: int | None) -> Iterator[Offsets]:
    """A tag that is never closed hides all up to `end`, if that is given."""
    open_tag, start = "", 0
    for written, (left, right) in tags:
        tag = _HTML.match(written)
        closes, name = (tag[1], (tag[2] or "").lower()) if tag else ("", "")
        if not open_tag and not closes and name in _CODE_TAGS:
            open_tag, start = name, right
        elif open_tag and closes and name == open_tag:
            open_tag = ""
            yield start, left
    if open_tag and end is not None:
        yield start, end


def markdown_anchors(source: Source, dialect: Dialect) -> list[TracedLink]:
    page = ParsedMarkdown(source, dialect)
    found = [
        _decoded(value, place)
        for tag, name, value, place in _attributes(page)
        if name == "id" or (name == "name" and re.fullmatch("(?i)a|h[1-6]", tag))
    ]
    titles = [*_titles(page, dialect), *(() if dialect.is_site else _html_titles(page))]
    titles.sort(key=lambda title: title[1].start)
    for slug, (_, place) in zip(dialect.slugs(title for title, _ in titles), titles, strict=True):
        found.append((slug, Trace(source, [(len(slug), place.start, place.end)])))
    return sorted(found, key=lambda anchor: anchor[1].start)


def _titles(page: ParsedMarkdown, dialect: Dialect) -> Iterator[tuple[str, Trace]]:
    """The words of each heading that has no id of its own."""
    for opener, inline in pairwise(page.blocks):
        if opener.type == "heading_open":
            own = re.search(rf"(?:{dialect.attributes})\Z", inline.content) if dialect.attributes else None
            if not (own and named_anchors(own[0])):
                tokens = page.tokens(inline.copy(content=inline.content[: own.start()]) if own else inline)
                title = "".join(each.content for each in tokens if each.type in _WORDS)
                yield re.sub(dialect.unspoken, "", title), page.trace(inline, opener)


def _html_titles(page: ParsedMarkdown) -> Iterator[tuple[str, Trace]]:
    for html, trace in _html(page):
        start = 0
        for tag in (tag for tag in _HTML.finditer(html) if re.fullmatch("[hH][1-6]", tag[2] or "")):
            if tag[1] and start:
                yield unescape(_HTML.sub("", html[start : tag.start()])), trace.cut(start, tag.start())
            start = 0 if tag[1] else tag.end()


def markdown_html_links(source: Source, dialect: Dialect) -> list[TracedLink]:
    found = []
    for tag, name, value, place in _attributes(ParsedMarkdown(source, dialect)):
        # What a component or a script does with a value cannot be told.
        if (dialect.is_site or dialect.is_mdx) and (not tag.islower() or value.startswith("{")):
            continue
        if name in ("href", "src"):
            found.append(_decoded(value.strip(), place.cut(*trimmed(value, 0, len(value)))))
        elif name == "srcset":
            found += [_decoded(each[1], place.cut(*each.span(1))) for each in _CANDIDATE.finditer(value)]
    return sorted(found, key=lambda link: link[1].start)


def _decoded(value: str, place: Trace) -> TracedLink:
    text = unescape(value)
    return text, Trace(place.source, [(len(text), place.start, place.end)])


def _attributes(page: ParsedMarkdown) -> Iterator[tuple[str, str, str, Trace]]:
    """Each attribute that has a value: its tag, its name in lower case, the value as written, and its place."""
    for html, trace in _html(page):
        for tag in _HTML.finditer(html):
            for attribute in _ATTRIBUTE.finditer(html, *tag.span(3)) if tag[2] and not tag[1] else ():
                group = attribute.lastindex or 1
                if group > 1 and attribute[group]:
                    yield tag[2], attribute[1].lower(), attribute[group], trace.cut(*attribute.span(group))


def _html(page: ParsedMarkdown) -> Iterator[tuple[str, Trace]]:
    for block in page.blocks:
        if block.type == "html_block":
            start, end = page.lines(block)
            yield page.source.text[start:end], stretch_trace(page.source, start, end)
    for trace, tokens in page.inlines("<"):
        for token in tokens:
            if token.type == "html_inline":
                yield token.content, trace.cut(*token.meta["span"])
