"""The second step of loading: what a policy's files say, checked and compiled. Every mistake is reported at once."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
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
from socratic_gate.policy.load.files import PolicyFile
from socratic_gate.policy.load.gathering import Declaration, Gathered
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
from socratic_gate.structs import Packed, replace
from socratic_gate.syntax.dates import parse_date
from socratic_gate.syntax.globs import check_glob, compile_globs
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.shapes import KeyValues, key_mistake, mistake


class NoRules(PolicyError):
    """The policy is sound, but holds nothing to judge by."""


class Loader:
    def __init__(self, source: PolicySource, root: Policy | None = None) -> None:
        """`root` is given for a folder's policy."""
        self.source = source
        self.root = root
        self.gathered = Gathered(source)
        self.named, self.checking = self.gathered.named, self.gathered.checking
        self.types: dict[str, DocumentType] = {}
        # The types that have a mistake. Each stands in `types` as one that allows anything.
        self.broken_types: set[str] = set()
        self.rules: dict[str, Rule] = {}
        self.size = 0
        # What the rules' messages, fixes and `advise_when` read.
        self.template_reads = NOTHING

    def load(self) -> Policy:
        self._read_types()
        settings = self._settings()
        predicates = (self.root or self.gathered).predicates
        context = Vocabulary(types=self.types, settings=settings, data=settings.constants, predicates=predicates)
        definitions = definitions_from({name: (each.file, each.value) for name, each in self.named["define"].items()})
        if self.source.is_apart:
            context = replace(context, own_schema=partial(self.gathered.own_schema, ""))
        trees = dict(self._read_definitions(context, definitions))
        self._lower_types(context, definitions)
        invariants = list(self._read_packs(context))
        for name, (written, file, holder) in self.named["rules"].items():
            with self.checking(file):
                if name in BUILT_IN_RULES:
                    raise key_mistake(holder, name, f'"{name}" is a built-in rule', "choose another name")
                if name in self.rules:
                    raise key_mistake(holder, name, f'the rule "{name}" is already defined at {self.rules[name].at}')
                self.rules[name] = self._read_rule(name, written, file, context, definitions, file.at(holder, name))
        for name, (written, file, holder) in self.named["invariants"].items():
            with self.checking(file):
                invariants.append(
                    self._read_rule(name, written, file, context, definitions, file.at(holder, name), None)
                )
        for pack, _ in self.gathered.packs.values():
            entries = pack.entries("severity")
            given = {
                name: Declaration(value, pack_file.file, pack_file.written.at("severity"))
                for name, value, pack_file in entries
            }
            self._set_severities(given, f"{pack.id}.")
            if pack.allows_existing:
                own = (rule for rule in self.rules.values() if rule.pack and rule.id.startswith(f"{pack.id}."))
                self.rules |= {rule.id: rule.with_old_faults_allowed() for rule in own}
        built_in = self.named["severity"].pop(WEAKENED, None)
        if built_in and self.root:
            with self.checking(built_in.file):
                raise key_mistake(
                    built_in.holder, WEAKENED, f"only the root's policy can set the severity of {WEAKENED}"
                )
        self._set_severities(self.named["severity"])
        waivers = list(self._read_waivers())
        if self.root:
            self._refuse_rules_of_the_root()
        self.gathered.mistakes.raise_any()
        ignored = self.gathered.settings.get("ignore_policies")
        for_folders = sorted(filter(self._is_for_folders, self.named["severity"]), key=_precedence)
        named = [*for_folders, *(waiver.rule for waiver in waivers)]
        # The root's may be there only for the sake of the folders' policies.
        serves_folders = not self.root and (
            ignored or any(map(self._is_for_folders, named)) or settings.programs or settings.canon
        )
        if not (self.rules or serves_folders):
            shown = self.source.shown(self.source.paths[0])
            first = next(iter(self.gathered.files.values()), None) or PolicyFile(shown, b"")
            empty = first.error(TextError("this policy has no rules", hint="add `rules`, `documents` or `use`"))
            raise NoRules(empty.path, empty, empty.excerpt)
        used = union([self.template_reads, *(rule.reads for rule in (*self.rules.values(), *invariants))]).trees
        for pack, _ in self.gathered.packs.values():
            trees.update(_trees_of(pack, self._context_of(pack, context), used))
        target = self.gathered.settings.get("target")
        schemas = self._schemas(trees)
        return Policy(
            hash=self.gathered.hash(self.root.hash if self.root else ""),
            settings=replace(settings, trees={name: tree for name, tree in trees.items() if name in used}),
            targets=target.value if target else self.root.targets if self.root else [],
            types=self.types,
            all_rules=list(self.rules.values()),
            invariants=invariants,
            waivers=waivers,
            packs=[self._described(pack) for pack, _ in self.gathered.packs.values() if not pack.used_by],
            data_files={path: self.source.stamp(path) for path in self.gathered.data_files},
            schemas={path: self.source.stamp(path) for path in sorted(schemas)},
            weakened_severity=built_in.value if built_in else Policy.weakened_severity,
            ignore_policies=ignored.value if ignored else Policy.ignore_policies,
            folder_severities=[(pattern, self.named["severity"][pattern].value) for pattern in for_folders],
            predicates=predicates,
        )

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

    def _context_of(self, pack: Pack, context: Vocabulary) -> Vocabulary:
        """A pack sees its own constants, definitions and commands, and none of the policy's."""
        commands = {name: program_spec(written) for name, written in pack.section("commands").items()}
        return replace(
            context,
            data=pack.data,
            settings=replace(context.settings, commands=commands),
            prefix=f"{pack.id}.",
            own_schema=partial(self.gathered.own_schema, pack.copy.folder) if pack.copy else None,
        )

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
        for name, (written, file, holder) in self.named["documents"].items():
            with self.checking(file):
                if name in SUBJECTS:
                    raise key_mistake(holder, name, f'"{name}" is a kind of subject, so it cannot name a document type')
                if written.is_whole:
                    self.types[name] = read_type(name, written, written.get("bundle"))
            if name not in self.types:
                self.types[name] = DocumentType(name=name, paths=[], id_key="")
                self.broken_types.add(name)
                self.gathered.lacks_rules = True

    def _read_definitions(self, context: Vocabulary, definitions: Definitions) -> Iterator[tuple[str, Condition]]:
        conditions = None
        for key, (node, file, holder) in self.named["define"].items():
            name, parameters = signature_of(key)
            conditions = Conditions(file, context, definitions, after=conditions)
            with self.checking(file):
                if key in NAMES or key in KEYWORDS:
                    raise key_mistake(holder, key, f'"{key}" is already a name in the language', "choose another")
                if parameters is None:
                    if tree := conditions.definition(key):
                        yield key, tree
                elif not all(map(is_usable, parameters)) or len(set(parameters)) < len(parameters):
                    raise key_mistake(holder, key, f"the parameters of {name} must be plain words that differ")
                elif definitions.called[name].node is not node:
                    raise key_mistake(holder, key, f"{name}() is defined twice")
                else:
                    conditions.check_with_parameters(name)

    def _lower_types(self, context: Vocabulary, definitions: Definitions) -> None:
        packs = {pack_file.file: pack for pack, _ in self.gathered.packs.values() for pack_file in pack.parts}
        for name, (written, file, _) in self.named["documents"].items():
            if name in self.broken_types:
                continue
            pack = packs.get(file)
            vocabulary = replace(self._context_of(pack, context) if pack else context, each=name)
            with self.checking(file):
                conditions = Conditions(file, vocabulary, _definitions_of(pack) if pack else definitions, self.size)
                when, advise_when = (
                    conditions.tree(written[key]) if key in written else None for key in ("when", "advise_when")
                )
                self.template_reads |= advise_when.all_reads() if advise_when else NOTHING
                for rule in lower_type(name, written, file, self.types, when):
                    rule = _advised(rule, advise_when)
                    if pack:
                        # A type that is named after its pack does not say so twice.
                        prefix = f"{pack.id}.".removesuffix(f"{name}." if name == pack.name else "")
                        rule = replace(rule, id=prefix + rule.id, prefix=prefix, pack=pack.used_by or pack.name)
                    self.rules[rule.id] = rule

    def _read_packs(self, context: Vocabulary) -> Iterator[Rule]:
        """Takes in their rules, and gives their invariants."""
        for pack, used_at in self.gathered.packs.values():
            definitions, vocabulary, owner = (
                _definitions_of(pack),
                self._context_of(pack, context),
                pack.used_by or pack.name,
            )
            for name, written, (_, file, top) in pack.entries("rules"):
                # A shipped pack's file is not in the repository, so its rules stand where it is used.
                at, whole = file.at(top.at("rules"), name) if pack.copy else used_at, vocabulary.prefix + name
                with self.checking(file):
                    if whole in self.rules:
                        message = f'the rule "{whole}" is already defined at {self.rules[whole].at}'
                        raise key_mistake(top.at("rules"), name, message)
                    rule = self._read_rule(name, written, file, vocabulary, definitions, at)
                    if pack.settings and rule.examples:
                        # They were written for the defaults.
                        rule = replace(rule, packed_examples=None)
                    self.rules[whole] = replace(rule, id=whole, pack=owner)
            for name, written, (_, file, top) in pack.entries("invariants"):
                with self.checking(file):
                    at = file.at(top.at("invariants"), name)
                    claim = self._read_rule(name, written, file, vocabulary, definitions, at, None)
                    yield replace(claim, id=vocabulary.prefix + name, pack=owner)

    def _read_rule(
        self,
        name: str,
        written: KeyValues,
        file: PolicyFile,
        context: Vocabulary,
        definitions: Definitions,
        at: str,
        default_each: str | None = "commit",
    ) -> Rule:
        # If a key could not be read, it may have been `each`.
        each = written.get("each", "file" if "paths" in written else default_each if written.is_whole else None)
        with self.checking(file):
            if each is not None and each not in SUBJECTS and each not in self.types:
                problem = f'"{each}" is no kind of subject, and no document type'
                hint, each = nearest(each, [*SUBJECTS, *self.types]), None
                raise mistake(written.at("each"), problem, hint)
        context = replace(context, each=each)
        with self.checking(file):
            if written.is_whole and ("require" in written) == ("forbid" in written):
                problem = f'the rule "{name}" needs one of `require` and `forbid`'
                raise mistake(written.node, problem, "join conditions with `all:`")
            if not context.has_subject("file") and (key := _key_for_files(written)):
                raise key_mistake(written.node, key, f"`{key}` suits only file and document rules")
        examples = []
        with self.checking(file):
            examples = read_examples(written, each, file)
        conditions = Conditions(file, context, definitions, self.size)
        trees = rule_trees(written, file, conditions)
        message, fix = (conditions.template(written.at(key)) if key in written else [] for key in ("message", "fix"))
        has_edit = "edit" in written and context.has_subject("file")
        edit = rule_edit(written["edit"], conditions) if has_edit else None
        self.size = conditions.size
        self.template_reads |= conditions.template_reads
        if trees.advise_when:
            self.template_reads |= trees.advise_when.all_reads()
        rule = Rule(
            id=name,
            each=each or "",
            why=written.get("why", "").strip(),
            at=at,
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
        )
        return _advised(replace(rule, packed_examples=Packed(examples)) if examples else rule, trees.advise_when)

    def _set_severities(self, given: Mapping[str, Declaration], prefix: str = "") -> None:
        # A rule's own id wins over a glob, and a longer glob over a shorter, whatever their order.
        for pattern in sorted(given, key=lambda each: (prefix + each in self.rules, len(each), each)):
            severity, file, holder = given[pattern]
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


def _definitions_of(pack: Pack) -> Definitions:
    return definitions_from({name: (pack_file.file, node) for name, node, pack_file in pack.entries("define")})


def _trees_of(pack: Pack, context: Vocabulary, used: Collection[str]) -> Iterator[tuple[str, Condition]]:
    """The definitions that its rules evaluate by name."""
    for name, _, pack_file in pack.entries("define"):
        if context.prefix + name in used:
            with pack_file.file.blamed():
                if tree := Conditions(pack_file.file, context, _definitions_of(pack)).definition(name):
                    yield context.prefix + name, tree


def _advised(rule: Rule, advise_when: TreeNode | None) -> Rule:
    """What it reads decides which hook runs the rule, but never which subjects the rule skips."""
    if advise_when is None:
        return rule
    return replace(rule, advise_when=advise_when, reads=rule.reads | Reads(message=advise_when.all_reads().message))
