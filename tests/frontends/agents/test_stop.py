"""The stop, as a rehearsal of CI."""

import json

import pytest
from repos import POLICY

PAIRED = """
rules:
  paired: {each: branch, when: 'changed("src/**")', require: 'changed("tests/**")'}
"""
GUARD = """
rules:
  hands-off: {paths: "tests/**", when: gate == "write", forbid: file.status == "deleted" or file.removed_lines}
  no-todo: {paths: "src/**", forbid: 'matches(file.text, "TODO")'}
"""
TOKEN = "AKIA" + "Q7ZT4MWB2XKD5RJN"


def start(agent, **fields):
    agent.send("claude", {"hook_event_name": "SessionStart", "cwd": str(agent.repo.path), **fields})


def sent_back(agent, *options, **fields):
    answer = agent.send("claude", {"hook_event_name": "Stop", "cwd": str(agent.repo.path), **fields}, *options) or {}
    assert "could not check" not in str(answer)
    return answer.get("reason", "")


def on_branch(agent, policy, files=None):
    agent.repo.policy(policy, {"tests/a.py": "one\ntwo\n", **(files or {})})
    agent.repo.git("switch", "-qc", "work")
    return agent.repo


def with_tests(agent, line, more=""):
    command = json.dumps({"run": ["sh", "-c", line]})
    rules = f"""commands: {{tests: {command}}}\nrules:\n  tested: {{each: branch, require: 'command("tests")'}}\n"""
    repo = on_branch(agent, rules + more)
    assert repo.gate("trust").returncode == 0
    return repo


def test_a_branch_rule_is_due_whether_or_not_the_work_is_committed(agent):
    repo = on_branch(agent, PAIRED)
    assert not sent_back(agent)
    repo.write({"src/a.py": "x = 2\n"})
    assert "block[paired]" in sent_back(agent)
    repo.commit()
    assert "block[paired]" in sent_back(agent)
    repo.write({"tests/b.py": ""})
    assert not sent_back(agent)


def test_only_a_pull_request_and_a_message_that_is_not_written_wait(agent):
    repo = on_branch(
        agent,
        """
        rules:
          short: {require: len(commit.subject) < 10}
          approved: {each: branch, require: len(pr.approvers) > 0}
          careful: {paths: "db/**", severity: confirm, forbid: file.status == "added"}
        """,
    )
    repo.write({"src/a.py": ""})
    assert not sent_back(agent)
    repo.commit(message="far too long a subject")
    assert "block[short]" in sent_back(agent)
    repo.git("commit", "-q", "--amend", "-m", "short")
    repo.write({"db/1.sql": ""})
    assert "confirm[careful]" in sent_back(agent)
    repo.commit(message="db\n\nGate-Waive: careful it is agreed")
    repo.write({"notes.txt": ""})
    assert not sent_back(agent)


def test_a_secret_that_a_later_commit_deletes_is_still_found(agent):
    repo = on_branch(agent, "use: [secrets]\n")
    repo.commit({"key.txt": TOKEN})
    repo.write({"key.txt": None})
    assert "git rebase -i" in (reason := sent_back(agent)) and TOKEN not in reason


def test_the_branch_is_judged_as_it_would_land(agent):
    repo = agent.repo
    repo.commit({"docs/3.md": agent.record(3)})
    repo.git("switch", "-qc", "work", "HEAD^")
    assert not sent_back(agent)
    repo.write({"docs/three.md": agent.record(3)})
    assert "block[adr.unique]" in sent_back(agent)
    repo.write({"docs/three.md": agent.record(4)})
    assert not sent_back(agent)


@pytest.mark.parametrize("edited", ["version: 1\nrules: {}\n", None], ids=["emptied", "removed"])
@pytest.mark.parametrize("branch", ["main", "work"])
def test_a_committed_edit_to_the_policy_changes_nothing(agent, edited, branch):
    repo = on_branch(agent, GUARD)
    repo.git("switch", "-q", branch)
    start(agent)
    repo.commit({POLICY: edited, "src/a.py": "TODO", "tests/a.py": None})
    reason = sent_back(agent)
    assert all(f"[{rule}]" in reason for rule in ("no-todo", "hands-off", "policy.weakened")), reason


def test_a_rule_that_the_branch_adds_judges_what_is_yet_to_be_committed(agent):
    repo = on_branch(agent, "rules: {}\n", {"src/old.py": "TODO"})
    repo.policy(GUARD)
    repo.write({"src/a.py": "TODO", "tests/a.py": None})
    assert "[no-todo] src/a.py" in (reason := sent_back(agent)) and "[hands-off]" in reason and "old.py" not in reason


def test_rules_for_agents_see_what_has_changed_since_the_start(agent):
    repo = on_branch(agent, GUARD, {"tests/b.py": "b\n"})
    repo.commit({"tests/b.py": None, "tests/c.py": "c\n"})
    repo.write({"tests/a.py": "one\n"})
    start(agent, session_id="s")
    repo.commit({"tests/a.py": "one\nthree\n"})
    assert not sent_back(agent, session_id="s")
    assert "[hands-off] tests/b.py" in sent_back(agent, session_id="unknown")
    repo.commit({"tests/c.py": None})
    start(agent, session_id="s", source="compact")
    assert "[hands-off] tests/c.py" in (reason := sent_back(agent, session_id="s")) and "b.py" not in reason


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_what_comes_from_the_target_is_not_the_agents_work(agent, how):
    repo = on_branch(agent, GUARD)
    repo.commit({"notes.txt": "ours"})
    start(agent)
    repo.git("switch", "-q", "main")
    repo.commit({"tests/a.py": None})
    repo.git("switch", "-q", "work")
    repo.git(how, "-q", "main")
    assert not sent_back(agent)


