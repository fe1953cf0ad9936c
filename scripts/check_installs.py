"""Check that the dependencies install without a compiler on each platform. It downloads their wheels.

A plain `pip install` takes the newest version even if that has to be built, so an older wheel does not count.
"""

import subprocess
import sys
import tempfile
import tomllib

from environment import ROOT, prepare, program

PYTHONS = ("3.11", "3.14")
GLIBC = ("manylinux_2_28", "manylinux_2_27", "manylinux_2_26", "manylinux_2_24", "manylinux_2_17", "manylinux2014")
# What uv calls each platform, and the tags of the wheels that it can install.
PLATFORMS = {
    "aarch64-apple-darwin": ["macosx_14_0_arm64"],
    "x86_64-apple-darwin": ["macosx_14_0_x86_64"],
    "x86_64-pc-windows-msvc": ["win_amd64"],
    "x86_64-manylinux_2_28": [f"{tag}_x86_64" for tag in GLIBC],
    "aarch64-manylinux_2_28": [f"{tag}_aarch64" for tag in GLIBC],
    "x86_64-unknown-linux-musl": ["musllinux_1_2_x86_64", "musllinux_1_1_x86_64"],
}
# The README says what to do about these.
MUST_BE_BUILT = {"x86_64-unknown-linux-musl": {"google-re2", "ast-grep-py"}}


def newest(platform: str, python: str) -> list[str]:
    """pip would read the markers by this computer's platform, so uv chooses the versions."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    command = [program("uv"), "pip", "compile", "-q", "--no-header", "--no-annotate", "--python", program("python")]
    command += ["--python-platform", platform, "--python-version", python, "-"]
    wanted = "\n".join(project["dependencies"])
    return subprocess.run(command, input=wanted, stdout=subprocess.PIPE, text=True, check=True).stdout.split()


def without_wheels(pins: list[str], tags: list[str], python: str, folder: str) -> list[str]:
    command = [program("python"), "-m", "pip", "download", "--no-deps", "--only-binary", ":all:", "--dest", folder]
    command += ["--python-version", python, *(f"--platform={tag}" for tag in tags)]
    done = subprocess.run([*command, *pins], capture_output=True, text=True)
    if done.returncode == 0:
        return []
    missing = [pin for pin in pins if f"No matching distribution found for {pin}" in done.stderr]
    if not missing:
        sys.exit(done.stderr)
    others = [pin for pin in pins if pin not in missing]
    return missing + (without_wheels(others, tags, python, folder) if others else [])


def main() -> int:
    prepare(dev=True)
    surprises = 0
    with tempfile.TemporaryDirectory() as folder:
        for platform, tags in PLATFORMS.items():
            for python in PYTHONS:
                missing = without_wheels(newest(platform, python), tags, python, folder)
                said = f"no wheel of {', '.join(missing)}" if missing else "wheels only"
                print(f"{platform}, Python {python}: {said}", flush=True)
                surprises += {pin.partition("==")[0] for pin in missing} != MUST_BE_BUILT.get(platform, set())
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
