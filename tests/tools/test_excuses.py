import json

import forge
import pytest
from repos import POLICY, Repo

RULES = """version: 1
# Ask the platform team before editing.
rules:
  no-todo: {why: Work is tracked elsewhere., each: file, forbid: 'starts_with(file.text, "TODO")'}  # since 2024
  deploy: {why: Deploys are watched., severity: confirm, forbid: changed("deploy/**")}
  drafts: {why: Drafts go stale., each: file, severity: advise, forbid: file.stem == "draft"}
"""
WAIVER = "waivers: [{rule: no-todo, paths: old/**, reason: Imported as it was, expires: 2099-03-10}]\n"
TODO = {"old/a.txt": "TODO\n"}
DEPLOY = {"deploy/api.yaml": "replicas: 2\n"}


def outcomes(done):
    return {(each["rule"], each["path"]): each["outcome"] for each in done.report["findings"]}


def in_ci(repo, call, folder, before, after):
    event = {"before": before, "after": after, "ref": "refs/heads/main", "repository": {"default_branch": "main"}}
    with forge.Api() as api:
        done = call(repo, "ci", "--format", "json", env=forge.github_env(folder, "push", event, api))
    return done, (folder / "summary").read_text()


@pytest.mark.parametrize(
    ("now", "status", "said"),
    [
        ("2099-03-02T12:00Z", 0, "waived until 2099-03-10"),
        ("2099-03-03T12:00Z", 0, "expires in 7 days"),
        ("2099-03-10T23:59Z", 0, "expires today"),
        ("2099-03-11T00:00Z", 1, "expired on 2099-03-10"),
    ],
)
def test_a_waiver_warns_in_its_last_week_and_then_blocks(repo, call, now, status, said):
    repo.commit({POLICY: RULES + WAIVER})
    repo.stage(TODO)
    done = call(repo, "check", "--now", now)
    assert done.returncode == status and said in done.words and "Imported as it was" in done.words
    assert ("expires" in done.words) == ("expires" in said)


def test_a_waiver_ends_in_the_policys_time_zone(repo, call):
    repo.commit({POLICY: RULES + WAIVER + "timezone: Asia/Tokyo\n"})
    repo.stage(TODO)
    assert [call(repo, "check", "--now", f"2099-03-10T{hour}:00Z").returncode for hour in (14, 15)] == [0, 1]


def test_a_waiver_covers_only_its_paths(repo, call):
    repo.commit({POLICY: RULES + "waivers: [{rule: '*', paths: '*/a.*', reason: Agreed, expires: 2099-03-10}]\n"})
    repo.stage({**TODO, "old/b.txt": "TODO\n", "deploy/a.yaml": "a"})
    assert sorted(outcomes(call(repo, "check", "--format", "json")).values()) == ["fail", "waived", "waived"]
    repo.stage({"old/b.txt": None, **DEPLOY})
    assert call(repo, "check").returncode == 1


def test_a_change_cannot_waive_itself(repo, call, tmp_path):
    before = repo.commit({POLICY: RULES})
    repo.git("remote", "add", "origin", Repo.init(tmp_path / "server.git", "--bare").path)
    repo.git("push", "-q", "origin", "main")
    repo.install()
    done = repo.try_commit({POLICY: RULES + WAIVER, **TODO})
    assert done.returncode == 0 and "only by its own edit" in " ".join(done.output.split())
    pushed = repo.run("git", "push", "origin", "main")
    assert pushed.returncode == 1 and "block[no-todo]" in pushed.output
    done, _ = in_ci(repo, call, tmp_path / "job", before, repo.git("rev-parse", "HEAD"))
    assert (done.returncode, outcomes(done)) == (1, {("no-todo", "old/a.txt"): "fail"})


