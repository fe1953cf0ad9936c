"""packs.lock: which folders beside it are packs, where each came from, and what it must hold."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Mapping
from hashlib import sha256

from socratic_gate.errors import TextError
from socratic_gate.policy.load.files import PolicyFile, TooOld
from socratic_gate.policy.load.keys import TEXT
from socratic_gate.policy.sources import COPIES, PolicySource
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.shapes import COUNT, Key, choice, key_mistake, map_of, mapping, record

LOCK_VERSION = 1
NAME_HINT = "a pack's name has letters, digits, - and _, and starts with a letter or a digit"
is_pack_name = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}").fullmatch

_PIN = {
    "url": Key(TEXT, "The repository that it was copied from.", required=True),
    "path": Key(TEXT, "Its folder there.", required=True),
    "ref": Key(TEXT, "The tag, branch or commit that was asked for.", required=True),
    "kind": Key(choice("tag", "branch", "commit"), "Which of those the ref is.", required=True),
    "commit": Key(TEXT, "The commit that the ref named.", required=True),
    "hash": Key(TEXT, "The hash of its files.", required=True),
}
_LOCK = record(
    {
        "version": Key(COUNT, "The version of this format.", required=True),
        "packs": Key(map_of(record(_PIN)), "The packs, by name.", required=True),
    }
)


class Pin(NamedTuple):
    url: str
    path: str
    ref: str
    kind: str
    commit: str
    hash: str


def content_hash(files: Mapping[str, bytes]) -> str:
    """By paths from the pack's folder. Git may change a text's line ends on its way in or out, so they do not count."""
    digest = sha256()
    for path, content in sorted(files.items()):
        plain = content if b"\0" in content else content.replace(b"\r\n", b"\n")
        digest.update(path.encode("utf-8", "surrogateescape") + b"\0" + sha256(plain).digest())
    return f"sha256:{digest.hexdigest()}"


def lock_text(pins: Mapping[str, Pin]) -> bytes:
    packs = {name: pins[name]._asdict() for name in sorted(pins)}
    return (json.dumps({"version": LOCK_VERSION, "packs": packs}, indent=2) + "\n").encode()


class Lock:
    """A source with no lock has no pins."""

    def __init__(self, source: PolicySource) -> None:
        self.source = source
        self.pins: dict[str, Pin] = {}
        if source.lock is None:
            return
        self._file = PolicyFile(source.shown(source.lock), source.read(source.lock) or b"")
        root = self._file.read(is_policy=False, as_json=True) or Node("", 1, 1)
        with self._file.blamed():
            version = mapping(root, "the lock").get("version")
            if version and COUNT.read(version, "`version`") > LOCK_VERSION:
                raise TooOld(self._file, version, "this lock was written by a newer socratic-gate")
            written = _LOCK.read(root, "the lock")
            self._packs = written.at("packs")
            for name, pin in written["packs"].items():
                if not is_pack_name(name):
                    raise key_mistake(self._packs, name, f'"{name}" cannot be the name of a pack', NAME_HINT)
                self.pins[name] = Pin(**pin)

    def folder(self, name: str) -> str:
        return posixpath.join(posixpath.dirname(self.source.lock or ""), COPIES, name)

    def paths(self, name: str) -> list[str]:
        prefix = f"{self.folder(name)}/"
        return [path for path in self.source.copied if path.startswith(prefix)]

    def holds(self, path: str) -> bool:
        return any(path.startswith(f"{self.folder(name)}/") for name in self.pins)

    def verified(self, name: str) -> list[str]:
        """The paths of a pack's files, which are the ones that were pinned."""
        paths = self.paths(name)
        if self._matches(name, paths) or self._matches(name, paths := self.source.without_ignored(paths)):
            return paths
        problem = "does not match its hash" if paths else "is missing"
        hint = f"restore it with git, or with `socratic-gate pack update {name} --yes`; change a pack at its source"
        message = f"the copy of the pack {name} in {self.source.shown(self.folder(name))} {problem}"
        raise self._file.error(TextError(message, *self._packs.keys[name], hint))

    def _matches(self, name: str, paths: list[str]) -> bool:
        start = len(self.folder(name)) + 1
        return content_hash({path[start:]: self.source.read(path) or b"" for path in paths}) == self.pins[name].hash
