"""Rules on data files. Each condition is a rule of its own, judged on one staged change."""

import json

import pytest
from repos import POLICY, Repo

MANIFEST = """\
base: &base {cpu: 1, on: yes}
version: 3.10
octal: 010
date: 2026-03-01
blank: ""
nothing:
Save: 1
cross-env: 1
ref: !Ref 12
joined: !Join [a, b]
typed: [!!str 1, !!int "2", 0x1F, .inf, True, ~]
merged: {<<: *base, cpu: 2}
reordered: {on: "yes", cpu: 1.0}
spec:
  containers:
    - name: web
      image: "nginx:latest"
      privileged: true
      resources: {requests: {cpu: 1}}
      ports: [80, 443]
    - name: side
      privileged: false
  labels: {a.b/c: x, none: {}}
"""
TWICE = '{"a": 1,\n "b": {"c": 2},\n "a": 3}\n'
SCHEMA = {"properties": {"spec": {"properties": {"containers": {"items": {"$ref": "container.yaml"}}}}}}
FILES = {
    "a.yaml": MANIFEST,
    "many.YML": "---\n---\na: 1\n---\n# nothing\n---\na: [2]\n",
    "twice.json": TWICE,
    "tsconfig.json": '// note\n{"a": [1.50, /* b */ "//",],}\n',
    "rows.jsonl": '{"a": 1}\n\n[2]\n',
    "Cargo.lock": 'n = 0x10\nf = 1_0.0\nat = 1979-05-27 07:32:00Z\n[[package]]\nname = "a"\n',
    ".prettierrc": "semi: false\n",
    "page.md": "---\ntitle: A\n---\n# A\n",
    "plain.md": "# A\n",
    "setup.cfg": "[a]\nb = 1\n",
    "broken.json": '{"a":\n  [1 2]}\n',
    "code.py": "a = 1\n",
    "edited.json": '{"deps": {"a": "1", "b": "2"}}\n',
    "windows.yaml": b"\xef\xbb\xbfa:\r\n  b: [\xc3\xa9, 2]\r\n",
    "gone.json": None,
    "keys.json": json.dumps({"café": 1, "C:\\users": 2, "a\\b": 3, "n": [1, 1.0, True]}),
}
FIRST = "file.data.spec.containers[0]"

