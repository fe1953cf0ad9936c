"""Globs over repository paths. Common shapes are matched with string methods, and the rest by RE2."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import takewhile

from socratic_gate.errors import TextError
from socratic_gate.syntax.regex import compile_regex

STAR = "[^/]*"
ANYTHING = ".*"
FOLDERS = "(?:.*/)?"
OPEN, OR, CLOSE = "(?:(?:", ")|(?:", "))"

_ONE = "[^/]"
_NEVER = r"[^\x{0}-\x{10ffff}]"
_LONGEST = 4096
_NAMED_CLASSES = ("alnum", "alpha", "blank", "digit", "lower", "space", "upper", "xdigit")


def tokenize(pattern: str) -> list[str]:
    """The tokens of a glob, less the `!` that negates it."""
    if len(pattern) > _LONGEST:
        raise TextError(f"a glob is too long: the limit is {_LONGEST:,} characters")
    index = 1 if pattern.startswith("!") else 0
    if not pattern[index:].strip():
        raise TextError("a glob is empty", hint='write "**" for every file')
    tokens: list[str] = []
    # What the text so far ends with: "" at the root, "/" at the start of a name, else "name".
    after = ""
    braces: list[tuple[int, str, set[str]]] = []
    while index < len(pattern):
        token = char = pattern[index]
        index += 1
        if not after and (char == "/" or (char == "." and pattern[index : index + 1] in ("", "/"))):
            continue
        if char == "{":
            braces.append((index, after, set()))
            tokens.append(OPEN)
            continue
        if braces and char in ",}":
            _, before, endings = braces[-1]
            endings.add(after)
            tokens.append(OR if char == "," else CLOSE)
            # After the braces, the choice that got furthest counts: "name" sorts after "/", and that after "".
            after = before if char == "," else max(braces.pop()[2])
            continue
        if char == "*":
            token, index = _stars(pattern, index, after != "name")
        elif char == "?":
            token = _ONE
        elif char == "[":
            token, index = _character_class(pattern, index)
        elif char == "\\":
            token, index = _character(pattern, index - 1)
        tokens.append(token)
        after = "/" if token in ("/", FOLDERS) else "name"
    if braces:
        raise _mistake(pattern, 'has a "{" that is not closed', braces[-1][0], r'add "}", or write \{')
    return _open_ended(tokens) if tokens else [ANYTHING]


def to_regex(tokens: list[str]) -> str:
    return "(?s)^" + "".join(_escape(token) if len(token) == 1 else token for token in tokens) + "$"


def _escape(char: str) -> str:
    return f"\\x{{{ord(char):x}}}"


def _mistake(pattern: str, problem: str, column: int, hint: str = "") -> TextError:
    return TextError(f'the glob "{pattern[:200]}" {problem}', 1, column, hint)


def _stars(pattern: str, index: int, starts_name: bool) -> tuple[str, int]:
    if not pattern.startswith("*", index):
        return STAR, index
    while pattern.startswith("*", index):
        index += 1
    if starts_name and pattern.startswith("/", index):
        return FOLDERS, index + 1
    return ANYTHING, index


def _character(pattern: str, index: int) -> tuple[str, int]:
    if pattern[index] != "\\":
        return pattern[index], index + 1
    if index + 1 == len(pattern):
        raise _mistake(pattern, "ends in a backslash", index + 1, 'separate folders with "/"')
    return pattern[index + 1], index + 2


def _character_class(pattern: str, start: int) -> tuple[str, int]:
    negated = pattern.startswith(("!", "^"), start)
    index = first = start + negated
    members: list[str] = []
    while index < len(pattern):
        if pattern[index] == "]" and index > first:
            if negated:
                return f"[^/{''.join(members)}]", index + 1
            if not members:
                raise _mistake(pattern, 'has only "/" in brackets, which never match it', start)
            return f"[{''.join(members)}]", index + 1
        if named := next((n for n in _NAMED_CLASSES if pattern.startswith(f"[:{n}:]", index)), ""):
            members.append(f"[:{named}:]")
            index += len(named) + 4
            continue
        low, index = _character(pattern, index)
        high = low
        if pattern.startswith("-", index) and pattern[index + 1 : index + 2] not in ("", "]"):
            high, index = _character(pattern, index + 1)
        if low > high:
            raise _mistake(pattern, f"has the backward range {low}-{high}", start)
        # "." and "0" lie on either side of "/", which no class matches.
        for least, most in ((low, min(high, ".")), (max(low, "0"), high)):
            if least <= most:
                members.append(f"{_escape(least)}-{_escape(most)}")
    raise _mistake(pattern, 'has a "[" that is not closed', start, r'add "]", or write \[')


def _open_ended(tokens: list[str]) -> list[str]:
    """Make a final "/" mean everything below, also where it ends a choice in final braces."""
    backwards = []
    final = True
    braces = []
    for token in reversed(tokens):
        if token == CLOSE:
            braces.append(final)
        elif token == OR:
            final = braces[-1]
        else:
            if token == OPEN:
                braces.pop()
            elif final and token in ("/", FOLDERS):
                backwards.append(ANYTHING)
            final = False
        backwards.append(token)
    return backwards[::-1]


def _as_folder(tokens: list[str]) -> list[str]:
    """Matches all that lies under what the tokens match, for each choice whose last part has no wildcard."""
    backwards = [ANYTHING, "/"]
    is_last = True
    # For each pair of braces: whether the last part reaches back to their end, and to the start of some choice.
    braces: list[tuple[bool, bool]] = []
    for token in reversed(tokens):
        if token == CLOSE:
            braces.append((is_last, False))
        elif token == OR:
            at_end, at_start = braces.pop()
            braces.append((at_end, at_start or is_last))
            is_last = at_end
        elif token == OPEN:
            is_last |= braces.pop()[1]
        elif token in ("/", FOLDERS):
            is_last = False
        elif is_last and len(token) > 1:
            token = _NEVER
        backwards.append(token)
    return backwards[::-1]


_PathTest = Callable[[str], bool]

# Spelling out a few choices lets `*.{js,ts}` do without RE2. Many stay one expression.
_MOST_CHOICES = 16
_PLAIN_START = re.compile(r"(?:\w[\w-]*/)+").match


def literal_glob(path: str) -> str:
    # A glob of nothing but white space would be refused as empty.
    return re.sub(r"[\\*?\[\]{},!]|^\s", r"\\\g<0>", path)


def check_glob(pattern: str) -> None:
    tokenize(pattern)


def may_name_a_folder(pattern: str) -> bool:
    return bool(_folder_choices(tokenize(pattern)))


@lru_cache(maxsize=4096)
def compile_globs(patterns: tuple[str, ...], exact: bool = False) -> Globs:
    """`exact` is for names that are no paths, such as those of branches: `main` then does not match `main/x`."""
    return Globs(patterns, exact)


class Globs:
    """The last pattern that matches a path decides. Negative patterns alone mean "all but these".

    `roots` are the fewest folders under which every match lies; "" is the repository's root.
    """

    __slots__ = ("_exact", "_heads", "_roots", "match", "patterns")

    def __init__(self, patterns: tuple[str, ...], exact: bool = False) -> None:
        self.patterns = patterns
        self._exact = exact
        self._roots: tuple[str, ...] | None = None
        # Most of a large policy's globs are about other folders than a change's, and are never compiled.
        self._heads = tuple(found[0] if (found := _PLAIN_START(pattern)) else "" for pattern in patterns)
        self.match: _PathTest = self._match_first

    @property
    def roots(self) -> tuple[str, ...]:
        return self._compile() if self._roots is None else self._roots

    def _match_first(self, path: str) -> bool:
        if self._roots is None:
            if not path.startswith(self._heads):
                return False
            self._compile()
        return self.match(path)

    def _compile(self) -> tuple[str, ...]:
        tests: list[tuple[_PathTest, bool]] = []
        roots: set[str] = set()
        for pattern in self.patterns:
            tokens, wanted = tokenize(pattern), not pattern.startswith("!")
            choices = choices_of(tokens)
            folders = [] if self._exact else _folder_choices(tokens)
            # A class of characters needs a regular expression, and one for all the choices is quicker than one each.
            tests += [(_matcher(each), wanted) for each in (*folders, *([tokens] if "[" in pattern else choices))]
            if wanted:
                roots.update(_literal(each).rpartition("/")[0] for each in choices)
        if tests and not roots:
            tests.insert(0, (_matcher([ANYTHING]), True))
            roots.add("")
        self.match = _last_wins(tests)
        self._roots = _outermost(roots)
        return self._roots


def _folder_choices(tokens: list[str]) -> list[list[str]]:
    return [each for each in choices_of(_as_folder(tokens)) if _NEVER not in each or OPEN in each]


def _last_wins(tests: list[tuple[_PathTest, bool]]) -> _PathTest:
    if len(tests) == 1:
        return tests[0][0]
    backwards = tests[::-1]

    def match(path: str) -> bool:
        for test, wanted in backwards:
            if test(path):
                return wanted
        return False

    return match


def _outermost(folders: set[str]) -> tuple[str, ...]:
    if "" in folders:
        return ("",)
    kept: list[str] = []
    for folder in sorted(each + "/" for each in folders):
        if not kept or not folder.startswith(kept[-1]):
            kept.append(folder)
    return tuple(sorted(folder[:-1] for folder in kept))


def choices_of(tokens: list[str], cut_at: int = 0) -> list[list[str]]:
    """The patterns without braces that this one stands for, or itself if they are many.

    With `cut_at`, it is the first so many instead.
    """
    current: list[list[str]] = [[]]
    braces: list[tuple[list[list[str]], list[list[str]]]] = []
    for token in tokens:
        if token == OPEN:
            braces.append((current, []))
            current = [[]]
        elif token == OR:
            braces[-1][1].extend(current)
            current = [[]]
        elif token == CLOSE:
            heads, tails = braces.pop()
            tails += current
            if len(heads) * len(tails) > _MOST_CHOICES and not cut_at:
                return [tokens]
            current = [head + tail for head in heads for tail in tails][: cut_at or None]
        else:
            for choice in current:
                choice.append(token)
    return current


def _literal(tokens: list[str]) -> str:
    """The text before the first wildcard."""
    return "".join(takewhile(lambda token: len(token) == 1, tokens))


def _matcher(tokens: list[str]) -> _PathTest:
    head = _literal(tokens)
    tail = _literal(tokens[::-1])[::-1]
    if len(head) == len(tokens):
        return lambda path: path == head
    skip, cut = len(head), len(tail)
    middle = tokens[skip : len(tokens) - cut]
    if middle == [STAR]:
        return lambda path: (
            path.startswith(head) and path.endswith(tail, skip) and "/" not in path[skip : len(path) - cut]
        )
    if middle in ([ANYTHING], [FOLDERS, STAR], [FOLDERS, ANYTHING]):
        return lambda path: path.startswith(head) and path.endswith(tail, skip)
    if middle == [FOLDERS]:
        whole, nested = head + tail, "/" + tail
        return lambda path: path == whole or (path.startswith(head) and path.endswith(nested, skip))
    if middle[0] == FOLDERS:
        inner = _literal(middle[1:])
        rest = middle[1 + len(inner) :]
        if rest == [ANYTHING] and not tail:
            return lambda path: path.startswith(head) and "/" + inner in "/" + path[skip:]
        if rest == [STAR] and "/" not in inner + tail:
            name = _matcher(tokens[skip + 1 :])
            return lambda path: path.startswith(head) and name(path[skip:].rpartition("/")[2])
    source = to_regex(tokens)
    near_end = _literal(tokens[-2::-1])[::-1] if tokens[-1] in (ANYTHING, STAR) else ""
    return lambda path: (
        path.startswith(head) and path.endswith(tail) and near_end in path and compile_regex(source).test(path)
    )


def globs_under(folder: str, globs: Sequence[str]) -> Sequence[str]:
    """Globs that start at a folder, as ones that start at the root."""

    def moved(glob: str) -> str:
        mark = "!" if glob.startswith("!") else ""
        return f"{mark}{literal_glob(folder)}/{glob.removeprefix(mark).removeprefix('./').lstrip('/')}"

    return list(map(moved, globs)) if folder else globs
