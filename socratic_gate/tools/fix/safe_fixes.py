"""Making every safe fix that the policy accepts, in few runs of it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from socratic_gate.fixing.offers import Offer, offers
from socratic_gate.fixing.proposed_fix import ProposedFix, compatible
from socratic_gate.fixing.trials import FixGroup, Trial, Trials, paths_of
from socratic_gate.gate.failures import Failure
from socratic_gate.gate.results import Finding

# Shown a finding and what could be done, gives the index of one, or None. It raises EOFError to end the questions.
Chooser = Callable[[Finding, Sequence[str]], int | None]

_MOST_RUNS = 200


class Mending:
    """All files are tried at once. Where that fails, a file's proposals are halved until the bad one is found."""

    def __init__(self, trials: Trials, is_wanted: Callable[[Failure], bool]) -> None:
        self.trials = trials
        self.state = trials.judge({})
        self._is_wanted = is_wanted
        self.made: list[ProposedFix] = []
        self._last_run = 0
        self._left: list[ProposedFix] = []
        # The rules that a refused proposal would have broken.
        self._broken: dict[Hashable, list[str]] = {}
        # Each proposal that the policy refused, with how many had been made by then.
        self._refused: dict[Hashable, int] = {}
        # For a file whose proposals failed together: how many to try next.
        self._most: dict[str, int] = {}
        self.is_cut_short = False

    def mend(self) -> None:
        self._last_run = self.trials.runs + _MOST_RUNS
        proposed_for, proposals = None, list[ProposedFix]()
        while True:
            if proposed_for is not self.state:
                wanted = filter(self._is_wanted, self.state.failures)
                proposed_for, proposals = self.state, [each for each in self.trials.proposals(wanted) if each.safe]
            # What was refused gets another chance at the end, if other edits have been made since.
            waiting = [each for each in proposals if _key(each) not in self._refused] or [
                each for each in proposals if self._refused[_key(each)] < len(self.made)
            ]
            self.is_cut_short = bool(waiting) and self.trials.runs >= self._last_run
            if not waiting or self.is_cut_short:
                self._left = proposals
                return
            for each in waiting:
                self._refused.pop(_key(each), None)
            groups = [group[: self._most.pop(_first_path(group), None)] for group in _grouped(compatible(waiting))]
            refused = self._settle(groups)
            self._refused.update(dict.fromkeys(map(_key, refused), len(self.made)))

    def harmful(self) -> list[tuple[ProposedFix, list[str]]]:
        """The safe fixes that were not made, each with the rules that it would break."""
        return [(each, self._broken[_key(each)]) for each in self._left if self._broken.get(_key(each))]

    def offer_the_rest(self, choose: Chooser) -> set[str]:
        """Asks about each finding whose fixes are not safe. Gives the paths that the answers edit."""
        asked: set[Hashable] = set()
        paths: set[str] = set()
        waiting = self.trials.explained(self.state.edits)
        while waiting:
            failure = waiting.pop(0)
            key = failure.subject, frozenset(failure.faults)
            if failure.finding is None or key in asked or not self._is_wanted(failure):
                continue
            asked.add(key)
            proposals = [each for each in self.trials.proposals([failure], every_value=True) if not each.safe]
            distinct: dict[Hashable, Offer] = {}
            for offer in offers(self.trials, self.state, proposals, in_part=True):
                distinct.setdefault(offer.edits, offer)
            offered = list(distinct.values())
            try:
                index = choose(failure.finding, [each.proposal.label for each in offered]) if offered else None
            except EOFError:
                break
            if index is not None:
                self.state = self.trials.judge({**self.state.edits, **offered[index].files})
                self.made.append(offered[index].proposal)
                paths.update(offered[index].files)
                self.mend()
                waiting = self.trials.explained(self.state.edits)
        return paths

    def _settle(self, groups: Sequence[FixGroup]) -> list[ProposedFix]:
        """Makes the groups that do no harm. Gives the proposals that are now known to be bad."""
        if not groups or self.trials.runs >= self._last_run:
            return []
        attempt = self.trials.attempt(self.state, groups)
        failed = {index for index, group in enumerate(groups) if index in attempt.harmful or not _works(attempt, group)}
        if not failed and not attempt.elsewhere:
            self.state = attempt.after
            self.made += [each for group in groups for each in group] + attempt.revealed
            return []
        if not failed and len(groups) > 1:
            return self._settle(groups[: len(groups) // 2]) + self._settle(groups[len(groups) // 2 :])
        refused: list[ProposedFix] = []
        for index in failed or [0]:
            group = groups[index]
            # A harmful edit, such as one that breaks the file, can make the others look useless.
            useless = [] if index in attempt.harmful else [each for each in group if not attempt.helps(each)]
            if useless:
                refused += useless
            elif len(group) == 1:
                refused += group
                broken = attempt.harmful.get(index) or {failure.rule.id for failure in attempt.elsewhere}
                self._broken[_key(group[0])] = sorted(broken)
            else:
                self._most[_first_path(group)] = len(group) // 2
        return refused + self._settle([group for index, group in enumerate(groups) if failed and index not in failed])


def _works(attempt: Trial, group: FixGroup) -> bool:
    """One finding of a document type may list several slips, and each is mended on its own."""
    whole = [each for each in group if not each.failure.rule.is_declared]
    return all(map(attempt.helps, group)) and attempt.clears(whole)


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
