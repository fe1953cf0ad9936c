"""A source to its policy, through the cache that spares compiling it again."""

from __future__ import annotations

from contextlib import suppress
from typing import TypeVar

from socratic_gate.errors import GateError, PolicyError, TextError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.git.objects import from_root
from socratic_gate.evidence.settings import PolicyOrigin
from socratic_gate.policy.model import Policy, Rule, names_folder_rule
from socratic_gate.policy.sources import PolicySource
from socratic_gate.structs import decode, encode, replace
from socratic_gate.syntax.globs import globs_under
from socratic_gate.syntax.nodes import allow_deep_trees

S = TypeVar("S", bound=PolicySource)


def load_policy(source: PolicySource, cache: Cache | None = None, is_trusted: bool = False) -> Policy:
    """A folder's policy is given as it judges: under its folder's name, with the root's severities and waivers."""
    root = root_of(source, cache) if source.folder else None
    policy = load_as_written(source, root, cache, is_trusted)
    return _under_root(policy, source.folder, root) if root else policy


def root_of(source: PolicySource, cache: Cache | None) -> Policy:
    """The policy of the repository's root. Where there is none, an empty one."""
    if source.root:
        return source.root
    outer = source.outer()
    return load_policy(outer, cache) if outer.paths else Policy()


def unless_ignored(source: S, root: Policy | None = None, cache: Cache | None = None) -> S:
    """The same source, under this root or else the one beside it. It has no paths if that ignores its folder."""
    if source.folder and source.paths:
        source.root = root
        # If the root's policy is broken, loading this one will say so.
        with suppress(PolicyError):
            source.root = root_of(source, cache)
        if source.root and source.root.ignores(source.folder):
            source.paths = []
    return source


def _under_root(policy: Policy, folder: str, root: Policy) -> Policy:
    def named(rule: Rule) -> Rule:
        name = f"{folder}:{rule.id}"
        given = [severity for pattern, severity in root.folder_severities if names_folder_rule(pattern, name)]
        return replace(rule, id=name, prefix=f"{folder}:{rule.prefix}", severity=[rule.severity, *given][-1])

    rules = list(map(named, policy.all_rules))
    waivers = [
        replace(
            waiver,
            rule=f"{folder}:{waiver.rule}",
            rules=[f"{folder}:{name}" for name in waiver.rules],
            paths=globs_under(folder, waiver.paths),
        )
        for waiver in policy.waivers
    ]
    for waiver in root.waivers:
        if names := [rule.id for rule in rules if names_folder_rule(waiver.rule, rule.id)]:
            waivers.append(replace(waiver, rules=names))
    return replace(
        policy, all_rules=rules, waivers=waivers, weakened_severity=root.weakened_severity, folder=folder, root=root
    )


def load_as_written(
    source: PolicySource, root: Policy | None, cache: Cache | None = None, is_trusted: bool = False
) -> Policy:
    """`root` lends a folder's policy its programs and settings."""
    if not source.paths:
        raise GateError(f"there is no policy in {source.place}", "`socratic-gate init` writes one")
    if source.hidden:
        path = from_root(source.folder, source.hidden[0])
        problem = f"{path} in {source.place} is a link or a submodule, so the rules in it cannot be read"
        raise PolicyError(path, TextError(problem, hint="keep the policy's files in the policy's own folder"))
    allow_deep_trees()
    cache = cache or Cache(None)
    key = source.key + (root.hash if root else "")
    policy: Policy | None = cache.load("policy", key, decode)
    stamps = {**policy.data_files, **policy.schemas} if policy else {}
    if policy is None or any(source.stamp(path) != stamp for path, stamp in stamps.items()):
        from socratic_gate.policy.load.loader import Loader

        for path in source.paths:
            if source.stamp(path) is None:
                shown, bounds = from_root(source.folder, path), source.folder or "the repository"
                problem = f"cannot load {shown}: it is a link that leads nowhere, or out of {bounds}"
                raise PolicyError(shown, TextError(problem))
        policy = Loader(source, root).load()
        cache.save("policy", key, policy, encode)
    return replace(policy, origin=PolicyOrigin(source.name, source.place, source.snapshot, is_trusted, source.paths))


def holds_a_pack(source: PolicySource, cache: Cache) -> bool:
    """Only a policy has a lock, and only a pack has `about` or `settings`. Cached, to spare a commit the parser."""
    if source.lock is not None:
        return False
    is_pack: bool | None = cache.load("is-pack", source.key)
    if is_pack is None:
        from socratic_gate.policy.load.files import PolicyFile

        roots = (PolicyFile(source.shown(path), source.read(path) or b"").read() for path in source.paths)
        is_pack = any(
            root and isinstance(root.value, dict) and root.value.keys() & {"about", "settings"} for root in roots
        )
        cache.save("is-pack", source.key, is_pack)
    return is_pack
