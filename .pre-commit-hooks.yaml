# Only pre-commit is installed by default. For the others, add to your .pre-commit-config.yaml:
#   default_install_hook_types: [pre-commit, pre-merge-commit, commit-msg, pre-push]
- id: socratic-gate
  name: socratic-gate
  description: Judge the staged change by the repository's policy.
  entry: socratic-gate hook --framework pre-commit
  language: python
  stages: [pre-commit, pre-merge-commit, manual]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0

- id: socratic-gate-commit-msg
  name: socratic-gate (message)
  description: Judge the commit message, and the rules that waited for it.
  entry: socratic-gate hook --framework commit-msg
  language: python
  stages: [commit-msg]
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0

- id: socratic-gate-push
  name: socratic-gate (push)
  description: Judge the pushed commits by the target's policy.
  entry: socratic-gate hook --framework pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0
