"""Each group's impact ratio against the reference, with the figures that reviewers ask for."""

import numpy as np
from msgspec.structs import replace

from auditor.core.rows import Rows
from auditor.core.settings import Direction
from auditor.results.disparity import AtCutoff, Cutoff, GroupAtCutoff, Ratio, RatioCurve, RatioRule
from auditor.rules.comparison import GroupComparison
from auditor.rules.evidence import finite
from auditor.rules.impact_ratio import divides_rows, evidence_at, ratio_pairs
from auditor.rules.rates import Rates, favourable_rates, rate_ratios, share_high, side_of
from auditor.stats.arrays import Floats, Mask
from auditor.stats.distribution import SHARE_TOLERANCE, Distribution
from auditor.stats.intervals import fisher_p, normal_quantile, pooled_z, ratio_limits
from auditor.stats.moments import ratio


def ratios_at(comparison: GroupComparison, cutoff: Cutoff, unknown: Rows) -> AtCutoff:
    """Both directions' ratios, whichever is favourable."""
    high, low = (
        _ImpactRatios(comparison, cutoff, way) if divides_rows(cutoff) else None
        for way in ("high", "low")
    )
    rates = Rates.at(comparison.groups, cutoff, "high")
    return AtCutoff(
        cutoff=cutoff,
        ratio_high=high.rule(unknown) if high else None,
        ratio_low=low.rule(unknown) if low else None,
        groups=[
            GroupAtCutoff(
                name=group.name,
                rate_high=float(rates.values[index]),
                rate_size=float(rates.sizes[index]),
                ratio_high=high.ratio(index) if high else None,
                ratio_low=low.ratio(index) if low else None,
            )
            for index, group in enumerate(comparison.groups)
        ],
    )


