"""Loosens a draft until today's files pass it."""

from __future__ import annotations

from collections import defaultdict

from socratic_gate.evidence.documents.library import Progress
from socratic_gate.gate.check import StagedFiles
from socratic_gate.gate.layers import Layer
from socratic_gate.gate.results import Finding
from socratic_gate.gate.runs import LayerRun, Options
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.policy.sources import TextSource
from socratic_gate.structs import replace
from socratic_gate.tools.init.decisions import give_up_adr_pack
from socratic_gate.tools.init.draft import POLICY_PATH, DraftPolicy, DraftSeverity
from socratic_gate.tools.init.history import cache_for
from socratic_gate.tools.init.survey import glob_for

_MOST_EXCLUDED = 10
_NOT_YET = "Some files do not fit yet (`check --all` lists them). No new fault passes."
# These packs excuse old faults. But a team that has such faults never agreed to have the next one blocked.
_ONLY_IF_CLEAN = ("github-actions", "links")
# Without these, the adr pack would not be worth having.
_ADR_ESSENTIALS = {"adr.parse", "adr.unique", "adr.field.status", "adr.field.id"}


def fit_to_today(draft: DraftPolicy, index: StagedFiles, progress: Progress | None) -> tuple[Policy, list[str]]:
    """Loosen the draft until `check --all` passes. Also gives the files that made that necessary."""
    passed: set[str] = set()
    stragglers: dict[str, set[str]] = defaultdict(set)
    excluded: set[str] = set()
    while True:
        policy = load_policy(TextSource({POLICY_PATH: draft.text()}))
        rules = [rule for rule in policy.rules if rule.blocks and rule.id not in passed]
        must_be_clean = {rule.id for rule in rules if rule.pack in _ONLY_IF_CLEAN}
        failing: dict[str, set[str]] = defaultdict(set)
        for finding in _findings(policy, rules, index, progress):
            if finding.path and finding.outcome != "deferred":
                stragglers[finding.rule].add(finding.path)
            if finding.blocking or (finding.outcome == "existing" and finding.rule in must_be_clean):
                failing[finding.rule].add(finding.path or "")
        if not failing:
            return policy, sorted(set().union(*stragglers.values()))
        passed.update(rule.id for rule in rules if rule.id not in failing)
        if draft.decisions and failing.keys() & _ADR_ESSENTIALS:
            give_up_adr_pack(draft, draft.decisions)
            for id in [rule.id for rule in policy.rules if rule.each == "adr"]:
                passed.discard(id)
                stragglers.pop(id, None)
            continue
        strict = {
            each.name: each for each in draft.doctypes if "existing" not in each.spec and each is not draft.decisions
        }
        named = set(excluded)
        for rule in (rule for rule in rules if rule.id in failing):
            paths = failing[rule.id]
            if doctype := strict.get(rule.each):
                doctype.spec["existing"] = "allow"
                doctype.remarks["existing"] = _NOT_YET
            elif rule.pack == "hygiene" and paths - named and len(paths | excluded) <= _MOST_EXCLUDED:
                # A few old files are better named than the rule weakened for all.
                _exclude(draft, paths - excluded)
                excluded |= paths
            else:
                reason = f"{len(paths):,} of today's files {'fails' if len(paths) == 1 else 'fail'} it"
                draft.severities[rule.id] = DraftSeverity("advise", reason)
                stragglers.pop(rule.id, None)
                passed.add(rule.id)


def _findings(policy: Policy, rules: list[Rule], index: StagedFiles, progress: Progress | None) -> list[Finding]:
    git = index.objects.git
    run = LayerRun(
        index.objects,
        Layer(policy),
        lambda library, policy: replace(index.all_files(library, policy, None), since_old_faults=None),
        Options(progress=progress, cache=cache_for(git)),
    )
    findings = run.verdict(rules).findings
    if not git.absent:
        return findings
    # A sparse checkout of a partial clone lacks some of today's files too, and that is no fault of theirs.
    return [
        each for each in findings if not (entry := index.snapshot.file(each.path or "")) or entry[1] not in git.absent
    ]


def _exclude(draft: DraftPolicy, paths: set[str]) -> None:
    settings = next(use.settings for use in draft.uses if use.pack == "hygiene")
    before = settings.get("exclude")
    settings["exclude"] = [*(before if isinstance(before, list) else []), *sorted(map(glob_for, paths))]
