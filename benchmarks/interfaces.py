"""Every feature through every interface, at three sizes, as whole processes.

python benchmarks/interfaces.py [WORD]     # only the cases whose name holds WORD
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from harness import AUDIT, compile_auditor, predictions, timed
from pyarrow import csv, parquet

SIZES = (5_000, 300_000, 3_000_000)
MOST_WIDE_ROWS = 300_000  # for Excel, and for 300 unused columns

PYTHON_AUDIT = "import auditor, pandas; auditor.audit(pandas.read_parquet({file!r})).to_html()"
SKLEARN = """
import pandas, sklearn.linear_model as linear
from auditor.integrations.sklearn import FairRegressor
data = pandas.read_parquet({file!r})
model = FairRegressor(linear.Ridge())
model.fit(data[["y_pred"]], data.y_true, sensitive_features=data.sex)
model.predict(data[["y_pred"]], sensitive_features=data.sex)
"""


def cases(rows: int, folder: Path) -> Iterator[tuple[str, list[str | Path]]]:
    """Each name and command. Its file is written as it is asked for."""
    rng, plain, out = np.random.default_rng(rows), predictions(rows, seed=1), folder / "out"
    scores = plain["y_pred"].to_numpy()

    def as_csv(table: pa.Table = plain, **changed: object) -> Path:
        columns = dict(zip(table.column_names, table.columns, strict=True)) | changed
        csv.write_csv(pa.table(columns), folder / "preds.csv")
        return folder / "preds.csv"

    def report(file: Path, *flags: str | Path) -> list[str | Path]:
        return [AUDIT, "report", file, "--out", out, "--format", "html,json", *flags]

    def choice(count: int) -> pa.Array:
        return pa.array([f"kind {n}" for n in range(count)]).take(rng.integers(0, count, rows))

    yield "report, CSV", report(as_csv())
    yield "verify", [AUDIT, "verify", out / "report.json", as_csv()]
    yield "report, heavy ties", report(as_csv(y_pred=(scores / 10).round()))
    binary = {"y_pred": scores / (scores + 20), "y_true": (rng.random(rows) < scores / 60) * 1}
    yield "report, 0/1 label", report(as_csv(**binary))
    yield "report, 0/1 decisions", report(as_csv(y_pred=(scores > 30) * 1))
    yield "report, weights", report(as_csv(w=rng.lognormal(size=rows).round(3)), "--weight", "w")
    yield "report, repeated ids", report(as_csv(id=rng.integers(0, rows // 4, rows)))
    yield "report, three attributes", report(as_csv(race=choice(5), age_group=choice(3)))
    yield "report, 200 groups", report(as_csv(predictions(rows, 200)))
    yield "report, --control", report(as_csv(level=choice(12)), "--control", "level")
    file = as_csv()
    file.write_bytes(file.read_bytes().translate(bytes.maketrans(b",.", b";,")))
    yield "report, decimal commas", report(file)
    if rows <= MOST_WIDE_ROWS:
        unused = rng.integers(0, 1000, rows)
        yield "report, 300 unused columns", report(as_csv(**{f"x{n}": unused for n in range(300)}))
        plain.to_pandas().to_excel(folder / "preds.xlsx", index=False)
        yield "report, Excel", report(folder / "preds.xlsx")
    parquet.write_table(plain, file := folder / "preds.parquet")
    yield "report, Parquet", report(file)
    yield "Python audit", [sys.executable, "-c", PYTHON_AUDIT.format(file=str(file))]
    yield "scikit-learn", [sys.executable, "-c", SKLEARN.format(file=str(file))]
    saved = folder / "correction.json"
    yield "correct, CSV", [AUDIT, "correct", as_csv(), "--out", out / "fair.csv", "--save", saved]
    yield "correct, Parquet", [AUDIT, "correct", file, "--out", out / "fair.parquet"]
    yield "report --using", report(as_csv(), "--using", saved)


def main(word: str) -> None:
    compile_auditor()
    seconds: dict[str, list[str]] = {}
    for rows in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            for name, command in cases(rows, Path(scratch)):
                if word in name:
                    timing = timed(command, runs=3, patience=6)
                    seconds.setdefault(name, []).append(f"{timing.seconds:.2f}")
                    print(f"{name}, {rows:,} rows: {timing}", file=sys.stderr)
    print("| Seconds for |", *(f"{rows:,} rows |" for rows in SIZES))
    print("|---" * (len(SIZES) + 1) + "|")
    for name, times in seconds.items():
        print(f"| {name} |", *(f"{time} |" for time in [*times, "–"][: len(SIZES)]))


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "")
