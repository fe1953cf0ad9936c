"""Commit signatures, as git checks them."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Sequence

from socratic_gate.evidence.git.commits import Commit
from socratic_gate.evidence.git.repository import Git, to_bytes, to_text
from socratic_gate.evidence.unknown import Unknown


def verify(git: Git, commits: Sequence[Commit], signers: str | None) -> dict[str, tuple[str, str]]:
    """Git's letter for each commit's signature, and the signer. `signers` is the text of an allowed-signers file."""
    by_committer: dict[str, list[str]] = {}
    for commit in commits:
        by_committer.setdefault(commit.committer.email, []).append(commit.sha)
    found = {}
    with tempfile.TemporaryDirectory(prefix="socratic-gate-") as scratch:
        path = os.path.join(scratch, "signers")
        options = () if signers is None else ("-c", f"gpg.ssh.allowedSignersFile={path}")
        # Not rev-list, which in older versions of git reads no `gpg.*` setting.
        listing = ("log", "--no-show-signature", "--no-walk=unsorted", "--stdin", "--format=%H %G? %GS")
        for email, oids in by_committer.items():
            with open(path, "wb") as stream:
                stream.write(to_bytes(_with_first(email, signers or "")))
            _, output, _ = git.attempt(*options, *listing, stdin="\n".join(oids).encode() + b"\n")
            # GPG names a signer as `Name <address>`.
            for oid, letter, signer in re.findall(r"(?m)^(\w+) (\w) (?:.*<(?=.*>$))?(.*?)>?$", to_text(output)):
                found[oid] = letter, signer
    return found


def _with_first(email: str, signers: str) -> str:
    """A key may be listed under several addresses, and git gives only the first."""
    lines = re.findall(r"(?m)^[ \t]*([^#\s]\S*)([ \t].*)", signers)
    own = (name + key for names, key in lines for name in names.strip('"').split(",") if name.lower() == email.lower())
    return "\n".join([*own, signers])


def is_good(letter: str | None, is_ssh: bool, has_signers: bool) -> bool:
    """For a commit that carries a signature."""
    program = "ssh-keygen" if is_ssh else "gpg"
    if is_ssh and not has_signers:
        # A clone's own signers file would give each gate another answer, and may be one that the change edits.
        remedy = "name an allowed-signers file with `signers`"
        raise Unknown("unreadable", "the policy does not say whose SSH keys count", None, remedy)
    if letter == "G":
        return True
    if shutil.which(program) is None:
        raise Unknown("unreadable", f"the signature cannot be checked without {program}", None, f"install {program}")
    # Bad, expired or revoked; or, for SSH, made by a key that is not among the signers.
    if letter in ("B", "X", "Y", "R") or (letter == "U" and is_ssh):
        return False
    if is_ssh:
        raise Unknown("unreadable", "git cannot check this SSH signature", None, "check the signers file")
    reason = f"the key that signed this commit is {'not trusted in' if letter == 'U' else 'not in'} the GPG keyring"
    raise Unknown("unreadable", reason, None, "import and trust the key, or sign with an SSH key among `signers`")
