"""commitlint's settings, as those of the conventional-commits pack and a few rules."""

from __future__ import annotations

import posixpath
import re

from socratic_gate.tools.init.draft import DraftPolicy, DraftSeverity, PackSettings, PackUse
from socratic_gate.tools.init.packs import default_of, rules_of
from socratic_gate.tools.init.settings.workspaces import Monorepo, npm_packages
from socratic_gate.tools.init.survey import Survey, data_in, items, mapping, texts

_PACK = "conventional-commits"
_DATA_FILES = (".commitlintrc", ".commitlintrc.json", ".commitlintrc.yaml", ".commitlintrc.yml")
_PROGRAM = re.compile(r"(\.config/)?(\.?commitlintrc|commitlint\.config)\.[cm]?[jt]s")
_CAPITALS = ["sentence-case", "start-case", "pascal-case", "upper-case"]
_WRITTEN_BY_HAND = 'not (commit.is_merge or commit.is_fixup or starts_with(commit.subject, "Revert ", "Merge "))'

# Each rule is commitlint's list of a level, "always" or "never", and perhaps a value.
CommitlintRules = dict[str, list[object]]

# What the pack's rules check where they have no setting.
_FIXED: CommitlintRules = {
    "type-empty": [2, "never"],
    "type-case": [2, "always", "lower-case"],
    "subject-empty": [2, "never"],
    "subject-case": [2, "never", _CAPITALS],
    "subject-full-stop": [2, "never", "."],
    "header-trim": [2, "always"],
    "body-leading-blank": [1, "always"],
    "footer-leading-blank": [1, "always"],
}
_LENGTHS = ("header-max-length", "body-max-line-length", "footer-max-line-length")
_LISTS = {"type-enum": "types", "scope-enum": "scopes"}
_PARTS = {
    "header": "commit.subject",
    "subject": "commit.description",
    "scope": "commit.scope",
    "body": "commit.explanation",
}


def carry_commitlint(survey: Survey, workspaces: list[Monorepo], draft: DraftPolicy) -> bool:
    source, config = "package.json", mapping(data_in(survey, "package.json").get("commitlint"))
    if not config:
        source = next(
            (path for name in _DATA_FILES for path in (name, f".config/{name[1:]}") if path in survey.files), ""
        )
        config = data_in(survey, source)
    if not source:
        programs = list(filter(_PROGRAM.fullmatch, survey.files))
        draft.not_carried_over += [
            f"{path} is a program, and init runs none; write it as .commitlintrc.json" for path in programs
        ]
        return bool(programs)
    left: list[str] = []
    rules = _with_extended(survey, workspaces, config, [source], left)
    levels = {name: rule[0] for name, rule in rules.items() if rule and rule[0] in (1, 2)}
    settings: PackSettings = {}
    in_pack = {name for name in levels if _fits_the_pack(name, rules[name], settings)}
    carried = set(in_pack)
    for name in sorted(levels.keys() - in_pack):
        if keys := _own_rule(name, rules[name]):
            severity = {"severity": "advise"} if levels[name] == 1 else {}
            draft.rules[name] = {"why": f"{source} asks for it.", **severity, **keys}
            carried.add(name)
        elif name == "signed-off-by" and rules[name][1:2] != ["never"]:
            draft.uses.append(PackUse("dco", f"{source} asks for a sign-off", {"match_author": False}))
            if levels[name] == 1:
                draft.severities["dco.signed-off"] = DraftSeverity("advise", f"a warning in {source}")
            carried.add(name)
        else:
            left.append(f"the rule {name}")
    if in_pack:
        draft.uses.append(PackUse(_PACK, f"as {source} has it", settings))
        _set_severities(draft, {name: levels[name] for name in in_pack}, source)
    if carried:
        draft.carried_over.append(f"{source}: {len(carried)} of commitlint's rules")
    left += [
        key for key in ("parserPreset", "plugins", "ignores", "defaultIgnores") if config.get(key) not in (None, True)
    ]
    if left:
        draft.not_carried_over.append(f"{source}: {', '.join(left)}")
    return True


