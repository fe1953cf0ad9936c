"""What a rule is evaluated on, beyond the files that a change plainly touches."""

from scenes import RECORDS, branch, record


def test_a_rename_does_not_carry_a_file_out_of_a_rules_reach(repo):
    rules = """
        rules:
          by-when: {each: file, when: 'glob(file.path, "kept/**")', require: file.status == "added"}
          by-requirement: {each: file, forbid: 'glob(file.path, "kept/**")'}
    """
    repo.policy(rules, {"kept/a": "text\n"})
    repo.stage({"kept/a": None, "free/a": "text\n"})
    assert repo.outcomes() == {("by-when", "kept/a"): "fail", ("by-requirement", "kept/a"): "fail"}


def test_a_commit_knows_where_a_file_stood_before_an_earlier_rename(repo):
    text = "".join(f"line {n}\n" for n in range(20))
    repo.policy("rules: {no-moves: {forbid: 'renamed(\"**\")'}}", {"a": text})
    branch(repo)
    repo.commit({"a": None, "b": text})
    repo.stage({"b": text + "more\n"})
    assert repo.outcomes() == {("no-moves", "b"): "fail"}


def test_an_untouched_document_answers_only_for_what_the_change_broke(repo):
    files = {"adr/1.md": record(1), "adr/2.md": record(2, see=1), "adr/3.md": record(3, see=1), "adr/4.md": record(4)}
    rule = 'rules: {settled: {each: adr, when: has(doc.see), require: \'lookup("adr", doc.see).status == "accepted"\'}}'
    repo.policy(RECORDS + rule, files)
    repo.stage({"adr/1.md": record(1, body="Reworded.")})
    assert repo.outcomes() == {}
    repo.stage({"adr/1.md": None})
    outcomes = repo.outcomes()
    assert outcomes["adr.field.see", "adr/2.md"] == outcomes["adr.field.see", "adr/3.md"] == "fail"


def test_deleting_a_file_is_checked_against_the_documents_that_name_it(repo):
    policy = "documents: {note: {paths: notes/*.md}}\nrules: {live: {each: note, require: exists(doc.code)}}"
    repo.policy(policy, {"notes/a.md": "---\ncode: src/a.py\n---\n", "src/a.py": "a\n"})
    repo.stage({"src/a.py": None})
    assert repo.outcomes() == {("live", "notes/a.md"): "fail"}


def test_a_survey_leaves_out_rules_about_a_change(repo):
    rules = """
        rules:
          append-only: {each: file, require: file.status == "added"}
          no-logs: {each: file, forbid: 'glob(file.path, "*.log")'}
    """
    repo.policy(rules, {"a.log": "a\n"})
    assert repo.outcomes(mode="all") == {("no-logs", "a.log"): "fail"}


def test_a_range_finds_its_branch_by_name_or_else_by_its_tip(repo):
    repo.policy("rules: {named: {each: branch, forbid: branch.name == 'work'}}")
    branch(repo)
    tip = repo.commit({"a": "a\n"})
    assert repo.outcomes(range=f"main..{tip}") == {("named", None): "fail"}
    repo.git("branch", "twin")
    assert repo.outcomes(range="main..work") == {("named", None): "fail"}
    assert repo.outcomes(range="main..twin") == {}


def test_a_file_is_followed_through_a_rewrite_between_two_renames(repo):
    repo.policy("rules: {stays: {forbid: 'renamed(\"a\")'}}", {"a": "one\n"})
    branch(repo)
    repo.commit({"a": None, "b": "one\n"})
    repo.commit({"b": "nothing like it\n"})
    repo.stage({"b": None, "c": "nothing like it\n"})
    assert repo.outcomes() == {("stays", "c"): "fail"}
