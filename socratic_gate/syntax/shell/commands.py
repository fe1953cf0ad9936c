"""A shell line as the simple commands in it. Nothing is expanded or run."""

from __future__ import annotations

import os
import posixpath
import re
from collections import deque
from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import takewhile
from time import monotonic
from typing import Literal

from ast_grep_py import SgNode

from socratic_gate.errors import GateError
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.code.parsing import first_error, parse, where_stuck
from socratic_gate.syntax.shell.arguments import arguments_of
from socratic_gate.syntax.shell.launchers import script_launched
from socratic_gate.syntax.shell.wrappers import SHELLS, inner_command, program_name

_SIMPLE = ("command", "declaration_command", "unset_command", "variable_assignment", "variable_assignments")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_PIPES = ("|", "|&")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
# The grammar hangs a redirection on the whole of these, or of a pipeline, though it belongs to their last command.
_CHAINS = ("list", "negated_command")
# What is in these may run any number of times, or not at all.
_BRANCHES = (
    *("if_statement", "case_item", "function_definition"),
    *("for_statement", "c_style_for_statement", "while_statement"),
)
_MAX_SECONDS = 5
_HERE_DOCUMENT = r"""(?a)(?<!<)<<(-?)[ \t]*+(['"]?)(\w++)\2(?=[\s;&|<>)])"""
_WORKFLOW_EXPRESSION = r"\$\{\{(?:'[^']*+'|[^'${}])*+\}\}"
_ONLY_HERE_DOCUMENT = r"""(?s)\s*+<<(-?)[ \t]*+(['"]?)([\w.-]++)\2[ \t]*+\n((?:#!([^\n]*+))?.*\n|)\t*+\3\s*+"""
_ANSI_ESCAPE = r"(?s)\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|[0-7]{1,3}|c.|.)"
_ANSI_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))

# A host that does not say which shell it has gives `either`.
Shell = Literal["bash", "powershell", "either"]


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
    # Where it runs: an absolute path, or one from where the line starts. None if that cannot be told.
    folder: str | None = ""

    @property
    def piped_to(self) -> SimpleCommand | None:
        """Where a group reads the pipe, as in `| (cd /tmp && sh)`, a shell in it is what matters."""
        readers = (each for each in self.pipe_out or () if each.words)
        return max(readers, key=lambda each: program_name((each.words or [""])[0]) in SHELLS, default=None)


# What a command inherits from the constructs around it. Its words are arguments written after a redirection.
_ALONE = SimpleCommand(())


class _Folders(NamedTuple):
    """What `cd` and its kin keep."""

    current: str | None
    previous: str | None = None
    pushed: tuple[str | None, ...] = ()

    def after(self, words: Sequence[str]) -> _Folders:
        name = words[0] if words else ""
        if name == "popd":
            return _Folders(self.pushed[0] if self.pushed else None, self.current, self.pushed[1:])
        # The script of `eval` is read later, though it runs in this shell.
        if name == "eval" and re.search(r"(?<![\w./-])(cd|pushd|popd)\b(?!-)", " ".join(words)):
            return _Folders(None)
        if name not in ("cd", "pushd"):
            return self
        to = next((value for option, value in arguments_of(words) if not option), "~" if name == "cd" else "+1")
        pushed = (self.current, *self.pushed[:99]) if name == "pushd" else self.pushed
        return _Folders(self.previous if to == "-" else _entered(self.current, to), self.current, pushed)


def _entered(folder: str | None, path: str) -> str | None:
    if re.search(r"[$`*?]|^[+(]|^~[+-]", path) or len(folder or "") > 4096:
        return None
    path = path.replace("\\", "/")
    if path.startswith("~") or os.path.isabs(path):
        return path
    return folder if folder is None or not path else posixpath.join(folder, path)


def simple_commands(line: str, shell: Shell = "bash") -> list[SimpleCommand]:
    """Every command that the line could run, those inside wrappers, scripts and substitutions included."""
    if shell != "either":
        return _CommandFinder(line).all_in(line, shell)
    as_bash = simple_commands(line)
    if os.name == "nt" or _looks_like_powershell(line, as_bash):
        other = simple_commands(line, "powershell")
        return other if all(command.words is not None for command in other) else as_bash
    return as_bash


