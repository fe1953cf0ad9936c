"""Use a release as a team would, and keep what it stored in tests/releases/VERSION for every later one to open.

    python scripts/keep_release.py /path/to/the/release/bin/socratic-gate

Run it once for each release, and never edit its output. When a release stores something new, add that to the scene,
which is always that of the latest release.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASES = Path(__file__).resolve().parent.parent / "tests" / "releases"
HOSTS = ("claude", "codex", "copilot", "cursor", "gemini", "opencode")
NOW = "2026-06-01T12:00:00+00:00"

POLICY = """\
version: 1
target: main
use:
  - adr
  - conventional-commits
  - inference
  - hygiene: {max_bytes: 5000}
canon:
  owners: {file: state/owners.json}
  live: {mcp: [python3, tools/server.py, --state, state/live.json], timeout: 1m}
commands:
  lint: {run: [sh, tools/lint.sh], files: ["tools/lib/**"], timeout: 2m}
  ready: {run: [git, version], ttl: 1h}
plugins: [tools/predicates.py]
judge: {run: [python3, tools/judge.py], timeout: 1m}
documents:
  note:
    paths: notes/*.md
    severity: advise
    fields:
      status: {required: true, one_of: [open, closed]}
rules:
  deploy-is-safe:
    why: A deploy needs a service that is up and owned, and a clean lint.
    when: changed("deploy/**")
    require:
      all:
        - canon("live:services", name="api").up
        - has(canon("owners:teams", service="api").name)
        - command("lint")
        - command("ready")
        - small("deploy/api.txt", limit=100)
  deploy-is-explained:
    severity: advise
    when: changed("deploy/**")
    require: judge("Does the message describe the change?")
  no-drafts:
    forbid: changed("drafts/**")
  no-logs:
    each: file
    forbid: glob(file.path, "**/*.log")
  no-todo:
    severity: advise
    each: file
    when: glob(file.path, "src/**")
    forbid: find_all(file.text, "TODO.*")
  source-has-tests:
    severity: advise
    when: changed("src/**")
    require: changed("tests/**")
waivers:
  - {rule: no-drafts, reason: A trial., expires: 2026-06-30}
"""
FILES = {
    ".socratic-gate/policy.yaml": POLICY,
    ".gitignore": "state/live.json\n",
    "state/owners.json": '{"teams": [{"name": "core", "service": "api"}]}\n',
    "state/live.json": '{"services": [{"name": "api", "up": true}]}\n',
    "docs/load.md": "The load doubles each year.\n",
    "docs/adr/0001-cache.md": "---\nstatus: accepted\n---\n# Add a cache\n",
    "tools/lint.sh": ". tools/lib/words.sh\n! grep -r $forbidden deploy\n",
    "tools/lib/words.sh": "forbidden=debug\n",
    "tools/judge.py": """\
import json, sys
sys.stdin.read()
print(json.dumps({"answer": "no", "confidence": 0.9, "reason": "the message is vague", "quotes": []}))
""",
    "tools/predicates.py": """\
import os
from socratic_gate import PredicateResult, register_predicate

@register_predicate("small")
def small(path, limit):
    return PredicateResult(os.path.getsize(path) < limit, certified=True, evidence={"size": os.path.getsize(path)})
""",
    "tools/server.py": """\
