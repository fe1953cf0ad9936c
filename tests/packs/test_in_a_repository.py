"""What a pack's own tests cannot show: real hooks, several commits, and a remote."""

from repos import Repo

FIRST = "# 1. Use a queue\n\n## Status\n\n{}\n\n## Context\n\nLoad.\n"


def test_deleting_a_successor_breaks_the_record_that_names_it(repo):
    second = "# 2. Use a log\n\n## Status\n\nProposed\n\nSupersedes [1. Use a queue](0001-queue.md)\n"
    first = FIRST.format("Superseded by [2. Use a log](0002-log.md)")
    repo.policy("use: [adr]", {"doc/adr/0001-queue.md": first, "doc/adr/0002-log.md": second})
    assert repo.report("--all")["findings"] == []
    repo.stage({"doc/adr/0002-log.md": None})
    assert repo.outcomes()["adr.field.superseded_by", "doc/adr/0001-queue.md"] == "fail"


def test_a_record_keeps_its_number_when_it_is_retitled(repo):
    repo.policy("use: [adr]", {"doc/adr/0001-queue.md": FIRST.format("Accepted")})
    repo.git("mv", "doc/adr/0001-queue.md", "doc/adr/0001-use-a-queue.md")
    assert repo.outcomes() == {}
    repo.stage({"doc/adr/0001-cache.md": "# 1. Use a cache\n\n## Status\n\nProposed\n"})
    assert {rule for rule, _ in repo.outcomes()} >= {"adr.unique"}


def test_a_migration_can_be_corrected_until_it_reaches_the_target(repo):
    repo.policy("use: [migrations]")
    repo.git("switch", "-qc", "work")
    repo.commit({"migrations/001.sql": "one\n"})
    repo.stage({"migrations/001.sql": "two\n"})
    assert repo.outcomes() == {}
    repo.git("branch", "-f", "main", "work")
    assert repo.outcomes() == {("migrations.unchanged", "migrations/001.sql"): "fail"}


def test_the_hooks_block_a_bad_message_and_a_force_push(repo, tmp_path):
    repo.policy("use: [conventional-commits, branches]")
    repo.git("remote", "add", "origin", Repo.init(tmp_path / "remote", "--bare").path)
    repo.commit(message="fix: one")
    repo.git("push", "-q", "origin", "main")
    repo.install()
    blocked = repo.try_commit({"a": "a"}, "Fixed it")
    assert blocked.returncode and "conventional-commits.type-empty" in blocked.output
    assert repo.try_commit(message="fix: two", options=["--amend"]).returncode == 0
    pushed = repo.run("git", "push", "--force", "origin", "main")
    assert pushed.returncode and "branches.no-force-push" in pushed.output


def test_a_new_dependency_is_named_once_at_its_place_and_a_trailer_confirms_it(repo):
    repo.policy("use: [dependencies]", {"package.json": "{}"})
    repo.install()
    manifest = {"package.json": '{\n"devDependencies": {"ms": "2"},\n"peerDependencies": {"ms": "2"}\n}'}
    blocked = repo.try_commit(manifest, "Parse durations")
    assert blocked.returncode and blocked.output.count("ms is a new dependency") == 1
    assert "package.json:2:" in blocked.output
    assert repo.try_commit(manifest, "Parse durations\n\nGate-Waive: dependencies.new it is small").returncode == 0


def test_conflict_markers_are_advice_only_while_all_are_in_a_block_of_code(repo):
    repo.policy("use: [hygiene]")
    conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> work\n"
    repo.stage(
        {"a.md": f"```\n{conflict}```\n", "b.md": f"```\n{conflict}```\n{conflict}", "c.py": f"```\n{conflict}```"}
    )
    blocking = {each["path"]: each["blocking"] for each in repo.check()["findings"]}
    assert blocking == {"a.md": False, "b.md": True, "c.py": True}


def test_what_the_target_releases_meanwhile_takes_no_entry(repo):
    log = "# Log\n\n## Unreleased\n\n{}- One.\n- Two.\n- Three.\n"
    repo.policy("use: [changelog]", {"CHANGELOG.md": log.format("")})
    repo.git("switch", "-qc", "work")
    repo.commit({"app.py": "a\n", "CHANGELOG.md": log.format("") + "- Retry.\n"})
    assert repo.outcomes(range="main..work") == {}
    repo.git("switch", "-q", "main")
    repo.commit({"CHANGELOG.md": log.format("## 1.0.0 - 2024-01-05\n\n")})
    assert repo.outcomes(range="main..work") == {("changelog.updated", "CHANGELOG.md"): "fail"}
