"""Install the real package managers, and hold the `lockfiles` pack against them. Other arguments go to pytest."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from environment import ROOT, prepare, program

FROM_NPM = ["pnpm@12.31.0", "@yarnpkg/cli-dist@4.19.0", "yarn@1.22.22"]
FROM_PYPI = ["uv==0.14.0", "poetry==2.5.4"]


def install(folder: Path) -> None:
    if missing := [name for name in ("npm", "cargo") if not shutil.which(name)]:
        sys.exit(f"This needs {' and '.join(missing)} on the PATH.")
    for command in (
        ["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *FROM_NPM],
        [program("uv"), "venv", "--quiet", "--allow-existing", folder / "python"],
        [program("uv"), "pip", "install", "--quiet", "--compile-bytecode", "--python", folder / "python", *FROM_PYPI],
    ):
        if subprocess.run(list(map(str, command))).returncode:
            sys.exit("The package managers could not be installed.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    default = ROOT / ".venv" / "managers"
    parser.add_argument("--folder", type=Path, default=default, help="where they are kept, with their answers")
    given, for_pytest = parser.parse_known_args()
    folder = given.folder.resolve()
    prepare(dev=True)
    install(folder)
    env = {**os.environ, "PACKAGE_MANAGERS_FOLDER": str(folder)}
    sys.exit(subprocess.run([program("pytest"), "tests/real_managers", *for_pytest], cwd=ROOT, env=env).returncode)


if __name__ == "__main__":
    main()
