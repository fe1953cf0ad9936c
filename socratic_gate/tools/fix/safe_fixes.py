"""Making every safe fix that the policy accepts, in few runs of it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from socratic_gate.fixing.offers import accepted, edits_of
from socratic_gate.fixing.proposed_fix import ProposedFix, compatible
from socratic_gate.fixing.trials import FixGroup, Trial, Trials, paths_of
from socratic_gate.gate.failures import Failure
from socratic_gate.gate.results import Finding

# Shown a finding and what could be done, gives the index of one, or None. It raises EOFError to end the questions.
Chooser = Callable[[Finding, Sequence[str]], int | None]

_MOST_RUNS = 200


class SafeFixes:
    """All files are tried at once. Where that fails, a file's proposals are halved until the bad one is found."""

    def __init__(self, trials: Trials, is_wanted: Callable[[Failure], bool]) -> None:
        self.trials = trials
        self._is_wanted = is_wanted
        self.made: list[ProposedFix] = []
        self._left: list[ProposedFix] = []
        # The rules that a refused proposal would have broken.
        self._broken: dict[Hashable, list[str]] = {}
        # Each proposal that the policy refused, with how many had been made by then.
        self._refused: dict[Hashable, int] = {}
        # For a file whose proposals failed together: how many to try next.
        self._group_sizes: dict[str, int] = {}
        self.is_cut_short = False

    def mend(self) -> None:
        self.trials.runs_left = _MOST_RUNS
        proposed_for, proposals = None, list[ProposedFix]()
        while True:
            if proposed_for is not self.trials.current:
                proposed_for = self.trials.current
                wanted = filter(self._is_wanted, proposed_for.failures)
                proposals = [each for each in self.trials.proposals(wanted) if each.safe]
            waiting = [each for each in proposals if _key(each) not in self._refused]
            # What was refused gets another chance at the end, if other edits have been made since.
            waiting = waiting or [each for each in proposals if self._refused[_key(each)] < len(self.made)]
            self.is_cut_short = bool(waiting) and self.trials.runs_left <= 0
            if not waiting or self.is_cut_short:
                self._left = proposals
                return
            for each in waiting:
                self._refused.pop(_key(each), None)
            groups = [group[: self._group_sizes.get(_first_path(group))] for group in _grouped(compatible(waiting))]
            for trial in self.trials.search(groups):
                self._learn_from(trial)

    def harmful(self) -> list[tuple[ProposedFix, list[str]]]:
        """The safe fixes that were not made, each with the rules that it would break."""
        return [(each, self._broken[_key(each)]) for each in self._left if self._broken.get(_key(each))]

    def offer_the_rest(self, choose: Chooser) -> set[str]:
        """Asks about each finding whose fixes are not safe. Gives the paths that the answers edit."""
        asked: set[Hashable] = set()
        paths: set[str] = set()
        waiting = self.trials.explained()
        while waiting:
            failure = waiting.pop(0)
            key = failure.subject, frozenset(failure.faults)
            if failure.finding is None or key in asked or not self._is_wanted(failure):
                continue
            asked.add(key)
            proposals = [each for each in self.trials.proposals([failure], every_value=True) if not each.safe]
            self.trials.runs_left = _MOST_RUNS
            files = accepted(self.trials, proposals, in_part=True)
            distinct: dict[Hashable, ProposedFix] = {}
            for proposal in files:
                distinct.setdefault(edits_of(files[proposal]), proposal)
            offered = list(distinct.values())
            try:
                index = choose(failure.finding, [each.label for each in offered]) if offered else None
            except EOFError:
                break
            if index is not None:
                self.trials.current = self.trials.judge({**self.trials.current.edits, **files[offered[index]]})
                self.made.append(offered[index])
                paths.update(files[offered[index]])
                self.mend()
                waiting = self.trials.explained()
        return paths

    def _learn_from(self, trial: Trial) -> None:
        """Makes its edits if all are good. Otherwise the bad ones are refused, and the rest wait for the next round."""
        failed = [
            index
            for index, group in enumerate(trial.groups)
            if index in trial.harmful or (trial.is_harmless(index) and not _works(trial, group))
        ]
        if not failed:
            self.trials.current = trial.after
            self.made += [each for group in trial.groups for each in group] + trial.revealed
        for index in failed or range(len(trial.groups)):
            self._group_sizes.pop(_first_path(trial.groups[index]), None)
        for index in failed:
            group = trial.groups[index]
            # A harmful edit, such as one that breaks the file, can make the others look useless.
            refused = [] if index in trial.harmful else [each for each in group if not trial.helps(each)]
            if not refused and len(group) == 1:
                refused = list(group)
                self._broken[_key(group[0])] = sorted(trial.harmful.get(index, ()))
            elif not refused:
                self._group_sizes[_first_path(group)] = len(group) // 2
            self._refused.update(dict.fromkeys(map(_key, refused), len(self.made)))


def _works(trial: Trial, group: FixGroup) -> bool:
    """One finding of a document type may list several slips, and each is mended on its own."""
    whole = [each for each in group if not each.failure.rule.is_declared]
    return all(map(trial.helps, group)) and trial.clears(whole)


def _key(proposal: ProposedFix) -> Hashable:
    texts = tuple(splice.text for splices in proposal.splices.values() for splice in splices)
    return proposal.failure.subject, proposal.label, texts, frozenset(proposal.failure.faults)


def _first_path(group: FixGroup) -> str:
    return group[0].failure.path or ""


def _grouped(proposals: Sequence[ProposedFix]) -> list[list[ProposedFix]]:
    """Those that share a file, directly or through others, are one group."""
    leaders: dict[str, str] = {}

    def leader(path: str) -> str:
        while leaders.setdefault(path, path) != path:
            leaders[path] = leaders[leaders[path]]
            path = leaders[path]
        return path

    for proposal in proposals:
        first, *others = map(leader, sorted(paths_of([proposal])))
        leaders.update(dict.fromkeys(others, first))
    groups: dict[str, list[ProposedFix]] = {}
    for proposal in proposals:
        groups.setdefault(leader(next(iter(proposal.splices))), []).append(proposal)
    return list(groups.values())
