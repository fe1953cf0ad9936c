"""Mistakes in a policy that loads."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import date

from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.terms import (
    Call,
    Comparison,
    Constant,
    Member,
    PredicateCall,
    Term,
    Variable,
    constant_texts,
    walk,
)
from socratic_gate.language.trees import WithTerm
from socratic_gate.logic.diagram import FALSE, TRUE, Diagram, TooLarge
from socratic_gate.logic.tree import TreeNode
from socratic_gate.native.nodes import NativeCall
from socratic_gate.native.predicates import BUILTINS
from socratic_gate.policy.model import Policy, Rule
from socratic_gate.reads import Reads
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.globs import compile_globs
from socratic_gate.tools.proof.atoms import Meanings
from socratic_gate.tools.proof.identity import parts
from socratic_gate.tools.proof.invariants import reachable_from
from socratic_gate.tools.proof.rules import RuleModel
from socratic_gate.tools.proof.space import TOO_LARGE, Space

_MAX_COMPARED = 60


class LintProblem(NamedTuple):
    kind: str
    rule: str | None
    message: str
    at: str
    # A note may well be intended, so it does not alter the exit status.
    level: str = "warning"


def lint(policy: Policy, paths: Sequence[str] | None, today: date) -> list[LintProblem]:
    """`paths` are the repository's files, if there is one."""
    problems = list(_unreachable_states(policy))
    for each in sorted(policy.kinds):
        try:
            problems += _flaws_of_logic(policy, each)
        except (TooLarge, RecursionError):
            at = next(rule.at for rule in policy.rules if rule.each == each)
            problems.append(LintProblem("too-large", None, f"the rules for each {each} are {TOO_LARGE}", at))
    for waiver in policy.waivers:
        if waiver.expires < str(today):
            message = f"its waiver expired on {waiver.expires}: delete it, or renew it"
            problems.append(LintProblem("expired-waiver", waiver.rule, message, waiver.at))
    for rule in filter(is_written_here, policy.rules):
        if rule.demand.value.edit and (reason := _why_no_edit(rule.reads)):
            problems.append(LintProblem("edit-never-made", rule.id, f"its `edit` is never made, as {reason}", rule.at))
        called = {part.name for part in parts(rule.tree) if isinstance(part, NativeCall | PredicateCall)}
        for name in sorted(name for name in called if name in BUILTINS and BUILTINS[name].caution):
            problems.append(LintProblem(name.replace("_", "-"), rule.id, BUILTINS[name].caution, rule.at, "note"))
    problems += unknown_settings(policy, paths or [])
    return problems if paths is None else [*problems, *_unmatched(policy, sorted(paths)), *root_only(policy, paths)]


def is_written_here(rule: Rule) -> bool:
    """As opposed to coming from a pack or a document type, whose logic is not the author's to mend."""
    return not rule.pack and not rule.is_declared


def is_a_ban(rule: Rule) -> bool:
    """`when: X` with `forbid: true` is a fair way to say "never X", and so is to demand that the file be deleted."""
    first = rule.requirement.children[0] if rule.requirement.children else rule.requirement
    match first.term if isinstance(first, WithTerm) and rule.when else None:
        case Comparison(sign, Member(_, "status"), Constant("deleted")):
            return sign == ("!=" if rule.requirement.op == "not" else "==")
        case term:
            return isinstance(term, Constant)


def _flaws_of_logic(policy: Policy, each: str) -> Iterator[LintProblem]:
    space, meanings = Space(), Meanings(policy, each)
    models = [RuleModel(space, rule, meanings) for rule in policy.rules if rule.each == each]
    for model in models:
        model.build(within_type=True)
    # A document whose field is outside its declared values is already refused.
    declared = [model for model in models if model.rule.plain_id.startswith(f"{each}.field.") and model.rule.blocks]
    sound = []
    for model in (model for model in models if is_written_here(model.rule)):
        topics = space.topics(*model.when, *model.requirement)
        valid = [field.passes for field in declared if space.topics(field.passes) & topics]
        if flaw := _flaw(model, space.diagram.all([model.has_subject, *valid])):
            yield LintProblem(flaw[0], model.rule.id, flaw[1], model.rule.at)
        elif model.rule.blocks:
            sound.append(model)
    yield from _contradictions(space, sound, declared)
    yield from _repeats(space, sound, declared)


