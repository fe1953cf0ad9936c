"""Patterns and outlines in rules, through the gate."""

import json

import pytest
from in_process import run_in

from socratic_gate.errors import PolicyError
from socratic_gate.syntax.code import tree

NO_UNWRAP = """
rules:
  r: {paths: "**/*.rs", existing: allow, for: {call: 'find_code(file, "$X.unwrap()")'}, require: call.in_test}
"""
NO_PRINT = """rules: {r: {paths: "src/**", existing: allow, forbid: 'find_code(file, "print($$$)")'}}"""
NO_WEB = """
rules:
  r: {paths: "src/app/domain/**", for: {i: file.code.imports}, forbid: 'glob(i.path, "src/app/web/**")'}
"""
PACKAGE = {f"src/app/{each}__init__.py": "" for each in ("", "domain/", "web/")}


def found(repo, **options):
    return [(each["outcome"], each["path"], each["line"], each["column"]) for each in repo.check(**options)["findings"]]


def write(repo, path, content):
    call = {"cwd": str(repo.path), "tool_name": "Write", "tool_input": {"file_path": path, "content": content}}
    return run_in(repo.path, "hook", "agent", "--host", "claude", stdin=json.dumps(call)).stdout


def test_an_old_node_is_known_by_its_text_wherever_it_moves(repo):
    repo.policy(NO_UNWRAP, {"a.rs": "fn f() { a.unwrap(); }\n"})
    repo.stage({"a.rs": "fn f() {\n    b.unwrap();\n    a.unwrap();\n}\n"})
    assert found(repo) == [("fail", "a.rs", 2, 5), ("existing", "a.rs", 3, 5)]
    repo.stage({"a.rs": "fn f() { b.unwrap(); }\n", "tests/b.rs": "fn f() { c.unwrap(); }\n"})
    assert found(repo) == [("fail", "a.rs", 1, 10)]


def test_a_finding_for_many_nodes_points_at_the_new_one(repo):
    repo.policy(NO_PRINT, {"src/a.py": "print(1)\n"})
    repo.stage({"src/a.py": "print(1)\nprint(2)\n"})
    assert found(repo) == [("fail", "src/a.py", 2, 1)]


@pytest.mark.parametrize(("lines", "outcome"), [(4, "existing"), (5, "existing"), (6, "fail")])
def test_a_long_function_may_change_and_shrink_but_not_grow(repo, lines, outcome):
    rule = "{paths: a.py, existing: allow, for: {f: file.code.functions}, require: f.line_count <= 3}"
    repo.policy(f"rules: {{r: {rule}}}", {"a.py": "def f():\n" + "  a\n" * 4})
    repo.stage({"a.py": "def f():\n" + "  b\n" * (lines - 1)})
    assert [each[0] for each in found(repo)] == [outcome]


def test_another_name_in_an_old_import_leaves_it_old(repo):
    rule = "{paths: a.py, existing: allow, for: {i: file.code.imports}, forbid: i.module == 'db'}"
    repo.policy(f"rules: {{r: {rule}}}", {"a.py": "from db import a\n"})
    repo.stage({"a.py": "from db import a, b\n"})
    assert sorted(each[0] for each in found(repo)) == ["existing", "fail"]


@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda text: text.encode("utf-8-sig"), lambda text: text.replace("\n", "\r\n").encode("utf-16")],
    ids=["plain", "bom", "windows"],
)
def test_no_way_of_saving_moves_a_place_or_an_edit(repo, saved):
    rule = {
        "paths": "a.py",
        "for": {"call": 'find_code(file, "$L.error($$$)")'},
        "forbid": 'inside(call, {"kind": "except_clause"})',
        "edit": {"replace": "call", "with": 'replace(call, ".error(", ".exception(")'},
    }
    repo.policy(f"rules: {{r: {json.dumps(rule)}}}")
    text = "log.error('😀')\ntry: a\nexcept A: '😀é'; log.error(\n  'no')\n"
    repo.stage({"a.py": saved(text)})
    assert found(repo) == [("fail", "a.py", 3, 17)]
    run_in(repo.path, "fix")
    assert (repo.path / "a.py").read_bytes() == saved(text.replace("; log.error", "; log.exception"))


def test_a_syntax_error_is_unknown_at_its_place_and_waits_at_the_write(repo):
    repo.policy(NO_PRINT, {"src/a.py": "a = 1\n"})
    assert write(repo, "src/a.py", "a = 1\nb = = (\n") == ""
    assert "print" in write(repo, "src/a.py", "print(1)\n")
    repo.stage({"src/a.py": "a = 1\nb = = 2\n"})
    assert [each[:3] for each in found(repo)] == [("unknown", "src/a.py", 2)]


