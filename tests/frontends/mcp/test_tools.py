import json
import os
import sys

import pytest
from mcp.shared.exceptions import MCPError
from repos import POLICY, Repo
from socratic_engine.mcp_server import SocraticMCP

NEW = "---\nid: 2\nstatus: proposed\n---\nUse a queue.\n"
TREE = {
    "op": "OR",
    "children": [
        {"predicate": "type_prefix", "args": ["$type", "PLAN-"], "home": "plans"},
        {"predicate": "type_prefix", "args": ["$type", "SPEC-"], "home": "specs"},
    ],
}
VSL = 'socratic("P") = { op: OR, children: [{ predicate: "type_prefix", args: ["$type", "SPEC-"], home: "specs" }] }'
posix = pytest.mark.skipif(sys.platform != "linux", reason="needs links, and names that are not UTF-8")


def blocking(report):
    return [each["rule"] for each in report["findings"] if each["blocking"]]


def test_every_tool_is_typed_and_says_when_to_call_it(agent):
    tools = {each.name: each for each in agent.portal.call(agent.client.list_tools).tools}
    assert tools.keys() >= {
        *("gate_check_write", "gate_check", "gate_rules_for", "gate_explain", "gate_ask", "record_inference"),
        *("socratic_build", "socratic_evaluate", "socratic_diagnose", "socratic_canon_query"),
    }
    for name, each in tools.items():
        assert each.description.startswith("Call ") and each.output_schema
        assert "workspace" not in each.input_schema["properties"]
        assert not any(word in name for word in ("waive", "trust", "attest", "dismiss"))
    assert tools["gate_check_write"].annotations.read_only_hint


def test_a_refused_write_is_mended_by_its_fix_and_then_commits(agent, project):
    def record(fields):
        return "---\n" + "".join(f"{name}: {value}\n" for name, value in fields.items()) + "---\nUse a queue.\n"

    project.install()
    fields = {"id": 2, "status": "accepted"}
    report = agent("gate_check_write", path="adr/2.md", content=record(fields))
    assert (report["verdict"], report["gate"], blocking(report)) == ("block", "write", ["adr.lifecycle"])
    assert not project.git("status", "--porcelain")
    assert project.try_commit({"adr/2.md": record(fields)}).returncode == 1
    project.git("reset", "-q", "--hard")

    action = report["findings"][0]["fixes"][0]["action"]
    mended = record(fields | action["set"])
    assert agent("gate_check_write", path=action["path"], content=mended)["verdict"] == "pass"
    assert project.try_commit({action["path"]: mended}).returncode == 0


@pytest.mark.parametrize(
    ("change", "refused"),
    [
        ({"edits": [{"old": "accepted", "new": "superseded"}]}, []),
        ({"edits": [{"old": "accepted", "new": "x"}, {"old": ": x", "new": ": proposed"}]}, ["adr.lifecycle"]),
        ({"delete": True}, ["adr.frozen"]),
        ({"rename_to": "adr/1-cache.md"}, []),
        ({"rename_to": "attic/1.md"}, ["adr.frozen"]),
        ({"rename_to": "adr/1-cache.md", "edits": [{"old": "cache", "new": "queue"}]}, ["adr.frozen"]),
    ],
)
def test_edits_deletions_and_renames(agent, project, change, refused):
    assert blocking(agent("gate_check_write", path="adr/1.md", **change)) == refused
    assert blocking(agent("gate_check_write", changes=[{"path": str(project.path / "adr/1.md"), **change}])) == refused


def test_changes_are_judged_together_and_in_order(agent):
    follower = {"path": "adr/3.md", "content": NEW.replace("id: 2", "id: 3\nsee: 2")}
    assert agent("gate_check_write", **follower)["counts"]["deferred"] == 1
    changes = [follower, {"path": "draft.md", "content": NEW}, {"path": "draft.md", "rename_to": "adr/2.md"}]
    assert agent("gate_check_write", changes=changes)["findings"] == []


