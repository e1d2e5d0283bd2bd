"""One model on the paired rows: whom it selects, how its groups fare, and how accurate it is."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from auditor.analysis.candidates.rows import PairedRows, resampled_group
from auditor.core.settings import Direction
from auditor.results.candidates import AccuracyMeasure
from auditor.stats.arrays import Floats, Mask
from auditor.stats.distribution import SHARE_TOLERANCE, Distribution
from auditor.stats.paired import DRAWS, Bootstrapped
from auditor.stats.paired_accuracy import auc, auc_of_decisions, on_scale_of, r_squared
from auditor.stats.paired_gaps import Contrast, Shares, exact_gap, largest_gap, shared_grid

# The rows near a cutoff reach this far each way, as a part of the smaller side.
_NEAR = 0.2


class MatchedCutoff(NamedTuple):
    """A candidate's cutoff. It was chosen from these rows, so it has an error of its own."""

    value: float
    chance_if_tied: float
    share_tied: float
    near: Floats  # 1 for the rows that a slightly different cutoff would move
    excess_errors: Floats  # of the share that it selects, less the audited model's share


class Model:
    """Every array is in the order of this model's scores."""

    def __init__(
        self, paired: PairedRows, scores: Floats, high: Mask | Model, *, as_decisions: bool
    ) -> None:
        """`high` marks the rows that are selected, or is the model whose share to select."""
        self.paired, self.as_decisions = paired, as_decisions
        self.order = np.argsort(scores)
        self.resampled = paired.resampled.take(self.order)
        self.scores = Distribution(scores[self.order], self.resampled.weights)
        self._select(high)

    def deciding(self, high: Mask | Model) -> Model:
        """The same scores as decisions at another cutoff, without sorting them again."""
        other = copy.copy(self)
        other.as_decisions = True
        other._select(high)
        return other

    def _select(self, high: Mask | Model) -> None:
        self.cutoff: MatchedCutoff | None = None
        if isinstance(high, Model):
            self.selected, self.cutoff = self._matched(high)
            self.share_high: float = high.share_high
            self.share_errors: Floats = high.share_errors
        else:
            self.selected = high[self.order].astype(float)
            self.share_high = self.resampled.mean(self.selected)
            self.share_errors = self.resampled.mean_errors(self.selected)
        self._accuracy: dict[AccuracyMeasure, Bootstrapped | None] = {}

    def _matched(self, audited: Model) -> tuple[Floats, MatchedCutoff]:
        """Each row's chance of selection: all who tie at the cutoff share the places left."""
        scores, share_low = self.scores, 1 - audited.share_high
        cutoff = float(scores.quantile(share_low + SHARE_TOLERANCE))
        below, through = float(scores.cdf(cutoff, "left")), float(scores.cdf(cutoff))
        tied = through - below
        chance = float(np.clip(round((through - share_low) / tied, 9), 0, 1)) if tied else 1.0
        selected = np.where(scores.values == cutoff, chance, scores.values > cutoff)
        reach = _NEAR * min(share_low, 1 - share_low)
        low, high = scores.quantile([share_low - reach, share_low + reach])
        near = ((scores.values >= low) & (scores.values <= high)).astype(float)
        excess_errors = self.resampled.mean_errors(selected) - audited.share_errors
        return selected, MatchedCutoff(cutoff, chance, tied, near, excess_errors)

    def selected_in_order_of(self, other: Model) -> Floats:
        by_row = np.empty_like(self.selected)
        by_row[self.order] = self.selected
        return by_row[other.order]

    def accuracy(self, measure: AccuracyMeasure) -> Bootstrapped | None:
        if measure not in self._accuracy:
            self._accuracy[measure] = self._measured(measure)
        return self._accuracy[measure]

    def _measured(self, measure: AccuracyMeasure) -> Bootstrapped | None:
        rows = self.paired.rows
        if rows.labels is None or not rows.describable(rows.labelled()):
            return None
        labels = rows.labels[self.order]
        known = np.flatnonzero(~np.isnan(labels))
        labels, resampled = labels[known], self.resampled.take(known)
        predictions = (self.selected if self.as_decisions else self.scores.values)[known]
        if measure == "auc":
            return (auc_of_decisions if self.as_decisions else auc)(predictions, labels, resampled)
        if measure == "r_squared_rescaled":
            predictions = on_scale_of(labels, predictions, resampled.weights)
        return r_squared(predictions, labels, resampled)


