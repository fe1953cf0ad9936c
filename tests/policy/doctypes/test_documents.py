import json

import pytest

ADR = """
    documents:
      adr:
        paths: adr/*
        id: id
        fields:
          id: {required: true, type: integer}
          status: {required: true, one_of: [proposed, accepted, superseded]}
          needs: {type: integer, list: true, refers_to: adr}
        lifecycle:
          field: status
          start: [proposed]
          moves: {proposed: [accepted], accepted: [superseded]}
          frozen: [accepted]
"""

FORMATS = {
    "adr/front.md": "---\nid: 1\nstatus: STATE\n---\nBODY\n",
    "adr/plus.md": '+++\nid = 1\nstatus = "STATE"\n+++\nBODY\n',
    "adr/headers.rst": "Id: 1\nStatus: STATE\n\nBODY\n",
    "adr/data.yaml": "id: 1\nstatus: STATE\ntext: BODY\n",
    "adr/data.json": '{"id": 1,\n "status": "STATE",\n "text": "BODY"}\n',
    "adr/data.toml": 'id = 1\nstatus = "STATE"\ntext = "BODY"\n',
    "adr/line.md": "# Title\n\n* Id: 1\n* Status: STATE\n\n## Context\n\nBODY\n",
    "adr/section.md": "# Title\n\nId: 1\n\n## Status\n\nSTATE\n\n## Context\n\nBODY\n",
}


def adr(id=1, status="proposed", more="", body="Body.\n"):
    return f"---\nid: {id}\nstatus: {status}\n{more}---\n{body}"


def places(repo, **options):
    return [(f["rule"], f["outcome"], f["line"]) for f in repo.check(**options)["findings"]]


@pytest.mark.parametrize("path", FORMATS)
def test_lifecycle_and_freezing_in_every_format(repo, path):
    def version(state, body="first"):
        return {path: FORMATS[path].replace("STATE", state).replace("BODY", body)}

    def line_of(word):
        return FORMATS[path].split(word)[0].count("\n") + 1

    repo.policy(ADR, version("accepted"))
    repo.stage(version("superseded"))
    assert places(repo) == []
    repo.stage(version("proposed"))
    assert places(repo) == [("adr.lifecycle", "fail", line_of("STATE"))]
    repo.stage(version("accepted", "second"))
    assert places(repo) == [("adr.frozen", "fail", line_of("BODY"))]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("utf-16", "\r\n")])
def test_how_a_file_was_saved_changes_nothing(repo, encoding, newline):
    repo.policy(ADR, {"adr/1.md": adr(status="accepted")})
    repo.stage({"adr/1.md": adr(status="proposed")})
    clean = repo.check()["findings"]
    repo.stage({"adr/1.md": adr(status="proposed").replace("\n", newline).encode(encoding)})
    assert repo.check()["findings"] == clean != []


FIELDS = [
    ("{type: integer}", ["7", "007", "-1"], ["1.5", "seven", "[1]"]),
    ("{type: number}", ["1.10", "1e3"], ["1,5", "nan"]),
    ("{type: boolean}", ["true", "False"], ["no", "1"]),
    ("{type: date}", ["2026-02-28", "28 Feb 2026", "28/02/2026"], ["2026-02-30", "01/02/2026"]),
    ("{date_format: '%d-%b-%Y'}", ["28-Feb-2020"], ["31-Feb-2020", "2020-02-28"]),
    ("{type: url}", ["https://example.com/a"], ["example.com"]),
    ("{type: email}", ["a@example.com"], ["a@b", "a at example.com"]),
    ("{required: true}", ["x", "[x]", "{a: b}"], ["", "null", "[]", '" "']),
    ("{one_of: [no, 010]}", ["no", "010", ""], ["No", "10"]),
    ("{one_of: [Open], ignore_case: true}", ["OPEN"], ["shut"]),
    ("{min_length: 3}", ["aaa", "aaaa"], ["aa"]),
    ("{pattern: '^a+$', max_length: 3}", ["aaa"], ["aaaa", "ab"]),
    ("{list: true, one_of: [a, b]}", ["a, b", "[a, b]", "[]"], ["a, c", "[a, [b]]"]),
    ("{split: ';', type: integer}", ["1; 2"], ["1, 2"]),
    ("{extract: '#(\\d+)', type: integer}", ['"see #12"'], ["twelve"]),
]


