"""What a rule requires, in one sentence."""

from __future__ import annotations

from socratic_gate.language.terms import Alias, Constant, Term
from socratic_gate.language.trees import Leaf, Loop
from socratic_gate.language.words.phrases import Words
from socratic_gate.logic.tree import TreeNode
from socratic_gate.policy.model import Rule, Template

_LONGEST = 240
# Stands for a part of a message that depends on the change.
_BLANK = "(...)"


def requirement_of(rule: Rule) -> str:
    """Empty if it cannot be said shortly. A pack's conditions are general, so its own words are the clearer."""
    if rule.is_declared:
        return ""
    words, demand = Words(None, as_code), rule.demand.value
    if len(whole := _clause(rule.tree, True, words)) <= _LONGEST and not (rule.pack and demand.message):
        return f"{whole[:1].upper()}{whole[1:]}."
    if not demand.message:
        part = _clause(rule.requirement, True, words)
        return f"Where it applies, {part}." if len(part) <= _LONGEST else ""
    failure, fix = f"It fails when {_filled(demand.message)}.", _filled(demand.fix)
    return f"{failure} To pass, {fix}." if fix and _BLANK not in fix and len(fix) <= _LONGEST else failure


def as_code(text: object) -> str:
    written = str(text).replace("\t", "\\t")
    return f"`` {written} ``" if "`" in written else f"`{written}`"


def _filled(template: Template) -> str:
    return " ".join("".join(map(_piece, template)).split()).removesuffix(".")


def _piece(piece: str | Term) -> str:
    while isinstance(piece, Alias):
        piece = piece.value
    if isinstance(piece, Constant):
        values = piece.value if isinstance(piece.value, list | tuple) else [piece.value]
        return ", ".join(map(str, values)) or _BLANK
    return piece if isinstance(piece, str) else _BLANK


def _clause(node: TreeNode, truth: bool, words: Words, is_inner: bool = False) -> str:
    parts = node.children
    if node.op == "not" and parts:
        return _clause(parts[0], not truth, words, is_inner)
    if isinstance(node, Loop):
        is_for_all = (node.op == "and") == truth
        items = f"{'each' if is_for_all else 'some'} `{node.variable}` in {words.noun(node.term, 'and')}"
        text = f"for {items}, {_clause(parts[0], truth, words)}"
    elif not parts:
        return words.clause(node.term if isinstance(node, Leaf) else None, truth, node.text)
    elif node.op in ("and", "or"):
        joint = " and " if (node.op == "and") == truth else " or "
        text = joint.join(_clause(part, truth, words, is_inner=len(parts) > 1) for part in parts)
    elif node.op == "implies" and truth:
        text = f"if {_clause(parts[0], True, words)}, then {_clause(parts[1], True, words)}"
    else:
        listed = "; ".join(_clause(part, True, words, is_inner=True) for part in parts)
        text = f"{'' if truth else 'not '}{node.text} of: {listed}"
    return f"({text})" if is_inner else text
