"""The nodes of a file of code. Each is made only when it is asked for."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING

from socratic_gate.errors import TextError
from socratic_gate.structs import Memo, NamedTuple
from socratic_gate.syntax.code.gaps import without_gaps
from socratic_gate.syntax.code.parsing import MOST_DEPTH, Refuse, first_error, parse, parse_plain
from socratic_gate.syntax.places import Source

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_TOO_DEEP = f"it is nested more than {MOST_DEPTH:,} deep"
_STRING_KIND = re.compile(r"(?:\w+_)?string(?:_lit|_literal|_expression)?|char_literal|character_literal|rune_literal")
_QUOTED = re.compile(r"""(?s)([A-Za-z0-9@$]{0,3})(#*)("{3}|'{3}|["'`])(.*)\3\2""")
_BLOCK_KIND = re.compile(r".*(?:block|body|statements|(?:statement|declaration)_list)|\w+_statement_group")
_BLOCK_KINDS = ("compound_statement", "body_statement")
# The ways in which the arguments of a Rust macro may be code: as those of a call, an array or a block.
_MACRO_CONTEXTS = (("fn f(){g(", "\n);}"), ("fn f(){[", "\n];}"), ("fn f(){", "\n}"))
_START = attrgetter("start")


class _MacroArguments(NamedTuple):
    """A stretch of the file that was parsed again by itself."""

    host: CodeNode
    start: int
    end: int
    # From an offset in what was parsed to one in the file.
    shift: int


class CodeNode:
    __slots__ = ("_children", "_parent", "_within", "end", "kind", "raw", "source", "start")

    def __init__(
        self,
        raw: SgNode,
        source: CodeSource,
        within: _MacroArguments | None = None,
        parent: CodeNode | None = None,
    ) -> None:
        place, shift = raw.range(), within.shift if within else 0
        self.raw = raw
        self.source = source
        self.kind = raw.kind()
        self.start = place.start.index + shift
        self.end = place.end.index + shift
        self._within = within
        self._parent = parent
        self._children: list[CodeNode] | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CodeNode) and (self.start, self.end, self.kind) == (other.start, other.end, other.kind)

    def __hash__(self) -> int:
        return hash((self.start, self.end, self.kind))

    def __repr__(self) -> str:
        return f"<{self.kind} {self.text[:40]!r}>"

    def _beside(self, raw: SgNode, parent: CodeNode | None = None) -> CodeNode:
        return CodeNode(raw, self.source, self._within, parent)

    @property
    def language(self) -> str:
        return self.source.language

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.place(self.start)[0]

    @property
    def last_line(self) -> int:
        return self.source.place(max(self.end - 1, self.start))[0]

    @property
    def is_named(self) -> bool:
        """False for a keyword or a piece of punctuation."""
        return self.raw.is_named()

    @property
    def is_comment(self) -> bool:
        return self.kind.endswith("comment") and self.kind != "doc_comment"

    @property
    def is_block(self) -> bool:
        """Whether its children are statements or declarations."""
        return self.kind in _BLOCK_KINDS or bool(_BLOCK_KIND.fullmatch(self.kind)) or self.parent is None

    @property
    def starts_its_line(self) -> bool:
        return not self.source.text[self.source.offset(self.line) : self.start].strip()

    def holds(self, other: CodeNode) -> bool:
        return self.start <= other.start and other.end <= self.end

    @property
    def quoted(self) -> tuple[str, str] | None:
        """Of a string literal: the letters before its quote, and what stands between the quotes."""
        found = _QUOTED.fullmatch(self.text) if _STRING_KIND.fullmatch(self.kind) else None
        return (found[1], found[4]) if found and self.kind != "concatenated_string" else None

    def part(self, start: int, end: int) -> CodeNode:
        """Some of a string literal's text, by offsets in the file."""
        part = self._beside(self.raw, self)
        part.kind, part.start, part.end, part._children = "string_content", start, end, []
        return part

    @property
    def parent(self) -> CodeNode | None:
        if self._parent is None and (raw := self.raw.parent()):
            found, within = self._beside(raw), self._within
            self._parent = within.host if within and (found.start < within.start or found.end > within.end) else found
        return self._parent

    def ancestors(self) -> Iterator[CodeNode]:
        """The nearest first."""
        node = self
        for _ in range(MOST_DEPTH):
            if (parent := node.parent) is None:
                return
            yield (node := parent)
        raise self.source.refusal(_TOO_DEEP)

    def nearest(self, kinds: Container[str]) -> CodeNode | None:
        """Among its ancestors."""
        return next((each for each in self.ancestors() if each.kind in kinds), None)

    def from_root(self) -> CodeNode | None:
        """The same node, as the way down reaches it. None for a macro's token that became part of other code."""
        return next((each for each in self.source.root.path_to(self.start) if each == self), None)

    @property
    def children(self) -> list[CodeNode]:
        if self._children is None:
            self._children = [self._beside(raw, self) for raw in self.raw.children()]
            if self.kind == "token_tree" and len(self._children) > 2 and self._is_in_macro_call():
                self._children[1:-1] = self._as_code(self._children[1:-1])
        return self._children

    @property
    def parts(self) -> list[CodeNode]:
        """Its children, less keywords, punctuation and comments."""
        return [child for child in self.children if child.is_named and not child.is_comment]

    def child(self, *kinds: str) -> CodeNode | None:
        return next((child for child in self.children if child.kind in kinds), None)

    def field(self, name: str) -> CodeNode | None:
        raw = self.raw.field(name)
        return self._beside(raw, self) if raw else None

    def fields(self, name: str) -> list[CodeNode]:
        return [self._beside(raw, self) for raw in self.raw.field_children(name)]

    def parts_of(self, field: str) -> list[CodeNode]:
        """Empty if it has no such field."""
        found = self.field(field)
        return found.parts if found else []

    def text_of(self, field: str) -> str:
        """Empty if it has no such field."""
        found = self.field(field)
        return found.text if found else ""

    def before(self) -> Iterator[CodeNode]:
        """Its earlier siblings, the nearest first."""
        siblings, index = self._among_siblings()
        return (siblings[each] for each in range(index - 1, -1, -1))

    def after(self) -> Iterator[CodeNode]:
        siblings, index = self._among_siblings()
        return (siblings[each] for each in range(index + 1, len(siblings)))

    def _among_siblings(self) -> tuple[list[CodeNode], int]:
        parent = self.parent
        if parent and parent._children is None:
            # The way down keeps each list of children, which would otherwise be made again for every child.
            parent = parent.from_root() or parent
        siblings = parent.children if parent else [self]
        return siblings, bisect_right(siblings, self.start, key=_START) - 1

    def path_to(self, offset: int) -> list[CodeNode]:
        """This node, and each one under it that holds the character at an offset."""
        path = [self]
        while children := path[-1].children:
            child = children[bisect_right(children, offset, key=_START) - 1]
            if not child.start <= offset < child.end:
                break
            if len(path) > MOST_DEPTH:
                raise self.source.refusal(_TOO_DEEP)
            path.append(child)
        return path

    def find(self, kinds: Sequence[str], holding: str = "") -> list[CodeNode]:
        """The nodes of these kinds, itself included, in source order. The grammar must have each kind.

        `holding` is text that each has. It spares parsing the arguments of Rust's macros that lack it.
        """
        found = [self._beside(raw) for raw in self.raw.find_all(any=[{"kind": kind} for kind in kinds])]
        if self.language != "rust":
            return found
        calls = (raw for raw in self.raw.find_all(kind="token_tree") if holding in raw.text())
        trees = [self._beside(raw) for raw in calls if (up := raw.parent()) and up.kind() == "macro_invocation"]
        while trees:
            for child in trees.pop().children:
                if child._within is not self._within:
                    found += child.find(kinds)
                if child.kind == "token_tree":
                    trees.append(child)
        return in_source_order(found)

    def walk(self) -> Iterator[CodeNode]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def _is_in_macro_call(self) -> bool:
        around = next((each for each in self.ancestors() if each.kind != "token_tree"), None)
        return around is not None and around.kind == "macro_invocation"

    def _as_code(self, tokens: list[CodeNode]) -> list[CodeNode]:
        """The grammar leaves a macro's arguments as bare tokens. Those that are code become nodes of it."""
        if whole := self._parsed(tokens, _MACRO_CONTEXTS):
            return whole
        made: list[CodeNode] = []
        run: list[CodeNode] = []
        for token in (*tokens, None):
            if token and token.kind not in (",", ";", ":", "=>", "="):
                run.append(token)
                continue
            # A logger's `%value` or `?value` is code but for its first token.
            rest = run[1:] if run and run[0].kind in ("%", "?") else run
            made += run[: len(run) - len(rest)] + self.as_expression(rest)
            made += [token] if token else []
            run = []
        return made

    def as_expression(self, tokens: list[CodeNode]) -> list[CodeNode]:
        """Some of the tokens in this token tree, as a node of Rust if they are one."""
        return self._parsed(tokens, _MACRO_CONTEXTS[:1]) or tokens

    def _parsed(self, tokens: Sequence[CodeNode], contexts: Sequence[tuple[str, str]]) -> list[CodeNode]:
        if not tokens:
            return []
        start, end = tokens[0].start, tokens[-1].end
        text = self.source.text[start:end].encode("utf-8", "replace").decode()
        for before, after in contexts:
            raw = parse_plain(before + text + after, self.language)
            if first_error(raw) is None:
                root = CodeNode(raw, self.source, _MacroArguments(self, start, end, start - len(before)))
                holder = root.path_to(start - 1)[-2]
                found = [each for each in holder.children if start <= each.start < end]
                for each in found:
                    each._parent = self
                return found
        return []


