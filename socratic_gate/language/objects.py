"""The objects of the expression language, by the names of their types. Only loading and wording need them."""

from __future__ import annotations

from typing import Protocol

from socratic_gate.evidence.code.nodes import (
    Code,
    CodeCall,
    CodeClass,
    CodeDecorator,
    CodeField,
    CodeFunction,
    CodeImport,
    CodeName,
    CodeParameter,
    CodeTest,
)
from socratic_gate.evidence.code.outline import Outline
from socratic_gate.evidence.facts import Excerpt, Facts, Flag, Moment, Region, Requirement, Secret, fact
from socratic_gate.evidence.files import File
from socratic_gate.evidence.forge.pull_requests import PullRequest
from socratic_gate.evidence.git.commits import Commit, Person
from socratic_gate.evidence.git.history import Branch
from socratic_gate.evidence.git.pushes import Push
from socratic_gate.evidence.images import Image
from socratic_gate.evidence.losses import Loss
from socratic_gate.evidence.page_parts import CodeBlock, Heading, Link
from socratic_gate.evidence.tools import Tool
from socratic_gate.language.evaluation import NAMES
from socratic_gate.language.terms import Member, Name, Term
from socratic_gate.reads import Reads

_OLD_MANIFESTS = Reads(old_version=True, change=True, changed_files=True)


class ComparableEntry(Protocol):
    """An entry of a manifest, which can be held against the old version."""

    table: str
    versions: str

    def old_versions(self) -> str: ...
    def old_manifests(self) -> list[str]: ...
    def is_new(self) -> bool: ...
    def goes_down(self) -> bool: ...


class Dependency(Excerpt):
    """What `dependencies` gives."""

    entry: ComparableEntry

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
        "list of text",
        "The paths of the manifests that took it from its usual registry before the change.",
        _OLD_MANIFESTS | Reads(any_file=True, paths=True),
    )
    def old_manifests(self) -> list[str]:
        return self.entry.old_manifests()

    @fact(
        "boolean",
        "Whether its lower bound falls, or is taken away.",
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
    "secret": Secret,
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
    "image": Image,
    "outline": Outline,
    "code": Code,
    "import": CodeImport,
    "call": CodeCall,
    "decorator": CodeDecorator,
    "dotted name": CodeName,
    "function": CodeFunction,
    "parameter": CodeParameter,
    "class": CodeClass,
    "field": CodeField,
    "test": CodeTest,
    "loss": Loss,
}


def flag_of(term: Term) -> Flag | None:
    """The words for a term such as `commit.is_merge`."""
    match term:
        case Member(Name(owner), name) if NAMES[owner].fact.type in OBJECTS:
            return OBJECTS[NAMES[owner].fact.type].members[name].flag
    return None
