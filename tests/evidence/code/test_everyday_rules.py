"""The rules that teams ask for most, on awkward code, and what each part of the gate makes of them."""

import json
import re

import pytest
import yaml
from in_process import run_in
from repos import POLICY, ROOT

RECIPES = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8").partition("\n## Code\n")[2].partition("\n## ")[0]
ONE_BOUNDARY = """
```yaml
rules:
  database-in-one-place:
    paths: [src/**/*.py, "!src/shop/db/**"]
    for: {i: file.code.imports}
    forbid: split(i.module, ".")[0] == "sqlalchemy"
```
"""
AWKWARD = {
    "no-stray-calls": (
        ["print (\n  1)", "f'{print(1)}'", "import os as o\no.system(a)", "console\n  ?.log(1)", "`${console.log(1)}`"],
        ["# print(1)", "pprint(1)", "x.print(1)", "def print_all(): ...", "/* console.log(1) */ a", "a.console.log(1)"],
    ),
    "no-escape-from-types": (
        [
            "function f(a: any[]) {}",
            "f((a as unknown) as B)",
            "type A = Record<string, any>",
            "const a = <b c={d as E} />",
        ],
        ["Promise.any(a)", "const company = 'any'", "import { a as b } from 'c'", "export { a as b }", "// a as B"],
    ),
    "no-unwrap": (
        [
            "fn f() { g()\n  .h()\n  .unwrap(); }",
            'fn f() { println!("{}", g().unwrap()); }',
            "fn tests() { a.unwrap() }",
        ],
        ["fn f() { g().unwrap_or(1); }", "#[cfg(test)]\nmod t { fn f() { a.unwrap(); } }", "/// a.unwrap()\nfn f() {}"],
    ),
    "safety-comment": (
        ["fn f() {\n// SAFETY: a\nunsafe { a() };\nunsafe { b() }\n}", 'fn f() { let a = "SAFETY:"; unsafe {} }'],
        ["fn f() {\n// SAFETY: one\n// two\nlet a = g(\nunsafe { b() });\n}", "unsafe fn f() {}", "// unsafe { a }"],
    ),
    "no-sleep-in-tests": (
        ["func TestA(t *testing.T) { go func() { time.Sleep(\n1,\n) }() }", "func wait() { defer time.Sleep(d) }"],
        ["func TestA(t *testing.T) { clock.Sleep(1) } // time.Sleep(1)", {"a.go": "func f() { time.Sleep(1) }"}],
    ),
    "imports-at-the-top": (
        ["class A:\n  async def f(self):\n    if a:\n      from . import b", "def f(): import a, b"],
        ["try:\n  import a\nexcept E:\n  import b", "class A:\n  import b", "def f():\n  'import a'"],
    ),
    "open-has-an-encoding": (
        ["with open(\n  a,\n) as f: ...", "open('b.txt')", "open(a, mode='w')", "open(a, m)", "open(a) # encoding=b"],
        ["open(a, 'w',\n encoding=e)", "open(a, mode='wb')", "door.open()", "from gzip import open\nopen(a)"],
    ),
    "log-the-traceback": (
        ["try: a\nexcept (A, B) as e:\n  if e:\n    logger.error(\n'a')", "try: a\nexcept: logger.error('a')"],
        ["try: logger.error(a)\nexcept E: b\nfinally: logger.error(c)", "try: a\nexcept E: logger.errors(a)"],
    ),
    "documented": (
        [
            "def f() -> int:\n  # A comment.\n  return 1",
            "def f() -> int:\n  ''",
            "def f() -> int:\n  a = 1\n  'Late.'",
            "class A:\n  @b\n  async def f(self, *c) -> int: 'Doc.'",
        ],
        ["class A:\n  def f(self, *, a: int = 0) -> None: 'no'", "class _A:\n  def f(a): ...", "f = lambda a: a"],
    ),
    "short-functions": (["class A:\n def f():\n  a(\n\n\n  )"], ["@a\n@b\ndef f():\n a\n b\n c\n\n\n# d\n"]),
    "database-in-one-place": (
        ["import os, sqlalchemy.orm as o", "def f():\n  from sqlalchemy import (\n    a)"],
        ["import sqlalchemy_utils", "from .sqlalchemy import a", "'import sqlalchemy'"],
    ),
    "registered-flags": (
        [{"src/a.ts": "is_enabled(\n'b', user)", "flags.yaml": "a: 1"}],
        [{"src/a.py": "is_enabled('a', u)  # is_enabled('b')", "flags.yaml": "a: 1"}],
    ),
}
BRIEFEST = """
rules:
  no-unwrap:
    paths: crates/**/*.rs
    existing: allow
    for: {call: 'find_code(file, "$X.unwrap()")'}
    require: call.in_test
    bad: "fn f() { g().unwrap(); }"
    good: ["fn f() -> R { g()?; }", "// never g().unwrap()"]
  log-the-traceback:
    paths: src/**/*.py
    for: {call: 'find_code(file, "logger.error($$$)")'}
    forbid: 'inside(call, {"kind": "except_clause"})'
  no-shell:
    paths: src/**/*.py
    forbid: any(c.name == "os.system" for c in file.code.calls)
"""
HANDLER = "try:\n    pay()\nexcept OSError:\n    logger.error('no %s',  a)  # why\n"


