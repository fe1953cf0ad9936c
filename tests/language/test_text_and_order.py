"""Plain text, versions, requirements and quantities, against their published examples."""

import itertools
import random

import pytest
from scenes import rule

from socratic_gate.evidence.facts import excerpt
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.values import COMPARISONS, arithmetic, member
from socratic_gate.syntax.globs import Globs


def call(name, *arguments):
    return FUNCTIONS[name].call(None, *arguments)


def holds(left, sign, right):
    return COMPARISONS[sign](call("version", left), call("version", right))


def test_parts_keep_their_places():
    text = excerpt("a--bb,\n  c ,d", "f", 3, 5)
    parts = [call("trim", part) for part in call("split", call("replace", text, "--", ","), ",")]
    assert [(part, part.line, part.column) for part in parts] == [("a", 3, 5), ("bb", 3, 8), ("c", 4, 3), ("d", 4, 6)]


def test_text_cannot_grow_without_limit():
    for name, *arguments in [("replace", "a" * 9000, "a", "b" * 9000), ("join", ["a"] * 9000, "b" * 9000)]:
        with pytest.raises(Unknown, match="the limit is 50,000,000"):
            call(name, *arguments)


def test_a_literal_matches_only_its_path_alone_or_joined():
    chance = random.Random(1)
    paths = {"[id]", "i", "!a", "{a,b}", "a", "*", " ", "a/[...slug]/b"}
    paths |= {"".join(chance.choices("ab*?[]{},!\\- ^", k=chance.randint(1, 4))) for _ in range(150)}
    for path in paths:
        glob = call("literal", path)
        for pattern, form in [(glob, "{}"), (f"x/{glob}/*.ts", "x/{}/t.ts"), (f"{{{glob},none}}", "{}")]:
            globs = Globs((pattern,), exact=True)
            assert [other for other in paths if globs.match(form.format(other))] == [path]


@pytest.mark.parametrize(
    "rising",
    [
        "1.0.0-2 1.0.0-10 1.0.0-alpha 1.0.0-alpha.1 1.0.0-alpha.beta 1.0.0-beta 1.0.0-beta.2 1.0.0-beta.11 1.0.0-rc.1"
        " 1.0.0 1.9.0 v1.10.0 2.0.0 2.1.0 2.1.1",
        "1.dev0 1.0.dev456 1.0a1 1.0a2.dev456 1.0a12.dev456 1.0a12 1.0b1.dev456 1.0b2 1.0b2.post345.dev456"
        " 1.0b2.post345 1.0rc1.dev456 1.0rc1 1.0 1.0+abc.5 1.0+abc.7 1.0+5 1.0.post456.dev34 1.0.post456 1.0.15"
        " 1.1.dev1 1!0.1",
    ],
)
def test_versions_stand_in_the_published_order(rising):
    for (i, left), (j, right) in itertools.product(enumerate(rising.split()), repeat=2):
        found = [holds(left, sign, right) for sign in ("<", "<=", "==", "!=", ">=", ">")]
        assert found == [i < j, i <= j, i == j, i != j, i >= j, i > j], (left, right)


@pytest.mark.parametrize(
    ("left", "right"), [("1.0.0+a", "v1.0.0+b"), ("1.0", "1.0.0"), ("1.0.0-rc.1", "1.0.0rc1"), (3, "3.0")]
)
def test_spellings_of_one_version_are_equal(left, right):
    assert COMPARISONS["in"](call("version", left), [call("version", right)])


@pytest.mark.parametrize("other", ["latest", "", "1.0.0-x.y", "9" * 5000, True, ["1"]], ids=range(6))
def test_what_has_no_order_with_a_version_is_unknown(other):
    with pytest.raises(Unknown) as caught:
        holds("1.0", "!=", other)
    assert caught.value.kind == "invalid"


def test_a_version_does_not_compare_with_text():
    with pytest.raises(Unknown) as caught:
        COMPARISONS["=="](call("version", "1.0"), "1.0")
    assert "version()" in caught.value.reason


