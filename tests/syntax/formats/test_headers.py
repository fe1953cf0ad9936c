import json
import random
import subprocess
import sys

import pytest

from socratic_gate.syntax.decoding import decode
from socratic_gate.syntax.formats import FORMATS, Header, body_of, field_key, front_matter, read_fields, read_header

SAMPLES = {
    "front-matter": ("a.md", "---\nid: 7\nStatus: open\n---\nBody\n"),
    "headers": ("a.rst", "id: 7\nStatus: open\n\nBody\n"),
    "yaml": ("a.YML", "id: 7\nStatus: open\n"),
    "json": ("a.json", '{"id": 7,\n"Status": "open"}'),
    "toml": ("a.toml", 'id = 7\nStatus = "open"\n'),
    "inline": ("a.md", "# T\n\nid: 7\nStatus: open\n\nBody\n"),
}


def placed(path, text):
    """Each field's name, value, line and column."""
    reading = read_fields(path, text, None)
    header, nodes = reading.header, reading.root.value
    return {key: [name, header.fields[key], *nodes[name].place] for key, name in header.names.items()}


def test_field_key_ignores_case_and_separators():
    assert field_key("Superseded-By") == field_key("superseded by") == field_key("SUPERSEDED_BY")
    assert field_key("a-b") != field_key("ab")


@pytest.mark.parametrize("format", SAMPLES)
def test_each_format_is_guessed_and_survives_json(format):
    path, text = SAMPLES[format]
    header = read_header(path, text, None)
    assert header == read_header("other", text, format) == Header(*json.loads(json.dumps(header))).restored()
    assert (header.format, header.error, header.fields["id"]) == (format, None, "7")
    name, value, line, column = placed(path, text)["status"]
    assert (name, value) == ("Status", "open")
    assert text.split("\n")[line - 1][column - 1 :].strip('"}') == "open"
    assert body_of(path, text, header).split()[-1:] == ([] if FORMATS[format].suffixes else ["Body"])


@pytest.mark.parametrize("format", SAMPLES)
def test_blank_lines_and_encodings_move_only_line_numbers(format):
    path, text = SAMPLES[format]
    plain = placed(path, text)
    moved = placed(path, decode(("\n  \n" + text).replace("\n", "\r\n").encode("utf-16")))
    assert moved == {k: [n, v, line + 2, c] for k, (n, v, line, c) in plain.items()}


@pytest.mark.parametrize("format", SAMPLES)
def test_undecodable_bytes_are_an_error_that_keeps_the_fields(format):
    path, text = SAMPLES[format]
    header = read_header(path, decode(text.encode().replace(b"open", b"op\xe9n")), None)
    assert "0xE9" in header.error[0]
    assert header.fields["id"] == "7"


@pytest.mark.parametrize("again", ["status", "Status"])
@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("front-matter", "---\nstatus: a\nid: 1\n%s: b\n---\n"),
        ("front-matter", '+++\nstatus = "a"\nid = 1\n%s = "b"\n+++\n'),
        ("headers", "\nstatus: a\nid: 1\n%s: b\n"),
        ("yaml", "\nstatus: a\nid: 1\n%s: b\n"),
        ("json", '{\n"status": "a",\n"id": 1,\n"%s": "b"}'),
        ("toml", '\nstatus = "a"\nid = 1\n%s = "b"\n'),
        ("inline", "\nstatus: a\nid: 1\n%s: b\n"),
    ],
)
def test_a_name_twice_is_an_error_naming_both_lines(format, text, again):
    header = read_header("a", text % again, format)
    assert header.error[1] == 4
    assert "2" in header.error[0]
    assert "4" in header.error[0]
    assert header.fields == {"status": "a", "id": "1"}