def test_every_excuse_is_in_the_report_and_the_summary(repo, call, tmp_path):
    before = repo.commit({POLICY: RULES + WAIVER})
    after = repo.commit({**TODO, **DEPLOY}, "Scale up\n\nGate-Waive: deploy the outage is over")
    done, summary = in_ci(repo, call, tmp_path / "job", before, after)
    assert (done.returncode, done.report["counts"]["waived"]) == (0, 2)
    shown = [
        call(repo, "check", "--range", "HEAD^..HEAD", "--format", each).words for each in ("text", "sarif", "junit")
    ]
    for text in (summary, done.words, *shown):
        assert "Imported as it was" in text and "the outage is over" in text


def test_a_trailer_excuses_confirm_through_the_hooks(repo):
    repo.commit({POLICY: RULES})
    repo.install()
    done = repo.try_commit(DEPLOY)
    assert done.returncode == 1 and done.output.count("confirm[deploy]") == 1
    done = repo.try_commit(message="Scale\n\nGate-Waive: deploy")
    assert done.returncode == 1 and "gives no reason" in done.output
    done = repo.try_commit(message="Scale\n\nGate-Waive: deploy the outage is over")
    assert done.returncode == 0 and done.output.count("waived[deploy]") == 1
    assert repo.try_commit({"deploy/web.yaml": "a"}).returncode == 1


def test_without_the_message_hook_confirm_blocks_at_once(repo):
    repo.commit({POLICY: RULES})
    repo.install()
    (repo.path / ".git/hooks/commit-msg").unlink()
    done = repo.try_commit(DEPLOY, "Scale\n\nGate-Waive: deploy the outage is over")
    assert done.returncode == 1 and "confirm[deploy]" in done.output


@pytest.mark.parametrize("removed", ["pre-push", "pre-commit", "commit-msg"])
def test_a_trailer_never_excuses_a_block(repo, call, removed):
    repo.commit({POLICY: RULES})
    repo.install()
    (repo.path / ".git/hooks" / removed).unlink()
    message = "Import\n\nGate-Waive: no-todo it is urgent"
    done = repo.try_commit(TODO, message)
    assert done.returncode == 1 and "block[no-todo]" in done.output
    repo.commit(message=message)
    assert call(repo, "check", "--range", "HEAD^..HEAD").returncode == 1


@pytest.mark.parametrize(
    "kept",
    [
        None,
        "# Reviewed monthly.\r\nwaivers:\r\n- {rule: deploy, reason: Agreed, expires: 2099-01-01}  # by ops",
        "waivers: [{rule: deploy, reason: Agreed, expires: 2099-01-01}]  # by ops\n",
    ],
)
def test_waive_leaves_what_is_written_alone(repo, call, kept):
    path = ".socratic-gate/waivers.yaml"
    repo.commit({POLICY: RULES, **({path: kept} if kept else {})})
    reason = 'It says: "no" # 😀 \\'
    for glob in ("old/**", "*.txt"):
        done = call(repo, "waive", "no-todo", "--path", glob, "--reason", reason, "--expires", "2099-03-10")
        assert done.returncode == 0, done.words
    assert (repo.path / POLICY).read_text() == RULES
    assert (repo.path / path).read_bytes().startswith((kept or "").encode())
    repo.commit()
    repo.stage({**TODO, "b.txt": "TODO"})
    findings = call(repo, "check", "--format", "json").report["findings"]
    assert [(each["outcome"], each["excuse"].endswith(reason)) for each in findings] == [("waived", True)] * 2


@pytest.mark.parametrize(
    ("rule", "reason", "expires", "said"),
    [
        ("no-tood", "Agreed", "2099-01-01", 'did you mean "no-todo"'),
        ("no-todo", " ", "2099-01-01", "needs a reason"),
        ("no-todo", "Agreed", "2001-01-01", "is past"),
        ("no-todo", "Agreed", "soon", "soon"),
    ],
)
def test_a_bad_waiver_is_not_written(repo, call, rule, reason, expires, said):
    repo.commit({POLICY: RULES})
    done = call(repo, "waive", rule, "--reason", reason, "--expires", expires)
    assert done.returncode == 2 and said in done.words and not repo.git("status", "--porcelain")


