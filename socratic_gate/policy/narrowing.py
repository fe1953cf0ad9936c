"""What is left of a condition when some of its facts could be anything."""

from __future__ import annotations

from collections.abc import Callable

from socratic_gate.language.functions import presence_asked
from socratic_gate.language.terms import Name
from socratic_gate.language.trees import Leaf, Loop
from socratic_gate.logic.tree import Connective, TreeNode
from socratic_gate.reads import Reads
from socratic_gate.structs import replace

# The facts of `file` that are as true of a deleted file as of any other.
_NOT_CONTENT = frozenset(("path", "dir", "name", "stem", "type", "status", "old_path"))


def regardless(tree: TreeNode, is_open: Callable[[TreeNode], bool], wanted: bool) -> TreeNode | None:
    """What must have the wanted truth for the tree to have it; None if the open facts alone could decide."""
    if not any(map(is_open, tree.walk())):
        return tree
    if is_open(tree) or not isinstance(tree, Connective | Loop) or tree.op not in ("and", "or", "not", "implies"):
        return None
    denies_first = tree.op in ("not", "implies")
    parts = [regardless(child, is_open, wanted != (denies_first and n == 0)) for n, child in enumerate(tree.children)]
    known = [part for part in parts if part]
    if len(known) == len(parts):
        return replace(tree, children=known)
    # A true `and`, and a false `or` or `implies`, need each of their parts, so the known ones can stand alone.
    if not known or (tree.op == "and") != wanted:
        return None
    if tree.op == "implies":
        return parts[1] or Connective("not", known, text="not", at=tree.at)
    return replace(tree, children=known)


def compares_with_old(node: TreeNode) -> bool:
    """`has(old)` does not: it asks whether the file is new."""
    return node.reads.old_fields and not (isinstance(node, Leaf) and presence_asked(node.term) == Name("old"))


def reads_own_content(reads: Reads) -> bool:
    return reads.fields or not reads.file_facts <= _NOT_CONTENT or (reads.content and not reads.any_file)
