"""Python, with the tests of pytest and unittest."""

from __future__ import annotations

import builtins
import posixpath
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial

from socratic_gate.evidence.code.languages import (
    CallParts,
    DeclaredName,
    FoundTest,
    ImportedName,
    Language,
    leads_nowhere,
    names_in,
)
from socratic_gate.evidence.git.objects import Snapshot, folders_of
from socratic_gate.syntax.code.tree import CodeNode

_FUTURE = "future_import_statement"
_IMPORTS = ("import_statement", "import_from_statement", _FUTURE)
_ASSIGNMENTS = dict.fromkeys(("assignment", "augmented_assignment"), ("left", "right"))
_ASSIGNMENTS |= {"named_expression": ("name", "value"), "as_pattern": ("alias", "")}
_PACKAGE_FILES = ("__init__.py", "__init__.pyi")
_MODULE_SUFFIXES = (".py", ".pyi", ".pyx")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
# A skip on a condition is no skip.
_SKIP_MARK = r"(\w+\.)*(skip\b|expectedFailure\b|xfail($|\(\s*(\)|(reason|strict|raises|run)\b)))"
_ALWAYS_SKIPS = r"(\w+\.)*((skipif|skipIf|xfail)\(\s*(True|1)|skipUnless\(\s*(False|0))\s*[,)]"
_COLLECTED_FILE = r"(^|/)(test[^/]*|[^/]*_tests?|__init__)\.py$"
_SKIP_CALL = r"__test__ = False|(pytest\.(skip|xfail)|self\.skipTest)\(|raise (unittest\.)?SkipTest\b"
_ASSERTING = r"_?assert\w*|fail|raises|warns|deprecated_call"


