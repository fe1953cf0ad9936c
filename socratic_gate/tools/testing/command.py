from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from itertools import starmap

from socratic_gate import options
from socratic_gate.errors import GateError, nearest
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.git.objects import from_folder
from socratic_gate.gate.floors import name_of
from socratic_gate.gate.folders import working_sources
from socratic_gate.gate.layers import Layer, in_one_view
from socratic_gate.policy import packs
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.loading import holds_a_pack, load_as_written, load_policy
from socratic_gate.policy.lock import Lock
from socratic_gate.policy.model import Policy
from socratic_gate.policy.sources import FolderSource, PackSource
from socratic_gate.report.formats import write_answer
from socratic_gate.report.lines import Line, columns, labelled, show
from socratic_gate.tools.proof.in_repository import working_paths
from socratic_gate.tools.proof.lint import root_only, unknown_settings
from socratic_gate.tools.testing.examples import run_examples
from socratic_gate.tools.testing.running import PolicyTest, TestOutcome, TestRun, gate_runs, run_test, totals
from socratic_gate.tools.testing.test_files import read_tests


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="test files (default: examples and *.test.yaml)")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--policy", action="once", metavar="DIR", help="test the policy in this folder")
    which.add_argument("--pack", metavar="NAME", help="run a pack's own tests, by its name or its folder")
    about = "the least share of rules that must be seen both to fail and to pass"
    parser.add_argument("--fail-under", type=float, default=0, metavar="PERCENT", help=about)
    options.add_format(parser)


def run(arguments: Namespace) -> int:
    if not 0 <= arguments.fail_under <= 100:
        raise GateError("--fail-under is a percentage, from 0 to 100")
    files = arguments.files
    result = _of_pack(*_find_pack(arguments.pack), files) if arguments.pack else _of_policy(arguments.policy, files)
    too_few = result["coverage"] < arguments.fail_under
    write_answer(arguments.format, result, _lines(result, arguments.fail_under if too_few else None))
    return int(bool(result["failed"]) or too_few)


def _file(path: str, shown: str) -> PolicyFile:
    try:
        with open(path, "rb") as stream:
            return PolicyFile(shown, stream.read())
    except OSError as problem:
        raise GateError(f"cannot read the test file {shown}: {problem.strerror}") from problem


def _own_tests(source: FolderSource) -> list[PolicyFile]:
    """Without those of the shared packs that are copied into it."""
    lock = Lock(source)
    return [PolicyFile(source.shown(path), source.read(path) or b"") for path in source.tests if not lock.holds(path)]


def _of_policy(folder: str | None, named: list[str]) -> TestRun:
    source = FolderSource(options.project_root(), folder)
    if folder and holds_a_pack(source, Cache(None)):
        return _of_pack(name_of(folder), FolderSource(source.top, folder, as_pack=True), named)
    folders = [] if folder else working_sources(source.top)
    sources = [source, *folders] if source.paths or not folders else folders
    layers, tried = [], []
    for each in sources:
        # A file that is named is for the policy that it lies in, or else for the first.
        own = [path for path in named if (_home_of(path, folders) or sources[0]) is each]
        if own or not named:
            layers.append(Layer(load_policy(each)))
            tried += _of_one_policy(each, own)
    return _totals(in_one_view(layers), tried, "this policy")


def _home_of(path: str, folders: Sequence[FolderSource]) -> FolderSource | None:
    real = os.path.realpath(path)
    return next((each for each in folders if real.startswith(os.path.join(each.top, each.home, ""))), None)


def _of_one_policy(source: FolderSource, named: list[str]) -> list[TestOutcome]:
    """A folder's tests have its own paths and ids, and the root's waivers and severities play no part in them."""
    policy, folder = load_as_written(source, source.root), source.folder
    files = [_file(path, path) for path in named] or _own_tests(source)
    tests = [test for file in files for test in read_tests(file, [rule.id for rule in policy.rules])]
    examples = run_examples(policy, [] if named else [rule for rule in policy.rules if not rule.pack], source)
    _check_globs(policy, tests, folder)
    tried = [*(outcome for _, outcome in examples), *starmap(run_test, gate_runs(tests, lambda test: policy))]
    if not folder:
        return tried
    return [each._replace(outcomes={f"{folder}:{rule}": was for rule, was in each.outcomes.items()}) for each in tried]


