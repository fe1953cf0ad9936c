"""The guide is all that an agent is given, so every word of it must be true."""

import json
import re

import yaml
from repos import ROOT

from socratic_gate.policy.reference import tables
from socratic_gate.tools.propose.trial import guide

BLOCK = re.compile(r"```yaml\n(.*?)```", re.DOTALL)
# Words of the languages that its rules are about.
QUOTED = {"is", "None"}


def test_it_is_short_and_needs_no_repository(tmp_path, repo):
    printed = type(repo)(tmp_path).gate("propose", "--guide")
    assert (printed.returncode, printed.stdout) == (0, guide()) and len(guide()) <= 12_000


def test_every_rule_in_it_loads_and_agrees_with_its_examples(repo):
    *policies, tests = BLOCK.findall(guide())
    repo.write({f".socratic-gate/{n}.yaml": text for n, text in enumerate(policies)})
    repo.write({".socratic-gate/guide.test.yaml": tests})
    result = json.loads(repo.gate("test", "--format", "json").stdout)
    assert [test for test in result["tests"] if not test["ok"]] == [] and result["passed"] > 25
    assert [rule for rule in result["never_failed"] if not rule.startswith("runbook.")] == ["lint"]


def test_every_name_in_it_exists():
    reference = "\n".join([*tables().values(), (ROOT / "docs" / "data.md").read_text(encoding="utf-8")])
    names, fields = (set(re.findall(pattern, reference)) for pattern in (r"`(\w+)", r"`\.(\w+)"))
    packs = {path.stem for path in (ROOT / "socratic_gate" / "packs").glob("*.yaml") if ".test." not in path.name}
    spans = re.findall(r"`([^`]+)`", BLOCK.sub("", guide()))
    named = {found[1] for span in spans if (found := re.fullmatch(r"(\w\w+)(?::|\([a-z][\w, ]*\))?", span))}
    read = {
        name for span in spans if re.fullmatch(r"(file|tool|commit)?(\.\w+)+", span) for name in span.split(".")[1:]
    }
    assert len(named) > 50 and named - names - {"true", "false", "in", "or"} <= QUOTED
    assert len(read) > 50 and read - fields <= {"key", "read"}
    used = yaml.safe_load(BLOCK.findall(guide())[0])["use"]
    assert {name for each in used for name in ([each] if isinstance(each, str) else each)} == packs - {"inference"}
