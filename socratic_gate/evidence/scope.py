"""The one door through which facts reach a rule."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar, cast

from socratic_gate.evidence.changes import Change, change_of
from socratic_gate.evidence.documents.library import DocumentSet
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.facts import Moment
from socratic_gate.evidence.files import File
from socratic_gate.evidence.git.commits import Commit, tree_of
from socratic_gate.evidence.git.history import Branch, merge_bases
from socratic_gate.evidence.git.objects import Entry, Snapshot, from_root
from socratic_gate.evidence.settings import PolicyOrigin, Settings
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.reads import NOTHING, Reads
from socratic_gate.structs import Memo, Struct, lazy

if TYPE_CHECKING:
    from datetime import datetime

    from socratic_gate.evidence.documents.versions import Versions
    from socratic_gate.evidence.forge.pull_requests import PullRequest
    from socratic_gate.evidence.git.pushes import Push
    from socratic_gate.evidence.programs.batches import CoveredFiles
    from socratic_gate.evidence.programs.outside import Outside, OutsideInputs
    from socratic_gate.evidence.tools import Tool


T = TypeVar("T")
_USUAL_READING: frozenset[Hashable] = frozenset()


class Trigger(Struct):
    """Which gate this is, and the facts that only it has."""

    gate: str
    push: Push | None = None
    pr: PullRequest | None = None
    # What a rule may read that will never exist here, such as the pull request of a push to the target.
    lacks: Reads = NOTHING
    # Whether later commits may still alter the branch's change set.
    is_open: bool = False
    # Whether no later gate will supply what is pending here.
    is_last: bool = False
    # Whether the forge made the commits from a pull request's own, which are not at hand.
    is_remade: bool = False
    # At the first of two commit hooks: tells whether the second is sure to run.
    second_hook_runs: Callable[[], bool] | None = None
    # When programs must have answered, by the monotonic clock, for an agent's host not to give up.
    deadline: float | None = None
    # Whether an agent is stopping, which it may do again and again on the same files.
    is_stop: bool = False


class SharedFacts:
    """The evidence that is the same for every subject of one check."""

    def __init__(
        self,
        settings: Settings,
        origin: PolicyOrigin,
        whole: Change,
        branch: Branch,
        trigger: Trigger,
        when: datetime | None,
        open_outside: Callable[[OutsideInputs], Outside] | None = None,
        title: Commit | None = None,
    ) -> None:
        """`open_outside` gives a stand-in for the outside world, as a test, a backtest or a receipt needs."""
        self.title = title
        self.settings = settings
        self.origin = origin
        self.library = whole.library
        self.whole, self.base, self.head = whole, whole.base, whole.head
        self.branch = branch
        self.trigger = trigger
        self.gate = trigger.gate
        self._when = when
        self._open_outside = open_outside
        self._last_commit: tuple[Commit, Change] | None = None
        self._versions = Memo()
        # What a person has just attested, ahead of the trailers that will record it.
        self.answers: dict[str, bool] = {}
        # Given a subject and some files, has the secrets in them and in its messages masked from then on.
        self.learn_secrets: Callable[[Scope, Iterable[File]], None] = lambda scope, files: None
        # Gives globs for the files of the repository's policies, among them any that a change would add.
        self.policy_files: Callable[[Change], list[str]] = lambda change: []
        # The target's copies of some files, which commands and schemas are to see in place of the change's.
        self.restored: Mapping[str, Entry | None] = {}
        # Given a subject, a question's key and the commits that answer it, finds a file that outdates the answer.
        self.read_and_edited: Callable[[Scope, str, list[Commit]], str | None] = lambda scope, key, commits: None

    def about(self, whole: Change, branch: Branch) -> SharedFacts:
        """Another state of the change, at the same moment and with the same programs."""
        given = self.settings, self.origin, whole, branch, self.trigger, self.now.when
        other = SharedFacts(*given, lambda inputs: self.outside, self.title)
        other.answers, other.learn_secrets = self.answers, self.learn_secrets
        other.read_and_edited, other.policy_files = self.read_and_edited, self.policy_files
        other.restored = self.restored
        return other

    @lazy
    def now(self) -> Moment:
        return Moment(self._when, self.settings.timezone)

    @lazy
    def message_follows(self) -> bool:
        return self.trigger.second_hook_runs is not None and self.trigger.second_hook_runs()

    @property
    def pr(self) -> PullRequest:
        if self.trigger.pr is None:
            raise Unknown("pending", "the pull request is known only in CI")
        return self.trigger.pr

    @lazy
    def before(self) -> Snapshot:
        """The target's tip, as push and CI will see it, so that no commit on the branch can vouch for another."""
        objects, since = self.library.objects, self.branch.since
        return Snapshot(objects, tree_of(objects.git, since)).within(self.library.folder) if since else self.base

    @lazy
    def outside(self) -> Outside:
        from socratic_gate.evidence.programs.outside import Outside, OutsideInputs

        given = self.settings, self.origin, self.before.outer, self.head.outer, self.gate, self.now, self.library.cache
        inputs = OutsideInputs(*given, self._base_of, self.trigger.deadline, self.trigger.is_stop)
        return (self._open_outside or Outside)(inputs)

    def _base_of(self, head: Snapshot) -> str:
        """The commit that some files are compared with, or "" if there is none, as for a first commit."""
        branch, last = self.branch, self._last_commit
        tips: Sequence[str]
        if last and last[0].oid and last[1].head.outer is head:
            tips = [last[0].oid]
        elif branch.draft:
            # One that has a tree is judged as it would land.
            tips = [] if branch.draft.tree else branch.draft.parents
        else:
            tips = branch.tips if branch.stands_alone else []
        if branch.since is not None:
            bases = merge_bases(branch.git, branch.since, tips) if tips else [branch.since]
            return bases[0] if bases else ""
        if not branch.draft:
            return ""
        # Under --all there is no change, and what came before is the target, or else HEAD.
        if branch.merges_into:
            return branch.merges_into.oid
        return tips[0] if tips else ""

    def change_of(self, commit: Commit) -> Change:
        if self._last_commit is None or self._last_commit[0] is not commit:
            self._last_commit = commit, change_of(self.library, self.branch, commit).seen_by(self.library)
        return self._last_commit[1]

    def versions(self, type: DocumentType) -> Versions:
        from socratic_gate.evidence.documents.versions import Versions

        library = self.library
        return self._versions.once(type.name, lambda: Versions(library.objects, type, self.branch, library.folder))

    def close(self) -> None:
        """End the programs that were started for evidence."""
        if "outside" in self.__dict__:
            self.__dict__.pop("outside").stack.close()


