"""The codec that caches a policy."""

import pytest
from repos import ROOT

from socratic_gate.language.terms import Constant
from socratic_gate.policy.loading import load_policy
from socratic_gate.policy.packs import pack_names
from socratic_gate.policy.sources import FolderSource, TextSource
from socratic_gate.structs import decode, encode, replace

SOURCES = [TextSource({"p.yaml": f"use: [{pack}]"}) for pack in pack_names()]
SOURCES += [FolderSource(str(folder.parent)) for folder in sorted(ROOT.glob("examples/*/.socratic-gate"))]


@pytest.mark.parametrize("source", SOURCES)
def test_a_policy_comes_back_as_it_went_in(source):
    policy = load_policy(source)
    again = decode(encode(policy))
    assert encode(again) == encode(policy)
    assert [rule.tree.outline() for rule in again.rules] == [rule.tree.outline() for rule in policy.rules]
    assert [rule.reads for rule in again.rules] == [rule.reads for rule in policy.rules]


def test_a_users_data_is_never_taken_for_a_struct():
    constant = Constant({"@": "language.terms.Name", "of": [{"@": "set"}], "n": [1, 1.0, True, None, "\udc80"]})
    assert decode(encode(constant)) == constant


def test_what_would_not_come_back_the_same_is_refused():
    with pytest.raises(TypeError, match="set"):
        encode(Constant({1, 2}))


def test_a_cache_cannot_name_anything_but_a_struct():
    with pytest.raises(ValueError, match="not a struct"):
        decode('{"@": "evidence.git.repository.Git"}')


def test_a_copy_cannot_gain_a_field():
    with pytest.raises(AssertionError, match="valeu"):
        replace(Constant(1), valeu=2)
