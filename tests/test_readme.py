"""What the README shows is what happens, and this repository's own policy does its job."""

import re
import shlex
from xml.etree import ElementTree

import pytest
import yaml
from repos import POLICY, ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")
RECORD = "docs/adr/0007-cache.md"


def block(language):
    return re.search(rf"^```{language}\n(.*?)^```", README, re.MULTILINE | re.DOTALL)[1]


def decision(status, text="Lookups are cached for an hour."):
    return {RECORD: f"---\ntitle: Cache lookups\nstatus: {status}\n---\n\n{text}\n"}


@pytest.fixture
def project(repo):
    repo.commit({POLICY: block("yaml"), **decision("accepted")})
    return repo


def test_the_policy_gives_the_finding_shown(project):
    command, shown = block("console").split("\n", 1)
    project.stage({"deploy/api.yaml": "containers:\n  - name: api\n    image: shop/api\n"})
    done = project.gate(*shlex.split(command.removeprefix("$ socratic-gate ")))
    assert (done.returncode, done.output) == (1, shown)


def test_the_picture_shows_what_a_blocked_commit_prints(project):
    project.install()
    printed = project.try_commit(decision("proposed")).output.partition("blocked:")[0]
    drawn = "".join(ElementTree.parse(ROOT / "docs/blocked.svg").find("{*}g[@class]").itertext())
    assert "".join(printed.split()) in "".join(drawn.split()), "run scripts/picture.py"
    assert "block[decision.lifecycle]" in printed


def image(name, suffix="yaml"):
    return {f"deploy/web/pod.{suffix}": f"kind: Service\n---\ncontainers: [{{image: '{name}'}}]\n"}


@pytest.mark.parametrize(
    ("files", "broken"),
    [
        (decision("accepted", "Cache nothing."), "decision.frozen"),
        (decision("superseded", "Cache nothing."), "decision.frozen"),
        ({RECORD: None}, "decision.frozen"),
        (decision("proposed"), "decision.lifecycle"),
        (decision("superseded"), None),
        (image("shop/api"), "fixed-images"),
        (image("localhost:5000/api", "yml"), "fixed-images"),
        (image("shop/api:latest"), "fixed-images"),
        (image("localhost:5000/api:1.2"), None),
        (image("shop/api@sha256:" + "0" * 64), None),
        ({"src/shop/pay.py": "print(\n  1)"}, "no-print"),
        ({"src/pay.py": "from builtins import print as say\nsay(1)"}, "no-print"),
        ({"src/pay.py": "report.print('print(1)')  # print(1)"}, None),
    ],
)
def test_the_policy_keeps_its_promises(project, files, broken):
    project.stage(files)
    assert {each["rule"] for each in project.check()["findings"] if each["blocking"]} == {broken} - {None}


def test_the_policy_stands_beside_the_one_that_init_writes(repo):
    repo.commit({f"docs/adr/000{n}-a.md": decision("accepted")[RECORD] for n in range(1, 5)})
    assert repo.gate("init").returncode == 0
    repo.stage({re.search(r"save this as `(.*?)`", " ".join(README.split()))[1]: block("yaml")})
    assert "- adr" in (repo.path / POLICY).read_text()
    assert [repo.gate(*words).returncode for words in (["test"], ["check"], ["check", "--all"])] == [0, 0, 0]
    repo.commit()
    repo.stage({"docs/adr/0001-a.md": decision("accepted", "Cache nothing.")[RECORD]})
    assert {each["rule"] for each in repo.check()["findings"]} == {"adr.frozen", "decision.frozen"}


def test_the_workflow_passes_our_own_pack_and_runs_again_for_a_new_title(repo):
    workflow = re.findall(r"(?ms)^```yaml\n(.*?)^```", README)[1]
    repo.policy("use: [github-actions]")
    repo.stage({".github/workflows/gate.yml": workflow})
    report = repo.check()
    assert report["findings"] == [] and report["counts"]["pass"]
    assert "edited" in yaml.load(workflow, yaml.BaseLoader)["on"]["pull_request"]["types"]


def test_the_links_and_scripts_exist():
    paths = re.findall(r"\]\((?!https?:|#)([^)#]+)", README) + re.findall(r"python3 (\S+\.py)", README)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize(
    ("files", "message", "broken"),
    [
        ({"socratic_gate/a.py": "ast.literal_eval(text)\n", "tests/test_a.py": ""}, "Add a", []),
        ({"a.txt": ""}, "fixup! Add a", []),
        ({"a.txt": ""}, "added a.", ["subject-form"]),
        ({"socratic_gate/a.py": ""}, "Add a", ["source-comes-with-tests"]),
        ({"a.txt": "one\n" + "<" * 7 + " HEAD\n"}, "Add a", ["no-conflict-markers"]),
        ({"socratic_gate/a.py": "x = eval(text)\n", "tests/test_a.py": ""}, "Add a", ["data-is-never-run"]),
        ({"socratic_gate/a.py": "import pickle\n", "tests/test_a.py": ""}, "Add a", ["data-is-never-run"]),
        ({"a.bin": bytes(500_001)}, "Add a", ["no-large-files"]),
    ],
)
def test_our_own_policy(repo, files, message, broken):
    repo.commit()
    repo.commit(files, message)
    findings = repo.check(range="HEAD^..HEAD", policy=ROOT / "policies")["findings"]
    assert [(each["rule"], each["outcome"]) for each in findings] == [(rule, "fail") for rule in broken]
