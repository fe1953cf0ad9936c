"""Rust, with the tests that Cargo runs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from socratic_gate.evidence.code.languages import CallParts, DeclaredName, FoundTest, ImportedName, Language, names_in
from socratic_gate.syntax.code.tree import CodeNode

_PATHS = ("scoped_identifier", "scoped_type_identifier")
_NAMES = ("identifier", "type_identifier", "self", "super", "crate", "metavariable")
_ASSIGNMENTS = {"let_declaration": ("pattern", "value"), "assignment_expression": ("left", "right")}
# What stands around a name, and the field that holds the name.
_WRAPPERS = {"generic_function": "function", "generic_type": "type", "reference_type": "type", "pointer_type": "type"}
_WRAPPERS |= {"dynamic_type": "trait"}
# `use std::env` imports a module, and leaves the macro of that name as it is.
_STANDARD_MACROS = r"(debug_)?assert(_eq|_ne)?|e?print(ln)?|write(ln)?|include(_str|_bytes)?|format(_args)?|cfg|column"
_STANDARD_MACROS += r"|concat|dbg|env|file|line|matches|panic|stringify|todo|unimplemented|unreachable|vec"
_TEST = r"(\w+::)*(\w+_)?(test|rstest|test_case|quickcheck)\b(?!::)"
_ONLY_IN_TESTS = r"cfg\((test|all\(([^()]*,|\w+\([^()]*\),)*test(,.*)?\))\)"
_SKIPS = r"ignore\b|cfg\((any\(\)|false)\)"
_ASSERTING = r"(.*\.)?((\w+_)?assert\w*!?|panic!|unreachable!|(unwrap|expect)_err)"


class Rust(Language):
    function_kinds = ("function_item", "function_signature_item", "closure_expression")
    class_kinds = ("struct_item", "enum_item", "union_item", "trait_item")
    call_kinds = ("call_expression", "macro_invocation")
    name_kinds = (*_PATHS, "identifier", "type_identifier", "field_expression", "macro_invocation")
    assignments = _ASSIGNMENTS | {"compound_assignment_expr": ("left", "right")}
    return_kinds = ("return_expression",)
    string_kinds = ("string_literal", "raw_string_literal")
    comment_kinds = ("line_comment", "block_comment")
    leading_kinds = ("attribute_item",)
    scope_kinds = ("block", "mod_item")
    doc_mark = r"///(?!/)|/\*\*(?![*/])"
    test_files = r"(^|/)tests(/|\.rs$)|_tests?\.rs$"
    test_sign = r"#!?\[.*(test|quickcheck)"
    skip_marks = r"(?:@|#\[)(?:ignore\b|cfg_attr\(.*\bignore\b|cfg\((?!test\)))|if .*env::var.*\{\s*return\b"

    def imports(self, root: CodeNode) -> Iterator[ImportedName]:
        for statement in root.find(["use_declaration", "extern_crate_declaration"]):
            if statement.kind == "extern_crate_declaration":
                yield ImportedName(statement, statement.text_of("name"), "", statement.text_of("alias"))
            waiting = [(each, list[str]()) for each in statement.fields("argument")]
            while waiting:
                tree, above = waiting.pop()
                if tree.kind == "use_list":
                    waiting += [(each, above) for each in reversed(tree.parts)]
                elif tree.kind == "scoped_use_list":
                    waiting += [(each, above + _segments(tree.text_of("path"))) for each in tree.fields("list")]
                else:
                    *path, name = above + _segments(tree.text_of("path") if tree.field("alias") else tree.text)
                    module, name = ("::".join(path), "" if name == "self" else name) if path else (name, "")
                    yield ImportedName(statement, module, name, tree.text_of("alias"))

    def bound_by(self, imported: ImportedName) -> dict[str, str]:
        path = [*imported.module.split("::"), *filter(None, [imported.name])]
        if imported.name == "*":
            # These bring in traits, variants or the file's own names, far more often than a function of theirs.
            is_vague = path[-2] in ("prelude", "super", "self") or path[-2][:1].isupper()
            return {} if is_vague else {"*": ".".join(path[:-1])}
        name, meaning = imported.alias or path[-1], ".".join(path)
        return {name: meaning} | ({} if re.fullmatch(_STANDARD_MACROS, name) else {f"{name}!": f"{meaning}!"})

    def is_built_in(self, name: str, use: CodeNode) -> bool:
        return name in ("Some", "Ok", "Err", "Self", "drop") or name.endswith("!") or use.kind == "attribute"

    def call(self, node: CodeNode) -> CallParts:
        if tokens := node.child("token_tree"):
            *path, name = _segments(node.text_of("macro"))
            is_standard = path in (["std"], ["core"], ["alloc"])
            return CallParts([*([] if is_standard else path), f"{name}!"], tokens.parts)
        given = [each for each in node.parts_of("arguments") if each.kind != "attribute_item"]
        return self.dotted(node.field("function") or node)._replace(arguments=given)

    def dotted(self, node: CodeNode) -> CallParts:
        if node.kind == "attribute":
            return _attribute(node)
        called = _unwrapped(node)
        if called and called.kind == "field_expression":
            names = names_in(called, {"field_expression": ("value", "field")}, _NAMES)
            # A variable may share a module's name, as `path` often does.
            return CallParts(names, is_on_variable=names[0].islower())
        names = []
        while called and called.kind in _PATHS:
            names.append(called.text_of("name"))
            called = _unwrapped(called.field("path"))
        if called and called.kind not in _NAMES:
            return CallParts(["", *names[:1]])
        return CallParts([*([called.text] if called else []), *names[::-1]])

    def is_in_scope(self, definition: CodeNode, holder: CodeNode) -> bool:
        return _container(definition).kind not in ("impl_item", "trait_item")

    def owners(self, definition: CodeNode) -> list[str]:
        kinds = ("impl_item", "mod_item", "function_item", *self.class_kinds)
        around = (each for each in definition.ancestors() if each.kind in kinds)
        return [each.text_of("name") or _type_name(each.field("type")) for each in around][::-1]

    def parameters(self, function: CodeNode) -> Iterator[DeclaredName]:
        for each in function.parts_of("parameters"):
            if each.kind not in ("attribute_item", "variadic_parameter"):
                name = each.child("self") or each.field("pattern") or each
                yield DeclaredName(each, name, each.field("type"))

    def bases(self, definition: CodeNode) -> Iterable[CodeNode]:
        """A trait's bounds, or the traits that the file implements for a type."""
        if bounds := definition.field("bounds"):
            return [each for each in bounds.parts if each.kind != "lifetime"]
        blocks = _items_named(definition.text_of("name"), definition)
        return [trait for each in blocks if each.kind == "impl_item" for trait in each.fields("trait")]

    def fields(self, definition: CodeNode) -> Iterator[DeclaredName]:
        if body := definition.field("body"):
            yield from (DeclaredName(each, None, each) for each in body.fields("type"))
            for each in body.parts:
                if each.kind in ("field_declaration", "enum_variant"):
                    yield DeclaredName(each, each.field("name"), each.field("type"))

    def decorators(self, node: CodeNode) -> Iterable[CodeNode]:
        # A field of a tuple is only its type, which comes after any `pub`.
        earlier = next(node.before(), node)
        first = earlier if earlier.kind == "visibility_modifier" else node
        return [each.parts[0] for each in self.preamble(first) if not each.is_comment]

    def doc(self, definition: CodeNode) -> str:
        values = (each.field("value") for each in self.decorators(definition) if re.match(r"doc\s*=", each.text))
        written = "\n".join((self.string_value(each) or each.text).strip() for each in values if each)
        return super().doc(definition) or written

    def is_public(self, definition: CodeNode) -> bool:
        container = _container(definition)
        if container.kind == "impl_item":
            # A type or a trait that another file declares is taken to be public.
            names = (_type_name(container.field(part)) for part in ("type", "trait"))
            declared = (each for name in names for each in _items_named(name, container))
            if not all(_is_pub(each) for each in declared if each.kind != "impl_item"):
                return False
        return container.kind == "trait_item" or container.field("trait") is not None or _is_pub(definition)

    def tests(self, root: CodeNode, path: str) -> Iterator[FoundTest]:
        for function in root.find(["function_item"], holding="fn"):
            if self._has_attribute(function, _TEST):
                around = (function, *(each for each in function.ancestors() if each.kind == "mod_item"))
                is_skipped = any(self._has_attribute(each, _SKIPS) for each in around)
                yield FoundTest(function, [*self.owners(function), function.text_of("name")], is_skipped)

    def _has_attribute(self, node: CodeNode, pattern: str) -> bool:
        def attributes() -> list[str]:
            inside = (node.field("body") or node).children if node.kind in ("mod_item", "source_file") else []
            inner = (each.parts[0] for each in inside if each.kind == "inner_attribute_item")
            return ["".join(each.text.split()) for each in (*self.decorators(node), *inner)]

        return any(re.match(pattern, each) for each in node.source.memo.once(("attributes", node), attributes))

    def assertions(self, test: CodeNode, called: Callable[[CodeNode], str]) -> Iterable[CodeNode]:
        expected = [each for each in self.decorators(test) if re.match(r"should_panic\b", each.text)]
        return expected + [each for each in test.find(self.call_kinds) if re.fullmatch(_ASSERTING, called(each))]

    def holds_tests(self, node: CodeNode) -> bool:
        if not node.kind.endswith(("_item", "_declaration", "_statement", "macro_invocation", "source_file")):
            return False
        return self._has_attribute(node, f"{_TEST}|{_ONLY_IN_TESTS}")


