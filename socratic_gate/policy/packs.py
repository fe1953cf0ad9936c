"""Packs: policies that `use` names, shipped with the program or shared. A pack's settings are its `data`."""

from __future__ import annotations

import json
import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from socratic_gate.errors import PolicyError, TextError, nearest
from socratic_gate.evidence.facts import ValueKind
from socratic_gate.evidence.plain import kind_of
from socratic_gate.policy.load import keys
from socratic_gate.policy.load.document_types import read_type
from socratic_gate.policy.load.files import Declaration, PolicyFile, declarations, declare, unmet
from socratic_gate.policy.sources import PolicySource, is_policy_file, is_test_file
from socratic_gate.structs import NamedTuple
from socratic_gate.syntax.globs import check_glob
from socratic_gate.syntax.nodes import Node
from socratic_gate.syntax.shapes import (
    Key,
    KeyValues,
    Shape,
    choice,
    items,
    key_mistake,
    list_of,
    map_of,
    mapping,
    mistake,
    raw,
    record,
    text,
)

FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "packs")

# Of the items of a list whose default does not show that they are more than text.
_NESTED_FORMS: dict[str, Shape[Any]] = {
    "globs": keys.GLOBS,
    "from and to": record({end: Key(keys.GLOBS, "Globs.", required=True) for end in ("from", "to")}),
}
_FORMS: dict[str, Shape[Any]] = {
    "glob": text(check_glob),
    "regex": keys.REGEX,
    "map of lists": map_of(list_of(keys.TEXT, may_be_empty=True)),
    **_NESTED_FORMS,
}
_SETTING = {
    "about": Key(keys.TEXT, "What it sets.", required=True),
    "default": Key(raw({}), "Its value where a policy gives none.", required=True),
    "form": Key(choice(*_FORMS), "What the value, or each of its items, is checked to be."),
    "one_of": Key(list_of(keys.TEXT), "The allowed values."),
}
_EXISTING = Node(
    {"default": Node("block", 1, 1), "one_of": Node([Node("allow", 1, 1), Node("block", 1, 1)], 1, 1)}, 1, 1
)
# These say what is judged, which is for each repository to decide.
_NOT_FOR_PACKS = ("target", "merge", "signers", "ignore_policies")
_KEYS = {
    "about": Key(keys.TEXT, "What the pack is for."),
    "settings": Key(map_of(record(_SETTING)), "What a policy may set."),
    **{name: key for name, key in keys.POLICY.items() if name not in _NOT_FOR_PACKS},
}
_SECTIONS = {"about", *keys.POLICY, "settings"} - {"version", "requires"}


class Copy(NamedTuple):
    """A shared pack's folder in a source, and all its files."""

    source: PolicySource
    folder: str
    paths: Sequence[str]
    # Whether it stands by itself, as a floor does, and is no part of a repository's policy.
    is_loose: bool = False


class PackFile(NamedTuple):
    path: str
    file: PolicyFile
    written: KeyValues


class Pack(NamedTuple):
    name: str
    parts: list[PackFile]
    # Its own constants and its settings, as `data.NAME`.
    data: dict[str, object]
    # None if it ships with the program.
    copy: Copy | None = None
    # The shared pack that uses it, if the policy itself does not.
    used_by: str = ""
    # The place that names it.
    used_at: str = ""
    # The settings that it was given, as JSON; empty if none.
    settings: str = ""
    # Whether it was given `existing: allow`, which every pack takes.
    allows_existing: bool = False

    @property
    def id(self) -> str:
        return f"{self.used_by}.{self.name}" if self.used_by else self.name

    @property
    def owner(self) -> str:
        """The pack that the policy itself names."""
        return self.used_by or self.name

    @property
    def about(self) -> str:
        return next((str(part.written["about"]) for part in self.parts if "about" in part.written), "")

    def entries(self, section: str) -> list[Declaration]:
        return [entry for part in self.parts for entry in declarations(part.file, part.written, section)]

    def section(self, section: str) -> dict[str, Any]:
        return {entry.name: entry.value for entry in self.entries(section)}


def pack_names() -> list[str]:
    return sorted(
        name.removesuffix(".yaml") for name in os.listdir(FOLDER) if name.endswith(".yaml") and name.count(".") == 1
    )