@pytest.mark.parametrize(
    ("text", "name", "url", "lowest"),
    [
        ('Foo_Bar [a,b] >= 2.8.1, == 2.8.* ; python_version < "2.7"', "foo-bar", None, "2.8.1"),
        ("pip @ https://example.com/1.zip#sha1=da ; os_name == 'nt'", "pip", "https://example.com/1.zip#sha1=da", None),
        ("a@git+https://example.com/a", "a", "git+https://example.com/a", None),
        ("a<2,!=1.5", "a", None, None),
        ("a==1.0.0-1", "a", None, "1.0.0.post1"),
        ("x >=1", "x", None, "1"),
        ("~=3.10", None, None, "3.10"),
        ("^1.2.3-beta.2", None, None, "1.2.3-beta.2"),
        ("~1.2", None, None, "1.2.0"),
        ("1.2.x", None, None, "1.2.0"),
        ("1.*", None, None, "1.0.0"),
        ("1.2 - 2.3.4", None, None, "1.2.0"),
        (">=2.5.2 <3.0.0 || >=2.3.1 <2.4.5", None, None, "2.3.1"),
        ("<1.0.0 || >=2.3.1", None, None, None),
        (">= 1.2, < 1.5", None, None, "1.2.0"),
        ("> 1", None, None, "1.0.0"),
        ("= 1.2.3", None, None, "1.2.3"),
        ("*", None, None, None),
        ("", None, None, None),
        ("npm:@s/a@^2", "@s/a", None, "2.0.0"),
        ("workspace:^", None, None, None),
        ("git+ssh://example.com/a#egg=A", "a", "git+ssh://example.com/a#egg=A", None),
        *((url, None, url, None) for url in ("o/r#v1", "github:o/r", "file:../a", ".", "a-1.whl", "git@h.org:o/r")),
    ],
)
def test_a_requirement_has_what_it_states(text, name, url, lowest):
    def part(field):
        try:
            return str(member(call("requirement", text), field))
        except Unknown as unknown:
            assert unknown.kind == "absent"
            return None

    assert (part("name"), part("url"), part("lowest")) == (name, url, lowest)


@pytest.mark.parametrize("text", ["-r base.txt", "-r a/b.txt", "a b", "^", ">=", "a===b", "catalog:"])
def test_what_is_no_requirement_is_unknown(text):
    with pytest.raises(Unknown) as caught:
        call("requirement", text)
    assert caught.value.kind == "invalid"


@pytest.mark.parametrize(
    "same",
    [
        (0.1, "100m", ".1", "1e-1", "100000u"),
        ("1Gi", "1024Mi", 2**30),
        ("129e6", "129M", "0.129G"),
        (128974848, "128974848000m", "123Mi"),
        ("1E", "1E18", 10**18),
        ("8Ei", str(2**63)),
    ],
)
def test_spellings_of_one_quantity_are_equal(same):
    first, *rest = (call("quantity", each) for each in same)
    assert all(COMPARISONS["=="](first, each) for each in rest)


def test_quantities_add_up_exactly():
    one, two, three = (call("quantity", f"{n}00m") for n in "123")
    assert arithmetic("+", one, two) == sum([one, two]) == one * 3 == three
    assert arithmetic("-", 0.3, one) == two and three / one == 3


@pytest.mark.parametrize("value", ["", "1K", "1GB", "1 Gi", "Gi", "1e999", True, float("nan")])
def test_what_is_no_quantity_is_unknown(value):
    with pytest.raises(Unknown):
        call("quantity", value)


def test_a_finding_shows_versions_plainly(repo):
    repo.commit({".socratic-gate/policy.yaml": rule('requirement(doc.needs).lowest >= version("1.10")', each="file")})
    repo.stage({"a.yaml": "needs: a>=1.9\n", "b.yaml": "needs: ^1.10.2\n"})
    [finding] = repo.check()["findings"]
    assert (finding["path"], finding["outcome"]) == ("a.yaml", "fail")
    assert "1.9" in finding["causes"][0]["text"]
