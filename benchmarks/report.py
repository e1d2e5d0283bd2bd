"""`audit report` against the peer script, as whole processes.

python benchmarks/report.py [PYTHON_WITH_EQUIPY]
"""

import sys
import tempfile
from pathlib import Path

from harness import AUDIT, compile_auditor, predictions, timed
from pyarrow import csv

FILES = [(1_338, 2), (1_000_000, 2), (10_000_000, 2), (1_000_000, 14)]


def main(peer_python: str) -> None:
    compile_auditor()
    print("| File | Peer | Ours | Times as fast | With the PDF |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        file, out = Path(scratch, "preds.csv"), Path(scratch, "out")
        for rows, groups in FILES:
            csv.write_csv(predictions(rows, groups), file, csv.WriteOptions(quoting_style="none"))
            ours = timed([AUDIT, "report", file, "--out", out, "--format", "html,json"], runs=7)
            with_pdf = timed([AUDIT, "report", file, "--out", out])
            peer = timed([peer_python, Path(__file__).with_name("peer.py"), file])
            print(
                f"| {rows:,} rows, {groups} groups "
                f"| {peer.seconds:.2f} s, {peer.megabytes:,.0f} MB "
                f"| {ours.seconds:.2f} s, {ours.megabytes:,.0f} MB "
                f"| {peer.seconds / ours.seconds:.1f} | {with_pdf.seconds:.2f} s |",
                flush=True,
            )
    print(f"\n`audit --help`: {timed([AUDIT, '--help']).seconds:.2f} s")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else sys.executable)