def _looks_like_powershell(line: str, as_bash: list[SimpleCommand]) -> bool:
    from socratic_gate.syntax.shell.powershell import CMDLET, FORMS, POSIX_NAMES

    if any(command.words is None for command in as_bash):
        return re.search(FORMS, line) is not None
    for words in (command.words for command in as_bash if command.words):
        is_alias = words[0] != "rmdir" and POSIX_NAMES.get(words[0].lower(), words[0]) != words[0]
        if is_alias or re.match(rf"{CMDLET}(?: |$)|\$[\w:.]++ ?\+?=|(?:try|%|\?) \{{", " ".join(words[:2])):
            return True
    return False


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
        # Each with what it inherits, and its shell. A here-document has none, and is read only for its substitutions.
        self.scripts: deque[tuple[str, SimpleCommand, Shell | None]] = deque()
        self.folders = _Folders("")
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

    def all_in(self, first: str | SimpleCommand, shell: Shell = "bash") -> list[SimpleCommand]:
        try:
            if isinstance(first, str):
                self.read(first, _ALONE, shell)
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

    def read(self, script: str, outer: SimpleCommand, shell: Shell | None) -> None:
        self.spend(len(script))
        self.folders = _Folders(outer.folder)
        if shell == "powershell":
            self.read_powershell(script, outer)
            return
        self.inlined, self.place, self.shift = set(), outer.place, self.line.find(script, outer.place[0])
        root = self.parse(script.encode("utf-8", "replace").decode() + "\n")
        if error := first_error(root):
            self.locate(where_stuck(error))
            root = root if shell is None else self.parse_inlined() or root
            if first_error(root):
                raise GateError("it is not valid shell, or uses a form that the parser lacks")
            self.place = outer.place
        # A node is met twice: with what it inherits, and then with the folders that there were before it.
        waiting: list[tuple[SgNode, SimpleCommand | _Folders]] = [(root, outer)]
        while waiting:
            node, state = waiting.pop()
            if isinstance(state, SimpleCommand):
                waiting += [(node, self.folders), *reversed(list(self.visit(node, state)))]
            elif state is not self.folders:
                self.leave(node, state)

    def leave(self, node: SgNode, before: _Folders) -> None:
        """A `cd` in this node does not outlast a shell of its own, and is in doubt if it may not have run."""
        earlier, later = (each and each.kind() for each in (node.prev(), node.next()))
        # In `cd a && b 2>&1 | c`, the grammar has the whole list in the pipe.
        is_piped = later in _PIPES and (node.field("body") or node).kind() != "list"
        if node.kind() in ("subshell", *_SUBSTITUTIONS) or later == "&" or is_piped:
            self.folders = before
        # Shells differ over whether the end of a pipe has a shell of its own.
        elif node.kind() in _BRANCHES or earlier in ("||", *_PIPES):
            self.join_folders(before)

    def join_folders(self, other: _Folders) -> None:
        one, two = self.folders.current, other.current
        if one is None or two is None or posixpath.normpath(one) != posixpath.normpath(two):
            self.folders = _Folders(None)

    def read_powershell(self, script: str, outer: SimpleCommand) -> None:
        from socratic_gate.syntax.shell.powershell import as_posix, statements_in

        self.place = outer.place
        # By depth: the pipe that the next statement reads, and the folders before the brackets at that depth.
        pipes: dict[int, list[SimpleCommand] | None] = {}
        before: list[_Folders] = []
        for words, assignments, outputs, is_piped, depth in statements_in(script):
            while len(before) > depth:
                self.join_folders(before.pop())
            before += [self.folders] * (depth - len(before))
            command = outer._replace(assignments=[*outer.assignments, *assignments], outputs=[*outer.outputs, *outputs])
            command = command._replace(pipe_in=pipes.get(depth), pipe_out=[] if is_piped else None)
            pipes[depth], posix = command.pipe_out, as_posix(words)
            if posix and posix[0] != words[0]:
                self.found.append(command._replace(words=words, folder=self.folders.current))
            self.add(command._replace(words=posix or words))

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
                    self.scripts.append((": <<" + end + body + end, _ALONE._replace(folder=None), None))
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
                script = re.sub(r"\\([`\\$])", r"\1", match[1])
                self.scripts.append((script, outer._replace(folder=self.folders.current), "bash"))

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
        command = command._replace(folder=self.folders.current)
        while True:
            words = command.words or ()
            self.spend(len(words) + len(command.assignments) + len(command.outputs))
            self.found.append(command)
            inner = inner_command(words, command.stdin)
            if inner is None or inner.script is not None:
                break
            assignments, folder = [*command.assignments, *inner.assignments], _entered(command.folder, inner.folder)
            command = command._replace(words=inner.words, assignments=assignments, folder=folder)
        self.folders = self.folders.after(words)
        inner = inner or script_launched(words, command.stdin)
        if command.pipe_in is not None:
            command.pipe_in.append(command._replace(pipe_in=None))
        if inner and inner.script is not None:
            stdin = None if inner.script is command.stdin else command.stdin
            shell: Shell = "powershell" if inner.is_powershell else "bash"
            self.scripts.append((inner.script, command._replace(words=(), stdin=stdin), shell))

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
