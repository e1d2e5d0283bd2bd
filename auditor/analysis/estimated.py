"""Groups that are known only as probabilities, measured in two ways.

Weighting each row by its probability is right if the score follows what the probabilities were
made from, such as the neighbourhood, and too small if it follows the group itself. A regression
on the probabilities is right in the second case, and too large in the first. The attribute's
usual figures are the weighted ones; this module adds the regression's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from auditor.analysis.rows import Grouped
from auditor.core.errors import InputError
from auditor.core.factor import Membership
from auditor.core.group_rows import GroupRows
from auditor.core.rows import Rows
from auditor.core.settings import Direction
from auditor.results.audit import Attribute
from auditor.results.disparity import Cutoff, Group, RegressionGap
from auditor.results.verdict import Reservation
from auditor.rules.catalogue import tests_sharing_level
from auditor.rules.comparison import GroupComparison
from auditor.rules.evidence import Evidence, finite
from auditor.rules.impact_ratio import divides_rows, ratio_pairs
from auditor.rules.pairs import Pairs
from auditor.rules.rates import favourable_rates, is_high, rate_ratios
from auditor.rules.verdict import Coverage
from auditor.stats.arrays import Floats, Ints
from auditor.stats.intervals import (
    FALSE_ALARM_RATE,
    Z_ONE_SIDED,
    Z_TWO_SIDED,
    critical_value,
    for_each_level,
    normal_quantile,
)
from auditor.stats.mixture import MixtureRegression, overlap_gain


def split_by_probability(rows: Rows, membership: Membership) -> Grouped:
    """Every group holds every row that may be its own, weighted by that probability."""
    known = membership.known
    unknown, rows = rows.for_measuring().where(~known), rows.for_measuring().where(known)
    probabilities = membership.probabilities[known]
    weights = rows.weights_or_ones()
    squares = weights**2 if rows.squared_weights is None else rows.squared_weights
    counts: Any = rows.counts_or_ones()
    groups = []
    for name, own in zip(membership.groups, probabilities.T, strict=True):
        # Each row counts as the part of a person that it is expected to add.
        weighted = replace(
            rows, weights=weights * own, squared_weights=squares * own**2, counts=counts * own
        )
        groups.append(GroupRows(name, (name,), weighted.where(own > 0)))
    described = [group.describable for group in groups]
    return Grouped(
        columns=(membership.name,),
        groups=groups,
        unknown=unknown,
        unmasked={group.name: group for group in groups},
        overlap_gain=overlap_gain(probabilities[:, described], weights, squares),
    )


class Regression:
    """The second estimate of every group that `comparison` holds."""

    def __init__(self, rows: Rows, membership: Membership, comparison: GroupComparison) -> None:
        if tests_sharing_level(comparison.settings) > 1:
            raise InputError(
                "Weighting by probability shrinks a gap in means or errors, so such a limit could "
                "pass wrongly. With --group-from, leave out --max-mean-gap, --max-bias-gap and "
                "--max-error-gap."
            )
        known = membership.known
        self._rows = rows = rows.for_measuring().where(known)
        self._comparison = comparison
        self._fit = MixtureRegression(
            membership.probabilities[known], rows.weights, rows.persons, rows.squared_weights
        )
        self._columns = np.array([membership.groups.index(name) for name in comparison.names])
        if not self._fit.identified[self._columns].all():
            raise InputError(
                f"The probabilities of {membership.name!r} are too alike in every row to tell its "
                "groups apart."
            )
        self._dp = self._dp_evidence()

    def reservations(self, withheld: Sequence[GroupRows]) -> Iterator[Reservation]:
        """One for each direction in which the regression's figures are not clear."""
        comparison, outputs = self._comparison, self._comparison.outputs
        coverage = Coverage(comparison, withheld)
        for favourable in comparison.settings.directions:
            cutoffs = filter(divides_rows, outputs.cutoffs)
            ratios = [self._ratios(each, favourable, ratio_pairs(comparison)) for each in cutoffs]
            tails = list(filter(divides_rows, outputs.tails[favourable]))
            tail_pairs = comparison.pairs.with_share_of_level(1 / max(len(tails), 1))
            doubts = [
                self._dp.flagged,
                *(self._ratios(each, favourable, tail_pairs).flagged for each in tails),
                # The standard test, which shares its level with no other pair.
                *(each.beyond_limit(each.value) & (1 - each.value > each.noise) for each in ratios),
            ]
            if np.any(doubts) or not coverage.settles([self._dp, *ratios]):
                yield Reservation(reason="assumption", favourable=favourable)

    def added_to(self, attribute: Attribute) -> Attribute:
        comparison, dp = self._comparison, self._dp
        pair = int(np.lexsort((dp.value, comparison.pairs.large))[-1])
        widest = RegressionGap(
            value=min(float(dp.value[pair]), 1),
            low=min(float(dp.low[pair]), 1),
            high=min(float(dp.high[pair]), 1),
            higher=comparison.names[dp.higher[pair]],
            lower=comparison.names[dp.lower[pair]],
        )
        return structs.replace(
            attribute, dp_regression=widest, groups=self._groups(attribute.groups)
        )

    def _groups(self, groups: Sequence[Group]) -> list[Group]:
        comparison = self._comparison
        rates_high = self._rates(comparison.outputs.cutoff).values.clip(0, 1)
        ratios = np.full(len(rates_high), np.nan)
        if favourable := comparison.settings.favourable:
            rates = favourable_rates(rates_high, favourable)
            ratios = rate_ratios(rates, rates[comparison.rivals].max())
        places = {name: place for place, name in enumerate(comparison.names)}
        return [
            structs.replace(
                group,
                rate_high_regression=float(rates_high[places[group.name]]),
                impact_ratio_regression=finite(ratios[places[group.name]]),
            )
            if group.name in places
            else group
            for group in groups
        ]

    def _rates(self, cutoff: Cutoff) -> "_RegressedRates":
        rates, covariance = self._fit.means(is_high(self._rows.scores, cutoff).astype(float))
        return _RegressedRates(
            rates[self._columns], covariance[np.ix_(self._columns, self._columns)]
        )

    def _dp_evidence(self) -> Evidence:
        comparison, pairs = self._comparison, self._comparison.pairs
        columns = zip(self._columns[pairs.group], self._columns[pairs.against], strict=True)
        gaps = np.array([self._fit.cdf_gap(self._rows.scores, *pair) for pair in columns])
        group_below, group_above, spread = gaps[:, 0], gaps[:, 1], gaps[:, 2]
        lower, higher = pairs.ordered(
            group_below >= group_above, lower_is_worse=comparison.settings.favourable == "high"
        )
        value: Floats = np.where(lower == pairs.group, group_below, group_above)
        if comparison.outputs.decisions:
            error = self._rates(comparison.outputs.cutoff).error_of(lower, higher, 1.0)
            chance = for_each_level(normal_quantile, pairs.level) * error
            noise = margin = Z_TWO_SIDED * error
        else:
            error, noise = spread / 2, critical_value(FALSE_ALARM_RATE) * spread
            chance = for_each_level(critical_value, pairs.level) * spread
            margin = Z_ONE_SIDED * error
        return Evidence(
            rule="dp",
            measure="DP distance",
            limit=comparison.settings.max_dp,
            lower=lower,
            higher=higher,
            value=value,
            low=(value - chance).clip(0),
            high=value + margin,
            bound=value + Z_ONE_SIDED * error,
            beyond_chance=value > chance,
            strength=value / chance.clip(min=1e-300),
            noise=noise,
        )

    def _ratios(self, cutoff: Cutoff, favourable: Direction, pairs: Pairs) -> Evidence:
        """By the delta method. A rate that is not above 0 leaves its pair unsettled."""
        rates = self._rates(cutoff)
        values = favourable_rates(rates.values, favourable)
        lower, higher = pairs.ordered_by(values, lower_is_worse=True)
        ratio = rate_ratios(values[lower], values[higher])
        top = np.where(values[higher] > 0, values[higher], np.nan)
        error, at_parity = (rates.error_of(lower, higher, each) / top for each in (ratio, 1.0))
        z = for_each_level(normal_quantile, pairs.level)
        return Evidence(
            rule="ratio",
            measure="impact ratio",
            scale="ratio",
            limit=self._comparison.settings.min_ratio,
            lower=lower,
            higher=higher,
            value=ratio,
            low=ratio - z * error,
            high=ratio + z * error,
            bound=ratio - Z_ONE_SIDED * np.maximum(error, at_parity),
            beyond_chance=1 - ratio > z * at_parity,
            strength=(1 - ratio) / (z * at_parity).clip(min=1e-300),
            noise=Z_TWO_SIDED * at_parity,
        )


class _RegressedRates(NamedTuple):
    values: Floats
    covariance: Floats

    def error_of(self, first: Ints, second: Ints, factor: Floats | float) -> Floats:
        """The standard error of first − factor · second."""
        own = self.covariance
        variance = own[first, first] - 2 * factor * own[first, second]
        errors: Floats = np.sqrt((variance + factor**2 * own[second, second]).clip(0))
        return errors