class GroupFigures:
    """One model's CDFs and rates in the groups of one attribute that are large enough to show."""

    def __init__(self, model: Model, attribute: int, selected_before: Floats | None = None) -> None:
        """For a candidate, `selected_before` is the audited model's selection."""
        self.model, self.column = model, model.paired.groupings[attribute].attribute
        self.sizes = sizes = model.paired.sizes[attribute]
        everyone = self.column.take(model.order).members()
        groups = {
            group: (rows, resampled_group(model.resampled, rows, shares))
            for group, (rows, shares) in enumerate(everyone)
            if sizes[group].people
        }
        if not model.as_decisions:
            self.scores = {
                group: Distribution(model.scores.values[rows], own.weights)
                for group, (rows, own) in groups.items()
            }
            grid = shared_grid(list(self.scores.values()))
        self.rates_high: dict[int, Shares] = {}
        self.cdfs: dict[int, Shares] = {}
        self.to_high: dict[int, float] = {}
        near = model.resampled.mean(model.cutoff.near) if model.cutoff else 1.0
        for group, (rows, own) in groups.items():
            selected = model.selected[rows]
            errors = own.mean_errors(selected)
            if model.cutoff:
                errors -= own.mean(model.cutoff.near[rows]) / near * model.cutoff.excess_errors
            rate = Shares(np.array([own.mean(selected)]), errors[:, None])
            cdf = rate.complement()
            if not model.as_decisions:
                counts = self.scores[group].count_to(grid)
                shares = self.scores[group].share_of_first(counts)
                cdf = Shares(shares, own.cdf_errors(counts, shares))
            people, unseen = sizes[group].people, np.zeros((DRAWS, 1))
            if selected_before is not None:
                self.to_high[group] = own.mean((selected - selected_before[rows]).clip(min=0))
                unseen = np.random.default_rng(group).normal(0, np.sqrt(2), (DRAWS, 1))
            self.rates_high[group] = _for_few_people(rate, people, unseen)
            self.cdfs[group] = _for_few_people(cdf, people, -unseen)

    def dp(self, contrasts: Sequence[Contrast]) -> Bootstrapped:
        on_grid = largest_gap(self.cdfs, contrasts)
        if self.model.as_decisions:
            return on_grid
        return on_grid._replace(value=exact_gap(self.scores, contrasts))

    def rates(self, outcome: Direction) -> dict[int, Shares]:
        if outcome == "high":
            return self.rates_high
        return {group: rate.complement() for group, rate in self.rates_high.items()}

    def relative_rate(self, group: int, outcome: Direction) -> Bootstrapped:
        """The group's rate of an outcome that occurs, over everyone's."""
        rate = self.rates_high[group]
        overall = Shares(np.array([self.model.share_high]), self.model.share_errors[:, None])
        if outcome == "low":
            rate, overall = rate.complement(), overall.complement()
        relative = float(rate.values[0] / overall.values[0])
        return Bootstrapped.smooth(
            relative, (rate.errors - relative * overall.errors)[:, 0] / overall.values[0]
        )


def _for_few_people(shares: Shares, people: float, unseen: Floats) -> Shares:
    """Widen as Student's t does. And where nobody was seen to swap somebody might have, so
    `unseen` is the error of one more person crossing each way."""
    return Shares(shares.values, shares.errors * (1 + 3 / people) + unseen / people)
