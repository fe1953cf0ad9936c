import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socratic_gate.syntax.linediff import changed_lines


def kept(old, new):
    removed, added = map(set, changed_lines(old, new))
    left = [line for index, line in enumerate(old) if index not in removed]
    assert left == [line for index, line in enumerate(new) if index not in added]
    return len(left)


@given(st.lists(st.sampled_from("abc"), max_size=25), st.lists(st.sampled_from("abd"), max_size=25))
def test_what_is_left_is_a_longest_common_subsequence(old, new):
    row = [0] * (len(new) + 1)
    for line in old:
        above = row[:]
        for y, other in enumerate(new):
            row[y + 1] = above[y] + 1 if line == other else max(row[y], above[y + 1])
    assert kept(old, new) == row[-1]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", "a b"),
        ("a b", ""),
        ("a b c d", "a x c d e"),
        ("f } g }", "f } h } g }"),
        ("a b c d e", "b c d e a"),
        ("a - - b", "a x - b"),
        ("a - b - c", "A - c"),
        ("x a b a b y", "X a b Y"),
    ],
)
def test_agrees_with_git(repo, old, new):
    repo.write({name: "".join(f"{w}\n" for w in text.split()) for name, text in [("old", old), ("new", new)]})
    diff = repo.run("git", "diff", "--no-index", "-U0", "old", "new").stdout
    expected = tuple(
        [
            int(start) - 1 + n
            for start, count in re.findall(rf"(?m)^@@.*? {sign}(\d+),?(\d*) ", diff)
            for n in range(int(count or 1))
        ]
        for sign in ("-", r"\+")
    )
    assert changed_lines(old.split(), new.split()) == expected


@pytest.mark.parametrize("kinds", [10, 10**9])
def test_many_scattered_edits_in_a_long_file(kinds):
    rng = random.Random(1)
    old = [str(rng.randrange(kinds)) for _ in range(50_000)]
    new = old[:]
    for index in range(0, len(new), 50):
        new[index], new[index + 1] = new[index + 1], new[index]
    assert kept(old, new) >= 48_900


def test_unrelated_files_are_still_answered_soundly():
    rng = random.Random(1)
    assert kept(rng.choices("ab", k=50_000), rng.choices("ab", k=50_000)) > 0
