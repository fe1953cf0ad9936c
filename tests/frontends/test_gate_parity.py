"""On generated policies and histories, the commit hook, both push hooks and `ci` find the same."""

import json
import random

import forge
import pytest
from repos import Repo
from scenes import RECORDS, record

CHANGES = 21
PATHS = ["a.txt", "b.txt", "src/c.txt", "src/d é.txt", "locked/e.txt", "adr/1.md", "adr/2.md", "adr/3.md"]
MESSAGES = ["feat: add", "fix(core): mend\n\nRefs: 12", "wip", "fixup! feat: add", "docs: a rather long subject line"]
ANYWHERE = ['"ok" in pr.labels', 'starts_with(branch.name, "work")']
LEAVES = {
    "commit": [
        *('commit.type == "feat"', "len(commit.subject) < 20", 'trailers("Refs")', "commit.is_fixup", "commit.signed"),
        *('changed("locked/**")', 'added("src/*")', 'deleted("**")', 'modified("*.txt")', 'renamed("**")'),
    ],
    "branch": ['changed("adr/*")', 'added("**")', "len(branch.commits) < 2", "len(files) < 3", 'exists("a.txt")'],
    "file": [
        *('matches(file.text, "TODO")', 'file.status == "added"', 'glob(file.path, "src/**")', "file.size < 90"),
        *("len(file.removed_lines) == 0", 'matches(file.old_text, "TODO")'),
    ],
    "adr": ['doc.status == "proposed"', "has(doc.see)", "old.status == doc.status", "doc.see == 1"],
}


def condition(chance, each, depth=2):
    if depth == 0 or chance.random() < 0.4:
        return chance.choice(["", "not "]) + chance.choice(ANYWHERE if chance.random() < 0.1 else LEAVES[each])
    return f"({condition(chance, each, depth - 1)} {chance.choice(['and', 'or'])} {condition(chance, each, depth - 1)})"


def policy(chance):
    rules = {}
    for n, each in enumerate([*LEAVES, *chance.choices(list(LEAVES), k=4)]):
        rule = {"each": each, "why": "x", "severity": chance.choice(["block", "advise", "advise", "confirm"])}
        rule[chance.choice(["require", "forbid"])] = condition(chance, each)
        rule |= {"when": condition(chance, each, 0)} if chance.random() < 0.5 else {}
        if each in ("file", "adr") and chance.random() < 0.3:
            rule["existing"] = "allow"
        rules[f"{each}-{n}"] = rule
    return f"{RECORDS}rules: {json.dumps(rules)}\n"


def content(chance, path):
    if path.startswith("adr/"):
        status = chance.choice(["proposed", "proposed", "accepted", "superseded", "odd"])
        return record(chance.choice([path[4]] * 5 + ["1"]), status, chance.choice([None, None, 1, 2]))
    return "".join(chance.choice(["TODO\n", *[f"{chance.random()}\n"] * 5]) for _ in range(chance.randint(2, 7)))


def edit(repo, chance):
    for path in chance.sample(PATHS, chance.randint(1, 3)):
        file, other = repo.path / path, chance.choice(PATHS[:5])
        move = chance.choice(["write", "append", "delete", "rename"]) if file.exists() else "write"
        if move == "write":
            repo.write({path: content(chance, path)})
        elif move == "append":
            repo.write({path: f"{file.read_text()}{chance.random()}\n"})
        else:
            repo.write({other: file.read_text()} if move == "rename" and not (repo.path / other).exists() else {})
            repo.write({path: None})
    repo.git("add", "-A")


def set_up(repo, server, chance):
    base = repo.policy(policy(chance), {path: content(chance, path) for path in chance.sample(PATHS, 5)})
    repo.git("push", "-q", "origin", "main")
    # The server sees the clone's new objects, as it sees those in quarantine, with no ref to them.
    (server.path / "objects/info/alternates").write_text(f"{repo.path}/.git/objects\n")
    return base