def recipes(*names):
    merged = {}
    for block in map(yaml.safe_load, re.findall(r"(?ms)^```yaml\n(.*?)^```", RECIPES + ONE_BOUNDARY)):
        for section, entries in block.items() if isinstance(block, dict) else ():
            merged.setdefault(section, {}).update(entries)
    return {**merged, "rules": {name: merged["rules"][name] for name in names}}


def rule(**keys):
    return yaml.safe_dump({"rules": {"r": {"paths": "src/**/*.py", **keys}}}, sort_keys=False)


def said(repo):
    return [(each["rule"], each["message"]) for each in repo.check()["findings"] if each["blocking"]]


def test_the_recipes_on_awkward_code(repo):
    policy = recipes(*AWKWARD)
    for name, (bad, good) in AWKWARD.items():
        policy["rules"][name] |= {"bad": bad, "good": good}
    repo.write({POLICY: yaml.safe_dump(policy, sort_keys=False)})
    done = repo.gate("test", "--fail-under", "100")
    assert done.returncode == 0, done.output


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (None, ["the class `A` is no longer there", "the function `A.x` is no longer there"]),
        ("class A:\n  def x(self, value, *, b): ...", ["the parameter `b` of `A.x` is not optional"]),
        ("class A:\n  def x(self): ...\n  def x(self, value, b=0, *c: int, **d): ...\ndef x(e): ...", []),
    ],
)
def test_the_public_api_only_grows(repo, after, expected):
    before = "class A:\n  @property\n  def x(self): ...\n  @x.setter\n  def x(self, value): ...\n  def _y(): ..."
    policy = recipes("names-stay", "new-parameters-are-optional")
    repo.policy(yaml.safe_dump(policy, sort_keys=False), {"src/a.py": before})
    repo.stage({"src/a.py": after})
    assert list(dict.fromkeys(message for _, message in said(repo))) == expected


def test_which_parameters_are_optional(value):
    sources = {
        "a.ts": "function f(a: T, b?: T, c = 1, ...d: T[]) {}",
        "a.js": "function f(a, c = 1, ...d) {}",
        "a.go": "package a\nfunc f(a *T, d ...T) {}",
        "A.java": "class A { void f(int a, int... d) {} }",
    }
    for path, source in sources.items():
        required = "[p.name for p in file.code.functions[0].parameters if not p.is_optional]"
        assert value(required, {path: source}) == ["a"], path


def test_a_flag_cannot_be_dropped_while_it_is_in_use(repo):
    files = {"src/a.py": "is_enabled('a')", "flags.yaml": "{a: 1, b: 1}"}
    repo.policy(yaml.safe_dump(recipes("registered-flags"), sort_keys=False), files)
    repo.stage({"flags.yaml": "{b: 1}"})
    assert repo.outcomes() == {("registered-flags", "src/a.py"): "fail"}


def test_rules_with_no_words_of_their_own_are_told_plainly(repo):
    repo.policy(BRIEFEST)
    assert repo.gate("test").returncode == 0
    repo.stage(
        {"crates/a.rs": "fn f() {\n  g()\n    .unwrap();\n}", "src/a.py": HANDLER + "import os as o\no.system(a)"}
    )
    assert said(repo) == [
        ("no-unwrap", "`g().unwrap()` on line 2 is not in a test"),
        ("log-the-traceback", "`logger.error('no %s',  a)` on line 4 is inside an except clause"),
        ("no-shell", "line 6 calls `os.system`"),
    ]
    briefing = repo.gate("explain", "--format", "agents").stdout
    assert (
        "`call` is in a test. Good: `fn f() -> R { g()?; }`" in briefing and "not inside an except clause" in briefing
    )


def test_a_message_names_a_definition_and_leaves_no_placeholder(repo):
    keys = {"for": {"f": "file.code.functions"}, "require": "has(f.doc)", "message": "{f} in {f.function.name}"}
    repo.policy(rule(**keys))
    repo.stage({"src/a.py": "class A:\n  def pay():\n    a\n"})
    assert said(repo) == [("r", "A.pay in (none)")]
    assert "2 |   def pay():\n  |       ^^^\n" in repo.gate("check").stdout


def test_a_mapping_is_put_into_words(repo):
    repo.policy(rule(forbid='find_code(file, {"pattern": "open($$$)", "not": {"has": "encoding=$E"}})'))
    assert "no code like `open($$$)` without `encoding=$E`" in repo.gate("explain", "--format", "agents").stdout


def test_a_hole_in_a_string_has_no_quotes(value):
    found = """[[c.vars.A, c.vars.A.value, c.vars.B.text] for c in find_code(file, 'f("$A.$B!")')]"""
    assert value(found, {"a.py": "f('one.t.wo!')"}) == [["one", "one", "t.wo"]]


