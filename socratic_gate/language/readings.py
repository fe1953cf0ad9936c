"""A subject under the other readings of the ambiguous expressions that it has met.

An author understands each `Ambiguity` in one way throughout a rule, but may mix them. So a reading is a set of
ambiguities that are taken the other way, and each such set is tried.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator
from copy import copy
from functools import partial
from itertools import combinations
from typing import cast

from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Ambiguous
from socratic_gate.language.functions import Ambiguity
from socratic_gate.language.terms import Term, Variable
from socratic_gate.language.trees import terms_in
from socratic_gate.logic.diagnosis import diagnose
from socratic_gate.logic.tree import Result, TreeNode


def other_readings(scope: Scope, forms: Collection[str] | None) -> Iterator[Scope]:
    """The scope's subject under each, the nearest first. To evaluate one may bring further ambiguities to light.

    All of a subject's rules note theirs in one place. `forms` are the terms of one rule, if they can be listed.
    """
    tried: set[frozenset[Hashable]] = set()
    while True:
        # A function names the items of a list by a variable of its own, which is in no rule.
        noted = _met(scope).items()
        own = (each for (each, form), term in noted if not forms or form in forms or type(term) is Variable)
        met = sorted(set(own), key=lambda each: each.meanings)
        readings = (frozenset(some) for size in range(len(met)) for some in combinations(met, size + 1))
        if (reading := next((each for each in readings if each not in tried), None)) is None:
            return
        tried.add(reading)
        yield scope.once(reading, partial(_subject_under, reading, scope))


def _met(scope: Scope) -> dict[tuple[Ambiguity, str], Term]:
    return cast("dict[tuple[Ambiguity, str], Term]", scope.ambiguities)


def _subject_under(reading: frozenset[Hashable], scope: Scope) -> Scope:
    subject = copy(scope)
    subject.otherwise, subject.variables, subject.known, subject.steps = reading, {}, {}, None
    # A command was not run for a file that the gate's own reading passes without it.
    if scope.covered and scope.file.path not in scope.covered.paths:
        subject.covered = None
    return subject


def is_worth_a_hint(other: Scope) -> bool:
    return all(ambiguity.hints for ambiguity, _ in _met(other) if ambiguity in other.otherwise)


def doubt_from(failure: Result, whole: TreeNode) -> Ambiguous:
    """`failure` is the result of a tree, or of the part of it for one item, by another reading."""
    return Ambiguous("invalid", described(failure.scope, [each.leaf.node for each in diagnose(failure)], [whole]))


def described(scope: Scope, *likeliest: Iterable[TreeNode]) -> str:
    """A term for each ambiguity that the scope takes the other way, from the first of these groups that has one."""
    ranks = [{repr(term) for node in set(nodes) for term in terms_in(node)} for nodes in likeliest]
    sentences: dict[Ambiguity, str] = {}
    for ambiguity, form in sorted(_met(scope), key=lambda met: [met[1] not in forms for forms in ranks]):
        if ambiguity in scope.otherwise and ambiguity not in sentences:
            sentences[ambiguity] = ambiguity.in_words(_met(scope)[ambiguity, form])
    return "; ".join(sentences.values())
