"""Data files against their formats' usual parsers, and against input that is meant to exhaust the reader."""

import json
import random
import tomllib

import pytest
import yaml

from socratic_gate.evidence.data.content import ParsedData
from socratic_gate.evidence.facts import Datum, Excerpt, excerpt
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.syntax.data.bare import from_nodes, structure
from socratic_gate.syntax.data.formats import reader_for

# On these, YAML 1.1 as PyYAML has it agrees with 1.2.
TEXTS = [
    "",
    "a",
    "a b",
    "é😀",
    "x: y",
    "# z",
    "// c",
    "1",
    "true",
    "null",
    'q"\\',
    "two\nlines\n",
    " pad ",
    "a.b",
    "<<",
]
SCALARS = [*TEXTS, 0, -7, 10**20, 1.5, -0.25, True, False]


def documents(path, text):
    return ParsedData(excerpt(text, path), reader_for(path), path).documents


def generated(chance, scalars, depth=0):
    shape = chance.random() if depth else 0
    if depth > 3 or shape > 0.5:
        return chance.choice(scalars)
    if shape > 0.25:
        return [generated(chance, scalars, depth + 1) for _ in range(chance.randrange(4))]
    return {key: generated(chance, scalars, depth + 1) for key in chance.sample(TEXTS, chance.randrange(5))}


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_toml(key)} = {as_toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value, ensure_ascii=False)


def as_tables(table, above=()):
    tables = {key: value for key, value in table.items() if isinstance(value, dict)}
    lines = [f"{as_toml(key)} = {as_toml(value)}\n" for key, value in table.items() if key not in tables]
    for key, value in tables.items():
        lines += [f"[{'.'.join(map(as_toml, (*above, key)))}]\n", as_tables(value, (*above, key))]
    return "".join(lines)


def cases(seed):
    chance = random.Random(seed)
    value, other = (generated(chance, [*SCALARS, None]) for _ in range(2))
    text = json.dumps(value, indent=chance.choice([None, 2]), ensure_ascii=seed % 2)
    yield "a.json", text, [json.loads(text)]
    yield "a.json", f"/* a */ [{text}, // b\n]", [[value]]
    yield "a.jsonl", f"{json.dumps(value)}\n{json.dumps(other)}\n", [value, other]
    # The second document holds an alias.
    text = yaml.safe_dump_all([value, [other, other]][: 1 + seed % 2], default_flow_style=chance.choice([None, False]))
    yield "a.yaml", text, list(yaml.safe_load_all(text))
    text = as_tables(generated(chance, SCALARS))
    yield "a.toml", text, [tomllib.loads(text)]


def assert_placed(holder, lines):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        place = place_of(holder, key)
        assert lines[place.line - 1][place.column - 1 :].startswith(place)
        if isinstance(value, list | dict):
            assert_placed(value, lines)
        elif not isinstance(value, str):
            assert place == json.dumps(value)
        for text in (key, value):
            if isinstance(text, str) and text.isascii() and text.isalnum():
                assert lines[text.line - 1][text.column - 1 :].startswith(text)


@pytest.mark.parametrize("seed", range(40))
def test_generated_files_agree_with_the_usual_parser_and_every_value_has_its_place(seed):
    for path, text, expected in cases(seed):
        found = documents(path, text)
        assert json.dumps(found, sort_keys=True) == json.dumps(expected, sort_keys=True), text
        parsed = reader_for(path)(text)
        assert structure(from_nodes(parsed.nodes)) == structure(parsed.values)
        assert_placed(found, text.split("\n"))


def test_every_way_of_reading_a_mapping_gives_values_with_places():
    [data] = documents("a.yaml", "a: !Sub x\n")
    ways = [data["a"], data.get("a"), *data.values(), *next(iter(data.items())), *data, *data.keys(), dict(data)["a"]]
    assert all(isinstance(each, Excerpt) for each in ways)
    assert {(each, each.column) for each in ways} == {("a", 1), ("x", 9)}
    assert data == {"a": "x"}


@pytest.mark.parametrize(
    ("path", "written", "value"),
    [
        *[("a.yaml", *pair) for pair in [("0o17", 15), ("+1", 1), ("1e3", 1000.0), ("1.", 1.0), ("0xFF", 255)]],
        *[("a.yaml", text, text) for text in ("1_000", "1:30", "no", "0b1", "+0x1", "1.2.3", "tRue")],
        ("a.yaml", "-.INF", float("-inf")),
        *[("a.json", *pair) for pair in [("-0", 0), ("1E2", 100.0), ("2.50", 2.5)]],
        *[("a.toml", *pair) for pair in [("+1", 1), ("1_000", 1000), ("0b11", 3), ("-0", 0), ("07:32:00", "07:32:00")]],
    ],
)
def test_a_scalar_has_its_format_s_type_and_keeps_its_spelling(path, written, value):
    text = {"a.yaml": "a: %s", "a.json": '{"a": %s}', "a.toml": "a = %s"}[path] % written
    found = documents(path, text)[0]["a"]
    assert (found, isinstance(found, type(value)), as_written(found)) == (value, True, written)


