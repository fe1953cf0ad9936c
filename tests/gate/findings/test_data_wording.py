"""Causes and fixes of rules about data."""

import pytest

BEFORE = {"a.json": '{"names": ["a", "b"], "size": "1Gi"}'}
AFTER = {"a.json": '{"names": ["a", "c"], "size": "4Gi"}'}


@pytest.mark.parametrize(
    ("keys", "cause", "fix"),
    [
        ("require: quantity(file.data.size) <= quantity('2Gi')", 'is "4Gi"', 'at most "2Gi"'),
        ("require: file.data.names == file.old_data.names", 'lacks "b", and also has "c"', 'add "b", and remove "c"'),
        (
            "for: {name: file.data.names}\n    require: name in file.old_data.names",
            'are "a" and "b"',
            'remove "c"',
        ),
    ],
)
def test_they_speak_of_what_is_written(repo, keys, cause, fix):
    repo.policy(f"rules:\n  r:\n    paths: a.json\n    {keys}\n", BEFORE)
    repo.stage(AFTER)
    (finding,) = repo.check()["findings"]
    assert cause in finding["causes"][0]["text"] and fix in finding["fixes"][0]["label"]


@pytest.mark.parametrize(
    ("path", "text", "require", "message"),
    [
        ("a.json", "{}", "get(file.data.strict, false) == true", "strict is missing"),
        ("a.json", "{}", 'get(file.data.mode, "off") != "off"', "mode is missing"),
        ("a.json", "{}", "get(file.data.size, 0) > 1", "size is missing, but it must be more than 1"),
        (
            "Dockerfile",
            "FROM a",
            'has(where(file.data.instructions, "name", "USER"))',
            "there is nothing whose name is USER",
        ),
        (
            "a.py",
            "f(u)",
            'all(get(c.keywords.timeout.text, "None") != "None" for c in file.code.calls)',
            "`f(u)` on line 1 has no argument `timeout`",
        ),
    ],
)
def test_what_is_absent_is_not_said_to_have_a_value(repo, path, text, require, message):
    repo.policy(f"rules:\n  r:\n    paths: {path}\n    require: {require}\n")
    repo.stage({path: text})
    assert [finding["message"] for finding in repo.check()["findings"]] == [message]
