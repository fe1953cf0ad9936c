"""No output or stored file holds a secret, whichever rule quotes it."""

import json
import random
import string

import pytest
from in_process import run_in
from repos import POLICY

from socratic_gate.outgoing import masked
from socratic_gate.syntax.secrets import SHAPES, may_be_live, secrets_in

LETTERS = string.ascii_letters + string.digits


def some(seed, count, letters=LETTERS):
    return "".join(random.Random(seed).choices(letters, k=count))


def key_file(body, line_end="\n"):
    lines = [body[start : start + 64] for start in range(0, len(body), 64)]
    return line_end.join(["-----BEGIN " + "PRIVATE KEY-----", *lines, "-----END " + "PRIVATE KEY-----"])


def planted(kind, seed):
    """Some text, and the part of it that must never be shown."""
    length, letters, around = {
        "aws": (16, string.ascii_uppercase + "234567", lambda body: "AKIA" + body),
        "github": (36, LETTERS, lambda body: "ghp_" + body),
        "url": (14, LETTERS, lambda body: f"postgres://app:{body}@db.internal/app"),
        "key": (192, LETTERS, key_file),
        "ours": (20, LETTERS, lambda body: "OURS-" + body),
        "short": (7, string.ascii_uppercase, lambda body: "PIN " + body),
    }[kind]
    body = some(seed, length, letters)
    return around(body), body


NOSY = r"""
commands: {lint: {run: [sh, -c, 'grep -Hn . "$@"', sh], pass_files: true, output: lines, ttl: 1h}}
judge: {run: [sh, -c, 'cat >> .git/socratic-gate/sent']}
rules:
  ours: {paths: "**/*.{txt,yaml}", redact: true, forbid: 'find_all(file.text, "(?:OURS-|PIN )(\w+)")'}
  ours-in-messages: {each: commit, redact: true, forbid: 'find_all(commit.message, "(?:OURS-|PIN )(\w+)")'}
  a-todo: {paths: "*.txt", forbid: 'find_all(file.text, "TODO")'}
  a-lines: {paths: "*.txt", for: {line: file.added_lines}, require: len(lower(line)) < 3, message: "long: {line}"}
  a-kept: {paths: "*.txt", forbid: file.removed_lines}
  a-parts: {paths: "*.txt", severity: advise, forbid: 'find_all(file.text, "[A-Za-z0-9]{12}")'}
  a-data: {paths: "*.yaml", require: file.data.value == "x"}
  a-other: {paths: "*.md", require: 'file_of("settings.yaml").data.value == file.text'}
  a-subject: {each: commit, require: commit.message == "x"}
  a-lint: {paths: "*.txt", require: command("lint")}
  a-judge: {severity: advise, require: 'judge("Is it well?")'}
"""
RANGE = ("--range", "HEAD^..HEAD")
STAGED = [("check", "--message-file", ".git/m", "--format", name) for name in ("text", "json", "sarif", "junit")]
STAGED += [("why",), ("explain", "a-lines", "--staged"), ("explain", "--staged", "--format", "html")]
STAGED += [("explain", "a-other", "--staged", "--format", "json"), ("hook", "pre-commit"), ("fix", "--format", "json")]
STORED = [("ci", *RANGE, "--format", name) for name in ("github", "markdown", "gitlab")]
STORED += [("backtest", "--format", "json"), ("record", "--receipt", "HEAD"), ("verify", "HEAD^..HEAD"), ("status",)]


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(["aws", "github", "url", "key", "ours", "short"])))
def test_a_planted_secret_is_never_shown_stored_or_sent(repo, seed, kind):
    (text, body), (old_text, old_body) = planted(kind, seed), planted(kind, seed + 100)
    repo.policy(NOSY, {"a.txt": old_text + "\n"})
    run_in(repo.path, "trust")
    # Far enough along its line to be cut short.
    line = f"{'.' * random.Random(seed).randrange(55, 70)} {text} TODO\n"
    repo.stage({"a.txt": line, "settings.yaml": json.dumps({"value": text}), "b.md": "b"})
    (repo.path / ".git/m").write_text(f"Use {text}\n")
    outputs = {argv: run_in(repo.path, *argv) for argv in STAGED}
    edit = {"cwd": str(repo.path), "tool_name": "Write", "tool_input": {"file_path": "c.txt", "content": line}}
    outputs["agent"] = run_in(repo.path, "hook", "agent", "--host", "claude", stdin=json.dumps(edit))
    repo.git("commit", "-qnF", ".git/m")
    outputs |= {argv: run_in(repo.path, *argv) for argv in STORED}
    assert [argv for argv, done in outputs.items() if done.returncode == 2] == []
    assert outputs["verify", "HEAD^..HEAD"].returncode == 0 and "a-todo" in outputs["agent"].output
    texts = {argv: done.output for argv, done in outputs.items()}
    texts |= {path.name: path.read_text() for path in (repo.path / ".git/socratic-gate").rglob("*") if path.is_file()}
    texts["receipt"] = repo.git("notes", "--ref=socratic-gate", "show", "HEAD")
    assert "sent" in texts
    stretches = {
        each[start : start + 10].lower() for each in (body, old_body) for start in range(max(len(each) - 9, 1))
    }
    assert [where for where, shown in texts.items() if any(part in shown.lower() for part in stretches)] == []
    assert body[:7] in run_in(repo.path, "eval", "file.data.value", "settings.yaml").stdout


