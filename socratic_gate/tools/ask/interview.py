"""Settling unknowns by asking a person. Only an attestation can be asked for, and a guess opens nothing."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping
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
from socratic_gate.structs import NamedTuple

OPTIONS = [{"n": 1, "label": "yes"}, {"n": 2, "label": "no"}, {"n": 3, "label": "cannot say"}]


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
        self.function = TRUE
        findings = gate_run.report(observe=self._observe).findings
        if any(finding.blocking and finding.outcome == "fail" for finding in findings):
            self.function = FALSE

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
            key=key, question=question, leaf=leaf.node.text, rule=rule.id, why=rule.why, options=OPTIONS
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
    try:
        verdict = _OpenVerdict(gate_run)
        diagram, questions = verdict.diagram, verdict.questions
        for key in given.keys() - questions.keys():
            raise GateError(f'no open question has the key "{key}"', nearest(key, map(str, questions)))

        left = verdict.function
        for key, value in given.items():
            left = left if value is None else diagram.given(left, key, value)
        askable = questions.keys() - given.keys()
        most = most or (len(askable) if threshold is None else 3)
        enough = Fraction(1 if threshold is None else str(threshold))
        inquiry = inquire(diagram, left, askable, lambda key: put(questions[key]), most, enough)
        answers = {str(key): value for key, value in [*given.items(), *inquiry.asked] if value is not None}
        left = inquiry.verdict
    except TooLarge as problem:
        raise GateError(str(problem)) from None
    remaining = [verdict.others.get(name) or _unanswered(questions[name]) for name in diagram.support(left)]
    for part in gate_run.parts:
        part.shared.answers.update(answers)
    # An attestation that is still open will block at commit-msg, though it is only deferred now.
    passes = left == TRUE and not gate_run.report().blocked
    return {
        "version": 1,
        "verdict": "pass" if passes else "block",
        "questions": [{**questions[key], "answer": _word(value)} for key, value in inquiry.asked],
        "answers": {key: _word(value) for key, value in answers.items()},
        "trailers": [f"Gate-Attest: {key}={_word(value)}" for key, value in answers.items()],
        "halt": inquiry.halt,
        "confidence": float(confidence(diagram, left)),
        "remaining": remaining,
        "best_guess": "pass" if diagram.share(left) > Fraction(1, 2) else "block",
    }


def _unanswered(question: Attestation) -> dict[str, object]:
    return {**{key: question.get(key) for key in ("rule", "leaf", "key", "question")}, "reason": "not answered"}


def _word(value: bool | None) -> str | None:
    return None if value is None else "yes" if value else "no"
