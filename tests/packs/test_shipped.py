"""Every pack passes its own tests, and its part of the manual is whole."""

import json
import re

import pytest
import yaml
from repos import ROOT

from socratic_gate.frontends.cli import main
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.packs import pack_names
from socratic_gate.policy.sources import TextSource

PAGE = (ROOT / "docs/packs.md").read_text(encoding="utf-8")
each_pack = pytest.mark.parametrize("pack", pack_names())
pytestmark = pytest.mark.usefixtures("one_reading_only")


def run_tests(capsys, *arguments):
    status = main(["test", "--format", "json", *arguments])
    printed = capsys.readouterr()
    assert status != 2, printed.err
    return json.loads(printed.out)


def source(pack):
    return yaml.safe_load((ROOT / f"socratic_gate/packs/{pack}.yaml").read_text(encoding="utf-8"))


@each_pack
def test_each_rule_is_seen_to_fail_and_to_pass(pack, capsys):
    result = run_tests(capsys, "--pack", pack)
    assert [test for test in result["tests"] if not test["ok"]] == []
    assert result["never_failed"] == result["never_passed"] == []


@each_pack
def test_each_rule_has_a_reason_and_advice(pack):
    assert all(rule["why"] and rule["fix"] for rule in source(pack)["rules"].values())


@each_pack
def test_the_page_has_every_rule_and_setting(pack):
    section = PAGE.partition(f"\n## {pack}\n")[2].partition("\n## ")[0]
    rules, settings = section.partition("<!-- end -->")[0].split("\nSettings:\n")
    loaded = load_policy(TextSource({"policy.yaml": f"use: [{pack}]"})).rules
    assert set(re.findall(rf"`({pack}\.\S+)`", rules)) == {rule.id for rule in loaded}
    shown = dict(re.findall(r"(?m)^- `(\w+)`: (.*)", settings))
    assert list(shown) == list(source(pack)["settings"])
    for name, setting in source(pack)["settings"].items():
        default = setting["default"]
        for item in default if isinstance(default, list | dict) else [default]:
            assert str(item).lower() in shown[name].lower(), name


def test_explain_shows_the_examples_of_a_pack(repo):
    repo.policy("use: [conventional-commits]")
    assert "fix: Close the file" in repo.gate("explain", "conventional-commits.subject-case").stdout


def test_all_packs_load_together():
    policy = load_policy(TextSource({"policy.json": json.dumps({"use": pack_names()})}))
    assert {rule.id.partition(".")[0] for rule in policy.rules} == set(pack_names())
