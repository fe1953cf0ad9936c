"""A seeded mutation fuzzer for our parsers: each input must give a value, or an error at a place in that input.

python scripts/fuzz.py --inputs 1000000
python scripts/fuzz.py --inputs 5000 --growth    # look for input that takes more than linear time
"""

from __future__ import annotations

import argparse
import json
import random
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from socratic_gate.errors import GateError, TextError
from socratic_gate.evidence.documents.types import DocumentType
from socratic_gate.evidence.settings import Settings
from socratic_gate.frontends.agents.patches import parse_patch, patched
from socratic_gate.language.parser import Expression
from socratic_gate.language.vocabulary import Vocabulary
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.sources import TextSource
from socratic_gate.structs import decode as decode_struct
from socratic_gate.structs import encode
from socratic_gate.syntax import dates
from socratic_gate.syntax.codeowners import CodeOwners
from socratic_gate.syntax.data import formats as data_formats
from socratic_gate.syntax.data.json_reader import read_json
from socratic_gate.syntax.data.yaml_reader import read_yaml
from socratic_gate.syntax.formats import FORMATS, Header, body_of, read_fields, read_header
from socratic_gate.syntax.globs import Globs, check_glob
from socratic_gate.syntax.markup import readers
from socratic_gate.syntax.messages import CommitMessage, clean_message
from socratic_gate.syntax.nodes import allow_deep_trees
from socratic_gate.syntax.places import Source
from socratic_gate.syntax.shell.commands import script_commands, simple_commands
from socratic_gate.syntax.vsl import read_blocks
from socratic_gate.tools.entailment.formulas import parse_formula

PATHS = ("a.md", "docs/adr/1.md", "src/a b/.é.js", "a\nb/\udcff")
CONTEXT = Vocabulary(
    each="adr",
    types={"adr": DocumentType(name="adr", paths=[], id_key="id")},
    data={"limits": {"n": 3}},
    settings=Settings(canon={"prod": {}}),
)
ODD = [
    *"\0\t\n\r\x0b\x0c\x1c\x7f\x85\xa0\u2028\ufeff\udcff\U0001f600 é²٣İßſ⟦⟧\\\"'`()[]{}<>*?!&|#%@$:;,.=+-_/~^0",
    *("\n\n", "\n  ", ": ", " #", "- ", "---\n", "...\n", "+++\n", "<<: ", "&a ", "*a", "!!str ", '"""', "'''", "**"),
    *("\\u", "\\ud800", "\\U99999999", "\\x", "\\N{", "1e999", "-0", "00", "9" * 25, "9" * 4400, "null", "true"),
]

