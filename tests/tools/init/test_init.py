"""`init` on repositories of several kinds."""

import os
import select
import subprocess
import sys

import pytest
import yaml
from drafts import adopt, blocked_by, init, note
from repos import POLICY, Repo, shared_data


def test_peps_are_understood_unaided(tmp_path):
    repo = Repo(tmp_path)
    repo.git("clone", "-q", "--branch", "main", shared_data("peps.bundle"), ".")
    repo.git("remote", "remove", "origin")
    pep = init(repo)["types"]["pep"]
    assert pep["id"] == "PEP"
    assert {"Draft", "Accepted", "Final", "Rejected", "Superseded"} < set(pep["fields"]["Status"]["one_of"])
    assert {name for name, field in pep["fields"].items() if "refers_to" in field} == {
        *("Requires", "Replaces", "Superseded-By")
    }
    repo.commit()
    text = (repo.path / "peps/pep-0484.rst").read_text(encoding="utf-8")
    assert blocked_by(repo, {"peps/pep-0484.rst": text.replace("Status: Final", "Status: Draft")}) == {"pep.lifecycle"}
    new = text.replace("PEP: 484", "PEP: 9999").replace("Status: Final", "Status: Draft")
    assert blocked_by(repo, {"peps/pep-9999.rst": new}) == set()
    assert blocked_by(repo, {"peps/pep-9999.rst": new.replace("PEP: 9999", "PEP: 484")}) >= {"pep.unique"}
    assert blocked_by(repo, {"peps/pep-9999.rst": new.replace(": Draft", ": Darft")}) >= {"pep.field.Status"}
    assert blocked_by(repo, {"peps/pep-9999.rst": new.replace("Title:", "Name:")}) == {"pep.field.Title"}


def test_proposals_with_no_history(repo):
    states = ["accepted"] * 8 + ["proposed", "acepted"]
    files = {
        f"docs/rfc/{n:04}-choice.md": note(id=n, title=f"Choice {n}", status=state, date=f"2025-03-{n:02}")
        for n, state in enumerate(states, 1)
    }
    files["docs/rfc/0011-old.md"] = note(id=11, title="Old", status="superseded", date="2025-01-01", superseded_by=2)
    repo.commit({**files, "docs/rfc/README.md": "# Decisions\n", "docs/rfc/template.md": note(id="N", status="x")})
    result = init(repo)
    assert result["stragglers"] == ["docs/rfc/0010-choice.md"]
    assert result["types"]["rfc"]["fields"]["status"]["one_of"] == ["proposed", "accepted", "rejected", "superseded"]
    repo.commit()

    def new(**fields):
        usual = {"id": 12, "title": "New", "status": "proposed", "date": "2026-01-01"}
        return blocked_by(repo, {"docs/rfc/0012-new.md": note(**{**usual, **fields})})

    assert new() == set()
    assert new(id=3) == {"rfc.unique"}
    assert new(date="soon") == {"rfc.field.date"}
    assert new(superseded_by=99) == {"rfc.field.superseded_by"}
    first = "docs/rfc/0001-choice.md"
    assert blocked_by(repo, {first: files[first].replace("accepted", "proposed")}) == {"rfc.lifecycle"}
    assert blocked_by(repo, {first: files[first].replace("accepted", "superseded")}) == set()


