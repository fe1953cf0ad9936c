"""Ten patterns on the source of pip, against ast-grep's command; and `layers` against import-linter."""

import importlib.util
import json
import shutil
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

import records
from measure import Command
from scenarios.agents import hook
from workshop import Comparison, Workshop, policy

ROOT = Path(__file__).resolve().parents[2]
PATTERNS = [
    *("breakpoint()", "eval($$$)", "exec($$$)", "os.system($$$)", "time.sleep($A)", "pickle.loads($$$)"),
    *("yaml.load($A)", "datetime.utcnow()", "$X == None", "$LOG.warn($$$)"),
]


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    rules = {
        f"r{n}": {"paths": "**/*.py", "existing": "allow", "forbid": f"find_code(file, {json.dumps(pattern)})"}
        for n, pattern in enumerate(PATTERNS)
    }
    pip = importlib.util.find_spec("pip")
    assert pip and pip.origin
    repo = _repository(shop.folder / "code", Path(pip.origin).parent, {"rules": rules})
    yield Comparison("Five staged, ten code rules", shop.check(repo), shop.floor(shop.repo(policy("ten-checks"))), 3)
    if program := shutil.which("ast-grep"):
        theirs = [{"id": f"r{n}", "language": "python", "rule": {"pattern": each}} for n, each in enumerate(PATTERNS)]
        scan = Command(
            "ast-grep scan", [program, "scan", "--inline-rules", "\n---\n".join(map(json.dumps, theirs))], repo
        )
        yield Comparison("`check --all`, no cache", shop.check(repo, "--all", cold=True), scan, 1.5)
        yield Comparison("The same again", shop.check(repo, "--all"), scan, 0.2)
    else:
        print("ast-grep is not on PATH, so its rows are left out", file=sys.stderr)

    yield from _agents_edits(shop, rules)

    contract = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"][0]
    order = [[f"socratic_gate/{name}{{.py,/**}}" for name in layer.split(" | ")] for layer in contract["layers"]]
    repo = _repository(shop.folder / "layers", ROOT / "socratic_gate", {"use": [{"layers": {"order": order}}]})
    shutil.copy(ROOT / "pyproject.toml", repo)
    linter = Command("lint-imports", [str(Path(sys.executable).with_name("lint-imports"))], repo)
    yield Comparison("`layers` on this project, five staged", shop.check(repo), linter, 1)


def _agents_edits(shop: Workshop, rules: object) -> Iterator[Comparison]:
    """To a file of 40 tests and to one of 40 functions, with an old fault in each."""
    repo, floor = shop.folder / "agent", shop.floor(shop.repo(policy("ten-checks")))
    function = "def {0}_{1}(cart):\n    time.sleep({1})\n    cart.add({1})\n    assert cart.total() == {1}\n\n\n"
    files = {f"{name}_cart.py": "".join(function.format(name, n) for n in range(40)) for name in ("test", "fill")}
    repo.mkdir()
    records.git(repo, "init", "--quiet", "--initial-branch", "main")
    records.write(repo, {".socratic-gate/policy.json": json.dumps({"use": ["ratchet"], "rules": rules}), **files})
    records.git(repo, "add", ".")
    records.git(repo, "commit", "--quiet", "-m", "Add the source")
    for path, work in zip(
        files, ("An agent's edit to a test, ten code rules and `ratchet`", "To other code"), strict=True
    ):
        edit = {"file_path": path, "old_string": "cart.add(7)", "new_string": "cart.add(3, 4)"}
        yield Comparison(work, hook(shop, repo, "Edit", edit), floor, 4)


def _repository(repo: Path, package: Path, rules: object) -> Path:
    """With an edit staged to five files of a middling size."""
    shutil.copytree(package, repo / package.name, ignore=shutil.ignore_patterns("__pycache__", "*.exe", "packs"))
    records.git(repo, "init", "--quiet", "--initial-branch", "main")
    records.write(repo, {".socratic-gate/policy.json": json.dumps(rules)})
    records.git(repo, "add", ".")
    records.git(repo, "commit", "--quiet", "-m", "Add the source")
    files = sorted(repo.rglob("*.py"), key=lambda path: (path.stat().st_size, path))
    for path in files[len(files) // 2 :][:5]:
        path.write_bytes(path.read_bytes() + b"\nEDITED = True\n")
    records.git(repo, "add", ".")
    return repo
