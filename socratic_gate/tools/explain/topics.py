"""Works out whether a word names a rule, a document type, a path or a commit, and explains that."""

from __future__ import annotations

import os
from datetime import UTC, datetime

from socratic_gate.errors import GateError, closest, nearest
from socratic_gate.evidence.git.history import resolve
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.check import open_run
from socratic_gate.gate.layers import in_one_view, loaded_layers
from socratic_gate.gate.runs import Options
from socratic_gate.gate.subjects.selection import path_in
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.tools.explain.explanations import (
    Data,
    explain_change,
    explain_path,
    explain_policy,
    explain_rule,
    explain_type,
    origin_of,
)


def find_rule(policy: Policy, name: str) -> Rule | None:
    """Also finds a rule that is switched off."""
    return next((rule for rule in policy.all_rules if rule.id == name), None)


def working_rules(git: Git, options: Options) -> Policy:
    """Those of the floors, and of the policy as its author is editing it."""
    return in_one_view(loaded_layers(options.sources(Objects(git))))


def explain_whole(git: Git, options: Options) -> Data:
    policy = working_rules(git, options)
    return explain_policy(policy, os.path.basename(git.top), (options.now or datetime.now(UTC)).date())


def explain(
    git: Git, topic: str | None, mode: str | None, message: str | None, options: Options, start: str = "."
) -> Data:
    """With a `mode`, a rule is shown as evaluated on that change."""
    if topic is None or mode is not None:
        with open_run(git, mode or "staged", message, options) as gate_run:
            only = find_rule(gate_run.policy, topic) if topic else None
            if topic and only is None:
                raise GateError(
                    f'there is no rule "{topic}"', nearest(topic, [rule.id for rule in gate_run.policy.rules])
                )
            return explain_change(gate_run, only)
    policy = working_rules(git, options) if git.has_worktree else None
    if policy and (rule := find_rule(policy, topic)):
        return {**explain_rule(rule), **origin_of(policy, rule)}
    if policy and topic in policy.types:
        return explain_type(policy, policy.types[topic])
    on_disk = os.path.lexists(os.path.join(start, topic))
    span = None
    if ".." in topic and "../" not in topic:
        span = topic
    elif not on_disk and (oid := resolve(git, topic)):
        span = f"{oid}^..{oid}"
    if span:
        with open_run(git, span, None, options) as gate_run:
            return explain_change(gate_run)
    known = [*(rule.id for rule in policy.rules), *policy.types] if policy else []
    if not on_disk and "/" not in topic and ("." not in topic or closest(topic, known)):
        hint = nearest(topic, known)
        raise GateError(f'"{topic}" is no rule, file or commit', f"{hint}\nfor a file yet to be written, say ./{topic}")
    with open_run(git, "worktree", None, options) as gate_run:
        return explain_path(gate_run, path_in(git, topic, start))