class CodeSource(Source):
    """The text of a file of code, with its tree, which may hold errors."""

    __slots__ = ("language", "memo", "refusal", "root")

    def __init__(self, text: str, language: str, refusal: Refuse = TextError) -> None:
        super().__init__(text)
        self.language = language
        self.memo = Memo()
        self.refusal = refusal
        self.root = CodeNode(parse(text, language, refusal), self)


def in_source_order(nodes: Iterable[CodeNode]) -> list[CodeNode]:
    """Each once, and before those inside it."""
    return sorted(dict.fromkeys(nodes), key=lambda node: (node.start, -node.end))


def read_code(text: str, language: str, refusal: Refuse = TextError) -> CodeNode:
    """The root. Raises TextError at the first syntax error."""
    root = CodeSource(text, language, refusal).root
    if (error := first_error(root.raw)) and (plainer := without_gaps(text, language)) != text:
        root = root.source.root = CodeNode(parse(plainer, language, refusal), root.source)
        error = first_error(root.raw)
    if error is None:
        return root
    # An error that swallows much of a file is best shown at the innermost one.
    inner = next((each for each in error.find_all(kind="ERROR")[1:]), error)
    node = CodeNode(inner, root.source)
    what = "there is a syntax error" if node.text else f"{'a' if node.is_named else 'the'} `{node.kind}` is missing"
    raise TextError(what, *root.source.place(node.start))
