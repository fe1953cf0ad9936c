"""The checkout's own virtual environment, made with nothing but the standard library."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
OLDEST_PYTHON = (3, 11)


def program(name: str) -> str:
    return str(PROGRAMS / (f"{name}.exe" if os.name == "nt" else name))


def prepare(dev: bool) -> None:
    """Install the package into .venv, editable, unless this pyproject.toml is installed there already."""
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"socratic-gate needs Python 3.11 or later, and this is {sys.version.split()[0]}")
    if shutil.which("git") is None:
        sys.exit("socratic-gate needs git, which is not on PATH")
    # A moved checkout or an upgraded Python leaves an environment whose programs no longer start.
    if not _is_recorded("made", f"{ROOT}\n{sys.version}") or not os.path.exists(program("python")):
        _make()
    project = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    wanted = "dev" if dev else "package"
    if _is_recorded("dev", project) or _is_recorded(wanted, project):
        return
    print(f"Installing into {VENV}", flush=True)
    install = [program("python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    _run([*install, "--editable", ".[dev]" if dev else "."], "pip could not install the package")
    _stamp(wanted).write_text(project, encoding="utf-8")


def _make() -> None:
    if Path(sys.prefix).resolve() == VENV.resolve():
        # Running from an environment that the developer made there: it works, so keep it.
        return
    # Only an environment that this script made is ever emptied.
    clear = ["--clear"] if _stamp("made").exists() else []
    _run(
        [sys.executable, "-m", "venv", *clear, str(VENV)],
        f"could not make {VENV} (on Debian and Ubuntu, install python3-venv)",
    )
    _stamp("made").write_text(f"{ROOT}\n{sys.version}", encoding="utf-8")


def _stamp(name: str) -> Path:
    return VENV / f"{name}.stamp"


def _is_recorded(name: str, value: str) -> bool:
    return _stamp(name).exists() and _stamp(name).read_text(encoding="utf-8") == value


def _run(argv: list[str], failure: str) -> None:
    if subprocess.run(argv, cwd=ROOT).returncode:
        sys.exit(failure)
