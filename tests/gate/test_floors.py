import json

import forge
import pytest
from in_process import json_from
from repos import POLICY, Repo

NO_LOGS = "rules:\n  no-logs: {paths: '**/*.log', forbid: 'true'}\n"
OWN = "rules:\n  no-tmp: {paths: '**/*.tmp', forbid: 'true'}\n"


@pytest.fixture
def floor(tmp_path):
    folder = Repo(tmp_path / "org")
    folder.write({"policy.yaml": NO_LOGS})
    return folder


def check(call, repo, floor, *more):
    return call(repo, "check", "--format", "json", "--with-policy", floor.path, *more)


def test_each_floor_judges_beside_the_repositorys_own(repo, call, floor, tmp_path):
    Repo(tmp_path / "team").write({"policy.yaml": OWN})
    repo.policy(OWN)
    repo.stage({"a.log": "x", "b.tmp": "x"})
    done = check(call, repo, floor, "--with-policy", tmp_path / "team")
    assert done.outcomes == {"org.no-logs": "fail", "team.no-tmp": "fail", "no-tmp": "fail"}
    assert [each["name"] for each in done.report["floors"]] == ["org", "team"]
    assert check(call, repo, floor, "--rule", "org.*").outcomes == {"org.no-logs": "fail"}


@pytest.mark.parametrize(
    "own",
    [
        None,
        "rules: [",
        "requires: '>=99'\n" + OWN,
        "rules: {org.no-logs: {require: 'true'}, a: {require: 'true'}}\nseverity: {org.no-logs: off}",
        "rules: {org.no-logs: {require: 'true'}}\nwaivers: [{rule: '*', reason: ours, expires: 2999-01-01}]",
    ],
)
def test_the_repository_cannot_lower_it(repo, call, floor, own):
    repo.commit({POLICY: own} if own else {})
    repo.stage({"a.log": "x"})
    assert check(call, repo, floor).outcomes == {"org.no-logs": "fail"}


def test_a_floor_that_passes_does_not_hide_a_broken_policy(repo, call, floor):
    repo.stage({"a.txt": "x"})
    assert check(call, repo, floor).returncode == 0
    repo.stage({POLICY: "rules: ["})
    assert check(call, repo, floor).returncode == 2


def test_its_own_waivers_hold(repo, call, floor):
    floor.write({"waivers.yaml": "waivers: [{rule: no-logs, paths: old/**, reason: kept, expires: 2999-01-01}]"})
    repo.stage({"old/a.log": "x"})
    assert check(call, repo, floor).outcomes == {"org.no-logs": "waived"}


def test_its_script_is_its_own_and_needs_no_trust(repo, call, floor):
    policy = "commands: {scan: {run: [sh, scan.sh]}}\nrules: {clean: {require: 'command(\"scan\")'}}"
    floor.write({"policy.yaml": policy, "scan.sh": "test ! -e bad\n"})
    repo.stage({"scan.sh": "exit 0\n"})
    assert check(call, repo, floor).returncode == 0
    repo.stage({"bad": "x"})
    assert check(call, repo, floor).outcomes == {"org.clean": "fail"}


def test_a_floor_that_cannot_be_used_is_an_error(repo, call, floor, tmp_path):
    repo.commit({"inside/policy.yaml": NO_LOGS})
    Repo(tmp_path).write({"broken/policy.yaml": "rules: {a: {}}", "other/org/policy.yaml": OWN, "empty/a.txt": ""})
    for folder, said in {
        "inside": "the repository tracks inside/policy.yaml",
        "../gone": "there is no policy folder",
        "../empty": "holds no policy file",
        "../broken": "broken/policy.yaml:1",
        "../other/org": 'both give their rules the name "org"',
    }.items():
        done = check(call, repo, floor, "--with-policy", folder)
        assert done.returncode == 2 and said in done.output


def test_in_ci_and_in_a_backtest(repo, ci, floor):
    base = repo.policy(OWN)
    repo.git("switch", "-qc", "work")
    head = repo.commit({"a.log": "x", POLICY: None})
    done = ci("pull_request", forge.pull_request(base, head), "--with-policy", floor.path)
    assert done.outcomes == {"org.no-logs": "fail", "policy.weakened": "fail"}
    replayed = json_from(repo.path, "backtest", "--with-policy", str(floor.path))[1]
    assert (replayed["blocked"], replayed["rules"]["org.no-logs"]["fail"]) == (1, 1)


