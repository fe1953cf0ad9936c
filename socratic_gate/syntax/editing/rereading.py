"""Reading an edited file again, to see that the values which no splice was meant for are as they were."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence

from socratic_gate.errors import TextError
from socratic_gate.syntax.editing.splices import Splice, in_order, spliced
from socratic_gate.syntax.nodes import Node


def keeps_other_values(read: Callable[[str], Sequence[Node]], text: str, splices: Sequence[Splice]) -> bool:
    """`read` gives a text's top-level values, or raises TextError. A text that cannot be read has none to keep."""
    splices = in_order(splices)
    try:
        before = read(text)
    except TextError:
        return True
    # A new line or a new key stands beside the values, and is meant for none of them.
    aimed = [each for each in splices if each.start < each.end or not (each.claim or "\n" in each.text)]

    def is_aimed_at(node: Node) -> bool:
        first = bisect_left(aimed, node.start, key=lambda each: each.end)
        return first < len(aimed) and aimed[first].start <= node.end

    try:
        after = read(spliced(text, splices))
    except TextError:
        return False
    return Counter(_values(before, is_aimed_at)) <= Counter(_values(after, lambda node: False))


def _values(roots: Sequence[Node], is_left_out: Callable[[Node], bool]) -> Iterator[Hashable]:
    """Each scalar, with the keys that lead to it. It has no index, as an edit may add or remove an item."""
    seen: set[int] = set()
    waiting: list[tuple[tuple[str, ...], Node, bool]] = [((), root, False) for root in reversed(roots)]
    while waiting:
        keys, node, is_renamed = waiting.pop()
        if isinstance(node.value, dict):
            renamed = {name for name, key in node.key_nodes.items() if is_left_out(key)}
            inner = [((*keys, name), each, is_renamed or name in renamed) for name, each in node.value.items()]
            waiting += reversed(inner)
        elif isinstance(node.value, list):
            waiting += [(keys, each, is_renamed) for each in reversed(node.value)]
        else:
            # An alias shares its anchor's node, and is another value all the same.
            if not is_renamed and (id(node) in seen or not is_left_out(node)):
                # With the same text, quoting and tag, it is the same to a reader of YAML 1.1 too.
                yield keys, node.value, node.style == "plain", node.kind, node.tag
            seen.add(id(node))
