"""A slow, plain gate. It evaluates every rule on every file, before and after a change, and keeps nothing.

A touched file is blocked by any fault, unless it is waived or `existing`. An untouched one is blocked by a fault that
it did not have before. Where that can be read in two ways, the model judges both, and accepts any answer between them.
"""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from oracle.policies import POLICY_PATH, Rule, faults_of
from oracle.states import TYPE_PATHS, File, State, is_in


class Change(NamedTuple):
    before: dict
    after: dict
    # Each renamed file's old path, by its new one.
    renames: dict

    @property
    def paths(self):
        return {path for path in {*self.before, *self.after} if self.before.get(path) != self.after.get(path)}

    def within(self, folder):
        """As a folder's policy sees it: nothing else is there, so a move across its edge is no rename."""

        def inner(files):
            return {path[len(folder) + 1 :]: text for path, text in files.items() if path.startswith(f"{folder}/")}

        start = f"{folder}/"
        renames = {path: old[len(start) :] for path, old in inner(self.renames).items() if old.startswith(start)}
        return Change(inner(self.before), inner(self.after), renames)


class Finding(NamedTuple):
    rule: Rule
    path: str
    # Both paths, for a rename.
    paths: set
    is_touched: bool
    faults: list
    # `blocking`, `advice`, `waived`, `existing`, or `old` for an untouched file that was no better before.
    outcome: str

    @property
    def key(self):
        return self.rule.id, self.path


class Expected(NamedTuple):
    """The (rule, path) pairs that must block, and those that may."""

    must: set
    may: set
    # Whether something must block, even if it is open which pair does.
    blocks: bool
    # Of one reading, for the totals.
    findings: list


def all_were_there(faults, earlier, strictly):
    def counted(faults):
        return Counter((fault.values, fault.context if strictly else ()) for fault in faults)

    return counted(faults) <= counted(earlier)


def pairs_in(change, olds, news, by_id):
    """(old path, new path) for each touched file, with None for a side that it lacks."""
    olds, news, pairs = dict(olds), dict(news), []

    def join(belong_together):
        for path in list(news):
            if found := [old_path for old_path in olds if belong_together(old_path, path)]:
                pairs.append((found[-1], path))
                del olds[found[-1]], news[path]

    def same_file(old_path, path):
        return change.renames.get(path, path) == old_path

    def same_id(old_path, path):
        return by_id and olds[old_path].id == news[path].id is not None

    join(lambda *both: same_id(*both) and same_file(*both))
    join(same_id)
    join(same_file)
    return pairs + [(None, path) for path in news] + [(old_path, None) for old_path in olds]


def subjects(rule, change, before, after):
    """(old version, file, whether it is touched). A file moved out of the rule's place is deleted from there."""
    place, touched = TYPE_PATHS.get(rule.each, rule.place), change.paths
    olds, news = (
        {path: file for path, file in state.files.items() if place is None or is_in(path, place)}
        for state in (before, after)
    )
    for path in sorted(news.keys() - touched):
        if not rule.compares or (rule.is_triggered and rule.is_triggered(news[path], touched)):
            yield olds[path], news[path], False
    olds, news = ({path: file for path, file in files.items() if path in touched} for files in (olds, news))
    for old_path, path in pairs_in(change, olds, news, by_id=rule.each != "file"):
        if path or not rule.skips_deleted:
            yield olds.get(old_path), news[path] if path else File(after, old_path, None), True


def judge(policy, change, strictly):
    before, after, findings = State(change.before), State(change.after), []
    for rule in policy.rules:
        for old, file, is_touched in subjects(rule, change, before, after):
            if not (faults := faults_of(rule.faults, file, *([old] if rule.compares else []))):
                continue
            earlier = faults_of(rule.faults, old) if old and file.text is not None and not rule.compares else []
            were_there = all_were_there(faults, earlier, strictly)
            paths = {file.path, old.path if old else file.path}
            # A file that was moved into the rule's place, or out of it, is both a rename and not one.
            moved = {path for pair in change.renames.items() if file.path in pair for path in pair}
            paths |= moved if strictly else set()
            if were_there and not is_touched:
                outcome = "old"
            elif were_there and rule.allows_existing:
                outcome = "existing"
            elif is_waived(rule, paths):
                outcome = "waived"
            else:
                outcome = "blocking" if rule.blocks else "advice"
            findings.append(Finding(rule, file.path, paths, is_touched, faults, outcome))
    for folder, own in policy.folders:
        findings += [from_root(folder, each) for each in judge(own, change.within(folder), strictly)]
    return findings


def from_root(folder, finding):
    def placed(fault):
        return fault._replace(echoes=fault.echoes and (f"{folder}/{fault.echoes[0]}", fault.echoes[1]))

    return finding._replace(
        rule=replace(finding.rule, id=f"{folder}:{finding.rule.id}"),
        path=f"{folder}/{finding.path}",
        paths={f"{folder}/{path}" for path in finding.paths},
        faults=list(map(placed, finding.faults)),
    )


def is_waived(rule, paths):
    return all(any(is_in(path, glob) for glob in rule.waived) for path in paths)


def blocking(findings):
    """Without each unknown that only echoes another blocking finding on the same file."""
    findings = [finding for finding in findings if finding.outcome == "blocking"]
    reported = {(finding.path, fault.reports) for finding in findings for fault in finding.faults}

    def is_echo(finding):
        return all(fault.echoes in reported and fault.echoes[0] == finding.path for fault in finding.faults)

    return {finding.key for finding in findings if not is_echo(finding)}


def between(readings, changes):
    """Each reading is a list of findings. Any mixture of them is accepted."""
    surely = set.intersection(*({each.key for each in findings if each.outcome == "blocking"} for findings in readings))
    readings = [*readings, [each for each in readings[0] if each.key in surely]]
    answers = [blocking(findings) for findings in readings]
    # Whether one policy is weaker than another takes a proof, so the model says only when that cannot be at issue.
    weakened = {("policy.weakened", None) for change in changes for path in change.paths if path.endswith(POLICY_PATH)}
    return Expected(set.intersection(*answers), weakened.union(*answers), bool(surely), readings[0])


def for_landing(policy, changes):
    """What blocks a push or a pull request. There are several `changes` if a conflict can be read in several ways."""
    return between([judge(policy, change, strictly) for change in changes for strictly in (False, True)], changes)


def for_commit(policy, change, parents, touched):
    """What blocks a commit: of all that would block its branch, what it touches and what it breaks.

    `change` leads from the target to the commit, and each of `parents` from the target to a parent.
    """

    def answered_for(strictly):
        earlier = [each for parent in parents for each in judge(policy, parent, strictly) if each.outcome == "blocking"]
        for finding in judge(policy, change, strictly):
            is_new = not any(
                each.key == finding.key and all_were_there(finding.faults, each.faults, strictly) for each in earlier
            )
            if len(parents) == 1 or strictly:
                if is_new or finding.paths & touched:
                    yield finding
            # A merge need not answer for what a parent had, even in a file that it edits or that one side renamed.
            elif is_new and all(finding.path in parent.after for parent in parents):
                yield finding

    return between([list(answered_for(strictly)) for strictly in (False, True)], [change])
