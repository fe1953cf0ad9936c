"""The headings and code blocks of simple Markdown, found without importing a parser."""

from __future__ import annotations

import re

from socratic_gate.syntax.markup.parts import Blocks, MarkupHeading
from socratic_gate.syntax.places import trimmed

_INLINE_MARKUP = frozenset("\\`*_[<&")
_CONTAINER_MARKS = r"(?:[-*+] {1,4}(?! )|[0-9]{1,9}[.)] {1,4}(?! )|> ?(?! )){0,3}"


def scan_markdown(text: str) -> Blocks | None:
    """What `parse_markdown` would give, without importing a parser, or None if the text is not simple."""
    if "\r" in text:
        return None
    blocks = Blocks([], [])
    lines = text.removesuffix("\n").split("\n")
    may_define_links = "]:" in text
    may_be_table = has_wide_marks = False
    fence, fence_start = "", 0
    paragraph = None  # The line on which the open paragraph starts.
    nested = False  # Whether a list or a quotation may be open.
    for index, line in enumerate(lines):
        content = line.lstrip(" ")
        indent = len(line) - len(content)
        if fence:
            if indent < 4 and content.startswith(fence) and not content.lstrip(fence[0]).strip(" \t"):
                blocks.code.append(range(fence_start, index + 1))
                fence = ""
            continue
        if not content:
            paragraph, may_be_table = None, False
            continue
        may_be_table = may_be_table or "|" in line
        # Code cannot interrupt a paragraph, but it does end a table.
        if indent > 3 and (paragraph is None or may_be_table):
            return None
        if not content[0].isalpha():
            # Under a wide list marker, the parser may take such a line for code.
            if "\t" in content or (indent > 3 and has_wide_marks):
                return None
            mark, bare = content[0], content.rstrip(" ")
            run = len(content) - len(content.lstrip(mark))
            if not indent and mark == "#" and run < 7 and content[run : run + 1] in ("", " "):
                unclosed = bare.rstrip("#")
                title_end = len(unclosed if unclosed.endswith(" ") else bare)
                blocks.headings.append(_plain_heading(line, run, title_end, run, index, index + 1))
                paragraph, nested = None, False
                continue
            if not indent and mark in "`~" and run > 2 and "`" not in content[run:]:
                fence, fence_start, paragraph, nested = mark * run, index, None, False
                continue
            if not indent and mark in "=-" and run == len(bare):
                if paragraph == index - 1 and not nested:
                    level, above = 1 if mark == "=" else 2, lines[index - 1]
                    blocks.headings.append(_plain_heading(above, 0, len(above), level, index - 1, index + 1))
                elif paragraph is not None or mark == "=" or run < 3:
                    return None
                paragraph, nested = None, False
                continue
            marks = re.match(_CONTAINER_MARKS, content)
            rest = content[marks.end() :] if marks else content
            if not _is_plain_text(rest) or (may_define_links and rest[0] == "["):
                return None
            if rest != content:
                nested, paragraph = True, index
                has_wide_marks = has_wide_marks or (indent < 4 < len(line) - len(rest))
        if paragraph is None:
            nested, paragraph = nested and indent > 0, index
    if fence or any(not h.title.isprintable() or _INLINE_MARKUP & set(h.title) for h in blocks.headings):
        return None
    return blocks


def _plain_heading(text: str, left: int, right: int, level: int, line: int, end: int) -> MarkupHeading:
    left, right = trimmed(text, left, right, " ")
    return MarkupHeading(
        text[left:right], level, line, line, end, [(right - left, left, right) if right > left else (0, 0, 0)]
    )


def _is_plain_text(text: str) -> bool:
    """Whether a line that starts this way can only be part of a paragraph."""
    if text[:1].isdigit():
        after = text.lstrip("0123456789")
        return not (after[:1] in (".", ")") and after[1:2] in ("", " "))
    if text.startswith(("*", "_")):
        return text.lstrip("*_")[:1].isalnum()
    return bool(text) and text[0] not in " #>+-=<~" and not text.startswith("```")
