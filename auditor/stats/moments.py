"""Weighted means and variances that can be pooled over groups."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from auditor.stats.arrays import Floats
from auditor.stats.blocks import summed_in_blocks


def total(weights: Floats | None, *factors: Floats) -> float:
    """Σ weight · factor₁ · factor₂ …, with no temporary array."""
    operands = factors if weights is None else (*factors, weights)
    # Unlike a BLAS product, einsum gives the same bits with any number of threads.
    return float(np.einsum(",".join("i" * len(operands)) + "->", *operands))


def total_weight(values: Floats, weights: Floats | None) -> float:
    return float(len(values) if weights is None else weights.sum())


class Moments(NamedTuple):
    weight: float
    mean: float
    variance: float


def moments(values: Floats, weights: Floats | None) -> Moments:
    if not len(values):
        return Moments(0.0, 0.0, 0.0)
    weight = total_weight(values, weights)
    # Measured from a value in the sample, so that a constant has a variance of exactly 0.
    centre = float(values[len(values) // 2])

    def sums(values: Floats, weights: Floats | None) -> tuple[float, float]:
        offsets = values - centre
        return total(weights, offsets), total(weights, offsets, offsets)

    shift, square = (summed_in_blocks(sums, values, weights) / weight).tolist()
    return Moments(weight, centre + shift, max(square - shift**2, 0.0))


def correlation(first: Floats, second: Floats, weights: Floats | None) -> float:
    """Pearson's, and 0 if either is constant."""
    one, other = moments(first, weights), moments(second, weights)
    if not (one.variance and other.variance):
        return 0.0
    covariance = total(weights, first - one.mean, second - other.mean) / one.weight
    return covariance / math.sqrt(one.variance) / math.sqrt(other.variance)


def pooled_moments(parts: Iterable[Moments]) -> Moments:
    filled = [part for part in parts if part.weight]
    if not filled:
        return Moments(0.0, 0.0, 0.0)
    weights, means, variances = np.array(filled).T
    between = moments(means, weights)
    return between._replace(variance=between.variance + total(weights, variances) / between.weight)


def ratio(numerator: float, denominator: float) -> float | None:
    """A quotient that is undefined, not infinite, unless the denominator is positive."""
    return float(numerator / denominator) if denominator > 0 else None
