import os

import pytest
from repos import Repo

from .hosts import HOSTS

POLICY = """
use: [adr, agent-guard]
rules:
  no-todo:
    why: Finished code has no notes to self.
    paths: src/**
    forbid: matches(file.text, "TODO")
  releases:
    why: A release cannot be taken back.
    each: tool
    severity: confirm
    forbid: runs("touch released")
"""
FILES = {"doc/adr/0001-cache.md": "# Cache\n\n## Status\n\nAccepted\n", "src/a.py": "x = 1\n"}


@pytest.fixture
def set_up(tmp_path):
    """Gives a host in a repository whose agent settings were just installed, and are not committed."""
    if "AGENT_HOSTS_FOLDER" not in os.environ:
        pytest.skip("downloads the agent hosts: run `python scripts/test_hosts.py`")

    def set_up(name):
        repo = Repo.init(tmp_path / "project")
        repo.policy(POLICY, FILES)
        host = HOSTS[name](tmp_path / "host", repo)
        host.gate("install", "--agent", name)
        return host

    return set_up
