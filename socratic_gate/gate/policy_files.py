"""The files that a policy is made of, its programs' among them, and whether a change edits any."""

from __future__ import annotations

from collections.abc import Iterable

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.git.diffs import touched_paths
from socratic_gate.evidence.git.objects import Snapshot, from_root
from socratic_gate.gate.submissions import Submission
from socratic_gate.policy.model import Policy
from socratic_gate.policy.sources import FOLDERS, StoredSource
from socratic_gate.syntax.globs import literal_glob


def is_inside(path: str) -> bool:
    return not path.startswith(("/", "../")) and path != ".."


def files_of(policy: Policy, snapshot: Snapshot) -> set[str]:
    """The policy's own files and those that it names, with any that they are links to in this snapshot."""
    source = StoredSource(snapshot, "a snapshot")
    for path in (*source.paths, *policy.data_files):
        # This follows links, and notes each path on the way in `sought`.
        source.stamp(path)
    return {*source.sought, *policy.data_files}


def first_line_of(policy: Policy) -> str:
    """Where a built-in rule is said to be written."""
    return f"{from_root(policy.folder, policy.origin.paths[0])}:1" if policy.origin.paths else ""


def edits_policy(change: Change, policy: Policy) -> bool:
    paths = touched_paths(change.deltas)
    if any(path.partition("/")[0] in FOLDERS or path in policy.data_files for path in paths):
        return True
    if policy.root and edits_policy(change.outer, policy.root):
        return True
    return not paths.isdisjoint(files_of(policy, change.base))


def edits_policy_or_program(change: Change, policy: Policy) -> bool:
    return edits_policy(change, policy) or edits_program(change.outer, policy.root or policy)


def edits_program(change: Change, policy: Policy) -> bool:
    return bool(_files_of_programs(policy, change) & touched_paths(change.deltas))


def checked_paths(policy: Policy) -> dict[str, set[str]]:
    """For each command, the paths in its `run` at which it sees the change's version."""
    if not policy.settings.commands:
        return {}
    from socratic_gate.evidence.programs.files import ProgramFiles

    return {
        name: ProgramFiles(spec, True, lambda path: None).checked for name, spec in policy.settings.commands.items()
    }


def _files_of_programs(policy: Policy, change: Change) -> set[str]:
    """Those that the base has at the paths that they name or import, and any that the change touches."""
    if not policy.settings.programs:
        return set()
    from socratic_gate.evidence.programs.files import files_by_program

    source, touched, found = StoredSource(change.base, "a snapshot"), touched_paths(change.deltas), set[str]()
    for program in files_by_program(policy.settings, change.base.read).values():
        found.update(filter(program.holds, touched), filter(source.stamp, (*program.named, *program.imported)))
    return found.union(filter(change.base.file, source.sought))


def policy_globs(policies: Iterable[Policy], change: Change) -> list[str]:
    """The value of `policy_files()`."""
    paths, globs = set(StoredSource(change.base, "a snapshot").paths), set[str]()
    homes = {path.partition("/")[0] for path in paths}
    for policy in policies:
        homes.update(path.partition("/")[0] for path in policy.origin.paths)
        paths.update(files_of(policy, change.base), policy.schemas)
        if policy.root:
            # Its programs and canon are the root's.
            continue
        paths.update(_files_of_programs(policy, change))
        paths.update(path for spec in policy.settings.canon.values() for path in spec.get("paths", ()))
        listed = (spec.get("files", ()) for spec in policy.settings.programs.values() if "writes" not in spec)
        # One program's exceptions must not take out another's files.
        globs.update(glob for each in listed if not any(glob.startswith("!") for glob in each) for glob in each)
    homes.intersection_update(FOLDERS)
    outside = (path for path in paths if is_inside(path) and path.partition("/")[0] not in homes)
    return sorted({*(f"{home}/**" for home in homes), *globs, *map(literal_glob, outside)})


def may_weaken(submission: Submission, policy: Policy) -> bool:
    """A quick test, which spares every other change loading the proofs."""
    if not (policy.origin.paths and submission.branch.since):
        return False
    if older_target(submission):
        return True
    touched = touched_paths(submission.whole.outer.deltas)
    schemas = [from_root(policy.folder, path) for path in policy.schemas]
    # Any later commit of the branch may be the one that passes by an edit to one of these.
    if any(touched.intersection(paths) for paths in (schemas, *checked_paths(policy).values())):
        return True
    return bool(touched) and all(edits_policy_or_program(change, policy) for change in _last_and_whole(submission))


def older_target(submission: Submission) -> str | None:
    """If this makes a target that will judge by a policy of its own, the name of the one that it is cut from."""
    branch, push = submission.branch, submission.trigger.push
    is_new_target = branch.stands_alone and push is not None and push.branch is not None
    return branch.target_name if is_new_target and StoredSource(submission.whole.head, "the tip").paths else None


def may_alter_examples(submission: Submission, policy: Policy) -> bool:
    return all(
        edits_policy(change, policy) or not touched_paths(change.deltas).isdisjoint(policy.schemas)
        for change in _last_and_whole(submission)
    )


def _last_and_whole(submission: Submission) -> Iterable[Change]:
    """An edit is judged at the commit that makes it, unless that only undoes an earlier one of the branch."""
    return dict.fromkeys((submission.last_commit, submission.whole))
