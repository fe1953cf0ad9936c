"""The second step of loading: what a policy's files say, checked and compiled. Every mistake is reported at once."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial

from socratic_gate.errors import PolicyError, TextError, nearest
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.git.history import is_glob
from socratic_gate.evidence.settings import Settings
from socratic_gate.language.evaluation import KEYWORDS, NAMES
from socratic_gate.language.vocabulary import Vocabulary
from socratic_gate.logic.tree import Condition, TreeNode
from socratic_gate.policy.examples import read_examples
from socratic_gate.policy.load.conditions import Conditions
from socratic_gate.policy.load.document_types import lower_type, read_type
from socratic_gate.policy.load.files import Declaration, PolicyFile
from socratic_gate.policy.load.gathering import Gathered
from socratic_gate.policy.load.own_names import Definitions, definitions_from, is_usable, signature_of
from socratic_gate.policy.load.programs import program_spec
from socratic_gate.policy.load.rules import (
    files_of_schema,
    is_bundled,
    is_same_for_every_commit,
    rule_edit,
    rule_trees,
    schemas_in,
)
from socratic_gate.policy.model import BUILT_IN_RULES, SUBJECTS, WEAKENED, Demand, Policy, Rule, UsedPack, Waiver
from socratic_gate.policy.packs import Pack
from socratic_gate.policy.sources import PolicySource
from socratic_gate.reads import NOTHING, Reads, union
from socratic_gate.structs import NamedTuple, Packed, replace
from socratic_gate.syntax.dates import parse_date
from socratic_gate.syntax.globs import check_glob, compile_globs
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.shapes import KeyValues, key_mistake, mistake


class NoRules(PolicyError):
    """The policy is sound, but holds nothing to judge by."""


class _Namespace(NamedTuple):
    """What the conditions of the policy, or of one of its packs, may name."""

    vocabulary: Vocabulary
    definitions: Definitions


class Loader:
    def __init__(self, source: PolicySource, root: Policy | None = None) -> None:
        """`root` is given for a folder's policy."""
        self.source = source
        self.root = root
        self.gathered = Gathered(source)
        self.named, self.checking = self.gathered.named, self.gathered.checking
        self.packs = list(self.gathered.packs.values())
        self.types: dict[str, DocumentType] = {}
        # The types that have a mistake. Each stands in `types` as one that allows anything.
        self.broken_types: set[str] = set()
        self.rules: dict[str, Rule] = {}
        self.invariants: list[Rule] = []
        # How many nodes the rules have so far.
        self.size = 0
        # What the rules' messages, fixes and `advise_when` read.
        self.template_reads = NOTHING

    def load(self) -> Policy:
        self._read_types()
        own = self._own_namespace()
        trees = dict(self._read_definitions(own))
        self._lower_types(own)
        for pack in self.packs:
            self._read_pack(pack, self._namespace_of(pack, own))
        self._read_own_rules(own)
        weakened_severity = self._set_all_severities()
        waivers = list(self._read_waivers())
        if self.root:
            self._refuse_rules_of_the_root()
        self.gathered.mistakes.raise_any()
        settings, single = own.vocabulary.settings, self.gathered.settings
        if not (self.rules or self._serves_folders(settings, waivers)):
            raise self._no_rules()
        used = union([self.template_reads, *(rule.reads for rule in (*self.rules.values(), *self.invariants))]).trees
        for pack in self.packs:
            trees.update(_trees_of(pack, self._namespace_of(pack, own), used))
        schemas = self._schemas(trees)
        for_folders = sorted(filter(self._is_for_folders, self.named["severity"]), key=_precedence)
        return Policy(
            hash=self.gathered.hash(self.root.hash if self.root else ""),
            settings=replace(settings, trees={name: tree for name, tree in trees.items() if name in used}),
            targets=single["target"].value if "target" in single else self.root.targets if self.root else [],
            types=self.types,
            all_rules=list(self.rules.values()),
            invariants=self.invariants,
            waivers=waivers,
            packs=[self._described(pack) for pack in self.packs if not pack.used_by],
            data_files={path: self.source.stamp(path) for path in self.gathered.data_files},
            schemas={path: self.source.stamp(path) for path in sorted(schemas)},
            weakened_severity=weakened_severity,
            ignore_policies=single["ignore_policies"].value if "ignore_policies" in single else Policy.ignore_policies,
            folder_severities=[(pattern, self.named["severity"][pattern].value) for pattern in for_folders],
            predicates=(self.root or self.gathered).predicates,
        )

    def _serves_folders(self, settings: Settings, waivers: list[Waiver]) -> bool:
        """The root's policy may be there only for the sake of the folders' policies."""
        names_theirs = any(map(self._is_for_folders, [*self.named["severity"], *(each.rule for each in waivers)]))
        lends = bool(settings.programs or settings.canon)
        return not self.root and (names_theirs or lends or "ignore_policies" in self.gathered.settings)

    def _no_rules(self) -> NoRules:
        shown = self.source.shown(self.source.paths[0])
        first = next(iter(self.gathered.files.values()), None) or PolicyFile(shown, b"")
        empty = first.error(TextError("this policy has no rules", hint="add `rules`, `documents` or `use`"))
        return NoRules(empty.path, empty, empty.excerpt)

    def _is_for_folders(self, pattern: str) -> bool:
        """Whether it is the root's name for some folder's rule. Those are not at hand here, so `lint` checks it."""
        return ":" in pattern and not (self.root or self.source.is_apart or pattern in self.rules)

    def _refuse_rules_of_the_root(self) -> None:
        for rule in [rule for rule in self.rules.values() if rule.each in ("tool", "push")]:
            del self.rules[rule.id]
            if rule.severity != "off":
                path, _, line = rule.at.rpartition(":")
                message = f"a folder's policy cannot have a rule for each {rule.each}, as {rule.id} is"
                hint = (
                    "switch it off under `severity`" if rule.pack else "move it to the policy at the repository's root"
                )
                self.gathered.mistakes.add(PolicyError(path, TextError(message, int(line), hint=hint)))

    def _schemas(self, named_trees: Mapping[str, TreeNode]) -> set[str]:
        """The files of the schemas that rules name by a constant. Marks a floor's rules that read one later."""
        paths: set[str] = set()
        for rule in [rule for rule in self.rules.values() if rule.reads.schema]:
            trees = [rule.tree, *(named_trees[name] for name in rule.reads.trees)]
            if self.source.is_apart:
                # No index of results can tell that the floor's folder was edited.
                is_late = not all(map(is_bundled, schemas_in(trees)))
                self.rules[rule.id] = replace(rule, reads=rule.reads | Reads(policy_files=is_late))
            else:
                paths.update(path for schema in schemas_in(trees) for path in files_of_schema(schema, self.source))
        return paths

    def _described(self, pack: Pack) -> UsedPack:
        used = UsedPack(name=pack.name, about=pack.about, settings=pack.settings)
        pin = self.gathered.lock.pins.get(pack.name)
        return replace(used, url=pin.url, path=pin.path, ref=pin.ref, commit=pin.commit) if pin else used

    def _own_namespace(self) -> _Namespace:
        settings = self._settings()
        vocabulary = Vocabulary(
            types=self.types,
            settings=settings,
            data=settings.constants,
            predicates=(self.root or self.gathered).predicates,
            own_schema=partial(self.gathered.own_schema, "") if self.source.is_apart else None,
        )
        return _Namespace(vocabulary, definitions_from(self.named["define"].values()))

    def _namespace_of(self, pack: Pack, own: _Namespace) -> _Namespace:
        """A pack sees its own constants, definitions and commands, and none of the policy's."""
        commands = {name: program_spec(written) for name, written in pack.section("commands").items()}
        vocabulary = replace(
            own.vocabulary,
            data=pack.data,
            settings=replace(own.vocabulary.settings, commands=commands),
            prefix=f"{pack.id}.",
            own_schema=partial(self.gathered.own_schema, pack.copy.folder) if pack.copy else None,
        )
        return _Namespace(vocabulary, definitions_from(pack.entries("define")))

    def _settings(self) -> Settings:
        single = {key: entry.value for key, entry in self.gathered.settings.items()}
        constants = {name: entry.value.natural() for name, entry in self.named["data"].items()}
        if self.root:
            lent = self.root.settings
            return replace(lent, timezone=single.get("timezone", lent.timezone), constants=constants, trees={})
        return Settings(
            timezone=single.get("timezone", "UTC"),
            merge=single.get("merge", ""),
            signers=single.get("signers"),
            constants=constants,
            canon={name: entry.value for name, entry in self.named["canon"].items()},
            commands={name: program_spec(entry.value) for name, entry in self.named["commands"].items()},
            judge=single.get("judge", {}),
            plugins=self.gathered.plugins,
        )

    def _read_types(self) -> None:
        for name, written, file, holder in self.named["documents"].values():
            with self.checking(file):
                if name in SUBJECTS:
                    raise key_mistake(holder, name, f'"{name}" is a kind of subject, so it cannot name a document type')
                if written.is_whole:
                    self.types[name] = read_type(name, written, written.get("bundle"))
            if name not in self.types:
                self.types[name] = DocumentType(name=name, paths=[], id_key="")
                self.broken_types.add(name)
                self.gathered.lacks_rules = True

    def _read_definitions(self, own: _Namespace) -> Iterator[tuple[str, Condition]]:
        conditions = None
        for key, node, file, holder in self.named["define"].values():
            name, parameters = signature_of(key)
            conditions = Conditions(file, *own, after=conditions)
            with self.checking(file):
                if key in NAMES or key in KEYWORDS:
                    raise key_mistake(holder, key, f'"{key}" is already a name in the language', "choose another")
                if parameters is None:
                    if tree := conditions.definition(key):
                        yield key, tree
                elif not all(map(is_usable, parameters)) or len(set(parameters)) < len(parameters):
                    raise key_mistake(holder, key, f"the parameters of {name} must be plain words that differ")
                elif own.definitions.called[name].node is not node:
                    raise key_mistake(holder, key, f"{name}() is defined twice")
                else:
                    conditions.check_with_parameters(name)

    def _lower_types(self, own: _Namespace) -> None:
        packs = {part.file: pack for pack in self.packs for part in pack.parts}
        for name, written, file, _ in self.named["documents"].values():
            if name in self.broken_types:
                continue
            pack = packs.get(file)
            vocabulary, definitions = self._namespace_of(pack, own) if pack else own
            with self.checking(file):
                conditions = Conditions(file, replace(vocabulary, each=name), definitions, self.size)
                when, advise_when = (
                    conditions.tree(written[key]) if key in written else None for key in ("when", "advise_when")
                )
                for rule in lower_type(name, written, file, self.types, when):
                    rule = self._advised(rule, advise_when)
                    if pack:
                        # A type that is named after its pack does not say so twice.
                        prefix = f"{pack.id}.".removesuffix(f"{name}." if name == pack.name else "")
                        rule = replace(rule, id=prefix + rule.id, prefix=prefix, pack=pack.owner)
                    self.rules[rule.id] = rule

    def _read_pack(self, pack: Pack, namespace: _Namespace) -> None:
        prefix = namespace.vocabulary.prefix
        for entry in pack.entries("rules"):
            with self.checking(entry.file):
                rule = self._read_new_rule(entry, namespace)
                # A shipped pack's file is not in the repository, so its rules stand where it is used.
                rule = replace(rule, id=prefix + rule.id, pack=pack.owner, at=rule.at if pack.copy else pack.used_at)
                # Its examples were written for the default settings.
                self.rules[rule.id] = replace(rule, packed_examples=None) if pack.settings else rule
        for entry in pack.entries("invariants"):
            with self.checking(entry.file):
                claim = self._read_rule(entry, namespace, default_each=None)
                self.invariants.append(replace(claim, id=prefix + claim.id, pack=pack.owner))

    def _read_own_rules(self, own: _Namespace) -> None:
        for entry in self.named["rules"].values():
            with self.checking(entry.file):
                if entry.name in BUILT_IN_RULES:
                    raise entry.mistake(f'"{entry.name}" is a built-in rule', "choose another name")
                self.rules[entry.name] = self._read_new_rule(entry, own)
        for entry in self.named["invariants"].values():
            with self.checking(entry.file):
                self.invariants.append(self._read_rule(entry, own, default_each=None))

    def _read_new_rule(self, entry: Declaration, namespace: _Namespace) -> Rule:
        if first := self.rules.get(namespace.vocabulary.prefix + entry.name):
            raise entry.mistake(f'the rule "{first.id}" is already defined at {first.at}')
        return self._read_rule(entry, namespace, default_each="commit")

    def _read_rule(self, entry: Declaration, namespace: _Namespace, default_each: str | None) -> Rule:
        name, written, file, _ = entry
        # If a key could not be read, it may have been `each`.
        each = written.get("each", "file" if "paths" in written else default_each if written.is_whole else None)
        with self.checking(file):
            if each is not None and each not in SUBJECTS and each not in self.types:
                problem = f'"{each}" is no kind of subject, and no document type'
                hint, each = nearest(each, [*SUBJECTS, *self.types]), None
                raise mistake(written.at("each"), problem, hint)
        context = replace(namespace.vocabulary, each=each)
        with self.checking(file):
            if written.is_whole and ("require" in written) == ("forbid" in written):
                problem = f'the rule "{name}" needs one of `require` and `forbid`'
                raise mistake(written.node, problem, "join conditions with `all:`")
            if not context.has_subject("file") and (key := _key_for_files(written)):
                raise key_mistake(written.node, key, f"`{key}` suits only file and document rules")
        examples = []
        with self.checking(file):
            examples = read_examples(written, each, file)
        conditions = Conditions(file, context, namespace.definitions, self.size)
        trees = rule_trees(written, file, conditions)
        message, fix = (conditions.template(written.at(key)) if key in written else [] for key in ("message", "fix"))
        has_edit = "edit" in written and context.has_subject("file")
        edit = rule_edit(written["edit"], conditions) if has_edit else None
        self.size = conditions.size
        self.template_reads |= conditions.template_reads
        rule = Rule(
            id=name,
            each=each or "",
            why=written.get("why", "").strip(),
            at=entry.at,
            severity=written.get("severity", "block"),
            reads=union(tree.all_reads() for tree in (trees.when, trees.require) if tree),
            demand=Packed(Demand(trees.require, message, fix, edit)),
            when=trees.when,
            paths=written.get("paths", []),
            loops=trees.loops,
            has_inner_when=trees.has_inner_when,
            has_one_subject=each == "commit" and is_same_for_every_commit(trees),
            advises_on_unknown=written.get("on_unknown") == "advise",
            allows_existing=written.get("existing") == "allow",
            in_history=written.get("history", written.get("redact", False) and context.has_subject("file")),
            redacts=written.get("redact", False),
            packed_examples=Packed(examples) if examples else None,
        )
        return self._advised(rule, trees.advise_when)

    def _advised(self, rule: Rule, advise_when: TreeNode | None) -> Rule:
        """What it reads decides which hook runs the rule, but never which subjects the rule skips."""
        if advise_when is None:
            return rule
        reads = advise_when.all_reads()
        self.template_reads |= reads
        return replace(rule, advise_when=advise_when, reads=rule.reads | Reads(message=reads.message))

    def _set_all_severities(self) -> str:
        """Gives that of the built-in rule against weakening, which is not among the others."""
        for pack in self.packs:
            self._set_severities(pack.entries("severity"), f"{pack.id}.")
            if pack.allows_existing:
                own = (rule for rule in self.rules.values() if rule.pack and rule.id.startswith(f"{pack.id}."))
                self.rules |= {rule.id: rule.with_old_faults_allowed() for rule in own}
        built_in = self.named["severity"].pop(WEAKENED, None)
        if built_in and self.root:
            self.gathered.mistakes.add(built_in.mistake(f"only the root's policy can set the severity of {WEAKENED}"))
        self._set_severities(self.named["severity"].values())
        return str(built_in.value) if built_in else Policy.weakened_severity

    def _set_severities(self, entries: Iterable[Declaration], prefix: str = "") -> None:
        # A rule's own id wins over a glob, and a longer glob over a shorter, whatever their order.
        in_order = sorted(entries, key=lambda each: (prefix + each.name in self.rules, len(each.name), each.name))
        for pattern, severity, file, holder in in_order:
            with self.checking(file):
                for name in self._matching_rules(prefix + pattern, Node(pattern, *holder.keys[pattern])):
                    self.rules[name] = replace(self.rules[name], severity=severity)

    def _read_waivers(self) -> Iterator[Waiver]:
        for file, written, prefix in self.gathered.waivers:
            with self.checking(file):
                yield Waiver(
                    rule=prefix + written["rule"],
                    rules=self._matching_rules(prefix + written["rule"], written.at("rule")),
                    paths=written.get("paths", []),
                    repositories=written.get("repositories", []),
                    reason=" ".join(written["reason"].split()),
                    expires=str(parse_date(written["expires"])),
                    at=file.at(written.node),
                )

    def _matching_rules(self, pattern: str, node: Node) -> list[str]:
        if pattern in self.rules:
            return [pattern]
        if pattern == WEAKENED:
            raise mistake(
                node, f"{pattern} cannot be waived", "give a change its trailer, or set the rule's `severity`"
            )
        try:
            check_glob(pattern)
        except TextError as problem:
            raise mistake(node, problem.message, problem.hint) from None
        match = compile_globs((pattern,), exact=True).match
        names = list(filter(match, self.rules))
        # A rule that has a mistake of its own is still there to be named.
        is_known = names or self.gathered.lacks_rules or any(map(match, self.named["rules"]))
        if self.rules and not (is_known or self._is_for_folders(pattern)):
            raise mistake(node, f'no rule is called "{pattern}"', nearest(pattern, self.rules))
        return names


def _precedence(pattern: str) -> tuple[bool, int, str]:
    return not is_glob(pattern), len(pattern), pattern


def _key_for_files(written: KeyValues) -> str | None:
    """The first of a rule's keys that asks for something which only a file has."""
    if written.get("existing") == "allow":
        return "existing"
    return next((key for key in ("history", "paths", "edit") if written.get(key, False) is not False), None)


def _trees_of(pack: Pack, namespace: _Namespace, used: Collection[str]) -> Iterator[tuple[str, Condition]]:
    """The definitions that its rules evaluate by name."""
    prefix = namespace.vocabulary.prefix
    for name, _, file, _ in pack.entries("define"):
        if prefix + name in used:
            with file.blamed():
                if tree := Conditions(file, *namespace).definition(name):
                    yield prefix + name, tree
