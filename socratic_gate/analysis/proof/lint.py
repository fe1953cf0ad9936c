"""Mistakes in a policy that loads."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice, takewhile
from typing import Any, NamedTuple

from socratic_gate.analysis.proof.atoms import Meanings
from socratic_gate.analysis.proof.invariants import reachable_from
from socratic_gate.analysis.proof.space import Model, Space
from socratic_gate.logic.diagram import FALSE, TRUE, Diagram, TooLarge
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.policy.terms import Term, parts_of
from socratic_gate.policy.trees import Tree
from socratic_gate.policy.vocabulary import FUNCTIONS, parameter_for
from socratic_gate.syntax.globs import compile_globs


class Problem(NamedTuple):
    kind: str
    rule: str | None
    message: str
    at: str
    # A note may well be intended, so it does not alter the exit status.
    level: str = "warning"


def lint(policy: Policy, paths: Sequence[str] | None, today: date) -> list[Problem]:
    """`paths` are the repository's files, if there is one."""
    problems = list(_states(policy))
    for each in sorted(policy.kinds):
        try:
            problems += _logic(policy, each)
        except (TooLarge, RecursionError):
            message = f"the rules for each {each} are past the limit of 1,000,000 nodes in a decision diagram"
            problems.append(
                Problem("too-large", None, message, next(rule.at for rule in policy.rules if rule.each == each))
            )
    for waiver in policy.data["waivers"]:
        if waiver["expires"] < str(today):
            message = f"its waiver expired on {waiver['expires']}: delete it, or renew it"
            problems.append(Problem("expired-waiver", waiver["rule"], message, waiver["at"]))
    for rule in filter(_is_written_here, policy.rules):
        if any(getattr(node, "text", "").startswith("canon_drift(") for node in rule.tree.walk()):
            message = "canon_drift is true when there is *no* drift; canon_drifted() says it the other way round"
            problems.append(Problem("canon-drift", rule.id, message, rule.at, "note"))
    return problems + (list(_unmatched(policy, sorted(paths))) if paths is not None else [])


def _is_written_here(rule: Rule) -> bool:
    """As opposed to coming from a pack or a document type, whose logic is not the author's to mend."""
    require = rule.data["require"]
    return "pack" not in rule.data and (require.get("children") or [require])[0]["op"] != "check"


def _logic(policy: Policy, each: str) -> Iterator[Problem]:
    space, meanings = Space(), Meanings(policy, each)
    diagram = space.diagram
    models = [Model(space, rule, meanings) for rule in policy.rules if rule.each == each]
    for model in models:
        model.build(within_type=True)
    # A document whose field is outside its declared values is already refused.
    declared = [model for model in models if model.rule.id.startswith(f"{each}.field.") and model.rule.blocks]
    sound = []
    for model in (model for model in models if _is_written_here(model.rule)):
        rule, topics = model.rule, _topics(space, *model.when, *model.requirement)
        given = diagram.all(
            [model.has_subject, *(field.tree[0] for field in declared if _topics(space, *field.tree) & topics)]
        )
        if (
            "opinion" in rule.reads
            and rule.blocks
            and (not model.requirement[0] or not model.tree[1] and not model.when[1] or not any(model.when))
        ):
            message = "it blocks, and rests on opinion, which can never pass it: give it `severity: advise`"
            yield Problem("opinion-only", rule.id, message, rule.at)
        elif not space.possible(given, model.when[0]):
            yield Problem("never-applies", rule.id, "it can never apply: its `when` cannot be true", rule.at)
        elif not space.possible(given, model.tree[1]) and "opinion" not in rule.reads:
            yield Problem("never-fails", rule.id, "it can never fail", rule.at)
        elif not space.possible(given, model.when[0], model.requirement[0]) and not _is_a_ban(model):
            yield Problem("never-passes", rule.id, "it can never pass where it applies", rule.at)
        elif rule.blocks:
            sound.append(model)
    yield from _pairs(space, sound, declared)


def _topics(space: Space, *functions: int) -> set[str]:
    return {space.topics[name] for function in functions for name in space.diagram.support(function)}


def _is_a_ban(model: Model) -> bool:
    """`when: X` with `forbid: true` is a fair way to say "never X"."""
    require = model.rule.data["require"]
    return model.when[1] != FALSE and (require.get("children") or [require])[0].get("term", [""])[0] == "const"


