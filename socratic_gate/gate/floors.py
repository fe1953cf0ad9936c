"""Floors: policies from outside the repository, which judge it as well as its own and which it cannot lower."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import Cache
from socratic_gate.evidence.git.objects import Entry, Objects, Snapshot
from socratic_gate.evidence.git.repository import Git, for_system, to_text
from socratic_gate.evidence.settings import ProgramSpec, Settings
from socratic_gate.policy.loading import holds_a_pack, load_policy
from socratic_gate.policy.model import Policy, Waiver
from socratic_gate.policy.sources import FOLDERS, FolderSource, PackSource
from socratic_gate.structs import Struct, replace
from socratic_gate.syntax.globs import compile_globs

REPOSITORY_SETTING = "socratic-gate.repository"
_MOST_LINKS = 40
_HINT = "keep it outside the repository, in a folder that does not hold the repository"


class Floor(Struct):
    name: str
    # As it was given.
    folder: str
    source: FloorSource
    policy: Policy

    def policy_in(self, git: Git, repository: str | None) -> Policy:
        """Whoever runs the gate chose this folder, so its programs are trusted. None of their files is git's."""
        nothing = Snapshot(Objects(git), git.empty_tree)
        schemas = _FloorFiles(nothing.objects, self.source)
        origin = replace(self.policy.origin, snapshot=nothing, is_trusted=True, schemas=schemas, floor=self.name)
        waivers = self.policy.waivers
        if any(each.repositories for each in waivers) and (repository := repository or _repository_name(git)):
            origin = replace(origin, repository=repository)
            waivers = [each for each in waivers if _is_for(each, repository)]
        return replace(self.policy, origin=origin, waivers=waivers)


def _repository_name(git: Git) -> str:
    """What `install` was told, or else the last two folders of a server's copy. No change can edit either."""
    if installed := git.line("config", "--local", "--get", REPOSITORY_SETTING):
        return installed
    return "" if git.has_worktree else "/".join(Path(git.common_dir.removesuffix(".git")).parts[-2:])


def _is_for(waiver: Waiver, repository: str) -> bool:
    # Forges ignore letter case in these names.
    globs = tuple(glob.lower() for glob in waiver.repositories)
    return not globs or bool(compile_globs(globs, exact=True).match(repository.lower()))


class FloorSource(FolderSource):
    """The folder takes the place of the repository root, so every file that the policy names is sought there."""

    is_apart = True

    def __init__(self, folder: str) -> None:
        if not os.path.isdir(folder):
            raise GateError(f'there is no policy folder "{folder}"', "--with-policy takes a folder")
        root = os.path.realpath(folder)
        super().__init__(root, root)
        self.name = os.path.normpath(folder).replace(os.sep, "/")
        self.place = f"the folder {self.name}"
        if not self.paths:
            raise GateError(f"{folder} holds no policy file")
        own = os.path.join(root, FOLDERS[0]) if self.paths[0].startswith(f"{FOLDERS[0]}/") else root
        inner = (os.path.join(parent, name) for parent, names, _ in os.walk(own) for name in names)
        self.hidden = sorted(os.path.relpath(path, root) for path in inner if os.path.islink(path))

    def shown(self, path: str) -> str:
        return f"{self.name}/{path}"


class _FloorFiles(Snapshot):
    def __init__(self, objects: Objects, source: FloorSource) -> None:
        super().__init__(objects, objects.git.empty_tree)
        self.source = source

    def file(self, path: str) -> Entry | None:
        from socratic_gate.evidence.git.worktree import blob_of

        content = None if "\0" in path else self.source.read(path)
        return None if content is None else ("100644", blob_of(self.objects, content))


def name_of(folder: str) -> str:
    return os.path.basename(os.path.abspath(folder))


def load_floors(folders: Sequence[str], cache: Cache | None = None) -> list[Floor]:
    named: dict[str, str] = {}
    for folder in folders:
        name = name_of(folder)
        if os.path.realpath(named.setdefault(name, folder)) != os.path.realpath(folder):
            message = f'{named[name]} and {folder} would both give their rules the name "{name}"'
            raise GateError(message, "rename one of the folders")
    sources = {name: FloorSource(folder) for name, folder in named.items()}
    return [Floor(name, named[name], source, _load(name, source, cache)) for name, source in sources.items()]


