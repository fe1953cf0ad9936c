"""Text to ast-grep's tree. Its parsers can crash or hang, so unusual text is first tried in another process."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from socratic_gate.errors import TextError

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_SUFFIXES = {
    "bash": "sh bash bats ksh",
    "c": "c",
    "cpp": "cc cpp cxx c++ h hh hpp hxx cu ino",
    "csharp": "cs",
    "css": "css",
    "dart": "dart",
    "elixir": "ex exs",
    "go": "go",
    "haskell": "hs",
    "hcl": "hcl tf tfvars nomad",
    "html": "html htm xhtml",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "json": "json",
    "kotlin": "kt kts",
    "lua": "lua",
    "markdown": "md markdown",
    "nix": "nix",
    "php": "php",
    "python": "py pyi pyw bzl",
    "ruby": "rb rake gemspec",
    "rust": "rs",
    "scala": "scala sc sbt",
    "solidity": "sol",
    "swift": "swift",
    "tsx": "tsx",
    "typescript": "ts mts cts",
    "yaml": "yaml yml",
    "zig": "zig",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

MOST_CHARACTERS = 4_000_000
MOST_DEPTH = 1000
_MOST_SECONDS = 5
# A place on a line costs as much as the line is long.
_LONG_LINE, _MOST_BRACKETS_ON_ONE = 20_000, 4000
_BRACKETS = bytes.maketrans(b"([{)]}", b"\x01\x01\x01\xff\xff\xff")
_NO_BRACKET = bytes(set(range(256)) - set(b"([{)]}"))
_COUNTING_ONLY_INDENTS = ("python", "javascript", "typescript", "tsx", "go", "rust", "java")
_HERE_DOCUMENT = rb"(?s)<(?=(<[-\s]*+(?:\\.|[^\n])*+))"
_TRIAL = """
import sys
from ast_grep_py import SgRoot
SgRoot(sys.stdin.buffer.read().decode(), sys.argv[1]).root().find_all(regex="^$")
"""
# A parser makes up a missing token as a leaf with no text. These may be empty in sound code.
_MAY_BE_EMPTY = {"heredoc_body", "heredoc_content", "string_content", "raw_string_content", "doc_comment", "raw_text"}
_MAY_BE_EMPTY |= {"raw_string_literal_content", "block_continuation", "template_literal", "section", "inline", "body"}
# The end of a Go file stands for its last newline.
_MAY_BE_EMPTY |= {""}


# Given why some text cannot safely be read, though it may be sound, this makes the exception to raise.
Refuse = Callable[[str], Exception]


def language_of(path: str) -> str | None:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return _LANGUAGES.get(suffix.lower()) if dot else None


def parse(text: str, language: str, refusal: Refuse = TextError) -> SgNode:
    """The tree may hold errors. Its offsets count the characters of `text`."""
    # Each byte that was not UTF-8 becomes one question mark, which is harmless in a comment or a string.
    encoded = text.encode("utf-8", "replace")
    if problem := _why_not_parsed(text, encoded, language):
        raise refusal(problem)
    return parse_plain(encoded.decode(), language)


def parse_plain(text: str, language: str) -> SgNode:
    """For text that is known to be safe, as a part of what was parsed already is."""
    from ast_grep_py import SgRoot

    return SgRoot(text, language).root()


def _why_not_parsed(text: str, encoded: bytes, language: str) -> str:
    if len(text) > MOST_CHARACTERS:
        return f"it is past the limit of {MOST_CHARACTERS:,} characters for code"
    if "\0" in text:
        return "it is binary"
    depth = max(accumulate(memoryview(encoded.translate(_BRACKETS, _NO_BRACKET)).cast("b")), default=0)
    lines = encoded.split(b"\n")
    longest = max(map(len, lines))
    for line in lines if longest > _LONG_LINE else ():
        if len(line) > _LONG_LINE and len(line.translate(None, _NO_BRACKET)) > _MOST_BRACKETS_ON_ONE:
            return "it is minified"
    # Whatever a parser keeps count of, such as indents or here-documents, takes one of these to overflow.
    if language in _COUNTING_ONLY_INDENTS:
        is_plain = longest < 250 or not re.search(r"\n[ \t]{250}", text)
    elif language == "bash":
        # Its parser keeps the names of open here-documents in 1,024 bytes, and is quadratic over errors.
        is_plain = len(text) < 15_000 and text.count("<<") < 50
        is_plain = is_plain and sum(len(each) + 8 for each in re.findall(_HERE_DOCUMENT, encoded)) < 900
    else:
        is_plain = longest < 250 and text.count("<<") < 50 and language not in ("html", "markdown")
        # HCL's parser is quadratic over a run of white space.
        is_plain = is_plain and not re.search(r"(?<!\s)\s{300}", text)
    is_usual = is_plain and len(text) < 200_000 and depth < 100
    return "" if is_usual else _tried_apart(encoded, language)


@lru_cache(maxsize=2)
def _tried_apart(encoded: bytes, language: str) -> str:
    import subprocess

    argv = [sys.executable, "-P", "-c", _TRIAL, language]
    try:
        done = subprocess.run(argv, input=encoded, capture_output=True, timeout=_MOST_SECONDS)
    except subprocess.TimeoutExpired:
        return "the parser takes too long over it"
    return "it is nested too deeply for the parser" if done.returncode else ""


def first_error(root: SgNode) -> SgNode | None:
    if root.kind() == "ERROR":
        return root
    if not root.text().strip():
        return None
    found = root.find_all(any=[{"kind": "ERROR"}, {"regex": "^$"}])
    return next((node for node in found if node.kind() not in _MAY_BE_EMPTY), None)


def where_stuck(error: SgNode) -> SgNode:
    """The grammars of HCL and Bash put what they had read well at the start of an error."""
    return next((child for child in reversed(error.children()) if child.text()), error)


@cache
def has_kind(language: str, kind: str) -> bool:
    try:
        parse_plain("", language).find(kind=kind)
    except RuntimeError:
        return False
    return True
