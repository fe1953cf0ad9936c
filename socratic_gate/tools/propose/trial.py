"""Trying draft rules beside the repository's policy. Nothing is written, and no program is run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from datetime import date
from functools import partial
from itertools import zip_longest
from pathlib import Path
from time import monotonic
from typing import NamedTuple, TypedDict
from zlib import crc32

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.git.objects import Objects
from socratic_gate.evidence.git.repository import Git, to_bytes
from socratic_gate.evidence.git.worktree import worktree_staged
from socratic_gate.evidence.plain import quote
from socratic_gate.evidence.scope import Scope
from socratic_gate.gate.check import StagedFiles
from socratic_gate.gate.failures import Failure
from socratic_gate.gate.layers import Layer
from socratic_gate.gate.results import Finding
from socratic_gate.gate.runs import LayerRun, Options
from socratic_gate.gate.subjects import by_path_alone
from socratic_gate.language.terms import Constant, Member
from socratic_gate.language.trees import terms_in
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.policy.sources import FolderSource, PolicySource, TextSource
from socratic_gate.report.common import told
from socratic_gate.report.lines import clipped, count_of
from socratic_gate.structs import replace
from socratic_gate.syntax.globs import compile_globs
from socratic_gate.syntax.shapes import KeyValues
from socratic_gate.tools.backtest.replay import Backtest, OutsideInHistory, recent_backtest
from socratic_gate.tools.proof.lint import is_a_ban, is_written_here, lint
from socratic_gate.tools.propose.holes import unfollowed_imports, unguarded_deletions
from socratic_gate.tools.testing.examples import run_examples
from socratic_gate.tools.testing.running import gate_runs, run_test
from socratic_gate.tools.testing.test_files import read_tests

# For today's files, and as much again for history. An MCP client gives up after about a minute.
SECONDS = 15.0
_BATCH = 100
_SHOWN = 3
_ENOUGH_BAD = 3
_MOST_CHARACTERS = 200
_NAME_A_FILE = "if it is for files to come, name one in an example, as in `bad: {PATH: CONTENT}`"


class BriefFinding(TypedDict):
    path: str | None
    line: int | None
    # In history: the change, and its first line.
    commit: str | None
    subject: str | None
    message: str


class Tally(TypedDict):
    """Of files, or of changes."""

    tried: int
    fail: int
    unknown: int
    # The first few.
    findings: list[BriefFinding]


class TriedRule(TypedDict):
    rule: str
    each: str
    severity: str
    pack: str
    # What it finds, or else why it is there.
    about: str
    # How many of its examples and tests expect it to fail, and to pass.
    bad: int
    good: int
    # How many of today's files it is for. None if it is not a rule about files.
    covers: int | None
    # Each is None if the rule cannot be judged there.
    today: Tally | None
    history: Tally | None
    # An error shows that the rule is wrong. A warning is for its author to weigh.
    errors: list[str]
    warnings: list[str]


class Trial(NamedTuple):
    rules: list[TriedRule]
    history: Backtest

    @property
    def is_sound(self) -> bool:
        return not any(rule["errors"] for rule in self.rules)

    def to_dict(self) -> dict[str, object]:
        return {"version": 1, "ok": self.is_sound, "rules": self.rules}


def guide() -> str:
    return Path(__file__).with_name("guide.md").read_text(encoding="utf-8")


def try_rules(git: Git, draft: PolicyFile, tests: PolicyFile | None = None) -> Trial:
    """The draft may be one of the policy's own files."""
    draft.read()
    own = FolderSource(git.top)
    source = TextSource({draft.path: draft.text}, own)
    policy = load_policy(source)
    older: set[str] = set()
    # There may be no policy yet, or one that has no rules without the draft.
    with suppress(GateError):
        older = {rule.id for rule in load_policy(own).all_rules if not rule.at.startswith(f"{draft.path}:")}
    rules = [rule for rule in policy.rules if rule.id not in older]
    if not rules:
        raise GateError(f"{draft.path} adds no rule", "`socratic-gate propose --guide` shows how to write one")
    tried = {rule.id: _untried(rule) for rule in rules}
    written = read_tests(tests, [rule.id for rule in policy.rules]) if tests else []
    _run_examples(policy, source, rules, written, tried)
    with worktree_staged(git, untracked=False):
        paths = _try_on_files(git, policy, rules, tried)
        history = recent_backtest(git, policy, rules, SECONDS)
    for id, counts in history.rules.items():
        if judged := history.commits - history.not_in_history.get(id, 0):
            found = _briefly(list({each.commit: each for each in history.findings if each.rule == id}.values())[::-1])
            tried[id]["history"] = Tally(tried=judged, fail=counts["fail"], unknown=counts["unknown"], findings=found)
    tested = [path for test in written for path in (*test.get("before", ()), *test.get("after", ()))]
    for problem in lint(policy, [*paths, *tested], date.today()):
        if problem.rule in tried and (problem.level == "warning" or problem.kind == "root-only-glob"):
            is_wrong = problem.kind not in ("unmatched-glob", "root-only-glob", "expired-waiver")
            said = problem.message + (f"; {_NAME_A_FILE}" if problem.kind == "unmatched-glob" else "")
            tried[problem.rule]["errors" if is_wrong else "warnings"].append(said)
    for rule in rules:
        tried[rule.id]["warnings"][:0] = _warnings(rule, tried[rule.id], tested)
    return Trial(list(tried.values()), history)


