"""The objects that expressions can look into. Only what is marked with `@fact` is reachable."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from socratic_gate.evidence.unknown import Unknown, UnknownKind
from socratic_gate.reads import NOTHING, Reads
from socratic_gate.structs import Struct, lazy
from socratic_gate.syntax.decoding import split_lines, stored_lines
from socratic_gate.syntax.places import Source, Trace

if TYPE_CHECKING:
    from datetime import datetime

    from socratic_gate.evidence.git.objects import Snapshot

T = TypeVar("T")
Searched = TypeVar("Searched", bound=str)


class Flag(Struct):
    """The words for a fact that is true or false."""

    # Completes "the commit is ...".
    means: str
    # What would make it false, and what would make it true.
    remedy: tuple[str, str]
    # Whether it exempts from rules, so that nobody should be told to make it true.
    exempts: bool = False


class Fact(Struct):
    """A name in the policy language, or a field of one of its objects."""

    type: str
    about: str
    reads: Reads = NOTHING
    flag: Flag | None = None
    # Whether a file's document type bears on it.
    depends_on_type: bool = False
    # The Python attribute that holds it, where that cannot have the fact's own name.
    attribute: str = ""


class _LazyFact(lazy[T]):
    fact: Fact
    public_name: str

    def __set_name__(self, owner: type[Facts], name: str) -> None:
        owner.members = {**owner.members, self.public_name or name: self.fact}


def fact(
    type: str,
    about: str,
    reads: Reads = NOTHING,
    flag: Flag | None = None,
    depends_on_type: bool = False,
    name: str = "",
) -> Callable[[Callable[[Any], T]], lazy[T]]:
    def define(compute: Callable[[Any], T]) -> lazy[T]:
        defined = _LazyFact(compute)
        defined.fact = Fact(type, about, reads, flag, depends_on_type, defined.name if name else "")
        defined.public_name = name
        return defined

    return define


class Facts:
    members: ClassVar[dict[str, Fact]] = {}

    def label(self) -> str:
        """How the object is shown as evidence."""
        return type(self).__name__.lower()


class InScope(Struct):
    """What a fact gives if its value depends on the other files, and so on the subject that asks."""

    # Given the files before the change, and after it.
    work_out: Callable[[Snapshot, Snapshot], object]


class Excerpt(str, Facts):
    """Text that knows where it stands: in a file, in its old version, or (with no path) in a message."""

    path: str | None = None
    line = 1
    column = 1
    is_old = False
    # A whole file is too much to quote as evidence, or to compare with its old version.
    is_whole = False
    # The message that it stands in, which may be that of any commit on the branch.
    message: str | None = None
    # The way back to what was written, where that differs from the text, as with an escape or markup.
    trace: Trace | None = None
    # The bytes of its file, if they hold a carriage return.
    stored = b""

    def at(self, text: str, line: int, column: int = 1) -> Excerpt:
        """Other text from the same source."""
        made = excerpt(text, self.path, line, column, self.is_old)
        if self.message is not None:
            made.message = self.message
        if self.stored:
            made.stored = self.stored
        return made

    def with_line_ends(self) -> Excerpt:
        """With the carriage return that its file has at the end of each whole line."""
        stored, lines = stored_lines(self.stored), self.split("\n")
        for index, own in enumerate(stored[self.line - 1 : self.line - 1 + len(lines)]):
            lines[index] += "\r" if own[len(lines[index]) :] == "\r" else ""
        made = self.at("\n".join(lines), self.line, self.column)
        made.is_whole, made.stored = self.is_whole, b""
        return made

    def traced(self, text: str, trace: Trace) -> Excerpt:
        """Other text from the same source, which stands where the trace leads."""
        made = self.at(text, *trace.source.place(trace.start))
        if len(trace.pieces) > 1 or len(text) != trace.end - trace.start:
            made.trace = trace
        return made

    def parts(self, found: Iterable[tuple[int, int, str]]) -> list[Excerpt]:
        """Parts of this text, each given by its start, its end and its text."""
        if self.trace:
            return [self.traced(text, self.trace.cut(start, end)) for start, end, text in found]
        source = Source(self, self.line, self.column)
        return [self.at(text, *source.place(start)) for start, _, text in found]

    def rewritten(self, text: str, changes: list[tuple[int, int, int]]) -> Excerpt:
        """New text in this one's place. `changes` are as a trace takes them, and needed only where a length changes."""
        made = self.at(text, self.line, self.column)
        made.is_whole, made.trace = self.is_whole, self.trace
        if changes:
            trace = self.trace or Trace(Source(self, self.line, self.column), [(len(self), 0, len(self))])
            made.trace = trace.rewritten(changes)
        return made

    def settled(self) -> Excerpt:
        """The same, with its place worked out."""
        return self

    @property
    def identity(self) -> Hashable:
        """Tells it from the same text elsewhere."""
        return str(self), self.path, self.line, self.column, self.is_old

    @property
    def known_as(self) -> str | None:
        """What makes it the same thing in another version of its file, if it is more than a value."""
        return None

    @property
    def brief(self) -> str | None:
        """What a sentence quotes in its place, if it is code."""
        return None

    @property
    def width(self) -> int:
        """How many characters it takes up on its first line, as it was written."""
        return len((self.trace.written if self.trace else self).partition("\n")[0])

    def lines(self) -> list[Excerpt]:
        if self.trace or self.column > 1:
            return self.parts(line_spans(self))
        return [self.at(text, number) for number, text in enumerate(split_lines(self), self.line)]

    @fact("number", "The number of the line.")
    def number(self) -> int:
        return self.line

    @fact("text", "The text of the line. The line itself can be used as text too.")
    def text(self) -> Excerpt:
        return self


