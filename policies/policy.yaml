# This repository's own gate.
version: 1

define:
  ordinary_commit: not commit.is_merge and not commit.is_fixup and not starts_with(commit.subject, "Revert ")

rules:
  subject-form:
    why: The log is read one subject at a time, so each is a short sentence with a capital and no full stop.
    when: ordinary_commit
    require:
      all:
        - matches(commit.subject, "^[A-Z]")
        - len(commit.subject) <= 72
        - not ends_with(commit.subject, ".")

  source-comes-with-tests:
    why: A change of behaviour that no test notices can be undone without anyone noticing.
    each: branch
    severity: advise
    when: changed("socratic_gate/**/*.py", "hooks/**")
    require: changed("tests/**")

  no-conflict-markers:
    why: A conflict marker means that a merge was left half done.
    each: file
    when: not file.is_binary
    forbid: find_all(file.text, "(?m)^(?:<{7}|>{7}) .*")

  data-is-never-run:
    why: Policies, documents and caches come from strangers, so the package never evaluates or unpickles anything.
    each: file
    when: glob(file.path, "socratic_gate/**/*.py")
    forbid:
      any:
        - find_all(file.text, r"(?m)(?:^|[^.\w])(eval|exec)\(")
        - find_all(file.text, r"(?m)^\s*(?:import|from) (pickle|marshal|shelve)\b")

  no-large-files:
    why: Every clone carries a large file for good, even after it is deleted.
    each: file
    require: file.size <= 500000
