"""`paths`, `for`, `let`, `advise_when`, a type's `when`, and definitions of values."""

import pytest
from proof_cases import relations, side

from socratic_gate.errors import PolicyError

SHORT = """
rules:
  r:
    paths: "*.txt"
    for: {l: lines(file.text)}
    require: len(l) < 3
    message: "{l} is long"
"""


def said(repo, **options):
    return [(each["outcome"], each["line"], each["message"]) for each in repo.check(**options)["findings"]]


@pytest.mark.parametrize(
    ("require", "deleted"),
    [("file.size > 0", None), ("file.status != 'deleted'", "fail"), ("not file.old_text", "fail")],
)
def test_paths_skip_a_deleted_file_unless_the_rule_asks_about_it(repo, require, deleted):
    repo.policy(
        f"rules:\n  r:\n    paths: ['*.txt', '!no.txt']\n    require: {require}\n", {"a.txt": "a", "no.txt": "a"}
    )
    repo.stage({"a.txt": None, "no.txt": None, "empty.md": ""})
    assert repo.outcomes() == ({("r", "a.txt"): deleted} if deleted else {})


def test_each_item_is_a_subject_with_a_finding_at_its_place(repo):
    repo.policy(SHORT)
    repo.stage({"a.txt": "ok\nlong\nok\nlonger\n"})
    assert said(repo) == [("fail", 2, "long is long"), ("fail", 4, "longer is long")]
    assert repo.check()["counts"]["pass"] == 2


def test_lists_and_lets_may_use_one_another(repo):
    repo.policy("""
        rules:
          r:
            paths: "*.txt"
            let: {words: 'find_all(l, "[a-z]+")', is_short: len(w) <= most, most: 2}
            for: {w: words, l: lines(file.text)}
            when: l.number > 1
            require: is_short
            message: "{w} on line {l.number}"
    """)
    repo.stage({"a.txt": "skipped\nok long\n"})
    (finding,) = repo.check()["findings"]
    assert (finding["message"], finding["line"], finding["column"]) == ("long on line 2", 2, 4)


@pytest.mark.parametrize(
    ("when", "outcomes"),
    [
        ("true", ["unknown"]),
        ("x == 1", ["unknown"]),
        ("x == 1 and file.size > 99", []),
        ("(x == 1 and file.size > 99) or file.size > 98", []),
        ("not (x == 1 or file.size < 99)", []),
        ("not (x == 1 and file.size < 99)", ["unknown"]),
    ],
)
def test_an_absent_list_is_unknown_once_unless_when_is_false_regardless(repo, when, outcomes):
    repo.policy(f"rules:\n  r:\n    paths: a.yaml\n    for: {{x: doc.gone}}\n    when: {when}\n    require: x == 2\n")
    repo.stage({"a.yaml": "a: 1\n"})
    assert [outcome for outcome, *_ in said(repo)] == outcomes


def test_an_old_fault_excuses_one_item_wherever_it_has_moved(repo):
    repo.policy(SHORT + "    existing: allow\n", {"a.txt": "long\nok\n"})
    repo.stage({"a.txt": "ok\nlong\nlong\nother\n"})
    assert [(outcome, line) for outcome, line, _ in said(repo)] == [("existing", 2), ("fail", 3), ("fail", 4)]


def test_each_item_that_a_change_breaks_in_an_untouched_file_is_reported(repo):
    rule = "rules: {r: {paths: list, for: {l: lines(file.text)}, require: exists(l)}}"
    repo.policy(rule, {"list": "a\ngone\nb\n", "a": "", "b": "b"})
    repo.stage({"a": None, "b": None})
    assert [line for _, line, _ in said(repo)] == [1, 3]


def test_the_items_of_a_commit_rule_may_be_files(repo):
    repo.policy("rules: {r: {for: {f: files}, require: f.size < 2}}")
    repo.stage({"a": "long", "b": "b", "c": "long"})
    assert repo.outcomes() == {("r", "a"): "fail", ("r", "c"): "fail"}


def test_advise_when_is_decided_for_each_item(repo):
    repo.policy(SHORT + "    advise_when: starts_with(l, '#')\n")
    repo.stage({"a.txt": "# long\n"})
    assert repo.check()["verdict"] == "pass" and len(said(repo)) == 1
    repo.stage({"a.txt": "# long\nlong\n"})
    assert [each["blocking"] for each in repo.check()["findings"]] == [False, True]


@pytest.mark.parametrize("condition", ["doc.gone == 'a'", "old.a == '1'"])
def test_an_unknown_advise_when_softens_nothing_and_skips_nothing(repo, condition):
    repo.policy(f"rules:\n  r:\n    paths: a.yaml\n    require: has(doc.b)\n    advise_when: {condition}\n")
    repo.stage({"a.yaml": "a: 1\n"})
    assert repo.check()["verdict"] == "block"


