"""Every pack passes its own tests, and its page is true."""

import json
import re

import pytest
import yaml
from repos import ROOT

from socratic_gate.frontends.cli import main
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.packs import pack_names
from socratic_gate.policy.sources import TextSource

each_pack = pytest.mark.parametrize("pack", pack_names())
pytestmark = pytest.mark.usefixtures("one_reading_only")


def run_tests(capsys, *arguments):
    status = main(["test", "--format", "json", *arguments])
    printed = capsys.readouterr()
    assert status != 2, printed.err
    return json.loads(printed.out)


def source(pack):
    return yaml.safe_load((ROOT / f"socratic_gate/packs/{pack}.yaml").read_text(encoding="utf-8"))


def page(pack):
    return (ROOT / f"docs/packs/{pack}.md").read_text(encoding="utf-8")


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
    rules = [rule.id for rule in load_policy(TextSource({"policy.yaml": f"use: [{pack}]"})).rules]
    assert re.findall(r"(?m)^### `(.+)`$", page(pack)) == rules
    assert re.findall(r"(?m)^\| `(\w+)` \|", page(pack)) == list(source(pack)["settings"])
    assert f"({pack}.md)" in page("README")
    for name, default in re.findall(r"(?m)^\| `(\w+)` \| .* \| `(.*)` \|$", page(pack)):
        assert yaml.safe_load(default) == source(pack)["settings"][name]["default"], name


@each_pack
def test_the_examples_on_the_page_give_the_findings_shown(pack, tmp_path, capsys):
    examples = re.findall(r"(?s)### `(.+?)`\n.*?```yaml\n(.*?)```\n\n```text\n(.*?)\n```", page(pack))
    assert len(examples) == page(pack).count("### ")
    path = tmp_path / "page.test.yaml"
    path.write_text("".join(tests for _, tests, _ in examples), encoding="utf-8")
    result = run_tests(capsys, "--pack", pack, str(path))
    assert (result["failed"], result["coverage"]) == (0, 100)
    for (rule, _, shown), failing in zip(examples, result["tests"][::2], strict=True):
        assert shown in ["{severity}[{rule}]: {message}".format(**finding) for finding in failing["findings"]], rule


def test_all_packs_load_together():
    policy = load_policy(TextSource({"policy.json": json.dumps({"use": pack_names()})}))
    assert {rule.id.partition(".")[0] for rule in policy.rules} == set(pack_names())
