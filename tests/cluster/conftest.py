import json
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

from auditor.cluster import parts, summary


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART_ROWS", 20_000)
    monkeypatch.setattr(summary, "SUMMARY_ROWS", 30_000)


@pytest.fixture
def tiny_parts(small_parts, monkeypatch):
    monkeypatch.setattr(parts, "PART_ROWS", 40)


@pytest.fixture(scope="session")
def frame():
    rng, rows = np.random.default_rng(0), 240_000
    female = rng.random(rows) < 0.3
    scores = rng.lognormal(3 + 0.3 * female, 0.5)
    return pd.DataFrame(
        {
            "y_true": scores * rng.lognormal(0, 0.3, rows),
            "y_pred": np.where(rng.random(rows) < 0.001, np.nan, scores),
            "sex": np.where(rng.random(rows) < 0.01, "", np.where(female, "female", "male")),
        }
    )


@contextmanager
def _scheduler(folder, workers):
    """A real scheduler and worker processes on loopback, started in another folder."""
    contact = folder / "scheduler.json"
    shared = ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
    roles = [["scheduler", "--port=0"], *[["worker", "--nthreads=1", "--no-nanny"]] * workers]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *role, *shared, f"--scheduler-file={contact}"],
            stderr=subprocess.DEVNULL,
            cwd=folder,
        )
        for role in roles
    ]
    try:
        while not contact.exists() or not contact.read_text().endswith("}"):
            assert processes[0].poll() is None
            time.sleep(0.05)
        yield json.loads(contact.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def two_workers(tmp_path_factory):
    with _scheduler(tmp_path_factory.mktemp("cluster"), 2) as running:
        yield running