def summary(report, commit=None):
    """By rule and subject. With `commit`, a commit rule's findings are those on that commit alone."""
    found = {}
    for each in report["findings"]:
        if commit is None or each["commit"] in (None, commit):
            subject = (each["commit"] or "") if each["each"] in ("commit", "branch") else each["path"]
            key = each["rule"], "" if subject == commit else subject
            found[key] = (each["outcome"], each["blocking"])
    return found


def assert_agrees(early, late, is_whole=True):
    """What an early gate settles, the late one repeats. It may defer anything."""
    for key in early.keys() | (late.keys() if is_whole else set()):
        if key in early and early[key][0] == "deferred":
            continue
        assert early.get(key) == late.get(key), key


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2, 3))])
def test_four_gates_agree(repo, server, call, ci, tmp_path, seed):
    chance, message_file = random.Random(seed), tmp_path / "message"
    base, outcomes = set_up(repo, server, chance), set()
    for n in range(CHANGES):
        is_first = n == 0 or chance.random() < 0.5
        if is_first:
            name = f"{chance.choice(['work', 'odd'])}-{n}"
            repo.git("switch", "-qc", name, base)
        edit(repo, chance)
        message_file.write_text(chance.choice(MESSAGES) + "\n")
        staged = call(repo, "hook", "commit-msg", message_file, "--format", "json").report
        repo.git("commit", "-q", "--allow-empty", "-F", message_file)
        head, ref = repo.git("rev-parse", "HEAD"), f"refs/heads/{name}"
        sent = call(repo, "hook", "pre-push", "origin", "--format", "json", stdin=f"{ref} {head} {ref} {forge.ZERO}\n")
        received = call(server, "hook", "pre-receive", "--format", "json", stdin=f"{forge.ZERO} {head} {ref}\n")
        last = ci("pull_request", forge.pull_request(base, head, branch=name, labels=chance.choice([[], ["ok"]])))

        assert sent.report == received.report
        assert last.report["counts"]["deferred"] == 0
        assert_agrees(summary(sent.report), summary(last.report))
        # A later commit is not told again of faults in files that it leaves alone.
        assert_agrees(summary(staged), summary(last.report, head), is_first)
        own = {key: value for key, value in summary(last.report, head).items() if key[0].startswith("commit-")}
        assert own.keys() <= summary(staged).keys()
        outcomes |= {finding["outcome"] for finding in sent.report["findings"]}
    assert "fail" in outcomes


@pytest.mark.parametrize("seed", [100, 101])
def test_a_sample_through_real_commits_and_pushes(repo, server, call, ci, tmp_path, seed):
    chance = random.Random(seed)
    base = set_up(repo, server, chance)
    unguarded = Repo.init(tmp_path / "unguarded.git", "--bare")
    assert call(repo, "install").returncode == call(server, "install").returncode == 0
    for n in range(3):
        repo.git("switch", "-qc", f"work-{n}", base)
        edit(repo, chance)
        message = chance.choice(MESSAGES)
        committed = repo.run("git", "commit", "-q", "--allow-empty", "-m", message)
        head = repo.commit(message=message) if committed.returncode else repo.git("rev-parse", "HEAD")
        sent = repo.run("git", "push", "-q", unguarded.path, "HEAD")
        received = repo.run("git", "push", "-q", "--no-verify", "origin", "HEAD")
        last = ci("pull_request", forge.pull_request(base, head, branch=f"work-{n}")).report
        line = f"{forge.ZERO} {head} refs/heads/work-{n}\n"
        expected = call(server, "hook", "pre-receive", "--format", "json", stdin=line)
        assert bool(sent.returncode) == bool(received.returncode) == bool(expected.returncode)
        assert_agrees(summary(expected.report), summary(last))
        for finding in expected.report["findings"]:
            if finding["blocking"]:
                assert f"[{finding['rule']}]" in sent.output and f"[{finding['rule']}]" in received.output
        assert committed.returncode == 0 or sent.returncode != 0, committed.output
