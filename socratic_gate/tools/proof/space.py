"""Every way that some rules' leaves might turn out, as one decision diagram."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterable, Iterator
from itertools import permutations
from typing import TypedDict

from socratic_gate.evidence.plain import quote
from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.terms import Call, Comparison, Constant, Term, write_term
from socratic_gate.language.trees import Leaf, Loop
from socratic_gate.logic.diagram import FALSE, MAX_NODES, TRUE, Diagram, Rails, fixed_rails, rails
from socratic_gate.logic.tree import Connective, TreeNode
from socratic_gate.native.nodes import BareBoolean
from socratic_gate.reads import NOTHING, Reads
from socratic_gate.structs import NamedTuple
from socratic_gate.tools.proof.atoms import Atom, Meanings, Variables, normalised
from socratic_gate.tools.proof.ranges import ConstantTest, Described, Ranges

# What a witness may say of a fact, each with when that is so.
_WitnessChoices = Iterable[tuple[object, int]]

TOO_LARGE = f"past the limit of {MAX_NODES:,} nodes in a decision diagram"

_UNDECIDED = fixed_rails(None)
# Leaving links out is always safe, and a large family would swell the diagram.
_MAX_LINKED = 12
_CAVEAT = "(this takes the facts to be independent, so it may be that no real change has them all)"


def leaf_of(term: Term, reads: Reads = NOTHING) -> Leaf:
    return Leaf(term=term, text=write_term(term), reads=reads)


class Witness(TypedDict):
    facts: dict[str, object]
    assumes_independence: bool


class _EncodedAtom(NamedTuple):
    text: str
    atom: Atom
    rails: Rails


class _EncodedValue:
    """A value's states, numbered in binary. The numbers that are left over mean the last state."""

    def __init__(self, diagram: Diagram, ranges: Ranges, bits: list[int]) -> None:
        self.diagram = diagram
        self.ranges = ranges
        self._bits = bits

    def among(self, mask: int) -> int:
        count, size = len(self.ranges.states), 1 << len(self._bits)
        left_over = (1 << size) - (1 << count) if mask >> (count - 1) else 0
        return self._split(mask | left_over, 0, size)

    def _split(self, mask: int, depth: int, size: int) -> int:
        if mask in (0, (1 << size) - 1):
            return TRUE if mask else FALSE
        half = size // 2
        low, high = (self._split(part, depth + 1, half) for part in (mask & ((1 << half) - 1), mask >> half))
        return self.diagram.choose(self._bits[depth], high, low)

    def options(self) -> _WitnessChoices:
        return ((self.ranges.shown(number), self.among(1 << number)) for number in self.ranges.plainest_first())


