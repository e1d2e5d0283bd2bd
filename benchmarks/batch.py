"""Twenty audits in one batch against twenty separate reports, and the cost of a long history.

Run: python benchmarks/batch.py
"""

import datetime
import os
import shutil
import tempfile
from pathlib import Path

from harness import AUDIT, compile_auditor, predictions, time_once, timed
from pyarrow import csv

MODELS, ROWS, HISTORY = 20, 100_000, 1_000
DATE = datetime.date(2026, 1, 1)


def batch_command(folder: Path, models: int) -> list[str | Path]:
    """The limits are wide, so that the batch exits with 0. They change none of the work."""
    config = folder / "audits.toml"
    audits = "".join(f'[[audit]]\nname = "m{number}"\n' for number in range(models))
    config.write_text(f'[defaults]\ninput = "{{name}}.csv"\nmax_dp = 0.5\nmin_ratio = 0\n{audits}')
    return [AUDIT, "batch", config, "--as-of", str(DATE), "--force"]


def add_history(out: Path) -> None:
    """Copy each audit's report to earlier dates, until there are `HISTORY` in all."""
    reports = list(out.glob(f"*/{DATE}/report.json"))
    for report in reports:
        for days in range(1, HISTORY // len(reports) + 1):
            earlier = report.parents[1] / str(DATE - datetime.timedelta(days))
            earlier.mkdir()
            shutil.copy(report, earlier)


def main() -> None:
    compile_auditor()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = [folder / f"m{number}.csv" for number in range(MODELS)]
        for seed, file in enumerate(files):
            csv.write_csv(predictions(ROWS, seed=seed), file)
        print(f"{MODELS} audits of {ROWS:,} rows as HTML, PDF and JSON, on {os.cpu_count()} cores")
        reports = ([AUDIT, "report", file, "--out", folder / "alone"] for file in files)
        separate = sum(time_once(command).seconds for command in reports)
        print(f"Separate reports: {separate:.1f} s")
        command = batch_command(folder, MODELS)
        for name, line in {
            "Batch": command,
            "Batch, --jobs 1": [*command, "--jobs", "1"],
            "Batch, all unchanged": command[:-1],
        }.items():
            seconds = time_once(line).seconds
            print(f"{name}: {seconds:.1f} s, {seconds / separate:.0%} of the separate reports")

        for models in (MODELS, 1):
            command = batch_command(folder, models)
            shutil.rmtree(folder / "audits")
            without = timed(command, runs=3).seconds
            add_history(folder / "audits")
            added = timed(command, runs=3).seconds - without
            print(f"History of {HISTORY:,} runs over {models}: {added:+.1f} s on {without:.1f} s")


if __name__ == "__main__":
    main()
