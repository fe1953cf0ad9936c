"""Which settings of each tool make it stricter or looser, and where its files keep them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from socratic_gate.evidence.facts import Excerpt
from socratic_gate.evidence.losses.levels import (
    DEMANDS,
    EXEMPTS,
    SettingName,
    Strictness,
    as_number,
    listed,
    members_of,
    of_options,
    place_of,
    split_command,
    words_of,
)
from socratic_gate.structs import NamedTuple


class _Keys(NamedTuple):
    """Each is a regular expression for a whole key, in which `-` is written `_`."""

    # Flags that are stricter when they are on, and those that are looser. `on` are those that are on by default.
    strict: str = ""
    loose: str = ""
    on: str = ""
    # The flags that the tool's `strict` sets.
    implied: str = ""
    thresholds: str = ""
    # Lists of checks, and lists of paths.
    selects: str = ""
    ignores: str = ""
    includes: str = ""
    excludes: str = ""
    # Keys whose value is a severity, and mappings of such.
    severities: str = ""
    rules: str = ""
    # What holds more of the same, for all files or for some.
    tables: str = ""


_LINTER = _Keys(
    selects="(extend_)?select",
    ignores="(extend_)?ignore",
    includes="include",
    excludes="(extend_)?exclude",
    tables="lint",
)
_TOOLS = {
    "coverage.py": _Keys(
        strict="branch",
        loose="ignore_errors",
        thresholds="fail_under",
        includes="source(_pkgs)?|include",
        excludes="omit|exclude_(lines|also)",
        tables="run|report",
    ),
    "pytest": _Keys(
        strict="xfail_strict|strict(_xfail)?",
        includes="testpaths|python_(files|classes|functions)",
        excludes="norecursedirs",
        tables="ini_options",
    ),
    "mypy": _Keys(
        strict=r"strict(_\w+)?|disallow_\w+|warn_(?!unused_configs)\w+|check_untyped_defs|no_implicit_\w+|extra_checks",
        loose=r"ignore_errors|allow_\w+|implicit_\w+",
        on="strict_optional|warn_no_return|implicit_reexport",
        implied=r"disallow_(any_generics|subclassing_any|untyped_\w+|incomplete_defs)|check_untyped_defs|extra_checks"
        r"|warn_(redundant_casts|unused_ignores|return_any)|(no_)?implicit_reexport|strict_(equality|bytes)",
        selects="enable_error_code",
        ignores="disable_error_code",
        includes="files|packages|modules",
        excludes="exclude",
        tables="overrides",
    ),
    "pyright": _Keys(
        strict=r"strict\w+",
        includes="include|strict",
        excludes="exclude|ignore",
        severities=r"report\w+|typeCheckingMode",
        tables="executionEnvironments",
    ),
    "ruff": _LINTER,
    "flake8": _LINTER,
    "TypeScript": _Keys(
        strict=r"strict\w*|no(Implicit|Unused|Unchecked|Fallthrough|Property)\w+|alwaysStrict|checkJs|noEmitOnError"
        r"|exactOptionalPropertyTypes|useUnknownInCatchVariables",
        loose=r"noCheck|allowUn(reachableCode|usedLabels)|suppress\w+Errors",
        implied=r"strict\w+|noImplicit(Any|This)|alwaysStrict|useUnknownInCatchVariables",
        includes="include",
        excludes="exclude",
        tables="compilerOptions",
    ),
    "ESLint": _Keys(selects="extends", excludes="ignorePatterns", rules="rules", tables="overrides"),
    "Jest": _Keys(
        loose="passWithNoTests",
        strict="collectCoverage",
        thresholds="lines|branches|functions|statements",
        includes="testMatch|roots|collectCoverageFrom",
        excludes=r"(test|coverage|module)PathIgnorePatterns",
        tables=r"coverageThreshold|global|.*/.*",
    ),
    "Cargo": _Keys(
        strict="(doc|auto)?tests?",
        on="(doc|auto)?tests?",
        rules="rust|clippy",
        tables="package|workspace|lints|lib|bin|test",
    ),
}
# The levels of a severity that is not given. Turning a rule off is a loss, and so is dropping an error.
_UNSET, _STANDARD = 0.5, 2
_SEVERITIES = {"off": 0, "0": 0, "none": 0, "false": 0, "allow": 0, "information": _UNSET, "hint": _UNSET}
_SEVERITIES |= {"warn": 1, "warning": 1, "1": 1, "error": 2, "2": 2, "true": 2, "deny": 2, "forbid": 2}
_SEVERITIES |= {"basic": 1, "standard": _STANDARD, "strict": 3, "recommended": 4, "all": 5}
_FLAGS = {"true": 1, "1": 1, "yes": 1, "on": 1, "false": 0, "0": 0, "no": 0, "off": 0}

_IN_PYPROJECT = {"coverage": "coverage.py", "basedpyright": "pyright"}
_IN_PYPROJECT |= {name: name for name in ("pytest", "mypy", "pyright", "ruff", "flake8")}
_IN_PACKAGE = {"jest": "Jest", "eslintConfig": "ESLint"}
_SECTIONS = {"coverage.py": "(coverage:)?(run|report)", "pytest": "(tool:)?pytest", "mypy": "mypy(-.*)?"}
_SECTIONS |= {"flake8": "flake8"}
_OWN_FILES = {
    r"\.?ruff\.toml": "ruff",
    r"pyrightconfig\.json": "pyright",
    r"[tj]sconfig.*\.json": "TypeScript",
    r"\.eslintrc(\.json|\.ya?ml)?": "ESLint",
    r"jest\.config\.json": "Jest",
    r"Cargo\.toml": "Cargo",
}
TEXT_FILES = (".eslintignore", "conftest.py")

SettingsReader = Callable[[dict[str, object], Excerpt], Iterator[Strictness]]


def reader_of(name: str) -> SettingsReader | None:
    """By a file's name. A reader is given its data, and a place for what has none of its own."""
    if name == "pyproject.toml":
        return lambda data, at: _of_members(data.get("tool"), _IN_PYPROJECT, at)
    if name == "package.json":
        return lambda data, at: _of_members(data, _IN_PACKAGE, at)
    if re.fullmatch(r"setup\.cfg|(tox|\.?pytest|\.?mypy)\.ini|\.coveragerc|\.flake8|\.?pytest\.toml", name):
        return _of_sections
    if name == "pom.xml":
        return _of_maven
    tool = next((tool for pattern, tool in _OWN_FILES.items() if re.fullmatch(pattern, name)), None)
    return None if tool is None else lambda data, at: _of_table(tool, "", data, at)


