"""Commands with `writes`."""

import json
import shutil
import sys

import pytest

SCRIPT = 'rm -rf "$2"; mkdir -p "$2"; for f in src/*; do tr a-z A-Z < "$f" > "$2/${f#src/}"; done; echo x > litter\n'
FILES = {"gen.sh": SCRIPT, "src/a": "one\ntwo\n", "src/b": "b\n", "out/a": "ONE\nTWO\n", "out/b": "B\n"}
STALE = {"src/a": "one\nthree\n", "src/b": None, "src/c": "c\n"}


@pytest.fixture
def set_up(repo, trust):
    def set_up(rule=None, held=FILES, **keys):
        command = {"run": ["sh", "gen.sh", "--out", "out"], "writes": ["out/**"], **keys}
        rules = {"r": {"require": 'command("gen")', **(rule or {})}}
        repo.policy(f"commands: {json.dumps({'gen': command})}\nrules: {json.dumps(rules)}\n", held)
        trust()
        repo.git("switch", "-qc", "work")

    return set_up


def blocks(repo, **options):
    return [(each["path"], each["line"]) for each in repo.check(**options)["findings"] if each["blocking"]]


def test_each_file_that_differs_is_a_finding_and_the_working_tree_is_left_alone(repo, set_up):
    set_up()
    assert blocks(repo) == []
    repo.stage(STALE)
    status = repo.git("status", "--porcelain", "--ignored")
    assert blocks(repo) == [("out/a", 2), ("out/b", None), ("out/c", None)]
    shown = repo.gate("check").stdout
    assert "| -TWO\n       | +THREE\n" in shown and "run `socratic-gate fix`" in shown
    assert repo.git("status", "--porcelain", "--ignored") == status


@pytest.mark.parametrize(
    ("rule", "options"),
    [({}, []), ({"paths": "src/**"}, []), ({"each": "branch"}, ["--stage"]), ({"each": "branch"}, ["--all"])],
    ids=str,
)
def test_fix_takes_the_generators_version(repo, set_up, rule, options):
    set_up(rule, ttl="1h")
    repo.stage(STALE)
    repo.gate("check", "--worktree")
    done = repo.gate("fix", *options)
    assert done.returncode == 0 and "out/b: delete it" in done.stdout, done.output
    assert {file.name: file.read_text() for file in (repo.path / "out").iterdir()} == {"a": "ONE\nTHREE\n", "c": "C\n"}
    assert bool(repo.git("diff", "--name-only")) is ("--stage" not in options)
    assert not (repo.path / "litter").exists()


def test_the_patch_of_fix_applies(repo, set_up):
    set_up()
    repo.write(STALE)
    assert "out/c" not in repo.gate("fix", "--diff", "out/a").stdout
    repo.git("apply", stdin=repo.gate("fix", "--diff").stdout)
    assert blocks(repo, mode="worktree") == []


@pytest.mark.parametrize(
    "keys", [{"files": ["out/**"]}, {"run": ["sh", "gen.sh", "-o", "out", "-a", "out/a", "out/b"]}]
)
def test_generated_files_are_never_the_checks_own(repo, set_up, keys):
    set_up(**keys)
    repo.commit({"src/a": "new\n", "out/a": "NEW\n", "src/b": "bb\n", "out/b": "BB\n"})
    assert repo.check(range="main..work")["findings"] == []
    repo.commit({"out/a": "BY HAND\n"})
    assert blocks(repo, range="main..work") == [("out/a", 1)]


def test_a_script_among_the_generated_files_still_needs_trust(repo, set_up, results):
    set_up(writes=["**"])
    repo.stage({"gen.sh": "true"})
    assert "not trusted" in results()["r"]


@pytest.mark.parametrize(("line", "outcome"), [("exit 1", "fail"), ("exit 2", "unknown")])
def test_a_generator_that_fails_is_not_believed(repo, set_up, line, outcome):
    set_up(held={**FILES, "gen.sh": f"rm out/a; {line}"})
    assert repo.outcomes() == {("r", None): outcome}
    assert repo.gate("fix").returncode == 1 and (repo.path / "out/a").exists()


def test_nothing_is_written_through_a_link_to_what_git_ignores(repo, set_up):
    set_up(held={**FILES, ".gitignore": "tmp/\n*.log\n", "gen.sh": "mkdir -p out/tmp; tee out/tmp/x out/a.log <src/a"})
    repo.write({"out/tmp/x": "mine", "out/a.log": "mine"})
    assert blocks(repo) == []
    assert (repo.path / "out/tmp/x").read_text() == (repo.path / "out/a.log").read_text() == "mine"


def test_line_ends_that_git_converts_are_no_difference(repo, set_up):
    set_up(held={**FILES, ".gitattributes": "out/* text eol=crlf\n"})
    assert blocks(repo) == []


def test_an_old_difference_excuses_no_further_edit(repo, set_up):
    set_up({"paths": "{src,out}/**", "existing": "allow"}, {**FILES, "out/a": "STALE\n"})
    repo.stage({"src/b": "bb\n", "out/b": "BB\n"})
    assert blocks(repo) == []
    repo.stage({"out/a": "BY HAND\n"})
    assert blocks(repo) == [("out/a", 1)]


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_real_make_does_not_take_a_fresh_checkout_for_up_to_date(repo, set_up):
    files = {"Makefile": "z/out: a.in\n\tsort a.in > z/out\n", "a.in": "b\na\n", "z/out": "a\nb\n"}
    set_up(held=files, run=["make"], writes=["z/out"])
    repo.stage({"a.in": "c\nb\na\n"})
    assert blocks(repo) == [("z/out", 2)]


def test_real_stubgen(repo, set_up):
    run = [sys.executable, "-c", "from mypy.stubgen import main; main()", "--parse-only", "-o", "stubs", "api.py"]
    set_up(held={"api.py": "def f(a: int) -> int:\n    return a\n"}, run=run, writes=["stubs/**"])
    assert repo.gate("fix").returncode == 0
    assert (repo.path / "stubs/api.pyi").read_text() == "def f(a: int) -> int: ...\n"
