"""Hostile input gets an answer, or a refusal that names the limit, under a cap on memory and processor time."""

import json
import sys

import pytest
from repos import POLICY
from scenes import RECORDS, branch, record, rule

pytest.importorskip("resource")

MB = 2**20
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_AS, (600 * 2**20, 600 * 2**20))
from socratic_gate.frontends.cli import run
run()
"""
ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
MERGE_BOMB = "a0: &a0 {k: x}\n" + "".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 60))
DEEP = 100_000
PASSES = rule("true")


def capped(repo, *args):
    done = repo.run(sys.executable, "-P", "-c", CAPPED, *args)
    assert done.returncode in (0, 1, 2), "it ran out of time"
    assert "not enough memory" not in done.output and "this is a bug" not in done.output, done.output
    assert len(done.output) < 100_000
    return done


def cases(names):
    """Those that must reach a limit step by step take seconds each."""
    gradual = ("many.", "chain of", "long definition")
    return [pytest.param(name, marks=[pytest.mark.slow] * name.startswith(gradual)) for name in names]


def indented(text):
    return "".join(f"  {line}\n" for line in text.splitlines())


def doubling(first, levels, form="d{0} and d{0}"):
    return f"define:\n  d0: {first}\n" + "".join(f"  d{n + 1}: {form.format(n)}\n" for n in range(levels))


def as_json_rule(condition):
    return f'{{"rules": {{"r": {{"require": {condition}}}}}}}'


POLICIES = {
    "large file": ("yaml", lambda: PASSES + "#" * 2 * MB, "2 MB"),
    "file too large to fetch": ("yaml", lambda: PASSES + "#" * 21 * MB, "2 MB"),
    "many nodes": ("yaml", lambda: PASSES + f"data: {{a: [{'x,' * 100_001}]}}", "100,000 nodes"),
    "many JSON nodes": ("json", lambda: f'{{"data": {{"a": [{"1," * 100_001}1]}}}}', "100,000 nodes"),
    "many VSL nodes": ("vsl", lambda: f'socratic("A") = {{op: OR, children: [{"true," * 100_001}]}}', "100,000 nodes"),
    "alias bomb": ("yaml", lambda: PASSES + "data:\n" + indented(ALIAS_BOMB), "100,000 nodes"),
    "merge bomb": ("yaml", lambda: PASSES + "data:\n" + indented(MERGE_BOMB), "100,000 nodes"),
    "aliases of long text": ("yaml", lambda: PASSES + f"data: {{a: &a {'x' * MB}, b: [{'*a,' * 9000}]}}", "characters"),
    "definition bomb": ("yaml", lambda: doubling("true", 60) + rule("d60"), "100,000 nodes"),
    "long definition, used often": (
        "yaml",
        lambda: doubling(f"gate in [{'gate, ' * 5000}]", 14) + rule("d14"),
        "past the limit",
    ),
    "large constant, used often": (
        "yaml",
        lambda: f"data: {{a: {'x' * MB}}}\n" + rule(" or ".join(["gate == data.a"] * 5000)),
        "past the limit",
    ),
    "chain of definitions": ("yaml", lambda: doubling("true", 600, "not d{0}") + rule("d600"), "past the limit"),
    "chain of routes": ("yaml", lambda: doubling("true", 2000, 'has(home("d{0}"))') + rule("d2000"), "past the limit"),
    "tree of 501 levels": ("json", lambda: as_json_rule('{"not": ' * 500 + '"true"' + "}" * 500), "500 levels"),
    "deep YAML": ("yaml", lambda: "rules: " + "[" * DEEP, "500 levels"),
    "deep YAML blocks": ("yaml", lambda: "- " * DEEP + "x", "500 levels"),
    "deep JSON": ("json", lambda: "[" * DEEP, "500 levels"),
    "deep VSL": ("vsl", lambda: 'socratic("A") = ' + "{op: NOT, children: [" * 50_000, "500 levels"),
    "deep brackets": ("yaml", lambda: rule("(" * DEEP + "true" + ")" * DEEP), "levels"),
    "deep not": ("yaml", lambda: rule("not " * 50_000 + "true"), "levels"),
    "deep sum": ("yaml", lambda: rule("1" + "+1" * DEEP + " > 0"), "limit"),
    "deep attributes": ("yaml", lambda: rule("commit" + ".a" * DEEP), "limit"),
    "wide expression": ("yaml", lambda: rule(f"gate in [{'gate,' * 400_000}]"), "limit"),
    "unclosed quotes": ("yaml", lambda: rule('gate == "' + '\\"' * 20_000), "not a valid expression"),
}


@pytest.mark.parametrize("name", cases(POLICIES))
def test_a_hostile_policy_is_refused(repo, name):
    suffix, text, words = POLICIES[name]
    repo.stage({f".socratic-gate/p.{suffix}": text()})
    done = capped(repo, "check")
    assert done.returncode == 2 and words in done.stderr and f"p.{suffix}" in done.stderr, done.output


def test_a_tree_of_500_levels_is_judged(repo):
    repo.stage({".socratic-gate/p.json": as_json_rule('{"not": ' * 499 + '"true"' + "}" * 499)})
    for _ in ("cold", "cached"):
        assert capped(repo, "check").returncode == 1


DOCUMENTS = {
    "bomb.yaml": (lambda: ALIAS_BOMB, "100,000 nodes"),
    "bomb.md": (lambda: f"---\n{MERGE_BOMB}---\n", "100,000 nodes"),
    "long-aliases.yaml": (lambda: f"a: &a {'x' * MB}\nb: [{'*a,' * 9000}]", "characters"),
    "deep.yaml": (lambda: "a: " + "[" * DEEP, "levels"),
    "deep.json": (lambda: '{"a":' * DEEP, "levels"),
    "deep.toml": (lambda: "a = " + "[" * DEEP, "levels"),
    "dotted.toml": (lambda: "a." * DEEP + "a = 1", "levels"),
    "deep.vsm": (lambda: '⟦ a | T ⟧\nsocratic("A") = {a: ' + "[" * DEEP, "levels"),
    "many.toml": (lambda: "a = [" + "1," * MB + "]", "100,000 nodes"),
    "many.json": (lambda: '{"a": [' + "1," * MB + "1]}", "100,000 nodes"),
    "many.yaml": (lambda: "".join(f"k{n}: v\n" for n in range(110_000)), "100,000 nodes"),
    "many.txt": (lambda: "".join(f"k{n}: v\n" for n in range(110_000)), "100,000"),
    "many.vsm": (lambda: "⟦ a | T ⟧\n" + "".join(f"@k{n} v\n" for n in range(110_000)), "100,000"),
    "large.md": (lambda: "x" * (20 * MB + 1), "20 MB"),
}


@pytest.mark.parametrize("name", cases(DOCUMENTS))
def test_a_hostile_document_is_a_finding_and_the_others_are_still_checked(repo, name):
    text, words = DOCUMENTS[name]
    policy = "documents: {d: {paths: d/*, fields: {id: {required: true}}}}"
    repo.stage({POLICY: policy, f"d/{name}": text(), "d/other.yaml": "title: No id\n"})
    findings = json.loads(capped(repo, "check", "--format", "json").stdout)["findings"]
    assert {each["path"] for each in findings if each["blocking"]} == {f"d/{name}", "d/other.yaml"}
    assert words in str(findings)


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"name": {"pattern": "^(a+)+$"}}},
        {"patternProperties": {"^(a+)+$": True, "name": True}, "additionalProperties": False},
        {"patternProperties": {"^(a+)+$": True, "name": True}, "unevaluatedProperties": False},
        {"propertyNames": {"pattern": "^(a|a?)+$"}},
    ],
    ids=lambda schema: list(schema)[-1],
)
def test_a_schema_pattern_cannot_backtrack(repo, schema):
    bait = "a" * 5000 + "!"
    policy = json.dumps({"documents": {"d": {"paths": "d/*", "schema": schema}}})
    repo.stage({POLICY: policy, "d/a.json": json.dumps({"name": bait, bait: 1})})
    done = capped(repo, "check")
    assert done.returncode == 1 and "[d.schema]" in done.stdout


@pytest.mark.slow
def test_a_long_list_of_bad_references_is_judged(repo):
    listed = RECORDS.replace("see: {", "see: {list: true, ")
    repo.stage({POLICY: listed, "adr/1.md": record(1, see=list(range(2, 20_000)), body="Text.\n" * 200_000)})
    done = capped(repo, "check")
    assert done.returncode == 1 and "[adr.field.see]" in done.stdout


def test_a_message_past_1_mb_is_refused(repo):
    repo.policy("use: [conventional-commits]")
    branch(repo)
    repo.write({".git/message": "fix: a\n\n" + "word\n" * (MB // 5)})
    repo.git("commit", "-q", "--allow-empty", "-F", ".git/message")
    for args in (["--message-file", ".git/message"], ["--range", "main..work"]):
        done = capped(repo, "check", *args)
        assert done.returncode == 2 and "1 MB" in done.stderr


@pytest.mark.parametrize("piece", ["fixes #1 http:// ", "\nKey: a value that is folded\n onto a second line", " "])
def test_a_message_just_within_1_mb_is_judged(repo, piece):
    repo.policy("use: [conventional-commits, dco]")
    repo.write({".git/message": "no type\n\nx" + piece * ((MB - 100) // len(piece)) + "!"})
    assert capped(repo, "check", "--message-file", ".git/message").returncode == 1


@pytest.mark.slow
def test_a_long_list_of_unknown_fields_is_judged(repo):
    policy = "documents: {d: {paths: d/*, closed: true, fields: {id: {}}}}"
    repo.stage({POLICY: policy, "d/a.yaml": "".join(f"k{n}: v\n" for n in range(20_000))})
    done = capped(repo, "check")
    assert done.returncode == 1 and "[d.closed]" in done.stdout


@pytest.mark.slow
def test_the_paths_of_long_keys_are_refused(repo):
    repo.policy('rules: {keys: {paths: "*.json", require: "len(key_paths(file.data)) > 0"}}')
    repo.stage({"a.json": f'{{"{"k" * 20_000}":' * 10 + str([1] * 10_000) + "}" * 10})
    (finding,) = repo.report()["findings"]
    assert finding["outcome"] == "unknown" and "the limit is" in finding["causes"][0]["text"]
