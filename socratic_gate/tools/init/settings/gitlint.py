"""gitlint's settings, as rules. Its own rules are on unless the file turns them off."""

from __future__ import annotations

import re
from collections.abc import Iterator
from configparser import ConfigParser, Error

from socratic_gate.errors import TextError
from socratic_gate.syntax.regex import compile_regex
from socratic_gate.tools.init.draft import DraftPolicy, DraftSeverity, PackSettings, PackUse, literal
from socratic_gate.tools.init.packs import rules_of
from socratic_gate.tools.init.survey import Survey, Unreadable

_SOURCE = ".gitlint"
_CONVENTIONAL, _SIGNED_OFF = "contrib-title-conventional-commits", "contrib-body-requires-signed-off-by"
_NAMES = {
    "T1": "title-max-length",
    "T2": "title-trailing-whitespace",
    "T3": "title-trailing-punctuation",
    "T4": "title-hard-tab",
    "T5": "title-must-not-contain-word",
    "T6": "title-leading-whitespace",
    "T7": "title-match-regex",
    "T8": "title-min-length",
    "B1": "body-max-line-length",
    "B2": "body-trailing-whitespace",
    "B3": "body-hard-tab",
    "B4": "body-first-line-empty",
    "B5": "body-min-length",
    "B6": "body-is-missing",
    "B7": "body-changed-file-mention",
    "B8": "body-match-regex",
    "M1": "author-valid-email",
    "I1": "ignore-by-title",
    "I2": "ignore-by-body",
    "I3": "ignore-body-lines",
    "I4": "ignore-by-author-name",
    "CT1": _CONVENTIONAL,
    "CC1": _SIGNED_OFF,
}
_IGNORED_BY = {
    "ignore-by-title": "commit.subject",
    "ignore-by-body": "commit.body",
    "ignore-by-author-name": "commit.author.name",
}
_IGNORED_KINDS = {
    "merge": "commit.is_merge",
    "fixup": "commit.is_fixup",
    "revert": 'starts_with(commit.subject, "Revert")',
}


class _GitlintFile:
    def __init__(self, text: str) -> None:
        parser = ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_string(text)
        except Error:
            raise Unreadable(_SOURCE, "it is not in INI form") from None
        self.sections = {_NAMES.get(name, name): dict(parser[name]) for name in parser.sections()}
        # The settings that cannot be carried over.
        self.left: list[str] = []

    def get(self, section: str, key: str, default: str = "") -> str:
        return self.sections.get(section, {}).get(key, default)

    def words(self, section: str, key: str, default: str = "") -> list[str]:
        return [word.strip() for word in self.get(section, key, default).split(",") if word.strip()]

    def rules(self, section: str, key: str, default: str = "") -> set[str]:
        return {_NAMES.get(word, word) for word in self.words(section, key, default)}

    def number(self, section: str, key: str, default: int) -> int:
        written = self.get(section, key, str(default))
        if not re.fullmatch("[0-9]{1,9}", written):
            raise Unreadable(_SOURCE, f"{key} under [{section}] is not a number")
        return int(written)

    def regex(self, section: str, flags: str = "") -> str | None:
        """The section's regular expression, as a literal."""
        if not (pattern := self.get(section, "regex")):
            return None
        try:
            compile_regex(pattern)
        except TextError:
            self.left.append(f"{section}, whose regular expression RE2 does not take")
            return None
        is_search = self.get("general", "regex-style-search").lower() == "true" or section.endswith("-match-regex")
        return literal(flags + (pattern if is_search or pattern.startswith("^") else f"^(?:{pattern})"))


