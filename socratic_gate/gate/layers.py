"""Which copy of which policies judges a change: the floors, and then the repository's own.

`folders.py` adds those of its folders.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import product
from typing import TypeVar

from socratic_gate.errors import GateError, PolicyError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.git.commits import tree_of
from socratic_gate.evidence.git.history import (
    SHALLOW,
    Branches,
    Target,
    Targets,
    current_branch,
    is_glob,
    resolve,
)
from socratic_gate.evidence.git.objects import Objects, Snapshot, from_root
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.evidence.settings import PolicyOrigin
from socratic_gate.gate.policy_files import is_inside
from socratic_gate.policy.loading import load_policy, unless_ignored
from socratic_gate.policy.model import Policy
from socratic_gate.policy.sources import (
    COPIES,
    FOLDERS,
    LOCK,
    SUFFIXES,
    FolderSource,
    PolicySource,
    StoredSource,
    folders_in_worktree,
    having_policies,
)
from socratic_gate.structs import Struct, lazy, replace

T = TypeVar("T")
S = TypeVar("S", bound=PolicySource)

HOOK_MARK = b"\n# Installed by socratic-gate (hook format "
NO_CACHE = "SOCRATIC_GATE_NO_CACHE"
POLICY_PATHSPECS = [f":(top,glob,icase){folder}/**/*{suffix}" for folder in FOLDERS for suffix in SUFFIXES]


class NoPolicy(GateError):
    """There is no policy at all, as opposed to one that does not load."""

    def __init__(self, tip: str | None = None) -> None:
        super().__init__("there is no policy here", f"run `socratic-gate init`, or write {FOLDERS[0]}/policy.yaml")
        self.tip = tip

    def was_removed(self, git: Git) -> bool:
        """Whether this branch has dropped a policy that its target has not."""
        if not (self.tip and _ever_had_a_policy(git, self.tip)):
            return False
        default = Branches(git).default()
        if default is None or default.is_local or stored_source(Objects(git), default.oid).paths:
            return True
        return not _ever_had_a_policy(git, default.oid)


def _ever_had_a_policy(git: Git, tip: str) -> bool:
    edits = to_text(git.run("rev-list", "--ignore-missing", tip, "--", *POLICY_PATHSPECS)).split()
    objects = Objects(git)
    return any(stored_source(objects, commit).paths for commit in edits)


class Layer(Struct):
    """One of the policies that judge a change. None has a say in another's rules."""

    policy: Policy
    # What the report should say about how it was chosen.
    notes: Sequence[str] = ()
    # Why the policy that should have judged does not load, if this one stands in for it.
    broken: PolicyError | None = None
    # Its name, if it is a floor.
    floor: str = ""
    # Where it comes from, if the change that it judges could edit it there.
    home: Policies | None = None
    # How the root's copy was chosen. That of each folder's policy is chosen in the same way.
    chosen_by: Callable[[Policies], Layer] | None = None


# Stands at the root where only folders have policies.
NO_ROOT = Policy(origin=PolicyOrigin("folders"))


def in_one_view(layers: Iterable[Layer]) -> Policy:
    """All their rules, types and waivers, to be named or described. Nothing can be judged by it."""
    policies = [layer.policy for layer in layers]
    return replace(
        policies[-1] if policies else Policy(),
        types={name: type for policy in policies for name, type in policy.types.items()},
        all_rules=[rule for policy in policies for rule in policy.all_rules],
        # A folder has those of the root's waivers that reach it.
        waivers=list({(each.at, each.rule, *each.paths): each for one in policies for each in one.waivers}.values()),
        packs=[pack for policy in policies for pack in policy.packs],
    )


def cache_home(git: Git) -> str | None:
    """The git folder that holds the cache; None where no cache may be used."""
    # In CI, an earlier step may have run the pull request's code, which could have written anything there.
    is_in_ci = "GITHUB_ACTIONS" in git.env or "GITLAB_CI" in git.env
    return None if is_in_ci or git.env.get(NO_CACHE) else git.common_dir


def cache_of(git: Git) -> Cache:
    return Cache(cache_home(git))


def stored_source(objects: Objects, commit: str, folder: str = "") -> StoredSource:
    return StoredSource(Snapshot(objects, tree_of(objects.git, commit)).within(folder), commit, f"commit {commit[:10]}")


def folders_at(objects: Objects, *commits: str | None) -> set[str]:
    """Those that have a policy in any of these commits."""
    return having_policies(objects, {tree_of(objects.git, commit) for commit in commits if commit})


def working_policy(git: Git, folder: str | None) -> Policy:
    """The policy as its author is editing it."""
    return Policies(Objects(git), folder).as_edited().policy


