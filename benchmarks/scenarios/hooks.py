"""What the installed hooks add to a whole `git commit`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import records
from measure import Command, run_once
from workshop import Comparison, Workshop, policy


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    with_messages = policy("linked") + "use: [conventional-commits]\n"
    for name, work, most, text, options in (
        ("files", "The hooks' share of a commit", 1.6, policy("linked"), []),
        ("messages", "The same with rules on the message too", 3, with_messages, []),
        ("editor", "The same through an editor", 3, with_messages, ["--edit"]),
    ):
        yield _commit(shop, shop.folder / f"hooks-{name}", work, text, most, options)


def _commit(shop: Workshop, repo: Path, work: str, policy_text: str, most: float, options: list[str]) -> Comparison:
    records.build(repo, shop.count, policy_text, "team-platform")
    run_once(Command("install", [sys.executable, "-m", "socratic_gate", "install"], repo))
    records.git(repo, "tag", "start")

    def undo() -> None:
        records.git(repo, "reset", "--quiet", "--soft", "start")

    argv = ["git", "-c", "gc.auto=0", "-c", "core.editor=true", "commit", "--quiet", *options]
    argv += ["-m", "docs: hand over five records"]
    return Comparison(
        work,
        Command("git commit", argv, repo, before=undo),
        shop.floor(repo)._replace(before=undo),
        most,
        without_gate=Command("git commit --no-verify", [*argv, "--no-verify"], repo, before=undo),
    )
