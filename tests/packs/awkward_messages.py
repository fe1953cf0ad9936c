"""Awkward commit messages, and what the pack and commitlint each say of them."""

import json
import random
import subprocess

PREFIX = "conventional-commits."

TYPES = ["fix", "feat", "chore", "docs"] * 4 + ["Fix", "FEAT", "bug", "", "f1x", "1A", "_X", "hot-fix", "fíx", " fix"]
SCOPES = [""] * 8 + ["(api)", "(API)", "()", "(a,b)", "(a(b))", "(a): B (c)", " (a)", "(a", "(核)"]
MARKS = [": "] * 12 + ["!: ", "!: ", ":", " : ", ":  ", ":\t", "!", "!!: ", "："]
WORDS = [
    *["close the file", "add a thing", "Add a thing", "ADD IT", "AddThing", "addThing", "Add Thing", "a"],
    *["A", "2fa login", "#12 again", "éviter", "Éviter", "исправить", "Исправить", "修复", "ßtraße", "ǅungla"],
    *["ĸra", "ªb", "İş", "ıs", "ﬁle", "𐐨x", "𐐀x", "𝐀x", "Ⅷ", "🎉 Party", "Ⓐb", "`File` closes"],
    *['"File" closes', "'tis So", "A `b`", "x 'Y' z", "_Private", "-Flag", "[Skip] it", "(a)!: Bang"],
    *["a): B", "", "  "],
]
ENDINGS = [""] * 10 + [".", "..", "...", "....", "。", " ", "\t", "\u00a0", ". ", ":", " (#12)", "!"]
WHOLE = [
    *["Merge branch 'a'", "Merge branch", "Merge a into b", "Merge pull request #1 from a/b"],
    *["Merge tag 'v1'", "merge a", "Merged a in b", "Merged plugin x", "Merged PR 1: a", "Merged it"],
    *["Merge remote-tracking branch 'a'", "Merge it", "Automatic merge", "Auto-merged a into b"],
    *['Revert "A"', "revert A", "Revert", "Reverted A", "REVERT a", 'Reapply "A"', "fixup! A"],
    *["squash!A", "amend! A", "Fixup! A", "fixup A", "1.2.3", "v1.2.3", "V1.2.3", "=1.2.3", "1.2", "01.2.3"],
    *["1.2.3-01", "1.2.3-rc.1+b", "chore: 1.2.3", "chore(release): V1.2.3", "chore:v1.2.3"],
    *["1.2.3 [skip ci]", "(CI-SKIP) 1.2.3", "1.2.3 done", " 1.2.3 "],
]
LINES = [""] * 8 + [
    *["It leaked.", "Closes #12", "fixes #a-b, too", "see #12.", "(#12)", "a/b#12", "# note", "#"],
    *["prefix #1", "#1 prefix a", " ", "\t", "---", "BREAKING CHANGE: x", "BREAKING-CHANGE: x"],
    *["breaking change x", "* BREAKING CHANGE:", "BREAKING CHANGE", "Refs: 1", "BREAKING CHANGES: x"],
    *["https://example.com/a#b", "#1 https://example.com", "https://example.com fixes #1"],
    *["xhttp://example.com", "ftp://example.com", "http:// a", "Signed-off-by: A <a@example.com>"],
    *["Merge branch 'a'", "#é"],
]


def awkward(count, seed):
    pick = random.Random(seed)

    def padded(line):
        if pick.random() > 0.25:
            return line
        tail = pick.choice(["x", "x", "é", "🎉", "字"]) * 3
        return f"{line} ".ljust(pick.choice([94, 95, 96, 97, 98, 120]), "x") + tail

    def message():
        header = padded("".join(map(pick.choice, (TYPES, SCOPES, MARKS, WORDS)))) + pick.choice(ENDINGS)
        lines = [pick.choice(WHOLE) if pick.random() < 0.15 else header]
        lines += [padded(pick.choice(LINES)) for _ in range(pick.choice([0, 0, 1, 2, 3, 4, 6]))]
        return pick.choice(["\n"] * 9 + ["\r\n"]).join(lines) + pick.choice(["", "\n"])

    return [message() for _ in range(count)]


def by_the_pack(repo, messages):
    """The errors and warnings of each message, as stored commits checked in one range."""
    repo.policy("use: [conventional-commits]")
    stream = b""
    for number, message in enumerate(messages):
        data = message.encode()
        stream += b"commit refs/heads/work\ncommitter t <t> 0 +0000\ndata %d\n%s\n" % (len(data), data)
        stream += b"from refs/heads/main\n" * (number == 0)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.path, input=stream, check=True)
    found = {sha: {"errors": [], "warnings": []} for sha in repo.git("rev-list", "--reverse", "main..work").split()}
    for finding in repo.report("--range", "main..work")["findings"]:
        assert finding["outcome"] == "fail", finding
        kind = "errors" if finding["blocking"] else "warnings"
        found[finding["commit"]][kind].append(finding["rule"].removeprefix(PREFIX))
    return [{kind: sorted(names) for kind, names in each.items()} for each in found.values()]


_SCRIPT = """
import lint from "@commitlint/lint";
import load from "@commitlint/load";
import {json} from "node:stream/consumers";
const config = await load({extends: ["@commitlint/config-conventional"]});
const names = (problems) => problems.map((problem) => problem.name).sort();
for (const message of await json(process.stdin)) {
  const result = await lint(message, config.rules, {parserOpts: config.parserPreset.parserOpts});
  console.log(JSON.stringify({errors: names(result.errors), warnings: names(result.warnings)}));
}
"""


def by_commitlint(folder, messages):
    """`folder` holds the node_modules with commitlint and its conventional configuration."""
    argv = ["node", "--input-type=module", "--eval", _SCRIPT]
    done = subprocess.run(argv, cwd=folder, input=json.dumps(messages), capture_output=True, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]