class Space:
    """Call `note` for every tree first: how a value is cut into ranges depends on all that is asked of it."""

    def __init__(self) -> None:
        self.diagram = Diagram()
        self._tests: dict[str, list[ConstantTest]] = {}
        self._values: dict[str, _EncodedValue] = {}
        self._facts: dict[str, dict[str, _EncodedAtom]] = {}
        self._flags: set[str] = set()
        self._meanings: dict[tuple[int, int, Variables], tuple[TreeNode, Meanings, ConstantTest | Atom]] = {}
        # For each variable of the diagram: the value or family that it is part of, and the fact's setting.
        self._owners: dict[Hashable, tuple[str, str]] = {}
        self._supports: dict[int, list[tuple[str, str]]] = {}

    def note(self, tree: TreeNode, meanings: Meanings, variables: Variables = ()) -> None:
        for child in tree.children:
            self.note(child, meanings, (*variables, tree.variable) if isinstance(tree, Loop) else variables)
        if tree.children or isinstance(tree, BareBoolean):
            return
        if isinstance(test := self._meaning(tree, meanings, variables), ConstantTest):
            assert test.operand not in self._values, "every tree is noted before any is built"
            self._tests.setdefault(test.operand, []).append(test)

    def _meaning(self, leaf: TreeNode, meanings: Meanings, variables: Variables) -> ConstantTest | Atom:
        key = id(leaf), id(meanings), variables
        if key not in self._meanings:
            # Both are kept, so that their ids are not given to others.
            self._meanings[key] = leaf, meanings, meanings.of(leaf, variables)
        return self._meanings[key][-1]

    def rails(self, tree: TreeNode, meanings: Meanings, trusting: bool, variables: Variables = ()) -> Rails:
        """Unless `trusting`, opinion is neither true nor false."""
        if not variables and (truth := meanings.settled(tree)) is not None:
            return fixed_rails(truth)
        match tree:
            case BareBoolean(claimed):
                return fixed_rails(claimed) if trusting else _UNDECIDED
            case Loop():
                return self._quantified(tree, meanings, trusting, variables)
            case Connective(op, children, needed):
                below = [self.rails(each, meanings, trusting, variables) for each in children]
                return rails(self.diagram, op, below, needed)
            case Leaf(term=Constant(bool() | str() as value)):
                return fixed_rails(bool(value))
            case Leaf(term=Constant(list(items))) if False not in items:
                return fixed_rails(bool(items))
            case Leaf(term=Call(name) | Comparison(_, Call(name))) if FUNCTIONS[name].reads.opinion and not trusting:
                return _UNDECIDED
        meaning = self._meaning(tree, meanings, variables)
        if isinstance(meaning, Atom):
            return self.fact(meaning, tree.text)
        compared = self._value(meaning.operand)
        true, false = compared.ranges.masks(meaning)
        return compared.among(true), compared.among(false)

    def _quantified(self, tree: Loop, meanings: Meanings, trusting: bool, variables: Variables) -> Rails:
        """One fact, about a list and a body. `every` is `not some not`."""
        is_every = tree.op == "and"
        body = self.rails(tree.children[0], meanings, trusting, (*variables, tree.variable))
        sought = body[::-1] if is_every else body
        family = meanings.name(["some", normalised(tree.term, variables), len(variables)], tree.reads)

        def implies(ours: Rails, theirs: Rails) -> bool:
            return self.entails(ours[0], theirs[0]) and self.entails(theirs[1], ours[1])

        text = f"{tree.text}: {tree.children[0].outline()[:200]}"
        true, false = self.fact(Atom(family, sought, implies, negated=is_every), text)
        if sought[0] != FALSE:
            return true, false
        # No list has an item for which the impossible holds.
        return (true, FALSE) if is_every else (FALSE, false)

    def fact(self, atom: Atom, text: str) -> Rails:
        family, setting = self._facts.setdefault(atom.family, {}), json.dumps(atom.setting)
        if setting not in family:
            diagram = self.diagram
            unknown, value = (self._variable(atom.family, setting, part) for part in ("unknown", "true"))
            sides = diagram.choose(unknown, FALSE, value), diagram.choose(unknown, FALSE, diagram.negation(value))
            family[setting] = _EncodedAtom(text, atom, sides)
        return family[setting].rails[::-1] if atom.negated else family[setting].rails

    def flag(self, text: str) -> int:
        """A circumstance that is simply so or not."""
        self._flags.add(text)
        return self._variable(text)

    def _variable(self, topic: str, setting: str = "", part: Hashable = "") -> int:
        self._owners[topic, setting, part] = topic, setting
        return self.diagram.variable((topic, setting, part))

    def _value(self, operand: str) -> _EncodedValue:
        if operand not in self._values:
            ranges = Ranges(self._tests[operand])
            bits = [self._variable(operand, part=n) for n in range((len(ranges.states) - 1).bit_length())]
            self._values[operand] = _EncodedValue(self.diagram, ranges, bits)
        return self._values[operand]

    def _support(self, *functions: int) -> dict[tuple[str, str], None]:
        for function in functions:
            if function not in self._supports:
                self._supports[function] = [self._owners[name] for name in self.diagram.support(function)]
        return dict.fromkeys(owner for function in functions for owner in self._supports[function])

    def topics(self, *functions: int) -> set[str]:
        """The values, and the families of facts, that these functions depend on."""
        return {topic for topic, _ in self._support(*functions)}

    def entails(self, premise: int, conclusion: int) -> bool:
        return self.diagram.choose(premise, conclusion, TRUE) == TRUE

    def follows(self, premise: int, conclusion: int) -> bool:
        """Like `entails`, with what is known of related facts."""
        return self.possible(premise, self.diagram.negation(conclusion)) == FALSE

    def _links(self, *functions: int) -> Iterator[int]:
        """What must hold among the related facts that these functions depend on."""
        families: dict[str, list[_EncodedAtom]] = {}
        for topic, setting in self._support(*functions):
            if topic in self._facts:
                families.setdefault(topic, []).append(self._facts[topic][setting])
        for facts in families.values():
            for ours, theirs in permutations(facts[:_MAX_LINKED], 2):
                if ours.atom.implies and ours.atom.implies(ours.atom.setting, theirs.atom.setting):
                    yield self.diagram.choose(ours.rails[0], theirs.rails[0], TRUE)
                    yield self.diagram.choose(theirs.rails[1], ours.rails[1], TRUE)

    def possible(self, *functions: int) -> int:
        """Their conjunction, within what the links allow."""
        together = self.diagram.all(functions)
        return FALSE if together == FALSE else self.diagram.all([together, *self._links(*functions)])

    def witness(self, function: int) -> Witness:
        """One case in which a satisfiable function holds, with as few unknowns as a greedy choice gives."""
        facts: dict[str, object] = {}
        case = TRUE
        for text, options in self._choices(self._support(function)):
            if self.entails(case, function):
                break
            for shown, cell in options:
                if self.diagram.all([function, case, cell]) != FALSE:
                    case = self.diagram.all([case, cell])
                    facts[f"{text} (as changed)" if text in facts else text] = shown
                    break
        return {"facts": facts, "assumes_independence": len(facts) > 1}

    def _choices(self, used: Iterable[tuple[str, str]]) -> Iterator[tuple[str, _WitnessChoices]]:
        diagram, order = self.diagram, {owner: n for n, owner in enumerate(self._owners.values())}
        for topic, setting in sorted(used, key=order.__getitem__):
            if topic in self._values:
                yield write_term(self._tests[topic][0].term), self._values[topic].options()
            elif topic in self._flags:
                flag = self._variable(topic)
                yield topic, [(False, diagram.negation(flag)), (True, flag)]
            else:
                text, atom, (true, false) = self._facts[topic][setting]
                unknown = diagram.negation(diagram.any([true, false]))
                yield text, [(not atom.negated, true), (atom.negated, false), (Described("unknown"), unknown)]


def witness_lines(witness: Witness) -> list[str]:
    facts = [
        f"{text} is {value if isinstance(value, Described) else quote(value)}"
        for text, value in witness["facts"].items()
    ]
    if witness["assumes_independence"]:
        facts.append(_CAVEAT)
    return facts or ["any change at all"]
