"""The conventional-commits pack against commitlint's verdicts.

With commitlint 20.5.3, the two agree on all of 1,500 real messages, and on 983 of 1,000 generated awkward ones. The
rest start with a small letter beyond U+FFFF, half of which commitlint takes for a capital.
"""

import json
import shutil
from pathlib import Path

import pytest
from packs.awkward_messages import awkward, by_commitlint, by_the_pack
from repos import shared_data


def test_real_messages_get_the_same_rule_names(repo):
    rows = [json.loads(line) for line in shared_data("commit-messages.jsonl").read_bytes().splitlines()]
    verdicts = [{kind: sorted(row[kind]) for kind in ("errors", "warnings")} for row in rows]
    assert by_the_pack(repo, [row["message"] for row in rows]) == verdicts


def test_awkward_messages_differ_only_on_small_letters_beyond_the_basic_plane(repo):
    program = shutil.which("commitlint")
    if program is None:
        pytest.skip("commitlint is not on PATH")
    modules = [folder for folder in Path(program).resolve().parents if folder.name == "node_modules"][-1]
    messages = awkward(1000, seed=1)
    ours, theirs = by_the_pack(repo, messages), by_commitlint(modules.parent, messages)
    for message, found, verdict in zip(messages, ours, theirs, strict=True):
        if found != verdict:
            assert ": 𐐨" in message
            verdict["errors"].remove("subject-case")
            assert found == verdict
