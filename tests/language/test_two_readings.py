"""A rule that passes by the gate's reading, and would plainly fail by another ordinary one, is unknown."""

import json
import re
import sys

import pytest
from in_process import json_from
from proof_cases import relations, side
from repos import POLICY, Repo

DATA = """\
volumes:
- {name: a, emptyDir: {}}
- {name: b, secret: {name: s}}
nothing: null
nulls: [null]
tls: "off"
code: "OFF-1"
version: 1.9.0
was: 1.10.0
candidate: 1.9.0-rc.1
range: ^9.0.0
memory: 1000Gi
count: "9"
api_version: 1.9
old_api_version: 1.10
price: 1.9
old_price: 1.10
day: 2026-03-04
images: ["a:latest", "b:1"]
pods:
- security: {privileged: true, checks: "no"}
labels: {a.b: x}
countries: {no: 1}
"""
FILES = {
    "a.yaml": DATA,
    "a.py": "import os\nimport pdb\n",
    "no.md": "---\napproved: No\nsteps: [yes, no]\n---\nText.\n",
}
IN_DATA, IN_CODE, IN_HEADER = ({"paths": path} for path in FILES)
EMPTY = "has(d.volumes[0].emptyDir)"

CASES = [
    # A key that is there, with nothing in it.
    ("unknown", {"forbid": EMPTY}),
    ("unknown", {"forbid": 'has(d["nothing"])'}),
    ("fail", {"require": EMPTY}),
    ("pass", {"forbid": "has(d.nothing.below) or has(d.missing) or has(d.nulls[0])"}),
    ("pass", {"require": "get(d.nothing, 1) == 1"}),
    ("unknown", {"forbid": "d.volumes[0].emptyDir"}),
    ("unknown", {"forbid": 'nested(file.docs, "nothing")'}),
    ("unknown", {"forbid": 'has(nested([d], "nothing"))'}),
    ("fail", {"require": 'nested(d, "nothing")'}),
    ("pass", {"forbid": 'get(d.volumes[0].emptyDir, {}) or nested(d, "missing") or len(nested(d, "nothing")) > 0'}),
    ("pass", {"for": {"n": 'nested(d, "nothing")'}, "require": "has(n)"}),
    ("pass", {"forbid": 'any(m.value for m in items(d.volumes[0]) if m.key != "name")'}),
    # Wherever it stands.
    ("unknown", {"require": f"not {EMPTY}"}),
    ("unknown", {"when": EMPTY, "require": "d.tls == 'on'"}),
    ("pass", {"when": EMPTY, "require": "d.tls == 'off'"}),
    ("pass", {"when": EMPTY, "require": "d.missing == 1"}),
    ("pass", {"require": f"not {EMPTY} or d.tls == 'off'"}),
    ("pass", {"require": f"{EMPTY} or not {EMPTY}"}),
    ("unknown", {"forbid": "any(has(v.emptyDir) for v in d.volumes)"}),
    ("unknown", {"require": "len([v for v in d.volumes if has(v.emptyDir)]) == 0"}),
    ("pass", {"require": "len([v for v in d.volumes if has(v.emptyDir)]) < 2"}),
    ("unknown", {"require": f"(1 if {EMPTY} else 0) == 0"}),
    ("unknown", {"forbid": "is_scratch(d.volumes[0])"}),
    ("unknown", {"require": "tree('has_scratch') == false"}),
    ("unknown", {"let": {"dir": "d.volumes[0].emptyDir"}, "forbid": "has(dir)"}),
    ("unknown", {"require": {"exactly_one": [EMPTY, "has(d.tls)"]}}),
    ("unknown", {"for": {"v": "d.volumes"}, "forbid": "has(v.emptyDir)"}),
    ("unknown", {"for": {"v": "d.volumes"}, "when": "has(v.emptyDir)", "require": "v.name == 'b'"}),
    ("unknown", {"for": {"v": "d.volumes"}, "when": EMPTY, "require": "v.name == 'b'"}),
    ("unknown", {"for": {"v": "[v for v in d.volumes if has(v.emptyDir)]"}, "require": "v.name == 'b'"}),
    ("pass", {"for": {"v": "[v for v in d.volumes if not has(v.emptyDir)]"}, "forbid": "has(v.emptyDir)"}),
    ("unknown", {"forbid": "any([has(f.data.nothing) for f in tracked('a.yaml')])"}),
    ("unknown", {"require": "len([f for f in tracked('a.yaml') if has(f.data.nothing)]) == 0"}),
    # One ambiguity taken each way.
    ("unknown", {"when": EMPTY, "forbid": "d.tls"}),
    ("unknown", {"when": EMPTY, "require": "d.tls"}),
    # Text as a condition.
    ("unknown", {"require": "d.tls"}),
    ("unknown", {"require": "get(d.tls, false)"}),
    ("unknown", {"require": "(d.tls and true) == true"}),
    ("unknown", {"when": "not d.tls", "require": "has(d.missing)"}),
    ("unknown", {"require": "lower(d.tls)"}),
    ("fail", {"forbid": "d.tls"}),
    ("pass", {"require": "d.code and has(d.tls) and all(key for key in keys(d.countries))"}),
    ("unknown", {**IN_HEADER, "require": "doc.approved"}),
    ("unknown", {**IN_HEADER, "require": "all(doc.steps)"}),
    ("pass", {**IN_HEADER, "require": "file.stem and doc.approved == 'No'"}),
    # The order of text.
    ("unknown", {"require": "d.version >= d.was"}),
    ("unknown", {"require": "d.candidate >= d.version"}),
    ("unknown", {"require": "d.range >= '^16.0.0'"}),
    ("unknown", {"require": "d.memory <= '1Gi'"}),
    ("unknown", {"require": "'10' < d.count"}),
    ("unknown", {"require": "max(d.version, d.was) == d.version"}),
    ("unknown", {"require": "min([d.version, d.was]) == d.was"}),
    ("unknown", {"require": "d.api_version >= d.old_api_version"}),
    ("unknown", {"require": "d.old_api_version <= 1.9"}),
    ("fail", {"require": "d.was >= d.version"}),
    ("pass", {"require": "d.price > d.old_price and d.day < '2026-10-01' and d.version >= '1.8' and d.tls < 'on'"}),
    ("pass", {"require": "sorted([d.version, d.was])[0] == d.was"}),
    # Anchors.
    ("unknown", {**IN_CODE, "forbid": "matches(file.text, '^import pdb')"}),
    ("unknown", {**IN_CODE, "forbid": "find_all(file.text, 'os$')"}),
    ("unknown", {**IN_CODE, "forbid": "matches(file.text, '^import ' + 'pdb')"}),
    ("unknown", {**IN_CODE, "for": {"m": r"find_all(file.text, '^import (\w+)')"}, "require": "m == 'os'"}),
    ("pass", {**IN_CODE, "for": {"m": r"find_all(file.text, '^import (\w+)')"}, "require": "m != 'sys'"}),
    ("pass", {**IN_CODE, "forbid": r"matches(file.text, '\Aimport pdb') or matches(file.text, '(?-m)^import pdb')"}),
    ("pass", {**IN_CODE, "forbid": "matches(file.text, '^$') or matches(file.text, '[^a-z\\n ]')"}),
    ("pass", {**IN_CODE, "require": r"matches(file.text, '^import') and matches(file.text, '\n$')"}),
    ("fail", {**IN_CODE, "require": "matches(file.text, '^import pdb')"}),
    # Conditions as values.
    ("unknown", {"require": "has(d.tls == 'on')"}),
    ("unknown", {"require": "has(file.is_binary)"}),
    ("pass", {"require": "has(d.tls == 'off')"}),
    ("unknown", {"require": "[not ends_with(i, ':latest') for i in d.images]"}),
    ("unknown", {"require": "nested(d, 'checks')"}),
    ("unknown", {"require": "[find_all(i, ':1') for i in d.images]"}),
    ("pass", {"require": "[has(i) for i in d.images]"}),
    # A key or a path.
    ("unknown", {"forbid": "nested(d, 'security.privileged')"}),
    ("unknown", {"for": {"p": "nested(file.docs, 'pods[*].security.privileged')"}, "forbid": "p"}),
    ("pass", {"require": "nested(d, 'a.b') == ['x'] and not nested(d, 'security.missing')"}),
    ("unknown", {"forbid": "has(d.pods[0]['security.privileged'])"}),
    ("unknown", {"forbid": "get(d.pods[0]['security.privileged'], false)"}),
    ("unknown", {"forbid": "get(d.volumes[1]['secret.name'][0], '') == 's'"}),
    ("pass", {"require": "d.labels['a.b'] == 'x' and not has(d.pods[0]['security.missing']) and not has(d['tls.a'])"}),
    ("pass", {"forbid": "'security.privileged' in d.pods[0] and has(d.pods[0]['security.privileged'])"}),
]
DEFINED = {"d": "file.data", "is_scratch(v)": "has(v.emptyDir)", "has_scratch": EMPTY}


