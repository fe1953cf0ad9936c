"""Dotted names, and the values of variables, in each language."""

import pytest


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        (
            "a.py",
            "import os as o\nfrom pytest import mark\n@mark.skip\ndef f(a, b=1): g(k=o.environ['A'].x, j=o.a.b())",
            ["pytest.mark.skip", "g()", ".x", "os.environ", "os.a.b()"],
        ),
        (
            "a.tsx",
            "import * as f from 'node:fs'; const {env} = process; let a: f.Stats = g(f['rm'], h[i], {j}, <B></B>);",
            ["process.env", "process", "fs.Stats", "g()", "fs.rm", "h", "i", "j", "B"],
        ),
        ("a.js", "const {a: {b}} = c; new D(import.meta.env)", ["c.a", "c.a.b", "c", "D()", "import.meta.env"]),
        ("a.go", 'package a\nimport o "os"\nfunc f(a o.File) { g(o.Args) }', ["os.File", "g()", "os.Args"]),
        ("a.go", "package a\nvar v = g(T{panic: b}, []T{{c: 1}}, map[K]T{d: {e: 1}})", ["g()", *"TbTKTd"]),
        ("A.java", "@B(c = D) class A {}", ["B", "D"]),
        (
            "a.rs",
            'use std::env as e;\nfn f() { g(e::var); println!("{}", e::args()); }',
            ["g()", "std.env.var", "println!()", "std.env.args()"],
        ),
        (
            "A.java",
            "import a.B;\nclass A { @B void f() { B.g(B::h, System.out).i(); } }",
            ["a.B", ".i()", "a.B.g()", "a.B.h", "System.out"],
        ),
    ],
)
def test_each_use_is_listed_once_by_its_longest_name(value, path, code, expected):
    assert value('[n.name + ("()" if n.is_called else "") for n in file.code.names]', {path: code}) == expected


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("a.py", "import requests as r\ns = r.Session()\ndef f(): s.get()", "requests.Session().get"),
        ("a.py", "with A() as s: s.get()", "A().get"),
        ("a.py", "def f(self): self.s = A()\ndef g(self): self.s.get()", "A().get"),
        ("a.py", "s = A()\ndef f(s): s.get()", "s.get"),
        ("a.py", "def f(): s = A()\ndef g(): s.get()", "s.get"),
        ("a.py", "s = A()\ns = s.b()\ns.get()", "A().b().get"),
        ("a.py", "r = a.post()\nr.json().get()", "a.post().json().get"),
        ("a.py", "a.B().get()", "a.B().get"),
        ("a.py", "a.B().c.d.get()", "a.B().c.d.get"),
        ("a.py", "a.B()[1].get()", "a.B()[].get"),
        ("a.py", "def f():\n  s = A()\n  return s\nf().get()", "A().get"),
        ("a.py", "async def f() -> 'A': return g()\nasync def h(): (await f()).get()", "A().get"),
        ("a.py", "def f(): yield A()\nwith f() as s: s.get()", "A().get"),
        ("a.py", "def f(): return f()\nf().get()", "f().get"),
        ("a.py", "class C:\n  def f(self): return A()\n  def g(self): self.f().get()", "A().get"),
        ("a.py", "class C:\n  @property\n  def s(self): return A()\n  def g(self): self.s.get()", "A().get"),
        ("a.py", "import requests as r\ndef f(s: Optional[r.Session]): s.get()", "requests.Session().get"),
        ("a.py", "s: A | None = f()\ns.get()", "A().get"),
        ("a.py", "s: Base = A()\ns.get()", "A().get"),
        ("a.py", "def f(s: list[A]): s.get()", "list().get"),
        ("a.py", "class C:\n  s: A\n  def g(self): self.s.get()", "A().get"),
        ("a.py", "class C:\n  s: A\n  def g(self): s.get()", "s.get"),
        ("a.py", "class C:\n  def f(self, s): self.s = s or A()\n  def g(self): self.s.get()", "A().get"),
        ("a.py", "class C:\n  def f(self): self.s = B()\nclass D:\n  def g(self): self.s.get()\n  s = A()", "A().get"),
        ("a.ts", "const f = () => new A(); f().b.get()", "A().b.get"),
        ("a.ts", "class C { constructor(private s: A) {} g() { this.s.get() } }", "A().get"),
        ("a.go", 'package a\nimport h "net/http"\nfunc f(c *h.Client) { c.get() }', "http.Client().get"),
        ("a.rs", "use a::B;\nfn f<'x>(s: &'x mut B) { s.get(); }", "a.B().get"),
        ("A.java", "import a.B;\nclass A { B s; void f() { s.get(); } }", "a.B().get"),
        ("A.java", "class A { B g() { return h(); } void f() { g().c.get(); } }", "B().c.get"),
        ("a.js", "const f = require('fs'); const p = f.promises; p.get()", "fs.promises.get"),
        ("a.go", "package a\nfunc f() { s, err := b.New(); s.get() }", "b.New().get"),
        ("a.rs", "fn f() { let s = B::new()?; s.get(); }", "B.new().get"),
        ("A.java", "class A { void f() { var s = new B(); s.get(); } }", "B().get"),
    ],
)
def test_an_origin_follows_variables(value, path, code, expected):
    assert value('[c.origin for c in file.code.calls if ends_with(c.name, ".get")]', {path: code}) == [expected]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "from a import B as X, C\n@X(1)\nclass D(C[T]): pass"),
        ("a.ts", "import {B as X, C} from 'a'\n@X(1)\nclass D extends C<T> {}"),
        ("D.java", "import a.B; import a.C;\n@B(1) class D extends C<T> {}"),
    ],
)
def test_a_decorator_and_a_base_have_an_origin(value, path, code):
    assert value("[d.origin for c in file.code.classes for d in c.decorators + c.bases]", {path: code}) == [
        "a.B",
        "a.C",
    ]


