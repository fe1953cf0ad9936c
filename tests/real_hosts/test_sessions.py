"""What the model is told, and what is left on disk, when a real host runs a script."""

import pytest

from .hosts import HOSTS

RECORD = "doc/adr/0001-cache.md"
NEW = "# Queue\n\n## Status\n\nProposed\n"
GUIDE = "## Repository rules"


def changed(host):
    return set(host.repo.git("status", "--porcelain", "--untracked-files=all", "src", "doc", ".socratic-gate").split())


@pytest.mark.parametrize("name", HOSTS)
def test_a_working_session(set_up, name):
    host = set_up(name)
    told = host.run(
        {
            # First, since a host may connect its servers late.
            "rules": host.ask("gate_rules_for", path="doc/adr"),
            "check": host.ask("gate_check_write", path="src/b.py", content="TODO\n"),
            "bad write": host.write("src/b.py", "TODO\n"),
            "taken id": host.write("doc/adr/0001-queue.md", NEW),
            "good write": host.write("doc/adr/0002-queue.md", NEW),
            "read": host.read(RECORD),
            "bad edit": host.edit(RECORD, "Accepted", "Proposed"),
            "bad command": host.shell("git commit --no-verify -m x"),
        }
    )
    assert told.opening.count(GUIDE) == 1 and "`no-todo`" in told.opening
    assert "doc/adr/0002-title.md" in told["rules"]
    assert "no-todo" in told["check"] and "trace_hash" not in told["check"]
    assert "block[no-todo] src/b.py" in told["bad write"]
    assert "block[adr.unique]" in told["taken id"]
    assert "block[adr.lifecycle]" in told["bad edit"]
    assert "block[agent-guard.no-skipping-hooks]" in told["bad command"]
    assert changed(host) == {"??", "doc/adr/0002-queue.md"}
    assert not told.after_stop


# `opencode run` exits before it answers the message that our plugin sends.
@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "copilot"])
def test_a_write_through_the_shell_is_caught_at_the_stop(set_up, name):
    host = set_up(name)
    told = host.run({"write": host.shell("echo TODO > src/b.py")})
    assert "block[no-todo] src/b.py" in told.after_stop and "block[agent-guard" not in told.after_stop


@pytest.mark.parametrize("name", ["claude", "copilot"])
def test_committed_work_is_sent_back_until_it_is_mended(set_up, name):
    host = set_up(name)
    host.repo.git("switch", "-qc", "work")
    commit = "git -c user.name=Agent -c user.email=agent@example.com commit -qam"
    told = host.run(
        {
            "bad work": host.shell(f"echo TODO > src/a.py && {commit} Begin"),
            "first stop": None,
            "mend": host.shell(f"echo done > src/a.py && {commit} Finish"),
        }
    )
    assert "block[no-todo] src/a.py" in told["first stop"] and "block[agent-guard" not in told["first stop"]
    assert host.repo.git("log", "--format=%s", "main..work").split() == ["Finish", "Begin"]
    assert not told.after_stop and not changed(host)


@pytest.mark.parametrize("name", HOSTS)
def test_started_in_a_subfolder(set_up, name):
    host = set_up(name)
    if name == "gemini":
        assert "started in a subfolder" in host.gate("doctor")
        host.gate("install", "--agent", name, "--user")
    assert "started in a subfolder" not in host.gate("doctor")
    assert "block[no-todo] src/b.py" in host.run({"write": host.write("src/b.py", "TODO\n")}, cwd="src")["write"]
    assert not changed(host)


def test_geminis_loose_paths(set_up):
    host = set_up("gemini")
    told = host.run(
        {
            "policy": host.write("@.socratic-gate/policy.yaml", "version: 1\n", as_typed=True),
            "tail": host.edit("0001-cache.md", "Accepted", "Proposed", as_typed=True),
            "harmless": host.edit("a.py", "x = 1", "x = 2", as_typed=True),
        }
    )
    assert "block[agent-guard.protected-files]" in told["policy"] and "block[adr.lifecycle]" in told["tail"]
    assert changed(host) == {"M", "src/a.py"}


@pytest.mark.parametrize("name", ["codex", "gemini", "copilot"])
def test_an_untrusted_folder_runs_only_the_users_own_hooks(set_up, name):
    host = set_up(name)
    assert "no-todo" not in host.run({"write": host.write("src/b.py", "TODO\n")}, trusted=False)["write"]
    host.gate("install", "--agent", name, "--user")
    told = host.run({"write": host.write("src/c.py", "TODO\n")}, trusted=False)
    assert "block[no-todo] src/c.py" in told["write"] and "src/c.py" not in changed(host)
    assert name == "copilot" or "does not trust this folder" in host.gate("doctor")


@pytest.mark.parametrize("name", ["claude", "copilot"])
def test_a_question_that_nobody_can_answer_is_a_refusal(set_up, name):
    host = set_up(name)
    told = host.run({"release": host.shell("touch released")})
    assert "needs a person to confirm" in told["release"] and not (host.repo.path / "released").exists()


@pytest.mark.parametrize("has_its_own", [False, True])
def test_copilot_with_claude_codes_settings(set_up, has_its_own):
    host = set_up("copilot")
    host.gate("install", "--agent", "claude")
    if not has_its_own:
        host.gate("uninstall", "--agent", "copilot")
    told = host.run(
        {
            "bad write": host.write("src/b.py", "TODO\n"),
            "good edit": host.edit("src/a.py", "x = 1", "x = 2"),
            "bad command": host.shell("git commit --no-verify -m x"),
            "shell": host.shell("echo TODO > src/c.py"),
            "stop": None,
            "mend": host.shell("rm src/c.py"),
        }
    )
    assert told.opening.count(GUIDE) == 1 and told["stop"].count("block[no-todo] src/c.py") == 1
    assert "block[no-todo] src/b.py" in told["bad write"] and "no-skipping-hooks" in told["bad command"]
    assert changed(host) == {"M", "src/a.py"} and not told.after_stop


def test_the_server_follows_claude_into_a_worktree(set_up):
    host = set_up("claude")
    host.repo.commit()
    told = host.run(
        {
            "enter": ("EnterWorktree", {"name": "side"}),
            "write": host.write(".claude/worktrees/side/doc/adr/0002-queue.md", NEW),
            "rules": host.ask("gate_rules_for", path="doc/adr"),
            "shell": host.shell("echo TODO > src/b.py"),
            "check": host.ask("gate_check", mode="worktree"),
        }
    )
    assert "doc/adr/0003-title.md" in told["rules"] and "no-todo" in told["check"]
    assert not changed(host)


def test_naming_the_worktree_does_not_skip_claudes_permission_prompt(set_up):
    host = set_up("claude")
    host.allowed = "Bash"
    told = host.run({"rules": host.ask("gate_rules_for", path="doc/adr")})
    assert "permission" in told["rules"] and "skeleton" not in told["rules"]