def test_every_command_sees_a_floor_that_was_installed(repo, call, floor):
    floor.write({"asks.yaml": """rules: {tried: {when: changed("db/**"), require: 'attested("tried", "Tried?")'}}"""})
    repo.policy(OWN)
    assert call(repo, "install", "--with-policy", floor.path).returncode == 0
    repo.stage({"a.log": "x"})
    assert call(repo, "check", "--format", "json").outcomes == {"org.no-logs": "fail"}
    for argv in (["why"], ["fix"], ["explain", "a.log"], ["explain", "org.no-logs"]):
        done = call(repo, *argv)
        assert done.returncode != 2 and "org.no-logs" in done.output, (argv, done.output)

    write = {"tool_name": "Write", "tool_input": {"file_path": "b.log", "content": "x"}}
    for event, more in {"PreToolUse": write, "Stop": {}, "SessionStart": {}}.items():
        payload = json.dumps({"hook_event_name": event, "cwd": str(repo.path), **more})
        assert "org.no-logs" in call(repo, "hook", "agent", "--host", "claude", stdin=payload).stdout, event

    repo.stage({"a.log": None, "db/a": "1"})
    assert "Tried?" in json.dumps(json_from(repo.path, "ask")[1]["questions"])


def test_an_agents_settings_name_the_clones_floor_until_it_is_replaced(repo, call, floor, tmp_path):
    repo.policy(OWN)
    other = Repo(tmp_path / "other é")
    other.write({"p.yaml": """rules: {no-keys: {forbid: 'added("*.pem")'}}"""})
    settings = repo.path / ".claude/settings.json"
    call(repo, "install", "--with-policy", other.path)
    for _ in range(2):
        call(repo, "install", "--agent", "claude")
        assert settings.read_text().count("--with-policy") == 3
    call(repo, "install", "--with-policy", floor.path)
    assert "--with-policy" not in settings.read_text()
    call(repo, "install", "--agent", "claude", "--portable")
    assert "--with-policy" not in settings.read_text()


def test_a_pack_that_is_written_as_json_is_a_floor(repo, call, tmp_path):
    floor = Repo(tmp_path / "base")
    floor.write({"pack.yaml": json.dumps({"about": "Ours.", "rules": {"no-keys": {"forbid": 'added("*.pem")'}}})})
    repo.stage({"a.pem": "x"})
    assert check(call, repo, floor).outcomes == {"base.no-keys": "fail"}


def test_installed_hooks_hold_it_and_keep_it(repo, server, call, floor):
    for place in (repo, server):
        assert call(place, "install", "--with-policy", floor.path).returncode == 0
    assert "as before" in call(server, "install").output
    assert f"also judge by {floor.path}" in call(server, "doctor").output
    assert "org.no-logs" in repo.try_commit({"a.log": "x"}).output
    repo.commit()
    pushed = repo.run("git", "push", "--no-verify", "origin", "main")
    assert pushed.returncode and "org.no-logs" in pushed.output


EXCEPTION = """
waivers:
  - {rule: no-logs, repositories: [Example/pro*, "!*/prose"], paths: old/**, reason: kept, expires: 2999-01-01}
"""
WAIVED, FAILS = {"org.no-logs": "waived"}, {"org.no-logs": "fail"}


@pytest.mark.parametrize("about", ["", "about: Ours."])
def test_a_waiver_holds_only_in_the_repositories_that_it_names(repo, call, floor, about):
    floor.write({"waivers.yaml": about + EXCEPTION})
    repo.git("remote", "add", "origin", "../example/project.git")
    repo.stage({"old/a.log": "x"})
    for name, outcomes in {"example/Project": WAIVED, "example/prose": FAILS, "other/project": FAILS}.items():
        done = check(call, repo, floor, "--repository", name)
        assert done.outcomes == outcomes and "not known" not in done.stdout
    nameless = check(call, repo, floor)
    assert nameless.outcomes == FAILS and "give --repository" in nameless.report["findings"][0]["excuse"]
    assert "write OWNER/NAME" in check(call, repo, floor, "--repository", "project").stderr
    repo.stage({"old/a.log": None, "a.log": "x"})
    assert check(call, repo, floor).report["findings"][0]["excuse"] is None


