"""How each rule differs between two policies. Where in doubt, a rule counts as weakened."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from copy import copy
from hashlib import sha256
from typing import TypedDict

from socratic_gate.errors import PolicyError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.documents.types import Lifecycle
from socratic_gate.evidence.programs.files import ProgramFiles, files_by_program
from socratic_gate.gate.excuses import MOST_COMBINED
from socratic_gate.gate.results import digest
from socratic_gate.language.functions import FUNCTIONS
from socratic_gate.language.terms import Call, Member, Name, PredicateCall
from socratic_gate.logic.diagram import FALSE, TooLarge
from socratic_gate.native.nodes import NativeCall
from socratic_gate.policy.checks import MovesLegally
from socratic_gate.policy.loading import load_policy, unless_ignored
from socratic_gate.policy.model import SEVERITIES, WEAKENED, Policy, Rule
from socratic_gate.policy.sources import FolderSource, PolicySource, StoredSource, TextSource
from socratic_gate.structs import NamedTuple
from socratic_gate.tools.proof.atoms import Meanings
from socratic_gate.tools.proof.identity import parts
from socratic_gate.tools.proof.moves import lets_a_move_through, pairing_matters
from socratic_gate.tools.proof.old_faults import keeps_faults, keeps_triggers
from socratic_gate.tools.proof.rules import RuleModel
from socratic_gate.tools.proof.space import Space, Witness

WEAKENING = ("weaker", "incomparable", "removed")
# Stands in the place of a rule's id.
TARGET = "(target)"

# By whether it lets more through, and whether it stops more.
_RELATIONS = {
    (False, False): "equivalent",
    (False, True): "stricter",
    (True, False): "weaker",
    (True, True): "incomparable",
}


class Difference(TypedDict):
    rule: str
    relation: str
    # What a witness cannot show.
    reason: str
    # A case that only the new rule lets through or, if there is none, that only the old one does.
    witness: Witness | None


class WholePack(TypedDict):
    """A pack that only one of the policies uses."""

    pack: str
    relation: str
    rules: list[str]


class PolicyDiff(TypedDict):
    version: int
    changes: list[Difference]
    packs: list[WholePack]
    weakened: bool


def _difference(rule: str, relation: str, reason: str = "", witness: Witness | None = None) -> Difference:
    return {"rule": rule, "relation": relation, "reason": reason, "witness": witness}


class _Shift(NamedTuple):
    """A difference that lies outside a rule's condition."""

    reason: str
    weakens: bool


class Side:
    """One of the two policies. A source with no policy has no rules."""

    def __init__(self, source: PolicySource, cache: Cache | None = None) -> None:
        policy = load_policy(source, cache) if unless_ignored(source, source.root, cache).paths else Policy()
        # A folder's programs are the root's.
        outer = source.outer()
        self.programs = files_by_program(policy.settings, outer.read)
        self._take(policy, {what: _contents(outer, files) for what, files in self.programs.items()})

    def _take(self, policy: Policy, contents: dict[str, dict[str, str]]) -> None:
        self.policy = policy
        # For each program, a digest of each of its files.
        self.contents = contents
        self.rules = {rule.id: rule for rule in policy.rules}
        self.scripts = {what: digest(files) for what, files in contents.items()}
        self.meanings = {each: Meanings(policy, each, self.scripts) for each in policy.kinds}

    def varied(self, policy: Policy, contents: dict[str, dict[str, str]]) -> Side:
        side = copy(self)
        side._take(policy, contents)
        return side

    def model(self, space: Space, name: str) -> RuleModel:
        rule = self.rules[name]
        return RuleModel(space, rule, self.meanings[rule.each])


