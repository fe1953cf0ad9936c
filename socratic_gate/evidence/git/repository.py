"""The one module that runs git."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO

from socratic_gate.errors import GateError
from socratic_gate.structs import lazy

MAX_CONTENT = 20 * 1024 * 1024

_EMPTY_TREES = {
    "sha1": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
# Requests are written before answers are read, so a batch has to fit in the pipe.
_BATCH = 32 if os.name == "nt" else 128
# By default, git keeps all of each pack in memory, and 96 MB of the objects that others are stored against.
_LEAN = ("-c", "core.deltaBaseCacheLimit=24m", "-c", "core.packedGitWindowSize=8m", "-c", "core.packedGitLimit=56m")
# For scratch work. A hook that is declared in git's config runs wherever the hooks folder is.
NO_HOOKS = (
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "hook.post-index-change.enabled=false"),
    *("-c", "hook.reference-transaction.enabled=false"),
)

if os.name == "nt":
    # Windows would otherwise run a git.exe that the repository being checked holds.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"


def to_text(raw: bytes) -> str:
    return raw.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def for_system(text: str) -> str:
    """A name as the system's calls take it. A policy's names are UTF-8, even where the locale is ASCII."""
    try:
        os.fsencode(text)
    except UnicodeEncodeError:
        return os.fsdecode(to_bytes(text))
    return text


class Git:
    """A repository. Close it to end the processes that it keeps for reading objects."""

    def __init__(self, path: str | None = None, is_scratch: bool = False) -> None:
        self.top = os.path.abspath(path or ".")
        if not os.path.isdir(self.top):
            raise GateError(f"{self.top} is not a folder")
        self.env = _environment(inherit=path is None or os.path.samefile(self.top, "."))
        if is_scratch:
            # Named outright, since safe.bareRepository may stop git from finding it.
            self.env["GIT_DIR"] = self.top
        self._readers: dict[str, subprocess.Popen[bytes]] = {}
        # The objects that a partial clone is known to lack, where they are not to be fetched.
        self.absent: frozenset[str] = frozenset()
        self._expected: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}
        asked = ("--is-inside-work-tree", "--is-shallow-repository", "--show-object-format")
        folders = [["--git-dir"], ["--git-common-dir"], ["--git-path", "hooks"]]
        options = (*asked, *(word for folder in folders for word in folder), "--show-cdup")
        status, output, complaint = self.attempt("rev-parse", *options)
        if status:
            raise GateError(f"cannot open a git repository at {self.top}", complaint)
        inside, shallow, self.hash_name, git_dir, common_dir, hooks_dir, *up = os.fsdecode(output).split("\n")
        self.has_worktree = inside == "true"
        if len(up) > (2 if self.has_worktree else 1):
            # A path holds a newline, and rev-parse has no -z.
            git_dir, common_dir, hooks_dir = (self.line("rev-parse", *folder) or "" for folder in folders)
            up = up[-2:]
        self.is_shallow = shallow == "true"
        self.empty_tree = _EMPTY_TREES[self.hash_name]
        # Git's relative answers start from the real folder, not from a link to it.
        here = os.path.realpath(self.top)
        self.git_dir = os.path.normpath(os.path.join(here, git_dir))
        self.common_dir = os.path.normpath(os.path.join(here, common_dir))
        self.hooks_dir = os.path.normpath(os.path.join(here, hooks_dir))
        self.top = os.path.normpath(os.path.join(here, up[0])) if self.has_worktree else here

    def __enter__(self) -> Git:
        return self

    def __exit__(self, *problem: object) -> None:
        self.close()

    def close(self) -> None:
        while self._readers or self._expected:
            _, process = (self._readers or self._expected).popitem()
            with suppress(OSError), process:
                process.kill()

    def run(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, cwd: str | None = None
    ) -> bytes:
        return self.ask(*args, stdin=stdin, env=env, cwd=cwd, no=()) or b""

    def ask(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
        no: Sequence[int] = (1,),
    ) -> bytes | None:
        """The output, or None if git exits with a status that means "no". Other failures are errors."""
        status, output, complaint = self.attempt(*args, stdin=stdin, env=env, cwd=cwd)
        if status in no:
            return None
        if status:
            name = next(word for word in args if word[0] != "-" and "=" not in word)
            raise GateError(f"git {name} failed: {complaint or f'exit status {status}'}")
        return output

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, cwd: str | None = None
    ) -> tuple[int, bytes, str]:
        """The exit status, the output, and what git complained of."""
        process = self._expected.pop(args, None) or _start(args, cwd or self.top, {**self.env, **(env or {})})
        return _finish(process, stdin)

    def line(self, *args: str) -> str | None:
        output = self.ask(*args)
        return None if output is None else to_text(output).removesuffix("\n")

    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", to_text(self.run("version")))[:2]))

    def config(self, pattern: str) -> dict[str, str]:
        """The last value of each setting whose lower-case name matches, in the order of those values."""
        settings: dict[str, str] = {}
        for row in (self.ask("config", "-z", "--get-regexp", pattern) or b"").split(b"\0")[:-1]:
            name, _, value = to_text(row).partition("\n")
            settings.pop(name, None)
            settings[name] = value
        return settings

    def objects(self, names: Sequence[str]) -> Iterator[bytes | int | None]:
        """For each object: its content, its size if that is past the limit, or None if it is unreadable."""
        # Git ends when it is asked for an object that it may not fetch.
        present = self._read_all([name for name in names if name not in self.absent])
        for name in names:
            yield None if name in self.absent else next(present)

    def _read_all(self, names: Sequence[str]) -> Iterator[bytes | int | None]:
        done = 0
        while done < len(names):
            answers = self._read_batch(names[done : done + _BATCH])
            done += len(answers)
            yield from answers

    @lazy
    def is_partial(self) -> bool:
        """Whether it may lack objects, which git then fetches one at a time as they are read."""
        with suppress(OSError):
            packs = os.listdir(os.path.join(self.common_dir, "objects", "pack"))
            return any(name.endswith(".promisor") for name in packs)
        return False

    def fetch_missing(self, oids: Sequence[str]) -> None:
        """Asks for them as git would, but together. If that fails, so will reading them, which says why."""
        if "GIT_NO_LAZY_FETCH" in self.env:
            return
        marked = self.config(r"^(remote\..*\.promisor|extensions\.partialclone)$")
        remotes = [
            name.removeprefix("remote.").removesuffix(".promisor") if name.endswith(".promisor") else value
            for name, value in marked.items()
        ]
        options = "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--recurse-submodules=no", "--stdin"
        for remote in remotes[:1]:
            command = "-c", "fetch.negotiationAlgorithm=noop", "fetch", *options, "--filter=blob:none", "--", remote
            self.attempt(*NO_HOOKS, *command, stdin="\n".join([*oids, ""]).encode())

    def head(self) -> str | None:
        """The id of HEAD's commit, or None before the first. The reader of objects knows, which spares a process."""
        stream = self._request("--batch", ["HEAD"])
        header = stream.readline().split()
        if len(header) == 3 and len(stream.read(int(header[2]) + 1)) > int(header[2]):
            return header[0].decode()
        # It cannot tell an unborn branch from a commit that is missing.
        self.close()
        return self.line("rev-parse", "--quiet", "--verify", "HEAD")

    def size(self, oid: str) -> int | None:
        if oid in self.absent:
            return None
        header = self._request("--batch-check", [oid]).readline().split()
        if not header:
            # Git died. The next request starts afresh.
            self.close()
        return int(header[2]) if len(header) == 3 else None

    def _read_batch(self, names: Sequence[str]) -> list[bytes | int | None]:
        stream = self._request("--batch", names)
        answers: list[bytes | int | None] = []
        held = 0
        for _ in names:
            header = stream.readline().split()
            if header[-1:] == [b"missing"]:
                answers.append(None)
                continue
            size = int(header[2]) if len(header) == 3 else -1
            too_large = size > MAX_CONTENT and header[1] == b"blob"
            content = b"" if too_large or size < 0 else stream.read(size)
            if len(content) != size or not stream.read(1):
                # Git died, or is about to send more than we will read. The next request starts afresh.
                self.close()
                return [*answers, size if too_large else None]
            answers.append(content)
            held += size
            if held > 2 * MAX_CONTENT and len(answers) < len(names):
                self.close()
                break
        return answers

    def _request(self, mode: str, names: Sequence[str]) -> IO[bytes]:
        """Asks the reader of objects, and gives the stream on which it will answer."""
        if mode not in self._readers:
            self._readers[mode] = _start([*_LEAN, "cat-file", mode], self.top, self.env, stderr=subprocess.DEVNULL)
        reader = self._readers[mode]
        assert reader.stdin and reader.stdout
        try:
            reader.stdin.write("\n".join([*names, ""]).encode())
            reader.stdin.flush()
        except OSError as problem:
            raise GateError("git cat-file stopped before it had answered") from problem
        return reader.stdout

    def expect(self, *args: str) -> None:
        """Start a command that will be asked for shortly, so that it runs beside other work."""
        if args not in self._expected:
            self._expected[args] = _start(args, self.top, self.env)

    def expect_objects(self) -> None:
        self._request("--batch", ())


