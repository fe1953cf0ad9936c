"""Policies and small helpers that the tests of git's behaviour share."""

NO_TODO = """
rules:
  no-todo:
    why: Unfinished work stays out.
    each: file
    when: glob(file.path, "**/*.txt")
    forbid: matches(file.text, "TODO")
"""

MIGRATIONS = """
rules:
  append-only:
    why: A migration that has run must not change.
    each: file
    when: glob(file.path, "migrations/**")
    require: file.status == "added"
"""

RECORDS = """
documents:
  adr:
    paths: adr/*.md
    id: id
    fields:
      id: {required: true, type: integer}
      status: {required: true, one_of: [proposed, accepted, superseded]}
      see: {type: integer, refers_to: adr}
    lifecycle:
      field: status
      start: [proposed]
      moves: {proposed: [accepted], accepted: [superseded]}
      frozen: [accepted]
"""
# The outcome of a change that loosens the policy, and a message with which it may.
WEAKENED = {("policy.weakened", None): "fail"}
AGREED = "Loosen the policy\n\nGate-Waive: policy.weakened it is agreed"


def rule(condition, each="commit", name="r", **keys):
    more = "".join(f"    {key}: {value}\n" for key, value in keys.items())
    return f"rules:\n  {name}:\n    why: It matters.\n    each: {each}\n{more}    require: >-\n      {condition}\n"


def record(number, status="proposed", see=None, body="Text."):
    reference = f"see: {see}\n" if see else ""
    return f"---\nid: {number}\nstatus: {status}\n{reference}---\n{body} Record {number}.\n"


def branch(repo, name="work", start="HEAD"):
    repo.git("switch", "-q", "-c", name, start)


def blocked(done, rule_id):
    return done.returncode == 1 and f"[{rule_id}]" in done.output


def silent(done):
    return (done.returncode, done.output) == (0, "")


def at_both_gates(repo, files=None):
    """The outcomes of a change when staged. Once it is committed, its range has to give the same."""
    repo.stage(files or {})
    staged = repo.outcomes(message="change")
    repo.git("commit", "-q", "--no-verify", "--allow-empty", "-m", "change")
    assert repo.outcomes(range="main..HEAD") == staged
    return staged


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def diverge(repo, on_main, on_work):
    """Commit once on main, and once on `work`, which starts where main stood and is left checked out."""
    repo.git("branch", "work")
    repo.commit(on_main)
    repo.git("switch", "-q", "work")
    return repo.commit(on_work)


def numbered(**replaced):
    """Twelve lines, so that edits can be far enough apart to merge. `l3="x"` replaces the third."""
    return "".join(replaced.get(f"l{n}", f"line {n}") + "\n" for n in range(1, 13))
