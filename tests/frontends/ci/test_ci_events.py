"""`ci` on each kind of event, in the checkouts that CI systems make."""

import json

import forge
import pytest
from forge import ZERO
from repos import POLICY
from scenes import NO_TODO, branch, rule

BAD = {"a.txt": "TODO\n"}
WEAKENS = {"policy.weakened": "fail"}
FAILS = {"no-todo": "fail"}
LAX = {POLICY: "version: 1\n" + rule("true")}
NEEDS_PR = NO_TODO + "  titled: {why: x, each: branch, require: 'starts_with(pr.title, \"A\")'}\n"


@pytest.fixture
def change(repo):
    """A target, and a branch whose first commit is bad."""
    base = repo.policy(NEEDS_PR)
    branch(repo)
    repo.commit(BAD)
    return base, repo.commit({"b.txt": "fine\n"})


@pytest.fixture
def checkout(repo, tmp_path):
    return lambda *ref: forge.shallow_checkout(repo, tmp_path / "job", *ref)


def move_target(repo, files):
    repo.git("switch", "-q", "main")
    return repo.commit(files)


@pytest.mark.parametrize("name", ["pull_request", "pull_request_review"])
def test_a_forks_pull_request_in_a_shallow_checkout(repo, change, checkout, ci, api, name):
    base = move_target(repo, {"theirs.txt": "TODO\n"})
    forge.open_pull_request(repo, base, change[1])
    repo.git("branch", "-D", "work")
    done = ci(name, forge.pull_request(base, change[1], fork=True), job=checkout(), format="text")
    assert done.returncode == 1 and "::error file=a.txt,line=1," in done.stdout and "no-todo" in done.summary
    assert "theirs.txt" not in done.output and api.requests == []


def test_a_server_that_refuses_requests_by_id(repo, change, checkout, ci):
    forge.open_pull_request(repo, *change)
    move_target(repo, {"later": ""})
    job = checkout()
    job.git("config", "protocol.version", "0")
    assert ci("pull_request", forge.pull_request(*change), job=job).outcomes == FAILS


@pytest.mark.parametrize("event", ["pull_request", "push", "range"])
def test_history_that_cannot_be_fetched(repo, change, checkout, ci, tmp_path, event):
    job = checkout("refs/heads/work")
    job.git("remote", "set-url", "origin", tmp_path / "gone")
    if event == "range":
        done = ci("schedule", {}, "--range", "origin/main..HEAD", job=job)
    else:
        payload = forge.push("refs/heads/work", ZERO, change[1]) if event == "push" else forge.pull_request(*change)
        done = ci(event, payload, job=job)
    assert done.returncode == 2 and "fetch-depth" in done.output and "fetch-depth" in done.summary


def test_an_event_whose_base_is_out_of_date(repo, ci):
    old = repo.policy(rule("true"))
    branch(repo)
    head = repo.commit(BAD)
    tip = move_target(repo, {POLICY: "version: 1\n" + NO_TODO})
    trial = forge.open_pull_request(repo, tip, head)
    assert ci("pull_request", forge.pull_request(old, head), env={"GITHUB_SHA": trial}).outcomes == FAILS


@pytest.mark.parametrize("before", ["zeros", "its last push", "a dropped commit"])
def test_a_push_to_a_branch_is_judged_from_the_target(repo, change, checkout, ci, before):
    old = {"zeros": ZERO, "its last push": repo.git("rev-parse", "HEAD^"), "a dropped commit": "1" * 40}[before]
    done = ci("push", forge.push("refs/heads/work", old, change[1]), job=checkout("refs/heads/work"))
    assert done.outcomes == FAILS and "not applying" in done.notes and "titled" in done.notes


def test_a_push_to_the_target(repo, checkout, ci):
    before = repo.policy(NO_TODO, {"old.txt": "TODO\n"})
    after = repo.commit({**LAX, **BAD})
    job = checkout("refs/heads/main")
    found = ci("push", forge.push("refs/heads/main", before, after), job=job).report["findings"]
    assert [finding["path"] for finding in found] == [None, "a.txt"] and found[0]["rule"] == "policy.weakened"
    assert ci("push", forge.push("refs/heads/main", "1" * 40, after, forced=True), job=job).returncode == 2


