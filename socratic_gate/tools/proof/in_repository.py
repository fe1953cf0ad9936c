"""The mistakes that `lint` finds only beside a repository: rules that are always unknown, and files not loaded."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, suppress

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.repository import Git, to_text
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.runs import LayerRun
from socratic_gate.gate.subjects.result_index import files_at, subjects_in
from socratic_gate.policy.model import Policy, Rule, with_items
from socratic_gate.policy.sources import FOLDERS, SUFFIXES, FolderSource, folders_holding, is_policy_file, is_test_file
from socratic_gate.reads import Reads
from socratic_gate.syntax.decoding import decode
from socratic_gate.tools.proof.lint import LintProblem, is_written_here

_NOT_IN_THE_FILES = Reads(commit=True, change=True, pr=True, branch_name=True, attestation=True)
# Rules that apply to nothing are tried on every file, and lint should stay quick.
_MOST_EVALUATIONS = 100_000
# So many unknowns in a row are taken to speak for the files that were not tried.
_ENOUGH = 50

_LOOKALIKES = (
    ":(glob,icase)**/*socratic[-_]gate*",
    ":(glob,icase)**/.socratic[-_]gate/**",
    ":(glob,icase)socratic-gate/**",
)
# In YAML only at the top level: a GitLab job has `rules` too.
_MARKS = ("rules:", "documents:", "use:", "[rules", "[documents", 'socratic("')
_JSON_MARKS = ('"rules"', '"documents"', '"use"')
_NOT_POLICY = (".schema", ".md", ".rst", ".py", ".js", ".ts", ".rego")
_WRONG_SUFFIX = f"only names that end in {', '.join(SUFFIXES)} are loaded"
# A policy in an example or a fixture is its own project's.
_OTHER_PROJECTS = {"examples", "tests", "fixtures", "testdata"}


def always_unknown(run: LayerRun) -> Iterator[LintProblem]:
    """`run` is for all files. No program is started."""
    with closing(run.shared):
        for kind in ("file", *run.policy.types):
            rules = [rule for rule in run.policy.rules if rule.each == kind and _can_be_tried(rule)]
            if rules:
                yield from _unknown_on_every_file(run, kind, rules)


def _can_be_tried(rule: Rule) -> bool:
    reads = rule.reads
    if not is_written_here(rule) or reads.outside or reads.overlaps(_NOT_IN_THE_FILES):
        return False
    return reads.fields or reads.content


def _unknown_on_every_file(run: LayerRun, kind: str, rules: list[Rule]) -> Iterator[LintProblem]:
    whole, type = run.submission.whole, run.policy.types.get(kind)
    reasons: dict[str, list[str]] = {rule.id: [] for rule in rules}
    waiting, evaluations = rules, 0
    for file in files_at(whole.library, whole.head, subjects_in(whole.head, type), type):
        for rule, scope in with_items(waiting, Scope(run.shared, whole, file)):
            if rule.id not in reasons or (rule.when and rule.when.evaluate(scope).sure is False):
                continue
            result = rule.tree.evaluate(scope)
            if result.truth is None:
                doubts = (leaf.evidence.reason for leaf in result.leaves() if isinstance(leaf.evidence, Unknown))
                reasons[rule.id].append(next(doubts, "the evidence conflicts"))
            else:
                del reasons[rule.id]
        evaluations += len(waiting)
        waiting = [rule for rule in waiting if rule.id in reasons and len(reasons[rule.id]) < _ENOUGH]
        if not waiting or evaluations > _MOST_EVALUATIONS:
            # Too little is known of those that are still waiting.
            rules = [rule for rule in rules if rule not in waiting]
            break
    for rule in rules:
        if found := reasons.get(rule.id):
            yield LintProblem("always-unknown", rule.id, f"it is unknown on every file here: {found[0]}", rule.at)


def _listed(git: Git, *pathspecs: str) -> list[str]:
    listing = git.run("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *pathspecs)
    return to_text(listing).split("\0")[:-1]


def working_paths() -> list[str] | None:
    """None outside a repository, where the logic can still be checked."""
    with suppress(GateError), Git() as git:
        return _listed(git)
    return None


def unloaded_files(git: Git) -> Iterator[tuple[str, str]]:
    """Each file, with why it is not loaded."""
    loaded = FolderSource(git.top).paths
    home = loaded[0].partition("/")[0] if loaded else FOLDERS[0]
    known = set(_listed(git, *FOLDERS, *_LOOKALIKES))
    for path in loaded:
        if path not in known:
            yield path, "git ignores it, so only checks of this working tree load it"
    for path in sorted(known.difference(loaded)):
        if is_test_file(path) or path.lower().endswith(_NOT_POLICY):
            continue
        if not _looks_like_policy(os.path.join(git.top, path)):
            continue
        if path.startswith(f"{home}/"):
            yield path, _WRONG_SUFFIX
        elif folders_holding([path]):
            if not is_policy_file(path) and not Policy().ignores(path):
                yield path, _WRONG_SUFFIX
        elif _OTHER_PROJECTS.isdisjoint(path.split("/")[:-1]):
            yield path, f"only files under {home}/ at the repository root, or a folder's {FOLDERS[0]}/, are loaded"


def _looks_like_policy(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as stream:
            text = decode(stream.read(100_000))
    except OSError:
        return False
    # Kubernetes resources have `rules`, and are often kept in policies/.
    if "apiVersion" in text:
        return False
    if text.lstrip().startswith("{"):
        return any(mark in text for mark in _JSON_MARKS)
    return any(line.startswith(_MARKS) for line in text.splitlines())
