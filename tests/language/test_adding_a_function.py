"""One definition is all that a function takes, even one that reads other files."""

import pytest
from repos import POLICY
from scenes import branch

from socratic_gate.evidence.unknown import Unknown
from socratic_gate.language.functions import DEFINED, Wording, function
from socratic_gate.policy.reference import tables
from socratic_gate.reads import Reads

RULES = """
version: 1
documents:
  team: {paths: "TEAMS", id: name}
  service: {paths: services/*.yaml}
severity: {"team.*": "off"}
rules:
  listed: {each: service, require: 'mentions("INDEX", file.stem)'}
  staffed: {each: service, require: 'headcount("team", doc.team) >= 2'}
"""


def policy(teams="teams/*.yaml"):
    return RULES.replace("TEAMS", teams)


@pytest.fixture(autouse=True)
def added_functions():
    @function(
        "mentions(paths: glob, word: text) -> boolean",
        "Whether the file holds the word.",
        reads=Reads(any_file=True),
        wording=Wording(
            says=("{0} does not mention {1}", "{0} mentions {1}"), remedy=("take {1} out of {0}", "add {1} to {0}")
        ),
    )
    def mentions(scope, path, word):
        return word.encode() in (scope.change.head.read(path) or b"")

    @function("headcount(type: identified, id: text) -> number", "How many members a document lists.")
    def headcount(scope, type, id):
        for document in scope.documents(type).with_id(id):
            return len(document.value("members", "members"))
        raise Unknown("absent", f"there is no {type} {id}")

    yield
    del DEFINED["mentions"], DEFINED["headcount"]


@pytest.fixture
def services(repo):
    files = {f"services/s{n}x.yaml": f"team: t{n % 2}\n" for n in range(80)}
    teams = {f"teams/{n}.yaml": f"name: t{n}\nmembers: [a, b]\n" for n in range(2)}
    files["services/lone.yaml"], teams["teams/lone.yaml"] = "team: lone\n", "name: lone\nmembers: [a, b]\n"
    repo.commit({POLICY: policy(), **files, **teams, "INDEX": "\n".join(files)})
    branch(repo)
    return repo


@pytest.mark.parametrize("is_warm", [False, True])
def test_check_finds_the_untouched_file_that_a_change_breaks(services, is_warm):
    if is_warm:
        services.stage({"teams/0.yaml": "name: t0\nmembers: [a, b, c]\n"})
        assert services.outcomes() == {}
        services.commit()
    index = (services.path / "INDEX").read_text().replace("s7x", "")
    services.stage({"INDEX": index, "teams/lone.yaml": "name: lone\nmembers: [a]\n"})
    staffed, listed = services.check()["findings"]
    assert (staffed["rule"], staffed["path"]) == ("staffed", "services/lone.yaml")
    assert staffed["causes"][0]["text"].endswith("this change edits teams/lone.yaml")
    assert (listed["rule"], listed["path"]) == ("listed", "services/s7x.yaml")
    assert listed["causes"][0]["text"].startswith("INDEX does not mention the file's stem")
    assert listed["causes"][0]["text"].endswith("this change edits INDEX")
    assert listed["fixes"][0]["label"] == "add the file's stem to INDEX"


def test_diff_knows_which_part_of_the_policy_it_depends_on(services, call):
    services.write({POLICY: policy("{teams,guests}/*.yaml")})
    done = call(services, "diff", "HEAD")
    assert done.returncode == 1 and "staffed" in done.output and "listed" not in done.output


def test_lint_checks_its_globs(services, call):
    assert call(services, "lint").returncode == 0
    services.write({POLICY: policy().replace("INDEX", "INDEXX")})
    assert 'the glob "INDEXX" matches no file' in call(services, "lint").output


def test_the_loader_checks_its_arguments(services, call):
    services.write({POLICY: policy().replace('headcount("team"', 'headcount("service"')})
    assert "headcount() needs the document type service to have an `id`" in call(services, "lint").output


def test_explain_puts_it_into_words(services, call):
    page = call(services, "explain", "listed", "--format", "html").output
    assert "<code>INDEX</code> mentions the file's stem" in page
    services.stage({"services/new.yaml": "team: t0\n"})
    assert 'headcount("team", doc.team) = 2' in call(services, "explain").output


def test_the_reference_lists_it():
    assert "- `mentions(paths, word)`: Whether the file holds the word.\n" in tables()["functions"]