def test_an_agent_that_has_changed_nothing_hears_nothing(agent):
    repo = on_branch(agent, GUARD)
    repo.commit({"src/a.py": "TODO"})
    repo.write({"src/b.py": "TODO"})
    start(agent)
    assert agent.stop("claude") is None
    repo.write({"notes.txt": "more"})
    assert "src/a.py" in sent_back(agent)


def test_it_goes_back_while_the_findings_change_and_three_times_at_most(agent):
    answers = []
    for number in range(5):
        agent.repo.write({f"src/{number}.py": "TODO"})
        answers.append(agent.stop("claude", stop_hook_active=number > 0))
    assert [answer.get("decision") for answer in answers] == ["block"] * 3 + [None] * 2
    assert "block[no-todo] src/3.py" in answers[3]["systemMessage"]
    assert sent_back(agent, stop_hook_active=False)


def test_it_goes_back_if_another_hook_kept_it_working(agent):
    assert not sent_back(agent)
    agent.repo.write({"src/a.py": "TODO"})
    assert sent_back(agent, stop_hook_active=True)


@pytest.mark.parametrize("damage", ["", "[]", '{"version": 2, "times": 0}', '{"version": 1, "files": 3, "times": "x"}'])
def test_damaged_notes_judge_the_whole_branch_and_never_loop(agent, damage):
    repo = on_branch(agent, GUARD)
    repo.commit({"tests/a.py": None})
    start(agent)
    answers = []
    for number in range(2):
        notes = list((repo.path / ".git/socratic-gate/sessions").iterdir())
        assert len(notes) == 2
        for note in notes:
            note.write_text(damage)
        answers.append(agent.stop("claude", stop_hook_active=number > 0))
        repo.write({"src/a.py": "TODO"})
    assert "[hands-off]" in answers[0]["reason"]
    assert list(answers[1]) == ["systemMessage"]


def test_nothing_that_is_kept_holds_a_secret(agent):
    repo = with_tests(agent, "cat notes.txt; echo failed; exit 1")
    repo.write({"notes.txt": f"{TOKEN}\n", ".env": "PASSWORD=hunter2\n"})
    start(agent)
    repo.write({"src/a.py": ""})
    assert "[tested]" in (reason := sent_back(agent)) and TOKEN not in reason
    kept = [file.read_text() for file in (repo.path / ".git/socratic-gate").rglob("*") if file.is_file()]
    kept.append(repo.run("git", "cat-file", "--batch-all-objects", "--batch").stdout)
    assert not any(secret in text for text in kept for secret in (TOKEN, "hunter2"))


def test_the_tests_run_once_for_the_same_files_and_their_end_is_shown(agent, tmp_path):
    runs = tmp_path / "runs"
    repo = with_tests(agent, f"echo >> {runs}; seq 100; cat src/*; echo in 0.$$s; ! grep -q bad src/*")
    repo.write({"src/a.py": "bad one\n"})
    assert "  | 100\n  | bad one\n" in (reason := sent_back(agent)) and "| 50\n" not in reason
    repo.commit()
    assert "[tested]" in agent.stop("claude", stop_hook_active=True)["systemMessage"]
    assert runs.read_text() == "\n"
    repo.write({"src/a.py": "bad two\n"})
    assert sent_back(agent, stop_hook_active=True)
    repo.write({"notes.txt": "It fails as it did."})
    assert not sent_back(agent, stop_hook_active=True)
    repo.write({"src/a.py": "good\n"})
    assert agent.stop("claude", stop_hook_active=True) is None


def test_tests_may_make_repositories_of_their_own(agent, tmp_path):
    line = f'cd {tmp_path}; git init -q other; cd other; test -z "$(git ls-files)" || exit 3'
    repo = with_tests(agent, line + "; echo a; echo b >&2; exit 2")
    repo.write({"src/a.py": ""})
    assert "exited with 2" in (reason := sent_back(agent)) and "  | a\n  | b\n" in reason


def test_a_command_that_runs_out_of_time_is_unknown_beside_the_other_findings(agent):
    repo = with_tests(agent, "sleep 60", PAIRED.partition("rules:\n")[2])
    repo.write({"src/a.py": ""})
    reason = sent_back(agent, "--timeout", "4")
    assert "the command tests ran out of time" in reason and "block[paired]" in reason


def test_a_repository_with_no_commit(agent, tmp_path):
    repo = agent.repo = type(agent.repo).init(tmp_path / "young")
    repo.write({POLICY: "version: 1" + GUARD})
    start(agent)
    assert not sent_back(agent)
    repo.write({"src/a.py": "TODO"})
    assert "[no-todo]" in sent_back(agent)
    repo.commit()
    assert "[no-todo]" in sent_back(agent)
