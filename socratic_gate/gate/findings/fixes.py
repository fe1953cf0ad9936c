"""The fixes of a finding: the changes that would pass its rule, in the user's terms."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from itertools import islice, pairwise, product

from socratic_gate.evidence.code.nodes import Code
from socratic_gate.evidence.plain import quote, to_json
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.gate.results import Fix
from socratic_gate.language.evaluation import value_of
from socratic_gate.language.faults import Fault
from socratic_gate.language.functions import selects_changed_files
from socratic_gate.language.objects import flag_of
from socratic_gate.language.terms import (
    Comparison,
    Constant,
    Member,
    Name,
    Term,
    Variable,
    field_named,
    walk,
)
from socratic_gate.language.trees import Leaf
from socratic_gate.language.values import COMPARISONS, either
from socratic_gate.language.words import remedies
from socratic_gate.language.words.phrases import Words
from socratic_gate.logic.diagnosis import diagnose
from socratic_gate.logic.repair import LeafChanges, repairs, suppose
from socratic_gate.logic.tree import MIRRORED, Result, Sign, Truth, truth_name
from socratic_gate.policy import lifecycle
from socratic_gate.policy.model import Check, Rule, Template
from socratic_gate.reads import Reads
from socratic_gate.structs import NamedTuple, replace
from socratic_gate.syntax.formats import field_key

_MOST = 3
# More are sought than are shown, since some ask one value to be two things at once.
_SOUGHT = 6
_SHOWN_STEPS = 4
# Each bound and each value costs an evaluation.
_MOST_BOUNDS = 32
_MOST_VALUES = 64
_UNCHANGEABLE = Reads(old_fields=True, old_version=True, gate=True, merge_method=True)


class _Step(NamedTuple):
    # Empty if it is nothing that a person can be told to do.
    label: str
    # A field of the subject document, and a value for it.
    setting: tuple[str, object] | None = None
    # Values that would do as well, should another rule refuse that one.
    other_values: Sequence[object] = ()


_StepsByLeaf = Mapping[Hashable, list[_Step]]


def steps_beside(old_faults: Sequence[Fault], faults: Sequence[Fault]) -> _StepsByLeaf:
    """For each leaf that has an old fault, the steps that mend only its new ones."""
    steps: dict[Hashable, list[_Step]] = {fault.leaf.key: [] for fault in old_faults}
    for fault in faults:
        if fault.leaf.key in steps:
            steps[fault.leaf.key].append(_Step(fault.fix, fault.setting, fault.other_values))
    return {key: found for key, found in steps.items() if all(step.label for step in found)}


def fixes_for(
    rule: Rule, result: Result, at_fault: Scope, rules: Sequence[Rule], given: _StepsByLeaf | None = None
) -> tuple[Fix, ...]:
    """`at_fault` is the scope in which the rule's own advice is filled in. `rules` are all the policy's."""
    scope: Scope = result.scope
    found: dict[str, tuple[str, dict[str, object] | None]] = {}
    # Where the list of a `for` cannot be had, there is no item that the advice could be about.
    advice = "" if rule.loops and result.truth is None else filled(rule.demand.value.fix, at_fault)
    if rule.redacts:
        return (Fix(1, advice or "remove the value, and treat it as exposed"),)
    labels, edits_help = _for_missing_data(rule, result) if result.truth is None else ([], True)
    if not edits_help:
        return tuple(Fix(n, label) for n, label in enumerate(labels, 1))
    if advice:
        labels.append(advice)
    found.update(dict.fromkeys(labels, ("", None)))
    # Nobody is told to fill in a key only so that the rule does not apply.
    left_to_the_rule = {leaf.key for leaf in _doubts_of_when(rule, result) if remedies.with_defaults(leaf)}
    when = result.children[0] if rule.when else None
    trusting = not rule.blocks
    only_in_when = _only_in_when(result) if when else set()

    def can_change(leaf: Result) -> bool:
        if leaf.key in left_to_the_rule or remedies.lacks_a_version(leaf):
            return False
        return _can_change(rule, leaf) and (leaf.key not in only_in_when or _can_be_undone(leaf))

    sought = repairs(result, limit=_SOUGHT, can_change=can_change, last=when, trusting=trusting)
    is_possible = False
    for repair in sought:
        steps = _steps(result, repair, trusting, bool(when), given or {}) if len(found) < _MOST else []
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
            found[f"{remedies.undo(scope)}: {reason}"] = "", None
    return tuple(Fix(n, label, *found[label]) for n, label in enumerate(list(found)[:_MOST], 1))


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
    test = _test_of(leaf)
    return test is not None and _value_before(leaf.scope, test.operand) is not None


def _value_before(scope: Scope, operand: Member) -> object:
    """What a field of the document was, if this change has altered it."""
    before = value_of(Member(Name("old"), operand.name), scope) if operand.owner == Name("doc") else None
    return None if before == value_of(operand, scope) else before


def _action(rule: Rule, root: Result, steps: list[_Step], rules: Sequence[Rule]) -> dict[str, object] | None:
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
        edited = _with_fields(root.scope, settings)
        if edited is None or not (is_check or rule.is_met_by(rule.evaluate(edited))):
            return False
        return all(other.tree.sure(edited) is True for other in others)

    tried = (dict(zip(choices, values, strict=True)) for values in islice(product(*choices.values()), _MOST_VALUES))
    settings = next(filter(passes, tried), None)
    return {"path": root.scope.file.path, "set": settings} if settings else None


def _field_rules_met(rules: Sequence[Rule], scope: Scope) -> list[Rule]:
    """The blocking rules about the document's fields that it meets as it is."""
    kinds = ("file", scope.file.doc.type.name) if scope.file.doc.type else ("file",)
    blocking = (rule for rule in rules if rule.each in kinds and rule.blocks and rule.reads.fields)
    return [rule for rule in blocking if not (rule.is_declared or rule.reads.outside) and rule.tree.sure(scope) is True]


