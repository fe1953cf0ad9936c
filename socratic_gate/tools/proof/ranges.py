"""The states of one value, as far as comparisons with constants can tell them apart."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from enum import Enum
from itertools import pairwise
from math import floor, nan

from socratic_gate.evidence.facts import WEEKDAYS, Bit, CanonRecord, Matches, Weekday
from socratic_gate.language.functions import counted
from socratic_gate.language.functions.structure import KINDS
from socratic_gate.language.terms import Call, Member, Name, Term
from socratic_gate.logic.tree import Truth
from socratic_gate.reads import Reads
from socratic_gate.structs import NamedTuple

STATUS = Member(Name("file"), "status")

_DAYS = [Weekday(day.title()) for day in WEEKDAYS]
_SIZE = Member(Name("file"), "size")
# Text followed by the least character stands just above that text, and below the next constant.
_LEAST = "\0"


class Special(Enum):
    """A state that no constant compares with."""

    ABSENT = "absent"
    UNREADABLE = "unknown"
    # Such as a date, or a list.
    OTHER = "of another type"
    # A field that is written, but not in the form that its type declares.
    MISSHAPEN = "malformed"


class Described(str):
    """A value in a witness that is put into words, such as "absent". Unlike literal text, it is not quoted."""


class ConstantTest(NamedTuple):
    """A leaf that depends on nothing but one value and some constants. Equal operands are the same value."""

    operand: str
    term: Term
    reads: Reads
    constants: Sequence[object]
    truth: Callable[[object], Truth]


class Ranges:
    """One state for each range within which none of the tests can change: texts, then numbers, then the rest."""

    def __init__(self, tests: Sequence[ConstantTest]) -> None:
        self.constants = [constant for test in tests for constant in test.constants]
        self._texts, self._numbers, rest = _states(tests[0].term, tests[0].reads, self.constants)
        self.states: list[object] = [*self._texts, *self._numbers, *rest]

    def masks(self, test: ConstantTest) -> tuple[int, int]:
        """A bit for each state in which the test is true, and in which it is false."""
        # Among texts and among numbers, a test can change only at its own constants.
        starts = {0, len(self._texts), *range(len(self._texts) + len(self._numbers), len(self.states) + 1)}
        for constant in test.constants:
            if isinstance(constant, str):
                starts.update(find(self._texts, constant) for find in (bisect_left, bisect_right))
            elif isinstance(constant, int | float):
                starts.update(len(self._texts) + find(self._numbers, constant) for find in (bisect_left, bisect_right))
        masks = {True: 0, False: 0, None: 0}
        for start, end in pairwise(sorted(starts)):
            masks[test.truth(self.states[start])] |= (1 << end) - (1 << start)
        return masks[True], masks[False]

    def plainest_first(self) -> list[int]:
        """The states' numbers, in the order in which a reader would best understand them in a witness."""
        kinds = {_kind(constant) for constant in self.constants}

        def oddness(number: int) -> int:
            state = self.states[number]
            if isinstance(state, Special):
                return 3
            if isinstance(state, Bit | Matches) or state == "" or state is nan or (kinds and _kind(state) not in kinds):
                return 4
            return int(isinstance(state, str) and state.endswith(_LEAST))

        return sorted(range(len(self.states)), key=oddness)

    def shown(self, number: int) -> object:
        state = self.states[number]
        if isinstance(state, Special):
            return Described(state.value)
        if isinstance(state, str) and state.endswith(_LEAST):
            return Described("some other text" if any(self.constants) else "some text")
        return Described("not a number") if state is nan else state


def _kind(value: object) -> type:
    return str if isinstance(value, str) else bool if isinstance(value, bool) else float


def _states(term: Term, reads: Reads, constants: list[object]) -> tuple[list[str], list[float], Sequence[object]]:
    if term == Member(Name("now"), "weekday"):
        return [], [], _DAYS
    if term == Member(Name("now"), "hour"):
        return [], list(range(24)), []
    if term == STATUS:
        return [], [], ["modified", "added", "deleted", "renamed", "unchanged"]
    if isinstance(term, Call) and term.name == "kind":
        return [], [], [*KINDS.values(), Special.ABSENT, Special.UNREADABLE]
    if term == Name("gate"):
        return [], [], ["commit", "push", "ci", "write"]
    numbers = sorted({value for value in constants if isinstance(value, int | float) and not isinstance(value, bool)})
    if counted(term) or term == _SIZE:
        near = {max(floor(number) + step, 0) for number in numbers for step in (-1, 0, 1)}
        return [], sorted(near or {0}), [Special.UNREADABLE, Special.ABSENT]
    named = {"", *(value for value in constants if isinstance(value, str))}
    texts = sorted({*named, *(text + _LEAST for text in named)})
    rest: list[object] = list(Special)
    if any(isinstance(value, bool) for value in constants):
        rest += [True, False]
        if reads.outside:
            rest += [Bit(0), Bit(1), Matches(), Matches([CanonRecord()])]
    if numbers:
        between = [_between(low, high) for low, high in pairwise(numbers)]
        numbers = sorted({floor(numbers[0]) - 1, *numbers, *between, floor(numbers[-1]) + 1})
        if reads.outside:
            rest.append(nan)
    if reads.clock:
        rest += _DAYS
    return texts, numbers, rest


def _between(low: float, high: float) -> float:
    # Halving two large whole numbers would round to one of them.
    return floor(low) + 1 if floor(low) + 1 < high else (low + high) / 2
