"""The rule on true and false positive rates: high scores among the rows labelled 1, and 0."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from auditor.core.group_rows import GroupRows
from auditor.results.disparity import Cutoff
from auditor.rules.comparison import GroupComparison
from auditor.rules.evidence import Evidence
from auditor.rules.rates import Rates, is_high, rate_and_size
from auditor.stats.intervals import Z_ONE_SIDED, Z_TWO_SIDED
from auditor.stats.parallel import map_large

_RATES = {1: "true positive rate", 0: "false positive rate"}


def rates_among(label: int, groups: Sequence[GroupRows], cutoff: Cutoff) -> Rates:
    """Each group's share of high scores among its rows with this label; NaN if they are few."""

    def measured(group: GroupRows) -> tuple[float, float]:
        rows = replace(group.rows, labels=None, strata=())
        rows = rows.where(np.asarray(group.rows.labels == label))
        if not rows.describable():
            return math.nan, 1.0
        return rate_and_size(rows, is_high(rows.scores, cutoff))

    return Rates(*np.array(map_large(measured, groups, sum(len(g.scores) for g in groups))).T)


def error_gap_evidence(comparison: GroupComparison) -> list[Evidence]:
    if comparison.outputs.label_kind != "binary":
        return []
    return [
        _evidence(comparison, label, cutoff)
        for cutoff in comparison.outputs.cutoffs
        for label in _RATES
    ]


def _evidence(comparison: GroupComparison, label: int, cutoff: Cutoff) -> Evidence:
    tests = len(_RATES) * len(comparison.outputs.cutoffs)
    pairs = comparison.pairs.with_share_of_level(1 / tests)
    rates = rates_among(label, comparison.groups, cutoff)
    lower_is_worse = comparison.settings.favourable == "high"
    lower, higher = pairs.ordered_by(rates.values, lower_is_worse=lower_is_worse)
    difference = (rates.values[higher] - rates.values[lower]).round(12)
    chance = rates.chance_margins(pairs, higher, lower)
    return Evidence(
        rule=_RATES[label].replace(" ", "_"),
        measure=f"gap in {_RATES[label]}",
        limit=comparison.settings.max_error_gap,
        cutoff=cutoff.value,
        lower=lower,
        higher=higher,
        value=difference,
        low=difference - chance,
        high=difference + rates.chance_margins(pairs, lower, higher),
        bound=difference + rates.wilson_margins(pairs, lower, higher, Z_ONE_SIDED),
        beyond_chance=difference > chance,
        strength=difference / chance.clip(min=1e-300),
        noise=rates.wilson_margins(pairs, lower, higher, Z_TWO_SIDED),
    )
