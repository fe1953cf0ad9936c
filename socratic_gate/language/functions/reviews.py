"""The functions about who owns files, and who has approved."""

from __future__ import annotations

from functools import lru_cache

from socratic_gate.evidence.git.objects import Snapshot, from_root
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import Wording, function
from socratic_gate.reads import Reads
from socratic_gate.syntax.codeowners import MAX_BYTES, PLACES, CodeOwners, Ownership
from socratic_gate.syntax.decoding import decode
from socratic_gate.syntax.globs import compile_globs


@function(
    "owners(path: text) -> list of text",
    "The path's owners, as the target's CODEOWNERS writes them.",
    reads=Reads(target_files=frozenset(PLACES)),
)
def _owners(scope: Scope, path: str) -> list[str]:
    return _code_owners(scope.target.outer).owners(from_root(scope.target.folder, path))


@lru_cache(maxsize=2)
def _code_owners(target: Snapshot) -> CodeOwners:
    place, content = next(((at, found) for at in PLACES if (found := target.read(at)) is not None), ("", None))
    if content is None or len(content) >= MAX_BYTES:
        reason = "the target has no CODEOWNERS file" if content is None else "CODEOWNERS is past the limit of 3 MB"
        raise Unknown("unreadable", reason, None, f"land a usable {place or 'CODEOWNERS'} on the target first")
    return CodeOwners(decode(content), place)


@function(
    "owners_approved(patterns?: list) -> boolean",
    "Whether each changed file that has owners is approved by one. In a file rule, that file alone; "
    "with a list of globs, only the files that match, and each of those must have an owner.",
    reads=Reads(pr=True, change=True, changed_files=True, target_files=frozenset(PLACES)),
    wording=Wording(
        says=("an owner's approval is missing", "the owners have approved"),
        remedy=("withdraw the approval", "get an owner's approval of the latest commit"),
        general=("the owners have not approved", "the owners have approved"),
    ),
)
def _owners_approved(scope: Scope, patterns: list[str] | None = None) -> bool:
    pr = scope.shared.pr
    files = [scope.own_file] if scope.own_file else scope.change.files
    paths = dict.fromkeys(path for file in files for path in (file.delta.old_path, file.delta.path))
    waiting, doubts = [], []
    for path in paths if patterns is None else filter(compile_globs(tuple(map(str, patterns))).match, paths):
        claims = _code_owners(scope.target.outer).claims(from_root(scope.target.folder, path))
        if not claims and patterns is not None:
            raise Unknown("unreadable", f"{path} has no owner to approve it", None, "give it one in CODEOWNERS first")
        required = [claim for claim in claims if claim.approvals]
        if not required and patterns is not None:
            # A file that is asked about by name needs an approval, even if all its sections are optional.
            required = [Ownership(_owners(scope, path), 1)]
        for claim in required:
            outcome = _is_met(scope, claim, {login.lower() for login in pr.approvers})
            if isinstance(outcome, Unknown):
                doubts.append(outcome)
            elif not outcome:
                count = f"{claim.approvals} approvals from " if claim.approvals > 1 else ""
                waiting.append(f"{path} needs {count}{' or '.join(claim.owners)}")
    if doubts and not waiting:
        raise doubts[0]
    if waiting:
        more = f"; and {len(waiting) - 3} more" if len(waiting) > 3 else ""
        scope.evidence = {"output": "; ".join(waiting[:3]) + more}
    return not waiting


@function(
    "policy_files() -> list of text",
    "Globs for the policy's folder and the files that it names: schemas, signers, canon, and its programs' files.",
    reads=Reads(policy_files=True),
    wording=Wording(noun="the policy's files", general_noun="the policy's files"),
    is_fixed=True,
)
def _policy_files(scope: Scope) -> list[str]:
    return scope.change.memo.once(_policy_files, lambda: scope.shared.policy_files(scope.change))


def _is_met(scope: Scope, claim: Ownership, approvers: set[str]) -> bool | Unknown:
    if len(approvers) < claim.approvals:
        return False
    counted = approvers.intersection(owner.lower().removeprefix("@") for owner in claim.owners)
    doubt = None
    for owner in claim.owners if len(counted) < claim.approvals else ():
        try:
            counted |= approvers.intersection(map(str.lower, _members(scope, owner)))
        except Unknown as unknown:
            doubt = doubt or unknown
    return len(counted) >= claim.approvals or doubt or False


def _members(scope: Scope, owner: str) -> list[str]:
    """The logins that an owner stands for, beside its own."""
    if not owner.startswith("@") or owner.startswith("@@"):
        raise Unknown("unreadable", f"no login is known for the owner {owner}", None, "name owners as @login")
    return scope.shared.pr.forge.members(owner[1:]) if "/" in owner else []
