"""A pattern matches what it looks like."""

import pytest

from socratic_gate.errors import TextError
from socratic_gate.syntax.code.parsing import language_of
from socratic_gate.syntax.code.queries import query_for
from socratic_gate.syntax.code.tree import read_code


def found(suffix, pattern, code):
    """The matches in some code, and the parts of it that are marked «so»."""
    language, plain = language_of(f"a.{suffix}"), code.replace("«", "").replace("»", "")
    matches = query_for(pattern, language).find(read_code(plain, language))
    return [node.text for node, _ in matches], [part.partition("»")[0] for part in code.split("«")[1:]]


def in_go(body):
    return f"package p\nfunc f() {{\n{body}\n}}\n"


def in_java(body):
    return f"class C {{ void f() {{ {body} }} }}"


CASES = [
    ("ts", "any", "const any = 1; f(any); let a: «any»[] = b as «any»"),
    (
        "py",
        "print($$$)",
        "«print()»\n«print(1, end='')»\nx.print(1)\npprint(1)\n'print(1)'  # print(2)\nf'{«print(3)»}'",
    ),
    ("py", "g($$$)", "def f(): return a, *(«g(b)» for b in c)"),
    ("py", "f($A)", "«f(a + b)»\nf()\nf(a, b)\n«f(\n  a,  # why\n)»"),
    ("py", "f(1, $$$)", "«f(1)»\n«f(1, 2, 3)»\nf(1 + 2)\nf(2, 1)"),
    ("py", "f($$$, shell=True, $$$)", "«f(shell=True)»\n«f(a, shell = True)»\n«f(shell=True, b=1)»\nf(g(shell=True))"),
    ("py", "encoding=$E", "open(a, «encoding='x'»)"),
    ("py", "$A == $A", "«a.b == a . b»\na == b"),
    ("py", "$A * $B", "a + «b * c»\n«(a + b) * c»"),
    ("py", "except $$$: $$$", "try: a\n«except A as e: b»\n«except:\n  c\n  d»\nfinally: e"),
    ("py", "except: pass", "try: a\nexcept A: pass\n«except:\n  pass»"),
    ("py", "def $F($$$): $$$", "«def f(): pass»\n@d\n«async def g(a: int) -> int:\n  a\n  b»"),
    ("py", "def $F($$$):\n  $$$\n  return None", "«def f():\n  a\n  return None»\ndef g():\n  return 1"),
    ("py", "class $C", "«class A(B): pass»"),
    ("py", "import os", "«import os»\nimport osx\nimport os.path"),
    ("py", "from $M import *", "«from a.b import *»\nfrom a import b"),
    ("py", "assert $X", "«assert a, 'b'»"),
    ("py", "raise", "«raise»\nraise A"),
    ("py", "f('a')", '«f("a")»\n«f(r\'a\')»\n«f("""a""")»\nf("ab")\nf(b"a")'),
    ("py", "execute(f'$$$')", "«execute(f'a {b}')»\nexecute('a')"),
    ("py", "'SELECT $$$'", "a = «'SELECT 1'»\nb = 'INSERT'"),
    ("py", "@skip($$$)", "«@skip('a')»\ndef f(): skip('b')"),
    ("py", "case _: $$$", "match a:\n  case 1: b\n  «case _: c»"),
    ("py", "os.environ", "«os.environ»['a']\nos.environs"),
    ("py", "Any", "def f(a: «Any»): b.Any"),
    ("py", "if $A: $$$", "«if a: b\nelse: c»"),
    ("py", "$D[$K]", "«a[1]»\nb: «List[int]»"),
    ("js", "console.log($$$)", "«console.log(1)»;\n«console?.log?.(2)»\nconsole.logs(1)\n`${«console.log()»}`"),
    ("js", "a?.b", "«a.b»; «a?.b»"),
    ("js", 'require("x")', "«require('x')»; «require(`x`)»"),
    ("js", "foo();", "«foo();»\na = foo();\n«foo()»\n"),
    ("js", "function $F($$$) { $$$ }", "«async function f() {}»\n«function g(a) { b; c }»"),
    ("js", "function $F($$$) { $$$ foo(); $$$ }", "«function f() { a; foo(); }»\nfunction g() { a.foo(); }"),
    ("js", "catch ($E) {}", "try {} «catch (e) { /* no */ }»\ntry {} catch (e) { f() }"),
    ("js", "import $$$ from $M", "«import a, { b } from 'c';»"),
    ("js", "var $A = $B", "«var a = 1;»\nlet b = 2"),
    ("js", "$A as $B", "a = 1"),
    ("js", "debugger", "«debugger;»"),
    ("js", "case $A: $$$", "switch (a) { «case 1: b; break;» default: c }"),
    ("js", "$EL.on($$$)", "«$el.on(1)»"),
    ("ts", "any", "let a: «any» = expect.any(b) as «any»[]; c = {any: 1}; 'any'"),
    ("ts", "$X as $T", "a = «b as C»; import {d as e} from 'f'"),
    ("ts", "useState($$$)", "«useState<number>(1)»"),
    ("ts", "const $A = $B", "«const a: T = 1»"),
    ("ts", "$X!", "«a!».b; !c"),
    ("tsx", "<img $$$ />", "a = «<img src='b' />»"),
    ("tsx", "style={$S}", "a = <b «style={c}» />"),
    ("go", "time.Sleep($A)", in_go("«time.Sleep(2 * time.Second)»")),
    ("go", "panic($$$)", in_go("«panic(1)»; // panic(2)")),
    ("go", "if err != nil { $$$ }", in_go("«if err != nil {}»\n«if err != nil {\na()\nb()\n}»")),
    ("go", "func $F($$$) { $$$ }", "package p\n«func f(a int) (int, error) { return }»"),
    ("go", "interface{}", in_go("var a «interface{}»")),
    ("go", "_ = $F($$$)", in_go("«_ = a.b(c)»")),
    ("go", "case $A: $$$", in_go("switch a {\n«case 1: b()\n»}")),
    ("rs", "$X.unwrap()", 'fn f() { «a.b().unwrap()»; println!("{}", «z.unwrap()»); vec![«y.unwrap()»; 2]; a?; }'),
    (
        "rs",
        "$X.unwrap()",
        'fn f() { a!(b!(«c.unwrap()»)); json!({"k": «d.unwrap()»}); info!(k = %«e.unwrap()», "m"); }',
    ),
    ("rs", "$X?.len()", "fn f() { «a?.len()»; b.len(); }"),
    ("rs", "_ => $$$", "fn f() { match a { 1 => b, «_ => c,» } }"),
    ("rs", "Err(_) => $B", "fn f() { match a { «Err(_) => {}» } }"),
    ("rs", "unsafe { $$$ }", "fn f() { «unsafe {}» «unsafe { a(); b }» }"),
    ("rs", "Box<dyn $T>", "fn f(a: «Box<dyn Error>») {}"),
    ("rs", "&'static str", "fn f(a: «&'static str», b: &str) {}"),
    ("rs", "fn $F($$$) $BODY", "«pub async fn f(a: u8) -> u8 { a }»"),
    ("rs", "$X.collect()", "fn f() { «a.collect::<Vec<_>>()»; }"),
    ("rs", "#[allow($$$)]", "«#[allow(a, b)]»\nfn f() {}"),
    ("rs", "todo!($$$)", "fn f() { «todo!()»; }"),
    ("java", "System.out.println($$$)", in_java("«System.out.println(1)»;")),
    ("java", "System.out.println", in_java("«System.out.println(1)»;")),
    ("java", "catch ($$$) {}", in_java("try {} «catch (E e) {}»")),
    ("java", "catch (Exception $E) { $$$ }", in_java("try {} «catch (final Exception e) { a(); }»")),
    ("java", "void $F($$$)", "class C { «@A public void f(int a) throws E { b(); }» int g() {} }"),
    ("java", "new ArrayList()", in_java("a = «new ArrayList<>()»;")),
    ("c", "strcpy($A, $B)", "void f() { «strcpy(a, b)»; }"),
    ("cpp", "new $T($$$)", "void f() { a = «new B(1)»; }"),
    ("cs", "Console.WriteLine($$$)", "class C { void F() { «Console.WriteLine(1)»; } }"),
    ("rb", "puts $A", "«puts 'a'»\n"),
    ("rb", "$A.first", "«a&.first»\n"),
    ("php", "var_dump($$$)", "<?php «var_dump($a)»;"),
    ("kt", "$X!!", "fun f() { «a!!» }\n"),
    ("swift", "try! $X", "let a = «try! b()»\n"),
    ("sh", "rm -rf $$$", "«rm -rf a b»\nrm -r c\n"),
    ("lua", "print($$$)", "«print(1)»\n"),
    ("css", "color: $C", "a { «color: red;» }"),
    ("tf", "acl = $V", 'a "b" {\n  «acl = "c"»\n}\n'),
    ("yaml", "image: $I", "a:\n  «image: b»\n"),
    ("py", {"kind": "except_clause"}, "try: a\n«except: b»"),
    ("py", {"pattern": "f()", "inside": {"kind": "class_definition"}}, "f()\nclass A:\n  def g(): «f()»"),
    ("py", {"pattern": "f()", "inside": {"kind": "class_definition", "stopBy": "neighbor"}}, "class A:\n  f()"),
    ("py", {"pattern": "open($$$)", "not": {"has": "encoding=$E"}}, "«open(a)»\nopen(a, encoding='b')"),
    ("py", {"any": ["a()", {"pattern": "b()"}]}, "«b()»\n«a()»\nc()"),
    ("py", {"kind": "call", "has": {"field": "function", "regex": "^ev"}}, "«eval(a)»\nf(even)"),
    ("py", {"pattern": "f($A)", "inside": "def $A(): $$$"}, "def g():\n  «f(g)»\n  f(h)"),
    (
        "py",
        {"kind": "import_statement", "follows": {"kind": "function_definition"}},
        "import a\ndef f(): 1\n«import b»",
    ),
    ("py", {"kind": "integer", "nthChild": 2}, "f(1, «2», 3)"),
    ("py", {"rule": {"pattern": "f($A)"}, "constraints": {"A": {"kind": "string"}}}, "«f('a')»\nf(b)"),
    ("py", {"rule": {"matches": "u"}, "utils": {"u": {"kind": "integer"}}}, "f(«1», a)"),
    ("py", {"pattern": {"context": "f(a=$B)", "selector": "keyword_argument"}}, "a = 1\nf(«a=2»)"),
    ("js", {"kind": "predefined_type"}, "a = 1"),
    ("rs", {"kind": "call_expression", "inside": {"kind": "function_item"}}, "fn f() { a!(«b()»); }"),
]


