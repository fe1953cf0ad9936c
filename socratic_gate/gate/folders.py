"""The policies of folders: which copy of each judges a change, and how they stand beside the other layers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from socratic_gate.errors import GateError, PolicyError
from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.git.diffs import deltas_within, touched_paths
from socratic_gate.evidence.git.objects import Objects, from_folder
from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.layers import Layer, NoPolicy, Policies
from socratic_gate.gate.policy_files import edits_policy, edits_policy_or_program, edits_program
from socratic_gate.gate.results import Finding, Report
from socratic_gate.gate.submissions import StoredCommits, Submission
from socratic_gate.policy.loading import load_policy, root_of, unless_ignored
from socratic_gate.policy.model import SUBJECTS, Policy
from socratic_gate.policy.sources import (
    FOLDERS,
    FolderSource,
    StoredSource,
    folders_in_worktree,
    folders_with_policies,
)
from socratic_gate.structs import replace
from socratic_gate.syntax.globs import globs_under


def folder_layers(
    root: Layer, submission: Submission, met: set[str], broken: list[PolicyError] | None
) -> Iterator[Layer]:
    """Those of the folders that the change has `met`, and of any that it reaches from the root. Outer ones come first.

    A policy that does not load is an error, unless there is a list to put it in.
    """
    assert root.chosen_by is not None
    whole, since = submission.whole, submission.branch.since
    if since and submission.checks_untouched and _alters_what_is_lent(root.policy, whole):
        reached = folders_with_policies(whole.base)
        met = met | {each for each in reached if Policies(whole.base.objects, within=each).if_it_loads(since)}
    for folder in sorted(met):
        try:
            if layer := _layer_of(folder, root.chosen_by, root.policy, submission):
                yield layer
        except PolicyError as problem:
            if broken is None:
                raise
            broken.append(problem)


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
    for layer, report in judged:
        folder, in_packs = layer.policy.folder, {rule.id for rule in layer.policy.all_rules if rule.pack}
        faults = [(each, _fault(each, folder, layer.floor)) for each in report.findings if each.rule in in_packs]
        report.drop([finding for finding, fault in faults if folder and fault in said])
        said.update(fault for _, fault in faults)


def _fault(found: Finding, folder: str, floor: str) -> object:
    rule = found.rule.removeprefix(f"{folder}:")
    # A floor that is itself a pack has put nothing before `PACK.RULE`.
    if floor and rule.count(".") > 1:
        rule = rule.removeprefix(f"{floor}.")
    # Each layer spells the path from its own folder.
    message = found.message.replace(from_folder(folder, found.path), "") if found.path else found.message
    return rule, found.path, found.line, found.column, found.commit, found.outcome, found.blocking, message


def with_folders(
    layers: Sequence[Layer], objects: Objects, folders: Callable[[], Iterable[str]], broken: list[PolicyError]
) -> list[Layer]:
    """Where there is no change: the same layers, after that of each of these folders whose policy counts."""
    found = []
    for root in layers:
        if root.chosen_by is None:
            continue
        for folder in sorted(folders()):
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
