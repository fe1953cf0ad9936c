"""Settling unknowns by asking a person. Only an attestation can be asked for, and a guess opens nothing."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from fractions import Fraction
from typing import NotRequired, TypedDict

from socratic_gate.errors import GateError, nearest
from socratic_gate.evidence.unknown import Ambiguous
from socratic_gate.gate.runs import Run
from socratic_gate.language.evaluation import value_of
from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.terms import Call, walk
from socratic_gate.language.trees import Leaf
from socratic_gate.language.words.statements import statement
from socratic_gate.logic.diagram import FALSE, TRUE, Diagram, Rails, TooLarge, fixed_rails, rails
from socratic_gate.logic.tree import Result
from socratic_gate.policy.model import Rule

_OPTIONS = [{"n": 1, "label": "yes"}, {"n": 2, "label": "no"}, {"n": 3, "label": "cannot say"}]


class Attestation(TypedDict):
    key: str
    question: object
    leaf: str
    rule: str
    why: str
    options: list[dict[str, object]]
    answer: NotRequired[str | None]


class Interview(TypedDict):
    version: int
    verdict: str
    questions: list[Attestation]
    answers: dict[str, str | None]
    trailers: list[str]
    halt: str
    confidence: float
    remaining: list[dict[str, object]]
    best_guess: str


class _OpenVerdict:
    """Whether the change passes, as a function of its open leaves."""

    def __init__(self, gate_run: Run) -> None:
        self.diagram = Diagram()
        self.questions: dict[Hashable, Attestation] = {}
        self.others: dict[Hashable, dict[str, object]] = {}
        # In the order in which they were given. None is "cannot say".
        self.answers: dict[Hashable, bool | None] = {}
        self.function = TRUE
        findings = gate_run.report(observe=self._observe).findings
        if any(finding.blocking and finding.outcome == "fail" for finding in findings):
            self.function = FALSE

    def answer(self, key: Hashable, value: bool | None) -> None:
        self.answers[key] = value
        if value is not None:
            self.function = self.diagram.given(self.function, key, value)

    def confidence(self, function: int) -> Fraction:
        """The share of the ways to settle the open leaves that agree with the likelier verdict."""
        share = self.diagram.share(function)
        return max(share, 1 - share)

    def inquire(self, put: Callable[[Attestation], bool | None], most: int | None, threshold: Fraction) -> str:
        """Puts the best question until there is a reason to halt, and gives that reason."""
        asked = 0
        while self.confidence(self.function) < threshold:
            matter = self.diagram.support(self.function)
            if not (keys := [key for key in matter if key in self.questions and key not in self.answers]):
                return "no_question"
            if asked == most:
                return "max_questions"
            best = max(keys, key=self._worth)
            self.answer(best, put(self.questions[best]))
            asked += 1
        return "threshold"

    def _worth(self, key: Hashable) -> tuple[Fraction, Fraction]:
        """How far its answer raises confidence, on average; and among equals, how much it matters."""
        no, yes = (self.diagram.given(self.function, key, value) for value in (False, True))
        return self.confidence(no) + self.confidence(yes), abs(self.diagram.share(yes) - self.diagram.share(no))

    def _observe(self, rule: Rule, result: Result, outcome: str) -> None:
        waits_for_a_person = outcome == "deferred" and rule.reads.attestation
        if not rule.unknown_blocks or not (outcome == "unknown" or waits_for_a_person):
            return
        if rule.advise_when is None or rule.advise_when.evaluate(result.scope).sure is not True:
            self.function = self.diagram.all([self.function, self._rails(rule, result)[0]])

    def _rails(self, rule: Rule, result: Result) -> Rails:
        if result.sure is not None:
            return fixed_rails(result.sure)
        if not result.is_leaf and not isinstance(result.evidence, Ambiguous):
            children = [self._rails(rule, child) for child in result.children]
            return rails(self.diagram, result.node.op, children, result.node.needed)
        if (attested := self._attested(rule, result)) is not None:
            return attested
        file = result.scope.own_file
        name = (result.key, file.path if file else None)
        self.others.setdefault(name, {"rule": rule.id, "leaf": result.node.text, "reason": statement(result)})
        variable = self.diagram.variable(name)
        return variable, self.diagram.negation(variable)

    def _attested(self, rule: Rule, leaf: Result) -> Rails | None:
        """A leaf that one answer decides, however the call stands in its expression."""
        terms = walk(leaf.node.term) if isinstance(leaf.node, Leaf) else ()
        calls = [term for term in terms if isinstance(term, Call) and FUNCTIONS[term.name].reads.attestation]
        if len(calls) != 1:
            return None
        key, question = (value_of(argument, leaf.scope) for argument in calls[0].arguments)
        if not isinstance(key, str):
            return None
        key, truths = key.lower(), []
        for value in (True, False):
            leaf.scope.shared.answers[key] = value
            truths.append(leaf.node.evaluate(leaf.scope).sure)
        del leaf.scope.shared.answers[key]
        if None in truths:
            return None
        asked = Attestation(
            key=key, question=question, leaf=leaf.node.text, rule=rule.id, why=rule.why, options=_OPTIONS
        )
        self.questions.setdefault(key, asked)
        variable, yes, no = self.diagram.variable(key), fixed_rails(truths[0]), fixed_rails(truths[1])
        return self.diagram.choose(variable, yes[0], no[0]), self.diagram.choose(variable, yes[1], no[1])


def ask(
    gate_run: Run,
    given: Mapping[str, bool | None],
    put: Callable[[Attestation], bool | None] = lambda question: None,
    most: int | None = None,
    threshold: float | None = None,
) -> Interview:
    """`given` answers count first, so that `put` is never asked what they have made moot.

    Without a threshold, questions are put until the verdict is settled. With one, there are three at most.
    """
    if not (most is None or 1 <= most <= 3) or not (threshold is None or 0 <= threshold <= 1):
        raise GateError("the most questions is 1 to 3, and the threshold 0 to 1")
    if threshold is not None:
        most = most or 3
    try:
        verdict = _OpenVerdict(gate_run)
        for key, value in given.items():
            if key not in verdict.questions:
                raise GateError(f'no open question has the key "{key}"', nearest(key, map(str, verdict.questions)))
            verdict.answer(key, value)
        halt = verdict.inquire(put, most, Fraction(1 if threshold is None else str(threshold)))
    except TooLarge as problem:
        raise GateError(str(problem)) from None
    diagram, questions, left = verdict.diagram, verdict.questions, verdict.function
    asked = {key: value for key, value in verdict.answers.items() if key not in given}
    answers = {str(key): value for key, value in verdict.answers.items() if value is not None}
    remaining = [verdict.others.get(name) or _unanswered(questions[name]) for name in diagram.support(left)]
    for part in gate_run.parts:
        part.shared.answers.update(answers)
    # An attestation that is still open will block at commit-msg, though it is only deferred now.
    passes = left == TRUE and not gate_run.report().blocked
    return {
        "version": 1,
        "verdict": "pass" if passes else "block",
        "questions": [{**questions[key], "answer": _word(value)} for key, value in asked.items()],
        "answers": {key: _word(value) for key, value in answers.items()},
        "trailers": [f"Gate-Attest: {key}={_word(value)}" for key, value in answers.items()],
        "halt": halt,
        "confidence": float(verdict.confidence(left)),
        "remaining": remaining,
        "best_guess": "pass" if diagram.share(left) > Fraction(1, 2) else "block",
    }


def _unanswered(question: Attestation) -> dict[str, object]:
    return {**{key: question.get(key) for key in ("rule", "leaf", "key", "question")}, "reason": "not answered"}


def _word(value: bool | None) -> str | None:
    return None if value is None else "yes" if value else "no"
