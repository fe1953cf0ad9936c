"""The commit-msg hook judges the message that git will store."""

import re

import pytest
from scenes import NO_TODO, blocked, branch, rule, script, silent

EXACT = rule(r'commit.message == "subject\n\nbody"')


def edit(repo, typed, *options):
    """Commit through an editor that types above git's template."""
    editor = script(repo.path / ".git/editor", '#!/bin/sh\nrest=$(cat "$1")\nprintf "%s\\n" "$TYPED" "$rest" >"$1"\n')
    repo.stage({"a": "Signed-off-by: nobody\n"})
    return repo.run("git", "commit", "-q", *options, env={"GIT_EDITOR": str(editor), "TYPED": typed})


@pytest.mark.parametrize(
    ("settings", "comment", "options"),
    [
        ({}, "# aside\n", ["-v"]),
        ({"core.commentChar": ";"}, "; aside\n", ["-v"]),
        ({"core.commentChar": "auto"}, "", ["-v"]),
        ({"commit.cleanup": "scissors"}, "", []),
        ({"commit.verbose": "2"}, "", []),
        ({"commit.status": "false"}, "# aside\n", ["-v"]),
    ],
    ids=str,
)
def test_comments_and_the_diff_are_no_part_of_the_message(repo, settings, comment, options):
    repo.policy(EXACT)
    repo.install()
    for name, value in settings.items():
        repo.git("config", name, value)
    done = edit(repo, f"\n{comment}subject  \n\n\nbody", *options)
    # A newer git says that `auto` is deprecated.
    done.output = re.sub(r"warning: Support for .*\n(hint:.*\n)*", "", done.output)
    assert silent(done)
    assert repo.outcomes(range="HEAD^..HEAD") == {}


def test_a_hash_is_text_when_the_comment_character_is_another(repo):
    repo.policy(EXACT)
    repo.install()
    repo.git("config", "core.commentChar", ";")
    assert blocked(edit(repo, "subject\n\nbody\n# more"), "r")


def test_an_editor_that_does_nothing_still_has_its_template_stripped(repo):
    repo.policy(EXACT)
    repo.install()
    repo.stage({"a": "x"})
    assert silent(repo.run("git", "commit", "-qve", "-m", "subject", "-m", "body", env={"GIT_EDITOR": ":"}))
    assert repo.outcomes(range="HEAD^..HEAD") == {}


@pytest.mark.parametrize("message", ["#12 mend the cache", "# mend the cache", "#12 mend\n\nfix: the cache"])
def test_a_subject_may_start_with_a_hash(repo, message):
    repo.policy(rule('not starts_with(commit.subject, "#")'))
    repo.install()
    assert blocked(repo.try_commit({"a": "x"}, message), "r")
    repo.commit(message=message)
    assert repo.outcomes(range="HEAD^..HEAD") == {("r", None): "fail"}


def test_an_empty_message_is_judged(repo):
    repo.policy(rule("len(commit.subject) > 0"))
    repo.install()
    assert blocked(repo.try_commit({"a": "x"}, "", ["--allow-empty-message"]), "r")


def test_scissors_in_a_stored_message_hide_nothing(repo):
    repo.policy(rule('not matches(commit.message, "secret")'))
    repo.install()
    message = "subject\n\n# ------------------------ >8 ------------------------\nsecret"
    assert blocked(repo.try_commit({"a": "x"}, message), "r")
    repo.commit(message=message)
    assert repo.outcomes(range="HEAD^..HEAD") == {("r", None): "fail"}


def test_every_kind_of_fixup(repo):
    repo.policy(rule("not commit.is_fixup"))
    branch(repo)
    for option in ("--fixup=main", "--squash=main", "--fixup=amend:main", "--fixup=reword:main", "-mfixup the cache"):
        repo.git("commit", "-q", "--allow-empty", option, env={"GIT_EDITOR": "true"})
    subjects = [each["subject"].split()[0] for each in repo.check(range="main..work")["findings"]]
    assert subjects == ["fixup!", "squash!", "amend!", "amend!"]


def test_a_message_in_another_encoding(repo):
    repo.policy(rule('commit.subject == "café"'))
    repo.install()
    repo.git("config", "i18n.commitEncoding", "ISO-8859-1")
    repo.write({".git/draft": "café\r\n".encode("latin-1")})
    assert silent(repo.run("git", "commit", "-q", "--allow-empty", "-F", ".git/draft"))
    assert repo.outcomes(range="HEAD^..HEAD") == {}


