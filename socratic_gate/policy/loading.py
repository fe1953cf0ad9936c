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
    if policy is None or any(source.stamp(path) != stamp for path, stamp in policy.data_files.items()):
        from socratic_gate.policy.load.loader import Loader

        for path in source.paths:
            if source.stamp(path) is None:
                problem = f"cannot load {path}: it is a link that leads nowhere, or out of the repository"
                raise PolicyError(path, TextError(problem))
        policy = Loader(source).load()
        cache.save("policy", source.key, policy, encode)
    return replace(policy, origin=PolicyOrigin(source.name, source.place, source.snapshot, is_trusted))