def _totals(policy: Policy, tried: Sequence[TestOutcome], what: str) -> TestRun:
    if not tried:
        hint = "give a rule `bad` and `good`, or write tests beside it, in a file whose name ends in .test.yaml"
        raise GateError(f"{what} has no tests", hint)
    return totals(policy, tried)


def _check_globs(policy: Policy, tests: Sequence[PolicyTest], folder: str = "") -> None:
    """Tests may all pass under a glob that misses the files it was meant for."""
    written = [test.get(side, {}) for test in tests for side in ("before", "after")]
    written += [example.files for rule in policy.rules if not rule.pack for example in rule.examples]
    paths = [path for files in written for path in files]
    paths += filter(None, (from_folder(folder, path) for path in working_paths() or ()))
    if unknown := next(unknown_settings(policy, paths), None):
        raise GateError(f"{unknown.at}: {unknown.message}", "name one of the pack's `settings`")
    for problem in root_only(policy, paths):
        show([[("note: ", "cyan"), (f"{problem.rule}: {problem.message}  ({problem.at})", "")]], sys.stderr)


def _find_pack(given: str) -> tuple[str, FolderSource | None]:
    """Its name and, unless it ships with the program, its folder."""
    top = options.project_root()
    lock = Lock(FolderSource(top))
    if given in lock.pins:
        lock.verified(given)
        return given, FolderSource(top, os.path.join(top, lock.folder(given)))
    if given in packs.pack_names():
        return given, None
    if not os.path.isdir(given):
        raise GateError(f'unknown pack "{given}"', nearest(given, [*packs.pack_names(), *lock.pins]))
    return name_of(given), FolderSource(top, given, as_pack=True)


def _of_pack(name: str, folder: FolderSource | None, named: list[str]) -> TestRun:
    def policy_for(test: PolicyTest) -> Policy:
        return load_policy(PackSource(name, test["settings"].natural(), folder)) if "settings" in test else policy

    if folder and not folder.paths:
        raise GateError(f"{folder.name} holds no policy file")
    policy = load_policy(PackSource(name, None, folder))
    if named:
        files = [_file(path, path) for path in named]
    elif folder:
        files = [PolicyFile(path, folder.read(path) or b"") for path in folder.tests]
    else:
        files = [_file(os.path.join(packs.FOLDER, f"{name}.test.yaml"), f"socratic_gate/packs/{name}.test.yaml")]
    tests = [test for file in files for test in read_tests(file, [rule.id for rule in policy.rules], pack=name)]
    _check_globs(policy, tests)
    # The shipped packs that it uses have been tested already.
    used = tuple(f"{name}.{each}." for each in packs.pack_names())
    own = [rule for rule in policy.rules if not rule.id.startswith(used)]
    examples = [outcome for _, outcome in run_examples(policy, [] if named else own)]
    return _totals(policy, [*examples, *starmap(run_test, gate_runs(tests, policy_for))], f"the pack {name}")


def _lines(result: TestRun, wanted: float | None) -> list[Line]:
    lines: list[Line] = []
    width = columns(sys.stdout)
    for test in result["tests"]:
        if not test["ok"]:
            lines.append([("FAIL ", "bold red"), (test["name"], "bold"), (f"  ({test['at']})", "")])
        for failure in test["failures"]:
            lines.append([(f"  {failure['rule']}: expected {failure['expected']}, got {failure['actual']}", "")])
            lines += [[(f"    {cause}", "dim")] for cause in failure["causes"]]
    for outcome, rules in (("fail", result["never_failed"]), ("pass", result["never_passed"])):
        lines += labelled(f"never seen to {outcome}: ", ", ".join(rules), width) if rules else []
    short = "" if wanted is None else f", which is under {wanted:g}%"
    counts = f"{result['passed']} passed, {result['failed']} failed"
    style = "bold red" if result["failed"] or short else "bold green"
    coverage = f"{int(result['coverage'])}% of rules were seen both to fail and to pass"
    return [*lines, [(counts, style), (f"; {coverage}{short}", "")]]
