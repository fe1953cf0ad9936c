"""The policies of folders: which of them a change meets, and which copy of each judges it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from socratic_gate.errors import GateError, PolicyError
from socratic_gate.evidence.changes import AllFiles, Change
from socratic_gate.evidence.git.commits import tree_of
from socratic_gate.evidence.git.diffs import deltas_within, touched_paths
from socratic_gate.evidence.git.objects import Objects, Snapshot, folders_of, from_folder
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.layers import Layer, NoPolicy, Policies, edits_policy, edits_policy_or_program, edits_program
from socratic_gate.gate.results import Finding, Report
from socratic_gate.gate.submissions import NextCommit, StoredCommits, Submission
from socratic_gate.policy.loading import load_policy, root_of, unless_ignored
from socratic_gate.policy.model import SUBJECTS, Policy
from socratic_gate.policy.sources import (
    FOLDERS,
    FolderSource,
    StoredSource,
    folders_holding,
    folders_in_worktree,
    folders_with_policies,
    homes_on_disk,
)
from socratic_gate.structs import replace
from socratic_gate.syntax.globs import globs_under

# For more folders or commits than this, it is quicker to list all the policies that there are.
_FEW = 64


def folder_layers(
    root: Layer, submission: Submission, named: Collection[str] = (), broken: list[PolicyError] | None = None
) -> Iterator[Layer]:
    """Those of the folders that the change touches, or that hold a `named` path. Outer ones come first.

    A policy that does not load is an error, unless there is a list to put it in.
    """
    if root.chosen_by is None:
        return
    for folder in sorted(_folders_met(root.policy, submission, named)):
        try:
            if layer := _layer_of(folder, root.chosen_by, root.policy, submission):
                yield layer
        except PolicyError as problem:
            if broken is None:
                raise
            broken.append(problem)


def _folders_met(root: Policy, submission: Submission, named: Collection[str]) -> set[str]:
    whole, branch, only = submission.whole, submission.branch, submission.only
    objects = whole.head.objects
    if isinstance(whole, AllFiles):
        above = _above(f"{path}/" for path in only)
        found = folders_with_policies(whole.head, on_disk=True)
        return {each for each in found if each in above or not only or only & {"", *folders_of(each)}}
    paths = touched_paths([*whole.deltas, *(submission.draft_deltas if isinstance(submission, NextCommit) else ())])
    trees = {each.tree for each in (whole.base, whole.head, root.origin.snapshot) if each}
    trees.update([tree_of(objects.git, branch.since)] if branch.since else ())
    # A later commit may have undone all that an earlier one did to a folder.
    commits = submission.commits if len(submission.commits) > 1 else ()
    if len(commits) <= _FEW or _all_in(objects, trees):
        paths.update(*(touched_paths(branch.own_changes(each)) for each in commits if each.oid and not each.is_merge))
    # An editor names the files that it has open, whether or not they are changed.
    folders = _above([*paths, *named, *(() if submission.checks_untouched else only)])
    on_disk = homes_on_disk(objects.git, folders) if branch.draft else []
    found = folders_holding([*paths, *on_disk]) | _having_policies(objects, trees, folders)
    if branch.since and submission.checks_untouched and _alters_what_is_lent(root, whole):
        reached = folders_with_policies(whole.base)
        found.update(each for each in reached if Policies(objects, within=each).if_it_loads(branch.since))
    return found


def _above(paths: Iterable[str]) -> set[str]:
    return {folder for parent in {path.rpartition("/")[0] for path in paths} for folder in folders_of(f"{parent}/")} - {
        ""
    }


def _all_in(objects: Objects, trees: Iterable[str]) -> set[str]:
    return {folder for tree in trees for folder in folders_with_policies(Snapshot(objects, tree))}


def _having_policies(objects: Objects, trees: Collection[str], folders: Collection[str]) -> set[str]:
    """Git does the looking, so that no large folder has to be read here. It is asked a line at a time."""
    if len(folders) > _FEW or not all(map(str.isprintable, folders)):
        return _all_in(objects, trees).intersection(folders)
    asked = [(tree, f"{folder}/{FOLDERS[0]}") for tree in trees for folder in folders]
    answers = objects.git.objects([f"{tree}:{home}" for tree, home in asked])
    return folders_holding(home for (_, home), answer in zip(asked, answers, strict=True) if answer is not None)


def _alters_what_is_lent(root: Policy, change: Change) -> bool:
    """Whether an edit to the root's policy may bear on those of folders that the change leaves alone."""

    def lent(policy: Policy) -> object:
        settings = policy.settings
        waivers = [(each.rule, each.paths, each.expires) for each in policy.waivers if ":" in each.rule]
        given = settings.programs, settings.canon, settings.merge, settings.signers, settings.timezone
        return given, waivers, list(policy.ignore_policies), list(policy.folder_severities)

    if not edits_policy_or_program(change, root):
        return False
    try:
        after = root_of(StoredSource(change.head, "this change"), change.library.cache)
    except GateError:
        # The change is refused for that.
        return False
    before = root
    with suppress(GateError):
        before = root_of(StoredSource(change.base, "the target"), change.library.cache)
    return lent(before) != lent(after) or edits_program(change, before)


