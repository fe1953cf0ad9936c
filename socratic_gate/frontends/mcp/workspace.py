"""The one repository that a server answers for, in any worktree, and the bounds of what a tool may name in it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from copy import copy
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.repository import Git
from socratic_gate.frontends.agents.edits import are_one_repository, locate, root_of
from socratic_gate.frontends.mcp.brief import brief_report
from socratic_gate.frontends.warm import warm_gate
from socratic_gate.gate.check import MODES
from socratic_gate.gate.results import Report
from socratic_gate.gate.runs import Options
from socratic_gate.gate.writes import WriteGate

if TYPE_CHECKING:
    from socratic_gate.evidence.canon.sources import Canon


class ServedWorkspace:
    """The repository is opened by the first call that needs it, so a server can start outside one."""

    def __init__(self, options: Options, is_brief: bool = False) -> None:
        self.options = options
        self.is_brief = is_brief
        self._checkout: str | None = None
        # These two are shared with every copy that `within` makes.
        self._turn = Lock()
        self._last: list[WriteGate] = []

    def within(self, checkout: str | None) -> ServedWorkspace:
        """For one call by an agent that has moved to another worktree, where its servers do not follow."""
        moved = copy(self)
        moved._checkout = checkout
        return moved

    def shown(self, report: Report) -> dict[str, object]:
        return brief_report(report) if self.is_brief else report.to_dict()

    @contextmanager
    def git(self, path: str | None = None) -> Iterator[Git]:
        """Calls come from several threads, and take turns. No process outlives a call, to hold a pack open.

        A path that lies in another worktree of the repository is answered for there.
        """
        with self._turn, Git() as home:
            top = self._worktree(home, path) if home.has_worktree else home.top
            if top == home.top:
                yield home
                return
            with Git(top) as git:
                yield git

    def _worktree(self, home: Git, path: str | None) -> str:
        top = home.top
        if self._checkout:
            found = _worktree_at(home, os.path.join(top, self._checkout), must_exist=True)
            if found is None:
                hint = f"this server answers only for {top} and its worktrees"
                raise GateError(f"{self._checkout} is no worktree of this repository", hint)
            top = found
        return (path and _worktree_at(home, os.path.join(top, path))) or top

    @contextmanager
    def write_gate(self, path: str | None = None) -> Iterator[WriteGate]:
        with self.git(path) as git:
            # A call that fails leaves nothing for the next.
            last = self._last.pop() if self._last else None
            write_gate = warm_gate(WriteGate, git, self.options, last)
            yield write_gate
            self._last.append(write_gate)

    @contextmanager
    def canon(self) -> Iterator[Canon]:
        with self.write_gate() as write_gate:
            run = write_gate.run(partial(write_gate.submission, files={}, renames={}))
            with closing(run.loaded_parts[-1].shared) as shared:
                yield shared.outside.canon


def _worktree_at(home: Git, path: str, must_exist: bool = False) -> str | None:
    if "\0" in path or (must_exist and not os.path.isdir(path)):
        return None
    root = root_of(os.path.realpath(path))
    return root if root and are_one_repository(home.top, root) else None


def path_within(git: Git, path: str, follow: bool = True) -> str:
    """A path that is absolute or from the root, as git names it once `..` and links are resolved."""
    if not path.strip("./"):
        raise GateError(f'"{path}" names no file')
    root, name = locate(path, git.top, follow) or (None, "")
    if root != git.top:
        raise GateError(f"{path} is outside this repository", f"this server answers only for {git.top}")
    return name


def checked_mode(mode: str) -> str:
    if mode not in MODES and ".." not in mode:
        raise GateError(f'"{mode}" is no mode', f"give {', '.join(MODES)} or a range such as main..HEAD")
    return checked_revisions(mode)


def checked_revisions(text: str) -> str:
    """Git would read a revision that starts with a dash as an option."""
    start, _, end = text.replace("...", "..", 1).partition("..")
    if start.startswith("-") or end.startswith("-") or "\0" in text:
        raise GateError(f"{text!a} is not a revision", "none starts with a dash or holds a NUL")
    return text
