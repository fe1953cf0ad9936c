"""Slips are put into the real PEPs, and `fix` has to restore them byte for byte. EVERY_PEP=1 takes them all."""

import os
import random
import re
import shutil
from datetime import datetime

import pytest
from repos import ROOT, Repo, shared_data

BOM = b"\xef\xbb\xbf"


def misspelt(word, chance):
    at = chance.choice([n for n in range(len(word) - 1) if word[n : n + 2].isalpha() and word[n] != word[n + 1]])
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    slips = [word.lower(), word.upper() if word != word.upper() else word.title(), swapped, swapped]
    if long := re.search("[A-Za-z]{6,}", word):
        at = chance.randrange(long.start() + 1, long.end() - 1)
        slips += [word[:at] + word[at + 1 :], word[: at + 1] + word[at:]]
    return chance.choice(slips)


def in_value(name):
    def slip(fields, chance):
        for field in fields:
            if field[0] == name and field[1].strip() != "April Fool!":
                field[1] = re.sub(r"\w[\w ]+", lambda found: misspelt(found[0], chance), field[1], count=1)

    return slip


def in_date(fields, chance):
    for field in fields:
        if field[0] == "Created" and re.fullmatch(r" \d\d-\w{3}-\d{4}\n", field[1]):
            form = chance.choice(["%Y-%m-%d", "%d %B %Y", "%B %d, %Y", "%Y/%m/%d", "%d %b %Y"])
            field[1] = f" {datetime.strptime(field[1].strip(), '%d-%b-%Y').strftime(form)}\n"


def in_name(fields, chance):
    field = chance.choice(fields)
    field[0] = misspelt(field[0], chance)


def in_order(fields, chance):
    fields.insert(chance.randrange(len(fields)), fields.pop(chance.randrange(len(fields))))


SLIPS = [in_value("Status"), in_value("Type"), in_value("Topic"), in_date, in_name, in_order]


def with_slips(text, chance):
    header, body = text.split("\n\n", 1)
    fields = [list(each) for each in re.findall(r"(?m)^([\w-]+):(.*\n(?:[ \t].*\n)*)", header + "\n")]
    for number in sorted(chance.sample(range(len(SLIPS)), chance.randint(1, 3))):
        SLIPS[number](fields, chance)
    return "".join(f"{name}:{value}" for name, value in fields) + "\n" + body


def stored(text, number):
    return BOM * (number % 5 == 0) + (text.replace("\n", "\r\n") if number % 3 == 0 else text).encode()


@pytest.fixture(scope="module")
def peps(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("peps"))
    repo.git("clone", "-q", "--branch", "main", shared_data("peps.bundle"), ".")
    repo.git("remote", "remove", "origin")
    shutil.copytree(ROOT / "examples/peps/.socratic-gate", repo.path / ".socratic-gate")
    repo.commit()
    repo.texts = {f"peps/{each.name}": each.read_text("utf-8") for each in sorted(repo.path.glob("peps/pep-*.rst"))}
    return repo


def test_slips_are_restored_byte_for_byte(peps, call):
    chance, slipped, right = random.Random(1), {}, {}
    for number, (path, text) in list(enumerate(peps.texts.items()))[:: 1 if os.environ.get("EVERY_PEP") else 7]:
        if (wrong := with_slips(text, chance)) != text:
            slipped[path], right[path] = stored(wrong, number), stored(text, number)
    peps.write(slipped)
    call(peps, "fix")
    missed = [path for path in right if (peps.path / path).read_bytes() != right[path]]
    print(f"{len(right) - len(missed)} of {len(right)} restored; not {missed}")
    peps.git("checkout", "--", ".")
    assert len(right) > 90 and len(missed) <= 0.03 * len(right), missed


def test_nothing_ambiguous_is_guessed(peps, call):
    doubts = [
        ("Created", "03/04/2020"),
        ("Created", "01-02-03"),
        ("Created", "1.2.2019"),
        ("Status", "Done"),
        ("Status", "Unaccepted"),
        ("Status", "Inactive"),
        ("Status", "Selected"),
        ("Status", "Accented"),
        ("Type", "Standard"),
        ("PEP", "5O"),
    ]
    slipped = {
        path: re.sub(rf"(?m)^{name}:.*", f"{name}: {value}", text, count=1).encode()
        for (path, text), (name, value) in zip(list(peps.texts.items())[200:], doubts * 5, strict=False)
    }
    peps.write(slipped)
    assert call(peps, "fix").returncode == 1
    guessed = [path for path in slipped if (peps.path / path).read_bytes() != slipped[path]]
    peps.git("checkout", "--", ".")
    assert not guessed
