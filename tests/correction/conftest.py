import shlex

import pytest

from tests.cli.conftest import run as run_arguments  # noqa: F401


@pytest.fixture
def run(run_arguments):  # noqa: F811
    """Runs an `audit` command line in an empty folder, and checks its exit code."""

    def run(line, code=0):
        said = run_arguments(*shlex.split(line))
        assert said.code == code, said.err
        return said

    return run
