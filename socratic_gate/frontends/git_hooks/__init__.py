"""Git's hooks: installing them, and what each does."""

STAGES = ("pre-commit", "commit-msg", "pre-merge-commit", "pre-push", "pre-receive")