@pytest.mark.parametrize(
    ("format", "text", "words", "line"),
    [
        ("front-matter", "\n# Title\n", "no front matter", 2),
        ("front-matter", "---\nid: 1\n\n# Title\n", "never closed", 1),
        ("front-matter", "+++\nid = 1\n---\n", "never closed", 1),
        ("front-matter", "---\n- a\n---\n", "found a list", 2),
        ("front-matter", "+++\nid = 1\na = nope\n+++\n", "not valid TOML", 3),
        ("headers", "# Title\n", "does not start with headers", 1),
        ("headers", "Id: 1\nhttps://example.com\n", "expected a header line", 2),
        ("yaml", "", "found nothing", 1),
        ("json", "3", "found a single value", 1),
        ("inline", "Only words.\n", "no title", 1),
        ("toml", "a = " + "1" * 5000, "too many digits", 1),
        ("toml", "a = 0x" + "f" * 5000, "too many digits", 1),
        ("toml", "a = " + "[" * 5000, "nested", 1),
        ("toml", "a." * 50_000 + "a = 1", "nested", 1),
        ("json", '{"a": ' + "[" * 101 + "]" * 101 + "}", "nested", 1),
        ("yaml", "a: " + "[" * 900 + "]" * 900, "nested", 1),
        ("yaml", "a: &a " + "x" * 100_000 + "\nb: [" + "*a," * 1000 + "]", "expand", 1),
        ("jsno", "{}", "unknown format", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors(format, text, words, line):
    error = read_header("a", text, format).error
    assert words in error[0]
    assert error[1] == line


def test_an_alias_bomb_is_an_error():
    text = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
    assert read_header("a.yaml", text, None).error


def test_a_broken_record_keeps_its_id_and_status():
    header = read_header("a.md", '---\nid: "7"\ntitle: a: b\nstatus: open # soon\n---\nBody', None)
    assert header.error[1] == 3
    assert header.fields == {"id": "7", "title": "a: b", "status": "open"}
    assert header.body_line == 6
    assert read_header("a.json", '{"x": {"id": 1}, "id": 7, "a": [', None).fields == {"id": "7"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.md", "---  \nv: 1.10\nok: true\nday: 2024-01-02\nl: [1, {a: ~}]\n... \n"),
        ("a.md", '+++\nv = 1.10\nok = true\nday = 2024-01-02\nl = [1, {a = ""}]\n+++'),
        ("a.json", '{"v": 1.10, "ok": true, "day": "2024-01-02", "l": [1, {"a": null}]}'),
    ],
)
def test_values_are_text_as_written(path, text):
    expected = {"v": "1.10", "ok": "true", "day": "2024-01-02", "l": ["1", {"a": ""}]}
    assert read_header(path, text, None).fields == expected


def test_toml_places_are_not_fooled_by_strings_or_tables():
    text = 'a = """\nid = 1\n"""\n"i\\u0064"  = 2 # [\n[[t]]\nid = 3\n[[t]]\nid = 4\n'
    fields = placed("a.toml", text)
    assert fields["id"] == ["id", "2", 4, 14]
    assert fields["t"] == ["t", [{"id": "3"}, {"id": "4"}], 5, 1]


def test_continuation_lines_are_joined():
    text = "PEP: 8\nAuthor: A,\n   B\nPost-History:\n\t1-Jan\nTopic:\n \nStatus: body\n"
    header = read_header("a.rst", text, None)
    assert list(placed("a.rst", text).values())[1:] == [
        ["Author", "A, B", 2, 9],
        ["Post-History", "1-Jan", 5, 2],
        ["Topic", "", 6, 7],
    ]
    assert (header.body_line, body_of("a.rst", text, header)) == (8, "Status: body\n")


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("", "none"),
        ("# Title\n\nWords, then: more.\n\n## Part\n", "none"),
        ("Note: this runs on\nto a second line.\n", "none"),
        ("Summary: this runs on\nto a second line.\n", "none"),
        ("# Title\n\nNote: a remark.\n", "none"),
        ("https://example.com\n", "none"),
        ("Note: a remark.\n\n# Title\n\n## Status\n\nOpen\n", "inline"),
        ("Draft: do not cite.\n\n# Title\n\nStatus: open\n", "inline"),
        ("Id: 1\nStatus: open\n# Title\n", "inline"),
        ("# Title\n\nOwner: me\n", "inline"),
        ("Status: open\n\n# Title\n", "headers"),
    ],
)
def test_guessing_in_markdown(text, format):
    header = read_header("a.md", text, None)
    assert (header.format, header.error) == (format, None)


def test_the_quick_reader_agrees_with_yaml(monkeypatch):
    rng = random.Random(1)
    usual = ["a", "b c", "1.10", "null", '"q"', "'q'", '""', "[a, b]", "[]", "é", "http://x/y", "", ""]
    odd = [*" :#,[]{}'\"-&*!|>%@`~?\\\t\x85\xa0\u2028\ufeff\r", ": ", " #", "\n", "\n  ", "- ", "---", "<<"]

    def word():
        parts = [rng.choice(usual)]
        while rng.random() < 0.2:
            parts.insert(rng.randrange(len(parts) + 1), rng.choice(odd + usual))
        return "".join(parts)

    def entry():
        name = rng.choice(["id", "Id", "a b", "x-y", "null", "k", "m", "n"]) if rng.random() < 0.9 else word()
        items = "".join(f"\n{' ' * rng.choice([0, 2, 2, 2])}- {word()}" for _ in range(rng.randrange(3)))
        rest = [" " + word(), f"  [{word()},{word()}] ", items, word() + items, f" {word()}\n# c\n"]
        return f"{name}:{rng.choice(rest)}\n"

    blocks = ["".join(entry() for _ in range(rng.randint(1, 3))) for _ in range(12_000)]
    blocks = [block for block in blocks if front_matter.read_flat(block) is not None]
    assert len(blocks) > 2000
    quick = [read_header("a.md", f"---\n{block}---\n", None) for block in blocks]
    monkeypatch.setattr(front_matter, "read_flat", lambda block: None)
    for block, header in zip(blocks, quick, strict=True):
        assert header == read_header("a.md", f"---\n{block}---\n", None), block


def test_damaged_documents_never_raise():
    rng = random.Random(2)
    pieces = [*"\n\n :=[]{}\"'#|-*.,\\\t\r\0`>", "---\n", "+++\n", "<!--", "## ", "[[a]]\n", "\n===\n"]
    for _ in range(3000):
        path, text = rng.choice(list(SAMPLES.values()))
        for _ in range(rng.randint(1, 5)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(pieces) + text[at + rng.randrange(3) :]
        header = read_header(path, text, rng.choice([None, None, None, *FORMATS]))
        assert header == Header(*json.loads(json.dumps(header))).restored()
        lines = text.split("\n")[header.body_line - 1 :]
        assert all(a in ("", b) for a, b in zip(body_of(path, text, header).split("\n"), lines, strict=False))


def test_ordinary_documents_import_no_parser():
    code = """
import sys
from socratic_gate.syntax.formats import read_header
from socratic_gate.syntax.markup.readers import headings
assert read_header("a.md", '---\\nid: A-1\\ndate: "2020"\\ntags: [a, b]\\nby:\\n  - c\\n---\\n', None).fields
assert read_header("a.md", "# T\\n\\n* Status: open\\n", None).fields
assert headings("a.md", "# T\\n\\n- a\\n\\n```\\nx\\n```\\n")
print({"yaml", "markdown_it", "tomli", "jsonschema"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
