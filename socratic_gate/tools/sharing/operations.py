"""What `pack` does, worked out on a draft of the policy's folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count

from socratic_gate.errors import GateError, PolicyError, TextError, nearest
from socratic_gate.evidence.documents.library import Progress
from socratic_gate.evidence.git.history import resolve
from socratic_gate.evidence.git.repository import Git
from socratic_gate.policy.editor_schema import SCHEMA_NAME, schema_text
from socratic_gate.policy.load.loader import NoRules
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.lock import NAME_HINT, Lock, Pin, content_hash, is_pack_name, lock_text
from socratic_gate.policy.model import Policy
from socratic_gate.policy.packs import pack_names
from socratic_gate.policy.sources import COPIES, LOCK
from socratic_gate.structs import NamedTuple, replace
from socratic_gate.tools.backtest.replay import Backtest, backtest, recent_span
from socratic_gate.tools.proof.diff import PolicyDiff, Side, diff
from socratic_gate.tools.sharing.draft import Changes, Draft
from socratic_gate.tools.sharing.remotes import CopiedFile, Ref, Remote, inner_path, version_of
from socratic_gate.tools.sharing.use_list import UseList

_EMPTY_POLICY = b"version: 1\n"


class Update(NamedTuple):
    name: str
    old: Pin
    new: Pin
    # The folder with the new version in it. None if there is nothing to take.
    draft: Draft | None = None
    # None if the policy does not load as it stands, and then nothing is proved.
    diff: PolicyDiff | None = None
    backtest: Backtest | None = None
    notes: tuple[str, ...] = ()

    @property
    def may_weaken(self) -> bool:
        return self.draft is not None and (self.diff is None or self.diff["weakened"])


def add(draft: Draft, url: str, ref: str | None, path: str, name: str | None) -> tuple[str, Draft]:
    remote, path, pins = Remote(url, "."), inner_path(path), Lock(draft).pins
    if name is None:
        whole = os.path.abspath(remote.url) if remote.is_path else remote.url
        words = [word for word in re.split(r"[/\\:]", f"{whole}/{path}") if word and not word.startswith(".")]
        name = words[-1].removesuffix(".git") if words else ""
    _refuse_name(draft, name, pins)
    found, files = remote.fetch(remote.default(name) if ref is None else remote.named(ref), path)
    # A relative path is kept from the root, so that `update` finds it from any folder.
    is_relative = remote.is_path and not os.path.isabs(url)
    kept = os.path.relpath(os.path.abspath(url), draft.top).replace(os.sep, "/") if is_relative else remote.url
    pin = _pin(kept, path, found, files)
    return name, _with_copy(draft.changed(_added_to_use(draft, name)), name, {**pins, name: pin}, files)


def _refuse_name(draft: Draft, name: str, pins: Mapping[str, Pin]) -> None:
    another = "choose another name with --name"
    if not is_pack_name(name):
        raise GateError(f'"{name}" cannot be the name of a pack', f"{NAME_HINT}; {another}")
    if name in pack_names():
        raise GateError(f"a pack called {name} ships with socratic-gate", another)
    if name.lower() in map(str.lower, pins):
        raise GateError(f"there is already a pack called {name}", f"run `socratic-gate pack update`, or {another}")
    folder = draft.in_home(f"{COPIES}/{name}")
    if any(f"{path}/".lower().startswith(f"{folder}/".lower()) for path in (*draft.listed, *draft.hidden)):
        raise GateError(f"{folder} is already there, and is no pack", another)


def _pin(url: str, path: str, ref: Ref, files: Mapping[str, CopiedFile]) -> Pin:
    return Pin(url, path, ref.name, ref.kind, ref.commit, content_hash({key: files[key].data for key in files}))


def _with_copy(draft: Draft, name: str, pins: Mapping[str, Pin], files: Mapping[str, CopiedFile]) -> Draft:
    folder = draft.in_home(f"{COPIES}/{name}/")
    old = draft.without_ignored([path for path in draft.copied if path.startswith(folder)])
    old += [path for path in draft.bytecode if path.startswith(folder)]
    changes: dict[str, CopiedFile | None] = {**dict.fromkeys(old), **{folder + path: files[path] for path in files}}
    changes[draft.in_home(LOCK)] = CopiedFile(lock_text(pins)) if pins else None
    if draft.in_home(SCHEMA_NAME) in draft.listed and pins.keys() != Lock(draft).pins.keys():
        # Or an editor would mark the pack's name as a mistake.
        changes[draft.in_home(SCHEMA_NAME)] = CopiedFile(schema_text(list(pins)).encode())
    return draft.changed(changes)


def _use_lists(draft: Draft) -> Iterator[UseList]:
    lock = Lock(draft)
    for path in draft.paths:
        if not lock.holds(path) and path.lower().endswith((".yaml", ".yml", ".json")):
            with suppress(TextError):
                yield UseList(path, draft.read(path) or b"")


def _added_to_use(draft: Draft, name: str) -> Changes:
    """The edit that puts a pack under `use`: where the others are, or in the main file, or else in a new one."""
    lists = list(_use_lists(draft))
    if any(name in each.names for each in lists):
        return {}
    lists = [each for each in lists if each.node or each.rest.keys() & {"rules", "documents", "version"}]
    data_files = {}
    with suppress(GateError):
        data_files = dict(load_policy(draft).data_files)
    for each in sorted(lists, key=lambda each: (each.node is None, "/policy." not in each.path))[:3]:
        if each.path not in data_files and (edited := each.with_pack(name)):
            return {each.path: CopiedFile(edited)}
    names = (draft.in_home("policy.yaml" if n == 1 else f"policy-{n}.yaml") for n in count(1))
    path = next(path for path in names if path not in draft.listed)
    return {path: CopiedFile(_EMPTY_POLICY + f"use:\n  - {name}\n".encode())}


def pinned(draft: Draft, name: str) -> Pin:
    pins = Lock(draft).pins
    if name in pins:
        return pins[name]
    if name in pack_names():
        raise GateError(f"{name} ships with socratic-gate", "it is switched on and off under `use`, in the policy")
    raise GateError(f'there is no shared pack "{name}"', nearest(name, pins))


def remove(draft: Draft, name: str) -> tuple[Draft, Policy | None]:
    """The folder without the pack, and its policy if any rule is left."""
    pinned(draft, name)
    changes: dict[str, CopiedFile | None] = {}
    for each in (each for each in _use_lists(draft) if name in each.names):
        if (edited := each.without_pack(name)) is None:
            raise GateError(f"cannot take {name} out of `use` in {each.path}", "do that by hand, and run this again")
        changes[each.path] = None if edited.replace(b"\r", b"") in (_EMPTY_POLICY, b"") else CopiedFile(edited)
    pins = {other: pin for other, pin in Lock(draft).pins.items() if other != name}
    draft = _with_copy(draft.changed(changes), name, pins, {})
    try:
        return draft, load_policy(draft) if draft.paths else None
    except NoRules:
        return draft, None
    except PolicyError as problem:
        raise GateError(f"without {name}, the policy would not load: {problem.summary}", "mend that first") from None


def plan_update(git: Git, draft: Draft, name: str, ref: str | None, progress: Progress) -> Update:
    old, lock, notes = pinned(draft, name), Lock(draft), []
    remote, path = Remote(old.url, draft.top), inner_path(old.path)
    wanted = _newest(remote, old) if ref is None else remote.named(ref)
    if old.kind == "tag" and (ref is None or (wanted.name, wanted.kind) == (old.ref, "tag")):
        _refuse_moved(remote, name, old)
    try:
        is_intact = bool(lock.verified(name))
    except PolicyError:
        is_intact = False
    if is_intact and wanted == (old.ref, old.kind, old.commit):
        return Update(name, old, old)
    found, files = remote.fetch(wanted, path)
    new = _pin(remote.url, path, found, files)
    if is_intact and new._replace(commit=old.commit) == old:
        # The branch has moved on, and the pack has not.
        return Update(name, old, old)
    after = _with_copy(draft, name, {**lock.pins, name: new}, files)
    later = Side(after)
    try:
        result = diff(Side(draft), later)
    except GateError as problem:
        cause = problem.message.partition("\n")[0]
        return Update(name, old, new, after, notes=(f"nothing is proved, as the policy does not load now: {cause}",))
    changed = {each["rule"] for each in result["changes"] if each["relation"] != "equivalent"}
    rules, replayed = [rule for rule in later.policy.rules if rule.id in changed], None
    if rules and resolve(git, "HEAD"):
        try:
            replayed = backtest(git, replace(later.policy, all_rules=rules), recent_span(git), progress)
        except GateError as problem:
            notes.append(f"history was not replayed: {problem}")
    return Update(name, old, new, after, result, replayed, tuple(notes))


def _newest(remote: Remote, pin: Pin) -> Ref:
    """A version tag leads to the highest of its series, and a branch to its tip. Anything else stays."""
    if pin.kind == "branch":
        return remote.named(f"refs/heads/{pin.ref}")
    version = version_of(pin.ref) if pin.kind == "tag" else None
    if version and (highest := remote.highest(version[0])) and (version_of(highest.name) or version) > version:
        return highest
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", pin.commit):
        raise GateError(f'the lock gives "{pin.commit}" as a commit', "name a version with --ref")
    return Ref(pin.commit if pin.kind == "commit" else pin.ref, pin.kind, pin.commit)


def _refuse_moved(remote: Remote, name: str, pin: Pin) -> None:
    now = remote.refs("tag").get(pin.ref)
    if now and now.commit != pin.commit:
        message = f"the tag {pin.ref} of {name} has moved from {pin.commit[:10]} to {now.commit[:10]}"
        raise GateError(message, "find out why; then take another tag, or a commit, with --ref")
