"""A folder's policy is a layer of the one run: what it sees, what it may do, and which copy of it judges."""

import json
import sys

import pytest
from in_process import json_from
from repos import POLICY
from scenes import AGREED, MIGRATIONS, RECORDS, WEAKENED, branch, record, rule

from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.runs import Options
from socratic_gate.gate.stops import StopGate
from socratic_gate.gate.writes import WriteGate
from socratic_gate.tools.records.receipts import NOTES

API, WEB = f"teams/api/{POLICY}", f"web/{POLICY}"
NO_TODO = "rules:\n  no-todo: {paths: 'src/*.txt', forbid: 'matches(file.text, \"TODO\")'}\n"
LAX = "rules: {anything: {require: true}}\n"
BROKEN = "rules: ["
A, W = "teams/api/src/a.txt", "web/src/w.txt"
IN_API = {("teams/api:no-todo", A): "fail"}
IN_WEB = {("web:no-todo", W): "fail"}
RANGE = "main..HEAD"


def waiver(name, paths=""):
    return f"waivers: [{{rule: '{name}', {paths and f'paths: [{paths}],'} reason: Agreed., expires: 2999-01-01}}]\n"


@pytest.fixture(params=[LAX, None], ids=["with a root", "without"])
def teams(request, repo):
    repo.commit({API: NO_TODO, WEB: NO_TODO, **({POLICY: request.param} if request.param else {})})
    branch(repo)
    return repo


def at_both_gates(repo, files, message="change"):
    repo.stage(files)
    staged = repo.outcomes(message=message)
    repo.commit(message=message)
    assert repo.outcomes(range=RANGE) == staged
    return staged


def refusal(repo, *args):
    done = repo.gate(*args)
    assert done.returncode == 2, done.output
    return done.output


def written(repo, files):
    with Git(str(repo.path)) as git:
        report = WriteGate(git, Options()).check_write({path: text.encode() for path, text in files.items()})
    return {(each.rule, each.path) for each in report.findings if each.blocking}


def test_paths_start_at_the_folder_and_findings_at_the_root(teams):
    assert at_both_gates(teams, {"src/r.txt": "TODO\n"}) == {}
    assert at_both_gates(teams, {A: "fine\nTODO\n", "teams/api/b.txt": "TODO\n"}) == IN_API
    (finding,) = teams.report("--all")["findings"]
    assert (finding["path"], finding["at"]) == (A, f"{API}:2")
    assert {cause["path"] for cause in finding["causes"]} == {A}
    assert teams.report("web")["findings"] == []
    assert teams.report("--all", "--rule", "web:no-todo")["findings"] == []


def test_commit_and_branch_rules_apply_when_the_folder_changes(repo):
    rules = "rules:\n  ticket: {require: '\"WEB\" in commit.subject'}\n"
    rules += "  notes: {each: branch, require: 'changed(\"NEWS\")'}\n"
    repo.commit({WEB: rules})
    branch(repo)
    assert at_both_gates(repo, {"NEWS": "n\n"}) == {}
    bad = repo.commit({W: "w\n"})
    repo.commit({"other": "o\n"})
    found = {(each["rule"], each["commit"]) for each in repo.check(range=RANGE)["findings"]}
    assert found == {("web:ticket", bad), ("web:notes", None)}
    repo.commit({W: None}, "WEB-1 Undo that")
    assert [each["commit"] for each in repo.check(range=RANGE)["findings"]] == [bad]