def policy_of(rules, **more):
    return json.dumps({"define": DEFINED, "rules": {name: IN_DATA | rule for name, rule in rules.items()}, **more})


def staged(repo, rules, before=None, after=FILES, **more):
    repo.commit({POLICY: policy_of(rules, **more), **(before or {})})
    repo.stage(after)
    return repo


@pytest.fixture(scope="module")
def all_cases(tmp_path_factory):
    repo = Repo.init(tmp_path_factory.mktemp("readings") / "repo")
    return staged(repo, {f"r{n}": rule for n, (_, rule) in enumerate(CASES)})


def wrong(outcomes):
    return [(found, *case) for n, case in enumerate(CASES) if (found := outcomes.get(f"r{n}", "pass")) != case[0]]


def test_each_case_at_a_commit_and_for_all_files(all_cases):
    assert wrong({each["rule"]: each["outcome"] for each in all_cases.check()["findings"]}) == []
    all_cases.commit()
    # The second time, the results come from the index.
    for _ in range(2):
        assert wrong({each["rule"]: each["outcome"] for each in all_cases.report("--all")["findings"]}) == []


def test_no_case_leans_on_what_an_earlier_rule_has_met(repo):
    files = {f"{n}/{path}": FILES[path] for n, (_, rule) in enumerate(CASES) for path in [(IN_DATA | rule)["paths"]]}
    rules = {f"r{n}": rule | {"paths": f"{n}/*"} for n, (_, rule) in enumerate(CASES)}
    staged(repo, rules, after=files | {"a.yaml": DATA})
    assert wrong({each["rule"]: each["outcome"] for each in repo.check()["findings"]}) == []


