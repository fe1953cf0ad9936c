"""One rule in a space: when it has a subject, applies, holds, and lets a change through."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from itertools import starmap

from socratic_gate.language.ambiguities import AS_CONDITION
from socratic_gate.language.evaluation import ambiguities_of
from socratic_gate.language.functions import FUNCTIONS, selects_changed_files, unaliased
from socratic_gate.language.terms import (
    Call,
    Comparison,
    Comprehension,
    Conditional,
    Constant,
    Logic,
    Quantified,
    Term,
    walk,
)
from socratic_gate.language.trees import Leaf, WithTerm
from socratic_gate.logic.diagram import FALSE, TRUE, Rails, rails
from socratic_gate.logic.tree import Connective, TreeNode
from socratic_gate.native.nodes import NativeCall, Subtree
from socratic_gate.policy.model import Rule
from socratic_gate.reads import file_facts
from socratic_gate.structs import NamedTuple, lazy
from socratic_gate.tools.proof.atoms import Atom, Meanings, Variables
from socratic_gate.tools.proof.identity import parts
from socratic_gate.tools.proof.inclusion import within
from socratic_gate.tools.proof.ranges import STATUS
from socratic_gate.tools.proof.space import Space, leaf_of

_MONOTONE = ("and", "or", "not", "implies", "at_least")


class RuleModel:
    """Make every model of a space before building any."""

    def __init__(self, space: Space, rule: Rule, meanings: Meanings) -> None:
        self.space = space
        self.rule = rule
        self.meanings = meanings
        self.has_file = meanings.each == "file" or meanings.type is not None
        self.waivers = [waiver for waiver in meanings.policy.waivers if rule.id in waiver.rules]
        by_status = {"added": rule.for_new, "deleted": rule.for_deleted} if self.has_file else {}
        # For each status at which the rule asks less: the test that a file has another, and what is left of the rule.
        self._exceptions = [
            (leaf_of(Comparison("!=", STATUS, Constant(status)), file_facts("status")), asked)
            for status, asked in by_status.items()
            if asked is not rule
        ]
        for tree in filter(None, (rule.tree, rule.tree_or_advice, *(test for test, _ in self._exceptions))):
            space.note(tree, meanings)

    def build(self, within_type: bool = False) -> RuleModel:
        """With `within_type`, the file is taken to be of the rule's document type."""
        diagram = self.space.diagram
        self.when = self._by_status(lambda asked: asked.when)
        self.requirement = self._by_status(lambda asked: asked.requirement)
        self.passes, self.fails = rails(diagram, "implies", [self.when, self.requirement])
        conditions = [self.rails(test)[0] for test, asked in self._exceptions if asked is None]
        if self.meanings.type and not within_type:
            conditions.append(self.path_in(self.meanings.type.paths))
        self.has_subject = diagram.all(conditions)
        self.holds = diagram.any([self.passes, diagram.negation(self.has_subject)])
        return self

    def _by_status(self, part: Callable[[Rule], TreeNode | None]) -> Rails:
        """A part of the rule, as it is for a file of whatever status."""

        def rails_of(rule: Rule) -> Rails:
            return self.rails(tree) if (tree := part(rule)) else (TRUE, FALSE)

        (true, false), choose = rails_of(self.rule), self.space.diagram.choose
        for test, asked in self._exceptions:
            if asked:
                is_usual, (true_here, false_here) = self.rails(test)[0], rails_of(asked)
                true, false = choose(is_usual, true, true_here), choose(is_usual, false, false_here)
        return true, false

    def by_other_reading(self) -> RuleModel:
        """There, only a plain failure stops a change. All that the space knows of the leaves holds by any reading."""
        other, diagram = copy(self), self.space.diagram
        other.holds = diagram.negation(diagram.all([self.has_subject, self.fails]))
        return other

    @lazy
    def may_pass_by_luck(self) -> bool:
        """Whether it might stop a change that it passes by the gate's own reading."""
        rule = self.rule
        return (rule.unknown_blocks or not rule.blocks) and _may_turn(rule.tree_or_advice or rule.tree, True)

    def lets_through(self, by_trailer: bool = True, by_unknown: bool = True) -> int:
        """For a rule that does not block: when it has nothing to say."""
        ways = [self.accepts(by_unknown), self.waived(), self.is_old_fault()]
        if by_trailer and self.rule.severity == "confirm":
            ways.append(self.space.flag(f"a Gate-Waive trailer names {self.rule.id}"))
        return self.space.diagram.any(ways)

    def accepts(self, by_unknown: bool = True) -> int:
        """When the subject needs no excuse."""
        diagram, rule = self.space.diagram, self.rule
        ways = [self.holds]
        if by_unknown and rule.blocks and not rule.unknown_blocks:
            ways.append(diagram.negation(self.fails))
        if rule.blocks and rule.tree_or_advice:
            is_advice, is_not = self._by_status(lambda asked: asked.tree_or_advice)
            ways.append(is_advice)
            if by_unknown and not rule.unknown_blocks and rule.loops:
                # One item may be unknown while another's failure is advice.
                ways.append(diagram.negation(is_not))
        return diagram.any(ways)

    def waived(self) -> int:
        return self.space.diagram.any(list(self._waivers()))

    def is_old_fault(self) -> int:
        """Two versions of a rule share this fact, which is right only if the later one keeps the earlier's faults."""
        text = f"the old version failed {self.rule.id} in the same way"
        return self.space.flag(text) if self.rule.allows_existing else FALSE

    def rails(self, tree: TreeNode, variables: Variables = ()) -> Rails:
        return self.space.rails(tree, self.meanings, not self.rule.blocks, variables)

    def _waivers(self) -> Iterator[int]:
        policy = self.meanings.policy
        for waiver in self.waivers:
            until = Atom(f"the date in {policy.settings.timezone}", waiver.expires, lambda ours, theirs: ours <= theirs)
            in_force = self.space.fact(until, f"today is no later than {waiver.expires}")[0]
            covers = self.path_in(waiver.paths) if waiver.paths else TRUE
            names = " or ".join(waiver.repositories)
            here = self.space.fact(Atom(f"repository {names}"), f"the repository is {names}")[0] if names else TRUE
            yield self.space.diagram.all([in_force, covers, here])

    def path_in(self, globs: Sequence[str]) -> int:
        """A path is always known, so being neither in nor out is read as out."""
        if self.has_file:
            return self.space.fact(self.meanings.path_in(globs), f"the path matches {', '.join(globs)}")[0]

        # A rule that is not for files is waived if it would pass without those paths' changes.
        def implies(ours: _Waived, theirs: _Waived) -> bool:
            is_wider = ours.globs == theirs.globs or (ours.fewer_is_better and within(ours.globs, theirs.globs))
            return is_wider and self.space.follows(ours.passes, theirs.passes)

        waived = _Waived(list(globs), self.passes, _fewer_is_better(self.rule.tree, True))
        text = f"the files at issue match {', '.join(globs)}"
        return self.space.fact(Atom("the waived paths", waived, implies), text)[0]


