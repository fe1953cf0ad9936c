"""Whether a stricter rule still finds every fault that the laxer one did.

An untouched file, and any file under `existing: allow`, is blamed only for faults that it did not have before. A
stricter condition may have failed before in the very way that it fails now, and so excuse what the laxer one calls new.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator

from socratic_gate.language.trees import Loop
from socratic_gate.logic.tree import Connective, TreeNode
from socratic_gate.policy.checks import Unique
from socratic_gate.tools.proof.atoms import Variables, normalised
from socratic_gate.tools.proof.rules import RuleModel

# A node, and the truth that is wanted of it.
_WantedTruth = tuple[TreeNode, bool]


def keeps_faults(earlier: RuleModel, later: RuleModel, is_untouched: bool = False) -> bool:
    """For rules of which the later is at least as strict. It may add demands, but not reword those it had."""
    was, now = earlier.rule, later.rule
    if is_untouched and isinstance(was.requirement, Unique) and not any(each.paths for each in later.waivers):
        # Whichever document takes an id is a changed one, and is stopped itself.
        return True
    is_declared = was.is_declared and now.is_declared

    def counts(node: TreeNode | None) -> bool:
        # An untouched file's own content stays as it is, and a type's checks name each bad value whatever their limits.
        return node is not None and (_reads_others(node) or not (is_untouched or is_declared))

    if (counts(was.when) or counts(now.when)) and _when(earlier) != _when(later):
        return False
    owed = {_form(earlier, *each) for each in _demands(was.requirement, True) if counts(each[0])}
    kept = _leaves(now.when) if now.when and counts(now.when) else set()
    added: set[str] = set()
    demands = [(_form(later, node, wanted), node) for node, wanted in _demands(now.requirement, True)]
    for form, node in demands:
        if counts(node):
            (kept if form in owed else added).update(_leaves(node))
    # A fault is known by its leaf, so an added demand on the same leaf could have had that fault before.
    return owed <= {form for form, _ in demands} and kept.isdisjoint(added)


def keeps_triggers(earlier: RuleModel, later: RuleModel) -> bool:
    """A wider `when` may be true of an untouched file with no change at all, and then the rule is not run on it."""

    def form(model: RuleModel) -> Hashable:
        rule, lists, variables = model.rule, [], list[str]()
        while rule.loops and rule.has_inner_when and isinstance(loop := rule.requirement, Loop):
            lists.append(model.meanings.name(normalised(loop.term, tuple(variables)), loop.reads))
            variables.append(loop.variable)
            rule = rule.for_one_item
        return tuple(lists), model.rule.trigger and model.rails(model.rule.trigger, tuple(variables))

    return form(earlier) == form(later)


def _leaves(node: TreeNode) -> set[str]:
    return {part.text for part in node.walk() if not part.children}


def _reads_others(node: TreeNode) -> bool:
    reads = node.all_reads()
    return reads.other_files or bool(reads.target_files)


def _when(model: RuleModel) -> Hashable:
    return model.rule.when and _form(model, model.rule.when, True)


def _demands(node: TreeNode, wanted: bool) -> Iterator[_WantedTruth]:
    """The parts that must each have some truth, for the node to have the wanted one."""
    if isinstance(node, Connective) and node.op in ("not", "and" if wanted else "or"):
        for child in node.children:
            yield from _demands(child, wanted != (node.op == "not"))
    else:
        yield node, wanted


def _form(model: RuleModel, node: TreeNode, wanted: bool, variables: Variables = ()) -> Hashable:
    """Equal for two nodes only if they blame the same facts in the same cases. Logical equivalence is not enough."""
    if isinstance(node, Connective) and node.op == "not":
        return _form(model, node.children[0], not wanted, variables)
    true, false = model.rails(node, variables)
    meaning = (true, false) if wanted else (false, true)
    inner = (*variables, node.variable) if isinstance(node, Loop) else variables
    if node.children and node.op in ("and", "or"):
        return meaning, frozenset(Counter(_form(model, each, wanted, inner) for each in node.children).items())
    if node.children:
        return meaning, node.op, tuple(_form(model, each, True, inner) for each in node.children)
    return meaning