class Python(Language):
    function_kinds = ("function_definition", "lambda")
    class_kinds = ("class_definition",)
    call_kinds = ("call",)
    name_kinds = ("identifier", "attribute")
    assignments = _ASSIGNMENTS
    declarations = dict.fromkeys(("assignment", "for_statement", "for_in_clause"), "left") | {"as_pattern": "alias"}
    return_kinds = ("return_statement", "yield")
    builtins = frozenset(vars(builtins))
    string_kinds = ("string",)
    comment_kinds = ("comment",)
    leading_kinds = ("decorator",)
    test_files = r"(^|/)(tests?/|(test_[^/]*|[^/]*_test|conftest|tests)\.py$)"
    test_sign = r"TestCase\b"
    skip_marks = r"(?:mark\.|unittest\.|pytest\.|@)(?:skip|xfail|importorskip)|[sS]kipTest\b|if .*environ.*:\s*return\b"
    file_skip = r"pytestmark\b|(if .*:\s*|\w+ = )?pytest\.(importor)?skip\("

    def imports(self, root: CodeNode) -> Iterator[ImportedName]:
        for statement in root.find(_IMPORTS):
            source = _dotted(statement.field("module_name")) or ("__future__" if statement.kind == _FUTURE else "")
            is_type_only = _is_only_for_types(statement)
            if not (names := statement.fields("name")):
                yield ImportedName(statement, source, "*", "", is_type_only)
            for each in names:
                name, alias = _dotted(each.field("name") or each), each.text_of("alias")
                yield ImportedName(statement, source or name, name if source else "", alias, is_type_only)

    def bound_by(self, imported: ImportedName) -> dict[str, str]:
        _, module, name, alias, _ = imported
        if name:
            return {alias or name: module if name == "*" else f"{module.removesuffix('.')}.{name}"}
        top = module.partition(".")[0]
        return {alias: module} if alias else {top: top}

    def path_of(self, module: str, name: str, path: str, files: Snapshot) -> str:
        bare = module.lstrip(".")
        written = bare.split(".") if bare else []
        names = [*written, name] if name not in ("", "*") else written
        if not (dots := len(module) - len(bare)):
            # A folder at the top, such as `alembic`, is often named after the outside package that it is for.
            folder_in = partial(_bare_folder, names=names if names[1:] else [], files=files)
            for root in _roots(path, names[0], files):
                if found := _module_in(root, names, 1, files):
                    return folder_in(root) or found
            return next(filter(None, map(folder_in, _roots(path, names[0], files))), "")
        folder = "/".join(path.split("/")[:-dots])
        found = _bare_folder(folder, names, files) or _module_in(folder, names, len(written), files)
        if found and path.count("/") + 1 >= dots:
            return found
        raise leads_nowhere(module)

    def dotted(self, node: CodeNode) -> CallParts:
        # The grammar takes `*f()` for a call of `*f`.
        while node.kind in ("parenthesized_expression", "list_splat"):
            node = node.parts[0]
        names = names_in(node, {"attribute": ("object", "attribute")}, ["identifier", "list_splat"])
        names[0] = names[0].lstrip("*") if re.fullmatch(r"\*?\w*", names[0]) else ""
        return CallParts(names)

    def call(self, node: CodeNode) -> CallParts:
        names, listed = self.dotted(node.field("function") or node).names, node.field("arguments")
        given = [] if listed is None else listed.parts if listed.kind == "argument_list" else [listed]
        keywords = [(each.text_of("name"), each.parts[-1]) for each in given if each.kind == "keyword_argument"]
        return CallParts(names, _positional(given), keywords)

    def parameters(self, function: CodeNode) -> Iterator[DeclaredName]:
        is_keyword_only = False
        for each in function.parts_of("parameters"):
            bare = each.parts[0] if each.kind == "typed_parameter" else each.field("name") or each
            if bare.kind.endswith("splat_pattern"):
                yield DeclaredName(each, bare.parts[0], each.field("type"))
            elif not each.kind.endswith("_separator"):
                yield DeclaredName(each, bare, each.field("type"), each.field("value"), is_keyword_only)
            is_keyword_only |= bare.kind in ("keyword_separator", "list_splat_pattern")

    def bases(self, definition: CodeNode) -> Iterable[CodeNode]:
        return _positional(definition.parts_of("superclasses"))

    def fields(self, definition: CodeNode) -> Iterator[DeclaredName]:
        for statement in _body(definition):
            assignment: CodeNode | None = _inner(statement)
            while assignment and assignment.kind == "assignment":
                name, value = assignment.field("left"), assignment.field("right")
                if name and name.kind == "identifier":
                    yield DeclaredName(assignment, name, assignment.field("type"), value)
                assignment = value

    def decorators(self, node: CodeNode) -> Iterable[CodeNode]:
        around = node.parent
        listed = around.parts if around and around.kind == "decorated_definition" else []
        return [each.parts[0] for each in listed if each.kind == "decorator"]

    def doc(self, definition: CodeNode) -> str:
        from textwrap import dedent

        first = next(map(_inner, _body(definition)), None)
        text = self.string_value(first) if first and not re.match(r"(?i)r?[bft]", first.text) else None
        summary, _, rest = (text or "").partition("\n")
        return f"{summary}\n{dedent(rest)}".strip()

    def is_public(self, definition: CodeNode) -> bool:
        name = definition.text_of("name")
        return not name.startswith("_") or (name.startswith("__") and name.endswith("__"))

    def tests(self, root: CodeNode, path: str) -> Iterator[FoundTest]:
        is_test_file = re.search(self.test_files, path)
        may_skip = re.search("[sS]kip|xfail|expectedFailure|__test__", root.source.text)
        skips = cache(self._skips) if may_skip else lambda node: False
        is_collected_file, collected = bool(re.search(_COLLECTED_FILE, path)), cache(_is_collected)
        named = ((each, each.text_of("name")) for each in root.find(["function_definition"]))
        functions = [(each, name, each.nearest(["block"])) for each, name in named if name.startswith("test")]
        # Of two with one name, only the last is left.
        last = {(name, block): each for each, name, block in functions}
        for function, name, block in functions:
            around = [each for each in function.ancestors() if each.kind in self.definition_kinds]
            is_nested = any(each.kind in self.function_kinds for each in around)
            is_fixture = any(re.match(r"(\w+\.)*fixture\b", each.text) for each in self.decorators(function))
            # Any class in a test file may be mixed into a test case.
            if (is_test_file or any(map(self.holds_tests, around))) and not is_nested and not is_fixture:
                names = [*(each.text_of("name") for each in reversed(around)), name]
                is_skipped = any(map(skips, (function, *around, root)))
                is_collected = is_collected_file and last[name, block] is function and all(map(collected, around))
                yield FoundTest(function, names, is_skipped, is_collected=is_collected)

    def _skips(self, node: CodeNode) -> bool:
        """Whether a function, a class or a module is skipped whatever the case."""
        marks = list(self.decorators(node))
        for statement in _body(node):
            if re.match(_SKIP_CALL, statement.text):
                return True
            if (inner := _inner(statement)).text_of("left") == "pytestmark" and (value := inner.field("right")):
                marks += value.parts if value.kind in ("list", "tuple") else [value]
        return any(re.match(f"{_SKIP_MARK}|{_ALWAYS_SKIPS}", each.text) for each in marks)

    def assertions(self, test: CodeNode, called: Callable[[CodeNode], str]) -> Iterable[CodeNode]:
        found = test.find(["assert_statement", "call"])
        return [each for each in found if each.kind != "call" or re.fullmatch(_ASSERTING, self.call(each).names[-1])]

    def holds_tests(self, node: CodeNode) -> bool:
        return node.kind in self.class_kinds and any(each.text.endswith("TestCase") for each in self.bases(node))

    def string_value(self, node: CodeNode) -> str | None:
        if node.kind in ("concatenated_string", "parenthesized_expression"):
            values = list(map(self.string_value, node.parts))
            return None if None in values else "".join(filter(None, values))
        value = super().string_value(node)
        if value is not None and "\\N{" in value and not re.match(r"(?i)\w?r", node.text):
            from unicodedata import lookup

            with suppress(KeyError):
                return re.sub(r"\\N\{(.*?)\}", lambda found: lookup(found[1]), value)
        return value


