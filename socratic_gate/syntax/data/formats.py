"""Which format a data file has, and reading it: the values at once, and their places only when they are asked for."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

from socratic_gate.structs import lazy
from socratic_gate.syntax import config
from socratic_gate.syntax.data import quick
from socratic_gate.syntax.data.bare import from_nodes
from socratic_gate.syntax.decoding import require_unicode
from socratic_gate.syntax.nodes import Block, Node


class Parsed:
    """A text's top-level values. Raises TextError if it cannot be read."""

    def __init__(
        self, text: str, read_nodes: Callable[[], list[Node]], read_values: Callable[[], list[object]] | None = None
    ) -> None:
        require_unicode(text)
        self._read_nodes = read_nodes
        values = None
        if read_values:
            with suppress(ValueError, RecursionError):
                values = read_values()
        # The quick readers take no key that is given twice.
        self.may_repeat = values is None
        self.values = from_nodes(self.nodes) if values is None else values

    @lazy
    def nodes(self) -> list[Node]:
        return self._read_nodes()

    @lazy
    def is_hcl(self) -> bool:
        return self.may_repeat and any(type(node) is Block for node in self.nodes[:1])


DataReader = Callable[[str], Parsed]


def _json(text: str, is_strict: bool = True) -> Parsed:
    return _json_parts(text, [(0, len(text))], is_strict)


def _jsonc(text: str) -> Parsed:
    return _json(text, is_strict=False)


def _json_lines(text: str) -> Parsed:
    return _json_parts(text, [line.span() for line in re.finditer(r"[^ \t\r\n].*", text)], True)


def _json_parts(text: str, spans: list[tuple[int, int]], is_strict: bool) -> Parsed:
    def nodes() -> list[Node]:
        from socratic_gate.syntax.data.json_reader import read_json_data

        return read_json_data(text, spans, is_strict)

    return Parsed(text, nodes, lambda: quick.json_values([text[start:end] for start, end in spans]))


def _yaml(text: str, start: int = 0, end: int | None = None) -> Parsed:
    def nodes() -> list[Node]:
        from socratic_gate.syntax.data.yaml_reader import read_yaml_stream

        return read_yaml_stream(text, start, end)

    return Parsed(text[:end], nodes, lambda: quick.yaml_values(text[start:end]))


def _toml(text: str, start: int = 0, end: int | None = None) -> Parsed:
    def nodes() -> list[Node]:
        from socratic_gate.syntax.data.toml_reader import read_toml

        return [read_toml(text, start=start, end=end, is_data=True)]

    return Parsed(text[:end], nodes, lambda: quick.toml_values(text[start:end]))


def _json_or_yaml(text: str) -> Parsed:
    return _jsonc(text) if text.lstrip().startswith(("{", "[", "/")) else _yaml(text)


def _front_matter(text: str) -> Parsed:
    from socratic_gate.syntax.formats.front_matter import never_closed, split

    fence, start, end = split(text)
    if not fence:
        return Parsed("", list)
    if not end:
        raise never_closed(fence, text)
    return _toml(text, start, end) if fence == "+++" else _yaml(text, start, end)


def _by_nodes(read: config.NodeReader) -> DataReader:
    # These readers check the encoding themselves, since XML and properties need not be in UTF-8.
    return lambda text: Parsed("", lambda: [read(text)])


FORMATS: dict[str, DataReader] = {"json": _json, "jsonc": _jsonc, "jsonl": _json_lines, "yaml": _yaml, "toml": _toml}
FORMATS |= {name: _by_nodes(read) for name, read in config.READERS.items()}

# In lower case. A name with a dot at its start serves as a suffix too.
_NAMES: dict[str, str] = {
    "yaml": ".yaml .yml .cff .clang-format .clang-tidy .clangd .yamllint .ansible-lint .condarc .gemrc "
    "chart.lock pubspec.lock podfile.lock pixi.lock",
    "jsonc": ".json .jsonc .geojson .jsonld .webmanifest .ipynb .sarif .avsc .har .tfstate .code-workspace .babelrc "
    ".swcrc .jshintrc .bowerrc .nycrc .parcelrc .firebaserc .watchmanconfig .all-contributorsrc "
    "composer.lock pipfile.lock flake.lock deno.lock bun.lock package.resolved",
    "json-or-yaml": ".prettierrc .eslintrc .stylelintrc .releaserc .lintstagedrc .commitlintrc .markdownlintrc",
    "jsonl": ".jsonl .ndjson",
    "toml": ".toml pipfile cargo.lock poetry.lock uv.lock pdm.lock gopkg.lock",
    "front-matter": ".md .markdown .mdx",
}
_BY_NAME = {name: format for format, names in _NAMES.items() for name in names.split()}
# Only a file's name can ask for the last two.
_READERS = FORMATS | {"json-or-yaml": _json_or_yaml, "front-matter": _front_matter}


def format_of(path: str) -> str | None:
    """None for the formats of `config`, as for a file that is no data."""
    name = path.rpartition("/")[2].lower()
    return _BY_NAME.get(name) or _BY_NAME.get(name[max(name.rfind("."), 0) :])


def reader_for(path: str) -> DataReader | None:
    if format := format_of(path):
        return _READERS[format]
    read = config.reader_for(path)
    return None if read is None else _by_nodes(read)
