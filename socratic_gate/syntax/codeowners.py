"""CODEOWNERS, as GitHub or GitLab reads it. The file itself tells which, so that every gate reads it alike."""

from __future__ import annotations

import re
from collections.abc import Sequence

from socratic_gate.errors import TextError
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.globs import Globs, check_glob, compile_globs

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
MAX_BYTES = 3_000_000

_OWNER = re.compile(r"@[\w.-]+(/[\w.-]+)?|[^\s@]+@[^\s@]+").fullmatch
_SUBGROUP_OR_ROLE = re.compile(r"@[\w.-]+(/[\w.-]+){2,}|@@\w+").fullmatch
_HEADING = re.compile(r"(\^?)\[([^]]+)\](?:\[\s*([0-9]{0,9})\s*\])?(\s.*)?").fullmatch


class Ownership(NamedTuple):
    """Who owns a path in one section, and how many of them must approve. In an optional section, none must."""

    owners: Sequence[str]
    approvals: int


class _Section:
    def __init__(self, approvals: int) -> None:
        self.approvals = approvals
        self.lines: list[tuple[Globs, list[str]]] = []
        self.exclusions: list[Globs] = []

    def owners(self, path: str) -> list[str]:
        """Those of the last line that matches. A line with none clears ownership."""
        if any(globs.match(path) for globs in self.exclusions):
            return []
        return next((owners for globs, owners in reversed(self.lines) if globs.match(path)), [])


class CodeOwners:
    def __init__(self, text: str, place: str = "CODEOWNERS") -> None:
        lines = [line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")]
        is_gitlabs = place == PLACES[-1] or (place != PLACES[0] and any(map(_is_only_for_gitlab, lines)))
        self._sections = _read_gitlab(lines) if is_gitlabs else _read_github(lines)

    def claims(self, path: str) -> list[Ownership]:
        return [Ownership(owners, each.approvals) for each in self._sections if (owners := each.owners(path))]

    def owners(self, path: str) -> list[str]:
        return list(dict.fromkeys(owner for claim in self.claims(path) for owner in claim.owners))


def _words(line: str) -> list[str]:
    return re.findall(r"(?:\\.|\S)+", line)


def _without_comment(line: str) -> list[str]:
    words = _words(line)
    return words[: next((n for n, word in enumerate(words) if word.startswith("#")), len(words))]


def _is_only_for_gitlab(line: str) -> bool:
    return bool(_HEADING(line)) or any(map(_SUBGROUP_OR_ROLE, _without_comment(line)[1:]))


def _read_github(lines: list[str]) -> list[_Section]:
    section = _Section(1)
    for pattern, *owners in map(_without_comment, lines):
        # GitHub skips a line that it takes to be invalid.
        if pattern.startswith(("!", "\\#")) or re.search(r"(?<!\\)[][]", pattern) or not all(map(_OWNER, owners)):
            continue
        body = _glob(pattern)
        body = f"/{body}" if "/" in pattern.rstrip("/") else f"**/{body}"
        globs = [] if pattern.endswith("/") else [body]
        if not pattern.endswith("/*"):
            globs.append(f"{body}/**")
        if compiled := _compiled(globs):
            section.lines.append((compiled, owners))
    return [section]


def _read_gitlab(lines: list[str]) -> list[_Section]:
    section = _Section(1)
    sections, defaults = {"": section}, list[str]()
    for line in lines:
        if heading := _HEADING(line):
            # Sections of one name are one section, which is optional only if each heading says so.
            section = sections.setdefault(heading[2].lower(), _Section(0))
            section.approvals = max(section.approvals, 0 if heading[1] else max(int(heading[3] or 1), 1))
            defaults = _mentions(heading[4] or "")
            continue
        pattern = _words(line)[0]
        if pattern.startswith("!"):
            # To GitLab a final `**` is one level deep, and an exclusion must not be read wider than that.
            if pattern != "!" and (globs := _compiled([_gitlab_glob(re.sub(r"\*\*$", "*", pattern[1:]))])):
                section.exclusions.append(globs)
        elif globs := _compiled([_gitlab_glob(pattern)]):
            section.lines.append((globs, _mentions(line[len(pattern) :]) or defaults))
    return list(sections.values())


def _mentions(text: str) -> list[str]:
    """GitLab picks the owners out of whatever follows a pattern, even a comment."""
    return [word for word in re.split(r"[\s,;#]+", text) if _OWNER(word) or _SUBGROUP_OR_ROLE(word)]


def _gitlab_glob(pattern: str) -> str:
    """A pattern matches at any depth unless it starts with a slash, and names a folder only if it ends with one."""
    body = f"/{_glob(pattern)}" if pattern.startswith("/") else f"**/{_glob(pattern)}"
    return f"{body}/**" if pattern.endswith("/") else body


def _glob(pattern: str) -> str:
    # Braces mean nothing here, and `**` crosses folders only as a whole part of the path.
    parts = [part if part == "**" else re.sub(r"\*+", "*", part) for part in pattern.strip("/").split("/")]
    return re.sub(r"(?<!\\)[{}]", r"\\\g<0>", "/".join(parts)) or "**"


def _compiled(globs: list[str]) -> Globs | None:
    try:
        for glob in globs:
            check_glob(glob)
    except TextError:
        return None
    return compile_globs(tuple(globs), exact=True)
