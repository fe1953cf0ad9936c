"""`check --range` over many commits: against gitlint, and against a tenth of the commits."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import records
from measure import Command
from workshop import Comparison, Workshop

# The same four checks for both tools.
MESSAGE_RULES = """\
version: 1
rules:
  subject-length: {why: Logs cut long subjects., require: len(commit.subject) <= 72}
  subject-ending: {why: A subject is a title., forbid: 'matches(commit.subject, "[?:!.,;]$")'}
  finished: {why: Drafts stay out., forbid: 'matches(commit.subject, "(?i)\\bwip\\b")'}
  body-width:
    why: Git does not wrap lines.
    require: {every: line, in: lines(commit.body), holds: len(line) <= 80}
"""
GITLINT = "[general]\nignore=T2,T4,T6,T7,T8,B2,B3,B4,B5,B6,B7,B8,M1\n"
FILE_RULES = """\
  locked: {why: It is generated., forbid: 'changed("generated/**")'}
  no-todo: {why: Drafts stay out., each: file, forbid: 'matches(file.text, "TODO")'}
"""


def build(repo: Path, policy: str, commits: int) -> Path:
    """A branch `work` of that many commits, each of which edits one of a hundred files."""
    repo.mkdir()
    records.git(repo, "init", "--quiet", "--initial-branch", "main")
    records.write(repo, {".socratic-gate/policy.yaml": policy, ".gitlint": GITLINT})
    records.git(repo, "add", ".")
    records.git(repo, "commit", "--quiet", "-m", "Add the policy")
    stream = ["reset refs/heads/work\nfrom refs/heads/main\n"]
    for n in range(commits):
        stream.append(
            f"commit refs/heads/work\ncommitter Benchmark <benchmark@example.com> {1_700_000_000 + n} +0000\n"
            f"data <<END\nTune the {records.WORDS[n % 20]}, step {n}\n\nThe last setting was too slow.\nEND\n"
            f"M 644 inline src/{n % 10}/{n % 100}.txt\ndata <<END\nsetting {n}\nEND\n"
        )
    importing = ["git", "fast-import", "--quiet"]
    subprocess.run(importing, input="\n".join(stream).encode(), cwd=repo, env=records.environment(), check=True)
    return repo


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    def check(repo: Path, commits: int) -> Command:
        return shop.check(repo, "--range", f"work~{commits}..work")._replace(label=f"{commits:,} commits")

    messages = build(shop.folder / "messages", MESSAGE_RULES, 10_000)
    files = build(shop.folder / "files", MESSAGE_RULES + FILE_RULES, 10_000)
    yield Comparison("10,000 commits, message rules", check(messages, 10_000), check(messages, 1000), 12)
    yield Comparison("10,000 commits, message and file rules", check(files, 10_000), check(files, 1000), 12)
    if program := shutil.which("gitlint"):
        gitlint = Command("gitlint", [program, "--commits", "work~1000..work"], messages)
        yield Comparison("1,000 commits, message rules", check(messages, 1000), gitlint, 0.1)
    else:
        print("gitlint is not on PATH, so its row is left out", file=sys.stderr)
