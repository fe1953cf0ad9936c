import os
import pty
import subprocess
import sys

import pytest
from repos import POLICY, Repo

import socratic_gate


def only(repo, **options):
    (finding,) = repo.check(**options)["findings"]
    return finding


def labels(finding):
    return [fix["label"] for fix in finding["fixes"]]


def test_each_severity_shows_and_blocks_as_it_should(repo):
    levels = ("log", "note", "advise", "confirm", "block")
    repo.policy(
        "rules:\n" + "".join(f"  is-{each}: {{why: Because., severity: {each}, forbid: files}}\n" for each in levels)
    )
    repo.stage({"a": "a"})
    blocking = {each["severity"]: each["blocking"] for each in repo.report()["findings"]}
    assert blocking == {"log": False, "note": False, "advise": False, "confirm": True, "block": True}
    text = repo.gate("check").stdout
    assert "is-log" not in text and "log[is-log]" in repo.gate("check", "--verbose").stdout
    assert text.count("why:") == 3 and "note[is-note]: a: " in text


def test_unknown_blocks_unless_the_rule_says_otherwise(repo):
    repo.policy("""
        rules:
          strict: {each: file, forbid: doc.owner == "nobody", fix: "ask {doc.title} about {file.name} {1 +} {{x}}"}
          lenient: {each: file, forbid: doc.owner == "nobody", on_unknown: advise, fix: "ask {doc.owner}"}
          unsure-when: {each: file, when: doc.owner == "a", require: false}
          met-anyway: {each: file, when: doc.owner == "a", require: true}
    """)
    repo.stage({"a.md": "---\ntitle: x\n---\n"})
    findings = {each["rule"]: each for each in repo.check()["findings"]}
    assert {name: (each["outcome"], each["blocking"]) for name, each in findings.items()} == {
        "strict": ("unknown", True),
        "lenient": ("unknown", False),
        "unsure-when": ("unknown", True),
    }
    assert labels(findings["strict"])[0] == "ask x about a.md {1 +} {x}"
    assert labels(findings["lenient"])[0] == 'set owner to something other than "nobody"'


def test_a_rule_is_deferred_only_if_what_is_pending_could_pass_it(repo):
    repo.policy("""
        rules:
          could: {require: 'changed("x") or commit.type == "fix"'}
          could-not: {require: 'changed("x") and commit.type == "fix"'}
          never: {require: 'commit.breaking and not commit.breaking'}
          later-commit: {each: branch, require: 'changed("x")'}
          name: {each: branch, require: 'branch.name == "x"'}
    """)
    repo.stage({"a": "a"})
    outcomes = {rule: outcome for (rule, _), outcome in repo.outcomes().items()}
    assert outcomes == {
        "could": "deferred",
        "could-not": "fail",
        "never": "unknown",
        "later-commit": "deferred",
        "name": "fail",
    }
    repo.git("checkout", "-q", "--detach")
    assert repo.outcomes()["name", None] == "deferred"


def test_existing_tells_a_new_match_from_those_already_there(repo):
    repo.policy("rules: {r: {each: file, existing: allow, forbid: 'matches(file.text, \"TODO\")'}}", {"a": "TODO\n"})
    repo.stage({"a": "new\nTODO\n"})
    assert only(repo)["outcome"] == "existing"
    repo.stage({"a": "TODO\nTODO\n"})
    assert only(repo)["outcome"] == "fail"


def test_a_fingerprint_survives_moved_lines_and_a_trace_hash_another_clone(repo, tmp_path):
    repo.policy("rules: {r: {each: file, forbid: {some: l, in: file.added_lines, holds: '\"x\" in l'}}}")
    repo.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    for each in (repo, clone):
        each.stage({"a": "x\n"})
    first = repo.report(env={"PYTHONHASHSEED": "1"})
    assert first == clone.report(env={"PYTHONHASHSEED": "2"}) == repo.check()
    repo.stage({"a": "\nx\n"})
    assert (only(repo)["line"], only(repo)["fingerprint"]) == (2, first["findings"][0]["fingerprint"])
    assert repo.check()["trace_hash"] != first["trace_hash"]


