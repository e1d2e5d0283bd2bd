"""The groups that the held-out figures cover, compared at any α."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from auditor.analysis.context import Context
from auditor.analysis.held_out.scan import Scanner
from auditor.analysis.held_out.trials import HeldOut, Trial
from auditor.core.settings import Direction
from auditor.results.audit import Attribute
from auditor.rules.rates import favourable_rates, rate_ratios
from auditor.stats.distances import WidestGap, widest_gap
from auditor.stats.distribution import Distribution
from auditor.stats.parallel import map_large

# In a smaller group, noise would be the whole of the held-out DP.
MIN_COVERED_ROWS = 200


class HeldOutRatios(NamedTuple):
    by_group: list[float | None]
    lowest: float | None


class CoveredGroups:
    def __init__(
        self, trial: Trial, names: list[str], attribute: Attribute, context: Context
    ) -> None:
        self.trial, self.names, self.attribute, self.context = trial, names, attribute, context
        self.groups = [trial.groups[name] for name in names]
        self.bounds = trial.correction.corrector.bounds
        self.listed_rows = sum(len(group.rows) for group in self.groups)
        self._gaps: dict[float, WidestGap] = {}

    @cached_property
    def scanner(self) -> Scanner:
        return Scanner([group.pairs for group in self.groups], self.bounds)

    def blended(self, alpha: float) -> list[Distribution]:
        return map_large(lambda group: group.blended(alpha), self.groups, self.listed_rows)

    def gap(self, alpha: float, blended: Sequence[Distribution] = ()) -> WidestGap:
        """Exact, and measured once for each α. A caller that has `blended` can spare the work."""
        if alpha not in self._gaps:
            self._gaps[alpha] = widest_gap(blended or self.blended(alpha))
        return self._gaps[alpha]

    def ratios(self, blended: Sequence[Distribution], favourable: Direction) -> HeldOutRatios:
        by_name = dict(zip(self.names, blended, strict=True))
        return impact_ratios(by_name, favourable, self.attribute, self.context)


def chance_level(first: HeldOut, second: HeldOut, critical: float) -> float:
    return critical * math.sqrt(first.noise + second.noise)


def groups_to_cover(attribute: Attribute) -> list[str]:
    in_finding = {attribute.lead.higher, attribute.lead.lower, attribute.reference}
    return [g.name for g in attribute.groups if g.rows >= MIN_COVERED_ROWS or g.name in in_finding]


def impact_ratios(
    groups: dict[str, Distribution], favourable: Direction, attribute: Attribute, context: Context
) -> HeldOutRatios:
    """At the audit's cutoff, against --reference or else the highest rate."""
    rates_high = np.array([context.rate_high(scores) for scores in groups.values()])
    rates = dict(zip(groups, favourable_rates(rates_high, favourable).tolist(), strict=True))
    reference = attribute.reference
    base = rates.get(reference) if reference else max(rates.values())
    if not base or not rates_high.any() or (rates_high == 1).all():
        return HeldOutRatios([None] * len(rates), None)
    quotients = rate_ratios(np.array(list(rates.values())), np.array(base))
    ratios = dict(zip(rates, quotients.tolist(), strict=True))
    judged = [name for name in attribute.protected or rates if name != reference]
    lowest = min((ratios[name] for name in judged if name in ratios), default=None)
    return HeldOutRatios(list(ratios.values()), lowest)
