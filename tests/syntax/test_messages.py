import random
import subprocess

import pytest
from repos import git_version

from socratic_gate.errors import GateError
from socratic_gate.syntax.messages import CommitMessage, clean_message

PARTS = "type", "scope", "description"
SCISSORS = "# ------------------------ >8 ------------------------"


def test_parts():
    message = CommitMessage("feat(ui)!: add x\r\n\r\n \r\n  # kept\r\n\r\nRefs: 1\r\n  and 2\r\nA-b : c\r\n\r\n")
    assert tuple(map(message.part, PARTS)) == ("feat", "ui", "add x")
    assert (message.subject, message.breaking) == ("feat(ui)!: add x", True)
    assert message.body == "  # kept\n\nRefs: 1\n  and 2\nA-b : c"
    trailers = [(key, value.text, value.line) for key, value in message.trailers]
    assert trailers == [("Refs", "1 and 2", 6), ("A-b", "c", 8)]


@pytest.mark.parametrize("text", ["", "mend it", "fix:x", "fix: ", "fix(): x", "fix (a): x", "fixup! fix: x"])
def test_not_conventional(text):
    message = CommitMessage(text)
    assert (*map(message.part, PARTS), message.body) == (None, None, None, "")


def test_breaking_and_fixup():
    assert CommitMessage("fix: x\n\nBREAKING CHANGE: y").breaking
    assert CommitMessage("fix: x\n\nRefs: 1\nBREAKING-CHANGE: y").breaking
    assert not CommitMessage("fix: x!\n\nNo BREAKING CHANGE: y\nbreaking change: z").breaking
    assert all(CommitMessage(f"{word}! x").is_fixup for word in ("fixup", "squash", "amend"))
    assert not CommitMessage("fixup the cache").is_fixup


def test_trailers_agree_with_git(tmp_path):
    rng = random.Random(1)
    lines = [
        "",
        "",
        "Key: v",
        "Key: v",
        "A-1 :v ",
        "Empty:",
        " more ",
        "\tx: y",
        " ",
        "some prose",
        "---",
        "#c",
    ]
    lines += ["Signed-off-by: T", "(cherry picked from commit 1)", "Two words: x", "https://x", "é: x", ": x"]
    lines += ["Conflicts:", SCISSORS]
    if git_version() >= (2, 56):
        # It takes no URL for a trailer. We go on as the older ones do, so that no verdict depends on the version.
        lines.remove("https://x")
    with_trailers = 0
    for _ in range(400):
        text = rng.choice(["subject\n\n", "subject\n\n", ""]) + "\n".join(rng.choices(lines, k=rng.randint(1, 6)))
        text += "\n"
        command = ["git", "interpret-trailers", "--parse", "--no-divider"]
        expected = subprocess.check_output(command, input=text, encoding="utf-8", cwd=tmp_path)
        assert "".join(f"{key}: {value.text}\n" for key, value in CommitMessage(text).trailers) == expected, text
        with_trailers += bool(expected)
    assert with_trailers > 40


@pytest.mark.parametrize("options", [[], ["-e"], ["-e", "-v"]], ids=["message", "editor", "verbose"])
@pytest.mark.parametrize("comment", ["#", ";", "auto"])
@pytest.mark.parametrize("cleanup", ["default", "strip", "whitespace", "verbatim", "scissors"])
def test_cleaning_agrees_with_what_git_stores(repo, cleanup, comment, options):
    repo.write({".git/hooks/commit-msg": '#!/bin/sh\ncp "$1" .git/seen\n'})
    (repo.path / ".git/hooks/commit-msg").chmod(0o755)
    settings = ["-c", f"commit.cleanup={cleanup}", "-c", f"core.commentChar={comment}"]
    for text in [
        "\n#12 mend  \r\n\n\n; semi\n # indented\nbody\f\n\n",
        f"subject\n{SCISSORS}\ntyped below\n",
        "subject\n\n# last\n",
    ]:
        repo.stage({"a": text})
        repo.git(*settings, "commit", "-m", text, *options, env={"GIT_EDITOR": "true"})
        stored = subprocess.check_output(["git", "cat-file", "commit", "HEAD"], cwd=repo.path).decode()
        seen = (repo.path / ".git/seen").read_bytes().decode()
        cleaned = clean_message(seen, edited=bool(options), cleanup=cleanup, comment=comment, git_version=git_version())
        assert cleaned == stored.partition("\n\n")[2]


def test_a_file_given_by_hand_loses_only_what_looks_like_git_comments():
    raw = f"#12 mend\n\n# Please enter\n#\n#\tnew file\nbody\n{SCISSORS}\n+diff\n"
    assert clean_message(raw, edited=None) == "#12 mend\n\nbody\n"


@pytest.mark.parametrize("edited", [True, None])
def test_stripping_never_empties_a_message(edited):
    assert clean_message(f"# mend\n{SCISSORS}\n# x\n+diff\n", edited=edited) == "# mend\n"


def test_a_comment_string_of_several_characters():
    raw = f"/ a\n// b\n# c\n//{SCISSORS[1:]}\n// d\n+diff\n"
    assert clean_message(raw, edited=True, comment="//") == "/ a\n# c\n"


def test_an_unknown_cleanup_mode():
    with pytest.raises(GateError, match='did you mean "strip"'):
        clean_message("x", edited=True, cleanup="stripp")
