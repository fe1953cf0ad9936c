"""Policy tests, as they are written."""

from __future__ import annotations

from collections.abc import Collection

from socratic_gate.errors import nearest
from socratic_gate.gate.results import OUTCOMES
from socratic_gate.policy.examples import is_from_root
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.load.keys import TEXT
from socratic_gate.syntax.dates import parse_timestamp
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.shapes import (
    BOOLEAN,
    Key,
    KeyValues,
    Shape,
    choice,
    key_mistake,
    list_of,
    map_of,
    mistake,
    raw,
    record,
    text,
)


def _read_content(node: Node, what: str) -> str | None:
    if not isinstance(node.value, str):
        raise mistake(node, f"{what} must be the file's text, or null to delete it", "start a block of text with |")
    return None if node.is_null else node.value


_CONTENT = Shape(_read_content, {"type": ["string", "null"]})
_WORDS = list_of(TEXT, may_be_empty=True)

PULL_REQUEST = {
    "title": Key(TEXT, "Its title."),
    "body": Key(_CONTENT, "Its description."),
    "labels": Key(_WORDS, "Its labels."),
    "author": Key(TEXT, "Who opened it."),
    "draft": Key(BOOLEAN, "Whether it is a draft."),
    "from_fork": Key(BOOLEAN, "Whether it is from a fork."),
    "approvers": Key(_WORDS, "Who approved it."),
    "teams": Key(map_of(_WORDS), "The members of each `org/team`."),
}
PUSH = {
    "ref": Key(TEXT, "The full name of the ref. By default, the branch's."),
    **{name: Key(BOOLEAN, "False by default.") for name in ("is_new", "is_force", "is_delete")},
}
TEST = {
    "name": Key(TEXT, "What the test shows.", required=True),
    "before": Key(map_of(_CONTENT), "The files on the target, by path."),
    "after": Key(map_of(_CONTENT), "Only what changes: new text, or null to delete."),
    "message": Key(_CONTENT, "The commit message. Without it, rules that read it are deferred."),
    "expect": Key(map_of(choice(*OUTCOMES)), "The outcome of each rule that the test is about.", required=True),
    "branch": Key(TEXT, "The branch's name. The default is `work`."),
    "author": Key(TEXT, "The default is `Author <author@example.com>`."),
    "merge": Key(BOOLEAN, "Whether the commit is a merge."),
    "signed": Key(BOOLEAN, "Whether the commit has a good signature."),
    "signer": Key(TEXT, "The address of the key that signed it. With `signed`, the default is the author's."),
    "gate": Key(choice("write", "commit", "push", "ci"), "The value of `gate`. The default is `ci`."),
    "pr": Key(record(PULL_REQUEST), "The pull request. Without it, rules that need one are deferred."),
    "push": Key(record(PUSH), "The pushed ref, for `each: push` rules."),
    "tool": Key(TEXT, "A shell line, for `each: tool` rules."),
    "canon": Key(raw({"type": "object"}), "Canon, as a state-canon JSON file holds it; or one such for each source."),
    "commands": Key(map_of(BOOLEAN), "What each command answers. None is run, so any other is unknown."),
    "now": Key(text(parse_timestamp), "The time of the check."),
    "settings": Key(raw({"type": "object"}), "In a pack's own tests: its settings."),
}


def read_tests(file: PolicyFile, rules: Collection[str], pack: str = "") -> list[KeyValues]:
    with file.blamed():
        root = file.read(is_policy=False) or Node("", 1, 1)
        if not isinstance(root.value, list) or not root.value:
            raise mistake(root, "a test file is a list of one or more tests", "start each with `- name:`")
        tests: list[KeyValues] = [record(TEST).read(item, "a test") for item in root.value]
        for test in tests:
            if pack:
                _name_in_full(test, rules, pack)
            _check(test, rules, bool(pack))
            test["at"] = file.at(test.node)
        return tests


def _name_in_full(test: KeyValues, rules: Collection[str], pack: str) -> None:
    """A shared pack does not know the name that it will be given, so its tests may leave that out, or use another."""

    def in_full(name: str) -> str:
        spellings = (name, f"{pack}.{name}", f"{pack}.{name.partition('.')[2]}")
        return next((each for each in spellings if each in rules), name)

    test["expect"] = {in_full(name): outcome for name, outcome in test["expect"].items()}
    test["commands"] = {f"{pack}.{name}": answer for name, answer in test.get("commands", {}).items()}


def _check(test: KeyValues, rules: Collection[str], of_pack: bool) -> None:
    if not test["expect"]:
        raise key_mistake(test.node, "expect", "this test expects nothing, so it cannot fail")
    for name in test["expect"]:
        if name not in rules:
            raise key_mistake(test.at("expect"), name, f'there is no rule "{name}"', nearest(name, rules))
    if "settings" in test and not of_pack:
        raise key_mistake(test.node, "settings", "`settings` is only for a pack's own tests")
    if "canon" in test and not isinstance(test["canon"].value, dict):
        raise mistake(test["canon"], "`canon` must be a mapping of domains to lists of records")
    for side in ("before", "after"):
        for path, content in test.get(side, {}).items():
            if not is_from_root(path):
                raise key_mistake(test.at(side), path, f'"{path}" is not a path from the repository root')
            if content is None and side == "after" and path not in test.get("before", {}):
                message = f"{path} cannot be deleted: it is not in `before`"
                raise key_mistake(test.at(side), path, message, 'an empty file is ""')
