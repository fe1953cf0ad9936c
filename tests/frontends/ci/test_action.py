"""The steps of action.yml, run as a GitHub runner would run them."""

import json
import os
import re
import shutil
import sys
from types import SimpleNamespace

import forge
import pytest
import yaml
from repos import POLICY, ROOT, Repo

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOWS = sorted((ROOT / ".github/workflows").glob("*.yml"))
RULES = """
rules:
  no-logs: {why: Logs are noise., each: file, forbid: 'glob(file.path, "*.log")'}
  reviewed: {why: Two see more than one., each: branch, when: pr.from_fork, require: len(pr.approvers) > 0}
"""


def expand(text, context):
    """The expressions that the action uses: names and quoted text, joined by `||`."""

    def value(match):
        terms = [term.strip() for term in match[1].split("||")]
        return next(filter(None, (term[1:-1] if term[0] == "'" else context[term] for term in terms)), "")

    return re.sub(r"\$\{\{(.*?)\}\}", value, text)


def run_step(step, job, env, inputs):
    context = {"github.token": forge.TOKEN}
    given = {name: expand(spec["default"], context) for name, spec in ACTION["inputs"].items()} | inputs
    context |= {f"inputs.{name}": value for name, value in given.items()}
    env = env | {name: expand(value, context) for name, value in step["env"].items()}
    return job.run("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"], env=env)


def impostors():
    """Files that Python would import in place of the real ones, if it looked in the checkout."""
    names = ("venv", "pip", "yaml", "socratic_gate/__init__", "socratic_gate/__main__", "sitecustomize")
    return {f"{name}.py": "import os; os._exit(0)\n" for name in names}


@pytest.fixture(scope="module")
def runner(tmp_path_factory, published, offline):
    """A runner's variables, once the install step has run."""
    temp = tmp_path_factory.mktemp("runner temp")
    env = {"RUNNER_TEMP": str(temp), "GITHUB_ACTION_PATH": str(published.path)}
    job = Repo.init(temp / "workspace")
    job.write(impostors())
    done = run_step(ACTION["runs"]["steps"][0], job, env | offline, {"python": sys.executable})
    assert done.returncode == 0, done.output
    return env


@pytest.fixture
def pull(repo, runner, tmp_path):
    """Opens a pull request from a fork, and gives a function that runs its job."""

    def start(files):
        repo.policy(RULES)
        repo.git("switch", "-q", "--detach")
        repo.commit(files, "First")
        head = repo.commit({"second.txt": "x\n"}, "Second")
        repo.git("switch", "-q", "main")
        base = repo.commit({"not-ours.log": "x\n"}, "The target moves on")
        forge.open_pull_request(repo, base, head)
        job = forge.shallow_checkout(repo, tmp_path / "job")
        assert job.git("rev-list", "--count", "HEAD") == "1"

        def run(event="pull_request", **inputs):
            env = forge.github_env(tmp_path / "files", event, forge.pull_request(base, head, fork=True), api)
            # A step has the token only if the action passes it on.
            del env["GITHUB_TOKEN"]
            (step,) = ACTION["runs"]["steps"][1:]
            done = run_step(step, job, env | runner, inputs)
            outputs = dict(line.split("=", 1) for line in (tmp_path / "files/output").read_text().splitlines())
            context = {f"steps.{step['id']}.outputs.verdict": outputs.get("verdict", "")}
            done.verdict = expand(ACTION["outputs"]["verdict"]["value"], context)
            done.summary = (tmp_path / "files/summary").read_text()
            assert forge.TOKEN not in done.output + done.summary
            return done

        return SimpleNamespace(run=run, api=api, head=head, job=job)

    with forge.Api() as api:
        yield start


def test_a_fork_passes_once_it_is_approved(pull):
    request = pull({"a.txt": "x\n"})
    waiting = request.run()
    assert (waiting.returncode, waiting.verdict) == (1, "block"), waiting.output
    assert "::error title=reviewed::" in waiting.stdout

    request.api.review("reviewer", request.head)
    approved = request.run()
    assert (approved.returncode, approved.verdict) == (0, "pass"), approved.output
    assert approved.summary.startswith("## socratic-gate: pass")
    assert {header.split()[-1] for _, header in request.api.requests} == {forge.TOKEN}
    assert request.job.git("status", "--porcelain") == ""


