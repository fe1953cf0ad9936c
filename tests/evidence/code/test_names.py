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
        ("a.js", "const f = require('fs'); const p = f.promises; p.get()", "fs.promises.get"),
        ("a.go", "package a\nfunc f() { s, err := b.New(); s.get() }", "b.New().get"),
        ("a.rs", "fn f() { let s = B::new()?; s.get(); }", "B.new().get"),
        ("A.java", "class A { void f() { var s = new B(); s.get(); } }", "B().get"),
    ],
)
def test_an_origin_follows_variables(value, path, code, expected):
    assert value('[c.origin for c in file.code.calls if ends_with(c.name, ".get")]', {path: code}) == [expected]


def test_the_sources_of_a_variable(value):
    sources = "[v.text for v in file.code.calls[0].arguments[0].sources]"
    assert value(sources, {"a.py": "q = 1\ndef f():\n  q = 2\n  q += 3\n  g(q)"}) == ["q", "2", "3"]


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