def test_each_kind_of_field(repo):
    types = "".join(f"  t{n}: {{paths: t{n}/*, fields: {{f: {spec}}}}}\n" for n, (spec, _, _) in enumerate(FIELDS))
    repo.policy("documents:\n" + types)
    files, expected = {}, {}
    for n, (_, good, bad) in enumerate(FIELDS):
        for m, value in enumerate(good + bad):
            files[f"t{n}/{m}.md"] = f"---\nother: x\nf: {value}\n---\n"
            if value in bad:
                expected[f"t{n}.field.f", f"t{n}/{m}.md"] = "fail"
    repo.stage(files)
    assert repo.outcomes() == expected
    assert {line for _, _, line in places(repo)} == {3}


def test_a_broken_document_is_one_finding_and_the_rest_are_checked(repo):
    repo.policy(ADR + '    rules: {r: {each: adr, require: doc.status != "x"}}')
    repo.stage({"adr/1.md": adr(more="Status: accepted\n"), "adr/2.md": "no header\n", "adr/3.md": adr(3, "accepted")})
    findings = repo.check()["findings"]
    assert [(each["rule"], each["path"]) for each in findings] == [
        ("adr.parse", "adr/1.md"),
        ("adr.parse", "adr/2.md"),
        ("adr.lifecycle", "adr/3.md"),
    ]
    assert findings[0]["line"] == 4 and "3" in findings[0]["causes"][0]["text"]


def test_an_unknown_is_not_folded_into_a_finding_that_would_let_it_pass(repo):
    repo.policy(ADR + '    rules: {r: {each: adr, require: doc.status != "x"}}\n    severity: {"adr.*": advise}')
    repo.stage({"adr/1.md": "---\nid: 1\n---\n"})
    assert [(f["rule"], f["blocking"]) for f in repo.check()["findings"]] == [("r", True), ("adr.field.status", False)]


def test_breaking_a_header_is_no_way_around_the_lifecycle(repo):
    repo.policy(ADR, {"adr/1.md": adr(status="accepted", more="broken: [\n")})
    repo.stage({"adr/1.md": adr(status="accepted")})
    assert places(repo) == []
    repo.stage({"adr/1.md": adr(status="proposed")})
    assert places(repo) == [("adr.lifecycle", "fail", 3)]


def test_documents_pair_by_id_before_path(repo):
    repo.policy(ADR, {"adr/a.md": adr(1, "accepted"), "adr/b.md": adr(2, body="Other.\n")})
    repo.stage({"adr/b.md": adr(1, "accepted"), "adr/a.md": adr(2, body="Other.\n")})
    assert places(repo) == []


def test_a_reference_is_placed_at_its_item(repo):
    repo.policy(ADR, {"adr/19.md": adr(19)})
    repo.stage({"adr/2.md": adr(2, more="needs:\n  - 019\n  - 9\n")})
    (finding,) = repo.check()["findings"]
    assert (finding["rule"], finding["line"], finding["column"]) == ("adr.field.needs", 6, 5)


def test_closed_ordered_and_sections(repo):
    repo.policy("documents: {d: {paths: '*.*', closed: true, ordered: true, sections: Why, fields: {A-b: {}, C: {}}}}")
    repo.stage(
        {
            "good.md": "---\nA-b: 1\nC: 2\n---\n## why\n",
            "good.rst": "A-b: 1\n\nWhy\n===\n",
            "spelt.md": "---\na_b: 1\n---\n# Why\n",
            "extra.md": "---\nD: 1\n---\n# Why\n",
            "order.md": "---\nC: 2\nA-b: 1\n---\n# Why\n",
            "fenced.md": "---\nC: 2\n---\n```\n# Why\n```\n",
        }
    )
    expected = [
        ("d.closed", "spelt.md"),
        ("d.closed", "extra.md"),
        ("d.ordered", "order.md"),
        ("d.sections", "fenced.md"),
    ]
    assert repo.outcomes() == dict.fromkeys(expected, "fail")


def test_a_schema_is_applied_and_an_edit_to_it_is_noticed(repo):
    def schema(most):
        return {"schemas/d.json": json.dumps({"properties": {"port": {"type": "integer", "maximum": most}}})}

    repo.policy("documents: {d: {paths: '*.yaml', schema: schemas/d.json}}", schema(100))
    repo.stage({"a.yaml": "name: a\nport: 80\n"})
    assert places(repo) == []
    repo.stage(schema(10))
    assert places(repo) == [("policy.weakened", "fail", None), ("d.schema", "fail", 2)]


