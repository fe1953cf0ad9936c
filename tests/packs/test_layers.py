"""The pack `layers` beside import-linter's own graph, on this project's source with violations planted."""

import random
import shutil
import sys
import tomllib

import grimp
from repos import ROOT

PACKAGE = "planted"


def test_it_finds_the_imports_that_import_linter_does(repo, monkeypatch):
    [contract, _] = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    layers = [layer.split(" | ") for layer in contract["layers"]]
    shutil.copytree(ROOT / "socratic_gate", repo.path / PACKAGE, ignore=shutil.ignore_patterns("__pycache__", "packs"))
    files, chance = sorted((repo.path / PACKAGE).rglob("*.py")), random.Random(1)
    for path in files:
        path.write_text(path.read_text().replace("socratic_gate", PACKAGE))
    for count, path in enumerate(chance.sample(files, 40)):
        *above, name = chance.choice(files).relative_to(repo.path).with_suffix("").parts
        dots = "." * len(path.relative_to(repo.path / PACKAGE).parts)
        spellings = [
            f"import {'.'.join([*above, name])}",
            f"from {'.'.join(above)} import {name} as other",
            f"def later():\n    from {dots}{'.'.join(above[1:])} import {name}",
        ]
        path.write_text(f"{path.read_text()}\n{spellings[count % 3].replace('.__init__', '')}\n")
    order = [[f"{PACKAGE}/{name}{{.py,/**}}" for name in layer] for layer in layers]
    repo.policy(f"use: [{{layers: {{order: {order}}}}}]")
    repo.git("add", "-A")
    ours = {(each["path"], each["line"]) for each in repo.check(mode="all")["findings"]}

    monkeypatch.syspath_prepend(repo.path)
    graph = grimp.build_graph(PACKAGE, cache_dir=None)
    sys.modules.pop(PACKAGE, None)
    levels = {name: level for level, layer in enumerate(layers) for name in layer}
    theirs = set()
    for module in graph.modules - {PACKAGE}:
        for imported in graph.find_modules_directly_imported_by(module) - {PACKAGE}:
            own, other = module.split(".")[1], imported.split(".")[1]
            if own != other and levels[other] <= levels[own]:
                stem = module.replace(".", "/")
                path = f"{stem}.py" if (repo.path / f"{stem}.py").exists() else f"{stem}/__init__.py"
                details = graph.get_import_details(importer=module, imported=imported)
                theirs |= {(path, each["line_number"]) for each in details}
    assert len(theirs) > 10 and ours == theirs
