"""What the installed hooks add to a whole `git commit`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import records
from measure import Command, run_once
from workshop import Comparison, Workshop, policy


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    for name, work, most, text in (
        ("files", "The hooks' share of a commit", 1.6, policy("linked")),
        ("messages", "The same with rules on the message too", 3, policy("linked") + "use: [conventional-commits]\n"),
    ):
        yield _commit(shop, shop.folder / f"hooks-{name}", work, text, most)


def _commit(shop: Workshop, repo: Path, work: str, policy_text: str, most: float) -> Comparison:
    records.build(repo, shop.count, policy_text, "team-platform")
    run_once(Command("install", [sys.executable, "-m", "socratic_gate", "install"], repo))
    records.git(repo, "tag", "start")

    def undo() -> None:
        records.git(repo, "reset", "--quiet", "--soft", "start")

    argv = ["git", "-c", "gc.auto=0", "commit", "--quiet", "-m", "docs: hand over five records"]
    return Comparison(
        work,
        Command("git commit", argv, repo, before=undo),
        shop.floor(repo)._replace(before=undo),
        most,
        without_gate=Command("git commit --no-verify", [*argv, "--no-verify"], repo, before=undo),
    )