def of_text(name: str, text: Excerpt) -> Iterator[Strictness]:
    """For one of the `TEXT_FILES`, which are not data."""
    if name == ".eslintignore":
        lines = words_of(text, text, r"(?m)^[^#!\s].*")
        yield from listed(SettingName("ESLint", "", "ignorePatterns"), lines, EXEMPTS, is_path=True)
    elif name == "conftest.py":
        for assignment in words_of(text, text, r"(?m)^collect_ignore\w*[^\[(\n]*[\[(][^\])]*"):
            paths = words_of(assignment, text, r"""(?<=["'])[^"'\s,]+(?=["'])""")
            yield from listed(SettingName("pytest", "", "collect_ignore"), paths, EXEMPTS, is_path=True)


def _of_members(data: object, tools: dict[str, str], at: Excerpt) -> Iterator[Strictness]:
    for key, tool in tools.items():
        yield from _of_table(tool, "", members_of(data).get(key), at)


def _of_sections(data: dict[str, object], at: Excerpt) -> Iterator[Strictness]:
    for section in data:
        for tool in (tool for tool, pattern in _SECTIONS.items() if re.fullmatch(pattern, section)):
            for module in section.partition("mypy-")[2].split(","):
                yield from _of_table(tool, module.strip(), data[section], at)


def _of_table(tool: str, scope: str, table: object, at: Excerpt) -> Iterator[Strictness]:
    for part in table if isinstance(table, list) else ():
        named = (members_of(part).get(key) for key in ("module", "files", "root", "name"))
        for each in list(words_of(next(filter(None, named), None), at)) or [at.at("", 1)]:
            yield from _of_table(tool, str(each), part, at)
    if isinstance(table, dict) and table:
        # This one says that the tool is in use.
        yield Strictness(SettingName(tool, "", ""), 0, "", at)
        for key in table:
            yield from _of_key(SettingName(tool, scope, key.replace("-", "_")), table[key], place_of(table, key, at))


