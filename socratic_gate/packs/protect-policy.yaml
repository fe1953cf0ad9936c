version: 1
about: A change to the policy, hooks, workflows or CODEOWNERS needs an owner's approval.

settings:
  paths:
    about: Globs for the files that decide what is checked, beside the policy's own and those that it names.
    form: glob
    default:
      - "**/.socratic-gate/**"
      - "{,.github/,.gitlab/,docs/}CODEOWNERS"
      - "{.github/workflows/**,.github/actions/**,.gitlab-ci.yml}"
      - "{.githooks/**,.husky/**,.lefthook/**,.pre-commit-config.yaml,lefthook.yml}"
      - "{.claude/settings.json,.codex/hooks.json,.cursor/hooks.json,.gemini/settings.json,.opencode/plugins/**}"
      - ".github/{hooks/**,copilot/settings.json}"
  also:
    about: Globs to protect besides those.
    form: glob
    default: []

rules:
  owner-approval:
    message: a change to the gate needs an owner's approval
    why: Whoever can change the gate can get anything through it, so such a change needs a second person.
    each: branch
    let: {protected: data.paths + data.also}
    when: changed(protected) or changed(policy_files())
    require: owners_approved(protected) and owners_approved(policy_files())
    fix: ask an owner of these files, as the target's CODEOWNERS names them, to approve the latest commit
