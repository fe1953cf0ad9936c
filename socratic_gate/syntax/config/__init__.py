"""Readers of configuration formats, and which of them reads which file."""

from __future__ import annotations

import re
from collections.abc import Callable
from importlib import import_module

from socratic_gate.syntax.nodes import Node

NodeReader = Callable[[str], Node]


def _reader(module: str, name: str = "read") -> NodeReader:
    def read(text: str) -> Node:
        reader: NodeReader = getattr(import_module(f"{__name__}.{module}"), name)
        return reader(text)

    return read


READERS: dict[str, NodeReader] = {
    name: _reader(f"{name}_reader")
    for name in ("ini", "dotenv", "properties", "xml", "requirements", "gomod", "hcl", "dockerfile")
}

_XML_SUFFIXES = (
    "xml|xsd|xslt?|wsdl|svg|xhtml|plist|entitlements|config|props|targets|nuspec|resx|xaml|slnx|pom|xlf|xliff|rss|atom"
    "|(?:cs|fs|vb|vcx|sql|wix)?proj"
)
# The first that matches the end of a path reads it, so `.env.xml` is XML.
_BY_NAME: list[tuple[str, NodeReader]] = [
    (r"/go\.mod", READERS["gomod"]),
    (r"/requirements[^/]*\.(?:txt|in)|[-_.]requirements\.txt|/requirements/[^/]*\.(?:txt|in)", READERS["requirements"]),
    (r"\.gitconfig|/\.gitmodules|/\.lfsconfig", _reader("gitconfig_reader")),
    (r"\.editorconfig", _reader("ini_reader", "read_editorconfig")),
    (r"[./]npmrc", _reader("ini_reader", "read_npmrc")),
    (r"\.(?:ini|cfg)|/\.(?:flake8|coveragerc|pypirc|gitlint|pycodestyle)|/\.?pylintrc|/pip\.conf", READERS["ini"]),
    (r"\.properties", READERS["properties"]),
    (rf"\.(?:{_XML_SUFFIXES})", READERS["xml"]),
    (r"\.env|/\.env\.[^/]*", READERS["dotenv"]),
    (r"\.(?:tf|tfvars|hcl)", READERS["hcl"]),
    (
        r"[./](?:docker|container)file|/(?:docker|container)file\.[^/]*(?<!\.dockerignore)(?<!\.md)",
        READERS["dockerfile"],
    ),
]


def reader_for(path: str) -> NodeReader | None:
    path = f"/{path.lower()}"
    return next((reader for ending, reader in _BY_NAME if re.search(rf"(?:{ending})\Z", path)), None)