class KnownValue(Struct):
    """A value, or why it is unknown. Its variables' values are kept so that their ids stay theirs."""

    value: object
    doubted: bool
    variables: list[object]


class Scope:
    """One subject: a change, narrowed to a file, a commit or a tool, with the variables of enclosing quantifiers."""

    __slots__ = (
        "_change", "ambiguities", "covered", "doubted", "evidence", "index", "known", "otherwise", "own_commit",
        "own_file", "shared", "steps", "tool", "variables",
    )  # fmt: skip

    def __init__(
        self,
        shared: SharedFacts,
        change: Change | None,
        file: File | None = None,
        commit: Commit | None = None,
        tool: Tool | None = None,
    ) -> None:
        self.shared = shared
        self._change = change
        self.own_file = file
        self.own_commit = commit
        self.tool = tool
        self.variables: dict[str, object] = {}
        # Of the latest variable's item, in its list.
        self.index: int | None = None
        # The files that the rule covers, if it has a command that runs once for them all.
        self.covered: CoveredFiles | None = None
        # Whether the leaf being evaluated has drawn on opinion, and what a program said to it.
        self.doubted = False
        self.evidence: object = None
        # The named values and comprehensions that have been worked out for this subject.
        self.known: dict[Hashable, KnownValue] = {}
        # How many items the outermost comprehension in progress has visited.
        self.steps: list[int] | None = None
        # The terms that have had two values for this subject, in any rule, by their `Ambiguity` and their form.
        self.ambiguities: dict[tuple[Hashable, str], object] = {}
        # The ambiguities that are taken the other way here.
        self.otherwise = _USUAL_READING

    def bind(self, name: str, value: object, index: int | None = None) -> Scope:
        inner = Scope(self.shared, self._change, self.own_file, self.own_commit, self.tool)
        inner.variables = {**self.variables, name: value}
        inner.index, inner.known, inner.steps = index, self.known, self.steps
        inner.covered, inner.ambiguities, inner.otherwise = self.covered, self.ambiguities, self.otherwise
        return inner

    def once(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Worked out once for the subject, under this reading."""
        if key not in self.known:
            self.known[key] = KnownValue(work_out(), False, [])
        return cast("T", self.known[key].value)

    @property
    def change(self) -> Change:
        """A stored commit's files are worked out only if some rule asks about them."""
        if self._change is None:
            self._change = self.shared.change_of(self.commit)
        return self._change

    @property
    def file(self) -> File:
        assert self.own_file is not None, "the loader allows `file` only in file and document rules"
        return self.own_file

    @property
    def commit(self) -> Commit:
        if self.own_commit:
            return self.own_commit
        branch = self.shared.branch
        folder = self.shared.library.folder
        return branch.last_to_touch(from_root(folder, self.own_file.path)) if self.own_file else branch.last

    @property
    def commits(self) -> list[Commit]:
        """The commits whose trailers count for this subject."""
        is_own = self.own_commit and not self.own_file and self.own_commit is not self.shared.title
        return [self.commit] if is_own else self.shared.branch.commits

    @property
    def target(self) -> Snapshot:
        """Where the files are taken from that a change must not supply itself."""
        return self.change.head if self.change.as_landed else self.shared.before

    @property
    def files_for_checks(self) -> Snapshot:
        """The files that a command runs among, and that a schema is taken from."""
        head, restored = self.change.head, self.shared.restored
        return head.outer.with_entries(restored).within(head.folder) if restored else head

    def documents(self, type: str) -> DocumentSet:
        library = self.shared.library
        return library.document_set(library.types[type], self.change.head)
