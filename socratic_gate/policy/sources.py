"""Where a policy's files come from."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

from socratic_gate.errors import GateError
from socratic_gate.evidence.git.objects import LINK, SUBMODULE, Objects, Snapshot, folders_of, from_root
from socratic_gate.evidence.git.repository import MAX_CONTENT, Git, for_system, to_bytes, to_text
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.policy.model import Policy
from socratic_gate.structs import lazy

FOLDERS = (".socratic-gate", "policies")
SUFFIXES = (".yaml", ".yml", ".json", ".vsl", ".vsm")
# In the policy's folder: the lock of its shared packs, and the folder of their copies.
LOCK, COPIES = "packs.lock", "packs"
# For more folders or commits than this, it is quicker to list all the policies that there are.
FEW = 64
FOLDER_PATHSPEC = f":(top,glob)*/**/{FOLDERS[0]}/**"


def is_test_file(path: str) -> bool:
    return path.lower().endswith((".test.yaml", ".test.yml"))


def is_policy_file(path: str) -> bool:
    return path.lower().endswith(SUFFIXES) and not is_test_file(path)


def is_part_of_pack(path: str) -> bool:
    """By its path from the pack's folder. The rest is about the repository that the pack is kept in."""
    parts = path.lower().replace(os.sep, "/").split("/")
    return parts[0] != FOLDERS[0] and not any(part.startswith(".git") or part == "__pycache__" for part in parts)


def folders_holding(paths: Iterable[str]) -> set[str]:
    """Each folder below the root whose `.socratic-gate` is one of these paths, or holds one."""
    mark = f"/{FOLDERS[0]}/"
    return {f"{path}/".partition(mark)[0] for path in paths if mark in f"{path}/" and not path.startswith(mark[1:])}


def folders_with_policies(snapshot: Snapshot, on_disk: bool = False) -> set[str]:
    """This reads every tree. With `on_disk`, a policy that is yet to be added to one of its folders counts too."""
    git = snapshot.objects.git
    listed = to_text(git.run("ls-tree", "-r", "-d", "-z", "--name-only", "--full-tree", snapshot.tree)).split("\0")[:-1]
    added = [path for path, entry in snapshot.overlay.items() if entry]
    folders = {*listed, *(folder for path in added for folder in folders_of(path))} if on_disk else ()
    return folders_holding([*listed, *added, *homes_on_disk(git, folders)])


def having_policies(objects: Objects, trees: Collection[str], folders: Collection[str] | None = None) -> set[str]:
    """Those of the folders, or of all, that have a policy in one of the trees.

    Git does the looking, so that no large folder has to be read here. It is asked a line at a time.
    """
    if folders is None or len(folders) > FEW or not all(map(str.isprintable, folders)):
        found = {folder for tree in trees for folder in folders_with_policies(Snapshot(objects, tree))}
        return found if folders is None else found.intersection(folders)
    asked = [(tree, f"{folder}/{FOLDERS[0]}") for tree in trees for folder in folders]
    answers = objects.git.objects([f"{tree}:{home}" for tree, home in asked])
    return folders_holding(home for (_, home), answer in zip(asked, answers, strict=True) if answer is not None)


def homes_on_disk(git: Git, folders: Iterable[str]) -> list[str]:
    homes = (f"{folder}/{FOLDERS[0]}" for folder in folders if git.has_worktree)
    return [home for home in homes if os.path.lexists(f"{git.top}/{for_system(home)}")]


def folders_in_worktree(git: Git) -> set[str]:
    """Those with a policy, whether or not git tracks it yet."""
    asked = "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", FOLDER_PATHSPEC
    return folders_holding(to_text(git.run(*asked)).split("\0")) if git.has_worktree else set()


