"""Which branches are targets, and which of them a change is for."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from socratic_gate.evidence.git.branches import Branches, Target, is_glob, short_name
from socratic_gate.evidence.git.history import current_branch
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.gate.layers import Policies
from socratic_gate.policy.model import Policy
from socratic_gate.structs import Struct, replace
from socratic_gate.syntax.globs import compile_globs


class Targets(Struct):
    default: Target | None
    # The names and globs of the policy's `target`; empty if the default branch is the only one.
    listed: Sequence[str]
    # Those that exist, in the order in which they are listed.
    existing: Sequence[Target]

    def includes(self, branch: str) -> bool:
        """Whether a branch of this name is a target, or would be one if it were made."""
        names = [short_name(name).removeprefix("origin/") for name in self.listed if not is_glob(name)]
        globs = tuple(filter(is_glob, self.listed))
        return branch in names or bool(globs and compile_globs(globs).match(branch)) or self.named(branch) is not None

    def named(self, branch: str | None) -> Target | None:
        return next((target for target in self.existing if target.name == branch), None)

    def settled(self, but: str | None) -> list[str]:
        """The tips of the remote's other targets. Their commits have met the commit rules already."""
        return [target.oid for target in self.existing if target.name != but and not target.is_local]

    def settled_before(self, git: Git, own: Target | None, tip: str) -> list[str]:
        """As `settled`, once a push to a target has been made, which may have moved the other targets too.

        Each target answers for its own first-parent line, so only what it merges from another's is settled.
        """
        since = [f"^{own.oid}"] if own else []
        merges = to_text(git.run("rev-list", "--first-parent", "--merges", "--parents", tip, *since, "--"))
        merged = {parent for line in merges.splitlines() for parent in line.split()[2:]}
        others = self.settled(but=own.name if own else None) if merged else []
        theirs = to_text(git.run("rev-list", "--first-parent", *others, "--")).split() if others else []
        return sorted(merged.intersection(theirs))

    def older_than(self, branch: str) -> Targets:
        """After a push, a target's age cannot be told. A fixed order stops two new ones vouching for each other."""
        older = [
            each for each in self.existing if each.name < branch or (self.default and each.name == self.default.name)
        ]
        return replace(self, existing=older or ([self.default] if self.default else self.existing))

    def nearest(self, git: Git, tips: Sequence[str]) -> list[Target]:
        """Those beyond which the tips have the fewest commits."""
        distinct = list({target.oid: target for target in reversed(self.existing)}.values())[::-1]
        if len(distinct) < 2 or not tips:
            return distinct[:1]
        beyond = [int(git.run("rev-list", "--count", *tips, f"^{target.oid}", "--")) for target in distinct]
        return [target for target, count in zip(distinct, beyond, strict=True) if count == min(beyond)]


def find_targets(
    branches: Branches, policies: Policies, own: Callable[[], Policy | None], own_may_add: bool = False
) -> Targets:
    """The default branch's policy holds the list. The change's `own` does only if that branch has none.

    With `own_may_add`, as at the local gates, it also does if that branch's policy names no target.
    """
    default = branches.default()
    listed = policies.targets_at(default.oid) if default else None
    if listed is None or (own_may_add and not listed):
        listed = policy.targets if (policy := own()) else []
    found = [
        default if default and default.name == name else branches.named(name) for name in listed if not is_glob(name)
    ]
    existing = [target for target in found if target]
    if globs := list(filter(is_glob, listed)):
        has_remote = default is not None and not default.is_local
        # A branch that the remote lacks is no target yet, whatever its name.
        existing += [target for target in branches.matching(globs) if not (has_remote and target.is_local)]
    # A target that is yet to be made must not leave a change unjudged by the default branch's policy.
    # Nor may making one that a floor lists take the default branch off that floor's targets.
    if default and (not existing or policies.floor):
        existing.append(default)
    return Targets(default, listed, list({target.name: target for target in existing}.values()))


def local_targets(policies: Policies, policy: Policy, tips: Sequence[str]) -> list[Target]:
    """For work in this clone: the target that it is for, or several that are equally near."""
    targets = find_targets(Branches(policies.git), policies, lambda: policy, own_may_add=True)
    if len(targets.existing) > 1 and (own := targets.named(current_branch(policies.git))):
        return [own]
    return targets.nearest(policies.git, tips)