def test_the_first_push_is_judged_from_where_its_policy_begins(repo, checkout, ci):
    repo.commit({"older.txt": "TODO\n"})
    repo.policy(NO_TODO)
    after = repo.commit(BAD)
    done = ci("push", forge.push("refs/heads/main", ZERO, after), job=checkout("refs/heads/main"))
    assert [finding["path"] for finding in done.report["findings"]] == ["a.txt"]


def test_push_rules(repo, checkout, ci):
    tip = repo.policy(rule("not push.is_delete and not push.is_force", "push"))
    job = checkout("refs/heads/main")
    assert ci("push", forge.push("refs/heads/gone", "1" * 40, ZERO), job=job).outcomes == {"r": "fail"}
    forced = forge.push("refs/heads/work", "1" * 40, tip, forced=True)
    assert ci("push", forced, job=job).outcomes == {"r": "fail"}
    assert ci("push", forced, "--range", "origin/main..HEAD", job=job).outcomes == {"r": "fail"}
    assert ci("push", forge.push("refs/tags/v1", ZERO, tip), job=job).outcomes == {}


def test_a_merge_group(repo, change, checkout, ci):
    done = ci("merge_group", forge.merge_group(*change), job=checkout("refs/heads/work"))
    assert done.outcomes == FAILS and "titled" in done.notes


def test_an_event_that_we_do_not_know(change, checkout, ci):
    job = checkout("refs/heads/work")
    done = ci("schedule", {}, job=job)
    assert done.returncode == 2 and "--range" in done.output
    assert ci("schedule", {}, "--range", "origin/main..HEAD", job=job).outcomes == FAILS


@pytest.mark.parametrize("payload", [[], {"pull_request": None}, forge.pull_request("--all", "HEAD")])
def test_an_event_that_lacks_its_commits(change, ci, payload):
    done = ci("pull_request", payload)
    assert done.returncode == 2 and "base.sha" in done.output


def test_files_that_cannot_be_read_or_written(repo, change, ci, call):
    event = forge.pull_request(*change)
    assert "event file" in ci("pull_request", event, env={"GITHUB_EVENT_PATH": "a.txt"}).output
    assert ci("pull_request", event, "--sarif", "no/such/folder").returncode == 2
    assert call(repo, "ci").returncode == 2


def test_every_commit_of_a_long_branch_is_read(repo, ci):
    base = repo.policy(rule('commit.subject != "0"'))
    commit = "commit refs/heads/work\ncommitter A <a@example.com> 1 +0000\ndata <<END\n{}\nEND\n{}\n"
    repo.git("fast-import", stdin="".join(commit.format(n, f"from {base}\n" * (n == 0)) for n in range(300)))
    counts = ci("pull_request", forge.pull_request(base, repo.git("rev-parse", "work"))).report["counts"]
    assert (counts["fail"], counts["pass"]) == (1, 299)


@pytest.mark.parametrize("edit", [LAX, {POLICY: None}, {".socratic-gate/off.yaml": "severity: {no-todo: off}\n"}])
def test_the_targets_policy_judges(repo, change, ci, edit):
    assert ci("pull_request", forge.pull_request(change[0], repo.commit(edit))).outcomes == FAILS | WEAKENS


def test_the_new_policy_must_load(repo, ci):
    base = repo.policy(NO_TODO)
    done = ci("pull_request", forge.pull_request(base, repo.commit({POLICY: "version: 1\nrulez: {}\n"})))
    assert done.returncode == 2 and "rulez" in done.output


def test_ci_defers_nothing(repo, ci):
    base = repo.policy(rule('changed("CHANGELOG.md")', "branch"))
    assert ci("pull_request", forge.pull_request(base, repo.commit({"code.py": ""}))).outcomes == {"r": "fail"}


SCRIPTED = "commands: {lint: {run: [sh, lint.sh]}}\n" + rule('command("lint")', "branch")


def test_only_the_targets_script_runs_and_it_gets_no_token(repo, checkout, ci, tmp_path):
    base = repo.policy(SCRIPTED, {"lint.sh": 'echo "target $GITHUB_TOKEN" >> "$RUNS"; env; ! grep -q TODO a.txt'})
    branch(repo)
    repo.commit({"lint.sh": 'echo theirs >> "$RUNS"'})
    head = repo.commit(BAD)
    forge.open_pull_request(repo, base, head)
    done = ci("pull_request", forge.pull_request(base, head), job=checkout(), env={"RUNS": str(tmp_path / "runs")})
    assert done.outcomes == {"r": "fail"} | WEAKENS and (tmp_path / "runs").read_text() == "target \n"


