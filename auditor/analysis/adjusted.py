"""Each group's gap to the reference, before and after allowing for the controls."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from auditor.core.basis import (
    basis_of,
    effective_sizes,
    group_terms,
    people_by_group,
    weight_shares,
)
from auditor.core.factor import AttributeColumn, Factor
from auditor.core.rows import MIN_DESCRIBED_ROWS, Rows
from auditor.results.adjusted import AdjustedGap, RateGap
from auditor.stats.additive import Design, LeastSquares, sandwich_margins
from auditor.stats.arrays import Floats, Ints, Mask
from auditor.stats.intervals import normal_quantile
from auditor.stats.moments import total

# Next to nothing: any real penalty would hand part of the controls' effect to the group.
_RIDGE = 1e-9
# The smaller group's people, scaled by the share of its precision that the controls leave.
_FEWEST_COMPARABLE = 5


def adjusted_gaps(
    rows: Rows, groups: AttributeColumn, reference: int, high: Mask, level: float
) -> list[AdjustedGap]:
    """For each group of at least ten people. Each interval misses with probability `level`."""
    rows = replace(rows.for_measuring(), controls=rows.controls)
    people = people_by_group(rows, groups)
    others = np.flatnonzero(people >= MIN_DESCRIBED_ROWS)
    if reference not in others or len(others) < 2:
        return []
    others = others[others != reference]
    if not groups.known.all():
        known = np.flatnonzero(groups.known)
        rows, groups, high = rows.take(known), groups.take(known), high[known]

    fit = _ControlledFit(rows, groups, others, reference)
    comparable = np.minimum(people[others], people[reference]) / fit.inflation
    raw, values, margins = fit.gaps(rows.scores, level)
    raw_rates, rates, rate_margins = fit.gaps(high.astype(float), level)
    # Wilson's term: a small group with nobody high has no residuals, and is not certain for that.
    rate_margins = np.hypot(rate_margins, normal_quantile(level) ** 2 / (2 * fit.sizes))

    def gap(place: int) -> AdjustedGap:
        value, margin = float(values[place]), float(margins[place])
        rate, rate_margin = float(rates[place]), float(rate_margins[place])
        estimated = AdjustedGap(
            group=groups.names[others[place]],
            reference=groups.names[reference],
            level=level,
            raw=float(raw[place]),
            value=value,
            low=value - margin,
            high=value + margin,
            at_cutoff=RateGap(
                raw=float(raw_rates[place]),
                value=rate,
                low=rate - rate_margin,
                high=rate + rate_margin,
            ),
        )
        if comparable[place] >= _FEWEST_COMPARABLE:
            return estimated
        return structs.replace(estimated, value=None, low=None, high=None, at_cutoff=None)

    return [gap(place) for place in range(len(others))]


class _ControlledFit:
    """On the group and the controls, for the contrasts of some groups with the reference."""

    def __init__(self, rows: Rows, groups: AttributeColumn, others: Ints, reference: int) -> None:
        self._persons = rows.persons
        self._weights, self._squares = weight_shares(rows)
        alone = Design(group_terms(groups))
        controls = [column.term for column in basis_of(rows.controls, rows).values()]
        self._design = Design([*alone.terms, *controls])
        gram = self._design.gram(self._weights)
        self._alone = LeastSquares(gram[: alone.size, : alone.size], alone.spans, _RIDGE)
        self._full = LeastSquares(gram, self._design.spans, _RIDGE)
        # For each group, the entries of its terms for somebody who is certainly in it.
        certain = np.eye(len(groups.names))
        if not isinstance(groups, Factor):
            certain = np.stack((1 - certain, certain), axis=-1).reshape(len(certain), -1)
        self._contrasts = (certain[others] - certain[reference]).T
        padding = [(0, self._design.size - alone.size), (0, 0)]
        # A contrast's estimate is Σ weight · (X · loadings) · y over the rows.
        self._loadings = self._full.solve(np.pad(self._contrasts, padding))

        # How many times the controls multiply a contrast's variance, by overlapping the group.
        self.inflation = (self._contrasts * self._loadings[: alone.size]).sum(axis=0)
        self.inflation /= (self._contrasts * self._alone.solve(self._contrasts)).sum(axis=0)
        sizes = effective_sizes(rows, groups)
        self.sizes = np.maximum(np.minimum(sizes[others], sizes[reference]) / self.inflation, 2)
        parameters = int(np.count_nonzero(gram.diagonal())) - len(self._design.terms) + 1
        self._residual_share = max(rows.count() - parameters, 1) / rows.count()

    def gaps(self, target: Floats, level: float) -> tuple[Floats, Floats, Floats]:
        """The raw contrasts, the adjusted ones, and the margins of those."""
        centred = target - total(self._weights, target)
        sums = self._design.sums(self._weights * centred)
        own = slice(len(self._contrasts))
        raw = self._alone.coefficients(sums[own]) @ self._contrasts
        coefficients = self._full.coefficients(sums)
        variances = self._sandwich(centred - self._design.predict(coefficients))
        margins = sandwich_margins(variances / self._residual_share, self.sizes, level)
        return raw, coefficients[own] @ self._contrasts, margins

    def _sandwich(self, residuals: Floats) -> Floats:
        if self._persons is None:
            meat = self._design.gram(self._squares * residuals**2)
            return np.asarray((self._loadings * (meat @ self._loadings)).sum(axis=0))
        weighted = self._weights * residuals
        by_person = (
            np.bincount(self._persons, weighted * self._design.predict(own))
            for own in self._loadings.T
        )
        return np.array([np.square(sums).sum() for sums in by_person])
