"""Settings of any tool as levels of strictness, which can be compared."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence

from socratic_gate.evidence.facts import Datum, Excerpt
from socratic_gate.structs import NamedTuple

# An item of a list has one of these levels, and one that is not in its list has 0.
EXEMPTS, DEMANDS = -1, 1
# What is no part of a project's own code, or is there only to be left out.
_NOT_OWN_CODE = (
    r"(^|[/*^(|!])\\?[._]*(node_modules|dist|build|out|target|coverage|vendor(ed)?|third_party|site-packages|v?env|tox"
    r"|nox|git|next|eggs?|\w*cache|generated|migrations|fixtures|testdata|docs?|examples?|te?mp)_*($|[/$)|*])"
    r"|_pb2|\.(d\.ts|min\.js|gen\.|generated\.)|__main__"
)
# Among coverage.py's patterns for lines, those of code that never runs.
_NEVER_RUN = r"TYPE_CHECKING|no.?cover|NotImplemented|overload|abstract|__repr__|Protocol|\\\.(\\\.\\\.|\{3)"
_TESTS = r"(^|[\W_])(tests?|spec|conftest)($|[\W_])"


class SettingName(NamedTuple):
    tool: str
    # The modules or files that it is for, if not all.
    scope: str
    key: str
    item: str = ""

    def has_key_of(self, other: SettingName) -> bool:
        return (self.tool, self.key) == (other.tool, other.key)


class Strictness(NamedTuple):
    name: SettingName
    # Higher is stricter.
    level: float
    written: str
    at: Excerpt
    # The level where it is not given, unless the key `implied_by` is on.
    default: float = 0
    implied_by: str = ""
    # Of an item: whether it is a path or a glob, and whether with no list at all, everything is checked.
    is_path: bool = False
    narrows: bool = False


def place_of(holder: object, key: str | int, otherwise: Excerpt) -> Excerpt:
    place = holder.place(key) if isinstance(holder, Datum) else None
    return otherwise if place is None else place


def words_of(value: object, at: Excerpt, item: str = r"[^\s,]+") -> Iterator[Excerpt]:
    """The items of a list, or of text that holds one, as INI files have it. `item` finds each in text."""
    if isinstance(value, list):
        yield from (each if isinstance(each, Excerpt) else at.rewritten(str(each), []) for each in value)
    elif isinstance(value, Excerpt):
        yield from value.parts((*found.span(), found[0]) for found in re.finditer(item, value))


def listed(
    name: SettingName, items: Iterable[Excerpt], level: int, is_path: bool = False, narrows: bool = False
) -> Iterator[Strictness]:
    harmless = [_NOT_OWN_CODE]
    if "coverage" in f"{name.tool} {name.key}".lower():
        harmless += [_TESTS, _NEVER_RUN] if name.key.startswith("exclude_") else [_TESTS]
    for item in items:
        if level == DEMANDS or not any(re.search(each, item) for each in harmless):
            yield Strictness(name._replace(item=str(item)), level, str(item), item, is_path=is_path, narrows=narrows)


def members_of(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def as_number(value: object) -> float | None:
    try:
        return float(str(value).rstrip("%"))
    except ValueError:
        return None


# The options of test runners and linters, each with the sign that makes a stricter value higher, and its default.
_NUMBERS = {"--cov-fail-under": (1, 0), "--fail-under": (1, 0), "--max-warnings": (-1, -1e9)}
_NUMBERS |= {"--fail-under-lines": (1, 0), "--lines": (1, 0)}
_FILTERS = (
    r"--(ignore(-glob|-pattern)?|deselect|exclude|extend-(ignore|exclude)|skip|omit|disable-error-code|tests?"
    r"|test(Name|Path)Patterns?|testPathIgnorePatterns|grep)|-(k|m|t|x|A|run|skip|Dtest)"
)
_LOOSE_FLAGS = (
    r"--(no-cov|co|collect-only|no-run|passWithNoTests|no-strict\S*|noCheck|lf|last-failed|onlyChanged)|-short"
    r"|-D(skipTests|skipITs|maven\.test\.(skip|failure\.ignore))(=true)?"
)
_STRICT_FLAGS = r"--strict|-Dwarnings|-Werror"
# A short option means a filter only to these.
_SHORT_FILTERS = {"-k": "pytest", "-m": "pytest", "-t": "jest|vitest", "-x": "gradle", "-A": "clippy"}


def split_command(line: str) -> list[str]:
    try:
        return shlex.split(line, comments=True)
    except ValueError:
        return line.split()


def of_options(tool: str, words: Sequence[str], at: Excerpt) -> Iterator[Strictness]:
    """`words` are those that follow the name of the program."""
    for earlier, word, following in zip(["", *words], words, [*words[1:], ""], strict=False):
        option, has_value, value = word.partition("=")
        value, name = value if has_value else following, SettingName(tool, "", option)
        joined = word + following if word in ("-D", "-W") else word
        if option in _NUMBERS and (number := as_number(value)) is not None:
            sign, default = _NUMBERS[option]
            yield Strictness(name, sign * number, value, at, default)
        elif re.fullmatch(_FILTERS, option) and re.search(_SHORT_FILTERS.get(option, ""), tool):
            items = value.split(",") if option.startswith("--") else [value]
            found = listed(name, (at.at(each, 0) for each in items), EXEMPTS, is_path="/" in value)
            yield from (each._replace(at=at) for each in found)
        elif re.match(r"(\./)?(tests?/|tests$)|\./\.\.\.$", word) and not re.fullmatch(r"--.*|-[ckm]", earlier):
            paths = SettingName(tool, "", "paths", word)
            yield Strictness(paths, DEMANDS, word, at, is_path=True, narrows=word != "./...")
        elif re.fullmatch(_LOOSE_FLAGS, word):
            yield Strictness(name, EXEMPTS, "", at)
        elif re.fullmatch(_STRICT_FLAGS, joined):
            yield Strictness(name._replace(key=joined), DEMANDS, "", at)
