import json
import os
import random
import sys
from pathlib import Path

import pytest
from in_process import json_from

from .managers import MANAGERS, edited, run, written

pytestmark = pytest.mark.skipif(
    "PACKAGE_MANAGERS_FOLDER" not in os.environ, reason="run `python scripts/test_managers.py`"
)


class Project:
    def __init__(self, name):
        self.manager, self.folder = MANAGERS[name], Path(os.environ["PACKAGE_MANAGERS_FOLDER"])

    def state(self, lock, *edits):
        files = edited(self.manager.files, *(self.manager.edits[each] for each in edits))
        return written(files) | ({self.manager.lockfile: lock} if lock else {})

    def locked(self, lock, *edits):
        is_done, printed, left = run(self.folder, self.manager.lock, self.manager.lockfile, self.state(lock, *edits))
        assert is_done, printed
        return left

    def is_current(self, state):
        manager = self.manager
        is_done, _, left = run(self.folder, manager.check or manager.lock, manager.lockfile, state)
        return is_done and (bool(manager.check) or left == state[manager.lockfile])

    def changes(self, edit):
        """The files before and after each of four ways to make an edit."""
        lock = self.locked("")
        before, following = self.state(lock), self.locked(lock, edit)
        other = random.Random(edit).choice([each for each in ("add", "remove", "narrow") if each != edit])
        yield "alone", before, self.state(lock, edit)
        yield "locked", before, self.state(following, edit)
        yield "after another that was locked", before, self.state(self.locked(lock, other), other, edit)
        yield "undone, but not in the lockfile", self.state(following, edit), self.state(following)


@pytest.mark.parametrize("name", MANAGERS)
def test_the_gate_agrees(name, tmp_path, capsys):
    project = Project(name)
    cases = [
        {
            "name": f"{edit}, {way}",
            "before": before,
            "after": {path: after.get(path) for path in before | after if before.get(path) != after.get(path)},
            "expect": {"lockfiles.updated": "pass" if project.is_current(after) else "fail"},
        }
        for edit in project.manager.edits
        for way, before, after in project.changes(edit)
    ]
    files = [tmp_path / f"{number}.test.yaml" for number in range(len(cases))]
    for file, case in zip(files, cases, strict=True):
        file.write_text(json.dumps([case]))
    _, report = json_from(tmp_path, "test", "--pack", "lockfiles", *files)
    differing = {each["name"]: each["findings"] for each in report["tests"] if not each["ok"]}
    stale = sum(each["expect"]["lockfiles.updated"] == "fail" for each in cases)
    with capsys.disabled():
        sys.stdout.write(f"\n{name}: {len(cases) - len(differing)} of {len(cases)} agree; {stale} are stale\n")
    assert differing == {}
