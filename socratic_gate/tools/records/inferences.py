"""Writing an inference step as a document, once it has passed the policy."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping

from socratic_gate.errors import GateError, nearest
from socratic_gate.evidence.cache import replace_file
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.git.history import Target
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.plain import to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.layers import Layer, working_policy
from socratic_gate.gate.results import Report
from socratic_gate.gate.runs import LayerRun, Options
from socratic_gate.gate.subjects.selection import path_in
from socratic_gate.gate.submissions import Submission
from socratic_gate.gate.writes import WriteGate
from socratic_gate.policy.model import Policy
from socratic_gate.syntax.data.writers import yaml_document
from socratic_gate.syntax.formats.header import field_key

STEP_VERSION = 1
FIELDS = (
    "id",
    "premises",
    "conclusion",
    "operator",
    "confidence",
    "justification",
    "alternatives_considered",
    "superseded_by",
)


def record_step(git: Git, step: Mapping[str, object], options: Options) -> tuple[str, Report]:
    """The path for the step, and the verdict on it. It is written only if that is a pass."""
    policy = working_policy(git, options.policy)
    if "inference" not in policy.types:
        raise GateError("this policy keeps no inference steps", "add `use: [inference]` to it")
    if step.get("version", STEP_VERSION) != STEP_VERSION:
        raise GateError(f"this step is of version {step['version']}", "a newer record needs a newer socratic-gate")
    for key in step:
        if key not in (*FIELDS, "version"):
            raise GateError(f'a step has no field "{key}"', nearest(key, FIELDS))
    name = str(step.get("id") or "")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        raise GateError("a step needs an id of letters, digits, dots, dashes and underscores, since it names its file")
    pattern = policy.types["inference"].paths[0]
    wanted = re.sub(r"\*+", name, pattern.replace("**/", ""))
    if not policy.types["inference"].globs.match(wanted) or not wanted.endswith((".yaml", ".yml", ".md")):
        raise GateError(f'cannot make a file name from "{pattern}"', "put a glob such as inferences/*.yaml first")
    if path_in(git, wanted, git.top) != wanted or os.path.lexists(os.path.join(git.top, wanted)):
        raise GateError(f"{wanted} is already there, or lies behind a link", "a step is never rewritten: supersede it")
    content = _written(step, fenced=wanted.endswith(".md"))
    write_gate = WriteGate(git, options)

    def submit(library: Library, policy: Policy, target: Target | None) -> Submission:
        # Nothing else is about to be written, so what the step refers to must be there now.
        edit = write_gate.submission(library, policy, target, {wanted: content}, {})
        return Submission(edit.trigger, edit.branch, edit.whole, checks_untouched=False)

    run = write_gate.run(submit, lambda policies: policies.floor or Layer(policy))
    report = run.report([rule for rule in run.policy.rules if rule.each in ("inference", "file")])
    if not report.blocked:
        os.makedirs(os.path.dirname(os.path.join(git.top, wanted)), exist_ok=True)
        replace_file(os.path.join(git.top, wanted), content)
    return wanted, report


def steps_concluding(gate_run: LayerRun, path: str) -> list[dict[str, object]]:
    """The steps whose conclusion is this file, with the current ones first."""
    found = []
    for step in Scope(gate_run.shared, gate_run.submission.whole).documents("inference").all():
        fields = {name: _field_of(step, name) for name in FIELDS}
        if isinstance(conclusion := fields["conclusion"], str) and posixpath.normpath(conclusion) == path:
            found.append({"path": step.path, **fields})
    return sorted(found, key=lambda step: step["superseded_by"] is not None)


def _field_of(step: Document, name: str) -> object:
    """A field that is missing or malformed is for `check` to report."""
    try:
        return to_json(step.value(field_key(name), name), whole=True)
    except Unknown:
        return None


def _written(step: Mapping[str, object], fenced: bool) -> bytes:
    given = {name: step[name] for name in FIELDS if step.get(name) not in (None, [], "")}
    text = yaml_document({"version": STEP_VERSION, **given}, width=100)
    return (f"---\n{text}---\n" if fenced else text).encode()
