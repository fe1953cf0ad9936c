import random
import re

import pytest

from socratic_gate.errors import TextError
from socratic_gate.syntax.regex import compile_regex


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("a(?=b)", "look-around"),
        ("(?<!a)b", "look-around"),
        (r"(a)\1", "backreferences"),
        ("a++", "possessive"),
        (r"a\Z", "end of the text"),
        ("*.md", "not a glob"),
        ("a{2000}", "at most 1000"),
        ("(a", "missing"),
    ],
)
def test_a_bad_pattern_is_explained_and_nothing_is_logged(pattern, words, capfd):
    with pytest.raises(TextError, match=words):
        compile_regex(pattern)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "pattern",
    ["", "^a", "b$", "^a|b$", "^$", "^.$", "a.b", "a[^x]+b", "(a)?b", "(é+)(b)", "a*", r"\bb", "(?i)É"],
)
def test_agrees_with_re_even_on_surrogates_and_nuls(pattern):
    rng = random.Random(1)
    ours, theirs = compile_regex(pattern), re.compile(pattern, re.ASCII if "\\b" in pattern else 0)
    for _ in range(200):
        text = "".join(rng.choices("aabbé😀\0\udcff ", k=rng.choice([0, 1, 3, 6, 6, 6, 6, 6, 9, 1001])))
        expected = [(*m.span(), m[min(ours.groups, 1)] or "") for m in theirs.finditer(text)]
        assert list(ours.find(text)) == expected
        assert ours.test(text) == bool(expected)


def test_split_leaves_groups_out():
    assert compile_regex(r"\s*(,|;)\s*").split("é , b;") == ["é", "b", ""]


def test_a_pattern_that_would_backtrack_for_ever():
    assert not compile_regex("^(a+)+$").test("a" * 100_000 + "b")


def test_a_pattern_with_a_huge_automaton_still_finds_its_match():
    text = "".join(random.Random(1).choices("ab", k=400)) + "a" + "b" * 500 + "c"
    assert compile_regex("a[ab]{500}c").test(text)
    assert compile_regex(r"\pL{300}c").test(text)
