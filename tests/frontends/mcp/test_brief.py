"""`mcp --brief`, bad arguments and worktrees."""

import json

import pytest
from repos import POLICY

from socratic_gate.frontends.mcp.brief import brief_report
from socratic_gate.gate.results import Cause, Finding, Fix, Report

NEW = "---\nid: 2\nstatus: proposed\n---\nUse a queue.\n"


def size(value):
    return len(json.dumps(value, ensure_ascii=False))


def test_a_brief_server_says_enough_in_few_characters(serve, repo):
    rules = "rules: {short: {why: Be brief., paths: '*.txt', severity: advise, require: file.size < 3}}"
    record = "# A\n\n## Status\n\nAccepted\n"
    repo.policy(f"use: [adr, conventional-commits, dco, hygiene]\n{rules}", {"doc/adr/0007-a.md": record})
    agent = serve(repo.path, "--brief")

    def ask(tool, most, **arguments):
        result = agent.result(tool, **arguments)
        assert len(result.content[0].text) <= most and size(result.structured_content) <= most
        return result.structured_content

    known = ask("gate_rules_for", 2500, path="doc/adr")
    assert (known["next_id"], known["fields"]["status"]["required"]) == ("0008", True)
    passed = ask("gate_check_write", 500, path=known["skeleton_path"], content=known["skeleton"])
    assert (passed["verdict"], passed["findings"]) == ("pass", []) and passed["counts"]["deferred"] > 5
    advice = {"path": "a.txt", "content": "Long.\n"}
    assert ask("gate_check_write", 500, **advice)["findings"][0]["rule"] == "short"
    slip = {"path": "doc/adr/0008-b.md", "content": record.replace("Accepted", "Acepted")}
    first, *_, last = ask("gate_check_write", 1500, changes=[advice, slip])["findings"]
    assert (first["rule"], first["line"], first["blocking"], last["rule"]) == ("adr.field.status", 5, True, "short")
    assert first["why"] and "accepted" in first["fixes"][0]["label"]
    repo.write({slip["path"]: slip["content"]})
    assert ask("gate_check", 1500, mode="worktree")["verdict"] == "block"


def test_an_agent_is_shown_a_good_example_before_it_writes_and_after(serve, repo):
    repo.policy("""rules: {quiet: {paths: "*.py", forbid: 'find_code(file, "print($$$)")', good: log(1)}}""")
    agent = serve(repo.path, "--brief")
    assert agent("gate_rules_for", path="a.py")["rules"][0]["good"] == "log(1)"
    [found] = agent("gate_check_write", path="a.py", content="a = 1\nprint(a)\n")["findings"]
    assert (found["line"], found["good"]) == (2, "log(1)")
    wrong = (repo.path / POLICY).read_text().replace("log(1)", "print(1)")
    assert agent("gate_check_write", path=POLICY, content=wrong)["findings"][0]["rule"] == "policy.examples"


@pytest.mark.parametrize("text", ["word " * 5, "word " * 2000, "\x01" * 2000, "語" * 2000])
@pytest.mark.parametrize(("blockers", "others"), [(0, 1), (0, 300), (1, 0), (1, 300), (300, 300)])
def test_the_limits_hold_whatever_was_found(text, blockers, others):
    causes = (Cause(text, "false", True, {}, text, text),) * 9
    fixes = (Fix(1, text, action={"set": {"a": text}}),) * 9

    def finding(n, blocks):
        grade, place = (blocks, "block" if blocks else "advise"), (text, 1, 1, "a" * 40)
        return Finding(f"{n}{text}", "fail", *grade, *place, text, text, causes, fixes, text, excuse=text)

    report = Report("write", "", "", [finding(n, n >= others) for n in range(others + blockers)], 5)
    report.notes = [text] * 5
    brief = brief_report(report)
    assert size(brief) <= (1500 if blockers else 500)
    assert len(brief["findings"]) + sum(brief.get("omitted", {}).values()) == blockers + others
    assert not blockers or (brief["findings"][0]["blocking"] and brief["findings"][0]["fixes"])


def test_bad_arguments_get_a_plain_sentence(agent):
    for tool, arguments, sentence in [
        ("gate_rules_for", {}, 'gate_rules_for needs the argument "path".'),
        ("gate_rules_for", {"path": 3}, 'In gate_rules_for, "path" must be text.'),
        ("gate_ask", {"max_questions": 9}, 'In gate_ask, "max_questions" must be at most 3.'),
        ("socratic_build", {"tree": 3}, 'In socratic_build, "tree" must be an object or text.'),
        ("gate_check_write", {"edits": [{"old": "a"}]}, 'gate_check_write needs the argument "edits[0].new".'),
        ("gate_check_write", {"changes": [{"path": "a", "x": 1}]}, 'gate_check_write has no argument "changes[0].x".'),
    ]:
        assert agent.refusal(tool, **arguments) == sentence


def test_another_worktree_is_answered_for_by_its_own_files_and_policy(agent, project, tmp_path, repo):
    side = type(project)(tmp_path / "side")
    project.git("worktree", "add", "-q", "--detach", side.path)
    side.write({"adr/2.md": NEW, "adr/3.md": "No header.\n"})
    there = {"checkout": str(side.path / "adr")}
    assert [agent("gate_rules_for", path="adr", **more)["next_id"] for more in ({}, there)] == ["2", "3"]
    assert [agent("gate_check", mode="worktree", **more)["verdict"] for more in ({}, there)] == ["pass", "block"]
    assert agent("gate_check_write", path=str(side.path / "adr/4.md"), content=NEW)["verdict"] == "block"
    assert agent("gate_check_write", path="adr/4.md", content=NEW)["verdict"] == "pass"
    side.commit({POLICY: "version: 1\nrules: {lax: {why: Because., forbid: changed('vendor/**')}}\n"})
    assert agent("gate_check_write", path="adr/4.md", content="", **there)["verdict"] == "pass"
    assert agent("gate_check_write", path="adr/4.md", content="")["verdict"] == "block"
    assert agent("socratic_build", tree="{}", **there)["ok"] is False
    for elsewhere in (repo.path, tmp_path / "gone"):
        assert "no worktree of this repository" in agent.refusal("gate_check", checkout=str(elsewhere))