def diff(old: Side, new: Side) -> PolicyDiff:
    changes = [_change(old, new, name) for name in {**old.rules, **new.rules}]
    if old.rules and new.rules and list(old.policy.targets) != list(new.policy.targets):
        reason = "the target differs, and with it what a change is compared to"
        changes.append(_difference(TARGET, "incomparable", reason))
    was, now = old.policy.weakened_severity, new.policy.weakened_severity
    if old.policy.hash and new.policy.hash and was != now:
        shift = _severity_shift(was, now)
        changes.append(_difference(WEAKENED, "weaker" if shift.weakens else "stricter", shift.reason))
    weakened = any(change["relation"] in WEAKENING for change in changes)
    packs = [*_packs_only_in(old, new, "removed"), *_packs_only_in(new, old, "added")]
    return {"version": 1, "changes": changes, "packs": packs, "weakened": weakened}


def _packs_only_in(side: Side, other: Side, relation: str) -> Iterator[WholePack]:
    shared = {"", *(rule.pack for rule in other.policy.all_rules)}
    for pack in dict.fromkeys(rule.pack for rule in side.rules.values() if rule.pack not in shared):
        # A rule that the other policy writes out under the same id is compared as any other.
        if rules := [name for name, rule in side.rules.items() if rule.pack == pack and name not in other.rules]:
            yield {"pack": pack, "relation": relation, "rules": rules}


def _change(old: Side, new: Side, name: str) -> Difference:
    if name not in old.rules:
        return _difference(name, "added")
    if name not in new.rules:
        is_off = any(rule.id == name for rule in new.policy.all_rules)
        return _difference(name, "removed", "its severity is now off" if is_off else "", _a_case_it_stopped(old, name))
    was, now = old.rules[name], new.rules[name]
    if was.each != now.each:
        return _difference(name, "incomparable", f"it was for each {was.each}, and is for each {now.each}")
    try:
        return _compare(old, new, was, now)
    except (TooLarge, RecursionError):
        return _difference(name, "incomparable", "it is too large to compare")


def _a_case_it_stopped(old: Side, name: str) -> Witness | None:
    space = Space()
    try:
        stopped = space.possible(space.diagram.negation(old.model(space, name).build().lets_through(by_trailer=False)))
        return space.witness(stopped) if stopped else None
    except (TooLarge, RecursionError):
        return None


def _compare(old: Side, new: Side, was: Rule, now: Rule) -> Difference:
    space = Space()
    negation = space.diagram.negation
    earlier, later = old.model(space, was.id), new.model(space, now.id)
    before = earlier.build().lets_through(by_trailer=False)
    # An unknown that was only advised on, and still is, is no new way through.
    after = later.build().lets_through(by_trailer=False, by_unknown=was.blocks)
    # The cases that only the new rule lets through, and those that only the old one does.
    opened = FALSE if before == after else space.possible(after, negation(before))
    closed = FALSE if before == after else space.possible(before, negation(after))
    shifts = [*_header_shifts(old, new, was, now), *_subject_shifts(old, new, was, now)]
    if not opened and not any(shift.weakens for shift in shifts):
        shifts += [_Shift(reason, True) for reason in _ways_around(earlier, later)]
    if not opened and _stops_less_by_other_reading(earlier, later):
        shifts.append(_Shift("a change that failed it by a second reading may now pass", True))
    if not closed and _stops_less_by_other_reading(later, earlier):
        shifts.append(_Shift("a change that passed may now fail it by a second reading", False))
    if was.severity != now.severity:
        shifts.append(_severity_shift(was.severity, now.severity))
    if was.blocks and not now.blocks:
        opened, closed = space.possible(negation(before)), FALSE
    weaker = bool(opened) or any(shift.weakens for shift in shifts)
    stricter = bool(closed) or any(not shift.weakens for shift in shifts)
    reasons = [shift.reason for shift in shifts]
    if opened or closed:
        reasons += _changed_settings(old, new, now)
    if _edit_of(was) != _edit_of(now):
        reasons.append("its `edit` has changed, and with it what `fix` writes")
    case = opened if weaker else closed
    return _difference(was.id, _RELATIONS[weaker, stricter], "; ".join(reasons), space.witness(case) if case else None)


