"""`lint` and `test` both speak of a glob that misses what its author meant."""

import json

import pytest
from repos import POLICY

PACK = """\
about: Keeps notes tidy.
settings:
  notes: {default: ["notes/**"], about: The notes.}
rules:
  done: {paths: $notse, why: It is not done., forbid: '"TODO" in file.text'}
"""


@pytest.mark.parametrize("command", ["lint", "test"])
def test_a_glob_with_no_slash_that_would_match_deeper_down(repo, command):
    rules = {
        "keys": {"forbid": 'added("*.pem", "/.env", "cache/")', "bad": {"a.pem": ""}},
        "both": {"forbid": 'added("*.pem", "**/*.pem")'},
        "code": {"paths": "*.py", "forbid": 'glob(file.path, "*.log")'},
    }
    repo.commit({POLICY: json.dumps({"rules": rules}), "a.py": "", "src/b.py": "", "web/.env": "", "web/cache/a": ""})
    repo.write({"certs/a.pem": "", "logs/a.log": ""})
    said = " ".join(repo.gate(command).output.split())
    assert said.count("matches only at the root") == 4
    assert all(f'write "**/{glob}"' in said for glob in ("*.pem", "cache/", "*.py", "*.log"))


def test_a_setting_that_a_pack_does_not_have(repo, tmp_path):
    source = type(repo).init(tmp_path / "tidy")
    source.commit({"pack.yaml": PACK})
    source.git("tag", "v1.0.0")
    repo.commit({POLICY: "version: 1\n", "notes/a.md": ""})
    added = repo.gate("pack", "add", str(source.path))
    assert added.returncode == 0, added.output
    for command in (["lint"], ["test", "--pack", str(source.path)]):
        result = repo.gate(*command)
        assert result.returncode != 0 and '"$notse" in `paths` is no setting' in result.output
    repo.write({"$notse": ""})
    assert "no setting" not in repo.gate("lint").output
