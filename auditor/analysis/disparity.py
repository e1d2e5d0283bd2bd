"""The pairs' DP distances as figures of the result, for scores and for labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from auditor.analysis.curves import between_scores
from auditor.core.group_rows import GroupRows
from auditor.core.rows import Rows
from auditor.results.disparity import Gap
from auditor.rules.bias_gap import label_squared_weights
from auditor.rules.comparison import GroupComparison
from auditor.rules.evidence import Evidence
from auditor.stats.arrays import Ints
from auditor.stats.distances import wasserstein, widest_gap
from auditor.stats.distribution import Distribution
from auditor.stats.parallel import map_large


def widest_pair(comparison: GroupComparison) -> int:
    """Among the groups of headline size. Of equal gaps, the best established."""
    dp = comparison.dp
    return int(np.lexsort((dp.chance, -dp.value, ~comparison.pairs.large))[0])


def best_established(comparison: GroupComparison, evidence: Sequence[Evidence]) -> Ints:
    """Flagged pairs first, then those of headline size, each by gap over chance level."""
    flagged = np.any([each.flagged for each in evidence], axis=0)
    eligible = flagged | comparison.pairs.large
    return np.lexsort((-comparison.dp_that_counts.strength, ~eligible, ~flagged))


def gap_of(comparison: GroupComparison, pair: int) -> Gap:
    """`pair` is a place in `comparison.pairs`."""
    flagged = bool(comparison.dp_that_counts.flagged[pair])
    # Where two curves cross, a protected group is flagged for its own side of the gap.
    dp = comparison.dp_that_counts if flagged else comparison.dp
    members = (int(dp.higher[pair]), int(dp.lower[pair]))
    higher, lower = (comparison.groups_for_dp[member] for member in members)
    value = float(dp.value[pair])
    at = float(dp.at[pair]) if value else lower.scores.median()
    return Gap(
        value=value,
        low=float(dp.low[pair]),
        high=float(dp.high[pair]),
        chance=float(dp.chance[pair]),
        higher=higher.name,
        lower=lower.name,
        at=between_scores([higher.scores, lower.scores], at) if value else None,
        higher_share_above=1 - float(higher.scores.cdf(at)),
        lower_share_above=1 - float(lower.scores.cdf(at)),
        wasserstein=wasserstein(*(comparison.groups[member].scores for member in members)),
        flagged=flagged,
        cleared=bool(comparison.dp_that_counts.within[pair]),
    )


class LabelGaps(NamedTuple):
    widest: Gap | None
    lead: Gap | None  # between the groups of the scores' leading gap
    groups: list[GroupRows]  # with their labels in place of their scores


def label_gaps(comparison: GroupComparison, lead: Gap) -> LabelGaps:
    """Two gaps between the groups' labels, without measuring every pair."""
    if comparison.outputs.label_kind is None:
        return LabelGaps(None, None, [])

    def with_labels_as_scores(group: GroupRows) -> GroupRows:
        rows = group.labelled
        assert rows.labels is not None
        if rows.weights is None and rows.persons is None:
            return GroupRows(group.name, group.parts, Rows(Distribution.of(rows.labels).values))
        squares = label_squared_weights(rows, comparison.outputs)
        labels = replace(rows.scores_only(), scores=rows.labels, squared_weights=squares)
        return GroupRows(group.name, group.parts, labels.in_fixed_order())

    size = sum(len(group.scores) for group in comparison.groups)
    groups = [g for g in map_large(with_labels_as_scores, comparison.groups, size) if g.describable]
    # Labels that are 0 or 1 take the same interval as any others.
    cutoff = msgspec.structs.replace(comparison.outputs.cutoff, source="median")
    outputs = replace(comparison.outputs, cutoffs=(cutoff,))
    of_labels = replace(comparison, outputs=outputs, reference=None, protected=())

    def gap(pair: Sequence[GroupRows]) -> Gap | None:
        between = of_labels.among(pair, 1 / len(comparison.pairs))
        return gap_of(between, 0) if between else None

    leading = [group for group in groups if group.name in (lead.higher, lead.lower)]
    large = [g for g in groups if g.count >= comparison.settings.min_group]
    large = large if len(large) >= 2 else groups
    if len(large) > 2:
        widest = widest_gap([group.scores for group in large])
        large = [large[member] for member in sorted((widest.lower, widest.higher))]
    between_lead = gap(leading)
    return LabelGaps(between_lead if large == leading else gap(large), between_lead, groups)
