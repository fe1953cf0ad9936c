import gc
import json
import os
import shutil
import signal
import sys
from pathlib import Path

import forge
import pytest
from hypothesis import HealthCheck, settings
from repos import ROOT, Repo, git_version

from socratic_gate.language.readings import is_worth_a_hint
from socratic_gate.outgoing import forget_secrets
from socratic_gate.policy.model import Rule

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Whatever PYTHONDONTWRITEBYTECODE says, or each run would compile every test and all that it imports.
sys.dont_write_bytecode = False


REFTABLE = "[init]\ndefaultRefFormat = reftable\n"
CONFIG_HOOK = '[hook "other"]\ncommand = exit 0 && :\nevent = pre-commit\nevent = commit-msg\nevent = pre-push\n'


def pytest_addoption(parser):
    parser.addoption("--reftable", action="store_true", help="keep every repository's refs in a reftable")
    parser.addoption("--config-hook", action="store_true", help="declare another tool's hook in git's config")


def pytest_configure(config):
    # A job in the background ignores Ctrl-C, and would hand that down.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    # An older git would ignore the setting, and the run would prove nothing.
    for option, version in (("--reftable", (2, 47)), ("--config-hook", (2, 54))):
        if config.getoption(option) and git_version() < version:
            raise pytest.UsageError(f"{option} needs git {version[0]}.{version[1]} or later")


def pytest_collection_finish():
    # What is imported by now stays, and walking it again and again would cost more than many tests do.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)


@pytest.fixture(autouse=True)
def no_secrets_of_other_tests():
    forget_secrets()


@pytest.fixture(autouse=True, scope="session")
def isolated_environment(tmp_path_factory, pytestconfig):
    """No test sees the developer's git settings, or the hook or CI job that runs the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GIT_", "GITHUB_", "GITLAB_", "CI_", "PRE_COMMIT", "SOCRATIC_")):
                patch.delenv(name)
        # Without bytecode, each of the many processes that the tests start would compile the whole package.
        for name in ("FORCE_COLOR", "NO_COLOR", "PYTHONDONTWRITEBYTECODE"):
            patch.delenv(name, raising=False)
        config = tmp_path_factory.mktemp("git") / "config"
        config.write_text(
            "[user]\nname = Test\nemail = test@example.com\n"
            "[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\nfsync = none\n"
            + (REFTABLE if pytestconfig.getoption("--reftable") else "")
            + (CONFIG_HOOK if pytestconfig.getoption("--config-hook") else "")
        )
        patch.setenv("GIT_CONFIG_GLOBAL", str(config))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("COLUMNS", "100")
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        yield


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """A repository holding this project as its users get it, uncommitted edits included."""
    repo = Repo.init(tmp_path_factory.mktemp("published") / "socratic-gate")
    for name in ("socratic_gate", "hooks"):
        shutil.copytree(ROOT / name, repo.path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", ".pre-commit-hooks.yaml", "action.yml"):
        shutil.copy(ROOT / name, repo.path)
    repo.commit()
    return repo


@pytest.fixture
def repo(tmp_path):
    return Repo.init(tmp_path / "repo")


def _call(repo, *argv, **options):
    done = repo.gate(*argv, **options)
    status, done.words = done.returncode, " ".join(done.output.split())
    assert "this is a bug" not in done.output and forge.TOKEN not in done.output, done.output
    if "json" in argv and status != 2:
        done.report = json.loads(done.stdout)
        if "verdict" in done.report and "findings" in done.report:
            done.outcomes = {finding["rule"]: finding["outcome"] for finding in done.report["findings"]}
            done.notes = " ".join(done.report["notes"])
            assert status == (done.report["verdict"] == "block")
    return done


@pytest.fixture
def call():
    """`Repo.gate`, with a JSON report parsed, and `words` for the output however it was wrapped."""
    return _call


@pytest.fixture
def api():
    with forge.Api() as api:
        yield api


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses that a forge's API asked for, none of which is taken."""
    asked = []
    monkeypatch.setattr("socratic_gate.evidence.forge.api.sleep", asked.append)
    return asked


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


@pytest.fixture
def one_reading_only(monkeypatch):
    """Fails a test in which some rule's verdict depends on which of two readings is taken."""
    evaluate, relying = Rule.evaluate, []

    def evaluate_both(rule, scope):
        usual = rule.tree.evaluate(scope).truth
        scopes = [each for each in rule.other_scopes(scope) if usual or is_worth_a_hint(each)]
        others = {rule.tree.evaluate(each).truth for each in scopes} - {usual, None}
        relying.extend([rule.id] if others or scope.otherwise else [])
        return evaluate(rule, scope)

    monkeypatch.setattr(Rule, "evaluate", evaluate_both)
    yield
    assert relying == []
