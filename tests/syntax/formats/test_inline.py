import pytest

from socratic_gate.syntax.formats import body_of, read_fields, read_header

RECORD = """# 7. Use a cache

Date: 2024-01-02

## Status

Accepted

Supersedes [3](0003.md)

## Context

Note: it is slow.

## Links

### Later

- one
"""


def placed(text, key):
    """A field's name, value, line and column."""
    reading = read_fields("a.md", text, None)
    name = reading.header.names[key]
    return [name, reading.header.fields[key], *reading.root.value[name].place]


@pytest.mark.parametrize(
    "line",
    [
        "Status: open",
        "* Status: open <!-- optional -->",
        "- **Status:** open",
        "**Status**: open  ",
        "**Status: open**",
        "__Status__: open",
        ":Status: open",
        "| Status | open |",
        "| Field | Value |\n|---|---|\n| **Status** | open |",
        "| Status | open |\n|:--|:--|",
        "Status: open\n---",
    ],
)
def test_spellings_of_a_field(line):
    text = f"# Title\n\n{line}\n"
    header = read_header("a.md", text, None)
    assert (list(header.fields), header.prose) == (["title", "status"], ["title"])
    name, value, number, column = placed(text, "status")
    assert (name, value) == ("Status", "open")
    assert text.split("\n")[number - 1][column - 1 :].startswith("open")
    assert "open" not in body_of("a.md", text, header)


def test_sections_are_fields():
    header = read_header("a.md", RECORD, None)
    assert placed(RECORD, "title") == ["title", "7. Use a cache", 1, 3]
    assert placed(RECORD, "status") == ["Status", "Accepted", 7, 1]
    assert header.fields["links"] == ""
    assert header.prose == ["title", "status", "context", "links"]


@pytest.mark.parametrize("part", ["## A\n\nStatus: open", "## Status: open", "## Status\nStatus: open"])
def test_a_status_further_down(part):
    text = f"# T\n\n{part}\n"
    header = read_header("a.md", text, None)
    assert header.fields["status"] == "open"
    assert "status" in header.prose
    assert "open" not in body_of("a.md", text, header)


def test_a_given_title_wins():
    header = read_header("a.md", "# Heading\n\nTitle: Given\n", None)
    assert (header.fields["title"], header.prose) == ("Given", [])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.md", "# T\n\n```\nStatus: open\n```\n"),
        ("a.md", "# T\n\n    Status: open\n"),
        ("a.md", "# T\n\n- a\n\n  ~~~\n  Status: open\n  ~~~\n"),
        ("a.md", "# T\n\n<!--\nStatus: open\n\n## Status\n\nopen\n-->\n"),
        ("a.rst", "T\n==\n\nSo::\n\n  Status: open\n"),
        ("a.rst", "T\n==\n\n.. code:: yaml\n\n  Status: open\n\n..\n  Status: open\n"),
    ],
)
def test_nothing_comes_from_code_or_comments(path, text):
    assert list(read_header(path, text, "inline").fields) == ["title"]


def test_the_body_leaves_out_what_may_move_and_keeps_its_lines():
    body = body_of("a.md", RECORD, read_header("a.md", RECORD, None), ["links"]).split("\n")
    assert len(body) == len(RECORD.split("\n"))
    kept = {number: line for number, line in enumerate(body, 1) if line}
    assert kept == {1: "# 7. Use a cache", 11: "## Context", 13: "Note: it is slow."}


def test_the_body_of_restructuredtext():
    text = "=====\nTitle\n=====\n\n:Id: 7\n\nStatus\n~~~~~~\n\nOpen\n\nWhy\n~~~\n\nSpeed.\n"
    header = read_header("a.rst", text, None)
    assert list(header.fields.values()) == ["Title", "7", "Open", "Speed."]
    assert body_of("a.rst", text, header).split() == ["=====", "Title", "=====", "Why", "~~~", "Speed."]


@pytest.mark.parametrize("columns", ["Revision | Date | Author | By", "Version | Date | Author | Changes"])
@pytest.mark.parametrize("rows", [1, 2])
def test_a_table_of_revisions_is_no_part_of_the_header(columns, rows):
    revisions = f"| {columns} |\n|---|---|---|---|\n" + "| 1 | 2026-03-09 | Storage | Draft |\n" * rows
    header = read_header("a.md", f"# Carts\n\nDate: 2026-03-02\nStatus: Proposed\n\n{revisions}", "inline")
    assert (header.error, header.fields["date"], "author" in header.fields) == (None, "2026-03-02", False)
