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
    ("files", "status", "said"),
    [
        ({POLICY: TEXT.replace("50", "72")}, 1, "loosens the rule short"),
        ({"style.sh": "exit 0\n"}, 1, "alters the rule styled"),
        ({POLICY: None}, 1, "removes the policy"),
        (
            {POLICY: TEXT + "waivers: [{rule: '*', reason: x, expires: 2099-01-01}]"},
            1,
            "adds a waiver of every rule until 2099",
        ),
        ({POLICY: TEXT.replace("50", "40")}, 0, "tightens the rule short"),
    ],
)
def test_ci_says_in_words_what_a_change_does_to_the_policy(ci, files, status, said):
    got, notes, summary = ci(files)
    section = summary.partition("## This change edits the policy")[2]
    assert got == status and said in notes and said in section and section.count("\n- ") == 1


def test_ci_is_silent_if_only_the_tests_of_the_policy_change(ci):
    status, notes, summary = ci({".socratic-gate/policy.test.yaml": "[]\n"})
    assert (status, notes) == (0, "") and "policy" not in summary


def test_restoring_a_broken_policy_weakens_nothing(ci, repo):
    repo.commit({POLICY: "rules: ["})
    status, notes, _ = ci({POLICY: TEXT})
    assert status == 0 and "edits the policy" not in notes


def test_no_gate_imports_the_proofs_without_need(repo):
    repo.commit({POLICY: TEXT})
    repo.install()
    repo.stage({"b": "b"})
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
        assert not any(name in done.stderr for name in ("tools.proof", "logic.diagram", "gate.weakening"))
