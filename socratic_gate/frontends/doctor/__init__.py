"""The checks that `doctor` makes."""

from typing import NamedTuple


class Diagnosis(NamedTuple):
    check: str
    # ok; warning (it works, but guards less than it could); or problem.
    status: str
    detail: str
    remedy: str = ""
