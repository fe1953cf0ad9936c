"""What the write gate refuses, and what it leaves for later."""

import random

from repos import POLICY, Repo


def test_a_denied_write_would_be_blocked_at_commit(agent):
    repo, chance = agent.repo, random.Random(5)
    denied = 0
    for _ in range(60):
        number = chance.randint(1, 4)
        status = chance.choice(["proposed", "proposed", "accepted", "superseded", "odd"])
        record = agent.record(
            chance.choice([number, number, 1]), status, chance.choice(["", "after: 2\n", "after: 9\n"])
        )
        path, content = chance.choice(
            [(f"docs/{number}.md", text) for text in (record, record, record + "More.\n", "---\nid: [", None)]
            + [(f"src/{number}.py", chance.choice(["TODO\n", "done\n"])), (f"migrations/{number}.sql", "drop;\n")]
        )
        file = repo.path / path
        before = file.read_bytes() if file.exists() else None
        if before is None and content is None:
            continue
        reason = agent.write(path, content)
        repo.stage({path: content})
        if reason:
            denied += 1
            assert any(each["blocking"] and f"[{each['rule']}]" in reason for each in repo.check()["findings"]), reason
            repo.stage({path: before})
    assert 15 < denied < 50


def test_the_agents_own_edit_to_the_policy_changes_nothing(agent):
    policy = (agent.repo.path / POLICY).read_text()
    for edited in (policy + "severity: {no-todo: off, no-skipping: off}\n", "rules: [", None):
        agent.repo.stage({POLICY: edited})
        assert "no-todo" in agent.write("src/a.py", "TODO")
        assert "no-skipping" in agent.shell("git push --no-verify")


def test_a_file_is_mended_step_by_step(agent):
    agent.repo.write({"docs/3.md": "---\nid: 3\nstatus: odd\n---\n", "src/b.py": "a TODO\nb TODO\n"})
    assert agent.edit("docs/3.md", "id: 3\n", "id: 3\ntitle: T\n") is None
    assert agent.edit("docs/3.md", "odd", "proposed") is None
    assert "adr.field.id" in agent.edit("docs/3.md", "3", "three")
    assert agent.edit("src/b.py", "a TODO", "a") is None
    assert "no-todo" in agent.edit("src/b.py", "a TODO", "a TODO\nc TODO")


def test_companions_and_references_wait_for_the_commit(agent):
    files = {"migrations/1.sql": "drop;\n", "docs/3.md": agent.record(3, more="after: 9\n")}
    for path, content in files.items():
        assert agent.write(path, content) is None
        agent.repo.stage({path: content})
        assert agent.repo.check()["verdict"] == "block"


def test_an_edit_that_cannot_be_rebuilt_is_refused_only_on_a_governed_file(agent):
    agent.repo.write({"docs/3.md": "---\nid: ["})
    for path in ("src/a.py", "docs/2.md", "docs/3.md"):
        assert "the old text is not in the file" in agent.edit(path, "absent", "new")
    assert "2 times" in agent.edit("src/a.py", "1", "2")
    for path in ("notes.txt", "nowhere.txt", "src/built/a.py", "migrations/1.sql", "../outside.txt"):
        assert agent.edit(path, "absent", "new") is None, path
    for path, is_refused in (("src/a.py", True), ("notes.txt", False)):
        assert bool(agent.call("codex", "apply_patch", {"command": f"*** Update File: {path}\n?"})) is is_refused


def test_what_no_policy_covers_passes(agent, tmp_path):
    bare = Repo.init(tmp_path / "other")
    for path in (tmp_path / "src/a.py", bare.path / "src/a.py", "src/built/a.py", ".git/src/a.py"):
        assert agent.write(path, "TODO") is None
    assert agent.edit(str(bare.path / "src/a.py"), "absent", "new") is None
    assert agent.shell("git commit --no-verify", cwd=bare.path) is None


def test_the_file_is_found_from_any_folder_and_through_links(agent, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(agent.repo.path / "src")
    (agent.repo.path / "alias.md").symlink_to("docs/1.md")
    assert "src/new/deep/b.py" in agent.write("../src/new/deep/b.py", "TODO", cwd="docs")
    assert "src/b.py" in agent.write("link/b.py", "TODO", cwd=tmp_path)
    assert "docs/1.md" in agent.write("alias.md", "nothing")
    assert agent.write("alias.md", None) is None
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(agent.repo.path))
    assert "no-skipping" in agent.call("claude", "Bash", {"command": "git -C repo push --no-verify"}, cwd=tmp_path)


def test_a_broken_policy_gives_way_to_the_last_that_loads(agent):
    agent.repo.commit({POLICY: "rules: ["})
    assert "no-todo" in agent.write("src/a.py", "TODO")
    assert agent.write("src/a.py", "done") is None
    assert agent.write(POLICY, "rules: {}") is None


def test_a_policy_that_never_loaded_can_be_mended(agent, tmp_path):
    good = (agent.repo.path / POLICY).read_text()
    agent.repo = Repo.init(tmp_path / "young")
    agent.repo.commit({POLICY: "rules: ["})
    assert f"the policy does not load: {POLICY}:" in agent.write("src/a.py", "done")
    assert agent.shell(f"cat {POLICY}") is None
    assert agent.write(POLICY, good) is None
    assert list(agent.stop("claude", stop_hook_active=True)) == ["systemMessage"]
    agent.repo.write({POLICY: good})
    assert agent.write("src/a.py", "done") is None


def test_the_guard_pack_stops_the_usual_ways_round_the_hooks(agent):
    agent.repo.policy("use: [agent-guard]\n")
    for line in ("git commit --no-verify", "git commit -n", "git -c core.hooksPath=x commit", "sh -c 'git commit -n'"):
        assert "agent-guard" in agent.shell(line), line
    assert agent.shell('git commit -m "about --no-verify"') is None


def test_a_denial_is_bounded(agent):
    rows = [f"*** Add File: src/{number}.py\n+TODO {'x' * 3000}" for number in range(80)]
    reason = agent.call("codex", "apply_patch", {"command": "\n".join(["*** Begin Patch", *rows, "*** End Patch"])})
    assert len(reason) < 6500
    assert "more, which are shown once" in reason


def test_a_taken_id_is_refused_and_an_old_clash_can_be_mended(agent):
    assert "block[adr.unique] docs/3.md" in agent.write("docs/3.md", agent.record(2))
    agent.repo.write({"docs/3.md": agent.record(3), "docs/4.md": agent.record(2)})
    assert "docs/3.md has the same id" in agent.write("docs/5.md", agent.record(3))
    assert "adr.unique" in agent.edit("docs/4.md", "id: 2", "id: 3")
    assert agent.edit("docs/4.md", "Body", "Text") is None
    assert agent.edit("docs/4.md", "id: 2", "id: 4") is None
    agent.repo.write({"docs/2.md": None, "docs/4.md": None})
    assert agent.write("docs/two.md", agent.record(2)) is None


def test_a_path_in_another_letter_case_is_the_same_file_where_git_says_so(agent):
    agent.repo.git("config", "core.ignoreCase", "true")
    assert "src/new.py" in agent.write("SRC/new.py", "TODO")
    assert "docs/1.md" in agent.write("Docs/1.MD", agent.record(1, "accepted") + "More.\n")