def _flaw(model: RuleModel, given: int) -> tuple[str, str] | None:
    """What is wrong with a rule on its own: a kind and a message."""
    rule, possible = model.rule, model.space.possible
    applies, met = model.when[0], model.requirement[0]
    if rule.reads.opinion:
        if rule.blocks and (met == FALSE or model.when == (FALSE, FALSE)):
            message = "it blocks, and rests on opinion, which can never pass it: give it `severity: advise`"
            return "opinion-only", message
        return None
    if not possible(given, applies):
        return "never-applies", "it can never apply: its `when` cannot be true"
    if not possible(given, applies, met) and not is_a_ban(rule):
        return "never-passes", "it can never pass where it applies"
    # A rule with `agree` or a vote may do its work by being undecided.
    if not possible(given, model.fails) and not _can_conflict(rule):
        return "never-fails", "it can never fail"
    return None


def _can_conflict(rule: Rule) -> bool:
    return any(node.op in ("agree", "jury") for node in rule.tree.walk())


def _contradictions(space: Space, models: list[RuleModel], declared: list[RuleModel]) -> Iterator[LintProblem]:
    """A rule that cannot be met together with one that applies wherever it does."""
    diagram = space.diagram
    others = [model for model in (*declared, *models) if not is_a_ban(model.rule)]
    applies = [diagram.all([model.has_subject, model.when[0]]) for model in others]
    met = [space.possible(applies[n], model.requirement[0]) for n, model in enumerate(others)]
    refuses = [diagram.all([applies[n], diagram.negation(model.requirement[0])]) for n, model in enumerate(others)]
    suspects = _true_in_a_case(diagram, refuses, met)
    for n in range(len(declared), len(others)):
        for m in suspects[n]:
            # Of two rules that apply alike, the later is blamed.
            is_wider = space.entails(applies[n], applies[m]) and (m < n or applies[n] != applies[m])
            if is_wider and not space.possible(met[n], others[m].requirement[0]):
                message = f"it contradicts {others[m].rule.id}: where it applies, nothing can meet both"
                yield LintProblem("contradiction", others[n].rule.id, message, others[n].rule.at)
                break


def _repeats(space: Space, models: list[RuleModel], declared: list[RuleModel]) -> Iterator[LintProblem]:
    """A rule that blocks nothing that one other rule does not."""
    others = [*declared, *models]
    lets_through = [model.lets_through() for model in others]
    blocks = [space.diagram.negation(function) for function in lets_through]
    if len(others) <= _MAX_COMPARED:
        # A case knows nothing of the links between globs, so where it is affordable every pair is tried.
        suspects = [list(range(len(others)))] * len(others)
    else:
        # A case that fails the rule rules out more suspects than one that leaves it unknown.
        cases = [space.possible(blocks[n], model.fails) or blocks[n] for n, model in enumerate(others)]
        suspects = _true_in_a_case(space.diagram, blocks, cases)

    def implies(m: int, n: int) -> bool:
        if m == n or others[n].rule.trigger or space.possible(lets_through[m], blocks[n]):
            return False
        by_other_reading = (others[each].by_other_reading().lets_through() for each in (m, n))
        return not others[n].may_pass_by_luck or space.follows(*by_other_reading)

    implied: set[int] = set()
    # Backwards, so that of two rules that say the same, the later is the repeat.
    for n in reversed(range(len(declared), len(others))):
        if cause := next((others[m].rule for m in suspects[n] if m not in implied and implies(m, n)), None):
            implied.add(n)
            message = f"{cause.id} implies it, so it blocks nothing more"
            yield LintProblem("implied", others[n].rule.id, message, others[n].rule.at)


def _true_in_a_case(diagram: Diagram, functions: list[int], cases: list[int]) -> list[list[int]]:
    """For one assignment that satisfies each of `cases`: the numbers of the functions that are true there.

    That spares most pairs of rules a proof. All the assignments are run through a diagram at once, a bit for each.
    """
    columns = dict.fromkeys(diagram.names, 0)
    for n, case in enumerate(cases):
        for name, value in (diagram.model(case) or {}).items():
            columns[name] |= value << n
    results = {FALSE: 0, TRUE: (1 << len(cases)) - 1}

    def run(node: int) -> int:
        if node not in results:
            level, low, high = diagram.nodes[node]
            column = columns[diagram.names[level]]
            results[node] = run(high) & column | run(low) & ~column
        return results[node]

    rows = [(m, row) for m, row in enumerate(map(run, functions)) if row]
    return [[m for m, row in rows if row >> n & 1] for n in range(len(cases))]


def _unreachable_states(policy: Policy) -> Iterator[LintProblem]:
    places = {rule.id: rule.at for rule in policy.all_rules}
    for name, type in policy.types.items():
        lifecycle = type.lifecycle
        if lifecycle and lifecycle.start is not None and lifecycle.moves is not None:
            reached = reachable_from(lifecycle.start, lifecycle.moves)
            for state in (state for state in lifecycle.known_states if state not in reached):
                message = f'the state "{state}" cannot be reached: no moves lead to it from the start'
                rule = policy.id_of(f"{name}.lifecycle")
                yield LintProblem("unreachable-state", rule, message, places[rule])


