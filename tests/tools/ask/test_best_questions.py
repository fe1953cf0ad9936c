"""`ask` on generated rules, against plain enumeration of every way to answer."""

import json
import random
from fractions import Fraction
from itertools import product

import pytest
from repos import POLICY

from socratic_gate.evidence.git.repository import Git
from socratic_gate.gate.check import open_run
from socratic_gate.gate.runs import Options
from socratic_gate.tools.ask.interview import ask

ASKABLE = list("abcde")
# These read a canon file that is not there, so nobody can be asked about them.
UNASKABLE = list("xy")


def generated(chance, depth):
    """A condition, and the same as a function of its leaves' values."""
    if depth == 0 or chance.random() < 0.15:
        name = chance.choice(ASKABLE * 2 + UNASKABLE)
        text = f'attested("{name}", "Is it {name}?")' if name in ASKABLE else f'canon("{name}").up == true'
        return text, lambda values: values[name]
    written, meant = zip(*(generated(chance, depth - 1) for _ in range(chance.randint(2, 3))), strict=True)
    condition, holds = chance.choice(
        [
            ({"all": written}, all),
            ({"any": written}, any),
            ({"not": written[0]}, lambda found: not found[0]),
            ({"if": written[0], "then": written[1]}, lambda found: not found[0] or found[1]),
            ({"exactly_one": written}, lambda found: sum(found) == 1),
            ({"at_least": 2, "of": written}, lambda found: sum(found) >= 2),
        ]
    )
    return condition, lambda values: holds([each(values) for each in meant])


def share(passing, known):
    agreeing = sum(all(values[name] == value for name, value in known.items()) for values in passing)
    return Fraction(agreeing, 2 ** (len(ASKABLE + UNASKABLE) - len(known)))


def confidence(passing, known):
    return max(share(passing, known), 1 - share(passing, known))


def worth(passing, known, name):
    return sum(confidence(passing, {**known, name: value}) for value in (False, True))


@pytest.mark.parametrize("seed", range(4))
def test_each_question_is_the_best_and_the_cap_holds(repo, seed):
    chance, asked = random.Random(seed), 0
    repo.commit({"a.txt": "a"})
    repo.stage({"a.txt": "b"})
    ways = [dict(zip(ASKABLE + UNASKABLE, values, strict=True)) for values in product((False, True), repeat=7)]
    for _ in range(20):
        conditions, meanings = zip(*(generated(chance, 3) for _ in range(chance.randint(1, 2))), strict=True)
        rules = {f"rule-{n}": {"why": "Because.", "require": each} for n, each in enumerate(conditions)}
        repo.write({POLICY: json.dumps({"version": 1, "canon": {"prod": {"file": "none.json"}}, "rules": rules})})
        passing = [values for values in ways if all(each(values) for each in meanings)]
        replies = {name: chance.choice([True, True, False, False, None]) for name in ASKABLE}
        most, threshold = chance.randint(1, 3), chance.choice([0.8, 0.95, 1])
        with Git(str(repo.path)) as git, open_run(git, "staged", "A change\n", Options()) as case:
            result = ask(case, {}, lambda question, replies=replies: replies[question["key"]], most, threshold)

        known, left = {}, set(ASKABLE)
        for question in result["questions"]:
            name = question["key"]
            assert confidence(passing, known) < Fraction(str(threshold))
            assert worth(passing, known, name) == max(worth(passing, known, each) for each in left)
            left.remove(name)
            known |= {} if replies[name] is None else {name: replies[name]}
        asked += len(result["questions"])
        assert len(result["questions"]) <= most
        assert result["confidence"] == confidence(passing, known)
        assert (result["halt"] == "threshold") == (result["confidence"] >= threshold)
        assert result["best_guess"] == ("pass" if share(passing, known) > 0.5 else "block")
        assert result["verdict"] == "block" or share(passing, known) == 1
    assert asked >= 10
