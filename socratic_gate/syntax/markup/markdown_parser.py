"""markdown-it, set to CommonMark with GitHub's tables, and made to note where things stand."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache, partial

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from socratic_gate.syntax.markup.dialects import COMMONMARK, Dialect
from socratic_gate.syntax.places import Piece, Source, Trace, between, trimmed

InlineRule = Callable[[StateInline, bool], bool]

_LEAVES = frozenset(("inline", "heading_open", "fence", "code_block", "html_block", "definition"))
_JSX_TAG = r"""</?[A-Za-z][\w.-]*+(?:"[^"]*+"|'[^']*+'|\{(?:[^{}]|\{[^{}]*+\})*+\}|[^<>{}"'])*+>"""


class ParsedMarkdown:
    """A Markdown text, parsed into the blocks that hold something. A heading is an opener and then its text."""

    def __init__(self, source: Source, dialect: Dialect = COMMONMARK) -> None:
        self.source = source
        self._parser = _parser(dialect)
        self._found: dict[str, object] = {}
        # A lone carriage return ends no line for git, so it must not move line numbers here.
        tokens = self._parser.parse(source.text.replace("\r", " "), self._found)
        self.blocks = [token for token in tokens if token.type in _LEAVES]

    def inlines(self, marks: str) -> Iterator[tuple[Trace, list[Token]]]:
        """The place and the tokens of each run of text that holds one of these characters."""
        for opener, block in zip([*self.blocks[:1], *self.blocks], self.blocks, strict=False):
            if block.type == "inline" and any(mark in block.content for mark in marks):
                yield self.trace(block, opener), self.tokens(block)

    def tokens(self, block: Token) -> list[Token]:
        return self._parser.inline.parse(block.content, self._parser, self._found, [])

    def trace(self, block: Token, opener: Token) -> Trace:
        if "cell" in block.meta:
            return Trace(self.source, block.meta["cell"])
        return _content_trace(self.source, (block.map or [0])[0], block.content, opener.markup.startswith("#"))

    def lines(self, block: Token) -> tuple[int, int]:
        """The start and end of the whole lines that a block takes up."""
        source, (first, end) = self.source, block.map or (0, 1)
        last = source.line + end - 1
        return source.offset(source.line + first), source.offset(last) + len(source.line_text(last))