@pytest.mark.parametrize(
    "edit",
    [
        None,
        LAX,
        NO_TODO + "severity: {'*': off}\n",
        NO_TODO + waiver("*", "'**'"),
        rule("false", "file"),
        rule("false"),
    ],
)
def test_no_edit_to_one_teams_policy_changes_a_verdict_elsewhere(repo, edit):
    repo.policy(NO_TODO, {API: NO_TODO, WEB: NO_TODO})
    repo.commit({API: edit})
    branch(repo)
    assert at_both_gates(repo, {"web/clean.txt": "", "clean.txt": ""}) == {}
    assert at_both_gates(repo, {W: "TODO\n", "src/r.txt": "TODO\n"}) == IN_WEB | {("no-todo", "src/r.txt"): "fail"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("target: main", "cannot have `target`"),
        ("merge: squash", "cannot have `merge`"),
        ("signers: keys", "cannot have `signers`"),
        ("ignore_policies: []", "cannot have `ignore_policies`"),
        ("commands: {x: {run: [x]}}", "cannot have `commands`"),
        ("plugins: [p.py]", "cannot have `plugins`"),
        ("canon: {c: {file: c.json}}", "cannot have `canon`"),
        ("judge: {run: [x]}", "cannot have `judge`"),
        ("  t: {each: tool, require: true}", "a rule for each tool"),
        ("  p: {each: push, require: true}", "a rule for each push"),
        ("severity: {policy.weakened: off}", "only the root's policy"),
        ("severity: {'teams/api:no-todo': off}", "no rule is called"),
        (waiver("anything"), "no rule is called"),
    ],
)
def test_what_it_may_not_hold(repo, text, said):
    repo.policy(LAX)
    repo.stage({WEB: f"{NO_TODO}{text}\n"})
    output = refusal(repo, "check")
    assert said in output and f"{WEB}:3" in output


def test_a_file_that_is_moved_out_is_deleted(repo):
    text = "create table t (id int);\n"
    repo.commit({WEB: MIGRATIONS, "web/migrations/1.sql": text})
    branch(repo)
    moved = {"web/migrations/1.sql": None, "migrations/1.sql": text}
    assert at_both_gates(repo, moved) == {("web:append-only", "web/migrations/1.sql"): "fail"}


@pytest.mark.parametrize(
    "edit", [{API: None}, {POLICY: LAX + "ignore_policies: [teams/api]\n"}], ids=["deleted", "ignored"]
)
def test_dropping_it_is_a_weakening_and_the_targets_copy_judges(teams, edit):
    assert at_both_gates(teams, edit) == WEAKENED
    assert "the policy of teams/api" in teams.check(range=RANGE)["findings"][0]["message"]
    teams.stage({A: "TODO\n"})
    assert teams.outcomes().items() >= IN_API.items()
    teams.commit(message=AGREED)
    assert teams.outcomes(range=RANGE) == IN_API | {("policy.weakened", None): "waived"}
    teams.git("branch", "-f", "main")
    assert at_both_gates(teams, {A: "TODO more\n"}) == {}


@pytest.mark.parametrize(
    ("files", "weakens"),
    [
        ({API: LAX}, True),
        ({API: NO_TODO + waiver("no-todo", "'src/**'")}, True),
        ({API: NO_TODO + waiver("no-todo", "src/a.txt")}, False),
        ({API: NO_TODO + "  more: {require: true}\n"}, False),
        ({POLICY: LAX + "severity: {'*:no-todo': advise}\n"}, True),
        ({POLICY: LAX + waiver("web:no-todo", "'web/**'")}, True),
        ({POLICY: LAX + waiver("web:no-todo", W)}, False),
        ({POLICY: LAX + "ignore_policies: [elsewhere]\n"}, False),
    ],
)
def test_what_weakens_it(teams, files, weakens):
    assert at_both_gates(teams, files) == (WEAKENED if weakens else {})
    assert teams.gate("diff", "main").returncode == teams.gate("diff", "main", "HEAD").returncode


def test_a_trailer_does_not_cover_a_later_weakening_from_the_root(teams):
    teams.commit({API: NO_TODO + waiver("no-todo", "'**'")}, AGREED)
    teams.commit({POLICY: LAX + "ignore_policies: [teams]\n"})
    assert teams.outcomes(range=RANGE) == WEAKENED


def test_the_roots_waivers_and_severity_reach_it(repo):
    root = "severity: {'teams/*:no-todo': advise}\n" + waiver("web:no-todo", W)
    repo.commit({POLICY: root, API: NO_TODO, WEB: NO_TODO})
    repo.stage({A: "TODO\n", W: "TODO\n", "web/src/x.txt": "TODO\n"})
    found = {each["path"]: (each["outcome"], each["blocking"]) for each in repo.check()["findings"]}
    assert found == {A: ("fail", False), W: ("waived", False), "web/src/x.txt": ("fail", True)}


