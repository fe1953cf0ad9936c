"""Whatever the slips and faults: no new finding, nothing left for a second run, and no other byte changed."""

import random
import re

import pytest

POLICY = """
documents:
  note:
    paths: notes/*
    closed: true
    ordered: true
    fields:
      title: {required: true}
      status: {required: true, one_of: [draft, accepted, in review]}
      date: {type: date, date_format: "%Y-%m-%d"}
      owner: {one_of: [core, care]}
rules:
  owned:
    each: note
    when: doc.status == "accepted"
    require: has(doc.owner)
"""
VALUES = {
    "title": ["Café 😀", "status: Draft"],
    "status": ["draft", "Draft", "acepted", "accepted", "In-Review", "done"],
    "date": ["2026-03-05", "5 March 2026", "03/04/2026", "2026/3/5"],
    "owner": ["core", "CORE", "cure"],
}
NAMES = {"title": ["title", "Title"], "status": ["status", "stauts"], "date": ["date"], "owner": ["owner", "onwer"]}
MENDED = {"Draft": "draft", "acepted": "accepted", "In-Review": "in review", "CORE": "core"}
MENDED |= {"5 March 2026": "2026-03-05", "2026/3/5": "2026-03-05"}
FORMS = {
    "md": ("---\n{}\n---\nA Draft, whose stauts is acepted.\n", "{name}:  {quote}{value}{quote} # Draft", "\n"),
    "yaml": ("# Draft\n\n{}", "{name}: {quote}{value}{quote}", "\n"),
    "toml": ("{}\n", "{name} = {quote}{value}{quote}  # stauts", "\n"),
    "json": ("{{\n{}\n}}\n", '\t"{name}" : "{value}"', ",\n"),
}


def note(chance, suffix):
    """Its bytes, and a pattern for all that a right mending could make of them."""
    whole, line, between = FORMS[suffix]
    keys = chance.sample(list(VALUES), chance.randint(3, 4))
    lines, allowed = [], []
    for key in keys if chance.random() < 0.3 else sorted(keys, key=list(VALUES).index):
        name, value = chance.choice(NAMES[key]), chance.choice(VALUES[key])
        quote = chance.choice(["'", '"'] + [""] * (suffix != "toml" and key != "title"))
        lines.append(line.format(name=name, value=value, quote=quote))
        allowed += [
            line.format(name=n, value=v, quote=quote) for n in (name, key) for v in (value, MENDED.get(value, value))
        ]
    one = f"(?:{'|'.join(map(re.escape, allowed))})"
    opening, ending = whole.format("\0").split("\0")
    bom, end = chance.choice(["", "\ufeff"]), chance.choice(["\n", "\r\n"])
    pattern = bom + re.escape(opening) + between.join([one] * len(lines)) + re.escape(ending)
    text = bom + whole.format(between.join(lines))
    return text.replace("\n", end), pattern.replace("\\\n", "\n").replace("\n", end)


@pytest.mark.parametrize("seed", range(2))
def test_the_laws_of_fix(repo, call, seed):
    chance = random.Random(seed)
    notes = {f"notes/{n}.{suffix}": note(chance, suffix) for n in range(10) for suffix in FORMS}
    repo.policy(POLICY)
    repo.write({path: text for path, (text, _) in notes.items()})

    def contents():
        return {path: (repo.path / path).read_bytes().decode() for path in notes}

    def found(done):
        return {(each["rule"], each["path"]) for each in done.report["findings"]}

    before = call(repo, "check", "--worktree", "--format", "json")
    first = call(repo, "fix", "--format", "json")
    mended = contents()
    assert found(first) < found(before) and len(first.report["fixed"]) > len(notes)
    assert {path: text for path, text in mended.items() if not re.fullmatch(notes[path][1], text)} == {}
    assert not call(repo, "fix", "--format", "json").report["fixed"] and contents() == mended
