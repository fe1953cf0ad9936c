"""A shell line as the simple commands in it. Nothing is expanded or run."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import takewhile
from time import monotonic
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from socratic_gate.errors import GateError
from socratic_gate.syntax.shell.wrappers import inner_command

_SIMPLE = ("command", "declaration_command", "unset_command", "variable_assignment", "variable_assignments")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
# The grammar hangs a redirection on the whole of these, though it belongs to their last command.
_CHAINS = ("list", "pipeline", "negated_command")
# Recovering from errors can take the parser quadratic time, so it is fed in pieces and against the clock.
_PIECE = 256
_MAX_SECONDS = 5
_HERE_DOCUMENT = rb"""(?<!<)<<(-?)[ \t]*+(['"]?)(\w++)\2(?=[\s;&|<>)])"""
_ANSI_ESCAPE = r"(?s)\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|[0-7]{1,3}|c.|.)"
_ANSI_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


class SimpleCommand(NamedTuple):
    """`words` is None for text that could not be parsed, and `problem` then says why."""

    words: Sequence[str] | None
    assignments: Sequence[str] = ()
    outputs: Sequence[str] = ()
    # A here-document or here-string.
    stdin: str | None = None
    problem: str = ""


# What a command inherits from the constructs around it. Its words are arguments written after a redirection.
_ALONE = SimpleCommand(())
# Marks a here-document that is read on its own for its substitutions, and must not be taken apart again.
_EXPANDED = SimpleCommand((), stdin="")


def simple_commands(line: str) -> list[SimpleCommand]:
    """Every command that the line could run, those inside wrappers, scripts and substitutions included."""
    reader = _CommandFinder(line)
    try:
        while reader.scripts:
            reader.read(*reader.scripts.popleft())
    except GateError as problem:
        reader.found.append(SimpleCommand(None, problem=problem.message))
    return reader.found


class _CommandFinder:
    def __init__(self, line: str) -> None:
        self.parser = Parser(Language(tree_sitter_bash.language()))
        self.scripts = deque([(line, _ALONE)])
        self.found: list[SimpleCommand] = []
        self.source = b""
        # Where in the source a here-document has been written as a redirection.
        self.inlined: set[int] = set()
        self.deadline = monotonic() + _MAX_SECONDS
        # Each level of nesting reads the text inside it again.
        self.allowance = 40 * len(line) + 100_000

    def spend(self, characters: int) -> None:
        self.allowance -= characters
        if self.allowance < 0:
            raise GateError("it is nested too deeply")

    def read(self, script: str, outer: SimpleCommand) -> None:
        self.spend(len(script))
        self.inlined = set()
        root = self.parse(script.encode("utf-8", "replace") + b"\n")
        if root.has_error and outer is not _EXPANDED:
            root = self.parse_inlined() or root
        if root.has_error or "\0" in script:
            raise GateError("it is not valid shell, or uses a form that the parser lacks")
        waiting = [(root, outer)]
        while waiting:
            waiting += reversed(list(self.visit(*waiting.pop())))

    def parse(self, source: bytes) -> Node:
        self.source = source
        tree = self.parser.parse(lambda at, _: source[at : at + _PIECE] if monotonic() < self.deadline else b"")
        if monotonic() >= self.deadline:
            raise GateError("it takes too long to read")
        return tree.root_node

    def parse_inlined(self) -> Node | None:
        """The grammar fails on much that may follow `<<EOF` on its line, such as `2>&1 | tail` or `; ls`.

        So each here-document is tried again as `<'its text'`.
        """
        source, places = bytearray(), self.inlined
        rows = iter(self.source.splitlines(keepends=True))
        for row in rows:
            copied = 0
            for match in re.finditer(_HERE_DOCUMENT, row):
                tabs, quote, end = b"\t" * len(match[1]), match[2], match[3] + b"\n"
                body = b"".join(takewhile(end.__ne__, (each.lstrip(tabs) for each in rows)))
                source += row[copied : match.start()]
                places.add(len(source))
                source += b"<'" + body.replace(b"'", b"'\\''") + b"'"
                copied = match.end()
                if not quote and (b"$(" in body or b"`" in body):
                    self.scripts.append(((b": <<" + end + body + end).decode("utf-8", "replace"), _EXPANDED))
            source += row[copied:]
        root = self.parse(bytes(source))
        # What looked like a here-document may have been inside quotes or a comment.
        found = (root.descendant_for_byte_range(at, at + 1) for at in places)
        return root if places and all(node and node.type == "<" for node in found) else None

    def visit(self, node: Node, outer: SimpleCommand) -> Iterator[tuple[Node, SimpleCommand]]:
        """Note what this node runs, and give the nodes to visit next."""
        children = node.named_children
        around = outer._replace(words=())
        if node.type in _SIMPLE:
            self.simple(node, outer)
            for child in children:
                # An assignment here is part of this command, and only its value can hold another.
                parts = child.named_children if child.type == "variable_assignment" else [child]
                yield from ((part, around) for part in parts)
        elif node.type == "redirected_statement":
            outer = self.redirected(outer, children)
            if node.child_by_field_name("body") is None:
                self.add(outer)
            yield from ((child, around if child.type in _REDIRECTS else outer) for child in children)
        elif node.type in _CHAINS:
            earlier = SimpleCommand((), outer.assignments)
            yield from ((child, outer if child is children[-1] else earlier) for child in children)
        elif node.type in _SUBSTITUTIONS:
            inside = SimpleCommand((), outer.assignments)
            if self.source[node.start_byte : node.start_byte + 1] == b"`":
                self.backquoted(self.text(node), inside)
            else:
                yield from ((child, inside) for child in children)
        else:
            yield from ((child, around) for child in children)

    def backquoted(self, text: str, outer: SimpleCommand) -> None:
        """Backquotes nest by escapes, and work in here-documents. The grammar knows neither."""
        for match in re.finditer(r"(?s)\\.|`((?:[^`\\]|\\.)*+)`", text):
            if match[1]:
                self.scripts.append((re.sub(r"\\([`\\$])", r"\1", match[1]), outer))

    def simple(self, node: Node, outer: SimpleCommand) -> None:
        parts = [node] if node.type == "variable_assignment" else node.children
        own = [self.unquoted(part) for part in parts if part.type == "variable_assignment"]
        left_out = _REDIRECTS if node.type == "declaration_command" else (*_REDIRECTS, "variable_assignment")
        command = self.redirected(outer, parts)
        # The grammar takes a line that starts with a backslash as more of the line before.
        lines: list[list[Node]] = [[]]
        for part in parts:
            if self.source[part.start_byte : part.start_byte + 1] == b"\n":
                lines.append([])
            if part.type not in left_out:
                lines[-1].append(part)
        for line in lines:
            words = [*self.words(line), *(command.words or () if line is lines[-1] else ())]
            self.add(command._replace(words=words, assignments=[*outer.assignments, *own]))

    def add(self, command: SimpleCommand) -> None:
        while True:
            words = command.words or ()
            self.spend(len(words) + len(command.assignments) + len(command.outputs))
            self.found.append(command)
            inner = inner_command(words, command.stdin)
            if inner is None:
                return
            if inner.script is not None:
                stdin = None if inner.script is command.stdin else command.stdin
                self.scripts.append((inner.script, command._replace(words=(), stdin=stdin)))
                return
            command = command._replace(words=inner.words, assignments=[*command.assignments, *inner.assignments])

    def redirected(self, outer: SimpleCommand, nodes: Sequence[Node]) -> SimpleCommand:
        words: list[str] = []
        outputs, stdin = list(outer.outputs), outer.stdin
        self.spend(len(outputs))
        waiting = deque(node for node in nodes if node.type in _REDIRECTS)
        while waiting:
            node = waiting.popleft()
            if node.type == "herestring_redirect":
                stdin = "".join(self.words(node.named_children[-1:]))
            elif node.type == "heredoc_redirect":
                parts = {child.type: child for child in node.children}
                stdin = self.text(parts["heredoc_body"]) if "heredoc_body" in parts else ""
                if "<<-" in parts:
                    stdin = re.sub(r"(?m)^\t+", "", stdin)
                if "heredoc_start" in parts and not set(self.text(parts["heredoc_start"])) & set("'\"\\"):
                    self.backquoted(stdin, _ALONE)
                words += self.words(node.children_by_field_name("argument"))
                waiting += node.children_by_field_name("redirect")
            else:
                operator = next((child.type for child in node.children if not child.is_named), "")
                targets = self.words(node.children_by_field_name("destination"))
                if targets and not operator.endswith("-"):
                    target = targets.pop(0)
                    if node.start_byte in self.inlined:
                        stdin = target
                    elif ">" in operator and not (operator == ">&" and target.removesuffix("-").isdigit()):
                        outputs.append(target)
                words += targets
        return SimpleCommand([*words, *(outer.words or ())], outer.assignments, outputs, stdin)

    def words(self, nodes: Sequence[Node]) -> list[str]:
        """The grammar ends a word at an escaped space or line end, so such pieces are joined again."""
        words: list[list[str]] = []
        last: Node | None = None
        for node in nodes:
            gap = " " if last is None else self.between(last.end_byte, node.start_byte)
            if re.sub(r"(?s)\\.", "", gap):
                words.append([])
            elif last and (last.type, node.type) == ("$", "string"):
                words[-1].pop()
            else:
                words[-1].append(_unescaped(gap))
            words[-1].append(self.unquoted(node))
            last = node
        return ["".join(pieces) for pieces in words]

    def unquoted(self, node: Node) -> str:
        text = self.text(node)
        if node.type in ("command_name", "concatenation", "variable_assignment", "translated_string"):
            return " ".join(self.words(node.children))
        if node.type == "raw_string":
            return text[1:-1]
        if node.type == "ansi_c_string":
            return re.sub(_ANSI_ESCAPE, _ansi_letter, text[2:-1]).partition("\0")[0]
        if node.type == "string":
            return re.sub(r'\\([$`"\\])|\\\n', r"\1", text[1:-1])
        return _unescaped(text.lstrip("\n")) if node.type == "word" else text

    def text(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)

    def between(self, start: int, end: int) -> str:
        self.spend(end - start)
        return self.source[start:end].decode("utf-8", "replace")


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)|\\\n", r"\1", text)


def _ansi_letter(match: re.Match[str]) -> str:
    escape = match[1]
    if escape[0] in "01234567":
        return chr(int(escape, 8) & 0xFF)
    if len(escape) == 1:
        return _ANSI_LETTERS.get(escape, match[0])
    return chr(ord(escape[1]) & 0x1F if escape[0] == "c" else min(int(escape[1:], 16), 0x10FFFF))