def test_an_edit_is_given_whole_or_not_at_all(agent, project):
    edit = "{replace: line, with: trim(line)}"
    project.policy(
        f"rules: {{r: {{paths: a, for: {{line: lines(file.text)}}, require: line == trim(line), edit: {edit}}}}}"
    )
    for line, texts in [("plain", ["plain"]), ("https://me:" + "k3Zq81Lw" + "0pXv@db.internal/x", [])]:
        [finding] = agent("gate_check_write", path="a", content=f"{line} \n")["findings"]
        assert [each["text"] for fix in finding["fixes"] for each in fix.get("edits", ())] == texts


def test_json_text_is_content_like_any_other(agent):
    for content in ("null", '{"a": 1}', ""):
        assert agent("gate_check_write", path="a.json", content=content)["verdict"] == "pass"


def test_only_a_committed_policy_counts_and_needs_no_restart(agent, project):
    write = {"path": "adr/2.md", "content": "No header.\n"}
    project.write({POLICY: "version: 1\nrules: {lax: {why: Because., forbid: changed('vendor/**')}}\n"})
    assert agent("gate_check_write", **write)["verdict"] == "block"
    assert agent("gate_rules_for", path="adr/2.md")["type"] == "adr"
    project.commit()
    assert agent("gate_check_write", **write)["verdict"] == "pass"
    assert agent("gate_rules_for", path="adr/2.md")["type"] is None


def test_a_file_written_between_calls_is_seen(agent, project):
    write = {"path": "adr/3.md", "content": NEW}
    assert agent("gate_check_write", **write)["findings"] == []
    project.write({"adr/2.md": NEW})
    assert blocking(agent("gate_check_write", **write)) == ["adr.unique"]


def test_the_index_of_many_ids_follows_each_commit(agent, project):
    def clashes(number):
        report = agent("gate_check_write", path="adr/new.md", content=NEW.replace("2", str(number)))
        return [each["rule"] for each in report["findings"]] == ["adr.unique"]

    project.commit({f"adr/{n}.md": NEW.replace("2", str(n)) for n in range(2, 100)})
    assert [clashes(n) for n in (50, 100, 51)] == [True, False, True]
    project.commit({"adr/50.md": None, "adr/100.md": NEW.replace("2", "100")})
    assert [clashes(n) for n in (50, 100, 51)] == [False, True, True]


def test_rules_for_gives_fields_and_moves(agent):
    old, new = (agent("gate_rules_for", path=path) for path in ("adr/1.md", "adr/2.md"))
    assert (old["lifecycle"]["moves"], new["lifecycle"]["moves"]) == (["superseded"], ["proposed"])
    assert new["fields"]["status"]["required"] and not new["exists"]
    assert [each["rule"] for each in agent("gate_rules_for", path="migrations/1.sql")["rules"]] == ["rollback"]


def test_check_gives_the_command_lines_report(agent, project):
    project.commit({"adr/2.md": "No header.\n"})
    project.stage({"adr/3.md": "Nor here.\n"})
    project.write({"adr/4.md": "Nor here.\n"})
    for mode in ("staged", "worktree", "all", "HEAD^..HEAD"):
        report = agent("gate_check", mode=mode)
        assert report["verdict"] == "block"
        assert report == project.report(f"--range={mode}" if ".." in mode else f"--{mode}")


def test_explain(agent, project):
    project.commit({"b.txt": "b"})
    project.stage({"migrations/1.sql": "drop"})
    kinds = [agent("gate_explain", topic=topic)["kind"] for topic in ("rollback", "adr/1.md", "HEAD", "HEAD^..HEAD")]
    assert kinds == ["rule", "path", "change", "change"]
    assert agent("gate_explain", topic="rollback", mode="staged", message="Drop")["rules"][0]["outcome"] == "unknown"