class _ImpactRatios:
    """One attribute's ratios at one cutoff, taking one direction as favourable."""

    def __init__(self, comparison: GroupComparison, cutoff: Cutoff, favourable: Direction) -> None:
        self._comparison, self._cutoff, self._favourable = comparison, cutoff, favourable
        self._rates = rates = Rates.at(comparison.groups, cutoff, favourable)
        self._evidence = evidence = evidence_at(comparison, cutoff, favourable)
        self._one_person = np.array([1 / group.people for group in comparison.groups])
        self._rivals = comparison.rivals
        # Of equal rates, the larger group is the firmer reference.
        self._reference = int(np.lexsort((rates.sizes, rates.values, self._rivals))[-1])
        self._pairs = pairs = ratio_pairs(comparison)
        self._level = float(pairs.level[pairs.large][0])
        with_reference = (pairs.group == self._reference) | (pairs.against == self._reference)
        self._pair_with_reference = {
            int(pairs.group[pair] + pairs.against[pair]) - self._reference: pair
            for pair in np.flatnonzero(with_reference).tolist()
        }
        # Of the groups that one is flagged against, the reference, or else the firmest.
        flagged = np.flatnonzero(evidence.flagged)
        against_reference = evidence.higher[flagged] == self._reference
        flagged = flagged[np.lexsort((evidence.strength[flagged], against_reference))]
        self._flagged_against = {
            int(evidence.lower[pair]): comparison.names[evidence.higher[pair]] for pair in flagged
        }

    def rule(self, unknown: Rows) -> RatioRule:
        comparison, names = self._comparison, self._comparison.names
        candidates = list(self._flagged_against)
        if not candidates:
            protected = [group for group, name in enumerate(names) if name in comparison.protected]
            candidates = protected or np.flatnonzero(comparison.large).tolist()
        lowest = min(sorted(candidates), key=self._rates.values.__getitem__)
        return RatioRule(
            favourable=self._favourable,
            reference=names[self._reference],
            lowest=names[lowest],
            flagged=bool(self._flagged_against),
            level=self._level,
            unknown_range=self._unknown_range(lowest, unknown),
        )

    def ratio(self, group: int) -> Ratio:
        rate, top = self._rates.values[[group, self._reference]].tolist()
        plain = Ratio(
            rate=rate,
            value=finite(float(rate_ratios(np.array(rate), np.array(top)))),
            low=None,
            high=None,
            p_value=None,
            below_limit=bool(self._below_limit(rate, top)),
            flagged_against=self._flagged_against.get(group),
            one_person_crosses=False,
        )
        if group == self._reference:
            return plain
        pair = self._pair_with_reference.get(group)
        level = self._level if pair is None else float(self._pairs.level[pair])
        gain = 1.0 if pair is None else float(self._pairs.overlap_gain[pair])
        own, other = (self._rates.of(np.array(each), gain) for each in (group, self._reference))
        counts = (*own, *other)
        low, high = ratio_limits(*counts, normal_quantile(level))
        return replace(
            plain,
            low=finite(float(low)) if top else None,
            high=finite(float(high)),
            p_value=fisher_p(*map(float, counts)),
            one_person_crosses=top > 0 and self._one_person_crosses(group),
            gap=rate - top,
            odds_ratio=ratio((1 - rate) * top, rate * (1 - top)),
            shortfall=max(top - rate, 0) * self._comparison.groups[group].people,
            z=float(pooled_z(*counts)),
            cleared=None if pair is None else bool(self._evidence.within[pair]),
        )

    def _below_limit(self, rate: Floats | float, reference: Floats | float) -> Mask:
        return np.less(rate, (self._comparison.settings.min_ratio - SHARE_TOLERANCE) * reference)

    def _one_person_crosses(self, group: int) -> bool:
        rates = self._rates.values
        rate, step, top = rates[group], self._one_person[group], rates[self._reference]
        others = self._rivals & (np.arange(len(rates)) != group)
        if self._below_limit(rate, top):
            lowered = rates.copy()
            lowered[self._reference] -= self._one_person[self._reference]
            return not self._below_limit(
                np.array([rate + step, rate]), np.array([top, lowered[others].max()])
            ).all()
        raised = np.minimum(rates + self._one_person, 1)[others].max()
        return bool(self._below_limit(np.array([rate - step, rate]), np.array([top, raised])).any())

    def _unknown_range(self, group: int, unknown: Rows) -> tuple[float, float] | None:
        """The group's worst and best ratio over every way to place the rows of unknown group."""
        rates, cutoff = self._rates.values, self._cutoff
        others = np.flatnonzero(self._rivals & (np.arange(len(rates)) != group))
        if not unknown.describable() or not len(others):
            return None
        stray = Distribution(unknown.scores, unknown.weights)
        high = np.array(share_high(stray, cutoff.value, cutoff.inclusive))
        good = float(favourable_rates(high, self._favourable)) * stray.total
        bad = stray.total - good
        weights = np.array([member.scores.total for member in self._comparison.groups])
        hits = rates * weights
        others = others[np.argsort(-rates[others])]

        # At worst the group takes every bad outcome, and one rival every good one.
        highest = ((hits[others] + good) / (weights[others] + good)).max()
        worst = ratio(hits[group] / (weights[group] + bad), highest)
        # At best it takes the good ones, and the bad ones level down the leading groups.
        levelled = (hits[others].cumsum() / (weights[others].cumsum() + bad)).max()
        best = ratio((hits[group] + good) / (weights[group] + good), levelled)
        if self._comparison.reference is not None:
            return None if worst is None or best is None else (worst, best)
        return min(1.0 if worst is None else worst, 1.0), min(1.0 if best is None else best, 1.0)


def ratio_curve(comparison: GroupComparison) -> RatioCurve | None:
    """The lowest ratio at every cutoff, since the one that was chosen can hide a gap."""
    cutoffs = comparison.outputs.spread_of_cutoffs
    if not cutoffs:
        return None
    values, inclusive = [cutoff.value for cutoff in cutoffs], cutoffs[0].inclusive
    rates_low = np.array([g.scores.cdf(values, side_of(inclusive)) for g in comparison.groups])
    shown = comparison.large
    if comparison.protected:
        shown = np.isin(comparison.names, comparison.protected)

    def lowest(rates: Floats) -> list[float | None]:
        ratios = rate_ratios(rates[shown].min(axis=0), rates[comparison.rivals].max(axis=0))
        return [finite(each) for each in ratios]

    return RatioCurve(
        cutoffs=values,
        share_high=[cutoff.share_high for cutoff in cutoffs],
        high=lowest((1 - rates_low).round(15)),
        low=lowest(rates_low),
        inclusive=inclusive,
    )


def decisions_to_change(comparison: GroupComparison) -> float:
    """The least share of decisions that gives every group one rate, which is the median rate."""
    rates = comparison.rates_high.values
    weights = np.array([group.scores.total for group in comparison.groups])
    common = Distribution.of(rates, weights).median()
    return float(np.average(np.abs(rates - common), weights=weights))