def _severity_shift(was: str, now: str) -> _Shift:
    rank = ("off", *SEVERITIES).index
    return _Shift(f"its severity goes from {was} to {now}", rank(now) < rank(was))


def _stops_less_by_other_reading(one: RuleModel, other: RuleModel) -> bool:
    if not one.may_pass_by_luck or one.rule.blocks != other.rule.blocks:
        return False
    ours, theirs = (each.by_other_reading().lets_through(by_trailer=False) for each in (one, other))
    return other.rule.unknown_blocks < one.rule.unknown_blocks or not one.space.follows(theirs, ours)


def _edit_of(rule: Rule) -> object:
    edit = rule.demand.value.edit
    return edit and (edit.kind, edit.place, edit.value)


def _subject_shifts(old: Side, new: Side, was: Rule, now: Rule) -> Iterator[_Shift]:
    """A rule may be put to more than the changed files, or the branch's commits."""
    squashed, squashes = old.policy.settings.squashes, new.policy.settings.squashes
    # The forge keeps a squashed branch's own commits, so a rule that redacts is checked on them even so.
    was_in_branch = was.in_history and (was.redacts or not squashed)
    is_in_branch = now.in_history and (now.redacts or not squashes)
    subjects = {
        "every document that refers to a changed one": (was.can_break_untouched, now.can_break_untouched),
        "the untouched files for which a change makes `when` true": (bool(was.trigger), bool(now.trigger)),
        "a pull request that has no commits of its own": (was.has_one_subject, now.has_one_subject),
        "the files in each commit": (was.in_history, now.in_history),
        "the files in each commit of a branch": (was_in_branch, is_in_branch),
        "the pull request's title": (squashed and was.is_about_subject_line, squashes and now.is_about_subject_line),
    }
    for subject, (before, after) in subjects.items():
        if before and not after:
            yield _Shift(f"it is no longer checked on {subject}", True)
            return
    for subject, (before, after) in subjects.items():
        if after and not before:
            yield _Shift(f"it is now checked on {subject}", False)
            return


def _ways_around(earlier: RuleModel, later: RuleModel) -> Iterator[str]:
    """How a change may get past a rule that, subject for subject, is at least as strict as it was."""
    was, now = earlier.rule, later.rule
    if was.allows_existing and now.allows_existing and not keeps_faults(earlier, later):
        yield "under `existing: allow`, a file that already fails the new rule may now be made to fail the old one"
    elif was.can_break_untouched and not keeps_faults(earlier, later, is_untouched=True):
        yield "an untouched file that already fails the new rule is no longer protected"
    if was.trigger and now.trigger and not keeps_triggers(earlier, later):
        yield "its `when` differs, and with it which untouched files it is checked on"
    if not earlier.has_file:
        before, after = ([each.paths for each in model.waivers if each.paths] for model in (earlier, later))
        if len(before) > MOST_COMBINED and len(after) > 1 and before != after:
            yield "it has too many waivers to tell which of them now combine"
        if after and now.has_one_subject and not was.has_one_subject:
            yield "its waivers now answer for the branch as a whole, and not for each commit"
    elif pairing_matters(earlier, later):
        yield "a document may now be paired with another old version, or with none"
    elif lets_a_move_through(earlier, later):
        yield "a move that it stopped, as a new file or a deletion, may now pass"


def _header_shifts(old: Side, new: Side, was: Rule, now: Rule) -> Iterator[_Shift]:
    """Once a type needs a header, the fields of a document without one are unknown, where they were absent."""
    for name, type in new.policy.types.items():
        if name not in old.policy.types or old.policy.types[name].needs_header == type.needs_header:
            continue
        reads_own = now.each in (name, "file") and (now.reads.fields or now.reads.old_fields)
        if not reads_own and name not in now.reads.document_types:
            continue
        had_answer = bool(type.derived) or (not now.is_declared and _absorbs_absence(now))
        # A type's own checks leave such a document to its `parse` rule, whose change is reported.
        is_affected = old.policy.id_of(f"{name}.parse") not in old.rules if now.is_declared else had_answer
        if type.needs_header and had_answer and (now.allows_existing or was.can_break_untouched):
            yield _Shift(f"{name} documents now need a header", False)
            yield _Shift("one that has none already fails, which may hide a new fault", True)
        elif is_affected and not type.needs_header:
            yield _Shift(f"{name} documents no longer need a header", True)
        elif is_affected:
            yield _Shift(f"{name} documents now need a header", was.blocks and not now.unknown_blocks)


