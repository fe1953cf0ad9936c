"""Limits that keep the source easy to find one's way in, and its types worth trusting."""

import re
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp

import socratic_gate
from socratic_gate.frontends.cli import COMMANDS

PACKAGE = Path(socratic_gate.__file__).parent
SOURCES = sorted(PACKAGE.rglob("*.py"))
MOST_ANY = 120


def imports_of(package):
    """What each module imports, inside functions and under TYPE_CHECKING too."""
    graph = grimp.build_graph(package, exclude_type_checking_imports=False, cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in sorted(graph.modules)}


def cycle_in(imports):
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return " -> ".join(reversed(error.args[1]))
    return None


def test_no_modules_import_each_other():
    imports = imports_of("socratic_gate")
    # These are imported by name, which no reader of import statements can see.
    imports["socratic_gate.frontends.cli"] |= {f"socratic_gate.{command.module}" for command in COMMANDS.values()}
    imports["socratic_gate.report.formats"] |= {each for each in imports if each.startswith("socratic_gate.report.ci.")}
    cycle = cycle_in(imports)
    assert cycle is None, f"an import cycle: {cycle}"


def test_lazy_and_type_only_imports_count_towards_a_cycle(tmp_path, monkeypatch):
    package = tmp_path / "tangled"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "a.py").write_text("import tangled.b\n")
    (package / "b.py").write_text("def later():\n    from tangled import c\n")
    (package / "c.py").write_text("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import tangled.a\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert cycle_in(imports_of("tangled")) == "tangled.a -> tangled.b -> tangled.c -> tangled.a"


def test_few_values_go_untyped():
    texts = {path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8") for path in SOURCES}
    uses = Counter({name: len(re.findall(r"\bAny\b", text)) for name, text in texts.items()})
    assert uses.total() <= MOST_ANY, f"Any is written {uses.total()} times, most in {uses.most_common(10)}"
