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
    r"|_pb2|\.(d\.ts|min\.js|gen\.|generated\.)"
    r"|TYPE_CHECKING|__main__|no.?cover|NotImplemented|overload|abstract|__repr__|Protocol|\\\.(\\\.\\\.|\{3)"
)
_TESTS = r"(^|[\W_])(tests?|spec|conftest)($|[\W_])"


class SettingName(NamedTuple):
    tool: str
    # The modules or files that it is for, if not all.
    scope: str
    key: str
    item: str = ""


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


def words_of(value: object, at: Excerpt, separator: str = r"[^\s,]+") -> Iterator[Excerpt]:
    """The items of a list, or of text that holds one, as INI files have it."""
    if isinstance(value, list):
        yield from (each if isinstance(each, Excerpt) else at.rewritten(str(each), []) for each in value)
    elif isinstance(value, Excerpt):
        yield from value.parts((*found.span(), found[0]) for found in re.finditer(separator, value))


def listed(
    name: SettingName, items: Iterable[Excerpt], level: int, is_path: bool = False, narrows: bool = False
) -> Iterator[Strictness]:
    is_of_coverage = "coverage" in f"{name.tool} {name.key}".lower()
    for item in items:
        is_harmless = re.search(_NOT_OWN_CODE, item) or (is_of_coverage and re.search(_TESTS, item))
        if level == DEMANDS or not is_harmless:
            yield Strictness(name._replace(item=str(item)), level, str(item), item, is_path=is_path, narrows=narrows)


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
            yield Strictness(
                SettingName(tool, "", "paths", word), DEMANDS, word, at, is_path=True, narrows=word != "./..."
            )
        elif re.fullmatch(_LOOSE_FLAGS, word):
            yield Strictness(name, EXEMPTS, "", at)
        elif re.fullmatch(_STRICT_FLAGS, joined):
            yield Strictness(name._replace(key=joined), DEMANDS, "", at)
