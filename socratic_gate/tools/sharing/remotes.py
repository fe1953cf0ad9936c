"""The repository that a pack comes from. Nothing of it is checked out, so nothing in it can run."""

from __future__ import annotations

import os
import posixpath
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from socratic_gate.errors import GateError, nearest
from socratic_gate.evidence.git.objects import LINK, SUBMODULE
from socratic_gate.evidence.git.repository import NO_HOOKS, Git, to_text
from socratic_gate.policy.sources import is_part_of_pack
from socratic_gate.structs import NamedTuple, lazy

if TYPE_CHECKING:
    import git

MOST_FILES = 1000
MOST_BYTES = 10 * 1024 * 1024
MOST_BYTES_IN_A_FILE = 2 * 1024 * 1024

_VERSION_TAG = re.compile(r"(.*?[-_/])??v?([0-9]{1,9}(?:\.[0-9]{1,9})*)").fullmatch
_URL = re.compile(r"(?s)(.*?([A-Za-z][\w+.-]*)://)(?:(.*)@)?([^?#]*)(.*)").fullmatch
_FOLDERS = {"tag": "refs/tags/", "branch": "refs/heads/"}
_FOR_REMOTES = ("url.", "credential.", "http.", "protocol.", "ssh.", "core.sshcommand", "core.askpass")


class Ref(NamedTuple):
    name: str
    # tag, branch or commit.
    kind: str
    commit: str


class CopiedFile(NamedTuple):
    data: bytes
    is_executable: bool = False


def version_of(tag: str) -> tuple[str, tuple[int, ...]] | None:
    """The series and the number of a tag such as `v1.2.0` or `baseline-1.2`. A pre-release has none."""
    found = _VERSION_TAG(tag)
    if not found or re.search(r"[0-9]\.[0-9]", found[1] or ""):
        return None
    return found[1] or "", (*map(int, found[2].split(".")), 0, 0, 0)[:4]


def inner_path(path: str) -> str:
    """A pack's folder, from the root of its repository."""
    parts = path.replace("\\", "/").split("/")
    if ".." in parts or path.startswith(("/", "\\")) or not path.isprintable():
        raise GateError(f'the path "{path}" leads out of the repository', "give the pack's folder from its root")
    return posixpath.normpath("/".join(parts))


def _without_secrets(url: str) -> tuple[str, list[str]]:
    """The URL without its password and query, and each form in which git might quote those."""
    if not (found := _URL(url)):
        return url, []
    opening, scheme, login, place, query = found.groups("")
    if scheme == "file" or ("/" in login and ":" not in login.partition("/")[0]):
        # That @ is a part of the path.
        login, place = "", f"{login}@{place}" if login else place
    user, _, password = login.partition(":")
    # Over HTTP, a token may stand in the user's place.
    kept = f"{user}@" if user and "ssh" in scheme else ""
    hidden = (login if password or not kept else "", password, query)
    return opening + kept + place, [form for each in hidden if each for form in (each, unquote(each))]


