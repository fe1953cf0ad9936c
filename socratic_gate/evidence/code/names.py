"""The dotted names that a file uses, and which of them are the language's own."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from socratic_gate.evidence.code.reading import CodeFile
    from socratic_gate.syntax.code.tree import CodeNode

# In any language: the kinds of node whose `name` is used and not declared, and those that list parameters.
_USES_ITS_NAME = r"jsx_(opening|self).*|(marker_)?annotation|struct_expression|generic_type|export_specifier"
_DECLARES = r".*parameters|typed_parameter|package_clause"
# What holds the builtins, and how an import starts if it is of the repository's own code.
_HOLDS_BUILTINS = "builtins|window|globalThis|global"
_OWN_MODULE = (".", "@/", "~", "#", "$")


def names_used(file: CodeFile) -> Iterator[CodeNode]:
    """Only the longest of each: `a.b.c`, and not the `a.b` in it."""
    language = file.outlined
    statements = {each.statement for each in file.imports}
    imported = {node for each in statements for node in each.find(language.name_kinds)}
    found = filter(None, map(_as_code, file.root.find(language.name_kinds)))
    names = dict.fromkeys(node for node in found if any(file.written(node).names))
    for node in names:
        holder = node.parent or node
        is_declared = holder.field("name") == node and not re.fullmatch(_USES_ITS_NAME, holder.kind)
        is_a_part = holder in names and node.kind not in language.call_kinds
        is_declared = is_declared or bool(re.fullmatch(_DECLARES, holder.kind))
        if not (is_a_part or is_declared or node in imported or language.is_key(node)):
            yield node


def _as_code(node: CodeNode) -> CodeNode | None:
    """A word in a Rust macro is found as a bare token, though it may be a part of some code there."""
    return node.from_root() if node.parent and node.parent.kind == "token_tree" else node


def spellings(file: CodeFile, use: CodeNode) -> list[str]:
    """What a ban may call it. A builtin's bare name is kept for the builtin, or what a package puts in its place."""
    name, written, builtins = file.called(use), file.written(use).names, file.language.builtins
    if (plain := re.sub(rf"^({_HOLDS_BUILTINS})\.", "", name)) != name and plain.partition(".")[0] in builtins:
        return [name, plain]
    if written[0] not in builtins:
        return [name]
    if file.is_imported(written[0]):
        return [name] if name.startswith(_OWN_MODULE) else list(dict.fromkeys([name, ".".join(written)]))
    hidden = file.memo.once(_hidden_builtins, lambda: _hidden_builtins(file))
    around = (hidden.get((written[0], each), ()) for each in (use, *use.ancestors()))
    return [f".{name}" if any(start <= use.start for starts in around for start in starts) else name]


def _hidden_builtins(file: CodeFile) -> dict[tuple[str, CodeNode], list[int]]:
    """For a builtin's name and a node: from where on the file has a meaning of its own for it there."""
    language = file.language
    found: dict[tuple[str, CodeNode], list[int]] = {}
    for node in file.root.find([*language.definition_kinds, *language.declarations]):
        target = node.field(language.declarations.get(node.kind, "name"))
        body, value = node.field("body"), node.field("right") or node.field("value")
        parameters = language.parameters(node) if node.kind in language.function_kinds else ()
        for word in (word for each in parameters for word in _bound(each.name) if word.text in language.builtins):
            found[word.text, word] = found[word.text, body or word] = [0]
        for word in (word for word in _bound(target) if word.text in language.builtins):
            # `declare const process` and `const {console} = window` still mean the builtin.
            is_same = value and re.match(rf"({_HOLDS_BUILTINS}|{word.text})\b", value.text)
            if is_same or node.nearest(["ambient_declaration"]):
                continue
            found[word.text, word] = [0]
            scope = next(each for each in node.ancestors() if each.is_block or each.field("body"))
            is_member = (scope.parent or scope).kind in language.class_kinds
            if body and node.kind in language.declarations:
                found[word.text, body] = [0]
            elif node.kind == "for_in_clause":
                found[word.text, scope.parts[0]] = [0]
            elif not is_member and (not body or language.is_in_scope(node, scope)):
                found.setdefault((word.text, scope), []).append(body.start if body else node.end)
    return found


def _bound(target: CodeNode | None) -> Iterator[CodeNode]:
    """The variables in what is declared, which may take a value apart."""
    if target and target.kind in ("identifier", "shorthand_property_identifier_pattern"):
        yield target
    elif target and re.search("pattern|_list$", target.kind):
        for each in target.fields("left") or target.fields("value") or target.parts:
            yield from _bound(each)
