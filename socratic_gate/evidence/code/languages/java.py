"""Java, with the tests of JUnit and TestNG."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from socratic_gate.evidence.code.languages import CallParts, DeclaredName, FoundTest, ImportedName, Language, names_in
from socratic_gate.syntax.code.tree import CodeNode

_METHODS = ("method_declaration", "constructor_declaration", "compact_constructor_declaration")
_INTERFACES = ("interface_declaration", "annotation_type_declaration")
_ANNOTATIONS = ("annotation", "marker_annotation")
_ACCESSES = {"field_access": ("object", "field")}
_PATHS = ("scoped_identifier", "scoped_type_identifier")
_NAMES = ("identifier", "type_identifier", "this", "super")
_ASSIGNMENTS = dict.fromkeys(("variable_declarator", "resource"), ("name", "value"))
_ASSIGNMENTS |= {"assignment_expression": ("left", "right")}
_TEST = r"@(\w+\.)*(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|Theory)\b"
_SKIPS = r"@(\w+\.)*((Disabled|Ignore)\b|Test\s*\(.*\benabled\s*=\s*false\b)"
_SKIP_CALL = r"(\w+\.)*(assumeTrue\(\s*false\s*[,)]|assumeFalse\(\s*true\s*[,)])|Assumptions\.abort\("
_ASSERTING = r"(assert|verify|expect)([A-Z]\w*)?|fail|andExpect\w*"


class Java(Language):
    function_kinds = (*_METHODS, "annotation_type_element_declaration", "lambda_expression")
    class_kinds = ("class_declaration", "enum_declaration", "record_declaration", *_INTERFACES)
    call_kinds = ("method_invocation", "object_creation_expression", "explicit_constructor_invocation")
    name_kinds = (*_ACCESSES, *_PATHS, "identifier", "type_identifier", "method_invocation", "method_reference")
    assignments = _ASSIGNMENTS
    string_kinds = ("string_literal",)
    comment_kinds = ("line_comment", "block_comment")
    test_files = r"(^|/)(src/(test\w*|\w+Test|it)|^tests?)/|^(?!.*\bsrc/main/).*(Tests?|TestCase|[a-z]IT)\.java$"
    test_sign = r"@\w*Test\b|TestCase\b"
    skip_marks = r"@(?:Disabled|Enabled(?:If|On|For|In)|Ignore\b)|\bassum(?:e|ing)(?:True|False|That|NotNull)\("

    def imports(self, root: CodeNode) -> Iterator[ImportedName]:
        for statement in root.find(["import_declaration"]):
            *path, name = (each.text for each in statement.find(["identifier", "asterisk"]))
            yield ImportedName(statement, ".".join(path), name)

    def bound_by(self, imported: ImportedName) -> dict[str, str]:
        statement, module, name, _, _ = imported
        if name == "*":
            # A class may as well be in the file's own package, so only a static import is followed.
            return {"*": module} if statement.child("static") else {}
        return {name: f"{module}.{name}"}

    def is_built_in(self, name: str, use: CodeNode) -> bool:
        return name in ("this", "super") or name[0].isupper()

    def call(self, node: CodeNode) -> CallParts:
        given = node.parts_of("arguments")
        if made := node.field("type") or node.field("constructor"):
            bare = made.parts[0] if made.kind == "generic_type" else made
            return CallParts([each.text for each in bare.find(["type_identifier"])] or [bare.text], given)
        receiver = node.field("object")
        names = names_in(receiver, _ACCESSES, _NAMES) if receiver else []
        return CallParts([*([""] if names[:1] == [""] else names), node.text_of("name")], given)

    def dotted(self, node: CodeNode) -> CallParts:
        if node.kind in _ANNOTATIONS:
            given = node.parts_of("arguments")
            pairs = [each for each in given if each.kind == "element_value_pair"]
            keywords = [(each.text_of("key"), each.parts[-1]) for each in pairs]
            return CallParts(self.dotted(node.parts[0]).names, [] if pairs else given, keywords)
        if node.kind in _PATHS:
            return CallParts([each.text for each in node.find(["identifier", "type_identifier"])])
        if node.kind == "method_reference":
            return CallParts([*self.dotted(node.parts[0]).names, node.children[-1].text])
        return CallParts(names_in(node, _ACCESSES, _NAMES))

    def is_key(self, name: CodeNode) -> bool:
        return name.parent is not None and name.parent.field("key") == name

    def is_in_scope(self, definition: CodeNode, holder: CodeNode) -> bool:
        # A method of an anonymous class is not one of what holds that class.
        return definition.kind in self.class_kinds or _type_around(definition) == holder

    def parameters(self, function: CodeNode) -> Iterator[DeclaredName]:
        listed = function.field("parameters")
        for each in [] if listed is None else [listed] if listed.kind == "identifier" else listed.parts:
            if each.kind == "spread_parameter":
                written = next(part for part in each.parts if part.kind != "modifiers")
                yield DeclaredName(each, each.parts[-1].field("name"), written)
            elif each.kind != "receiver_parameter":
                yield DeclaredName(each, each.field("name") or each, each.field("type"))

    def returns(self, function: CodeNode) -> CodeNode | None:
        return function.field("type")

    def bases(self, definition: CodeNode) -> Iterator[CodeNode]:
        for clause in definition.children:
            if clause.kind in ("superclass", "super_interfaces", "extends_interfaces"):
                yield from (clause.child("type_list") or clause).parts

    def fields(self, definition: CodeNode) -> Iterator[DeclaredName]:
        yield from self.parameters(definition)
        body = definition.field("body") or definition
        rest = body.child("enum_body_declarations")
        for member in (*body.parts, *(rest.parts if rest else ())):
            if member.kind == "enum_constant":
                yield DeclaredName(member, member.field("name"))
            for each in member.fields("declarator"):
                yield DeclaredName(member, each.field("name"), member.field("type"), each.field("value"))

    def decorators(self, node: CodeNode) -> Iterable[CodeNode]:
        modifiers = node.child("modifiers")
        listed = (*(modifiers.parts if modifiers else ()), *node.parts)
        return [each for each in listed if each.kind in _ANNOTATIONS]

    def is_public(self, definition: CodeNode) -> bool:
        modifiers = definition.child("modifiers")
        words = {each.kind for each in modifiers.children} if modifiers else set()
        around = _type_around(definition)
        if around.kind in _INTERFACES:
            return "private" not in words
        return "public" in words and around.kind in (*self.class_kinds, "program")

    def tests(self, root: CodeNode, path: str) -> Iterator[FoundTest]:
        for method in filter(self._is_test, root.find(["method_declaration"])):
            around = (method, *(each for each in method.ancestors() if each.kind in self.class_kinds))
            statements = (method.field("body") or method).parts
            is_skipped = any(self._is_marked(each, _SKIPS) for each in around)
            is_skipped |= any(re.match(_SKIP_CALL, each.text) for each in statements)
            is_collected = not any(each.child("private") for each in method.children[:1])
            names = [*self.owners(method), method.text_of("name")]
            yield FoundTest(method, names, is_skipped, is_collected=is_collected)

    def _is_test(self, method: CodeNode) -> bool:
        if self._is_marked(method, _TEST):
            return True
        is_named_so = method.text_of("name").startswith("test") and self.is_public(method)
        return is_named_so and _type_around(method).text_of("superclass").endswith("TestCase")

    def _is_marked(self, node: CodeNode, pattern: str) -> bool:
        return any(re.match(pattern, each.text, re.DOTALL) for each in self.decorators(node))

    def assertions(self, test: CodeNode, called: Callable[[CodeNode], str]) -> Iterable[CodeNode]:
        expected = [each for each in self.decorators(test) if re.search(r"\bexpected(Exceptions)?\s*=", each.text)]
        found = test.find(["assert_statement", "method_invocation"])
        return expected + [
            each for each in found if each.kind == "assert_statement" or re.fullmatch(_ASSERTING, each.text_of("name"))
        ]

    def holds_tests(self, node: CodeNode) -> bool:
        return node.kind == "method_declaration" and self._is_test(node)


def _type_around(member: CodeNode) -> CodeNode:
    """The class, the `new` or the constant whose body holds a member, or else the block or the file."""
    return next((each for each in member.ancestors() if not each.kind.endswith(("_body", "_declarations"))), member)
