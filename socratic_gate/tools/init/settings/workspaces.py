"""The packages of a monorepo."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from socratic_gate.syntax.globs import compile_globs
from socratic_gate.tools.init.survey import Survey, Unreadable, at, data_in, is_glob, texts

# The file that declares a workspace, the keys of its table and of its members there, and each member's manifest.
_KINDS = (
    ("pnpm-workspace.yaml", (), "packages", "package.json"),
    ("package.json", (), "workspaces", "package.json"),
    ("package.json", ("workspaces",), "packages", "package.json"),
    ("lerna.json", (), "packages", "package.json"),
    ("Cargo.toml", ("workspace",), "members", "Cargo.toml"),
    ("pyproject.toml", ("tool", "uv", "workspace"), "members", "pyproject.toml"),
)


class Monorepo(NamedTuple):
    source: str
    manifest: str
    # The members' folders.
    members: list[str]


def find_workspaces(survey: Survey, problems: list[str]) -> list[Monorepo]:
    found: dict[str, Monorepo] = {}
    for source, keys, key, manifest in _KINDS:
        try:
            table = at(data_in(survey, source), *keys)
        except Unreadable as problem:
            problems.append(str(problem))
            continue
        patterns = [*texts(at(table, key)), *(f"!{pattern}" for pattern in texts(at(table, "exclude")))]
        if members := _members(survey, patterns, manifest):
            found.setdefault(manifest, Monorepo(source, manifest, members))
    if members := _members(
        survey, re.findall(r"(?m)^\s*(?:use\s+)?(\./\S+)\s*$", survey.text("go.work") or ""), "go.mod"
    ):
        found["go.mod"] = Monorepo("go.work", "go.mod", members)
    return list(found.values())


def _members(survey: Survey, patterns: list[str], manifest: str) -> list[str]:
    globs = [re.sub(r"^(!?)\./", r"\1", pattern).rstrip("/") + f"/{manifest}" for pattern in patterns]
    globs = list(filter(is_glob, globs))
    if all(glob.startswith("!") for glob in globs):
        return []
    is_member = compile_globs(tuple(globs), exact=True).match
    return sorted(posixpath.dirname(path) for path in survey.files if is_member(path) and not survey.is_borrowed(path))


def npm_packages(survey: Survey, workspaces: list[Monorepo]) -> Iterator[tuple[str, dict[str, object]]]:
    """Each member's folder and manifest."""
    for workspace in workspaces:
        for folder in workspace.members if workspace.manifest == "package.json" else ():
            with suppress(Unreadable):
                yield folder, data_in(survey, f"{folder}/package.json")
