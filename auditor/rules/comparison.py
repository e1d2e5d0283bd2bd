"""What every rule is given: one attribute's groups, and who is compared with whom."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from auditor.core.group_rows import GroupRows
from auditor.core.settings import Direction, Settings
from auditor.results.disparity import Cutoff
from auditor.rules.dp import Distances, DpEvidence
from auditor.rules.pairs import Pairs, choose_pairs, headline_size
from auditor.rules.rates import Rates
from auditor.stats.arrays import Floats, Mask

LabelKind = Literal["binary", "numeric"]


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """What kind of predictions and labels the audit has, whichever attribute is measured."""

    cutoffs: tuple[Cutoff, ...]
    tails: dict[Direction, list[Cutoff]]  # those that set apart the best scores, at each end
    classes: list[float]  # the predictions' values, if they are a few whole numbers
    few_values: bool  # whole numbers or not
    spread_of_cutoffs: list[Cutoff]  # for the chart of ratios at every cutoff
    decile_edges: Floats  # the highest score of each tenth of the rows but the last
    positive_scores: bool
    label_kind: LabelKind | None
    # The scores estimate the labels, so that their means and totals can be compared.
    scores_expect_labels: bool
    labels_are_frequencies: bool  # claims for each unit of exposure
    # How far a Dask summary can have moved a DP distance. None if every row is here.
    summary_error: float | None

    @property
    def cutoff(self) -> Cutoff:
        """The first, if there are several."""
        return self.cutoffs[0]

    @property
    def decisions(self) -> bool:
        return self.cutoff.source == "decisions"


@dataclass(frozen=True, kw_only=True)
class GroupComparison:
    groups: Sequence[GroupRows]  # each of enough people to describe
    outputs: Outputs
    settings: Settings
    level: float  # this comparison's share of the report's false-alarm rate
    reference: str | None = None
    protected: Sequence[str] = ()
    overlap_gain: Floats | None = None  # as in `Pairs`, between every two groups

    # The same groups with all their rows, where disclosure control left some out of `groups`.
    unmasked: Sequence[GroupRows] | None = None

    @property
    def groups_for_dp(self) -> Sequence[GroupRows]:
        """With few values, a DP distance is a difference of rates, which subtraction could use."""
        return self.groups if self.unmasked is None or self.outputs.few_values else self.unmasked

    @cached_property
    def names(self) -> list[str]:
        return [group.name for group in self.groups]

    @cached_property
    def large(self) -> Mask:
        return headline_size([group.count for group in self.groups], self.settings.min_group)

    @cached_property
    def pairs(self) -> Pairs:
        return choose_pairs(
            self.large,
            self.level,
            None if self.reference is None else self.names.index(self.reference),
            [place for place, name in enumerate(self.names) if name in self.protected],
            self.overlap_gain,
        )

    @cached_property
    def baseline(self) -> int:
        """The reference, or else the largest group."""
        if self.reference is not None:
            return self.names.index(self.reference)
        return int(np.argmax([group.scores.total for group in self.groups]))

    @cached_property
    def rivals(self) -> Mask:
        """The groups whose rates a ratio may be taken against."""
        if self.reference is None:
            return self.large
        return np.array([name == self.reference for name in self.names])

    @cached_property
    def rates_high(self) -> Rates:
        return Rates.at(self.groups, self.outputs.cutoff, "high")

    @cached_property
    def dp(self) -> DpEvidence:
        """Each pair's DP distance."""
        return self._distances.evidence(np.zeros_like(self.pairs.one_sided), lower_is_worse=True)

    @cached_property
    def dp_that_counts(self) -> DpEvidence:
        """The same, but in a one-sided pair only the side on which its group does worse."""
        if not self.pairs.one_sided.any():
            return self.dp
        lower_is_worse = self.settings.favourable == "high"
        return self._distances.evidence(self.pairs.one_sided, lower_is_worse=lower_is_worse)

    @cached_property
    def _distances(self) -> Distances:
        decisions = self.rates_high if self.outputs.decisions else None
        limit, summary_error = self.settings.max_dp, self.outputs.summary_error or 0
        return Distances(self.groups_for_dp, self.pairs, decisions, limit, summary_error)

    def gain_between(self, first: int, second: int) -> float:
        return 1.0 if self.overlap_gain is None else float(self.overlap_gain[first, second])

    def among(self, groups: Sequence[GroupRows], share_of_level: float) -> "GroupComparison | None":
        """The same comparison within some of the rows. None if they hold none of its pairs."""
        names = {group.name for group in groups}
        lacks_reference = self.reference is not None and self.reference not in names
        lacks_protected = bool(self.protected) and names.isdisjoint(self.protected)
        if len(groups) < 2 or lacks_reference or lacks_protected:
            return None
        gain = self.overlap_gain
        if gain is not None:
            places = [self.names.index(group.name) for group in groups]
            gain = gain[np.ix_(places, places)]
        level = self.level * share_of_level
        return replace(self, groups=groups, level=level, overlap_gain=gain, unmasked=None)