class _Waived(NamedTuple):
    globs: list[str]
    passes: int
    fewer_is_better: bool


def _wanted_of_children(node: TreeNode, wanted: bool | None) -> Iterator[tuple[TreeNode, bool | None]]:
    """Each child, with the truth by which it helps the node to the wanted one. None stands for either."""
    for n, child in enumerate(node.children):
        is_negated = node.op == "not" or (node.op == "implies" and n == 0)
        yield child, None if wanted is None or node.op not in _MONOTONE else wanted != is_negated


def _may_turn(node: TreeNode, wanted: bool | None) -> bool:
    """Whether another reading can take the wanted truth from a node. None stands for either."""
    if node.reads.trees or (isinstance(node, NativeCall) and any(isinstance(each, Subtree) for each in parts(node))):
        return True
    if isinstance(node, WithTerm):
        term = unaliased(node.term)
        own = list(ambiguities_of(term))
        if not node.children:
            own += (each for each in AS_CONDITION if each.arises_in(node.term))
        if any(node.children or wanted is None or each.gives is not wanted for each in own):
            return True
        if any(map(_tests_values, walk(term))) or any(ambiguities_of(each) for each in walk(term) if each is not term):
            return True
    return any(starmap(_may_turn, _wanted_of_children(node, wanted)))


def _tests_values(term: Term) -> bool:
    """Whether it takes something for a condition that may be text or a list."""
    match term:
        case Logic(_, tests) | Comprehension(tests=tests):
            return any(each.arises_in(test) for test in tests for each in AS_CONDITION)
        case Conditional(_, test) | Quantified(_, test):
            return any(each.arises_in(test) for each in AS_CONDITION)
        case Call(name) if term.is_condition:
            return any(each.kind == "list" for each in FUNCTIONS[name].parameters)
    return False


def _fewer_is_better(node: TreeNode, wanted: bool | None) -> bool:
    """Whether leaving more files out of a change can only help the node to have the wanted truth."""
    reads = node.all_reads()
    if not reads.other_files and not reads.changed_files:
        return True
    if isinstance(node, Leaf):
        return not wanted and selects_changed_files(node.term) and not reads.other_files
    is_monotone = isinstance(node, Connective) and node.op in _MONOTONE
    return is_monotone and all(starmap(_fewer_is_better, _wanted_of_children(node, wanted)))
