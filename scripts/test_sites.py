"""Install MkDocs, VitePress and Docusaurus, and build sites with planted faults. Other arguments go to pytest."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from environment import ROOT, prepare, program

FROM_PYPI = ["mkdocs==1.6.1", "pymdown-extensions"]
FROM_NPM = [
    "vitepress@1.6.4",
    "@docusaurus/core@3.10.2",
    "@docusaurus/preset-classic@3.10.2",
    "react@18",
    "react-dom@18",
]


def install(folder: Path) -> None:
    if not shutil.which("npm"):
        sys.exit("Two of the generators are installed with npm, which is not on the PATH. They need Node 20 or later.")
    for command in (
        [sys.executable, "-m", "venv", folder / "python"],
        [folder / "python/bin/pip", "install", "--quiet", *FROM_PYPI],
        ["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *FROM_NPM],
    ):
        if subprocess.run(command).returncode:
            sys.exit("The generators could not be installed.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--folder", type=Path, default=ROOT / ".venv" / "sites", help="where the generators are kept")
    given, for_pytest = parser.parse_known_args()
    folder = given.folder.resolve()
    prepare(dev=True)
    install(folder)
    env = {**os.environ, "SITE_GENERATORS_FOLDER": str(folder)}
    sys.exit(subprocess.run([program("pytest"), "tests/real_sites", *for_pytest], cwd=ROOT, env=env).returncode)


if __name__ == "__main__":
    main()
