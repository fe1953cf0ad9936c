"""Every key that a policy file may hold."""

from __future__ import annotations

from socratic_gate.errors import TextError, nearest
from socratic_gate.evidence.documents.types import FIELD_TYPES
from socratic_gate.policy.load.files import check_form
from socratic_gate.policy.model import SEVERITIES
from socratic_gate.syntax.dates import check_date_format, parse_date, parse_duration
from socratic_gate.syntax.formats import FORMATS
from socratic_gate.syntax.globs import check_glob
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.regex import compile_regex
from socratic_gate.syntax.shapes import (
    BOOLEAN,
    COUNT,
    Key,
    Shape,
    choice,
    list_of,
    map_of,
    mistake,
    raw,
    record,
    text,
)

VERSION = 1


def _read_version(node: Node, what: str) -> int:
    if node.value != str(VERSION):
        hint = "a newer policy needs a newer socratic-gate"
        raise mistake(node, f"this socratic-gate reads policies of version {VERSION}, and no other", hint)
    return VERSION


def _check_zone(name: str) -> None:
    from zoneinfo import ZoneInfo, available_timezones

    try:
        if name != "UTC":
            ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise TextError(f'unknown time zone "{name}"', hint=nearest(name, available_timezones())) from None


def _check_branch(name: str) -> None:
    if name.startswith("-") or any(letter in name for letter in " ~^:\\") or not name.isprintable():
        raise TextError(f'"{name}" is not the name of a branch')
    check_glob(name)


def _check_repository(name: str) -> None:
    if "/" not in name:
        raise TextError("a repository is written OWNER/NAME", hint=f'for any owner, write "*/{name}"')
    check_glob(name)


def _read_argv(node: Node, what: str) -> list[str]:
    if (
        not isinstance(node.value, list)
        or not node.value
        or not all(isinstance(word.value, str) for word in node.value)
    ):
        raise mistake(
            node, f"{what} must be a list: the program, then each argument", "no shell is used: [sh, check.sh]"
        )
    return [str(word.value) for word in node.value]


def _check_as_of(name: str) -> None:
    if not all(name.partition(".")):
        raise TextError("`as_of` is written DOMAIN.FIELD")


def _check_url(url: str) -> None:
    if not url.startswith(("http://", "https://")) or "@" in url.split("/")[2]:
        raise TextError("a url starts with http:// or https://, and holds no password", hint="keys go in `key_env`")


def _check_variable(name: str) -> None:
    if not name.isidentifier() or not name.isascii():
        raise TextError("`key_env` is the name of an environment variable, never the key itself")


TEXT = text()
REGEX = text(compile_regex)
GLOBS = list_of(text(check_glob))
DURATION: Shape[float] = Shape(
    lambda node, what: parse_duration(text(parse_duration).read(node, what)), {"type": ["string", "number"]}
)
ARGV = Shape(_read_argv, {"type": "array", "items": TEXT.schema, "minItems": 1})
CONDITION = raw({"$ref": "#/$defs/condition"})
DEFINITION = raw({"anyOf": [CONDITION.schema, {"type": ["array", "number"]}]})

WHY = Key(TEXT, "The reason, shown with every finding.")
SEVERITY = Key(choice(*SEVERITIES), "How a failure is treated. The default is `block`.")
EXISTING = Key(choice("allow", "block"), "With `allow`, a failure that the old version already had does not block.")

ADVISE_WHEN = Key(CONDITION, "Where this holds, a failure is only advice.")
NAMED_VALUES = raw({"type": "object"})

EDIT = {
    "set": Key(TEXT, "A scalar in this file's data, or a key that one of its mappings lacks."),
    "to": Key(TEXT, "With `set`: the new value. The old one's quotes are kept."),
    "replace": Key(TEXT, "Text that knows its place in this file, such as a result of `find_all`, or a list of those."),
    "with": Key(TEXT, "With `replace`: the new text."),
    "prepend": Key(
        TEXT, "Text to add at the start of the file, after any BOM, shebang, `coding:` line or XML declaration."
    ),
    "append": Key(TEXT, "Text to add at the end of the file."),
}
EDIT_FORMS = (("set", "to"), ("replace", "with"), ("prepend",), ("append",))
_EDIT = record(EDIT)
_ONE_FORM = [{"required": list(form), "maxProperties": len(form)} for form in EDIT_FORMS]

_EXAMPLE = {"type": ["string", "number", "boolean", "object"], "additionalProperties": TEXT.schema}
_EXAMPLES = raw({"anyOf": [_EXAMPLE, {"type": "array", "items": _EXAMPLE, "minItems": 1}]})

