import json
from textwrap import indent

import pytest
from repos import POLICY, Repo

from socratic_gate.evidence.git.repository import Git
from socratic_gate.frontends.agents.text import denial
from socratic_gate.gate.runs import Options
from socratic_gate.gate.writes import WriteGate
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.sources import FolderSource, PackSource
from socratic_gate.report.common import rows
from socratic_gate.tools.testing.examples import disagreements

NO_PRINT = 'paths: src/**/*.py\nforbid: find_code(file, "print($$$)")\n'
NO_TODO = "forbid: matches(file.text, 'TODO')\nbad: TODO\ngood: done\n"


def policy(rule, more=""):
    return f"{more}rules:\n  r:\n{indent(rule, '    ')}"


def result_of_test(repo, rule, more=""):
    repo.write({POLICY: policy(rule, more)})
    done = repo.gate("test", "--format", "json")
    assert done.returncode < 2, done.output
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    "paths",
    [
        '"**"',
        "src/",
        "src",
        "README.md",
        "./a/*/b/**/*.{yml,yaml}",
        '"{a,b,c,d,e}/{f,g,h,i,j}/{k,{l,m}}.txt"',
        '"adr/[0-9][0-9]-?[!x1][é-ü][[:upper:]]*.md"',
        r"'app/\[id\]/*.tsx'",
        '["src/**/*.py", "!src/*.py"]',
        '["**/*.md", "!**/example*"]',
        '"!vendor/**"',
    ],
)
def test_a_path_is_made_up_for_any_glob(repo, paths):
    result = result_of_test(repo, f"paths: {paths}\n{NO_TODO}")
    assert (result["passed"], result["failed"], result["coverage"]) == (2, 0, 100)


@pytest.mark.parametrize(
    ("rule", "more"),
    [
        ("each: note\n" + NO_TODO, "documents: {note: {paths: 'notes/*/*'}}\n"),
        ("each: note\npaths: '**/*.md'\n" + NO_TODO, "documents: {note: {paths: 'notes/**'}}\n"),
        ("each: file\nwhen: glob(file.path, 'a/*.c')\n" + NO_TODO, ""),
        ("paths: '*.c'\nwhen: gate == 'write'\n" + NO_TODO, ""),
        ("paths: '*.c'\n" + NO_TODO, "waivers: [{rule: r, reason: later, expires: 2999-01-01}]\n"),
        ("paths: '*.{json,toml}'\nrequire: file.data.a == 1\nbad: a = 2\ngood: ['a = 1', '{\"a\": 1}']\n", ""),
        ("require: len(commit.subject) < 9\nbad: A long subject\ngood: 'fix: it'\n", ""),
        ("each: tool\nforbid: tool.name == 'rm'\nbad: ls && rm a\ngood: echo rm\n", ""),
        ("each: branch\nforbid: changed('a/**')\nbad: {a/b: ''}\ngood: [{b/a: ''}, Words]\n", ""),
        ("severity: confirm\nforbid: commit.subject == 'A'\nbad: A\ngood: [B, \"A\\n\\nGate-Waive: r why\"]\n", ""),
        (NO_PRINT + "existing: allow\nbad: print(1)\ngood: ['', {tests/a.py: print(1)}]\n", ""),
        ("paths: a/*.json\nrequire: fits(file.data, 's.json')\nbad: '[]'\ngood: '{}'\n", ""),
    ],
)
def test_examples_of_every_subject(repo, rule, more):
    repo.write({"s.json": '{"type": "object"}'})
    result = result_of_test(repo, rule, more)
    assert not result["failed"] and "r" not in result["never_failed"] + result["never_passed"], result


@pytest.mark.parametrize(
    ("rule", "actual", "says"),
    [
        (NO_PRINT + "bad: log(1)", "pass", "tried as src/example.py"),
        (NO_PRINT + "bad: print(", "unknown", "cannot be read as python"),
        (NO_PRINT + "bad: {lib/a.py: print(1)}", "pass", "do not cover lib/a.py"),
        (NO_PRINT + "good: print(1)", "fail", "print(1)"),
        (NO_PRINT + "good: 'def ('", "unknown", "cannot be read as python"),
        ("forbid: changed('a/**')\nbad: a/b", "pass", "as the message of a commit"),
        ("paths: ['*.c', '!*.c']\nforbid: file.size > 0\nbad: a", "pass", "no path can be made up"),
        ("paths: '*.c'\nrequire: command('mark')\ngood: a", "unknown", "the command mark"),
    ],
)
def test_an_example_that_disagrees(repo, rule, actual, says):
    mark = repo.path / "ran"
    result = result_of_test(repo, rule + "\n", f"commands: {{mark: {{run: [touch, '{mark}']}}}}\n")
    (test,) = result["tests"]
    assert result["never_failed"] == result["never_passed"] == ["r"]
    assert test["failures"][0]["actual"] == actual and says in " ".join(test["failures"][0]["causes"])
    assert not mark.exists()