def test_message_rules_wait_for_the_message(repo):
    repo.policy(EXACT)
    repo.write({"sub/draft": "subject\n\nbody\n# aside\n", "sub/huge": "x" * 2**20 + "x"})
    assert repo.outcomes() == {("r", None): "deferred"}
    assert repo.report("--message-file", "draft", cwd="sub")["findings"] == []
    for name, cause in (("sub/huge", "1 MB"), ("absent", "cannot read the message file")):
        done = repo.gate("check", "--message-file", name)
        assert (done.returncode, cause in done.stderr) == (2, True)


@pytest.mark.parametrize("options", [[], ["--edit"]])
def test_one_commit_shows_each_finding_once(repo, options, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", "true")
    advice = """\
    severity: advise
  short: {why: Be brief., severity: advise, require: len(commit.subject) < 3}
  both: {why: Either way., severity: advise, require: 'not changed("a.txt") and commit.subject == "x"'}
"""
    repo.policy(NO_TODO + advice)
    repo.install()
    done = repo.try_commit({"a.txt": "TODO\n"}, options=options)
    assert done.returncode == 0
    assert [done.output.count(f"[{name}]") for name in ("no-todo", "short", "both")] == [1, 1, 1], done.output


def test_the_second_hook_checks_everything_if_the_first_saw_another_change(repo):
    repo.policy(NO_TODO)
    repo.install()
    assert silent(repo.gate("hook", "pre-commit"))
    (repo.path / ".git/hooks/pre-commit").unlink()
    assert blocked(repo.try_commit({"a.txt": "TODO\n"}), "no-todo")


def count_starts(repo):
    """Has the hooks note each stage at which they start Python."""
    for stage in ("pre-commit", "commit-msg"):
        hook = repo.path / ".git/hooks" / stage
        start = "    SOCRATIC_GATE_CALLER="
        hook.write_text(hook.read_text().replace(start, f'    echo "$stage" >>.git/starts\n{start}'))

    def starts():
        noted = (repo.path / ".git/starts").read_text().split()
        (repo.path / ".git/starts").unlink()
        return noted

    return starts


def test_python_starts_once_unless_an_editor_opens_and_a_rule_needs_the_message(repo, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", "true")
    repo.policy(NO_TODO)
    repo.install()
    starts = count_starts(repo)
    assert silent(repo.try_commit({"a.txt": "1"}, options=["--edit"])) and starts() == ["pre-commit"]
    assert blocked(repo.try_commit({"a.txt": "TODO"}), "no-todo") and starts() == ["commit-msg"]
    assert blocked(repo.try_commit(options=["--edit"]), "no-todo") and starts() == ["pre-commit"]
    repo.stage({"a.txt": "2"})
    repo.policy(rule('commit.subject == "change"'))
    assert silent(repo.try_commit({"a.txt": "3"})) and starts() == ["commit-msg"]
    assert silent(repo.try_commit({"a.txt": "4"}, options=["--edit"])) and starts() == ["pre-commit", "commit-msg"]


@pytest.mark.parametrize("second", [None, "#!/bin/sh\nexit 0\n", "not executable"])
def test_the_first_hook_does_the_work_where_the_second_is_not_ours(repo, second):
    repo.policy(NO_TODO)
    repo.install()
    hook = repo.path / ".git/hooks/commit-msg"
    if second is None:
        hook.unlink()
    elif second.startswith("#!"):
        hook.write_text(second)
    else:
        hook.chmod(0o644)
    assert blocked(repo.try_commit({"a.txt": "TODO\n"}), "no-todo")


def test_the_note_of_an_abandoned_commit_spares_the_next_nothing(repo, tmp_path):
    service = tmp_path / "is-up"
    service.touch()
    repo.policy(f"commands: {{up: {{run: [test, -e, '{service}'], ttl: 0}}}}\n" + rule('command("up")'))
    repo.install()
    repo.gate("trust")
    repo.stage({"a.txt": "1"})
    abandoned = repo.run("git", "commit", "-q", env={"GIT_EDITOR": "false"})
    assert "problem with the editor" in abandoned.output
    service.unlink()
    assert blocked(repo.try_commit(), "r")
