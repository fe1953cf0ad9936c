"""`init` tries its draft on history, with as much of it as the clone holds."""

import pytest
from drafts import init, note
from repos import Repo

from socratic_gate.tools.init import budget


def land(repo, changes):
    """Make many commits at once, each from a message and its files."""
    stream = ""
    for n, (message, files) in enumerate(changes):
        stream += f"commit refs/heads/main\ncommitter A <a@example.com> {1700000000 + n} +0000\n"
        stream += f"data {len(message)}\n{message}\n"
        stream += "".join(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    repo.git("fast-import", "--quiet", stdin=stream)
    repo.git("reset", "-q", "--hard")


def test_a_rule_that_blocks_more_than_one_in_fifty_only_advises(repo):
    odd = dict.fromkeys(range(1, 10), "wip") | dict.fromkeys(range(50, 54), "fix: Capital")
    odd |= dict.fromkeys(range(60, 65), "fix: stop.")
    land(repo, [(odd.get(n, "fix: step"), {"a.txt": str(n)}) for n in range(210)])
    done = repo.gate("init", "--yes")
    assert "tried on the last 200 changes, of which the policy as written blocks 4:" in done.stdout
    assert f"subject-case: 4 of 200, the latest {repo.git('rev-parse', 'HEAD~156')[:10]}\n" in done.stdout
    assert "subject-full-stop: 5 of 200" in done.stdout and done.stdout.count("lowered to advice") == 1
    assert "looked for, and did not find:" in done.stdout
    repo.stage({"a.txt": "new"})
    findings = repo.check(message="fix: Both.")["findings"]
    assert {each["rule"].split(".")[1]: each["blocking"] for each in findings} == {
        "subject-case": True,
        "subject-full-stop": False,
    }


def test_neither_two_slips_nor_faults_that_were_mended_lower_a_rule(repo):
    changes = [{"migrations/001_a.sql": str(n)} for n in range(3)]
    changes += [{f"{n}.md": text} for n in range(4) for text in ("[a](gone.txt)\n", "Mended.\n")]
    changes += [{f"{n}.md": "[a](#gone)\n"} for n in range(4, 7)]
    land(repo, [("step", files) for files in changes])
    result = init(repo)
    blocked = {id: rule["blocked"] for id, rule in result["history"]["rules"].items() if rule["blocked"]}
    assert blocked == {"migrations.unchanged": 2, "links.target": 4, "links.anchor": 3}
    assert [each["rule"] for each in result["lowered"]] == ["links.anchor"]


def test_where_types_are_optional_an_odd_one_is_no_fault(repo):
    odd = dict.fromkeys((3, 4, 5), "Tidy up") | {6: "lib: tidy"}
    land(repo, [(odd.get(n, "fix: step"), {"a.txt": str(n)}) for n in range(50)])
    assert {each["rule"].split(".")[1] for each in init(repo)["lowered"]} == {
        "type-empty",
        "subject-empty",
        "type-enum",
    }


def test_squashed_changes_are_judged_by_their_titles(repo):
    long = "x" * 95
    messages = [f"fix: {long} (#{n})\n\n* {long} {long}" for n in range(1, 6)]
    land(repo, [(message, {"a.txt": message}) for message in [*messages, "fix: Capital (#6)"]])
    result = init(repo)
    assert (result["merge"], result["uses"]["conventional-commits"]) == ("squash", {"check": "title"})
    assert result["history"]["blocked"] == 1


def test_the_trial_stops_on_its_budget_and_says_so(repo, monkeypatch):
    monkeypatch.setitem(budget._ALLOWED, "", 60)
    monkeypatch.setitem(budget._ALLOWED, "links", 7)
    changes = [{"a.md": f"[a](a.md) {n} " * 40} for n in range(40)] + [{f"{n}.txt": "x" for n in range(50)}]
    land(repo, [("step", files) for files in changes])
    result = init(repo)
    assert 0 < (count := result["history"]["changes"]) < 39
    assert f"covered {count} of the last 40 changes" in result["notes"][0]
    tried = {id: rule["tried"] for id, rule in result["history"]["rules"].items()}
    assert (tried["links.target"], tried["hygiene.large-files"]) == (2, count)


@pytest.mark.parametrize(
    ("options", "changes"),
    [("--filter=blob:none", 11), ("--filter=blob:none --sparse", 11), ("--filter=tree:0", 0), ("--depth=4", 3)],
)
def test_an_incomplete_clone_is_enough_and_nothing_is_fetched(repo, tmp_path, options, changes):
    def version(n):
        return {f"specs/{n % 4}.md": note(id=n % 4, status="draft", title=f"Version {n}")}

    land(repo, [("fix: step." if n % 2 else "fix: step", version(n)) for n in range(11)])
    repo.commit({"specs/0.md": None, "specs/zero.md": version(12)["specs/0.md"]}, "fix: move")
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = Repo(tmp_path / "clone")
    repo.git("clone", "-q", *options.split(), repo.path.as_uri(), clone.path)
    before = clone.git("count-objects", "-v")
    result = init(clone, checked=False)
    assert clone.git("count-objects", "-v") == before
    assert result["history"]["changes"] == changes and result["notes"]
    assert ("spec" in result["types"]) == ("sparse" not in options)
    lowered = [each["rule"] for each in result["lowered"]]
    assert lowered == (["conventional-commits.subject-full-stop"] if changes == 11 else [])


def test_a_rule_is_counted_though_a_report_would_fold_it_into_another(repo):
    changes = [{f"posts/p{letter}.md": note(title="T", author="A") for letter in "abcdefghijklmnop"}]
    land(repo, [("step", files) for files in [*changes, *({f"posts/{name}.md": "# Bare\n"} for name in "xyz")]])
    assert {each["rule"] for each in init(repo)["lowered"]} == {"post.parse", "post.field.title", "post.field.author"}
    repo.stage({"posts/w.md": "# Bare\n"})
    assert repo.check()["verdict"] == "pass"
