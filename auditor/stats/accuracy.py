"""How well predictions match labels."""

from typing import NamedTuple

import numpy as np

from auditor.stats.arrays import Floats, pick
from auditor.stats.blocks import blocks, summed_in_blocks
from auditor.stats.distribution import Distribution
from auditor.stats.moments import total, total_weight
from auditor.stats.parallel import map_large

CALIBRATION_BINS = 10


class Differences(NamedTuple):
    """Sums over the rows of a difference, weighted, so that groups can be added up."""

    weight: float
    signed: float
    absolute: float
    squared: float


def differences(values: Floats, targets: Floats, weights: Floats | None) -> Differences:
    def sums(values: Floats, targets: Floats, weights: Floats | None) -> Differences:
        gaps = values - targets
        signed, squared = total(weights, gaps), total(weights, gaps, gaps)
        absolute = total(weights, np.abs(gaps, out=gaps))
        return Differences(total_weight(gaps, weights), signed, absolute, squared)

    return Differences(*summed_in_blocks(sums, values, targets, weights).tolist())


def poisson_deviance(expected: Floats, actual: Floats, weights: Floats | None) -> float:
    """The mean of 2 · (y · ln(y / μ) − y + μ), for expected values μ above 0."""
    logs = np.log(actual / expected, out=np.zeros(len(actual)), where=actual > 0)
    return 2 * total(weights, actual * logs - actual + expected) / total_weight(actual, weights)


class Classes(NamedTuple):
    """The scores of the rows labelled 0, and of those labelled 1."""

    negative: Distribution
    positive: Distribution

    @classmethod
    def of(cls, scores: Floats, labels: Floats, weights: Floats | None) -> "Classes":
        members = (np.flatnonzero(labels == label) for label in (0, 1))
        return cls(*(Distribution.of(scores[rows], pick(weights, rows)) for rows in members))

    def auc(self) -> float | None:
        """The chance that a positive outscores a negative, a tie counting half."""
        if not (len(self.negative) and len(self.positive)):
            return None
        negative, positive = self

        def twice_beaten(block: slice) -> float:
            below, through = negative.counts_around(positive.values[block])
            weights = pick(positive.weights, block)
            return total(weights, negative.share_of_first(below) + negative.share_of_first(through))

        sums = map_large(twice_beaten, blocks(len(positive)), len(positive))
        return sum(sums) / (2 * positive.total)

    def calibration_error(self) -> float:
        """Mean over equal-width bins of |mean score − observed rate|, for scores in 0 to 1."""
        inner_edges = np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS
        excess = np.zeros(CALIBRATION_BINS)
        for label, side in enumerate(self):
            errors = (side.values - label) * (1 if side.weights is None else side.weights)
            excess += [part.sum() for part in np.split(errors, side.count_to(inner_edges, "left"))]
        return float(np.abs(excess).sum() / (self.negative.total + self.positive.total))
