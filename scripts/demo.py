"""Set up .venv, then show one commit blocked and accepted in a temporary repository."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from environment import prepare, program

POLICY = """\
documents:
  decision:
    why: Other work relies on an accepted decision staying settled.
    paths: [docs/adr/*.md, "!**/README.md"]
    fields:
      status: {required: true, ignore_case: true, one_of: [proposed, accepted, superseded]}
    lifecycle:
      field: status
      moves: {proposed: [accepted], accepted: [superseded]}
      frozen: [accepted, superseded]
"""
RECORD = "docs/adr/0007-cache.md"


class Demo:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # The user's own git settings, such as signing or a shared hooks folder, stay out of it.
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        self.env.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
        for role in ("AUTHOR", "COMMITTER"):
            self.env.update({f"GIT_{role}_NAME": "Demo", f"GIT_{role}_EMAIL": "demo@example.com"})

    def run(self, *argv: str, expect: int = 0) -> str:
        done = subprocess.run(
            argv,
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        if done.returncode != expect:
            sys.exit(f"{done.stdout}\nThe demo failed: `{' '.join(argv)}` exited {done.returncode}, not {expect}.")
        return done.stdout

    def stage(self, path: str, text: str) -> None:
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", newline="\n")
        self.run("git", "add", path)

    def stage_record(self, status: str) -> None:
        self.stage(RECORD, f"---\ntitle: Cache lookups\nstatus: {status}\n---\n\nLookups are cached for an hour.\n")

    def commit(self, message: str, expect: int = 0) -> str:
        output = self.run("git", "commit", "-m", message, expect=expect)
        print(f'$ git commit -m "{message}"\n{output}')
        return output


def show(demo: Demo) -> None:
    print(f"1. A new repository, with an accepted decision and this policy:\n\n{POLICY}")
    demo.run("git", "init", "--initial-branch", "main")
    demo.stage(".socratic-gate/policy.yaml", POLICY)
    demo.stage_record("accepted")
    demo.run("git", "commit", "-m", "Record the cache decision")
    print(f"$ socratic-gate install\n{demo.run(program('socratic-gate'), 'install')}")

    print("2. Moving the decision back to proposed is blocked:\n")
    demo.stage_record("proposed")
    # Git also exits 1 when a hook crashes, so look for the finding itself.
    if "block[decision.lifecycle]" not in demo.commit("Reopen the cache decision", expect=1):
        sys.exit("The demo failed: the commit was refused, but not by the lifecycle rule.")

    print("3. Superseding it is accepted:\n")
    demo.stage_record("superseded")
    demo.commit("Supersede the cache decision")
    print(f"One commit was blocked and one accepted. The program is {program('socratic-gate')}")


if __name__ == "__main__":
    prepare(dev=False)
    with tempfile.TemporaryDirectory(prefix="socratic-gate-demo-") as folder:
        show(Demo(Path(folder)))
