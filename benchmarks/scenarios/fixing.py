"""`fix --all` on a thousand records that each have a slip, and what finding the edits adds to a blocked commit."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

import records
from workshop import Comparison, Workshop, policy

FAULTY = 1000


def _with_a_slip(text: str) -> str:
    return re.sub(r"(?<=\nstatus: )\w+", lambda found: found[0].title(), text, count=1)


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    listed = policy("linked").replace("pattern: '^team-[a-z-]+$'", "one_of: [team-core]")
    repo = shop.repo(listed, "Team-Core")
    yield Comparison(
        "Five staged, blocked, each with a safe fix", shop.check(repo, status=1), shop.floor(repo, status=1), 4
    )
    for name, work in (("ten-checks", "ten checks"), ("linked", "with ids, references and a lifecycle")):
        repo = shop.folder / f"faulty-{name}"
        repo.mkdir()
        numbers = range(min(shop.count, FAULTY))
        faulty = {records.path_of(n): _with_a_slip(records.text(n)) for n in numbers}
        records.git(repo, "init", "--quiet", "--initial-branch", "main")
        records.write(repo, {".socratic-gate/policy.yaml": policy(name), **faulty})
        records.git(repo, "add", ".")
        records.git(repo, "commit", "--quiet", "-m", "Add the records")
        records.git(repo, "repack", "-a", "-d", "-q")

        def restore(repo: Path = repo) -> None:
            records.git(repo, "reset", "--quiet", "--hard")
            # Git reads every file again that is as new as its index.
            time.sleep(1)
            records.git(repo, "update-index", "-q", "--really-refresh")

        check = shop.check(repo, "--all", status=1)._replace(before=restore)
        fix = check._replace(label="fix --all", argv=[*check.argv[:-2], "fix", "--all"], status=0)
        yield Comparison(f"`fix --all` on {len(faulty):,} faulty records, {work}", fix, check, 4)
