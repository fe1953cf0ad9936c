"""Which settings a change loosens, and which checks it stops from failing a job."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.data.content import content_of
from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.objects import Snapshot
from socratic_gate.evidence.losses import Loss, files_of_work, is_one_write, jobs, tool_settings, with_both_paths
from socratic_gate.evidence.losses.jobs import JobCommand
from socratic_gate.evidence.losses.levels import DEMANDS, SettingName, Strictness, members_of, words_of
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import lazy

Levels = dict[SettingName, Strictness]

# These run with no settings at all, so that their first settings can already leave something out.
_TEST_RUNNERS = ("pytest", "Jest", "Cargo", "Maven")
_SHARED_FILES = ("tox.ini", "setup.cfg", "pyproject.toml")
# The files that can take over from a tool's settings, and are not read: they are programs, or another tool's.
_SUCCESSORS = {
    "ESLint": r"eslint\.config\.\w+|\.eslintrc\.c?js|biome\.jsonc?|\.oxlintrc\.json",
    "Jest": r"(jest|vitest|vite)\.config\.[cm]?[jt]s",
    "flake8": r"pyproject\.toml|\.?ruff\.toml",
}


class _Settings:
    """Those in one version of a file, and the commands that it has a job run."""

    def __init__(self, version: Document) -> None:
        name, start = posixpath.basename(version.path), version.text.at("", 1)
        of_settings, of_jobs = tool_settings.reader_of(name), jobs.reader_of(version.path)
        # GitLab puts a header in a document of its own, before the jobs.
        documents = content_of(version).documents if version.entry and (of_settings or of_jobs) else []
        data = documents[-1] if documents else None
        self.data = members_of(data)
        self.levels = _by_name(
            of_settings(self.data, start) if of_settings else tool_settings.of_text(name, version.text)
        )
        self.commands = list(of_jobs(self.data, start)) if of_jobs else []


def _by_name(found: Iterable[Strictness]) -> Levels:
    return {each.name: each for each in found}


def _is_read(path: str) -> bool:
    name = posixpath.basename(path)
    return bool(name in tool_settings.TEXT_FILES or tool_settings.reader_of(name) or jobs.reader_of(path))


def _versions(file: File, change: Change) -> tuple[_Settings, _Settings]:
    def read() -> tuple[_Settings, _Settings]:
        nothing, old = _Settings(Document(file.library.objects, None, file.path, None)), None
        try:
            old = _Settings(file.old)
            return old, _Settings(file.doc)
        except Unknown as doubt:
            # What was never data, such as a template, held nobody to anything.
            if doubt.kind != "invalid" or (old and (old.levels or old.commands)):
                raise
            return nothing, nothing

    return change.memo.once((_Settings, file.delta), read)


def _level(levels: Levels, like: Strictness) -> float:
    """The level that holds under some settings, whether or not they give it."""
    name = like.name
    for each in (name, name._replace(scope="")):
        if each in levels:
            return levels[each].level
    if name.item:
        alike = (each for each in levels.values() if each.name.has_key_of(name) and each.level == like.level)
        in_scope = [each.name.item for each in alike if each.name.scope in ("", name.scope)]
        is_covered = any(_covers(each, name.item, like.is_path) for each in in_scope)
        return like.level if is_covered or (like.narrows and not in_scope) else 0
    umbrella = levels.get(SettingName(name.tool, "", like.implied_by)) if like.implied_by else None
    return 1 if umbrella and umbrella.level else like.default


def _covers(wide: str, narrow: str, is_path: bool) -> bool:
    if not is_path:
        is_stricter_set = "recommended" in narrow and wide.startswith(narrow.replace("recommended", "strict"))
        return wide == "ALL" or is_stricter_set or bool(re.fullmatch(rf"{re.escape(wide)}([A-Z]?\d+|-.+)", narrow))
    wide, narrow = (re.sub(r"^(\./|<rootDir>/)|(/\*\*)?(/\*)?/?$", "", each) for each in (wide, narrow))
    return wide in (".", "", "**", narrow) or fnmatchcase(narrow, wide) or narrow.startswith(f"{wide}/")


def _says(old: Strictness | None, new: Strictness | None) -> str:
    either = new or old
    assert either
    tool, scope, key, item = either.name
    setting = f"{tool}'s `{key}`" + (f" for {scope}" if scope else "")
    if new and new.narrows:
        return f"{tool} is now limited to `{item}`"
    if item:
        return f"{setting} {'now' if new else 'no longer'} has `{item}`"
    if old and new:
        return f"{setting} goes from {old.written} to {new.written}"
    if not either.written:
        return f"{tool} is {'now' if new else 'no longer'} run with `{key}`"
    return f"{setting} is now {new.written}" if new else f"{setting} was {either.written}, and is gone"


def _looser(before: Levels, after: Levels, names: Iterable[SettingName]) -> Iterator[Strictness]:
    """Each as it now is, or as it was if it is gone."""
    for name in names:
        either = after.get(name) or before[name]
        if _level(after, either) < _level(before, either) or (either.narrows and _picks_tests(before, after, name)):
            yield either


def _picks_tests(before: Levels, after: Levels, name: SettingName) -> bool:
    """Whether a list of paths is new, and names only a part of a folder of tests."""
    old, new = ([each.item for each in levels if each._replace(item=name.item) == name] for levels in (before, after))
    return not old and all(re.match(r"(\./)?tests?/[^*]", item) for item in new)


class _Comparison:
    def __init__(self, file: File, change: Change) -> None:
        self.file, self.change = file, change
        self.old, self.new = _versions(file, change)

    @lazy
    def _others(self) -> list[tuple[_Settings, _Settings]]:
        found = []
        for file in files_of_work(self.change):
            with suppress(Unknown):
                if file.delta != self.file.delta and (_is_read(file.path) or _is_read(file.delta.old_path)):
                    found.append(_versions(file, self.change))
        return found

    def _loss(self, sentence: str, of: Strictness | JobCommand | jobs.Leniency) -> Loss:
        return Loss.of("setting", sentence, of.at, may_turn_up=of.at.is_old and is_one_write(self.change))

    def of_settings(self) -> Iterator[Loss]:
        own = self.old.levels or self._overruled()
        names = {**own, **self.new.levels}
        if not any(_looser(own, self.new.levels, names)) and not self.file.name.startswith("tsconfig"):
            return
        # A setting may have come from another file, or gone to one.
        before = {name: old.levels[name] for old, new in self._others for name in old.levels.keys() - new.levels.keys()}
        after = {name: new.levels[name] for old, new in self._others for name in new.levels.keys() - old.levels.keys()}
        before |= self._inherited(self.old, self.change.base, self.file.delta.old_path) | own
        after |= self._inherited(self.new, self.change.head, self.file.path) | self.new.levels
        for each in _looser(before, after, names):
            is_told_elsewhere = each.at.path != self.file.path and each.name not in own
            if each.at.path not in (self.file.path, self.file.delta.old_path):
                each = own.get(each.name, each)
            if not is_told_elsewhere and not self._is_explained(each, before, after):
                yield self._loss(_says(before.get(each.name), after.get(each.name)), each)

    def _overruled(self) -> Levels:
        """A tool's own file takes the place of its section in a shared one."""
        tools, found = {name.tool for name in self.new.levels}, dict[SettingName, Strictness]()
        is_own_file = self.file.status == "added" and self.file.name not in _SHARED_FILES
        for path in (posixpath.join(self.file.dir, name) for name in _SHARED_FILES if tools and is_own_file):
            with suppress(Unknown):
                if self.change.base.file(path) == self.change.head.file(path):
                    found |= _Settings(Document.untyped(self.change.head, path)).levels
        return {name: each._replace(at=self.file.text.at("", 1)) for name, each in found.items() if name.tool in tools}

    def _inherited(self, read: _Settings, files: Snapshot, path: str, depth: int = 0) -> Levels:
        """What a `tsconfig.json` takes from those of the repository that it extends."""
        found: Levels = {}
        for name in words_of(read.data.get("extends"), self.file.text) if "sconfig" in path and depth < 9 else ():
            base = posixpath.normpath(posixpath.join(posixpath.dirname(path), name)).removesuffix(".json") + ".json"
            if not name.startswith("."):
                # A shared one cannot be read, and is nearly always strict.
                strict = SettingName("TypeScript", "", "strict")
                found[strict] = Strictness(strict, 1, "true", name)
            with suppress(Unknown):
                parent = _Settings(Document.untyped(files, base))
                found |= self._inherited(parent, files, base, depth + 1) | parent.levels
        return found

    def _is_explained(self, each: Strictness, before: Levels, after: Levels) -> bool:
        # A plugin's rule may take over from the one that it extends.
        arrived = after.keys() - before.keys()
        if any(name.key.endswith(f"/{each.name.key}") and after[name].level > 0 for name in arrived):
            return True
        if each.name not in after:
            return self._may_go(each)
        return each.name not in before and self._may_come(each, before, after)

    def _may_go(self, each: Strictness) -> bool:
        """Whether something else has taken its place, or what it was for is gone too."""
        tool, scope, key, item = each.name
        if key.startswith("-") and self._is_in_settings(each):
            return True
        if tool in _SUCCESSORS:
            others = (file for file in files_of_work(self.change) if file.delta.new and file.path != each.at.path)
            has_successor = any(re.fullmatch(_SUCCESSORS[tool], file.name) for file in others)
            if not any(name.tool == tool for name in self.new.levels) or (tool == "Jest" and has_successor):
                return has_successor
        return self._is_gone(scope) or (each.is_path and self._is_gone(item))

    def _may_come(self, each: Strictness, before: Levels, after: Levels) -> bool:
        """Whether it exempts only from what is new itself, or follows a file that has moved."""
        tool, _, key, item = each.name
        if not any(name.tool == tool for name in before):
            # A tool that is taken up held nobody to anything before.
            return tool not in _TEST_RUNNERS and key != "ignore_errors"
        left = (old for name, old in before.items() if name not in after and name.has_key_of(each.name))
        if any(self._is_gone(old.name.item if old.is_path else old.name.scope) for old in left):
            return True
        selected = each._replace(name=SettingName(tool, "", "select", item), level=DEMANDS)
        return bool(item) and _level(after, selected) > _level(before, selected)

    def _is_gone(self, pattern: str) -> bool:
        """Whether a path, a glob or a module names what the change moves or deletes."""
        start = re.split(r"[*?\[{]", re.sub(r"^(!|\./|<rootDir>/)+", "", pattern))[0].rstrip("/.")
        module = start.replace(".", "/")
        paths = [posixpath.join(self.file.dir, each) for each in (start, module, f"{module}.py", f"src/{module}")]
        base, head = self.change.base, self.change.head
        return bool(start) and any(base.exists(path) and not head.exists(path) for path in paths)

    def of_commands(self) -> Iterator[Loss]:
        gone, arrived = _without(self.old.commands, self.new.commands), _without(self.new.commands, self.old.commands)
        gone = [each for each in gone if each.check and not each.leniency]
        if not gone:
            return
        elsewhere = [each for old, new in self._others for each in _without(new.commands, old.commands)]
        known = {each.check or each.text for each in self.old.commands}
        for old in gone:
            alike = [each for each in arrived if each.check == old.check and each.job == old.job]
            moved = [each for each in (*arrived, *elsewhere) if each.check == old.check and each not in alike]
            # Filters that share the tests out among several commands leave none out.
            is_shared = len(alike + moved) > sum(each.check == old.check for each in gone)
            weakenings = [list(self._weakening(old, new, is_shared)) for new in alike + moved]
            if weakenings:
                yield from weakenings[0] if all(weakenings) else ()
            elif not any(each.check == old.check and not each.leniency for each in self.new.commands):
                others = [each for each in (*arrived, *elsewhere) if each.check or each.job == old.job]
                others = [each for each in others if (each.check or each.text) not in known or each in elsewhere]
                if not others:
                    yield self._loss(f"`{old.text}` is no longer run in {old.job}", old)
                elif all(each.leniency for each in others):
                    yield from self._weakening(old, others[0], is_shared=False)

    def _weakening(self, old: JobCommand, new: JobCommand, is_shared: bool) -> Iterator[Loss]:
        if new.leniency:
            at = new.leniency if new.leniency.at.path == self.file.path else old
            yield self._loss(f"`{new.text}` can no longer fail {new.job}, because of {new.leniency.words}", at)
            return
        before, after = _by_name(old.options), _by_name(new.options)
        for each in _looser(before, after, {**before, **after}):
            is_explained = each.name.item and (is_shared or (each.at.is_old and self._is_gone(each.name.item)))
            if not is_explained and not self._is_in_settings(each):
                at = new if new.at.path == self.file.path else old
                yield self._loss(_says(before.get(each.name), after.get(each.name)), at)

    def _is_in_settings(self, option: Strictness) -> bool:
        """Whether an option that is gone is now in the tool's own settings."""
        key = option.name.key.lstrip("-").removeprefix("cov-").replace("-", "_")
        given = (each for _, new in [*self._others, (self.old, self.new)] for each in new.levels.values())
        return option.at.is_old and any(
            each.name.key in (key, option.name.key) and each.level >= option.level for each in given
        )


def _without(commands: list[JobCommand], others: list[JobCommand]) -> list[JobCommand]:
    same = {(each.job, each.text, bool(each.leniency)) for each in others}
    return [each for each in commands if (each.job, each.text, bool(each.leniency)) not in same]


def losses(file: File, change: Change) -> list[Loss]:
    file = with_both_paths(file)
    if not (_is_read(file.path) or _is_read(file.delta.old_path)):
        return []
    # The settings of a project that comes or goes whole loosen nothing.
    other_side = {"added": change.base, "deleted": change.head}.get(file.status)
    if other_side and not re.match(r"\.git(hub|lab)/", file.path) and not other_side.exists(file.dir):
        return []
    comparison = _Comparison(file, change)
    return list({str(each): each for each in (*comparison.of_settings(), *comparison.of_commands())}.values())
