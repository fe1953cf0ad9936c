import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from repos import Repo

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def isolated_environment(tmp_path_factory):
    """No test sees the developer's git settings, or the hook or CI job that runs the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GIT_", "GITHUB_", "GITLAB_", "CI_", "PRE_COMMIT", "SOCRATIC_")):
                patch.delenv(name)
        for name in ("FORCE_COLOR", "NO_COLOR"):
            patch.delenv(name, raising=False)
        config = tmp_path_factory.mktemp("git") / "config"
        config.write_text(
            "[user]\nname = Test\nemail = test@example.com\n"
            "[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
        )
        patch.setenv("GIT_CONFIG_GLOBAL", str(config))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("COLUMNS", "100")
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        yield


@pytest.fixture
def repo(tmp_path):
    return Repo.init(tmp_path / "repo")
