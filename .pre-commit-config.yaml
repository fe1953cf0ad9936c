# The programs come from the active environment: run `python3 scripts/test.py` once, and activate .venv.
default_install_hook_types: [pre-commit, commit-msg]
default_stages: [pre-commit]
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^(socratic_gate/|pyproject\.toml$)
        pass_filenames: false
      - id: import-linter
        name: import-linter
        entry: lint-imports
        language: system
        files: ^(socratic_gate/|pyproject\.toml$)
        pass_filenames: false
      - id: socratic-gate
        name: socratic-gate
        entry: socratic-gate hook --framework pre-commit
        language: system
        always_run: true
        pass_filenames: false
      - id: socratic-gate-commit-msg
        name: socratic-gate (message)
        entry: socratic-gate hook --framework commit-msg
        language: system
        stages: [commit-msg]
