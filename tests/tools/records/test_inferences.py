import json

import pytest

STEP = {
    "id": "cache",
    "premises": ["load.md"],
    "conclusion": "decision.md",
    "operator": "inductive",
    "confidence": 0.8,
    "justification": "no: it's 010\n# kept as text",
}


@pytest.fixture
def project(repo):
    repo.policy("use: [inference]", {"load.md": "It doubles.\n", "decision.md": "Add a cache.\n"})
    return repo


def record(repo, **changes):
    return repo.gate("record", "-", stdin=json.dumps({**STEP, **changes}))


def test_a_step_is_written_once_and_its_premise_then_gets_advice(project):
    assert record(project).stdout == "wrote inferences/cache.yaml\n"
    assert record(project).returncode == 2
    project.stage({})
    assert project.outcomes() == {}
    project.commit()
    project.stage({"load.md": "It is flat.\n"})
    (finding,) = project.check()["findings"]
    assert (finding["rule"], finding["blocking"]) == ("inference.changed-premise", False)
    assert "decision.md" in finding["causes"][0]["text"] and "decision.md" in finding["fixes"][0]["label"]


@pytest.mark.parametrize(
    ("changes", "status", "said"),
    [
        ({"premises": ["gone.md"]}, 1, "referential-integrity"),
        ({"confidence": 1.5}, 1, "confidence-bounds"),
        ({"superseded_by": "cache"}, 1, "supersession-chain"),
        ({"operator": "guess"}, 1, "inference.field.operator"),
        ({"id": "../../outside"}, 2, "needs an id"),
        ({"version": 2}, 2, "newer socratic-gate"),
        ({"premise": "load.md"}, 2, 'did you mean "premises"'),
    ],
)
def test_a_bad_step_is_not_written(project, changes, status, said):
    done = record(project, **changes)
    assert done.returncode == status and said in done.output
    assert project.git("status", "--porcelain") == ""


def test_a_step_from_options(project):
    words = "--id a --premise load.md --conclusion decision.md --operator deductive --confidence 1 --justification x"
    assert project.gate("record", *words.split()).returncode == 0
    assert (project.path / "inferences/a.yaml").read_text().startswith("version: 1\nid: a\npremises:\n- load.md\n")
