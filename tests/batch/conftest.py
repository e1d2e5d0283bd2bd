import datetime
import json
import subprocess
import sys

import numpy as np
import pytest

from auditor.batch.config import load_batch
from auditor.batch.runner import run_batch


class Project:
    """A folder with an audits.toml, whose audits read `<name>-<date>.csv`."""

    def __init__(self, folder):
        self.folder, self.out, self.config = folder, folder / "audits", folder / "audits.toml"
        self.log, self.processes = [], []

    def configure(self, *names, defaults="", extra="", format="json"):
        """`extra` goes under the last audit."""
        head = f'[defaults]\ninput = "{{name}}-{{date}}.csv"\nformat = "{format}"\n{defaults}\n'
        audits = "".join(f'[[audit]]\nname = "{name}"\n' for name in names)
        self.config.write_text(head + audits + extra, encoding="utf-8")

    def path(self, name, month=1):
        return self.folder / f"{name}-2026-{month:02}-01.csv"

    def export(self, name, month=1, gap=0.0, rows=1000, groups=("f", "m"), column="sex"):
        """Evenly spread scores whose DP distance is exactly `gap`. Each month's bytes differ."""
        lines = [
            f"{score + month},{group}\n"
            for group, shift in zip(groups, (0, round(gap * rows)), strict=True)
            for score in np.arange(rows) + shift
        ]
        self.path(name, month).write_text(f"y_pred,{column}\n" + "".join(lines), encoding="utf-8")

    def run(self, month=1, **options):
        self.log.clear()
        batch = load_batch(self.config, datetime.date(2026, month, 1))
        return run_batch(batch, log=self.log.append, **options)

    def command(self, *arguments):
        """Start `audit` in the folder."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        line = [sys.executable, "-m", "auditor", *arguments]
        self.processes.append(subprocess.Popen(line, cwd=self.folder, **pipes))
        return self.processes[-1]

    def text(self, name):
        return (self.out / name).read_text(encoding="utf-8")

    def dp(self, name, month=1):
        report = json.loads(self.text(f"{name}/2026-{month:02}-01/report.json"))
        return round(report["attributes"][0]["dp"]["value"], 6)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    yield project
    for process in project.processes:
        with process:
            process.kill()
