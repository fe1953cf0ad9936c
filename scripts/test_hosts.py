"""Install the real agent hosts from npm, and run them against a scripted model. Other arguments go to pytest.

It needs Linux, Node and `unshare`, and takes about three minutes once they are downloaded. Each host runs headless,
with a fresh home, a dummy key and a network of only loopback. No interactive session or real model is tried, and nor
are Cursor, VS Code or Copilot's cloud agent, whose tests use payloads written from their documentation.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from environment import ROOT, prepare, program

SUITE = ROOT / "tests" / "real_hosts"
VERSIONS = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
    "@github/copilot": "1.0.102",
    "opencode-ai": "1.19.5",
}


def require_namespace() -> None:
    refusal = "The hosts run only in a network namespace that has nothing but loopback, and none can be made here"
    if not shutil.which("unshare"):
        sys.exit(f"{refusal}: there is no `unshare`.")
    done = subprocess.run(["unshare", "-rn", sys.executable, SUITE / "sealed.py"], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{refusal}: {done.stderr.strip()}")


def installed(folder: Path) -> dict[str, str]:
    manifests = {name: folder / "node_modules" / name / "package.json" for name in VERSIONS}
    return {name: json.loads(path.read_bytes())["version"] for name, path in manifests.items() if path.exists()}


def install(folder: Path, latest: bool) -> None:
    if not latest and installed(folder) == VERSIONS:
        return
    if not shutil.which("npm"):
        sys.exit("The hosts are installed with npm, which is not on the PATH. They need Node 20 or later.")
    packages = [f"{name}@{'latest' if latest else version}" for name, version in VERSIONS.items()]
    folder.mkdir(parents=True, exist_ok=True)
    if subprocess.run(["npm", "install", "--prefix", str(folder), "--no-audit", "--no-fund", *packages]).returncode:
        sys.exit("npm could not install the hosts.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--folder", type=Path, default=ROOT / ".venv" / "hosts", help="where the hosts are kept")
    parser.add_argument("--latest", action="store_true", help="try the newest versions, not those in the manual")
    given, for_pytest = parser.parse_known_args()
    folder = given.folder.resolve()
    require_namespace()
    prepare(dev=True)
    install(folder, given.latest)
    print(", ".join(f"{name} {version}" for name, version in installed(folder).items()), flush=True)
    env = {**os.environ, "AGENT_HOSTS_FOLDER": str(folder)}
    sys.exit(subprocess.run([program("pytest"), str(SUITE), *for_pytest], cwd=ROOT, env=env).returncode)


if __name__ == "__main__":
    main()
