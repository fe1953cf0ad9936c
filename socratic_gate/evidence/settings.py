"""The parts of a policy that say how evidence is found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypedDict

from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.logic.tree import TreeNode
from socratic_gate.structs import Struct, lazy

# The only key of a schema that was gathered, with the files that it refers to, when the policy was loaded.
BUNDLED = "(bundled)"

# A command, a canon source, the plugins or the judge. Trust is recorded for exactly these keys and values.
# As a class, it would have the text of each type compiled at every commit.
ProgramSpec = TypedDict(  # noqa: UP013
    "ProgramSpec",
    {
        "run": list[str],
        "files": list[str],
        "timeout": float,
        "ttl": float,
        "pass_files": bool,
        "output": str,
        "writes": list[str],
        "kind": str,
        "paths": list[str],
        "max_age": float,
        "as_of": str,
        "url": str,
        "model": str,
        "key_env": str,
    },
    total=False,
)


class Settings(Struct, kw_only=True):
    timezone: str = "UTC"
    merge: str = ""
    # For a floor: the `merge` of the repository that it judges.
    repository_merge: str = ""
    # The text of the allowed-signers file.
    signers: str | None = None
    constants: Mapping[str, object] = {}
    # Only the trees that are evaluated by name; others were copied into the rules that use them.
    trees: Mapping[str, TreeNode] = {}
    canon: Mapping[str, ProgramSpec] = {}
    commands: Mapping[str, ProgramSpec] = {}
    # Empty if the policy names none.
    judge: ProgramSpec = {}
    plugins: Sequence[str] = ()

    @property
    def squashes(self) -> bool:
        return self.merge == "squash"

    @property
    def lands_title(self) -> bool:
        """Whether the pull request's title lands, in place of the messages of its commits."""
        return (self.merge or self.repository_merge) == "squash"

    def answers_by_file(self, command: str) -> bool:
        """Whether one run of a command can give each file an answer of its own."""
        spec = self.commands[command]
        return spec.get("pass_files", False) or "output" in spec or "writes" in spec

    @lazy
    def programs(self) -> dict[str, ProgramSpec]:
        """Every part that needs trust, by what messages call it."""
        programs = {f"the command {name}": spec for name, spec in self.commands.items()}
        programs |= {f"canon {name}": spec for name, spec in self.canon.items() if "run" in spec}
        if self.plugins:
            programs["the plugins"] = {"paths": list(self.plugins)}
        if self.judge:
            programs["the judge"] = self.judge
        return programs


class PolicyOrigin(Struct):
    """Where a policy was read from: as the report names it, as a sentence does, and its files if git holds them."""

    name: str
    place: str = ""
    snapshot: Snapshot | None = None
    # In CI, the target's programs run without a record of trust.
    is_trusted: bool = False
    # The files that were loaded.
    paths: Sequence[str] = ()
    # For a floor: the files that its schemas are taken from, whatever the change holds.
    schemas: Snapshot | None = None
    # For a floor: its name, and that of the repository, if a waiver asks for it and it is known.
    floor: str = ""
    repository: str = ""