def test_existing_excuses_only_the_same_fault_with_the_same_value(repo):
    repo.policy(ADR + "        existing: allow\n", {"adr/1.md": adr(status="odd", more="needs: 7\n")})
    repo.stage({"adr/1.md": "\n" + adr(status="odd", more="needs: 7\n", body="Mended.\n")})
    assert set(repo.outcomes().values()) == {"existing"} and repo.check()["verdict"] == "pass"
    repo.stage({"adr/1.md": adr(status="odd", more="needs: 7, 8\n")})
    assert repo.outcomes()["adr.field.needs", "adr/1.md"] == "fail"
    assert repo.outcomes(mode="all")["adr.field.needs", "adr/1.md"] == "fail"
    repo.commit()
    assert set(repo.outcomes(mode="all").values()) == {"existing"}


def test_padding_inside_quotes_does_not_dodge_a_rule(repo):
    repo.policy(ADR + '    rules: {r: {each: adr, when: doc.status == "proposed", require: has(doc.owner)}}')
    repo.stage({"adr/1.md": adr(status='" proposed "')})
    assert repo.outcomes() == {("r", "adr/1.md"): "fail"}


def test_a_frozen_document_cannot_be_renumbered(repo):
    repo.policy(ADR, {"adr/1.md": adr(1, "accepted"), "adr/2.md": adr(2, body="Other.\n")})
    repo.stage({"adr/1.md": adr(11, "accepted"), "adr/2.md": adr(22, body="Other.\n")})
    assert places(repo) == [("adr.frozen", "fail", 2)]


def test_a_link_to_a_name_with_a_space_is_followed(repo):
    repo.policy("rules: {r: {each: file, require: {every: link, in: file.links, holds: exists(sibling(link))}}}")
    repo.stage({"a.md": "[here](b%20c.md)\n\n[gone](d%20e.md)\n", "b c.md": "x"})
    assert places(repo) == [("r", "fail", 3)]


FRONT = "---\nstatus: accepted\ndate: 2024-01-05\ndue: 2024-06-01\ndecision: Postgres\n---\n# T\n\nWhy.\n"
LINES = "# T\n\nDate: 2024-01-05 | Status: accepted | Deciders: Storage\nDecision: Postgres\n\n## Links\n\n* none\n"
SECTION = "# T\n\nDate: 2024-01-05\n\n## Status\n\nAccepted. We chose Postgres.\n\nOps agree.\n\n### Cost\n\nLow.\n"
TABLE = "# T\n\n| Field | Value |\n|--|--|\n| Status | accepted |\n| What we have now decided on | Postgres |\n"


@pytest.mark.parametrize(
    ("text", "was", "now", "passes"),
    [
        *((text, "Postgres", "Mongo", False) for text in (FRONT, LINES, SECTION, TABLE)),
        *((text, "2024-01-05", "2025-02-06", True) for text in (FRONT, LINES, SECTION)),
        *((text, "ccepted", "ccepted  ", True) for text in (FRONT, LINES, SECTION, TABLE)),
        (FRONT, "2024-06-01", "2025-06-01", False),
        (FRONT, "decision: Postgres\n", "", False),
        (FRONT, "accepted", "deprecated\ndeprecated_on: 2025-02-06\nreplaced-by: 2", True),
        (FRONT, "accepted", "deprecated\nreason: cost", False),
        (FRONT, "Why.\n", "Why.\n\n## Links\n\n- Refined by [2. Use a log](0002-log.md)\n", True),
        (FRONT, "Why.\n", "Why.\n\n## Links\n\n- From now on we use [Mongo](https://example.com)\n", False),
        (FRONT, "Why.\n", "Why.\n\nSee [Mongo](https://example.com)\n", False),
        (LINES, "Storage", "Search", False),
        (LINES, "none", "Amended by ADR-2", True),
        (LINES, "none", "We use Mongo.", False),
        (SECTION, "Low", "High", False),
        (SECTION, "Ops agree.", "Ops agree.\n\nUse Mongo.", False),
        (SECTION, "Ops agree.", "Ops agree. Amended by [2. Use a log](0002-log.md)", True),
        (SECTION, "Accepted. We chose Postgres.", "~~Accepted~~\n\nDeprecated\n\nThe shop has closed.", True),
        (SECTION, "Accepted. We chose Postgres.\n\nOps agree.", "Deprecated", False),
        (TABLE, "|--|--|\n| Status | accepted |", "|---|---|\n| Status  | deprecated |\n| Date | 2025-02-06 |", True),
    ],
)
def test_only_the_status_its_date_and_the_links_of_a_frozen_document_change(repo, text, was, now, passes):
    repo.policy("use: [adr]", {"adr/1.md": text})
    repo.stage({"adr/1.md": text.replace(was, now)})
    assert repo.outcomes() == ({} if passes else {("adr.frozen", "adr/1.md"): "fail"})
