"""Set up .venv, then run the linters, the type checker and the tests. Arguments go to pytest."""

import subprocess
import sys

from environment import ROOT, prepare, program


def main() -> None:
    prepare(dev=True)
    steps = [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["mypy"],
        ["lint-imports"],
        ["pytest", "-n", "auto", *sys.argv[1:]],
    ]
    # Every step runs, so that one round shows all that is wrong.
    failed = []
    for name, *arguments in steps:
        command = " ".join([name, *arguments])
        print(f"\n$ {command}", flush=True)
        if subprocess.run([program(name), *arguments], cwd=ROOT).returncode:
            failed.append(command)
    if failed:
        sys.exit(f"\nFailed: {'; '.join(failed)}")
    print("\nAll checks passed.")


if __name__ == "__main__":
    main()
