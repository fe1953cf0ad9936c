"""Compares the github-actions pack with zizmor, line by line, on the workflows and actions under some folders.

Usage: python benchmarks/versus_zizmor.py PATH/TO/zizmor FOLDER...

With zizmor 1.33.1 (offline, its default persona, ignore comments off) on the 78 such files of 17 public repositories:

    audit                  both   only the pack   only zizmor
    unpinned-uses            76               0            44   each a further use of an action that both report
    excessive-permissions    27               0             5   each about a whole workflow
    template-injection        6               0             6   each informational
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

# Each of zizmor's audits, with the rules that answer to it.
AUDITS = {
    "unpinned-uses": ("pinned",),
    "excessive-permissions": ("permissions", "write-all", "shared-write"),
    "template-injection": ("injection", "pasted-input"),
}


def gather(folders: list[str], top: Path) -> int:
    """Copy each distinct file into one repository."""
    seen: set[bytes] = set()
    for path in sorted(path for folder in folders for path in Path(folder).rglob("*.y*ml")):
        is_workflow = path.parent.match(".github/workflows")
        if (is_workflow or path.stem == "action") and path.is_file() and path.read_bytes() not in seen:
            seen.add(path.read_bytes())
            copy = top / (f".github/workflows/{len(seen)}.yml" if is_workflow else f"actions/{len(seen)}/action.yml")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(path.read_bytes())
    return len(seen)


def output(top: Path, *command: str) -> str:
    return subprocess.run(command, cwd=top, stdout=subprocess.PIPE, text=True, check=False).stdout


def ours(top: Path) -> dict[tuple[str, str, int], str]:
    (top / ".socratic-gate").mkdir()
    (top / ".socratic-gate/policy.yaml").write_text("use: [github-actions]\n")
    output(top, "git", "init", "-q")
    output(top, "git", "add", "-A")
    report = json.loads(output(top, sys.executable, "-m", "socratic_gate", "check", "--format", "json"))
    audit_of = {f"github-actions.{rule}": audit for audit, rules in AUDITS.items() for rule in rules}
    return {
        (audit_of[each["rule"]], each["path"], each["line"]): f"{each['rule']} ({each['outcome']})"
        for each in report["findings"]
    }


def theirs(top: Path, zizmor: str) -> dict[tuple[str, str, int], str]:
    found = {}
    for each in json.loads(output(top, zizmor, "--offline", "--no-ignores", "-q", "--format", "json", ".")):
        place = next(place for place in each["locations"] if place["symbolic"]["kind"] == "Primary")
        if each["ident"] in AUDITS:
            local = place["symbolic"]["key"]["Local"]
            path = (local.get("verbatim_path") or local["given_path"]).removeprefix("./")
            line = place["concrete"]["location"]["start_point"]["row"] + 1
            found[each["ident"], path, line] = f"zizmor ({each['determinations']['severity']})"
    return found


def main(zizmor: str, *folders: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        print(f"{gather(list(folders), top)} files")
        pack, other = ours(top), theirs(top, zizmor)
        counts: Counter[tuple[str, str]] = Counter()
        for key in sorted(pack.keys() | other.keys()):
            audit, path, line = key
            counts[audit, " and ".join(side[key] for side in (pack, other) if key in side)] += 1
            if (key in pack) != (key in other):
                text = (top / path).read_text(encoding="utf-8").split("\n")[line - 1].strip()
                print(f"{audit}: only {pack.get(key) or other[key]}: {path}:{line}: {text[:160]}")
        for (audit, who), count in sorted(counts.items()):
            print(f"{count:5} {audit}: {who}")


if __name__ == "__main__":
    main(*sys.argv[1:])