TRUE = {
    "a.yaml": f"""
        file.data.version == 3.1 and text(file.data.version) == "3.10" and file.data.octal == 10
        version(file.data.version) > version("3.9") and quantity(file.data.base.cpu) == quantity("1000m")
        text(file.data.typed[4]) == "True" and text({FIRST}.privileged) == "true"
        file.data.date == "2026-03-01" and file.data.base.on == "yes" and file.data.blank == ""
        not has(get(file.data.nothing, [])) and "nothing" in file.data and "nothing" in keys(file.data)
        not has(file.data.nothing.a.b) and get(file.data.typed[5], 7) == 7 and not has(file.data.typed[6])
        not has(file.data.save) and not has(file.data.cross_env) and file.data["cross-env"] == 1
        file.data.ref == "12" and tag(file.data.ref) == "!Ref" and tag(file.data.joined) == "!Join"
        tag(file.data.base) == "" and file.data.joined == ["a", "b"] and file.data.joined != parse("[a, b]", "yaml")
        file.data.typed[:3] == ["1", 2, 31] and file.data.typed[3] > 1e99 and file.data.typed[4]
        file.data.merged.cpu == 2 and file.data.merged.on == "yes" and len(file.data.merged) == 2
        file.data.base == file.data.reordered and file.data.base != file.data.merged
        file.data.base != file.data.typed and parse("[1]", "json") != parse("[true]", "json")
        len(unique([file.data.base, file.data.reordered, file.data.Save, 1])) == 2
        file.data.joined[file.data.Save] == "b" and file.data.joined[file.data.Save:] == ["b"]
        kind(file.data) == "mapping" and kind(file.docs) == "list" and kind({FIRST}.privileged) == "boolean"
        kind(file.data.version) == "number" and kind(file.data.date) == "text"
        nested(file.docs, "ports") == [80, 443] and pluck(nested(file.data, "containers"), "name") == ["web", "side"]
        nested([file.data.spec], "cpu") == [1] and nested(file.data, "nothing") == []
        values(file.data.base) == [1, "yes"] and pluck(items(file.data.base), "key") == ["cpu", "on"]
        items(file.data)[5].key == "nothing" and not has(items(file.data)[5].value)
        key_paths(file.data.spec.labels) == ['["a.b/c"]', "none"] and key_paths([[1], []]) == ["[0][0]", "[1]"]
        "containers[0].ports[1]" in key_paths(file.data.spec)
        not has(file.old_data) and not has(file.old_docs) and get(file.old_data.spec, 1) == 1
        fits(file.data.base, parse('{{"required": ["cpu"]}}', "json")) and not fits(file.data, "schema.json")
        parse("[1,] // a", "jsonc") == [1] and parse("a = 1", "toml").a == 1 and parse("1", "jsonl") == [1]
    """,
    "many.YML": 'len(file.docs) == 2 and nested(file.docs, "a") == [1, 2]',
    "twice.json": 'file.data.b.c == 2 and "a" in file.data and file.data != file.data.b',
    "tsconfig.json": 'text(file.data.a[0]) == "1.50" and file.data.a[1] == "//"',
    "rows.jsonl": "file.docs[0].a == 1 and file.docs[1] == [2]",
    "Cargo.lock": """
        file.data.n == 16 and text(file.data.n) == "0x10" and file.data.f == 10 and text(file.data.f) == "1_0.0"
        file.data.at == "1979-05-27 07:32:00Z" and file.data.package[0].name == "a"
    """,
    ".prettierrc": "not file.data.semi",
    "page.md": 'file.data.title == "A"',
    "plain.md": "not has(file.data) and file.docs == []",
    "setup.cfg": 'file.data.a.b == "1" and parse(file.text, "ini") == file.data',
    "edited.json": 'keys(file.data.deps) - keys(file.old_data.deps) == ["b"]',
    "gone.json": "not has(file.data) and file.old_docs == [[1]]",
    "keys.json": r"""
        has(file.data["caf\u00e9"]) and has(file.data["C:\users"]) and has(file.data["a\b"])
        len(unique(file.data.n)) == 2
    """,
}

