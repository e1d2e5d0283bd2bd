"""Re-weighting the steps of an additive fit so that the groups' scores agree.

With g = f + Σ (multiplier − 1) · step, it minimises 1 − corr(g, f)² + λ · U(g) / var(g) + a
ridge, where U = Σ p_s · W₂²(g in group s, the barycenter). Dividing by the variance stops it from
shrinking g to a constant.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from auditor.stats.additive import Design
from auditor.stats.arrays import Floats, Ints

_RIDGE = 0.02
_PENALTIES = (15.0, 150.0)  # λ, each starting from the last one's solution
_MAX_ITERATIONS = 40
_QUANTILE_BINS = 10


class Members(NamedTuple):
    """One group's rows. Under probabilities a row is in every group, with part of its weight."""

    rows: Ints
    weights: Floats


def parity_multipliers(
    design: Design,
    steps: Floats,
    spreads: Floats,
    most: Floats,
    scores: Floats,
    weights: Floats,
    emphasis: Floats,
    attributes: Sequence[Sequence[Members]],
) -> Floats:
    """Each step's multiplier, from 0 to `most`, for standard scores and weights that sum to 1.

    A column of `steps` holds one step's coefficients on `design`. Each step averages 0, and
    `spreads` are their standard deviations. The correlation is weighted by `emphasis`.
    """
    from scipy.optimize import Bounds, minimize

    matrix = design.matrix()
    transposed = matrix.T
    standard = steps / spreads
    emphasis = emphasis / emphasis.sum()
    original = scores - emphasis @ scores
    original /= np.sqrt(emphasis @ original**2)

    def objective(changes: Floats, penalty: float) -> tuple[float, Floats]:
        shifted = scores + matrix @ (standard @ changes)
        variance = weights @ shifted**2
        slopes = np.zeros(len(scores))
        unfairness = sum(add_distance_slopes(shifted, groups, slopes) for groups in attributes)
        unfairness /= variance
        slopes = penalty / variance * (slopes - 2 * unfairness * weights * shifted)

        centred = shifted - emphasis @ shifted
        covariance = emphasis @ (centred * original)
        regression = covariance / (emphasis @ centred**2)
        slopes -= 2 * regression * emphasis * (original - regression * centred)

        cost = 1 - regression * covariance + penalty * unfairness + _RIDGE * changes @ changes
        return cost, (transposed @ slopes) @ standard + 2 * _RIDGE * changes

    changes = np.zeros(len(spreads))
    for penalty in _PENALTIES:
        changes = minimize(
            objective,
            changes,
            args=(penalty,),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(-spreads, (most - 1) * spreads),
            options={"maxiter": _MAX_ITERATIONS},
        ).x
    return np.clip(1 + changes / spreads, 0, most)


def add_distance_slopes(values: Floats, groups: Sequence[Members], slopes: Floats) -> float:
    """U, between the groups' means in each of a few quantile bins. Its gradient joins `slopes`.

    Within a bin the gradient is 2 · weight · (value − its barycenter correction).
    """
    edges = np.linspace(0, 1, _QUANTILE_BINS + 1)
    totals = np.array([group.weights.sum() for group in groups])
    shares = totals / totals.sum()
    ranked, means = [], []
    for (rows, weights), total in zip(groups, totals, strict=True):
        own = values[rows]
        order = np.argsort(own)
        ordered = weights[order] / total
        ranks = _running(ordered)
        ranked.append((rows[order], ranks))
        means.append(np.diff(np.interp(edges, ranks, _running(ordered * own[order]))))
    gaps = _QUANTILE_BINS * (np.array(means) - shares @ np.array(means))
    for (rows, ranks), share, own in zip(ranked, shares, gaps, strict=True):
        slopes[rows] += np.diff(
            np.interp(ranks, edges, _running(own) * (2 * share / _QUANTILE_BINS))
        )
    return float(shares @ np.square(gaps).mean(axis=1))


def _running(values: Floats) -> Floats:
    return np.concatenate(([0.0], values.cumsum()))
