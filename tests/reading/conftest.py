"""Real servers on loopback, for the length of the test run."""

import os

import numpy as np
import pandas as pd
import pytest

from auditor.core.column_options import SampleOptions
from auditor.prepare.load import read_input
from tests.reading.postgres import postgres_programs, running_postgres

PASSWORD = "hunter2-Zq9"


@pytest.fixture(scope="session")
def people():
    rng, rows = np.random.default_rng(0), 400
    female = rng.random(rows) < 0.4
    return pd.DataFrame(
        {
            "customer_id": np.arange(rows),
            "y_pred": (rng.random(rows) + 0.3 * female).round(4),
            "y_true": rng.integers(0, 2, rows),
            "sex": np.where(female, "female", "male"),
        }
    )


@pytest.fixture
def rows_of():
    """The audited rows of a source, in an order of their own."""

    def rows_of(source, **options):
        rows = read_input(source, SampleOptions(**options)).load().rows
        (sex,) = rows.attributes
        groups = np.array([*sex.names, ""])[sex.codes]
        return sorted(zip(rows.keys, rows.scores, rows.labels, groups, strict=True))

    return rows_of


@pytest.fixture(scope="session")
def postgres():
    """The URL of a PostgreSQL server that asks for a password."""
    if not postgres_programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with running_postgres(PASSWORD) as url:
        yield url


@pytest.fixture
def bucket(monkeypatch):
    """The file system of an S3 server that holds the empty bucket `scores`."""
    from moto.server import ThreadedMotoServer
    from s3fs import S3FileSystem

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ALLOW_HTTP": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    S3FileSystem.clear_instance_cache()
    system = S3FileSystem(endpoint_url=settings["AWS_ENDPOINT_URL"], skip_instance_cache=True)
    system.mkdir("scores")
    yield system
    system.rm("scores", recursive=True)
    S3FileSystem.clear_instance_cache()
    server.stop()