def _with_fields(scope: Scope, settings: dict[str, object]) -> Scope | None:
    """The same scope, with these values written into the document. None if they cannot be."""
    # Most findings set no field, and do without the code that edits.
    from socratic_gate.evidence.documents.editing import entry_of, setting_all
    from socratic_gate.syntax.editing.splices import EditedText, StoredText

    doc = scope.file.doc
    try:
        if doc.entry is None or not (splices := setting_all(doc, settings)):
            return None
        text = EditedText(StoredText(doc.objects.content(doc.path, doc.entry))).then(splices)
    except Unknown:
        return None
    if not all(text.stored.can_hold(splice.text) for splice in splices):
        return None
    edited = copy(scope)
    edited.own_file, edited.known = scope.file.with_entry(entry_of(doc.objects, doc.entry, text)), {}
    return edited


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


def _steps(root: Result, repair: LeafChanges, trusting: bool, has_when: bool, given: _StepsByLeaf) -> list[_Step]:
    """What to do for each leaf of a repair; nothing if no values can make it so."""
    steps: list[_Step] = []
    supposed: dict[Hashable, Truth] = {leaf.key: value for leaf, value in repair}
    if not _bounds_meet(root, repair, supposed, trusting):
        return []
    settled: set[Hashable] = set()
    # A value that is set may settle other leaves too, so those come first.
    for leaf, wanted in sorted(repair, key=lambda change: _test_of(change[0]) is None):
        node, scope = leaf.node, leaf.scope
        if leaf.key in given:
            steps += given[leaf.key]
        elif isinstance(node, Check) and leaf.truth is False:
            steps += [
                _Step(fault.fix, fault.setting, fault.other_values) for fault in node.faults(scope, scope.file.doc)
            ]
        elif isinstance(node, Check) and isinstance(leaf.evidence, Unknown):
            steps.append(_Step(leaf.evidence.remedy or f"settle this first: {leaf.evidence.reason}"))
        elif leaf.key in settled:
            continue
        elif (test := _test_of(leaf)) is None:
            steps.append(_Step(remedies.remedy(leaf, wanted) or ""))
        else:
            assigned = _assign(root, leaf, wanted, test.operand, supposed, trusting, has_when)
            if assigned is None:
                return []
            steps.append(assigned[0])
            supposed.update(assigned[1])
            settled.update(assigned[1])
    return steps


def _bound_of(leaf: Result) -> tuple[str, Sign, float] | None:
    """What a leaf compares with a number, how, and that number."""
    match leaf.node.term if isinstance(leaf.node, Leaf) and not leaf.node.variables else None:
        case Comparison(sign, operand, Constant(int(number) | float(number))) if not isinstance(number, bool):
            return (repr(operand), sign, number) if sign in MIRRORED else None
    return None


def _bounds_meet(root: Result, repair: LeafChanges, supposed: dict[Hashable, Truth], trusting: bool) -> bool:
    """Whether some number satisfies all that the rule asks of each value that the repair moves."""
    moved = {bound[0] for leaf, _ in repair if (bound := _bound_of(leaf))}
    bounds = {leaf.key: bound for leaf in root.leaves() if (bound := _bound_of(leaf))} if moved else {}
    for operand in moved if len(bounds) <= _MOST_BOUNDS else ():
        own = {key: bound for key, bound in bounds.items() if bound[0] == operand}
        marks = sorted({number for _, _, number in own.values()})
        tried = [marks[0] - 1, *marks, *((a + b) / 2 for a, b in pairwise(marks)), marks[-1] + 1]
        new_truths = ({key: COMPARISONS[sign](value, n) for key, (_, sign, n) in own.items()} for value in tried)
        if not any(suppose(root, {**supposed, **each}, trusting=trusting) for each in new_truths):
            return False
    return True


