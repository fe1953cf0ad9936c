"""Replaying what landed under today's policy. A merged branch is one change."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache, partial
from time import monotonic
from typing import NamedTuple, NoReturn

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.canon.stores import Store
from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.library import Library, Progress
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.commits import Commit, read_commits, tree_of
from socratic_gate.evidence.git.diffs import Delta, diff_trees
from socratic_gate.evidence.git.history import SHALLOW, Branch, Target, resolve
from socratic_gate.evidence.git.objects import Objects, Snapshot
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.programs.outside import Outside
from socratic_gate.evidence.scope import Scope, Trigger
from socratic_gate.evidence.settings import ProgramSpec
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.layers import Layer, cache_of
from socratic_gate.gate.ranges import commits_in
from socratic_gate.gate.results import Finding
from socratic_gate.gate.runs import LayerRun, Options
from socratic_gate.gate.subjects.workers import spread
from socratic_gate.gate.submissions import StoredCommits, Submission
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.reads import Reads

_BATCH = 500
_READ_AHEAD = 25
_TRIAL = 8
_STRETCH = 100
_RECENT = 200
# A change with more is an import or a reformatting, and could take all the time that there is.
_MOST_FILES = 1000
# History is full of old faults, and none of them would have blocked.
WORTH_EXPLAINING = ("fail", "unknown", "deferred")


class Backtest(NamedTuple):
    commits: int
    blocked: int
    # For each rule, on how many commits it failed, and on how many it was unknown.
    rules: dict[str, dict[str, int]]
    not_in_history: dict[str, int]
    findings: list[Finding]

    def to_dict(self) -> dict[str, object]:
        return {"version": 1, **self._asdict(), "findings": [finding.to_dict() for finding in self.findings]}


def together(results: Sequence[Backtest]) -> Backtest:
    """Several policies on the same commits. A commit that two of them would have blocked counts once."""
    findings = [finding for result in results for finding in result.findings]
    blocked = len({finding.commit for finding in findings if finding.blocking})
    rules: dict[str, dict[str, int]] = {}
    for rule, counts in (each for result in results for each in result.rules.items()):
        # A pack and a floor may have the same name.
        rules[rule] = {outcome: max(count, rules.get(rule, counts)[outcome]) for outcome, count in counts.items()}
    deferred = {rule: count for result in results for rule, count in result.not_in_history.items()}
    return Backtest(results[0].commits, blocked, rules, deferred, findings)


class OutsideInHistory(Outside):
    """Only tracked canon is in history. Today's state of the world says nothing about an old commit."""

    def trusted(self, what: str, change: Snapshot) -> NoReturn:
        raise Unknown("pending", f"history does not hold what {what} would have said")

    def _open_canon(self, name: str, spec: ProgramSpec) -> Store:
        if "run" in spec or not any(map(self.inputs.before.file, spec["paths"])):
            raise Unknown("pending", f"history does not hold canon {name}")
        return super()._open_canon(name, spec)


class _OneCommitBranch(Branch):
    """One commit, as if it were a branch made on its first parent."""

    def __init__(self, git: Git, commit: Commit, deltas: list[Delta], policy: Policy, base_tree: str) -> None:
        parent = commit.parents[0] if commit.parents else None
        super().__init__(
            git,
            Target("its parent", parent) if parent else None,
            parent,
            [commit.sha],
            signers=policy.settings.signers,
            target_name=policy.main_target,
        )
        self._base_tree = base_tree
        self.stored, self.steps = [commit], {commit.oid: deltas}
        commit.verify = self._verify

    def own_changes(self, commit: Commit) -> list[Delta]:
        return self.steps[commit.oid]

    def base_tree(self, oid: str) -> str:
        return self._base_tree

    def moves_on_target(self, base_tree: str) -> dict[str, str]:
        return {}