def _pairs(space: Space, models: list[Model], declared: list[Model]) -> Iterator[Problem]:
    diagram = space.diagram
    others = [*models, *declared]
    refuses = [diagram.all([model.has_subject, diagram.negation(model.tree[0])]) for model in others]
    applies = [diagram.all([model.has_subject, model.when[0]]) for model in others]
    refused_too, applies_too = _may_hold_too(diagram, refuses), _may_hold_too(diagram, applies)
    topics = [_topics(space, *model.requirement) for model in others]
    implied: set[int] = set()
    for n, model in enumerate(models):
        rule = model.rule
        for m, other in enumerate(others):
            if m == n or (topics[m].isdisjoint(topics[n]) and not refused_too[m] >> n & 1):
                continue
            if applies_too[m] >> n & 1 and (m < n or not applies_too[n] >> m & 1 or m >= len(models)):
                clash = not space.possible(applies[n], model.requirement[0], other.requirement[0])
                if clash and space.entails(applies[n], applies[m]) and not (_is_a_ban(model) or _is_a_ban(other)):
                    message = f"it contradicts {other.rule.id}: where it applies, nothing can meet both"
                    yield Problem("contradiction", rule.id, message, rule.at)
            # Of two rules that say the same, the later is the repeat.
            is_first = m > n and m < len(models) and refuses[m] == refuses[n]
            may_be_implied = refused_too[m] >> n & 1 and m not in implied and n not in implied and not is_first
            if may_be_implied and not space.possible(other.lets_through(), diagram.negation(model.lets_through())):
                implied.add(n)
                yield Problem("implied", rule.id, f"{other.rule.id} implies it, so it blocks nothing more", rule.at)


def _may_hold_too(diagram: Diagram, functions: list[int]) -> list[int]:
    """Bit n of result m is clear only if function m is false in one case of function n.

    That spares most pairs a proof. All the cases are run through each diagram at once, a bit for each.
    """
    columns = dict.fromkeys(diagram.names, 0)
    for n, function in enumerate(functions):
        for name, value in (diagram.model(function) or {}).items():
            columns[name] |= value << n
    results = {FALSE: 0, TRUE: (1 << len(functions)) - 1}

    def run(node: int) -> int:
        if node not in results:
            level, low, high = diagram.nodes[node]
            column = columns[diagram.names[level]]
            results[node] = run(high) & column | run(low) & ~column
        return results[node]

    return [run(function) for function in functions]


def _states(policy: Policy) -> Iterator[Problem]:
    places = {rule["id"]: rule["at"] for rule in policy.data["rules"]}
    for name, type in policy.types.items():
        lifecycle = type.lifecycle
        if "start" in lifecycle and "moves" in lifecycle:
            moves = lifecycle["moves"]
            named = [*type.spec["fields"][lifecycle["field"]].get("one_of", ()), *moves, *lifecycle.get("frozen", ())]
            named += [state for targets in moves.values() for state in targets]
            reached = reachable_from(lifecycle["start"], moves)
            for state in dict.fromkeys(state for state in named if state not in reached):
                message = f'the state "{state}" cannot be reached: no moves lead to it from the start'
                yield Problem("unreachable-state", f"{name}.lifecycle", message, places[f"{name}.lifecycle"])


def _unmatched(policy: Policy, paths: list[str]) -> Iterator[Problem]:
    def matches(glob: str) -> bool:
        globs = compile_globs((glob,))
        near = (
            takewhile(lambda path, root=root: path.startswith(root), islice(paths, bisect_left(paths, root), None))
            for root in globs.roots
        )  # type: ignore[misc]
        return any(globs.match(path) for some in near for path in some)

    used: list[tuple[str, str, str, bool]] = []
    for rule in policy.rules:
        if _is_written_here(rule):
            used += [(rule.id, *use) for use in _globs(rule.data.get("when"), _is_forbidden(rule))]
            used += [(rule.id, *use) for use in _globs(rule.data["require"], False)]
        elif rule.id == f"{rule.each}.parse" and not rule.at.startswith("socratic_gate/packs/"):
            used += [(rule.id, glob, rule.at, False) for glob in policy.types[rule.each].spec["paths"]]
    used += [
        (waiver["rule"], glob, waiver["at"], False)
        for waiver in policy.data["waivers"]
        for glob in waiver.get("paths", ())
    ]
    for name, glob, at, is_banned in dict.fromkeys(used):
        if not glob.startswith("!") and not matches(glob):
            # What a rule keeps out of the repository is not expected to be in it.
            yield Problem(
                "unmatched-glob", name, f'the glob "{glob}" matches no file', at, "note" if is_banned else "warning"
            )


def _is_forbidden(rule: Rule) -> bool:
    require = rule.data["require"]
    return bool((require.get("children") or [require])[0].get("term", [""])[0] == "const")


def _globs(tree: Tree | None, is_banned: bool) -> Iterator[tuple[str, str, bool]]:
    if tree is not None:
        yield from ((glob, tree["at"], is_banned) for glob in (_globs_in(tree["term"]) if "term" in tree else ()))
        for child in tree.get("children", ()):
            yield from _globs(child, is_banned != (tree["op"] == "not"))


def _globs_in(term: Term) -> Iterator[Any]:
    is_about_paths = term[0] == "call" and (term[1] != "glob" or term[2][0][:1] == ["var"] or term[2][0][-1] == "path")
    for position, part in enumerate(parts_of(term)):
        if part[0] != "const":
            yield from _globs_in(part)
        elif is_about_paths and position < len(term[2]) and parameter_for(FUNCTIONS[term[1]], position).kind == "glob":
            yield from part[1] if isinstance(part[1], list) else [part[1]]
