"""What two versions of a rule make of a file that moves.

The gate shows a rule a move as a rename, a new file or a deletion, by the places that the rule names. So a rule that
names more places may see a harmless rename where it used to see something that it stops.
"""

from __future__ import annotations

from collections.abc import Sequence

from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.facts import excerpt
from socratic_gate.evidence.files import File
from socratic_gate.evidence.scope import Scope, SharedFacts
from socratic_gate.gate.subjects import PATH_FACTS, PLACE, PLACE_OR_NAME, is_about
from socratic_gate.language.terms import Name
from socratic_gate.language.trees import Leaf, Loop
from socratic_gate.logic.diagram import FALSE, TRUE, Rails, rails
from socratic_gate.logic.tree import Connective, TreeNode, Truth
from socratic_gate.reads import Reads, file_facts
from socratic_gate.tools.proof.atoms import Atom, Meanings, Variables
from socratic_gate.tools.proof.identity import field_forms, parts
from socratic_gate.tools.proof.inclusion import within
from socratic_gate.tools.proof.ranges import ConstantTest
from socratic_gate.tools.proof.rules import RuleModel
from socratic_gate.tools.proof.space import Space

# What differs when the same file has another old version, and what differs too when it is gone.
_OF_THE_PAIR = Reads(old_fields=True, old_version=True, plugin=True, judge=True) | file_facts("status")
_OF_THE_FILE = Reads(fields=True, content=True, commit=True)
_EMPTY = excerpt("", "")
_DELETED = {
    "text": _EMPTY,
    "body": _EMPTY,
    "size": 0,
    "is_binary": False,
    "added_lines": [],
    "sections": [],
    "links": [],
}


class _MeaningsAtStatus(Meanings):
    """Leaves as they are for a file that is seen with one status. A deleted one is at the path that the move left."""

    def __init__(self, meanings: Meanings, status: str) -> None:
        super().__init__(meanings.policy, meanings.each, meanings.scripts)
        self.status = status
        known = {"status": status, **(_DELETED if status == "deleted" else {})}
        self._known = Reads(content=True, old_version=True) | file_facts(*known)
        # Only nodes that read nothing but these facts are evaluated, so no repository is needed.
        file = File.__new__(File)
        file.__dict__.update(known)
        self._scope = Scope(SharedFacts.__new__(SharedFacts), None, file)

    def _mark(self, reads: Reads) -> str:
        """The status, if a fact that reads these differs by it. It keeps such facts apart, as part of their names."""
        # Owners must approve both paths of a rename.
        of_the_pair = reads.overlaps(_OF_THE_PAIR) or (reads.target_files and reads.changed_files)
        is_gone = self.status == "deleted" and (reads.file_facts or reads.overlaps(_OF_THE_FILE))
        return self.status if of_the_pair or is_gone else ""

    def name(self, what: object, reads: Reads, shapes: bool = True) -> str:
        # A bare `file` stands for its path.
        mark = self._mark(reads | PLACE if Name("file") in parts(what) else reads)
        return mark + super().name(what, reads, shapes)

    def of(self, leaf: TreeNode, variables: Variables) -> ConstantTest | Atom:
        meaning, mark = super().of(leaf, variables), self._mark(leaf.reads)
        if isinstance(meaning, Atom):
            return meaning._replace(family=mark + meaning.family)
        return meaning._replace(operand=mark + meaning.operand)

    def settled(self, node: TreeNode) -> Truth:
        if isinstance(node, Leaf | Loop) and (reads := node.all_reads()).file_facts and reads.within(self._known):
            return node.evaluate(self._scope).sure
        return None

    def path_in(self, globs: Sequence[str]) -> Atom:
        atom = super().path_in(globs)
        return atom._replace(family=self._mark(PLACE) + atom.family)


def _views(models: Sequence[RuleModel], *statuses: str) -> list[list[RuleModel]]:
    """Each rule for each status, in a space of their own."""
    space = Space()

    def view(model: RuleModel, status: str) -> RuleModel:
        return RuleModel(space, model.rule, _MeaningsAtStatus(model.meanings, status))

    made = [[view(model, status) for status in statuses] for model in models]
    return [[each.build(within_type=True) for each in views] for views in made]


