"""A pattern that is written as code, and the nodes that look like it.

The pattern is never parsed to match it. Its text is laid along a node's tokens, with `$NAME` taking one node and `$$$`
a run of them. So it needs no context, and can match whatever kind of node is written that way.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from socratic_gate.errors import TextError
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.code.tree import CodeNode

# What each variable stands for. Inside a string, it stands for a part of the text.
Captures = Mapping[str, CodeNode | list[CodeNode]]

VARIABLE = r"\$\$\$(?:[A-Z_][A-Z0-9_]*)?|\$\$?[A-Z_][A-Z0-9_]*(?![a-z])"
_STRING = r'''(?<!\w)(?P<prefix>[A-Za-z]{0,2})(?P<fence>#*)(?P<quote>"""|\'\'\'|["'`])'''
_STRING += r"(?P<content>(?:\\.|[^\\])*?)(?P=quote)(?P=fence)"
_RUST_LIFETIME = r"'[A-Za-z_$]\w*(?![\w'])"
_OPERATOR = r"[=!]==?|[-=]>|:=|\|\|"
_SAFE_ACCESS = {"?.": ".", "&.": ".", "?->": "->"}
OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")
# What a pattern may leave unsaid.
_OPTIONAL_KINDS = {";", "?.", "optional_chain", "async", "const", "static", "decorator", "throws", "extern_modifier"}
_OPTIONAL_KINDS |= {"type_annotation", "type_arguments", "type_parameters", "type_parameter", "where_clause"}
_OPTIONAL_KINDS |= {"modifier", "modifiers", "function_modifiers", "visibility_modifier", "accessibility_modifier"}
_TYPE_FIELDS = {":": "type", "->": "return_type", "::": "type_arguments"}
# What is written like an expression, and is none.
_LOOKALIKE = r"string_\w+|\w+_content|jsx_text|(property|field)_identifier|function_declarator"
_LOOKALIKE += r"|(im|ex)port_specifier|namespace_(im|ex)port|use_as_clause|aliased_import"
# TypeScript lets a variable have one of these names too.
_TYPE_WORDS = ("any", "unknown", "never", "object", "string", "number", "boolean", "symbol")
_MOST_STEPS = 4_000_000


class PatternPart(NamedTuple):
    """A variable or a string literal in a pattern."""

    end: int
    variable: str = ""
    prefix: str = ""
    content: str | None = None

    @property
    def is_run(self) -> bool:
        return self.variable.startswith("$$$")


class _Rest(NamedTuple):
    """The nodes that are yet to be matched: these from `at` on, and then those further out."""

    nodes: list[CodeNode]
    at: int
    outer: _Rest | None

    def after(self, count: int = 1) -> _Rest | None:
        return _Rest(self.nodes, self.at + count, self.outer) if self.at + count < len(self.nodes) else self.outer

    def inside(self) -> _Rest:
        return _Rest(self.nodes[self.at].children, 0, self.after())


class _State(NamedTuple):
    offset: int
    rest: _Rest | None
    # A run is kept as where it starts and its length, since most are tried and dropped.
    captures: Mapping[str, CodeNode | tuple[_Rest | None, int]]
    # The first and the last node that the pattern has taken.
    first: CodeNode | None = None
    last: CodeNode | None = None


class CodePattern:
    def __init__(self, written: str, language: str) -> None:
        self.text = written.strip()
        self._lifetimes = language == "rust"
        if not self._lifetimes:
            plainer = {"?.(": "(", "?.[": "[", "?.": "."}
            self.text = re.sub(rf"(?s){_STRING}|\?\.[(\[]?", lambda found: plainer.get(found[0], found[0]), self.text)
        self.parts: dict[int, PatternPart] = {}
        # What a match must hold as it is written.
        self._literals: list[str] = []
        self._read()
        self._inside_words = {found.end() for found in re.finditer(r"\w(?=\w)", self.text)}
        self._longest = sorted(set(self._literals), key=lambda word: (-len(word), word))[:3]
        # The word or mark that a match must start with, and end with, where the pattern has one there.
        self._opening = self._literals[0] if self._literals and 0 not in self.parts else ""
        ends_in_part = any(part.end == len(self.text) for part in self.parts.values())
        self._closing = self._literals[-1] if not ends_in_part and self.text.endswith((*self._literals[-1:],)) else ""

    def _read(self) -> None:
        lifetime = f"{_RUST_LIFETIME}|" if self._lifetimes else ""
        unclosed: list[str] = []
        for found in re.finditer(rf"(?s){lifetime}(?P<variable>{VARIABLE})|{_STRING}|\w+|{_OPERATOR}|\S", self.text):
            if found["variable"]:
                self.parts[found.start()] = PatternPart(found.end(), found[0])
            elif found["quote"]:
                self.parts[found.start()] = PatternPart(found.end(), "", found["prefix"], found["content"])
                self._literals += re.findall(r"\w+", re.sub(rf"{VARIABLE}|\\.", " ", found["content"]))
            elif found[0] not in ",;":
                self._literals.append(found[0])
            if found[0] in OPENERS:
                unclosed.append(found[0])
            elif found[0] in CLOSERS and unclosed[-1:] == [OPENERS[CLOSERS.index(found[0])]]:
                unclosed.pop()
        if unclosed:
            raise TextError(f"the pattern `{self.text}` does not close its `{unclosed[-1]}`")
        if not self.text or re.search(r"\$\$\$[a-z]", self.text):
            raise TextError(f"`{self.text}` is not a pattern", hint="write code, with $NAME and $$$ in capitals")

    def find(self, under: CodeNode) -> list[tuple[CodeNode, Captures]]:
        """In source order."""
        found: dict[tuple[int, int], tuple[CodeNode, Captures]] = {}
        for node in self._candidates(under):
            if (node.start, node.end) in found:
                continue
            if (state := self._match(node)) and state.first and state.last:
                # A statement and the call that it consists of are one match.
                key = state.first.start, state.last.end
                if key not in found or any(each == found[key][0] for each in node.ancestors()):
                    found[key] = node, _captured(state)
        return sorted(found.values(), key=lambda each: (each[0].start, -each[0].end))

    def match(self, node: CodeNode) -> Captures | None:
        state = self._match(node) if self._could_be(node) else None
        if state is None or state.first is None or state.last is None:
            return None
        inner = (each for each in node.path_to(state.first.start)[1:] if each.end >= state.last.end)
        return None if any(self._could_be(each) and self._match(each) for each in inner) else _captured(state)

    def _candidates(self, under: CodeNode) -> Iterator[CodeNode]:
        """A match holds the pattern's rarest word, so only the nodes around that word are tried."""
        text = under.source.text
        if not self._literals:
            yield from filter(self._could_be, under.walk())
            return
        if any(text.find(word, under.start, under.end) < 0 for word in self._longest):
            return
        rarest = min(self._longest, key=lambda word: text.count(word, under.start, under.end))
        bounded = rf"{re.escape(rarest)}(?!\w)" if rarest[-1].isalnum() else re.escape(rarest)
        tried: set[int] = set()
        for place in re.compile(bounded).finditer(text, under.start, under.end):
            for node in reversed(under.path_to(place.start())):
                if id(node) in tried:
                    break
                tried.add(id(node))
                if self._could_be(node):
                    yield node

    def _could_be(self, node: CodeNode) -> bool:
        """A word in a string or a comment, or after a dot, is not the code that it spells."""
        if not self._has_its_ends(node) or not node.is_named or node.parent is None:
            return False
        if self.text in _TYPE_WORDS and node.language in ("typescript", "tsx"):
            return node.kind == "predefined_type"
        if re.fullmatch(_LOOKALIKE, node.kind) and not node.quoted:
            return False
        return bool(node.children) or node.source.text[node.start - 1 : node.start] != "."

    def _has_its_ends(self, node: CodeNode) -> bool:
        """A quick test, which spares matching most of the nodes around a word."""
        text, children = node.source.text, node.children
        if not children:
            return True
        first, last = children[0], children[-1]
        if not text.startswith(self._opening, node.start) and first.kind not in _OPTIONAL_KINDS:
            return first.kind.endswith("modifiers") or text[node.start].isspace()
        if text.endswith(self._closing, 0, node.end) or text[node.end - 1].isspace() or not first.is_named:
            return True
        is_left_out = last.kind in _OPTIONAL_KINDS or last.kind in ("argument_list", ",") or last.is_comment
        return is_left_out or last.is_block or first.kind in _OPTIONAL_KINDS or text[node.end - 1] == ";"

    def _match(self, root: CodeNode) -> _State | None:
        # The first way is most often the right one, so the others are worked out only if it fails.
        waiting = [iter([_State(0, _Rest([root], 0, None), {})])]
        for _ in range(_MOST_STEPS):
            if not waiting:
                return None
            if (state := next(waiting[-1], None)) is None:
                waiting.pop()
            elif state.offset < len(self.text):
                waiting.append(self._steps(state, root))
            elif _may_end(state, root):
                return state
        raise root.source.refusal(f"the pattern `{self.text}` can be laid along it in too many ways")

    def _past(self, offset: int) -> int:
        while self.text[offset : offset + 1].isspace():
            offset += 1
        return offset

    def _steps(self, state: _State, root: CodeNode) -> Iterator[_State]:
        """Each way to go on, the likeliest first."""
        offset, rest = state.offset, state.rest
        part, letter = self.parts.get(offset), self.text[offset]
        node = rest.nodes[rest.at] if rest else None
        if part and part.is_run and node is not root:
            yield from self._runs(state, part)
            return
        if rest and node:
            if (taken := self._taken(state, node, part)) is not None:
                yield _State(taken.offset, rest.after(), taken.captures, state.first or node, node)
            if node.children and not node.is_comment and not node.quoted:
                yield _State(offset, rest.inside(), *state[2:])
            if node is not root and (count := _optional(rest)):
                yield state._replace(rest=rest.after(count))
        following = self._past(offset + 1)
        if letter == ";" and (following < len(self.text) or root.kind.endswith(("statement", "declaration"))):
            yield state._replace(offset=following)
        elif letter == "," and (run := self.parts.get(following)) and run.is_run:
            yield from _capturing(state._replace(offset=self._past(run.end)), run.variable, (None, 0))
        elif letter == "," and self.text[following : following + 1] in (*CLOSERS, ""):
            yield state._replace(offset=following)

    def _taken(self, state: _State, node: CodeNode, part: PatternPart | None) -> _State | None:
        """The state after the pattern's next token, if that is this very node."""
        if part is None:
            if node.end - node.start > len(self.text) + 2:
                return None
            text = node.text.strip()
            text = text if node.language == "rust" else _SAFE_ACCESS.get(text, text)
            end = state.offset + len(text)
            if not text or not self.text.startswith(text, state.offset) or end in self._inside_words:
                return None
            return None if any(state.offset < at < end for at in self.parts) else _State(self._past(end), *state[1:])
        after = state._replace(offset=self._past(part.end))
        if part.content is not None:
            return _with_parts(after, part.content, node) if _is_alike(part, node) else None
        takes_it = (node.is_named or part.variable.startswith("$$")) and not node.is_comment and not part.is_run
        return next(_capturing(after, part.variable, node), None) if takes_it else None

    def _runs(self, state: _State, part: PatternPart) -> Iterator[_State]:
        """A run is of siblings, with their brackets paired. If it is empty, so is a comma beside it."""
        end, rest = self._past(part.end), state.rest
        empties = [end, self._past(end + 1)] if self.text[end : end + 1] == "," else [end]
        ways = [each for at in empties for each in _capturing(state._replace(offset=at), part.variable, (None, 0))]
        first, depth = rest.nodes[rest.at] if rest else None, 0
        for count, node in enumerate(rest.nodes[rest.at :] if rest else (), 1):
            depth += (node.kind in OPENERS) - (node.kind in CLOSERS)
            if depth < 0:
                break
            if rest and depth == 0:
                taken = _State(end, rest.after(count), state.captures, state.first or first, node)
                ways += _capturing(taken, part.variable, (rest, count))
        if rest and first and first.is_block and first.children and first.children[0].kind not in OPENERS:
            yield state._replace(rest=rest.inside())
        # At the pattern's end, it takes all that it can.
        yield from reversed(ways) if end == len(self.text) else ways


def _capturing(state: _State, variable: str, found: CodeNode | tuple[_Rest | None, int]) -> Iterator[_State]:
    """Nothing, if the variable already stands for other code."""
    name = variable.lstrip("$")
    if not name or name.startswith("_"):
        yield state
    elif name not in state.captures:
        yield state._replace(captures={**state.captures, name: found})
    elif spelling(_nodes(state.captures[name])) == spelling(_nodes(found)):
        yield state


def _nodes(found: CodeNode | tuple[_Rest | None, int]) -> CodeNode | list[CodeNode]:
    if isinstance(found, CodeNode):
        return found
    rest, count = found
    run = rest.nodes[rest.at : rest.at + count] if rest else []
    return [node for node in run if node.is_named and not node.is_comment]


def _captured(state: _State) -> Captures:
    return {name: _nodes(found) for name, found in state.captures.items()}


def spelling(found: CodeNode | list[CodeNode]) -> list[str]:
    """The same for the same code, however it is spaced or quoted."""
    nodes = found if isinstance(found, list) else [found]
    return [repr(node.quoted) if node.quoted else "".join(node.text.split()) for node in nodes]


def _is_alike(part: PatternPart, node: CodeNode) -> bool:
    """Whether a string literal is the pattern's. A variable inside it stands for any text."""
    if (quoted := node.quoted) is None or set(quoted[0].lower()) - set("ru") != set(part.prefix.lower()) - set("ru"):
        return False
    content, wanted = (re.sub(r"""\\(["'`])""", r"\1", text) for text in (quoted[1], part.content or ""))
    first, *others = re.split(VARIABLE, wanted)
    if not others or not content.startswith(first):
        return content == first
    at = len(first)
    for piece in others[:-1]:
        if (at := content.find(piece, at)) < 0:
            return False
        at += len(piece)
    return content[at:].endswith(others[-1])


def _with_parts(state: _State, wanted: str, literal: CodeNode) -> _State | None:
    """With what each variable in a string stands for, given that the literal is alike."""
    content = literal.quoted[1] if literal.quoted else ""
    start = literal.start + literal.text.rfind(content, 0, -1)
    first, *pieces = re.split(VARIABLE, wanted)
    at, reached = min(len(first), len(content)), state
    for number, (name, piece) in enumerate(zip(re.findall(VARIABLE, wanted), pieces, strict=True), 1):
        end = max(at, len(content) - len(piece) if number == len(pieces) else content.find(piece, at))
        if (following := next(_capturing(reached, name, literal.part(start + at, start + end)), None)) is None:
            return None
        at, reached = min(end + len(piece), len(content)), following
    return reached


def _optional(rest: _Rest) -> int:
    """How many of the next nodes a pattern need not mention."""
    node, following = rest.nodes[rest.at], rest.nodes[rest.at + 1 : rest.at + 3]
    parent = node.parent
    if node.kind in _OPTIONAL_KINDS or node.is_comment or parent is None or parent.kind.endswith("modifiers"):
        return 1
    if node.kind == ",":
        later = rest.nodes[rest.at + 1 : rest.at + 10]
        return int(next((each.kind for each in later if not each.is_comment), ")") in CLOSERS)
    if node.kind in _TYPE_FIELDS:
        return 2 if following and parent.field(_TYPE_FIELDS[node.kind]) == following[0] else 0
    return int(node.language == "go" and parent.field("result") == node)


def _may_end(state: _State, root: CodeNode) -> bool:
    """A pattern may stop short of a body, of a method's arguments, or of the rest of a statement that it has named."""
    rest = state.rest
    while rest and rest.nodes[rest.at] is not root and (count := _optional(rest)):
        rest = rest.after(count)
    if rest is None:
        return True
    first, left = state.first, rest.nodes[rest.at :]
    if first is None or first is state.last or rest.nodes is not root.children:
        return False
    if first.parent is root and not first.is_named and first.kind.isalpha():
        return True
    # A method's name and parameters are no call of it.
    is_body = left[0].is_block and first != root.field("name")
    return len(left) == 1 and rest.at > 1 and (left[0].kind == "argument_list" or is_body)
