"""What a field with `from_status` holds, and where each item stands."""

import pytest

from socratic_gate.evidence.documents.links import links_of
from socratic_gate.evidence.documents.types import Field
from socratic_gate.syntax.formats import read_fields

FIELD = Field.from_keys("supersedes", {"list": True, "from_status": ["supersedes"]})


def named(text, path="a.md"):
    reading = read_fields(path, text, None)
    nodes = {key: reading.root.value[name] for key, name in reading.header.names.items()}
    links = links_of(FIELD, reading.header, nodes.get, path, lambda: text) or []
    assert [link.written.split() for link in links] == [link.text.split() for link in links]
    return [" ".join(link.text.split()) for link in links]


@pytest.mark.parametrize("page", ["# T\n\n## Status\n\n{}\n\n## Why\n", "# T\n\n- Status: {}\n- Tier: 1\n"])
@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Accepted. Supersedes ADR 0001.", ["ADR 0001"]),
        (
            "Accepted and supersedes\nADR-1 (the queue), ADR-2 and\n[3. Rows, 2](../adr/0003-a.md#why)",
            ["ADR-1", "ADR-2", "0003-a"],
        ),
        ("Accepted\nSupersedes ADRs 1 and 2", ["ADRs 1", "2"]),
        ("Accepted (**supersedes** [a](0001-a/README.md)); amends [b](0002-b.md)", ["0001-a"]),
        ("Accepted. This decision supersedes `0001-a.md`, 2024-03-01", ["0001-a"]),
        ("Accepted. Supersedes [ADR-1](https://x.test/1) and [a page](https://x.test/2)", ["ADR-1"]),
        ("Accepted. Supersedes:\n  - [a](0001-a.md)\n  - [b](0002-b.md)", ["0001-a", "0002-b"]),
        ("Accepted. ~~Supersedes ADR 1.~~", []),
        ("Accepted. <!-- Supersedes ADR 1 -->", []),
        ("Accepted. Supersedes 7 older formats.", []),
        ("Accepted. Supersedes the logging section of ADR 1.", []),
        ("Accepted. Partly supersedes ADR 1.", []),
        ("Accepted. Supersedes ADR 1 in part.", []),
        ("Superseded by ADR 3, which supersedes ADR 1.", []),
    ],
)
def test_a_sentence(page, sentence, expected):
    assert named(page.format(sentence)) == expected


@pytest.mark.parametrize("page", ["# T\n\n- Status: accepted\n- Supersedes: {}\n", "---\nsupersedes: '{}'\n---\n"])
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("[ADR-1, ADR-2]", ["ADR-1", "ADR-2"]),
        ("None, 7", ["7"]),
        ("1, use-a-log", ["1", "use-a-log"]),
        ("[1. Rows, and columns](0001-a.md) and ADR-2 (the log, v1)", ["0001-a", "ADR-2"]),
        ("./0001-a.md", ["0001-a"]),
        ("none-of-these", ["none-of-these"]),
        *[(nothing, []) for nothing in ("None", "n/a", "-", "\u2014", "_none_", "None (it is the first)", "(none)")],
    ],
)
def test_a_field(page, value, expected):
    assert named(page.format(value)) == expected


@pytest.mark.parametrize("header", ["# T\n\nStatus: accepted\n\n", "---\nstatus: accepted\n---\n# T\n\n"])
@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("Supersedes [1](0001-a.md)\n\n## Context\n", ["0001-a"]),
        ("## Context\n\n## Links\n\n- Supersedes [a](20240301-a.md)\n- [b](20240302-b.md)\n", ["20240301-a"]),
        ("## Supersedes\n\n- ADR 1\n- ADR 2\n", ["ADR 1", "ADR 2"]),
        ("## Supersedes\n\nNothing that we know of.\n", []),
        ("## Context\n\nSupersedes [1](0001-a.md)\n", []),
        ("## Context\n\n### Supersedes\n\nADR 1\n", []),
        ("```\nSupersedes ADR 1\n```\n", []),
    ],
)
def test_the_rest_of_the_page(header, rest, expected):
    assert named(header + rest) == expected


def test_the_status_of_a_data_file():
    assert named('{"status": "accepted, supersedes 1", "why": "supersedes 2"}', "a.json") == ["1"]