def _is_collected(group: CodeNode) -> bool:
    """A class that may be a test case, or be mixed into one."""
    name = group.text_of("name")
    is_named_so = re.search(r"^Test|Mixin|Base", name)
    has_base = group.text_of("superclasses") not in ("", "()", "(object)")
    return bool(is_named_so or has_base or re.search(rf"[(, ]{name}[,)]", group.source.text))


def _dotted(node: CodeNode | None) -> str:
    return re.sub(r"[\s\\]", "", node.text) if node else ""


def _positional(arguments: list[CodeNode]) -> list[CodeNode]:
    return [
        each for each in arguments if each.kind not in ("keyword_argument", "dictionary_splat", "line_continuation")
    ]


def _body(definition: CodeNode) -> list[CodeNode]:
    return (definition.field("body") or definition).parts


def _inner(statement: CodeNode) -> CodeNode:
    return statement.parts[0] if statement.kind == "expression_statement" and len(statement.parts) == 1 else statement


def _is_only_for_types(statement: CodeNode) -> bool:
    blocks = (each.parent for each in statement.ancestors() if each.kind == "block")
    return any(each and re.fullmatch(r"(\w+\.)?TYPE_CHECKING", each.text_of("condition")) for each in blocks)


def _holds_one_of(names: Iterable[str], folder: str, files: Snapshot) -> bool:
    return any(files.exists(posixpath.join(folder, name)) for name in names)


def _roots(path: str, top: str, files: Snapshot) -> Iterator[str]:
    """The folders from which an absolute import may start, the nearest first."""
    around = sorted(folders_of(path), key=len, reverse=True)
    folders = [each for each in around if not _holds_one_of(["__init__.py"], each, files)]
    roots = [root for folder in (*folders, "") for root in (folder, posixpath.join(folder, "src"))]
    if top in sys.stdlib_module_names:
        # Only a whole package takes the name of a standard module, and not any file that shares it.
        yield from (root for root in roots if _holds_one_of(["__init__.py"], posixpath.join(root, top), files))
        return
    yield from roots
    if project := next((each for each in folders if _holds_one_of(_PROJECT_FILES, each, files)), None):
        parent = posixpath.dirname(project)
        for beside in (posixpath.join(parent, name) for name in files.names_in(parent)):
            for root in (f"{beside}/src", beside):
                if files.exists(f"{root}/{top}") and _holds_one_of(_PROJECT_FILES, beside, files):
                    yield root


def _bare_folder(root: str, names: list[str], files: Snapshot) -> str:
    """The folder that a whole dotted name stands for, if it is a package with no `__init__.py`."""
    stem = posixpath.join(root, *names)
    if not names or not files.exists(stem) or _module_in(root, names, len(names), files):
        return ""
    return f"{stem}/" if _holds_python(stem, files) else ""


def _holds_python(folder: str, files: Snapshot) -> bool:
    names = files.names_in(folder)
    inner = (f"{folder}/{name}" for name in names if name.isidentifier())
    return any(name.endswith(_MODULE_SUFFIXES) for name in names) or any(_holds_python(each, files) for each in inner)


def _module_in(root: str, names: list[str], least: int, files: Snapshot) -> str:
    """The file of the longest start of a dotted name that has at least so many names."""
    for count in range(len(names), least - 1, -1):
        folder, stem = posixpath.join(root, *names[: max(count - 1, 0)]), posixpath.join(root, *names[:count])
        if folder and not files.exists(folder):
            continue
        packages = [posixpath.join(stem, name) for name in _PACKAGE_FILES] if not stem or files.exists(stem) else []
        modules = [stem + suffix for suffix in _MODULE_SUFFIXES] if count else []
        if found := next(filter(files.exists, (*packages, *modules)), ""):
            return found
    return ""