def test_an_agent_reads_the_guide_and_tries_its_draft(agent, project):
    assert agent("gate_rule_guide")["guide"] == project.gate("propose", "--guide").stdout
    draft = """rules: {no-cache: {paths: adr/*.md, forbid: '"cache" in file.text', bad: A cache.}}"""
    tests = "- {name: plain, after: {adr/2.md: A queue.}, expect: {no-cache: pass}}"
    result = agent("gate_try_rules", rules=draft, tests=tests)
    [rule] = result["rules"]
    assert result["ok"] and (rule["covers"], rule["today"]["fail"], rule["bad"], rule["good"]) == (1, 1, 1, 1)
    assert "draft.yaml:1" in agent.refusal("gate_try_rules", rules="rules: {a: {forbid: chnged('a')}}")
    assert project.git("status", "--porcelain") == ""


def test_ask_gives_questions_and_takes_no_answers(agent, project):
    project.stage({"migrations/1.sql": "drop"})
    result = agent("gate_ask")
    assert [each["question"] for each in result["questions"]] == ["Was the rollback tried?"]
    assert (result["verdict"], result["trailers"]) == ("block", [])
    assert 'no argument "answers"' in agent.refusal("gate_ask", answers={"rollback": "yes"})


@pytest.mark.parametrize("tree", [TREE, json.dumps(TREE), VSL])
def test_trees_give_socratic_engines_results(agent, tree):
    theirs, context = SocraticMCP(), {"type": "SPEC-1"}
    assert agent("socratic_build", tree=tree) == theirs.socratic_build(tree) == {"ok": True, "errors": []}
    ours, expected = agent("socratic_evaluate", tree=tree, context=context), theirs.socratic_evaluate(tree, context)
    assert ours | {"explain": ""} == expected | {"explain": ""} and ours["home"] == "specs"
    assert agent("socratic_diagnose", tree=tree, context=json.dumps(context)) == {"result": []}
    assert "SPEC-" in agent("socratic_diagnose", tree=tree, context={"type": "NOTE"})["result"][-1]


def test_a_tree_names_no_file_and_no_code(agent, project):
    project.write({"tree.json": json.dumps(TREE)})
    for tree in (str(project.path / "tree.json"), {"predicate": "os.getcwd"}, {"op": "NAND", "children": []}):
        result = agent("socratic_build", tree=tree)
        assert not result["ok"] and result["errors"][0] in agent.refusal("socratic_evaluate", tree=tree)


def test_canon_is_the_committed_one(agent, project):
    project.write({"state/prod.json": json.dumps({"services": [{"name": "web"}]})})
    found, missing = (agent("socratic_canon_query", domain="services", filter={"name": n}) for n in ("api", "web"))
    assert (found["truth"], found["certified"], found["evidence"]["count"]) == ("TRUE", True, 1)
    assert (missing["truth"], missing["certified"]) == ("UNKNOWN", False) and "web" in missing["evidence"]["reason"]
    tree = {"predicate": "canon_field_equals", "args": ["services", {"name": "api"}, "up", True]}
    assert agent("socratic_evaluate", tree=tree)["truth"] == "TRUE"


@posix
def test_no_path_leads_out_of_the_repository(agent, project):
    outside = project.path.parent / "outside.md"
    outside.write_text("private")
    (project.path / "adr/link.md").symlink_to(outside)
    (project.path / "up").symlink_to(outside.parent)
    for path in ("../outside.md", "adr/../../outside.md", str(outside), "adr/link.md", "up/outside.md"):
        for tool, arguments in (
            ("gate_check_write", {"path": path, "edits": [{"old": "private", "new": "b"}]}),
            ("gate_rules_for", {"path": path}),
            ("gate_explain", {"topic": path}),
        ):
            assert "outside this repository" in agent.refusal(tool, **arguments)
    assert "outside this repository" in agent.refusal("gate_check_write", path="adr/1.md", rename_to="up/1.md")
    assert "private" not in json.dumps(agent("gate_check_write", path="adr/link.md", rename_to="adr/5.md"))
    assert "private" not in json.dumps(agent("gate_check", mode="worktree"))