class PolicySource:
    """`name` is for the report, and `place` for a sentence. `paths` are the files to load; none means no policy."""

    name = ""
    place = ""
    paths: list[str]
    # Those of the paths that are submodules or links to folders, whose files the gates could not read.
    hidden: Sequence[str] = ()
    # Its files, if git holds them.
    snapshot: Snapshot | None = None
    # The lock, if there is one, and then every file where packs are copied. The lock says which of `paths` are theirs.
    lock: str | None = None
    copied: Sequence[str] = ()
    # Packs that no lock pins, each with its folder and files.
    loose_packs: Mapping[str, tuple[str, Sequence[str]]] = {}
    # Whether it lies apart from the repository that it judges, so that its files are its own.
    is_apart = False
    # For a folder's policy: the folder, where all its paths start, and the root's policy, if not the one beside it.
    folder = ""
    root: Policy | None = None

    def outer(self) -> PolicySource:
        """The root's policy, in the same place and at the same moment."""
        return self

    def read(self, path: str) -> bytes | None:
        raise NotImplementedError

    def stamp(self, path: str) -> str | None:
        """Changes whenever the file's content does."""
        raise NotImplementedError

    def shown(self, path: str) -> str:
        return from_root(self.folder, path)

    def without_ignored(self, paths: list[str]) -> list[str]:
        """Those that git would store."""
        return paths

    def is_home(self, folder: str, paths: Iterable[str]) -> bool:
        """Whether the repository's policy would be in this folder, which holds these files."""
        return folder == FOLDERS[0] or (not self.folder and any(map(self._may_be_ours, paths)))

    def _may_be_ours(self, path: str) -> bool:
        from socratic_gate.policy.recognising import is_ours

        # What cannot be read may be a policy, and loading it will say what is wrong.
        with suppress(GateError):
            return (content := self.read(path)) is None or is_ours(path, content)
        return True

    def _find_copies(self, home: str, files: Iterable[str]) -> None:
        lock, copies, listed = posixpath.join(home, LOCK), posixpath.join(home, COPIES, ""), list(files)
        self.lock = lock if lock in listed else None
        self.copied = sorted(path for path in listed if path.startswith(copies)) if self.lock else []

    @lazy
    def key(self) -> str:
        loose = [path for _, paths in self.loose_packs.values() for path in paths]
        paths = dict.fromkeys([*self.paths, *([self.lock] if self.lock else ()), *self.copied, *loose])
        return repr([(self.shown(path), self.stamp(path)) for path in paths])


class StoredSource(PolicySource):
    """The policy in a commit or the index."""

    snapshot: Snapshot

    def __init__(self, snapshot: Snapshot, name: str, place: str = "") -> None:
        self.snapshot = snapshot
        self.folder = snapshot.folder
        self.name = name
        self.place = place or name
        self.paths = []
        # Every path that was looked at, links on the way included.
        self.sought: set[str] = set()
        for folder in FOLDERS:
            files = snapshot.files([folder])
            if folder == FOLDERS[0] and (held := snapshot.file(folder)) and held[0] in (LINK, SUBMODULE):
                files[folder] = held
            hidden = [path for path, entry in files.items() if self._hides_files(path, entry[0])]
            paths = list(filter(is_policy_file, files))
            if (paths or hidden) and self.is_home(folder, paths):
                self.paths, self.hidden = sorted({*paths, *hidden}), sorted(hidden)
                self._find_copies(folder, files)
                break

    def outer(self) -> PolicySource:
        return StoredSource(self.snapshot.outer, self.name, self.place) if self.folder else self

    def _hides_files(self, path: str, mode: str) -> bool:
        if mode != LINK:
            return mode == SUBMODULE
        place = self._followed(path)
        held = self.snapshot.file(place)
        return path in FOLDERS or (held[0] == SUBMODULE if held else self.snapshot.exists(place))

    def read(self, path: str) -> bytes | None:
        try:
            return self.snapshot.read(self._followed(path))
        except Unknown as unknown:
            with suppress(Unknown):
                if self.snapshot.objects.size(path, self.snapshot.file(self._followed(path))) > MAX_CONTENT:
                    from socratic_gate.policy.load.files import too_large

                    raise too_large(path) from None
            raise GateError(f"cannot load the policy: {unknown.reason}", unknown.remedy) from None

    def stamp(self, path: str) -> str | None:
        entry = self.snapshot.file(self._followed(path))
        return entry and entry[1]

    def _followed(self, path: str) -> str:
        for _ in range(8):
            self.sought.add(path)
            entry = self.snapshot.file(path)
            if entry is None or entry[0] != LINK:
                break
            target = to_text(self.snapshot.objects.content(path, entry))
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        return path