def test_a_broken_one_blocks_its_folder_lets_its_repair_through_and_leaves_others_alone(teams):
    teams.commit({API: BROKEN})
    assert API in refusal(teams, "check", "--range", RANGE)
    teams.git("branch", "-f", "main")
    assert at_both_gates(teams, {W: "TODO\n"}) == IN_WEB
    assert written(teams, {"web/src/x.txt": "fine\n"}) == written(teams, {API: "rules: {"}) == set()
    assert teams.report("web")["verdict"] == "block"
    with pytest.raises(Exception, match=API):
        written(teams, {A: "fine\n"})
    teams.stage({W: None, A: "fine\n"})
    assert API in refusal(teams, "check")
    teams.commit()
    assert API in refusal(teams, "check", "--range", RANGE)
    assert at_both_gates(teams, {API: NO_TODO}) == {}
    assert at_both_gates(teams, {A: "TODO\n"}) == IN_API


def test_one_that_never_loaded_blocks_a_branch_from_before_it(repo):
    repo.policy(LAX)
    branch(repo)
    repo.commit({W: "fine\n"})
    repo.git("switch", "-q", "main")
    repo.commit({WEB: BROKEN})
    repo.git("switch", "-q", "-")
    assert WEB in refusal(repo, "check", "--range", RANGE)


def test_vendored_code_and_examples_have_no_say_unless_the_root_says_so(repo):
    repo.commit({f"{folder}/{POLICY}": BROKEN for folder in ("vendor/x", "a/testdata", "examples/y")})
    assert "no policy" in refusal(repo, "check")
    repo.policy(LAX)
    assert repo.outcomes(mode="all") == {}
    repo.policy(LAX + "ignore_policies: [vendor, a]\n")
    assert "examples/y" in refusal(repo, "check", "--all")


def test_a_pack_that_several_layers_use_reports_a_fault_once(repo):
    use = "use: [conventional-commits]\n"
    repo.commit({API: use, WEB: use, f"teams/{POLICY}": use})
    repo.stage({A: "a\n", W: "w\n"})
    rules = [each["rule"] for each in repo.check(message="no type")["findings"]]
    assert rules and all(name.startswith("teams:") for name in rules) and len(set(rules)) == len(rules)


LINTER = """import sys
for path in sys.argv[1:]:
    if "TODO" in open(path).read():
        print(f"{path}:1: unfinished")
"""


def test_it_uses_the_roots_commands_at_the_root(repo):
    commands = {"commands": {"lint": {"run": [sys.executable, "lint.py"], "pass_files": True, "output": "lines"}}}
    repo.commit({POLICY: json.dumps(commands), "lint.py": LINTER, WEB: rule('command("lint")', "file")})
    branch(repo)
    repo.stage({W: "TODO\n", "web/lint.py": "raise SystemExit(0)\n"})
    assert set(repo.outcomes().values()) == {"unknown"}
    assert repo.gate("trust").returncode == 0
    assert at_both_gates(repo, {}) == {("web:r", W): "fail"}
    repo.git("reset", "-q", "--hard", "main")
    repo.commit({"lint.py": "pass\n"})
    assert repo.outcomes(range=RANGE) == WEAKENED


def test_owners_are_the_repositorys(repo):
    repo.commit({"CODEOWNERS": "/web/src/ @web\n", WEB: rule('"@web" in owners(file.path)', "file")})
    repo.stage({W: "w\n", "web/other": "o\n"})
    assert repo.outcomes() == {("web:r", "web/other"): "fail"}


def test_a_secret_that_the_root_finds_is_masked_in_a_folders_finding(repo):
    secret = "pin-" + "48151623"
    root = rule('not find_all(file.text, "pin-[0-9]+")', "file", redact="true", paths="web/**")
    repo.commit({POLICY: root, WEB: rule('not find_all(file.text, "TODO.*")', "file")})
    repo.stage({W: f"TODO {secret}\n"})
    output = repo.gate("check", "--rule", "web:r").output
    assert "web:r" in output and secret not in output


def test_an_untouched_document_is_broken_from_afar_and_ids_are_each_folders_own(repo):
    repo.commit({API: RECORDS, WEB: RECORDS, "web/adr/1.md": record(1), "web/adr/2.md": record(2, see=1)})
    branch(repo)
    found = at_both_gates(repo, {"teams/api/adr/1.md": record(1, body="Other."), "web/adr/1.md": None})
    assert found == {("web:adr.field.see", "web/adr/2.md"): "fail"}


