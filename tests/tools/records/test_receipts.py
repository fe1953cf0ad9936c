import json

import pytest

from socratic_gate import __version__
from socratic_gate.gate.results import digest

NOTES = "--ref=socratic-gate"
POLICY = """
    canon: {prod: {file: state.json}}
    rules:
      up: {why: No deploy in an outage., when: changed("deploy/**"), require: 'canon("services", name="api").up'}
      no-drafts: {forbid: changed("draft/**")}
    waivers: [{rule: no-drafts, reason: A trial., expires: 2026-06-30}]
"""


def state(up):
    return {"state.json": json.dumps({"services": [{"name": "api", "up": up}]})}


@pytest.fixture
def recorded(repo):
    repo.policy(POLICY, {".gitignore": "state.json\n", **state(True)})
    repo.commit({"deploy/a": "1", "draft/a": "1"})
    assert repo.gate("record", "--receipt", "--now", "2026-06-01").returncode == 0
    return repo


def rewrite(repo, edit, resealed=False):
    receipt = json.loads(repo.git("notes", NOTES, "show"))
    edit(receipt)
    if resealed:
        receipt["digest"] = digest({key: value for key, value in receipt.items() if key != "digest"})
    repo.git("notes", NOTES, "add", "-f", "-m", json.dumps(receipt))
    return repo.gate("verify")


def test_a_receipt_holds_after_canon_has_moved_on_and_the_waiver_has_expired(recorded):
    recorded.write(state(False))
    assert recorded.check(range="HEAD^..HEAD")["verdict"] == "block"
    done = recorded.gate("verify", "--format", "json")
    (row,) = json.loads(done.stdout)["receipts"]
    assert (done.returncode, row["verified"], row["verdict"]) == (0, True, "pass")
    assert "A trial." in row["waivers"][0]["excuse"] and '"up": true' in json.dumps(row["evidence"])
    step = json.loads(recorded.git("notes", NOTES, "show"))["steps"][0]
    assert (step["operator"], step["conclusion"]["rule"], len(step["premises"])) == ("deductive", "up", 2)


@pytest.mark.parametrize("resealed", [False, True])
@pytest.mark.parametrize(
    "edit",
    [
        lambda receipt: receipt.update(verdict="block"),
        lambda receipt: receipt.update(waivers=[]),
        lambda receipt: receipt.update(evidence={}),
        lambda receipt: receipt.update(at="2026-07-01T00:00:00+00:00"),
        lambda receipt: receipt["policy"].update(hash="0"),
        lambda receipt: receipt["steps"].pop(),
        lambda receipt: receipt.pop("branch"),
    ],
)
def test_an_altered_receipt_fails(recorded, edit, resealed):
    done = rewrite(recorded, edit, resealed)
    assert done.returncode == 1 and "FAILED" in done.stdout


def test_a_receipt_copied_to_another_commit_fails(recorded):
    recorded.commit({"deploy/a": "2"})
    recorded.git("notes", NOTES, "copy", "HEAD^", "HEAD")
    done = recorded.gate("verify", "HEAD")
    assert done.returncode == 1 and "another commit" in done.stdout
    assert recorded.gate("verify", "HEAD^").returncode == 0


def test_tracked_canon_cannot_be_misreported(repo):
    repo.policy(POLICY, state(False))
    repo.commit({"deploy/a": "1"})
    repo.gate("record", "--receipt")
    assert repo.gate("verify").returncode == 0

    def all_was_well(receipt):
        receipt.update(json.loads(json.dumps(receipt).replace("false", "true")), verdict="pass")

    assert rewrite(repo, all_was_well, resealed=True).returncode == 1


def test_a_newer_receipt_a_second_one_and_none(recorded):
    assert "--force" in recorded.gate("record", "--receipt").stderr
    assert recorded.gate("verify", "--require").returncode == 1
    assert recorded.gate("verify", "HEAD^").returncode == 2
    done = rewrite(recorded, lambda receipt: receipt.update(version=2))
    assert done.returncode == 2 and "newer socratic-gate" in done.stderr


def as_made_by(program, repo, edit, resealed=True):
    """The JSON row and the text of `verify`, once the receipt names this release."""
    done = rewrite(repo, lambda receipt: (edit(receipt), receipt.update(program=program)), resealed)
    (row,) = json.loads(repo.gate("verify", "--format", "json").stdout)["receipts"]
    assert row["verified"] == (done.returncode == 0)
    return row, done.stdout


def invent(receipt):
    receipt["policy"]["hash"] = "invented"
    receipt["waivers"] = [{"rule": "up", "path": None, "excuse": "invented"}]
    receipt["evidence"]['["command", "invented"]'] = {"answer": [True, {}]}
    receipt["steps"] = []


def test_naming_an_older_release_gets_no_claim_shown(recorded):
    (honest,) = json.loads(recorded.gate("verify", "--format", "json").stdout)["receipts"]
    assert (honest["program"], honest["unconfirmed"]) == (__version__, [])
    row, text = as_made_by("0.1.0", recorded, invent)
    assert row == {**honest, "program": "0.1.0", "unconfirmed": ["policy", "evidence", "waivers", "steps"]}
    assert "invented" not in text and "A trial." in text and "not confirmed: its policy hash, evidence" in text


@pytest.mark.parametrize(
    ("program", "edit", "resealed", "problem"),
    [
        ("0.1.0", lambda receipt: None, False, "altered"),
        ("0.1.0", lambda receipt: receipt.update(commit="0" * 40), True, "another commit"),
        ("0.1.0", lambda receipt: receipt.update(verdict="block"), True, "its verdict"),
        ("0.1.0", lambda receipt: receipt["policy"].update(source="0" * 40), True, "its policy"),
        ("0.1.0", lambda receipt: receipt.update(verdict="block", evidence={}), True, "lacks outside evidence"),
        ("0.1.0, and signed", lambda receipt: None, True, "not a receipt"),
        ("99.0.0", invent, True, "its policy"),
        ("99.0.0", lambda receipt: receipt["steps"].pop(), True, "its steps"),
    ],
)
def test_naming_another_release_does_not_excuse(recorded, program, edit, resealed, problem):
    row, _ = as_made_by(program, recorded, edit, resealed)
    assert problem in row["problem"] and row["verdict"] is None


def test_a_newer_release_may_word_a_waiver_otherwise(recorded):
    row, text = as_made_by("99.0.0", recorded, lambda receipt: receipt["waivers"][0].update(excuse="invented"))
    assert row["unconfirmed"] == ["waivers"] and "A trial." in text and "invented" not in f"{row}{text}"


def test_an_older_block_stands_without_evidence_that_it_does_not_need(recorded):
    recorded.gate("record", "--receipt", "--force", "--now", "2026-07-01")
    row, _ = as_made_by("0.1.0", recorded, lambda receipt: receipt.update(evidence={}))
    assert (row["verdict"], row["unconfirmed"]) == ("block", ["evidence", "steps"])


def test_missing_evidence_does_not_confirm_a_pass_that_it_could_have_blocked(repo):
    repo.policy(POLICY.replace("up: {", "up: {on_unknown: advise, "), {".gitignore": "state.json\n", **state(False)})
    repo.commit({"deploy/a": "1"})
    assert "(block)" in repo.gate("record", "--receipt").stdout
    row, _ = as_made_by("0.1.0", repo, lambda receipt: receipt.update(verdict="pass", evidence={}))
    assert "lacks outside evidence" in row["problem"]
