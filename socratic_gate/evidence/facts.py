"""The objects that expressions can look into. Only what is marked with `@fact` is reachable."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from socratic_gate.syntax.decoding import split_lines

T = TypeVar("T")


class lazy(Generic[T]):
    """`functools.cached_property` without its lock, which costs more than most facts do. It can be set."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute
        self.name = compute.__name__
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        value = instance.__dict__[self.name] = self.compute(instance)
        return value


class Member(NamedTuple):
    """A name in the policy language. `reads` tells the gate which evidence a rule depends on."""

    type: str
    about: str
    reads: tuple[str, ...] = ()


class _Fact(lazy[T]):
    member: Member

    def __set_name__(self, owner: type[Facts], name: str) -> None:
        owner.members = {**owner.members, name: self.member}


def fact(type: str, about: str, *reads: str) -> Callable[[Callable[[Any], T]], lazy[T]]:
    def define(compute: Callable[[Any], T]) -> lazy[T]:
        defined = _Fact(compute)
        defined.member = Member(type, about, reads)
        return defined

    return define


class Facts:
    members: ClassVar[dict[str, Member]] = {}

    def label(self) -> str:
        """How the object is shown as evidence."""
        return type(self).__name__.lower()


class Excerpt(str, Facts):
    """Text that knows where it stands: in a file, in its old version, or (with no path) in a message."""

    path: str | None = None
    line = 1
    column = 1
    is_old = False
    # A whole file is too much to quote as evidence, or to compare with its old version.
    is_whole = False
    # The message that a trailer stands in, which may be that of any commit on the branch.
    message: str | None = None

    def at(self, text: str, line: int, column: int = 1) -> Excerpt:
        """Other text from the same source."""
        return excerpt(text, self.path, line, column, self.is_old)

    def lines(self) -> list[Excerpt]:
        return [self.at(text, number) for number, text in enumerate(split_lines(self), self.line)]

    @fact("number", "The number of the line.")
    def number(self) -> int:
        return self.line

    @fact("text", "The text of the line. The line itself can be used as text too.")
    def text(self) -> Excerpt:
        return self


def excerpt(text: str, path: str | None, line: int = 1, column: int = 1, is_old: bool = False) -> Excerpt:
    made = Excerpt(text)
    made.path, made.line, made.column, made.is_old = path, line, column, is_old
    return made
