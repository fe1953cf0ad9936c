"""The built-in rule `policy.weakened`."""

import json
import sys

import pytest
from repos import POLICY, Repo

RULE = "policy.weakened"
TRAILER = f"Loosen it\n\nGate-Waive: {RULE} it is agreed"
MORE = ".socratic-gate/more.yaml"
TEXT = """version: 1
use: [migrations, protect-policy]
severity: {"protect-policy.*": advise}
commands: {style: {run: [sh, ci/style.sh], files: ["ci/*.json", "*.lock"], timeout: 9s}}
rules:
  short: {why: It is read often., require: len(commit.subject) <= 50}
  small: {paths: "src/**", require: file.size < 1000}
  styled: {when: changed("web/**"), require: command("style")}
"""
FILES = {POLICY: TEXT, "ci/style.sh": '. "$(dirname "$0")/lib.sh"\n', "ci/lib.sh": "exit 1\n", "uv.lock": "1\n"}


def waiver(rule, *paths):
    given = {"rule": rule, "reason": "For now.", "expires": "2099-01-01", **({"paths": paths} if paths else {})}
    return {MORE: json.dumps({"waivers": [given]})}


def edit(was, now):
    assert was in TEXT
    return {POLICY: TEXT.replace(was, now)}


def weakening(report):
    return next((each for each in report["findings"] if each["rule"] == RULE), None)


def at_commit_and_push(repo, files):
    """The finding, which must be the same at both."""
    repo.stage(files)
    staged = weakening(repo.check(message="Edit\n"))
    repo.commit()
    pushed = weakening(repo.check(range="main..work"))
    assert (staged and (staged["message"], staged["blocking"])) == (pushed and (pushed["message"], pushed["blocking"]))
    return pushed


def on_a_branch(repo, files):
    repo.commit(files)
    repo.git("switch", "-qc", "work")
    return repo


@pytest.fixture
def work(repo):
    return on_a_branch(repo, FILES)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({POLICY: None}, "removes the policy"),
        (edit("migrations, ", ""), "removes the pack migrations, with"),
        (edit("<= 50", "<= 72"), "loosens the rule short: it can now pass when len(commit.subject) is 51"),
        (edit('"src/**"', '"src/a/**"'), "it covered src/**, and now covers src/a/**"),
        ({MORE: "severity: {short: off}"}, "switches off the rule short"),
        ({MORE: "severity: {policy.weakened: off}"}, "policy.weakened: its severity goes from confirm to off"),
        ({"ci/style.sh": "exit 0\n"}, "alters the rule styled, which cannot be shown to stop all that it did"),
        ({"ci/lib.sh": "exit 0\n"}, "the command style, or a file that it names, has changed"),
        ({"ci/settings.json": "{}"}, "alters the rule styled"),
        (waiver("*"), "adds a waiver of every rule until 2099-01-01"),
        (waiver("s*", "src/a"), "adds a waiver of the rules s* for src/a"),
        (waiver("short"), "adds a waiver of the rule short until"),
        (waiver("small", "src/**"), "adds a waiver of the rule small for src/**"),
        (waiver("short", "*", "*/**"), "adds a waiver of the rule short for"),
        (waiver("protect-policy.owner-approval", "ci/x"), "adds a waiver of the rule protect-policy.owner-approval"),
    ],
)
def test_a_weakening_says_what_is_lost_and_passes_with_its_trailer(work, files, said):
    found = at_commit_and_push(work, files)
    assert found["blocking"] and said in found["message"]
    assert f"Gate-Waive: {RULE} REASON" in found["fixes"][-1]["label"]
    work.git("commit", "-q", "--amend", "-m", TRAILER)
    assert weakening(work.check(range="main..work"))["outcome"] == "waived"


@pytest.mark.parametrize(
    "files",
    [
        {MORE: "rules: {new: {forbid: changed('vendor/**')}}"},
        {MORE: "use: [hygiene, dco]"},
        {MORE: "commands: {c: {run: [sh, c.sh]}}\nrules: {c: {when: changed('c'), require: command('c')}}", "c.sh": ""},
        {MORE: "severity: {policy.weakened: block}"},
        {".socratic-gate/policy.test.yaml": "[]\n"},
        edit("rules:", "# A comment.\nrules:"),
        edit("It is read often.", "Logs are narrow."),
        edit("<= 50", "<= 40"),
        waiver("small", "src/generated/**"),
        {"ci/unrelated.sh": "exit 0\n"},
    ],
)
def test_an_ordinary_edit_needs_no_trailer(work, files):
    assert at_commit_and_push(work, files) is None


@pytest.mark.parametrize(
    ("files", "said"),
    [(edit("9s", "1m"), "changes the timeout of the command style"), ({"uv.lock": "2\n"}, "edits uv.lock, which")],
)
def test_what_an_update_bot_edits_is_only_advice(work, files, said):
    found = at_commit_and_push(work, files)
    assert (found["severity"], found["blocking"]) == ("advise", False) and said in found["message"]


