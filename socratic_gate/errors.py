"""Errors that mean "could not check". A violation is never one of these: it is a finding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache


class GateError(Exception):
    """The gate could not run. `hint` says what to do about it."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} ({self.hint})" if self.hint else self.message


class TextError(GateError):
    """A mistake at a place in some text. Lines and columns count from 1."""

    # The further mistakes that were found in the same reading.
    others: Sequence[TextError] = ()
    # Whether reading cannot usefully go on, as when a limit is passed.
    is_fatal = False
    # Whether it is no mistake in a definition as such, but only with some arguments or in some places.
    depends_on_use = False
    # Whether an expression speaks of a file where there is none.
    needs_file = False

    def __init__(self, message: str, line: int = 1, column: int = 1, hint: str = "") -> None:
        super().__init__(message, hint)
        self.line = line
        self.column = column

    def restated_at(self, line: int, column: int) -> TextError:
        moved = TextError(self.message, line, column, self.hint)
        moved.depends_on_use = self.depends_on_use
        return moved


class WrongUse(TextError):
    depends_on_use = True


class DidYouMean(str):
    """A hint that names what was probably meant."""


class PolicyError(TextError):
    """A mistake in a policy file. `excerpt` is the line that it is on."""

    def __init__(self, path: str, problem: TextError, excerpt: str = "") -> None:
        super().__init__(problem.message, problem.line, problem.column, problem.hint)
        self.path = path
        self.excerpt = excerpt
        self.is_fatal, self.depends_on_use = problem.is_fatal, problem.depends_on_use

    @property
    def summary(self) -> str:
        """This mistake alone, on one line."""
        return f"{self.path}:{self.line}:{self.column}: {super().__str__()}"

    def __str__(self) -> str:
        return "\n".join(each.summary for each in (self, *self.others) if isinstance(each, PolicyError))


def as_gate_error(problem: Exception) -> GateError:
    if isinstance(problem, GateError):
        return problem
    if isinstance(problem, OSError):
        reason = str(problem.strerror or problem)
        return GateError(f"{reason}: {problem.filename}" if problem.filename else reason)
    if isinstance(problem, MemoryError):
        return GateError("there is not enough memory")
    message = f"socratic-gate failed: {type(problem).__name__}: {problem}"
    return GateError(message, "this is a bug; --debug shows where it happened")


def summary_of(problem: Exception) -> str:
    """On one line."""
    return problem.summary if isinstance(problem, PolicyError) else str(as_gate_error(problem))


class Mistakes:
    """Lets reading go on past a mistake, so that all are reported at once."""

    _MOST = 100

    def __init__(self) -> None:
        self.found: dict[tuple[str, str, int, int], TextError] = {}

    def add(self, problem: TextError) -> None:
        for each in (problem, *problem.others):
            self.found.setdefault((getattr(each, "path", ""), each.message, each.line, each.column), each)
        if problem.is_fatal or len(self.found) >= self._MOST:
            self.raise_any(is_fatal=True)

    @contextmanager
    def kept(self) -> Iterator[None]:
        try:
            yield
        except TextError as problem:
            self.add(problem)

    def raise_any(self, is_fatal: bool = False) -> None:
        if self.found:
            first, *others = self.found.values()
            for each in others:
                each.others = ()
            first.others, first.is_fatal = others, is_fatal
            raise first


def closest(name: str, valid: Iterable[str]) -> str | None:
    """The valid name that a misspelt one probably means."""
    return _suggestion(name, frozenset(valid))[0]


def nearest(name: str, valid: Iterable[str]) -> str:
    """A hint that names the valid name closest to a misspelt one, or else lists them."""
    return _suggestion(name, frozenset(valid))[1]


def edit_distance(one: str, other: str) -> int:
    """How many letters are wrong, missing, extra or swapped."""
    rows = [list(range(len(other) + 1))]
    for i, letter in enumerate(one, 1):
        row = [i]
        for j, theirs in enumerate(other, 1):
            row.append(min(rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (letter != theirs)))
            if i > 1 and j > 1 and (letter, one[i - 2]) == (other[j - 2], theirs):
                row[-1] = min(row[-1], rows[-2][j - 2] + 1)
        rows.append(row)
    return rows[-1][-1]


def _distance_if_near(given: str, valid: str) -> int | None:
    """How far one name is from another, if it is near: a slip or two away, cut short, or a whole part of it."""
    one, other = ("".join(filter(str.isalnum, name)) for name in (given, valid))
    short, long = sorted((one, other), key=len)
    if one == other:
        return 0 if one else None
    # Another number is another thing, however like it looks.
    if list(filter(str.isdigit, one)) != list(filter(str.isdigit, other)):
        return None
    allowed = 2 if len(short) >= 7 else 1 if len(long) >= 3 else 0
    if len(long) - len(short) <= allowed and (slips := edit_distance(one, other)) <= allowed:
        return slips
    is_cut = len(short) >= 4 and long.startswith(short) and len(long) - len(short) <= 3
    parts = "".join(letter if letter.isalnum() else " " for letter in valid).split()
    is_part = len(one) >= 4 and (one in (parts[:1] + parts[-1:]) or valid.endswith(f".{given}"))
    return 3 if is_cut or is_part else None


@lru_cache(maxsize=1024)
def _suggestion(name: str, valid: frozenset[str]) -> tuple[str | None, str]:
    """The likeliest name, and the hint."""
    names = {each.lower(): each for each in sorted(valid)}
    distances = {each: _distance_if_near(name.lower()[:100], lowered) for lowered, each in names.items()}
    least = min((distance for distance in distances.values() if distance is not None), default=-1)
    best = [each for each, distance in distances.items() if distance == least]
    if 0 < len(best) <= 3:
        return best[0], DidYouMean("did you mean " + " or ".join(f'"{each}"' for each in best) + "?")
    if not names:
        return None, "none is defined"
    listed = list(names.values())
    return None, "expected one of: " + ", ".join(listed[:24]) + (", ..." if len(listed) > 24 else "")
