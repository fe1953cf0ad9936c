import pytest
from proof_cases import side

from socratic_gate.tools.proof.invariants import prove_invariants

CHAIN = """
rules:
  reviewed: {when: changed("db/**"), require: has(trailers("Reviewed-by"))}
  signed: {when: has(trailers("Reviewed-by")), require: commit.signed}
  short: {require: len(commit.subject) < 50}
invariants:
  signed: {when: changed("db/schema/**"), require: commit.signed}
"""
ADR = """
documents:
  adr:
    paths: docs/*.md
    fields: {status: {required: true, one_of: [proposed, accepted, rejected, superseded]}}
    lifecycle: {field: status, start: [proposed], moves: {proposed: [accepted, rejected], accepted: [superseded]}}
invariants:
  claim:
"""


def proof(text):
    return prove_invariants(side(text).policy)[0]


def test_a_proof_names_only_the_rules_that_it_needs():
    result = proof(CHAIN)
    assert (result["outcome"], result["premises"], result["assumes"]) == ("proved", ["reviewed", "signed"], None)


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        (CHAIN + "severity: {signed: confirm}", "a Gate-Waive trailer names signed"),
        (
            CHAIN + "waivers: [{rule: signed, reason: No keys., expires: 2030-01-01}]",
            "today is no later than 2030-01-01",
        ),
        (CHAIN + "severity: {signed: advise}", "commit.signed"),
        (CHAIN.replace("signed: {when: has", "signed: {on_unknown: advise, when: has"), "commit.signed"),
    ],
)
def test_every_way_past_a_rule_is_a_hole(text, fact):
    assert fact in proof(text)["counterexample"]["facts"]


@pytest.mark.parametrize(
    ("when", "require", "merge", "outcome"),
    [
        ('old.status == "rejected"', 'doc.status == "rejected"', "merge", "proved"),
        ('old.status == "proposed"', 'doc.status != "superseded"', "merge", "counterexample"),
        ('old.status == "proposed"', 'doc.status != "superseded"', "squash", "proved"),
        ('file.status == "added"', 'doc.status == "proposed"', "merge", "counterexample"),
        ('file.status == "added"', 'doc.status == "proposed"', "squash", "proved"),
        ("true", 'doc.status != "draft"', "merge", "proved"),
    ],
)
def test_lifecycles(when, require, merge, outcome):
    result = proof(f"{ADR}    when: {when}\n    require: {require}\nmerge: {merge}")
    assert result["outcome"] == outcome
    assert bool(result["assumes"]) == (outcome == "proved" and "old" in when)


def test_the_command(repo):
    repo.policy(CHAIN)
    done = repo.gate("prove")
    assert (done.returncode, done.stdout) == (0, "proved signed (each commit): from reviewed, signed\n")
    repo.policy(CHAIN + "severity: {reviewed: off}")
    done = repo.gate("prove")
    assert done.returncode == 1 and "commit.signed is false" in done.stdout
