"""The built package works away from the checkout. Dependencies are borrowed, so no network is needed."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

POLICY = """
rules:
  no-logs:
    why: Logs do not belong in history.
    forbid: added("*.log")
"""


def run(*argv, cwd):
    done = subprocess.run([str(word) for word in argv], cwd=cwd, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def wheel(source, folder):
    # With no flag, the wheel is built from the sdist, so that is tested too.
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder / "dist", source, cwd=folder)
    (built,) = (folder / "dist").glob("*.whl")
    return built


def git_url(source, folder):
    return f"git+{source.as_uri()}"


def install(requirement, home):
    """Install into a new environment, and return the folder of its programs."""
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    # Folders named in a .pth file are not searched for more, so the editable checkout stays out of reach.
    Path(paths["purelib"], "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    python = shutil.which("python", path=paths["scripts"])
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
    run(python, "-m", "pip", "install", "--ignore-installed", "--no-compile", *offline, requirement, cwd=home)
    imported = run(python, "-c", "import socratic_gate; print(socratic_gate.__file__)", cwd=home)
    assert Path(imported).resolve().is_relative_to(home.resolve())
    return paths["scripts"]


@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_installed_tool_gates_a_commit(package, published, tmp_path, repo):
    home = tmp_path / "an environment"
    gate = shutil.which("socratic-gate", path=install(package(published.path, tmp_path), home))
    repo.policy(POLICY)
    run(gate, "install", cwd=repo.path)
    assert home.as_posix() in (repo.path / ".git/hooks/pre-commit").read_text()

    blocked = repo.try_commit({"debug.log": "noise\n"})
    assert blocked.returncode == 1
    assert "block[no-logs]" in blocked.output
    accepted = repo.try_commit({"debug.log": None, "notes.txt": "signal\n"})
    assert (accepted.returncode, accepted.output) == (0, "")
