"""Which edits a report offers: those with which the finding is gone, and no new one has come."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from socratic_gate.errors import as_gate_error
from socratic_gate.fixing.proposed_fix import ProposedFix, compatible
from socratic_gate.fixing.trials import FixGroup, Judged, Trial, Trials, paths_of
from socratic_gate.gate.failures import Failure
from socratic_gate.gate.results import Edit, Finding, Fix, Position, Report
from socratic_gate.gate.runs import Run
from socratic_gate.gate.submissions import StandingFiles
from socratic_gate.structs import Struct, replace
from socratic_gate.syntax.editing.splices import EditedText

# Each choice costs a run of the whole policy, and nobody picks among choices for so many findings at once.
_MOST_FINDINGS_WITH_CHOICES = 25


def add_edits(run: Run, report: Report, failures: Sequence[Failure]) -> None:
    """`failures` are those of the run that made the report."""
    trials = Trials(run)
    reported = set(map(id, report.findings))
    by_finding: dict[int, list[Offer]] = {}
    try:
        proposals = candidates(list(trials.proposals(each for each in failures if id(each.finding) in reported)))
        if len(failures) > _MOST_FINDINGS_WITH_CHOICES:
            proposals = [each for each in proposals if each.safe]
        for offer in offers(trials, trials.judge({}), proposals) if proposals else ():
            by_finding.setdefault(id(offer.proposal.failure.finding), []).append(offer)
    except Exception as problem:
        # Edits are a help to the reader, and have no say in the verdict.
        report.notes.append(f"no edits are offered, as trying them failed: {as_gate_error(problem).message}")
        return
    report.findings = [_with_offers(each, by_finding.get(id(each), ())) for each in report.findings]


def _with_offers(finding: Finding, offered: Sequence[Offer]) -> Finding:
    """An edit goes with the fix that describes it, or else becomes a further one."""
    fixes, seen = list(finding.fixes), []
    for offer in offered:
        proposal, edits = offer.proposal, offer.edits
        if edits in seen or any(fix.safe for fix in fixes):
            continue
        seen.append(edits)
        rule = proposal.failure.rule
        number = proposal.fix
        if not number and proposal.safe and (rule.is_declared or rule.demand.value.fix):
            # The first fix is the check's or the author's own advice, which a safe edit carries out.
            number = 1
        if 0 < number <= len(fixes):
            fixes[number - 1] = fixes[number - 1]._replace(edits=edits, safe=proposal.safe, edit_label=proposal.label)
        else:
            fixes.append(
                Fix(len(fixes) + 1, proposal.label, edits=edits, safe=proposal.safe, edit_label=proposal.label)
            )
    return finding._replace(fixes=tuple(fixes))


# Each run judges one edit for every file, so the work grows only in step with the number of findings.
_MOST_RUNS = 48
_MOST_RUNS_OF_PROGRAMS = 6
# Each run judges the whole change again, and someone is waiting for the verdict.
_MOST_FILES_JUDGED = 600
# So few edits are each judged alone, in case one would pass only thanks to that of another file.
_FEW = 8
_FEW_FILES = 300


class Offer(Struct):
    proposal: ProposedFix
    # The files as it leaves them, with any slips that it brought to light mended too.
    files: dict[str, EditedText]

    @property
    def edits(self) -> tuple[Edit, ...]:
        return tuple(edit for path, edited in sorted(self.files.items()) for edit in _edits(path, edited))


def _edits(path: str, edited: EditedText) -> Iterator[Edit]:
    source = edited.stored.source
    for splice, stored in zip(edited.splices, edited.stored.as_stored(edited.splices), strict=True):
        yield Edit(path, Position(*source.place(splice.start)), Position(*source.place(splice.end)), stored.text)


def candidates(proposals: Sequence[ProposedFix]) -> list[ProposedFix]:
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


def offers(trials: Trials, state: Judged, proposals: Sequence[ProposedFix], in_part: bool = False) -> list[Offer]:
    """With `in_part`, it is enough to mend one of a finding's faults."""
    rules = trials.policy.rules
    runs_programs = any(rule.reads.outside for rule in rules)
    most_runs = _MOST_RUNS_OF_PROGRAMS if runs_programs else _MOST_RUNS
    if not in_part and not isinstance(trials.submission, StandingFiles):
        most_runs = min(most_runs, max(_FEW, _MOST_FILES_JUDGED // (len(trials.submission.whole.deltas) or 1)))
    last_run = trials.runs + most_runs
    groups = list(_groups(proposals))
    is_few = len(groups) <= _FEW and not runs_programs and not isinstance(trials.submission, StandingFiles)
    is_few = is_few and len(trials.submission.whole.deltas) <= _FEW_FILES
    are_linked = any(rule.reads.other_files or rule.reads.change for rule in rules)
    waiting = [[group] for group in groups] if is_few and are_linked else _layers(groups)
    found: list[Offer] = []
    while waiting and trials.runs < last_run:
        layer = waiting.pop(0)
        attempt = trials.attempt(state, layer)
        if attempt.elsewhere:
            half = len(layer) // 2
            waiting += [layer[:half], layer[half:]] if half else []
            continue
        paths: dict[int, list[str]] = {}
        for path, index in attempt.owners.items():
            paths.setdefault(index, []).append(path)
        for index, group in enumerate(layer):
            if index not in attempt.harmful and all(map(attempt.helps, group)) and (in_part or attempt.clears(group)):
                found += _accepted(trials, attempt, group, paths[index])
    place = {id(proposal): index for index, proposal in enumerate(proposals)}
    return sorted(found, key=lambda offer: place[id(offer.proposal)])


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


def _layers(groups: Sequence[FixGroup]) -> list[list[FixGroup]]:
    layers: list[list[FixGroup]] = []
    depth: dict[str, int] = {}
    for group in groups:
        paths = paths_of(group)
        level = max(depth.get(path, 0) for path in paths)
        if level == len(layers):
            layers.append([])
        layers[level].append(group)
        depth.update(dict.fromkeys(paths, level + 1))
    return layers


def _accepted(trials: Trials, attempt: Trial, group: FixGroup, paths: list[str]) -> Iterator[Offer]:
    before, after = attempt.before.edits, attempt.after.edits
    if len(group) == 1:
        yield Offer(group[0], {path: after[path] for path in paths if after.get(path) is not before.get(path)})
        return
    for proposal in group:
        yield Offer(
            proposal, {path: trials.edited(attempt.before, path, own) for path, own in proposal.splices.items()}
        )
