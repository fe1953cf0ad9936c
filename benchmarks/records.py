"""Builds a repository of valid decision records of about 2 KB, with five of them edited and staged."""

import os
import random
import subprocess
from datetime import date, timedelta
from pathlib import Path

STAGED = 5
WORDS = [
    *("account", "adapter", "archive", "broker", "bucket", "cluster", "column", "cursor", "deploy", "event"),
    *("filter", "journal", "ledger", "lock", "mirror", "packet", "quota", "router", "shard", "worker"),
]


def environment() -> dict[str, str]:
    """The same for every program measured, and free of the user's git settings."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    # An installed program has its bytecode already.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    env.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    for role in ("AUTHOR", "COMMITTER"):
        env.update({f"GIT_{role}_NAME": "Benchmark", f"GIT_{role}_EMAIL": "benchmark@example.com"})
    return env


def git(repo: Path, *arguments: str) -> None:
    subprocess.run(["git", "-c", "gc.auto=0", *arguments], cwd=repo, env=environment(), check=True)


def path_of(number: int) -> str:
    return f"docs/adr/{number:05d}-{'-'.join(random.Random(number).sample(WORDS, 3))}.md"


def header(number: int, owner: str = "team-core") -> str:
    """Every tenth record supersedes the one before it."""
    chance = random.Random(number)
    fields = {
        "id": f"ADR-{number:05d}",
        "title": " ".join(chance.sample(WORDS, 3)).capitalize(),
        "status": {2: "proposed", 8: "superseded"}.get(number % 10, "accepted"),
        "date": f'"{date(2021, 1, 1) + timedelta(days=number % 1500)}"',
        "owner": owner,
        "tags": f"[{', '.join(chance.sample(WORDS, 3))}]",
        "supersedes": f"[ADR-{number - 1:05d}]" if number % 10 == 9 else "[]",
    }
    return "".join(f"{name}: {value}\n" for name, value in fields.items())


def text(number: int, owner: str = "team-core") -> str:
    chance = random.Random(number)
    parts = [f"---\n{header(number, owner)}---", f"# Decision {number}"]
    for heading in ("Context", "Decision", "Consequences"):
        sentences = [" ".join(chance.choices(WORDS, k=11)).capitalize() + "." for _ in range(8)]
        parts += [f"## {heading}", "\n".join(sentences)]
    return "\n\n".join(parts) + "\n"


def write(repo: Path, files: dict[str, str]) -> None:
    for path, content in files.items():
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / path).write_bytes(content.encode())


def staged_numbers(count: int) -> list[int]:
    return [index * count // STAGED for index in range(STAGED)]


def build(repo: Path, count: int, policy: str, owner: str) -> None:
    """Commit the records and the policy, then stage a move of five records to this owner."""
    repo.mkdir(parents=True)
    git(repo, "init", "--quiet", "--initial-branch", "main")
    write(repo, {".socratic-gate/policy.yaml": policy})
    for number in range(count):
        write(repo, {path_of(number): text(number)})
    git(repo, "add", ".")
    git(repo, "commit", "--quiet", "-m", "Add the records")
    # A clone's objects are packed.
    git(repo, "repack", "-a", "-d", "-q")
    edits = {path_of(number): text(number, owner) + "\nHanded over.\n" for number in staged_numbers(count)}
    write(repo, edits)
    git(repo, "add", *edits)