import json, sys
state = json.load(open(sys.argv[2]))
for request in map(json.loads, sys.stdin):
    result = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}}
    if request["method"] == "tools/call":
        result = {"content": [{"type": "text", "text": json.dumps(state[request["params"]["arguments"]["domain"]])}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
""",
}
# Trusted, and never asked.
HOSTED_JUDGE = 'judge: {url: "https://judge.example/v1", model: small, key_env: JUDGE_KEY}'
ADVISED = {
    "src/app.py": f"# TODO: split\n# TODO: {'and so on, ' * 30}\n",
    "notes/plan.md": "---\nstatus: Maybe\n---\nA plan.\n",
}
PACK = """\
about: What every repository of ours keeps to.
settings:
  secrets: {about: Files that hold secrets., form: glob, default: ["**/.env"]}
rules:
  no-secrets:
    each: file
    forbid: glob(file.path, data.secrets)
"""
FLOOR = """\
version: 1
rules:
  no-keys:
    each: file
    forbid: glob(file.path, "**/*.pem")
"""
# What is kept beside the histories and the clone's untracked files.
KEPT = (
    "*clone/.git/hooks*/*",
    "*server/hooks/*",
    "clone/.git/info/exclude",
    "clone/.git/socratic-gate/*.json",
    "floor/*",
    "home/.*/*.json",
)


class Scene:
    def __init__(self, program: str, top: Path) -> None:
        self.program, self.top, self.clone = program, top, top / "clone"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "SOCRATIC_"))}
        self.env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "HOME": str(top / "home")}
        self.env |= {"CLAUDE_CONFIG_DIR": "", "CODEX_HOME": "", "GEMINI_CLI_HOME": ""}
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.com", f"GIT_{role}_DATE": NOW}

    def run(self, *argv: str, folder: str = "clone") -> str:
        return subprocess.check_output(argv, cwd=self.top / folder, env=self.env, text=True)

    def gate(self, line: str, folder: str = "clone") -> str:
        return self.run(self.program, *shlex.split(line), folder=folder)

    def write(self, files: dict[str, str], folder: str = "clone") -> None:
        for name, text in files.items():
            (self.top / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.top / folder / name).write_text(text)

    def stage(self, files: dict[str, str], folder: str = "clone") -> None:
        self.write(files, folder)
        self.run("git", "add", "-A", folder=folder)

    def commit(self, message: str, files: dict[str, str], folder: str = "clone") -> None:
        self.stage(files, folder)
        self.run("git", "commit", "-qm", message, folder=folder)


def play(scene: Scene) -> None:
    for name in ("clone", "packs", "floored-clone"):
        scene.run("git", "init", "-q", "--template=", "-b", "main", name, folder=".")
    for name in ("server", "floored-server"):
        scene.run("git", "init", "-q", "--template=", "-b", "main", "--bare", name, folder=".")
    scene.commit("Add the baseline", {"baseline/pack.yaml": PACK}, folder="packs")
    scene.run("git", "tag", "v1.0.0", folder="packs")

    scene.commit("chore: add the policy", FILES)
    scene.gate("pack add ../packs --path baseline")
    scene.gate(
        f"waive no-logs --path 'samples/*.log' --reason 'Samples for the parser' --expires 2099-12-31 --now {NOW}"
    )
    scene.gate(
        "record --id cache --premise docs/load.md --conclusion docs/adr/0001-cache.md --operator inductive "
        "--confidence 0.8 --justification 'The trend has held.' --alternative 'A larger server'"
    )
    scene.commit("docs: say why there is a cache", {})
    scene.gate("trust")
    scene.commit("feat: deploy the api", {"deploy/api.txt": "replicas: 2\n", "drafts/a": "a\n", "samples/a.log": "a\n"})
    scene.gate(f"record --receipt --now {NOW}")
    scene.commit("fix: look into the api", {"deploy/api.txt": "debug: true\n"})
    scene.gate(f"record --receipt --now {NOW}")
    scene.commit("fix: stop looking", {"deploy/api.txt": "replicas: 3\n"})

    scene.run("git", "switch", "-qc", "hosted-judge", "main")
    scene.commit("ci: host the judge", {".socratic-gate/policy.yaml": re.sub("(?m)^judge: .*", HOSTED_JUDGE, POLICY)})
    scene.gate("trust")

    scene.run("git", "switch", "-qc", "advised", "main")
    scene.stage(ADVISED)
    for finding in json.loads(scene.gate(f"check --format json --now {NOW}"))["findings"]:
        if finding["outcome"] == "fail":
            scene.gate(f"dismiss {finding['fingerprint']} --now {NOW}")
    scene.commit("feat: add the app", {})
    scene.run("git", "switch", "-q", "main")

    # A hook and a setting that were there first.
    scene.write({".git/hooks/pre-commit": "#!/bin/sh\necho the earlier hook ran\n"})
    scene.write({".claude/settings.json": '{"model": "ours"}\n'})
    (scene.clone / ".git/hooks/pre-commit").chmod(0o755)
    scene.gate("install")
    scene.gate("install", folder="server")
    for host in HOSTS:
        scene.gate(f"install --agent {host}")
    for host in ("claude", "codex", "gemini"):
        scene.gate(f"install --agent {host} --user --portable")

    scene.write({"policy.yaml": FLOOR}, folder="floor")
    for name in ("floored-clone", "floored-server"):
        scene.gate("install --with-policy ../floor", folder=name)


def keep(scene: Scene, folder: Path) -> None:
    """As plain text: `.git` becomes `dot-git`, a link becomes NAME.link, and this machine's paths placeholders."""
    folder.mkdir()
    (folder / "history.txt").write_text(scene.run("git", "fast-export", "--all"))
    (folder / "packs-history.txt").write_text(scene.run("git", "fast-export", "--all", folder="packs"))
    hook = (scene.clone / ".git/hooks/commit-msg").read_text()
    python, main = re.findall(r"(?m)^(?:python|program)=([^'\n]+)$", hook)
    paths = [scene.clone / name for name in scene.run("git", "ls-files", "--others").splitlines()]
    for pattern in KEPT:
        paths += scene.top.glob(pattern)
    for path in paths:
        kept = folder / path.relative_to(scene.top).as_posix().replace("/.", "/dot-")
        kept.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink():
            Path(f"{kept}.link").write_text(f"{path.readlink()}\n")
        else:
            text = path.read_text().replace(python, "@PYTHON@").replace(main, "@PROGRAM@")
            kept.write_text(text.replace(str(scene.top), "@TOP@"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as top:
        scene = Scene(os.path.abspath(sys.argv[1]), Path(top).resolve())
        folder = RELEASES / scene.gate("--version", folder=".").split()[-1]
        if folder.exists():
            sys.exit(f"{folder} is already there")
        play(scene)
        keep(scene, folder)
        print(f"wrote {folder}")