class _Landed(StoredCommits, kw_only=True):
    """Nobody is told of its passes or its old faults, and a header that it leaves alone can give nothing else."""

    def worth_judging(self, scope: Scope, rules: Sequence[Rule]) -> Sequence[Rule]:
        if scope.own_file is None or scope.file.status != "modified" or not scope.file.document_type:
            return rules
        others = [rule for rule in rules if not (rule.allows_existing and _reads_only_fields(rule))]
        return others if len(others) < len(rules) and _has_the_same_header(scope.file) else rules


@lru_cache(maxsize=1024)
def _reads_only_fields(rule: Rule) -> bool:
    return rule.reads == Reads(fields=True)


def _has_the_same_header(file: File) -> bool:
    try:
        old, new = file.old, file.doc
        if old.header != new.header or new.error or not new.header.body_line:
            return False
        # A header holds its values as text, and so does not show a change of quotes.
        above = new.header.body_line - 1
        return old.text.split("\n", above)[:above] == new.text.split("\n", above)[:above]
    except Unknown:
        return False


def recent_span(git: Git) -> str:
    """The latest commits, on which a rule that is about to be taken is tried."""
    return f"HEAD~{_RECENT}..HEAD" if resolve(git, f"HEAD~{_RECENT}") else "HEAD"


def _submission(commit: Commit, change: Change, library: Library, policy: Policy) -> Submission:
    git, signers = library.objects.git, policy.settings.signers
    if commit.is_merge:
        # CI would have seen the branch's commits, and not yet the merge.
        since, *tips = commit.parents
        branch = Branch(git, Target("its parent", since), since, tips, signers=signers, target_name=policy.main_target)
    else:
        branch = _OneCommitBranch(git, commit, list(change.deltas), policy, change.base.tree)
    if not (policy.settings.lands_title and (text := title_of(commit))):
        return _Landed(Trigger("push"), branch, change)
    # CI would have seen the title. The forge made the rest of the message, out of commits that never landed.
    title = Commit(git, commit.parents, text)
    title.identities = commit.identities
    branch.is_squashed = commit.is_squashed = lambda: True
    return _Landed(Trigger("push"), branch, change, title=title)


def title_of(commit: Commit) -> str | None:
    """For a commit that a forge made by squashing: its subject, without the number that was added."""
    found = None if commit.is_merge else re.fullmatch(r"(.*\S) +\([#!]\d+\)", commit.parsed.subject)
    return found[1] if found else None


def _time_of(commit: Commit) -> datetime | None:
    try:
        return datetime.fromtimestamp(int(commit.identities["committer"].split()[-2]), UTC)
    except (ValueError, IndexError, OverflowError, OSError):
        return None


def _changes(library: Library, oids: list[str]) -> Iterator[tuple[Commit, Change]]:
    """Each commit against its first parent, with git asked about many at a time."""
    objects, git = library.objects, library.objects.git
    for start in range(0, len(oids), _BATCH):
        commits = read_commits(git, oids[start : start + _BATCH])
        trees = {commit.oid: commit.tree or "" for commit in commits}
        parents = [commit.parents[0] if commit.parents else None for commit in commits]
        try:
            befores = [trees.get(parent) or tree_of(git, parent) for parent in parents]
        except GateError:
            if git.is_shallow:
                raise GateError("this shallow clone holds only part of that history", SHALLOW) from None
            raise
        pairs = list(zip(befores, trees.values(), strict=True))
        steps = diff_trees(git, pairs)
        library.known_diffs.clear()
        for number, (commit, (before, after)) in enumerate(zip(commits, pairs, strict=True)):
            if number % _READ_AHEAD == 0:
                coming = (delta for deltas in steps[number : number + _READ_AHEAD] for delta in deltas[:_READ_AHEAD])
                sides = (side for delta in coming for side in ((delta.path, delta.new), (delta.old_path, delta.old)))
                objects.prefetch({entry[1]: None for path, entry in sides if entry and library.type_of(path, entry)})
            library.known_diffs[after] = before, steps[number]
            yield commit, Change(library, Snapshot(objects, before), Snapshot(objects, after), steps[number])