def _with_extended(
    survey: Survey, workspaces: list[Monorepo], config: dict[str, object], files: list[str], left: list[str]
) -> CommitlintRules:
    """`files` are those read so far, ending with this one."""
    rules: CommitlintRules = {}
    folder = posixpath.dirname(files[-1])
    for name in texts(config.get("extends")):
        path = posixpath.normpath(posixpath.join(folder, name))
        if name.startswith(".") and path.endswith((".json", ".yaml", ".yml", "rc")) and path in survey.files:
            if path not in files:
                files.append(path)
                rules |= _with_extended(survey, workspaces, data_in(survey, path), files, left)
        elif shared := _shared_config(survey, workspaces, name):
            rules |= shared
        else:
            left.append(f"extends {name}, which is a program")
    for name, rule in mapping(config.get("rules")).items():
        # A rule that gives only a level keeps the rest from what it extends.
        rules[name] = items(rule) + rules.get(name, [])[len(items(rule)) :]
    return rules


def _shared_config(survey: Survey, workspaces: list[Monorepo], name: str) -> CommitlintRules:
    types = default_of(_PACK, "types")
    if name == "@commitlint/config-conventional":
        return {**_FIXED, "type-enum": [2, "always", types], **{rule: [2, "always", 100] for rule in _LENGTHS}}
    if name == "@commitlint/config-angular":
        return {
            **{rule: given for rule, given in _FIXED.items() if rule != "header-trim"},
            "type-enum": [2, "always", [type for type in types if type != "chore"]],
            "header-max-length": [2, "always", 72],
            "scope-case": [2, "always", "lower-case"],
            "subject-exclamation-mark": [2, "never"],
        }
    if re.fullmatch("@commitlint/config-(lerna|pnpm|workspace)-scopes", name):
        names = [name for _, manifest in npm_packages(survey, workspaces) for name in texts(manifest.get("name"))]
        scopes = {name.rpartition("/")[2] for name in names} | ({"global"} if "pnpm" in name else set())
        return {"scope-enum": [2, "always", sorted(scopes)]} if names else {}
    return {}


def _parts(rule: list[object]) -> tuple[object, object]:
    return rule[1] if len(rule) > 1 else "always", rule[2] if len(rule) > 2 else None


def _fits_the_pack(name: str, rule: list[object], settings: PackSettings) -> bool:
    when, value = _parts(rule)
    if name not in rules_of(_PACK):
        return False
    if name in _LISTS and when == "always" and texts(value):
        settings[_LISTS[name]] = texts(value)
        return True
    if name in _LENGTHS and when == "always" and type(value) is int:
        if value != 100:
            settings[name.replace("-", "_")] = value
        return True
    if name not in _FIXED:
        return False
    usual_when, usual = _parts(_FIXED[name])
    return when == usual_when and (value is None or set(texts(value)) == set(texts(usual)))


def _set_severities(draft: DraftPolicy, levels: dict[str, object], source: str) -> None:
    for name in rules_of(_PACK):
        id, usual = f"{_PACK}.{name}", _FIXED.get(name, [2])[0]
        # Without `scopes`, that rule passes anyway.
        if name not in levels and name != "scope-enum":
            draft.severities[id] = DraftSeverity("off", f"not in {source} in this form")
        elif levels.get(name, usual) != usual:
            level, word = ("advise", "a warning") if levels[name] == 1 else ("block", "an error")
            draft.severities[id] = DraftSeverity(level, f"{word} in {source}")


def _own_rule(name: str, rule: list[object]) -> dict[str, str] | None:
    when, value = _parts(rule)
    part, _, check = name.partition("-")
    if part not in _PARTS:
        return None
    text = f'get({_PARTS[part]}, "")'
    if check == "empty" and when in ("always", "never"):
        wanted, require = ("empty", f'{text} == ""') if when == "always" else ("given", f'{text} != ""')
    elif check == "max-length" and type(value) is int:
        wanted, require = f"at most {value} characters long", f"utf16_len({text}) <= {value}"
    elif check == "min-length" and type(value) is int:
        wanted, require = f"at least {value} characters long", f'{text} == "" or utf16_len({text}) >= {value}'
    elif check == "case" and when == "always" and texts(value) == ["lower-case"] and part == "scope":
        wanted, require = "in lower case", f"{text} == lower({text})"
    else:
        return None
    return {"message": f"the {part} must be {wanted}", "when": _WRITTEN_BY_HAND, "require": require}
