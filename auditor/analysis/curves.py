"""ECDFs of bounded size for the charts."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from auditor.core.rows import MIN_DESCRIBED_ROWS
from auditor.results.figures import Curves
from auditor.stats.arrays import Floats
from auditor.stats.distribution import Distribution
from auditor.stats.wild import tame_ranges

MAX_CHARTED = 6
_GRID_POINTS = 120
_MAX_STEPS = 80
_TAIL = 0.005


def charted(counts: Mapping[str, int], first: Sequence[str]) -> list[str]:
    """Of the groups that may be described, those in `first` and then the largest."""
    names = dict.fromkeys([*first, *sorted(counts, key=lambda name: -counts[name])])
    return [name for name in names if name in counts][:MAX_CHARTED]


def rounded_to_span(ascending: Floats, digits: int) -> list[float]:
    """Rounded to so many digits beyond the first of their span."""
    span = float(ascending[-1] - ascending[0])
    points: list[float] = ascending.tolist()
    return [round(x, digits - math.floor(math.log10(span))) for x in points] if span else points


def between_scores(groups: Sequence[Distribution], at: float) -> float:
    """A point where the groups' CDFs are as at the score `at`, but that is nobody's own score.

    A score that many people share is kept.
    """
    repeats = sum(int(group.rows_at(at)) for group in groups)
    later = [g.values[g.count_to(at)] for g in groups if g.count_to(at) < len(g)]
    if repeats >= MIN_DESCRIBED_ROWS or not later:
        return at
    following = float(min(later))
    middle = at + (following - at) / 2
    # At this digit the rounded middle is sure to stay between the two.
    digits = -math.floor(math.log10(following - at))
    rounded = (round(middle, places) for places in (digits - 1, digits, digits + 1))
    return next((point for point in rounded if at < point < following), at)


def _without_extremes(groups: Sequence[Distribution]) -> tuple[float, float]:
    """The range of all values but the outermost few, which a chart's ends would give away."""
    rows = sum(int(group.rows_to(math.inf)) for group in groups)
    few = min(MIN_DESCRIBED_ROWS // 2, rows // 10) + 1

    def outermost(end: slice) -> Floats:
        """Ascending, and with a value repeated for the rows that it stands for."""
        values = [
            g.values[end]
            if g.counts is None
            else g.values[end].repeat(np.ceil(g.counts[end]).clip(max=few).astype(int))
            for g in groups
        ]
        return np.sort(np.concatenate(values))

    lowest, highest = outermost(slice(few)), outermost(slice(-few, None))
    return float(lowest[few - 1]), float(highest[-few])


def _rounded_outwards(low: float, high: float) -> tuple[float, float]:
    """With a small margin, to a step of a tenth to a hundredth of the span."""
    span = high - low or abs(high) or 1.0
    step = 10.0 ** (math.floor(math.log10(span)) - 1)
    margin = span / 50
    return math.floor((low - margin) / step) * step, math.ceil((high + margin) / step) * step


class Grid(NamedTuple):
    points: Floats
    discrete: bool

    @classmethod
    def over(cls, groups: Sequence[Distribution], marks: Sequence[float | None]) -> "Grid":
        """Even steps, with both sides of every large jump and the marked scores."""
        levels = (np.arange(4 * _MAX_STEPS) + 0.5) / (4 * _MAX_STEPS)
        seen = np.unique(np.concatenate([group.quantile(levels) for group in groups]))
        repeats = np.array([group.rows_at(seen) for group in groups])
        rows = np.array([group.rows_to(math.inf) for group in groups])
        # Values that hardly repeat are individuals' scores, and are not listed.
        if np.isclose(repeats.sum(), rows.sum(), rtol=1e-12) and len(seen) <= min(
            _MAX_STEPS, rows.sum() / 5
        ):
            return cls(seen, discrete=True)

        tame = zip(groups, tame_ranges([group.values for group in groups]), strict=True)
        ends = [group.quantile([_TAIL, 1 - _TAIL]).clip(*within) for group, within in tame]
        marked = [mark for mark in marks if mark is not None]
        low, high = np.clip([np.min(ends), np.max(ends)], *_without_extremes(groups))
        low, high = _rounded_outwards(min([low, *marked]), max([high, *marked]))
        sizes = np.where(repeats >= MIN_DESCRIBED_ROWS, repeats / rows[:, None], 0).max(axis=0)
        jumps = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes > 0.02), 30)]
        even = np.linspace(low, high, _GRID_POINTS)
        sides = (seen[jumps], np.nextafter(seen[jumps], -np.inf))
        return cls(np.unique(np.concatenate((even, marked, *sides))), discrete=False)

    def heights(self, groups: Sequence[Distribution]) -> list[list[float]]:
        return [group.cdf(self.points).round(4).tolist() for group in groups]

    def curves(self, groups: Mapping[str, Distribution]) -> Curves:
        x = self.points.tolist() if self.discrete else rounded_to_span(self.points, 5)
        y = self.heights(list(groups.values()))
        return Curves(groups=list(groups), x=x, discrete=self.discrete, y=y)