def _segments(path: str) -> list[str]:
    return re.findall(r"[\w#$]+|\*", re.sub(r"//.*|/\*(?s:.*?)\*/", "", path))


def _attribute(node: CodeNode) -> CallParts:
    """`#[a(b, c = d)]` is like a call, and `#[a = b]` has one argument."""
    names, tree = _segments(node.parts[0].text), node.field("arguments")
    if tree is None:
        return CallParts(names, node.fields("value"))
    arguments, keywords = [], []
    tokens = (each for each in tree.children[1:-1] if not each.is_comment)
    for item in (list(run) for is_comma, run in groupby(tokens, lambda each: each.kind == ",") if not is_comma):
        if len(item) > 2 and item[1].kind == "=":
            keywords.append((item[0].text, tree.as_expression(item[2:])[0]))
        else:
            arguments += tree.as_expression(item)
    return CallParts(names, arguments, keywords)


def _unwrapped(node: CodeNode | None) -> CodeNode | None:
    while node and (node.kind in _WRAPPERS or node.kind == "parenthesized_expression"):
        node = node.field(_WRAPPERS[node.kind]) if node.kind in _WRAPPERS else node.parts[0]
    return node


def _type_name(written: CodeNode | None) -> str:
    """The `B` of `&a::B<C>`."""
    bare = _unwrapped(written)
    return (bare.text_of("name") or bare.text) if bare else ""


def _container(item: CodeNode) -> CodeNode:
    """The `impl`, trait or module whose body holds an item."""
    body = item.parent or item
    return (body.parent or body) if body.kind == "declaration_list" else body


def _is_pub(item: CodeNode) -> bool:
    return any(each.text == "pub" for each in item.children if each.kind == "visibility_modifier")


def _items_named(name: str, beside: CodeNode) -> list[CodeNode]:
    """In the module of an item: the type or trait that has a name, and the `impl` blocks for it."""
    module = beside.parent or beside

    def index() -> dict[str, list[CodeNode]]:
        found: dict[str, list[CodeNode]] = {}
        for each in module.children:
            if each.kind in ("impl_item", *Rust.class_kinds):
                found.setdefault(each.text_of("name") or _type_name(each.field("type")), []).append(each)
        return found

    return beside.source.memo.once((_items_named, module), index).get(name, [])