@pytest.mark.parametrize(
    "ambiguous",
    [f"not {EMPTY}", "d.tls", "d.version >= d.was", "d.was < d.version", "d.api_version > d.old_api_version"]
    + ["not d.volumes[0].emptyDir", "has(d.tls == 'on')", "[i == 'b:1' for i in d.images]"],
)
def test_the_two_ways_that_the_cause_shows_give_the_two_results(repo, ambiguous):
    [finding] = staged(repo, {"r": {"require": ambiguous}}).check()["findings"]
    written, *ways = re.findall("`(.*?)`", finding["causes"][0]["text"])
    whole = ambiguous.replace("'", '"')
    assert written in whole
    repo.stage({POLICY: policy_of({f"r{n}": {"require": whole.replace(written, way)} for n, way in enumerate(ways)})})
    assert repo.outcomes() == {("r1", "a.yaml"): "fail", ("policy.weakened", None): "fail"}


def test_the_way_that_is_shown_for_a_path_finds_it(repo):
    [finding] = staged(repo, {"r": {"forbid": "nested(d, 'security.privileged')"}}).check()["findings"]
    repo.stage({POLICY: policy_of({"r": {"forbid": re.findall("`(.*?)`", finding["causes"][0]["text"])[-1]}})})
    assert repo.outcomes() == {("r", "a.yaml"): "fail", ("policy.weakened", None): "fail"}