@pytest.mark.parametrize("test", ['c.arguments[0] == "rm"', 'c.arguments[0] in ["rm"]', '"rm" == c.keywords.name'])
def test_the_quotes_of_a_literal_pass_no_rule_by_luck(repo, test):
    repo.policy(rule(**{"for": {"c": "file.code.calls"}, "forbid": test}))
    repo.stage({"src/a.py": "run('rm', name='rm')", "src/b.py": "run('ls', name='ls')"})
    assert repo.outcomes() == {("r", "src/a.py"): "unknown"}
    assert ".value" in repo.gate("check").stdout


@pytest.mark.parametrize(
    ("listed", "when", "edit"),
    [
        ("file.code.calls", 'c.name == "logger.error"', {"replace": "c.name", "with": '"logger.exception"'}),
        ('find_code(file, "logger.$M($$$)")', 'c.vars.M == "error"', {"replace": "c.vars.M", "with": '"exception"'}),
        ('find_code(file, "logger.error($$$)")', "true", {"replace": "c", "with": 'replace(c, "error", "exception")'}),
    ],
)
def test_fix_makes_the_edit_however_it_is_written(repo, listed, when, edit):
    repo.policy(rule(**{"for": {"c": listed}, "when": when, "forbid": 'inside(c, "except $$$: $$$")', "edit": edit}))
    repo.stage({"src/a.py": HANDLER * 2 + "logger.error(b)\n"})
    assert repo.gate("fix").returncode == 0
    assert (repo.path / "src/a.py").read_text() == HANDLER.replace("error", "exception") * 2 + "logger.error(b)\n"


def test_kept_results_follow_the_code_and_the_pattern(repo):
    repo.policy(rule(forbid='find_code(file, "print($$$)")'), {f"src/{n}.py": f"log({n})" for n in range(300)})
    assert [repo.outcomes(mode="all") for _ in range(2)] == [{}, {}]
    repo.commit({"src/7.py": "print(7)"})
    assert repo.outcomes(mode="all") == {("r", "src/7.py"): "fail"}
    repo.policy(rule(forbid='find_code(file, "log(8)")'))
    assert repo.outcomes(mode="all") == {("r", "src/8.py"): "fail"}


@pytest.mark.parametrize(
    ("before", "after", "is_kept"),
    [
        ('find_code(file, "f($$$)")', 'find_code(file, "f($A)")', False),
        ('find_code(file, "f($A, $B)")', 'find_code(file, "f($A, $A)")', False),
        ('find_code(file, "f()")', 'find_code(file.old_code, "f()")', False),
        ('find_code(file, {"kind": "call"})', 'find_code(file, {"kind": "call", "has": "a"})', False),
        ("find_code(file, data.p)", "find_code(file, data.p)", False),
        ('find_code(file, "f()")', 'find_code(file, "f()") or find_code(file, "g()")', True),
    ],
)
def test_an_edit_to_a_pattern_is_never_taken_for_no_weaker(repo, before, after, is_kept):
    repo.policy("data: {p: {pattern: a}}\n" + rule(forbid=before))
    repo.stage({POLICY: "data: {p: {pattern: b}}\n" + rule(forbid=after)})
    assert (("policy.weakened", None) not in repo.outcomes()) == is_kept


def test_lint_does_not_take_one_pattern_for_another(repo):
    rules = {name: {"paths": "*.py", "forbid": f'find_code(file, "{name}($A)")', "why": "No."} for name in "fF"}
    rules["g"] = {"paths": "*.py", "require": 'find_code(file, "f($$$)")', "why": "Yes."}
    repo.policy(yaml.safe_dump({"rules": rules}), {"a.py": ""})
    assert repo.gate("lint").returncode == 0


def test_an_agent_is_refused_only_its_own_fault_and_shown_a_good_example(repo):
    repo.policy(BRIEFEST, {"crates/a.rs": "fn f() { a.unwrap(); }"})

    def write(content):
        given = {"file_path": "crates/a.rs", "content": content}
        call = json.dumps({"cwd": str(repo.path), "tool_name": "Write", "tool_input": given})
        return run_in(repo.path, "hook", "agent", "--host", "claude", stdin=call).stdout

    assert "deny" not in write("fn g() {}\nfn f() { a.unwrap(); }")
    refusal = write("fn f() { a.unwrap(); b.unwrap(); }")
    assert "`b.unwrap()`" in refusal and "a.unwrap" not in refusal and "good: fn f() -> R { g()?; }" in refusal


def test_code_that_is_cut_short_shows_no_part_of_a_secret(repo):
    token = "gh" + "p_" + "Zq81LwK3" + "0pXv7TmA" + "c9RdYe2N" + "uB4sHj6G" + "f5Wi"
    repo.policy(rule(**{"for": {"c": "file.code.calls"}, "require": "c.in_test", "fix": "drop {c}"}))
    repo.stage({"src/a.py": f"go(\n  '{token}',\n  a_long_name,\n  '{token}')"})
    shown = repo.gate("check").stdout + json.dumps(repo.report())
    assert " ... " in shown and token[4:14] not in shown and token[-10:] not in shown
