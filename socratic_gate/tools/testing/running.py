"""Running policy tests. Each is a real change in a scratch repository, so the gate treats it as it would any."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn, TypedDict

from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.canon.sources import Canon, CanonSource
from socratic_gate.evidence.canon.stores import JsonStore
from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.forge.pull_requests import PullRequest
from socratic_gate.evidence.git.commits import Commit, tree_of
from socratic_gate.evidence.git.diffs import diff_trees
from socratic_gate.evidence.git.history import Branch, Target
from socratic_gate.evidence.git.objects import Objects, Snapshot
from socratic_gate.evidence.git.pushes import Push
from socratic_gate.evidence.git.repository import Git, make_repository, to_bytes, to_text
from socratic_gate.evidence.programs.outside import Outside, OutsideInputs
from socratic_gate.evidence.scope import Trigger
from socratic_gate.evidence.tools import tools_in
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.layers import Layer
from socratic_gate.gate.runs import LayerRun, Options
from socratic_gate.gate.submissions import Submission, ToolCall
from socratic_gate.logic.tree import Result
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.dates import parse_timestamp

PolicyTest = Mapping[str, Any]

# A rule with several subjects has the first of these that any of them has.
_WORST_FIRST = ("fail", "unknown", "deferred", "waived", "existing", "pass")


class UnmetExpectation(TypedDict):
    rule: str
    expected: str
    actual: str
    causes: list[str]


class TestResult(TypedDict):
    name: str
    at: str
    ok: bool
    failures: list[UnmetExpectation]
    findings: list[dict[str, str]]


class TestOutcome(NamedTuple):
    result: TestResult
    # That of each rule which the test exercised.
    outcomes: dict[str, str]


class TestRun(TypedDict):
    version: int
    passed: int
    failed: int
    tests: list[TestResult]
    coverage: float
    never_failed: list[str]
    never_passed: list[str]


class _OutsideInTest(Outside):
    """The outside world as a test describes it. Nothing is run or opened."""

    def __init__(self, test: PolicyTest, inputs: OutsideInputs) -> None:
        super().__init__(inputs)
        self.commands = test.get("commands", {})
        state = test["canon"].natural() if "canon" in test else None
        sources = {}
        for name, spec in self.settings.canon.items():
            own = state.get(name) if state and isinstance(state.get(name), dict) else state
            # A test that gives no time is not about age.
            is_dated = own is not None and ("reconciled_at" in own or "as_of" in spec)
            store = partial(_store, name, own)
            sources[name] = CanonSource(name, spec if is_dated else {}, store, lambda: inputs.now.when)
        self.canon = Canon(sources)

    def command(self, name: str, head: Snapshot, files: Sequence[str] = ()) -> tuple[bool, dict[str, object]]:
        if name not in self.commands:
            raise Unknown("unreadable", f"the test does not say what the command {name} answers")
        return self.commands[name], {}

    def trusted(self, what: str, change: Snapshot) -> NoReturn:
        raise Unknown("unreadable", f"{what} is not run in a test")


def _store(name: str, state: object) -> JsonStore:
    if state is None:
        raise Unknown("unreadable", "the test gives no canon")
    return JsonStore(name, json.dumps(state).encode())


class _ForgeInTest:
    def __init__(self, author: str, approvers: Sequence[str], teams: Mapping[str, Sequence[str]]) -> None:
        self._approvers = [login for login in approvers if login != author]
        self._teams = teams

    def approvers(self) -> list[str]:
        return list(self._approvers)

    def members(self, team: str) -> list[str]:
        if team not in self._teams:
            raise Unknown("unreadable", f"the test does not say who is in {team}")
        return list(self._teams[team])


@contextmanager
def _scratch_repository(tests: Sequence[PolicyTest]) -> Iterator[tuple[Git, list[str]]]:
    """A repository with two commits for each test, and their ids."""
    stream = bytearray()
    for number, test in enumerate(tests):
        for step, side in enumerate(("before", "after")):
            mark = 2 * number + step + 1
            stream += b"commit refs/heads/t%d\nmark :%d\ncommitter t <t> 0 +0000\ndata 0\n" % (number, mark)
            for path, text in test.get(side, {}).items():
                quoted = b'"' + b"".join(b"\\%03o" % byte for byte in to_bytes(path)) + b'"'
                content = to_bytes(text or "")
                if text is None and side == "after":
                    stream += b"D %s\n" % quoted
                else:
                    stream += b"M 100644 inline %s\ndata %d\n%s\n" % (quoted, len(content), content)
    stream += b"".join(b"get-mark :%d\n" % mark for mark in range(1, 2 * len(tests) + 1))
    with (
        tempfile.TemporaryDirectory(prefix="socratic-gate-", ignore_cleanup_errors=True) as scratch,
        make_repository(os.path.join(scratch, "tests.git")) as git,
    ):
        marks = git.run("-c", "core.ignoreCase=false", "fast-import", "--quiet", stdin=bytes(stream))
        yield git, to_text(marks).split()


def _submission(test: PolicyTest, before: str, after: str, library: Library, policy: Policy) -> Submission:
    git, name = library.objects.git, test.get("branch", "work")
    commit = Commit(git, [before, before] if test.get("merge") else [before], test.get("message"))
    author: str = test.get("author", "Author <author@example.com>")
    commit.identities = dict.fromkeys(("author", "committer"), author)
    if "signed" in test or "signer" in test:
        signer = test.get("signer", commit.committer.email) if test.get("signed", True) else None
        commit.verify = lambda commit: signer
    target = Target(policy.main_target, before)
    branch = Branch(git, target, before, [before], commit, is_squashed=lambda: policy.settings.squashes)
    branch.name = name
    pr = push = None
    if "pr" in test:
        defaults = {"title": "", "labels": [], "author": "author", "draft": False, "from_fork": False}
        given = {**defaults, **test["pr"], "body": test["pr"].get("body") or ""}
        pr = PullRequest(given, _ForgeInTest(given["author"], given.get("approvers", ()), given.get("teams", {})))
    if "push" in test:
        push = Push(git, test["push"].get("ref", f"refs/heads/{name}"), before, after)
        flags = (test["push"].get(key, False) for key in ("is_new", "is_force", "is_delete"))
        push.is_new, push.is_force, push.is_delete = flags
    trees = tree_of(git, before), tree_of(git, after)
    base, head = (Snapshot(library.objects, tree) for tree in trees)
    change = Change(library, base, head, diff_trees(git, [trees])[0])
    # The trigger is not marked as the last gate, so a rule that needs what the test leaves out is deferred.
    trigger = Trigger(test.get("gate", "write" if "tool" in test else "ci"), push, pr)
    if "tool" in test:
        return ToolCall(trigger, branch, change, tools=tools_in(test["tool"]))
    return Submission(trigger, branch, change)


def gate_runs(
    tests: Sequence[PolicyTest], policy_for: Callable[[PolicyTest], Policy]
) -> Iterator[tuple[PolicyTest, LayerRun]]:
    """Each test, with the gate ready to judge its change."""
    if not tests:
        return
    with _scratch_repository(tests) as (git, commits):
        objects = Objects(git)
        for test, before, after in zip(tests, commits[::2], commits[1::2], strict=True):
            now = parse_timestamp(test["now"]) if "now" in test else None
            options = Options(now=now, cache=Cache(None), open_outside=partial(_OutsideInTest, test))
            yield test, LayerRun(objects, Layer(policy_for(test)), partial(_submission, test, before, after), options)


def run_test(test: PolicyTest, run: LayerRun) -> TestOutcome:
    seen: dict[str, list[str]] = {}

    def observe(rule: Rule, result: Result, outcome: str) -> None:
        if rule.applied_in(result) or rule.id in test["expect"]:
            seen.setdefault(rule.id, []).append(outcome)

    findings = run.verdict(observe=observe).findings
    outcomes = {rule: min(found, key=_WORST_FIRST.index) for rule, found in seen.items()}
    # A rule passes where its `for` has no items, though there is then no result to see.
    outcomes = {rule.id: "pass" for rule in run.policy.rules if rule.loops and rule.id in test["expect"]} | outcomes
    failures = []
    for rule, expected in test["expect"].items():
        if (actual := outcomes.get(rule, "pass")) != expected:
            causes = [cause.text for each in findings if each.rule == rule for cause in each.causes][:5]
            if not causes and rule not in outcomes:
                causes = ["it had nothing to judge"]
            failures.append(UnmetExpectation(rule=rule, expected=expected, actual=actual, causes=causes))
    said = [
        {"rule": each.rule, "outcome": each.outcome, "severity": each.severity, "message": each.message}
        for each in findings
    ]
    result = TestResult(name=test["name"], at=test["at"], ok=not failures, failures=failures, findings=said)
    return TestOutcome(result, outcomes)


def totals(policy: Policy, tried: Sequence[TestOutcome]) -> TestRun:
    results, seen = [each.result for each in tried], {pair for each in tried for pair in each.outcomes.items()}
    # A pack's rules have tests of their own, so they count only where nothing else is being tested.
    rules = [rule.id for rule in policy.rules if not rule.pack] or [rule.id for rule in policy.rules]
    never = {outcome: [rule for rule in rules if (rule, outcome) not in seen] for outcome in ("fail", "pass")}
    covered = len(set(rules).difference(*never.values()))
    return {
        "version": 1,
        "passed": sum(result["ok"] for result in results),
        "failed": sum(not result["ok"] for result in results),
        "tests": results,
        "coverage": 100 * covered / len(rules) if rules else 100.0,
        "never_failed": never["fail"],
        "never_passed": never["pass"],
    }
