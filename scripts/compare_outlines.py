"""Compares our outlines of a folder's code with each language's own parser, and some patterns with ast-grep's matcher.

    python scripts/compare_outlines.py FOLDER [PACKAGE...]

Each language that the folder holds needs its tools: node with `typescript` on NODE_PATH, go, cargo or java. Given
Python packages in the folder, it reads only those, and compares where their imports lead with grimp.
"""

from __future__ import annotations

import ast
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

from socratic_gate.evidence.code.outline import Outline
from socratic_gate.evidence.code.reading import CodeFile
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.git.objects import Objects, Snapshot
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.syntax.code.parsing import language_of
from socratic_gate.syntax.code.samples import pattern_for
from socratic_gate.syntax.code.tree import CodeNode

PARSERS = Path(__file__).resolve().parent / "parsers"
FAMILIES = {"tsx": "javascript", "typescript": "javascript"}
PATTERNS = {
    "python": ["print($$$)", "$X.append($A)", "raise $E($$$)", "isinstance($A, $B)", "$A is None"],
    "javascript": ["console.log($$$)", "$X.map($F)", "throw new $E($$$)", "$A === $B", "await $X", "new Promise($$$)"],
    "go": ["panic($X)", "$A != nil", "defer $F($$$)", "return nil, $E", "$A := $B", "append($$$)"],
    "rust": ["$X.unwrap()", "Some($X)", "$X?", "unsafe { $$$ }", "return $X", "let mut $A = $B;"],
    "java": ["$X.toString()", "throw new $E($$$);", "$A == null", "new $T()", "return $X;"],
}
# Of these, a parser gives only the plain cases, so we may well have more.
AT_LEAST = {"javascript": {"public", "paths", "documented"}, "go": {"public"}}
SHOWN = 6

# The name of a list, and then the cells of one of its items.
Row = tuple[str, ...]


def row(*cells: object) -> Row:
    return tuple(map(str, cells))


def word(text: str) -> str:
    return "".join(text.split())


def is_in_macro(node: CodeNode) -> bool:
    return any(each.kind == "token_tree" for each in node.ancestors())


def is_hidden_from_syn(node: CodeNode) -> bool:
    """It leaves a macro's arguments, and a `let` with an `else`, as bare tokens."""
    return is_in_macro(node) or any(up.kind == "let_declaration" and up.child("else") for up in node.ancestors())


def our_rows(code: CodeFile, family: str, files: Snapshot) -> Iterator[Row]:
    outline = Outline(code)

    def seen(nodes: list) -> list:
        return [each for each in nodes if family != "rust" or not is_hidden_from_syn(each.node)]

    def is_required(imported) -> bool:
        return imported.node.kind.endswith(("call_expression", "identifier"))

    yield row("files")
    imports = seen(outline.imports)
    for each in imports:
        if not is_required(each):
            is_type_only = each.is_type_only and family != "python"
            yield row("imports", each.line, each.module, each.name, each.alias, int(is_type_only))
    required = {each.node: each.module for each in imports if is_required(each)}
    yield from (row("required", module) for module in required.values())
    yield from {found for each in imports if (found := path_row(code, each.imported, family, files))}
    for each in seen(outline.calls):
        name = code.language.call(each.node).names[-1]
        # To the grammar, an import in a type is a call.
        if not any(one.node == each.node and one.is_type_only for one in imports if name == "import"):
            yield row("calls", each.line, name, "" if name.endswith("!") else len(each.arguments))
    for each in seen(outline.functions):
        parameters = ",".join(word(f"{p.name}:{p.type}={p.default}") for p in each.parameters)
        if family == "python":
            parameters = ",".join(sorted(f"{p.name}:{bool(p.type)}={p.is_keyword_only}" for p in each.parameters))
        returns = bool(each.returns) if family == "python" else word(each.returns)
        yield row("functions", each.name, parameters, returns, len(each.decorators))
        yield from [row("public", each.name)] if each.is_public else []
        yield from [row("documented", each.name)] if each.doc else []
    for each in seen(outline.classes):
        fields = "" if family == "python" else ",".join(field.name for field in each.fields)
        yield row("classes", each.name, "" if family == "rust" else len(each.bases), fields)
    yield from (row("tests", each.name) for each in seen(outline.tests))


def path_row(code: CodeFile, imported, family: str, files: Snapshot) -> Row | None:
    if family in ("rust", "java"):
        return None
    try:
        found = code.language.path_of(imported.module, imported.name, code.path, files)
    except Unknown as unknown:
        return row("unknown paths", unknown.reason)
    if family == "python":
        return row("paths", found) if found.partition("/")[0] == code.path.partition("/")[0] else None
    return row("paths", imported.module, found) if found else None


