"""A source to its policy, through the cache that spares compiling it again."""

from __future__ import annotations

from socratic_gate.errors import GateError, PolicyError, TextError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.settings import PolicyOrigin
from socratic_gate.policy.model import Policy
from socratic_gate.policy.sources import PolicySource
from socratic_gate.structs import decode, encode, replace
from socratic_gate.syntax.nodes import allow_deep_trees


def load_policy(source: PolicySource, cache: Cache | None = None, is_trusted: bool = False) -> Policy:
    if not source.paths:
        raise GateError(f"there is no policy in {source.place}", "`socratic-gate init` writes one")
    if source.hidden:
        path = source.hidden[0]
        problem = f"{path} in {source.place} is a link or a submodule, so the rules in it cannot be read"
        raise PolicyError(path, TextError(problem, hint="keep the policy's files in the policy's own folder"))
    allow_deep_trees()
    cache = cache or Cache(None)
    policy: Policy | None = cache.load("policy", source.key, decode)
    stamps = {**policy.data_files, **policy.schemas} if policy else {}
    if policy is None or any(source.stamp(path) != stamp for path, stamp in stamps.items()):
        from socratic_gate.policy.load.loader import Loader

        for path in source.paths:
            if source.stamp(path) is None:
                problem = f"cannot load {path}: it is a link that leads nowhere, or out of the repository"
                raise PolicyError(path, TextError(problem))
        policy = Loader(source).load()
        cache.save("policy", source.key, policy, encode)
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
