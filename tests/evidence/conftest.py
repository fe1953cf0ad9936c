import pytest


@pytest.fixture
def trust(repo):
    """Runs `trust`, and returns what it printed."""

    def run(*args):
        done = repo.gate("trust", *args)
        assert done.returncode == 0, done.output
        return done.stdout

    return run


@pytest.fixture
def results(repo):
    """For each rule that did not pass: its outcome, a colon, and the whole finding as text."""

    def run(**options):
        return {each["rule"]: f"{each['outcome']}: {each}" for each in repo.check(**options)["findings"]}

    return run