def uses(node: Node) -> list[tuple[Node, Node | None]]:
    """Each pack that `use` names, with its settings."""
    found: list[tuple[Node, Node | None]] = []
    for item in items(node):
        if isinstance(item.value, dict):
            found += [(Node(name, *item.keys[name]), settings) for name, settings in item.value.items()]
        elif isinstance(item.value, str):
            found.append((item, None))
        else:
            raise mistake(item, "a pack is given by its name, or as `name: {setting: value}`")
    return found


def open_pack(name: Node, given: Node | None = None, copy: Copy | None = None) -> Pack:
    """Errors about `name` and `given` are the caller's to place."""
    roots = _shared_files(name.text, copy) if copy else [_shipped_file(name)]
    declared: dict[str, Node] = {}
    for _, file, root in roots:
        with file.blamed():
            if "settings" in (top := mapping(root, "a pack")):
                _KEYS["settings"].shape.read(top["settings"], "`settings`")
                declared |= mapping(top["settings"], "`settings`")
    values = _settings(name.text, {"existing": _EXISTING, **declared}, given)
    allows_existing = "existing" not in declared and values.pop("existing").text == "allow"
    try:
        parts = [PackFile(path, file, _read_part(file, root, values, copy)) for path, file, root in roots]
    except PolicyError as problem:
        if given is None:
            raise
        # If the pack loads with its defaults, the fault is in what it was given.
        open_pack(name, None, copy)
        raise mistake(given, f"these settings do not suit {name.value}: {problem.message}", problem.hint) from None
    shown = json.dumps(given.natural(), ensure_ascii=False) if given and given.value and not given.is_null else ""
    pack = Pack(name.text, parts, {}, copy, settings=shown, allows_existing=allows_existing)
    _refuse_repeats(pack)
    return pack._replace(data={key: node.natural() for key, node in {**pack.section("data"), **values}.items()})


def _shipped_file(name: Node) -> tuple[str, PolicyFile, Node]:
    if name.value not in pack_names():
        raise mistake(name, f'unknown pack "{name.value}"', nearest(name.text, pack_names()))
    with open(os.path.join(FOLDER, f"{name.value}.yaml"), "rb") as stream:
        file = PolicyFile(f"socratic_gate/packs/{name.value}.yaml", stream.read())
    return file.path, file, file.read() or Node("", 1, 1)


def _shared_files(name: str, copy: Copy) -> list[tuple[str, PolicyFile, Node]]:
    """Its policy files. Those that it names as schemas, or for its programs, are data."""
    source, start = copy.source, len(posixpath.join(copy.folder, ""))
    files, roots, problems = {}, {}, {}
    for path in (path for path in copy.paths if is_policy_file(path) and "/." not in f"/{path[start:]}"):
        try:
            files[path] = PolicyFile(source.shown(path), source.read(path) or b"")
            roots[path] = files[path].read() or Node("", 1, 1)
        except PolicyError as problem:
            problems[path] = problem
    data = {
        posixpath.normpath(posixpath.join(folder, named))
        for path, root in roots.items()
        for named in _named_files(root)
        for folder in (copy.folder, posixpath.dirname(path))
        if posixpath.basename(named) != posixpath.basename(path)
    }
    others = [path for path in copy.paths if not is_test_file(path) and not path.lower().endswith(".md")]
    for path, root in roots.items():
        if not (isinstance(root.value, dict) and _SECTIONS & root.value.keys()):
            # A file that another names, such as a schema, is data. The rest are policy files with a misspelt key.
            mention = posixpath.basename(path).encode("utf-8", "surrogateescape")
            if any(mention in (source.read(other) or b"") for other in others if other != path):
                data.add(path)
    found = [(path, files[path], root) for path, root in roots.items() if path not in data]
    for _, file, root in found:
        if too_old := unmet(file, root, f"the pack {name}"):
            raise too_old
    if broken := problems.keys() - data:
        raise problems[min(broken)]
    if not found:
        raise PolicyError(source.shown(copy.folder), TextError(f"the pack {name} holds no policy file"))
    return found


