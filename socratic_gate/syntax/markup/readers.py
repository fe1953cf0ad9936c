"""The parts of a Markdown or reStructuredText file. Each reader is imported only when it is needed."""

from __future__ import annotations

import re

from socratic_gate.syntax.markup.dialects import COMMONMARK, Dialect
from socratic_gate.syntax.markup.markdown_scanner import scan_markdown
from socratic_gate.syntax.markup.parts import Blocks, MarkupCode, MarkupHeading, TracedLink
from socratic_gate.syntax.markup.rst import rst_headings, rst_links, rst_prose_lines
from socratic_gate.syntax.places import Source


def is_rst(path: str, text: str) -> bool:
    name = path.lower()
    if name.endswith(".txt"):
        return bool(rst_headings(text.split("\n")))
    return name.endswith((".rst", ".rest"))


def headings(path: str, text: str) -> list[MarkupHeading]:
    return rst_headings(text.split("\n")) if is_rst(path, text) else _markdown_blocks(text).headings


def links(path: str, source: Source, dialect: Dialect = COMMONMARK) -> list[TracedLink]:
    """The links and images."""
    if is_rst(path, source.text):
        return rst_links(source)
    if "[" not in source.text and "<" not in source.text:
        return []
    from socratic_gate.syntax.markup.markdown import markdown_links

    return markdown_links(source, dialect)


def html_links(path: str, source: Source, dialect: Dialect = COMMONMARK) -> list[TracedLink]:
    if is_rst(path, source.text) or not re.search(r"(?i)(?:href|src|srcset)\s*=", source.text):
        return []
    from socratic_gate.syntax.markup.markdown_prose import markdown_html_links

    return markdown_html_links(source, dialect)


def code_blocks(path: str, source: Source) -> list[MarkupCode]:
    from socratic_gate.syntax.markup.markdown import markdown_code
    from socratic_gate.syntax.markup.rst_prose import rst_code

    return list(rst_code(source) if is_rst(path, source.text) else markdown_code(source))


def anchors(path: str, source: Source, dialect: Dialect = COMMONMARK) -> list[TracedLink]:
    from socratic_gate.syntax.markup.markdown_prose import markdown_anchors
    from socratic_gate.syntax.markup.rst_prose import rst_anchors

    return rst_anchors(source) if is_rst(path, source.text) else markdown_anchors(source, dialect)


def running_text(path: str, text: str) -> str:
    """The text with spaces in place of code, comments, tags and URLs."""
    from socratic_gate.syntax.markup.markdown_prose import markdown_prose
    from socratic_gate.syntax.markup.rst_prose import rst_prose

    return rst_prose(text) if is_rst(path, text) else markdown_prose(text)


def prose_lines(text: str, rst: bool) -> tuple[list[str], list[MarkupHeading]]:
    """The lines with code blocks and comments blanked out, and the headings."""
    lines = text.split("\n")
    if rst:
        return rst_prose_lines(lines), rst_headings(lines)
    blocks = _markdown_blocks(text)
    for block in blocks.code:
        for index in block:
            lines[index] = ""
    if "<!--" in text:
        lines = _without_comments("\n".join(lines)).split("\n")
    return lines, blocks.headings


def _without_comments(text: str) -> str:
    def blank(found: re.Match[str]) -> str:
        # Code spans are matched only to step over them. An unclosed comment must start its line.
        starts_line = not text[max(found.start() - 1, 0) : found.start()].strip("\n")
        is_comment = found[0].startswith("<") and (found[0].endswith("-->") or starts_line)
        return re.sub(r"[^\n]", " ", found[0]) if is_comment else found[0]

    return re.sub(r"`[^`\n]*`|<!--(?s:.*?)(?:-->|\Z)", blank, text)


def _markdown_blocks(text: str) -> Blocks:
    if blocks := scan_markdown(text):
        return blocks
    from socratic_gate.syntax.markup.markdown import parse_markdown

    return parse_markdown(text)
