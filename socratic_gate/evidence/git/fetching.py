"""Completing a CI checkout, which as a rule holds one commit and no target."""

from __future__ import annotations

from collections.abc import Sequence

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.history import SHALLOW, list_refs, resolve
from socratic_gate.evidence.git.repository import Git, to_text


class CheckoutRemote:
    def __init__(self, git: Git) -> None:
        self.git = git
        names = to_text(git.run("remote")).split()
        self.name = "origin" if "origin" in names else next(iter(names), None)
        self._complaint = "this clone has no remote"
        self._fetched: dict[str, bool] = {}

    def fetch(self, wanted: Sequence[str]) -> bool:
        """Fetch ids or refspecs with all their history."""
        git = self.git
        if self.name is None:
            return False
        options = ["--quiet", "--no-tags", "--no-recurse-submodules"]
        if git.is_shallow:
            options.append("--unshallow")
        status, _, self._complaint = git.attempt("fetch", *options, self.name, *wanted)
        git.close()
        git.is_shallow = git.line("rev-parse", "--is-shallow-repository") == "true"
        return status == 0

    def require(self, oids: Sequence[str], refs: Sequence[str | None] = ()) -> None:
        """Have these commits, by id or else through refs that hold them."""
        missing = [oid for oid in oids if not resolve(self.git, oid)]
        if (missing or self.git.is_shallow) and not self.fetch(oids):
            for ref in filter(None, refs):
                self.fetch([ref])
        for oid in missing:
            if not resolve(self.git, oid):
                raise GateError(
                    f"this clone lacks the commit {oid[:12]}, and cannot fetch it: {self._complaint}", SHALLOW
                )

    def tip(self, branch: str) -> str | None:
        """Where a branch stands; None if there is no such branch. Not being able to tell is an error."""
        tracking, local = f"refs/remotes/{self.name}/{branch}", f"refs/heads/{branch}"
        if self.git.ask("check-ref-format", tracking) is None:
            return None
        if branch not in self._fetched:
            self._fetched[branch] = self.fetch([f"+{local}:{tracking}"])
        found = list_refs(self.git, [tracking, local])
        tip = next((found[ref][0] for ref in (tracking, local) if ref in found), None)
        if tip is None and self.name:
            status, _, complaint = self.git.attempt("ls-remote", "--exit-code", self.name, local)
            if status != 2:
                raise GateError(f"this clone lacks the branch {branch}, and cannot fetch it: {complaint}", SHALLOW)
        return tip

    def has_fetched(self, branch: str) -> bool:
        return self._fetched.get(branch, False)
