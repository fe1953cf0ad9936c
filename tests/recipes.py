"""The manual's recipes, each with the examples and tests that manual/recipes.yaml holds for it."""

import re
from pathlib import Path
from typing import NamedTuple

import yaml

TESTS = Path(__file__).parent
PAGE = (TESTS.parent / "docs" / "recipes.md").read_text(encoding="utf-8")
FIXTURES = yaml.safe_load((TESTS / "manual" / "recipes.yaml").read_text(encoding="utf-8"))


class Recipe(NamedTuple):
    policy: str
    tests: str


def _recipe(title, text):
    [policy] = map(yaml.safe_load, re.findall(r"(?ms)^```yaml\n(.*?)^```", text))
    for rule, examples in FIXTURES[title].get("examples", {}).items():
        policy["rules"][rule] |= examples
    return Recipe(yaml.safe_dump(policy, sort_keys=False, width=1000), FIXTURES[title].get("tests", ""))


RECIPES = {title: _recipe(title, text) for title, text in (each.split("\n", 1) for each in PAGE.split("\n### ")[1:])}
