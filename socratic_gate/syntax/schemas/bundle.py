"""Checks a JSON Schema and gathers the files that it refers to into one piece of plain data."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypedDict
from urllib.parse import quote, unquote, urljoin, urlsplit

import jsonschema
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import SchemaRegistry, specification_with

from socratic_gate.errors import TextError
from socratic_gate.syntax.schemas.ecma import pattern_test
from socratic_gate.syntax.shapes import JsonSchema

DIALECTS: dict[str, type[Validator]] = {
    "https://json-schema.org/draft/2020-12/schema": jsonschema.Draft202012Validator,
    "https://json-schema.org/draft/2019-09/schema": jsonschema.Draft201909Validator,
    "http://json-schema.org/draft-07/schema": jsonschema.Draft7Validator,
    "http://json-schema.org/draft-06/schema": jsonschema.Draft6Validator,
    "http://json-schema.org/draft-04/schema": jsonschema.Draft4Validator,
}
REFERENCES = ("$ref", "$dynamicRef")

# Keywords whose schemas judge the same value as the schema that holds them, and then all the rest.
_IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies")
_BELOW = (
    *("properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "$defs", "definitions"),
)
_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions")

SchemaPointer = tuple[str | int, ...]


class Bundle(TypedDict):
    dialect: str
    # The URI of the main schema, and every schema by its URI.
    root: str
    resources: dict[str, JsonSchema | bool]


def bundle(schema: object, path: str, read: Callable[[str], object]) -> Bundle:
    """Everything needed to check documents against the schema at `path`, as plain data.

    `read` gives the parsed content of another file of the repository, or None if there is none.
    """
    try:
        return _Bundler(read, _dialect(schema, path) or next(iter(DIALECTS))).run(schema, path)
    except RecursionError:
        raise TextError(f"the schema in {path} is nested too deeply") from None


def registry_of(dialect: str, resources: dict[str, JsonSchema | bool]) -> SchemaRegistry:
    """A registry with no way to fetch what it lacks."""
    specification = specification_with(dialect)
    empty: SchemaRegistry = Registry()
    return empty.with_resources((u, specification.create_resource(s)) for u, s in resources.items()).crawl()


def dotted(place: Iterable[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).removeprefix(".")


def subschemas(schema: JsonSchema, keywords: Iterable[str] = _IN_PLACE) -> Iterator[tuple[SchemaPointer, JsonSchema]]:
    for keyword in keywords:
        value = schema.get(keyword)
        children: list[tuple[SchemaPointer, object]] = [((keyword,), value)]
        if isinstance(value, list):
            children = [((keyword, n), item) for n, item in enumerate(value)]
        elif isinstance(value, dict) and keyword in _BY_NAME:
            children = [((keyword, name), item) for name, item in value.items()]
        yield from ((place, child) for place, child in children if isinstance(child, dict))


def _mistake(path: str, place: SchemaPointer, problem: str, hint: str = "") -> TextError:
    where = f", at {dotted(place)}" if place else ""
    return TextError(f"invalid schema in {path}{where}: {problem[:300]}", hint=hint)


def _dialect(schema: object, path: str) -> str | None:
    if not isinstance(schema, dict) or "$schema" not in schema:
        return None
    named = str(schema["$schema"])
    for dialect in DIALECTS:
        if named.rstrip("#").partition("://")[2] == dialect.partition("://")[2]:
            return dialect
    raise _mistake(path, ("$schema",), f'unknown dialect "{named}"', "use one of: " + ", ".join(DIALECTS))


class _Bundler:
    """Makes every reference absolute, so that each can later be followed without knowing where it stood."""

    def __init__(self, read: Callable[[str], object], dialect: str) -> None:
        self.read = read
        self.dialect = dialect
        self.id_keyword = "id" if "draft-04" in dialect else "$id"
        self.resources: dict[str, JsonSchema | bool] = {}
        self.uris: dict[str, str] = {}  # By the path of the file.
        self.paths: dict[str, str] = {}  # By URI, those of embedded schemas included.
        self.seen: dict[int, tuple[JsonSchema, str, SchemaPointer]] = {}
        self.unlinked: list[tuple[JsonSchema, str, str]] = []
        self.targets: dict[int, list[object]] = {}

    def run(self, schema: object, path: str) -> Bundle:
        root = self.add_file(schema, path)
        while self.unlinked:
            # Load every file first: a reference may name the $id of one that is found later.
            linked = []
            while self.unlinked:
                holder, keyword, base = self.unlinked.pop()
                linked.append((holder, keyword, holder[keyword]))
                holder[keyword] = self.absolute(holder, keyword, base)
            registry = registry_of(self.dialect, self.resources)
            for holder, keyword, written in linked:
                self.follow(registry, holder, keyword, written)
        finished: set[int] = set()
        for each, _, _ in self.seen.values():
            self.refuse_loops(each, set(), finished)
        return {"dialect": self.dialect, "root": root, "resources": self.resources}

    def add_file(self, content: object, path: str) -> str:
        try:
            schema = json.loads(json.dumps(content))  # A copy of our own, with no shared parts.
        except (TypeError, ValueError) as problem:
            raise _mistake(path, (), str(problem)) from None
        self.check(schema, path, ())
        uri = "file:///" + quote(path)
        if isinstance(schema, dict):
            uri = self.identify(schema, uri, path, ())
        self.uris[path], self.paths[uri], self.resources[uri] = uri, path, schema
        self.walk(schema, uri, path, ())
        return uri

    def check(self, schema: Mapping[str, Any] | bool, path: str, place: SchemaPointer) -> None:
        validator = DIALECTS[self.dialect]
        if _dialect(schema, path) not in (None, self.dialect):
            hint = 'give every file the same "$schema"'
            raise _mistake(path, (*place, "$schema"), f"the main schema's dialect is {self.dialect}", hint)
        if error := best_match(validator(validator.META_SCHEMA).iter_errors(schema)):
            raise _mistake(path, (*place, *error.absolute_path), error.message)

    def identify(self, schema: JsonSchema, base: str, path: str, place: SchemaPointer) -> str:
        """The URI that references within this schema start from."""
        name = schema.get(self.id_keyword)
        if not isinstance(name, str) or name[:1] in ("", "#"):
            return base
        try:
            uri = schema[self.id_keyword] = urljoin(base, name).partition("#")[0]
        except ValueError as problem:
            raise _mistake(path, (*place, self.id_keyword), str(problem)) from None
        if self.paths.setdefault(uri, path) != path:
            raise _mistake(path, (*place, self.id_keyword), f"{self.paths[uri]} has the same id")
        return uri

    def walk(self, schema: object, base: str, path: str, place: SchemaPointer) -> None:
        if not isinstance(schema, dict) or id(schema) in self.seen:
            return
        self.seen[id(schema)] = schema, path, place
        base = self.identify(schema, base, path, place)
        if place and "$schema" in schema:
            self.check(schema, path, place)
        # On meeting "$schema", jsonschema would switch to its stock validator, and so away from our patterns.
        schema.pop("$schema", None)
        patterns = [("patternProperties", pattern) for pattern in schema.get("patternProperties", ())]
        for keyword, pattern in patterns + ([("pattern", schema["pattern"])] if "pattern" in schema else []):
            try:
                pattern_test(pattern)
            except TextError as problem:
                raise _mistake(path, (*place, keyword), problem.message, problem.hint) from None
        known = DIALECTS[self.dialect].VALIDATORS
        self.unlinked += [(schema, each, base) for each in REFERENCES if each in schema and each in known]
        for steps, child in subschemas(schema, _IN_PLACE + _BELOW):
            if steps[0] not in known:  # The dialect's own check passed over it.
                self.check(child, path, place + steps)
            self.walk(child, base, path, place + steps)

    def absolute(self, holder: JsonSchema, keyword: str, base: str) -> str:
        _, path, place = self.seen[id(holder)]
        place = (*place, keyword)
        if not isinstance(holder[keyword], str):
            raise _mistake(path, place, "a reference must be text")
        address, _, fragment = holder[keyword].partition("#")
        try:
            uri, parts = urljoin(base, address), urlsplit(address)
        except ValueError as problem:
            raise _mistake(path, place, str(problem)) from None
        if uri not in self.paths and not parts.scheme and not parts.netloc:
            other = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(address)))
            if other == ".." or other.startswith(("../", "/")):
                raise _mistake(path, place, f'"{address}" is outside the repository')
            if other not in self.uris:
                if (content := self.read(other)) is None:
                    raise _mistake(path, place, f"there is no file {other}")
                self.add_file(content, other)
            uri = self.uris[other]
        return f"{uri}#{fragment}"

    def follow(self, registry: SchemaRegistry, holder: JsonSchema, keyword: str, written: str) -> None:
        _, path, place = self.seen[id(holder)]
        uri, _, fragment = holder[keyword].partition("#")
        if uri not in self.paths:
            hint = "copy that schema into the repository, and refer to it by a relative path"
            raise _mistake(path, (*place, keyword), f'"{written}" would need the network', hint)
        try:
            target = registry.resolver().lookup(holder[keyword]).contents
        except (Unresolvable, ValueError, TypeError, AttributeError):
            raise _mistake(path, (*place, keyword), f'"{written}" does not resolve') from None
        if id(target) not in self.seen:  # It lies under a keyword that JSON Schema does not know.
            steps = tuple(fragment.split("/")[1:])
            self.check(target, self.paths[uri], steps)
            self.walk(target, uri, self.paths[uri], steps)
        self.targets.setdefault(id(holder), []).append(target)

    def refuse_loops(self, schema: object, trail: set[int], finished: set[int]) -> None:
        if not isinstance(schema, dict) or id(schema) in finished:
            return
        if id(schema) in trail:
            _, path, place = self.seen[id(schema)]
            raise _mistake(path, place, "its references lead back to it without end")
        trail.add(id(schema))
        for child in [child for _, child in subschemas(schema)] + self.targets.get(id(schema), []):
            self.refuse_loops(child, trail, finished)
        finished.add(id(schema))