def pairing_matters(earlier: RuleModel, later: RuleModel) -> bool:
    """Whether documents now pair by other ids, or among other files, and the rule can tell."""
    was, now = earlier.meanings.type, later.meanings.type
    if was is None or now is None:
        return False
    same_ids = _ids(was) == _ids(now)
    if same_ids and (was.id is None or within(now.paths, was.paths)):
        return False
    [[deleted, *present]] = _views([earlier], "deleted", "added", "modified", "renamed")
    stops_deletion = not same_ids and deleted.accepts() != TRUE
    return stops_deletion or later.rule.allows_existing or len({view.accepts() for view in present}) > 1


def _ids(type: DocumentType) -> object:
    return type.id_key and (type.id_key, type.format, field_forms(type, [type.id_key], shapes=False))


def lets_a_move_through(earlier: RuleModel, later: RuleModel) -> bool:
    """Whether some move is stopped by the earlier rule, and not by the later."""
    types = [model.meanings.type and model.meanings.type.paths for model in (earlier, later)]
    if types[0] == types[1] and not any(model.rule.reads.overlaps(PATH_FACTS) for model in (earlier, later)):
        return False
    before, after = _views([earlier, later], "renamed", "added", "deleted")
    by_unknown = earlier.rule.blocks
    readings = [(before, after)]
    if earlier.may_pass_by_luck:
        readings.append(([each.by_other_reading() for each in before], [each.by_other_reading() for each in after]))
    follows = before[0].space.follows
    return not all(follows(_passes_move(now, by_unknown), _passes_move(was, by_unknown)) for was, now in readings)


def _passes_move(views: Sequence[RuleModel], by_unknown: bool) -> int:
    """This follows `_views_of_rename` and, at the edge of a document type, `Change.documents`."""
    renamed, added, deleted = views
    rule, type, diagram = renamed.rule, renamed.meanings.type, renamed.space.diagram
    as_added, as_deleted = added.accepts(by_unknown), deleted.accepts(by_unknown)
    as_renamed = diagram.any([renamed.accepts(by_unknown), renamed.is_old_fault()])
    arrived = FALSE
    if not rule.follows_moves:
        there, here = (_by_path_alone(view, rule.tree)[0] for view in (deleted, renamed))
        arrived = diagram.choose(here, FALSE, there)
    passes = diagram.choose(arrived, as_added, as_renamed)
    if type is None:
        passes = diagram.all([passes, diagram.choose(_has_left(renamed, deleted), as_deleted, TRUE)])
    passes = diagram.any([passes, diagram.all([added.waived(), deleted.waived()])])
    if type is None:
        return passes
    is_in, was_in = added.path_in(type.paths), deleted.path_in(type.paths)
    enters, exits = diagram.any([as_added, added.waived()]), diagram.any([as_deleted, deleted.waived()])
    return diagram.choose(is_in, diagram.choose(was_in, passes, enters), diagram.choose(was_in, exits, TRUE))


def _by_path_alone(view: RuleModel, node: TreeNode) -> Rails:
    if isinstance(node, Connective):
        return rails(view.space.diagram, node.op, [_by_path_alone(view, each) for each in node.children], node.needed)
    return view.rails(node) if is_about(node, PATH_FACTS) else (FALSE, FALSE)


def _has_left(renamed: RuleModel, deleted: RuleModel) -> int:
    rule, diagram = renamed.rule, renamed.space.diagram
    leaves = [node for node in rule.requirement.walk() if is_about(node, PLACE)]
    ways = []
    if rule.when:
        leaves += [node for node in rule.when.walk() if is_about(node, PLACE_OR_NAME)]
        outside_there, outside_here = (_by_path_alone(view, rule.when)[1] for view in (deleted, renamed))
        ways.append(diagram.choose(outside_there, FALSE, outside_here))
    ways += [diagram.all([deleted.rails(leaf)[0], renamed.rails(leaf)[1]]) for leaf in leaves]
    return diagram.any(ways)
