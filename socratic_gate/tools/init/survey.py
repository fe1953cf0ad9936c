"""A repository's files, which of them are the team's own work, and the settings that they hold."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping

from socratic_gate.errors import TextError
from socratic_gate.evidence.git.objects import Entry, folders_of
from socratic_gate.evidence.git.repository import Git
from socratic_gate.syntax.data.bare import unmarked
from socratic_gate.syntax.data.formats import FORMATS, reader_for
from socratic_gate.syntax.decoding import decode
from socratic_gate.syntax.globs import check_glob, compile_globs

_VENDORED = re.compile(r"(?i)node_modules|bower_components|_?vendor(ed)?|(third|3rd)[-_]?party|site-packages")
# A name that starts with a digit is a document's own folder, whatever it is about.
_ASIDE = re.compile(
    r"(?si)\..*|(?!\d)(.*[-_])?(tests?|fixtures?|test[-_]?data)_*|tests?[-_](cases|files|resources|projects?|sites?)"
    r"|e2e|__(snapshots|mocks)__"
)
MANIFEST = re.compile(
    r"package\.json|pyproject\.toml|requirements.*\.txt|Cargo\.toml|go\.mod|pom\.xml|setup\.(cfg|py)|Pipfile"
)
_ATTRIBUTES = ("linguist-generated", "linguist-vendored")


class Survey:
    def __init__(self, git: Git, files: Mapping[str, Entry]) -> None:
        self.git = git
        self.files = files
        folders = {folder for path in files for folder in folders_of(path)}
        vendored = {folder for folder in folders if _VENDORED.fullmatch(posixpath.basename(folder))}
        aside = vendored | {folder for folder in folders if _ASIDE.fullmatch(posixpath.basename(folder))}
        self.vendored = sorted(folder for folder in vendored if aside.isdisjoint(folders_of(folder)))
        paths = sorted(path for path in files if aside.isdisjoint(folders_of(path)))
        # Git lets a deeper file overrule a higher one.
        marking = sorted((path for path in paths if posixpath.basename(path) == ".gitattributes"), key=len)
        self.marked = [glob for name in _ATTRIBUTES for glob in self._marked_as(name, marking)]
        # Globs for what is generated or vendored.
        self.borrowed = list(dict.fromkeys([*(f"{glob_for(folder)}/**" for folder in self.vendored), *self.marked]))
        self.is_borrowed = compile_globs(tuple(self.borrowed)).match
        # In order, and without what is borrowed, hidden or only for tests.
        self.own = [path for path in paths if not self.is_borrowed(path)]

    def text(self, path: str) -> str | None:
        entry = self.files.get(path)
        content = next(self.git.objects([entry[1]])) if entry and entry[0].startswith("100") else None
        return decode(content) if isinstance(content, bytes) else None

    def _marked_as(self, attribute: str, paths: list[str]) -> Iterator[str]:
        is_any_marked = False
        for path in paths:
            for line in (self.text(path) or "").splitlines():
                found = re.fullmatch(r'\s*(?:"([^"]+)"|([^\s#!]\S*))\s+(.*)', line)
                if not found or not (glob := _attribute_glob(posixpath.dirname(path), found[1] or found[2])):
                    continue
                words = set(found[3].split())
                if words & {attribute, f"{attribute}=true"}:
                    is_any_marked = True
                    yield glob
                elif is_any_marked and words & {f"-{attribute}", f"!{attribute}", f"{attribute}=false"}:
                    yield f"!{glob}"


def _attribute_glob(folder: str, pattern: str) -> str | None:
    """None for a pattern that git matches with no file."""
    if pattern.endswith("/") or pattern.startswith("[attr]"):
        return None
    pattern = re.sub(r"\\.|[{},]|\[\[:space:\]\]", "?", pattern)
    glob = posixpath.join(glob_for(folder), pattern.lstrip("/") if "/" in pattern else f"**/{pattern}")
    return glob if is_glob(glob) else None


def is_glob(text: str) -> bool:
    try:
        check_glob(text)
    except TextError:
        return False
    return True


def glob_for(path: str) -> str:
    """A glob for this path, whatever it holds."""
    return re.sub(r"[*?\[\]{}\\,\ud800-\udfff]|^!", "?", path)


class Unreadable(Exception):
    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{path} cannot be read: {reason}")


def data_in(survey: Survey, path: str) -> dict[str, object]:
    """The mapping that a file holds; an empty one if there is no such file."""
    text = survey.text(path)
    if text is None:
        return {}
    try:
        values = (reader_for(path) or FORMATS["yaml"])(text).values
    except TextError as problem:
        raise Unreadable(path, f"{problem.message} (line {problem.line})") from None
    return mapping(values[0]) if values else {}


def at(value: object, *keys: str) -> object:
    for key in keys:
        value = mapping(value).get(key)
    return value


def mapping(value: object) -> dict[str, object]:
    """Here and below, a value of the wrong shape counts as not given."""
    value = unmarked(value)
    return {key: unmarked(item) for key, item in value.items()} if isinstance(value, dict) else {}


def items(value: object) -> list[object]:
    return [unmarked(item) for item in value] if isinstance(value, list) else []


def texts(value: object) -> list[str]:
    """A list's texts, or one text alone."""
    return [item for item in ([value] if isinstance(value, str) else items(value)) if isinstance(item, str) and item]