FIXES = [
    ('require: doc.status in ["accepted", "rejected"]', ["set status to accepted or rejected"]),
    ('require: doc.status == "accepted" or doc.status == "rejected"', ["set status to accepted or rejected"]),
    ('require: doc.status == "a" and doc.status == "b" or has(doc.note)', ["add note"]),
    (
        'when: doc.status == "draft"\nrequire: has(doc.a) and has(doc.b)',
        ["add a, and add b"],
    ),
    ('require: changed("docs/adr/**")', ["also change a file under docs/adr/"]),
    ("require: len(doc.status) >= 9", ["make the length of status at least 9"]),
    ('require: file.dir == "plans"', ["move a.md to plans/"]),
    ('require: today > date("2999-01-01")', ['wait until today > date("2999-01-01") is true']),
    ('when: gate == "commit"\nrequire: has(doc.a)', ["add a"]),
    ("forbid: true", ["leave a.md out of this change: no other edit can meet this rule"]),
]


@pytest.mark.parametrize(("rule", "expected"), FIXES)
def test_fixes_are_in_the_users_terms(repo, rule, expected):
    repo.policy("rules:\n  r:\n    each: file\n    " + rule.replace("\n", "\n    "))
    repo.stage({"a.md": "---\nstatus: draft\n---\n"})
    assert labels(only(repo)) == expected


LIFECYCLE = """
    documents:
      adr:
        paths: docs/*.md
        why: Other work relies on an accepted decision staying settled.
        lifecycle: {field: status, moves: {accepted: [superseded]}}
"""


@pytest.fixture
def blocked(repo):
    repo.policy(LIFECYCLE, {"docs/7.md": "---\nid: 7\nstatus: accepted\n---\n"})
    repo.stage({"docs/7.md": "---\nid: 7\nstatus: draft\n---\n"})
    return repo


def test_the_whole_of_a_text_finding(blocked):
    assert blocked.gate("check").stdout == (
        "block[adr.lifecycle]: status cannot move from accepted to draft\n"
        " --> docs/7.md:3:9\n"
        "  |\n"
        "3 | status: draft\n"
        '  |         ^^^^^ was "accepted"\n'
        "  |\n"
        "  why:   Other work relies on an accepted decision staying settled.\n"
        '  cause: this change sets status to "draft"; main has "accepted"\n'
        '  fix:   restore "status: accepted", or set status to superseded\n'
        "\n"
        "blocked: 1 passed, 1 failed\n"
    )


def test_the_whole_of_a_json_finding(blocked):
    report = blocked.report()
    (finding,) = report.pop("findings")
    assert len(report.pop("trace_hash")) == len(report["policy"].pop("hash")) == 64
    assert report == {
        "version": 1,
        "verdict": "block",
        "gate": "commit",
        "policy": {"source": "index"},
        "counts": {"pass": 1, "fail": 1, "unknown": 0, "deferred": 0, "waived": 0, "existing": 0},
        "notes": [],
    }
    (cause,), (fix,) = finding["causes"], finding["fixes"]
    assert (finding["path"], finding["line"], finding["commit"]) == ("docs/7.md", 3, None)
    assert (cause["truth"], cause["certified"], cause["at"]) == ("false", True, f"{POLICY}:7")
    assert cause["evidence"] == {"from": "accepted", "to": "draft", "allowed": ["superseded"]}
    assert (fix["n"], fix["action"]) == (1, {"path": "docs/7.md", "set": {"status": "accepted"}})


def at_a_terminal(repo, *args, **env):
    ours, theirs = pty.openpty()
    argv = [sys.executable, "-m", "socratic_gate", *args]
    env = {**os.environ, "TERM": "xterm", **env}
    subprocess.run(argv, cwd=repo.path, stdout=theirs, stderr=theirs, env=env, timeout=60)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as screen:
        return screen.read(65536).decode()


