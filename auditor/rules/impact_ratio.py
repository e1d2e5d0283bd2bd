"""The rule on impact ratios: one group's rate of the favourable outcome over another's."""

import numpy as np

from auditor.core.settings import Direction
from auditor.results.disparity import Cutoff
from auditor.rules.comparison import GroupComparison
from auditor.rules.evidence import Evidence
from auditor.rules.pairs import Pairs
from auditor.rules.rates import Rates, RateTests
from auditor.stats.intervals import Z_ONE_SIDED, Z_TWO_SIDED, ratio_limits

# With a quarter of the level for this rule, it and the DP rule together stay near 5%.
_SHARE_OF_LEVEL = 0.25


def divides_rows(cutoff: Cutoff) -> bool:
    return 0 < cutoff.share_high < 1


def ratio_pairs(comparison: GroupComparison) -> Pairs:
    """The pairs, at the level of this rule. For 0/1 decisions it tests what the DP rule does."""
    if comparison.outputs.decisions:
        return comparison.pairs
    return comparison.pairs.with_share_of_level(_SHARE_OF_LEVEL / len(comparison.outputs.cutoffs))


def ratio_evidence(comparison: GroupComparison) -> list[Evidence]:
    return [
        evidence_at(comparison, cutoff, favourable)
        for cutoff in comparison.outputs.cutoffs
        if divides_rows(cutoff)
        for favourable in comparison.settings.directions
    ]


def evidence_at(comparison: GroupComparison, cutoff: Cutoff, favourable: Direction) -> Evidence:
    limit = comparison.settings.min_ratio
    rates = Rates.at(comparison.groups, cutoff, favourable)
    tests = RateTests(rates, ratio_pairs(comparison), limit)
    own, other = tests.own, tests.other
    low, high = ratio_limits(*own, *other, tests.critical_z)
    common = (own.values * own.sizes + other.values * other.sizes) / (own.sizes + other.sizes)
    with np.errstate(divide="ignore"):
        log_error = np.sqrt((1 - common) / common * (1 / own.sizes + 1 / other.sizes))
    return Evidence(
        rule="ratio",
        measure="impact ratio",
        scale="ratio",
        limit=limit,
        cutoff=cutoff.value,
        favourable=favourable,
        lower=tests.lower,
        higher=tests.higher,
        value=tests.ratio,
        low=low,
        high=high,
        bound=ratio_limits(*own, *other, Z_ONE_SIDED)[0],
        beyond_chance=tests.below_limit_beyond_chance(),
        strength=tests.strength,
        noise=Z_TWO_SIDED * log_error,
    )
