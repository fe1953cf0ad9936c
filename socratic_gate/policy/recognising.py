"""Whether a file in `policies/` is one of ours. Many other tools keep theirs in a folder of that name."""

from __future__ import annotations

import re
from functools import lru_cache

from socratic_gate.errors import PolicyError
from socratic_gate.syntax.decoding import decode

_TOP_KEY = r"""(?m)(?:^|\A\s*\{{\s*)["']?(?:{})["']?\s*:"""
_CONDITION = r"""(?m)(?:^|[{,])[\s-]*["']?(?:require|forbid)["']?\s*:"""
# A policy that loads has one of these words, or spells one with an escape.
_ANY_SIGN = r"rules|document|use|each|require|forbid|version|\\"
_ONLY_IN_OUR_RULES = {"require", "forbid", "each", "why"}


@lru_cache(maxsize=256)
def is_ours(path: str, content: bytes) -> bool:
    """True of some file in every policy that loads, and of a broken one that is still like a policy."""
    text = decode(content)

    def has_top_key(names: str) -> bool:
        return re.search(_TOP_KEY.format(names), text) is not None

    # These settle most files without the parser, which a commit should not wait for.
    if path.lower().endswith((".vsl", ".vsm")) or has_top_key("uses?"):
        return True
    if path.endswith("/policy.yaml") and not text.strip():
        return True
    if has_top_key("rules") and re.search(_CONDITION, text):
        return True
    if has_top_key("apiVersion") or not re.search(_ANY_SIGN, text):
        return False
    from socratic_gate.policy.load.files import PolicyFile

    try:
        root = PolicyFile(path, content).read()
    except PolicyError:
        return has_top_key("rules|documents") or re.search(_CONDITION, text) is not None
    top = root.natural() if root else None
    return isinstance(top, dict) and _is_like_a_policy(top)


def _is_like_a_policy(top: dict[str, object]) -> bool:
    from socratic_gate.policy.load.keys import POLICY

    said = {key for key, value in top.items() if value or key in POLICY}
    if "use" in top or (said and said <= POLICY.keys() and not isinstance(top.get("rules"), list)):
        return True
    for section, held in top.items():
        entries = held.values() if isinstance(held, dict) else held if isinstance(held, list) else ()
        keys = {key for entry in entries if isinstance(entry, dict) for key in entry}
        if keys & _ONLY_IN_OUR_RULES or (section.startswith("document") and "paths" in keys):
            return True
    return False
