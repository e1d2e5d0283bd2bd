"""Means and ratios of weighted totals, with errors that allow for weights and repeated people."""

import math
from typing import NamedTuple

import numpy as np

from auditor.stats.arrays import Floats, Ints
from auditor.stats.blocks import summed_in_blocks
from auditor.stats.moments import total, total_weight


class Estimate(NamedTuple):
    value: float
    error: float  # the standard error
    degrees: float = math.inf  # of freedom: the effective number of people, less one

    @property
    def z(self) -> float:
        return abs(self.value) / self.error


NO_ESTIMATE = Estimate(math.nan, math.nan, 1.0)


def logarithm(estimate: Estimate) -> Estimate:
    value, error, degrees = estimate
    return Estimate(math.log(value), error / value, degrees) if value > 0 else NO_ESTIMATE


def difference(first: Estimate, second: Estimate, overlap_gain: float = 1.0) -> Estimate:
    """On the fewer degrees of freedom, which errs on the wide side."""
    error = math.hypot(first.error, second.error) / math.sqrt(overlap_gain)
    return Estimate(first.value - second.value, error, min(first.degrees, second.degrees))


def ratio_of_totals(
    values: Floats,
    denominators: Floats | None,
    weights: Floats | None,
    persons: Ints | None = None,
    squared_weights: Floats | None = None,
) -> Estimate:
    """R = Σ w·y / Σ w·x, which is the mean of y without denominators x.

    Its variance is the sandwich Σ over people of (Σ over their rows of w·(y − R·x))² / (Σ w·x)²,
    as in Cochran's Sampling Techniques. `squared_weights` are as in `Rows`.
    """
    weight = total_weight(values, weights)
    below = weight if denominators is None else total(weights, denominators)
    if below <= 0:
        return NO_ESTIMATE
    value = total(weights, values) / below

    def residuals(values: Floats, denominators: Floats | None) -> Floats:
        return values - (value if denominators is None else value * denominators)

    def sum_of_squares(values: Floats, below: Floats | None, squares: Floats | None) -> list[float]:
        own = residuals(values, below)
        return [total(squares, own, own)]

    # In units of the mean weight, or the squares of very small weights would vanish.
    unit = weight / len(values)
    if persons is not None:
        scaled = np.ones(len(values)) if weights is None else weights / unit
        by_person = np.bincount(persons, scaled * residuals(values, denominators)).astype(float)
        person_weights = np.bincount(persons, scaled).astype(float)
        squares = total(None, by_person, by_person)
        people = len(values) ** 2 / total(None, person_weights, person_weights)
    else:
        own = None
        if weights is not None:
            own = (weights / unit) ** 2 if squared_weights is None else squared_weights / unit**2
        (squares,) = summed_in_blocks(sum_of_squares, values, denominators, own).tolist()
        people = len(values) ** 2 / total_weight(values, own)
    degrees = max(people - 1, 1.0)
    return Estimate(value, math.sqrt(squares * people / degrees) * unit / below, degrees)
