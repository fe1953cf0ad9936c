"""Where the rule is what needs mending, the fix says how, and asks for no edit that cannot help."""

import json
import re

import pytest
from repos import POLICY

RISES = {"require": "version(file.data.v) > version(file.old_data.v)"}
KEEPS = {"for": {"k": "key_paths(file.old_data)"}, "require": "k in key_paths(file.data)"}
SCALED = {"for": {"d": "file.docs"}, "when": 'd.kind == "Deployment"', "require": "d.spec.replicas >= 2"}
LOCKED = {"when": "file.data.needs != file.old_data.needs", "require": 'changed("a.lock")'}


def policy_of(rule):
    return {POLICY: json.dumps({"rules": {"r": {"paths": "a.yaml", **rule}}})}


def fixes(repo, rule, before, after):
    repo.commit(policy_of(rule) | ({"a.yaml": before} if before else {}))
    repo.stage({"a.yaml": after})
    [finding] = repo.check()["findings"]
    return [fix["label"] for fix in finding["fixes"]]


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [(RISES, None, "v: 1"), (KEEPS, None, "v: 1"), (RISES, "v: 1", None), (KEEPS, "v: 1", None)],
)
def test_a_version_that_the_file_does_not_have(repo, rule, before, after):
    *edits, advice = fixes(repo, rule, before, after)
    assert edits == ([] if after else ["restore a.yaml"])
    repo.stage(policy_of(rule | {"when": re.search("`(.*?)`", advice)[1]}))
    assert ("r", "a.yaml") not in repo.outcomes()


@pytest.mark.parametrize(("rule", "edits"), [(SCALED, []), (LOCKED, ["also change a.lock"])])
def test_a_key_that_when_lacks(repo, rule, edits):
    advice, *others = fixes(repo, rule, "name: a", "name: b")
    assert others == edits
    when = rule["when"]
    for way, key in re.findall(r"`(get\((.*?),.*?)`", advice):
        when = when.replace(key, way)
    repo.stage(policy_of(rule | {"when": when}))
    assert ("r", "a.yaml") not in repo.outcomes()


def test_numbers_that_are_compared_as_text(repo):
    [advice] = fixes(repo, {"require": "file.data.v >= file.old_data.v"}, 'v: "95"', 'v: "100"')
    assert "number()" in advice


def test_a_mapping_cannot_be_converted(repo):
    [advice] = fixes(repo, {"require": 'starts_with(text(file.data.v), "a")'}, None, "v: {a: 1}")
    assert "kind()" in advice and "text()" not in advice
