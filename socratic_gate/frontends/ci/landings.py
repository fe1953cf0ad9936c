"""Pull requests that a forge has turned into commits of its own, in a merge queue or on the target.

Those commits have lost the authors' signatures and trailers, so the pull request's own commits answer for them.
"""

from __future__ import annotations

import re

from socratic_gate.evidence.forge.pull_requests import MergedPull, Merges
from socratic_gate.evidence.git.commits import read_commits, tree_of
from socratic_gate.evidence.git.fetching import CheckoutRemote
from socratic_gate.evidence.git.history import Branches, Target, is_ancestor, resolve
from socratic_gate.evidence.git.pushes import Push
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.gate.ranges import Range
from socratic_gate.structs import NamedTuple, replace
from socratic_gate.syntax.globs import literal_glob


class Landing(NamedTuple):
    """One pull request, which took the target from `before` to `after`."""

    pull: MergedPull
    before: str
    after: str
    # Whether the pull request's own commits are now on the target.
    is_merge: bool


def landings_in(git: Git, push: Push, merges: Merges) -> list[Landing]:
    """The pull requests that make up the whole push, oldest first; none if any part of it is something else."""
    found: list[Landing] = []
    oid = push.new
    while oid and oid != push.old:
        parents = read_commits(git, [oid])[0].parents
        pulls = merges.of_commit(oid, push.branch or "") if parents else []
        ending = [pull for pull in pulls if pull.merged_as == oid]
        pull = next((each for each in ending if each.head in parents[1:]), ending[0] if ending else None)
        if pull:
            # A forge also calls a pull request merged when someone pushes its commits to the target by hand.
            is_merge = resolve(git, pull.head) is not None and is_ancestor(git, pull.head, oid)
            if is_merge and not (list(parents[1:]) == [pull.head] and merges.is_by_forge(oid)):
                return []
            found.append(Landing(pull, parents[0], oid, is_merge))
        elif found and not found[-1].is_merge and any(each.number == found[-1].pull.number for each in pulls):
            # A rebase lands several commits.
            found[-1] = found[-1]._replace(before=parents[0])
        else:
            return []
        oid = parents[0]
    return found[::-1]


class QueueEntry(NamedTuple):
    """What one pull request adds to a merge queue. `number` is None if the queue does not say which."""

    number: int | None
    before: str
    after: str


def queued_number(ref: str | None) -> int | None:
    found = re.search(r"/pr-([0-9]{1,12})-[0-9a-f]+$", ref or "")
    return int(found[1]) if found else None


def entries_ahead(branches: Branches, target: Target, base: str) -> list[QueueEntry]:
    """Those that lie between the target's tip and an entry's base, oldest first. Each has a branch of the queue's."""
    line = to_text(branches.git.run("rev-list", "--first-parent", "--reverse", base, f"^{target.oid}", "--")).split()
    if not line:
        return []
    queue = branches.matching([f"gh-readonly-queue/{literal_glob(target.name)}/*"])
    numbers = {each.oid: queued_number(each.name) for each in queue}
    ends = [oid for oid in line if oid in numbers or oid == base]
    starts = [resolve(branches.git, f"{line[0]}^") or target.oid, *ends]
    return [QueueEntry(numbers.get(end), start, end) for start, end in zip(starts, ends, strict=False)]


def head_of(remote: CheckoutRemote, ref: str, head: str | None = None) -> str | None:
    """A pull request's last commit, if the clone has it or can fetch it."""
    git = remote.git
    if head and resolve(git, head):
        return head
    is_fetched = remote.fetch([ref])
    return resolve(git, head or ("FETCH_HEAD" if is_fetched else ref))


def as_proposed(span: Range, head: str | None) -> Range | None:
    """The same change by the pull request's own commits, if merging those gives exactly the same files."""
    proposed = replace(span, tip=head) if head else None
    return proposed if proposed and proposed.landed_tree() == tree_of(span.objects.git, span.tip) else None