def _load(name: str, source: FloorSource, cache: Cache | None) -> Policy:
    if holds_a_pack(source, cache or Cache(None)):
        # A pack's rules are named after it already.
        policy = load_policy(PackSource(name, under=source), cache)
        return replace(policy, settings=_with_own_files(policy.settings, source.top))
    policy = load_policy(source, cache)
    return replace(
        policy,
        all_rules=[replace(rule, id=f"{name}.{rule.id}", prefix=f"{name}.{rule.prefix}") for rule in policy.all_rules],
        waivers=[
            replace(waiver, rule=f"{name}.{waiver.rule}", rules=[f"{name}.{rule}" for rule in waiver.rules])
            for waiver in policy.waivers
        ],
        settings=_with_own_files(policy.settings, source.top),
    )


def _with_own_files(settings: Settings, root: str) -> Settings:
    """Programs run among the files being judged, so those of the floor are named by their whole paths."""

    def with_whole_paths(spec: ProgramSpec) -> ProgramSpec:
        from socratic_gate.policy.load.programs import anchored

        spec = spec.copy()
        if "run" in spec:
            spec["run"] = [anchored(word, partial(_whole_path, root)) for word in spec["run"]]
        if "paths" in spec:
            spec["paths"] = [os.path.join(root, path) for path in spec["paths"]]
        return spec

    return replace(
        settings,
        canon={name: with_whole_paths(spec) for name, spec in settings.canon.items()},
        commands={name: with_whole_paths(spec) for name, spec in settings.commands.items()},
        judge=with_whole_paths(settings.judge) if settings.judge else {},
        plugins=[os.path.join(root, path) for path in settings.plugins],
    )


def _whole_path(root: str, path: str, may_be_folder: bool) -> str | None:
    whole = os.path.normpath(os.path.join(root, path))
    exists = os.path.exists if may_be_folder else os.path.isfile
    return whole if whole.startswith(os.path.join(root, "")) and exists(for_system(whole)) else None


def open_floors(git: Git, folders: Sequence[str], cache: Cache | None = None) -> list[Floor]:
    """Floors for a gate, which must lie where no change to the repository could reach."""
    for folder in folders:
        _refuse_reachable(git, folder)
    floors = load_floors(folders, cache)
    for floor in floors:
        _refuse_reachable_files(git, floor)
    return floors


def _refuse_reachable(git: Git, folder: str) -> None:
    """An untracked folder in the checkout is allowed, since a CI job may have nowhere else to put one."""
    if not git.has_worktree or not os.path.isdir(folder):
        return
    top, root = Path(git.top), Path(folder).resolve()
    if top.is_relative_to(root) and root != top and not (root / FOLDERS[0]).is_dir():
        raise GateError(f"the floor {folder} holds the repository, whose files would be read as its rules", _HINT)
    _refuse_tracked(git, folder, Path(folder))


def _refuse_reachable_files(git: Git, floor: Floor) -> None:
    """A floor that lies around the checkout may name a file in it, or link to one."""
    root = Path(floor.folder).resolve()
    if not git.has_worktree or not Path(git.top).is_relative_to(root):
        return
    specs = [*floor.policy.settings.programs.values(), *floor.policy.settings.canon.values()]
    named = [path for spec in specs for path in (*spec.get("run", ()), *spec.get("paths", ()))]
    for path in (*(root / FOLDERS[0]).rglob("*"), *(root / name for name in (*floor.policy.data_files, *named))):
        if os.path.exists(path) and path.resolve() != root:
            _refuse_tracked(git, floor.folder, path)


def _refuse_tracked(git: Git, folder: str, path: Path) -> None:
    top = Path(git.top)
    steps = [step.relative_to(top).as_posix() for step in _steps(Path.cwd() / path) if step.is_relative_to(top)]
    end = path.resolve().relative_to(top).as_posix() if path.resolve().is_relative_to(top) else None
    # Letter case is ignored, as some file systems ignore it.
    pathspecs = [f":(top,literal,icase){step}" for step in dict.fromkeys(steps) if step != "."]
    if end != "." and not pathspecs:
        return
    on_the_way = {step.lower() for step in steps}
    for tracked in to_text(git.run("ls-files", "-z", "--", *([] if end == "." else pathspecs))).split("\0")[:-1]:
        if end == "." or tracked.lower() in on_the_way or (end and tracked.lower().startswith(f"{end.lower()}/")):
            message = f"the repository tracks {tracked}, so a change could alter the floor {folder}"
            raise GateError(message, _HINT)


def _steps(path: Path) -> Iterator[Path]:
    """Each real place that the system looks at on its way to a path, links included."""
    here, waiting, links = Path(path.anchor), list(path.parts[1:]), 0
    while waiting and links <= _MOST_LINKS:
        part = waiting.pop(0)
        step = here.parent if part == ".." else here / part
        yield step
        if step.is_symlink():
            links += 1
            target = here / step.readlink()
            here, waiting = Path(target.anchor), [*target.parts[1:], *waiting]
        else:
            here = step
