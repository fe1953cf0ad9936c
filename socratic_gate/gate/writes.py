"""The gate that an agent meets: before it writes a file, and before it runs a command."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from socratic_gate.errors import GateError, PolicyError
from socratic_gate.evidence.changes import Change
from socratic_gate.evidence.documents.library import Library
from socratic_gate.evidence.git.commits import Commit, tree_of
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.git.history import Branch, Target, base_tree
from socratic_gate.evidence.git.objects import Entry, Objects, Snapshot, folders_of
from socratic_gate.evidence.git.repository import Git, to_bytes, to_text
from socratic_gate.evidence.git.worktree import PathsOnDisk, Worktree, blob_of, entry_on_disk, spelt_on_disk
from socratic_gate.evidence.scope import Trigger
from socratic_gate.evidence.tools import tools_in
from socratic_gate.gate.check import SubmitTo, local_branch, local_run
from socratic_gate.gate.folders import as_described, with_folders
from socratic_gate.gate.layers import Layer, Policies, folders_at, in_one_view, loaded_layers
from socratic_gate.gate.one_edit import AgentEdit
from socratic_gate.gate.results import Report, combined
from socratic_gate.gate.runs import LayerRun, Options, Run
from socratic_gate.gate.submissions import Entries, Submission, ToolCall
from socratic_gate.policy.model import Policy
from socratic_gate.policy.sources import FOLDERS

if TYPE_CHECKING:
    from socratic_gate.syntax.shell.commands import Shell

# Stands for content that nobody knows. Rules find it unreadable.
_UNSEEN = b"\0content that is not known\0"


class WriteGate:
    """A repository as an agent finds it."""

    def __init__(self, git: Git, options: Options, objects: Objects | None = None) -> None:
        self.git = git
        self.options = options
        self.objects = objects or Objects(git)
        self.objects.unstored.clear()
        self.sources = options.sources(self.objects)
        self.head = git.head()
        self.parents = [self.head] if self.head else []
        self._layers: dict[Policies, Layer] = {}

    def layer_of(self, policies: Policies) -> Layer:
        if policies not in self._layers:
            self._layers[policies] = policies.choose(lambda each: each.for_agent(self.head), self._folders)
        return self._layers[policies]

    def _folders(self) -> set[str]:
        return folders_at(self.objects, self.head)

    def policy(self) -> Policy:
        """The rules of every layer, to be named or described."""
        return self._in_one_view(loaded_layers(self.sources, self.layer_of), self._folders)

    def _in_one_view(self, layers: Sequence[Layer], folders: Callable[[], Iterable[str]]) -> Policy:
        return in_one_view(map(as_described, with_folders(layers, self.objects, folders, [])))

    def check_write(self, files: Mapping[str, bytes | None], renames: Mapping[str, str] | None = None) -> Report:
        """`files` gives each path's new content, or None to delete it. `renames` gives new paths their old ones."""
        spelt = self._as_git_spells({*files, *(renames or {}).values()})
        files = {spelt[path]: content for path, content in files.items()}
        renames = {spelt.get(new, new): spelt[old] for new, old in (renames or {}).items()}
        broken = self._mended_by(files)
        # What git ignores is never committed, so only rules written for this gate have a say in it.
        ignored = self._never_committed(list(files))
        reports = []
        for paths in filter(None, (files.keys() - ignored, ignored)):
            submit = partial(self.submission, files={path: files[path] for path in sorted(paths)}, renames=renames)
            run = self.run(submit, lambda policies: None if broken and not policies.floor else self.layer_of(policies))
            rules = [rule for rule in run.policy.rules if rule.reads.gate] if paths is ignored else run.policy.rules
            reports.append(run.report(rules))
        report = combined("write", reports)
        if broken:
            report.notes.append(f"the policy does not load ({broken.summary}), so an edit to it is allowed")
        return report

    def _as_git_spells(self, paths: set[str]) -> dict[str, str]:
        """Where letter case is ignored, as on macOS, a write to `DOC/x.md` is one to `doc/x.md`."""
        found = {path: spelt_on_disk(self.git, path) for path in paths}
        # If both spellings are named, it is a rename from one to the other.
        found = {path: spelt for path, spelt in found.items() if spelt not in paths}
        is_ignored = found and self.git.line("config", "--type=bool", "core.ignoreCase") == "true"
        return {path: found.get(path, path) if is_ignored else path for path in paths}

    def _mended_by(self, paths: Iterable[str]) -> PolicyError | None:
        """Why the repository's policy does not load, if these are its own files."""
        try:
            broken = self.layer_of(self.sources[-1]).broken
        except PolicyError as problem:
            broken = problem
        except GateError:
            # The run will meet it again, and say so.
            return None
        is_mend = broken and all(path.partition("/")[0] in FOLDERS or path == broken.path for path in paths)
        return broken if is_mend else None

    def governs(self, path: str) -> bool:
        """Whether what is written to this file could be refused."""
        if self.check_write({path: _UNSEEN}).blocked:
            return True
        # A document that is broken already would hide the answer, as an old fault.
        types = self._in_one_view(list(self._layers.values()), lambda: folders_of(path)).types.values()
        return any(type.globs.match(path) for type in types) and not self._never_committed([path])

    def check_tools(self, line: str, cwd: str, shell: Shell) -> Report:
        def with_tool_rules(policies: Policies) -> Layer | None:
            try:
                layer = self.layer_of(policies)
            except PolicyError:
                # No version of it loads. Some agents read files only through the shell, and need it for the repair.
                return None
            return layer if "tool" in layer.policy.kinds else None

        def submit(library: Library, policy: Policy, target: Target | None) -> Submission:
            nothing = self.submission(library, policy, target, {}, {})
            tools = tools_in(line, self.git.top, cwd, shell)
            return ToolCall(nothing.trigger, nothing.branch, nothing.whole, tools=tools)

        run = self.run(submit, with_tool_rules)
        return run.report([rule for rule in run.policy.rules if rule.each == "tool"])

    def run(self, submit: SubmitTo, choose: Callable[[Policies], Layer | None] | None = None) -> Run:
        """`choose` gives each source's layer, or None to leave it out. By default that is the committed one."""

        def run_for(policies: Policies) -> list[LayerRun]:
            layer = (choose or self.layer_of)(policies)
            return [local_run(policies, layer, self.parents, submit, self.options)] if layer else []

        return Run.of("write", self.sources, self.options, run_for)

    def submission(
        self,
        library: Library,
        policy: Policy,
        target: Target | None,
        files: Mapping[str, bytes | None],
        renames: Mapping[str, str],
    ) -> Submission:
        git, objects, listing = self.git, self.objects, PathsOnDisk(self.git)
        linked = {policy.types.get(rule.each) for rule in policy.rules if rule.reads.other_files}
        if any(type and type.globs.match(path) for type in linked for path in files):
            listing.start()
        base, branch = self._base_and_branch(policy, target)
        before = {path: self._as_stored(base, path, entry_on_disk(objects, path, read_now=True)) for path in files}
        after: dict[str, Entry | None] = {}
        for path, content in files.items():
            mode = (before.get(renames.get(path, path)) or ("100644",))[0]
            after[path] = None if content is None else self._as_stored(base, path, (mode, blob_of(objects, content)))
            if content is _UNSEEN:
                objects.unstored[blob_of(objects, _UNSEEN)] = lambda: None

        def change(entries: dict[str, Entry | None], moves: Mapping[str, str]) -> Change:
            head = Worktree(objects, tree_of(git, self.head), entries, listing)
            return Change(library, base, head, _deltas_from(base, entries, moves))

        trigger = Trigger("write", is_open=True, deadline=self.options.deadline)
        return AgentEdit(trigger, branch, change(after, renames), unedited=change(before, {}))

    def _base_and_branch(self, policy: Policy, target: Target | None) -> tuple[Snapshot, Branch]:
        git, since = self.git, target.oid if target else self.head
        base = Snapshot(self.objects, base_tree(git, since, self.parents))
        return base, local_branch(git, policy, target, since, Commit(git, self.parents, None))

    def _as_stored(self, base: Snapshot, path: str, entry: Entry | None) -> Entry | None:
        """A checkout may differ from its blob in line ends or mode bits, and that is no change."""
        stored = base.file(path)
        if entry is None or stored is None:
            return entry
        if entry[1] == stored[1]:
            return stored
        content = self.objects.unstored[entry[1]]()
        if not (isinstance(content, bytes) and b"\r\n" in content):
            return entry
        return stored if blob_of(self.objects, content.replace(b"\r\n", b"\n")) == stored[1] else entry

    def _never_committed(self, paths: list[str]) -> set[str]:
        private = {path for path in paths if path.split("/")[0].lower() == ".git"}
        asked = b"".join(to_bytes(f"./{path}\0") for path in paths if path not in private)
        status, output, complaint = self.git.attempt("check-ignore", "-z", "--stdin", stdin=asked)
        if status not in (0, 1):
            raise GateError(f"git check-ignore failed: {complaint}")
        return private | {path.removeprefix("./") for path in to_text(output).split("\0")[:-1]}


def _deltas_from(base: Snapshot, entries: Entries, renames: Mapping[str, str]) -> list[Delta]:
    """A rename counts as one only if the base has its old path, and not its new one."""
    moved = {new: old for new, old in renames.items() if entries.get(new) and base.file(old) and not base.file(new)}
    deltas = []
    for path, entry in entries.items():
        old_path, has_moved_away = moved.get(path, path), entry is None and path in moved.values()
        if path in moved or (entry != base.file(path) and not has_moved_away):
            deltas.append(Delta(path, entry, old_path, base.file(old_path)))
    return deltas