def _start(
    args: Sequence[str], cwd: str | None, env: Mapping[str, str], stderr: int = subprocess.PIPE
) -> subprocess.Popen[bytes]:
    argv = ["git", *map(for_system, args)]
    try:
        return subprocess.Popen(argv, cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr)
    except OSError as problem:
        raise GateError(f"cannot run git: {problem.strerror}", "install git, or put it on PATH") from problem


def _finish(process: subprocess.Popen[bytes], stdin: bytes = b"") -> tuple[int, bytes, str]:
    with process:
        try:
            output, errors = process.communicate(stdin)
        except BaseException:
            process.kill()
            raise
    return process.returncode, output, _complaint(errors)


def make_repository(path: str) -> Git:
    """A new bare repository, for scratch work."""
    status, _, complaint = _finish(_start(["init", "-q", "--bare", "--template=", path], None, _environment(False)))
    if status:
        raise GateError(f"git init failed: {complaint}")
    return Git(path, is_scratch=True)


def _environment(inherit: bool) -> dict[str, str]:
    env = dict(os.environ)
    # A hook's variables name its own repository, relative to the folder that the hook started in.
    for name in _LOCATING:
        if name in env and inherit:
            env[name] = os.path.abspath(env[name])
    if not inherit:
        for name in (*_LOCATING, "GIT_INDEX_FILE", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"):
            env.pop(name, None)
    # Which attributes count is for each command to say.
    env.pop("GIT_ATTR_SOURCE", None)
    # Replacement refs would show us other objects than the ones that are pushed.
    env.update(GIT_NO_REPLACE_OBJECTS="1", GIT_OPTIONAL_LOCKS="0", GIT_TERMINAL_PROMPT="0")
    return env


def _complaint(stderr: bytes) -> str:
    lines = [line for line in to_text(stderr).splitlines() if line and not line.startswith(("hint:", "warning:"))]
    return "; ".join(line.removeprefix("fatal: ").removeprefix("error: ").strip() for line in lines[:3])
