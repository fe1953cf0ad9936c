"""A loaded policy."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Literal

from socratic_gate.evidence.documents.document import Document
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.git.diffs import Delta
from socratic_gate.evidence.git.history import is_glob
from socratic_gate.evidence.scope import Scope
from socratic_gate.evidence.settings import PolicyOrigin, Settings
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.faults import Fault
from socratic_gate.language.terms import Term
from socratic_gate.language.trees import Loop, terms_in, unknown_result
from socratic_gate.language.values import identity
from socratic_gate.logic.tree import Condition, Connective, Result, TreeNode
from socratic_gate.policy.narrowing import compares_with_old, reads_own_content, regardless
from socratic_gate.reads import Reads, file_facts
from socratic_gate.structs import Packed, Struct, lazy, replace
from socratic_gate.syntax.globs import compile_globs

if TYPE_CHECKING:
    from socratic_gate.policy.examples import Example

SEVERITIES = ("log", "note", "advise", "confirm", "block")
# What `each` may name, beside a document type.
SUBJECTS = ("commit", "branch", "file", "push", "tool")

BUILT_IN_RULES = WEAKENED, EXAMPLES = "policy.weakened", "policy.examples"

NOT_OURS = (
    "**/{vendor,vendored,third_party,third-party,node_modules}/**",
    "**/{fixtures,__fixtures__,testdata,test_data,test-data,example,examples}/**",
)
_OCCASION = Reads(branch_name=True, clock=True, canon=True)
_SCOPE = Reads(gate=True) | file_facts("path")

# Text, and the expressions to fill in between.
Template = Sequence[str | Term]
EditKind = Literal["set", "replace", "prepend", "append"]


class Check(Condition):
    """A leaf that a document type lowers to. It words its own faults."""

    # Whether its faults are mended a little at a time, so that their values change while they last.
    is_gradual: ClassVar[bool] = False
    # Whether its faults may be slips, for which `fix` proposes edits.
    finds_slips: ClassVar[bool] = False
    # Whether it fails on what another file holds, and not on what is missing. No file that is yet to come mends that.
    fails_by_clash: ClassVar[bool] = False

    def evaluate(self, scope: Scope) -> Result:
        try:
            return Result(self, scope, self.holds(scope, scope.file.doc), True)
        except Unknown as unknown:
            return unknown_result(self, scope, unknown)

    def holds(self, scope: Scope, doc: Document) -> bool:
        return next(self.faults(scope, doc), None) is None

    def faults(self, scope: Scope, doc: Document) -> Iterator[Fault]:
        raise NotImplementedError


class BranchCheck(Condition):
    """A condition on the whole change that words its own faults."""

    def evaluate(self, scope: Scope) -> Result:
        said = [fault.text for fault in self.faults(scope)]
        return Result(self, scope, not said, True, {"output": "; ".join(said)} if said else None)

    def faults(self, scope: Scope) -> Iterator[Fault]:
        raise NotImplementedError


class RuleEdit(Struct):
    """A rule's own way to mend each item at fault."""

    kind: EditKind
    value: Term
    place: Term | None = None


class Demand(Struct):
    """The part of a rule that matters only once it applies."""

    require: TreeNode
    message: Template = ()
    fix: Template = ()
    edit: RuleEdit | None = None


