"""The finding of every recipe and pack rule, made from its own failing tests.

`python -m tests.gallery` rewrites the pages in tests/report/gallery/.
"""

import json
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from socratic_gate.policy import packs
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.sources import FolderSource
from socratic_gate.report.text import finding_lines
from socratic_gate.tools.testing.examples import example_tests
from socratic_gate.tools.testing.running import gate_runs
from socratic_gate.tools.testing.test_files import read_tests
from tests.recipes import RECIPES

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "tests" / "report" / "gallery"
PAGES = ["recipes", "bare-rules", *packs.pack_names()]
_WIDTH = 110


class Case(NamedTuple):
    rule: str
    test: dict
    policy: str
    findings: list

    @property
    def text(self):
        lines = [line for finding in self.findings for line in finding_lines(finding, _WIDTH, "ci")]
        return "".join("".join(text for text, _ in line).rstrip() + "\n" for line in lines)


@cache
def _loaded(policy):
    with TemporaryDirectory() as root:
        Path(root, ".allowed-signers").touch()
        Path(root, ".socratic-gate").mkdir()
        Path(root, ".socratic-gate", "policy.yaml").write_text(policy, encoding="utf-8")
        return load_policy(FolderSource(root))


def examples_in(policy):
    """The examples of its own rules, as tests."""
    loaded = _loaded(policy)
    own = [rule for rule in loaded.rules if not rule.pack]
    return [test for rule in own for each in rule.examples for test in example_tests(loaded, rule, each, None)]


def _sources(page):
    """Each file of tests, and a function that gives the policy for one of them."""
    if page == "recipes":
        for policy, tests in RECIPES.values():
            yield tests, lambda test, policy=policy: policy
    elif page == "bare-rules":
        policy, tests = (FOLDER.parent / "bare_rules.yaml").read_text(encoding="utf-8").split("\n---\n")
        yield tests, lambda test: policy
    else:
        tests = Path(packs.FOLDER, f"{page}.test.yaml").read_text(encoding="utf-8")
        yield tests, lambda test: json.dumps({"use": {page: test["settings"].natural() if "settings" in test else {}}})


def rules_and_cases(page):
    """The page's rules, and for each the first test in which it is expected to fail."""
    rules, wanted = [], {}
    for written, policy_of in _sources(page):
        loaded = _loaded(policy_of({})).rules
        # A recipe may use a pack, which has its own page, or a document type, whose checks the packs' pages show.
        own = [rule.id for rule in loaded if rule.pack == page or "." not in rule.id]
        rules += own
        pack = page if page in packs.pack_names() else ""
        tests = read_tests(PolicyFile(page, written.encode()), [rule.id for rule in loaded], pack) if written else []
        tests += examples_in(policy_of({}))
        for rule in own:
            if test := next((test for test in tests if test["expect"].get(rule) == "fail"), None):
                wanted[rule] = {**test, "rule": rule, "policy": policy_of(test)}
    cases = []
    for test, run in gate_runs(list(wanted.values()), lambda test: _loaded(test["policy"])):
        found = [each for each in run.verdict().findings if (each.rule, each.outcome) == (test["rule"], "fail")]
        cases += [Case(test["rule"], test, test["policy"], found)] if found else []
    return rules, cases


def all_findings(pack):
    """Each of a pack's tests with its findings, and the same again with every file that it writes cut short."""
    [(written, policy_of)] = _sources(pack)
    rules = [rule.id for rule in _loaded(policy_of({})).rules]
    tests = read_tests(PolicyFile(pack, written.encode()), rules, pack)
    tests = [test for test in tests if {"fail", "unknown"} & set(test["expect"].values())]
    for test in [test for test in tests if "after" in test]:
        tests.append({**test, "after": {path: text and text[:-3] for path, text in test["after"].items()}})
    return [(test, run.verdict().findings) for test, run in gate_runs(tests, lambda test: _loaded(policy_of(test)))]


def page_text(cases):
    return "".join(f"# {case.test['name']}\n\n{case.text}" for case in cases).rstrip() + "\n"


if __name__ == "__main__":
    for name in PAGES:
        (FOLDER / f"{name}.txt").write_text(page_text(rules_and_cases(name)[1]), encoding="utf-8", newline="\n")