def replay(library: Library, policy: Policy, oids: list[str]) -> Iterator[tuple[Commit, Change, LayerRun]]:
    """Each of these commits as a change to its first parent, ready to be judged."""
    objects = library.objects
    for commit, change in _changes(library, oids):
        options = Options(now=_time_of(commit), open_outside=OutsideInHistory)
        yield commit, change, LayerRun(objects, Layer(policy), partial(_submission, commit, change), options, library)


def rules_in_history(policy: Policy) -> list[Rule]:
    return [rule for rule in policy.rules if rule.each not in ("push", "tool")]


class _Replayed(NamedTuple):
    is_blocked: bool
    # Each rule that did not pass, with its outcome.
    outcomes: list[tuple[str, str]]
    findings: list[Finding]


def _replayed(
    library: Library, policy: Policy, rules: list[Rule], oids: list[str], deadline: float | None = None
) -> dict[str, _Replayed]:
    replayed: dict[str, _Replayed] = {}
    for commit, change, run in replay(library, policy, oids):
        if deadline is not None and replayed and monotonic() >= deadline:
            break
        if deadline is not None and len(change.deltas) > _MOST_FILES:
            continue
        found = run.verdict(rules, explains=WORTH_EXPLAINING).findings
        failed = (finding for finding in found if finding.outcome in ("fail", "unknown"))
        replayed[commit.sha] = _Replayed(
            any(finding.blocking for finding in found),
            list({(finding.rule, finding.outcome) for finding in found}),
            [finding._replace(commit=commit.oid, subject=commit.subject[:200]) for finding in failed],
        )
    return replayed


def _stretches(oids: list[str]) -> list[list[str]]:
    """Runs of commits that can be replayed apart. `spread` times the second to decide whether to fork."""
    rest, short = oids[:-_TRIAL], oids[-_TRIAL:]
    return [short[:1], short[1:], *(rest[start : start + _STRETCH] for start in range(0, len(rest), _STRETCH))]


def recent_backtest(git: Git, policy: Policy, rules: Sequence[Rule], seconds: float) -> Backtest:
    """Some rules on as many of the latest changes as there is time for. It keeps nothing in the cache."""
    oids = (
        commits_in(Objects(git), recent_span(git), "--first-parent")
        if resolve(git, "HEAD") and not git.is_shallow
        else []
    )
    able = [rule for rule in rules_in_history(policy) if rule in rules]
    library = Library(Objects(git), policy.types, Cache(None))
    replayed = _replayed(library, policy, able, oids[::-1] if able else [], monotonic() + seconds)
    return _summed(able, [oid for oid in oids if oid in replayed], replayed)


def backtest(git: Git, policy: Policy, span: str = "HEAD", progress: Progress | None = None) -> Backtest:
    oids = commits_in(Objects(git), span, "--first-parent")
    rules = rules_in_history(policy)
    library, replayed = Library(Objects(git), policy.types, cache_of(git), folder=policy.folder), {}
    for some in spread(partial(_replayed, library, policy, rules), _stretches(oids), library):
        replayed.update(some)
        if progress:
            progress("Replaying commits", len(replayed), len(oids))
    return _summed(rules, oids, replayed)


def _summed(rules: Sequence[Rule], oids: Sequence[str], replayed: dict[str, _Replayed]) -> Backtest:
    counts = Counter(outcome for each in replayed.values() for outcome in each.outcomes)
    findings = [finding for oid in oids for finding in replayed[oid].findings]
    blocked = sum(each.is_blocked for each in replayed.values())
    by_rule = {rule.id: {outcome: counts[rule.id, outcome] for outcome in ("fail", "unknown")} for rule in rules}
    deferred = {rule.id: count for rule in rules if (count := counts[rule.id, "deferred"])}
    return Backtest(len(oids), blocked, by_rule, deferred, findings)
