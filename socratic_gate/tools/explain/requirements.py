"""What a rule requires, in one sentence."""

from __future__ import annotations

from socratic_gate.language.terms import Alias, Constant, Variable, constant_texts, write_term
from socratic_gate.language.trees import Leaf, Loop, terms_in
from socratic_gate.language.words.phrases import Words
from socratic_gate.logic.tree import TreeNode
from socratic_gate.policy.model import Rule, Template

_LONGEST = 240


def requirement_of(rule: Rule, with_paths: bool = True) -> str:
    """Empty if it cannot be said shortly. A pack's conditions are general, so its own words are the clearer."""
    if rule.is_declared:
        return ""
    words, when = Words(None, as_code), rule.when
    if when and rule.paths and not with_paths:
        when = when.children[1] if when.children else None
    part = _clause(rule.requirement, True, words)
    whole = f"if {_clause(when, True, words)}, then {part}" if when else part
    message = in_words(rule.demand.value.message, rule)
    failure = message and f"it fails when {message}"
    ways = [whole, failure, f"where it applies, {part}"]
    if rule.pack:
        has_inner_names = any(isinstance(term, Alias | Variable) for term in terms_in(rule.requirement))
        ways = [failure] if has_inner_names else ways[1:]
    return next((as_sentence(way) for way in ways if way and len(way) <= _LONGEST), "")


def as_sentence(text: str) -> str:
    text = " ".join(text.split())
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".") if text else ""


def as_code(text: object) -> str:
    written = str(text).replace("\t", "\\t")
    return f"`` {written} ``" if "`" in written else f"`{written}`"


def in_words(template: Template, rule: Rule) -> str:
    """A message or a fix, with no change to fill it in. Empty if it would show the inner names of a pack."""
    pieces = []
    for piece in template:
        while isinstance(piece, Alias):
            piece = piece.value
        if isinstance(piece, str):
            pieces.append(piece)
        elif isinstance(piece, Constant) and (texts := constant_texts([piece])):
            pieces.append(", ".join(texts))
        elif rule.pack:
            return ""
        else:
            pieces.append(f"<{write_term(piece)}>")
    return " ".join("".join(pieces).split())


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
