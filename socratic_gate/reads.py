"""What a fact, a function, a condition or a rule depends on."""

from __future__ import annotations

from collections.abc import Iterable

from socratic_gate.structs import Struct


class Reads(Struct, kw_only=True):
    """The gate decides from this which hook runs a rule, what can wait, and which files a change can break."""

    # Of the subject's own file: its fields, those of its old version, and its text.
    fields: bool = False
    old_fields: bool = False
    content: bool = False
    # How the file changed, as opposed to how it stands.
    old_version: bool = False
    # The names of the facts of `file` that are read, such as "path".
    file_facts: frozenset[str] = frozenset()

    # Of other files: the documents of some types, which paths there are, or anything about any file.
    document_types: frozenset[str] = frozenset()
    paths: bool = False
    any_file: bool = False
    # The files that are taken from the target, such as CODEOWNERS.
    target_files: frozenset[str] = frozenset()
    # A JSON Schema, and the policy's own files, which need not be among those that are judged.
    schema: bool = False
    policy_files: bool = False

    # Of the change: its files or commits, its files in particular, one commit, and that commit's message and signature.
    change: bool = False
    changed_files: bool = False
    commit: bool = False
    message: bool = False
    # Of a commit: its subject line, and anything else. A pull request's title stands in for the first alone.
    subject: bool = False
    beyond_subject: bool = False
    signature: bool = False
    attestation: bool = False

    # Of the occasion.
    branch_name: bool = False
    pr: bool = False
    merge_method: bool = False
    gate: bool = False
    clock: bool = False

    # Of the world outside the repository. A model's answer or a bare claim is opinion, and a plugin's may be.
    canon: bool = False
    commands: frozenset[str] = frozenset()
    plugin: bool = False
    judge: bool = False
    opinion: bool = False

    # The named trees that are evaluated. What they read is counted too.
    trees: frozenset[str] = frozenset()

    @property
    def other_files(self) -> bool:
        return self.any_file or self.paths or bool(self.document_types)

    @property
    def outside(self) -> bool:
        return self.canon or self.plugin or self.judge or bool(self.commands)

    def __or__(self, other: Reads) -> Reads:
        return union((self, other))

    def __bool__(self) -> bool:
        return any(self.__dict__.values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reads) and self.items() == other.items()

    def within(self, allowed: Reads) -> bool:
        return self.items() <= allowed.items()

    def overlaps(self, other: Reads) -> bool:
        return not self.items().isdisjoint(other.items())

    def items(self) -> set[tuple[str, str]]:
        return {
            (kind, name)
            for kind, value in self.__dict__.items()
            if value
            for name in (value if isinstance(value, frozenset) else [""])
        }


NOTHING = Reads()


def union(many: Iterable[Reads]) -> Reads:
    merged = Reads()
    fields = merged.__dict__
    for reads in many:
        for kind, value in reads.__dict__.items():
            if value:
                fields[kind] = fields[kind] | value if kind in fields else value
    return merged


def file_facts(*names: str) -> Reads:
    return Reads(file_facts=frozenset(names))
