"""Adding a key to a mapping, or an item to a list, in the layout of its neighbours."""

from __future__ import annotations

import re
from collections.abc import Sequence

from socratic_gate.syntax.editing.scalars import TYPED, quote_of, written, written_key
from socratic_gate.syntax.editing.splices import Splice, line_end, line_start
from socratic_gate.syntax.nodes import Node

_SEPARATORS = {"yaml": ": ", "json": ": ", "headers": ": ", "toml": " = ", "ini": " = ", "vsm": " "}
_SEPARATORS |= {"dotenv": "=", "properties": "=", "hcl": " = "}
# What may follow a name in the prose, up to its value: a colon or a table's bar, among marks of emphasis.
_IN_PROSE = re.compile(r"[*_`]*[ \t]*[:|](?:[*_`]+(?=\s))?[ \t]*").match


def _end_of_value(key: Node, value: Node) -> int:
    """The end of the line on which an entry's value ends."""
    text = key.source.text
    # The node of an alias lies at its anchor, further up.
    end = line_end(text, key.start + len(text[key.start : max(key.end, value.end)].rstrip()))
    last = value
    while last.value and not isinstance(last.value, str):
        last = [*last.value.values()][-1] if isinstance(last.value, dict) else last.value[-1]
    if last.style == "block" and last.start > key.start:
        # The blank lines after a `|+` block are a part of its text.
        for _ in range(len(last.text) - len(last.text.rstrip("\n")) - 1):
            end = line_end(text, end + 1)
    return end


def end_of_entry(key: Node, value: Node) -> int:
    """The end of the last line of a mapping's entry, with the deeper lines that continue it."""
    text, end = key.source.text, _end_of_value(key, value)
    indent = len(re.split(r"\S", text[line_start(text, key.start) : key.end], maxsplit=1)[0])
    deeper = re.compile(rf"(?:\n[ \t]{{{indent + 1},}}\S.*)*").match(text, end)
    return deeper.end() if deeper else end


def _is_bracketed(node: Node, syntax: str) -> bool:
    if syntax not in TYPED or node.source.text[node.end - 1 : node.end] not in ("}", "]"):
        return False
    opening = re.compile(r"(?:[&!]\S*\s+)*[{\[]" if isinstance(node.value, list) else r"(?:[&!]\S*\s+)*\{")
    # A TOML array of tables starts with a bracket too, but holds no scalar.
    return opening.match(node.source.text, node.start) is not None


def adding_key(mapping: Node, name: str, value: str, syntax: str, after: str | None = None) -> Splice | None:
    """`value` is already as it will be written. The key goes after the one named, or else last."""
    assert isinstance(mapping.value, dict)
    text, members = mapping.source.text, mapping.value
    # Keys that a merge brings lie elsewhere, and in TOML a key after a table would belong to it.
    keys = [key for key in mapping.key_nodes.values() if key.start >= mapping.start]
    is_bracketed = _is_bracketed(mapping, syntax)
    if syntax == "toml" and not is_bracketed:
        keys = [key for key in keys if text[key.end : line_end(text, key.end)].lstrip().startswith("=")]
    last = mapping.key_nodes[after] if after else max(keys, key=lambda key: key.start, default=None)
    key = written_key(name, syntax, quote_of(last) if last else "")
    if key is None or (syntax not in _SEPARATORS and (syntax != "inline" or last is None)):
        return None
    separator, claim = _SEPARATORS.get(syntax, ""), f"{mapping.start} {name}"
    if last and re.fullmatch(r" ?[:=] *", between := text[last.end : members[last.text].start]):
        separator = between.rstrip(" ")
        if between.endswith(" ") or syntax == "yaml":
            separator += " "
    if is_bracketed:
        neighbour = (last, members[last.text]) if last else None
        return _within_brackets(mapping, neighbour, f"{key}{separator}{value}", claim)
    if last is None:
        opening = text[line_start(text, mapping.start) : line_end(text, mapping.start)]
        if syntax in ("toml", "ini") and mapping.start and opening.startswith("["):
            end = line_end(text, mapping.start)
            return Splice(end, end, f"\n{key}{separator}{value}", claim)
        return None
    lead, tail = text[line_start(text, last.start) : last.start], ""
    end = end_of_entry(last, members[last.text])
    if syntax == "yaml":
        # In an item of a list, the lines that are deeper than the dash hold the key's neighbours.
        lead, end = " " * len(lead), _end_of_value(last, members[last.text])
    elif syntax == "inline":
        found = _IN_PROSE(text, last.end)
        if found is None or re.search(r"[^\W\d_]", lead):
            return None
        separator, tail = found[0], " |" if "|" in found[0] and text[:end].rstrip().endswith("|") else ""
    return Splice(end, end, f"\n{lead}{key}{separator}{value}{tail}", claim)


def _within_brackets(holder: Node, last: tuple[Node, Node] | None, entry: str, claim: str) -> Splice | None:
    """`last` holds the first and the last node of the entry to follow."""
    text = holder.source.text
    if last is None:
        return Splice(holder.end - 1, holder.end - 1, entry, f"{holder.start}")
    if not holder.start < last[0].start <= last[1].start:
        return None
    lead = text[line_start(text, last[0].start) : last[0].start]
    return Splice(last[1].end, last[1].end, f", {entry}" if lead.strip() else f",\n{lead}{entry}", claim)


def adding_item(node: Node, item: str, syntax: str) -> Splice | None:
    """To a list, or to text that stands for one."""
    text, items = node.source.text, node.value
    if isinstance(items, dict):
        return None
    if isinstance(items, str):
        if syntax in ("json", "toml") and not quote_of(node):
            return Splice(node.start, node.end, f"[{node.written}, {written(item, syntax)}]")
        # In the prose, the text may end inside a link.
        end = node.end if syntax == "inline" else node.trace.end
        return Splice(end, end, f", {item}")
    last = items[-1] if items else None
    entry = written(item, syntax, quote_of(last) if last else "")
    if entry is None:
        return None
    if _is_bracketed(node, syntax):
        return _within_brackets(node, (last, last) if last else None, entry, "")
    if last is None or last.start < node.start:
        return None
    end = line_end(text, last.end)
    return Splice(end, end, f"\n{text[line_start(text, last.start) : last.start]}{entry}")


def is_aliased(root: Node, steps: Sequence[str | int]) -> bool:
    """Whether the way to a value leads through a YAML alias or merge. Their nodes lie at the anchor, further up."""
    holder = root
    for step in steps:
        members = holder.value
        if isinstance(members, dict):
            node, key = members[str(step)], holder.key_nodes[str(step)]
            if key.start < holder.start or node.start < key.end:
                return True
        elif isinstance(members, list):
            node = members[int(step)]
            is_repeat = node.source.text.startswith("&", node.start) and node in members[: int(step)]
            if is_repeat or node.start < holder.start:
                return True
        holder = node
    return False
