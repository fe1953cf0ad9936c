"""Real git repositories for tests."""

import json
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from textwrap import dedent

import pytest
from in_process import run_in

ROOT = Path(__file__).parent.parent
POLICY = ".socratic-gate/policy.yaml"
GATE = [sys.executable, "-P", "-m", "socratic_gate"]
READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "TMPDIR")


def shared_data(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the data set {name} is not beside this checkout")
    return path


@cache
def git_version():
    printed = subprocess.run(["git", "version"], capture_output=True, text=True, check=True).stdout
    return tuple(map(int, re.findall(r"\d+", printed)[:2]))


def needs_git(major, minor, reason):
    return pytest.mark.skipif(git_version() < (major, minor), reason=f"{reason} needs git {major}.{minor}")


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def init(cls, path, *options):
        Path(path).mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q", *options)
        return repo

    def run(self, *argv, env=None, stdin="", cwd="."):
        """Run a program here. `stdout` of the result is followed by `stderr` in its `output`."""
        done = subprocess.run(
            [str(word) for word in argv],
            cwd=self.path / cwd,
            env={**os.environ, **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=300,
        )
        done.output = done.stdout + done.stderr
        assert "Traceback" not in done.output, done.output
        return done

    def git(self, *args, **options):
        done = self.run("git", *args, **options)
        assert done.returncode == 0, done.output
        return done.stdout.strip()

    def gate(self, *args, cwd=".", **options):
        """Run the command line in this process, unless `env` holds something that Python reads as it starts."""
        if any(name.startswith(READ_AT_START) for name in options.get("env") or ()):
            return self.gate_process(*args, cwd=cwd, **options)
        done = run_in(self.path / cwd, *args, **options)
        assert "--debug" in args or "Traceback" not in done.output, done.output
        return done

    def gate_process(self, *args, **options):
        """Run the command line in a process of its own, which is slow."""
        return self.run(*GATE, *args, **options)

    def write(self, files):
        """Write text or bytes to each path; None deletes it."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def stage(self, files):
        self.write(files)
        self.git("add", "-A")

    def commit(self, files=None, message="change"):
        """Commit without running hooks, to set a scene."""
        self.stage(files or {})
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def try_commit(self, files=None, message="change", options=()):
        """Commit through the hooks."""
        self.stage(files or {})
        return self.run("git", "commit", "-q", "-m", message, *options)

    def policy(self, text, files=None):
        return self.commit({POLICY: "version: 1\n" + dedent(text), **(files or {})}, "add the policy")

    def install(self, *args):
        done = self.gate("install", *args)
        assert done.returncode == 0, done.output

    def report(self, *args, **options):
        """The JSON report of `check`, through the command line."""
        done = self.gate("check", "--format", "json", *args, **options)
        assert done.returncode in (0, 1), done.output
        report = json.loads(done.stdout)
        assert done.returncode == (report["verdict"] == "block")
        return report

    def check(self, **options):
        """The same report through the Python API."""
        import socratic_gate

        return socratic_gate.check(self.path, **options).to_dict()

    def outcomes(self, **options):
        return {(f["rule"], f["path"]): f["outcome"] for f in self.check(**options)["findings"]}
