"""How a fact says that it cannot be had."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Literal, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")

# absent: there is no such value. `has` and `get` absorb this kind, and no other.
# invalid: the value is there but is malformed, or of a type that the question does not fit.
# unreadable: there may be a value, but it could not be fetched.
# pending: the value does not exist yet at this gate.
UnknownKind = Literal["absent", "invalid", "unreadable", "pending"]


class Unknown(Exception):
    """Raised in place of a value, and caught by the leaf that asked for it.

    `about` is the path and field key (or "" for the whole file) at fault, so that an unknown can be folded
    into the finding that already reports that fault. `remedy` says how to supply the fact.
    `place` finds the excerpt that is at fault. `gist` is the reason less any line or index, which an edit may shift.
    `unread` is the text that could not be read, or a digest of it. Anything may be hidden there.
    `tail` is the end of what a program printed before it failed to answer.
    """

    def __init__(
        self,
        kind: UnknownKind,
        reason: str,
        about: tuple[str, str] | None = None,
        remedy: str = "",
        place: Callable[[], str] | None = None,
        gist: str = "",
        unread: str = "",
        tail: str = "",
    ) -> None:
        self.kind = kind
        self.reason = reason
        self.about = about
        self.remedy = remedy
        self.place = place
        self.gist = gist or reason
        self.unread = unread
        self.tail = tail

    def __str__(self) -> str:
        return self.reason


class Outage(Unknown):
    """A program or a server gave no answer. The next question would only wait as long, and fail in the same way."""


class Ambiguous(Unknown):
    """A rule passes as the gate reads it, and plainly fails by another ordinary reading."""


class BrokenCode(Unknown):
    """A syntax error in code. Whoever is writing the file may be half done."""


class Attempts(dict[Hashable, object]):
    """Facts that are fetched once. One that was unknown is not tried again."""

    def once(self, key: Hashable, fetch: Callable[[], T]) -> T:
        if key not in self:
            try:
                self[key] = fetch()
            except Unknown as unknown:
                self[key] = unknown
        found = self[key]
        if isinstance(found, Unknown):
            raise found
        return cast(T, found)


def never_absent(work_out: Callable[P, T]) -> Callable[P, T]:
    """For work on the parts of a value, such as a list's items.

    An absent part makes the whole unknown, which `has` and `get` must not take for an absent whole.
    """

    def guarded(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return work_out(*arguments, **keywords)
        except Unknown as unknown:
            if unknown.kind != "absent":
                raise
            raise Unknown(
                "invalid", unknown.reason, unknown.about, unknown.remedy, unknown.place, unknown.gist
            ) from None

    return guarded