class Rule(Struct, kw_only=True):
    id: str
    # Empty for an invariant that leaves its subject to be worked out.
    each: str
    why: str
    at: str
    severity: str
    reads: Reads
    demand: Packed[Demand]
    when: TreeNode | None = None
    # The globs of `paths`, which are also a part of `when`.
    paths: Sequence[str] = ()
    # How many loops of `for` the requirement starts with, and whether the `when` that names their items is inside.
    loops: int = 0
    has_inner_when: bool = False
    # The rule as it was written, if this one was made from it by `for_one_item`.
    whole: Rule | None = None
    # The same, if this one was made by `for_new` or `for_deleted`.
    narrowed_from: Rule | None = None
    advise_when: TreeNode | None = None
    advises_on_unknown: bool = False
    allows_existing: bool = False
    redacts: bool = False
    # Whether a file rule is also for each commit of a branch.
    in_history: bool = False
    # Whether a commit rule reads nothing that differs from one commit to the next.
    has_one_subject: bool = False
    # The pack that it comes from, and whether it stands for a document type's own keys.
    pack: str = ""
    is_declared: bool = False
    # What a pack or a floor has put before the id that a document type gives its rules.
    prefix: str = ""
    packed_examples: Packed[list[Example]] | None = None

    @property
    def examples(self) -> list[Example]:
        return self.packed_examples.value if self.packed_examples else []

    @property
    def plain_id(self) -> str:
        return self.id.removeprefix(self.prefix)

    @property
    def as_written(self) -> Rule:
        return self.narrowed_from or self.whole or self

    @lazy
    def blocks(self) -> bool:
        return self.severity in ("confirm", "block")

    @property
    def unknown_blocks(self) -> bool:
        return self.blocks and not self.advises_on_unknown

    def for_file(self, delta: Delta) -> Rule | None:
        """What the rule asks of a file that has changed in this way, if anything."""
        return self.for_new if delta.old is None else self.for_deleted if delta.new is None else self

    @lazy
    def for_new(self) -> Rule | None:
        """A new file must meet all that could not be met by some old version."""
        return self._regardless(compares_with_old) if self.reads.old_fields else self

    @lazy
    def for_deleted(self) -> Rule | None:
        reads = self.reads
        if self.is_declared:
            return self if reads.old_fields else None
        if self.needs_a_change or "status" in reads.file_facts:
            return self
        if reads.fields:
            return None
        if not self.paths:
            return self._regardless(lambda node: reads_own_content(node.reads))
        # A freeze asks nothing of the file but that it is one of these.
        return self if reads.overlaps(_OCCASION) and reads.within(_OCCASION | _SCOPE) else None

    def _regardless(self, is_open: Callable[[TreeNode], bool]) -> Rule | None:
        if not any(map(is_open, self.tree.walk())):
            return self
        tree = regardless(self.tree, is_open, True)
        if tree is None:
            return None
        when, require = tree.children if self.when else (None, tree)
        return replace(self, when=when, demand=Packed(replace(self.demand.value, require=require)), narrowed_from=self)

    @property
    def follows_moves(self) -> bool:
        """Whether it sees a file that is moved into its place as renamed, and not as new."""
        return self.reads.old_fields or "old_path" in self.reads.file_facts

    @property
    def needs_a_change(self) -> bool:
        """Whether the rule has nothing to say about a file as it stands."""
        return self.reads.old_version or self.reads.change or self.reads.commit or self.reads.pr

    @property
    def _is_for_files(self) -> bool:
        return self.each == "file" or self.each not in SUBJECTS

    @property
    def is_for_standing_files(self) -> bool:
        return self._is_for_files and not self.needs_a_change

    def with_old_faults_allowed(self) -> Rule:
        """A rule about changes has no old faults, and stays as it is."""
        return replace(self, allows_existing=True) if self.is_for_standing_files else self

    @property
    def can_break_untouched(self) -> bool:
        """Whether a change to one file can make it fail on another."""
        return self.is_for_standing_files and (self.reads.other_files or bool(self.reads.target_files))

    @lazy
    def trigger(self) -> TreeNode | None:
        """The rule's `when`, if a change to some files can make that true for another. No program is asked in it."""
        if not self.needs_a_change or not self._is_for_files:
            return None
        rule = self if self.reads.changed_files or self.reads.other_files else None
        while rule and rule.loops and rule.has_inner_when:
            rule = rule.for_one_item
        when = rule and rule.when and regardless(rule.when, lambda node: node.reads.outside, True)
        return when if when and ((reads := when.all_reads()).changed_files or reads.other_files) else None

    @property
    def is_about_subject_line(self) -> bool:
        if self.each != "commit" or not self.reads.subject or self.reads.signature:
            return False
        return not self.requirement.all_reads().beyond_subject

    @lazy
    def requirement(self) -> TreeNode:
        return self.demand.value.require

    @lazy
    def tree(self) -> TreeNode:
        if self.when is None:
            return self.requirement
        return Connective("implies", [self.when, self.requirement], text="when", at=self.at)

    @lazy
    def for_one_item(self) -> Rule:
        """What the rule asks of each item of its first list."""
        when, require = self.when, self.requirement.children[0]
        if self.loops == 1 and self.has_inner_when:
            inner_when, require = require.children
            when = Connective("and", [when, inner_when], text="all", at=inner_when.at) if when else inner_when
        demand = Packed(replace(self.demand.value, require=require))
        return replace(self, when=when, demand=demand, loops=self.loops - 1, whole=self.whole or self)

    def for_each_item(self, subject: Scope) -> Iterator[tuple[Rule, Scope]]:
        is_taken_apart = self.loops and (self.when is None or self.when.sure(subject) is not False)
        scopes = self.requirement.scopes(subject) if is_taken_apart and isinstance(self.requirement, Loop) else None
        if scopes is None or isinstance(scopes, Result):
            # A list that cannot be had is reported once, by the rule for all its items.
            yield self, subject
        else:
            for scope in scopes:
                yield from self.for_one_item.for_each_item(scope)

    @lazy
    def tree_or_advice(self) -> TreeNode | None:
        """True where the rule is met, or its failure is only advice."""

        def widened(tree: TreeNode, loops: int) -> TreeNode:
            assert self.advise_when is not None
            if loops and isinstance(tree, Condition):
                return replace(tree, children=[widened(tree.children[0], loops - 1)])
            return Connective("or", [tree, self.advise_when], text="any", at=self.at)

        if self.advise_when is None:
            return None
        require = widened(self.requirement, self.loops)
        return Connective("implies", [self.when, require], text="when", at=self.at) if self.when else require

    def applied_in(self, result: Result) -> bool:
        """False if the result is a pass only because the rule's `when` is false."""
        return not (self.when and result.seen and result.seen[0].sure is False and result.truth)

    def evaluate(self, scope: Scope) -> Result:
        """Its tree's result, but unknown where that is a pass and another reading would plainly fail."""
        result = self.tree.evaluate(scope)
        # An item that only another reading lists would have passed by not being looked at.
        may_be_luck = scope.ambiguities and (scope.otherwise or self.is_met_by(result))
        if not may_be_luck or (failure := next(self.failures_by_other_readings(scope), None)) is None:
            return result
        from socratic_gate.language.readings import doubt_from

        unknown = Result(self.tree, scope, None, False, doubt_from(failure, self.as_written.tree))
        unknown.seen, unknown.unseen = result.seen, result.unseen
        return unknown

    @lazy
    def _forms(self) -> set[str] | None:
        return None if self.reads.trees else set(map(repr, terms_in(self.tree)))

    def failures_by_other_readings(self, scope: Scope) -> Iterator[Result]:
        return filter(self.is_failed_by, map(self.tree.evaluate, self.other_scopes(scope)))

    def other_scopes(self, scope: Scope) -> Iterator[Scope]:
        """The same subject under each other reading, or the same item under those that list it."""
        if scope.otherwise:
            yield scope
        elif scope.ambiguities:
            from socratic_gate.language.readings import other_readings

            for other in other_readings(scope, self.as_written._forms):
                if item := (self.whole._items(other).get(self._item_key(scope)) if self.whole else (self, other)):
                    yield item[1]

    def other_items(self, subject: Scope) -> Iterator[tuple[Rule, Scope]]:
        """The items that fail a rule with `for`, and that only another reading puts in its lists."""
        from socratic_gate.language.readings import other_readings

        seen = set(self._items(subject))
        # A rule that was not taken apart has answered for all its items.
        for other in () if self._item_key(subject) in seen else other_readings(subject, self.as_written._forms):
            for key, (rule, scope) in self._items(other).items():
                if key not in seen and rule.is_failed_by(rule.tree.evaluate(scope)):
                    seen.add(key)
                    yield rule, scope

    def _items(self, subject: Scope) -> dict[Hashable, tuple[Rule, Scope]]:
        items = self.for_each_item(subject)
        return subject.once(self, lambda: {rule._item_key(scope): (rule, scope) for rule, scope in items})

    def _item_key(self, scope: Scope) -> Hashable:
        return self.loops, *map(identity, scope.variables.values())

    def is_failed_by(self, result: Result) -> bool:
        return result.truth is False and (result.certified or not self.blocks)

    def is_met_by(self, result: Result) -> bool:
        """Opinion can meet a rule only if it does not block."""
        return result.truth is True and (result.certified or not self.blocks)

    def plainly_passes(self, scope: Scope) -> bool:
        """A short cut for the commonest passes, which builds no result. False only means: evaluate the tree."""
        if self._field_checks:
            doc = scope.file.doc
            try:
                for holds in self._field_checks:
                    if not holds(scope, doc):
                        return False
            except Unknown:
                return False
            return True
        # Most rules of a large policy never apply, and then their requirement is never decoded.
        if self.when is not None and not self._asks_outside and self.when.sure(scope) is False:
            return not scope.ambiguities
        return not self._asks_outside and self.requirement.sure(scope) is True and not scope.ambiguities

    @lazy
    def _asks_outside(self) -> bool:
        """Such a rule gets no short cut, so that no program is asked twice."""
        return self.reads.outside

    @lazy
    def _field_checks(self) -> list[Callable[[Scope, Document], bool]]:
        """The leaves of a rule that a document type lowers to, if they read no more than the header."""
        if not self.is_declared or self.reads.content or self.reads.old_version:
            return []
        return [leaf.holds for leaf in self.requirement.walk() if isinstance(leaf, Check)]