def test_edits_and_fix_name_the_repositorys_paths(repo):
    header = "rules:\n  header: {paths: 'src/*', require: '\"(c)\" in file.text', edit: {prepend: '\"(c) \"'}}\n"
    repo.commit({API: RECORDS, WEB: header})
    repo.stage({"teams/api/adr/1.md": record(1, "Proposed"), W: "w\n", "src/w.txt": "w\n"})
    edits = [edit for each in repo.report()["findings"] for fix in each["fixes"] for edit in fix["edits"]]
    assert {edit["path"] for edit in edits} == {"teams/api/adr/1.md", W}
    assert repo.gate("fix", "web").returncode == 0
    assert [(repo.path / path).read_text() for path in (W, "src/w.txt")] == ["(c) w\n", "w\n"]
    assert repo.gate("fix", "--stage").returncode == 0
    assert (repo.path / "teams/api/adr/1.md").read_text() == record(1)


def test_an_agent_meets_it_at_a_write_and_at_the_stop(teams):
    teams.write({API: LAX})
    assert written(teams, {A: "TODO\n"}) == set(IN_API)
    teams.write({A: "TODO\n"})
    with Git(str(teams.path)) as git:
        assert "teams/api:no-todo" in {rule.id for rule in WriteGate(git, Options()).policy().rules}
        report = StopGate(git, Options(), "session").check(lambda delta: False)
    assert {(each.rule, each.path) for each in report.findings if each.blocking} == set(IN_API)


def test_an_agent_is_given_a_skeleton_of_a_folders_document(repo):
    from socratic_gate.tools.skeletons.places import rules_for

    repo.commit({WEB: RECORDS, "web/adr/1.md": record(1)})
    with Git(str(repo.path)) as git:
        data = rules_for(WriteGate(git, Options()), "web/adr")
    assert (data["next_id"], data["skeleton_path"]) == ("2", "web/adr/2.md") and "skeleton_lacks" not in data


def test_the_editor_shows_its_findings_and_its_mistakes(teams):
    from socratic_gate.frontends.lsp.repository import Repository
    from socratic_gate.frontends.lsp.text import Buffer

    def shown(texts):
        buffers = {path: Buffer((teams.path / path).as_uri(), text, "utf-16") for path, text in texts.items()}
        return [[each.code or each.message for each in found] for _, found in repository.judge(buffers)]

    repository = Repository(str(teams.path.resolve()), "utf-16")
    assert shown({A: "TODO\n", W: "fine\n"}) == [["teams/api:no-todo"], []]
    in_policy, in_api, in_web = shown({API: BROKEN, A: "fine\n", W: "TODO\n"})
    assert in_policy and in_api and in_web == ["web:no-todo"]


def test_the_hooks_apply_it(teams):
    teams.install()
    assert teams.try_commit({"free.txt": "TODO\n"}).output == ""
    assert "block[web:no-todo]" in teams.try_commit({W: "TODO\n"}).output
    assert "web:no-todo at web/src/w.txt" in teams.gate("why").output


def test_ci_judges_by_the_targets_copy_and_runs_the_roots_commands(repo):
    commands = {"commands": {"lint": {"run": [sys.executable, "lint.py"], "pass_files": True, "output": "lines"}}}
    repo.commit({POLICY: json.dumps(commands), "lint.py": LINTER, WEB: rule('command("lint")', "file")})
    branch(repo)
    repo.commit({WEB: LAX, W: "TODO\n"})
    found = json_from(repo.path, "ci", "--range", RANGE)[1]["findings"]
    assert {(each["rule"], each["path"]): each["outcome"] for each in found} == WEAKENED | {("web:r", W): "fail"}


def test_a_receipt_takes_it_in(teams):
    teams.commit({W: "TODO\n"})
    teams.gate("record", "--receipt")
    receipt = json.loads(teams.git("notes", f"--ref={NOTES}", "show"))
    assert receipt["verdict"] == "block"
    assert {"rule": "web:no-todo", "subject": W, "outcome": "fail"} in [each["conclusion"] for each in receipt["steps"]]


