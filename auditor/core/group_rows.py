"""One group's rows, sorted once, with what most figures need of them."""

from functools import cached_property

import numpy as np

from auditor.core.rows import MIN_DESCRIBED_ROWS, Rows
from auditor.stats.arrays import Floats
from auditor.stats.distribution import Distribution
from auditor.stats.totals import Estimate, ratio_of_totals


class GroupRows:
    """`rows` are in their fixed order, which ascends by score."""

    def __init__(self, name: str, parts: tuple[str, ...], rows: Rows) -> None:
        self.name, self.parts, self.rows = name, parts, rows
        self.count = rows.count()
        self.scores = Distribution(rows.scores, rows.weights, rows.counts)
        self.precision = rows.precision(rows.scores)
        self.describable = self.count >= MIN_DESCRIBED_ROWS and rows.describable()

    @cached_property
    def people(self) -> int:
        return self.rows.people()

    @property
    def amounts(self) -> Floats:
        """Its rows, weight and people. A rule on shares must hold by each of the three."""
        return np.array([self.count, self.scores.total, self.people])

    @cached_property
    def mean(self) -> Estimate:
        rows = self.rows
        return ratio_of_totals(rows.scores, None, rows.weights, rows.persons, rows.squared_weights)

    @cached_property
    def labelled(self) -> Rows:
        """The rows that have a label."""
        return self.rows.take(self.rows.labelled())
