"""A commit, stored or about to be made."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from socratic_gate.errors import GateError
from socratic_gate.evidence.facts import Excerpt, Facts, Flag, excerpt, fact
from socratic_gate.evidence.git.objects import DAMAGED
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.reads import Reads
from socratic_gate.structs import lazy
from socratic_gate.syntax.decoding import decode

# The first commit hook has no message to read.
if TYPE_CHECKING:
    from socratic_gate.syntax.messages import CommitMessage

MAX_MESSAGE = 1024 * 1024
_SUBJECT = Reads(message=True, subject=True)
_BEYOND_SUBJECT = Reads(beyond_subject=True)
_MESSAGE = Reads(message=True, beyond_subject=True)


class Person(Facts):
    def __init__(self, identity: str) -> None:
        self._name, _, rest = identity.partition("<")
        self._email = rest.partition(">")[0]

    def label(self) -> str:
        return f"{self.name} <{self.email}>"

    @fact("text", "The name.")
    def name(self) -> str:
        return self._name.strip()

    @fact("text", "The email address.")
    def email(self) -> str:
        return self._email


class Commit(Facts):
    """`oid` and `tree` are None until the commit is made, and `written` until its message is.

    One that is yet to be made has a `tree` only where it is judged as merged with its target.
    """

    def __init__(
        self, git: Git, parents: Sequence[str], written: str | None, oid: str | None = None, tree: str | None = None
    ) -> None:
        self.git = git
        self.parents = parents
        self.written = written
        self.oid = oid
        self.tree = tree
        self.identities: dict[str, str] = {}
        # Set by the branch, which checks all its signatures together. It gives the signer of a good one.
        self.verify: Callable[[Commit], str | None] | None = None
        self.is_squashed: Callable[[], bool] | None = None

    @property
    def signature(self) -> str:
        return self.identities.get("gpgsig") or self.identities.get("gpgsig-sha256", "")

    def label(self) -> str:
        return self.oid[:10] if self.oid else "this commit"

    @lazy
    def parsed(self) -> CommitMessage:
        from socratic_gate.syntax.messages import CommitMessage

        if self.written is None:
            raise Unknown("pending", "the commit message is not written yet")
        if len(self.written.encode(errors="replace")) > MAX_MESSAGE:
            raise GateError(f"the message of {self.label()} is past the limit of 1 MB")
        return CommitMessage(self.written)

    def trailers(self, key: str) -> list[Excerpt]:
        wanted = key.lower()
        found = (value for name, value in self.parsed.trailers if name.lower() == wanted)
        return [self.message.traced(value.text, value.trace) for value in found]

    @fact("text", "The whole message.", _MESSAGE)
    def message(self) -> Excerpt:
        whole = excerpt(self.parsed.text, None)
        whole.message = self.parsed.text
        return whole

    @fact("text", "The first line of the message.", _SUBJECT)
    def subject(self) -> Excerpt:
        return self.message.at(self.parsed.subject, 1)

    @fact("text", "The rest of the message; empty if there is none.", _MESSAGE)
    def body(self) -> Excerpt:
        text, body = self.parsed.text, self.parsed.body
        return self.message.at(body, text.count("\n") - body.count("\n") + 1)

    @fact("text", "The body up to its footer; empty if there is none.", _MESSAGE)
    def explanation(self) -> Excerpt:
        text = "\n".join(self.parsed.text.split("\n")[1 : self.parsed.footer_start]).rstrip("\n")
        return self.message.at(text.lstrip("\n"), 2 + len(text) - len(text.lstrip("\n")))

    @fact("text", "The body from the first line that notes a `BREAKING CHANGE` or names an issue, as `#12`.", _MESSAGE)
    def footer(self) -> Excerpt:
        start = self.parsed.footer_start
        return self.message.at("\n".join(self.parsed.text.split("\n")[start:]), start + 1)

    @fact("text", "The commit id.", _BEYOND_SUBJECT)
    def sha(self) -> str:
        if self.oid is None:
            raise Unknown("pending", "the commit has no id yet")
        return self.oid

    @fact("person", "Who wrote the change.", _BEYOND_SUBJECT)
    def author(self) -> Person:
        return self._person("author")

    @fact("person", "Who made the commit.", _BEYOND_SUBJECT)
    def committer(self) -> Person:
        return self._person("committer")

    @fact(
        "boolean",
        "Whether it has a good signature: by a key among `signers`, or one that GPG trusts.",
        Reads(signature=True),
        flag=Flag("signed", ("do not sign the commit", "sign the commit")),
    )
    def signed(self) -> bool:
        return self._good_signer() is not None

    @fact(
        "text",
        "The address that `signers`, or GPG, has for the key that signed it. Absent unless it is `signed`.",
        Reads(signature=True),
    )
    def signer(self) -> str:
        if (signer := self._good_signer()) is None:
            raise Unknown("absent", "the commit has no good signature", None, "sign the commit")
        return signer

    def _good_signer(self) -> str | None:
        if self.verify is None:
            raise Unknown("pending", "the commit is not signed yet")
        return self.verify(self)

    @fact(
        "boolean",
        "Whether it has more than one parent.",
        flag=Flag("a merge", ("rebase instead of merging", "make this a merge commit"), exempts=True),
    )
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    @fact(
        "boolean",
        "Whether the subject starts with `fixup!`, `squash!` or `amend!`.",
        _SUBJECT,
        flag=Flag(
            "a fixup", ("squash this commit into the one that it amends", "make this a fixup commit"), exempts=True
        ),
    )
    def is_fixup(self) -> bool:
        return self.parsed.is_fixup

    @fact(
        "boolean",
        "Whether its message will be on the target. Under `merge: squash`, only a pull request's title and a commit "
        "that is pushed straight there will.",
        Reads(merge_method=True),
    )
    def lands(self) -> bool:
        return self.is_squashed is None or not self.is_squashed()

    @fact("text", "The Conventional Commits type. Absent if the subject has another form.", _SUBJECT)
    def type(self) -> Excerpt:
        return self._part("type")

    @fact("text", "The Conventional Commits scope. Absent if there is none.", _SUBJECT)
    def scope(self) -> Excerpt:
        return self._part("scope")

    @fact("text", "The subject after `type(scope): `. Absent if it has another form.", _SUBJECT)
    def description(self) -> Excerpt:
        return self._part("description")

    @fact(
        "boolean",
        "Whether `!` or a `BREAKING CHANGE` footer marks it.",
        _MESSAGE,
        flag=Flag(
            "a breaking change",
            ("do not mark the commit as breaking", "mark the commit as breaking, with ! before the :"),
        ),
    )
    def breaking(self) -> bool:
        return self.parsed.breaking

    def _part(self, name: str) -> Excerpt:
        subject, span = self.parsed.subject, self.parsed.span(name)
        if span is None:
            remedy = 'write the subject as "type(scope): description"'
            raise Unknown("absent", f'the subject "{subject[:100]}" has no {name}', None, remedy)
        start, end = span
        return self.message.at(subject[start:end], 1, start + 1)

    def _person(self, role: str) -> Person:
        if role not in self.identities:
            status, output, _ = self.git.attempt("var", f"GIT_{role.upper()}_IDENT")
            if status:
                raise Unknown("unreadable", f"git knows no {role}", None, "set user.name and user.email")
            self.identities[role] = to_text(output)
        return Person(self.identities[role])


def read_commits(git: Git, oids: Sequence[str]) -> list[Commit]:
    commits = []
    for oid, content in zip(oids, git.objects(oids), strict=True):
        if not isinstance(content, bytes) or not content.startswith(b"tree "):
            raise GateError(f"git cannot read the commit {oid[:12]}", DAMAGED)
        head, _, body = content.partition(b"\n\n")
        declared = re.search(rb"^encoding (.+)$", head, re.M) if b"\nencoding " in head else None
        encoding = to_text(declared[1]) if declared else None
        rows = [row.partition(" ") for row in _decode(head, encoding).split("\n")]
        # Git knows only the parents that come straight after the tree, and reads both whatever the encoding.
        ids = [to_text(row).partition(" ") for row in head.split(b"\n")]
        parents = [value for _, _, value in takewhile(lambda row: row[0] == "parent", ids[1:])]
        commit = Commit(git, parents, _decode(body, encoding), oid, ids[0][2])
        commit.identities = {"author": "", "committer": "", **{name: value for name, _, value in rows if name}}
        commits.append(commit)
    return commits


def tree_of(git: Git, oid: str | None) -> str:
    return (oid and read_commits(git, [oid])[0].tree) or git.empty_tree


def read_message_file(git: Git, path: str, in_hook: bool) -> str:
    """The message that git will store, given the file that it shows to the commit-msg hook."""
    from socratic_gate.syntax.messages import clean_message

    try:
        with open(path, "rb") as stream:
            raw = stream.read()
    except OSError as problem:
        raise GateError(f"cannot read the message file {path}: {problem.strerror}") from problem
    settings = git.config(r"^(core\.comment(char|string)|commit\.cleanup|i18n\.commitencoding)$")
    comments = [value for name, value in settings.items() if name.startswith("core.")]
    text = _decode(raw, settings.get("i18n.commitencoding"))
    edited = True if in_hook else None
    # Git tells hooks that it opened no editor by setting this one. Scripts set it too, and then get a template.
    if git.env.get("GIT_EDITOR") == ":":
        edited = re.search(r"\n\S{1,8} Please enter (the|a) commit message ", text) is not None
    cleanup, comment = settings.get("commit.cleanup", "default"), comments[-1] if comments else "#"
    version = git.version() if comment.lower() == "auto" else ()
    return clean_message(text, edited=edited, cleanup=cleanup, comment=comment, git_version=version)


def _decode(raw: bytes, encoding: str | None) -> str:
    if encoding and encoding.lower().replace("-", "") != "utf8":
        try:
            # Git supports only encodings that extend ASCII. Any other would garble the author and the message.
            if b"author +-\n".decode(encoding) == "author +-\n":
                return raw.decode(encoding)
        except (LookupError, ValueError):
            pass
    return decode(raw)
