"""The built-in rule `policy.examples`. It joins a layer's rules only for a change that edits that layer's files."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from socratic_gate.errors import GateError
from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.facts import excerpt
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.objects import from_folder
from socratic_gate.evidence.scope import Scope
from socratic_gate.gate.policy_files import first_line_of
from socratic_gate.language.faults import Fault
from socratic_gate.policy.examples import Example
from socratic_gate.policy.loading import load_policy, unless_ignored
from socratic_gate.policy.model import EXAMPLES, BranchCheck, Demand, Policy, Rule
from socratic_gate.policy.sources import PolicySource, StoredSource
from socratic_gate.reads import NOTHING
from socratic_gate.structs import Packed, Struct

_WHY = "A rule that disagrees with its own example does not mean what its author thinks."
_FIX = "mend the rule or the example; `socratic-gate test` runs them all"
_CAME_TO = {"pass": "passes it", "fail": "fails it", "waived": "is waived"}


class Disagreement(Struct):
    rule: str
    example: Example
    # What the example came to, and why.
    outcome: str
    causes: Sequence[str]


TryExamples = Callable[[Policy, PolicySource], list[Disagreement]]


def with_examples(change: Change) -> tuple[Policy, PolicySource] | None:
    """The policy that would land, if its own rules have any. One that does not load is refused for that."""
    with suppress(GateError):
        source = unless_ignored(StoredSource(change.head, "this change"), None, change.library.cache)
        policy = load_policy(source, change.library.cache)
        if any(rule.examples for rule in policy.rules if not rule.pack):
            return policy, source
    return None


class _AllAgree(BranchCheck, kw_only=True):
    try_examples: TryExamples | None

    def faults(self, scope: Scope) -> Iterator[Fault]:
        change = scope.change
        for each in change.memo.once(EXAMPLES, lambda: self._disagreements(change)):
            example, came_to = each.example, _CAME_TO.get(each.outcome, "cannot be decided")
            said = f"this {example.key} example of {each.rule} {came_to}"
            path = from_folder(change.library.folder, example.path)
            yield Fault(
                said,
                "; ".join(each.causes) or said,
                "",
                {"rule": each.rule, example.key: example.brief, "outcome": each.outcome},
                excerpt(example.written, path, example.line, example.column),
                identity=[each.rule, example.key, example.whole],
                reported_in=File.unchanged(change.library, path, change.head.file(path)),
            )

    def _disagreements(self, change: Change) -> list[Disagreement]:
        assert self.try_examples is not None, "a rule that is only described is never evaluated"
        return self.try_examples(*landing) if (landing := with_examples(change)) else []


def examples_rule(policy: Policy, try_examples: TryExamples | None = None) -> Rule:
    """Without `try_examples`, it can only be described."""
    at, text = first_line_of(policy), "each bad example fails its rule, and each good one passes"
    demand = Packed(Demand(_AllAgree(text=text, at=at, try_examples=try_examples), fix=[_FIX]))
    return Rule(id=EXAMPLES, each="branch", why=_WHY, at=at, severity="block", reads=NOTHING, demand=demand)