RULE = {
    "why": WHY,
    "paths": Key(GLOBS, "Globs. The rule is for those files."),
    "for": Key(
        NAMED_VALUES, "Names, each with a list. Each combination of items is a subject, with a finding of its own."
    ),
    "let": Key(NAMED_VALUES, "Names, each with an expression that is worked out when it is first needed."),
    "each": Key(TEXT, "The subject: `commit` (the default), `branch`, `file`, a document type, `push` or `tool`."),
    "when": Key(CONDITION, "The rule applies only if this holds."),
    "require": Key(CONDITION, "What must hold."),
    "forbid": Key(CONDITION, "What must not hold."),
    "severity": SEVERITY,
    "advise_when": ADVISE_WHEN,
    "on_unknown": Key(choice("advise", "block"), "With `advise`, an unknown result is reported but does not block."),
    "existing": EXISTING,
    "history": Key(BOOLEAN, "A file rule is also for each commit of a branch, unless branches are squashed."),
    "message": Key(TEXT, "The first line of a failure. Each `{expression}` is filled in."),
    "redact": Key(
        BOOLEAN, "What it finds is [a secret](trust.md#secrets), and is masked everywhere. It turns on `history`."
    ),
    "fix": Key(TEXT, "Your own advice, in place of computed fixes. Each `{expression}` is filled in."),
    "edit": Key(
        Shape(_EDIT.read, {**_EDIT.schema, "type": "object", "oneOf": _ONE_FORM}),
        "How `socratic-gate fix` mends each item at fault. Its parts are expressions.",
    ),
    "bad": Key(_EXAMPLES, "An [example](testing.md#examples) that must fail the rule, or a list of them."),
    "good": Key(_EXAMPLES, "The same for examples that must pass. Findings show the first."),
}

FIELD = {
    "required": Key(BOOLEAN, "The field must be there, and not empty."),
    "type": Key(choice(*FIELD_TYPES), "What the text is converted to. The default is `text`."),
    "list": Key(BOOLEAN, "A list, or text cut at commas. The other keys then apply to each item."),
    "split": Key(REGEX, "Where to cut a list written as text, in place of commas."),
    "extract": Key(REGEX, "A regular expression whose first group is the value."),
    "from_path": Key(REGEX, "If the field is not written, it is this expression's first group in the file's path."),
    "from_text": Key(REGEX, "The same in the file's text. For a list, each match is an item."),
    "from_status": Key(
        list_of(TEXT), "Phrases, such as `superseded by`. The field lists the documents that are named after them."
    ),
    "synonyms": Key(map_of(TEXT), "Other spellings, each with the value that it stands for."),
    "one_of": Key(list_of(TEXT), "The allowed values."),
    "pattern": Key(REGEX, "A regular expression to be found in the value; anchor it with `^` and `$`."),
    "min_length": Key(COUNT, "The fewest characters allowed. An empty field is a matter for `required`."),
    "max_length": Key(COUNT, "The most characters allowed."),
    "date_format": Key(list_of(text(check_date_format)), "The `strptime` format, or formats, that a date must have."),
    "ignore_case": Key(BOOLEAN, "Compare values, ids and states whatever their letter case."),
    "refers_to": Key(TEXT, "A document type: the value must be the id of one of its documents."),
}

LIFECYCLE = {
    "field": Key(TEXT, "The field that holds the state.", required=True),
    "start": Key(list_of(TEXT), "The states that a new document may have. Without it, any."),
    "moves": Key(map_of(list_of(TEXT, may_be_empty=True)), "For each state, those that it may move to."),
    "frozen": Key(list_of(TEXT, may_be_empty=True), "States in which it cannot be deleted, nor rewritten."),
}

DOCUMENT = {
    "paths": Key(GLOBS, "Globs for the files of this type.", required=True),
    "format": Key(choice(*FORMATS), "How the fields are written. Guessed from each file when absent."),
    "fields": Key(map_of(record(FIELD)), "The declared fields."),
    "id": Key(TEXT, "The field that identifies a document. No two may share its value."),
    "closed": Key(BOOLEAN, "No other fields are allowed, and names must be spelt as declared."),
    "ordered": Key(BOOLEAN, "Fields must stand in the declared order."),
    "sections": Key(list_of(TEXT, may_be_empty=True), "Headings that must be present."),
    "schema": Key(raw({"type": ["string", "object"]}), "A JSON Schema for the fields, or the path of one."),
    "lifecycle": Key(record(LIFECYCLE), "The states of a document and the moves between them."),
    "when": Key(
        CONDITION, "Its checks, apart from `parse`, `unique`, `lifecycle` and `frozen`, apply only where this holds."
    ),
    "why": WHY,
    "severity": SEVERITY,
    "advise_when": ADVISE_WHEN,
    "existing": EXISTING,
}

