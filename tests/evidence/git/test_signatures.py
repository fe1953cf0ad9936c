"""`commit.signed` and `commit.signer`, with real keys."""

import shutil
import tempfile

import pytest
from scenes import blocked, branch, rule

SIGNED = rule("commit.signed")
needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")


@pytest.fixture
def keys(repo, tmp_path):
    """Each key's line for an allowed-signers file."""
    lines = {}
    for name in ("known", "other"):
        assert repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name).returncode == 0
        lines[name] = "test@example.com " + (tmp_path / f"{name}.pub").read_text()
    repo.git("config", "gpg.format", "ssh")
    return lines


def sign(repo, key, files=None):
    repo.stage(files or {})
    repo.git("commit", "-q", "--no-verify", "--allow-empty", f"-S{key}", "-m", "signed")
    return repo.git("rev-parse", "HEAD")


def faults(repo, tip="work"):
    return {finding["commit"]: finding["outcome"] for finding in repo.check(range=f"main..{tip}")["findings"]}


@needs_ssh
def test_only_the_targets_signers_count(repo, keys, tmp_path):
    repo.policy("signers: signers\n" + SIGNED, {"signers": keys["known"]})
    branch(repo)
    assert repo.outcomes() == {("r", None): "deferred"}
    good = sign(repo, tmp_path / "known")
    unsigned = repo.commit()
    adds_its_key = sign(repo, tmp_path / "other", {"signers": keys["known"] + keys["other"]})
    repo.git("config", "gpg.ssh.allowedSignersFile", repo.path / "signers")
    assert faults(repo) == {unsigned: "fail", adds_its_key: "fail", None: "fail"}, "the last is policy.weakened"
    altered = repo.git("hash-object", "-wt", "commit", "--stdin", stdin=repo.git("cat-file", "commit", good) + "!\n")
    assert faults(repo, altered) == {altered: "fail"}


@needs_ssh
@pytest.mark.parametrize("listed", ["home@example.com,{}", "home@example.com {key}{}"])
def test_a_signature_is_held_to_its_committer(repo, keys, tmp_path, listed):
    signers = listed.format(keys["known"], key=keys["known"].partition(" ")[2])
    signers += keys["other"].replace("test@", "colleague@", 1)
    repo.policy("signers: signers\n" + rule("commit.signer == commit.committer.email"), {"signers": signers})
    branch(repo)
    assert repo.outcomes() == {("r", None): "deferred"}
    sign(repo, tmp_path / "known")
    borrowed, unsigned = sign(repo, tmp_path / "other"), repo.commit()
    assert faults(repo) == {borrowed: "fail", unsigned: "unknown"}


@needs_ssh
def test_without_signers_an_ssh_signature_is_unknown(repo, keys, tmp_path):
    repo.policy(SIGNED, {"signers": keys["known"]})
    repo.git("config", "gpg.ssh.allowedSignersFile", repo.path / "signers")
    branch(repo)
    commit = sign(repo, tmp_path / "known")
    assert faults(repo) == {commit: "unknown"}


@needs_ssh
def test_the_server_checks_signatures_in_quarantine(repo, server, keys, call, tmp_path):
    repo.policy("signers: signers\n" + SIGNED, {"signers": keys["known"]})
    repo.git("push", "-q", "origin", "main")
    call(server, "install")
    sign(repo, tmp_path / "known")
    repo.git("push", "-q", "origin", "main")
    sign(repo, tmp_path / "other")
    assert blocked(repo.run("git", "push", "origin", "main"), "r")


def test_a_signature_that_is_nonsense_does_not_pass(repo):
    repo.policy(SIGNED)
    branch(repo)
    text = repo.git("cat-file", "commit", repo.commit()).replace("\n\n", "\ngpgsig nonsense\n\n", 1)
    commit = repo.git("hash-object", "-wt", "commit", "--stdin", stdin=text)
    assert faults(repo, commit) == {commit: "unknown"}


@pytest.mark.skipif(not shutil.which("gpg") or not shutil.which("gpg-agent"), reason="GPG is not installed")
def test_gpg_passes_only_with_a_trusted_key(repo, monkeypatch):
    repo.policy(rule('commit.signed and commit.signer == "test@example.com"'))
    branch(repo)
    # A short path, since the agent's socket lies in it.
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as empty:
        monkeypatch.setenv("GNUPGHOME", home)
        try:
            made = repo.run("gpg", "--batch", "--passphrase", "", "--quick-gen-key", "T <test@example.com>", "ed25519")
            assert made.returncode == 0, made.output
            commit = sign(repo, "test@example.com")
            assert faults(repo) == {}
        finally:
            repo.run("gpgconf", "--kill", "gpg-agent")
        monkeypatch.setenv("GNUPGHOME", empty)
        assert faults(repo) == {commit: "unknown"}