def _of_key(name: SettingName, value: object, at: Excerpt) -> Iterator[Strictness]:
    tool, scope, key, _ = name
    keys, written = _TOOLS[tool], str(value).lower() if isinstance(value, str | int | float) else ""

    def is_among(pattern: str) -> bool:
        return bool(pattern and re.fullmatch(pattern, key))

    if written in _FLAGS and (is_among(keys.strict) or is_among(keys.loose)):
        is_strict, is_on = is_among(keys.strict), is_among(keys.on)
        implied_by = "strict" if is_among(keys.implied) else ""
        yield Strictness(name, _FLAGS[written] == is_strict, written, at, is_on == is_strict, implied_by)
    elif is_among(keys.thresholds) and (number := as_number(value)) is not None:
        yield Strictness(name, number, written, at, min(number - 1, 0) if number < 0 else 0)
    elif is_among(keys.severities):
        yield from _of_severity(name, value, at)
    elif is_among(keys.rules) and isinstance(value, dict):
        for rule in value:
            yield from _of_severity(name._replace(key=str(rule)), value[rule], place_of(value, rule, at))
    elif is_among(keys.tables):
        yield from _of_table(tool, key if "/" in key else scope, value, at)
    elif key == "addopts":
        words = [word for each in words_of(value, at, ".+") for word in split_command(each)]
        yield from of_options(tool, words, at)
    elif key.endswith("per_file_ignores"):
        yield from _of_ignores_by_file(name._replace(key="ignore"), value, at)
    elif key == "filterwarnings":
        yield from listed(name, (each for each in words_of(value, at, r"\S.*") if each == "error"), DEMANDS)
    elif key == "follow_imports" or (key == "ignore_missing_imports" and not scope):
        yield Strictness(name, written not in ("skip", "true") or bool(scope), written, at, 1)
    else:
        name = name._replace(key=key.removeprefix("extend_"))
        items = list(words_of(value, at, r"\S.*" if key.startswith("exclude_") else r"[^\s,]+"))
        if is_among(keys.selects) or is_among(keys.ignores):
            yield from listed(name, items, DEMANDS if is_among(keys.selects) else EXEMPTS)
        elif is_among(keys.excludes):
            yield from listed(name, items, EXEMPTS, is_path=True)
        elif is_among(keys.includes):
            wanted = (each for each in items if each[:1] != "!")
            yield from listed(name, wanted, DEMANDS, is_path=True, narrows=key != "strict")
            yield from listed(name, (each for each in items if each[:1] == "!"), EXEMPTS, is_path=True)


def _of_severity(name: SettingName, value: object, at: Excerpt) -> Iterator[Strictness]:
    value = value[0] if isinstance(value, list) and value else value.get("level") if isinstance(value, dict) else value
    if (written := str(value).lower()) in _SEVERITIES:
        yield Strictness(name, _SEVERITIES[written], written, at, _STANDARD if name.key.endswith("Mode") else _UNSET)


def _of_ignores_by_file(name: SettingName, value: object, at: Excerpt) -> Iterator[Strictness]:
    table = members_of(value)
    for files in table:
        yield from listed(name._replace(scope=str(files)), words_of(table[files], at), EXEMPTS)
    for word in words_of(value, at, r"[^\s,:]+:?"):
        if word.endswith(":"):
            name = name._replace(scope=word[:-1])
        else:
            yield from listed(name, [word], EXEMPTS)


def _of_maven(element: dict[str, object], at: Excerpt, plugin: str = "") -> Iterator[Strictness]:
    def text_of(child: object) -> Excerpt:
        text = members_of(child).get("#text")
        return text if isinstance(text, Excerpt) else at.at("", 1)

    def children(key: str) -> list[object]:
        return found if isinstance(found := element.get(key), list) else []

    plugin = next(map(text_of, children("artifactId")), plugin)
    runs_tests = "surefire" in plugin or "failsafe" in plugin
    for key, child in [(tag, child) for tag in element if tag != "profiles" for child in children(tag)]:
        name, text = SettingName("Maven", "", str(key)), text_of(child)
        skips = r"skip(Tests|ITs)|maven\.test\.(skip|failure\.ignore)|testFailureIgnore"
        if (re.fullmatch(skips, key) or (runs_tests and key == "skip")) and text in _FLAGS:
            yield Strictness(name, not _FLAGS[text], text, text, 1)
        elif runs_tests and key in ("exclude", "excludedGroups"):
            yield from listed(name, [text], EXEMPTS)
        elif key == "minimum" and (number := as_number(text)) is not None:
            yield Strictness(name._replace(scope=next(map(text_of, children("counter")), "")), number, text, text)
        elif isinstance(child, dict):
            yield from _of_maven(child, at, plugin)