def _layer_of(folder: str, choose: Callable[[Policies], Layer], root: Policy, submission: Submission) -> Layer | None:
    whole, since = submission.whole, submission.branch.since
    objects, cache, layer = whole.head.objects, whole.library.cache, None
    try:
        layer = choose(Policies(objects, within=folder, root=root))
    except NoPolicy:
        pass
    except PolicyError as problem:
        if not (submission.has_history or _may_mend(folder, problem, submission)):
            raise
    # A policy that does not load must neither reach the target, nor be left there by a change to its folder.
    if submission.has_history or (layer and layer.broken and not _may_mend(folder, layer.broken, submission)):
        landing = StoredSource(whole.head.within(folder), "this change")
        if unless_ignored(landing, None if edits_policy(whole, root) else root, cache).paths:
            load_policy(landing, cache)
    home = Policies(objects, within=folder)
    if layer is None and since and not isinstance(submission, StoredCommits):
        # Work that deletes the policy, or has the root ignore it, is judged by it still, as it will be at push.
        layer = home.of_target(since)
    return layer and replace(layer, home=home, notes=[f"{folder}: {note}" for note in layer.notes])


def _may_mend(folder: str, broken: PolicyError, submission: Submission) -> bool:
    """Whether it is an agent's edit to nothing in the folder but its policy. A repair may take several."""
    own = (FOLDERS[0], from_folder(folder, broken.path))
    return submission.trigger.gate == "write" and all(
        path in own or path.partition("/")[0] in own
        for path in touched_paths(deltas_within(folder, submission.whole.deltas))
    )


def drop_repeats(judged: Sequence[tuple[Layer, Report]]) -> None:
    """A pack that several layers use reports a fault once, under the first of them."""
    said: set[object] = set()
    for layer, report in judged if any(layer.policy.folder for layer, _ in judged) else ():
        folder, in_packs = layer.policy.folder, {rule.id for rule in layer.policy.all_rules if rule.pack}
        faults = [(each, _fault(each, folder, layer.floor)) for each in report.findings if each.rule in in_packs]
        report.drop([finding for finding, fault in faults if folder and fault in said])
        said.update(fault for _, fault in faults)


def _fault(found: Finding, folder: str, floor: str) -> object:
    rule = found.rule.removeprefix(f"{folder}:" if folder else f"{floor}." if found.rule.count(".") > 1 else "")
    # Each layer spells the path from its own folder.
    message = found.message.replace(from_folder(folder, found.path), "") if found.path else found.message
    return rule, found.path, found.line, found.column, found.commit, found.outcome, found.blocking, message


def with_folders(
    layers: Sequence[Layer], objects: Objects, folders: Callable[[], Iterable[str]], broken: list[PolicyError]
) -> list[Layer]:
    """Where there is no change: the same layers, after that of each of these folders whose policy counts."""
    found = []
    for root in layers:
        for folder in sorted(folders()) if root.chosen_by else ():
            assert root.chosen_by is not None
            try:
                found.append(root.chosen_by(Policies(objects, within=folder, root=root.policy)))
            except NoPolicy:
                pass
            except PolicyError as problem:
                broken.append(problem)
    return [*found, *layers]


def working_sources(top: str) -> list[FolderSource]:
    """The policies of the working tree's folders that count. There are none outside a repository."""
    try:
        with Git(top) as git:
            folders = sorted(folders_in_worktree(git)) if git.top == top else []
    except GateError:
        return []
    root = root_of(FolderSource(top), None) if folders else None
    sources = (unless_ignored(FolderSource(top, within=folder), root) for folder in folders)
    return [source for source in sources if source.paths]


def as_described(layer: Layer) -> Layer:
    """With the names and globs of a folder's types and packs as they are from the root. It can judge nothing."""
    policy = layer.policy
    if not (folder := policy.folder):
        return layer
    types = [
        replace(type, name=f"{folder}:{name}", paths=globs_under(folder, type.paths))
        for name, type in policy.types.items()
    ]
    rules = [
        replace(
            rule,
            each=rule.each if rule.each in SUBJECTS else f"{folder}:{rule.each}",
            paths=globs_under(folder, rule.paths),
            pack=rule.pack and f"{folder}:{rule.pack}",
        )
        for rule in policy.all_rules
    ]
    packs = [replace(pack, name=f"{folder}:{pack.name}") for pack in policy.packs]
    return Layer(replace(policy, types={type.name: type for type in types}, all_rules=rules, packs=packs))
