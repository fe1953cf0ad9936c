"""Which question to ask next, so that the fewest settle a verdict."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable
from fractions import Fraction
from typing import NamedTuple

from socratic_gate.logic.diagram import Diagram


class Inquiry(NamedTuple):
    # Each question in the order asked, with its answer if it got one.
    asked: list[tuple[Hashable, bool | None]]
    # threshold, max_questions or no_question.
    halt: str
    # The verdict as a function of what is still open.
    verdict: int


def confidence(diagram: Diagram, verdict: int) -> Fraction:
    """The share of the ways to settle the open leaves that agree with the likelier verdict."""
    share = diagram.share(verdict)
    return max(share, 1 - share)


def best_question(diagram: Diagram, verdict: int, askable: Collection[Hashable]) -> Hashable | None:
    """The one whose answer raises confidence most, on average; among equals, the one that matters most."""

    def worth(name: Hashable) -> tuple[Fraction, Fraction]:
        no, yes = (diagram.given(verdict, name, value) for value in (False, True))
        return confidence(diagram, no) + confidence(diagram, yes), abs(diagram.share(yes) - diagram.share(no))

    return max((name for name in diagram.support(verdict) if name in askable), key=worth, default=None)


def inquire(
    diagram: Diagram,
    verdict: int,
    askable: Collection[Hashable],
    answer: Callable[[Hashable], bool | None],
    most: int,
    threshold: Fraction,
) -> Inquiry:
    asked: dict[Hashable, bool | None] = {}
    while confidence(diagram, verdict) < threshold:
        name = best_question(diagram, verdict, [each for each in askable if each not in asked])
        if name is None or len(asked) == most:
            return Inquiry(list(asked.items()), "no_question" if name is None else "max_questions", verdict)
        value = asked[name] = answer(name)
        if value is not None:
            verdict = diagram.given(verdict, name, value)
    return Inquiry(list(asked.items()), "threshold", verdict)