def test_the_name_comes_from_the_forge_the_servers_folder_or_install(repo, ci, call, floor, tmp_path):
    floor.write({"waivers.yaml": EXCEPTION})
    base = repo.policy(OWN)
    repo.git("switch", "-qc", "work")
    head = repo.commit({"old/a.log": "x"})
    event, given = forge.pull_request(base, head, fork=True), ["--with-policy", floor.path]
    assert ci("pull_request", event, *given).outcomes == WAIVED
    assert ci("pull_request", event, *given, env={"GITHUB_REPOSITORY": "example/shop"}).outcomes == FAILS
    in_fork = forge.gitlab_merge_env(base, head, PROJECT_PATH="example/shop") | {"CI_PROJECT_PATH": "example/project"}
    assert call(repo, "ci", "--format", "json", *given, env=in_fork).outcomes == FAILS

    for name, outcomes in {"project": WAIVED, "shop": FAILS}.items():
        bare = Repo(tmp_path / "example" / f"{name}.git")
        repo.git("clone", "-q", "--bare", ".", bare.path)
        assert check(call, bare, floor, "--range", "main..work").outcomes == outcomes

    assert call(repo, "install", *given, "--repository", "example/project").returncode == 0
    assert check(call, repo, floor, "--range", "main..work").outcomes == WAIVED
    assert call(repo, "uninstall").returncode == 0
    assert check(call, repo, floor, "--range", "main..work").outcomes == FAILS


def test_repositories_excuse_nothing_in_the_repositorys_own_policy_and_dropping_them_is_seen(repo, call):
    waiver = "waivers: [{rule: no-logs, repositories: '*/*', reason: kept, expires: 2999-01-01}]"
    repo.policy(NO_LOGS + waiver)
    repo.stage({"a.log": "x"})
    done = call(repo, "check", "--format", "json", "--repository", "a/b")
    assert done.outcomes == {"no-logs": "fail"} and "not in a floor" in done.stdout
    repo.git("switch", "-qc", "work")
    repo.commit({"a.log": None, POLICY: NO_LOGS + waiver.replace("repositories: '*/*', ", "")})
    assert call(repo, "check", "--format", "json", "--range", "main..work").outcomes == {"policy.weakened": "fail"}


def test_a_finding_says_that_it_is_a_floors(repo, call, floor):
    repo.policy(OWN)
    repo.stage({"a.log": "x", "b.tmp": "x"})
    assert [each.get("floor") for each in check(call, repo, floor).report["findings"]] == ["org", None]
    for format in ("text", "markdown", "sarif"):
        assert "this rule is from org" in call(repo, "check", "--with-policy", floor.path, "--format", format).stdout


def test_the_targets_merge_says_whose_message_lands_and_has_no_say_in_history(repo, ci, floor):
    rules = NO_LOGS.replace("}", ", history: true}")
    floor.write({"policy.yaml": f"about: Ours.\nuse: [conventional-commits: {{check: title}}]\n{rules}"})
    squashes = f"merge: squash\n{OWN}"

    def judged(base, head, title):
        return set(
            ci("pull_request", forge.pull_request(base, head, title=title), "--with-policy", floor.path).outcomes
        )

    before = repo.commit({"a": "x"})
    repo.git("switch", "-qc", "work")
    base = repo.commit({POLICY: squashes}, "wip")
    # The change's own word for it does not count.
    assert any("conventional" in rule for rule in judged(before, base, "feat: a"))
    repo.git("branch", "-f", "main")
    head = repo.commit({"b": "x"}, "wip")
    assert judged(base, head, "feat: a") == set()
    assert any("conventional" in rule for rule in judged(base, head, "Some things"))
    repo.commit({"a.log": "x"})
    assert judged(base, repo.commit({"a.log": None}), "feat: a") == {"org.no-logs"}


def test_lint_and_test_take_a_packs_folder(repo, call, floor):
    tests = "- {name: a log, after: {a.log: x}, expect: {no-logs: fail}}"
    floor.write({"waivers.yaml": "about: Ours." + EXCEPTION, "a.test.yaml": tests})
    assert "1 passed, 0 failed" in call(repo, "test", "--policy", floor.path).stdout
    assert call(repo, "lint", "--policy", floor.path).returncode == 0
    floor.write({"more.yaml": 'rules: {idle: {require: \'changed("a") or not changed("a")\'}}'})
    done = call(repo, "lint", "--policy", floor.path)
    assert done.returncode == 1 and "org.idle" in done.stdout
