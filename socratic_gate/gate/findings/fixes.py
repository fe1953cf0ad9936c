"""The fixes of a finding: the changes that would pass its rule, in the user's terms."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import islice, product

from socratic_gate.evidence.code.nodes import Code
from socratic_gate.evidence.plain import quote, to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.gate.findings.steps import (
    MOST_VALUES,
    Step,
    StepsByLeaf,
    among_constants,
    steps_of,
    value_before,
    with_fields,
)
from socratic_gate.gate.results import Fix
from socratic_gate.language.evaluation import value_of
from socratic_gate.language.functions import selects_changed_files
from socratic_gate.language.objects import flag_of
from socratic_gate.language.terms import (
    Comparison,
    Constant,
    Name,
    Term,
    Variable,
    walk,
)
from socratic_gate.language.trees import Leaf
from socratic_gate.language.words import remedies
from socratic_gate.logic.diagnosis import diagnose
from socratic_gate.logic.repair import LeafChanges, repairs
from socratic_gate.logic.tree import Result, truth_name
from socratic_gate.policy.model import Check, Rule, Template
from socratic_gate.reads import Reads
from socratic_gate.structs import replace

_MOST = 3
# More are sought than are shown, since some ask one value to be two things at once.
_SOUGHT = 6
_SHOWN_STEPS = 4
_UNCHANGEABLE = Reads(old_fields=True, old_version=True, gate=True, merge_method=True)


def fixes_for(
    rule: Rule, result: Result, at_fault: Scope, rules: Sequence[Rule], given: StepsByLeaf | None = None
) -> tuple[Fix, ...]:
    """`at_fault` is the scope in which the rule's own advice is filled in. `rules` are all the policy's."""
    # Where the list of a `for` cannot be had, there is no item that the advice could be about.
    advice = "" if rule.loops and result.truth is None else filled(rule.demand.value.fix, at_fault)
    if rule.redacts:
        return (Fix(1, advice or "remove the value, and treat it as exposed"),)
    labels, edits_help = _for_missing_data(rule, result) if result.truth is None else ([], True)
    if not edits_help:
        return tuple(Fix(n, label) for n, label in enumerate(labels, 1))
    if advice:
        labels.append(advice)
    # For each label, the fix's `sub` and `action`.
    found: dict[str, tuple[str, dict[str, object] | None]] = dict.fromkeys(labels, ("", None))
    sought = _repairs(rule, result)
    is_possible = False
    for repair in sought:
        steps = steps_of(rule, result, repair, given or {}) if len(found) < _MOST else []
        is_possible |= bool(steps)
        if steps and all(step.label for step in steps):
            labels = list(dict.fromkeys(step.label for step in steps))
            more = [f"mend {len(labels) - _SHOWN_STEPS:,} more like these"] if len(labels) > _SHOWN_STEPS else []
            sub = "; ".join(dict.fromkeys(_outcome(leaf, value) for leaf, value in repair))
            action = _action(rule, result, steps, rules)
            # The author's advice replaces the fixes that are worked out, except those that a program can make.
            if action or not advice:
                found.setdefault(", and ".join(labels[:_SHOWN_STEPS] + more), (sub, action))
    # A fix may exist that cannot be put into words. Then none is given, but the finding must not deny it.
    if not found and not is_possible:
        reason = "no other edit was found that meets the whole rule" if sought else "no other edit can meet this rule"
        if rule.blocks and rule.reads.opinion and not sought:
            found["opinion cannot pass a blocking rule: give it `severity: advise`, or a test by evidence"] = "", None
        else:
            found[f"{remedies.undo(result.scope)}: {reason}"] = "", None
    return tuple(Fix(n, label, *found[label]) for n, label in enumerate(list(found)[:_MOST], 1))


def _repairs(rule: Rule, result: Result) -> Sequence[LeafChanges]:
    """The sets of leaves whose changing would pass the rule, and that a person could change."""
    # Nobody is told to fill in a key only so that the rule does not apply.
    left_to_the_rule = {leaf.key for leaf in _doubts_of_when(rule, result) if remedies.with_defaults(leaf)}
    when = result.children[0] if rule.when else None
    only_in_when = _only_in_when(result) if when else set()

    def can_change(leaf: Result) -> bool:
        if leaf.key in left_to_the_rule or remedies.lacks_a_version(leaf):
            return False
        return _can_change(rule, leaf) and (leaf.key not in only_in_when or _can_be_undone(leaf))

    return repairs(result, limit=_SOUGHT, can_change=can_change, last=when, trusting=not rule.blocks)


def _doubts_of_when(rule: Rule, result: Result) -> list[Result]:
    """The unknown leaves that leave it open whether a rule of the repository's own applies."""
    is_open = rule.when and not rule.pack and result.children[0].truth is None
    return [leaf for leaf in result.children[0].leaves() if leaf.truth is None] if is_open else []


