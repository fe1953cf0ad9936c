"""HCL, as Terraform writes it: a mapping of attributes, and of a list of blocks for each type."""

from __future__ import annotations

import re

from socratic_gate.syntax.code.parsing import first_error, where_stuck
from socratic_gate.syntax.code.tree import CodeNode, CodeSource
from socratic_gate.syntax.config.building import OpenMapping, mistake, quoted
from socratic_gate.syntax.decoding import require_unicode
from socratic_gate.syntax.nodes import MAX_DEPTH, Block, Node, substituted, values_too_deep

# The grammar's layers around a value, which say nothing if they hold only that.
_WRAPPERS = ("expression", "literal_value", "collection_value", "template_expr", "operation")
_LITERALS = ("numeric_lit", "bool_lit", "null_lit")
_DOUBLED = r"\$(?=\$\{)|%(?=%\{)"
_ESCAPE = re.compile(rf"\\(?:u[0-9a-fA-F]{{4}}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{{4}}|.)|{_DOUBLED}")
_LETTERS = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}


def read(text: str) -> Node:
    require_unicode(text)
    root = CodeSource(text, "hcl").root
    if error := first_error(root.raw):
        at = min(where_stuck(error).range().start.index, len(text.rstrip()))
        raise mistake("there is a syntax error, or something is not closed", root.source, at)
    if root.child("object"):
        raise mistake("expected an attribute or a block", root.source, root.parts[0].start)
    return _block(root, [], 0)


def _block(block: CodeNode, labels: list[Node], depth: int) -> Block:
    if depth > MAX_DEPTH:
        raise values_too_deep(*block.source.place(block.start))
    members, body = OpenMapping(block.source), block.child("body")
    lists: dict[str, list[Node]] = {}
    for item in body.parts if body else ():
        name, *rest = item.parts
        if item.kind == "attribute":
            members.put(_name(name), _value(rest[0], depth + 1))
            continue
        if name.text not in lists:
            members.put(_name(name), Node.read(lists.setdefault(name.text, []), item.source, item.start, item.end))
        own_labels = [_name(each) for each in rest if each.kind in ("identifier", "string_lit")]
        lists[name.text].append(_block(item, own_labels, depth + 1))
        members.entries[name.text].end = item.end
    made = Block.read(members.entries, block.source, block.start, block.end)
    made.key_nodes, made.repeats, made.labels = members.node.key_nodes, members.node.repeats, labels
    return made


def _name(node: CodeNode) -> Node:
    return _string(node) if node.kind == "string_lit" else Node.bare(node.source, node.start, node.end)


def _value(whole: CodeNode, depth: int) -> Node:
    node, source = whole, whole.source
    if depth > MAX_DEPTH:
        raise values_too_deep(*source.place(node.start))
    while node.kind in _WRAPPERS and len(node.parts) == 1:
        node = node.parts[0]
    if node.kind in _LITERALS or (node.kind == "unary_operation" and re.fullmatch(r"-[0-9]+(\.[0-9]+)?", node.text)):
        return Node.read(node.text, source, node.start, node.end, "literal")
    if node.kind == "string_lit":
        return _string(node)
    if node.kind == "heredoc_template" and not node.child("template_interpolation", "template_directive"):
        return _heredoc(node)
    if node.kind == "tuple":
        return Node.read([_value(each, depth + 1) for each in node.parts[1:-1]], source, node.start, node.end)
    if node.kind == "object":
        pairs = [(_key(each.parts[0], depth + 1), each.parts[1]) for each in node.parts[1:-1]]
        # A key that is worked out may be any key, so nothing is known of the object.
        if all(key.kind != "expression" and isinstance(key.value, str) for key, _ in pairs):
            mapping = OpenMapping(source, node.start, node.end)
            for key, value in pairs:
                mapping.put(key, _value(value, depth + 1))
            return mapping.node
    return Node.read(whole.text, source, whole.start, whole.end, "expression")


def _key(node: CodeNode, depth: int) -> Node:
    return _name(node) if [each.kind for each in node.children] == ["variable_expr"] else _value(node, depth)


def _string(node: CodeNode) -> Node:
    if "\n" in node.text:
        raise mistake("this text is not closed on its line", node.source, node.start, "close it, or use a heredoc")
    inner = Node.bare(node.source, node.start + 1, node.end - 1)
    return quoted(substituted(inner, _ESCAPE, _unescaped), node.start, node.end)


def _unescaped(found: re.Match[str]) -> str:
    escape = found[0][1:]
    return chr(int(escape[1:], 16)) if len(escape) > 1 else _LETTERS.get(escape, escape)


def _heredoc(node: CodeNode) -> Node:
    """The grammar leaves white space out of its parts, so the text is taken from between the first and last lines."""
    text = node.text
    if "\n" not in text or text.rpartition("\n")[2].strip() != node.parts[-1].text:
        raise mistake("a heredoc must end on a line of its own", node.source, node.parts[-1].start)
    inner = Node.bare(node.source, node.start + text.find("\n") + 1, node.start + text.rfind("\n") + 1)
    indents = re.findall(r"(?m)^[ \t]*+(?=\S)", inner.text) if text.startswith("<<-") else []
    dropped = re.compile(rf"(?m){_DOUBLED}|^[ \t]{{{min(map(len, indents), default=0)}}}(?=[ \t]*+\S)")
    return quoted(substituted(inner, dropped, lambda found: ""), node.start, node.end)
