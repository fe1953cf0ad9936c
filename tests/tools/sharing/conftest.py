import pytest
from repos import Repo

PACK = """\
about: Our baseline.
settings:
  banned: {about: What must not be committed., default: ["**/*.log"], form: glob}
rules:
  no-logs: {each: file, when: 'glob(file.path, data.banned)', require: 'file.status == "deleted"'}
"""


class Upstream(Repo):
    """A repository whose folder `base` is a pack."""

    def release(self, tag, files):
        self.commit({f"base/{path}": content for path, content in files.items()})
        self.git("tag", "-fam", tag, tag)


@pytest.fixture
def upstream(tmp_path):
    source = Upstream.init(tmp_path / "policies")
    source.pack = PACK
    source.release("v1.0.0", {"pack.yaml": PACK})
    return source


@pytest.fixture
def add(repo, upstream, call):
    def run(*more, status=0):
        done = call(repo, "pack", "add", upstream.path, "--path", "base", *more)
        assert done.returncode == status, done.output
        return done

    return run
