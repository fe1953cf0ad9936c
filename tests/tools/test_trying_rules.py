"""`eval`, and `check` narrowed to some paths and rules."""

import pytest
from in_process import CouldNotCheck, json_from
from repos import Repo

POLICY = """
data: {word: TODO}
define:
  is_note: ends_with(file.path, ".md")
documents:
  note: {paths: "notes/*.md", fields: {rank: {type: integer}}}
rules:
  text.no-todo: {each: file, forbid: data.word in file.text, when: 'not glob(file.path, ".socratic-gate/**")'}
  text.small: {each: file, require: file.size < 1000}
  links: {each: file, require: {every: link, in: file.links, holds: exists(sibling(link))}}
  few: {require: len(files) < 3}
  unused: {require: len(files) < 1}
severity: {unused: "off"}
"""


@pytest.fixture
def repo(repo):
    files = {"old/a.md": "TODO\n", "notes/n.md": "---\nrank: 3\n---\n[a](../old/a.md)\n", ".gitignore": "*.log\n"}
    repo.policy(POLICY, files)
    return repo


def found(folder, *argv):
    return [(each["rule"], each["path"]) for each in json_from(folder, "check", *argv)[1]["findings"]]


def test_eval_needs_no_policy_and_no_commit(tmp_path):
    repo = Repo.init(tmp_path / "empty")
    repo.stage({"a.md": "# One\n"})
    repo.write({"d/b.md": "# Two\n\n## Three\n"})
    rows = [{"path": "a.md", "value": ["One"]}, {"path": "d/b.md", "value": ["Two", "Three"]}]
    assert json_from(repo.path, "eval", "file.sections", ".") == (0, rows)
    assert json_from(repo.path / "d", "eval", "file.sections", "b.md", "../a.md") == (0, rows)
    assert json_from(repo.path, "eval", "files") == (0, [{"path": None, "value": ["a.md"]}])
    assert repo.gate("eval", "file.sections[1]", "a.md", "d").stdout == (
        'a.md: unknown: ["One"] has no item 1\nd/b.md: "Three"\n'
    )
    assert list(json_from(repo.path, "eval", "commit.subject")[1][0]) == ["path", "unknown"]


def test_eval_knows_the_policy_and_the_old_version(repo):
    repo.write({"notes/n.md": "---\nrank: 4\n---\n"})
    expression = '[doc.rank, old.rank, data.word, tree("is_note"), file.status]'
    assert json_from(repo.path, "eval", expression, "notes")[1][0]["value"] == [4, 3, "TODO", True, "modified"]
    assert json_from(repo.path, "eval", "doc", "notes")[1][0]["value"] == {"rank": 4}


def test_eval_points_at_a_mistake(repo):
    done = repo.gate("eval", "len(file.sectoins)", "old")
    assert done.returncode == 2 and "expression:1:10" in done.output and 'did you mean "sections"' in done.output
    assert "give a path after it" in repo.gate("eval", "file.path").output


def test_paths_alone_are_checked_as_they_are_on_disk(repo):
    repo.write({"new/b.md": "TODO [c](c.md)\n", "new/c.md": "fine\n", "newer.md": "TODO\n"})
    assert found(repo.path, "new") == [("text.no-todo", "new/b.md")]
    assert found(repo.path / "new", "c.md", "--rule", "text.*", "../old/") == [("text.no-todo", "old/a.md")]
    assert found(repo.path, ".", "--rule", "text.small", "--rule", "links") == []
    assert repo.git("diff", "--cached", "--name-only") == ""


def test_paths_narrow_only_the_file_subjects_of_a_mode(repo):
    repo.stage({"a": "TODO", "b": "TODO", "old/a.md": None})
    assert found(repo.path, "--staged", "a") == [("few", "a"), ("text.no-todo", "a")]
    assert found(repo.path, "--staged", "notes", "--rule", "links") == [("links", "notes/n.md")]
    assert found(repo.path, "--rule", "few") == [("few", "a")]
    repo.commit()
    assert found(repo.path, "--range", "HEAD^..HEAD", "b", "old/a.md", "--rule", "text.*") == [("text.no-todo", "b")]


def test_checking_nothing_is_said(repo):
    assert "nothing was checked" in json_from(repo.path, "check", "old", "--rule", "few")[1]["notes"][0]


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        (["check", "old", "gone.md"], "no file matches gone.md"),
        (["check", "--staged", "ol"], "no file matches ol"),
        (["check", "a.log"], "ignored"),
        (["check", ".."], "outside the repository"),
        (["check", ""], "cannot be empty"),
        (["check", "--rule", "link"], 'did you mean "links"'),
        (["check", "--rule", "links", "--rule", "x.*"], 'no rule is called "x'),
        (["check", "--rule", "unused"], "switched off"),
        (["eval", "1", "gone.md"], "no file matches gone.md"),
    ],
)
def test_what_matches_nothing_is_an_error(repo, argv, words):
    repo.write({"a.log": ""})
    with pytest.raises(CouldNotCheck, match=words):
        json_from(repo.path, *argv)
