"""The settings that `install --agent` leaves: at a stop, in a worktree, in the user's home, and under `doctor`."""

import json
import sys

import pytest

from socratic_gate.frontends.agents.hosts import HOSTS
from socratic_gate.frontends.cli import main

EVERY_HOST = [word for host in HOSTS for word in ("--agent", host)]


@pytest.fixture(autouse=True)
def home(tmp_path, repo, monkeypatch):
    monkeypatch.chdir(repo.path)
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "GEMINI_CLI_TRUST_WORKSPACE"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    return type(repo)(tmp_path / "home")


@pytest.fixture
def gate(capsys):
    def gate(*words):
        assert main(list(words)) < 2
        return capsys.readouterr().out

    return gate


@pytest.fixture
def doctor(gate):
    def doctor(host):
        checks = json.loads(gate("doctor", "--format", "json"))["checks"]
        ours = [each for each in checks if each["check"] == "agents" and each["detail"].startswith(host)]
        assert all(each["remedy"] or each["status"] == "ok" for each in ours)
        return "\n".join(f"{each['status']} {each['detail']}" for each in ours)

    return doctor


def rewrite(repo, name, old, new):
    text = (repo.path / name).read_text()
    assert old in text
    repo.write({name: text.replace(old, new)})


@pytest.mark.parametrize("portable", [[], ["--portable"]])
def test_our_own_settings_do_not_refuse_a_stop_but_an_edit_to_them_does(agent, gate, portable):
    agent.repo.policy("use: [agent-guard]", {".claude/settings.json": '{"model": "x"}'})
    gate("install", *EVERY_HOST, *portable)
    assert agent.stop("claude") is None
    assert "settings.local" not in agent.repo.git("status", "--porcelain")
    rewrite(agent.repo, ".claude/settings.json", "Write|", "")
    reason = agent.stop("claude")["reason"]
    assert "protected-files] .claude/settings.json" in reason and ".gemini" not in reason


def test_claudes_calls_to_the_server_are_told_its_worktree(agent, tmp_path, monkeypatch):
    side = tmp_path / "side"
    agent.repo.git("worktree", "add", "-q", side)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(agent.repo.path))
    call = {"cwd": str(side / "src"), "tool_name": "mcp__socratic-gate__gate_check", "tool_input": {"mode": "all"}}
    changed = {"hookEventName": "PreToolUse", "updatedInput": {"mode": "all", "checkout": str(side)}}
    assert agent.send("claude", call) == {"hookSpecificOutput": changed}
    assert agent.send("claude", {**call, "cwd": str(type(agent.repo).init(tmp_path / "other").path)}) is None


def test_installing_again_keeps_a_floor(repo, gate):
    gate("install", "--agent", "codex")
    rewrite(repo, ".codex/hooks.json", "--host codex ||", "--host codex --with-policy '/our floor' ||")
    gate("install", "--agent", "codex", "--portable")
    assert (repo.path / ".codex/hooks.json").read_text().count("--with-policy '/our floor' ") == 3


def test_the_users_own_settings(repo, home, gate):
    home.write({".gemini/settings.json": '{\n  "theme": "x"\n}\n'})
    gate("install", "--agent", "gemini", "--agent", "codex", "--user")
    assert json.loads((home.path / ".gemini/settings.json").read_text()).keys() == {"theme", "hooks"}
    assert not repo.git("status", "--porcelain")
    assert main(["install", "--agent", "cursor", "--user"]) == main(["install", "--user"]) == 2
    gate("uninstall", "--agent", "gemini", "--agent", "codex", "--user")
    assert [path.read_text() for path in home.path.rglob("*.json")] == ['{\n  "theme": "x"\n}\n']


def test_doctor_finds_what_would_keep_a_hook_from_running(repo, gate, doctor):
    assert doctor("") == ""
    repo.write({".claude/settings.json": "{}"})
    assert doctor("") == "warning claude: its settings here do not run the gate"
    gate("install", *EVERY_HOST)
    for host, name, old, new, expected in [
        ("claude", ".claude/settings.json", '{\n  "hooks"', '{"disableAllHooks": true, "hooks"', "problem claude: dis"),
        ("claude", ".claude/settings.local.json", "PreToolUse", "Other", "warning claude: started in a subfolder"),
        ("claude", ".mcp.json", "--brief", "--debug", "warning claude: the MCP server runs without --brief"),
        ("claude", ".mcp.json", "{", "{,", "cannot be read"),
        ("cursor", ".cursor/hooks.json", "Delete|", "", "problem cursor: the hook's matcher leaves out Delete"),
        ("cursor", ".cursor/hooks.json", "preToolUse", "other", "problem cursor: .cursor/hooks.json does not run"),
        ("cursor", ".cursor/hooks.json", "sessionStart", "other", "warning cursor: the agent is not told the policy"),
        ("cursor", ".cursor/hooks.json", sys.executable, "/gone/python", "problem cursor: its settings run /gone"),
        ("copilot", HOSTS["copilot"].hook_file, '"hooks"', '"disableAllHooks": true, "hooks"', "problem copilot: dis"),
        ("copilot", HOSTS["copilot"].hook_file, "agentStop", "other", "warning copilot: the"),
        ("opencode", HOSTS["opencode"].hook_file, sys.executable, "no-such-gate", "which is not on the PATH"),
    ]:
        before = (repo.path / name).read_bytes()
        assert doctor(host).startswith("ok")
        rewrite(repo, name, old, new)
        assert expected in doctor(host)
        repo.write({name: before})


def test_doctor_says_what_copilots_cloud_agent_needs(repo, gate, doctor):
    gate("install", "--agent", "copilot")
    repo.commit()
    assert "name this machine's paths" in doctor("copilot") and "in its sandbox" in doctor("copilot")
    repo.write({".github/workflows/copilot-setup-steps.yml": "# pip install socratic-gate\n"})
    gate("install", "--agent", "copilot", "--portable")
    assert "paths" not in doctor("copilot") and "sandbox" not in doctor("copilot")
    gate("uninstall")
    assert [path.name for path in (repo.path / ".github").iterdir()] == ["workflows"]


def test_doctor_reads_what_the_person_has_trusted(repo, home, gate, doctor):
    gate("install", "--agent", "gemini", "--agent", "codex")
    assert "warning gemini: it does not trust" in doctor("gemini") and "subfolder" in doctor("gemini")
    gate("install", "--agent", "gemini", "--user")
    trusted = {str(repo.path.parent): "TRUST_FOLDER"}
    home.write({".gemini/trustedFolders.json": json.dumps({**trusted, str(repo.path): "DO_NOT_TRUST"})})
    assert doctor("gemini").startswith("problem gemini: it does not trust")
    home.write({".gemini/trustedFolders.json": f"// Mine.\n{json.dumps(trusted)}", ".codex/config.toml": ""})
    assert doctor("gemini").startswith("ok")
    assert doctor("codex").startswith("problem codex: it does not trust")
    config = f"[projects.'{repo.path}']\ntrust_level = 'trusted'\n"
    home.write({".codex/config.toml": config})
    assert doctor("codex") == "problem codex: it skips our hook until you have trusted it"
    config += f"[hooks.state.'{repo.path}/.codex/hooks.json:pre_tool_use:0:0']\ntrusted_hash = 'sha256:0'\n"
    home.write({".codex/config.toml": config})
    assert doctor("codex").startswith("ok")