def _named_files(root: Node) -> Iterator[str]:
    """What may be paths of data. Mistakes of shape are reported when the file is checked."""
    named = {"documents": ("schema",), "canon": ("file", "mcp", "files"), "commands": ("run", "files")}
    for section, names in named.items():
        with suppress(TextError):
            entries = mapping(root, "").get(section)
            for entry in mapping(entries, "").values() if entries else ():
                given = mapping(entry, "")
                words = (word.text for key in names if key in given for word in items(given[key]))
                yield from (part for word in words for part in (word, *word.replace("=", " ").split()))


def _settings(pack: str, declared: dict[str, Node], given: Node | None) -> dict[str, Node]:
    values = {key: mapping(setting, key)["default"] for key, setting in declared.items()}
    if given is None:
        return values
    for key, value in mapping(given, f"the settings of {pack}").items():
        setting = key if key in values else key.replace("-", "_")
        if setting not in values:
            raise key_mistake(given, key, f'the pack {pack} has no setting "{key}"', nearest(key, values))
        form = mapping(declared[setting], key).get("form")
        if form and form.text in _NESTED_FORMS:
            values[setting] = Node(list(items(value)), value.line, value.column)
        else:
            values[setting] = _like(values[setting], value, key)
        if form:
            for item in items(values[setting]):
                _FORMS[str(form.value)].read(item, f"the setting {key}")
        if options := mapping(declared[setting], key).get("one_of"):
            choice(*(str(option.value) for option in items(options))).read(values[setting], f"the setting {key}")
    return values


def _read_part(file: PolicyFile, root: Node, values: dict[str, Node], copy: Copy | None) -> KeyValues:
    with file.blamed():
        top = mapping(root, "a pack")
        if "waivers" in top and not (copy and copy.is_loose):
            hint = "only a pack that is given as a floor may have them"
            raise key_mistake(root, "waivers", "a pack cannot set `waivers` for a policy that uses it", hint)
        for key in _NOT_FOR_PACKS:
            if key in top:
                raise key_mistake(root, key, f"a pack cannot set `{key}`", "that is for each repository's own policy")
        top.update({key: _filled(top[key], values) for key in ("documents", "use") if key in top})
        for section in (top[key].value for key in ("rules", "invariants") if key in top):
            for rule in (each.value for each in section.values()) if isinstance(section, dict) else ():
                if isinstance(rule, dict) and "paths" in rule:
                    rule["paths"] = _filled(rule["paths"], values)
        written = record(_KEYS).read(root, "a pack")
        for type_name, document in written.get("documents", {}).items():
            read_type(type_name, document)
        return written


def _refuse_repeats(pack: Pack) -> None:
    for section in ("settings", "rules", "define", "data", "severity", "invariants"):
        known: dict[str, Declaration] = {}
        for entry in pack.entries(section):
            declare(known, entry, f'"{entry.name}"')


def _like(default: Node, value: Node, key: str) -> Node:
    """A setting takes the kind of value that its default has."""
    if isinstance(default.value, list):
        item = default.value[0] if default.value else Node("", 1, 1, "quoted")
        return Node([_like(item, each, key) for each in items(value)], value.line, value.column)
    wanted = kind_of(default.natural())
    if wanted == ValueKind.TEXT and isinstance(value.value, str):
        return Node(value.value, value.line, value.column, "quoted")
    if kind_of(value.natural()) != wanted:
        raise mistake(value, f"the setting {key} must be {wanted}")
    return value


def _filled(node: Node, values: dict[str, Node]) -> Node:
    """Document types and `paths` hold no expressions, so there `$name` stands for a setting."""
    if isinstance(node.value, dict):
        filled = {key: _filled(item, values) for key, item in node.value.items()}
        return Node(filled, node.line, node.column, keys=node.keys)
    if isinstance(node.value, list):
        # A setting that is a list gives its items to the list that names it.
        parts = [items(_filled(item, values)) if _is_setting(item) else [_filled(item, values)] for item in node.value]
        return Node([item for part in parts for item in part], node.line, node.column)
    return values.get(node.value[1:], node) if _is_setting(node) else node


def _is_setting(node: Node) -> bool:
    return node.style == "plain" and node.text.startswith("$")
