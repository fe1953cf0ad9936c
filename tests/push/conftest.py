import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from types import SimpleNamespace

import forge
import pytest
from repos import Repo

from socratic_gate.frontends.cli import main


def _call(repo, *argv, env=None, stdin=""):
    out, err = io.StringIO(), io.StringIO()
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
        patch.chdir(repo.path)
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        for name, value in (env or {}).items():
            patch.setenv(name, value)
        status = main([str(word) for word in argv])
    done = SimpleNamespace(returncode=status, stdout=out.getvalue(), output=out.getvalue() + err.getvalue())
    assert "this is a bug" not in done.output and forge.TOKEN not in done.output, done.output
    if "json" in argv and status != 2:
        done.report = json.loads(done.stdout)
        done.outcomes = {finding["rule"]: finding["outcome"] for finding in done.report["findings"]}
        done.notes = " ".join(done.report["notes"])
        assert status == (done.report["verdict"] == "block")
    return done


@pytest.fixture
def call():
    """Run the command line in this process, which spares starting Python."""
    return _call


@pytest.fixture
def api():
    with forge.Api() as api:
        yield api


@pytest.fixture
def server(repo, tmp_path):
    """A bare repository that is `repo`'s origin."""
    bare = Repo.init(tmp_path / "server.git", "--bare")
    repo.git("remote", "add", "origin", bare.path)
    return bare


@pytest.fixture
def ci(repo, api, tmp_path):
    """Run `ci` on a GitHub event. Its files are in `ci.folder`."""

    def run(name, payload, *more, job=repo, env=None, format="json"):
        variables = forge.github_env(run.folder, name, payload, api) | (env or {})
        done = _call(job, "ci", "--format", format, *more, env=variables)
        assert (run.folder / "output").read_text() == f"verdict={('pass', 'block', 'error')[done.returncode]}\n"
        done.summary = (run.folder / "summary").read_text()
        assert forge.TOKEN not in done.summary
        return done

    run.folder = tmp_path / "runner"
    return run
