"""What a command says must leave its reader with something to do."""

import pytest
from repos import POLICY

from socratic_gate.errors import nearest

THREE = """rules: {r: {require: 'attested("a", "A?") and attested("b", "B?") and attested("c", "C?")'}}"""
STEP = "{id: %s, premises: [load.md], conclusion: %s, operator: inductive, confidence: 0.8, justification: %s}\n"


def asked(done):
    return [question["key"] for question in done.report["questions"]]


def test_ask_puts_every_open_question_unless_given_a_threshold(repo, call):
    repo.policy(THREE)
    repo.stage({"a": "a"})
    assert asked(call(repo, "ask", "--format", "json")) == ["a", "b", "c"]
    assert asked(call(repo, "ask", "--format", "json", "--threshold", "0.8")) == []


def test_ask_reads_the_message_of_the_blocked_commit(repo, call):
    repo.policy(THREE)
    repo.install()
    assert repo.try_commit({"a": "a"}, "Add a\n\nGate-Attest: b=yes").returncode
    assert asked(call(repo, "ask", "--format", "json")) == ["a", "c"]


def test_why_gives_the_steps_that_conclude_a_file(repo, call):
    steps = {"inferences/a.yaml": STEP % ("a", "cache.md", "Peaks"), "inferences/b.yaml": STEP % ("b", "b.md", "Cost")}
    repo.policy("use: [inference]", {"load.md": "a", "cache.md": "a", "b.md": "a", **steps})
    said = call(repo, "why", "cache.md").words
    assert "Peaks" in said and "load.md" in said and "Cost" not in said
    assert call(repo, "why", "load.md", "--format", "json").report["steps"] == []
    assert call(repo, "why", "missing.md").returncode == 2


def test_verify_names_the_commit_that_has_no_receipt(repo, call):
    repo.policy("use: [hygiene]")
    done = call(repo, "verify", "--require")
    assert done.returncode == 1 and f"{repo.git('rev-parse', 'HEAD')[:10]} has no receipt" in done.words


def test_diff_gives_a_removed_pack_one_line(repo, call):
    repo.policy("use: [hygiene, conventional-commits]")
    repo.stage({POLICY: "version: 1\nuse: [hygiene]\n"})
    done = call(repo, "diff", "HEAD")
    assert done.returncode == 1 and sum("conventional-commits" in line for line in done.output.splitlines()) == 1


@pytest.mark.parametrize(
    ("given", "meant"),
    [("acepted", "accepted"), ("Drfat", "draft"), ("excepted", "accepted"), ("rejected", None), ("v2", None)],
)
def test_did_you_mean_is_a_near_miss_or_absent(given, meant):
    said = nearest(given, ["accepted", "draft", "v1"])
    assert said == f'did you mean "{meant}"?' if meant else "did you mean" not in said