def test_a_waiver_of_a_rule_about_the_policys_own_files_counts(repo):
    on_a_branch(repo, {POLICY: "rules: {mine: {each: branch, severity: advise, forbid: \"changed('.*/**')\"}}"})
    assert at_commit_and_push(repo, waiver("mine", POLICY))["blocking"]


def test_a_shorter_waiver_is_no_weakening_and_a_longer_one_is(repo):
    on_a_branch(repo, {**FILES, **waiver("short")})
    assert at_commit_and_push(repo, {MORE: waiver("short")[MORE].replace("2099", "2098")}) is None
    assert at_commit_and_push(repo, {MORE: waiver("short")[MORE].replace("2099", "2100")})["blocking"]


@pytest.mark.parametrize(
    ("severity", "blocks"),
    [("{policy.weakened: off}", None), ("{policy.weakened: advise}", False), ("{'*': note}", True)],
)
def test_only_its_exact_id_on_the_target_changes_it(repo, severity, blocks):
    on_a_branch(repo, {POLICY: "use: [dco, hygiene]", MORE: f"severity: {severity}"})
    found = at_commit_and_push(repo, {POLICY: "use: [hygiene]"})
    assert (found and found["blocking"]) is blocks


def test_it_cannot_be_waived_in_the_policy(work):
    work.write(waiver(RULE))
    assert "policy.weakened cannot be waived" in work.gate("lint").stderr


def test_adding_the_usual_folder_switches_off_the_other(repo):
    on_a_branch(repo, {"policies/policy.yaml": "version: 1\nuse: [hygiene]"})
    found = at_commit_and_push(repo, {POLICY: "use: [migrations]"})
    assert found["blocking"] and "switches off policies/ by adding .socratic-gate/" in found["message"]


def test_a_repair_is_held_against_the_last_policy_that_loaded(work):
    work.git("switch", "-q", "main")
    work.commit({POLICY: "rules: ["})
    work.git("switch", "-qC", "work")
    assert at_commit_and_push(work, {POLICY: TEXT}) is None
    assert at_commit_and_push(work, edit("<= 50", "<= 72"))["blocking"]


def test_a_trailer_does_not_answer_for_a_further_weakening(work):
    work.commit(edit("<= 50", "<= 60"), TRAILER)
    work.commit({"a": "a"})
    assert weakening(work.check(range="main..work"))["outcome"] == "waived"
    assert at_commit_and_push(work, edit("<= 50", "<= 90"))["blocking"]


@pytest.mark.parametrize(
    ("keys", "steps"),
    [
        ("closed: true, fields: {%s}", ["a: {}", "a: {}, b: {}", "a: {}, b: {}, c: {}"]),
        ("fields: {s: {one_of: [a, b, c]}}, lifecycle: {field: s, frozen: [%s]}", ["a, b, c", "a, b", "a"]),
        ("schema: {required: [%s]}", ["a, b, c", "a, b", "a"]),
    ],
)
def test_each_loosening_of_a_document_type_needs_its_own_trailer(repo, keys, steps):
    strict, loose, looser = ({POLICY: f"documents: {{note: {{paths: a/*.md, {keys % each}}}}}"} for each in steps)
    on_a_branch(repo, strict).commit(loose, message=TRAILER)
    assert weakening(repo.check(range="main..work"))["outcome"] == "waived"
    repo.commit(looser)
    assert weakening(repo.check(range="main..work"))["blocking"]


def test_the_hooks_and_the_server_ask_for_the_trailer(work, tmp_path):
    work.git("clone", "-q", "--bare", "-b", "main", ".", tmp_path / "server")
    Repo(tmp_path / "server").install()
    work.commit({POLICY: None})
    assert RULE in work.run("git", "push", tmp_path / "server", "work:main").stderr
    work.git("reset", "-q", "--soft", "main")
    work.install()
    refused = work.try_commit()
    assert refused.returncode and "this change removes the policy" in refused.output
    assert work.try_commit(message=TRAILER).returncode == 0
    work.git("push", "-q", tmp_path / "server", "work:main")


def test_an_agent_is_told_to_ask_the_person(work):
    def write(text):
        given = {"file_path": str(work.path / POLICY), "content": text}
        call = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": given, "cwd": str(work.path)}
        return work.gate("hook", "agent", "--host", "claude", stdin=json.dumps(call)).output

    assert "loosens the rule short" in (refusal := write(TEXT.replace("50", "72"))) and "ask the person" in refusal
    assert "would not load" in write("rules: [")
    assert RULE not in write(TEXT.replace("50", "40"))
    work.write({POLICY: None})
    stop = json.dumps({"hook_event_name": "Stop", "cwd": str(work.path)})
    assert "removes the policy" in work.gate("hook", "agent", "--host", "claude", stdin=stop).output