def bomb(holder):
    return "a0: &a0 {k: x}\n" + "".join(f"a{n + 1}: &a{n + 1} {holder % (f'*a{n}, ' * 9)}\n" for n in range(30))


REFUSED = {
    "aliases": ("a.yaml", bomb("[%s]"), "the limit is 1,000,000 nodes"),
    "merges": ("a.yaml", bomb("{<<: [%s]}"), "the limit is 1,000,000 nodes"),
    "long aliases": ("a.yaml", f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 600}]", "50,000,000 characters"),
    "deep aliases": ("a.yaml", "- &a0 x\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(300)), "200 levels"),
    "a cycle": ("a.yaml", "&a [*a]", "recursive"),
    "an anchor of another document": ("a.yaml", "&a 1\n---\n*a", "no anchor"),
    "deep YAML": ("a.yaml", "[" * 100_000, "200 levels"),
    "deep JSON": ("a.json", "[" * 100_000, "200 levels"),
    "JSON just too deep": ("a.json", "[" * 201 + "]" * 201, "200 levels"),
    "deep TOML": ("a.toml", "a = " + "[" * 100_000, "100 levels"),
    "a long dotted key": ("a.toml", "a." * 100_000 + "a = 1", "100 levels"),
    "deep XML": ("a.xml", "<a>" * 450 + "</a>" * 450, "levels"),
    "a long number": ("a.json", "1" * 5000, "3,000 digits"),
    "a false tag": ("a.yaml", "!!int x", "does not fit its tag"),
    "a list as a key": ("a.yaml", "[a]: 1", "a key must be text"),
    "NaN": ("a.json", "[NaN]", "expected a value"),
    "a lone comma": ("a.json", "[,]", "expected a value"),
    "an open comment": ("a.json", "{} /* a", "expected the end"),
    "nothing": ("a.json", "", "expected a value"),
    "a bad line": ("a.jsonl", "1\n[\n2]", "line 2"),
    "a bad byte": ("a.json", '"\udcff"', "not valid UTF-8"),
    "open front matter": ("a.md", "---\na: 1\n", "never closed"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_unknown_and_says_why_and_where(name):
    path, text, said = REFUSED[name]
    with pytest.raises(Unknown, match=said) as refusal:
        documents(path, text)
    assert (refusal.value.kind, refusal.value.place().path) == ("invalid", path)


def test_a_file_may_have_more_nodes_than_a_policy():
    [data] = documents("a.json", json.dumps({"a": [0] * 100_001, "b": True}))
    assert place_of(data, "b") == "true"


def place_of(value, key=None):
    """Where a value is written or, with a key or an index, that member of it. A boolean or null needs the latter."""
    if isinstance(value, Datum):
        return value.place(key)
    if key is None:
        return value.settled() if isinstance(value, Excerpt) else None
    if isinstance(value, list) and isinstance(key, int) and -len(value) <= key < len(value):
        return place_of(value[key])
    return place_of(value.get(key)) if isinstance(value, dict) else None


def as_written(value):
    """Text or a number from data as its file spells it, less any quotes and escapes. None for anything else."""
    return value.written if isinstance(value, Datum) else None


def test_of_two_merges_only_a_key_on_which_they_clash_is_unknown():
    text = "a: &a {x: 1, both: 1, own: 1}\nb: &b {y: 2, both: 2, own: 2}\nc:\n  <<: *a\n  <<: *b\n  own: 3\n"
    merged = ParsedData(excerpt(text, "a.yaml"), reader_for("a.yaml"), "a.yaml").only_document("")["c"]
    assert (merged["x"], merged["y"], merged["own"]) == (1, 2, 3)
    with pytest.raises(Unknown, match="twice"):
        merged["both"]


def test_a_secret_in_a_value_stands_where_it_is_written(repo):
    token = "gh" + "p_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hI6"
    repo.policy("rules: {r: {paths: a.yaml, for: {each: find_secrets(file.data.env.token)}, forbid: has(each)}}")
    repo.stage({"a.yaml": f"name: a\nenv:\n  token: use {token}\n"})
    [finding] = repo.check()["findings"]
    assert (finding["line"], finding["column"]) == (3, 18)


@pytest.mark.parametrize(
    ("one", "other", "outcome"),
    [
        ("{db: a, db: b}", "{db: b}", "unknown"),
        ("[{db: b}]", "[{db: a, db: b}]", "unknown"),
        ("{db: a, db: b, port: 1}", "{db: b, port: 2}", None),
        ("!x {db: b}", "{db: b}", None),
        ("&one {db: b}", "*one", "fail"),
    ],
)
def test_a_repeated_key_is_no_proof_of_a_difference(repo, one, other, outcome):
    repo.policy("rules: {r: {paths: a.yaml, forbid: file.data.one == file.data.other}}")
    repo.stage({"a.yaml": f"one: {one}\nother: {other}\n"})
    assert repo.outcomes().get(("r", "a.yaml")) == outcome
