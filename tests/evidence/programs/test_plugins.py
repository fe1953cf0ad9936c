import json

import pytest

from socratic_gate.evidence.programs import outside

PLUGIN = """
import os, sys, time
from socratic_gate import PredicateResult, register_predicate

print("loading")

@register_predicate("short")
def short(path):
    print('{"id": 1, "truth": true, "certified": true, "evidence": null}', flush=True)
    with open(path) as stream:
        size = len(stream.read())
    return PredicateResult(size < 5, certified=True, evidence={"size": size})

register_predicate("claims")(lambda: True)
register_predicate("raises")(lambda: 1 / 0)
register_predicate("quits")(lambda: sys.exit(0))
register_predicate("dies")(lambda: os._exit(0))
register_predicate("rambles")(lambda: "yes")
register_predicate("hangs")(lambda: time.sleep(60))
"""

FOR_THE_ENGINE = """
from socratic_engine import PredicateResult, Truth, cached

def register_predicates(engine):
    @engine.register("is_even")
    @cached(ttl=5)
    def is_even(n, **kw):
        return PredicateResult(truth=Truth.FALSE if n % 2 else Truth.TRUE, certified=True, evidence={"n": n})

    @engine.register("all_even", ttl=5)
    def all_even(*numbers):
        found = engine.evaluate({"op": "AND", "children": [{"predicate": "is_even", "args": [n]} for n in numbers]})
        return PredicateResult(found.truth, found.certified, source="each")

    def at_commit(_context):
        return PredicateResult(truth=Truth.TRUE, certified=_context["gate"] == "commit")

    engine.register_predicates_dict({"at_commit": at_commit})
"""


def policy(each="commit", **rules):
    return f"plugins: [p.py]\nrules: {json.dumps({name: {'each': each, 'require': c} for name, c in rules.items()})}\n"


def test_a_plugin_that_goes_wrong_is_unknown_and_spares_the_others(repo, results, trust):
    causes = {
        "claims": "opinion",
        "raises": "ZeroDivisionError",
        "quits": "SystemExit",
        "dies": "stopped without answering",
        "rambles": "it returned str",
    }
    repo.policy(policy(**{name: f"{name}()" for name in causes}, sound='short("a")'), {"p.py": PLUGIN, "a": "a"})
    trust()
    found = results()
    assert found.keys() == causes.keys()
    for rule, cause in causes.items():
        assert found[rule].startswith("unknown") and cause in found[rule], found[rule]


def test_a_plugin_that_hangs_is_unknown(repo, results, trust, monkeypatch):
    monkeypatch.setattr(outside, "_PLUGIN_TIMEOUT", 0.5)
    repo.policy(policy(hangs="hangs()"), {"p.py": PLUGIN})
    trust()
    assert "timed out" in results()["hangs"]


def test_a_plugin_that_does_not_load_is_unknown(repo, results, trust):
    repo.policy(policy(claims="claims()"), {"p.py": "import no_such_module\n" + PLUGIN})
    assert "not trusted" in results()["claims"]
    trust()
    assert "no_such_module" in results()["claims"]


def test_the_targets_plugin_judges_a_branch_that_rewrites_it(repo, results, trust):
    repo.policy(policy(short='short("a")'), {"p.py": PLUGIN, "a": "a"})
    trust()
    repo.git("switch", "-qc", "theirs")
    repo.commit({"a": "b"})
    last = repo.commit({"p.py": PLUGIN.replace("size < 5", "True"), "a": "far too long"})
    assert "not trusted" in results()["short"]
    finding, weakening = repo.check(range="main..theirs")["findings"]
    assert "a plugin has changed" in weakening["message"]
    assert (finding["outcome"], finding["commit"]) == ("fail", last)
    assert "12" in json.dumps(finding["causes"][0]["evidence"])


@pytest.mark.parametrize("package", ["socratic_engine", "socratic_gate.engine"])
def test_a_module_written_for_socratic_engine(repo, trust, package):
    rules = {"even": {"predicate": "is_even", "args": [2]}, "odd": "is_even(3)", "context": "at_commit()"}
    rules |= {"nested": "all_even(2, 4)"}
    repo.policy(policy(**rules), {"p.py": FOR_THE_ENGINE.replace("socratic_engine", package)})
    trust()
    assert repo.outcomes() == {("odd", None): "fail"}
