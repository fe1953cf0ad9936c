import json
import shlex
import sys
from hashlib import sha256

import pytest
from repos import POLICY

from socratic_gate.evidence.programs.files import ProgramFiles


def files_of(line, texts=None, **more):
    return ProgramFiles({"run": shlex.split(line), **more}, True, lambda path: (texts or {}).get(path, "").encode())


@pytest.mark.parametrize(
    "line",
    [
        "./own.sh given.json",
        "python3 -B own.py given.json",
        "python3 -W ignore own.py given.json",
        "python3 -m json.tool given.json",
        "sh own given.json",
        "jq . given.json",
        "shellcheck given.sh",
        "lint --config own.toml given.py",
        "lint --config=own.toml given.py",
        "lint --strict -- given.py",
        "uv run --env-file own.env own.py given.py",
        "uv run ruff check given.py",
        "node -r ./own.js own.mjs given.json",
        "timeout 5s env A=1 ./own.sh given.json",
        "sh -ec 'if ./own.sh given.a; then python own.py given.b;. ./own2.sh; fi'",
        "sh -c '! grep -q bad given.txt'",
        "sh -c 'sh own.sh && wc own.sh given.txt'",
    ],
)
def test_a_script_and_an_options_value_are_the_check_and_other_paths_are_checked(line):
    files = files_of(line)
    for path in {word.strip("';./").rpartition("=")[2].partition(";")[0] for word in line.split()}:
        if path.startswith(("own", "given")):
            assert (files.holds(path), path in files.checked) == (path.startswith("own"), path.startswith("given"))


def test_what_files_lists_is_the_check_wherever_it_stands():
    assert not files_of("cat a.txt b.txt", files=["a.txt", "b.*"]).checked


@pytest.mark.parametrize(
    ("line", "texts", "own", "others"),
    [
        (
            "python ci/a.py",
            {"ci/a.py": "import os, b as x\nfrom p.q import (r,\n s)\n# import no", "ci/p/q.py": "from . import t"},
            ["ci/b.py", "ci/p/__init__.py", "ci/p/q/s.py", "ci/p/t.py", "ci/json.py", "ci/__pycache__/b.cpython-9.pyc"],
            ["ci/x.py", "ci/no.py", "b.py", "ci/b.txt"],
        ),
        ("python -m ci.a", {"ci/a.py": "import lib"}, ["ci/a.py", "ci/__init__.py", "lib.py", "re.py"], ["ci/b.py"]),
        (
            "sh ci/a.sh",
            {"ci/a.sh": '. "$(dirname "$0")/b.sh"\nsource ci/c.sh; cat ci/data', "ci/b.sh": ". ${HERE}/lib/d.sh"},
            ["ci/b.sh", "ci/c.sh", "ci/lib/d.sh"],
            ["ci/data", "b.sh"],
        ),
        (
            "node ci/a.js",
            {"ci/a.js": "import b from './b.mjs'\nrequire('./c'); require('./d.json'); require('../e')"},
            ["ci/b.mjs", "ci/c.js", "ci/c/index.js"],
            ["ci/d.json", "e.js"],
        ),
    ],
)
def test_what_a_script_imports_from_beside_it_is_the_check(line, texts, own, others):
    assert list(filter(files_of(line, texts).holds, own + others)) == own


@pytest.fixture
def importing(repo):
    command = {"run": [sys.executable, "-S", "ci/check.py", "data"]}
    policy = json.dumps({"commands": {"c": command}, "rules": {"r": {"require": "command('c')"}}})
    repo.commit({POLICY: policy, "ci/check.py": "import helper", "ci/helper.py": "", "data": ""})
    return repo


def is_trusted(repo):
    return json.loads(repo.gate("trust", "--list", "--format", "json").stdout)["programs"][0]["trusted"]


def test_trust_covers_imports_and_not_what_is_checked(importing, trust):
    importing.commit({"ci/helper.py": None})
    trust()
    importing.write({"data": "other"})
    assert is_trusted(importing)
    importing.write({"ci/helper.py": "", "data": None})
    assert not is_trusted(importing)


def test_a_record_from_before_imports_were_covered_still_counts(importing):
    spec = {"run": [sys.executable, "-S", "ci/check.py", "data"]}
    contents = {path: sha256((importing.path / path).read_bytes()).hexdigest() for path in ("ci/check.py", "data")}
    digest = sha256(json.dumps(["the command c", spec, contents], sort_keys=True).encode()).hexdigest()
    record = {"what": "the command c", "files": list(contents), "at": "2026-06-01T00:00:00+00:00"}
    importing.write({".git/socratic-gate/trust.json": json.dumps({"version": 1, "records": {digest: record}})})
    assert is_trusted(importing)
    importing.write({"ci/check.py": "import os"})
    assert not is_trusted(importing)
