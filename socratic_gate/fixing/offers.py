"""Which edits a report offers: those with which the finding is gone, and no new one has come."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from socratic_gate.errors import as_gate_error
from socratic_gate.fixing.proposed_fix import ProposedFix, compatible
from socratic_gate.fixing.trials import FixGroup, Trial, Trials, paths_of
from socratic_gate.gate.failures import Failure
from socratic_gate.gate.results import Edit, Finding, Fix, Position, Report
from socratic_gate.gate.runs import Run
from socratic_gate.gate.submissions import StandingFiles
from socratic_gate.outgoing import masked_quote
from socratic_gate.structs import replace
from socratic_gate.syntax.editing.splices import EditedText

# Each run judges one edit for every file, so the work grows only in step with the number of findings.
_MOST_RUNS = 48
_MOST_RUNS_OF_PROGRAMS = 6
# Each run judges the whole change again, and someone is waiting for the verdict.
_MOST_FILES_JUDGED = 600
# So few edits are each judged alone, in case one would pass only thanks to that of another file.
_FEW = 8
_FEW_FILES = 300
# Nobody picks among the unsafe fixes of more findings than this.
_MOST_FINDINGS_WITH_CHOICES = 25

# For each proposal that the policy accepts, the files as it leaves them, with any slips that it revealed mended too.
AcceptedFixes = dict[ProposedFix, dict[str, EditedText]]


def add_edits(run: Run, report: Report, failures: Sequence[Failure]) -> None:
    """`failures` are those of the run that made the report."""
    trials = Trials(run)
    findings = {id(each): each for each in report.findings}
    try:
        proposals = _safe_first(list(trials.proposals(each for each in failures if id(each.finding) in findings)))
        if len(failures) > _MOST_FINDINGS_WITH_CHOICES:
            proposals = [each for each in proposals if each.safe]
        trials.runs_left = _runs_for_a_report(trials)
        for proposal, files in accepted(trials, proposals).items():
            key = id(proposal.failure.finding)
            findings[key] = _with_edits(findings[key], proposal, edits_of(files))
    except Exception as problem:
        # Edits are a help to the reader, and have no say in the verdict.
        report.notes.append(f"no edits are offered, as trying them failed: {as_gate_error(problem).message}")
        return
    report.findings = [findings[id(each)] for each in report.findings]


def _runs_for_a_report(trials: Trials) -> int:
    most = _MOST_RUNS_OF_PROGRAMS if any(rule.reads.outside for rule in trials.policy.rules) else _MOST_RUNS
    if isinstance(trials.submission, StandingFiles):
        return most
    return min(most, max(_FEW, _MOST_FILES_JUDGED // (len(trials.submission.whole.deltas) or 1)))


def _with_edits(finding: Finding, proposal: ProposedFix, edits: tuple[Edit, ...]) -> Finding:
    """They go with the fix that describes them, or else become a further one."""
    fixes, rule, number = list(finding.fixes), proposal.failure.rule, proposal.fix
    if any(fix.safe or fix.edits == edits for fix in fixes):
        return finding
    # With stars in it, an edit would spoil the file. `fix` makes it from the files themselves.
    if any(masked_quote(edit.text) != edit.text for edit in edits):
        return finding
    label = masked_quote(proposal.label)
    if not number and proposal.safe and (rule.is_declared or rule.demand.value.fix):
        # The first fix is the check's or the author's own advice, which a safe edit carries out.
        number = 1
    if not 0 < number <= len(fixes):
        number = len(fixes) + 1
        fixes.append(Fix(number, label))
    fixes[number - 1] = fixes[number - 1]._replace(edits=edits, safe=proposal.safe, edit_label=label)
    return finding._replace(fixes=tuple(fixes))


def edits_of(files: dict[str, EditedText]) -> tuple[Edit, ...]:
    edits = []
    for path, edited in sorted(files.items()):
        place = edited.stored.source.place
        for splice, stored in zip(edited.splices, edited.stored.as_stored(edited.splices), strict=True):
            edits.append(Edit(path, Position(*place(splice.start)), Position(*place(splice.end)), stored.text))
    return tuple(edits)


def _safe_first(proposals: Sequence[ProposedFix]) -> list[ProposedFix]:
    """The safe ones come first. The slips of one finding become one proposal."""
    safe, others = [], []
    for _, same in groupby(proposals, key=lambda each: id(each.failure)):
        own = list(same)
        slips = compatible(each for each in own if each.safe) if own[0].failure.rule.is_declared else []
        if slips:
            # All a document's slips are in its own file.
            splices = {path: [splice for each in slips for splice in each.splices[path]] for path in slips[0].splices}
            safe.append(replace(slips[0], label=", and ".join(each.label for each in slips), splices=splices))
        else:
            safe += [each for each in own if each.safe]
            others += [each for each in own if not each.safe]
    return safe + others


def accepted(trials: Trials, proposals: Sequence[ProposedFix], in_part: bool = False) -> AcceptedFixes:
    """In the order given. With `in_part`, it is enough to mend one of a finding's faults."""
    groups = list(_groups(proposals))
    rounds = [[group] for group in groups] if _are_tried_alone(trials, groups) else _rounds(groups)
    found: AcceptedFixes = {}
    for together in rounds:
        for trial in trials.search(together):
            for index, group in enumerate(trial.groups):
                if trial.is_harmless(index) and all(map(trial.helps, group)) and (in_part or trial.clears(group)):
                    found |= _files_of(trials, trial, group)
    return {proposal: found[proposal] for proposal in proposals if proposal in found}


def _are_tried_alone(trials: Trials, groups: Sequence[FixGroup]) -> bool:
    reads, submission = [rule.reads for rule in trials.policy.rules], trials.submission
    if len(groups) > _FEW or isinstance(submission, StandingFiles) or any(each.outside for each in reads):
        return False
    return len(submission.whole.deltas) <= _FEW_FILES and any(each.other_files or each.change for each in reads)


def _groups(proposals: Sequence[ProposedFix]) -> Iterator[FixGroup]:
    """Each alone, unless a rule has many safe edits in one file: judging those one by one would take quadratic time."""
    alike: dict[object, list[ProposedFix]] = {}
    for proposal in proposals:
        alike.setdefault(proposal.failure.subject if proposal.safe else id(proposal), []).append(proposal)
    for many in alike.values():
        if len(many) <= _FEW:
            yield from ([each] for each in many)
        else:
            first = compatible(many)
            taken = set(map(id, first))
            yield from filter(None, (first, compatible(each for each in many if id(each) not in taken)))


def _rounds(groups: Sequence[FixGroup]) -> list[list[FixGroup]]:
    """No two groups of one round have a file in common."""
    rounds: list[list[FixGroup]] = []
    depth: dict[str, int] = {}
    for group in groups:
        paths = paths_of(group)
        level = max(depth.get(path, 0) for path in paths)
        if level == len(rounds):
            rounds.append([])
        rounds[level].append(group)
        depth.update(dict.fromkeys(paths, level + 1))
    return rounds


def _files_of(trials: Trials, trial: Trial, group: FixGroup) -> AcceptedFixes:
    before, after = trial.before.edits, trial.after.edits
    if len(group) == 1:
        return {group[0]: {path: after[path] for path in paths_of(group) if after.get(path) is not before.get(path)}}
    return {
        each: {path: trials.edited(trial.before, path, own) for path, own in each.splices.items()} for each in group
    }