def carry_gitlint(survey: Survey, draft: DraftPolicy) -> bool:
    text = survey.text(_SOURCE)
    if text is None:
        return False
    settings = _GitlintFile(text)
    off = settings.rules("general", "ignore")
    checks = [check for check in _checks(settings) if check[0] not in off]
    exemptions = list(_exemptions(settings))
    for name, message, require in checks:
        exempt = " or ".join(condition for condition, rules in exemptions if rules & {"all", name})
        when = {"when": f"not ({exempt})"} if exempt else {}
        draft.rules[name] = {"why": f"{_SOURCE} asks for it.", "message": message, **when, "require": require}
    contrib = settings.rules("general", "contrib") - off
    if _CONVENTIONAL in contrib and not draft.use_of("conventional-commits"):
        _use_conventional_commits(settings, draft)
    if _SIGNED_OFF in contrib and not draft.use_of("dco"):
        draft.uses.append(PackUse("dco", f"{_SOURCE} asks for a sign-off", {"match_author": False}))
    draft.carried_over.append(
        f"{_SOURCE}: {len(checks) + len(contrib & {_CONVENTIONAL, _SIGNED_OFF})} of gitlint's rules"
    )
    known = {"general", *_NAMES.values()} - {"body-changed-file-mention", "ignore-body-lines"}
    left = [
        *settings.left,
        *sorted(({name for name, keys in settings.sections.items() if keys} | contrib) - known - off),
    ]
    if settings.get("general", "extra-path"):
        left.append("the rules under extra-path, which are programs")
    if left:
        draft.not_carried_over.append(f"{_SOURCE}: {', '.join(left)}")
    return True


def _checks(settings: _GitlintFile) -> Iterator[tuple[str, str, str]]:
    """Each rule's name, its message, and what it requires."""
    most = settings.number("title-max-length", "line-length", 72)
    yield "title-max-length", f"the first line is longer than {most} characters", f"len(commit.subject) <= {most}"
    least = settings.number("title-min-length", "min-length", 5)
    yield "title-min-length", f"the first line is shorter than {least} characters", f"len(commit.subject) >= {least}"
    require = 'not matches(commit.subject, "[?:!.,;]$")'
    yield "title-trailing-punctuation", "the first line ends with punctuation", require
    yield "title-trailing-whitespace", "the first line ends with white space", r'not matches(commit.subject, "\s$")'
    yield "title-leading-whitespace", "the first line starts with white space", r'not matches(commit.subject, "^\s")'
    yield "title-hard-tab", "the first line holds a tab", r'"\t" not in commit.subject'
    if words := settings.words("title-must-not-contain-word", "words", "WIP"):
        pattern = literal(r"(?i)\b(?:" + "|".join(map(re.escape, words)) + r")\b")
        require = f"not matches(commit.subject, {pattern})"
        yield "title-must-not-contain-word", "the first line holds a forbidden word", require
    most = settings.number("body-max-line-length", "line-length", 80)
    require = f"all(len(line) <= {most} for line in lines(commit.body))"
    yield "body-max-line-length", f"a line of the body is longer than {most} characters", require
    least = settings.number("body-min-length", "min-length", 20)
    require = rf'commit.body == "" or len(replace(commit.body, "\n", "")) >= {least}'
    yield "body-min-length", f"the body is shorter than {least} characters", require
    yield "body-is-missing", "the message has no body", "has(commit.body)"
    require = r'not matches(commit.body, "(?m)[ \t]$")'
    yield "body-trailing-whitespace", "a line of the body ends with white space", require
    yield "body-hard-tab", "the body holds a tab", r'"\t" not in commit.body'
    require = 'commit.body == "" or lines(commit.message)[1] == ""'
    yield "body-first-line-empty", "there is no blank line before the body", require
    for name, what, value, flags in (
        ("title-match-regex", "the first line", "commit.subject", ""),
        ("body-match-regex", "the body", "commit.body", "(?m)"),
        ("author-valid-email", "the author's email address", "commit.author.email", ""),
    ):
        if regex := settings.regex(name, flags):
            yield name, f"{what} does not have the usual form", f"matches({value}, {regex})"


def _exemptions(settings: _GitlintFile) -> Iterator[tuple[str, set[str]]]:
    """Conditions, each with the rules that it spares a commit."""
    for kind, condition in _IGNORED_KINDS.items():
        if settings.get("general", f"ignore-{kind}-commits").lower() != "false":
            yield condition, {"all"}
    for section, value in _IGNORED_BY.items():
        if regex := settings.regex(section, "(?m)" if value == "commit.body" else ""):
            yield f"matches({value}, {regex})", settings.rules(section, "ignore", "all")


def _use_conventional_commits(settings: _GitlintFile, draft: DraftPolicy) -> None:
    types = settings.words(_CONVENTIONAL, "types")
    given: PackSettings = {"types": types} if types else {}
    draft.uses.append(PackUse("conventional-commits", f"as {_SOURCE} has it", given))
    for name in rules_of("conventional-commits"):
        if name not in ("type-empty", "type-enum", "subject-empty", "scope-enum"):
            draft.severities[f"conventional-commits.{name}"] = DraftSeverity("off", f"not in {_SOURCE}")
