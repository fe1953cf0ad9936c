"""Running the examples that rules carry. Each is a test of its own rule, in an otherwise empty repository."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, product
from posixpath import basename

from socratic_gate.gate.examples import Disagreement
from socratic_gate.language.functions import function_of
from socratic_gate.language.terms import Call, constant_texts
from socratic_gate.language.trees import terms_in
from socratic_gate.policy.examples import Example, is_from_root
from socratic_gate.policy.model import SUBJECTS, Policy, Rule
from socratic_gate.policy.sources import PolicySource
from socratic_gate.structs import replace
from socratic_gate.syntax.examples import paths_matching
from socratic_gate.syntax.globs import compile_globs
from socratic_gate.tools.testing.running import PolicyTest, TestOutcome, gate_runs, run_test

_MOST_PATHS = 12
_GATES = ("ci", "commit", "push", "write")
# Text in one language cannot be read as another, so of the ways in which an example is tried, these decide.
_DECIDING_FIRST = ("fail", "waived", "pass", "unknown", "deferred", "existing")


def example_tests(policy: Policy, rule: Rule, example: Example, source: PolicySource | None) -> Iterator[PolicyTest]:
    """One for each kind of file that the rule covers and, if it asks which gate this is, for each gate."""
    changes: list[dict[str, object]] = [{"after": example.files}]
    if rule.each == "tool":
        changes = [{"tool": example.text}]
    elif rule.each in ("commit", "branch") and not example.files:
        changes = [{"message": example.text}]
    elif not example.files:
        changes = [{"after": {path: example.text}} for path in _made_up_paths(policy, rule)] or [{"after": {}}]
    # The schemas that it names are a part of the policy.
    contents = {path: source.read(path) for path in policy.schemas} if source and rule.reads.schema else {}
    before = {
        path: content.decode(errors="surrogateescape")
        for path, content in contents.items()
        if content is not None and is_from_root(path)
    }
    gates = ["write"] if rule.each == "tool" else _GATES if rule.reads.gate else _GATES[:1]
    for change, gate in product(changes, gates):
        yield {
            "name": f"a {example.key} example of {rule.id}",
            "at": f"{example.path}:{example.line}",
            "expect": {rule.id: "pass" if example.is_good else "fail"},
            "message": "Add an example",
            "before": before,
            "gate": gate,
            "rule": rule,
            "example": example,
            **change,
        }


def _made_up_paths(policy: Policy, rule: Rule) -> list[str]:
    required = [each for each in (rule.paths, () if rule.each in SUBJECTS else policy.types[rule.each].paths) if each]
    calls = (term for term in (terms_in(rule.when) if rule.when else ()) if isinstance(term, Call))
    in_when = [
        constant_texts(call.arguments[1:]) for call in calls if (known := function_of(call)) and known.tests_path
    ]
    globs = [glob for each in (*required, *in_when) for glob in each or () if not glob.startswith("!")] or ["**"]
    paths = [path for glob in globs for path in paths_matching(glob)]
    # One glob may name the folder, and another the kind of file.
    folders = dict.fromkeys(path.removesuffix(basename(path)) for path in paths) if len(required) > 1 else ()
    paths += [folder + name for folder, name in product(folders, dict.fromkeys(map(basename, paths)))]
    by_suffix: dict[str, str] = {}
    for path in paths:
        if is_from_root(path) and all(compile_globs(tuple(each)).match(path) for each in required):
            by_suffix.setdefault(basename(path).partition(".")[2].rpartition(".")[2], path)
    return list(by_suffix.values())[:_MOST_PATHS]


def run_examples(
    policy: Policy, rules: Sequence[Rule], source: PolicySource | None = None
) -> Iterator[tuple[Example, TestOutcome]]:
    tests = [test for rule in rules for each in rule.examples for test in example_tests(policy, rule, each, source)]
    alone = replace(policy, waivers=[], folder="", root=None)
    runs = gate_runs(tests, lambda test: replace(alone, all_rules=[test["rule"]]))
    for example, ways in groupby(runs, lambda pair: pair[0]["example"]):
        tried = [(test, run_test(test, run)) for test, run in ways]
        test, outcome = min(tried, key=lambda pair: _DECIDING_FIRST.index(_outcome_of(*pair)))
        if example.is_good and _outcome_of(test, outcome) == "waived":
            outcome = TestOutcome({**outcome.result, "ok": True, "failures": []}, {})
        for failure in outcome.result["failures"]:
            failure["causes"] = _causes(test, failure["causes"])
        # One that disagrees shows nothing about its rule.
        yield example, outcome if outcome.result["ok"] else outcome._replace(outcomes={})


def _outcome_of(test: PolicyTest, tried: TestOutcome) -> str:
    return tried.outcomes.get(test["rule"].id, "pass")


def _causes(test: PolicyTest, causes: list[str]) -> list[str]:
    if "after" not in test:
        as_what = "a shell line" if "tool" in test else "the message of a commit that changes no file"
        return [*causes, f"it was tried as {as_what}"]
    if not (paths := ", ".join(test["after"])):
        return ["no path can be made up that the rule covers; give one, as {path: content}"]
    if (globs := test["rule"].paths) and not any(map(compile_globs(tuple(globs)).match, test["after"])):
        return [f"the rule's `paths` do not cover {paths}"]
    if test["example"].files:
        return causes
    return [*causes, f"it was tried as {paths}; for another path, or more files, write {{path: content}}"]


def disagreements(policy: Policy, source: PolicySource) -> list[Disagreement]:
    return [
        Disagreement(failure["rule"], example, failure["actual"], failure["causes"])
        for example, tried in run_examples(policy, [rule for rule in policy.rules if not rule.pack], source)
        for failure in tried.result["failures"]
    ]
