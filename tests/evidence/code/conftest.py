import pytest
from in_process import json_from


@pytest.fixture
def value(repo):
    """Gives an expression's value for the first of some files."""

    def of(expression, files):
        repo.stage(files)
        [row] = json_from(repo.path, "eval", expression, next(iter(files)))[1]
        return row.get("value", row)

    return of
