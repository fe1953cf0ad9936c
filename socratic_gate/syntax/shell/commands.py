"""A shell line as the simple commands in it. Nothing is expanded or run."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import takewhile
from time import monotonic
from typing import NamedTuple

from ast_grep_py import SgNode

from socratic_gate.errors import GateError
from socratic_gate.syntax.code.parsing import first_error, parse, where_stuck
from socratic_gate.syntax.shell.wrappers import SHELLS, inner_command, program_name

_SIMPLE = ("command", "declaration_command", "unset_command", "variable_assignment", "variable_assignments")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
# The grammar hangs a redirection on the whole of these, or of a pipeline, though it belongs to their last command.
_CHAINS = ("list", "negated_command")
_MAX_SECONDS = 5
_HERE_DOCUMENT = r"""(?a)(?<!<)<<(-?)[ \t]*+(['"]?)(\w++)\2(?=[\s;&|<>)])"""
_WORKFLOW_EXPRESSION = r"\$\{\{(?:'[^']*+'|[^'${}])*+\}\}"
_ONLY_HERE_DOCUMENT = r"""(?s)\s*+<<(-?)[ \t]*+(['"]?)([\w.-]++)\2[ \t]*+\n((?:#!([^\n]*+))?.*\n|)\t*+\3\s*+"""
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
    # Its start and end in the whole line.
    place: tuple[int, int] = (0, 0)
    # The pipes that it reads and writes. Each is a list of the commands that read it, which fills as they are found.
    pipe_in: list[SimpleCommand] | None = None
    pipe_out: list[SimpleCommand] | None = None

    @property
    def piped_to(self) -> SimpleCommand | None:
        """Where a group reads the pipe, as in `| (cd /tmp && sh)`, a shell in it is what matters."""
        readers = (each for each in self.pipe_out or () if each.words)
        return max(readers, key=lambda each: program_name((each.words or [""])[0]) in SHELLS, default=None)


# What a command inherits from the constructs around it. Its words are arguments written after a redirection.
_ALONE = SimpleCommand(())


def simple_commands(line: str) -> list[SimpleCommand]:
    """Every command that the line could run, those inside wrappers, scripts and substitutions included."""
    return _CommandFinder(line).all_in(line)


def script_commands(text: str) -> list[SimpleCommand]:
    """The same for a script in a file, which may hold a workflow's `${{ }}`, or be what follows a Dockerfile's RUN."""
    from socratic_gate.syntax.data.json_reader import text_spans

    finder, whole = _CommandFinder(text, may_be_step=True), (0, len(text))
    if (items := text_spans(text)) is not None:
        return finder.all_in(SimpleCommand([item[0] for item in items], place=whole))
    if alone := re.fullmatch(_ONLY_HERE_DOCUMENT, text):
        body = re.sub(r"(?m)^\t+", "", alone[4]) if alone[1] else alone[4]
        return finder.all_in(SimpleCommand(alone[5].split(), stdin=body, place=whole) if alone[5] else body)
    return finder.all_in(text)


class _CommandFinder:
    def __init__(self, line: str, may_be_step: bool = False) -> None:
        self.line, self.may_be_step = line, may_be_step
        # Each with what it inherits, and whether it is a here-document that is read only for its substitutions.
        self.scripts: deque[tuple[str, SimpleCommand, bool]] = deque()
        self.found: list[SimpleCommand] = []
        self.source = ""
        # Where the source starts in the line, or -1 if it is not there word for word; and the latest place found.
        self.shift = -1
        self.place = (0, 0)
        # Where in the source a here-document has been written as a redirection.
        self.inlined: set[int] = set()
        self.deadline = monotonic() + _MAX_SECONDS
        # Each level of nesting reads the text inside it again.
        self.allowance = 40 * len(line) + 100_000

    def all_in(self, first: str | SimpleCommand) -> list[SimpleCommand]:
        try:
            if isinstance(first, str):
                self.read(first, _ALONE, False)
            else:
                self.add(first)
            while self.scripts:
                self.read(*self.scripts.popleft())
        except GateError as problem:
            self.found.append(SimpleCommand(None, problem=problem.message, place=self.place))
        return self.found

    def spend(self, characters: int) -> None:
        self.allowance -= characters
        if self.allowance < 0:
            raise GateError("it is nested too deeply")
        if monotonic() >= self.deadline:
            raise GateError("it takes too long to read")

    def read(self, script: str, outer: SimpleCommand, is_expanded: bool) -> None:
        self.spend(len(script))
        self.inlined, self.place, self.shift = set(), outer.place, self.line.find(script, outer.place[0])
        root = self.parse(script.encode("utf-8", "replace").decode() + "\n")
        if error := first_error(root):
            self.locate(where_stuck(error))
            root = root if is_expanded else self.parse_inlined() or root
            if first_error(root):
                raise GateError("it is not valid shell, or uses a form that the parser lacks")
            self.place = outer.place
        waiting = [(root, outer)]
        while waiting:
            waiting += reversed(list(self.visit(*waiting.pop())))

    def parse(self, source: str) -> SgNode:
        self.source = source
        if self.may_be_step:
            # The parser sees a plain word of the same length, and words are still taken from the source.
            source = re.sub(_WORKFLOW_EXPRESSION, lambda found: "_" * len(found[0]), source)
        return parse(source, "bash")

    def locate(self, node: SgNode) -> tuple[int, int]:
        """Text that was unquoted or moved is looked for in the line. If it is not there, the latest place serves."""
        start, end = self.span(node)
        if self.shift >= 0:
            self.place = min(start + self.shift, len(self.line)), min(end + self.shift, len(self.line))
        elif (at := self.line.find(text := self.between(start, end).partition("\n")[0], self.place[0])) >= 0:
            self.place = at, at + len(text)
        return self.place

    def parse_inlined(self) -> SgNode | None:
        """The grammar fails on much that may follow `<<EOF` on its line, such as `2>&1 | tail` or `; ls`.

        So each here-document is tried again as `<'its text'`.
        """
        source = StringIO()
        rows = iter(StringIO(self.source))
        for row in rows:
            copied = 0
            for match in re.finditer(_HERE_DOCUMENT, row):
                tabs, quote, end = "\t" * len(match[1]), match[2], match[3] + "\n"
                body = "".join(takewhile(end.__ne__, (each.lstrip(tabs) for each in rows)))
                source.write(row[copied : match.start()])
                self.inlined.add(source.tell())
                source.write("<'" + body.replace("'", "'\\''") + "'")
                copied = match.end()
                if not quote and ("$(" in body or "`" in body):
                    self.scripts.append((": <<" + end + body + end, _ALONE, True))
            source.write(row[copied:])
        if not self.inlined:
            return None
        root, self.shift = self.parse(source.getvalue()), -1
        # What looked like a here-document may have been inside quotes or a comment.
        parts = (part for each in root.find_all(kind="file_redirect") for part in each.children())
        return root if self.inlined <= {self.span(part)[0] for part in parts if part.kind() == "<"} else None

    def visit(self, node: SgNode, outer: SimpleCommand) -> Iterator[tuple[SgNode, SimpleCommand]]:
        """Note what this node runs, and give the nodes to visit next."""
        kind, children = node.kind(), [child for child in node.named_children() if child.kind() != "comment"]
        around = outer._replace(words=())
        if kind in _SIMPLE:
            self.simple(node, outer._replace(place=self.locate(node)))
            for child in children:
                # An assignment here is part of this command, and only its value can hold another.
                parts = child.named_children() if child.kind() == "variable_assignment" else [child]
                yield from ((part, around) for part in parts)
        elif kind == "redirected_statement":
            # The grammar puts the rest of `cat <<EOF | sh` inside the here-document.
            if any(each.kind() == "pipeline" for child in children[1:] for each in child.named_children()):
                pipe: list[SimpleCommand] = []
                outer, around = outer._replace(pipe_out=pipe), around._replace(pipe_in=pipe)
            outer = self.redirected(outer, children)
            if node.field("body") is None:
                self.add(outer._replace(place=self.locate(node)))
            yield from ((child, around if child.kind() in _REDIRECTS else outer) for child in children)
        elif kind == "pipeline":
            pipe_in = outer.pipe_in
            for child in children[:-1]:
                yield child, SimpleCommand((), outer.assignments, pipe_in=pipe_in, pipe_out=(pipe_in := []))
            yield children[-1], outer._replace(pipe_in=pipe_in)
        elif kind in _CHAINS:
            earlier = SimpleCommand((), outer.assignments, pipe_in=outer.pipe_in, pipe_out=outer.pipe_out)
            # In `a && b 2>&1 | c` the pipe comes with the redirection, and is only b's.
            if outer.pipe_out is not None and (parent := node.parent()) and parent.kind() == "redirected_statement":
                earlier = earlier._replace(pipe_out=None)
            yield from ((child, outer if child is children[-1] else earlier) for child in children)
        elif kind in _SUBSTITUTIONS:
            inside = SimpleCommand((), outer.assignments, place=self.place)
            if self.source.startswith("`", self.span(node)[0]):
                self.backquoted(self.text(node), inside)
            else:
                yield from ((child, inside) for child in children)
        else:
            yield from ((child, around) for child in children)

    def backquoted(self, text: str, outer: SimpleCommand) -> None:
        """Backquotes nest by escapes, and work in here-documents. The grammar knows neither."""
        for match in re.finditer(r"(?s)\\.|`((?:[^`\\]|\\.)*+)`", text):
            if match[1]:
                self.scripts.append((re.sub(r"\\([`\\$])", r"\1", match[1]), outer, False))

    def simple(self, node: SgNode, outer: SimpleCommand) -> None:
        parts = [node] if node.kind() == "variable_assignment" else node.children()
        own = [self.unquoted(part) for part in parts if part.kind() == "variable_assignment"]
        left_out = _REDIRECTS if node.kind() == "declaration_command" else (*_REDIRECTS, "variable_assignment")
        command = self.redirected(outer, parts)
        # The grammar takes a line that starts with a backslash as more of the line before.
        lines: list[list[SgNode]] = [[]]
        for part in parts:
            if self.source.startswith("\n", self.span(part)[0]):
                lines.append([])
            if part.kind() not in left_out:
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
            if inner is None or inner.script is not None:
                break
            command = command._replace(words=inner.words, assignments=[*command.assignments, *inner.assignments])
        if command.pipe_in is not None:
            command.pipe_in.append(command._replace(pipe_in=None))
        if inner and inner.script is not None:
            stdin = None if inner.script is command.stdin else command.stdin
            self.scripts.append((inner.script, command._replace(words=(), stdin=stdin), False))

    def redirected(self, outer: SimpleCommand, nodes: Sequence[SgNode]) -> SimpleCommand:
        words: list[str] = []
        outputs, stdin = list(outer.outputs), outer.stdin
        self.spend(len(outputs))
        waiting = deque(node for node in nodes if node.kind() in _REDIRECTS)
        while waiting:
            node = waiting.popleft()
            if node.kind() == "herestring_redirect":
                stdin = "".join(self.words(node.named_children()[-1:]))
            elif node.kind() == "heredoc_redirect":
                parts = {child.kind(): child for child in node.children()}
                stdin = self.text(parts["heredoc_body"]) if "heredoc_body" in parts else ""
                if "<<-" in parts:
                    stdin = re.sub(r"(?m)^\t+", "", stdin)
                if "heredoc_start" in parts and not set(self.text(parts["heredoc_start"])) & set("'\"\\"):
                    self.backquoted(stdin, SimpleCommand((), place=self.place))
                words += self.words(node.field_children("argument"))
                waiting += node.field_children("redirect")
            else:
                operator = next((child.kind() for child in node.children() if not child.is_named()), "")
                targets = self.words(node.field_children("destination"))
                if targets and not operator.endswith("-"):
                    target = targets.pop(0)
                    if self.span(node)[0] in self.inlined:
                        stdin = target
                    elif ">" in operator and not (operator == ">&" and target.removesuffix("-").isdigit()):
                        outputs.append(target)
                words += targets
        return outer._replace(words=[*words, *(outer.words or ())], outputs=outputs, stdin=stdin)

    def words(self, nodes: Sequence[SgNode]) -> list[str]:
        """The grammar ends a word at an escaped space or line end, so such pieces are joined again."""
        words: list[list[str]] = []
        last: SgNode | None = None
        for node in nodes:
            gap = " " if last is None else self.between(self.span(last)[1], self.span(node)[0])
            if re.sub(r"(?s)\\.", "", gap):
                words.append([])
            elif last and (last.kind(), node.kind()) == ("$", "string"):
                words[-1].pop()
            else:
                words[-1].append(_unescaped(gap))
            words[-1].append(self.unquoted(node))
            last = node
        return ["".join(pieces) for pieces in words]

    def unquoted(self, node: SgNode) -> str:
        text = self.text(node)
        if node.kind() in ("command_name", "concatenation", "variable_assignment", "translated_string"):
            return " ".join(self.words(node.children()))
        if node.kind() == "raw_string":
            return text[1:-1]
        if node.kind() == "ansi_c_string":
            return re.sub(_ANSI_ESCAPE, _ansi_letter, text[2:-1]).partition("\0")[0]
        if node.kind() == "string":
            return re.sub(r'\\([$`"\\])|\\\n', r"\1", text[1:-1])
        return _unescaped(text.lstrip("\n")) if node.kind() == "word" else text

    def text(self, node: SgNode) -> str:
        return self.between(*self.span(node))

    def between(self, start: int, end: int) -> str:
        self.spend(end - start)
        return self.source[start:end]

    def span(self, node: SgNode) -> tuple[int, int]:
        # A place costs as much as its line is long, so the clock is read.
        self.spend(0)
        place = node.range()
        return place.start.index, place.end.index


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)|\\\n", r"\1", text)


def _ansi_letter(match: re.Match[str]) -> str:
    escape = match[1]
    if escape[0] in "01234567":
        return chr(int(escape, 8) & 0xFF)
    if len(escape) == 1:
        return _ANSI_LETTERS.get(escape, match[0])
    return chr(ord(escape[1]) & 0x1F if escape[0] == "c" else min(int(escape[1:], 16), 0x10FFFF))