def test_the_sources_of_a_variable(value):
    sources = "[v.text for v in file.code.calls[0].arguments[0].sources]"
    assert value(sources, {"a.py": "q = 1\ndef f():\n  q = 2\n  q += 3\n  g(q)"}) == ["q", "2", "q += 3", "3"]
    assert value(sources, {"a.py": "a = 1\nq = (a if b else q)\ng(q)"}) == ["q", "(a if b else q)", "a", "q", "1"]


@pytest.mark.parametrize(
    ("path", "code", "lines"),
    [
        ("a.py", "from rich import print\nprint(1)", [2]),
        ("a.py", "import builtins as b\nb.print(1)", [2]),
        ("a.py", "from .log import print\nprint(1)", []),
        ("a.py", "def f(print): print(1)\nprint(2)", [2]),
        ("a.py", "def f(print=print):\n  print(1)", [1]),
        ("a.py", "p = print\ndef print(): pass\nprint(1)", [1]),
        ("a.py", "print = partial(\n  print)\nprint(1)", [2]),
        ("a.py", "class A:\n  print = 1\n  def f(self): print(1)", [3]),
        ("a.py", "class A:\n  def print(self):\n    print(1)", [3]),
        ("a.py", "for a, print in b: print(1)\n[print for print in b]\nwith a as print: print(1)\nprint(2)", [4]),
        ("a.ts", "function f() { const fetch = () => g(); fetch() }\nfetch()", [2]),
        ("a.ts", "if (a) { const fetch = g }\nfetch()", [2]),
        ("a.ts", "const f = ({fetch}) => fetch(); const {a: [print]} = b; print()", []),
        ("a.ts", "declare const fetch: F\nfetch()", [2]),
        ("a.js", "fetch = wrap(g)\nfetch()\nwindow.fetch()", [1, 2, 3]),
        ("a.js", "import fetch from 'node-fetch'\nfetch()", [2]),
        ("a.js", "import {fetch} from '../api'\nfetch()", []),
        ("a.go", "package a\nfunc f(print F) { print() }\nfunc g() { print() }", [3]),
    ],
)
def test_a_bare_name_means_the_builtin_or_a_stand_in_from_a_package(value, path, code, lines):
    assert value('[n.number for n in file.code.names if n.name in ["print", "fetch"]]', {path: code}) == lines


