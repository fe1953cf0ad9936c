"""When what a repository usually does counts as a rule, and what to ask when that is not clear."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

MAX_QUESTIONS = 5


def mostly(count: int, total: int) -> bool:
    """Whether the rest are few enough to be stragglers."""
    return count > 0 and (count >= 0.9 * total or (total >= 5 and count == total - 1))


def nearly_all(count: int, total: int) -> bool:
    """Whether the rest are so few that to block the next one like them would seldom be wrong."""
    return count > 0 and (count >= 0.97 * total or (total >= 5 and count == total - 1))


class Question(NamedTuple):
    text: str
    default: bool
    # Makes the draft what a yes would have it be.
    accept: Callable[[], object]
    # The most telling are asked first.
    rank: int


def answer_all(questions: list[Question], ask: Callable[[int, int, Question], bool] | None) -> list[dict[str, object]]:
    """Ask about the first few, given their number and how many there are, and take the default for the rest."""
    asked = min(len(questions), MAX_QUESTIONS) if ask else 0
    answers: list[dict[str, object]] = []
    for n, question in enumerate(sorted(questions, key=lambda question: question.rank), 1):
        answer = ask(n, asked, question) if ask and n <= asked else question.default
        if answer:
            question.accept()
        answers.append({"question": question.text, "answer": answer, "asked": n <= asked})
    return answers