VSL = """⟦ placement | TREE-v1 | vsm-1.2.1 ⟧
@status active // now
@owner: "ann"
socratic("P") = { op: OR, each: file, why: 'It matters.', /* note */
  children: [{ predicate: "type_prefix", args: ["$type", "A-"], home: "plans" },
    { op: NOT, children: [{ predicate: gt, args: [1.5, -2], kwargs: {} }] }, true], else_home: inbox, }
socratic(ctx_has, $ctx, key)
⟦ /placement ⟧
"""
YAML = """id: 7
title: "A \\u00e9 b" # note
tags: [a, 'b c', {d: ~}]
base: &a
  k: |
    text
more:
  <<: *a
  list:
  - one
  - two: >-
      folded
"""
JSON = '{"id": 7, "title": "a\\n\\u00e9\\ud83d\\ude00",\n "tags": [1.5e3, -0, true, null, {"k": []}]}\n'
TOML = '''id = 7 # note
"a b".c = 'x'
when = 2024-01-02T03:04:05Z
list = [1.10, {k = """x
y"""}]
[table]
k = true
[[rows]]
n = 0x1f
'''
HEADERS = "PEP: 8\nTitle: Style\nAuthor: A <a@example.com>,\n  B\nStatus:\n  Active\n\nText\n====\n"
MARKDOWN = """# 7. Use a *cache* #

* **Status:** accepted
Date: 2024-01-02

| Field | Value |
|---|---|
| Owner | Ann |

## Context
<!-- hidden -->
> 1. See [this](a.md "t"), ![that][r], <https://example.com> and `code`.

```sh
# no heading
```
Decision
--------
[r]: <b c.md>
"""
RST = """=====
Title
=====

:Status: Draft

``A`` *b* :pep:`8`
------------------

- See `this <a.rst>`_, that_ and :doc:`x`::

    code

.. _that: https://example.com
.. code:: sh
"""
POLICY = """version: 1
data: {limits: {n: 3}}
define:
  big: len(files) > data.limits.n
documents:
  adr:
    paths: [docs/*.md]
    id: id
    fields:
      id: {required: true, type: integer}
      status: {one_of: [new, old], ignore_case: true}
      see: {list: true, refers_to: adr, extract: '(\\d+)'}
      on: {type: date, date_format: "%d %b %Y"}
    sections: [Context]
    lifecycle: {field: status, start: [new], moves: {new: [old]}, frozen: [old]}
rules:
  r:
    why: It matters.
    when: big and changed("a/**")
    fix: Drop {len(files)} files.
    require:
      any:
        - {some: ref, in: trailers("Decision"), holds: 'lookup("adr", ref).status == "new"'}
        - {at_least: 1, of: [big, {op: NOT, children: [{predicate: gt, args: [1, 2]}]}]}
severity: {"adr.*": advise}
waivers: [{rule: r, paths: a/*, reason: Soon., expires: 2030-01-01}]
"""
EXPRESSIONS = (
    'doc.status == "a\\n" and not has(doc["B c"]) or 1 < len(file.text[1:-2]) + 3 <= data.limits.n',
    "matches(lower(file.path), r'^a\\b(c|d)+') and glob(file.path, '**/*.{md,rst}', \"!é\")",
    'lookup("adr", old.id).date - days(3) in [today, -1.5, true] or canon("prod:s", name="a").up != gt(1, 2)',
)
MESSAGES = (
    "feat(api)!: add a thing\n\nBody, fixes #12 https://example.com/#3\n\nBREAKING CHANGE: yes\nKey: a\n  b\n",
    "fixup! x\r\n\r\nSigned-off-by: A <a@example.com>\nConflicts:\n\ta\n# note\n"
    "# ------------------------ >8 ------------------------\ndiff --git a b\n",
)
PATCH = """*** Begin Patch
*** Add File: a.md
+new
*** Update File: b.md
*** Move to: c.md
@@ one
 two
-three
+3
@@
+last
*** End of File
*** Delete File: d.md
*** End Patch
"""
SHELL = (
    'A=1 sudo -u x env -i git -C a commit -m "b $(date) `id`" 2>&1 | xargs -n1 sh -c \'rm "$1"\' && (cd a; ls) &',
    "if true; then cat <<-EOF >a\n\t$(x) ${y:-z}\n\tEOF\nfi; for a in b; do eval $'c\\x41\\u00e9' <(d) $((1+2)); done",
)
HCL = """# note
resource "a" b {
  text = "x\\n\\u00e9 $${y}"
  list = [-1, 2.5, true, null, { k = (1), "q" : var.x[0] }]
  body = <<-EOT
    one
      two
  EOT
  dynamic "rule" {
    content { name = "${each.key}-%{ if a }b%{ endif }" }
  }
}
"""
DOCKERFILE = """# escape=\\
ARG V=1 W="${V:-2}"
from --platform=$P node:${W} AS build
ENV A="b c" D=e\\ f
LABEL old style
RUN --mount=a --mount=b one \\
  # note
  && two <<-'E'
\tbody
\tE
HEALTHCHECK CMD ["a", "\\u00e9"]
FROM build
"""


def _data(format: str, text: str) -> None:
    waiting = list(data_formats.FORMATS[format](text).nodes)
    for node in waiting:
        assert 0 <= node.start <= node.end <= len(text), "a value lies outside the text"
        _check_place(text, *node.place_of(len(node.text)))
        if not isinstance(node.value, str):
            waiting += node.value.values() if isinstance(node.value, dict) else node.value


def _script(text: str) -> None:
    for command in script_commands(text):
        assert 0 <= command.place[0] <= command.place[1] <= len(text), "a command lies outside the text"


def _header(path: str, format: str | None, text: str) -> None:
    try:
        header = read_header(path, text, format)
    except TextError as problem:
        raise AssertionError("a header's reader reports, and never raises") from problem
    assert Header(*json.loads(json.dumps(header))).restored() == header, "the cache would change this header"
    body_of(path, text, header, ["status"])
    reading = read_fields(path, text, format)
    assert reading.header == header, "the quick way gives another header"
    for node in (*reading.root.key_nodes.values(), *reading.root.value.values()):
        _check_place(text, *node.place)
        _check_place(text, *node.place_of(len(node.text)))
    if header.error:
        raise TextError(*header.error)