def test_a_terminal_gets_colour_but_a_files_text_stays_text(blocked):
    blocked.stage({"docs/7.md": "Status: [bold]x\x1b[2J\u202e\n"})
    screen = at_a_terminal(blocked, "check")
    assert "\x1b[1;31m" in screen and "[bold]x\\x1b[2J\\u202e" in screen and "\x1b[2J" not in screen
    assert "31m" not in at_a_terminal(blocked, "check", NO_COLOR="1")


def test_a_passing_check_imports_nothing_heavy(blocked):
    blocked.stage({"docs/7.md": "---\nid: 7\nstatus: superseded\n---\n"})
    blocked.gate("check")
    done = blocked.run(sys.executable, "-X", "importtime", "-m", "socratic_gate", "hook", "pre-commit")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "socratic_gate" in imported
    assert not imported & {"yaml", "rich", "jsonschema", "markdown_it", "mcp", "git", "dataclasses"}
    assert not imported & {"socratic_gate.policy.load.loader", "socratic_gate.gate.outcomes"}


def test_the_api_raises_when_it_cannot_check(repo, tmp_path):
    for path, options, said in [
        (repo.path, {}, "no policy"),
        (tmp_path, {}, "cannot open a git repository"),
        (repo.path, {"mode": "everything"}, "no mode"),
        (repo.path, {"range": "a..b"}, "no commit"),
    ]:
        with pytest.raises(socratic_gate.GateError, match=said):
            socratic_gate.check(path, **options)


def test_explain_a_rule_a_path_and_a_change(blocked):
    blocked.stage(
        {".socratic-gate/more.yaml": "rules: {src: {each: file, when: 'glob(file.path, \"src/**\")', forbid: true}}"}
    )
    assert "status makes a legal move" in blocked.gate("explain", "adr.lifecycle").stdout
    about_path = blocked.gate("explain", "7.md", cwd="docs").stdout
    assert "of type adr" in about_path and "may move to: superseded" in about_path and "src" not in about_path
    assert "src (block" in blocked.gate("explain", "src/new.py").stdout
    assert '[false] status makes a legal move  (status = "draft"; from = "accepted"' in blocked.gate("explain").stdout
    blocked.commit()
    assert "fail adr.lifecycle on docs/7.md" in blocked.gate("explain", "HEAD").stdout
    misspelt = blocked.gate("explain", "adr.lifecyle")
    assert misspelt.returncode == 2 and 'did you mean "adr.lifecycle"' in misspelt.stderr


@pytest.mark.parametrize("format", ["text", "json", "sarif", "junit", "github", "markdown"])
def test_a_redacting_rule_gives_the_place_and_never_the_value(repo, format):
    repo.policy("""
        rules:
          whole: {each: file, redact: true, forbid: 'matches(file.text, "KEY-[0-9]+")'}
          added: {each: file, redact: true, forbid: {some: l, in: file.added_lines, holds: 'matches(l, "KEY-")'}}
    """)
    repo.stage({"a.txt": "first\nkey = KEY-8675309\n"})
    done = repo.gate("check", "--format", format)
    assert done.returncode == 1 and "8675309" not in done.output and "a.txt" in done.output
    assert [each["line"] for each in repo.check()["findings"]] == [2, 2]


def test_a_trailer_is_shown_in_its_own_message(repo):
    repo.policy("rules: {r: {each: branch, require: {every: t, in: 'trailers(\"Decision\")', holds: 't == \"1\"'}}}")
    repo.git("switch", "-qc", "work")
    repo.commit(message="First\n\nDecision: 99")
    repo.commit(message="Second")
    assert "3 | Decision: 99\n  |           ^^\n" in repo.gate("check", "--range", "main..work").stdout


def test_an_unknown_never_reads_as_a_failure(repo):
    repo.policy("""
        rules:
          conflict: {require: {agree: ['changed("a")', 'changed("b")']}}
          doubt: {each: file, require: 'file.size > 9 or doc.owner == "x"'}
    """)
    repo.stage({"a": "1"})
    conflict, doubt = repo.check()["findings"]
    assert doubt["message"] == 'cannot tell whether owner is "x"'
    assert conflict["message"] == "cannot tell: the evidence conflicts"
    assert conflict["causes"][0]["evidence"]["thesis"] == ['changed("a")']
