"""One edit is excused only the faults that were there before it, and waits only for what another edit could mend."""

import pytest

from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.runs import Options
from socratic_gate.gate.writes import WriteGate

NOTES = """
documents:
  note:
    paths: notes/*.md
    fields:
      rank: {type: integer}
"""


def after_writing(repo, files, renames=None):
    contents = {path: None if text is None else text.encode() for path, text in files.items()}
    with Git(str(repo.path)) as git:
        report = WriteGate(git, Options()).check_write(contents, renames)
    return {finding.rule: finding.outcome for finding in report.findings}


def test_a_new_or_deleted_file_has_no_old_fault(repo):
    repo.policy("rules: {no-logs: {each: file, forbid: 'glob(file.path, \"*.log\")'}}", {"old.log": "a\n"})
    assert after_writing(repo, {"new.log": "b\n"}) == {"no-logs": "fail"}
    assert after_writing(repo, {"old.log": None}) == {"no-logs": "fail"}


def test_a_fault_from_an_earlier_edit_does_not_block_the_next(repo):
    repo.policy(NOTES, {"notes/a.md": "---\nrank: 1\n---\n"})
    repo.write({"notes/a.md": "---\nrank: high\n---\n"})
    assert after_writing(repo, {"notes/a.md": "---\nrank: high\n---\nMore.\n"}) == {"note.field.rank": "existing"}
    assert after_writing(repo, {"notes/a.md": "---\nrank: low\n---\n"}) == {"note.field.rank": "fail"}


def test_a_committed_fault_does_not_block_an_edit(repo):
    repo.policy(NOTES, {"notes/a.md": "---\nrank: high\n---\n"})
    assert after_writing(repo, {"notes/a.md": "---\nrank: high\n---\nMore.\n"}) == {"note.field.rank": "existing"}


def test_a_missing_field_is_no_excuse_for_a_wrong_one(repo):
    rule = "rules: {top: {each: note, require: doc.rank == 1}}"
    repo.policy(NOTES + rule, {"notes/a.md": "---\ntitle: A\n---\n"})
    assert after_writing(repo, {"notes/a.md": "---\nrank: 2\n---\n"}) == {"top": "fail"}


def test_a_forbidden_change_does_not_wait_for_other_files(repo):
    repo.policy("rules: {hands-off: {forbid: 'changed(\"vendor/**\")'}}")
    assert after_writing(repo, {"vendor/a": "a\n"}) == {"hands-off": "fail"}


@pytest.mark.parametrize(("path", "expected"), [("new", {"no-moves": "fail"}), ("taken", {"no-overwrites": "fail"})])
def test_a_move_onto_another_file_is_a_change_to_that_file(repo, path, expected):
    rules = """
        rules:
          no-moves: {each: file, forbid: file.status == "renamed"}
          no-overwrites: {each: file, forbid: file.status == "modified"}
    """
    repo.policy(rules, {"old": "a\n", "taken": "b\n"})
    assert after_writing(repo, {"old": None, path: "a\n"}, {path: "old"}) == expected


def test_other_line_ends_alone_are_no_change(repo):
    repo.policy("rules: {frozen: {forbid: files}}", {"a": "one\n"})
    assert after_writing(repo, {"a": "one\r\n"}) == {}
    assert after_writing(repo, {"a": "two\r\n"}) == {"frozen": "fail"}


def test_a_document_is_governed_even_while_it_is_broken(repo):
    repo.policy(NOTES, {"notes/a.md": "---\nrank: [\n---\n"})
    with Git(str(repo.path)) as git:
        assert [WriteGate(git, Options()).governs(path) for path in ("notes/a.md", "other.md")] == [True, False]


def test_a_file_over_a_limit_may_shrink_towards_it(repo):
    repo.policy("rules: {small: {each: file, require: file.size < 3}}", {"a": "far too long\n"})
    assert after_writing(repo, {"a": "too long\n"}) == {"small": "existing"}


def test_an_earlier_edit_is_judged_as_the_change_that_it_was(repo):
    rule = "rules: {short: {each: note, require: doc.rank == 1 or not file.added_lines}}"
    repo.policy(NOTES + rule, {"notes/a.md": "---\nrank: 2\n---\n"})
    repo.write({"notes/a.md": "---\nrank: 2\n---\nMore.\n"})
    assert after_writing(repo, {"notes/a.md": "---\nrank: 2\n---\nMore.\n"}) == {"short": "existing"}


@pytest.mark.parametrize("rule", ["forbid: GLOB", "when: GLOB, forbid: true"])
def test_a_file_that_must_not_be_touched_is_not_excused_by_being_there(repo, rule):
    rule = rule.replace("GLOB", "'glob(file.path, \"vendor/**\")'")
    repo.policy(f"rules: {{hands-off: {{each: file, {rule}}}}}", {"vendor/a": "1\n"})
    assert after_writing(repo, {"vendor/a": "2\n"}) == {"hands-off": "fail"}
    repo.write({"vendor/a": "2\n"})
    assert after_writing(repo, {"vendor/a": "1\n"}) == {}
