"""Commit messages: what git will store of a draft, and the parts of a stored one."""

from __future__ import annotations

import re

from socratic_gate.errors import GateError, nearest
from socratic_gate.structs import lazy
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.places import Piece, Source, Trace, trimmed

_SCISSORS = " ------------------------ >8 ------------------------"
# Git's idea of white space is narrower than Python's.
_SPACE = " \t\r\n"
_CLEANUP_MODES = ("default", "strip", "whitespace", "verbatim", "scissors")
_AUTO_MARKERS = "#;@!$%^&|:"
_GIT_TRAILERS = ("Signed-off-by: ", "(cherry picked from commit ")
_TRAILER_KEY = r"([A-Za-z0-9-]++)[ \t]*+:"
_CONVENTIONAL = r"(?P<type>[A-Za-z][\w-]*+)(?:\((?P<scope>[^()]++)\))?(?P<breaking>!)?: ++(?P<description>\S.*)"
_BREAKING_NOTE = r"(?i)[\s|*]*+BREAKING[ -]CHANGE[:\s]"
_CLOSING_WORD = r"(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)"
_ISSUE = r"#[A-Za-z0-9_-]++(?![^\s,;)\]])"
_URL = r"(?a)\bhttps?://[-@:%+.~#?&/=]*+\w"


class CommitMessage:
    """A message as git stores it. Lines that look like comments are part of it."""

    def __init__(self, text: str) -> None:
        self.text = text.replace("\r\n", "\n").rstrip("\n")
        self.subject = self.text.partition("\n")[0]

    @lazy
    def body(self) -> str:
        rest = self.text.partition("\n")[2]
        blank = len(rest) - len(rest.lstrip(_SPACE))
        return "" if blank == len(rest) else rest[rest.rfind("\n", 0, blank) + 1 :]

    @lazy
    def footer_start(self) -> int:
        """The index of the footer's first line, or the number of lines if there is no footer."""
        lines = self.text.split("\n")
        return next((index for index, line in enumerate(lines) if index and _opens_footer(line)), len(lines))

    @lazy
    def trailers(self) -> list[tuple[str, Node]]:
        """The key and unfolded value of each, as `git interpret-trailers` finds them."""
        text, source, lines = self.text, Source(self.text), self.text.split("\n")
        del lines[_end_of_content(lines) :]
        found: list[tuple[str, list[str], list[Piece]]] = []
        folding = False
        for index in range(_start_of_trailers(lines), len(lines)):
            line, start = lines[index], source.offset(index + 1)
            end = start + len(line)
            if folding and line[:1] in _SPACE:
                if more := line.lstrip(_SPACE):
                    _, words, pieces = found[-1]
                    words.append(more)
                    pieces += [(1, pieces[-1][2], end - len(more)), (len(more), end - len(more), end)]
            elif key := re.match(_TRAILER_KEY, line):
                start += key.end()
                found.append((key[1], [text[start:end]], [(end - start, start, end)]))
                folding = True
            else:
                folding = False
        values = ((key, Node.traced(" ".join(words), Trace(source, pieces))) for key, words, pieces in found)
        return [(key, value.cut(*trimmed(value.text, 0, len(value.text), _SPACE))) for key, value in values]

    @lazy
    def _conventional(self) -> re.Match[str] | None:
        return re.fullmatch(_CONVENTIONAL, self.subject.rstrip(_SPACE))

    def span(self, part: str) -> tuple[int, int] | None:
        """Where the subject has its "type", "scope" or "description"."""
        return self._conventional.span(part) if self._conventional and self._conventional[part] else None

    def part(self, name: str) -> str | None:
        return self._conventional[name] if self._conventional else None

    @property
    def breaking(self) -> bool:
        return bool(self.part("breaking") or re.search(r"\nBREAKING[ -]CHANGE(?::\s| #)", self.text))

    @property
    def is_fixup(self) -> bool:
        return self.subject.startswith(("fixup!", "squash!", "amend!"))


def _opens_footer(line: str) -> bool:
    """As changelog tools have it: a breaking-change note, or an issue's number with no URL beside it."""
    if re.match(_BREAKING_NOTE, line):
        return True
    if "#" not in line:
        return False
    # Where a line says "fixes ...", only what follows such a word is looked at.
    clauses = re.findall(rf"(?is){_CLOSING_WORD}\s+(.*?)(?={_CLOSING_WORD}|$)", line) or [line]
    return any(re.search(_ISSUE, clause) and not re.search(_URL, clause) for clause in clauses)


