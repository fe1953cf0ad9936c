"""The headings, links and code blocks of Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator

from markdown_it.common.utils import UNESCAPE_ALL_RE, unescapeAll
from markdown_it.token import Token

from socratic_gate.syntax.markup.dialects import Dialect
from socratic_gate.syntax.markup.markdown_parser import ParsedMarkdown
from socratic_gate.syntax.markup.parts import Blocks, MarkupCode, MarkupHeading, TracedLink, code_trace, stretch_trace
from socratic_gate.syntax.places import Source, Trace, trimmed


def parse_markdown(text: str) -> Blocks:
    """The headings and code blocks, as CommonMark defines them."""
    blocks, source = Blocks([], []), Source(text)
    page = ParsedMarkdown(source)
    for n, token in enumerate(page.blocks):
        start, end = token.map or (0, 0)
        if token.type in ("fence", "code_block"):
            blocks.code.append(range(start, end))
        elif token.type == "heading_open":
            inline = page.blocks[n + 1]
            words = list(_words(inline.content, page.tokens(inline)))
            title = "".join(word for word, _, _ in words)
            trace = page.trace(inline, token).rewritten(_changes(words, len(inline.content)))
            trace = trace.cut(*trimmed(title, 0, len(title)))
            pieces = Trace(source, trace.pieces, -source.offset(start + 1)).pieces if title.strip() else [(0, 0, 0)]
            blocks.headings.append(MarkupHeading(title.strip(), int(token.tag[1]), start, start, end, pieces))
    return blocks


def _words(content: str, tokens: list[Token]) -> Iterator[tuple[str, int, int]]:
    """The plain text of each inline token, with its start and end in the content."""
    at = 0
    for token in tokens:
        word, start = token.content, at
        if token.type.endswith("break"):
            found = re.compile(r"\n[ \t]*").search(content, at)
            word, at = " ", found.end() if found else at
        elif token.type == "code_inline":
            # One space on each side is padding.
            start += len(token.markup)
            closed = word + token.markup
            padding = 0 if content[start : start + len(closed)].replace("\n", " ") == closed else 1
            yield word, start + padding, start + padding + len(word)
            word, at = "", start + len(word) + 2 * padding + len(token.markup)
        elif token.type == "image":
            yield word, start + 2, start + 2 + len(word)
            word, at = "", token.meta["end"]
        elif token.type.startswith("link_"):
            at = token.meta.get("end", at + 1)
        else:
            word, at = "" if token.type == "html_inline" else word, at + len(token.markup or word)
        if word:
            yield word, start, at


def _changes(words: list[tuple[str, int, int]], length: int) -> Iterator[tuple[int, int, int]]:
    """The replacements that cut a text down to these words."""
    done = 0
    for word, start, end in words:
        yield 0, done, start
        if len(word) != end - start:
            yield len(word), start, end
        done = end
    yield 0, done, length


def markdown_links(source: Source, dialect: Dialect) -> list[TracedLink]:
    found = []
    for trace, tokens in ParsedMarkdown(source, dialect).inlines("[<"):
        for token in tokens:
            if "target" in token.meta:
                target = str(token.attrs["src" if token.type == "image" else "href"])
                found.append((target, _unescaped(trace.cut(*token.meta["target"]), target)))
    return found


def _unescaped(trace: Trace, target: str) -> Trace:
    written = trace.written
    if unescapeAll(written) != target:
        return Trace(trace.source, [(len(target), trace.start, trace.end)])
    return trace.rewritten((len(unescapeAll(found[0])), *found.span()) for found in UNESCAPE_ALL_RE.finditer(written))


def markdown_code(source: Source) -> Iterator[MarkupCode]:
    page = ParsedMarkdown(source)
    for block in page.blocks:
        if block.type not in ("fence", "code_block") or not block.map:
            continue
        first = source.line + block.map[0]
        end = source.offset(first) + len(source.line_text(first))
        is_fenced = block.type == "fence"
        if word := re.search(r"\S+", block.info):
            language, left = unescapeAll(word[0]), end - len(block.info) + word.start()
            named = Trace(source, [(len(language), left, left + len(word[0]))])
        else:
            # A block that names no language gets the place of its first line.
            opening = block.markup + block.info if is_fenced else block.content.partition("\n")[0].lstrip()
            language, named = "", stretch_trace(source, end - len(opening), end - len(opening))
        code = block.content
        yield language, named, code, code_trace(source, first + is_fenced, code) if code else named.cut(0, 0)
