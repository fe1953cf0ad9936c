import io
import json

from scenes import NO_TODO, RECORDS, branch, record

from socratic_gate import options

DEPLOYS = """
canon: {prod: {file: state.json}}
commands: {lint: {run: [touch, ran]}}
rules:
  up: {when: changed("deploy/**"), require: 'canon("services").up'}
  reviewed: {when: changed("deploy/**"), require: len(pr.approvers) > 0}
  linted: {when: changed("deploy/**"), require: command("lint")}
"""


def state(up):
    return {"state.json": json.dumps({"services": [{"up": up}]})}


def backtest(repo, *args):
    done = repo.gate("backtest", "--format", "json", *args)
    assert done.returncode == 0, done.output
    return json.loads(done.stdout)


def test_old_commits_are_judged_by_todays_policy(repo):
    repo.commit({"adr/1.md": record(1), "adr/2.md": record(2, see=1)})
    repo.commit({"adr/2.md": record(2, "accepted", see=1)})
    undone = repo.commit({"adr/2.md": record(2, see=1)}, "reopen the second")
    repo.commit({"other": "x"})
    orphaned = repo.commit({"adr/1.md": None})
    doubled = repo.commit({"adr/3.md": record(2)})
    repo.policy(RECORDS)
    result = backtest(repo)
    assert [(each["commit"], each["rule"]) for each in result["findings"]] == [
        (undone, "adr.lifecycle"),
        (orphaned, "adr.field.see"),
        (doubled, "adr.unique"),
        (doubled, "adr.unique"),
    ]
    assert (result["commits"], result["blocked"], result["rules"]["adr.frozen"]) == (7, 3, {"fail": 0, "unknown": 0})
    assert backtest(repo, "HEAD~2..HEAD")["blocked"] == 1
    text = repo.gate("backtest").stdout
    assert f"adr.lifecycle would have blocked 1 commit\n  {undone[:10]} reopen the second" in text
    assert repo.gate("backtest", "nowhere").returncode == 2


def test_a_merged_branch_is_one_change(repo):
    repo.commit()

    def merge(name, *commits):
        branch(repo, name)
        for files, message in commits:
            repo.commit(files, message)
        repo.git("switch", "-q", "main")
        repo.commit({f"before-{name}": ""})
        repo.git("merge", "-q", "-m", "wip", name)
        return repo.git("rev-parse", "HEAD")

    merge("mended", ({"a.txt": "TODO\n"}, "start"), ({"a.txt": "done\n"}, "finish"))
    unfinished = merge("unfinished", ({"b.txt": "TODO\n"}, "start"), ({"b.txt": "TODO\nmore\n"}, "go on"))
    untidy = merge("untidy", ({"c": "1"}, "wip"), ({"c": "2"}, "finish"))
    repo.policy(NO_TODO + "  tidy: {forbid: commit.subject == 'wip'}")
    result = backtest(repo)
    assert [(each["commit"], each["rule"]) for each in result["findings"]] == [
        (unfinished, "no-todo"),
        (untidy, "tidy"),
    ]
    assert (result["commits"], result["blocked"]) == (8, 2)


def test_what_history_does_not_hold_is_counted_apart_and_nothing_is_run(repo):
    repo.commit({"deploy/a": "1"})
    repo.commit(state(False))
    down = repo.commit({"deploy/a": "2"})
    repo.policy(DEPLOYS, state(True))
    repo.gate("trust")
    result = backtest(repo)
    assert [(each["commit"], each["rule"]) for each in result["findings"]] == [(down, "up")]
    assert result["not_in_history"] == {"up": 1, "reviewed": 2, "linted": 2}
    assert not (repo.path / "ran").exists()


def test_long_work_at_a_terminal_shows_a_bar(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    for screen, seconds, shown in ((Terminal(), 5, True), (Terminal(), 0, False), (io.StringIO(), 5, False)):
        monkeypatch.setattr("sys.stderr", screen)
        monkeypatch.setattr(options, "monotonic", iter([0, seconds]).__next__)
        with options.ProgressBar() as bar:
            bar("Replaying [bold] commits", 3, 10)
        assert ("Replaying [bold] commits" in screen.getvalue()) == shown


def test_an_old_fault_in_a_header_is_let_off_only_while_it_is_the_same(repo):
    def page(owner, body):
        return {"a.md": f"---\nowner: {owner}\n---\n{body}\n"}

    added = repo.commit(page("x", "One."))
    repo.commit(page("x", "Two."))
    worse = repo.commit(page("y", "Two."))
    emptied = repo.commit(page("y", ""))
    repo.policy("""
        documents: {page: {paths: "*.md", existing: allow, fields: {owner: {one_of: [a]}}}}
        rules:
          says-something: {each: page, existing: allow, require: 'matches(file.text, "[.]")'}
          strict: {each: page, require: doc.owner != "y"}
        """)
    assert [(each["commit"], each["rule"]) for each in backtest(repo)["findings"]] == [
        (added, "page.field.owner"),
        (worse, "page.field.owner"),
        (worse, "strict"),
        (emptied, "says-something"),
        (emptied, "strict"),
    ]