def _untried(rule: Rule) -> TriedRule:
    parts = (each.value if isinstance(each, Constant) else each for each in rule.demand.value.message)
    message = "".join(str(each) if isinstance(each, str | int) else "..." for each in parts)
    return {
        "rule": rule.id,
        "each": rule.each,
        "severity": rule.severity,
        "pack": rule.pack,
        "about": clipped(message or rule.why, 80),
        "bad": 0,
        "good": 0,
        "covers": None,
        "today": None,
        "history": None,
        "errors": [],
        "warnings": [],
    }


def _run_examples(
    policy: Policy, source: PolicySource, rules: Sequence[Rule], written: list[KeyValues], tried: dict[str, TriedRule]
) -> None:
    results = [run_test(*pair).result for pair in gate_runs(written, lambda test: policy)] if written else []
    expected = Counter(pair for test in written for pair in test["expect"].items())
    for rule in (rule for rule in rules if not rule.pack):
        expected.update((rule.id, "pass" if each.is_good else "fail") for each in rule.examples)
    for example, outcome in run_examples(policy, [rule for rule in rules if not rule.pack], source):
        results.append({**outcome.result, "name": f"the {example.key} example {quote(example.brief)}"})
    for id, each in tried.items():
        each["bad"], each["good"] = expected[id, "fail"], expected[id, "pass"]
    for result in results:
        for failure in result["failures"]:
            got = "; ".join([f"expected {failure['expected']}, and got {failure['actual']}", *failure["causes"]])
            # A test may be about an older rule, which the draft has upset.
            tried.get(failure["rule"], tried[rules[0].id])["errors"].append(f"{result['at']}: {result['name']}: {got}")


def _try_on_files(git: Git, policy: Policy, rules: Sequence[Rule], tried: dict[str, TriedRule]) -> list[str]:
    """As `check --all` would. Gives the paths of all files."""
    index = StagedFiles(Objects(git), None)
    options = Options(cache=Cache(None), open_outside=OutsideInHistory)
    run = LayerRun(index.objects, Layer(policy), partial(index.all_files, target=None), options)
    with closing(run.shared):
        covered = {rule.id: _covered(run, rule) for rule in rules if rule.each in ("file", *policy.types)}
    for id, paths in covered.items():
        tried[id]["covers"] = len(paths)
    able = [rule for rule in rules if covered.get(rule.id) and run.submission.has_subjects_for(rule)]
    # Time may run out after any batch, so each has files for every rule, from all over the repository.
    shuffled = (sorted(covered[rule.id], key=lambda path: crc32(to_bytes(path))) for rule in able)
    waiting = list(dict.fromkeys(path for paths in zip_longest(*shuffled) for path in paths if path))
    failures: list[Failure] = []
    done: set[str] = set()
    deadline = monotonic() + SECONDS
    for batch in (frozenset(waiting[start : start + _BATCH]) for start in range(0, len(waiting), _BATCH)):
        run.about(replace(run.submission, only=batch)).verdict(able, failures=failures)
        done |= batch
        if monotonic() >= deadline:
            break
    for rule in able:
        own = [each.finding for each in failures if each.rule.id == rule.id and each.finding]
        tried[rule.id]["today"] = _tally(own, covered[rule.id] & done)
    for rule in filter(is_written_here, rules):
        files = (file for file in run.submission.whole.files if file.path in covered.get(rule.id, ()))
        tried[rule.id]["warnings"] += [*unfollowed_imports(rule, files), *unguarded_deletions(rule, policy.rules)]
    return [delta.path for delta in run.submission.whole.deltas]