def test_a_policy_that_the_change_brings_runs_nothing(repo, ci):
    base = repo.commit()
    head = repo.policy(SCRIPTED, {"lint.sh": f'touch "{repo.path}/ran"'})
    assert ci("pull_request", forge.pull_request(base, head)).outcomes == {"r": "unknown"}
    assert not (repo.path / "ran").exists()


def gitlab(call, job, env):
    return call(job, "ci", "--format", "json", env=env)


def test_a_gitlab_merge_request_is_judged_by_the_targets_tip(repo, checkout, call, tmp_path):
    cut = repo.policy(rule("true"))
    branch(repo)
    head = repo.commit(BAD)
    move_target(repo, {POLICY: "version: 1\n" + NEEDS_PR, "theirs.txt": "TODO\n"})
    job = checkout("refs/heads/work")
    done = gitlab(call, job, forge.gitlab_merge_env(cut, head, TITLE="wip"))
    assert [finding["path"] for finding in done.report["findings"]] == [None, "a.txt"]
    job.git("update-ref", "-d", "refs/remotes/origin/main")
    job.git("remote", "set-url", "origin", tmp_path / "gone")
    assert gitlab(call, job, forge.gitlab_merge_env(cut, head)).returncode == 2


def test_a_gitlab_job_writes_its_log_and_a_code_quality_report(repo, change, call):
    done = call(repo, "ci", "--code-quality", "quality.json", env=forge.gitlab_merge_env(*change))
    (issue,) = json.loads((repo.path / "quality.json").read_text())
    assert done.returncode == 1 and "block[no-todo]" in done.stdout
    assert (issue["check_name"], issue["location"]) == ("no-todo", {"path": "a.txt", "lines": {"begin": 1}})


def test_a_gitlab_forks_own_main_is_not_the_target(repo, checkout, call):
    cut = repo.policy(NO_TODO)
    repo.commit({**LAX, **BAD})
    branch(repo)
    env = forge.gitlab_merge_env(cut, repo.commit(), SOURCE_PROJECT_ID="2") | {"CI_PROJECT_ID": "2"}
    done = gitlab(call, checkout("refs/heads/work"), env)
    assert done.outcomes == FAILS | WEAKENS and "merge base" in done.notes


def test_a_gitlab_merge_request_that_has_landed_is_still_judged(repo, change, call):
    repo.git("branch", "-f", "main", "work")
    assert gitlab(call, repo, forge.gitlab_merge_env(*change)).outcomes == FAILS


@pytest.mark.parametrize(
    ("condition", "outcomes"),
    [
        ('pr.labels == ["a", "b c"] and not pr.draft and not pr.from_fork and branch.name == "work"', {}),
        ('not matches(pr.body, "secret")', {"r": "unknown"}),
        ("len(pr.approvers) == 0", {"r": "unknown"}),
    ],
)
def test_gitlab_facts(repo, call, condition, outcomes):
    base = repo.policy(rule(condition, "branch"))
    branch(repo)
    env = forge.gitlab_merge_env(base, repo.commit(), LABELS="a,b c", DESCRIPTION_IS_TRUNCATED="true")
    assert gitlab(call, repo, env).outcomes == outcomes


def test_gitlab_push_pipelines(change, checkout, call):
    job, env = checkout("refs/heads/work"), forge.gitlab_push_env("work", ZERO, change[1])
    assert gitlab(call, job, env).outcomes == FAILS
    assert gitlab(call, job, env | {"CI_PIPELINE_SOURCE": "schedule"}).returncode == 2


def test_gitlab_is_asked_once_for_the_author_and_a_long_description(repo, call, api):
    base = repo.policy(rule('pr.author == "author" and pr.body == "long"', "branch"))
    branch(repo)
    env = forge.gitlab_merge_env(base, repo.commit(), DESCRIPTION="lo", DESCRIPTION_IS_TRUNCATED="true")
    env |= {"CI_API_V4_URL": api.url, "CI_JOB_TOKEN": forge.TOKEN}
    api.script = [(200, {}, {"author": {"username": "author"}, "description": "long"})]
    assert gitlab(call, repo, env).outcomes == {}
    assert api.requests == [("/projects/1/merge_requests/7", forge.TOKEN)]
    assert gitlab(call, repo, env).outcomes == {"r": "unknown"}