class _AmongConstants(NamedTuple):
    operand: Member
    sign: Sign
    constants: list[object]


def _test_of(leaf: Result) -> _AmongConstants | None:
    """A leaf that asks whether one value is among some constants."""
    node = leaf.node
    if not isinstance(node, Leaf) or node.variables or node.reads.outside or node.reads.clock:
        return None
    if isinstance(leaf.evidence, Unknown) and leaf.evidence.kind != "absent":
        return None
    match node.term:
        case Comparison("==" | "!=" as sign, Member() as operand, Constant(value)):
            return _AmongConstants(operand, "in" if sign == "==" else "not in", [value])
        case Comparison("==" | "!=" as sign, Constant(value), Member() as operand):
            return _AmongConstants(operand, "in" if sign == "==" else "not in", [value])
        case Comparison("in" | "not in" as sign, Member() as operand, Constant(list(values))):
            return _AmongConstants(operand, sign, values)
    return None


def _assign(
    root: Result,
    leaf: Result,
    wanted: bool,
    operand: Member,
    supposed: dict[Hashable, Truth],
    trusting: bool,
    has_when: bool,
) -> tuple[_Step, dict[Hashable, Truth]] | None:
    """A step that gives the operand a value with which the rule passes, and the truths that its leaves then have."""
    scope: Scope = leaf.scope
    leaves = list(root.leaves())
    tests = {each.key: test for each in leaves if (test := _test_of(each)) and test.operand == operand}
    named = [value for test in tests.values() for value in test.constants]
    is_field = operand.owner == Name("doc")
    allowed = _allowed_values(scope, operand.name) if is_field else None
    readers = [each for each in leaves if each.key not in tests and _reads_field(each, operand)] if is_field else []

    before = _value_before(scope, operand)
    applies = has_when and root.children[0].sure is True

    def truths(value: object) -> dict[Hashable, Truth] | None:
        try:
            # None stands for any value that no leaf names.
            new_truths: dict[Hashable, Truth] = {
                key: test.sign == "not in" if value is None else COMPARISONS[test.sign](value, test.constants)
                for key, test in tests.items()
            }
            for each in readers if value is not None else ():
                if edited := _with_fields(each.scope, {operand.name: value}):
                    new_truths[each.key] = each.node.evaluate(edited).sure
        except Unknown:
            return None
        # Only the value that the change replaced may pass by stopping the rule from applying.
        judged = root.children[1] if applies and (before is None or value != before) else root
        return new_truths if suppose(judged, {**supposed, **new_truths}, trusting=trusting) else None

    candidates = [*named[:_MOST_VALUES], None] if allowed is None else allowed
    if applies and before is not None and before not in candidates:
        candidates = [*candidates, before]
    passing = [(value, new_truths) for value in candidates if (new_truths := truths(value))]
    chosen = [(value, new_truths) for value, new_truths in passing if new_truths[leaf.key] is wanted]
    if chosen and not any(value is None for value, _ in passing):
        # `a or b` is one choice to the reader, not two fixes.
        chosen = passing
    if not chosen:
        return None
    has_own_words = operand.owner == Name("file") or remedies.is_id(operand, scope) or remedies.is_flag(leaf)
    if has_own_words or remedies.lacks_document(leaf) or any(value is None for value, _ in chosen):
        return _Step(remedies.remedy(leaf, wanted) or ""), {leaf.key: wanted}
    options = list(dict.fromkeys(value if isinstance(value, str) and value else quote(value) for value, _ in chosen))
    setting = (operand.name, chosen[0][0]) if is_field else None
    others = [value for value, _ in chosen[1:]]
    name = Words(scope).name(operand)
    back = "back " if [value for value, _ in chosen] == [before] else ""
    return _Step(f"set {name} {back}to {either(options)}" if name else "", setting, others), chosen[0][1]


def _reads_field(leaf: Result, field: Member) -> bool:
    """Whether it reads this field and no other, so that the field's value alone settles it."""
    node = leaf.node
    if not isinstance(node, Leaf) or node.reads.outside:
        return False
    names = filter(None, map(field_named, walk(node.term)))
    return set(map(field_key, names)) == {field_key(field.name)}


def _allowed_values(scope: Scope, name: str) -> list[object] | None:
    """What the document's type lets a field be, where it lists the values."""
    type = scope.file.doc.type
    field = type.fields.get(field_key(name)) if type else None
    if field is None or not field.one_of or field.is_list:
        return None
    return [field.convert(option) for option in lifecycle.reachable(scope.file, field.key, field.one_of)]
