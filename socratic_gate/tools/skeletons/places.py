"""What governs a file or a folder that an agent is about to write in."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator, Mapping
from itertools import islice

from socratic_gate.evidence.git.commits import tree_of
from socratic_gate.evidence.git.objects import Snapshot, from_folder, from_root
from socratic_gate.evidence.git.worktree import worktree_staged
from socratic_gate.gate.check import StagedFiles
from socratic_gate.gate.runs import LayerRun, Run
from socratic_gate.gate.writes import WriteGate
from socratic_gate.language.terms import Call, constant_texts
from socratic_gate.language.trees import terms_in
from socratic_gate.policy.examples import good_one
from socratic_gate.structs import NamedTuple
from socratic_gate.tools.explain.explanations import Explanation, explain_path, parts_over, summary
from socratic_gate.tools.explain.requirements import requirement_of
from socratic_gate.tools.skeletons.drafting import Drafter
from socratic_gate.tools.skeletons.names import Series, names_for

_MOST_SAMPLES = 60


class _NewDocument(NamedTuple):
    part: LayerRun
    series: Series
    # Where it might go, the likeliest first.
    paths: list[str]


def rules_for(write_gate: WriteGate, path: str, is_folder: bool = False) -> Explanation:
    """The path need not exist. The repository's root is the folder with an empty path."""
    on_disk, folder = os.path.join(write_gate.git.top, path), posixpath.join(path, "")
    is_folder |= os.path.isdir(on_disk)
    # A name with no suffix, where nothing is yet, is a folder if documents could go in it.
    may_be_folder = not os.path.lexists(on_disk) and "." not in posixpath.basename(path)
    with worktree_staged(write_gate.git, untracked=True):
        run = write_gate.run(StagedFiles(write_gate.objects, None).submission).including([f"{path}/"])
        # By each type's name: the innermost layer that has it.
        layers = {name: part for part in parts_over(run, f"{path}/") for name in part.policy.types}
        new = _new_in_folder(layers, folder) if is_folder or may_be_folder else None
        if is_folder or (new and not _is_document(layers, path)):
            data = {**_of_folder(run, folder, new.paths if new else []), "exists": os.path.isdir(on_disk)}
        else:
            data = explain_path(run, path)
            data["rules"] = _described(run, {rule["rule"] for rule in data["rules"]}, path)
            new = _new_at(run, data["type"], path) if data["type"] and not data["exists"] else None
        drafter = new and Drafter(write_gate, new.part, new.series)
    # Outside, since a write is judged with the real index.
    return data | drafter.draft(new.paths) if new and drafter else data


def _is_document(layers: Mapping[str, LayerRun], path: str) -> bool:
    policies = {name: part.policy for name, part in layers.items()}
    return any(each.types[name].globs.match(from_folder(each.folder, path)) for name, each in policies.items())


def _of_folder(run: Run, folder: str, new_paths: list[str]) -> Explanation:
    data = explain_path(run, new_paths[0]) if new_paths else {"type": None, "fields": {}}
    samples = (explain_path(run, each) for each in _samples(run, folder, new_paths))
    ids = {rule["rule"] for sample in samples for rule in sample["rules"]}
    return {**data, "kind": "path", "path": folder or "./", "rules": _described(run, ids, None)}


def _described(run: Run, ids: set[str], path: str | None) -> list[Explanation]:
    return [
        {**summary(rule), "requires": requirement_of(rule), "declared": rule.is_declared}
        | ({"good": good} if (good := good_one(rule.examples, path)) else {})
        for rule in run.policy.rules
        if rule.id in ids
    ]


def _new_in_folder(layers: Mapping[str, LayerRun], folder: str) -> _NewDocument | None:
    """One of the first type that has room there."""
    near = (_new_document(part, name, folder) for name, part in layers.items() if _may_lie_in(part, name, folder))
    return next((each for each in near if each.paths), None)


def _new_at(run: Run, type_name: str, path: str) -> _NewDocument:
    part = next(each for each in reversed(parts_over(run, path)) if type_name in each.policy.types)
    new = _new_document(part, type_name, posixpath.join(posixpath.dirname(path), ""))
    return new._replace(paths=list(dict.fromkeys([path, *new.paths])))


def _may_lie_in(part: LayerRun, type_name: str, folder: str) -> bool:
    roots, inner = part.policy.types[type_name].globs.roots, from_folder(part.policy.folder, folder)
    return any(inner.startswith(posixpath.join(root, "")) for root in roots)


def _new_document(part: LayerRun, type_name: str, folder: str) -> _NewDocument:
    library, submission, type = part.shared.library, part.submission, part.policy.types[type_name]
    head = submission.whole.head
    snapshots = [head, submission.whole.base]
    # An id that the target has gained since this branch left it would clash at the merge.
    if target := submission.branch.merges_into:
        snapshots.append(Snapshot(library.objects, tree_of(library.objects.git, target.oid)).within(library.folder))
    series = Series(type, [library.document_set(type, each) for each in snapshots], from_folder(library.folder, folder))
    names = series.paths(part.shared.now.when.date())
    return _NewDocument(part, series, [from_root(head.folder, name) for name in names if not head.exists(name)])


def _samples(gate_run: Run, folder: str, new_documents: list[str]) -> Iterator[str]:
    """Files that are in the folder, one of each kind, and files that the policy's globs would match there."""
    yield from new_documents[:1]
    present = gate_run.parts[-1].submission.whole.head.files([folder.rstrip("/")])
    kinds = {(posixpath.dirname(path), posixpath.splitext(path)[1]): path for path in present}
    yield from islice(sorted(kinds.values(), key=lambda path: path.count("/")), _MOST_SAMPLES)
    globs = ["*"]
    for rule in gate_run.policy.rules:
        calls = (term for term in terms_in(rule.tree) if isinstance(term, Call))
        texts = (text for call in calls for part in call.arguments for text in constant_texts([part]) or ())
        globs += [*rule.paths, *(text for text in texts if "*." in text)]
    yield from (folder + name for name in islice(dict.fromkeys(names_for(globs)), _MOST_SAMPLES))
