"""A commit in one of 200 folders that each have a policy. There are ten files for each record that is asked for."""

from collections.abc import Iterator
from pathlib import Path

import records
from workshop import Comparison, Workshop

TEAMS = 200
POLICY = """version: 1
rules:
  no-todo: {paths: "**/*.py", forbid: 'matches(file.text, "TODO")'}
  small: {each: file, require: file.size < 100000}
"""


def build(shop: Workshop, name: str, with_policies: range) -> Path:
    """The root has a policy too. Five files of the first team are staged."""
    repo = shop.folder / name
    repo.mkdir(parents=True)
    records.git(repo, "init", "--quiet", "--initial-branch", "main")
    paths = [f"teams/t{number % TEAMS}/src/m{number}.py" for number in range(max(10 * shop.count, 5 * TEAMS))]
    homes = ["", *(f"teams/t{team}/" for team in with_policies)]
    records.write(repo, {f"{home}.socratic-gate/policy.yaml": f"# For /{home}\n{POLICY}" for home in homes})
    records.write(repo, {path: f"NAME = {path!r}\n" for path in paths})
    records.git(repo, "add", ".")
    records.git(repo, "commit", "--quiet", "-m", "Add the teams")
    records.git(repo, "repack", "-a", "-d", "-q")
    edits = dict.fromkeys(paths[: 5 * TEAMS : TEAMS], "NAME = None\n")
    records.write(repo, edits)
    records.git(repo, "add", *edits)
    return repo


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    alone = shop.check(build(shop, "one-folder", range(1)))._replace(label="its policy alone")
    yield Comparison("200 folder policies", shop.check(build(shop, "all-folders", range(TEAMS))), alone, 1.2)
