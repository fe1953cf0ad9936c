"""A proposal and a policy to a report."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing

from socratic_gate.gate.proposals import Proposal
from socratic_gate.gate.results import Report
from socratic_gate.gate.subjects import subjects
from socratic_gate.logic.tree import Result
from socratic_gate.policy.model import Rule
from socratic_gate.policy.scope import World

# Shown each rule's evaluated tree and its outcome.
Observer = Callable[[Rule, Result, str], None]


def judge(world: World, proposal: Proposal, rules: Sequence[Rule], observe: Observer | None = None) -> Report:
    with closing(world):
        return _judge(world, proposal, rules, observe)


def _judge(world: World, proposal: Proposal, rules: Sequence[Rule], observe: Observer | None) -> Report:
    passes = 0
    docket = None
    judged = []
    for scope, chosen, is_bystander in subjects(world, proposal, rules):
        if scope.own_commit:
            judged.append(scope.own_commit.oid or scope.own_commit.written)
        for rule in chosen:
            if observe is None and rule.plainly_passes(scope):
                passes += 1
                continue
            result = rule.tree.evaluate(scope)
            if result.truth and (result.certified or not rule.blocks):
                outcome = "pass"
            else:
                if docket is None:
                    # Explaining takes more code than deciding, and a clean pass never loads it.
                    from socratic_gate.gate.outcomes import Docket

                    docket = Docket(proposal)
                outcome = docket.add(rule, result, is_bystander)
            passes += outcome == "pass"
            if observe:
                observe(rule, result, outcome)
    world.library.save()
    policy, findings = world.policy, docket.findings() if docket else []
    report = Report(world.gate, policy.source, policy.hash, findings, passes, [proposal.whole.deltas, judged])
    report.notes = docket.notes() if docket else []
    return report