def _expression(text: str) -> None:
    expression = Expression(text, CONTEXT, lambda offset: (1, offset + 1))
    term, _ = expression.term(expression.parse())
    assert decode_struct(encode(term)) == term


def _policy(name: str, text: str) -> None:
    legible = text.encode("utf-8", "replace").decode()
    try:
        policy = load_policy(TextSource({name: legible}))
    except TextError as problem:
        # A policy file's lines may end in a lone CR.
        _check_place(legible.replace("\r", "\n"), problem.line, problem.column)
        raise TextError(problem.message) from None
    except GateError as problem:
        assert "no rules" in problem.message, problem
        return
    assert all(rule.tree for rule in policy.rules)


def _message(text: str) -> object:
    clean_message(text, edited=True, comment="auto")
    message = CommitMessage(clean_message(text, edited=None) or text)
    return message.body, message.trailers, message.footer_start, message.part("type"), message.breaking


def _glob(text: str) -> object:
    check_glob(text)
    globs = Globs((text,))
    return globs.roots, [globs.match(path) for path in PATHS]


def _patch(text: str) -> None:
    for file in parse_patch(text):
        # A hunk that does not fit is no mistake in the patch's text.
        with suppress(GateError):
            patched("one\ntwo\nthree\n", file.hunks)


def _date_format(text: str) -> object:
    dates.check_date_format(text)
    return dates.parse_date("2 Jan 2024", [text])


class Target(NamedTuple):
    parse: Callable[[str], object]
    samples: tuple[str, ...]
    # Its share of the inputs. Slow targets get fewer.
    weight: int = 4


DOCUMENTS = {
    "front-matter": (f"---\n{YAML}---\nText\n", f"+++\n{TOML}+++\n", "---\nid: 7\na: [b, c]\nd:\n  - 'e'\n---\n"),
    "headers": (HEADERS,),
    "yaml": (YAML,),
    "json": (JSON,),
    "toml": (TOML,),
    "vsm": (VSL,),
    "inline": (MARKDOWN, RST),
}
TARGETS = {
    **{f"{name} document": Target(partial(_header, "a", name), DOCUMENTS[name]) for name in FORMATS},
    "guessed document": Target(partial(_header, "a.md", None), (HEADERS, MARKDOWN, *DOCUMENTS["front-matter"])),
    "markdown": Target(
        lambda text: (readers.headings("a.md", text), readers.links("a.md", Source(text))), (MARKDOWN,), 1
    ),
    "rst": Target(lambda text: (readers.headings("a.rst", text), readers.links("a.rst", Source(text))), (RST,)),
    "vsl": Target(read_blocks, (VSL,)),
    "yaml": Target(lambda text: (root := read_yaml(text, expressions=True)) and root.natural(), (YAML, POLICY), 2),
    "json": Target(lambda text: read_json(text).natural(), (JSON,)),
    "expression": Target(_expression, EXPRESSIONS),
    "yaml policy": Target(partial(_policy, "p.yaml"), (POLICY,), 1),
    "vsl policy": Target(partial(_policy, "p.vsl"), (VSL,), 1),
    "formula": Target(parse_formula, ("~(a & b_1) | true ->\n(c <-> ~~false)", "forall x p(x)")),
    "message": Target(_message, MESSAGES),
    "glob": Target(_glob, ("docs/**/*.{md,r{s,e}t}", "!./a?/[!a-c\\]]*/**", "/a\\*b/")),
    "codeowners": Target(
        lambda text: [*map(CodeOwners(text).owners, PATHS)],
        ("# a\n*.js @a/b c@example.com\n/docs/**/a\\ b/ @c # d\ndocs/*\n", "^[A][2] @@a\n[ab]/**\n!/b @a/b/c\n"),
    ),
    "patch": Target(_patch, (PATCH,)),
    "shell": Target(simple_commands, SHELL),
    "powershell": Target(partial(simple_commands, shell="powershell"), ('$a = del -r "$(b `" c)" | % { d 2>&1 }',)),
    "script": Target(_script, (*SHELL, "<<-E\n\ta ${{ b['c'] }} | d\n\tE", '["sh", "-c", "a | b"]'), 1),
    "hcl": Target(partial(_data, "hcl"), (HCL,), 1),
    "dockerfile": Target(partial(_data, "dockerfile"), (DOCKERFILE,), 2),
    "date": Target(dates.parse_date, ("2024-02-29", "Mon, 2nd January 2024", "13/02/2024", "2024-01-02T03:04:05Z")),
    "date format": Target(_date_format, ("%-d %b %Y", "%a %F %H:%M %%")),
    "timestamp": Target(dates.parse_timestamp, ("2024-01-02T03:04:05.678+01:00", "0001-01-01 00:00Z")),
    "duration": Target(dates.parse_duration, ("1d 2.5h30m", "90")),
}


