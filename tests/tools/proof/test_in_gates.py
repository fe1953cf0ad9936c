import json

import pytest
from repos import POLICY

from socratic_gate.frontends.cli import main

TEXT = """version: 1
commands: {style: {run: [sh, style.sh]}}
rules:
  short: {require: len(commit.subject) <= 50}
  styled: {when: changed("src/**"), require: command("style")}
"""
TRACED = {"PYTHONPROFILEIMPORTTIME": "1"}


@pytest.fixture
def ci(repo, tmp_path, monkeypatch, capsys):
    """Commits files, and gives the status, notes and summary of `ci` on that commit."""
    repo.commit({POLICY: TEXT, "style.sh": "exit 1\n"})
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))

    def run(files):
        repo.commit(files)
        status = main(["ci", "--range", "HEAD^..HEAD", "--format", "json"])
        return status, " ".join(json.loads(capsys.readouterr().out)["notes"]), (tmp_path / "summary").read_text()

    return run


@pytest.mark.parametrize(
    ("files", "rule"),
    [({POLICY: TEXT.replace("50", "72")}, "short"), ({"style.sh": "exit 0\n"}, "styled"), ({POLICY: None}, "short")],
)
def test_ci_reports_a_weakening_and_keeps_its_verdict(ci, files, rule):
    status, notes, summary = ci(files)
    assert status == 0 and f"this change weakens the policy ({rule}" in notes
    assert "## This change edits the policy" in summary and f"** {rule}" in summary


def test_ci_is_silent_if_only_the_tests_of_the_policy_change(ci):
    status, notes, summary = ci({".socratic-gate/policy.test.yaml": "[]\n"})
    assert (status, notes) == (0, "") and "policy" not in summary


def test_a_failure_to_compare_leaves_the_verdict(ci, repo):
    repo.commit({POLICY: "rules: ["})
    status, notes, _ = ci({POLICY: TEXT})
    assert status == 0 and "could not be compared" in notes


def test_no_gate_imports_the_proofs_without_need(repo):
    repo.commit({POLICY: TEXT})
    repo.install()
    repo.stage({POLICY: TEXT.replace("50", "72")})
    repo.write({".git/message": "x" * 80})
    runs = [
        repo.gate("check", "--message-file", ".git/message", env=TRACED),
        repo.gate("hook", "pre-commit", env=TRACED),
        repo.gate("hook", "commit-msg", ".git/message", env=TRACED),
    ]
    repo.commit({POLICY: TEXT, "a": "a"})
    runs.append(repo.gate("ci", "--range", "HEAD^..HEAD", env=TRACED))
    for done in runs:
        assert "socratic_gate.gate.runs" in done.stderr
        assert not any(name in done.stderr for name in ("tools.proof", "logic.diagram"))