class Remote:
    """`url` has no password, and is the only form that is kept or shown. A relative path starts from `start`."""

    def __init__(self, given: str, start: str) -> None:
        self.url, self._secrets = _without_secrets(given)
        if re.match(r"-|ext://|[\w+.-]*::|.*://(.*@)?-", self.url) or not given.isprintable() or not given.strip():
            raise GateError(f'"{self.url}" is not the URL of a repository', "give a path, or an https or ssh URL")
        self.is_path = not _URL(given) and not re.match(r"[^/\\]{2,}:", given)
        self._address = os.path.abspath(os.path.join(start, given)) if self.is_path else given

    def _run(self, command: Callable[..., Any], *args: str, **options: object) -> str:
        """Run one of GitPython's commands. Its own error would quote the address, with any password."""
        status, output, complaint = command(*args, **options, with_extended_output=True, with_exceptions=False)
        if status:
            said = [line.removeprefix("fatal: ").removeprefix("error: ") for line in complaint.splitlines() if line]
            cause = "; ".join(said[:2]).replace(self._address, self.url) or f"git's exit status was {status}"
            for secret in self._secrets:
                cause = cause.replace(secret, "***")
            hint = "let a git credential helper hold the password" if self._secrets else ""
            raise GateError(f"cannot fetch from {self.url}: {cause}", hint)
        return str(output)

    def _settings_lacking_in(self, scratch: git.Git) -> dict[str, str]:
        """What this clone alone is told about reaching remotes, as variables that tell a scratch repository too."""
        here, there = (self._run(each.config, z=True, list=True).split("\0") for each in (_commands(), scratch))
        own = [row.partition("\n") for row in here if row not in there and row.startswith(_FOR_REMOTES)]
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        env = {"GIT_CONFIG_COUNT": str(first + len(own))}
        for number, (key, has_value, value) in enumerate(own, first):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value if has_value else "true"}
        return env

    @lazy
    def _listing(self) -> list[list[str]]:
        patterns = ("HEAD", *(f"{folder}*" for folder in _FOLDERS.values()))
        listed = self._run(_commands().ls_remote, "--", self._address, *patterns, symref=True)
        return [row.split("\t", 1) for row in listed.split("\n") if "\t" in row]

    def refs(self, kind: str) -> dict[str, Ref]:
        """An annotated tag is listed again with the commit that it names, which then takes its place."""
        folder = _FOLDERS[kind]
        rows = ((oid, ref) for oid, ref in self._listing if ref.startswith(folder) and not oid.startswith("ref:"))
        found = (Ref(ref.removeprefix(folder).removesuffix("^{}"), kind, oid) for oid, ref in rows)
        return {ref.name: ref for ref in found}

    def highest(self, series: str = "") -> Ref | None:
        tags = self.refs("tag")
        numbered = [(found[1], name) for name in tags if (found := version_of(name)) and found[0] == series]
        return tags[max(numbered)[1]] if numbered else None

    def default(self, name: str) -> Ref:
        """The highest version tag, or else the default branch. A repository of several packs may tag each by name."""
        if tag := next(filter(None, map(self.highest, (f"{name}-", f"{name}/", ""))), None):
            return tag
        head = next((link for link, ref in self._listing if ref == "HEAD"), "").removeprefix("ref: refs/heads/")
        branches = self.refs("branch")
        if head not in branches:
            raise GateError(f"{self.url} has no version tag and no default branch", "name a branch with --ref")
        return branches[head]

    def named(self, name: str) -> Ref:
        found = [ref for kind, folder in _FOLDERS.items() if (ref := self.refs(kind).get(name.removeprefix(folder)))]
        if len(found) > 1:
            raise GateError(f'"{name}" is both a tag and a branch', f"say refs/tags/{name} or refs/heads/{name}")
        if not found and not re.fullmatch(r"[0-9a-f]{7,64}", name):
            known = [*self.refs("tag"), *self.refs("branch")]
            raise GateError(f'{self.url} has no tag or branch "{name}"', nearest(name, known))
        return found[0] if found else Ref(name, "commit", name)

    def fetch(self, ref: Ref, path: str) -> tuple[Ref, dict[str, CopiedFile]]:
        """The ref with its whole commit id, and the files in a folder there."""
        hash = "sha256" if any(re.fullmatch(r"[0-9a-f]{64}", oid) for oid, _ in self._listing) else "sha1"
        with tempfile.TemporaryDirectory(prefix="socratic-gate-", ignore_cleanup_errors=True) as folder:
            commands = _commands(folder)
            self._run(commands.init, "--template=", quiet=True, object_format=hash)
            commands.update_environment(**self._settings_lacking_in(commands))
            options = dict.fromkeys(("quiet", "no_tags", "no_recurse_submodules", "update_head_ok"), True)
            fetch = partial(self._run, commands.fetch, "--", self._address, **options)
            try:
                fetch(_FOLDERS.get(ref.kind, "") + ref.name, depth=1)
            except GateError:
                # Not every server gives a shallow copy, or a commit by its id.
                fetch(*(f"+{each}*:{each}*" for each in _FOLDERS.values()))
            with Git(os.path.join(folder, ".git"), is_scratch=True) as scratch:
                commit = scratch.line("rev-parse", "-q", "--verify", "--end-of-options", f"{ref.commit}^{{commit}}")
                if commit is None:
                    raise GateError(f"{self.url} did not give the commit {ref.commit[:12]}")
                ref = Ref(commit if ref.kind == "commit" else ref.name, ref.kind, commit)
                return ref, _files(scratch, commit, path, f"{self.url} at {ref.name}")