class Waiver(Struct, kw_only=True):
    # The id or glob as it is written, and the ids that it matches.
    rule: str
    rules: Sequence[str]
    # Empty if it is for every file.
    paths: Sequence[str]
    # Globs of `owner/name`. Empty if it is for every repository.
    repositories: Sequence[str] = ()
    reason: str
    expires: str
    at: str


def names_folder_rule(pattern: str, rule_id: str) -> bool:
    """Whether the root's `DIR:RULE` means this rule. A `*` may stand for a folder at any depth."""
    glob, name = (each.replace("/", "\x1f") for each in (pattern, rule_id))
    return ":" in pattern and (glob == name or compile_globs((glob,), exact=True).match(name))


class UsedPack(Struct, kw_only=True):
    name: str
    about: str = ""
    # The settings that the policy gives it, as JSON; empty if none.
    settings: str = ""
    # Where a shared pack was copied from. All are empty for one that ships with the program.
    url: str = ""
    path: str = ""
    ref: str = ""
    commit: str = ""

    @property
    def is_shared(self) -> bool:
        return bool(self.url)

    @property
    def origin(self) -> str:
        return f"{self.url} at {self.ref} ({self.commit[:10]})" if self.is_shared else "socratic-gate itself"


class Policy(Struct, kw_only=True):
    hash: str = ""
    settings: Settings = Settings()
    # The names and globs of the branches that work merges into.
    targets: Sequence[str] = ()
    types: Mapping[str, DocumentType] = {}
    # Those that are switched off, too.
    all_rules: Sequence[Rule] = ()
    invariants: Sequence[Rule] = ()
    waivers: Sequence[Waiver] = ()
    packs: Sequence[UsedPack] = ()
    # A stamp of the content of each other file that it was made from, or None where one was sought in vain.
    data_files: Mapping[str, str | None] = {}
    # The same for the schemas that `fits` names by a constant, and those that they refer to.
    schemas: Mapping[str, str | None] = {}
    weakened_severity: str = "confirm"
    # What the root says of the policies of folders: where none counts, and severities, of which the last wins.
    ignore_policies: Sequence[str] = NOT_OURS
    folder_severities: Sequence[tuple[str, str]] = ()
    # The names that its plugins register.
    predicates: Sequence[str] = ()
    origin: PolicyOrigin = PolicyOrigin("")
    # For a folder's policy: the folder, and the policy of the repository's root.
    folder: str = ""
    root: Policy | None = None

    def ignores(self, folder: str) -> bool:
        globs = tuple(self.ignore_policies)
        return bool(globs) and compile_globs(globs).match(f"{folder}/.socratic-gate")

    @lazy
    def rules(self) -> list[Rule]:
        return [rule for rule in self.all_rules if rule.severity != "off"]

    def id_of(self, plain_id: str) -> str:
        """The id of a document type's rule, such as `adr.lifecycle`, wherever the type comes from."""
        return next((rule.id for rule in self.all_rules if rule.is_declared and rule.plain_id == plain_id), plain_id)

    @property
    def main_target(self) -> str:
        """A name for the target, where no real one is in view."""
        return next((name for name in self.targets if not is_glob(name)), "main")

    @property
    def kinds(self) -> set[str]:
        return {rule.each for rule in self.rules}


def with_items(rules: Iterable[Rule], subject: Scope) -> Iterator[tuple[Rule, Scope]]:
    """Each rule with the subject or, under `for`, with each combination of items."""
    for rule in rules:
        if not rule.loops:
            yield rule, subject
            continue
        yield from rule.for_each_item(subject)
        if subject.ambiguities:
            yield from rule.other_items(subject)
