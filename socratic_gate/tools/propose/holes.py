"""The ways round a draft rule that can be seen without trying an edit."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from socratic_gate.evidence.files import File
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.terms import Call, constant_texts
from socratic_gate.language.trees import terms_in
from socratic_gate.policy.model import Rule

# Those of Python, and the commonest of the other languages that have outlines.
_STANDARD = {*sys.stdlib_module_names, "process", "console", "fs", "child_process", "fmt", "log", "exec", "std"}
_MOST_FILES = 100


def _texts_given(rule: Rule, functions: Sequence[str], start: int = 0) -> Iterator[list[str]]:
    for term in terms_in(rule.tree):
        if isinstance(term, Call) and term.name in functions:
            yield constant_texts(term.arguments[start:]) or []


def unfollowed_imports(rule: Rule, files: Iterable[File]) -> Iterator[str]:
    """`files` are some that the rule covers."""
    patterns = dict.fromkeys(text for texts in _texts_given(rule, ["find_code"], 1) for text in texts)
    sample = list(islice(files, _MOST_FILES)) if patterns else []
    for pattern in patterns:
        found = re.match(r"(?:@|new )?(([A-Za-z_]\w*)(?:(?:\.|::)\w+)*)", pattern)
        if not found:
            continue
        name, first = found[1].replace("::", "."), found[2]
        if (name != first and first in _STANDARD) or any(_imports(file, first) for file in sample):
            yield (
                f"the pattern `{pattern}` misses `{first}` under an alias or another form of import; write "
                f'`for: {{n: file.code.names}}` and `is_under(n.name, "{name}")`, or ask `file.code.calls`'
            )


def _imports(file: File, name: str) -> bool:
    with suppress(Unknown):
        if name in file.text:
            code = file.code.file
            return any(name in code.language.bound_by(each) for each in code.imports)
    return False


def unguarded_deletions(rule: Rule, rules: Sequence[Rule]) -> Iterator[str]:
    """A rule that demands something of a file by its name is met by deleting the file."""
    if rule.each != "file" or rule.for_deleted or rule.loops or rule.requirement.op == "not":
        return
    guarded = {path for each in rules for paths in _texts_given(each, ["deleted", "exists"]) for path in paths}
    for path in rule.paths:
        if not re.search(r"[*?\[{!]", path) and path not in guarded:
            yield f"it passes if {path} is deleted or moved; add a rule `{{require: 'exists(\"{path}\")'}}`"
