"""What `gate_rules_for` gives before a file is written."""

from pathlib import Path

import pytest

from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.runs import Options
from socratic_gate.gate.writes import WriteGate
from socratic_gate.tools.skeletons.places import rules_for

ADR = "use: [adr]"
NYGARD = "# 9. A\n\nDate: 2020-01-01\n\n## Status\n\nAccepted\n"
TYPE = """
documents:
  spec:
    paths: {paths}
    id: id
    ordered: true
    fields:
      id: {{required: true, pattern: '^SP-\\d{{3}}$'}}
      owner: {{required: true, type: email}}
      due: {{required: true, type: date, date_format: "%d %b %Y"}}
      ticket: {{required: true, pattern: '^[A-Z]{{2,}}-\\d+$'}}
      teams: {{required: true, list: true, one_of: [storage, billing]}}
      summary: {{required: true, min_length: 20}}
      size: {{required: true, type: integer}}
      status: {{one_of: [done, open]}}
    lifecycle: {{field: status, start: [open]}}
    {more}
"""


def ask(repo, path):
    with Git(str(repo.path)) as git:
        return rules_for(WriteGate(git, Options()), path)


def assert_lands(repo, known):
    assert "skeleton_lacks" not in known, known
    repo.stage({known["skeleton_path"]: known["skeleton"]})
    report = repo.check()
    assert report["verdict"] == "pass" and report["counts"]["pass"] > 1, known


@pytest.mark.parametrize(
    ("files", "path", "next_id", "new_path"),
    [
        ({}, "docs/adr", "0001", "docs/adr/0001-title.md"),
        ({"doc/adr/0009-a.md": NYGARD}, "doc/adr", "0010", "doc/adr/0010-title.md"),
        ({"doc/adr/0009-a.md": NYGARD}, "doc/adr/0010-mine.md", "0010", "doc/adr/0010-mine.md"),
        ({"doc/adr/0009-a.md": NYGARD}, "doc/adr/0009-taken.md", "0010", "doc/adr/0010-title.md"),
        ({"adr/ADR-9_a.md": "---\nstatus: accepted\n---\n"}, "adr", "10", "adr/ADR-10_title.md"),
        ({"adr/use-a-cache.md": NYGARD}, "adr", None, "adr/title.md"),
    ],
)
def test_a_record_follows_those_that_are_there(repo, files, path, next_id, new_path):
    repo.policy(ADR, files)
    known = ask(repo, path)
    assert (known.get("next_id"), known["skeleton_path"]) == (next_id, new_path)
    assert_lands(repo, known)


@pytest.mark.parametrize(
    ("paths", "more"),
    [
        ("specs/*.md", "sections: [Context, Plan]"),
        ("specs/*.md", "format: inline"),
        ("specs/sp-???.rst", "format: headers\n    sections: [Plan]"),
        ("specs/*.{yaml,yml}", "schema: {required: [cost], properties: {cost: {type: integer, minimum: 5}}}"),
        ("specs/*.json", ""),
        ("specs/*.toml", ""),
        ("specs/*.vsm", ""),
    ],
)
def test_every_format_gives_a_first_and_a_second_document(repo, paths, more):
    repo.policy(TYPE.format(paths=paths, more=more))
    for _ in range(2):
        known = ask(repo, "specs")
        assert_lands(repo, known)
        assert known["next_id"] in known["skeleton"]


def test_a_record_may_have_a_folder_to_itself(repo):
    repo.policy("use: {adr: {paths: [adr/*/README.md]}}", {"adr/009-a/README.md": "# A\n\n* Status: accepted\n"})
    known = ask(repo, "adr")
    assert known["skeleton_path"] == "adr/010-title/README.md"
    assert_lands(repo, known)


def test_an_id_that_is_uncommitted_or_only_on_the_target_is_not_free(repo):
    repo.policy(ADR, {"adr/0001-a.md": NYGARD})
    repo.git("branch", "side")
    repo.commit({"adr/0002-b.md": NYGARD})
    repo.git("switch", "-q", "side")
    assert ask(repo, "adr")["next_id"] == "0003"
    repo.write({"adr/0005-c.md": NYGARD})
    assert ask(repo, "adr")["next_id"] == "0006"
    assert "skeleton" not in ask(repo, "adr/0005-c.md")


def test_a_skeleton_that_does_not_pass_says_what_it_lacks(repo):
    repo.policy(f"{ADR}\nrules: {{long: {{why: Say more., each: adr, require: file.size > 900}}}}")
    assert [each.partition(":")[0] for each in ask(repo, "adr")["skeleton_lacks"]] == ["long"]


def test_a_folder_has_the_rules_of_files_that_could_go_in_it(repo):
    rules = """
        rules:
          python: {why: Why., paths: "src/**/*.py", forbid: 'matches(file.text, "TODO")'}
          sql: {why: Why., when: 'changed("db/*.sql")', require: 'changed("NEWS")'}
    """
    repo.policy(rules, {"src/notes.txt": "", "db/x.txt": ""})
    assert [[rule["rule"] for rule in ask(repo, folder)["rules"]] for folder in ("src", "db")] == [["python"], ["sql"]]
    assert "does not match `TODO`" in ask(repo, "src")["rules"][0]["requires"]


def test_the_policy_for_peps(repo):
    folder = Path(__file__).parents[3] / "examples/peps/.socratic-gate"
    repo.commit({f".socratic-gate/{file.name}": file.read_bytes() for file in folder.glob("*.yaml")})
    assert_lands(repo, ask(repo, "peps"))
    assert_lands(repo, ask(repo, "peps/pep-0800.rst"))