class Policies:
    """Where one layer comes from: the repository, unless a `given_folder` or a `floor` takes its place.

    The methods that give a `Layer` are the ways in which the gates choose a copy. `choose` applies one.
    """

    def __init__(
        self,
        objects: Objects,
        given_folder: str | None = None,
        *,
        floor: Layer | None = None,
        repository: Policies | None = None,
        within: str = "",
        root: Policy | None = None,
    ) -> None:
        self.objects = objects
        self.git = objects.git
        # What --policy names.
        self._given_folder = given_folder
        self.floor = floor
        # For a floor: the repository's own policies.
        self._repository = repository
        # For a folder's policy: the folder, and the root's policy. By default that is the one beside each copy.
        self.within = within
        self._root = root
        self._loaded: dict[str, Policy] = {}

    @lazy
    def given(self) -> Layer | None:
        """The layer, if it is the same whatever the change."""
        if self._given_folder is None:
            return self.floor
        source = FolderSource(self.git.top, self._given_folder)
        if not source.paths:
            raise GateError(f"{self._given_folder} holds no policy file")
        return Layer(self.load(source))

    def load(self, source: PolicySource, is_trusted: bool = False) -> Policy:
        policy = self._loaded[source.key] = load_policy(source, cache_of(self.git), is_trusted)
        return policy

    def choose(self, how: Callable[[Policies], Layer], folders: Callable[[], Iterable[str]] = list) -> Layer:
        """`folders` gives those that have policies. If one of them counts, the root need have none."""
        if self.given or self.within:
            return how(self)
        try:
            return replace(how(self), chosen_by=how)
        except NoPolicy:
            if all(map(NO_ROOT.ignores, folders())):
                raise
        return Layer(NO_ROOT, chosen_by=how)

    def as_edited(self) -> Layer:
        return self.choose(Policies.of_worktree, lambda: folders_in_worktree(self.git))

    def _unless_ignored(self, source: S) -> S:
        return unless_ignored(source, self._root, cache_of(self.git))

    def at(self, commit: str) -> StoredSource:
        return self._unless_ignored(stored_source(self.objects, commit, self.within))

    def _in_index(self, index: Snapshot) -> StoredSource:
        return self._unless_ignored(StoredSource(index.within(self.within), "index", "the index"))

    def as_editable(self, layer: Layer) -> Layer:
        """For judging a change to the repository, which can edit no layer but the repository's own."""
        return layer if self.given else replace(layer, home=self)

    def landing_on(self, layer: Layer, *targets: str | None) -> Layer:
        """A floor learns whose message lands from the first target with a policy, and never from the change."""
        with suppress(GateError):
            for target in targets:
                if target and self._repository and (found := self._repository.of_target(target)):
                    settings = replace(layer.policy.settings, repository_merge=found.policy.settings.merge)
                    return replace(layer, policy=replace(layer.policy, settings=settings))
        return layer

    def of_index(self, index: Snapshot) -> Layer:
        """A commit is judged by the policy that it would hold, or by one that is yet to be added."""
        if not self.given and (staged := self._in_index(index)).paths:
            return Layer(self.load(staged))
        return self.of_worktree(index)

    def of_worktree(self, index: Snapshot | None = None) -> Layer:
        if self.given:
            return self.given
        source: PolicySource = self._unless_ignored(FolderSource(self.git.top, within=self.within))
        if not source.paths and index:
            # A sparse checkout may leave the policy's folder off the disk.
            source = self._in_index(index)
        if not source.paths:
            raise NoPolicy("HEAD" if index else None)
        return Layer(self.load(source))

    def of_removed(self, head: str, none: NoPolicy) -> Layer:
        """Work that removes the policy is judged by the one that it removes, as it will be at push."""
        if self.within:
            raise none
        default = Branches(self.git).default()
        layer = self.of_target(head) or (default and self.of_target(default.oid))
        if layer and none.was_removed(self.git):
            return layer
        raise none

    def of_commit(self, commit: str) -> Layer:
        return self.given or Layer(self.load(self.at(commit)))

    def of_target(self, target: str, is_trusted: bool = False) -> Layer | None:
        """The target's policy or, if that is broken, the last one that loads, so that the repair can land."""
        if self.given:
            return self.given
        source = self.at(target)
        try:
            return Layer(self.load(source, is_trusted)) if source.paths else None
        except PolicyError as broken:
            return self._before_it_broke(target, broken, is_trusted)

    def if_it_loads(self, commit: str | None) -> Policy | None:
        with suppress(GateError):
            return self.of_commit(commit).policy if commit else None
        return None

    def targets_at(self, commit: str) -> Sequence[str] | None:
        """The targets that a commit's policy lists; None if it has no policy."""
        # A commit's own policy is mostly the same as the default branch's, and need not be loaded twice.
        if not self.given and (known := self._loaded.get(stored_source(self.objects, commit).key)):
            return known.targets
        layer = self.of_target(commit)
        return layer.policy.targets if layer else None

    def for_range(self, target: str | None, default: str | None, tip: str, in_ci: bool) -> Layer:
        """A change cannot approve itself, so its own policy counts only where the receiving side has none."""
        if target and (found := self.of_target(target, is_trusted=in_ci)):
            return found
        if default and default != target and not self.within and (found := self.of_target(default, is_trusted=in_ci)):
            return replace(found, notes=[*found.notes, "the target has no policy, so the default branch's is used"])
        if self.given:
            return self.given
        # A first policy at the root must not lower those that the target's folders have.
        is_first = target and not self.within and not self.at(target).paths
        if is_first and not all(map(NO_ROOT.ignores, folders_at(self.objects, target))):
            return Layer(NO_ROOT)
        if not self.at(tip).paths:
            raise NoPolicy(None if target else tip)
        is_broken = target and self.at(target).paths
        notes = [
            f"the target has no policy {'that loads' if is_broken else 'yet'}, so this change is judged by its own"
        ]
        return replace(self.of_commit(tip), notes=notes)

    def for_agent(self, head: str | None) -> Layer:
        """HEAD's policy, so that an agent's own edit to it changes nothing."""
        broken = None
        if head and not self.given and (source := self.at(head)).paths:
            try:
                return Layer(self.load(source))
            except PolicyError as problem:
                broken = problem
            if earlier := self._before_it_broke(head, broken, is_trusted=False):
                return earlier
        try:
            return replace(self.of_worktree(), broken=broken)
        except NoPolicy as none:
            raise broken or none from None

    def _before_it_broke(self, commit: str, broken: PolicyError, is_trusted: bool) -> Layer | None:
        source = self.at(commit)
        with suppress(PolicyError):
            # To learn which other files it is made from.
            self.load(source)
        while earlier := self._before_last_edit(source):
            source = self.at(earlier)
            if source.paths:
                note = f"the target's policy does not load ({broken.summary}), so that of {earlier[:10]} is used"
                with suppress(PolicyError):
                    return Layer(self.load(source, is_trusted), [note], broken)
            elif self.within:
                break
        if self.git.is_shallow and not self.within:
            message = f"the target's policy does not load ({broken.summary}), and this clone lacks the one before"
            raise GateError(message, SHALLOW)
        return None

    def _before_last_edit(self, source: StoredSource) -> str | None:
        """The parent of the last commit that edited any of the files of a commit's policy."""
        # What broke it may be that a pack's file is gone.
        packs = [f"{folder}/{name}" for folder in FOLDERS for name in (LOCK, COPIES)]
        named = [*filter(is_inside, source.sought), *packs, *(FOLDERS[:1] if self.within else ())]
        paths = [*POLICY_PATHSPECS, *(f":(top,literal){from_root(self.within, path)}" for path in named)]
        edit = self.git.line("rev-list", "-1", "--first-parent", source.name, "--", *paths)
        return resolve(self.git, f"{edit}^") if edit else None