def _tally(findings: Sequence[Finding], paths: set[str]) -> Tally | None:
    found = [each for each in findings if each.outcome not in ("deferred", "waived")]
    waiting = {each.path for each in findings if each.outcome == "deferred"} - {each.path for each in found}
    unknown = [each for each in found if each.outcome == "unknown" or each.is_undecided]
    failed = [each for each in found if not (each.outcome == "unknown" or each.is_undecided)]
    tally = Tally(
        tried=len(paths - waiting),
        fail=len({each.path for each in failed}),
        unknown=len({each.path for each in unknown}),
        findings=_briefly([*unknown[:1], *failed[:_SHOWN], *unknown[1:]]),
    )
    return tally if tally["tried"] else None


def _covered(run: LayerRun, rule: Rule) -> set[str]:
    whole, type = run.submission.whole, run.policy.types.get(rule.each)
    files = whole.documents(type) if type else whole.files
    if rule.paths:
        globs = compile_globs(tuple(rule.paths))
        files = [file for file in files if globs.match(file.path)]
    when = rule.when
    return {file.path for file in files if not when or by_path_alone(when, Scope(run.shared, whole, file)) is not False}


def _briefly(findings: Sequence[Finding]) -> list[BriefFinding]:
    def brief(each: Finding) -> BriefFinding:
        said = clipped(next(iter(told(each)), each.message) if each.is_undecided else each.message, _MOST_CHARACTERS)
        return BriefFinding(path=each.path, line=each.line, commit=each.commit, subject=each.subject, message=said)

    return [brief(each) for each in findings[:_SHOWN]]


def _warnings(rule: Rule, tried: TriedRule, tested: list[str]) -> Iterator[str]:
    today, named = tried["today"], [*tested, *(path for each in rule.examples for path in each.files)]
    is_meant = is_a_ban(rule) or any(not rule.paths or compile_globs(tuple(rule.paths)).match(path) for path in named)
    if tried["covers"] == 0 and is_written_here(rule) and not is_meant:
        yield "it covers no file today; globs start at the root, and only `**` crosses folders"
    if not tried["bad"] and is_written_here(rule):
        yield "it has no `bad` example, and no test in which it fails, so nothing shows that it can block"
    if today and today["unknown"]:
        remedy = "ask `has` or use `get` where a value may be absent, or leave those files out of `paths`"
        yield f"it is unknown on {count_of(today['unknown'], 'file')} today, and unknown never passes; {remedy}"
    if today and today["fail"] and rule.blocks and not rule.allows_existing:
        remedy = "mend them first" if rule.pack else "if only new faults should, add `existing: allow`"
        yield f"it fails on {count_of(today['fail'], 'file')} today, so it would block any change there; {remedy}"
    if 0 < tried["bad"] < _ENOUGH_BAD and is_written_here(rule):
        ways = "another option or subcommand" if rule.each == "tool" else "another form, suffix or folder"
        if any(isinstance(term, Member) and term.name == "code" for term in terms_in(rule.tree)):
            ways = "an alias, an uncalled name, a variable, a wrapper or another receiver"
        yield f"it has only {count_of(tried['bad'], '`bad` example')}; write {_ENOUGH_BAD} or more, such as {ways}"