def test_explain_knows_folders_that_the_change_leaves_alone(repo):
    repo.commit({API: NO_TODO, WEB: RECORDS})

    def explained(*args):
        return json_from(repo.path, "explain", *args)[1]

    assert [each["rule"] for each in explained(A)["rules"]] == ["teams/api:no-todo"]
    assert explained("teams/api:no-todo")["at"] == f"{API}:2"
    assert explained("web:adr")["paths"] == ["web/adr/*.md"]
    assert explained("web/adr/1.md")["type"] == "adr"
    briefing = repo.gate("explain", "--format", "agents").output
    assert "teams/api/src/*.txt" in briefing and "web/adr/*.md" in briefing
    assert "web:adr.lifecycle" in repo.gate("explain", "--format", "html").output


def test_waive_writes_to_the_folders_own_policy(teams):
    teams.stage({W: "TODO\n"})
    given = "waive", "web:no-todo", "--reason", "Agreed.", "--expires", "2999-01-01", "--path"
    assert "is not under web" in refusal(teams, *given, A)
    assert json_from(teams.path, *given, W)[1]["file"] == "web/.socratic-gate/waivers.yaml"
    teams.stage({})
    assert teams.outcomes() == {("web:no-todo", W): "waived"}


def test_status_backtest_and_diff_take_in_every_folder(teams):
    teams.commit({A: "TODO\n", WEB: NO_TODO + "  more: {require: true}\n"})
    assert json_from(teams.path, "status")[1]["repositories"][0]["debts"] == {"teams/api:no-todo": 1}
    backtest = json_from(teams.path, "backtest")[1]
    assert [(each["rule"], each["path"]) for each in backtest["findings"]] == list(IN_API)
    changes = json_from(teams.path, "diff", "main")[1]["changes"]
    assert {each["rule"]: each["relation"] for each in changes}["web:more"] == "added"
    teams.write({WEB: BROKEN})
    (row,) = json_from(teams.path, "status")[1]["repositories"]
    assert row["debts"] == {"teams/api:no-todo": 1} and WEB in row["notes"][0]


def test_test_and_lint_take_in_every_folder(teams):
    tests = "- {name: unfinished, after: {src/a.txt: TODO}, expect: {no-todo: fail}}\n"
    wrong = NO_TODO.replace("{paths", "{good: TODO, paths")
    teams.stage({"teams/api/.socratic-gate/a.test.yaml": tests, A: "", W: "", WEB: wrong})
    status, result = json_from(teams.path, "test")
    assert (status, result["passed"], result["failed"]) == (1, 1, 1)
    assert teams.gate("test", "teams/api/.socratic-gate/a.test.yaml").returncode == 0
    assert teams.outcomes() == {("policy.examples", WEB): "fail"}
    assert {each["rule"] for each in json_from(teams.path, "lint")[1]["problems"]} <= {"anything"}
    teams.write({WEB: rule("true"), POLICY: "severity: {'web:typo': advise}\n"})
    problems = {(each["kind"], each["rule"]) for each in json_from(teams.path, "lint")[1]["problems"]}
    assert problems == {("never-fails", "web:r"), ("no-such-rule", "web:typo")}


@pytest.mark.parametrize("folder", ["a b", "[x]", "é\nf"])
def test_a_folder_may_have_any_name(repo, folder):
    repo.commit({f"{folder}/{POLICY}": NO_TODO + waiver("no-todo", "src/b.txt")})
    branch(repo)
    found = at_both_gates(repo, {f"{folder}/src/{name}.txt": "TODO\n" for name in "ab"})
    assert sorted(found.values()) == ["fail", "waived"]


def test_a_change_to_many_folders_finds_its_policies_too(teams):
    assert at_both_gates(teams, {f"d{number}/x": "" for number in range(70)} | {W: "TODO\n"}) == IN_WEB


def test_a_folders_document_may_reach_a_state_by_steps(repo):
    def at(status):
        return {"web/adr/a.md": f"---\nstatus: {status}\n---\n"}

    moves = "{draft: [review], review: [live]}"
    policy = f"documents: {{adr: {{paths: 'adr/*.md', lifecycle: {{field: status, moves: {moves}}}}}}}\n"
    repo.commit({WEB: policy, **at("draft")})
    branch(repo)
    repo.commit(at("review"))
    repo.commit(at("live"))
    assert repo.outcomes(range=RANGE) == {}