@pytest.mark.parametrize(
    ("path", "content", "says"),
    [
        ("src/a.py", "".join(f"{' ' * n}if a:\n" for n in range(700)) + " " * 700 + "'b'\n", "too deeply"),
        ("src/a.js", "print(" + "[\n" * 50_000 + "print(1)" + "]\n" * 50_000 + ")", "deep"),
        ("src/a.js", "print(1)" + "\n.a(print)" * 20_000, "deep"),
        ("src/a.js", "f(a);" * 100_000, "minified"),
        ("src/a.js", "f(a);\n" * 700_000, "limit"),
        ("src/a.py", b"\x7fELF\0\0\x01\x02" * 9, "binary"),
        ("src/a.xyz", "print(1)", "no language"),
    ],
    ids=["indents", "brackets", "chain", "minified", "large", "binary", "language"],
)
def test_what_cannot_be_parsed_gets_a_clear_answer(repo, path, content, says):
    repo.policy(NO_PRINT)
    repo.stage({path: content})
    [finding] = repo.check()["findings"]
    assert finding["outcome"] == "unknown" and says in finding["causes"][0]["text"]


def test_a_bad_pattern_is_never_an_old_fault(repo):
    repo.policy(NO_PRINT.replace("$$$", "$x"), {"src/a.py": "a = 1\n"})
    assert repo.check(mode="all")["verdict"] == "block"


@pytest.mark.parametrize(
    ("condition", "says"),
    [
        ('find_code(file, "print($$$A")', "does not close"),
        ('find_code(file, {"kind": "call", "inside": {"kind": "module", "stopby": "end"}})', "stopBy"),
        ("find_code(file, data.p)", "kind"),
        ('"os.system" in file.code.calls', r"\.name"),
        ('any(c == "print" for c in file.code.calls)', r"\.name"),
        ('any(glob(i, "web/**") for i in file.code.imports)', r"\.path"),
    ],
)
def test_a_mistake_in_the_rule_is_found_when_it_loads(repo, condition, says):
    repo.policy(f"data: {{p: {{knd: call}}}}\nrules: {{r: {{paths: a.py, forbid: {json.dumps(condition)}}}}}")
    with pytest.raises(PolicyError, match=says):
        repo.check()


def test_an_import_is_refused_at_the_write_and_one_that_leads_nowhere_waits(repo):
    repo.policy(NO_WEB, {**PACKAGE, "src/app/web/views.py": ""})
    assert "deny" in write(repo, "src/app/domain/a.py", "from app.web import views\n")
    assert write(repo, "src/app/domain/a.py", "from .later import b\nimport web\n") == ""


def test_an_import_that_a_change_breaks_from_afar_is_reported(repo):
    repo.policy(NO_WEB, {**PACKAGE, "src/app/domain/a.py": "from .b import c\n", "src/app/domain/b.py": "c = 1\n"})
    assert found(repo, mode="all") == []
    repo.stage({"src/app/domain/b.py": None})
    assert found(repo) == [("unknown", "src/app/domain/a.py", 1, 1)]


def test_a_new_project_beside_this_one_takes_over_an_import(repo):
    rule = "{paths: '**/*.py', for: {i: file.code.imports}, forbid: has(i.path)}"
    repo.policy(f"rules: {{r: {rule}}}", {"libs/a/pyproject.toml": "", "libs/a/src/a/__init__.py": "import b\n"})
    assert found(repo, mode="all") == []
    repo.stage({"libs/b/pyproject.toml": "", "libs/b/src/b/__init__.py": ""})
    assert [each[:2] for each in found(repo)] == [("fail", "libs/a/src/a/__init__.py")]


def test_the_old_version_has_an_outline_and_a_size(repo):
    kept = "f.full_name in [each.full_name for each in file.code.functions]"
    rules = {"r": {"paths": "*.py", "for": {"f": "file.old_code.functions"}, "when": "f.is_public", "require": kept}}
    rules["s"] = {"paths": "*.py", "require": "file.size <= file.old_size + 20"}
    repo.policy(f"rules: {json.dumps(rules)}", {"a.py": "def a(): 1\ndef _b(): 1\n", "gone.py": "def c(): 1\n"})
    repo.stage({"a.py": "def a(): 2\n", "gone.py": None, "new.py": "def d(): return 'long enough'\n"})
    assert [(each["rule"], each["path"]) for each in repo.check()["findings"]] == [("r", "gone.py"), ("s", "new.py")]


@pytest.mark.parametrize(
    ("condition", "is_parsed_again"),
    [
        ({"forbid": 'find_code(file, "print($$$)")'}, False),
        ({"forbid": 'find_code(file, "def $F($$$)")'}, False),
        ({"for": {"c": 'find_code(file, "print($A)")'}, "require": 'c.vars.A == "0" and has(c.function)'}, True),
    ],
)
def test_a_second_check_of_all_files_says_the_same_from_the_cache(repo, monkeypatch, condition, is_parsed_again):
    files = {f"src/a{n}.py": f"# \u00e9\ndef f():\n    print(0), print({n})\n" for n in range(40)}
    repo.policy("rules: " + json.dumps({"r": {"paths": "src/**", "existing": "allow", **condition}}), files)
    first = repo.report("--all")
    parsed, parse = [], tree.parse
    monkeypatch.setattr(tree, "parse", lambda *given: parsed.append(given) or parse(*given))
    assert repo.report("--all") == first
    assert len(first["findings"]) >= 39
    assert bool(parsed) == is_parsed_again
