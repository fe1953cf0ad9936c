"""The first step of loading: a policy's files, the files that they name and its packs, read and merged."""

from __future__ import annotations

import hashlib
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from socratic_gate.errors import Mistakes, PolicyError, TextError, nearest
from socratic_gate.policy.load import keys
from socratic_gate.policy.load.files import Declaration, PolicyFile, TooOld, declarations, declare, unmet
from socratic_gate.policy.load.programs import canon_spec, judge_spec, program_in_pack, registered_names
from socratic_gate.policy.lock import Lock
from socratic_gate.policy.packs import Copy, Pack, open_pack, pack_names, uses
from socratic_gate.policy.sources import PolicySource
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.shapes import Key, KeyValues, items, key_mistake, map_of, mistake, raw, read_record

if TYPE_CHECKING:
    from socratic_gate.syntax.schemas.bundle import Bundle

# The sections whose entries have names, each with what a message calls one.
_NAMED = {
    "rules": "rule",
    "documents": "document type",
    "define": "definition",
    "data": "constant",
    "canon": "canon source",
    "commands": "command",
    "invariants": "invariant",
    "severity": "severity for",
}
# The entries of these are read one by one, so that a mistake in one leaves the rest to be checked.
_RECORDS = {
    "rules": keys.RULE,
    "documents": keys.DOCUMENT,
    "canon": keys.CANON,
    "commands": keys.COMMAND,
    "invariants": keys.INVARIANT,
}
_ONLY_AT_THE_ROOT = ("target", "merge", "signers", "ignore_policies", "commands", "plugins", "canon", "judge")
_TOP = {**keys.POLICY, **dict.fromkeys(_RECORDS, Key(map_of(raw({})), ""))}


