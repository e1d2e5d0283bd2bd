import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from auditor.cli.main import main


class Run(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The command line, in this process and in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["audit", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def write_preds(tmp_path):
    def write(name="preds.csv", rows=400, gap=1.0, seed=0):
        rng = np.random.default_rng(seed)
        scores = rng.normal(gap * (np.arange(rows) % 2))
        columns = {"y_true": rng.normal(scores), "y_pred": scores, "sex": ["f", "m"] * (rows // 2)}
        pd.DataFrame(columns).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write