@pytest.mark.parametrize(
    ("rule", "says"),
    [
        ("require: commit.subject\ngood: [fix: a typo]", "put it in quotes"),
        ("each: tool\nforbid: tool.name\nbad: {a.py: x}", "must be a shell line"),
        ("each: push\nforbid: push.is_force\nbad: x", "cannot describe a push"),
        (NO_PRINT + "bad:", "cannot be empty"),
        (NO_PRINT + "bad: [[a]]", "must be text"),
        (NO_PRINT + "bad: {../a.py: x}", "not a path"),
    ],
)
def test_a_mistake_in_an_example(repo, rule, says):
    repo.write({POLICY: policy(rule + "\n")})
    done = repo.gate("test")
    assert done.returncode == 2 and says in done.stderr


def test_an_edit_to_the_policy_is_blocked_at_the_example_by_every_gate(repo):
    base, wrong = repo.policy(policy(NO_PRINT)), policy(NO_PRINT + "bad: [print(1), log(1)]\n")
    with Git(str(repo.path)) as git:
        gate = WriteGate(git, Options(try_examples=disagreements))
        at_write = gate.check_write({POLICY: wrong.encode()}).to_dict()
    repo.stage({POLICY: wrong})
    staged, text = repo.report(), repo.gate("check").stdout
    repo.commit()
    for report in (at_write, staged, repo.check(range=f"{base}..HEAD")):
        (found,) = (each for each in report["findings"] if each["blocking"])
        assert [found[key] for key in ("rule", "path", "line", "column")] == ["policy.examples", POLICY, 5, 21]
    assert "this bad example of r passes it" in text and " ^^^^^^\n" in text
    assert repo.gate("explain", "policy.examples").returncode == 0
    repo.stage({"src/a.py": "a = 1\n"})
    assert repo.report()["findings"] == []


def test_the_hooks_of_a_clone_and_of_a_server_run_them(repo, tmp_path):
    server = Repo.init(tmp_path / "server.git", "--bare")
    repo.policy(policy(NO_PRINT))
    repo.git("push", "-q", server.path, "HEAD:main")
    server.install()
    repo.install()
    assert "block[policy.examples]" in repo.try_commit({POLICY: policy(NO_PRINT + "bad: log(1)\n")}).output
    repo.commit()
    assert "block[policy.examples]" in repo.run("git", "push", "--no-verify", server.path, "HEAD:main").output
    repo.commit({POLICY: policy(NO_PRINT + "bad: print(1)\n")})
    repo.git("push", "--no-verify", server.path, "HEAD:main")


def test_a_first_policy_is_held_to_its_examples(repo):
    repo.stage({POLICY: policy(NO_PRINT + "good: print(1)\n")})
    assert repo.outcomes() == {("policy.examples", POLICY): "fail"}


def test_an_edit_to_examples_is_no_change_to_the_rule(repo):
    repo.policy(policy(NO_PRINT + "bad: [print(1), print(2)]\n"))
    unedited = repo.gate("diff", "HEAD")
    repo.stage({POLICY: policy(NO_PRINT + "good: log(1)\n")})
    assert repo.report()["findings"] == []
    assert unedited.returncode == 0 and repo.gate("diff", "HEAD").output == unedited.output


def test_a_good_example_is_shown(repo):
    repo.policy(policy(NO_PRINT + 'bad: print(1)\ngood: [{src/a.c: other}, "if a:\\n  log(1)", second]\n'))
    repo.stage({"src/a.py": "print(2)\n"})
    assert repo.report()["findings"][0]["good"] == "if a:\n  log(1)"
    assert "  good:  if a:\n           log(1)\n" in repo.gate("check").stdout
    with Git(str(repo.path)) as git:
        report = WriteGate(git, Options()).check_write({"src/b.py": b"print(2)\n"})
    assert denial(report).endswith("  good: if a:\n          log(1)")
    assert ("good", "if a:\n  log(1)") in rows(report.findings[0])
    assert "Good: `src/a.c: other`" in repo.gate("explain", "--format", "agents").stdout
    assert "  bad:  print(1)\n" in repo.gate("explain", "r").stdout


def test_a_pack_carries_examples_as_a_floor_too(repo, tmp_path):
    (pack := tmp_path / "house").mkdir()
    (pack / "pack.yaml").write_text(policy(NO_PRINT + "bad: print(1)\ngood: log(1)\n", "about: Our rules.\n"))
    assert "2 passed, 0 failed; 100%" in repo.gate("test", "--pack", pack).stdout
    repo.stage({"src/a.py": "print(2)\n"})
    assert repo.report("--with-policy", pack)["findings"][0]["good"] == "log(1)"


def test_a_pack_shows_its_examples_only_with_its_default_settings(tmp_path):
    settings = "about: Ours.\nsettings: {most: {about: Bytes., default: 3}}\n"
    (tmp_path / "pack.yaml").write_text(policy("each: file\nrequire: file.size <= data.most\ngood: abc\n", settings))
    folder = FolderSource(str(tmp_path), str(tmp_path), as_pack=True)
    for given, count in ((None, 1), ({"most": 1}, 0)):
        assert len(load_policy(PackSource("ours", given, folder)).rules[0].examples) == count
