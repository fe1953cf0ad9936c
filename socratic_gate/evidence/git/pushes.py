"""One ref of a push."""

from __future__ import annotations

from socratic_gate.evidence.facts import Facts, Flag, RefName, fact
from socratic_gate.evidence.git.history import is_ancestor, resolve
from socratic_gate.evidence.git.repository import Git
from socratic_gate.structs import lazy


class Push(Facts):
    """`old` and `new` are object ids; an empty or all-zero one means that the ref is made or deleted."""

    def __init__(self, git: Git, ref: str, old: str | None, new: str | None, forced: bool | None = None) -> None:
        self.git = git
        self.name = ref
        self.old = old if old and old.strip("0") else None
        self.new = new if new and new.strip("0") else None
        self._forced = forced

    def label(self) -> str:
        return self.name

    @property
    def branch(self) -> str | None:
        return self.name.removeprefix("refs/heads/") if self.name.startswith("refs/heads/") else None

    @lazy
    def old_commit(self) -> str | None:
        """None also if this clone has never seen what the remote has."""
        return self.old and resolve(self.git, self.old)

    @fact("text", "The full name of the ref, such as `refs/heads/main` or `refs/tags/v1`.")
    def ref(self) -> str:
        return RefName(self.name)

    @fact(
        "boolean",
        "Whether the push makes the ref.",
        flag=Flag("of a new ref", ("push to a ref that exists", "push to a new ref")),
    )
    def is_new(self) -> bool:
        return self.old is None and self.new is not None

    @fact(
        "boolean",
        "Whether the push deletes the ref.",
        flag=Flag("a deletion", ("do not delete this ref", "delete this ref")),
    )
    def is_delete(self) -> bool:
        return self.new is None

    @fact(
        "boolean",
        "Whether the push drops commits from a branch, or moves a tag.",
        flag=Flag("forced", ("push without --force, on top of what is there", "force the push")),
    )
    def is_force(self) -> bool:
        if self.old is None or self.new is None or self.old == self.new:
            return False
        if self._forced is not None:
            return self._forced
        if self.name.startswith("refs/tags/") or self.old_commit is None:
            return True
        return not is_ancestor(self.git, self.old_commit, self.new)