def test_a_type_may_check_only_some_documents_and_advise_on_others(repo):
    repo.policy("""
        documents:
          d:
            paths: "*.yaml"
            id: id
            when: doc.state != "draft"
            advise_when: doc.state == "old"
            fields: {owner: {required: true}}
    """)
    repo.stage({f"{state}.yaml": f"id: {n}\nstate: {state}\n" for n, state in enumerate(["draft", "old", "final"])})
    repo.stage({"twin.yaml": "id: 0\nstate: draft\n"})
    assert {(each["rule"], each["path"]): each["blocking"] for each in repo.check()["findings"]} == {
        ("d.field.owner", "old.yaml"): False,
        ("d.field.owner", "final.yaml"): True,
        ("d.unique", "draft.yaml"): True,
        ("d.unique", "twin.yaml"): True,
    }


@pytest.mark.parametrize(
    ("define", "require"),
    [
        ("{most: 2, names: [a, b]}", "len(names) == most"),
        ("{'twice(x)': x * 2}", "twice(twice(1)) == 4"),
        ("{'big(x)': x > 1}", "big(2) and not big(1) and big(2) == true"),
        # The definition's own variable does not hide the caller's.
        ("{'among(a)': 'any(x == a for x in [1, 2])'}", "not any(among(x) for x in [3])"),
        ("{'among(a)': {some: x, in: [1, 2], holds: x == a}}", "[among(x) for x in [2, 3]] == [true, false]"),
        # A policy's own name wins, and functions and values are named apart.
        ("{sum: 'true', 'max(a)': '7'}", "sum and sum([1]) == 1 and max([1]) == 7"),
        ("{}", "all(items > 0 and len(sorted([items])) == 1 for items in [1])"),
    ],
)
def test_definitions(repo, define, require):
    repo.policy(f"define: {define}\nrules:\n  r:\n    require: ({require})\n  opposite:\n    forbid: ({require})\n")
    repo.stage({"a": "a"})
    assert repo.outcomes() == {("opposite", None): "fail"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rules: {r: {let: {a: b, b: a}, require: a}}", "a -> b -> a"),
        ("rules: {r: {for: {a: b}, let: {b: '[a]'}, require: a}}", "depend on themselves"),
        ("define: {'f(x)': f(x)}\nrules: {r: {require: 'true'}}", "depend on themselves"),
        ("define: {'f(x)': y}\nrules: {r: {require: 'true'}}", 'unknown name "y"'),
        ("define: {'f(x)': x}\nrules: {r: {require: 'f(1, 2)'}}", "wrong arguments for f"),
        ("define: {f: a}\nrules: {r: {let: {a: 'true'}, require: f}}", 'unknown name "a"'),
        ("rules: {r: {each: commit, paths: a, require: 'true'}}", "`paths` suits only"),
        ("rules: {r: {for: {x: commit.subject}, require: x}}", "needs a list"),
        ("rules: {r: {require: 'all(a for a, b in files)'}}", "one new name"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(PolicyError, match=message):
        side(text)


def test_names_that_double_at_each_step_are_refused():
    lets = ", ".join(f"a{n + 1}: a{n} + a{n}" for n in range(40))
    with pytest.raises(PolicyError, match="past the limit"):
        side(f"rules: {{r: {{let: {{a0: len(files), {lets}}}, require: a40 > 0}}}}")


@pytest.mark.parametrize(
    ("was", "now", "relation"),
    [
        ("< 3", "< 4", "weaker"),
        ('"*.txt"', '["*.txt", "*.md"]', "stricter"),
        ("    message", "    advise_when: l == 'x'\n    message", "weaker"),
        ("    message", "    when: l != 'x'\n    message", "weaker"),
        ("require: len(l) < 3", "let: {n: len(l)}\n    require: n < 3", "equivalent"),
        ("lines(file.text)", "file.added_lines", "incomparable"),
    ],
)
def test_diff_sees_into_them(was, now, relation):
    assert relations(side(SHORT), side(SHORT.replace(was, now))).get("r", "equivalent") == relation


def test_lint_sees_a_rule_that_is_unknown_on_every_file(repo, call):
    repo.policy(
        "rules: {r: {paths: '*.yaml', require: doc.onwer == 'a'}}", {"a.yaml": "owner: a\n", "b.yaml": "owner: b\n"}
    )
    assert "unknown on every file here: a.yaml has no onwer" in call(repo, "lint").output
    repo.write({"c.yaml": "onwer: b\n"})
    repo.stage({})
    assert call(repo, "lint").returncode == 0
