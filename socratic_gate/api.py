"""The public Python API, which the package re-exports. Besides this, only `socratic_gate.engine` is public."""

from __future__ import annotations

import os
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from socratic_gate.errors import GateError, PolicyError
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.check import MODES, open_run
from socratic_gate.gate.results import Cause, Finding, Fix, Report
from socratic_gate.gate.runs import Options
from socratic_gate.native.registry import PredicateResult, register_predicate
from socratic_gate.options import offer_edits
from socratic_gate.syntax.dates import parse_timestamp
from socratic_gate.tools.eval_tree.standalone import Evaluation, Standalone, canon_at, compile_tree, evaluation

if TYPE_CHECKING:
    from socratic_gate.evidence.cache import Cache
    from socratic_gate.gate.examples import Disagreement
    from socratic_gate.gate.weakening import PolicyEdit
    from socratic_gate.policy.model import Policy
    from socratic_gate.policy.sources import PolicySource

__all__ = ["Cause", "Finding", "Fix", "GateError", "PolicyError", "Report", "check"]
__all__ += ["Evaluation", "PredicateResult", "evaluate", "register_predicate"]


def check(
    repo: str | os.PathLike[str] = ".",
    *,
    mode: str = "staged",
    range: str | None = None,
    policy: str | os.PathLike[str] | None = None,
    message: str | None = None,
    now: datetime | str | None = None,
) -> Report:
    """Judge a change, as `socratic-gate check` does.

    `mode` is "staged", "worktree" or "all"; `range` ("A..B") takes its place. `policy` is a folder to use in
    place of the repository's own. Without `message`, rules that read it are deferred. A naive `now` is in UTC.
    Raises GateError if it could not check, and its subclass PolicyError for a mistake in the policy.
    """
    if mode not in MODES:
        raise GateError(f'there is no mode "{mode}"', f"use {', '.join(MODES)}, or give a range")
    if range is not None and (mode != "staged" or ".." not in range):
        raise GateError("`range` is written A..B, and is given in place of `mode`")
    when = parse_timestamp(now) if isinstance(now, str) else now
    options = Options(
        None if policy is None else os.fspath(policy),
        now=when and when.replace(tzinfo=when.tzinfo or UTC),
        add_edits=offer_edits,
        compare_policies=_compare_policies,
        try_examples=_try_examples,
    )
    with Git(os.fspath(repo)) as git, open_run(git, range or mode, message, options) as gate_run:
        return gate_run.report()


def _compare_policies(before: PolicySource, after: PolicySource, cache: Cache) -> list[PolicyEdit]:
    # Only a change that edits the policy waits for the proofs.
    from socratic_gate.tools.proof.policy_edits import policy_edits

    return policy_edits(before, after, cache)


def _try_examples(policy: Policy, source: PolicySource) -> list[Disagreement]:
    from socratic_gate.tools.testing.examples import disagreements

    return disagreements(policy, source)


def evaluate(
    tree: Mapping[str, object] | bool | str,
    context: Mapping[str, object] | None = None,
    *,
    canon: str | os.PathLike[str] | None = None,
) -> Evaluation:
    """Evaluate a native tree, as `socratic-gate eval-tree` does, and return the same mapping.

    `tree` is data, or JSON or VSL text. `canon` is a JSON or SQLite file for the canon predicates.
    Raises GateError, before any predicate has run, if the tree is not valid.
    """
    if not isinstance(context, Mapping | None):
        raise GateError("the context must be a mapping")
    scope = Standalone(context or {}, canon_at(None if canon is None else os.fspath(canon)))
    return evaluation(compile_tree(tree).evaluate(scope))
