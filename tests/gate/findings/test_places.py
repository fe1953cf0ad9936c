"""A finding underlines the text at fault, and not an earlier text that looks like it."""

import pytest

from socratic_gate import PolicyError

TYPE = "documents:\n  note: {{paths: 'notes/*', {}}}\n"
LOOP = "rules:\n  r: {{each: note, require: {{every: x, in: '{}', holds: '{}'}}}}\n"
FORBID = "rules:\n  r: {{each: note, forbid: '{}'}}\n"


def underlined(repo, call):
    """Each source line that the report shows, with « and » around what it underlines."""
    rows = call(repo, "check", "--range", "HEAD^..HEAD").stdout.split("\n")
    shown = []
    for source, carets in zip(rows, rows[1:], strict=False):
        if carets.lstrip(" |").startswith("^"):
            margin, start, end = carets.index("|") + 2, carets.index("^"), carets.rindex("^") + 1
            shown.append(f"{source[margin:start]}«{source[start:end]}»{source[end:]}")
    return shown


def fields(written, more=""):
    return TYPE.format(f"fields: {{{written}}}{more}")


SHORT = "n: {list: true, max_length: 1}"
WHOLE = "n: {list: true, type: integer}"


@pytest.mark.parametrize(
    ("policy", "name", "marked"),
    [
        (fields("n: {list: true, one_of: [a-b]}"), "a.md", "---\nn: [a-b, «b»]\n---\n"),
        (fields(SHORT), "a.md", "---\nn:\n  - a # bb\n  - '«bb»'\n---\n"),
        (fields(SHORT), "a.md", "---\nn:\n  - «bb»\n  - ''\n  - «bb»\n---\n"),
        (fields(SHORT), "a.json", '{"n": ["a", "«\\u0062b»"], "m": "bb"}'),
        (fields(SHORT), "a.toml", 'n = [ # bb\n  "a", """«bb»""" ]\n'),
        (fields(SHORT), "a.yaml", 'n: "\\x61, a,\n  «bb»"\n'),
        (fields(SHORT), "a.vsm", "⟦ a | note ⟧\n@n a // bb\n@m bb\n@n «bb»\n"),
        (fields("n: {list: true, one_of: [a b]}"), "a.rst", "N: a b,\n   a b, «b»\n"),
        (fields("n: {list: true, one_of: [a b]}"), "a.md", "# T\n\n| n | a b, «b» |\n"),
        (fields("n: {list: true, split: ';', one_of: ['a,b']}"), "a.rst", "N: a,b; «b»\n"),
        (fields(r"n: {extract: '\((.*)\)', max_length: 1}"), "a.rst", "N: bb («bb»)\n"),
        (fields("n: {list: true, extract: '#(.)'}"), "a.rst", "N: #a b, «b»\n"),
        (fields("n: {from_text: 'bb is (..)', max_length: 1}"), "a.md", "bb is «bb»\n"),
        (fields("n: {from_text: 'is (.+)', list: true, max_length: 1}"), "a.md", "is a\nbb\nis «bb»\n"),
        (fields("n: {from_status: [needs], max_length: 1}"), "a.md", "# 22\n\nStatus: open. Needs 1 and\n«22».\n"),
        ("use: [adr: {paths: notes/*}]", "1-a.md", "# 1\n\nStatus: accepted\nSuperseded by: ADR-«1»\n"),
        (fields(WHOLE), "a.yaml", "n:\n  - 1\n  - «[1]»\n"),
        (fields("a: {}", ", closed: true"), "a.json", '{"a": "b", "«b»": 1}'),
        (fields("a: {}", ", closed: true"), "a.yaml", "«b»:\n  - b\n"),
        (fields(WHOLE) + LOOP.format("doc.n", "x < 7"), "a.rst", "N: -7, «007»\n"),
        (fields("") + LOOP.format("doc.n", 'x == "a"'), "a.yaml", "n: {a: b, «b»: 1}\n"),
        (fields(WHOLE, ", schema: {properties: {n: {items: {maximum: 1}}}}"), "a.rst", "N: 1,\n  1, «2»\n"),
        (fields(WHOLE, ", schema: {properties: {n: {items: {maximum: 1}}}}"), "a.yaml", "n: [1, '', «'»2']\n"),
        (fields("", ", schema: {properties: {n: {properties: {b: {const: 1}}}}}"), "a.toml", "n = {a = 2, b = «2»}\n"),
        (fields("") + LOOP.format("file.links", "exists(x)"), "a.md", "[gone.md](«gone.md»)\n"),
        (fields("") + LOOP.format("file.links", "exists(x)"), "a.md", "a b.md [x](«a%20b.md»)\n"),
        (fields("") + LOOP.format("file.sections", "len(x) > 1"), "a.md", "1. # «1»\n"),
        (fields("") + FORBID.format('find_all(file.text, "b is (b)")'), "a.md", "b is «b»\n"),
        (fields("") + FORBID.format('find_all(upper(file.text), "B$")'), "a.md", "ßß B «b»"),
        (fields("") + FORBID.format('find_all(file.sections[0], "b$")'), "a.md", "# [a](b) «b»\n"),
    ],
)
def test_in_a_document(repo, call, policy, name, marked):
    repo.policy(policy)
    text = marked.replace("«", "").replace("»", "")
    repo.commit({f"notes/{name}": "\ufeff" + text.replace("\n", "\r\n")})
    assert underlined(repo, call) == [line for line in marked.split("\n") if "«" in line]