class FolderSource(PolicySource):
    """The policy in a folder on disk, or one file. Paths are from `top`, the repository root."""

    def __init__(self, top: str, folder: str | None = None, as_pack: bool = False, within: str = "") -> None:
        """With `within`, it is that folder's own policy, and paths start there."""
        self.folder, self._repository = within, top
        self.top = os.path.join(top, *for_system(within).split("/")) if within else top
        self.name = "worktree" if folder is None else folder
        self.place = "the working tree"
        self.tests: list[str] = []
        self.paths = []
        # The policy's folder, and every file in it.
        self.home = FOLDERS[0]
        self.listed: list[str] = []
        # A stranger's branch must not make us read, and quote in an error, a file outside the repository.
        self._allowed = [os.path.realpath(self.top)]
        self._contents: dict[str, bytes | None] = {}
        if folder is None:
            self._find_in_worktree()
        else:
            self._find_in(folder, as_pack)

    def _find_in_worktree(self) -> None:
        for name in FOLDERS:
            home = os.path.join(self.top, name)
            files = _files_under(home)
            if self.is_home(name, map(self._relative, filter(is_policy_file, files))):
                self.hidden = sorted(map(self._relative, _hidden_under(home)))
                if self._take(home, files):
                    return

    def _find_in(self, folder: str, as_pack: bool) -> None:
        """Every gate reads such a folder from the disk, so no link or submodule in it hides anything."""
        if not os.path.exists(folder):
            raise GateError(f"there is no policy folder {folder}")
        given = os.path.realpath(folder)
        self._allowed.append(given if os.path.isdir(given) else os.path.dirname(given))
        # A repository that is a pack may have a policy of its own too.
        for home in [given] if as_pack else [os.path.join(given, FOLDERS[0]), given]:
            files = [home] if os.path.isfile(home) else _files_under(home)
            if as_pack:
                files = [path for path in files if is_part_of_pack(os.path.relpath(path, home))]
            if self._take(home, files):
                return

    def _take(self, home: str, files: list[str]) -> bool:
        """Take these for the policy's files. Gives whether there is a policy among them."""
        listed = sorted(map(self._relative, files))
        self.paths = sorted({*filter(is_policy_file, listed), *self.hidden})
        self.tests = list(filter(is_test_file, listed))
        if self.paths:
            self.home, self.listed = "" if home == self.top else self._relative(home), listed
            # Running a pack's script may leave bytecode beside it.
            self._find_copies(self.home, (path for path in listed if "/__pycache__/" not in path))
        return bool(self.paths)

    def outer(self) -> PolicySource:
        return FolderSource(self._repository) if self.folder else self

    def without_ignored(self, paths: list[str]) -> list[str]:
        with suppress(GateError), Git(self.top) as git:
            asked, start = to_bytes("\0".join(paths)), self.top if self.folder else None
            ignored = git.ask("check-ignore", "-z", "--stdin", stdin=asked, cwd=start) or b""
            return sorted(set(paths).difference(to_text(ignored).split("\0")))
        return paths

    def _relative(self, path: str) -> str:
        inside = path.startswith(self.top + os.sep)
        relative = (os.path.relpath(path, self.top) if inside else path).replace(os.sep, "/")
        # An ASCII locale leaves a name's bytes undecoded, and git's names are read as UTF-8.
        return to_text(to_bytes(relative))

    def read(self, path: str) -> bytes | None:
        if path not in self._contents:
            self._contents[path] = self._read(path)
        return self._contents[path]

    def _read(self, path: str) -> bytes | None:
        real = os.path.realpath(os.path.join(self.top, for_system(path)))
        if not os.path.isfile(real) or not any(real.startswith(os.path.join(root, "")) for root in self._allowed):
            return None
        try:
            with open(real, "rb") as stream:
                return stream.read(MAX_CONTENT + 1)
        except OSError as problem:
            raise GateError(f"cannot read {path}: {problem.strerror}") from problem

    def stamp(self, path: str) -> str | None:
        from hashlib import sha256

        content = self.read(path)
        return None if content is None else sha256(content).hexdigest()


class TextSource(PolicySource):
    """A policy that is not written anywhere yet, alone or laid over another."""

    name = "text"
    place = "the given text"

    def __init__(self, files: dict[str, str], under: PolicySource | None = None) -> None:
        self.files = files
        self.under = under
        self.paths = sorted({*filter(is_policy_file, files), *(under.paths if under else ())})
        if under:
            self.lock, self.copied = under.lock, under.copied

    def without_ignored(self, paths: list[str]) -> list[str]:
        return self.under.without_ignored(paths) if self.under else paths

    def read(self, path: str) -> bytes | None:
        if path in self.files:
            return self.files[path].encode()
        return self.under.read(path) if self.under else None

    def stamp(self, path: str) -> str | None:
        if path in self.files:
            return self.files[path]
        return self.under.stamp(path) if self.under else None


class PackSource(TextSource):
    """A policy that does nothing but use one pack: a shipped one, or else the one in `under`'s folder."""

    def __init__(self, name: str, settings: object = None, under: FolderSource | None = None) -> None:
        import json

        super().__init__({"(use).json": json.dumps({"use": {name: settings or {}}})})
        if under:
            self.under, self.loose_packs = under, {name: (under.home, under.listed)}
            self.name, self.place, self.hidden, self.is_apart = under.name, under.place, under.hidden, under.is_apart

    def shown(self, path: str) -> str:
        return self.under.shown(path) if self.under else path


def _hidden_under(folder: str) -> list[str]:
    inner = (os.path.join(parent, name) for parent, names, _ in os.walk(folder) for name in names)
    return [path for path in inner if os.path.islink(path) or os.path.lexists(os.path.join(path, ".git"))]


def _files_under(folder: str) -> list[str]:
    def refuse(problem: OSError) -> None:
        if not isinstance(problem, FileNotFoundError | NotADirectoryError):
            raise GateError(f"cannot list {problem.filename}: {problem.strerror}") from problem

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if name != ".git"]
        found += [os.path.join(parent, name) for name in names]
    return found
