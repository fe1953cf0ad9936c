"""The rules that cannot be decided for any file that the repository has, as when a field is misspelt."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing

from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.runs import LayerRun
from socratic_gate.gate.subjects.result_index import files_at, subjects_in
from socratic_gate.policy.model import Rule, with_items
from socratic_gate.reads import Reads
from socratic_gate.tools.proof.lint import is_written_here

_NOT_IN_THE_FILES = Reads(commit=True, change=True, pr=True, branch_name=True, attestation=True)
# Rules that apply to nothing are tried on every file, and lint should stay quick.
_MOST_EVALUATIONS = 100_000
# So many unknowns in a row are taken to speak for the files that were not tried.
_ENOUGH = 50


def always_unknown(run: LayerRun) -> Iterator[tuple[Rule, str]]:
    """Each with the first reason. `run` is for all files. No program is started."""
    with closing(run.shared):
        for kind in ("file", *run.policy.types):
            rules = [rule for rule in run.policy.rules if rule.each == kind and _can_be_tried(rule)]
            if rules:
                yield from _among(run, kind, rules)


def _can_be_tried(rule: Rule) -> bool:
    reads = rule.reads
    if not is_written_here(rule) or reads.outside or reads.overlaps(_NOT_IN_THE_FILES):
        return False
    return reads.fields or reads.content


def _among(run: LayerRun, kind: str, rules: list[Rule]) -> Iterator[tuple[Rule, str]]:
    whole, type = run.submission.whole, run.policy.types.get(kind)
    reasons: dict[str, list[str]] = {rule.id: [] for rule in rules}
    waiting, evaluations = rules, 0
    for file in files_at(whole.library, whole.head, subjects_in(whole.head, type), type):
        for rule, scope in with_items(waiting, Scope(run.shared, whole, file)):
            if rule.id not in reasons or (rule.when and rule.when.evaluate(scope).sure is False):
                continue
            result = rule.tree.evaluate(scope)
            if result.truth is None:
                doubts = (leaf.evidence.reason for leaf in result.leaves() if isinstance(leaf.evidence, Unknown))
                reasons[rule.id].append(next(doubts, "the evidence conflicts"))
            else:
                del reasons[rule.id]
        evaluations += len(waiting)
        waiting = [rule for rule in waiting if rule.id in reasons and len(reasons[rule.id]) < _ENOUGH]
        if not waiting or evaluations > _MOST_EVALUATIONS:
            rules = [rule for rule in rules if rule not in waiting]
            break
    yield from ((rule, reasons[rule.id][0]) for rule in rules if reasons.get(rule.id))
