"""Where the branches of the receiving side stand. They are found among branches, whatever tags there are."""

from __future__ import annotations

import os
from collections.abc import Sequence

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.objects import DAMAGED
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.structs import Struct
from socratic_gate.syntax.globs import compile_globs

USUAL_DEFAULTS = ("main", "master")


class Target(Struct):
    name: str
    oid: str
    # Whether it is this clone's own branch, for want of a remote's.
    is_local: bool = False


def is_glob(pattern: str) -> bool:
    return pattern.startswith("!") or any(letter in pattern for letter in "*?[{")


def short_name(ref: str) -> str:
    """A branch's name without `refs/heads/` or its remote."""
    if ref.startswith("refs/remotes/"):
        return ref.split("/", 3)[-1]
    return ref.removeprefix("refs/heads/")


def list_refs(git: Git, patterns: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Each ref with its object and, if it is symbolic, the ref that it stands for."""
    listed = git.run("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *patterns)
    return {ref: (oid, link) for ref, oid, link in (row.split(" ") for row in to_text(listed).split("\n")[:-1])}


class Branches:
    """What a clone knows of its remote's branches. The remote's copy comes first: that is what a push is judged by."""

    def __init__(self, git: Git, remote: str = "origin") -> None:
        self.git = git
        # A push to a fork, or to a URL, is still work for origin's target.
        self.remotes = [each for each in dict.fromkeys((remote, "origin")) if not set(each) & set(":*?[\\")]

    def default(self) -> Target | None:
        return self._first(None)

    def named(self, name: str) -> Target | None:
        return self._first(name)

    def matching(self, globs: Sequence[str]) -> list[Target]:
        wanted = compile_globs(tuple(globs))
        places = [f"refs/remotes/{remote}/" for remote in self.remotes] + ["refs/heads/"]
        found = list_refs(self.git, [place + root for place in places for root in wanted.roots])
        for place in places:
            named = {
                ref.removeprefix(place): oid for ref, (oid, link) in found.items() if ref.startswith(place) and not link
            }
            if targets := [Target(name, named[name], place == "refs/heads/") for name in named if wanted.match(name)]:
                return targets
        return []

    def _first(self, name: str | None) -> Target | None:
        found = list_refs(self.git, _candidates(name, [*self.remotes, "*"]))
        holders = {ref.split("/")[2] for ref in found if ref.startswith("refs/remotes/")}
        # The only remote that has the target stands in for origin, whatever it is called.
        for ref in _candidates(name, [*self.remotes, *holders] if len(holders) == 1 else self.remotes):
            oid, link = found.get(ref, ("", ""))
            # A remote's HEAD that is no link is a branch that someone gave that name.
            if oid and (link or not ref.endswith("/HEAD")):
                return Target(short_name(link or ref), oid, (link or ref).startswith("refs/heads/"))
            # Git leaves out a ref that it cannot read. origin/HEAD often outlives its branch, which is harmless.
            if not ref.endswith("/HEAD") and os.path.isfile(os.path.join(self.git.common_dir, ref)):
                raise GateError(f"git cannot read the target branch {ref}", DAMAGED)
        return None


def _candidates(named: str | None, remotes: Sequence[str]) -> list[str]:
    refs = [] if named else [f"refs/remotes/{remote}/HEAD" for remote in remotes]
    for name in [named] if named else USUAL_DEFAULTS:
        refs += [f"refs/remotes/{remote}/{name}" for remote in remotes]
        refs += [f"refs/heads/{name}", f"refs/remotes/{name}", name]
    return [ref for ref in refs if ref.startswith("refs/")]


def refuse_ambiguous(git: Git, revision: str) -> None:
    """Git prefers a tag to a branch of the same name, and anyone who can push can make a tag."""
    name = revision.replace("^", "~").replace("@{", "~").partition("~")[0]
    if name in ("HEAD", "@", "") or ":" in name or set(name) & set("*?[\\") or name.startswith("-"):
        return
    exact = [place + name for place in ("", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/")]
    exact = [ref for ref in (*exact, f"refs/remotes/{name}/HEAD") if ref.startswith("refs/")]
    found = list_refs(git, [*exact, f"refs/remotes/*/{name}"])
    if name in found:
        return
    meant = [ref for ref in exact if ref in found]
    if f"refs/tags/{name}" in found:
        # A checkout in CI has no branches of its own, so there the tag would be all that git finds.
        meant += [ref for ref in found if ref.startswith("refs/remotes/") and short_name(ref) == name]
    if len(meant) > 1 and len({git.line("rev-parse", "--verify", "--quiet", f"{ref}^{{}}") for ref in meant}) > 1:
        raise GateError(
            f'"{name}" is ambiguous: it could be {" or ".join(meant)}', "write the one that you mean in full"
        )