class Gathered:
    def __init__(self, source: PolicySource) -> None:
        self.source = source
        self.mistakes = Mistakes()
        self.named: dict[str, dict[str, Declaration]] = {section: {} for section in _NAMED}
        self.settings: dict[str, Declaration] = {}
        # The policy's own files and the data files that it names, by their paths in the source.
        self.files: dict[str, PolicyFile] = {}
        self.data_files: dict[str, PolicyFile | None] = {}
        self.plugins: list[str] = []
        self.predicates: list[str] = []
        self.packs: dict[str, Pack] = {}
        # Each with what its pack puts before the ids of rules.
        self.waivers: list[tuple[PolicyFile, KeyValues, str]] = []
        # Whether some rules could not even be named, so that a waiver of one is no further mistake.
        self.lacks_rules = False
        self._canon_files: set[str] = set()
        self.lock = Lock(source)
        self._copies = {name: Copy(source, self.lock.folder(name), self.lock.verified(name)) for name in self.lock.pins}
        self._copies |= {name: Copy(source, *place, is_loose=True) for name, place in source.loose_packs.items()}
        for file, written in self._read_files():
            self._merge(file, written)

    @contextmanager
    def checking(self, file: PolicyFile) -> Iterator[None]:
        """A mistake in here is noted, and loading goes on after it."""
        with self.mistakes.kept(), file.blamed():
            yield

    def _read_files(self) -> list[tuple[PolicyFile, KeyValues]]:
        """Which files are data is known only once the others are read, so their mistakes wait until then."""
        read: dict[str, KeyValues] = {}
        problems: dict[str, PolicyError] = {}
        too_new: dict[str, TooOld | None] = {}
        for path in (path for path in self.source.paths if not self.lock.holds(path)):
            try:
                file = self.files[path] = PolicyFile(self.source.shown(path), self.source.read(path) or b"")
                root, mistakes = file.read() or Node("", 1, 1), Mistakes()
                too_new[path] = unmet(file, root, "this policy")
                with file.blamed():
                    read[path] = _read_top(root, mistakes)
                    self._refuse_keys_of_the_root(read[path], mistakes)
                    self._read_named_files(path, read[path], mistakes)
                    mistakes.raise_any()
            except PolicyError as problem:
                problems[path] = problem
        for path in (*self.data_files, *self._canon_files):
            for found in (read, problems, too_new, self.files):
                found.pop(path, None)
        if too_old := next(filter(None, too_new.values()), None):
            raise too_old
        # A broken policy file leaves the data that it names looking broken too, so YAML is blamed first.
        for path in sorted(problems, key=lambda each: (each.endswith(".json"), "schema" in each)):
            self.mistakes.add(problems[path])
            if path not in read:
                # What a file that cannot be parsed defines is not known, so the others cannot be checked against it.
                self.mistakes.raise_any()
        return [(self.files[path], written) for path, written in read.items()]

    def _refuse_keys_of_the_root(self, written: KeyValues, mistakes: Mistakes) -> None:
        for key in _ONLY_AT_THE_ROOT if self.source.folder else ():
            if written.pop(key, None) is not None:
                hint = "put it in the policy at the repository's root; this one then has it too"
                mistakes.add(key_mistake(written.node, key, f"a folder's policy cannot have `{key}`", hint))

    def _read_named_files(self, path: str, written: KeyValues, mistakes: Mistakes, root: str = "") -> None:
        """`root` is the folder of the pack that names them, if a pack does."""
        for document in written.get("documents", {}).values():
            with mistakes.kept():
                document["bundle"] = self._read_schema(path, document["schema"], root) if "schema" in document else None
        sources = written.get("canon", {})
        for name, source in sources.items():
            sources[name] = {}
            with mistakes.kept():
                sources[name] = canon_spec(source, path) if source.is_whole else {}
                self._canon_files.update(sources[name].get("paths", ()))
        with mistakes.kept():
            if "signers" in written:
                signers = self.data_files[self._find(path, written.at("signers"), "signers file")]
                written["signers"] = signers and signers.text
        with mistakes.kept():
            if "judge" in written:
                written["judge"] = judge_spec(written["judge"])
        if not written.pop("plugins", None):
            return
        for node in items(written.at("plugins")):
            with mistakes.kept():
                self.plugins.append(self._find(path, node, "plugin", root))
                self.predicates += registered_names(self.data_files[self.plugins[-1]] or PolicyFile(path, b""))

    def own_schema(self, folder: str, name: str) -> Bundle | None:
        """The schema of this name in a pack's or a floor's folder, if it has one."""
        path = posixpath.normpath(posixpath.join(folder, name.lstrip("/")))
        return self._read_schema(path, Node(path, 1, 1, "quoted")) if self._data_file(path) else None

    def _read_schema(self, holder: str, node: Node, root: str = "") -> Bundle:
        from socratic_gate.syntax.schemas.bundle import bundle

        def read(path: str) -> object:
            file = self._data_file(path)
            parsed = file and file.read(is_policy=False)
            return parsed and parsed.natural()

        path, schema = holder, node.natural()
        if isinstance(schema, str):
            if "://" in schema:
                raise mistake(node, "a schema is never fetched from the network", "keep a copy in the repository")
            path = self._find(holder, node, "schema", root)
            schema = read(path)
        try:
            return bundle(schema, path, read)
        except PolicyError:
            raise
        except TextError as problem:
            raise mistake(node, problem.message, problem.hint) from None

    def _find(self, holder: str, node: Node, what: str, root: str = "") -> str:
        """A named file: from the repository root, or else beside the policy file. A pack's own files come first."""
        name = str(node.value)
        beside = posixpath.join(posixpath.dirname(holder), name)
        for path in (posixpath.join(root, name), beside, name):
            if self._data_file(posixpath.normpath(path)):
                return posixpath.normpath(path)
        hint = f"give its path from {'the folder of the pack' if root else self.source.folder or 'the repository root'}"
        raise mistake(node, f"the {what} {name} is not in {self.source.place}", hint)

    def _data_file(self, path: str) -> PolicyFile | None:
        if path not in self.data_files:
            content = self.source.read(path)
            self.data_files[path] = None if content is None else PolicyFile(self.source.shown(path), content)
        return self.data_files[path]

    def _merge(self, file: PolicyFile, written: KeyValues) -> None:
        self.lacks_rules |= not written.is_whole
        for key, value in written.items():
            if key in _NAMED:
                for entry in declarations(file, written, key):
                    with self.checking(file):
                        declare(self.named[key], entry, f'the {_NAMED[key]} "{entry.name}"')
                continue
            with self.checking(file):
                if key == "use":
                    for name, settings in uses(value):
                        self._use(file, name, settings)
                elif key == "waivers":
                    self.waivers += [(file, waiver, "") for waiver in value]
                elif key not in ("version", "requires"):
                    declare(self.settings, Declaration(key, value, file, written.node), f"`{key}`")

    def _use(self, file: PolicyFile, node: Node, settings: Node | None, used_by: str = "") -> None:
        # If the pack cannot be opened, this stays set.
        lacked, self.lacks_rules = self.lacks_rules, True
        with self.checking(file):
            # The lock's names come first, so that no pack that ships later takes the place of one.
            shared = {} if used_by else self._copies
            if node.text not in shared and node.text not in pack_names():
                raise mistake(node, f'unknown pack "{node.text}"', nearest(node.text, [*pack_names(), *shared]))
            pack = open_pack(node, settings, shared.get(node.text))._replace(used_by=used_by, used_at=file.at(node))
            if pack.id in self.packs:
                raise mistake(node, f"the pack {pack.name} is already used at {self.packs[pack.id].used_at}")
            for entry in pack.entries("documents"):
                if (first := self.named["documents"].setdefault(entry.name, entry)) is not entry:
                    message = f'the pack {pack.name} has the document type "{entry.name}", and so has {first.at}'
                    raise mistake(node, message, "give your own type another name")
            self.packs[pack.id] = pack
            self.lacks_rules = lacked
            if pack.copy:
                self._merge_pack(pack, pack.copy)

    def _merge_pack(self, pack: Pack, copy: Copy) -> None:
        """What a pack brings beside its rules: its files, its programs and the packs that it uses."""
        policy_files = [part.path for part in pack.parts]
        for path, file, written in pack.parts:
            with self.checking(file):
                mistakes = Mistakes()
                self._refuse_keys_of_the_root(written, mistakes)
                self._read_named_files(path, written, mistakes, copy.folder)
                mistakes.raise_any()
                for section, prefix in (("commands", f"{pack.id}."), ("canon", "")):
                    for entry in declarations(file, written, section):
                        entry = entry._replace(value=program_in_pack(entry.value, copy, policy_files))
                        declare(self.named[section], entry, f'the {_NAMED[section]} "{entry.name}"', prefix)
                self.waivers += [(file, waiver, f"{pack.id}.") for waiver in written.get("waivers", ())]
                if "judge" in written:
                    written["judge"] = program_in_pack(written["judge"], copy, policy_files)
                for key in (key for key in ("judge", "timezone") if key in written):
                    declare(self.settings, Declaration(key, written[key], file, written.node), f"`{key}`")
                for used, settings in uses(written["use"]) if "use" in written else ():
                    self._use(file, used, settings, pack.name)

    def hash(self, of_root: str) -> str:
        """Of the content alone, so that it is the same from any source, folder or line-ending setting."""
        files = [*self.files.values(), *filter(None, self.data_files.values())]
        files += [part.file for pack in self.packs.values() for part in pack.parts]
        parts = sorted(hashlib.sha256(file.text.encode("utf-8", "surrogatepass")).digest() for file in files)
        return hashlib.sha256(b"".join(parts) + of_root.encode()).hexdigest()


def _read_top(root: Node, mistakes: Mistakes) -> KeyValues:
    written = read_record(_TOP, root, "a policy", mistakes)
    for section in (key for key in written if key in _RECORDS):
        entries = written[section].items()
        written[section] = {name: read_record(_RECORDS[section], node, f'"{name}"', mistakes) for name, node in entries}
    return written