def test_several_kinds_in_one_repository(repo):
    files = {}
    for n in range(1, 25):
        files[f"content/posts/{2020 + n % 3}/post-{n}/index.md"] = note(
            title=f"Post {n}",
            date=f"March {n}, 2024",
            draft=str(n > 20).lower(),
            tags=f"[t{n % 3}, web]",
            category=("news", "guides")[n % 2],
            weight=n % 5 + 1,
        )
        needs = {"needs": f"[RFC-{n - 1:03}]"} if n % 4 == 0 else {}
        files[f"rfcs/rfc-{n:03}.md"] = note(key=f"RFC-{n:03}", stage=("Draft", "Final")[n % 2], **needs)
        files[f"incidents/{n}.yaml"] = f"id: {n}\nstate: {('open', 'resolved')[n % 2]}\ncause: RFC-{n:03}\n"
        files[f"locales/{n}.json"] = '{"hello": "x", "bye": "y"}'
    repo.commit(files)
    types = init(repo)["types"]
    assert types.keys() == {"post", "rfc", "incident"}
    assert types["post"]["paths"] == ["content/posts/**/index.md"]
    assert types["post"]["fields"] == {
        "title": {"required": True},
        "date": {"required": True, "type": "date", "date_format": "%B %d, %Y"},
        "draft": {"required": True, "type": "boolean"},
        "tags": {"required": True, "list": True},
        "category": {"required": True, "one_of": ["guides", "news"]},
        "weight": {"required": True, "type": "integer"},
    }
    assert (types["rfc"]["id"], types["rfc"]["lifecycle"]["field"]) == ("key", "stage")
    assert types["rfc"]["lifecycle"]["moves"]["Final"] == ["Superseded"]
    assert types["rfc"]["fields"]["needs"]["refers_to"] == types["incident"]["fields"]["cause"]["refers_to"] == "rfc"


def test_history_teaches_unknown_words_and_usual_returns(repo):
    def all_at(folder, state, numbers=range(3)):
        return {f"{folder}/{n}.md": note(title=f"T{n}", status=state) for n in numbers}

    repo.commit(all_at("ideas", "seed", range(5)) | all_at("pages", "published"))
    repo.commit(all_at("ideas", "sprout") | all_at("pages", "draft"))
    repo.commit(all_at("ideas", "tree") | all_at("pages", "published"))
    types = init(repo)["types"]
    assert types["idea"]["lifecycle"]["moves"] == {"seed": ["sprout"], "sprout": ["tree"], "tree": []}
    assert "draft" in types["page"]["lifecycle"]["moves"]["published"]


def test_a_status_in_the_prose_with_a_remark(repo):
    states = ["Accepted", "Accepted", "Superseded by [4](0004-x.md)", "Proposed"]
    repo.commit(
        {f"doc/adr/{n:04}-x.md": f"# {n}. X\n\n## Status\n\n{state}\n\n## Context\n" for n, state in enumerate(states)}
    )
    result = init(repo)
    assert set(result["stragglers"]) <= {"doc/adr/0002-x.md"}
    assert "adr" in result["uses"]


def test_packs_follow_habits(repo):
    files = {"Cargo.toml": "", "Cargo.lock": "", "db/sql/V1__start.sql": "", "video.bin": b"\0" * 1_100_000}
    for n, type in enumerate(["feat", "fix", "deps", "deps", "fix", "docs"]):
        message = f"{type}: step {n}\n\nSigned-off-by: Test <test@example.com>"
        repo.commit({**files, "main.rs": str(n), "CHANGELOG.md": "x\n" * (n + 1)}, message)
    uses = init(repo)["uses"]
    assert uses.keys() >= {"hygiene", "conventional-commits", "dco", "migrations", "lockfiles", "changelog"}
    assert uses["hygiene"] == {"exclude": ["video.bin"]}
    assert "deps" in uses["conventional-commits"]["types"]
    assert uses["migrations"]["paths"][0] == "db/sql/**"


@pytest.mark.parametrize(
    ("path", "is_offered"), [("AGENTS.md", True), (".cursor/rules/a.mdc", True), ("vendor/a/CLAUDE.md", False)]
)
def test_an_agents_files_bring_the_packs_for_agents(repo, path, is_offered):
    repo.commit({path: "Be brief.\n"})
    init(repo)
    used = yaml.safe_load((repo.path / POLICY).read_text(encoding="utf-8"))["use"]
    assert ("ratchet" in used, "agent-guard" in used) == (is_offered, is_offered)


def test_a_bot_that_does_not_keep_a_habit_is_exempted(repo):
    for n in range(4):
        repo.commit({"a.txt": str(n)}, f"fix: step {n}\n\nSigned-off-by: Test <test@example.com>")
        for bot, subject in (("bumper[bot]", "Bump a"), ("tidier[bot]", "chore: tidy")):
            repo.git("commit", "-q", "--allow-empty", "-m", subject, "--author", f"{bot} <bot@example.com>")
    uses = init(repo)["uses"]
    assert uses["conventional-commits"] == {"bots": ["bumper[bot]"]}
    assert uses["dco"] == {"bots": ["bumper[bot]", "tidier[bot]"]}


