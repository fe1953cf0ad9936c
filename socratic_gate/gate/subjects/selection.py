"""The files and rules that a person names, to narrow a check."""

from __future__ import annotations

import os
from collections.abc import Sequence

from socratic_gate.errors import GateError, nearest
from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.git.repository import Git
from socratic_gate.policy.model import BUILT_IN_RULES, Policy, Rule
from socratic_gate.syntax.globs import check_glob, compile_globs


def path_in_repository(git: Git, given: str) -> str:
    """A path from the current folder, as one from the root. The root itself is empty."""
    if not given:
        raise GateError("a path cannot be empty", "write . for the current folder")
    folder, name = os.path.split(os.path.abspath(given))
    # A link is a file of its own, so the last part is followed only if it leads into the repository from outside.
    for real in (os.path.join(os.path.realpath(folder), name), os.path.realpath(given)):
        if os.path.join(real, "").startswith(os.path.join(git.top, "")):
            return real[len(git.top) :].replace(os.sep, "/").strip("/")
    raise GateError(f"{given} is outside the repository")


def require_paths(change: Change, paths: Sequence[str]) -> None:
    """A misspelt path would otherwise check nothing, and pass."""
    for path in paths:
        if not change.head.exists(path) and not change.base.exists(path):
            is_on_disk = os.path.lexists(os.path.join(change.head.objects.git.top, path))
            hint = "it is ignored, empty or not tracked" if is_on_disk else "paths start from the current folder"
            raise GateError(f"no file matches {path or '.'}", hint)


def ids_matching(policy: Policy, pattern: str) -> list[str]:
    ids = [rule.id for rule in policy.all_rules]
    if pattern in ids:
        return [pattern]
    check_glob(pattern)
    return list(filter(compile_globs((pattern,), exact=True).match, ids))


def rules_named(policy: Policy, patterns: Sequence[str]) -> list[Rule]:
    """The rules with these ids or globs, in the policy's order."""
    ids, active = [rule.id for rule in policy.all_rules], {rule.id for rule in policy.rules}
    chosen: set[str] = set()
    for pattern in patterns:
        found = ids_matching(policy, pattern)
        if not found and pattern in BUILT_IN_RULES:
            # It is among the rules only where the change edits the policy.
            continue
        if not found:
            raise GateError(f'no rule is called "{pattern}"', nearest(pattern, ids))
        if active.isdisjoint(found):
            raise GateError(f'"{pattern}" is switched off', "give it another severity in the policy")
        chosen.update(found)
    return [rule for rule in policy.rules if rule.id in chosen]


def path_in(git: Git, path: str, start: str = ".") -> str:
    """A path as given from the folder `start`, made relative to the repository root."""
    folder, name = os.path.split(os.path.abspath(os.path.join(start, path)))
    real = os.path.join(os.path.realpath(folder), name)
    if not real.startswith(os.path.join(git.top, "")):
        raise GateError(f"{path} is outside the repository")
    return os.path.relpath(real, git.top).replace(os.sep, "/")
