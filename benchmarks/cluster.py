"""Audit a Parquet folder larger than memory with --dask: python benchmarks/cluster.py [ROWS]

The files take about 12 bytes a row in the temporary folder, and are deleted afterwards.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import AUDIT, compile_auditor, predictions, time_once
from pyarrow import parquet
from scipy.stats import norm

FILE_ROWS = 5_000_000
DASK = str(Path(sys.executable).with_name("dask"))
# The groups' log scores are normal, 0.6 standard deviations apart.
TRUE_DP = 2 * norm.cdf(0.3) - 1


def audit(folder: Path, address: str, name: str) -> None:
    out = folder / "report"
    seconds, megabytes = time_once(
        [AUDIT, "report", folder / "data", "--dask", address, "--out", out]
    )
    result = json.loads((out / "report.json").read_text())
    attribute = result["attributes"][0]
    correction = attribute["correction"]
    print(
        f"{name}: {result['input']['rows_used']:,} rows, {seconds:.0f} s, {megabytes:,.0f} MB; "
        f"DP {attribute['dp']['value']:.5f} (population {TRUE_DP:.5f}), "
        f"bound {result['input']['summary_error'] or 0:.6f}; "
        f"corrected {correction['full']['dp']:.4f} (chance {correction['chance']:.4f})"
    )


def peak_megabytes(process: subprocess.Popen) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def audit_on_two_workers(folder: Path) -> None:
    """Linux only, for the peaks."""
    contact = folder / "scheduler.json"
    shared = ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
    shared.append(f"--scheduler-file={contact}")
    worker = ["worker", "--nthreads=1", "--no-nanny"]
    processes = [
        subprocess.Popen([DASK, *role, *shared], stderr=subprocess.DEVNULL)
        for role in (["scheduler", "--port=0"], worker, worker)
    ]
    try:
        while not contact.exists() or not contact.read_text().endswith("}"):
            time.sleep(0.1)
        audit(folder, json.loads(contact.read_text())["address"], "two workers")
        scheduler, *workers = (f"{peak_megabytes(process):,.0f} MB" for process in processes)
        print(f"  scheduler {scheduler}, workers {' and '.join(workers)}")
    finally:
        for process in processes:
            process.kill()
            process.wait()


def main(rows: int) -> None:
    compile_auditor()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data").mkdir()
        for seed, start in enumerate(range(0, rows, FILE_ROWS)):
            table = predictions(min(FILE_ROWS, rows - start), seed=seed)
            parquet.write_table(table, folder / "data" / f"part-{seed:03}.parquet")
        audit(folder, "local", "local")
        audit_on_two_workers(folder)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200_000_000)