def _commands(scratch: str | None = None) -> git.Git:
    """Git with the user's own settings and credentials, for this clone or for a scratch repository in a folder."""
    # It is slow to import, and `--help` loads this module too.
    import git

    commands = git.Git()
    settings = ("protocol.ext.allow=never", "gc.auto=0", "maintenance.auto=false")
    commands.set_persistent_git_options(c=[*NO_HOOKS[1::2], *settings])
    if scratch:
        # Under a hook these name the hook's repository. GitPython can set a variable, but cannot take one away.
        inner = os.path.join(scratch, ".git")
        commands.update_environment(
            GIT_WORK_TREE=scratch,
            GIT_DIR=inner,
            GIT_COMMON_DIR=inner,
            GIT_OBJECT_DIRECTORY=os.path.join(inner, "objects"),
            GIT_INDEX_FILE=os.path.join(inner, "index"),
        )
    return commands


def _files(scratch: Git, commit: str, folder: str, place: str) -> dict[str, CopiedFile]:
    tree = f"{commit}:{'' if folder == '.' else folder}"
    if scratch.ask("cat-file", "-t", tree, no=(1, 128)) != b"tree\n":
        raise GateError(f"{place} has no folder {folder}", "a link to a folder does not count")
    entries = {}
    for row in to_text(scratch.run("ls-tree", "-r", "-l", "-z", tree)).split("\0")[:-1]:
        about, _, path = row.partition("\t")
        mode, _, oid, size = about.split()
        if any(part.rstrip(". ").lower() in ("", ".git") for part in path.split("/")) or re.search(r"[\\:]", path):
            raise GateError(f'the pack has a file named "{path}", which could lead out of its folder')
        if is_part_of_pack(path):
            if mode in (LINK, SUBMODULE):
                raise GateError(f"the pack's {path} is a link or a submodule", "a pack holds only ordinary files")
            entries[path] = mode, oid, int(size) if size.isdigit() else 0
    if problem := next(_problems({path: size for path, (_, _, size) in entries.items()}), None):
        raise GateError(problem, "if the pack is only a part of that repository, name its folder with --path")
    files = {}
    contents = list(scratch.objects([oid for _, oid, _ in entries.values()]))
    for (path, (mode, _, _)), content in zip(entries.items(), contents, strict=True):
        if not isinstance(content, bytes):
            raise GateError(f"{place} did not give all of {path}")
        files[path] = CopiedFile(content, mode == "100755")
    return files


def _problems(sizes: Mapping[str, int]) -> Iterator[str]:
    if not sizes:
        yield "the pack holds no policy file"
    if len(sizes) > MOST_FILES:
        yield f"the pack is too large: it has {len(sizes):,} files, and the limit is {MOST_FILES:,}"
    if sum(sizes.values()) > MOST_BYTES:
        yield f"the pack is too large: it has {sum(sizes.values()):,} bytes, and the limit is {MOST_BYTES >> 20} MB"
    seen: dict[str, str] = {}
    for path, size in sizes.items():
        if size > MOST_BYTES_IN_A_FILE:
            yield f"the pack is too large: {path} is past the limit of {MOST_BYTES_IN_A_FILE >> 20} MB for a file"
        if seen.setdefault(path.lower(), path) != path:
            yield f"the pack's {seen[path.lower()]} and {path} differ only by letter case"