def test_a_finding_stands_where_the_other_reading_fails_and_a_failure_has_the_hint(repo):
    test = "matches(file.text, '^import pdb')"
    rules = {"a": {"forbid": test}, "b": {"require": test}, "c": {"require": "file.size > 99"}}
    findings = staged(repo, {name: IN_CODE | rule for name, rule in rules.items()}).check()["findings"]
    said = {each["rule"]: (each["outcome"], each["line"], "(?m)" in json.dumps(each["causes"])) for each in findings}
    assert said == {"a": ("unknown", 2, True), "b": ("fail", None, True), "c": ("fail", None, False)}


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        ("a\nimport pdb\n", "b\nc\nimport pdb\n", "existing"),
        ("a\n", "a\nimport pdb\n", "unknown"),
        ("a\nimport pdb\n", "a\nimport pdb\nimport pdb\n", "unknown"),
        ("import pdb\n", "import pdb\nimport pdb\n", "fail"),
        ("a\nimport pdb\n", "import pdb\n", "fail"),
        ("TODO\n", "TODO\nimport pdb\n", "fail"),
        ("TODO\nimport pdb\n", "TODO\nimport pdb\na\n", "existing"),
    ],
)
def test_an_old_fault_excuses_only_itself(repo, before, after, outcome):
    rule = {**IN_CODE, "existing": "allow", "forbid": "'TODO' in file.text or matches(file.text, '^import pdb')"}
    assert staged(repo, {"r": rule}, {"a.py": before}, {"a.py": after}).outcomes() == {("r", "a.py"): outcome}


def test_an_old_item_excuses_one_though_another_reading_lists_more(repo):
    items = {"m": "find_all(file.text, 'TODO|^import pdb')"}
    rule = {**IN_CODE, "existing": "allow", "for": items, "require": "m == 'fine'"}
    before = "TODO\nimport pdb\n"
    findings = staged(repo, {"r": rule}, {"a.py": before}, {"a.py": f"{before}TODO\n"}).check()["findings"]
    assert [(each["line"], each["outcome"]) for each in findings] == [(1, "existing"), (2, "existing"), (3, "fail")]


def test_the_usual_ways_past_an_unknown(repo):
    rules = {
        "waived": {},
        "lenient": {"on_unknown": "advise"},
        "advised": {"advise_when": "has(d.tls)"},
        "advised-by-luck": {"advise_when": f"not {EMPTY}"},
    }
    waivers = [{"rule": "waived", "reason": "It is known.", "expires": "2999-01-01"}]
    staged(repo, {name: {"forbid": EMPTY, **rule} for name, rule in rules.items()}, waivers=waivers)
    assert {each["rule"]: (each["outcome"], each["blocking"]) for each in repo.check()["findings"]} == {
        "waived": ("waived", False),
        "lenient": ("unknown", False),
        "advised": ("unknown", False),
        "advised-by-luck": ("unknown", True),
    }


def test_a_file_that_is_left_alone_can_come_to_fail_by_the_other_reading(repo):
    rule = {"when": EMPTY, "require": "exists('allowed')"}
    staged(repo, {"r": rule}, {**FILES, "allowed": ""}, {"allowed": None})
    assert repo.outcomes() == {("r", "a.yaml"): "unknown"}


def test_a_change_can_make_when_true_for_such_a_file_by_the_other_reading(repo):
    rule = {"when": f"changed('b') and {EMPTY}", "require": "file.text != file.old_text"}
    assert staged(repo, {"r": rule}, FILES, {"b": ""}).outcomes() == {("r", "a.yaml"): "unknown"}


def test_a_command_is_run_for_a_file_that_only_the_other_reading_covers(repo):
    commands = {"refuse": {"run": [sys.executable, "-c", "raise SystemExit(1)"], "pass_files": True}}
    staged(repo, {"r": {"when": EMPTY, "require": "command('refuse')"}}, commands=commands)
    assert repo.gate("trust").returncode == 0
    [finding] = repo.check()["findings"]
    assert finding["outcome"] == "unknown" and "the command refuse failed" in finding["causes"][1]["text"]


COMPANIONS = {
    "logged": {"each": "branch", "when": "changed('api/**')", "require": "changed('LOG.md')"},
    "locked": {"paths": "web/package.json", "require": "changed(sibling('lock.json'))"},
}