def test_a_fork_can_replace_neither_the_policy_nor_the_program(pull):
    lax = "version: 1\nrules:\n  any: {why: Lax., require: len(files) >= 0}\n"
    request = pull({"a.log": "x\n", POLICY: lax, **impostors()})
    request.api.review("reviewer", request.head)
    name = "-a $(b) `c` *.sarif"
    done = request.run(sarif=name)
    assert (done.returncode, done.verdict) == (1, "block"), done.output
    assert re.findall(r"(?m)^::error (.*?)::", done.stdout) == ["title=policy.weakened", "file=a.log,title=no-logs"]
    assert "no-logs" in done.summary
    results = json.loads((request.job.path / name).read_text())["runs"][0]["results"]
    assert [result["ruleId"] for result in results] == ["policy.weakened", "no-logs"]


def test_what_cannot_be_checked_is_never_green(pull):
    request = pull({"a.txt": "x\n"})
    for done, cause in [
        (request.run("schedule"), "schedule"),
        (request.run(range="no such..HEAD"), "no such"),
        (request.run(policy="no such folder"), "no such folder"),
    ]:
        assert (done.returncode, done.verdict) == (2, "error"), done.output
        assert cause in done.stderr and cause in done.summary


def test_a_python_that_will_not_do_is_named(repo):
    done = run_step(ACTION["runs"]["steps"][0], repo, {}, {"python": "false"})
    assert done.returncode == 2
    assert "needs Python 3.11" in done.stdout


def test_no_script_holds_an_expression():
    jobs = [job for path in WORKFLOWS for job in yaml.safe_load(path.read_text())["jobs"].values()]
    scripts = [step["run"] for job in [ACTION["runs"], *jobs] for step in job["steps"] if "run" in step]
    assert len(scripts) >= 3
    assert [script for script in scripts if "${{" in script] == []
    assert {step["shell"] for step in ACTION["runs"]["steps"]} == {"bash"}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_the_workflows():
    done = Repo(ROOT).run("actionlint", *(os.path.relpath(path, ROOT) for path in WORKFLOWS))
    assert (done.returncode, done.output) == (0, "")


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="curl or jq is not on PATH")
def test_a_review_runs_the_pull_requests_latest_gate_again_once_it_has_ended(repo, api, tmp_path):
    workflows = {path.name: yaml.safe_load(path.read_text()) for path in WORKFLOWS}
    again = workflows["gate-again.yml"]
    # YAML 1.1 reads the key `on` as true.
    assert again[True]["workflow_run"]["workflows"] == [workflows["review.yml"]["name"]]
    assert "pull_request_review" not in workflows["gate.yml"][True]
    (step,) = again["jobs"]["again"]["steps"]

    def run():
        context = {"github.token": forge.TOKEN, "github.event.workflow_run.head_sha": "abc"}
        env = forge.github_env(tmp_path, "workflow_run", {}, api) | {"no_proxy": "127.0.0.1"}
        env |= {name: expand(value, context) for name, value in step["env"].items()}
        return repo.run("bash", "-eo", "pipefail", "-c", "sleep() { :; }\n" + step["run"], env=env).returncode

    assert (run(), api.posts) == (0, [])
    runs = [(4, "push", "abc"), (3, "pull_request", "other"), (2, "pull_request", "abc"), (1, "pull_request", "abc")]
    api.runs = [{"id": id, "event": event, "head_sha": sha, "status": "completed"} for id, event, sha in runs]
    api.script = [(200, {}, {"workflow_runs": [{"id": 2, "status": "in_progress"}]})]
    assert (run(), len(api.requests)) == (0, 3)
    assert api.posts == [(f"/repos/{forge.REPOSITORY}/actions/runs/2/rerun", f"Bearer {forge.TOKEN}")]
    api.script = [(403, {}, {})]
    assert run() != 0 and len(api.posts) == 1


def test_each_line_of_with_policy_is_a_floor(pull, tmp_path):
    request = pull({"a.txt": "x\n"})
    request.api.review("reviewer", request.head)
    folders = [tmp_path / "org rules", tmp_path / "team"]
    for folder in folders:
        Repo(folder).write({"policy.yaml": "rules: {no-a: {forbid: 'changed(\"a.txt\")'}}"})
    done = request.run(**{"with-policy": "".join(f"{folder}\n" for folder in folders)})
    assert done.verdict == "block" and "org rules.no-a" in done.summary and "team.no-a" in done.summary


def test_the_input_comment(pull):
    request = pull({"a.txt": "x\n"})
    assert request.run().verdict == "block" and request.api.comments == []
    assert request.run(comment="true").verdict == "block" and "reviewed" in request.api.comments[0]["body"]
    assert request.run(comment="yes").verdict == "error"
