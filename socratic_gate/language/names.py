"""The names and objects of the expression language."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from socratic_gate.evidence.clock import Moment
from socratic_gate.evidence.facts import CodeBlock, Excerpt, Fact, Facts, Flag, Heading, Link, Region, Requirement, fact
from socratic_gate.evidence.files import File
from socratic_gate.evidence.forge.pull_requests import PullRequest
from socratic_gate.evidence.git.commits import Commit, Person
from socratic_gate.evidence.git.history import Branch
from socratic_gate.evidence.git.pushes import Push
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.tools import Tool
from socratic_gate.language.terms import Member, Name, Term
from socratic_gate.reads import Reads
from socratic_gate.structs import Struct

_OLD_MANIFESTS = Reads(old_version=True, change=True, changed_files=True)


class Listed(Protocol):
    """An entry of a manifest, which can be held against the old version."""

    table: str
    versions: str

    def old_versions(self) -> str: ...
    def is_new(self) -> bool: ...
    def goes_down(self) -> bool: ...


class Dependency(Excerpt):
    """What `dependencies` gives."""

    entry: Listed

    @fact("text", "The package's real name, even under an alias. The dependency itself can be used as text too.")
    def text(self) -> Excerpt:
        return self

    @fact("text", "The table that lists it, such as `devDependencies` or `project.dependencies`.")
    def table(self) -> str:
        return self.entry.table

    @fact("text", "The versions that it allows, such as `^1.2`; empty if it names none.")
    def versions(self) -> str:
        return self.entry.versions

    @fact("text", "The versions that the entry which it replaces allowed; empty if it replaces none.", _OLD_MANIFESTS)
    def old_versions(self) -> str:
        return self.entry.old_versions()

    @fact(
        "boolean",
        "Whether the change adds it, other than by moving it from another table or file.",
        _OLD_MANIFESTS,
        Flag("new to this manifest", ("take the dependency out", "add the dependency")),
    )
    def is_new(self) -> bool:
        return self.entry.is_new()

    @fact(
        "boolean",
        "Whether its lower bound falls, or it is capped below the old one.",
        _OLD_MANIFESTS,
        Flag("at a lower version than before", ("ask for the old version again", "ask for a lower version")),
    )
    def goes_down(self) -> bool:
        return self.entry.goes_down()


OBJECTS: dict[str, type[Facts]] = {
    "commit": Commit,
    "person": Person,
    "file": File,
    "line": Excerpt,
    "heading": Heading,
    "code block": CodeBlock,
    "link": Link,
    "region": Region,
    "branch": Branch,
    "moment": Moment,
    "push": Push,
    "pr": PullRequest,
    "tool": Tool,
    "requirement": Requirement,
    "dependency": Dependency,
}


class Meaning(Struct):
    fact: Fact
    get: Callable[[Scope], object]
    # The one kind of subject that has this name, if not all do.
    only: str = ""
    # What a sentence calls it.
    noun: str = ""


# No variable or definition can be called by one of these.
KEYWORDS = ("data", "true", "false")

NAMES = {
    "commit": Meaning(
        Fact(
            "commit",
            "The commit. In a file or document rule, the last one to change the file; in a branch rule, its last.",
            Reads(commit=True),
        ),
        lambda scope: scope.commit,
        noun="the commit",
    ),
    "files": Meaning(
        Fact("list of file", "Every changed file.", Reads(change=True, changed_files=True)),
        lambda scope: scope.change.files,
    ),
    "branch": Meaning(
        Fact("branch", "The branch that the change is on."), lambda scope: scope.shared.branch, noun="the branch"
    ),
    "file": Meaning(Fact("file", "The changed file."), lambda scope: scope.own_file, "file", "the file"),
    "doc": Meaning(Fact("document", "The file's fields.", Reads(fields=True)), lambda scope: scope.file.doc, "file"),
    "old": Meaning(
        Fact("document", "The fields that it has on the target.", Reads(old_fields=True, old_version=True)),
        lambda scope: scope.file.old,
        "file",
    ),
    "push": Meaning(Fact("push", "The pushed ref."), lambda scope: scope.shared.trigger.push, "push", "the push"),
    "tool": Meaning(
        Fact("tool", "One simple command that an agent is about to run."),
        lambda scope: scope.tool,
        "tool",
        "the command",
    ),
    "pr": Meaning(
        Fact("pr", "The pull request. Pending outside CI.", Reads(pr=True)),
        lambda scope: scope.shared.pr,
        noun="the pull request",
    ),
    "gate": Meaning(
        Fact("text", "`write`, `commit`, `push` or `ci`.", Reads(gate=True)), lambda scope: scope.shared.gate
    ),
    "today": Meaning(
        Fact("date", "The date in the policy's time zone.", Reads(clock=True)),
        lambda scope: scope.shared.now.when.date(),
    ),
    "now": Meaning(
        Fact("moment", "The time in the policy's time zone.", Reads(clock=True)), lambda scope: scope.shared.now
    ),
}


def flag_of(term: Term) -> Flag | None:
    """The words for a term such as `commit.is_merge`."""
    match term:
        case Member(Name(owner), name) if NAMES[owner].fact.type in OBJECTS:
            return OBJECTS[NAMES[owner].fact.type].members[name].flag
    return None
