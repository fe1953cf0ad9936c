"""What each release stored still works. scripts/keep_release.py made the files in releases/, and shows the scene."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from repos import ROOT, Repo

from socratic_gate import __version__
from socratic_gate.frontends.agents.hosts import SETTINGS_FILES
from socratic_gate.frontends.agents.settings import is_only_installed

RELEASES = Path(__file__).with_name("releases")
THEN = "2026-06-01T13:00:00+00:00"
NOTES = "--ref=socratic-gate"
# The commits that have receipts.
PASSED, BLOCKED = "main~2", "main~1"


def filled(text):
    for name, path in {"@PYTHON@": sys.executable, "@PROGRAM@": str(ROOT / "socratic_gate/__main__.py")}.items():
        text = text.replace(f"={name}", f"={shlex.quote(path)}").replace(f"{name} ", f"{shlex.quote(path)} ")
        text = text.replace(name, path)
    return text


VERSIONS = sorted(path.name for path in RELEASES.iterdir() if path.is_dir())
# Release 0.1 had no shared packs, no floors and no settings for a user.
since_0_2 = pytest.mark.parametrize("release", VERSIONS[1:])


@pytest.fixture(params=VERSIONS)
def release(request):
    return request.param


@pytest.fixture
def clone(release, tmp_path):
    """The repository as the release left it. Its origin is a bare one beside it."""
    folder = RELEASES / release
    clone, server = (
        Repo.init(tmp_path / "clone", "--template="),
        Repo.init(tmp_path / "server", "--bare", "--template="),
    )
    clone.git("fast-import", "--quiet", stdin=(folder / "history.txt").read_text())
    clone.git("reset", "-q", "--hard")
    clone.git("remote", "add", "origin", server.path)
    clone.git("push", "-q", "origin", "main")
    for kept in filter(Path.is_file, folder.glob("*/**/*")):
        path = tmp_path / kept.relative_to(folder).as_posix().replace("/dot-", "/.")
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".link":
            path.with_suffix("").symlink_to(kept.read_text().strip())
        else:
            path.write_text(filled(kept.read_text()).replace("@TOP@", str(tmp_path.resolve())))
            path.chmod(0o755 if path.parent.name == "hooks" else 0o644)
    return clone


def outcomes(report):
    return {(finding["rule"], finding["path"]): finding["outcome"] for finding in report["findings"]}


def json_of(done):
    assert done.returncode in (0, 1), done.output
    return json.loads(done.stdout)


def test_the_policy_its_packs_and_its_waivers(clone):
    clone.write(
        {"message": "wrong: add files\n", "big.txt": "x" * 5001, "docs/adr/0001-cache.md": "---\nstatus: draft\n---\n"}
    )
    clone.stage({"drafts/b": "", "samples/b.log": "", "b.log": ""})
    found = outcomes(clone.report("--now", THEN, "--message-file", "message"))
    assert found.items() >= {
        (("hygiene.large-files", "big.txt"), "fail"),
        (("adr.lifecycle", "docs/adr/0001-cache.md"), "fail"),
        (("no-logs", "b.log"), "fail"),
        (("no-logs", "samples/b.log"), "waived"),
    }
    by_rule = {rule: outcome for (rule, _), outcome in found.items()}
    assert (by_rule["no-drafts"], by_rule["conventional-commits.type-enum"]) == ("waived", "fail")


def test_a_waiver_is_added_to_those_that_are_there(clone):
    waivers = clone.path / ".socratic-gate/waivers.yaml"
    before = waivers.read_text()
    done = clone.gate("waive", "no-logs", "--path", "b.log", "--reason", "More", "--expires", "2099-12-31")
    assert done.returncode == 0 and waivers.read_text().startswith(before)
    clone.stage({"samples/b.log": "", "b.log": ""})
    found = outcomes(clone.report())
    assert found["no-logs", "b.log"] == found["no-logs", "samples/b.log"] == "waived"


def test_trusted_programs_run_until_they_are_edited(clone):
    def untrusted(*where):
        programs = json_of(clone.gate("trust", "--list", "--format", "json", *where))["programs"]
        assert len(programs) == 5
        return [program["what"] for program in programs if not program["trusted"]]

    assert untrusted() == untrusted("hosted-judge") == []
    clone.stage({"deploy/api.txt": "replicas: 4\n"})
    (clone.path / ".git/message").write_text("feat: scale\n")
    report = clone.report("--message-file", ".git/message")
    assert [finding["rule"] for finding in report["findings"]] == ["deploy-is-explained"]
    assert "the message is vague" in json.dumps(report)
    clone.write({"tools/lib/words.sh": "forbidden=nothing\n"})
    assert untrusted() == ["the command lint"]


def test_dismissed_advice_is_hidden_for_its_day(clone):
    clone.git("cherry-pick", "--no-commit", "advised")

    def advice(now):
        return {rule for (rule, _), outcome in outcomes(clone.report("--now", now)).items() if outcome == "fail"}

    assert advice(THEN) == set()
    assert advice("2026-06-03") == {"no-todo", "source-has-tests", "note.field.status"}


@since_0_2
def test_advice_that_was_given_can_still_be_dismissed(clone):
    clone.write({".git/socratic-gate/dismissed.json": None})
    given, *_ = json.loads((clone.path / ".git/socratic-gate/advised.json").read_text())["records"]
    assert clone.gate("dismiss", given).returncode == 0
    assert clone.gate("dismiss", given[::-1]).returncode == 2


def test_an_inference_step_is_read_and_can_be_built_on(clone):
    assert not [rule for rule, _ in outcomes(clone.report("--all")) if rule.startswith("inference")]
    step = "--id next --premise cache --conclusion docs/load.md --operator deductive --confidence 0.5 --justification x"
    assert clone.gate("record", *step.split()).stdout.endswith("wrote inferences/next.yaml\n")
    clone.stage({"inferences/next.yaml": None, "docs/load.md": "The load is flat.\n"})
    (finding,) = [each for each in clone.report()["findings"] if each["outcome"] == "fail"]
    assert finding["rule"] == "inference.changed-premise" and "0001-cache.md" in finding["causes"][0]["text"]


def test_receipts_verify_with_nothing_run(clone, release):
    clone.write({"state/live.json": None, ".git/socratic-gate/trust.json": None})
    result = json_of(clone.gate("verify", "--format", "json"))
    rows = {row["verdict"]: row for row in result["receipts"]}
    assert result["verified"] and [row["program"] for row in result["receipts"]] == [release, release]
    for verdict, commit in {"pass": PASSED, "block": BLOCKED}.items():
        assert rows[verdict]["evidence"] == json.loads(clone.git("notes", NOTES, "show", commit))["evidence"]
    assert {waiver["rule"] for waiver in rows["pass"]["waivers"]} == {"no-drafts", "no-logs"}
    assert (f"made by socratic-gate {release}" in clone.gate("verify").stdout) == (release != __version__)


def test_receipts_verify_after_a_pack_changes_unless_the_verdict_does(clone, release, tmp_path):
    later = tmp_path / "later/socratic_gate"
    shutil.copytree(ROOT / "socratic_gate", later)
    (later / "version.py").write_text('__version__ = "99.0.0"\n')
    pack = (later / "packs/hygiene.yaml").read_text()

    def verify(glob, *options):
        rule = f"\nrules:\n  added-later:\n    each: file\n    forbid: glob(file.path, '{glob}')\n"
        (later / "packs/hygiene.yaml").write_text(pack.replace("\nrules:\n", rule))
        return clone.gate("verify", PASSED, *options, env={"PYTHONPATH": str(later.parent)})

    (row,) = json_of(verify("*.bak", "--format", "json"))["receipts"]
    assert (row["verified"], row["program"]) == (True, release) and {"policy", "steps"} <= set(row["unconfirmed"])
    assert row["policy"]["hash"] not in clone.git("notes", NOTES, "show", PASSED)
    done = verify("*.bak")
    assert done.returncode == 0 and f"made by socratic-gate {release}\n  not confirmed: its policy hash" in done.stdout
    done = verify("deploy/*")
    assert done.returncode == 1 and f"with its verdict\n  made by socratic-gate {release}" in done.stdout


def test_commits_and_pushes_go_through_the_hooks(clone):
    clone.git("switch", "-qc", "work")
    assert "no-logs" in clone.try_commit({"b.log": ""}, "feat: add a log").output
    assert "[conventional-commits.type-enum]" in clone.try_commit({"b.log": None, "b": ""}, "wrong: add b").output
    assert clone.git("rev-list", "main..work") == ""
    done = clone.try_commit({}, "feat: add b")
    assert done.returncode == 0 and done.output.count("the earlier hook ran") == 1
    clone.git("push", "-q", "origin", "work")

    clone.commit({"b.log": ""}, "feat: add a log")
    done = clone.run("git", "push", "origin", "work")
    assert done.returncode != 0 and "no-logs" in done.output and "remote:" not in done.output
    done = clone.run("git", "push", "--no-verify", "origin", "work")
    assert done.returncode != 0 and re.search("remote: .*no-logs", done.output)


def test_the_hooks_are_known_as_ours(clone):
    for repo in (clone, Repo(clone.path.with_name("server"))):
        hooks = repo.path / repo.git("rev-parse", "--git-path", "hooks")
        checks = json_of(repo.gate("doctor", "--format", "json"))["checks"]
        assert {check["status"] for check in checks if check["check"] == "hooks"} == {"ok"}
        kept = {path: path.read_text() for path in hooks.glob("*.before-*")}
        repo.install()
        assert {path: path.read_text() for path in hooks.glob("*.before-*")} == kept


def test_uninstall_leaves_what_was_there_first(clone):
    assert clone.gate("uninstall").returncode == 0
    assert {path.name: path.read_text() for path in clone.path.glob(".git/hooks*/*")} == {
        "pre-commit": "#!/bin/sh\necho the earlier hook ran\n"
    }
    assert clone.git("ls-files", "--others", "--exclude-standard") == ".claude/settings.json"
    assert json.loads((clone.path / ".claude/settings.json").read_text()) == {"model": "ours"}


@since_0_2
def test_a_shared_pack_is_enforced_and_its_lock_leads_to_the_next_version(clone, release, tmp_path):
    clone.stage({".env": ""})
    assert outcomes(clone.report())["baseline.no-secrets", ".env"] == "fail"
    clone.stage({".env": None})

    packs = Repo.init(tmp_path / "packs")
    packs.git("fast-import", "--quiet", stdin=(RELEASES / release / "packs-history.txt").read_text())
    packs.git("reset", "-q", "--hard")
    assert clone.gate("pack", "update", "--check").returncode == 0
    packs.commit({"baseline/more.yaml": "rules: {no-tmp: {forbid: 'changed(\"tmp/**\")'}}\n"}, "Refuse tmp")
    packs.git("tag", "v1.1.0")
    assert clone.gate("pack", "update").stdout.endswith("updated baseline to v1.1.0\n")


@since_0_2
def test_hooks_hold_their_floor_and_keep_it_when_installed_again(clone, tmp_path):
    local, server = Repo(tmp_path / "floored-clone"), Repo(tmp_path / "floored-server")
    local.git("init", "-q", "--template=", "-b", "main")
    server.git("init", "-q", "--template=", "-b", "main", "--bare")
    clone.commit({"a.pem": ""}, "feat: add a key")
    for _ in ("as stored", "installed again"):
        done = local.try_commit({"a.pem": ""}, "Add a key")
        assert done.returncode != 0 and "floor.no-keys" in done.output
        done = clone.run("git", "push", "--no-verify", server.path, "main")
        assert done.returncode != 0 and re.search("remote: .*floor.no-keys", done.output)
        local.install()
        server.install()


@since_0_2
def test_a_users_own_agent_settings_are_known_as_ours(clone, tmp_path):
    home = tmp_path / "home"
    env = {"HOME": str(home), "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": "", "GEMINI_CLI_HOME": ""}
    hosts = ("--user", "--agent", "claude", "--agent", "codex", "--agent", "gemini")
    assert len(list(home.glob(".*/*.json"))) == 3
    assert clone.gate("uninstall", *hosts, env=env).returncode == 0
    assert list(home.glob(".*/*.json")) == []


def test_a_stop_does_not_blame_the_agent_for_the_settings(clone):
    for name in sorted(SETTINGS_FILES - {".opencode/plugins/socratic-gate.js"}):
        if (file := clone.path / name).exists():
            before = b'{"model": "ours"}' if name == ".claude/settings.json" else b""
            assert is_only_installed(name, before, file.read_bytes()), name
            for old, new in (
                (b"exit 2", b"exit 0"),
                (b"--stop", b"--help"),
                (b"--start", b"; true"),
                (b'"-m"', b'"-c"'),
            ):
                if old in file.read_bytes():
                    assert not is_only_installed(name, before, file.read_bytes().replace(old, new)), (name, old)


# For each host: its file of hooks, its two events, and its tool for writing.
HOSTS = {
    "claude": (".claude/settings.json", "PreToolUse", "Stop", "Write"),
    "codex": (".codex/hooks.json", "PreToolUse", "Stop", "apply_patch"),
    "cursor": (".cursor/hooks.json", "preToolUse", "stop", "Write"),
    "gemini": (".gemini/settings.json", "BeforeTool", "AfterAgent", "write_file"),
}


def hook_commands(clone, host, event):
    entries = json.loads((clone.path / HOSTS[host][0]).read_text())["hooks"][event]
    return [hook["command"] for entry in entries for hook in entry.get("hooks", [entry])]


def test_agent_hooks_refuse_a_write_and_a_stop(clone):
    clone.write({"left.log": ""})
    write = {"file_path": "new.log", "content": ""}
    patch = {"command": "*** Begin Patch\n*** Add File: new.log\n+a\n*** End Patch"}
    for host, (_, before, stop, tool) in HOSTS.items():
        call = {"tool_name": tool, "tool_input": patch if host == "codex" else write}
        for event, more, path in ((before, call, "new.log"), (stop, {"status": "completed"}, "left.log")):
            (command,) = hook_commands(clone, host, event)
            payload = json.dumps({"hook_event_name": event, "cwd": str(clone.path), **more})
            done = clone.run("sh", "-c", command, stdin=payload)
            assert done.returncode == 0 and f"block[no-logs] {path}" in done.stdout, (host, event, done.output)


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_the_opencode_plugin_refuses_a_write(clone, tmp_path):
    shutil.copy(clone.path / ".opencode/plugins/socratic-gate.js", tmp_path / "plugin.mjs")
    (tmp_path / "driver.mjs").write_text("""
        import { SocraticGate } from "./plugin.mjs"
        const hooks = await SocraticGate({ directory: process.cwd() })
        for (const filePath of ["new.txt", "new.log"])
          await hooks["tool.execute.before"]({ tool: "write" }, { args: { filePath, content: "" } })
            .then(() => console.log("allowed"), (refusal) => console.log(refusal.message))
    """)
    said = clone.run("node", tmp_path / "driver.mjs").stdout
    assert said.startswith("allowed\n") and "block[no-logs] new.log" in said


def test_the_mcp_server_starts_as_each_host_starts_it(clone):
    def read(name, parse=json.loads):
        return parse((clone.path / name).read_text())

    tables = [read(name)["mcpServers"] for name in (".mcp.json", ".cursor/mcp.json", ".gemini/settings.json")]
    tables.append(read(".codex/config.toml", tomllib.loads)["mcp_servers"])
    commands = {(table["socratic-gate"]["command"], *table["socratic-gate"]["args"]) for table in tables}
    commands.add(tuple(read("opencode.json")["mcp"]["socratic-gate"]["command"]))
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "host", "version": "1"}}
    for command in commands:
        with subprocess.Popen(
            command, cwd=clone.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as server:
            request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
            print(json.dumps(request), file=server.stdin, flush=True)
            assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "socratic-gate"


def test_installing_for_agents_again_adds_nothing(clone):
    files = clone.git("ls-files", "--others", "--exclude-standard")
    clone.install(*(word for host in (*HOSTS, "opencode") for word in ("--agent", host)))
    assert clone.git("ls-files", "--others", "--exclude-standard") == files
    for host, (_, before, stop, _) in HOSTS.items():
        assert len(hook_commands(clone, host, before)) == len(hook_commands(clone, host, stop)) == 1