@pytest.mark.parametrize(
    ("each", "rule", "marked"),
    [
        ("commit", "require: 'commit.scope == \"a\"'", "fix(«fix»): fix"),
        ("commit", "forbid: 'trailers(\"Refs\")'", "a\n\nRefs: «Refs»"),
        ("branch", 'forbid: \'find_all(trailers("Refs")[0], "b$")\'', "a\n\nRefs: b\n  b «b»"),
    ],
)
def test_in_a_message(repo, call, each, rule, marked):
    repo.policy(f"rules:\n  r:\n    each: {each}\n    {rule}\n")
    repo.commit({"a": "a"}, marked.replace("«", "").replace("»", ""))
    assert underlined(repo, call) == [line for line in marked.split("\n") if "«" in line]


@pytest.mark.parametrize(
    "marked",
    [
        '"\\"\\u0061\\" == \\"nope\\" and «nope"',
        "'''n'' == ''nope'' and «nope'",
        "&nope >- # nope\n      true and\n      «nope",
        '"true \\\n      \\x61nd «nope"',
    ],
)
def test_in_an_expression_however_it_is_quoted(repo, marked):
    lines = f"version: 1\nrules:\n  r:\n    each: commit\n    require: {marked}\n".split("\n")
    repo.commit({".socratic-gate/policy.yaml": "\n".join(lines).replace("«", "")})
    with pytest.raises(PolicyError, match="nope") as raised:
        repo.check(range="HEAD..HEAD")
    assert (raised.value.line, raised.value.column) == (len(lines) - 1, lines[-2].index("«") + 1)


def test_a_branch_is_not_blamed_on_a_file_that_the_rule_only_consults(repo):
    require = 'changed("log/*" if get(read("a.toml").old_data.tool.log, "") == "" else "*.md")'
    repo.policy(f"rules:\n  r:\n    each: branch\n    require: {require}\n", {"a.toml": "[tool.other]\n"})
    repo.commit({"README.md": "a", "a.toml": "[tool.other]\nb = 1\n"})
    assert [each["path"] for each in repo.check(range="HEAD^..HEAD")["findings"]] == [None]


@pytest.mark.parametrize("empty", ["[]", "{}", '""', "null"])
def test_a_key_with_nothing_under_it_is_called_empty(repo, empty):
    repo.policy("rules: {r: {paths: a.json, require: has(file.data.access), message: 'ask {file.data.owner}'}}")
    repo.stage({"a.json": f'{{"access": {empty}}}'})
    [finding] = repo.check()["findings"]
    assert (finding["message"], finding["fixes"][0]["label"]) == ("access is empty", "fill in access")