def _matches_any(glob: str, paths: list[str]) -> bool:
    """`paths` are sorted, so those under one folder stand together."""
    globs = compile_globs((glob,))
    for root in globs.roots:
        first, end = bisect_left(paths, root), bisect_left(paths, root + "\U0010ffff")
        if any(map(globs.match, paths[first:end])):
            return True
    return False


class _GlobUse(NamedTuple):
    rule: str
    glob: str
    at: str
    # Whether the rule is against the files that it matches.
    is_banned: bool = False


def _globs_used(policy: Policy) -> list[_GlobUse]:
    """Those that the policy's author wrote."""
    used: list[_GlobUse] = []
    for rule in policy.rules:
        if is_written_here(rule):
            used += _globs_in(rule.id, rule.when, is_a_ban(rule)) if rule.when else ()
            used += _globs_in(rule.id, rule.requirement, is_banned=False)
        elif rule.id == f"{rule.each}.parse" and not rule.pack:
            used += (_GlobUse(rule.id, glob, rule.at) for glob in policy.types[rule.each].paths)
    used += (_GlobUse(waiver.rule, glob, waiver.at) for waiver in policy.waivers for glob in waiver.paths)
    return [use for use in dict.fromkeys(used) if not use.glob.startswith("!")]


def root_only(policy: Policy, paths: Sequence[str]) -> Iterator[LintProblem]:
    """Other tools take a glob with no slash for a name at any depth."""
    used = _globs_used(policy)
    for name, glob, at, _ in (use for use in used if "/" not in use.glob.rstrip("/")):
        deeper, own = compile_globs((f"**/{glob}",)), compile_globs(tuple(use.glob for use in used if use.rule == name))
        if missed := next((path for path in paths if deeper.match(path) and not own.match(path)), None):
            advice = f'write "**/{glob}" for any depth, or "/{glob}" for the root alone'
            message = f'the glob "{glob}" matches only at the root, and so not {missed}: {advice}'
            yield LintProblem("root-only-glob", name, message, at, "note")


def unknown_settings(policy: Policy, paths: Sequence[str]) -> Iterator[LintProblem]:
    """A pack that was stored with a misspelt `$setting` must still load, and there the name stands as a glob."""
    for rule in (rule for rule in policy.rules if rule.pack):
        for glob in policy.types[rule.each].paths if rule.plain_id == f"{rule.each}.parse" else rule.paths:
            if glob.startswith("$") and not any(map(compile_globs((glob,)).match, paths)):
                message = f'"{glob}" in `paths` is no setting of the pack {rule.pack}, and matches no file'
                yield LintProblem("unknown-setting", rule.id, message, rule.at)


def _unmatched(policy: Policy, paths: list[str]) -> Iterator[LintProblem]:
    named = {rule.id: sorted(path for each in rule.examples for path in each.files) for rule in policy.rules}
    for name, glob, at, is_banned in _globs_used(policy):
        if not _matches_any(glob, paths) and not _matches_any(glob, named.get(name, [])):
            # What a rule keeps out of the repository is not expected to be in it.
            level = "note" if is_banned else "warning"
            yield LintProblem("unmatched-glob", name, f'the glob "{glob}" matches no file', at, level)


def _globs_in(rule: str, tree: TreeNode, is_banned: bool) -> Iterator[_GlobUse]:
    for term in walk(tree.term) if isinstance(tree, WithTerm) else ():
        yield from (_GlobUse(rule, glob, tree.at, is_banned) for glob in _path_globs(term))
    for child in tree.children:
        yield from _globs_in(rule, child, is_banned != (tree.op == "not"))


def _path_globs(term: Term) -> Iterator[str]:
    if not isinstance(term, Call):
        return
    function = FUNCTIONS[term.name]
    match term.arguments:
        case [Variable() | Member(_, "path"), *_]:
            pass
        case _ if function.tests_path:
            # It also serves for other text, such as a branch's name.
            return
    for position, argument in enumerate(term.arguments):
        if function.parameter(position).kind == "glob":
            yield from constant_texts([argument]) or ()


def _why_no_edit(reads: Reads) -> str | None:
    if reads.judge:
        return "an opinion cannot show that an edit mends anything"
    sees_content = reads.fields or reads.content or reads.outside or reads.other_files or reads.change
    if not sees_content and reads.file_facts <= {"path", "old_path", "dir", "name", "stem", "status", "mode"}:
        return "the rule reads nothing of the file's content"
    return None