@posix
def test_a_name_that_is_not_utf8_is_still_reported(agent, project):
    project.stage({os.fsdecode(b"adr/caf\xe9.md"): "No header.\n"})
    assert agent("gate_check")["findings"][0]["path"] == "adr/caf?.md"


def test_a_result_too_deep_to_send_is_an_error(agent, project):
    condition = "changed('a')"
    for n in range(120):
        condition = {"any" if n % 2 else "all": [condition, f"changed('{n}')"]}
    project.write({POLICY: json.dumps({"version": 1, "rules": {"deep": {"why": "Because.", "require": condition}}})})
    assert "too deeply" in agent.refusal("gate_explain", topic="deep")


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("gate_check", {"mode": "--output=written..HEAD"}, "is not a revision"),
        ("gate_ask", {"mode": "HEAD...--output=written"}, "is not a revision"),
        ("gate_explain", {"topic": "--output=written"}, "is not a revision"),
        ("gate_check", {"mode": "stagde"}, "is no mode"),
        ("gate_check", {"mode": "nowhere..HEAD"}, 'no commit "nowhere"'),
        ("gate_check", {"mode": "all", "message": "A"}, "a message goes with"),
        ("gate_explain", {"topic": "rolback"}, 'did you mean "rollback"'),
        ("gate_ask", {"max_questions": 4}, "max_questions"),
        ("gate_rules_for", {"path": "a\0"}, "is not a path"),
        ("gate_check_write", {}, "there is no path"),
        ("gate_check_write", {"path": "adr/1.md"}, "give one of"),
        ("gate_check_write", {"path": "adr/1.md", "content": "", "delete": True}, "give one of"),
        ("gate_check_write", {"path": "adr/1.md", "contents": ""}, 'did you mean "content"'),
        ("gate_check_write", {"path": "adr", "content": ""}, "not a regular file"),
        ("gate_check_write", {"path": "adr/9.md", "delete": True}, "adr/9.md: there is no such file"),
        ("gate_check_write", {"path": "adr/1.md", "edits": [{"old": "absent", "new": ""}]}, "not in the file"),
    ],
)
def test_an_error_names_its_cause(agent, project, tool, arguments, said):
    assert said in agent.refusal(tool, **arguments)
    assert not project.git("status", "--porcelain")


def test_an_unknown_tool_is_an_error_of_the_protocol(agent):
    with pytest.raises(MCPError, match="there is no tool") as raised:
        agent.result("gate_waive")
    assert raised.value.error.code == -32602


def test_an_inference_is_written_only_if_it_passes(agent, project):
    project.commit({".socratic-gate/more.yaml": "use: [inference]\n", "load.md": "x", "decision.md": "y"})
    step = {"id": "a", "conclusion": "decision.md", "operator": "inductive", "confidence": 0.7, "justification": "z"}
    refused = agent("record_inference", premises=["gone.md"], **step)
    assert blocking(refused["report"]) == ["inference.referential-integrity"]
    assert not (project.path / refused["path"]).exists()
    assert agent("record_inference", premises=["load.md"], **step)["written"]
    assert "load.md" in (project.path / "inferences/a.yaml").read_text()


def test_a_floor_that_was_installed_counts(agent, project, call, tmp_path):
    Repo(tmp_path / "org").write({"policy.yaml": "rules: {no-logs: {paths: '*.log', forbid: 'true'}}"})
    assert call(project, "install", "--with-policy", tmp_path / "org").returncode == 0
    project.stage({"a.log": "x"})
    try:
        for report in (agent("gate_check"), agent("gate_check_write", path="b.log", content="x")):
            assert [each["rule"] for each in report["findings"] if each["outcome"] == "fail"] == ["org.no-logs"]
        assert "org.no-logs" in str(agent("gate_rules_for", path="b.log"))
        assert "org.no-logs" in str(agent("gate_explain", topic="a.log"))
    finally:
        call(project, "uninstall")
