"""Limits that keep the source easy to find one's way in, and its types worth trusting."""

import re
import sys
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp
import pytest

import socratic_gate
from socratic_gate.frontends.cli import usual_arguments
from socratic_gate.frontends.commands import COMMANDS, parsed

PACKAGE = Path(socratic_gate.__file__).parent
SOURCES = sorted(PACKAGE.rglob("*.py"))
MOST_ANY = 120
# Of our own modules, packages included. Each costs a commit some of its wait.
MOST_LOADED = 68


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
    imports["socratic_gate.frontends.commands"] |= {f"socratic_gate.{command.module}" for command in COMMANDS.values()}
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
    uses = Counter({name: len(re.findall(r"\bAny\b(?! (?!for\b)[a-z])", text)) for name, text in texts.items()})
    assert uses.total() <= MOST_ANY, f"Any is written {uses.total()} times, most in {uses.most_common(10)}"


LOADED = """
import sys
from socratic_gate.frontends.cli import main
assert main(["hook", "pre-commit", "--"]) == 0
print(*sys.modules)
"""
RECORDS = """
documents:
  adr:
    paths: adr/*.md
    id: id
    fields:
      id: {required: true}
      follows: {refers_to: adr}
rules:
  short-id:
    each: adr
    why: An id is typed often.
    require: len(doc.id) < 9
"""


def test_a_passing_commit_loads_few_modules(repo):
    repo.policy(RECORDS, {"adr/a.md": "---\nid: a\n---\n"})
    repo.stage({"adr/b.md": "---\nid: b\nfollows: a\n---\n"})
    # The first run compiles the policy.
    assert repo.gate("hook", "pre-commit").returncode == 0
    loaded = repo.run(sys.executable, "-c", LOADED).stdout.split()
    ours = sorted(name.removeprefix("socratic_gate.") for name in loaded if name.startswith("socratic_gate."))
    assert "gate.runs" in ours and len(ours) <= MOST_LOADED, ours
    assert not {"policy.load", "language.parser", "language.objects", "fixing", "report", "tools"} & set(ours)
    assert "syntax.markup" not in ours
    assert not {"yaml", "rich", "git", "dataclasses", "argparse"} & set(loaded)


def test_a_commit_whose_message_is_still_to_come_loads_no_markup(repo):
    repo.policy("use: [conventional-commits]")
    repo.stage({"a.md": "# A\n"})
    assert repo.gate("hook", "pre-commit").returncode == 0
    loaded = repo.run(sys.executable, "-c", LOADED).stdout.split()
    assert "socratic_gate.gate.runs" in loaded and "socratic_gate.syntax.markup" not in loaded


@pytest.mark.parametrize(
    "line", ["check", "hook pre-commit --", "hook commit-msg -- .git/COMMIT_EDITMSG", "hook agent --host claude"]
)
def test_the_usual_lines_mean_what_the_parser_says(line):
    expected = vars(parsed(line.split()))
    del expected["all_parsers"]
    assert vars(usual_arguments(line.split())) == expected