class ValueKind:
    """What `kind_of` gives. Each is also how a sentence says it."""

    TEXT = "text"
    NUMBER = "a number"
    BOOLEAN = "a boolean"
    LIST = "a list"
    MAPPING = "a mapping"
    DATE = "a date"
    TIME = "a time"
    DURATION = "a length of time"
    VERSION = "a version"
    NULL = "null"
    EXPRESSION = "an expression"


WORDS_FOR_NO = ("false", "no", "off", "0")


class WordForNo(str):
    """A document's field, or a part of one, that is one of `WORDS_FOR_NO` in some letter case."""


class Datum:
    """What the language asks of a value from a data file. The values are in `data`, which few policies load."""

    # A `ValueKind`.
    kind: ClassVar[str]

    @property
    def written(self) -> str | None:
        """Text or a number as its file spells it."""
        return None

    @property
    def says_no(self) -> bool:
        return False

    @property
    @abstractmethod
    def identity(self) -> Hashable:
        """Tells it from an equal value elsewhere."""

    @property
    @abstractmethod
    def structure(self) -> Hashable:
        """The same for equal values, wherever they stand."""

    @abstractmethod
    def equals(self, other: Datum) -> bool:
        """Raises Unknown if that hangs on a key that is given twice."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The path to it, such as `spec.ports[0]`."""

    @property
    @abstractmethod
    def route(self) -> tuple[Excerpt, tuple[str | int, ...]]:
        """The text that it was read from, and the keys and indexes that lead to it there."""

    @property
    def labels(self) -> tuple[str, ...]:
        """Those of an HCL block."""
        return ()

    @property
    def is_empty_key(self) -> bool:
        """Whether it is the `{}` under a key, or all that `nested` finds for a key that holds null."""
        return False

    def has_empty_key(self, key: str) -> bool:
        """Whether its file has this key in it, with `{}` or null."""
        return False

    def spelling_of(self, key: str | int) -> str | None:
        """How a boolean member is written, if not in lower case."""
        return None

    @abstractmethod
    def refuse_unknowns(self) -> None:
        """Raises Unknown if a key is given twice anywhere in it, or if any of it is an expression."""

    @abstractmethod
    def member(self, key: str | int) -> object:
        """What is under a key or an index. Raises Unknown if there is nothing, or null."""

    @abstractmethod
    def place(self, key: str | int | None = None) -> Excerpt | None:
        """The first line of what is written for it, or for one of its members."""

    @abstractmethod
    def unknown(self, kind: UnknownKind, says: str, remedy: str = "") -> Unknown:
        """`says` completes a sentence that starts with the path to the value."""

    @abstractmethod
    def to_json(self, whole: bool) -> object: ...


def searched_for(
    sought: str, text: Searched, asks_for_cr: Callable[[str], bool] = lambda sought: "\r" in sought
) -> Searched | Excerpt:
    """Text that is asked for a carriage return is asked as it is stored. Otherwise it has LF line ends."""
    return text.with_line_ends() if isinstance(text, Excerpt) and text.stored and asks_for_cr(sought) else text


def line_spans(text: str) -> Iterator[tuple[int, int, str]]:
    lines = split_lines(text)
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    return ((start, start + len(line), line) for line, start in zip(lines, starts, strict=False))