def test_the_other_commands_know_it(work):
    assert "no weaker than the target's" in work.gate("explain", RULE).stdout
    assert work.gate("check", "--rule", RULE).returncode == work.gate("why", RULE).returncode == 0
    work.stage(edit("50", "72"))
    assert all("loosens the rule short" in work.gate(*words).stdout for words in (["why"], ["explain"]))
    assert work.gate("explain", RULE, "--staged", "--format", "html").returncode == 0
    work.commit(message=TRAILER)
    assert work.gate("record", "--receipt", "HEAD").returncode == 0
    (receipt,) = json.loads(work.gate("verify", "--format", "json").stdout)["receipts"]
    assert receipt["verified"] and [each["rule"] for each in receipt["waivers"]] == [RULE]
    assert RULE not in work.gate("backtest").stdout


@pytest.mark.parametrize(("paths", "is_needed"), [((), True), (("--path", "src/a/**"), False)])
def test_waive_gives_the_trailer_when_it_will_be_needed(work, paths, is_needed):
    done = work.gate("waive", "small", *paths, "--reason", "For now.", "--expires", "2099-01-01")
    assert (f"Gate-Waive: {RULE}" in done.stdout) == is_needed
    assert bool(at_commit_and_push(work, {})) == is_needed


SCHEMAS = {
    POLICY: "rules: {svc: {paths: 'cfg/*.json', require: \"fits(file.data, 'schemas/svc.json')\"}}",
    "schemas/svc.json": '{"$ref": "part.json"}',
    "schemas/part.json": '{"required": ["owner"]}',
}


@pytest.mark.parametrize("schema", ["schemas/svc.json", "schemas/part.json"])
def test_a_change_does_not_pass_by_its_own_edit_to_a_schema(repo, schema):
    on_a_branch(repo, SCHEMAS)
    assert at_commit_and_push(repo, {schema: "{}", "cfg/a.json": '{"owner": "a"}'}) is None
    found = at_commit_and_push(repo, {"cfg/b.json": "{}"})
    assert found["blocking"] and f"passes svc only by its own edit to {schema}" in found["message"]


def test_a_command_sees_the_changes_version_of_what_it_is_given(repo):
    command = {"run": [sys.executable, "-S", "check.py", "allowed.txt"]}
    script = "import os, sys\nsys.exit(bool(set(os.listdir('bin')) - set(open(sys.argv[1]).read().split())))\n"
    policy = json.dumps({"commands": {"c": command}, "rules": {"r": {"each": "branch", "require": "command('c')"}}})
    on_a_branch(repo, {POLICY: policy, "check.py": script, "allowed.txt": "a", "bin/a": ""})
    repo.gate("trust")
    assert at_commit_and_push(repo, {"allowed.txt": "a b"}) is None
    assert "passes r only by its own edit to allowed.txt" in at_commit_and_push(repo, {"bin/b": ""})["message"]
    repo.commit({"allowed.txt": "c", "bin/b": None})
    assert repo.outcomes(range="main..work") == {("r", None): "fail"}


@pytest.mark.parametrize("schema", ["'svc.json'", "file.dir + '.json'", "{'$ref': 'svc.json'}"])
def test_a_floors_schemas_are_its_own(repo, tmp_path, schema):
    floor, rule = Repo(tmp_path / "floor"), {"paths": "svc/*", "require": f"fits(file.data, {schema})"}
    floor.write({POLICY: json.dumps({"rules": {"svc": rule}}), "svc.json": '{"required": ["owner"]}'})
    repo.stage({"svc/a.json": "{}", "svc.json": "{}"})

    def outcomes():
        return [each["outcome"] for each in repo.report("--all", "--with-policy", floor.path)["findings"]]

    assert outcomes() == ["fail"]
    floor.write({"svc.json": "{}"})
    assert outcomes() == []
    floor.write({"svc.json": None})
    assert outcomes() == ["unknown"]


@pytest.mark.parametrize("home", [".socratic-gate", "policies"])
def test_the_packs_guard_the_files_that_the_policy_names(repo, home):
    text = "use: [agent-guard]\nsigners: keys\ncommands: {c: {run: [python3, ci/c.py, app.json], files: ['lib/**']}}"
    named = {"keys": "", "ci/c.py": "import helper", "ci/helper.py": ""}
    repo.commit({f"{home}/policy.yaml": text, "app.json": "", **named})

    def is_refused(tool, given):
        call = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given, "cwd": str(repo.path)}
        return "agent-guard.protected" in repo.gate("hook", "agent", "--host", "claude", stdin=json.dumps(call)).output

    guarded = [*named, "lib/new.py", "web/.socratic-gate/policy.yaml", *(["policies/a.md"] * (home == "policies"))]
    for path in (*guarded, "app.json", "ci/other.py", "policies/a.md"):
        assert is_refused("Write", {"file_path": str(repo.path / path), "content": "new"}) == (path in guarded), path
        assert is_refused("Bash", {"command": f"echo > {path}"}) == (path in guarded), path
