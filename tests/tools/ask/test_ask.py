import os
import subprocess
import sys

import pytest

TRIED, TOLD, SAVED = (f'attested("{key}", "Was it {key}?")' for key in ("tried", "told", "saved"))


def scene(repo, condition, more=""):
    repo.policy(f"{more}rules:\n  careful:\n    why: It cannot be undone.\n    require: {condition}\n")
    repo.stage({"a.sql": "drop table a;\n"})


def at_a_terminal(repo, typed, *argv):
    ours, theirs = pytest.importorskip("pty").openpty()
    try:
        os.write(ours, typed.encode())
        argv = [sys.executable, "-P", "-m", "socratic_gate", *argv]
        return subprocess.run(argv, cwd=repo.path, stdin=theirs, capture_output=True, text=True, timeout=60)
    finally:
        os.close(ours)
        os.close(theirs)


def test_a_terminal_is_asked_and_the_trailers_open_the_hooks(repo, tmp_path):
    scene(repo, f"{TRIED} and {TOLD}")
    repo.install()
    message = tmp_path / "message"
    message.write_text("Drop a\n")
    blocked = repo.run("git", "commit", "-F", message)
    assert blocked.returncode == 1 and "socratic-gate ask" in " ".join(blocked.output.split())
    done = at_a_terminal(repo, "1\nYes.\n", "ask", "--message-file", str(message))
    assert done.returncode == 0 and "Was it tried?" in done.stdout and "1. yes   2. no   3. cannot say" in done.stdout
    assert message.read_text() == "Drop a\n\nGate-Attest: tried=yes\nGate-Attest: told=yes\n"
    repo.git("commit", "-F", message)
    assert repo.report("--range", "HEAD^..HEAD")["verdict"] == "pass"


@pytest.mark.parametrize("typed", ["probably, yes\n", "3\n", "\n", "\x04"])
def test_a_vague_answer_settles_nothing(repo, typed):
    scene(repo, TRIED)
    done = at_a_terminal(repo, typed, "ask")
    assert done.returncode == 1 and "Gate-Attest" not in done.stdout and "remaining: " in done.stdout


def test_a_hook_at_a_terminal_does_not_wait(repo, tmp_path):
    scene(repo, TRIED)
    (tmp_path / "message").write_text("Drop a\n")
    assert at_a_terminal(repo, "", "hook", "commit-msg", str(tmp_path / "message")).returncode == 1


def test_a_pipe_is_never_taken_for_a_person(repo, call):
    scene(repo, TRIED)
    done = call(repo, "ask")
    assert done.returncode == 1 and "--answer tried=yes" in done.words and "Gate-Attest" not in done.words


@pytest.mark.parametrize(
    ("answer", "status", "trailers"),
    [("TRIED=yes", 0, ["Gate-Attest: tried=yes"]), ("tried=no", 1, ["Gate-Attest: tried=no"]), ("tried=maybe", 1, [])],
)
def test_answers_on_the_command_line(repo, call, answer, status, trailers):
    scene(repo, TRIED)
    done = call(repo, "ask", "--format", "json", "--answer", answer)
    assert (done.returncode, done.report["trailers"]) == (status, trailers)


def test_a_given_answer_spares_the_questions_that_it_makes_moot(repo, call):
    scene(repo, f"{TRIED} or {TOLD}")
    done = call(repo, "ask", "--format", "json", "--answer", "told=yes")
    assert (done.returncode, done.report["questions"], done.report["halt"]) == (0, [], "threshold")


def test_a_given_answer_that_lowers_confidence_leads_to_more_questions(repo, call):
    scene(repo, f"{TRIED} and {TOLD} and {SAVED}")
    done = call(repo, "ask", "--format", "json", "--answer", "told=yes")
    assert [each["key"] for each in done.report["questions"]] == ["tried", "saved"]


def test_a_confident_guess_opens_nothing(repo, call):
    scene(repo, f"{TRIED} or {TOLD} or {SAVED}")
    done = call(repo, "ask", "--format", "json")
    assert (done.returncode, done.report["best_guess"], done.report["confidence"]) == (1, "pass", 0.875)
    assert [each["question"] for each in done.report["remaining"]] == ["Was it tried?", "Was it told?", "Was it saved?"]


def test_what_no_person_can_attest_is_named_as_remaining(repo, call):
    scene(repo, f'{TRIED} and canon("services").up == true', "canon: {prod: {file: none.json}}\n")
    done = call(repo, "ask", "--format", "json", "--answer", "tried=yes")
    assert (done.returncode, done.report["halt"]) == (1, "no_question")
    assert ["none.json" in each["reason"] for each in done.report["remaining"]] == [True]


def test_the_message_keeps_its_bytes_and_loses_only_a_vague_trailer(repo, call, tmp_path):
    scene(repo, TRIED)
    message = tmp_path / "message"
    message.write_bytes(b"Caf\xe9\n\nOne\n---\nTwo\n\nSee: 12\nGate-Attest: Tried=maybe\n\n# a comment\n")
    assert call(repo, "ask", "--answer", "tried=yes", "--message-file", message).returncode == 0
    assert message.read_bytes() == b"Caf\xe9\n\nOne\n---\nTwo\n\nSee: 12\nGate-Attest: tried=yes\n\n# a comment\n"
    assert call(repo, "check", "--message-file", message).returncode == 0


@pytest.mark.parametrize(
    ("values", "outcomes"),
    [(["tried=yes"], []), (["Tried = YES"], []), (["tried=no"], ["fail"]), (["tried=yes", "tried=no"], ["unknown"])],
)
def test_attestations(repo, call, tmp_path, values, outcomes):
    scene(repo, TRIED)
    (tmp_path / "message").write_text("Drop a\n\n" + "".join(f"Gate-Attest: {value}\n" for value in values))
    done = call(repo, "check", "--format", "json", "--message-file", tmp_path / "message")
    assert [each["outcome"] for each in done.report["findings"]] == outcomes


@pytest.mark.parametrize(
    ("argv", "said"),
    [
        (["--answer", "tride=yes"], 'did you mean "tried"'),
        (["--answer", "yes"], "KEY=yes"),
        (["--max-questions", "4"], "1 to 3"),
        (["--threshold", "nan"], "0 to 1"),
        (["--message-file", "none"], "cannot read the message file"),
    ],
)
def test_bad_input(repo, call, argv, said):
    scene(repo, TRIED)
    done = call(repo, "ask", *argv)
    assert done.returncode == 2 and said in done.words


@pytest.mark.parametrize("condition", ['not changed("*.sql")', TRIED])
def test_a_rule_that_is_only_advice_here_does_not_block(repo, condition):
    scene(repo, f'{condition}\n    advise_when: changed("a.sql")')
    assert repo.report()["verdict"] == "pass"
    done = repo.gate("ask")
    assert done.returncode == 0 and "the change passes" in done.stdout