def _end_of_content(lines: list[str]) -> int:
    """Git seeks trailers above the scissors, and above final comments and a merge's list of conflicts."""
    end = lines.index("#" + _SCISSORS) if "#" + _SCISSORS in lines else len(lines)
    tail, in_conflicts = 0, False
    for index, line in enumerate(lines[:end]):
        is_conflict = line == "Conflicts:" or (in_conflicts and line.startswith("\t"))
        if not line or line.startswith("#") or is_conflict:
            tail = tail or index
            in_conflicts = in_conflicts or is_conflict
        elif tail:
            tail, in_conflicts = 0, False
    return tail or end


def _start_of_trailers(lines: list[str]) -> int:
    """The last paragraph counts if it is all trailers, or a quarter trailers with one of git's own."""
    trailers = others = indented = 0
    has_own = has_text = False
    for index in reversed(range(len(lines))):
        line = lines[index]
        if line.startswith("#"):
            others, indented = others + indented, 0
        elif not line.strip(_SPACE):
            if has_text:
                others += indented
                counts = trailers * 3 >= others if has_own else trailers and not others
                return index + 1 if counts else len(lines)
        else:
            has_text = True
            if line.startswith(_GIT_TRAILERS) or re.match(_TRAILER_KEY, line):
                has_own = has_own or line.startswith(_GIT_TRAILERS)
                trailers, indented = trailers + 1, 0
            elif line[0] in _SPACE:
                indented += 1
            else:
                others, indented = others + indented + 1, 0
    return len(lines)


def clean_message(
    raw: str, *, edited: bool | None, cleanup: str = "default", comment: str = "#", git_version: tuple[int, ...] = ()
) -> str:
    """What git will store, given the file that the commit-msg hook sees.

    `edited` says whether an editor was opened, or is None when that is not known. `cleanup` is
    `commit.cleanup`, and `comment` is `core.commentChar` or `core.commentString`. A message of
    nothing but comments keeps them, so that no rule is passed because stripping emptied it. `git_version`
    matters only where `comment` is "auto".
    """
    if cleanup not in _CLEANUP_MODES:
        raise GateError(f'commit.cleanup is "{cleanup}", which git does not know', nearest(cleanup, _CLEANUP_MODES))
    lines = raw.split("\n")
    marker = _auto_marker(lines, edited, git_version) if comment.lower() == "auto" else comment or "#"
    if edited is not False:
        lines = _above_scissors(lines, marker, surely=edited is None or cleanup == "scissors")
    if cleanup == "verbatim":
        return "\n".join(lines)
    kept = lines
    if cleanup == "strip" or (cleanup == "default" and edited):
        kept = [line for line in lines if not line.startswith(marker)]
    elif cleanup == "default" and edited is None:
        kept = [line for line in lines if not (line + " ").startswith((marker + " ", marker + "\t", marker + "\r"))]
    return _tidy(kept) or _tidy(lines)


def _auto_marker(lines: list[str], edited: bool | None, git_version: tuple[int, ...]) -> str:
    """Git chose a character that began no line before the editor ran. Its template shows which."""
    if edited is False:
        # A newer git does not count the comments at the end, or what lies below the scissors.
        used = {line[:1] for line in (lines[: _end_of_content(lines)] if git_version >= (2, 51) else lines)}
        return next((marker for marker in _AUTO_MARKERS if marker not in used), "#")
    for line in reversed(lines):
        if line and line[0] in _AUTO_MARKERS and line[1:].rstrip("\r") in ("", _SCISSORS):
            return line[0]
    return "#"


def _above_scissors(lines: list[str], marker: str, *, surely: bool) -> list[str]:
    cuts = [index for index, line in enumerate(lines) if line.rstrip("\r") == marker + _SCISSORS]
    # Outside scissors mode git cuts only under --verbose, of which a hook is not told. The sign of it
    # is git's own comment or diff below the line: what follows scissors typed by hand is stored.
    verbose = any(line.startswith((marker, "diff --git ")) for cut in cuts for line in lines[cut + 1 : cut + 2])
    return [*lines[: cuts[0]], ""] if cuts and (surely or verbose) else lines


def _tidy(lines: list[str]) -> str:
    """As `git stripspace`: no space at the end of a line, and blank lines only singly, between others."""
    text = "\n".join(line.rstrip(_SPACE) for line in lines).strip("\n")
    return re.sub(r"\n{3,}", "\n\n", text) + "\n" if text else ""