class _Verbatim(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url

    def validateLink(self, url: str) -> bool:
        return True


@cache
def _parser(dialect: Dialect) -> MarkdownIt:
    parser = _Verbatim("commonmark", {"maxNesting": 50})
    # Inline markup is most of the cost, so it is parsed only in the blocks that need it.
    parser.core.ruler.disable(["inline", "text_join"])
    parser.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
    parser.block.ruler.enable("table")
    parser.block.ruler.before("table", "tidy", _drop_wrappers)
    parser.block.ruler.at("reference", _definition)
    for name in ("link", "image", "autolink"):
        parser.inline.ruler.at(name, _with_target(getattr(rules_inline, name)))
    parser.inline.ruler.at("backticks", _with_span(rules_inline.backtick))
    parser.inline.ruler.at("html_inline", _with_span(rules_inline.html_inline))
    if dialect.opaque:
        parser.block.ruler.before("table", "opaque", partial(_opaque_lines, re.compile(dialect.opaque)))
        parser.inline.ruler.before("escape", "opaque", partial(_token, "opaque", re.compile(dialect.opaque)))
    if dialect.opener:
        body = partial(_indented_body, re.compile(dialect.opener))
        parser.block.ruler.before("table", "body", body, {"alt": ["paragraph"]})
    if dialect.is_mdx:
        parser.disable(["code", "html_block"])
        parser.inline.ruler.at("html_inline", _with_span(partial(_token, "html_inline", re.compile(_JSX_TAG))))
    return parser


def _token(kind: str, pattern: re.Pattern[str], state: StateInline, silent: bool) -> bool:
    if found := pattern.match(state.src, state.pos, state.posMax):
        if not silent:
            state.push(kind, "", 0).content = found[0]
        state.pos = found.end()
    return bool(found)


def _opaque_lines(pattern: re.Pattern[str], state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Such text may hold what would end a paragraph, as an empty line or one that starts with a minus does."""
    found = pattern.match(state.src, state.bMarks[first] + state.tShift[first], state.eMarks[end - 1])
    last = first + found[0].count("\n") if found else first
    if not found or state.is_code_block(first) or state.src[found.end() : state.eMarks[last]].strip():
        return False
    state.line = last + 1
    return True


def _indented_body(opener: re.Pattern[str], state: StateBlock, first: int, end: int, silent: bool) -> bool:
    line = state.src[state.bMarks[first] + state.tShift[first] : state.eMarks[first]]
    if state.is_code_block(first) or not opener.match(line):
        return False
    if not silent:
        token = state.push("inline", "", 0)
        token.content, token.map = line.rstrip(), [first, first + 1]
        outer, state.blkIndent, state.line = state.blkIndent, state.sCount[first] + 4, first + 1
        state.level += 1
        # The parser stops at the first line that is indented less. Past its limit of depth it would skip them all.
        if state.level < state.md.options["maxNesting"]:
            state.md.block.tokenize(state, first + 1, end)
        state.blkIndent, state.level = outer, state.level - 1
    return True


def _drop_wrappers(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Most tokens only open or close something. Between blocks they can go, which keeps a long page's memory down."""
    if state.level == 0:
        done = state.env.get("tidied", 0)
        state.tokens[done:] = [token for token in state.tokens[done:] if token.type in _LEAVES]
        state.env["tidied"] = len(state.tokens)
    return False


def _table(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    def text_of(line: int) -> tuple[int, int]:
        return state.bMarks[line] + state.tShift[line], state.eMarks[line]

    if not rules_block.table(state, first, end, True):
        return False
    # On GitHub only a paragraph's line can head a table, and a row of dashes alone makes it a heading.
    starts_block = any(rule(state, first, end, True) for rule in state.md.block.ruler.getRules("blockquote"))
    if starts_block or not state.src[slice(*text_of(first + 1))].strip("- \t"):
        return False
    count = len(state.tokens)
    rules_block.table(state, first, end, silent)
    cells: Iterator[list[Piece]] = iter(())
    for token in state.tokens[count:]:
        if token.type == "tr_open" and token.map:
            cells = _cells(state.src, *text_of(token.map[0]))
        elif token.type == "inline":
            token.meta["cell"] = next(cells, [(0, 0, 0)])
    return True


def _cells(text: str, start: int, end: int) -> Iterator[list[Piece]]:
    """Where each cell of a row stands. The backslash before a pipe is no part of it."""
    start, end = trimmed(text, start, end)
    start += text.startswith("|", start)
    for cell in between((pipe.span() for pipe in re.compile(r"(?<!\\)\|").finditer(text, start, end)), start, end):
        left, right = trimmed(text, *cell)
        escapes = (each.span() for each in re.compile(r"\\(?=\|)").finditer(text, left, right))
        yield [(high - low, low, high) for low, high in between(escapes, left, right)]


def _definition(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A link's definition leaves no token of its own."""
    # On GitHub, `[^1]: Ibid.` is a footnote.
    is_footnote = state.src.startswith("[^", state.bMarks[first] + state.tShift[first])
    if is_footnote or not rules_block.reference(state, first, end, silent):
        return False
    if not silent:
        state.push("definition", "", 0).map = [first, state.line]
    return True


def _with_span(rule: InlineRule) -> InlineRule:
    def placed(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        if len(state.tokens) > count:
            state.tokens[-1].meta["span"] = start, state.pos
        return True

    return placed


def _with_target(rule: InlineRule) -> InlineRule:
    """markdown-it places only blocks, so note where in its block each link ends, and where its target is."""

    def placed(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        if not silent:
            token = next(each for each in state.tokens[count:] if each.type in ("link_open", "image"))
            token.meta["target"] = _target_span(state, start)
            token.meta["span"] = start, state.pos
            token.meta["label_end"] = _label_end(state, start)
            state.tokens[-1].meta["end"] = state.pos
        return True

    return placed


def _target_span(state: StateInline, start: int) -> tuple[int, int]:
    """For the link that was just read. A reference has no target of its own, so all of it counts."""
    text, end, helpers = state.src, state.pos, state.md.helpers
    if text[start] == "<":
        return start + 1, end - 1
    if text[end - 1] != ")":
        return start, end
    start = trimmed(text, _label_end(state, start) + 2, end, " \t\n")[0]
    found = helpers.parseLinkDestination(text, start, end)
    if not found.ok:
        return start, start
    return (start + 1, found.pos - 1) if text[start] == "<" else (start, found.pos)


def _label_end(state: StateInline, start: int) -> int:
    """The bracket that closes a link's words. A link in angle brackets has no words, and ends them at once."""
    if state.src[start] == "<":
        return start - 1
    return int(state.md.helpers.parseLinkLabel(state, start + 1 if state.src[start] == "!" else start))


def _content_trace(source: Source, first: int, content: str, has_hashes: bool = False) -> Trace:
    """Where a block's content stands. Each of its lines is what is left of a line of the source, after any marks."""
    pieces: list[Piece] = []
    for number, part in enumerate(content.split("\n"), source.line + first):
        offset, line = source.offset(number), source.line_text(number)
        # The parser may have turned a tab in the indentation into spaces.
        words = part.lstrip()
        # More hashes may follow a title, so that is counted from the left, and all else from the right.
        rest = line[line.index("#") :].lstrip("#").lstrip() if has_hashes else ""
        start = offset + (len(line) - len(rest) if has_hashes else len(line.rstrip()) - len(words.rstrip()))
        gap = (len(part) - len(words) + 1, pieces[-1][2]) if pieces else (len(part) - len(words), start)
        pieces += [(*gap, start), (len(words), start, start + len(words))]
    return Trace(source, pieces)
