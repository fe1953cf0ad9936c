version: 1
about: Branches have plain names, and the target is never rewritten or deleted.

settings:
  pattern:
    about: A regular expression for a branch's name. The default allows lower case and ticket keys such as `ABC-12`.
    form: regex
    default: '^(?:[a-z0-9._/-]|[A-Z][A-Z0-9]+-[0-9]+)+$'
  exempt:
    about: Globs for names that tools choose, which need not match.
    form: glob
    default: ["{dependabot,renovate,gh-readonly-queue}/**", "revert-*", "revert-*/**", "*-patch-[0-9]*"]
  protected:
    about: Globs for the branches that are protected as the target is.
    form: glob
    default: [main, master]

define:
  is_protected(name): name == get(branch.target, "") or glob(name, data.protected)
  to_protected_branch: starts_with(push.ref, "refs/heads/") and is_protected(push.ref[len("refs/heads/"):])

rules:
  name:
    message: the branch cannot be named {branch.name}
    why: Branch names end up in URLs, image tags and folders, where capitals and odd characters break things.
    each: branch
    when: branch.name != get(branch.target, "") and not glob(branch.name, data.protected + data.exempt)
    require: matches(branch.name, data.pattern)
    fix: rename the branch with `git branch -m NAME`

  no-force-push:
    message: "{push.ref} cannot be force-pushed"
    why: Others have built on these commits, and a force push takes them away.
    each: push
    when: to_protected_branch
    forbid: push.is_force
    fix: pull and push again without force; undo a published commit with `git revert`

  no-deletion:
    message: "{push.ref} cannot be deleted"
    why: Every clone and open pull request depends on this branch.
    each: push
    when: to_protected_branch
    forbid: push.is_delete
    fix: leave {push.ref} in place