# The outcome, a part of the cause, the line, and the text that is underlined.
FOUND = [
    ("a.yaml", f'not ends_with({FIRST}.image, ":latest")', "fail", "nginx", 17, '"nginx:latest"'),
    ("a.yaml", f'not find_all(upper({FIRST}.image), "LATEST")', "fail", "LATEST", 17, "latest"),
    ("a.yaml", f"not {FIRST}.privileged", "fail", "true", 18, "true"),
    ("a.yaml", f"{FIRST}.ports[1] < 100", "fail", "443", 20, "443"),
    ("a.yaml", 'text(file.data.version) == "3.1"', "fail", "3.10", 2, "3.10"),
    ("a.yaml", f"has({FIRST}.resources.limits.cpu)", "fail", "limits", 19, "{requests: {cpu: 1}}"),
    ("a.yaml", f"{FIRST}.resources.limits.cpu < 2", "unknown", "containers[0].resources has no limits", 19, None),
    ("a.yaml", {"every": "p", "in": 'nested(file.data, "privileged")', "holds": "p"}, "fail", "false", 22, "false"),
    ("a.yaml", {"every": "k", "in": "file.data.spec", "holds": 'k != "labels"'}, "fail", "labels", 23, "labels"),
    ("a.yaml", {"every": "i", "in": "items(file.data.merged)", "holds": 'i.key != "on"'}, "fail", "on", 1, "on"),
    (
        "a.yaml",
        {"every": "c", "in": "file.data.spec.containers", "holds": 'starts_with(c.name, "w")'},
        *("fail", "spec.containers[1].name does", 21, "side"),
    ),
    ("a.yaml", 'fits(file.data, "schema.json")', "fail", "at spec.containers[0].ports[1], 443 is", 20, "443"),
    ("a.yaml", 'fits(file.data, "missing.json")', "unknown", "there is no schema missing.json", 1, None),
    ("a.yaml", "has(file.data.date.text)", "unknown", "date is text, which has no field text", 4, "2026-03-01"),
    ("a.yaml", "has(file.data.joined.a)", "unknown", "joined is a list, which has no field a", 10, None),
    ("a.yaml", 'file.data.version == "3.10"', "unknown", "kind()", 2, "3.10"),
    ("a.yaml", "file.data.nothing == 1", "unknown", "nothing is null", 6, None),
    ("a.yaml", 'has(parse(file.data.date, "json"))', "unknown", "invalid JSON", 4, "-"),
    ("many.YML", "has(file.data.a)", "unknown", "several documents", 7, "a: [2]"),
    ("many.YML", "file.docs[1].a[0] == 1", "fail", "2", 7, "2"),
    ("twice.json", "has(file.data.a)", "unknown", "on line 1 and again on line 3", 3, '"a"'),
    ("twice.json", "file.data == file.data", "unknown", "given twice", 3, '"a"'),
    ("twice.json", 'nested(file.data, "c") == [2]', "unknown", "given twice", 3, '"a"'),
    ("tsconfig.json", 'has(parse(file.text, "json"))', "unknown", "invalid JSON", 1, "/"),
    ("rows.jsonl", "file.docs[1][0] == 1", "fail", "2", 3, "2"),
    ("Cargo.lock", 'file.data.package[0].name == "b"', "fail", '"a"', 5, '"a"'),
    ("page.md", 'file.data.title == "B"', "fail", '"A"', 2, "A"),
    ("setup.cfg", 'file.data.a.b == "2"', "fail", '"1"', 2, "1"),
    ("broken.json", "not has(file.data.b)", "unknown", "invalid JSON", 2, "2"),
    ("code.py", "has(file.data)", "unknown", "not in a data format", None, None),
    ("windows.yaml", "file.data.a.b[1] == 1", "fail", "2", 2, "2"),
    (
        "edited.json",
        {"every": "d", "in": "file.data.deps", "holds": "has(file.old_data.deps[d])"},
        *("fail", "there was no deps.b before", 1, '"b"'),
    ),
]
TRUE_CASES = [(path, line.strip()) for path, lines in TRUE.items() for line in lines.strip().split("\n")]


def rule(path, condition):
    return {"each": "file", "when": f'file.path == "{path}"', "require": condition}


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    import socratic_gate

    rules = {f"true-{n}": rule(*case) for n, case in enumerate(TRUE_CASES)}
    # A rule that was skipped would look like one that passed.
    rules |= {f"not-{n}": rule(path, {"not": text}) for n, (path, text) in enumerate(TRUE_CASES)}
    rules |= {f"found-{n}": rule(*case[:2]) for n, case in enumerate(FOUND)}
    repo = Repo.init(tmp_path_factory.mktemp("data") / "repo")
    repo.commit(
        {
            POLICY: json.dumps({"version": 1, "rules": rules}),
            "schema.json": json.dumps(SCHEMA),
            "container.yaml": "properties: {ports: {items: {maximum: 100}}}\n",
            "edited.json": '{"deps": {"a": "1"}}\n',
            "gone.json": "[1]\n",
        }
    )
    repo.stage(FILES)
    return {finding.rule: finding for finding in socratic_gate.check(repo.path).findings}


@pytest.mark.parametrize("n", range(len(TRUE_CASES)))
def test_what_is_true(findings, n):
    assert f"true-{n}" not in findings, [cause.text for cause in findings[f"true-{n}"].causes]
    assert findings[f"not-{n}"].outcome == "fail"


@pytest.mark.parametrize("n", range(len(FOUND)))
def test_a_finding_underlines_the_value(findings, n):
    path, _, outcome, said, line, underlined = FOUND[n]
    finding = findings[f"found-{n}"]
    assert (finding.outcome, finding.path, finding.line) == (outcome, path, line)
    assert said in finding.causes[0].text
    if underlined:
        place = finding.causes[0].place
        assert place.source[place.column - 1 :][: place.width] == underlined


