"""The running text, code blocks and anchors of reStructuredText."""

from __future__ import annotations

import re
from collections.abc import Iterator
from textwrap import dedent

from socratic_gate.syntax.markup.dialects import slugs
from socratic_gate.syntax.markup.parts import MarkupCode, TracedLink, blanked, code_trace, stretch_trace, without_urls
from socratic_gate.syntax.markup.rst import CODE_DIRECTIVE, TARGET, rst_headings, rst_prose_lines
from socratic_gate.syntax.places import Offsets, Source, Trace

_DIRECTIVE = r"\.\. +(?:\|[^|]+\| +)?[\w:+.-]+::"
_OPTION = r"\s+:[\w-]+:(?:\s|$)"
_INLINE = r"``(?:[^`]|`(?!`))+``|(?P<role>:[\w:+.-]{1,30}:)?`(?P<words>[^`]+)`"
# The roles whose text is shown as words. Most others hold code, or the name of something.
_WORDY_ROLES = (":emphasis:", ":strong:", ":dfn:", ":term:", ":abbr:", ":guilabel:", ":sub:", ":sup:", ":title:")


def rst_prose(text: str) -> str:
    lines = text.split("\n")
    kept, takes_options = [], False
    for line, prose in zip(lines, rst_prose_lines(lines), strict=True):
        is_option = takes_options and re.match(_OPTION, prose) is not None
        directive = re.match(r"\s*" + _DIRECTIVE, prose)
        takes_options = is_option or directive is not None
        if is_option or re.match(TARGET + r"|\.\. +_", prose.strip()):
            prose = ""
        elif directive:
            prose = " " * directive.end() + prose[directive.end() :]
        kept.append(prose.ljust(len(line)))
    text = "\n".join(kept)
    # Markup cannot leave its paragraph, so a stray backquote spoils no more than that.
    paragraphs = re.finditer(r"\S.*(?:\n[^\S\n]*\S.*)*", text)
    return without_urls(blanked(text, (part for each in paragraphs for part in _markup(text, *each.span()))))


def _markup(text: str, start: int, end: int) -> Iterator[Offsets]:
    for found in re.compile(_INLINE).finditer(text, start, end):
        role, words = found["role"], found["words"] or ""
        has_target = words.endswith(">") and "<" in words
        if not words or (role and role not in _WORDY_ROLES and not has_target):
            yield found.span()
            continue
        if role:
            yield found.span("role")
        if has_target:
            yield found.start("words") + words.rindex("<"), found.end("words")


def rst_code(source: Source) -> Iterator[MarkupCode]:
    """Code directives, literal blocks and doctests. They are among the lines that are not prose."""
    lines = source.text.split("\n")
    prose, index = rst_prose_lines(lines), 0
    while index < len(lines):
        first, content = index, lines[index].strip()
        index += 1
        if prose[first] or not content:
            continue
        indent = _indent(lines[first])
        above = next((lines[n] for n in range(first - 1, -1, -1) if lines[n].strip()), "")
        is_literal = above.rstrip().endswith("::") and not above.lstrip().startswith(".. ") and indent > _indent(above)
        is_doctest = not is_literal and content.startswith(">>> ")
        margin = _indent(above) if is_literal else indent
        while index < len(lines) and _goes_on(lines[index], prose[index], margin, is_doctest):
            index += 1
        at = source.offset(source.line + first) + indent
        language, named = "", stretch_trace(source, at, at)
        if not (is_literal or is_doctest):
            if not re.match(CODE_DIRECTIVE, content) or re.match(r"\.\. +(?:raw|math)::", content):
                continue
            if word := re.match(r"\.\. +(?:code|code-block|sourcecode)::\s+(\S+)", content):
                language, named = word[1], stretch_trace(source, at + word.start(1), at + word.end(1))
            first += 1
            while first < index and re.match(_OPTION, lines[first]):
                first += 1
        filled = [n for n in range(first, index) if lines[n].strip()]
        code = dedent("\n".join(lines[filled[0] : filled[-1] + 1])) + "\n" if filled else ""
        yield language, named, code, code_trace(source, source.line + filled[0], code) if code else named.cut(0, 0)


def _goes_on(line: str, prose: str, margin: int, is_doctest: bool) -> bool:
    if not line.strip():
        return not is_doctest
    return is_doctest or (not prose and _indent(line) > margin)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def rst_anchors(source: Source) -> list[TracedLink]:
    lines = source.text.split("\n")
    headings = rst_headings(lines)
    found = [
        (slug, heading.line, heading.pieces[0][1], heading.pieces[-1][2])
        for slug, heading in zip(slugs(heading.title for heading in headings), headings, strict=True)
    ]
    for index, line in enumerate(rst_prose_lines(lines)):
        if label := re.fullmatch(r"\s*\.\. +_`?([^:`]+)`?:\s*", line):
            # As docutils makes an id of a name.
            found.append((re.sub(r"[^a-z0-9]+", "-", label[1].lower()).strip("-"), index, *label.span(1)))
    return [
        (anchor, Trace(source, [(len(anchor), start, end)], source.offset(source.line + index)))
        for anchor, index, start, end in sorted(found, key=lambda each: each[1])
    ]
