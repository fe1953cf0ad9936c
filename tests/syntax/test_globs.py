import itertools
import random
import subprocess
import sys

import pytest
from repos import Repo

from socratic_gate.errors import TextError
from socratic_gate.syntax.globs import check_glob, compile_globs, to_regex, tokenize
from socratic_gate.syntax.regex import compile_regex


@pytest.mark.parametrize(
    ("patterns", "matches", "misses"),
    [
        ("*.js", ["a.js", ".js", "a\nb.js", "\udcff.js"], ["src/a.js", "a.js\n", "a.JS"]),
        ("**/*.js", ["a.js", ".a/b/c.js"], ["a.jsx"]),
        ("a/**", ["a/b", "a/b/c"], ["a", "ab/c", "x/a/b"]),
        ("a/**/b", ["a/b", "a/x/y/b"], ["a/xb", "ab"]),
        ("./a/ /b", ["a/x/y", "b", "b/c"], ["a", "bc"]),
        ("**/vendor */[a]/b", ["vendor/a", "x/vendor/y/z", "x/a/b/c"], ["vendors/a", "x/a/bc/d"]),
        ("{a,b*} c/*", ["a/x", "bb", "c/d"], ["b/x", "c/d/e"]),
        ("{a,b,c,d,e}{a,b,c,d,*}", ["ab/x", "az"], ["az/x"]),
        ("d !d/old", ["d/a"], ["d/old/a"]),
        ("ab*ba", ["abba"], ["aba"]),
        ("?/**/?", ["\udcff/\n", "é/\n/😀"], ["ab/c", "a//"]),
        ("[a-c][!x][]]", ["by]"], ["dy]", "bx]", "b/]"]),
        ("a[+-9][[:digit:]]", ["a.1", "a01"], ["a/1", "a.x"]),
        (r"\!\*\{a,b} a(b)+$", ["!*{a,b}", "a(b)+$"], ["!x{a,b}", "ab"]),
        ("{a,b{c,d/},}", ["a", "bc", "bd/x/y"], ["b", "bd"]),
        ("{**/a,/b}", ["a", "x/a", "b"], ["x/b"]),
        ("d/** !d/old/** d/old/keep", ["d/a", "d/old/keep"], ["d/old/a", "e"]),
        ("!*.md !x/", ["a.py", "d/a.md"], ["a.md", "x/y"]),
        ("", [], ["a"]),
        ("{a,b}" * 60, ["ab" * 30], ["ab" * 29]),
        ("*a" * 40 + "b*", ["a" * 40 + "b"], ["a" * 4000]),
    ],
)
def test_matching(patterns, matches, misses):
    globs = compile_globs(tuple(patterns.split()))
    assert [path for path in matches + misses if globs.match(path)] == matches


@pytest.mark.parametrize(
    ("patterns", "roots"),
    [
        ("docs/adr/*.md", ("docs/adr",)),
        ("a/b/c.md a-b/x a/** !z/**", ("a", "a-b")),
        ("{docs,rfcs/text}/*.md", ("docs", "rfcs/text")),
        ("docs/ *.md", ("",)),
        ("!docs/**", ("",)),
        ("", ()),
    ],
)
def test_roots(patterns, roots):
    assert compile_globs(tuple(patterns.split())).roots == roots


@pytest.mark.parametrize("pattern", ["", "!", "{a,b", "{a,{b}", "[ab", "[]", "[z-a]", "a\\", "a" * 5000])
def test_mistakes(pattern):
    with pytest.raises(TextError, match="glob"):
        check_glob(pattern)


def test_every_shortcut_agrees_with_the_regular_expression():
    rng = random.Random(1)
    names = ["a", "b", "ab"]
    paths = ["/".join(parts) for depth in (1, 2, 3) for parts in itertools.product(names, repeat=depth)]
    pieces = ["a", "b", "/", "a/", "*", "**", "**/", "?", "{a,b/}", "{,*}", "{**/,a{b,}}"]
    for _ in range(1500):
        pattern = "".join(rng.choices(pieces, k=rng.randint(1, 5)))
        globs, regex = compile_globs((pattern,), exact=True), compile_regex(to_regex(tokenize(pattern)))
        matched = list(filter(globs.match, paths))
        assert matched == list(filter(regex.test, paths)), pattern
        assert all(any(not root or p.startswith(root + "/") for root in globs.roots) for p in matched)


def test_a_last_part_with_no_wildcard_takes_in_all_that_is_under_it():
    rng = random.Random(2)
    paths = ["/".join(parts) for depth in (1, 2, 3, 4) for parts in itertools.product(["a", "b"], repeat=depth)]
    for _ in range(300):
        parts = rng.choices(["a", "b", "*", "**", "?", "[ab]", "{a,b}"], k=rng.randint(1, 3))
        pattern = "/".join(parts)
        named = list(filter(compile_globs((pattern,), exact=True).match, paths))
        folders = tuple(f"{path}/" for path in named if parts[-1] in ("a", "b", "{a,b}"))
        expected = [path for path in paths if path in named or path.startswith(folders)]
        assert list(filter(compile_globs((pattern,)).match, paths)) == expected, pattern


def test_agrees_with_git_pathspecs(repo: Repo):
    paths = sorted(f"{folder}{name}" for folder in ("", "a/", "a/b/", ".c/a/") for name in ("x.md", "xy.js"))
    repo.stage(dict.fromkeys(paths, ""))
    for pattern in ["*.md", "**/*.md", "a/**", "**/a/**", "*/*/x*", "a/**/x?.js", "[!a]*/**", "**/x*", "a/", "a/b"]:
        listed = repo.git("ls-files", f":(glob){pattern}").split()
        assert list(filter(compile_globs((pattern,)).match, paths)) == listed


def test_common_shapes_do_not_import_re2():
    script = """
import sys
from socratic_gate.syntax.globs import compile_globs
for pattern in "d/pep-1.md d/*.md d/** d/**/*.md **/*.md d/pep-*.md **/*.{js,md} **/d/** **/pep-*".split():
    assert compile_globs((pattern,)).match("d/pep-1.md")
assert not compile_globs(("other/[0-9]*.md",)).match("d/pep-1.md")
print("re2" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
