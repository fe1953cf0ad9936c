"""Drafts a policy, tries it on today's files and on history, and writes it."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TypedDict

from socratic_gate.errors import GateError
from socratic_gate.evidence.documents.library import Progress
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.git.worktree import worktree_staged
from socratic_gate.gate.check import StagedFiles
from socratic_gate.policy.editor_schema import schema_text
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.sources import FOLDERS, FolderSource
from socratic_gate.tools.init.documents import describe_documents
from socratic_gate.tools.init.draft import POLICY_PATH, SCHEMA_PATH, DraftPolicy, PackUse, Question, answer_all
from socratic_gate.tools.init.folders import FieldSpec, TypeSpec
from socratic_gate.tools.init.history import HistoryTally, recent_history, try_on_history
from socratic_gate.tools.init.packs import choose_packs
from socratic_gate.tools.init.settings import carry_over, spare_borrowed_files
from socratic_gate.tools.init.survey import Survey
from socratic_gate.tools.init.today import excuse_old_faults


class TypeSummary(TypeSpec):
    type: str
    files: int
    stubs: int
    fields: dict[str, FieldSpec]


class FirstPolicy(TypedDict):
    path: str
    schema: str
    written: list[str]
    merge: str | None
    packs: list[dict[str, object]]
    documents: list[TypeSummary]
    rules: list[str]
    # The files that do not fit yet.
    stragglers: list[str]
    questions: list[dict[str, object]]
    notes: list[str]
    carried_over: list[str]
    not_carried_over: list[str]
    not_found: list[str]
    # The rules that only advise, or are off, each with the reason.
    lowered: list[dict[str, str]]
    history: HistoryTally


def write_first_policy(
    git: Git, ask: Callable[[int, int, Question], bool] | None, progress: Progress | None = None
) -> FirstPolicy:
    draft = DraftPolicy()
    notes = draft.notes = _make_room(git)
    history = recent_history(git)
    # In a repository where nothing was added yet, the files that are about to be are all there is to go by.
    with worktree_staged(git, untracked=not git.run("ls-files", "-z")):
        objects = Objects(git)
        index = StagedFiles(objects, None)
        survey = Survey(git, index.snapshot.files())
        questions: list[Question] = []
        draft.uses.append(PackUse("hygiene", "no conflict markers, large files, or names that differ only by case", {}))
        draft.uses.append(PackUse("secrets", "no private keys, tokens or passwords of well-known shapes", {}))
        carry_over(survey, draft)
        choose_packs(survey, history, draft, questions)
        describe_documents(survey, history.steps, draft, questions, progress)
        answers = answer_all(questions, ask)
        spare_borrowed_files(survey, draft)
        policy, first_text = draft.loaded(), draft.text()
        stragglers = excuse_old_faults(draft, policy, index, progress)
        policy = policy if draft.text() == first_text else draft.loaded()
        record = try_on_history(index, history, policy, draft, progress)
    written = {POLICY_PATH: draft.text()}
    if not os.path.lexists(os.path.join(git.top, SCHEMA_PATH)):
        written[SCHEMA_PATH] = schema_text()
    for path, text in written.items():
        _create(git.top, path, text)
    if git.attempt("check-ignore", "--quiet", os.path.join(git.top, POLICY_PATH))[0] == 0:
        notes.append(f"git ignores {POLICY_PATH}: stop ignoring it, or push and CI will never see it")
    return {
        "path": POLICY_PATH,
        "schema": SCHEMA_PATH,
        "written": list(written),
        "merge": "squash" if draft.squashing else None,
        "packs": [use._asdict() for use in draft.uses],
        "documents": [
            {
                "type": doctype.name,
                "files": doctype.total,
                "stubs": len(doctype.stubs),
                **doctype.spec,
                "fields": doctype.declared_fields(),
            }
            for doctype in draft.doctypes
            if doctype is not draft.decisions
        ],
        "rules": [rule.id for rule in policy.rules],
        "stragglers": stragglers,
        "questions": answers,
        "notes": notes,
        "carried_over": draft.carried_over,
        "not_carried_over": draft.not_carried_over,
        "not_found": draft.not_found,
        "lowered": [
            {"rule": id, "severity": level, "reason": why}
            for id, (level, why) in draft.severities.items()
            if level != "block"
        ],
        "history": record,
    }


def _make_room(git: Git) -> list[str]:
    if not git.has_worktree:
        raise GateError("a bare repository has no files to look at", "run `socratic-gate init` in a clone")
    folder, source = os.path.join(git.top, FOLDERS[0]), FolderSource(git.top)
    if os.path.islink(folder) or os.path.isfile(folder):
        raise GateError(f"{FOLDERS[0]} is not a folder", "move it out of the way")
    if not source.paths:
        return []
    if not source.paths[0].startswith(FOLDERS[0]):
        try:
            load_policy(source)
        except GateError:
            # Other tools keep their files in a folder of that name too.
            return [f"{FOLDERS[1]}/ holds no policy that loads, and is not read now that {FOLDERS[0]}/ exists"]
    hint = "edit it, or move it away to start afresh; `socratic-gate doctor` checks the set-up"
    raise GateError(f"there is already a policy at {source.paths[0]}, and init never overwrites", hint)


def _create(top: str, path: str, text: str) -> None:
    try:
        os.makedirs(os.path.join(top, FOLDERS[0]), exist_ok=True)
        with open(os.path.join(top, path), "x", encoding="utf-8", newline="\n") as stream:
            stream.write(text)
    except OSError as problem:
        raise GateError(f"cannot write {path}: {problem.strerror}") from None