@pytest.mark.parametrize(("suffix", "pattern", "code"), CASES)
def test_a_pattern_matches_what_is_marked(suffix, pattern, code):
    matches, marked = found(suffix, pattern, code)
    assert matches == marked


@pytest.mark.parametrize(
    ("suffix", "pattern", "says"),
    [
        ("py", "print($$$A", "does not close"),
        ("py", "print($$$a)", "capitals"),
        ("py", "print($x)", "not python"),
        ("py", "a + + )", "not python"),
        ("py", "a()\nb()", "not python"),
        ("py", "", "not a pattern"),
        ("go", "def f(): pass", "not go"),
        ("js", "console.", "not javascript"),
        ("py", {"kind": "call", "inside": {"kind": "module", "stopby": "end"}}, "stopBy"),
        ("py", {"kind": "function"}, "no kind"),
        ("py", {"knd": "call"}, "kind"),
        ("py", {"kind": "call", "has": {"kind": "call", "field": "nam"}}, "nam"),
        ("py", {"regex": "("}, "regular expression"),
        ("py", {}, "mapping"),
        ("py", {"rule": {"matches": "u"}, "utils": {"u": {"matches": "u"}}}, "utils"),
        ("py", {"rule": "f($A)", "constraints": {"B": {"kind": "call"}}}, "no variable"),
    ],
)
def test_a_bad_pattern_never_just_matches_nothing(suffix, pattern, says):
    with pytest.raises(TextError, match=says):
        found(suffix, pattern, "")


def test_variables_hold_what_they_matched():
    [(_, captures)] = query_for("$F($A, $$$REST)", "python").find(read_code("a.b(1, 2, # c\n 3)", "python"))
    assert (captures["F"].text, captures["A"].text, [each.text for each in captures["REST"]]) == (
        "a.b",
        "1",
        ["2", "3"],
    )


@pytest.mark.parametrize(
    ("language", "code", "line"),
    [("python", "a = 1\nf(a,\n", 2), ("java", "class C {\n int a = 1\n}", 2), ("go", "package p\n\nfunc f( {}\n", 3)],
)
def test_a_syntax_error_has_its_place(language, code, line):
    with pytest.raises(TextError) as caught:
        read_code(code, language)
    assert caught.value.line == line
