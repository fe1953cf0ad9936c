"""What a person must do so that the leaves of a repair get their new values."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from itertools import pairwise

from socratic_gate.evidence.plain import quote
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.evaluation import value_of
from socratic_gate.language.faults import Fault
from socratic_gate.language.terms import (
    Comparison,
    Constant,
    Member,
    Name,
    field_named,
    walk,
)
from socratic_gate.language.trees import Leaf
from socratic_gate.language.values import COMPARISONS, either
from socratic_gate.language.words import remedies
from socratic_gate.language.words.phrases import Words
from socratic_gate.logic.repair import LeafChanges, suppose
from socratic_gate.logic.tree import MIRRORED, Result, Sign, Truth
from socratic_gate.policy import lifecycle
from socratic_gate.policy.model import Check, Rule
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.formats import field_key

# Each bound and each value costs an evaluation.
_MOST_BOUNDS = 32
MOST_VALUES = 64


class Step(NamedTuple):
    # Empty if it is nothing that a person can be told to do.
    label: str
    # A field of the subject document, and a value for it.
    setting: tuple[str, object] | None = None
    # Values that would do as well, should another rule refuse that one.
    other_values: Sequence[object] = ()


StepsByLeaf = Mapping[Hashable, list[Step]]


def _mending(fault: Fault) -> Step:
    return Step(fault.fix, fault.setting, fault.other_values)


def steps_beside(old_faults: Sequence[Fault], faults: Sequence[Fault]) -> StepsByLeaf:
    """For each leaf that has an old fault, the steps that mend only its new ones."""
    steps: dict[Hashable, list[Step]] = {fault.leaf.key: [] for fault in old_faults}
    for fault in faults:
        if fault.leaf.key in steps:
            steps[fault.leaf.key].append(_mending(fault))
    return {key: found for key, found in steps.items() if all(step.label for step in found)}


def steps_of(rule: Rule, root: Result, repair: LeafChanges, given: StepsByLeaf) -> list[Step]:
    """What to do for each leaf of a repair; nothing if no values can make it so."""
    steps: list[Step] = []
    supposed: dict[Hashable, Truth] = {leaf.key: value for leaf, value in repair}
    if not _bounds_meet(root, repair, supposed, trusting=not rule.blocks):
        return []
    settled: set[Hashable] = set()
    # A value that is set may settle other leaves too, so those come first.
    for leaf, wanted in sorted(repair, key=lambda change: among_constants(change[0]) is None):
        node, scope = leaf.node, leaf.scope
        if leaf.key in given:
            steps += given[leaf.key]
        elif isinstance(node, Check) and leaf.truth is False:
            steps += map(_mending, node.faults(scope, scope.file.doc))
        elif isinstance(node, Check) and isinstance(leaf.evidence, Unknown):
            steps.append(Step(leaf.evidence.remedy or f"settle this first: {leaf.evidence.reason}"))
        elif leaf.key in settled:
            continue
        elif (test := among_constants(leaf)) is None:
            steps.append(Step(remedies.remedy(leaf, wanted) or ""))
        else:
            assigned = _assign(rule, root, leaf, wanted, test.operand, supposed)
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


def among_constants(leaf: Result) -> _AmongConstants | None:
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
    rule: Rule, root: Result, leaf: Result, wanted: bool, operand: Member, supposed: dict[Hashable, Truth]
) -> tuple[Step, dict[Hashable, Truth]] | None:
    """A step that gives the operand a value with which the rule passes, and the truths that its leaves then have."""
    scope: Scope = leaf.scope
    leaves = list(root.leaves())
    tests = {each.key: test for each in leaves if (test := among_constants(each)) and test.operand == operand}
    named = [value for test in tests.values() for value in test.constants]
    is_field = operand.owner == Name("doc")
    allowed = _allowed_values(scope, operand.name) if is_field else None
    readers = [each for each in leaves if each.key not in tests and _reads_field(each, operand)] if is_field else []

    before = value_before(scope, operand)
    applies = rule.when is not None and root.children[0].sure is True

    def truths(value: object) -> dict[Hashable, Truth] | None:
        try:
            # None stands for any value that no leaf names.
            new_truths: dict[Hashable, Truth] = {
                key: test.sign == "not in" if value is None else COMPARISONS[test.sign](value, test.constants)
                for key, test in tests.items()
            }
            for each in readers if value is not None else ():
                if edited := with_fields(each.scope, {operand.name: value}):
                    new_truths[each.key] = each.node.evaluate(edited).sure
        except Unknown:
            return None
        # Only the value that the change replaced may pass by stopping the rule from applying.
        judged = root.children[1] if applies and (before is None or value != before) else root
        return new_truths if suppose(judged, {**supposed, **new_truths}, trusting=not rule.blocks) else None

    candidates = [*named[:MOST_VALUES], None] if allowed is None else allowed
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
        return Step(remedies.remedy(leaf, wanted) or ""), {leaf.key: wanted}
    options = list(dict.fromkeys(value if isinstance(value, str) and value else quote(value) for value, _ in chosen))
    setting = (operand.name, chosen[0][0]) if is_field else None
    others = [value for value, _ in chosen[1:]]
    name = Words(scope).name(operand)
    back = "back " if [value for value, _ in chosen] == [before] else ""
    return Step(f"set {name} {back}to {either(options)}" if name else "", setting, others), chosen[0][1]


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


def value_before(scope: Scope, operand: Member) -> object:
    """What a field of the document was, if this change has altered it."""
    before = value_of(Member(Name("old"), operand.name), scope) if operand.owner == Name("doc") else None
    return None if before == value_of(operand, scope) else before


def with_fields(scope: Scope, settings: dict[str, object]) -> Scope | None:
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
