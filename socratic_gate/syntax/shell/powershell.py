"""PowerShell, read just far enough to find its commands. No grammar for it comes with the parser."""

from __future__ import annotations

import re
from collections.abc import Sequence

from socratic_gate.errors import GateError
from socratic_gate.structs import NamedTuple

_DEEPEST = 60
_BETWEEN = re.compile(r"(?s)(?:[^\S\n]++|`\r?\n|<#.*?#>|#[^\n]*+|,)*+")
_SEPARATOR = re.compile(r"&&|\|\||\|\s*+|[;&\n]")
_REDIRECTION = re.compile(r"[1-6*]?>>?(&[12])?")
# What may stand before a command: one or more variables or a key that take its value, or a keyword.
_TAKER = re.compile(
    r"(?i)((?:\[[\w.]++\])?\$[\w:.,$\[\]{}'\" ]{1,200}+|\w++ )[-+*/?]{0,2}=|\$\w++ ++in\b|(?:return|throw|\.) "
)
_VERBATIM = re.compile(r"(?s)@'[ \t]*+\r?\n(.*?)\r?\n?(?<=\n)'@|(?!@)'((?:[^']++|'')*+)'|(\$\{[^}]*+\})")
_PLAIN = re.compile(r"""[^\s;&|,<>(){}'"`@$]++|[@$]""")
_CLOSERS = {"(": ")", "{": "}"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
# What marks a line as PowerShell: a cmdlet, or a form that no POSIX shell has.
CMDLET = r"(?:[A-Z][a-z]+){1,2}-[A-Z][A-Za-z]+"
FORMS = (
    rf"(?m)(?:^|[;|(={{]) *+(?:{CMDLET}(?![\w:])|& )"
    r"|(?i:\$env:)|\$\w++ *= |\b(?:if|foreach|while|switch) *\( *[$-]|\]::"
)
# A line that has one of these is Bash, and would hide commands if it were read as anything else.
_OF_BASH = ("then", "elif", "fi", "done", "esac", "export")

# The POSIX program that does what each cmdlet does to the paths that it is given, with the cmdlet's aliases.
_LIKE = {
    "rm": "remove-item ri del erase rd rmdir rm",
    "mv": "move-item mi move mv rename-item rni ren",
    "cp": "copy-item cpi copy cp",
    "tee": "set-content add-content ac clear-content clc out-file tee-object tee new-item ni",
    "cd": "set-location sl chdir cd",
    "pushd": "push-location",
    "popd": "pop-location",
    "echo": "write-output",
}
POSIX_NAMES = {name: posix for posix, names in _LIKE.items() for name in names.split()}
# Parameters may be cut short, so the likeliest come first.
_FIRST = ("path", "literalpath", "filepath")
_LAST = ("destination", "newname", "name")
_SWITCHES = {"recurse": "-r", "force": "-f"}
_OTHER_VALUED = (
    *("value", "itemtype", "type", "encoding", "inputobject", "filter", "include", "exclude", "width"),
    *("erroraction", "ea", "errorvariable", "warningaction"),
)
_STARTING = ("-filepath", "-argumentlist", "-args", "-wait", "-nonewwindow", "-passthru")


class Statement(NamedTuple):
    words: list[str]
    assignments: list[str]
    outputs: list[str]
    # Whether the next statement at its depth reads its output.
    is_piped: bool
    # How many brackets are around it.
    depth: int


def statements_in(text: str) -> list[Statement]:
    """A statement comes after those in its brackets and strings. An expression counts as a command."""
    reader = _Reader(text)
    reader.block("", 0)
    return reader.found


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.found: list[Statement] = []

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def block(self, closer: str, depth: int) -> None:
        if depth > _DEEPEST:
            raise GateError("it is nested too deeply")
        words: list[str] = []
        outputs: list[str] = []
        variable = ""
        while True:
            self.take(_BETWEEN)
            is_end = self.text[self.at : self.at + 1] == closer
            if (separator := self.take(_SEPARATOR)) or is_end:
                if separator and separator[0] == "&" and not words:
                    continue
                is_piped = separator is not None and separator[0].strip() == "|"
                if variable.lower().startswith("env:"):
                    self.found.append(Statement([], [f"{variable[4:].upper()}={' '.join(words)}"], [], False, depth))
                if words and words[0] in _OF_BASH:
                    raise GateError(f"`{words[0]}` is not PowerShell")
                if words or outputs:
                    self.found.append(Statement(words, [], outputs, is_piped, depth))
                words, outputs, variable = [], [], ""
                if is_end:
                    self.at += 1
                    return
            elif redirection := self.take(_REDIRECTION):
                if not redirection[1]:
                    self.take(_BETWEEN)
                    outputs.append(self.word(depth))
            elif not words and (taker := self.take(_TAKER)):
                variable = (taker[1] or "").strip("${} ")
            else:
                words.append(self.word(depth))

    def word(self, depth: int) -> str:
        pieces: list[str] = []
        while True:
            start, ahead = self.at, self.text[self.at : self.at + 2]
            if verbatim := self.take(_VERBATIM):
                pieces.append(verbatim[1] or verbatim[3] or (verbatim[2] or "").replace("''", "'"))
            elif ahead == "@'":
                raise GateError("a string is not closed")
            elif ahead == '@"' or ahead[:1] == '"':
                self.at += 1 + (ahead == '@"')
                pieces.append(self.expandable('\n"@' if ahead == '@"' else '"', depth))
            elif ahead[:1] in _CLOSERS:
                self.at += 1
                self.block(_CLOSERS[ahead[0]], depth + 1)
                pieces.append(self.text[start : self.at])
            elif ahead[:1] == "`" and ahead[1:] not in "\r\n":
                self.at += 2
                pieces.append(ahead[1])
            elif plain := self.take(_PLAIN):
                pieces.append(plain[0])
            elif pieces:
                return "".join(pieces)
            else:
                raise GateError("it is not valid PowerShell, or uses a form that the parser lacks")

    def expandable(self, closer: str, depth: int) -> str:
        pieces = []
        while self.at < len(self.text):
            start, ahead = self.at, self.text[self.at : self.at + 2]
            if ahead[0] == "`" or ahead == closer * 2:
                self.at += 2
                pieces.append(_ESCAPES.get(ahead[1:], ahead[1:]))
            elif self.text.startswith(closer, start):
                self.at += len(closer)
                return "".join(pieces) if closer == '"' else "".join(pieces).strip("\r\n")
            else:
                self.at += 2 if ahead == "$(" else 1
                if ahead == "$(":
                    self.block(")", depth + 1)
                pieces.append(self.text[start : self.at])
        raise GateError("a string is not closed")


def as_posix(words: Sequence[str]) -> list[str] | None:
    """The command that a rule written for a POSIX shell would know this one as, if it is a cmdlet that has one."""
    written = words[0].lower() if words else ""
    if written == "start-process":
        return " ".join(word for word in words[1:] if word.lower() not in _STARTING).split()
    if (name := POSIX_NAMES.get(written)) is None:
        return None
    options: list[str] = []
    first: list[str] = []
    unnamed: list[str] = []
    last: list[str] = []
    rest = iter(words[1:])
    for word in rest:
        given, _, value = word[1:].lower().partition(":")
        if not word.startswith("-") or not given:
            unnamed.append(word)
            continue
        known = next((each for each in (*_SWITCHES, *_FIRST, *_LAST, *_OTHER_VALUED) if each.startswith(given)), None)
        if known is None or known in _SWITCHES:
            options.append(_SWITCHES[known] if known else word)
        else:
            value = word[-len(value) :] if value else next(rest, "")
            (first if known in _FIRST else last if known in _LAST else []).append(value)
    if name == "tee" and not first:
        # What follows the path is the content.
        del unnamed[1:]
    return [name, *options, *first, *unnamed, *last]
