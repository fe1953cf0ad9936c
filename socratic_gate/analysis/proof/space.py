"""Every way that some rules' leaves might turn out, as one decision diagram."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from socratic_gate.analysis.proof.atoms import Atom, Meanings, Special, Test, renamed, states_of
from socratic_gate.analysis.proof.inclusion import within
from socratic_gate.logic.diagram import FALSE, TRUE, Diagram, rails
from socratic_gate.policy.model import Rule
from socratic_gate.policy.terms import Term, write_term
from socratic_gate.policy.trees import Tree

# When a tree is true, and when it is false.
Rails = tuple[int, int]

_STATUS = ["attr", ["name", "file"], "status"]
_MAX_LINKED = 12


class _Value(NamedTuple):
    term: Term
    constants: list[Any]
    tests: list[Test]
    # Filled in on first use: each state that some test tells apart, and when the value is in it.
    states: list[tuple[Any, int]]


class _Fact(NamedTuple):
    text: str
    atom: Atom
    rails: Rails


def leaf_of(term: Term, *reads: str) -> Tree:
    return {"op": "leaf", "text": write_term(term), "term": term, "reads": reads}


class Space:
    """Call `note` for every rule first: how a value is cut into ranges depends on all that is asked of it."""

    def __init__(self) -> None:
        self.diagram = Diagram()
        self._values: dict[str, _Value] = {}
        self._facts: dict[str, dict[str, _Fact]] = {}
        self._flags: dict[str, int] = {}
        self._meanings: dict[tuple[int, int, str], tuple[Tree, Test | Atom]] = {}
        # For each variable of the diagram, the value or family of facts that it is part of.
        self.topics: dict[Hashable, str] = {}

    def note(self, tree: Tree | None, meanings: Meanings, variables: Mapping[str, str] | None = None) -> None:
        variables = variables or {}
        if tree is None or tree["op"] == "claim":
            return
        if "variable" in tree:
            variables = {**variables, tree["variable"]: f"item {len(variables)}"}
        for child in tree.get("children", ()):
            self.note(child, meanings, variables)
        if "children" not in tree and isinstance(test := self._meaning(tree, meanings, variables), Test):
            value = self._values.setdefault(test.operand, _Value(test.term, [], [], []))
            assert not value.states, "every tree is noted before any is built"
            value.constants.extend(test.constants)
            value.tests.append(test)

    def _meaning(self, leaf: Tree, meanings: Meanings, variables: Mapping[str, str]) -> Test | Atom:
        key = id(leaf), id(meanings), repr(variables)
        if key not in self._meanings:
            # The leaf is kept so that its id is not given to another.
            self._meanings[key] = leaf, meanings.of(leaf, variables)
        return self._meanings[key][1]

    def rails(
        self, tree: Tree, meanings: Meanings, trusting: bool, variables: Mapping[str, str] | None = None
    ) -> Rails:
        """Unless `trusting`, opinion is neither true nor false."""
        op, variables = tree["op"], variables or {}
        if op == "claim":
            return _fixed(tree["value"]) if trusting else (FALSE, FALSE)
        if op in ("every", "some"):
            return self._quantified(tree, meanings, trusting, variables)
        if "children" in tree:
            children = [self.rails(child, meanings, trusting, variables) for child in tree["children"]]
            return rails(self.diagram, op, children, tree.get("needed", 0))
        if not trusting and _is_opinion(tree):
            return FALSE, FALSE
        if op == "leaf" and tree["term"][0] == "const" and isinstance(tree["term"][1], bool | str | list):
            return _fixed(bool(tree["term"][1]))
        meaning = self._meaning(tree, meanings, variables)
        if isinstance(meaning, Atom):
            return self.fact(meaning, tree["text"])
        states = self._states(meaning.operand)
        true, false = (
            self.diagram.any(cell for state, cell in states if meaning.truth(state) is side) for side in (True, False)
        )
        return true, false

    def _quantified(self, tree: Tree, meanings: Meanings, trusting: bool, variables: Mapping[str, str]) -> Rails:
        """One fact, about a list and a body. `every` is `not some not`."""
        inner = {**variables, tree["variable"]: f"item {len(variables)}"}
        body, is_every = self.rails(tree["children"][0], meanings, trusting, inner), tree["op"] == "every"
        family = meanings.key(["some", renamed(tree["term"], variables), len(variables)], tree, shaped=True)

        def implies(ours: Rails, theirs: Rails) -> bool:
            return self.entails(ours[0], theirs[0]) and self.entails(theirs[1], ours[1])

        atom = Atom(family, body[::-1] if is_every else body, implies, negated=is_every)
        return self.fact(atom, f"{tree['text']}: {_sketch(tree['children'][0])}")

    def fact(self, atom: Atom, text: str) -> Rails:
        family, setting = self._facts.setdefault(atom.family, {}), json.dumps(atom.setting)
        if setting not in family:
            known, value = (self._variable((atom.family, setting, part), atom.family) for part in ("unknown", "true"))
            diagram = self.diagram
            sides = diagram.choose(known, FALSE, value), diagram.choose(known, FALSE, diagram.negation(value))
            family[setting] = _Fact(text, atom, sides)
        return family[setting].rails[::-1] if atom.negated else family[setting].rails

    def flag(self, text: str) -> int:
        """A circumstance that is simply so or not."""
        return self._flags.setdefault(text, self._variable(text, text))

    def _variable(self, name: Hashable, topic: str) -> int:
        self.topics[name] = topic
        return self.diagram.variable(name)

    def _states(self, operand: str) -> list[tuple[Any, int]]:
        value, diagram = self._values[operand], self.diagram
        if not value.states:
            tests = list(
                {
                    (test.constants, repr([test.truth(s) for s in states_of(test.term, [*test.constants])])): test
                    for test in value.tests
                }.values()
            )
            distinct: dict[tuple[Any, ...], Any] = {}
            for state in states_of(value.term, value.constants):
                distinct.setdefault(tuple(test.truth(state) for test in tests), state)
            # The states are numbered in binary, and the numbers that are left over mean the last.
            states = list(distinct.values())
            bits = [self._variable((operand, n), operand) for n in range((len(states) - 1).bit_length())]
            cells = [
                diagram.all(
                    bit if number >> (len(bits) - 1 - n) & 1 else diagram.negation(bit) for n, bit in enumerate(bits)
                )
                for number in range(len(states) - 1)
            ]
            value.states.extend(zip(states, [*cells, diagram.negation(diagram.any(cells))], strict=True))
        return value.states

    def entails(self, premise: int, conclusion: int) -> bool:
        return self.diagram.choose(premise, conclusion, TRUE) == TRUE

    def links(self, *functions: int) -> int:
        """What must hold among the related facts that these functions depend on."""
        diagram, held = self.diagram, []
        used = {name for function in functions for name in diagram.support(function)}
        for name in dict.fromkeys(self.topics[each] for each in diagram.names if each in used) if used else ():
            facts = [
                fact
                for setting, fact in self._facts.get(name, {}).items()
                if {(name, setting, "true"), (name, setting, "unknown")} & used
            ]
            # Leaving links out is always safe, and a large family would swell the diagram.
            for ours in facts[:_MAX_LINKED]:
                for theirs in facts[:_MAX_LINKED]:
                    if (
                        ours is not theirs
                        and ours.atom.implies
                        and ours.atom.implies(ours.atom.setting, theirs.atom.setting)
                    ):
                        held += [
                            diagram.choose(ours.rails[0], theirs.rails[0], TRUE),
                            diagram.choose(theirs.rails[1], ours.rails[1], TRUE),
                        ]
        return diagram.all(held)

    def possible(self, *functions: int) -> int:
        """Their conjunction, within what the links allow."""
        both = self.diagram.all(functions)
        return both and self.diagram.all([both, self.links(*functions)])

    def witness(self, function: int) -> dict[str, Any]:
        """One case in which a satisfiable function holds, with as few unknowns as a greedy choice gives."""
        diagram, facts = self.diagram, {}
        used = {self.topics[name] for name in diagram.support(function)}
        for topic, text, options in self._choices():
            if topic in used:
                narrowed = [(shown, diagram.all([function, cell])) for shown, cell in options]
                shown, chosen = next((shown, each) for shown, each in narrowed if each != FALSE)
                facts[text], function = shown, chosen
        return {"facts": facts, "assumes_independence": len(facts) > 1}

    def _choices(self) -> Iterator[tuple[str, str, list[tuple[Any, int]]]]:
        diagram = self.diagram
        for operand, value in self._values.items():
            yield operand, write_term(value.term), [(_shown(state), cell) for state, cell in value.states]
        for family, facts in self._facts.items():
            texts: set[str] = set()
            for text, atom, (true, false) in facts.values():
                label = f"{text} (as changed)" if text in texts else text
                texts.add(text)
                unknown = diagram.negation(diagram.any([true, false]))
                yield family, label, [(not atom.negated, true), (atom.negated, false), ("unknown", unknown)]
        for text, flag in self._flags.items():
            yield text, text, [(False, diagram.negation(flag)), (True, flag)]


def _shown(state: Any) -> Any:
    if isinstance(state, Special):
        return state.label
    return "any other text" if isinstance(state, str) and state.endswith("\0") else state


def _fixed(truth: bool) -> Rails:
    return (TRUE, FALSE) if truth else (FALSE, TRUE)


def _is_opinion(leaf: Tree) -> bool:
    # A named tree may hold opinion and still be decided by evidence.
    reads = leaf.get("reads", ())
    return (
        "opinion" in reads and leaf["op"] == "leaf" and not any(read.startswith(("tree ", "home ")) for read in reads)
    )


def _sketch(tree: Tree) -> str:
    inside = ", ".join(map(_sketch, tree.get("children", ())))
    return (f"{tree['text']}({inside})" if inside else str(tree["text"]))[:200]


class Model:
    """One rule in a space: when it has a subject, applies, holds, and lets a change through."""

    def __init__(self, space: Space, rule: Rule, meanings: Meanings) -> None:
        self.space = space
        self.rule = rule
        self.meanings = meanings
        has_file = meanings.each == "file" or bool(meanings.spec)
        skipped = "added" if rule.skips_new else "deleted" if rule.skips_deleted else None
        self._scope = [leaf_of(["cmp", "!=", _STATUS, ["const", skipped]])] * bool(has_file and skipped)
        for tree in (rule.data.get("when"), rule.data["require"], *self._scope):
            space.note(tree, meanings)

    def _rails(self, tree: Tree) -> Rails:
        return self.space.rails(tree, self.meanings, trusting=not self.rule.blocks)

    def _path_in(self, globs: Sequence[str], whose: str) -> int:
        """A path is always known, so being neither in nor out is read as out."""
        atom = Atom("the subject's paths", list(globs), within)
        return self.space.fact(atom, f"{whose} {', '.join(globs)}")[0]

    def build(self, within_type: bool = False) -> Model:
        """With `within_type`, the file is taken to be of the rule's document type."""
        diagram, data = self.space.diagram, self.rule.data
        self.when = self._rails(data["when"]) if "when" in data else (TRUE, FALSE)
        self.requirement = self._rails(data["require"])
        self.tree = rails(diagram, "implies", [self.when, self.requirement])
        conditions = [self._rails(tree)[0] for tree in self._scope]
        if self.meanings.spec and not within_type:
            conditions.append(self._path_in(self.meanings.spec["paths"], "the path matches"))
        self.has_subject = diagram.all(conditions)
        return self

    def lets_through(self, by_trailer: bool = True) -> int:
        """For a rule that does not block: when it has nothing to say."""
        space, diagram, rule = self.space, self.space.diagram, self.rule
        ways = [self.tree[0], diagram.negation(self.has_subject)]
        if rule.blocks and not rule.unknown_blocks:
            ways.append(diagram.negation(self.tree[1]))
        if rule.allows_existing:
            ways.append(space.flag(f"the old version failed {rule.id} in the same way"))
        if rule.severity == "confirm" and by_trailer:
            ways.append(space.flag(f"a Gate-Waive trailer names {rule.id}"))
        for waiver in self.meanings.policy.data["waivers"]:
            if rule.id in waiver["rules"]:
                until = Atom("the date", waiver["expires"], lambda ours, theirs: bool(ours <= theirs))
                covered = self._path_in(waiver["paths"], "the path matches") if "paths" in waiver else TRUE
                ways.append(diagram.all([covered, space.fact(until, f"today is no later than {waiver['expires']}")[0]]))
        return diagram.any(ways)
