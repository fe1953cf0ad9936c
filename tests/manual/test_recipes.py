"""Every recipe loads, passes its own tests and lint, and shows its rule both failing and passing."""

import json

import pytest
import yaml
from repos import POLICY

from socratic_gate.frontends.cli import main
from tests import gallery
from tests.recipes import FIXTURES, RECIPES


def test_there_are_forty_recipes_or_more_and_no_fixture_is_left_over():
    assert len(RECIPES) >= 40 and list(FIXTURES) == list(RECIPES)


@pytest.mark.usefixtures("one_reading_only")
@pytest.mark.parametrize("title", RECIPES)
def test_recipe(repo, title, monkeypatch, capsys):
    policy, tests = RECIPES[title]
    # Lint warns of a glob that matches nothing, so the repository holds the files that the tests name.
    files = {".allowed-signers": ""}
    for case in [*yaml.safe_load(tests or "[]"), *gallery.examples_in(policy)]:
        files |= case.get("before", {}) | case.get("after", {})
    repo.stage({**files, POLICY: policy, **({".socratic-gate/policy.test.yaml": tests} if tests else {})})
    monkeypatch.chdir(repo.path)

    assert main(["test", "--format", "json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["passed"] >= 2
    assert set(yaml.safe_load(policy)["rules"]).isdisjoint(result["never_failed"] + result["never_passed"])

    assert main(["lint"]) == 0