def python_rows(path: str) -> Iterator[Row]:
    try:
        tree = ast.parse(Path(path).read_bytes())
    except (SyntaxError, ValueError):
        return
    yield row("files")
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (row("imports", node.lineno, each.name, "", each.asname or "", 0) for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from (row("imports", node.lineno, module, each.name, each.asname or "", 0) for each in node.names)
        elif isinstance(node, ast.Call):
            yield row("calls", node.lineno, getattr(node.func, "attr", getattr(node.func, "id", "")), len(node.args))
        elif isinstance(node, ast.ClassDef):
            yield row("classes", node.name, len(node.bases), "")
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            given = node.args
            listed = filter(None, [*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg])
            parameters = sorted(f"{each.arg}:{bool(each.annotation)}={each in given.kwonlyargs}" for each in listed)
            yield row("functions", node.name, ",".join(parameters), bool(node.returns), len(node.decorator_list))
            yield from [row("documented", node.name)] if (ast.get_docstring(node) or "").strip() else []


def grimp_rows(package: str) -> Iterator[tuple[str, Row]]:
    import grimp

    def path_of(module: str) -> str:
        stem = module.replace(".", "/")
        return f"{stem}/__init__.py" if Path(stem, "__init__.py").exists() else f"{stem}.py"

    sys.path.insert(0, os.getcwd())
    graph = grimp.build_graph(package, cache_dir=None)
    for module in graph.modules:
        for imported in graph.find_modules_directly_imported_by(module):
            yield path_of(module), row("paths", path_of(imported))


def output(*argv: object, given: str = "") -> list[list[str]]:
    done = subprocess.run(list(map(str, argv)), input=given, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return [line.split("\t") for line in done.stdout.split("\n") if line]


def their_rows(family: str, paths: list[str], packages: list[str]) -> dict[str, list[Row]]:
    """For each file that the language's own parser can read."""
    found: dict[str, list[Row]] = defaultdict(list)
    if family == "python":
        found.update({path: rows for path in paths if (rows := list(python_rows(path)))})
        for path, each in (each for package in packages for each in grimp_rows(package)):
            found[path].append(each)
        return found
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(PARSERS, f"{scratch}/parsers"))
        if family == "go":
            # Built apart, so that the folder's own dependencies are not needed.
            output("go", "-C", copy, "build", "outline.go")
        argv = {
            "javascript": ["node", copy / "outline.cjs"],
            "go": [copy / "outline"],
            "rust": ["cargo", "run", "--quiet", "--manifest-path", copy / "Cargo.toml"],
            "java": ["java", "-Dfile.encoding=UTF-8", copy / "Outline.java"],
        }[family]
        for path, *cells in output(*argv, given="\n".join(paths)):
            found[path].append(tuple(cells))
    if family == "go":
        folders = dict(output("go", "list", "-e", "-find", "-f", "{{.ImportPath}}\t{{.Dir}}", "./..."))
        for rows in (
            rows for path, rows in found.items() if os.path.abspath(os.path.dirname(path)) in folders.values()
        ):
            own = {each[2] for each in rows if each[0] == "imports" and each[2] in folders}
            rows += [row("paths", each, f"{os.path.relpath(folders[each])}/") for each in own]
    return found


def pattern_rows(code: CodeFile, family: str) -> Iterator[tuple[str, set[Row], set[Row]]]:
    """Our matches and ast-grep's, each by where it starts. It does not look into a Rust macro."""
    source = code.root.source
    for written in PATTERNS[family]:
        found = pattern_for(written, code.language_name).find(code.root)
        ours = {node.start for node, _ in found if not is_in_macro(node)}
        theirs = {node.range().start.index for node in code.root.raw.find_all(pattern=written)}
        shown = [{row(*source.place(at), repr(source.text[at : at + 50])) for at in each} for each in (ours, theirs)]
        yield f"pattern {written}", *shown


def compare(family: str, paths: list[str], packages: list[str], files: Snapshot) -> None:
    theirs = their_rows(family, paths, packages)
    compared = {each[0] for rows in theirs.values() for each in rows}
    agreed: Counter[str] = Counter()
    odd: dict[tuple[str, str], list[str]] = defaultdict(list)

    def tally(path: str, name: str, ours: Counter[Row], other: Counter[Row]) -> None:
        agreed[name] += (ours & other).total()
        for side, rows in (("only theirs", other - ours), ("only ours", ours - other)):
            odd[name, side] += (f"{path}: {' '.join(each)[:150]}" for each in rows.elements())

    for path, rows in theirs.items():
        code = CodeFile(Document.untyped(files, path))
        try:
            ours, patterns = list(our_rows(code, family, files)), list(pattern_rows(code, family))
        except Unknown as unknown:
            odd["files", "unknown"].append(unknown.reason)
            continue
        for name in (*compared, "unknown paths"):
            tally(path, name, *(Counter(each[1:] for each in side if each[0] == name) for side in (ours, rows)))
        for name, *sides in patterns:
            tally(path, name, *map(Counter, sides))
    print(f"{family}: its own parser reads {len(theirs)} of {len(paths)} files")
    for name, count in sorted(agreed.items()):
        sides = {side: rows for (each, side), rows in odd.items() if each == name and rows}
        print(f"  {name}: {count} agree", *(f"{len(rows)} {side}" for side, rows in sides.items()), sep=", ")
        for side, rows in sides.items():
            is_expected = side == "only ours" and name in AT_LEAST.get(family, ())
            for each in rows[:: -(-len(rows) // (2 if is_expected else SHOWN))]:
                print(f"      {side}: {each}")


def snapshot_of(paths: list[str]) -> Snapshot:
    """The folder need not be a repository."""
    objects = Objects(SimpleNamespace(empty_tree="0" * 40, objects=lambda _: []))
    objects.unstored = {path: Path(path).read_bytes for path in paths}
    return Snapshot(objects, objects.git.empty_tree, {path: ("100644", path) for path in paths})


def main(folder: str, *packages: str) -> None:
    os.chdir(folder)
    found = (path for top in packages or ["."] for path in Path(top).rglob("*") if path.is_file())
    paths = sorted(path.as_posix() for path in found if not {".git", "node_modules", ".venv"} & set(path.parts))
    files, by_family = snapshot_of(paths), defaultdict(list)
    for path in paths:
        by_family[FAMILIES.get(language_of(path), language_of(path))].append(path)
    for family in ["python"] if packages else sorted(PATTERNS.keys() & by_family):
        compare(family, by_family[family], list(packages), files)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
