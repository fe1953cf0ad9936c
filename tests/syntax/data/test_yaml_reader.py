import random

import pytest

from socratic_gate.errors import TextError
from socratic_gate.syntax.data.yaml_reader import MAX_YAML_NESTING, read_yaml


def refusal(text, **options):
    with pytest.raises(TextError) as caught:
        read_yaml(text, **options)
    return caught.value


def test_scalars_stay_text_and_know_their_place():
    root = read_yaml("---\non: no\nid: 010\nv: '1.10'\nt: |\n  x\n---\n", start=4, end=-4)
    assert [(n.value, n.style, n.line, n.column) for n in root.value.values()] == [
        ("no", "plain", 2, 5),
        ("010", "plain", 3, 5),
        ("1.10", "quoted", 4, 4),
        ("x\n", "block", 5, 4),
    ]
    assert root.keys["id"] == (3, 1)


@pytest.mark.parametrize("text", ["", "\n", "# nothing\n", "---\n", "---\n...\n"])
def test_an_empty_document(text):
    assert read_yaml(text) is None


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("a: 1\nb: 2\n'a': 3\n", (3, 1), "line 1 and again on line 3"),
        ("a: !!python/object:os.x 1", (1, 4), "tags"),
        ("a: !x [1]", (1, 4), "tags"),
        ("[a]: 1", (1, 1), "key must be text"),
        ("a: 1\n---\nb: 2", (2, 1), "second"),
        ("a: &x [*x]", (1, 8), "recursive"),
        ("a: *x", (1, 4), "no anchor"),
        ("a: 1\nb\nc: 2", (3, 1), "starts on line 2"),
        ("a:\n\tb: 1", (2, 1), "spaces, not tabs"),
        ("a: [1,\n  2\n", (2, 4), "starts on line 1"),
        ("é: 1\nb: \x07", (2, 4), "U+0007"),
        ("a: \udce9", (1, 4), "UTF-8"),
        ("<<: 3", (1, 1), "merges a mapping"),
    ],
)
def test_mistakes_are_placed(text, place, words):
    error = refusal(text)
    assert (error.line, error.column) == place
    assert words in str(error)
    assert refusal("x\n" * 10 + text, start=20).line == place[0] + 10


def test_in_a_merge_own_keys_win_and_then_the_earlier_source():
    text = "a: &a {x: 1, y: 1}\nb: &b {<<: *a, y: 2, z: 2}\nc: {z: 3, <<: [*a, *b]}\nd: {'<<': 1}"
    root = read_yaml(text)
    assert root.natural() == {
        "a": {"x": 1, "y": 1},
        "b": {"x": 1, "y": 2, "z": 2},
        "c": {"x": 1, "y": 1, "z": 3},
        "d": {"<<": 1},
    }
    assert {key: line for key, (line, _) in root.value["c"].keys.items()} == {"x": 1, "y": 1, "z": 3}


def test_an_alias_bomb_is_refused():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 40)]
    assert "100,000 nodes" in refusal("\n".join(["a0: &a0 x", *levels])).message


def test_an_alias_counts_as_what_it_stands_for():
    assert len(read_yaml("[&a [1, 2], *a]", max_nodes=7).value) == 2
    assert "6 nodes" in refusal("[&a [1, 2], *a]", max_nodes=6).message


def test_nesting_is_limited_through_aliases_too():
    assert read_yaml("- " * MAX_YAML_NESTING + "x").line == 1
    assert "500 levels" in refusal("- " * (MAX_YAML_NESTING + 1) + "x").message
    assert "500 levels" in refusal("[" * 100_000).message
    assert "500 levels" in refusal("a: &a\n" + "- " * 600 + "x\nb:\n" + "- " * 600 + "*a").message


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *(
            (f"require: {value}", {"require": value})
            for value in [
                '"x" in file.text',
                "'x' in file.text",
                '"a" == "b"',
                'starts_with(commit.subject, "fix: ")',
                "matches(commit.subject, 'fix: ')",
                'matches(commit.subject, "a #1")',
                'matches(commit.subject, r"it\'s #\\d")',
                "[1, 2] == doc.ids",
                "{a,b}/*.md",
                "{doc.title} is missing",
                "**/*.md",
                "*.md",
                "!docs/**",
                "`code` is wrong",
            ]
        ),
        ("paths: *.md  # prose", {"paths": "*.md"}),
        ('pattern: "^\\d+$"', {"pattern": "^\\d+$"}),
        ('when: "changed("a/**")"', {"when": 'changed("a/**")'}),
        ("paths: [docs/**, !docs/old/**, *.md]", {"paths": ["docs/**", "!docs/old/**", "*.md"]}),
        ("paths: [docs/*.{md,rst}]", {"paths": ["docs/*.{md,rst}"]}),
        ("id: {type: text, pattern: [a-z]+}", {"id": {"type": "text", "pattern": "[a-z]+"}}),
        ('- "x" in file.text', ['"x" in file.text']),
        ('- matches(x, "a: b")', ['matches(x, "a: b")']),
        ('- not: "x" in y', [{"not": '"x" in y'}]),
        ('require: a and\n  matches(x, "b: c")', {"require": 'a and matches(x, "b: c")'}),
    ],
)
def test_the_hint_is_the_line_written_correctly(written, meant):
    indented = "    " + written.replace("\n", "\n    ")
    error = refusal(f"rules:\n  r:\n{indented}\n  s: 1\n", expressions=True)
    assert error.hint.startswith("write it as:"), error
    assert read_yaml(error.hint.removeprefix("write it as:"), expressions=True).natural() == meant


@pytest.mark.parametrize("text", ["a: [1, 2\nb: 3", 'a: "x\nb: 3', "a: x\n  b: y", "a: &x 1\nb: *x\n c: 2"])
def test_other_mistakes_get_no_advice_about_quotes(text):
    assert "write it as" not in refusal(text, expressions=True).hint


@pytest.mark.parametrize("value", ["Don't do it", 'x == "a"', "the users' files", 'a 5" disk'])
def test_a_real_comment_is_allowed(value):
    assert read_yaml(f'a: {value} # it\'s "fine"', expressions=True).natural() == {"a": value}


def test_noise_is_read_or_refused():
    rng = random.Random(1)
    pieces = [
        *"[]{},'\"*!&#|>\\\n\t ?a\r\u2028%",
        ": ",
        "- ",
        "\n  ",
        "k: ",
        "<<",
        "---",
        "\\UFFFFFFFF",
        "!%ff",
    ]
    outcomes = set()
    for _ in range(3000):
        try:
            read_yaml("".join(rng.choices(pieces, k=rng.randint(1, 10))), expressions=True)
            outcomes.add("read")
        except TextError as error:
            assert error.line >= 1 and error.column >= 1
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