def test_dismissed_advice_is_hidden_for_a_day_and_never_in_ci(repo, call, tmp_path):
    before = repo.commit({POLICY: RULES})
    repo.stage({"draft.md": "a", "b/draft.md": "b"})
    first, second = call(repo, "check", "--format", "json").report["findings"]
    assert f"socratic-gate dismiss {first['fingerprint']}" in call(repo, "check").words
    assert call(repo, "dismiss", first["fingerprint"], "--now", "2099-01-01T10:00Z").returncode == 0
    assert call(repo, "check", "--format", "json", "--now", "2099-01-02T09:59Z").report["findings"] == [second]
    assert call(repo, "check", "--format", "json", "--now", "2099-01-02T10:00Z").report["findings"] == [first, second]
    assert len(outcomes(in_ci(repo, call, tmp_path / "job", before, repo.commit())[0])) == 2


def test_what_blocks_cannot_be_dismissed(repo, call):
    repo.commit({POLICY: RULES})
    repo.stage(TODO)
    fingerprint = call(repo, "check", "--format", "json").report["findings"][0]["fingerprint"]
    assert call(repo, "dismiss", fingerprint).returncode == call(repo, "dismiss", "no-todo").returncode == 2
    repo.stage({"old/a.txt": None})
    assert call(repo, "dismiss", fingerprint).returncode == 2
    repo.stage(TODO)
    assert call(repo, "check").returncode == 1


def test_only_advice_that_was_given_can_be_dismissed_even_after_its_commit(repo, call):
    repo.commit({POLICY: RULES})
    repo.stage({"draft.md": "a"})
    fingerprint = call(repo, "check", "--format", "json").report["findings"][0]["fingerprint"]
    repo.commit()
    mistyped = call(repo, "dismiss", "0123456789abcdef")
    assert mistyped.returncode == 2 and "no advice in this clone has the fingerprint" in mistyped.words
    assert call(repo, "dismiss", fingerprint).returncode == 0


@pytest.mark.parametrize("damage", ["{", '{"version": 1, "records": {"a": 5}}'])
def test_damaged_dismissals_do_not_stop_a_commit(repo, call, damage):
    repo.commit({POLICY: RULES})
    repo.stage({"draft.md": "a"})
    repo.write({".git/socratic-gate/dismissed.json": damage})
    done = call(repo, "check")
    assert done.returncode == 0 and "advise[drafts]" in done.words and "dismissed.json" in done.words


def test_a_reason_cannot_redraw_the_terminal(repo, call):
    repo.commit({POLICY: RULES})
    repo.commit(DEPLOY, "Scale \x1b[2J\n\nGate-Waive: deploy fine \x1b[2J")
    done = call(repo, "check", "--range", "HEAD^..HEAD")
    assert "waived[deploy]" in done.words and "\x1b" not in done.words


@pytest.mark.parametrize(
    ("given", "written", "note"),
    [
        ("a.md", "docs/a.md", ""),
        ("docs/a.md", "docs/a.md", ""),
        ("docs/new/**", "docs/new/**", ""),
        ("docs/b.md", "docs/b.md", "there is no file docs/b.md now"),
        ("docs", "docs", "write docs/** for a folder"),
    ],
)
def test_a_waivers_path_may_start_from_the_current_folder_and_a_stray_one_gets_a_note(repo, given, written, note):
    repo.policy("rules: {r: {each: file, require: file.size < 9}}", {"docs/a.md": "a"})
    more = ["--reason", "Old", "--expires", "2099-01-01", "--format", "json"]
    done = repo.gate("waive", "r", "--path", given, *more, cwd="docs")
    assert json.loads(done.stdout)["waiver"]["paths"] == [written]
    assert note in done.stderr and bool(done.stderr) == bool(note)
