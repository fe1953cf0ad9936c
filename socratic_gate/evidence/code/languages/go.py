"""Go, with the tests of `testing` and testify."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator

from socratic_gate.evidence.code.languages import (
    CallParts,
    DeclaredName,
    FoundTest,
    ImportedName,
    Language,
    leads_nowhere,
    names_in,
    unmarked,
)
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.syntax.code.tree import CodeNode

_ACCESSES = {"selector_expression": ("operand", "field"), "qualified_type": ("package", "name")}
_NAMES = ("identifier", "package_identifier", "type_identifier")
_ASSIGNMENTS = dict.fromkeys(("short_var_declaration", "assignment_statement"), ("left", "right"))
_ASSIGNMENTS |= {"var_spec": ("name", "value")}
# A comment for a tool, such as `//go:generate`, is no part of the documentation.
_DIRECTIVE = r"//([a-z0-9]+:[a-z0-9]|line |export |nolint\b)"
_LEFT_OUT = r"(?m)^//go:build (ignore|never|false)$"
_MAIN_RUNS_NOTHING = r"(?ms)^func TestMain\((\w+) [^\n]*\{\n((?!\b\1\b).)*?^}"
_SKIP_CALL = r"\w+(\.T\(\))?\.Skip(f|Now)?\("
_ASSERTING = r"(assert|require)\.(?!New$)\w+|(gomega\.|g\.)?(Expect|Eventually|Consistently)"
_FAILING = r"(Error|Fatal)f?|Fail(Now)?"
_SUITE_CHECKS = (
    r"(Require|Assert)\.\w+|(Not?)?(Equal|Error|Nil|Empty|Zero|True|False|Len|Contains|Panics|Greater|Less)\w*"
)


class Go(Language):
    function_kinds = ("function_declaration", "method_declaration", "method_elem", "func_literal")
    class_kinds = ("type_spec",)
    # The grammar takes `f[T](x)` for a conversion.
    call_kinds = ("call_expression", "type_conversion_expression")
    name_kinds = (*_ACCESSES, *_NAMES)
    assignments = _ASSIGNMENTS
    declarations = dict.fromkeys(("short_var_declaration", "range_clause"), "left") | {"var_spec": "name"}
    builtins = ("close", "copy", "delete", "new", "panic", "print", "println", "recover")
    string_kinds = ("interpreted_string_literal", "raw_string_literal")
    comment_kinds = ("comment",)
    skip_marks = r"\.Skip(?:f|Now)?\(|//go:build|if .*(?:Getenv|testing\.Short).*\{\s*return\b"
    file_skip = "//go:build"
    test_files = r"_test\.go$"

    def imports(self, root: CodeNode) -> Iterator[ImportedName]:
        for spec in root.find(["import_spec"]):
            module, alias = spec.text_of("path")[1:-1], spec.text_of("name")
            yield ImportedName(spec, module, "*") if alias == "." else ImportedName(spec, module, "", alias)

    def bound_by(self, imported: ImportedName) -> dict[str, str]:
        # Only the package itself says its name, so this goes by custom, as goimports does.
        last = re.sub(r"/v([2-9]|\d\d+)$", "", imported.module).rpartition("/")[2]
        package = re.split(r"\W", last.removeprefix("go-"))[0]
        return {imported.name or imported.alias or package: package}

    def is_built_in(self, name: str, use: CodeNode) -> bool:
        # An import gives only names that start with a capital.
        return not name[0].isupper()

    def path_of(self, module: str, name: str, path: str, files: Snapshot) -> str:
        from socratic_gate.evidence.packages.go import modules_seen_from

        modules = modules_seen_from(posixpath.dirname(path), files)
        if not modules and "." in module.partition("/")[0]:
            reason = f"{path} is in no Go module, so it is not known where {module} is"
            raise Unknown("invalid", reason, None, "add a go.mod, or ask about the import's .module")
        owner = max((each for each in modules if f"{module}/".startswith(f"{each}/")), key=len, default="")
        if (home := modules.get(owner)) is None:
            return ""
        folder = posixpath.join(home, module[len(owner) + 1 :]).rstrip("/")
        if folder and not files.exists(folder):
            raise leads_nowhere(module)
        return f"{folder or '.'}/"

    def call(self, node: CodeNode) -> CallParts:
        called = node.field("function") or node.field("type")
        while called and called.kind in ("parenthesized_expression", "generic_type"):
            called = called.parts[0]
        return CallParts(names_in(called, _ACCESSES, _NAMES), node.parts_of("arguments") or node.fields("operand"))

    def dotted(self, node: CodeNode) -> CallParts:
        return CallParts(names_in(node, _ACCESSES, _NAMES))

    def is_key(self, name: CodeNode) -> bool:
        """The `a` of `T{a: 1}` is taken for a field, unless the type is written as a map, an array or a slice."""
        pair = name.parent and name.parent.parent
        if (
            name.kind != "identifier"
            or pair is None
            or pair.kind != "keyed_element"
            or pair.field("key") != name.parent
        ):
            return False
        literal = pair.parent and pair.parent.parent
        return not (literal and re.match(r"(map)?\[", literal.text_of("type")))

    def name(self, definition: CodeNode) -> CodeNode | None:
        is_other_type = definition.kind == "type_spec" and not definition.child("struct_type", "interface_type")
        return None if is_other_type else definition.field("name")

    def is_in_scope(self, definition: CodeNode, holder: CodeNode) -> bool:
        return not definition.kind.startswith("method")

    def owners(self, definition: CodeNode) -> list[str]:
        outermost = definition.nearest(["method_declaration"]) or definition
        receiver = outermost.field("receiver")
        types = receiver.find(["type_identifier"]) if receiver else []
        return [each.text for each in types[:1]] + super().owners(definition)

    def parameters(self, function: CodeNode) -> Iterator[DeclaredName]:
        for each in function.parts_of("parameters"):
            names: list[CodeNode | None] = [*each.fields("name")]
            yield from (DeclaredName(each, name, each.field("type")) for name in names or [None])

    def returns(self, function: CodeNode) -> CodeNode | None:
        return function.field("result")

    def bases(self, definition: CodeNode) -> Iterable[CodeNode]:
        """What it embeds."""
        embedded = (each for each in _members(definition) if not each.field("name"))
        return [each.field("type") or each for each in embedded]

    def fields(self, definition: CodeNode) -> Iterator[DeclaredName]:
        for each in _members(definition):
            names = each.fields("name") if each.kind == "field_declaration" else []
            yield from (DeclaredName(each, name, each.field("type")) for name in names)

    def decorators(self, node: CodeNode) -> Iterable[CodeNode]:
        """A field's tag."""
        return [each.parts[0] if len(each.parts) == 1 else each for each in node.fields("tag")]

    def doc(self, definition: CodeNode) -> str:
        around = definition.parent
        if around and around.kind == "type_declaration":
            return _doc_above(definition) or _doc_above(around)
        return _doc_above(definition)

    def is_public(self, definition: CodeNode) -> bool:
        names = [*self.owners(definition), definition.text_of("name")]
        return all(name[:1].isupper() for name in names)

    def tests(self, root: CodeNode, path: str) -> Iterator[FoundTest]:
        is_left_out = bool(re.search(_LEFT_OUT, root.source.text))
        is_run = not re.search(_MAIN_RUNS_NOTHING, root.source.text)
        for function in root.parts if re.search(self.test_files, path) else ():
            name = function.text_of("name")
            if function.kind in self.function_kinds and re.match(r"(Test(?!Main$)|Fuzz)(?![a-z])", name):
                is_skipped = is_left_out or _skips(function)
                test = FoundTest(function, [*self.owners(function), name], is_skipped, is_collected=is_run)
                yield from self._with_subtests(test)

    def _with_subtests(self, test: FoundTest) -> Iterator[FoundTest]:
        yield test
        around, runners = [test], self._runners(test.node)
        for call in test.node.find(["call_expression"]):
            names, given = self.call(call)[:2]
            if len(names) == 2 and names[0] in runners and names[1] == "Run" and len(given) == 2:
                while not around[-1].node.holds(call):
                    around.pop()
                title = self.string_value(given[0]) or given[0].text
                around.append(FoundTest(call, [*around[-1].names, title], around[-1].is_skipped or _skips(given[1])))
                yield around[-1]

    def _runners(self, node: CodeNode) -> set[str]:
        """The names of each `*testing.T` in the function that holds a node, and of the suite that it belongs to."""
        function = node.nearest(["function_declaration", "method_declaration"]) or node

        def find() -> set[str]:
            declared = function.find(["parameter_declaration"])
            runners = [each for each in declared if re.fullmatch(r"\*?(\w+\.)?(T|TB|F)", each.text_of("type"))]
            return {each.text_of("name") for each in (*runners, *(declared[:1] if function.field("receiver") else ()))}

        return node.source.memo.once(("runners", function), find)

    def assertions(self, test: CodeNode, called: Callable[[CodeNode], str]) -> Iterator[CodeNode]:
        runners = self._runners(test)
        for call in test.find(["call_expression"]):
            name, given = called(call), self.call(call).arguments
            receiver, _, method = call.text_of("function").replace("()", "").partition(".")
            is_statement = call.parent is not None and call.parent.kind == "expression_statement"
            is_own = receiver in runners and re.fullmatch(rf"(T\.)?({_FAILING})|{_SUITE_CHECKS}", method)
            # A helper that is handed the test, and gives nothing back, is there to fail it.
            is_helper = is_statement and any(each.text in runners for each in given)
            if is_own or is_helper or re.fullmatch(_ASSERTING, name):
                yield call


def _members(definition: CodeNode) -> list[CodeNode]:
    body = definition.field("type") or definition
    return (body.child("field_declaration_list") or body).parts


def _doc_above(node: CodeNode) -> str:
    """The comments that touch it from above, each on lines of its own."""
    found, line = [], node.line
    for each in node.before():
        if not (each.is_comment and each.starts_its_line and each.last_line == line - 1):
            break
        found += [] if re.match(_DIRECTIVE, each.text) else [each.text]
        line = each.line
    return unmarked(found[::-1])


def _skips(function: CodeNode) -> bool:
    body = function.field("body")
    statements = (body.child("statement_list") or body).parts if body else []
    return any(re.match(_SKIP_CALL, each.text) for each in statements)
