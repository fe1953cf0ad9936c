"""A short seeded run of scripts/model_check.py: on generated histories, each gate blocks what a plain model blocks."""

import json
from dataclasses import replace

import pytest
from in_process import json_from
from model_trials import Trials
from oracle.gate import Change, judge
from oracle.histories import History
from oracle.policies import POLICY_PATH, TEMPLATES, Policy, faults_of
from oracle.states import TYPE_PATHS, State, is_in

SEEDS = range(45, 69)
GATES = ["commit", "merge commit", "pre-push", "pre-receive", "ci --range", "ci pull_request", "push to the target"]
INSTALLED = ["installed commit hooks", "installed pre-push", "installed pre-receive"]
SHAPES = ["diverged", "several merge bases", "conflict", "rename", "deletion", "new policy on the target"]
SHAPES += ["target merged in", "side branch", "criss-cross", "octopus", "edit inside a merge"]
SHAPES += ["all in a folder", "several policies"]


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    trials = Trials(tmp_path_factory.mktemp("model"), keep=tmp_path_factory.mktemp("disagreements"))
    for seed in SEEDS:
        trials.run(seed, through_hooks=seed in SEEDS[11:13], both_caches=False)
    return trials


@pytest.mark.parametrize("gate", GATES + INSTALLED)
def test_the_gate_agrees_with_the_model(trials, gate):
    assert [str(each) for each in trials.disagreements if each.gate == gate] == []
    for cache in ("cold", "warm") if gate in GATES else ("warm",):
        assert trials.totals[f"checks: {gate}, {cache} cache"] > 0


def test_the_histories_are_varied(trials):
    totals = trials.totals
    assert 0.3 < totals["histories that broke a rule"] / len(SEEDS) < 0.7
    assert totals["histories that broke an untouched file"] / len(SEEDS) > 0.2
    assert [shape for shape in SHAPES if not totals[f"shape: {shape}"]] == []
    assert [way for way in ("old", "existing", "waived", "folded") if not totals[f"let through: {way}"]] == []
    checks = sum(count for name, count in totals.items() if name.startswith("checks: "))
    assert totals["checks that the model leaves partly open"] < 0.1 * checks


def test_the_models_rules_mean_what_their_policy_says(repo):
    """If this fails, the fault is in writing or evaluating a rule, and not in what a gate chooses to judge."""
    files, tried = {}, set()
    for seed in range(100, 112):
        history = History(seed, with_folders=False)
        repo.stage(dict.fromkeys(files.keys() - history.files(history.head)) | history.files(history.head))
        files = history.files(history.head)
        rules = [rule for rule in history.policy(history.head).rules if not rule.compares]
        at_fault = {
            (rule.id, path)
            for path, file in State(files).files.items()
            for rule in rules
            if is_in(path, TYPE_PATHS.get(rule.each, rule.place)) and faults_of(rule.faults, file)
        }
        explained = json_from(repo.path, "explain", "--all")[1]["rules"]
        assert {(each["rule"], each["path"]) for each in explained if each["outcome"] != "pass"} == at_fault, seed
        tried |= {rule.kind for rule in rules}
    assert tried >= {rule.kind for rule in TEMPLATES if not rule.compares}


@pytest.mark.parametrize(("number", "outcome"), [(1, "existing"), (3, "blocking")])
def test_an_old_unknown_is_new_once_it_is_about_another_value(repo, number, outcome):
    """Whether task 3 lies on a cycle was never asked before, and the malformed parent hides the answer."""
    rule = replace(next(each for each in TEMPLATES if each.id == "no-cycles"), allows_existing=True)
    fields = {"id": {"type": "integer"}, "parent": {"type": "integer"}}
    types = {"task": {"paths": TYPE_PATHS["task"], "id": "id", "fields": fields, "existing": "allow"}}
    text = json.dumps({"documents": types, "rules": {rule.id: {**rule.written, "existing": "allow"}}})
    before, after = (
        {"tasks/1.md": f"---\nid: {id_}\nparent: x\n---\n{body}\n"} for id_, body in [(1, "A"), (number, "B")]
    )
    repo.commit({POLICY_PATH: text, **before})
    repo.stage(after)
    [expected] = judge(Policy(text, [rule]), Change(before, after, {}), strictly=False)
    assert expected.outcome == outcome
    assert repo.check()["verdict"] == ("block" if outcome == "blocking" else "pass")
