"""Rewrite the generated parts of the manual from the definitions in the code and the packs."""

import json
import re
from functools import cache
from pathlib import Path

import yaml

from socratic_gate.policy import packs
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.reference import listed, tables
from socratic_gate.policy.sources import TextSource

DOCS = Path(__file__).resolve().parent.parent / "docs"
PAGES = ("policy.md", "expressions.md", "documents.md", "fixing.md", "packs.md")


def default_of(setting: dict) -> str:
    value = setting["default"]
    if value in ("", []):
        return "It is empty by default."
    if isinstance(value, dict):
        items = [f"{key}: [{', '.join(each)}]" for key, each in value.items()]
    else:
        items = value if isinstance(value, list) else [value if isinstance(value, str) else json.dumps(value)]
    return f"Default: `{'`, `'.join(items)}`."


def reported_by(rule: dict) -> str:
    """Its message, with an ellipsis for what is filled in; or its reason, if all of the message is."""
    message = re.sub(r"(?:\{[^{}]*\})+", "…", rule["message"])
    return rule["why"] if message == "…" else f'"{message}"'


def pack_section(name: str) -> str:
    written = yaml.safe_load(Path(packs.FOLDER, f"{name}.yaml").read_text(encoding="utf-8"))
    rules, of_types = [], []
    for rule in load_policy(TextSource({"policy.yaml": f"use: [{name}]"})).rules:
        if own := written["rules"].get(rule.id.partition(".")[2]):
            severity = "" if rule.severity == "block" else f" ({rule.severity})"
            rules.append((f"`{rule.id}`{severity}", reported_by(own)))
        else:
            of_types.append(f"`{rule.id}`")
    rules += [(", ".join(of_types), "The checks of its [document type](documents.md).")] if of_types else []
    settings = [(f"`{key}`", f"{each['about']} {default_of(each)}") for key, each in written["settings"].items()]
    return f"{written['about']}\n\n{listed(rules)}\nSettings:\n\n{listed(settings)}"


@cache
def parts() -> dict[str, str]:
    return {**tables(), **{f"pack {name}": pack_section(name) for name in packs.pack_names()}}


def updated(page: str) -> str:
    marked = r"(<!-- generated: ([\w -]+?) -->\n).*?(<!-- end -->)"
    return re.sub(marked, lambda found: found[1] + parts()[found[2]] + found[3], page, flags=re.S)


if __name__ == "__main__":
    for name in PAGES:
        (DOCS / name).write_text(updated((DOCS / name).read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