def test_a_function_that_hides_a_builtin_can_still_be_banned(value):
    files = {"a.py": "from rich import print\ndef open(): pass\nprint(open())"}
    assert value("[n.name for n in file.code.names]", files) == ["rich.print", "print", ".open"]
    assert value("[c.name for c in file.code.calls]", files) == ["rich.print", "open"]


def test_a_name_is_under_whole_parts_only(value):
    asked = '[is_under(n, "x", "a.b") for n in ["a.b", "a.b.c", "a.bc", "a"]]'
    assert value(asked, {"a.py": ""}) == [True, True, False, False]


def test_a_python_package_with_no_init_is_its_folder(value):
    imports = {
        "from app import api": "app/api/",
        "import app.api": "app/api/",
        "from .. import api": "app/api/",
        "from app import static": "app/__init__.py",
        "from space import inner": "space/inner/",
        "import alembic": "",
        "from alembic import op": "",
    }
    others = ["app/__init__.py", "app/api/v1/a.py", "app/static/a.css", "space/inner/a.py", "alembic/env.py"]
    files = {"app/domain/a.py": "\n".join(imports), **dict.fromkeys(others, "")}
    assert value("[i.path for i in file.code.imports]", files) == list(imports.values())


def test_const_may_be_left_out_of_a_pattern_but_counts_where_it_is_written(value):
    found = '[len(find_code(file, p)) for p in ["enum $E {$$$}", "const enum $E {$$$}", "const $A = 1", "let $A = 1"]]'
    assert value(found, {"a.ts": "const enum A {B}\nenum C {D}\nlet e = 1\nconst f = 1"}) == [2, 1, 1, 1]


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        (
            "a.py",
            "from a import b\n@b.c\n@app.get('/', model=M)\ndef f(): pass",
            [["a.b.c", [], []], ["app.get", ["'/'"], ["model=M"]]],
        ),
        ("a.ts", "import {B} from 'a'; class C { @B('/') @D f() {} }", [["a.B", ["'/'"], []], ["D", [], []]]),
        (
            "A.java",
            'import a.B;\nclass A { @B(c = 1) @d.E("/") @F void f() {} }',
            [["a.B", [], ["c=1"]], ["d.E", ['"/"'], []], ["F", [], []]],
        ),
        (
            "a.rs",
            'use a::*;\n#[b::c(d::E, type = "f", g(h), i = j::K)] #[test] #[doc = "l"] fn f() {}',
            [["b.c", ["d::E", "g(h)"], ['type="f"', "i=j::K"]], ["test", [], []], ["doc", ['"l"'], []]],
        ),
    ],
)
def test_a_decorator_has_the_fields_of_a_call(value, path, code, expected):
    fields = '[d.name, [a.text for a in d.arguments], [k + "=" + d.keywords[k].text for k in keys(d.keywords)]]'
    assert value(f"[{fields} for d in file.code.functions[0].decorators]", {path: code}) == expected


def test_every_route_declares_a_model(repo):
    routes = "@cache\n@app.get('/', response_model=M)\ndef a(): pass\n@app.get('/b')\ndef b(): pass\n"
    repo.policy(
        "rules:\n  r:\n    paths: '*.py'\n    for: {f: file.code.functions}\n"
        """    require: any("response_model" in d.keywords for d in f.decorators)\n"""
    )
    repo.stage({"a.py": routes})
    assert [each["line"] for each in repo.check()["findings"]] == [4]