FILES = Key(GLOBS, "Other files that it runs or imports. They are trusted with it, and taken from the target in CI.")
TIMEOUT = Key(DURATION, "How long it may take, such as `30s`.")

CANON = {
    "file": Key(TEXT, "A JSON file."),
    "sqlite": Key(TEXT, "An SQLite database, which is opened read-only."),
    "mcp": Key(ARGV, "The command that starts a state-canon server."),
    "max_age": Key(DURATION, "Older data is unknown, such as `24h`."),
    "as_of": Key(text(_check_as_of), "DOMAIN.FIELD that holds the data's time. The default is `meta.reconciled_at`."),
    "timeout": TIMEOUT,
    "files": FILES,
}

COMMAND = {
    "run": Key(ARGV, "The program and its arguments.", required=True),
    "files": FILES,
    "timeout": TIMEOUT,
    "ttl": Key(DURATION, "How long a true or false result may be reused for the same files."),
    "pass_files": Key(BOOLEAN, "Add the changed files that the rule covers to its arguments."),
    "output": Key(choice("sarif", "lines"), "How it prints its problems, each of which becomes a finding."),
    "writes": Key(GLOBS, "The files that it generates. It must leave them as the change has them."),
}

JUDGE = {
    "run": Key(ARGV, "A program that reads a chat request as JSON and prints the answer."),
    "url": Key(text(_check_url), "An OpenAI-compatible endpoint, up to `/v1`."),
    "model": Key(TEXT, "The model to ask for."),
    "key_env": Key(text(_check_variable), "The environment variable that holds the key."),
    "timeout": TIMEOUT,
    "files": FILES,
}

WAIVER = {
    "rule": Key(TEXT, "A rule's id, or a glob of ids.", required=True),
    "paths": Key(GLOBS, "Only for these files."),
    "repositories": Key(list_of(text(_check_repository)), "In a floor: only for these `OWNER/NAME`."),
    "reason": Key(TEXT, "Why the rule should not hold here.", required=True),
    "expires": Key(text(parse_date), "The last day on which the waiver holds.", required=True),
}

INVARIANT = {
    "why": WHY,
    "each": Key(TEXT, "The kind of subject. By default, that of the rules which share most of its facts."),
    "when": Key(CONDITION, "The claim is only about changes of which this holds."),
    "require": Key(CONDITION, "What every passing change is claimed to satisfy."),
    "forbid": Key(CONDITION, "What no passing change is claimed to satisfy."),
}

POLICY = {
    "version": Key(Shape(_read_version, {"const": VERSION}), "The version of the policy format: 1."),
    "requires": Key(text(check_form), 'The oldest release that understands this file, such as `">=0.2"`.'),
    "use": Key(raw({}), "Packs: a name, or `name: {setting: value}`."),
    "rules": Key(map_of(record(RULE)), "The rules, by id."),
    "documents": Key(map_of(record(DOCUMENT)), "The document types, by name."),
    "define": Key(map_of(DEFINITION), "Named conditions and values. A name may have parameters, as in `pinned(ref)`."),
    "data": Key(map_of(raw({})), "Named constants, read as `data.NAME`."),
    "severity": Key(map_of(choice(*SEVERITIES, "off")), "A severity, or `off`, for a rule id or a glob of ids."),
    "invariants": Key(map_of(record(INVARIANT)), "Claims about every passing change, for `prove`."),
    "waivers": Key(list_of(record(WAIVER), may_be_empty=True), "Failures that are excused, for a reason and a time."),
    "canon": Key(map_of(record(CANON)), "Sources of the recorded state of the world, by name."),
    "commands": Key(map_of(record(COMMAND)), "Programs for `command(name)`, by name."),
    "plugins": Key(list_of(TEXT), "Python files that register predicates."),
    "judge": Key(record(JUDGE), "The model behind `judge(question)`."),
    "target": Key(list_of(text(_check_branch)), "The branch that work merges into, or a list of names and globs."),
    "merge": Key(choice("squash", "merge", "rebase"), "`squash` if branches are squashed when they merge."),
    "signers": Key(TEXT, "An SSH allowed-signers file, for `commit.signed`."),
    "ignore_policies": Key(
        list_of(text(check_glob), may_be_empty=True),
        "Globs of folders in which no [folder's policy](teams.md) counts. The default is vendored code, fixtures, "
        "test data and examples.",
    ),
    "timezone": Key(text(_check_zone), "The time zone of `now` and `today`. The default is UTC."),
}