def test_an_old_fault_is_still_old_when_its_index_and_line_move(repo):
    repo.policy(
        """
        rules:
          limits:
            each: file
            existing: allow
            require: {every: c, in: file.data.all, holds: c.limit > 0}
          once: {each: file, existing: allow, require: has(file.data.m.k)}
        """,
        {"a.yaml": "all: [{name: a}]\nm: {k: 1, k: 2}\n"},
    )
    repo.stage({"a.yaml": "\nall: [{name: z, limit: 1}, {name: a}]\nm: {k: 1, k: 2}\n"})
    assert repo.outcomes() == {("limits", "a.yaml"): "existing", ("once", "a.yaml"): "existing"}
    repo.stage({"a.yaml": "all: [{name: a}]\nm: {k: 1, k: 3}\n"})
    assert repo.outcomes()["once", "a.yaml"] == "unknown"
    repo.stage({"a.yaml": "all: [{name: z}, {name: a}]\nm: {k: 1}\n"})
    assert repo.outcomes() == {("limits", "a.yaml"): "unknown"}


def test_a_second_boolean_at_fault_is_a_new_fault(repo):
    require = """{every: p, in: 'nested(file.data, "root")', holds: not p}"""
    repo.policy(f"rules: {{r: {{each: file, existing: allow, require: {require}}}}}", {"a.yaml": "- root: true\n"})
    repo.stage({"a.yaml": "- root: true\n- root: true\n"})
    assert repo.outcomes() == {("r", "a.yaml"): "fail"}


def test_a_change_to_a_schema_is_held_to_the_files_that_it_breaks(repo):
    files = {"a.yaml": "n: 5\n", "s/a.json": '{"$ref": "b.json"}', "s/b.json": "{}"}
    repo.policy(
        "rules: {fit: {each: file, when: file.name == 'a.yaml', require: 'fits(file.data, \"s/a.json\")'}}", files
    )
    repo.stage({"s/b.json": '{"required": ["m"]}'})
    assert repo.outcomes() == {("fit", "a.yaml"): "fail"}


def test_a_computed_key_inside_a_field_is_exact(repo):
    repo.policy(
        """
        documents: {pkg: {paths: package.json}}
        rules:
          new: {each: pkg, require: {every: d, in: keys(doc.deps), holds: 'has(old.deps[d])'}}
          named: {each: pkg, require: has(old.deps.cross_env)}
        """,
        {"package.json": '{"deps": {"cross-env": "1"}}'},
    )
    repo.stage({"package.json": '{"deps": {"cross-env": "1", "cross_env": "1"}}'})
    assert repo.outcomes() == {("new", "package.json"): "fail"}


def test_a_rule_that_passes_reads_the_file_once_and_finds_no_place(repo, monkeypatch):
    from socratic_gate.syntax.data import json_reader, quick

    readings = []
    read = quick.json_values
    monkeypatch.setattr(quick, "json_values", lambda texts: readings.append(texts) or read(texts))
    monkeypatch.setattr(json_reader, "read_json_data", None)
    repo.policy(
        """
        rules:
          a: {each: file, require: {every: i, in: items(file.data), holds: 'find_all(lower(i.key), "a")'}}
          b: {each: file, require: 'not has(file.data.b) and text(file.data.A) == "1.0" and key_paths(file.docs)'}
        """
    )
    repo.stage({"a.json": '{"A": 1.0}'})
    assert (repo.outcomes(), len(readings)) == ({}, 1)


def test_a_lockfile_of_another_ecosystem_follows_the_whole_manifest(repo):
    rule = {"paths": "package.json", "forbid": 'locked_changes(file, read("go.sum"))'}
    repo.policy(f"rules: {json.dumps({'r': rule})}", {"package.json": "{}", "go.sum": ""})
    repo.stage({"package.json": '{"name": "a"}'})
    assert [each["outcome"] for each in repo.check()["findings"]] == ["fail"]
