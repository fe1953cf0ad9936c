import pytest

from socratic_gate.errors import TextError
from socratic_gate.syntax.schemas import ecma
from socratic_gate.syntax.schemas.ecma import pattern_test


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^(?!tmp)[a-z]+$", "cafe", "tmpx"),
        (r"^(?!x)a$", "a", "a\n"),
        (r"(?<=a+)b(?<!cb)", "aab", "cb"),
        (r"^[\u0020-\u007e]+$", "a ~", "é"),
        (r"^\uD83D\uDE00\u{1F600}$", "😀😀", "😀"),
        (r"^\cJ[\b]\0$", "\n\b\0", "cJb0"),
        (r"^(?=.)\d\w$", "1_", "١é"),
        (r"^(?=.)\s[\S][^\D]$", "\ufeffa1", " \xa01"),
        (r"(?=.)\ba", "éa", "ba"),
        (r"^(?!x).$", "é", "\r"),
        (r"^[^]$|a[]", "\n", "ab"),
        (r"^(?<q>['`])x\k<q>$", "'x'", "'x`"),
        (r"^(a)?b\1$", "b", "ab"),
        (r"^(?=.)a{,2}{e}$", "a{,2}{e}", "aa"),
        (r"^(?=.)[[\w-.]+$", "[a-.", ","),
        (r"^\p{Letter}\p{Script=Greek}$", "aβ", "ab"),
        (r"^a{1001,}$", "a" * 1001, "a" * 1000),
    ],
    ids=lambda each: ascii(each[:20]),
)
def test_patterns_mean_what_they_do_in_javascript(pattern, good, bad):
    assert pattern_test(pattern)(good) and not pattern_test(pattern)(bad)


@pytest.mark.parametrize(
    "pattern",
    ["(?=a", "(?=a))", "(?>a)", "a++", r"\u12", r"\u{110000}", r"\k<n>", "[a", "a\\", "[z-a]", "((a{999}){999}){999}"],
)
def test_bad_patterns_are_refused(pattern):
    with pytest.raises(TextError, match="invalid regular expression"):
        pattern_test(pattern)


def test_an_escape_alone_does_not_cost_linear_time():
    assert not pattern_test(r"^(\u0061|a)+$")("a" * 5000 + "b")


def test_a_match_that_takes_too_long_is_unknown(repo, monkeypatch):
    monkeypatch.setattr(ecma, "SECONDS", 0.05)
    repo.policy("""
    data: {slow: {not: {pattern: '^(?=a)(a|aa)+$'}}}
    documents:
      y: {paths: y/*, schema: {properties: {a: {not: {pattern: '^(?=a)(a|aa)+$'}}}}}
    rules:
      fit: {each: y, require: 'fits(file.data.a, data.slow)'}
    """)
    repo.stage({"y/slow.yaml": f"a: {'a' * 80}b\n", "y/quick.yaml": "a: b\n"})
    assert repo.outcomes() == {("y.schema", "y/slow.yaml"): "unknown", ("fit", "y/slow.yaml"): "unknown"}
