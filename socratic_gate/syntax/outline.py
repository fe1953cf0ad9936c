"""The headings, links and running text of Markdown and reStructuredText."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline

_PUNCTUATION = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
_ADORNING = frozenset(_PUNCTUATION)
_INLINE_MARKUP = frozenset("\\`*_[<&")
_CONTAINER_MARKS = r"(?:[-*+] {1,4}(?! )|[0-9]{1,9}[.)] {1,4}(?! )|> ?(?! )){0,3}"
_RST_CODE = r"\.\. +(?:code|code-block|sourcecode|parsed-literal|raw|math|doctest|productionlist)::"
_RST_NOT_COMMENT = r"\.\. +(?:[_\[|]|[\w:+.-]+::)"
_RST_TARGET = r"(?:\.\. +(?:_`[^`]+`:|_[^:`]+:|(?:\|[^|]+\| +)?(?:image|figure)::)|__)(?: +|$)"
_RST_SPAN = r"``(?:[^`]|`(?!`))+``|`([^`]+)`(_?)"


class Heading(NamedTuple):
    """`line` holds the title, and `start:end` adds its adornments. All three count from 0."""

    title: str
    level: int
    line: int
    start: int
    end: int


class Blocks(NamedTuple):
    headings: list[Heading]
    code: list[range]


def is_rst(path: str, text: str) -> bool:
    name = path.lower()
    if name.endswith(".txt"):
        return bool(_rst_headings(text.split("\n")))
    return name.endswith((".rst", ".rest"))


def headings(path: str, text: str) -> list[tuple[str, int, int]]:
    """The plain title, level and line of each heading."""
    found = _rst_headings(text.split("\n")) if is_rst(path, text) else _markdown_blocks(text).headings
    return [(each.title, each.level, each.line + 1) for each in found]


def links(path: str, text: str) -> list[tuple[str, int]]:
    """The target and line of each link and image. A Markdown reference counts where it is used."""
    return _rst_links(text) if is_rst(path, text) else _markdown_links(text)


def prose(text: str, rst: bool) -> tuple[list[str], list[Heading]]:
    """The lines with code blocks and comments blanked out, and the headings."""
    lines = text.split("\n")
    if rst:
        return _rst_prose(lines), _rst_headings(lines)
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


# Markdown


def _markdown_blocks(text: str) -> Blocks:
    return scan_markdown(text) or parse_markdown(text)


def scan_markdown(text: str) -> Blocks | None:
    """What `parse_markdown` would give, without importing a parser, or None if the text is not simple."""
    if "\r" in text:
        return None
    blocks = Blocks([], [])
    lines = text.removesuffix("\n").split("\n")
    may_define_links = "]:" in text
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
            paragraph = None
            continue
        if indent > 3 and paragraph is None:
            return None
        if not content[0].isalpha():
            if "\t" in content:
                return None
            mark, bare = content[0], content.rstrip(" ")
            run = len(content) - len(content.lstrip(mark))
            if not indent and mark == "#" and run < 7 and content[run : run + 1] in ("", " "):
                title = bare[run:]
                if title.rstrip("#").endswith(" "):
                    title = title.rstrip("#")
                blocks.headings.append(Heading(title.strip(" "), run, index, index, index + 1))
                paragraph, nested = None, False
                continue
            if not indent and mark in "`~" and run > 2 and "`" not in content[run:]:
                fence, fence_start, paragraph, nested = mark * run, index, None, False
                continue
            if not indent and mark in "=-" and run == len(bare):
                if paragraph == index - 1 and not nested:
                    level = 1 if mark == "=" else 2
                    title = lines[index - 1].strip(" ")
                    blocks.headings.append(Heading(title, level, index - 1, index - 1, index + 1))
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
        if paragraph is None:
            nested, paragraph = nested and indent > 0, index
    if fence or any(not h.title.isprintable() or _INLINE_MARKUP & set(h.title) for h in blocks.headings):
        return None
    return blocks


def _is_plain_text(text: str) -> bool:
    """Whether a line that starts this way can only be part of a paragraph."""
    if text[:1].isdigit():
        after = text.lstrip("0123456789")
        return not (after[:1] in (".", ")") and after[1:2] in ("", " "))
    if text.startswith(("*", "_")):
        return text.lstrip("*_")[:1].isalnum()
    return bool(text) and text[0] not in " #>+-=<~" and not text.startswith("```")


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt, rules_inline

    class Verbatim(MarkdownIt):
        def normalizeLink(self, url: str) -> str:
            return url

        def validateLink(self, url: str) -> bool:
            return True

    parser = Verbatim("commonmark", {"maxNesting": 50})
    # Inline markup is most of the cost, so it is parsed only in the blocks that need it.
    parser.core.ruler.disable(["inline", "text_join"])
    for name in ("link", "image", "autolink"):
        parser.inline.ruler.at(name, _with_offset(getattr(rules_inline, name)))
    return parser


def _with_offset(rule: Callable[[StateInline, bool], bool]) -> Callable[[StateInline, bool], bool]:
    """markdown-it places only blocks, so note where in its block each link's target is."""

    def placed(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        if not silent:
            token = next(each for each in state.tokens[count:] if each.type in ("link_open", "image"))
            is_inline = state.src[state.pos - 1] == ")"
            token.meta["offset"] = state.src.rfind("](", start, state.pos) if is_inline else start
        return True

    return placed


def parse_markdown(text: str) -> Blocks:
    """The headings and code blocks, as CommonMark defines them."""
    parser, blocks = _parser(), Blocks([], [])
    references: dict[str, object] = {}
    # A lone carriage return ends no line for git, so it must not move line numbers here.
    tokens = parser.parse(text.replace("\r", " "), references)
    for n, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type in ("fence", "code_block"):
            blocks.code.append(range(start, end))
        elif token.type == "heading_open":
            parts = parser.inline.parse(tokens[n + 1].content, parser, references, [])
            words = (" " if p.type.endswith("break") else p.content for p in parts if p.type != "html_inline")
            blocks.headings.append(Heading("".join(words).strip(), int(token.tag[1]), start, start, end))
    return blocks


def _markdown_links(text: str) -> list[tuple[str, int]]:
    if "[" not in text and "<" not in text:
        return []
    parser, found = _parser(), []
    references: dict[str, object] = {}
    for block in parser.parse(text.replace("\r", " "), references):
        if block.type != "inline" or not block.map or not ("[" in block.content or "<" in block.content):
            continue
        breaks = [each.start() for each in re.finditer("\n", block.content)]
        for token in parser.inline.parse(block.content, parser, references, []):
            if "offset" in token.meta:
                target = token.attrs["src" if token.type == "image" else "href"]
                found.append((str(target), block.map[0] + 1 + bisect_left(breaks, token.meta["offset"])))
    return found


# reStructuredText


def _adornment(line: str) -> str:
    line = line.rstrip()
    return line if line and line[0] in _PUNCTUATION and not line.strip(line[0]) else ""


def _rst_headings(lines: list[str]) -> list[Heading]:
    found: list[Heading] = []
    levels: dict[tuple[str, bool], int] = {}  # Styles rank in the order in which they first appear.
    for index in [n for n, line in enumerate(lines[1:]) if line[:1] in _ADORNING and line.rstrip()[-1] == line[0]]:
        under = _adornment(lines[index + 1])
        title = lines[index].strip()
        # Docutils lets an underline fall short of its title, if it has at least four characters.
        if not under or not title or _adornment(title) or len(under) < min(len(title), 4):
            continue
        free = found[-1].end if found else 0
        over = index > free and _adornment(lines[index - 1]) == under
        start = index - over
        if start < free or (start > free and lines[start - 1][:1].strip()):
            continue
        if over or not (lines[index][0].isspace() or title.startswith(".. ")):
            level = levels.setdefault((under[0], over), len(levels) + 1)
            found.append(Heading(_rst_plain(title), level, index, start, index + 2))
    return found


def _rst_plain(title: str) -> str:
    def inner(found: re.Match[str]) -> str:
        if found[2]:
            return found[2].partition(" <")[0]
        return found[1] or found[3] or found[4]

    return re.sub(r"``([^`]+)``|(?::[\w-]{1,30}:)?`([^`]+)`_{0,2}|\*\*?([^*\s][^*]*)\*\*?|\\(.)", inner, title)


def _rst_prose(lines: list[str]) -> list[str]:
    kept = []
    hidden_beyond = None  # Lines indented further than this are code or comment.
    pending = None  # The indent of a line ending in "::", which opens code if a blank line follows.
    in_doctest = False
    for line in lines:
        content = line.strip()
        indent = len(line) - len(line.lstrip())
        if not content:
            hidden_beyond = hidden_beyond if pending is None else pending
            pending, in_doctest = None, False
        elif in_doctest or (hidden_beyond is not None and indent > hidden_beyond):
            line = ""
        else:
            hidden_beyond = pending = None
            if content.startswith(">>> "):
                line, in_doctest = "", True
            elif content == ".." or content.startswith(".. "):
                if re.match(_RST_CODE, content) or not re.match(_RST_NOT_COMMENT, content):
                    line, hidden_beyond = "", indent
            elif content.endswith("::"):
                bullet = re.match(r"(?:[-*+]|[0-9#]+\.) +", content)
                pending = indent + (bullet.end() if bullet else 0)
        kept.append(line)
    return kept


def _rst_links(text: str) -> list[tuple[str, int]]:
    lines = _rst_prose(text.split("\n"))
    found = []
    start = 0
    for index, line in enumerate([*lines, ""]):
        if marker := re.match(_RST_TARGET, line.strip()):
            target, number = line.strip()[marker.end() :], index + 1
            if not target and number < len(lines) and re.match(r"\s+[^\s.]", lines[number]):
                target, number = lines[number].strip(), number + 1
            found.append((target, number))
        if not line.strip():
            # Markup cannot leave its paragraph, so a stray backquote spoils no more than that.
            found += _rst_inline_links("\n".join(lines[start:index]), start + 1)
            start = index + 1
    # A target that ends in "_" names another target, not a place.
    return sorted((each for each in found if each[0] and not each[0].endswith("_")), key=lambda each: each[1])


def _rst_inline_links(paragraph: str, line: int) -> list[tuple[str, int]]:
    found, counted = [], 0
    for span in re.finditer(_RST_SPAN, paragraph):
        if span[2] and span[1].endswith(">") and "<" in span[1]:
            offset = span.start(1) + span[1].rindex("<")
            line += paragraph.count("\n", counted, offset)
            counted = offset
            found.append(("".join(paragraph[offset + 1 : span.end(1) - 1].split()), line))
    return found
