"""What a change does to a policy, in sentences, and which of those things count as weakening it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.git.history import base_tree, resolve
from socratic_gate.evidence.git.objects import Objects, Snapshot, from_root
from socratic_gate.evidence.git.repository import Git
from socratic_gate.evidence.plain import quote
from socratic_gate.evidence.settings import ProgramSpec
from socratic_gate.gate.layers import Policies, cache_of, local_targets
from socratic_gate.gate.weakening import PolicyEdit
from socratic_gate.language.functions import function_of
from socratic_gate.language.terms import Call, constant_texts
from socratic_gate.language.trees import terms_in
from socratic_gate.language.values import either
from socratic_gate.policy.model import WEAKENED, Policy, Rule, Waiver
from socratic_gate.policy.packs import open_pack
from socratic_gate.policy.sources import FOLDERS, PolicySource, StoredSource
from socratic_gate.report.lines import count_of
from socratic_gate.structs import replace
from socratic_gate.syntax.globs import compile_globs, globs_under
from socratic_gate.syntax.nodes import Node
from socratic_gate.tools.proof.diff import TARGET, WEAKENING, Difference, Side, diff
from socratic_gate.tools.proof.identity import canonical
from socratic_gate.tools.proof.inclusion import within
from socratic_gate.tools.proof.ranges import Described

TRAILER = f"Gate-Waive: {WEAKENED} REASON"
TRAILER_NOTE = f'This weakens the policy, so its commit needs the trailer "{TRAILER}".'

_TIMES = ("timeout", "ttl")
# Globs that match both of these in a folder are taken to match all that it holds.
_ANY_PATHS = ("any.name", "any/folder/any.name")


def policy_edits(before: PolicySource, after: PolicySource, cache: Cache) -> list[PolicyEdit]:
    """Weakenings come first."""
    # Loading empties the `paths` of a folder that the root ignores.
    has_files = bool(after.paths)
    old, new = Side(before, cache), Side(after, cache)
    if not after.paths:
        does = "has `ignore_policies` switch off the policy" if has_files else "removes the policy"
        return [PolicyEdit(f"{does} of {after.folder}" if after.folder else does, "weakening")] if before.paths else []
    if (old.policy.hash, old.policy.data_files, old.contents) == (new.policy.hash, new.policy.data_files, new.contents):
        return []
    edits = [*_rule_edits(_essential(old), _essential(new)), *_waiver_edits(old, new), *_minor_edits(old, new)]
    homes = [source.paths[0].partition("/")[0] for source in (after, before) if source.paths]
    if homes == list(FOLDERS) and any(each.weight == "weakening" for each in edits):
        edits.insert(0, PolicyEdit(f"switches off {FOLDERS[1]}/ by adding {FOLDERS[0]}/", "weakening"))
    return sorted(edits, key=lambda each: each.weight != "weakening")


def needs_trailer(git: Git, after: PolicySource) -> bool:
    """Whether a commit of this policy would have to give a reason that no earlier commit can have given."""
    head, policies, cache = resolve(git, "HEAD"), Policies(Objects(git), within=after.folder), cache_of(git)

    def lost(base: PolicySource, source: PolicySource) -> set[str]:
        return {repr(each) for each in policy_edits(base, source, cache) if each.weight == "weakening"}

    # If a committed policy does not load, the commit will say so.
    with suppress(GateError):
        if head and (policy := policies.if_it_loads(head)):
            since = next((target.oid for target in local_targets(Policies(policies.objects), policy, [head])), head)
            base = StoredSource(
                Snapshot(policies.objects, base_tree(git, since, [head])).within(after.folder), "the target"
            )
            is_asked = policies.of_commit(since).policy.weakened_severity == "confirm"
            return is_asked and bool(lost(base, after) - lost(base, policies.at(head)))
    return False


def _essential(side: Side) -> Side:
    """Without its waivers, and without all in which an edit is only advice. Those are told apart."""

    def untimed(spec: ProgramSpec) -> ProgramSpec:
        spec = spec.copy()
        spec.pop("timeout", None)
        spec.pop("ttl", None)
        return spec

    settings = side.policy.settings
    settings = replace(
        settings,
        commands={name: untimed(spec) for name, spec in settings.commands.items()},
        canon={name: untimed(spec) for name, spec in settings.canon.items()},
        judge=untimed(settings.judge),
    )
    contents = {
        what: {path: digest for path, digest in files.items() if not _is_for_bots(side, what, path)}
        for what, files in side.contents.items()
    }
    return side.varied(replace(side.policy, settings=settings, waivers=[]), contents)


@cache
def _manifest_names() -> set[str]:
    lockfiles = open_pack(Node("lockfiles", 1, 1)).data["lockfiles"]
    assert isinstance(lockfiles, dict)
    return set(lockfiles).union(*lockfiles.values())


def _is_for_bots(side: Side, what: str, path: str) -> bool:
    """Whether it is a manifest or a lockfile under `files`, which an update bot edits."""
    if not side.programs[what].is_only_listed(path):
        return False
    is_requirements = re.search(r"(?:requirements|constraints)[^/]*(?:/[^/]+)?\.(?:txt|in)$", path) is not None
    return is_requirements or posixpath.basename(path) in _manifest_names()


def _minor_edits(old: Side, new: Side) -> Iterator[PolicyEdit]:
    for what, spec in new.policy.settings.programs.items():
        if (was := old.policy.settings.programs.get(what)) is None:
            continue
        for key in (key for key in _TIMES if was.get(key) != spec.get(key)):
            yield PolicyEdit(f"changes the {key} of {what}", "advice")
        before, after = old.contents[what], new.contents[what]
        for path in sorted({*before, *after}):
            if before.get(path) != after.get(path) and _is_for_bots(new, what, path):
                yield PolicyEdit(f"edits {path}, which {what} depends on", "advice")


def _rule_edits(old: Side, new: Side) -> Iterator[PolicyEdit]:
    result = diff(old, new)
    for pack in result["packs"]:
        named = f"the pack {pack['pack']}, with {count_of(len(pack['rules']), 'rule')}"
        is_added = pack["relation"] == "added"
        yield PolicyEdit(f"adds {named}", "harmless") if is_added else PolicyEdit(f"removes {named}", "weakening")
    folded = {rule for pack in result["packs"] for rule in pack["rules"]}
    for change in result["changes"]:
        if change["relation"] == "equivalent" or change["rule"] in folded:
            continue
        if change["relation"] in WEAKENING:
            yield PolicyEdit(_sentence(change, old, new), "weakening", _identity(change["rule"], new))
        else:
            yield PolicyEdit(_sentence(change, old, new), "harmless")


def _identity(name: str, side: Side) -> object:
    """What a weakened rule has become. A trailer answers for that, and for no further edit."""
    if name == TARGET:
        return side.policy.targets
    if (rule := side.rules.get(name)) is None:
        return None
    flags = rule.severity, rule.advises_on_unknown, rule.allows_existing, rule.in_history, rule.redacts
    type = side.policy.types.get(rule.each)
    return side.meanings[rule.each].name_of(rule), flags, canonical(type and type.paths)


def _sentence(change: Difference, old: Side, new: Side) -> str:
    name, relation = change["rule"], change["relation"]
    if name == TARGET:
        return "changes `target`, and with it what a change is compared to"
    if relation == "removed":
        is_off = any(rule.id == name for rule in new.policy.all_rules)
        return f"{'switches off' if is_off else 'removes'} the rule {name}"
    if relation not in WEAKENING:
        return f"{'adds' if relation == 'added' else 'tightens'} the rule {name}"
    how = "; ".join(filter(None, [change["reason"], *_new_keys(old.rules.get(name), new.rules.get(name))]))
    if relation == "weaker":
        how = how or _example(change)
        return f"loosens the rule {name}{f': {how}' if how else ''}"
    return f"alters the rule {name}, which cannot be shown to stop all that it did{f': {how}' if how else ''}"


def _new_keys(was: Rule | None, now: Rule | None) -> Iterator[str]:
    if was and now:
        if now.advises_on_unknown > was.advises_on_unknown:
            yield "it no longer blocks what it cannot tell"
        if now.allows_existing > was.allows_existing:
            yield "it now allows old faults"
        if was.paths and now.paths and not within(was.paths, now.paths):
            yield f"it covered {either(was.paths, 'and')}, and now covers {either(now.paths, 'and')}"


def _example(change: Difference) -> str:
    """Only a plain value is worth telling. The truths of conditions mean little without the rule beside them."""
    facts = change["witness"]["facts"] if change["witness"] else {}
    values = [(text, value) for text, value in facts.items() if not isinstance(value, bool | Described)]
    return f"it can now pass when {values[0][0]} is {quote(values[0][1])}" if len(values) == 1 else ""


def _waiver_edits(old: Side, new: Side) -> Iterator[PolicyEdit]:
    for waiver in new.policy.waivers:
        rules = [new.rules[name] for name in waiver.rules if name in new.rules and name in old.rules]
        if not all(_is_covered(waiver, rule.id, old.policy.waivers) for rule in rules):
            counts = [waiver.rule] != list(waiver.rules) or _is_broad(waiver, rules[0], new.policy)
            yield PolicyEdit(f"adds {_described(waiver, new.policy)}", "weakening" if counts else "harmless")
    for waiver in old.policy.waivers:
        if not all(_is_covered(waiver, name, new.policy.waivers) for name in waiver.rules if name in new.rules):
            yield PolicyEdit(f"removes {_described(waiver, old.policy)}", "harmless")


def _is_covered(waiver: Waiver, rule: str, others: Sequence[Waiver]) -> bool:
    return any(
        rule in each.rules
        and each.expires >= waiver.expires
        and (not each.repositories or list(each.repositories) == list(waiver.repositories))
        and (not each.paths or (bool(waiver.paths) and within(waiver.paths, each.paths)))
        for each in others
    )


def _is_broad(waiver: Waiver, rule: Rule, policy: Policy) -> bool:
    """Whether it covers the whole rule, alone or with the rule's other waivers, or a rule that guards the policy."""
    globs = [glob for each in policy.waivers if rule.id in each.rules for glob in each.paths if glob[0] != "!"]
    if rule.reads.policy_files or all(glob[0] == "!" for glob in waiver.paths):
        return True
    everywhere, *places = (globs_under(policy.folder, place) for place in (["**"], *_places(rule, policy)))
    if any(_takes_in(globs, place) for place in (everywhere, *places)):
        return True
    own = (from_root(policy.folder, path) for path in (*policy.origin.paths, *policy.data_files))
    waived = filter(compile_globs(tuple(waiver.paths)).match, own)
    return any(compile_globs(tuple(place)).match(path) for path in waived for place in places or [["**"]])


