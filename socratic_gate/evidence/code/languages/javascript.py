"""JavaScript and TypeScript."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import ClassVar

from socratic_gate.evidence.code.languages import CallParts, DeclaredName, FoundTest, ImportedName, Language
from socratic_gate.evidence.code.languages.javascript_tests import (
    FUNCTION_VALUES,
    STRINGS,
    TestCalls,
    arguments_in,
    assertions_in,
    key_of,
)
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.syntax.code.tree import CodeNode

_NAMES = ("identifier", "type_identifier", "shorthand_property_identifier", "this", "super", "import", "meta_property")
_FIELDS = ("field_definition", "public_field_definition", "property_signature", "enum_assignment")
# These leave the value inside them as it is. The grammar puts `await` and `!` inside the call in `await f<T>()`.
_WRAPPERS = ("parenthesized_expression", "non_null_expression", "as_expression", "satisfies_expression")
_WRAPPERS_AND_AWAIT = (*_WRAPPERS, "await_expression")
# What gives a value a name, and the fields that may hold that name.
_ASSIGNERS = ("variable_declarator", "assignment_expression")
_NAMERS = (*_ASSIGNERS, "pair", "field_definition", "public_field_definition")
_NAME_FIELDS = ("name", "left", "key", "property")
_ASSIGNMENTS = dict.fromkeys(("assignment_expression", "augmented_assignment_expression"), ("left", "right"))
_ASSIGNMENTS |= {"variable_declarator": ("name", "value")}
_DECLARATIONS = {"variable_declarator": "name", "for_in_statement": "left", "catch_clause": "parameter"}
_GLOBALS = """alert close confirm console crypto document escape eval event fetch history isFinite isNaN localStorage
location name navigator open parseFloat parseInt print process prompt screen sessionStorage setInterval setTimeout
status Buffer Date EventSource Function Math Promise WebSocket Worker XMLHttpRequest"""
_TAKEN_APART = ("shorthand_property_identifier_pattern", "pair_pattern")
# What stands between a definition and its statement.
_DECLARING = ("lexical_declaration", "variable_declaration", "expression_statement", "ambient_declaration")
_NAMESPACES = ("internal_module", "module")
_EXPORTS = r"(module\.)?exports(\.[\w$]+)?"
_TYPE_KIND = r"type_\w+|\w+_type|\w+_annotation|constraint"


class JavaScript(Language):
    function_kinds: ClassVar[Sequence[str]] = (
        *FUNCTION_VALUES,
        *("function_declaration", "generator_function_declaration", "method_definition"),
    )
    class_kinds: ClassVar[Sequence[str]] = ("class_declaration", "class")
    call_kinds = ("call_expression", "new_expression")
    name_kinds: ClassVar[Sequence[str]] = (
        *("identifier", "member_expression", "subscript_expression", "shorthand_property_identifier"),
        *_TAKEN_APART,
    )
    assignments = _ASSIGNMENTS
    declarations = _DECLARATIONS
    builtins = frozenset(_GLOBALS.split())
    string_kinds = STRINGS
    comment_kinds = ("comment",)
    leading_kinds = ("decorator",)
    test_files = r"(^|/)(tests?|spec|e2e|__tests__|__mocks__)/|[._-](test|spec)(-d)?\.\w+$|\.cy\.\w+$|(^|/)test\.\w+$"
    test_sign = r"import\.meta\.vitest"
    skip_marks = r"\.(?:skip|skipIf|runIf|fixme)\b|\bx(?:it|test|describe)\(|if \(.*process\.env.*\)[\s{]*return\b"
    skip_marks += r"|if \((?!import\.meta).*\)[\s{]*(?:it|test|describe)[.(]"

    def imports(self, root: CodeNode) -> Iterator[ImportedName]:
        for word in re.finditer(r"\b(import|export|require)\b", root.source.text):
            *_, around, node = root, *root.path_to(word.start())
            if node.kind == word[0] and around.kind == f"{word[0]}_statement":
                yield from self._declared_imports(around)
            elif node.kind.endswith("identifier") and node.text.startswith("import("):
                # In a type, where the grammar can read it only as a name.
                yield ImportedName(node, node.text[len("import(") : -1].strip()[1:-1], is_type_only=True)
            elif around.start == word.start() and (call := around.parent if around.kind == "import" else around):
                module = self._required(call)
                yield from () if module is None else _required_names(call, module)

    def _declared_imports(self, statement: CodeNode) -> Iterator[ImportedName]:
        source = (statement.child("import_require_clause") or statement).field("source")
        if source is None:
            return
        clause = statement.child("import_clause", "import_require_clause") or statement
        names: list[tuple[str, str, bool]] = []
        for each in clause.children:
            if each.kind == "identifier":
                names.append(("default" if clause.kind == "import_clause" else "", each.text, False))
            elif each.kind in ("*", "namespace_import", "namespace_export"):
                names.append(("*", key_of(each.children[-1]) if each.children else "", False))
            elif each.kind in ("named_imports", "export_clause"):
                names += [
                    (key_of(one.field("name")), key_of(one.field("alias")), bool(one.child("type")))
                    for one in each.parts
                ]
        are_types = bool(statement.child("type") or re.match(r"export type \*", statement.text))
        for name, alias, is_type in names or [("", "", False)]:
            yield ImportedName(statement, self.string_value(source) or "", name, alias, are_types or is_type)

    def _required(self, node: CodeNode) -> str | None:
        """The module of `require()` or `import()`, unless it is worked out at run time."""
        if node.kind != "call_expression" or not node.source.text.startswith(("require", "import"), node.start):
            return None
        given = arguments_in(node) if node.text_of("function") in ("require", "import") else []
        return self.string_value(given[0]) if given and not given[0].child("template_substitution") else None

    def bound_by(self, imported: ImportedName) -> dict[str, str]:
        statement, module, name, alias, _ = imported
        if statement.kind == "export_statement" or not (alias or name):
            return {}
        module = module.removeprefix("node:")
        return {alias or name: module if name in ("", "*", "default") else f"{module}.{name}"}

    def path_of(self, module: str, name: str, path: str, files: Snapshot) -> str:
        from socratic_gate.evidence.code.languages.javascript_paths import resolve

        return resolve(module, path, files)

    def call(self, node: CodeNode) -> CallParts:
        called = node.field("function") or node.field("constructor") or node
        return self.dotted(called)._replace(arguments=arguments_in(node))

    def dotted(self, node: CodeNode) -> CallParts:
        called, names = _unwrapped(node), []
        if node.kind == "nested_type_identifier":
            return CallParts("".join(node.text.split()).split("."))
        # `const {env} = process` uses `process.env`.
        while called.kind in _TAKEN_APART:
            names.append(key_of(called.field("key") or called))
            holder = _holder(called, ("object_pattern", "object_assignment_pattern"))
            called = _unwrapped(holder.field("value") or holder) if holder.kind == "variable_declarator" else holder
        while (member := _member(called)) and (owner := called.field("object")):
            names.append(member)
            called = _unwrapped(owner)
        if (module := self._required(called)) is not None:
            return CallParts([module.removeprefix("node:"), *names[::-1]], is_on_variable=True)
        is_plain = called.kind in _NAMES
        return CallParts([called.text, *names[::-1]] if is_plain else ["", *names[:1]])

    def name(self, definition: CodeNode) -> CodeNode | None:
        """The name by which other code knows it comes before its own."""
        if not definition.is_named:
            return None
        holder = _holder(definition)
        if holder.kind == "export_statement":
            return definition.field("name") or holder.child("default")
        given = _given_name(holder)
        if given and given.text == "module.exports":
            return definition.field("name") or given.field("property")
        name = (given.field("property") or given) if given else definition.field("name")
        return name.parts[0] if name and name.kind == "string" and len(name.parts) == 1 else name

    def is_in_scope(self, definition: CodeNode, holder: CodeNode) -> bool:
        return definition.kind.endswith("_declaration") or _holder(definition).kind == "variable_declarator"

    def owners(self, definition: CodeNode) -> list[str]:
        names: list[str] = []
        for each in (definition, *definition.ancestors()):
            if each.kind in (*self.definition_kinds, "object", *_NAMESPACES):
                given = _given_name(_holder(each))
                if each.kind == "object" and given and given.text == "module.exports":
                    continue
                owner = given.text_of("object").removesuffix(".prototype") if given else ""
                names += [key_of(self.name(each))] if each is not definition else []
                names += [] if re.fullmatch(r"this|module|(module\.)?exports", owner) else [owner]
        return list(filter(None, names))[::-1]

    def parameters(self, function: CodeNode) -> Iterator[DeclaredName]:
        listed = function.field("parameters")
        for each in listed.parts if listed else function.fields("parameter"):
            bare = each.field("pattern") or each.field("left") or each
            name = bare.parts[0] if bare.kind == "rest_pattern" else bare
            yield DeclaredName(each, name, _type(each.field("type")), each.field("value") or each.field("right"))

    def returns(self, function: CodeNode) -> CodeNode | None:
        return _type(function.field("return_type"))

    def bases(self, definition: CodeNode) -> Iterator[CodeNode]:
        heritage = definition.child("class_heritage", "extends_type_clause")
        for each in heritage.parts if heritage else ():
            listed = each.parts if each.kind.endswith("_clause") else [each]
            yield from (base for base in listed if base.kind != "type_arguments")

    def fields(self, definition: CodeNode) -> Iterator[DeclaredName]:
        for each in (definition.field("body") or definition).parts:
            if each.kind in _FIELDS:
                name = each.field("name") or each.field("property")
                yield DeclaredName(each, name, _type(each.field("type")), each.field("value"))
            elif each.kind in ("property_identifier", "string"):
                yield DeclaredName(each, each)
            elif each.text_of("name") == "constructor":
                marks = ("accessibility_modifier", "readonly", "override_modifier")
                yield from (one for one in self.parameters(each) if one.node.child(*marks))

    def decorators(self, node: CodeNode) -> Iterable[CodeNode]:
        holder = _holder(node)
        around = holder.children if holder.kind in (*_FIELDS, "export_statement") else self.preamble(node)
        return [each.parts[0] for each in (*around, *node.children) if each.kind == "decorator"]

    def doc(self, definition: CodeNode) -> str:
        """An overload that has none shares that of the signature before it."""
        statement, name = _statement(definition), definition.text_of("name")
        for earlier in statement.before():
            if found := super().doc(statement):
                return found
            if not earlier.is_comment:
                inner = earlier.field("declaration") or earlier
                if inner.kind in ("function_signature", "method_signature") and inner.text_of("name") == name:
                    statement = earlier
                elif earlier.kind != ";":
                    break
        return ""

    def is_public(self, definition: CodeNode) -> bool:
        statement, name = _statement(definition), self.name(definition)
        around = statement.parent
        if around is None:
            return False
        if around.kind in ("class_body", "interface_body", "object"):
            access = statement.child("accessibility_modifier")
            is_hidden = key_of(name).startswith("#") or (access is not None and access.text != "public")
            return not is_hidden and (around.kind != "object" or self.is_public(around))
        if around.parent and around.parent.kind in _NAMESPACES:
            namespace = around.parent
            is_ambient = namespace.nearest(["ambient_declaration"]) is not None
            is_shown = namespace.child("string") is not None or self.is_public(namespace)
            return is_shown and (is_ambient or statement.kind == "export_statement")
        given = _given_name(_holder(definition))
        if statement.kind == "export_statement" or (given and re.fullmatch(_EXPORTS, given.text)):
            return True
        # In `A.prototype.b = ...`, it is A that is exported.
        first = key_of(given or name).partition(".")[0]
        return around.parent is None and first in definition.source.memo.once(_exported, lambda: _exported(around))

    def tests(self, root: CodeNode, path: str) -> Iterator[FoundTest]:
        return self._test_reader(root).tests(is_test_file=bool(re.search(self.test_files, path)))

    def assertions(self, test: CodeNode, called: Callable[[CodeNode], str]) -> Iterable[CodeNode]:
        return assertions_in(test, called)

    def holds_tests(self, node: CodeNode) -> bool:
        if node.kind == "if_statement":
            return node.text_of("condition") == "(import.meta.vitest)"
        return node.kind == "call_expression" and bool(self._test_reader(node).name_of(node, is_test_file=False))

    def _test_reader(self, node: CodeNode) -> TestCalls:
        return node.source.memo.once(TestCalls, lambda: TestCalls(self, node.source.root))


class TypeScript(JavaScript):
    name_kinds = (*JavaScript.name_kinds, "type_identifier", "nested_type_identifier")
    function_kinds = (*JavaScript.function_kinds, "function_signature", "method_signature", "abstract_method_signature")
    class_kinds = (*JavaScript.class_kinds, "abstract_class_declaration", "interface_declaration", "enum_declaration")


def _type(annotation: CodeNode | None) -> CodeNode | None:
    return annotation.parts[0] if annotation else None


def _member(node: CodeNode) -> str:
    """The `b` of `a.b` or `a["b"]`."""
    index = node.field("index") if node.kind == "subscript_expression" else None
    return key_of(index) if index and index.kind == "string" else node.text_of("property")


def _unwrapped(node: CodeNode) -> CodeNode:
    while node.kind in (*_WRAPPERS_AND_AWAIT, "unary_expression", "sequence_expression"):
        # A compiler writes `(0, a.b)()` to call without a receiver.
        node = node.parts[-1 if node.kind == "sequence_expression" else 0]
    return node


def _holder(value: CodeNode, wrappers: tuple[str, ...] = _WRAPPERS) -> CodeNode:
    """What is around a value, past any brackets and casts."""
    return next((each for each in value.ancestors() if each.kind not in wrappers), value)


def _given_name(holder: CodeNode) -> CodeNode | None:
    name = next(filter(None, map(holder.field, _NAME_FIELDS)), None) if holder.kind in _NAMERS else None
    return name if name and not name.kind.endswith(("_pattern", "subscript_expression")) else None


def _statement(definition: CodeNode) -> CodeNode:
    """All that declares it: a statement, or a member of a class or an object."""
    for each in definition.ancestors():
        if each.kind not in (*_WRAPPERS, *_NAMERS, *_DECLARING, "export_statement"):
            break
        definition = each
    return definition


def _exported(root: CodeNode) -> set[str]:
    """The names that a file exports apart from where it declares them."""
    values: list[CodeNode] = []
    for each in root.find(["export_statement", "assignment_expression"]):
        if each.kind == "export_statement":
            values += each.parts if not each.field("source") else []
        elif re.fullmatch(_EXPORTS, each.text_of("left")):
            values += each.fields("right")
            # As in `var app = module.exports = {}`.
            values += filter(None, [_given_name(_holder(each, ("assignment_expression",)))])
    names = set()
    while values:
        value = _unwrapped(values.pop())
        if value.kind in ("identifier", "shorthand_property_identifier"):
            names.add(value.text)
        elif value.kind in ("export_clause", "object"):
            values += value.parts
        elif value.kind in ("export_specifier", "pair", "assignment_expression"):
            values += value.fields("name") or value.fields("value") or value.fields("right")
    return names


def _required_names(call: CodeNode, module: str) -> Iterator[ImportedName]:
    holder, name = _holder(call, _WRAPPERS_AND_AWAIT), ""
    outer = _holder(call, ("member_expression",))
    is_type_only = bool(re.fullmatch(_TYPE_KIND, outer.kind)) and outer.kind != "type_assertion"
    is_promise = call.text_of("function") == "import" and _holder(call).kind != "await_expression"
    if is_promise and not is_type_only:
        holder = call
    if holder.kind == "member_expression":
        holder, name = _holder(holder), holder.text_of("property")
    target = holder.field("name") or holder.field("left") if holder.kind in _ASSIGNERS else None
    if target and target.kind == "object_pattern" and target.parts and not name:
        for each in target.parts:
            name = "" if each.kind == "rest_pattern" else key_of(each.field("key") or each.field("left") or each)
            value = each.field("value") or (each.parts[0] if not name else each)
            value = value.field("left") or value
            yield ImportedName(call, module, name, value.text if value.kind == "identifier" else "")
    else:
        alias = target.text if target and target.kind == "identifier" else ""
        yield ImportedName(call, module, name, "" if alias == name else alias, is_type_only)
