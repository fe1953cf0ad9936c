"""A drafted policy, its text, and the questions that settle what the repository leaves unclear."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from socratic_gate.policy.editor_schema import SCHEMA_NAME
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.model import Policy
from socratic_gate.policy.sources import FOLDERS, TextSource
from socratic_gate.syntax.data.writers import yaml_value
from socratic_gate.tools.init.folders import DraftType

POLICY_PATH = f"{FOLDERS[0]}/policy.yaml"
SCHEMA_PATH = f"{FOLDERS[0]}/{SCHEMA_NAME}"
MAX_QUESTIONS = 5

PackSettings = dict[str, bool | int | str | list[str] | dict[str, list[str]]]


class PackUse(NamedTuple):
    pack: str
    reason: str
    settings: PackSettings


class DraftSeverity(NamedTuple):
    level: str
    reason: str


class DraftPolicy:
    def __init__(self) -> None:
        self.uses: list[PackUse] = []
        self.doctypes: list[DraftType] = []
        # The one of `doctypes` that the adr pack stands in for.
        self.decisions: DraftType | None = None
        # The keys of each rule, by its id.
        self.rules: dict[str, dict[str, str]] = {}
        self.severities: dict[str, DraftSeverity] = {}
        # For the report: the team's settings that were and were not taken over, and what was sought in vain.
        self.carried_over: list[str] = []
        self.not_carried_over: list[str] = []
        self.not_found: list[str] = []
        self.notes: list[str] = []
        # Why branches are taken to be squashed, if they are.
        self.squashing = ""

    def use_of(self, pack: str) -> PackUse | None:
        return next((use for use in self.uses if use.pack == pack), None)

    def loaded(self) -> Policy:
        return load_policy(TextSource({POLICY_PATH: self.text()}))

    def text(self) -> str:
        lines = [
            f"# yaml-language-server: $schema={SCHEMA_NAME}",
            "# Drafted by `socratic-gate init` from what this repository already does. It is yours to edit.",
            "version: 1",
            *([f"merge: squash  # {self.squashing}"] if self.squashing else []),
            "",
            "use:",
        ]
        for use in self.uses:
            lines += _use_lines(use)
        doctypes = [doctype for doctype in self.doctypes if doctype is not self.decisions]
        if doctypes:
            lines += ["", "documents:"]
        for n, doctype in enumerate(doctypes):
            if n:
                lines.append("")
            lines += [f"  {line}" for line in _type_lines(doctype)]
        if self.rules:
            lines += ["", "rules:"]
        for id, keys in self.rules.items():
            lines.append(f"  {yaml_value(id)}:")
            lines += [f"    {key}: {yaml_value(value)}" for key, value in keys.items()]
        if self.severities:
            lines += ["", "# Delete a line to give the rule its usual force.", "severity:"]
        for id, (level, reason) in self.severities.items():
            lines.append(f"  {yaml_value(id)}: {yaml_value(level)}  # {_comment(reason)}")
        return "\n".join(lines) + "\n"


def literal(text: str) -> str:
    """Text as an expression writes it."""
    escaped = re.sub(r'\\(?![^ntru\\"\'])|"', r"\\\g<0>", text)
    return '"' + escaped.replace("\n", "\\n").replace("\t", "\\t").replace("\r", "\\r") + '"'


def _use_lines(use: PackUse) -> list[str]:
    remark = f"  # {_comment(use.reason)}"
    if not use.settings:
        return [f"  - {use.pack}{remark}"]
    return [f"  - {use.pack}:{remark}", *(f"      {name}: {yaml_value(value)}" for name, value in use.settings.items())]


def _type_lines(doctype: DraftType) -> Iterator[str]:
    yield f"{yaml_value(doctype.name)}:  # {doctype.total:,} file{'s' if doctype.total > 1 else ''}"
    for key in ("paths", "format", "when", "existing", "id"):
        if value := doctype.spec.get(key):
            yield from _remark(doctype, key)
            yield f"  {key}: {yaml_value(value)}"
    if fields := doctype.declared_fields():
        yield "  fields:"
        yield from (f"    {yaml_value(name)}: {yaml_value(spec)}" for name, spec in fields.items())
    if lifecycle := doctype.spec.get("lifecycle"):
        yield from _remark(doctype, "lifecycle")
        yield "  lifecycle:"
        yield from (
            f"    {name}: {yaml_value(lifecycle.get(name))}"
            for name in ("field", "start", "frozen")
            if name in lifecycle
        )
        yield "    moves:"
        yield from (
            f"      {yaml_value(state)}: {yaml_value(targets)}" for state, targets in lifecycle["moves"].items()
        )


def _remark(doctype: DraftType, key: str) -> list[str]:
    return [f"  # {_comment(doctype.remarks[key])}"] if key in doctype.remarks else []


def _comment(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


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