def test_odd_names_and_values_survive(repo):
    odd = {'"a: b"': "'#x'", "no": "null", "größe": "{a: 1}"}
    files = {f"my [notes]/{n}.md": note(status=("'x: \"y\"'", "'on'")[n % 2], **odd) for n in range(8)}
    repo.commit({**files, "my [notes]/broken.md": "---\nstatus: [\n"})
    result = init(repo)
    assert set(result["types"]["my-note"]["fields"]["status"]["one_of"]) == {'x: "y"', "on"}
    assert result["stragglers"] == ["my [notes]/broken.md"]


def test_from_an_empty_repository_to_a_blocked_commit(repo):
    done = repo.gate("init", "--yes")
    assert done.returncode == 0 and "socratic-gate install" in done.stdout
    assert (repo.path / POLICY).read_text().startswith("# yaml-language-server: $schema=policy.schema\n")
    repo.install()
    refused = repo.try_commit({"a.txt": "<" * 7 + " HEAD\n"})
    assert refused.returncode == 1 and "hygiene.conflict-markers" in refused.output
    assert repo.try_commit({"a.txt": "settled\n"}).returncode == 0


def test_it_names_each_file_that_it_writes_and_shows_progress_in_a_pipe(repo):
    repo.commit({"a.md": "One.\n"})
    repo.commit({"a.md": "Two.\n"})
    done = repo.gate("init", "--yes")
    named = [line.split()[1].rstrip(",") for line in done.stdout.splitlines() if line.startswith("wrote ")]
    assert sorted(named) == repo.git("ls-files", "--others").split() and not (repo.path / ".git/socratic-gate").exists()
    assert "Trying the draft on history: 1 of 1" in done.stderr


def test_old_faults_are_excused_and_the_next_is_blocked(repo):
    script = '      - run: echo "${{ github.event.issue.title }}"\n'
    workflow = "on: issues\npermissions: {}\njobs:\n  a:\n    steps:\n" + script
    old = {".github/workflows/old.yml": workflow, "guide.txt": "<" * 7 + " HEAD\n"}
    result = adopt(repo, old)
    assert result["lowered"] == [] and result["stragglers"] == list(old)
    assert blocked_by(repo, {path: "# A remark.\n" + text for path, text in old.items()}) == set()
    assert blocked_by(repo, {"guide.txt": old["guide.txt"] * 2}) == {"hygiene.conflict-markers"}
    for path, text in ((".github/workflows/new.yml", workflow), (".github/workflows/old.yml", workflow + script)):
        assert blocked_by(repo, {path: text}) == {"github-actions.injection"}


@pytest.mark.parametrize("path", [POLICY, "policies/gate.yaml"])
def test_it_never_overwrites_or_hides_a_policy(repo, path):
    repo.commit({path: "version: 1\nuse: [dco]\n"})
    done = repo.gate("init", "--yes")
    assert done.returncode == 2 and path in done.stderr
    assert repo.git("status", "--porcelain") == ""


def test_at_a_terminal_it_asks_five_questions_at_most(repo):
    pty = pytest.importorskip("pty")
    repo.commit({f"kind{k}/{n}.md": note(status="draft", **{f"f{k}": n}) for k in range(7) for n in range(2)})
    ours, theirs = pty.openpty()
    command = [sys.executable, "-P", "-m", "socratic_gate", "init"]
    with subprocess.Popen(command, cwd=repo.path, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.write(ours, b"perhaps\n2\n\n1\nn\ny\n\4\4")
        assert process.wait(60) == 0
    shown = ""
    while select.select([ours], [], [], 0.2)[0]:
        shown += os.read(ours, 65536).decode()
    os.close(ours), os.close(theirs)
    assert "5/5 Must a new kind4 start as draft?" in shown and shown.count("Must a new") == 5
    kinds = yaml.safe_load((repo.path / POLICY).read_text())["documents"].values()
    assert ["start" in kind["lifecycle"] for kind in kinds] == [False, False, True, False, True, False, False]
