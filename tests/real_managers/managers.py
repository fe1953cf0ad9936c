"""How each package manager is asked to write its lockfile, and whether one is up to date."""

import copy
import hashlib
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from . import projects


class Manager(NamedTuple):
    lockfile: str
    lock: str
    # With none, a lockfile is up to date if `lock` leaves it as it is.
    check: str | None
    files: dict
    edits: dict


_YARN_SETTINGS = {"enableTelemetry": False, "npmRegistryServer": "https://registry.npmjs.org"}
MANAGERS = {
    "npm": Manager(
        "package-lock.json",
        "npm install --package-lock-only --prefer-offline --no-audit --no-fund",
        None,
        projects.javascript("^1.0.0"),
        projects.NPM,
    ),
    "pnpm": Manager(
        "pnpm-lock.yaml",
        "node_modules/pnpm/pnpm install --lockfile-only --no-frozen-lockfile --prefer-offline",
        "node_modules/pnpm/pnpm install --frozen-lockfile --prefer-offline",
        projects.with_catalog(projects.javascript("workspace:*", False), projects.SPACE, {"packages": ["p/*"]}),
        projects.PNPM,
    ),
    "yarn": Manager(
        "yarn.lock",
        "node node_modules/@yarnpkg/cli-dist/bin/yarn.js install --mode=update-lockfile",
        None,
        projects.with_catalog(projects.javascript("workspace:^"), ".yarnrc.yml", _YARN_SETTINGS),
        projects.YARN,
    ),
    "classic": Manager(
        "yarn.lock",
        "node node_modules/yarn/bin/yarn.js install --prefer-offline --registry https://registry.npmjs.org",
        None,
        projects.javascript("^1.0.0"),
        projects.CLASSIC_YARN | projects.PATHS_AND_RESOLUTIONS,
    ),
    "uv": Manager("uv.lock", "python/bin/uv lock", "python/bin/uv lock --check", projects.UV_FILES, projects.UV),
    "poetry": Manager(
        "poetry.lock",
        "python/bin/poetry lock",
        "python/bin/poetry check --lock",
        {projects.PY: projects.python("six>=1.10,<2", "idna>=3") | {"tool": {"poetry": {"package-mode": False}}}},
        projects.POETRY,
    ),
    "cargo": Manager(
        "Cargo.lock",
        "cargo metadata --offline --format-version 1",
        "cargo metadata --offline --format-version 1 --locked",
        projects.CARGO_FILES,
        projects.CARGO,
    ),
}


def edited(files, *edits):
    files = copy.deepcopy(files)
    for place, value in (pair for edit in edits for pair in edit.items()):
        holder, (*above, key) = files, place.split()
        for each in above:
            holder = holder.setdefault(each, {})
        holder[key] = copy.deepcopy(value)
        if value is None:
            del holder[key]
    return files


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    return "[" + ", ".join(map(_toml, value)) + "]" if isinstance(value, list) else json.dumps(value)


def written(files):
    def text(path, data):
        if path.endswith(".toml"):
            return "".join(f"{key} = {_toml(value)}\n" for key, value in data.items())
        return json.dumps(data, indent=2) + "\n"

    return {path: text(path, data) for path, data in files.items()}


def run(folder, command, lockfile, texts):
    """Whether a command succeeds on these files, what it prints, and the lockfile that it leaves."""
    kept = folder / "answers" / hashlib.sha256(json.dumps([command, texts]).encode()).hexdigest()
    if not kept.exists():
        argv = [
            str(folder / word) if word.startswith(("node_modules/", "python/")) else word for word in command.split()
        ]
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch, "root")
            for path, text in texts.items():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_text(text)
            env = {key: value for key, value in os.environ.items() if key not in ("CI", "VIRTUAL_ENV")}
            env["POETRY_VIRTUALENVS_CREATE"] = "false"
            done = subprocess.run(argv, cwd=root, env=env, capture_output=True, text=True, timeout=120)
            left = (root / lockfile).read_text() if (root / lockfile).exists() else ""
        answer = [done.returncode == 0, (done.stdout + done.stderr)[-2000:], left]
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(answer))
    return json.loads(kept.read_text())
