"""Every recipe loads, passes its own tests and lint, and shows its rule both failing and passing."""

import json
import re

import pytest
import yaml
from repos import POLICY, ROOT

from socratic_gate.frontends.cli import main
from tests import gallery

PAGE = ROOT / "docs" / "recipes.md"
TEXT = PAGE.read_text(encoding="utf-8")
RECIPES = dict(section.split("\n", 1) for section in TEXT.split("\n### ")[1:])


def test_there_are_twenty_recipes_or_more():
    assert len(RECIPES) >= 20


@pytest.mark.usefixtures("one_reading_only")
@pytest.mark.parametrize("title", RECIPES)
def test_recipe(repo, title, monkeypatch, capsys):
    policy, *tests = re.findall(r"^```yaml\n(.*?)^```", RECIPES[title], re.MULTILINE | re.DOTALL)
    # Lint warns of a glob that matches nothing, so the repository holds the files that the tests name.
    files = {".allowed-signers": ""}
    for case in [*yaml.safe_load("".join(tests) or "[]"), *gallery.examples_in(policy)]:
        files |= case.get("before", {}) | case.get("after", {})
    repo.stage({**files, POLICY: policy, **dict(zip([".socratic-gate/policy.test.yaml"], tests, strict=False))})
    monkeypatch.chdir(repo.path)

    assert main(["test", "--format", "json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["passed"] >= 2
    assert set(yaml.safe_load(policy)["rules"]).isdisjoint(result["never_failed"] + result["never_passed"])

    assert main(["lint"]) == 0


def test_the_links_lead_to_files():
    paths = re.findall(r"\]\(([^)#]+)", re.sub(r"```.*?```", "", TEXT, flags=re.DOTALL))
    assert paths
    assert [path for path in paths if not (PAGE.parent / path).exists()] == []