def excerpt(text: str, path: str | None, line: int = 1, column: int = 1, is_old: bool = False) -> Excerpt:
    made = Excerpt(text)
    made.path, made.line, made.column, made.is_old = path, line, column, is_old
    return made


E = TypeVar("E", bound=Excerpt)


def as_kind(kind: type[E], text: Excerpt) -> E:
    """The same text in the same place, with the fields of a subclass."""
    made = kind(text)
    made.__dict__.update(text.settled().__dict__)
    return made


class Secret(Excerpt):
    shape: str

    @fact("text", "What it is, such as `a GitHub token`.")
    def kind(self) -> str:
        return self.shape


class Region(Excerpt):
    # The first group of each marker.
    groups: tuple[Excerpt, Excerpt]
    has_both: bool
    was_absent = False

    @fact("text", "Its first marker. The region itself can be used as text too.")
    def text(self) -> Excerpt:
        return self

    @fact("text", "The first group in its opening marker; empty if there is none.")
    def name(self) -> Excerpt:
        return self.groups[0]

    @fact("text", "The first group in its closing marker; empty if there is none.")
    def ending(self) -> Excerpt:
        return self.groups[1]

    @fact(
        "boolean",
        "Whether it has both its markers.",
        flag=Flag("paired", ("remove a marker", "add the missing marker")),
    )
    def is_balanced(self) -> bool:
        return self.has_both

    @fact("boolean", "Whether it is one of `changed_regions` that the old version did not mark.")
    def is_new(self) -> bool:
        return self.was_absent


class Requirement(Facts):
    """What `requirement` gives. It stands apart from its reader, which most policies never load."""

    def __init__(self, text: str, name: str | None = None, url: str | None = None, lowest: object = None) -> None:
        self._text, self._name, self._url, self._lowest = text, name, url, lowest

    def label(self) -> str:
        return self._text

    def _given(self, value: object, what: str) -> object:
        if value is None:
            raise Unknown("absent", f'the requirement "{self._text[:80]}" has no {what}')
        return value

    @fact("text", "The package, if it names one. A Python name is in lower case, with `-` for `_` and `.`.")
    def name(self) -> object:
        return self._given(self._name, "name")

    @fact("text", "The address or path that it is taken from, if it has one.")
    def url(self) -> object:
        return self._given(self._url, "URL")

    @fact("version", "Its lower bound, if it has one: no version below this is allowed.")
    def lowest(self) -> object:
        return self._given(self._lowest, "lowest version")


WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class Moment(Facts):
    def __init__(self, when: datetime | None, zone: str) -> None:
        from datetime import UTC, datetime

        when = when or datetime.now(UTC)
        if zone == "UTC":
            self.when = when.astimezone(UTC)
        else:
            from zoneinfo import ZoneInfo

            self.when = when.astimezone(ZoneInfo(zone))

    def label(self) -> str:
        return self.when.isoformat(timespec="minutes")

    @fact(
        "weekday",
        'The day of the week. It equals its name in any case (`"Friday"`, `"fri"`) and 0 to 6 from Monday.',
    )
    def weekday(self) -> Weekday:
        return Weekday(WEEKDAYS[self.when.weekday()].title())

    @fact("number", "The hour, 0 to 23.")
    def hour(self) -> int:
        return self.when.hour


class Weekday(str):
    """People write a day as a name or as Python's number, and neither should silently fail to match."""

    @staticmethod
    def number(day: object) -> int | None:
        if isinstance(day, str):
            return next((n for n, name in enumerate(WEEKDAYS) if day.lower() in (name, name[:3])), None)
        return int(day) if isinstance(day, int) and not isinstance(day, bool) and 0 <= day <= 6 else None


class RefName(str):
    """The name of a branch or a tag. It is no path, so the glob `main` does not match `main/x`."""


class CanonRecord(dict[str, object]):
    """`label` says which record it is."""

    label = "the record"


class Bit(int):
    """SQLite's 0 or 1, which equals false or true as well."""


class Matches(list[CanonRecord]):
    """Records that answer a yes-or-no question, so they also equal true if there are any."""


def to_record(item: object, label: str, has_bits: bool) -> CanonRecord:
    pairs = item.items() if isinstance(item, dict) else [("value", item)]
    record = CanonRecord(
        (key, Bit(value) if has_bits and type(value) is int and value in (0, 1) else value) for key, value in pairs
    )
    record.label = label
    return record