def _takes_in(globs: Sequence[str], place: Sequence[str]) -> bool:
    """Whether the globs may match all that the place does. `within` alone knows only the usual spellings."""
    match = compile_globs(tuple(globs)).match

    def takes(glob: str) -> bool:
        folder = glob.removesuffix("**").rstrip("/")
        is_whole = all(match(posixpath.join(folder, path)) for path in _ANY_PATHS)
        return is_whole or within([glob], globs) or ("*" not in glob and match(glob))

    return all(takes(glob) for glob in [each for each in place if not each.startswith("!")] or ["**"])


def _places(rule: Rule, policy: Policy) -> Iterator[Sequence[str]]:
    """Each list of globs by which the rule picks its files."""
    if type := policy.types.get(rule.each):
        yield type.paths
    for term in terms_in(rule.tree):
        function = function_of(term)
        if isinstance(term, Call) and function and (function.tests_path or function.selects_changed_files):
            yield from filter(None, [constant_texts(term.arguments[1:] if function.tests_path else term.arguments)])


def _described(waiver: Waiver, policy: Policy) -> str:
    rules = f"the rule {waiver.rule}"
    if [waiver.rule] != list(waiver.rules):
        rules = "every rule" if len(waiver.rules) == len(policy.all_rules) else f"the rules {waiver.rule}"
    paths = f" for {either(waiver.paths, 'and')}" if waiver.paths else ""
    places = f" in {either(waiver.repositories, 'and')}" if waiver.repositories else ""
    return f"a waiver of {rules}{paths}{places} until {waiver.expires}"