@pytest.mark.parametrize(
    ("after", "outcomes"),
    [
        ({"api/a.py": "2", "LOG.md": "2"}, {}),
        ({"api/a.py": "2", "LOG.md": None}, {"logged": "unknown"}),
        ({"api/a.py": "2", "LOG.md": None, "moved.md": "LOG.md"}, {"logged": "unknown"}),
        ({"api/a.py": None, "LOG.md": None}, {}),
        ({"api/a.py": None, "api/b.py": "2", "LOG.md": None}, {}),
        ({"api/a.py": None}, {"logged": "fail"}),
        ({"web/package.json": "2", "web/lock.json": None, "LOG.md": None}, {"locked": "unknown"}),
        ({"web/package.json": None, "web/lock.json": None}, {}),
    ],
)
def test_a_file_that_is_removed_alone_does_not_count_as_written_to(repo, after, outcomes):
    before = {path: path for path in ("api/a.py", "api/b.py", "LOG.md", "web/package.json", "web/lock.json")}
    repo.commit({POLICY: json.dumps({"rules": COMPANIONS}), **before})
    repo.git("checkout", "-qb", "work")
    repo.commit(after)
    findings = repo.report("--range", "main..work")["findings"]
    assert {each["rule"]: each["outcome"] for each in findings} == outcomes
    assert all(("two readings" in json.dumps(each["causes"])) == (each["outcome"] == "unknown") for each in findings)


def test_text_that_is_asked_for_a_carriage_return_is_asked_as_it_is_stored(repo):
    asking = [
        r"matches(file.text, '\r\n')",
        r"matches(lower(file.text), '(?m)b\x0D$')",
        r"find_all(file.text, '[\r]')",
        r"'\r' in file.text",
        r"ends_with(file.text, '\r\n')",
        r"any(ends_with(line, '\r') for line in file.added_lines)",
    ]
    allowing = [r"matches(file.text, '(?m)^[^\r\n]*B$')", r"matches(file.text, '(?m)a(\r\n|\n)B$')"]
    allowing += [r"matches(file.text, 'a\r?\nB\n')", r"'a\nB' in file.text"]
    rules = {f"r{n}": {"paths": "*.sh", "forbid": test} for n, test in enumerate(asking)}
    rules["either"] = {"paths": "*.sh", "require": {"all": allowing}}
    staged(repo, rules, after={"lf.sh": b"a\nB\n", "crlf.sh": b"a\r\nB\r\n", "mixed.sh": b"a\nB\r\n"})
    assert repo.outcomes() == {(f"r{n}", path): "fail" for n in range(len(asking)) for path in ("crlf.sh", "mixed.sh")}
    assert {each["line"] for each in repo.check()["findings"] if each["path"] == "mixed.sh"} <= {2, None}


def test_fix_makes_no_edit_that_the_rule_may_not_mean(repo):
    edit = {"replace": "m", "with": "'x'"}
    staged(repo, {"r": {**IN_CODE, "for": {"m": "find_all(file.text, 'pdb$')"}, "forbid": "m", "edit": edit}})
    assert repo.gate("fix").returncode == 1
    assert (repo.path / "a.py").read_text() == FILES["a.py"]


def test_explain_and_eval_show_both_readings(repo):
    staged(repo, {"r": {"when": EMPTY, "require": "d.tls == 'on'"}})
    assert [each["outcome"] for each in json_from(repo.path, "explain")[1]["rules"]] == ["unknown"]
    assert "a key that is there at all" in repo.gate("explain").output
    [row] = json_from(repo.path, "eval", EMPTY, "a.yaml")[1]
    assert (row["value"], row["other_reading"]["value"]) == (False, True)
    assert '`"emptyDir" in d.volumes[0]`, which gives true' in repo.gate("eval", EMPTY, "a.yaml").output


@pytest.mark.parametrize(
    ("was", "now", "relation"),
    [
        # 1.9 is unknown under the first, and passes the second.
        ("doc.v >= '1.10'", "doc.v >= '1.9'", "incomparable"),
        ("doc.day >= '2026-01-01'", "doc.day >= '2026-02-01'", "stricter"),
        # By the other reading the two conflict, which is no plain failure.
        ("doc.a", {"agree": ["doc.a", "doc.b == 'x'"]}, "incomparable"),
        ("doc.a", "doc.a and doc.b", "stricter"),
        ("has(file.data.a)", "file.data.a == 'x'", "stricter"),
        ("has(file.size > 1)", "(file.size > 1) in [true, false]", "incomparable"),
    ],
)
def test_diff_answers_for_both_readings(was, now, relation):
    old, new = (side({"rules": {"r": {"each": "file", "require": each}}}) for each in (was, now))
    assert relations(old, new) == {"r": relation}
