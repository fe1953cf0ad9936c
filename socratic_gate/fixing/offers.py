"""Which edits a report offers: those with which the finding is gone, and no new one has come."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from socratic_gate.fixing.proposals.proposal import Proposal, compatible
from socratic_gate.fixing.trials import Attempt, Group, State, Trials, paths_of
from socratic_gate.fixing.writing.splices import Edited
from socratic_gate.gate.results import Edit
from socratic_gate.gate.submissions import StandingFiles
from socratic_gate.structs import Struct, replace

# Each run judges one edit for every file, so the work grows only in step with the number of findings.
_MOST_RUNS = 48
_MOST_RUNS_OF_PROGRAMS = 6
# Each run judges the whole change again, and someone is waiting for the verdict.
_MOST_FILES_JUDGED = 600
# So few edits are each judged alone, in case one would pass only thanks to that of another file.
_FEW = 8
_FEW_FILES = 300


class Offer(Struct):
    proposal: Proposal
    # The files as it leaves them, with any slips that it brought to light mended too.
    files: dict[str, Edited]

    @property
    def edits(self) -> tuple[Edit, ...]:
        return tuple(edit for path, edited in sorted(self.files.items()) for edit in edited.edits(path))


def candidates(proposals: Sequence[Proposal]) -> list[Proposal]:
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


def offers(trials: Trials, state: State, proposals: Sequence[Proposal], in_part: bool = False) -> list[Offer]:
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


def _groups(proposals: Sequence[Proposal]) -> Iterator[Group]:
    """Each alone, unless a rule has many safe edits in one file: judging those one by one would take quadratic time."""
    alike: dict[object, list[Proposal]] = {}
    for proposal in proposals:
        alike.setdefault(proposal.failure.subject if proposal.safe else id(proposal), []).append(proposal)
    for many in alike.values():
        if len(many) <= _FEW:
            yield from ([each] for each in many)
        else:
            first = compatible(many)
            taken = set(map(id, first))
            yield from filter(None, (first, compatible(each for each in many if id(each) not in taken)))


def _layers(groups: Sequence[Group]) -> list[list[Group]]:
    layers: list[list[Group]] = []
    depth: dict[str, int] = {}
    for group in groups:
        paths = paths_of(group)
        level = max(depth.get(path, 0) for path in paths)
        if level == len(layers):
            layers.append([])
        layers[level].append(group)
        depth.update(dict.fromkeys(paths, level + 1))
    return layers


def _accepted(trials: Trials, attempt: Attempt, group: Group, paths: list[str]) -> Iterator[Offer]:
    before, after = attempt.before.edits, attempt.after.edits
    if len(group) == 1:
        yield Offer(group[0], {path: after[path] for path in paths if after.get(path) is not before.get(path)})
        return
    for proposal in group:
        yield Offer(
            proposal, {path: trials.edited(attempt.before, path, own) for path, own in proposal.splices.items()}
        )