def _absorbs_absence(rule: Rule) -> bool:
    """Whether the rule can turn a missing field into an answer."""
    inside = list(parts(rule.tree))
    owners = {id(part.owner) for part in inside if isinstance(part, Member)}
    return bool(rule.reads.trees) or any(
        isinstance(part, NativeCall | PredicateCall)
        or (isinstance(part, Call) and FUNCTIONS[part.name].absorbs_absence)
        or (part in (Name("doc"), Name("old")) and id(part) not in owners)
        for part in inside
    )


def _changed_settings(old: Side, new: Side, rule: Rule) -> Iterator[str]:
    """Why a rule that reads as it did may now mean something else."""
    before, after, reads = old.policy.settings, new.policy.settings, rule.reads
    for what in (f"the command {name}" for name in sorted(reads.commands)):
        if (before.programs.get(what), old.scripts.get(what)) != (after.programs[what], new.scripts[what]):
            yield f"{what}, or a file that it names, has changed"
    if reads.plugin and old.scripts.get("the plugins") != new.scripts.get("the plugins"):
        yield "a plugin has changed"
    is_lifecycle = isinstance(rule.requirement, MovesLegally)
    differs = {
        "canon": reads.canon and before.canon != after.canon,
        "judge": reads.judge and before.judge != after.judge,
        "signers": reads.signature and before.signers != after.signers,
        "timezone": reads.clock and before.timezone != after.timezone,
        "merge": is_lifecycle and before.merge != after.merge,
    }
    yield from (f"`{key}` has changed" for key in differs if differs[key])
    if is_lifecycle:
        steps_before, steps_after = (_steps(side.policy.types[rule.each].lifecycle) for side in (old, new))
        yield from (f"it now allows {step}" for step in steps_after if step not in steps_before)
        yield from (f"it no longer lists {step}" for step in steps_before if step not in steps_after)


def _steps(lifecycle: Lifecycle | None) -> list[str]:
    if lifecycle is None:
        return []
    moves = [f"{was} -> {now}" for was, targets in (lifecycle.moves or {}).items() for now in targets]
    return [*(f"a start as {state}" for state in lifecycle.start or ()), *moves]


def _contents(source: PolicySource, files: ProgramFiles) -> dict[str, str]:
    contents = {}
    for path in {*files.named, *files.imported, *filter(files.holds, _files_under(source, files.roots))}:
        try:
            if (content := source.read(path)) is not None:
                # A checkout may have other line ends than the commit that it is compared with.
                contents[path] = sha256(content.replace(b"\r\n", b"\n")).hexdigest()
        except PolicyError:
            # It is too large to read.
            contents[path] = source.stamp(path) or ""
    return contents


def _files_under(source: PolicySource, roots: Sequence[str]) -> Iterator[str]:
    if isinstance(source, StoredSource):
        yield from source.snapshot.files(roots)
    elif isinstance(source, FolderSource):
        # A pack that is about to be taken is not on the disk yet.
        yield from source.copied
        for root in roots:
            for parent, folders, names in os.walk(os.path.join(source.top, root)):
                folders[:] = [folder for folder in folders if folder not in (".git", "__pycache__")]
                for name in names:
                    yield os.path.relpath(os.path.join(parent, name), source.top).replace(os.sep, "/")
    elif isinstance(source, TextSource):
        yield from source.files
        yield from _files_under(source.under, roots) if source.under else ()