def test_no_header_with_a_secret_is_cached(repo):
    text, body = planted("github", 1)
    documents = {f"d/{n}.md": f"---\ntitle: {text if n == 7 else f'title {n}'}\n---\n" for n in range(220)}
    repo.policy("documents: {note: {paths: d/*.md, fields: {title: {required: true}}}}", documents)
    assert repo.check(mode="all")["verdict"] == "pass"
    kept = "".join(path.read_text() for path in (repo.path / ".git/socratic-gate/cache").iterdir())
    assert "title 8" in kept and body not in kept


def test_an_edit_that_would_hold_a_secret_is_made_but_not_shown(repo):
    text, body = planted("github", 2)
    edit = "{replace: line, with: trim(line)}"
    repo.policy(
        f"rules: {{r: {{paths: a, for: {{line: lines(file.text)}}, require: line == trim(line), edit: {edit}}}}}"
    )
    repo.stage({"a": f"{text} \n"})
    [finding] = repo.check()["findings"]
    assert not any(fix["edits"] for fix in finding["fixes"])
    assert body in run_in(repo.path, "fix", "--diff").stdout
    run_in(repo.path, "fix")
    assert (repo.path / "a").read_text() == f"{text}\n"


@pytest.mark.parametrize("merge", ["", "merge: squash"])
@pytest.mark.parametrize(("keys", "verdict"), [("", "block"), ("history: false,", "pass")])
def test_a_secret_that_a_later_commit_deletes_is_still_found(repo, merge, keys, verdict):
    rule = f"""{{paths: a, redact: true, {keys} forbid: '"OURS-" in file.text'}}"""
    repo.commit({POLICY: f"rules: {{r: {rule}}}\n{merge}"})
    repo.git("checkout", "-qb", "work")
    repo.commit({"a": planted("ours", 3)[0]})
    repo.commit({"a": "gone"})
    assert repo.check(range="main..work")["verdict"] == verdict


def test_the_pack_excuses_an_old_secret_and_points_at_a_new_one(repo):
    old, new = planted("aws", 4)[0], planted("aws", 5)[0]
    repo.policy("use: [secrets]", {"a": f"{old}\n"})
    repo.stage({"a": f"{old}\n{new}\n"})
    found = [(each["outcome"], each["line"]) for each in repo.check()["findings"] if each["rule"] == "secrets.files"]
    assert found == [("existing", 1), ("fail", 2)]


HEX = "0123456789abcdef"
LIVE = [
    key_file(some(1, 200)),
    key_file(some(2, 200), "\\n"),
    key_file(some(3, 200), '\\n" +\n  "'),
    key_file(some(4, 200), "\r\n    "),
    key_file(some(5, 200)).replace("\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n", 1),
    "Private-Lines: 1\n" + some(6, 48),
    "AGE-SECRET-KEY-1" + some(7, 58, string.ascii_uppercase),
    "ASIA" + some(8, 16, string.ascii_uppercase),
    "aws_secret_access_key = " + some(9, 40),
    "AccountKey=" + some(10, 86) + "==",
    *(prefix + some(prefix, length) for prefix, length in [("AIza", 35), ("GOCSPX-", 28), ("ghs_", 36), ("npm_", 36)]),
    *(prefix + some(prefix, length) for prefix, length in [("github_pat_", 82), ("glpat-", 20), ("pypi-Ag", 90)]),
    *(prefix + some(prefix, 40) for prefix in ["dckr_pat_", "hvs.", "xoxb-12-", "sk_live_", "sk-proj-"]),
    *(prefix + some(prefix, length, HEX) for prefix, length in [("dop_v1_", 64), ("rubygems_", 48), ("shpat_", 32)]),
    "hooks.slack.com/services/T1A/B2B/" + some(11, 24),
    f"SG.{some(12, 22)}.{some(13, 43)}",
    f"sk-{some(14, 20)}T3BlbkFJ{some(15, 20)}",
    "sk-ant-api03-" + some(16, 95),
    "hf_" + some(17, 34),
    f"https://ci:{some(18, 12)}@git.corp.net/x",
]


def live_in(text):
    return [each for each in secrets_in(text) if may_be_live(each, text)]


@pytest.mark.parametrize("around", ["{}", 'key = "{}",', "a\\n{}\\n", "?t%3D{}&"])
def test_every_shape_is_found_and_masked(around):
    found = set()
    for text in map(around.format, LIVE):
        [secret] = live_in(text)
        found.add(secret.shape)
        assert len(masked(text)) == len(text) and text[secret.end - 8 : secret.end] not in masked(text)
    assert [shape.name for shape in SHAPES if shape not in found] == ["a JSON web token"]


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "ghp_" + "16C7e42F292c6912" + "E7710c838347Ae178B4a",
        "EURASIA" + "ANDPACIFICOCEANS",
        key_file("..."),
        'HEADER = "-----BEGIN RSA ' + 'PRIVATE KEY-----"',
        "https://user:" + "password@host.net",
        "https://x-access-token:" + "${GITHUB_TOKEN}@github.com",
        f"redis://:{some(1, 12)}@localhost:6379",
        f"http://a:{some(1, 12)}@d:2/",
        "https://host.net:8080/a@b",
        "https://one.net:8080,user:" + "word@two.net",
    ],
)
def test_what_a_manual_shows_is_no_finding(text):
    assert live_in(text) == []
