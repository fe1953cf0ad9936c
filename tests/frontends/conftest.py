"""What the real installers need in order to install this project with no network."""

import tomllib
import zipfile
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from repos import ROOT


@pytest.fixture(scope="session")
def offline(tmp_path_factory):
    """Variables that give pip and uv no index, and wheels of the dependencies that are installed here."""
    folder = tmp_path_factory.mktemp("wheels")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    waiting, packed = names(project["build-system"]["requires"] + project["project"]["dependencies"]), set()
    while waiting:
        name = canonicalize_name(waiting.pop())
        if name not in packed:
            packed.add(name)
            pack(metadata.distribution(name), folder)
            waiting += names(metadata.requires(name) or [])
    return {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(folder),
        "PIP_COMPILE": "0",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "VIRTUALENV_NO_PERIODIC_UPDATE": "1",
        "UV_OFFLINE": "1",
        "UV_FIND_LINKS": str(folder),
        "UV_PYTHON_DOWNLOADS": "never",
    }


def names(requirements):
    listed = map(Requirement, requirements)
    return [each.name for each in listed if each.marker is None or each.marker.evaluate({"extra": ""})]


def pack(installed, folder):
    tag = next(line[5:] for line in installed.read_text("WHEEL").splitlines() if line.startswith("Tag: "))
    name = canonicalize_name(installed.name).replace("-", "_")
    tag = tag.replace("py2-", "py3-")
    with zipfile.ZipFile(folder / f"{name}-{installed.version}-{tag}.whl", "w", strict_timestamps=False) as wheel:
        files = [file for file in installed.files if file.suffix != ".pyc" and file.parts[0] != ".."]
        for file in files:
            if file.name == "RECORD":
                wheel.writestr(str(file), "".join(f"{each},,\n" for each in files))
            else:
                wheel.write(file.locate(), str(file))