def installed_floors(git: Git) -> list[str]:
    """The folders that `install` was given. Its hooks name them, and a hook manager may have set those aside."""
    folders: list[str] = []
    for stage, suffix in product(("pre-commit", "commit-msg", "pre-push", "pre-receive"), ("", ".legacy")):
        with (
            suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError),
            open(os.path.join(git.hooks_dir, stage + suffix), "rb") as hook,
        ):
            if HOOK_MARK in (start := hook.read(200)):
                listed = (start + hook.read()).partition(b"\n# Floors: ")[2].partition(b"\n")[0]
                folders += json.loads(listed.strip() or b"[]")
    return list(dict.fromkeys(folders))


def sources_of(
    objects: Objects, folder: str | None, floors: Sequence[str], repository: str | None, may_be_tracked: bool = False
) -> list[Policies]:
    """The floors go first, since the repository's own programs could write to their folders.

    `may_be_tracked` is for commands that enforce nothing, where a floor may lie within the repository's reach.
    """
    own, installed = Policies(objects, folder), installed_floors(objects.git)
    if not (floors or installed):
        return [own]
    from socratic_gate.gate.floors import load_floors, name_of, open_floors

    git, named = objects.git, set(map(name_of, floors))
    floors = [*floors, *(each for each in installed if name_of(each) not in named)]
    found = load_floors(floors, cache_of(git)) if may_be_tracked else open_floors(git, floors, cache_of(git))
    layers = [Layer(each.policy_in(git, repository), floor=each.name) for each in found]
    return [*(Policies(objects, floor=layer, repository=own) for layer in layers), own]


def from_each(sources: Sequence[Policies], make: Callable[[Policies], Iterable[T]]) -> tuple[list[T], Exception | None]:
    """What is made of each source, and why the repository's own gave nothing, if floors judge without it."""
    made = [each for source in sources[:-1] for each in make(source)]
    try:
        return [*made, *make(sources[-1])], None
    except Exception as problem:
        if len(sources) == 1:
            raise
        return made, problem


def loaded_layers(sources: Sequence[Policies], choose: Callable[[Policies], Layer] = Policies.as_edited) -> list[Layer]:
    """For describing the rules. Beside a floor, the repository need have no policy, but one that it has must load."""
    layers, problem = from_each(sources, lambda source: [choose(source)])
    if problem and not isinstance(problem, NoPolicy):
        raise problem
    return layers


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