def _check_place(text: str, line: int, column: int) -> None:
    assert 1 <= line <= text.count("\n") + 2 and 1 <= column <= len(text) + 2, f"{line}:{column} is not in the text"


@cache
def _words(samples: tuple[str, ...]) -> list[str]:
    return [word for sample in samples for word in (*re.findall(r"\w+", sample), *sample.splitlines(True))]


def mutated(chance: random.Random, samples: tuple[str, ...]) -> str:
    text = chance.choice(samples)
    for _ in range(chance.choice((1, 1, 1, 2, 2, 3, 6))):
        start = chance.randint(0, len(text))
        end = start + chance.choice((0, 0, 1, 1, 2, 5, 20, len(text)))
        pieces = ("", chance.choice(ODD), chance.choice(ODD), chance.choice(_words(samples)), text[start:end][:40] * 3)
        text = text[:start] + chance.choice(pieces) + text[end:]
    return text


def fault_in(target: Target, text: str) -> str | None:
    try:
        try:
            target.parse(text)
        except TextError as problem:
            _check_place(text, problem.line, problem.column)
    except Exception as problem:
        return f"{type(problem).__name__}: {problem}"
    return None


def faults(name: str, inputs: int, seed: int) -> Iterator[tuple[str, str]]:
    """Each fault, with the input that shows it."""
    allow_deep_trees()
    target, chance = TARGETS[name], random.Random(f"{seed} {name}")
    for _ in range(inputs):
        text = mutated(chance, target.samples)
        if fault := fault_in(target, text):
            yield fault, text


def slow_inputs(name: str, inputs: int, seed: int) -> Iterator[tuple[str, str]]:
    """Repeat a piece of each input, and see whether four times the length takes far over four times as long."""
    allow_deep_trees()
    target, chance = TARGETS[name], random.Random(f"{seed} {name}")

    def seconds(before: str, piece: str, after: str, length: int) -> float:
        start = time.process_time()
        fault_in(target, before + piece * (length // len(piece)) + after)
        return time.process_time() - start

    for _ in range(inputs):
        text = mutated(chance, target.samples)
        start = chance.randint(0, len(text))
        piece = text[start : start + chance.choice((0, 1, 1, 2, 3, 6, 15))] or chance.choice(ODD)
        parts = text[:start], piece, chance.choice((text[start:], text[start:], "", "x"))
        if (short := seconds(*parts, 4000)) > 0.004 and (long := seconds(*parts, 16000)) > max(9 * short, 0.08):
            yield f"superlinear: {short:.3f} s, then {long:.3f} s", f"{parts[0][-30:]}«{piece}»{parts[2][:30]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"any of: {', '.join(TARGETS)}")
    parser.add_argument("--inputs", type=int, default=100_000, help="how many in all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--growth", action="store_true", help="look for slowness, not for crashes")
    arguments = parser.parse_args()
    names = arguments.targets or list(TARGETS)
    if unknown := set(names) - set(TARGETS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    weights, tried, failed = sum(TARGETS[name].weight for name in names), 0, 0
    for name in names:
        inputs = -(-arguments.inputs * TARGETS[name].weight // weights)
        found = list((slow_inputs if arguments.growth else faults)(name, inputs, arguments.seed))
        print(f"{name}: {inputs:,} inputs, {len(found)} faults", flush=True)
        shortest_first = sorted(found, key=lambda each: len(each[1]))
        kinds = {re.sub(r"\d+", "", fault)[:40]: (fault, text) for fault, text in reversed(shortest_first)}
        for fault, text in shortest_first[:5] if arguments.growth else kinds.values():
            print(f"  {fault[:200]!a}\n    {text[:1000]!a}", flush=True)
        tried, failed = tried + inputs, failed + len(found)
    print(f"in all: {tried:,} inputs, {failed} faults")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
