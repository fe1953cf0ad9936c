"""What governs a file or a folder that an agent is about to write in."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from datetime import UTC, date, datetime
from itertools import islice

from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.git.commits import tree_of
from socratic_gate.evidence.git.diffs import worktree_staged
from socratic_gate.evidence.git.objects import Snapshot, from_folder, from_root
from socratic_gate.gate.check import StagedFiles
from socratic_gate.gate.runs import LayerRun, Run
from socratic_gate.gate.writes import WriteGate
from socratic_gate.language.terms import Call, constant_texts
from socratic_gate.language.trees import terms_in
from socratic_gate.policy.examples import good_one
from socratic_gate.tools.explain.explanations import Explanation, explain_path, parts_over, summary
from socratic_gate.tools.explain.requirements import requirement_of
from socratic_gate.tools.skeletons.drafting import Drafter
from socratic_gate.tools.skeletons.names import Series, names_for

_MOST_SAMPLES = 60


def rules_for(write_gate: WriteGate, path: str, is_folder: bool = False) -> Explanation:
    """The path need not exist. The repository's root is the folder with an empty path."""
    git, today = write_gate.git, (write_gate.options.now or datetime.now(UTC)).date()
    with worktree_staged(git, untracked=True):
        gate_run = write_gate.run(StagedFiles(write_gate.objects, None).submission).including([f"{path}/"])
        # By each type's name: the innermost layer that has it.
        parts = {name: part for part in parts_over(gate_run, f"{path}/") for name in part.policy.types}
        on_disk = os.path.join(git.top, path)
        is_folder |= os.path.isdir(on_disk)
        folder = posixpath.join(path, "")
        # A name with no suffix, where nothing is yet, is a folder if documents could go in it.
        may_be_folder = not os.path.lexists(on_disk) and "." not in posixpath.basename(path)
        series, paths = None, []
        if is_folder or may_be_folder:
            near = [(part, name) for name, part in parts.items() if _may_lie_in(part, name, folder)]
            for part, name in near:
                each = _series(part, name, folder)
                if paths := _free_paths(part, each, today):
                    series = each
                    break
            is_folder |= series is not None and not any(
                part.policy.types[name].globs.match(from_folder(part.policy.folder, path))
                for name, part in parts.items()
            )
        if is_folder:
            data = explain_path(gate_run, paths[0]) if paths else {"type": None, "fields": {}}
            data = {**data, "kind": "path", "path": folder or "./", "exists": os.path.isdir(on_disk)}
            samples = (explain_path(gate_run, each) for each in _samples(gate_run, folder, paths))
            named = {rule["rule"] for sample in samples for rule in sample["rules"]}
        else:
            data, series = explain_path(gate_run, path), None
            named = {rule["rule"] for rule in data["rules"]}
            if data["type"] and not data["exists"]:
                part = next(each for each in reversed(parts_over(gate_run, path)) if data["type"] in each.policy.types)
                series = _series(part, data["type"], posixpath.join(posixpath.dirname(path), ""))
                paths = list(dict.fromkeys([path, *_free_paths(part, series, today)]))
        data["rules"] = [
            {**summary(rule), "requires": requirement_of(rule), "declared": rule.is_declared}
            | ({"good": good} if (good := good_one(rule.examples, None if is_folder else path)) else {})
            for rule in gate_run.policy.rules
            if rule.id in named
        ]
        drafter = series and Drafter(write_gate, _part_with(gate_run, series.type), series, today)
    # Outside, since a write is judged with the real index.
    if drafter:
        if drafter.series.number is not None:
            data["next_id"] = drafter.series.id_for(drafter.series.number)
        data |= drafter.draft(paths)
    return data


def _may_lie_in(part: LayerRun, type_name: str, folder: str) -> bool:
    roots, inner = part.policy.types[type_name].globs.roots, from_folder(part.policy.folder, folder)
    return any(inner.startswith(posixpath.join(root, "")) for root in roots)


def _free_paths(part: LayerRun, series: Series, today: date) -> list[str]:
    head = part.submission.whole.head
    return [from_root(head.folder, name) for name in series.paths(today) if not head.exists(name)]


def _part_with(run: Run, type: DocumentType) -> LayerRun:
    return next(part for part in run.parts if type in part.policy.types.values())


def _series(part: LayerRun, type_name: str, folder: str) -> Series:
    """An id that the target has gained since this branch left it would clash at the merge."""
    library, submission, type = part.shared.library, part.submission, part.policy.types[type_name]
    snapshots = [submission.whole.head, submission.whole.base]
    if target := submission.branch.merges_into:
        snapshots.append(Snapshot(library.objects, tree_of(library.objects.git, target.oid)).within(library.folder))
    return Series(type, [library.document_set(type, each) for each in snapshots], from_folder(library.folder, folder))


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
