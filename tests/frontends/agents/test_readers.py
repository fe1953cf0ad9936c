"""Edits, patches and shell lines."""

import difflib
import random
import shlex
from contextlib import suppress

import pytest

from socratic_gate.errors import GateError
from socratic_gate.frontends.agents.edits import replaced
from socratic_gate.frontends.agents.patches import parse_patch, patched
from socratic_gate.syntax.shell.commands import simple_commands


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_edit_keeps_the_mark_the_encoding_and_the_line_ends(encoding, end):
    def stored(text):
        return ("\ufeff" + text.replace("\n", end)).encode(encoding)

    assert replaced(stored("a\nb\né\n"), "a\nb", "c\nd") == stored("c\nd\né\n")
    assert replaced(stored("a\nb\n"), "b", "b\nc") == stored("a\nb\nc\n")


def applied(text, *rows):
    [file] = parse_patch("\n".join(["*** Begin Patch", "*** Update File: f", *rows, "*** End Patch"]))
    return patched(text, file.hunks)


def test_hunks_are_placed_as_the_hosts_place_them():
    assert applied("x\nf\nx\n", "@@ f", "-x", "+y") == "x\nf\ny\n"
    assert applied("x\nx\n", "-x", "+y", "*** End of File") == "x\ny\n"
    assert applied(" x\nx\n", "-x", "+y") == " x\ny\n"
    assert applied("  a \u2013 b\r\n", "-a - b", "+y", "") == "y\r\n"
    assert applied("x", "@@", "+y") == "x\ny\n"
    with pytest.raises(GateError, match="not in the file"):
        applied("ax\n", "-x")


def test_a_patch_made_from_a_diff_gives_the_new_text():
    chance = random.Random(1)
    for _ in range(300):
        old = [f"line {n}" for n in range(chance.randint(1, 30))]
        new = [each for row in old for each in chance.choice([[row]] * 8 + [[], [row, "*** Add File: x"], ["@@"]])]
        rows = ["@@" if row[0] == "@" else row for row in difflib.unified_diff(old, new, lineterm="")][2:]
        assert applied("\n".join(old) + "\n", *rows).splitlines() == new


def test_any_text_is_a_patch_or_a_named_error():
    chance = random.Random(2)
    rows = ["*** Add File: a", "*** Update File: a", "*** Delete File: a", "*** Move to: b", "*** End of File"]
    rows += ["@@", "@@ a", "+a", "-a", " a", "", "\r", "*** End Patch", "\ud800"]
    read = 0
    for _ in range(3000):
        with suppress(GateError):
            for file in parse_patch("\n".join(["*** Begin Patch", *chance.choices(rows, k=4), "*** End Patch"])):
                assert patched("a\n\na\n", file.hunks)[-1:] in ("\n", "")
                read += 1
    assert read > 100


@pytest.mark.parametrize(
    "line",
    [
        "a | git commit -n && b; c &",
        "(git commit -n)",
        'echo "$(git commit -n)"',
        "echo `echo \\`git commit -n\\``",
        "diff <(git commit -n) b",
        "f() { git commit -n; }",
        "for x in a; do if b; then git commit -n; fi; done",
        "X=$(git commit -n)",
        "g'i't \"com\"mit $'\\x2d\\156'",
        "\\git com\\\nmit \\\n  \\-n",
        'git $"commit" -n',
        "ls\n\\git commit -n",
        "ls\n\n  \\git commit -n",
        "a && git commit >out -n 2>&1",
        "git commit <<E -n\ntext\nE",
        "cat <<E > f; git commit -n\nit's\nE",
        "python - <<'E' 2>&1 | tail\ntext\nE\ngit commit -n",
        "cat <<E 2>&1 | tail\na $(git commit -n)\nE",
        "cat > f <<E; git commit -n\ntext\nE",
        "bash <<'E' 2>&1 | tail\ngit 'commit' -n\nE",
        "time { git commit -n; }",
        "cat <<E && git commit -n\ntext\nE",
        "cat <<E\n`git commit -n`\nE",
        "cat <<E\na $(git commit -n)\nE",
        "env -i -u A B=1 sudo -Eu root -- nice -n5 timeout -s KILL 5 nohup git commit -n",
        "time -p command exec -a x git commit -n",
        "env -S 'git commit' -n",
        "ls | xargs -0 -I {} git commit -n",
        "/bin/bash -o pipefail -lc 'sh -c \"git commit -n\"'",
        "eval 'git commit' -n",
        "bash <<'E'\ngit commit -n\nE",
        "sh <<< 'git commit -n'",
    ],
)
def test_the_command_is_found(line):
    assert ["git", "commit", "-n"] in [list(each.words) for each in simple_commands(line)]


@pytest.mark.parametrize(
    "line", ["echo 'git commit'", "ls # git commit", "cat <<'E'\n$(git a) `git b`\nE", "command -v git", "sh x git", ""]
)
def test_text_is_not_a_command(line):
    assert all(list(each.words[:1]) != ["git"] for each in simple_commands(line))


def test_variables_and_redirections():
    def last(line):
        return tuple(map(list, simple_commands(line)[-1][:3]))

    assert last("A='1 2' env B=2 sh -c 'git x' >a 2>&1 <in >>'b c'") == (["git", "x"], ["A=1 2", "B=2"], ["a", "b c"])
    assert last('export SKIP="a" B') == (["export", "SKIP=a", "B"], ["SKIP=a"], [])
    assert last("A=1") == ([], ["A=1"], [])
    assert last("> f") == ([], [], ["f"])
    assert last("{ a; b; } > f") == (["b"], [], ["f"])
    assert last("cat <<E > f\nx\nE") == (["cat"], [], ["f"])


@pytest.mark.parametrize(
    "line", ["a 'b", "sh -c 'a \"'", "a\0b", "env " * 9000, "$(" * 3000 + "a" + ")" * 3000], ids=len
)
def test_what_cannot_be_read_is_unknown(line):
    last = simple_commands(line)[-1]
    assert last.words is None
    assert last.problem


def test_quoted_words_come_back_whole():
    chance = random.Random(3)
    for _ in range(500):
        words = ["run", *("".join(chance.choices("a é'\"\\$`;|&<>(){}#*\n-=", k=chance.randint(0, 6))) for _ in "abc")]
        assert [each.words for each in simple_commands(shlex.join(words))] == [words]


def test_any_line_is_read_or_unknown():
    chance = random.Random(4)
    pieces = [
        *"a \n'\"\\`(){}|&;<>$=#é\ud800",
        "$(",
        "$'",
        "<<E\n",
        "\nE\n",
        "sh -c ",
        "env ",
        "eval ",
        "export ",
        " x ",
    ]
    for _ in range(3000):
        for command in simple_commands("".join(chance.choices(pieces, k=chance.randint(1, 9)))):
            assert (command.words is None) == bool(command.problem)
