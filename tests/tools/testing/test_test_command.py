"""`socratic-gate test` on a user's own policy, in a folder that is no repository."""

import json
import re

import pytest
from repos import ROOT

from socratic_gate.frontends.cli import main
from socratic_gate.tools.testing.test_files import TEST

POLICY = """
canon:
  prod: {file: state/prod.json, max_age: 1h}
rules:
  service-is-up:
    when: changed("deploy/**")
    require: canon("services", name="api").up == true
  reviewed:
    each: branch
    require: len(pr.approvers) >= 1
"""
UP = "after: {deploy/api.yaml: x}, canon: {services: [{name: api, up: true}]}"
ONE_TEST = f"- {{name: up, {UP}, expect: {{service-is-up: pass}}}}\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / ".socratic-gate"
    folder.mkdir()

    def run(tests, *arguments, policy=POLICY):
        (folder / "policy.yaml").write_text(policy)
        if tests is not None:
            (folder / "policy.test.yaml").write_text(tests)
        status = main(["test", *arguments])
        return status, "".join(capsys.readouterr())

    return run


def test_canon_and_pull_requests_come_from_the_test(run):
    stale = "canon: {reconciled_at: 2026-01-01T00:00Z, services: [{name: api, up: true}]}, now: 2026-01-02T00:00Z"
    tests = f"""{ONE_TEST}
- {{name: down, {UP.replace("true", "false")}, expect: {{service-is-up: fail}}}}
- {{name: no canon, after: {{deploy/api.yaml: x}}, expect: {{service-is-up: unknown}}}}
- {{name: stale, after: {{deploy/api.yaml: x}}, {stale}, expect: {{service-is-up: unknown}}}}
- {{name: approved, pr: {{approvers: [reviewer]}}, expect: {{reviewed: pass}}}}
- {{name: by its author, pr: {{author: me, approvers: [me]}}, expect: {{reviewed: fail}}}}
- {{name: no pull request, expect: {{reviewed: deferred}}}}
"""
    assert run(tests, "--fail-under", "100") == (
        0,
        "7 passed, 0 failed; 100% of rules were seen both to fail and to pass\n",
    )


def test_a_wrong_expectation_fails_with_its_place(run):
    status, output = run(ONE_TEST.replace("true", "false"))
    assert status == 1
    assert "FAIL up  (.socratic-gate/policy.test.yaml:1)\n  service-is-up: expected pass, got fail\n" in output


def test_coverage_fails_only_under_the_bar(run):
    status, output = run(ONE_TEST, "--format", "json")
    result = json.loads(output)
    assert (status, result["coverage"]) == (0, 0)
    assert (result["never_failed"], result["never_passed"]) == (["service-is-up", "reviewed"], ["reviewed"])
    status, output = run(ONE_TEST, "--fail-under", "50")
    assert status == 1 and "which is under 50%" in output


@pytest.mark.parametrize(
    ("tests", "arguments", "said"),
    [
        (None, [], "this policy has no tests"),
        ("", [], "a list of one or more tests"),
        ("- {name: a, expect: {}}", [], "expects nothing"),
        ("- {name: a}", [], "expect"),
        ("- {name: a, expect: {reviewd: pass}}", [], 'did you mean "reviewed"'),
        ("- {name: a, expect: {reviewed: passes}}", [], 'did you mean "pass"'),
        ("- {name: a, mesage: b, expect: {reviewed: pass}}", [], 'did you mean "message"'),
        ("- {name: a, after: {../b: c}, expect: {reviewed: pass}}", [], "not a path from the repository root"),
        ("- {name: a, after: {b: null}, expect: {reviewed: pass}}", [], "it is not in `before`"),
        ("- {name: a, canon: [], expect: {reviewed: pass}}", [], "`canon` must be a mapping"),
        ("- {name: a, settings: {}, expect: {reviewed: pass}}", [], "only for a pack's own tests"),
        (ONE_TEST, ["--fail-under", "101"], "from 0 to 100"),
        (ONE_TEST, ["gone.test.yaml"], "cannot read the test file gone.test.yaml"),
        (ONE_TEST, ["--pack", "hygeine"], 'did you mean "hygiene"'),
    ],
)
def test_bad_tests_are_errors(run, tests, arguments, said):
    status, output = run(tests, *arguments)
    assert status == 2 and said in output


@pytest.mark.parametrize(
    ("use", "said"),
    [
        ("conventional-comits", 'did you mean "conventional-commits"'),
        ("hygiene: {max_byte: 1}", 'did you mean "max_bytes"'),
        ("hygiene: {max_bytes: large}", "max_bytes must be a number"),
        ("branches: {pattern: '('}", "invalid regular expression"),
        ("lockfiles: {lockfiles: {a: {b: c}}}", "must be"),
        ("adr: {statuses: [open, shut]}", 'status can never be "draft"'),
    ],
)
def test_a_bad_use_of_a_pack_is_placed_in_the_policy(run, use, said):
    status, output = run(ONE_TEST, policy=f"use:\n  - {use}\n")
    assert status == 2 and said in output and ".socratic-gate/policy.yaml:2:" in output


def test_the_manual_shows_a_real_run_and_every_key(run):
    page = (ROOT / "docs/testing.md").read_text(encoding="utf-8")
    _, policy, tests = re.findall(r"(?s)```yaml\n(.*?)```", page)
    status, output = run(tests, "--fail-under", "100", policy=policy)
    assert status == 0 and f"--fail-under 100\n{output}```" in page
    assert set(re.findall(r"`(\w+)`", page.partition("A test has")[2].partition("\n\n")[0])) == set(TEST)