def _for_missing_data(rule: Rule, result: Result) -> tuple[list[str], bool]:
    """How to mend a rule that did not reckon with a file like this one, and whether to offer edits besides."""
    if ways := " and ".join(dict.fromkeys(filter(None, map(remedies.with_defaults, _doubts_of_when(rule, result))))):
        label = f"have the rule allow for a missing key: in `when`, write {ways}, at {rule.at}"
        return [label], result.children[1].truth is False
    if not any(remedies.lacks_a_version(each.leaf) for each in diagnose(result)):
        return [], True
    file = result.scope.file
    labels = [f"restore {file.path}"] if file.delta.new is None else []
    if not rule.pack:
        test = f'`file.status != "{file.status}"`'
        labels.append(f"if the rule is not for {file.status} files, add {test} to its `when`, at {rule.at}")
    return labels, not labels


def _outcome(leaf: Result, value: bool) -> str:
    is_sentence = isinstance(leaf.node, Check) and value
    return leaf.node.text if is_sentence else f"{leaf.node.text} becomes {truth_name(value)}"


def _only_in_when(root: Result) -> set[Hashable]:
    """The settled leaves of `when`. To change one mends nothing: it only stops the rule from applying."""
    when, requirement = root.children
    return {leaf.key for leaf in when.leaves() if leaf.sure is not None} - {leaf.key for leaf in requirement.leaves()}


def _can_be_undone(leaf: Result) -> bool:
    """Whether it is this change that gave the leaf its value, in a way that the author can be told to take back."""
    if isinstance(leaf.node, Leaf) and selects_changed_files(leaf.node.term):
        return leaf.truth is True
    test = among_constants(leaf)
    return test is not None and value_before(leaf.scope, test.operand) is not None


def _action(rule: Rule, root: Result, steps: list[Step], rules: Sequence[Rule]) -> dict[str, object] | None:
    """The first values with which the document meets this rule, and still meets the others about its fields."""
    if not all(step.setting for step in steps):
        return None
    # A document check names its own value, and asking the outside again could run a program.
    is_check = any(isinstance(node, Check) for node in root.node.walk())
    if rule.reads.outside and not is_check:
        return None
    others = root.scope.once(_field_rules_met, lambda: _field_rules_met(rules, root.scope))
    choices = {step.setting[0]: [step.setting[1], *step.other_values] for step in steps if step.setting}

    def passes(settings: dict[str, object]) -> bool:
        if is_check and not others:
            return True
        edited = with_fields(root.scope, settings)
        if edited is None or not (is_check or rule.is_met_by(rule.evaluate(edited))):
            return False
        return all(other.tree.sure(edited) is True for other in others)

    tried = (dict(zip(choices, values, strict=True)) for values in islice(product(*choices.values()), MOST_VALUES))
    settings = next(filter(passes, tried), None)
    return {"path": root.scope.file.path, "set": settings} if settings else None


def _field_rules_met(rules: Sequence[Rule], scope: Scope) -> list[Rule]:
    """The blocking rules about the document's fields that it meets as it is."""
    kinds = ("file", scope.file.doc.type.name) if scope.file.doc.type else ("file",)
    blocking = (rule for rule in rules if rule.each in kinds and rule.blocks and rule.reads.fields)
    return [rule for rule in blocking if not (rule.is_declared or rule.reads.outside) and rule.tree.sure(scope) is True]


def filled(template: Template, scope: Scope) -> str:
    """Empty if a value that it names cannot be had. The gate's own words then take its place."""
    parts = [_filled(part, scope) for part in template]
    return "" if None in parts else "".join(filter(None, parts))


def _filled(part: str | Term, scope: Scope) -> str | None:
    if isinstance(part, str):
        return part
    value = value_of(part, scope)
    if value is None:
        # Much that can be asked of code is often not there, such as the function around it.
        is_of_code = any(isinstance(value_of(each, scope), Code) for each in walk(part) if isinstance(each, Variable))
        return "(none)" if is_of_code else None
    shown = to_json(list(map(_briefly, value)) if type(value) is list else _briefly(value))
    if isinstance(shown, list):
        return ", ".join(map(str, shown))
    return quote(shown) if isinstance(shown, bool) else str(shown)


def _briefly(value: object) -> object:
    return value.brief if isinstance(value, Code) else value


def _can_change(rule: Rule, leaf: Result) -> bool:
    """No edit alters a constant, the gate or what is on the target, and no opinion passes a blocking rule."""
    if rule.blocks and leaf.node.reads.opinion:
        return False
    if isinstance(leaf.node, Leaf) and (flag := flag_of(leaf.node.term)) and flag.exempts and leaf.truth is False:
        return False
    if not isinstance(leaf.node, Leaf) or leaf.node.variables:
        return leaf.node.op != "claim"
    if Name("tool") in walk(leaf.node.term):
        # A command can be given what it lacks, or lose a word. Any other change would make it another command.
        match leaf.node.term:
            case Comparison("in" | "not in", Constant()):
                return True
        return leaf.truth is not True
    return not replace(leaf.node.reads, target_files=frozenset()).within(_UNCHANGEABLE)
