"""A rule's `when`, `for`, `require` and `edit`, compiled."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import cast

from socratic_gate.errors import DidYouMean, GateError, TextError
from socratic_gate.evidence.settings import BUNDLED
from socratic_gate.language.functions import FUNCTIONS, function_of
from socratic_gate.language.terms import Call, Constant, Member, Name, PredicateCall, Term, walk, write_term
from socratic_gate.language.trees import Leaf, WithTerm, terms_in
from socratic_gate.logic.tree import Condition, Connective, TreeNode
from socratic_gate.policy.load.conditions import Conditions
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.load.keys import EDIT_FORMS
from socratic_gate.policy.model import EditKind, RuleEdit
from socratic_gate.policy.narrowing import regardless
from socratic_gate.policy.sources import PolicySource
from socratic_gate.reads import Reads, file_facts, union
from socratic_gate.structs import Struct, replace
from socratic_gate.syntax.shapes import KeyValues, each_of, mistake, span_of


class RuleTrees(Struct):
    when: TreeNode | None
    require: TreeNode
    advise_when: TreeNode | None
    # How many loops of `for` stand around the requirement, and whether a `when` stands inside them.
    loops: int
    has_inner_when: bool


def rule_trees(written: KeyValues, file: PolicyFile, conditions: Conditions) -> RuleTrees:
    """A rule with `for` becomes one tree for all its items, so that whatever reasons about rules can take it whole."""
    conditions.declare(written.get("let"), written.get("for"))
    given = [key for key in ("when", "require", "forbid", "advise_when") if key in written]
    trees = dict(each_of(given, lambda key: (key, conditions.tree(written[key]))))
    require: TreeNode = trees.get("require", Condition())
    if "forbid" in trees:
        place, span = file.at(written.node, "forbid"), span_of(written["forbid"])
        require = Connective("not", [trees["forbid"]], text="forbid", at=place, span=span)
    when: TreeNode | None = trees.get("when")
    names = {loop.variable for loop in conditions.loops}

    def names_an_item(node: TreeNode) -> bool:
        return not names.isdisjoint(node.variables)

    has_inner_when = when is not None and any(map(names_an_item, when.walk()))
    if when and has_inner_when:
        require = Connective("implies", [when, require], text="when", at=when.at)
        when = regardless(when, names_an_item, True)
    if "paths" in written:
        in_paths = _in_paths(written, file)
        when = Connective("and", [in_paths, when], text="all", at=in_paths.at) if when else in_paths
    for loop in reversed(conditions.loops):
        require = replace(loop, children=[require])
    return RuleTrees(when, require, trees.get("advise_when"), len(conditions.loops), has_inner_when)


def rule_edit(written: KeyValues, conditions: Conditions) -> RuleEdit:
    """`written` holds the keys under `edit`."""
    form = next((form for form in EDIT_FORMS if set(form) == written.keys()), None)
    if form is None:
        raise mistake(written.node, "an `edit` is `set` and `to`, `replace` and `with`, `prepend`, or `append`")

    def expression(key: str) -> Term:
        try:
            return conditions.part_of_edit(written.at(key))
        except TextError as problem:
            if key == form[-1] and not isinstance(problem.hint, DidYouMean):
                problem.hint = f"it is an expression, so text needs quotes of its own: {key}: '\"some text\"'"
            raise

    *place, value = each_of(form, expression)
    if place and isinstance(place[0], Constant):
        example = "file.data.version" if form[0] == "set" else 'find_all(file.text, "colour")'
        raise mistake(written.at(form[0]), f"`{form[0]}` needs a place in the file", f"write one such as {example}")
    return RuleEdit(cast("EditKind", form[0]), value, *place)


def schemas_in(trees: Iterable[TreeNode]) -> Iterator[Term]:
    calls = (term for tree in trees for term in terms_in(tree) if isinstance(term, Call))
    return (call.arguments[-1] for call in calls if FUNCTIONS[call.name].takes_schema)


def is_bundled(schema: Term) -> bool:
    return isinstance(schema, Constant) and isinstance(schema.value, dict) and BUNDLED in schema.value


def files_of_schema(schema: Term, source: PolicySource) -> set[str]:
    """The paths that its constants lead to. A mistake in one of those files shows when the rule is evaluated."""
    from socratic_gate.syntax.schemas.bundle import bundle

    paths = set()

    def read(path: str) -> object:
        paths.add(path)
        content = source.read(path)
        parsed = None if content is None else PolicyFile(path, content).read(is_policy=False)
        return parsed and parsed.natural()

    for term in walk(schema):
        with suppress(GateError):
            if isinstance(term, Constant) and isinstance(term.value, str) and "\0" not in term.value:
                path = posixpath.normpath(term.value.lstrip("/"))
                bundle(read(path) or {}, path, read)
            elif isinstance(term, Constant) and isinstance(term.value, dict) and not is_bundled(term):
                bundle(term.value, "the rule", read)
    return paths


def _in_paths(written: KeyValues, file: PolicyFile) -> Leaf:
    term = Call("glob", [Member(Name("file"), "path"), *map(Constant, written["paths"])], {})
    at, span = file.at(written.node, "paths"), span_of(written.at("paths"))
    return Leaf(term=term, reads=file_facts("path"), text=write_term(term), at=at, span=span)


def is_same_for_every_commit(trees: RuleTrees) -> bool:
    """Whether it reads the pull request or the branch, and beyond those only the clock and which gate this is."""
    roots = [tree for tree in (trees.when, trees.require, trees.advise_when) if tree]
    terms = [term for root in roots for term in terms_in(root)]
    names = {term.name for term in terms if isinstance(term, Name)}
    # A native leaf has no terms, so it goes by what it reads.
    natives = union(node.reads for root in roots for node in root.walk() if not isinstance(node, WithTerm))
    return (
        bool(names & {"pr", "branch"} or natives.branch_name)
        and names <= {"pr", "branch", "gate", "today", "now"}
        and natives.within(Reads(branch_name=True, gate=True))
        and not any(root.all_reads().outside or root.all_reads().trees for root in roots)
        and not any(isinstance(term, PredicateCall) or ((call := function_of(term)) and call.reads) for term in terms)
    )
