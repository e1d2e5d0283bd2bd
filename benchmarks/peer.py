"""The baseline: the correction and its scan scripted with EquiPy and SciPy.

It measures no intervals, ratios or tables, and writes no report.

    python benchmarks/peer.py preds.csv
"""

import io
import sys
from itertools import combinations

import numpy as np
import pandas as pd
from equipy.fairness import FairWasserstein
from matplotlib.figure import Figure
from scipy.stats import ks_2samp


def dp(scores: np.ndarray, members: list[np.ndarray]) -> float:
    by_group = [scores[rows] for rows in members]
    return max(ks_2samp(*pair, method="asymp").statistic for pair in combinations(by_group, 2))


def main(path: str) -> None:
    table = pd.read_csv(path)
    fits = np.random.default_rng(0).random(len(table)) < 0.5
    old, new = table[fits], table[~fits]
    correction = FairWasserstein()
    correction.fit(old["y_pred"].to_numpy(), old[["sex"]])
    original, labels = new["y_pred"].to_numpy(), new["y_true"].to_numpy()
    corrected = correction.transform(original, new[["sex"]])
    members = list(new.groupby("sex").indices.values())

    errors, distances = [], []
    for step in range(151):
        blend = original + step / 100 * (corrected - original)
        errors.append(np.mean((blend - labels) ** 2) / labels.var())
        distances.append(dp(blend, members))

    figure, levels = Figure(), np.linspace(0, 1, 500)
    ecdfs, trade_off = figure.subplots(2)
    for rows in members:
        ecdfs.plot(np.quantile(original[rows], levels), levels)
        ecdfs.plot(np.quantile(corrected[rows], levels), levels)
    trade_off.plot(errors, distances)
    figure.savefig(io.StringIO(), format="svg")
    print(f"DP {distances[0]:.4f} -> {distances[100]:.4f}")


if __name__ == "__main__":
    main(sys.argv[1])
