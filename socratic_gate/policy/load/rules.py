"""A rule's `when`, `for`, `require` and `edit`, compiled."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import cast

from socratic_gate.errors import DidYouMean, TextError
from socratic_gate.language.terms import Call, Constant, Member, Name, Term, write_term
from socratic_gate.language.trees import Leaf, Loop
from socratic_gate.logic.tree import Condition, Connective, TreeNode
from socratic_gate.policy.load.conditions import Conditions
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.load.keys import EDIT_FORMS
from socratic_gate.policy.model import EditKind, RuleEdit
from socratic_gate.reads import file_facts
from socratic_gate.structs import Struct, replace
from socratic_gate.syntax.shapes import KeyValues, each_of, mistake, span_of


class RuleTrees(Struct):
    when: TreeNode | None
    require: TreeNode
    advise_when: TreeNode | None
    # How many loops of `for` stand around the requirement, and whether a `when` stands inside them.
    loops: int
    has_inner_when: bool


def rule_trees(written: KeyValues, file: PolicyFile, conditions: Conditions) -> RuleTrees:
    """A rule with `for` becomes one tree for all its items, so that whatever reasons about rules can take it whole."""
    conditions.declare(written.get("let"), written.get("for"))
    given = [key for key in ("when", "require", "forbid", "advise_when") if key in written]
    trees = dict(each_of(given, lambda key: (key, conditions.tree(written[key]))))
    require: TreeNode = trees.get("require", Condition())
    if "forbid" in trees:
        place, span = file.at(written.node, "forbid"), span_of(written["forbid"])
        require = Connective("not", [trees["forbid"]], text="forbid", at=place, span=span)
    when: TreeNode | None = trees.get("when")
    names = {loop.variable for loop in conditions.loops}
    has_inner_when = when is not None and _mentions(when, names)
    if when and has_inner_when:
        require = Connective("implies", [when, require], text="when", at=when.at)
        when = _regardless(when, names, True)
    if "paths" in written:
        in_paths = _in_paths(written, file)
        when = Connective("and", [in_paths, when], text="all", at=in_paths.at) if when else in_paths
    require = within_loops(conditions.loops, require)
    return RuleTrees(when, require, trees.get("advise_when"), len(conditions.loops), has_inner_when)


def rule_edit(written: KeyValues, conditions: Conditions) -> RuleEdit:
    """`written` holds the keys under `edit`."""
    form = next((form for form in EDIT_FORMS if set(form) == written.keys()), None)
    if form is None:
        raise mistake(written.node, "an `edit` is `set` and `to`, `replace` and `with`, `prepend`, or `append`")

    def expression(key: str) -> Term:
        try:
            return conditions.part_of_edit(written.at(key))
        except TextError as problem:
            if key == form[-1] and not isinstance(problem.hint, DidYouMean):
                problem.hint = f"it is an expression, so text needs quotes of its own: {key}: '\"some text\"'"
            raise

    *place, value = each_of(form, expression)
    if place and isinstance(place[0], Constant):
        example = "file.data.version" if form[0] == "set" else 'find_all(file.text, "colour")'
        raise mistake(written.at(form[0]), f"`{form[0]}` needs a place in the file", f"write one such as {example}")
    return RuleEdit(cast("EditKind", form[0]), value, *place)


def within_loops(loops: Sequence[Loop], body: TreeNode) -> TreeNode:
    for loop in reversed(loops):
        body = replace(loop, children=[body])
    return body


def _in_paths(written: KeyValues, file: PolicyFile) -> Leaf:
    term = Call("glob", [Member(Name("file"), "path"), *map(Constant, written["paths"])], {})
    at, span = file.at(written.node, "paths"), span_of(written.at("paths"))
    return Leaf(term=term, reads=file_facts("path"), text=write_term(term), at=at, span=span)


def _mentions(tree: TreeNode, names: Collection[str]) -> bool:
    return any(name in names for node in tree.walk() for name in node.variables)


def _regardless(tree: TreeNode, names: Collection[str], wanted: bool) -> TreeNode | None:
    """What must have the wanted truth for the tree to have it for any item; None if the items alone could decide."""
    if not _mentions(tree, names):
        return tree
    if not isinstance(tree, Connective) or tree.op not in ("and", "or", "not", "implies"):
        return None
    if tree.op == "implies":
        denied = Connective("not", tree.children[:1], text="not", at=tree.at)
        return _regardless(replace(tree, op="or", text="any", children=[denied, tree.children[1]]), names, wanted)
    parts = [_regardless(child, names, wanted != (tree.op == "not")) for child in tree.children]
    known = [part for part in parts if part]
    # A true `and` and a false `or` need each of their parts, so the parts that ignore the items can stand alone.
    needs_each = tree.op == ("and" if wanted else "or")
    return replace(tree, children=known) if known and (needs_each or len(known) == len(parts)) else None
