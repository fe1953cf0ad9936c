"""A pull request: its facts from a CI event, and what a forge tells of how it was merged."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Protocol, TypeVar

from socratic_gate.evidence.facts import Facts, Flag, fact
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import NamedTuple

T = TypeVar("T")


class Forge(Protocol):
    """The facts that have to be fetched. Each raises Unknown if it cannot be had whole."""

    def approvers(self) -> list[str]: ...

    def members(self, team: str) -> list[str]: ...


class PullRequest(Facts):
    """`given` holds each fact, the Unknown that stands in its place, or a function that fetches it."""

    def __init__(self, given: Mapping[str, object], forge: Forge | None) -> None:
        self._given = given
        self._forge = forge

    def label(self) -> str:
        return "the pull request"

    @property
    def forge(self) -> Forge:
        if self._forge is None:
            raise Unknown("unreadable", "this CI system does not say who approved", None, "use its own approval rules")
        return self._forge

    def _get(self, name: str, kind: type[T]) -> T:
        value = self._given.get(name)
        value = value() if callable(value) else value
        if isinstance(value, Unknown):
            raise value
        if not isinstance(value, kind):
            raise Unknown("unreadable", f"the CI event does not give pr.{name}")
        return value

    @fact("text", "The title.")
    def title(self) -> str:
        return self._get("title", str)

    @fact("text", "The description; empty if there is none.")
    def body(self) -> str:
        return self._get("body", str)

    @fact("list of text", "The names of its labels.")
    def labels(self) -> list[str]:
        return self._get("labels", list)

    @fact("text", "The login of whoever opened it.")
    def author(self) -> str:
        return self._get("author", str)

    @fact(
        "boolean",
        "Whether it is a draft.",
        flag=Flag("a draft", ("mark the pull request as ready for review", "make the pull request a draft")),
    )
    def draft(self) -> bool:
        return self._get("draft", bool)

    @fact(
        "boolean",
        "Whether its branch is in another repository.",
        flag=Flag("from a fork", ("open the pull request from a branch of this repository", "open it from a fork")),
    )
    def from_fork(self) -> bool:
        return self._get("from_fork", bool)

    @fact("list of text", "The logins of others with write access whose approval of its current head stands.")
    def approvers(self) -> list[str]:
        return self.forge.approvers()


class MergedPull(NamedTuple):
    number: int
    head: str
    # The last commit that it put on its target.
    merged_as: str
    # The ref that keeps its head once its branch is gone.
    ref: str


class Merges(Protocol):
    """Each method raises Unknown if the forge cannot be asked."""

    def of_commit(self, oid: str, branch: str) -> list[MergedPull]: ...

    def is_by_forge(self, oid: str) -> bool: ...


def merged_pull(number: object, head: object, merged_as: object, ref: str) -> list[MergedPull]:
    """Nothing, unless the forge's answer has the right form."""
    if isinstance(number, int) and isinstance(head, str) and re.fullmatch(r"[0-9a-f]{40,64}", head):
        return [MergedPull(number, head, str(merged_as), ref)]
    return []
