"""`lint` and `diff` on 500 rules."""

import sys
from collections.abc import Callable, Iterator

from measure import Command
from workshop import Comparison, Workshop, policy

RULES = 500
HEAD = "version: 1\ndocuments:\n  note: {paths: '**/*.md'}\nrules:\n"


def apart(n: int, limit: int) -> str:
    return f"when: doc.kind{n} == 'a', require: has(doc.owner{n}) and len(doc.title{n}) <= {limit}"


def on_one_field(n: int, limit: int) -> str:
    return f"when: doc.kind == 'k{n}', require: len(doc.title) <= {limit + n}"


def all_applying(n: int, limit: int) -> str:
    return f"require: doc.size != {limit + n}"


SHAPES: dict[str, Callable[[int, int], str]] = {
    "each with fields of its own": apart,
    "on the same two fields": on_one_field,
    "on one field, with no `when`": all_applying,
}


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    repo = shop.repo(policy("ten-checks"))
    gate = [sys.executable, "-P", "-E", "-m", "socratic_gate"]
    for label, shape in SHAPES.items():
        # The two policies differ in every rule, so each needs a proof and a witness.
        old, new = (shop.folder / f"{shape.__name__}-{limit}" for limit in (50, 51))
        for folder, limit in ((old, 50), (new, 51)):
            folder.mkdir(exist_ok=True)
            rules = "".join(f"  r{n}: {{each: note, {shape(n, limit)}}}\n" for n in range(RULES))
            (folder / "policy.yaml").write_text(HEAD + rules, encoding="utf-8")
        lint = Command("lint", [*gate, "lint", "--policy", str(old)], repo)
        diff = Command("diff", [*gate, "diff", str(old), str(new)], repo, status=1)
        for command in (lint, diff):
            yield Comparison(f"`{command.label}`, {RULES} rules {label}", command, shop.floor(repo), 40)
