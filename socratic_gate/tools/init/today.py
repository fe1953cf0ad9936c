"""Excuses the faults that today's files have, and no others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.documents.library import Progress
from socratic_gate.gate.check import StagedFiles
from socratic_gate.gate.failures import Failure
from socratic_gate.gate.layers import Layer
from socratic_gate.gate.runs import LayerRun, Options
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.report.lines import first_three
from socratic_gate.structs import replace
from socratic_gate.tools.init.budget import Budget
from socratic_gate.tools.init.draft import DraftPolicy
from socratic_gate.tools.init.survey import glob_for, texts

_MOST_EXCLUDED = 10
_NOT_YET = "Some files do not fit yet (`check --all` lists them). No new fault passes."


def excuse_old_faults(draft: DraftPolicy, policy: Policy, index: StagedFiles, progress: Progress | None) -> list[str]:
    """Gives the files that are excused."""
    slow = Budget(index.objects.git).too_slow_for(index.snapshot.files().items())
    # A rule that excuses old faults by itself is run only so that they can be named.
    rules = [rule for rule in policy.rules if rule.blocks and not (rule.allows_existing and rule.pack in slow)]
    failing: dict[str, set[str]] = defaultdict(set)
    unread: set[str] = set()
    for failure in failures_today(policy, rules, index, progress):
        (failing[failure.rule.id] if failure.outcome == "existing" else unread).add(failure.path or "")
    doctypes = {doctype.name: doctype for doctype in draft.doctypes}
    for rule in (rule for rule in policy.rules if rule.id in failing and not rule.allows_existing):
        paths, use = failing[rule.id], draft.use_of(rule.pack)
        if use is None:
            doctypes[rule.each].spec["existing"] = "allow"
            doctypes[rule.each].remarks["existing"] = _NOT_YET
        elif rule.id == "hygiene.large-files" and len(paths) <= _MOST_EXCLUDED:
            # Each new size would be a new fault, so these could never be edited.
            use.settings["exclude"] = [*texts(use.settings.get("exclude")), *sorted(map(glob_for, paths))]
        else:
            use.settings["existing"] = "allow"
    if unread:
        draft.notes.append(
            f"what cannot be read is not excused, so `check --all` fails on {first_three(sorted(unread))}"
        )
    return sorted(set().union(*failing.values()))


def failures_today(
    policy: Policy, rules: list[Rule], index: StagedFiles, progress: Progress | None, only: Collection[str] = ()
) -> list[Failure]:
    """A fault that could be excused as an old one has the outcome `existing`."""
    run = LayerRun(
        index.objects,
        Layer(policy),
        lambda library, policy: replace(
            index.all_files(library, policy, None), since_old_faults=None, only=frozenset(only)
        ),
        Options(progress=progress, cache=Cache(None)),
    )
    failures: list[Failure] = []
    run.verdict([rule.with_old_faults_allowed() for rule in rules], failures=failures, explains=())
    # A sparse checkout of a partial clone lacks some of today's files too, and that is no fault of theirs.
    return [
        each
        for each in failures
        if each.outcome != "deferred"
        and (entry := index.snapshot.file(each.path or ""))
        and entry[1] not in index.objects.git.absent
    ]
