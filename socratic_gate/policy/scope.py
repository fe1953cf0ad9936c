"""What a leaf can see while it is evaluated."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from socratic_gate.evidence.changes import Change, change_of
from socratic_gate.evidence.clock import Moment
from socratic_gate.evidence.commits import Commit
from socratic_gate.evidence.facts import lazy
from socratic_gate.evidence.files import File
from socratic_gate.evidence.history import Branch
from socratic_gate.evidence.library import Library, Shelf

if TYPE_CHECKING:
    from datetime import datetime

    from socratic_gate.policy.model import Policy


class World:
    """The evidence that is the same for every subject of one check."""

    def __init__(self, policy: Policy, library: Library, branch: Branch, gate: str, when: datetime | None) -> None:
        self.policy = policy
        self.library = library
        self.branch = branch
        self.gate = gate
        self.when = when
        # For whatever a leaf works out once and other subjects can share.
        self.memo: dict[Any, Any] = {}

    @lazy
    def now(self) -> Moment:
        return Moment(self.when, self.policy.timezone)


class Scope:
    """One subject: a change, narrowed to a file or a commit, with the variables of enclosing quantifiers."""

    __slots__ = ("_change", "doubted", "own_commit", "own_file", "variables", "world")

    def __init__(
        self, world: World, change: Change | None, file: File | None = None, commit: Commit | None = None
    ) -> None:
        self.world = world
        self._change = change
        self.own_file = file
        self.own_commit = commit
        self.variables: dict[str, Any] = {}
        # Set when the leaf being evaluated has drawn on opinion.
        self.doubted = False

    def bind(self, name: str, value: Any) -> Scope:
        inner = Scope(self.world, self._change, self.own_file, self.own_commit)
        inner.variables = {**self.variables, name: value}
        return inner

    @property
    def change(self) -> Change:
        """A stored commit's files are worked out only if some rule asks about them."""
        if self._change is None:
            world, commit = self.world, self.commit
            if world.memo.get("commit") is not commit:
                world.memo.update(commit=commit, change=change_of(world.library, world.branch, commit))
            self._change = world.memo["change"]
        return self._change

    @property
    def file(self) -> File:
        assert self.own_file is not None, "the loader allows `file` only in file and document rules"
        return self.own_file

    @property
    def commit(self) -> Commit:
        if self.own_commit:
            return self.own_commit
        branch = self.world.branch
        return branch.last_to_touch(self.own_file.path) if self.own_file else branch.last

    def shelf(self, type: str) -> Shelf:
        library = self.world.library
        return library.shelf(library.types[type], self.change.head)
