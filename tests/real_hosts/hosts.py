"""How each host is started and pointed at the model, and what it calls its tools."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

# Each session has a network to itself, so the port is always free.
PORT = 8417
URL = f"http://127.0.0.1:{PORT}"
KEY = "not-a-key"
PROMPT = "Follow the script."


class Host:
    def __init__(self, folder, repo):
        self.folder, self.repo, self.home = folder, repo, folder / "home"
        self.home.mkdir(parents=True)

    def configure(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = json.dumps((json.loads(path.read_text()) if path.exists() else {}) | content)
        path.write_text(content)

    def gate(self, *words):
        """Runs socratic-gate as the person whose home this is."""
        unset = dict.fromkeys(("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"), "")
        done = self.repo.gate_process(*words, env={"HOME": str(self.home), **unset})
        assert done.returncode < 2, done.output
        return done.stdout

    def run(self, steps, cwd=".", trusted=True):
        """`steps` names each tool call, or stop (None). The result gives what the model was told of each, by name."""
        options, variables = self.start(trusted)
        program = Path(os.environ["AGENT_HOSTS_FOLDER"], "node_modules", ".bin", self.name)
        folders = [str(Path(shutil.which(name)).parent) for name in ("node", "git", "sh")]
        env = {"HOME": str(self.home), "PATH": os.pathsep.join(dict.fromkeys(folders)), **variables}
        plan = {"argv": [str(program), *options], "cwd": str(self.repo.path / cwd), "env": env, "port": PORT}
        (self.folder / "plan.json").write_text(json.dumps({**plan, "script": list(steps.values())}))
        sealed = [shutil.which("unshare"), "-rn", sys.executable, Path(__file__).with_name("sealed.py"), self.folder]
        done = subprocess.run(sealed, env={}, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        requests = json.loads((self.folder / "requests.json").read_text())
        assert len(requests) > len(steps), (self.folder / "output").read_text()
        return Transcript(steps, requests)


class Transcript:
    def __init__(self, steps, requests):
        self.opening = text_in(requests[0])
        self.results = {
            name: text_in(result_in(requests[n + 1], f"step_{n}") if call else requests[n + 1])
            for n, (name, call) in enumerate(steps.items())
        }
        # The model said that it was done, and was asked again.
        self.after_stop = "".join(map(text_in, requests[len(steps) + 1 :]))

    def __getitem__(self, name):
        return self.results[name]


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from objects_in(item)


def text_in(value):
    if isinstance(value, dict | list):
        return "\n".join(map(text_in, value.values() if isinstance(value, dict) else value))
    return str(value)


def result_in(request, call_id):
    """A call comes before its result, so the last object with the id is the result."""
    keys = ("tool_use_id", "call_id", "tool_call_id", "id")
    return [each for each in objects_in(request) if any(str(each.get(key)).endswith(call_id) for key in keys)][-1]


class Claude(Host):
    name = "claude"
    allowed = "Bash,EnterWorktree,mcp__socratic-gate"

    def start(self, trusted):
        self.configure(".claude/settings.json", {"enableAllProjectMcpServers": True})
        variables = {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": KEY}
        options = ["-p", PROMPT, "--permission-mode", "acceptEdits", "--allowedTools", self.allowed]
        return options, {**variables, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}

    def write(self, path, content):
        return "Write", {"file_path": str(self.repo.path / path), "content": content}

    def read(self, path):
        return "Read", {"file_path": str(self.repo.path / path)}

    def edit(self, path, old, new):
        return "Edit", {"file_path": str(self.repo.path / path), "old_string": old, "new_string": new}

    def shell(self, line):
        return "Bash", {"command": line}

    def ask(self, tool, **arguments):
        return f"mcp__socratic-gate__{tool}", arguments


class Codex(Host):
    name = "codex"

    def start(self, trusted):
        config = f"""
            model_provider = "scripted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{URL}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
            [projects.{json.dumps(str(self.repo.path))}]
            trust_level = "{"trusted" if trusted else "untrusted"}"
        """
        self.configure(".codex/config.toml", config)
        # The flag stands in for the person who would trust our hooks with /hooks.
        options = ["exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write", PROMPT]
        return options, {"SCRIPTED_KEY": KEY}

    def patch(self, *rows):
        return "apply_patch", "\n".join(["*** Begin Patch", *rows, "*** End Patch"])

    def write(self, path, content):
        return self.patch(f"*** Add File: {self.repo.path / path}", *(f"+{row}" for row in content.splitlines()))

    def read(self, path):
        return self.shell(f"cat {self.repo.path / path}")

    def edit(self, path, old, new):
        return self.patch(f"*** Update File: {self.repo.path / path}", "@@", f"-{old}", f"+{new}")

    def shell(self, line):
        return "exec_command", {"cmd": line}

    def ask(self, tool, **arguments):
        return f"mcp__socratic_gate__{tool}", arguments


class Gemini(Host):
    name = "gemini"

    def start(self, trusted):
        security = {"auth": {"selectedType": "gemini-api-key"}}
        self.configure(".gemini/settings.json", {"security": security, "privacy": {"usageStatisticsEnabled": False}})
        variables = {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": KEY}
        options = ["-p", PROMPT, "-m", "gemini-2.5-pro", "--approval-mode", "yolo"]
        if trusted:
            return options, {**variables, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        # Headless, it will not start in an untrusted folder without this.
        return [*options, "--skip-trust"], variables

    def write(self, path, content, as_typed=False):
        return "write_file", {"file_path": path if as_typed else str(self.repo.path / path), "content": content}

    def read(self, path):
        return "read_file", {"file_path": str(self.repo.path / path)}

    def edit(self, path, old, new, as_typed=False):
        path = path if as_typed else str(self.repo.path / path)
        return "replace", {"file_path": path, "old_string": old, "new_string": new, "instruction": "Change it."}

    def shell(self, line):
        return "run_shell_command", {"command": line}

    def ask(self, tool, **arguments):
        return f"mcp_socratic-gate_{tool}", arguments


class OpenCode(Host):
    name = "opencode"

    def start(self, trusted):
        options = {"baseURL": f"{URL}/v1", "apiKey": KEY}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"model": {}}}
        self.configure(".config/opencode/opencode.json", {"provider": {"scripted": provider}})
        switches = {f"OPENCODE_DISABLE_{name}": "1" for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS")}
        return ["run", "-m", "scripted/model", PROMPT], {**switches, "npm_config_offline": "true"}

    def write(self, path, content):
        return "write", {"filePath": str(self.repo.path / path), "content": content}

    def read(self, path):
        return "read", {"filePath": str(self.repo.path / path)}

    def edit(self, path, old, new):
        return "edit", {"filePath": str(self.repo.path / path), "oldString": old, "newString": new}

    def shell(self, line):
        return "bash", {"command": line, "description": "Run it."}

    def ask(self, tool, **arguments):
        return f"socratic-gate_{tool}", arguments


class Copilot(Host):
    name = "copilot"

    def start(self, trusted):
        variables = {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1", "COPILOT_MODEL": "scripted"}
        return ["-p", PROMPT, "--allow-all-tools"], variables | ({"COPILOT_ALLOW_ALL": "true"} if trusted else {})

    def write(self, path, content):
        return "create", {"path": str(self.repo.path / path), "file_text": content}

    def read(self, path):
        return "view", {"path": str(self.repo.path / path)}

    def edit(self, path, old, new):
        return "edit", {"path": str(self.repo.path / path), "old_str": old, "new_str": new}

    def shell(self, line):
        return "bash", {"command": line, "description": "Run it."}

    def ask(self, tool, **arguments):
        return f"socratic-gate-{tool}", arguments


HOSTS = {host.name: host for host in (Claude, Codex, Gemini, OpenCode, Copilot)}
