"""How an attribute has changed over an audit's periods.

The batch's false-alarm rate is divided among its audits, their segments, attributes and pairs of
groups, two figures (gap and ratio), and two comparisons: with the previous period, and with an
earlier one, which shows a drift too slow for any one step.
"""

import datetime
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

from msgspec import Struct

from auditor.batch.history import Period, ReportView
from auditor.batch.shifts import Measured, RatioShift, Shift, gap_shift, ratio_shift
from auditor.core.options import declared
from auditor.core.settings import Settings
from auditor.report.trend import Trend, TrendPoint
from auditor.stats.intervals import FALSE_ALARM_RATE

AnyShift = TypeVar("AnyShift", Shift, RatioShift)

DRIFT_PERIODS = 12
_COMPARISONS = _FIGURES = 2
_MEASURE = {name for name, option in declared(Settings).items() if option.measure}
# Tied scores can move the median's cutoff by a whole step. The rates then count something else.
_SAME_SHARE = 0.02


class PeriodChange(Struct, frozen=True, kw_only=True):
    """One attribute, from an earlier period to a later one."""

    since: datetime.date
    dp_change: float  # of the headline
    settings_changed: list[str]
    comparable: bool  # the same thing was measured, on the same groups
    # Each is one for the worse, if there is one; of several, the best established.
    beyond_chance: Shift | None
    ratio_beyond_chance: RatioShift | None

    @property
    def shifts(self) -> list[Shift | RatioShift]:
        return [each for each in (self.beyond_chance, self.ratio_beyond_chance) if each]

    @property
    def worse(self) -> bool:
        return any(shift.worse for shift in self.shifts)


def _compare(earlier: Measured, later: Measured, histories: int) -> PeriodChange:
    changed = later.report.changed_since(earlier.report)
    comparable = (
        len(earlier.sizes.keys() & later.sizes.keys()) > 1
        and _MEASURE.isdisjoint(changed)
        and earlier.report.score_kind == later.report.score_kind
    )
    listed = earlier.pairs | later.pairs if comparable else {}
    pairs = [names for names in listed if earlier.has(names) and later.has(names)]
    tests = histories * len(later.report.attributes) * later.attribute.pairs_compared
    level = FALSE_ALARM_RATE / (tests * _COMPARISONS * _FIGURES)
    outcomes = (
        later.report.settings.directions if _same_cutoff(earlier.report, later.report) else ()
    )
    return PeriodChange(
        since=earlier.period.date,
        dp_change=later.attribute.dp.value - earlier.attribute.dp.value,
        settings_changed=changed,
        comparable=comparable,
        beyond_chance=_foremost(gap_shift(earlier, later, names, level) for names in pairs),
        ratio_beyond_chance=_foremost(
            ratio_shift(earlier, later, names, outcome, level / len(outcomes))
            for names in pairs
            for outcome in outcomes
        ),
    )


def _same_cutoff(earlier: ReportView, later: ReportView) -> bool:
    was, now = earlier.cutoff, later.cutoff
    if not (0 < was.share_high < 1 and 0 < now.share_high < 1):
        return False  # everybody has one outcome, so there is no ratio
    same_score = (was.value, was.inclusive) == (now.value, now.inclusive)
    medians = was.source == now.source == "median"
    return same_score or (medians and abs(was.share_high - now.share_high) <= _SAME_SHARE)


def _foremost(shifts: Iterable[AnyShift | None]) -> AnyShift | None:
    return max(filter(None, shifts), key=lambda shift: (shift.worse, shift.excess()), default=None)


class Series:
    """One attribute over the periods that audited it, oldest first.

    `histories` is the number of audits or segments that share the false-alarm rate.
    """

    def __init__(self, periods: Sequence[Period], columns: list[str], histories: int) -> None:
        found = ((period, period.attribute(columns)) for period in periods)
        self.measured = [Measured(period, attribute) for period, attribute in found if attribute]
        self._columns, self._histories = columns, histories
        self._steps = [_compare(*step, histories) for step in pairwise(self.measured)]

    @property
    def change(self) -> PeriodChange | None:
        """Since the previous period."""
        return self._steps[-1] if self._steps else None

    @cached_property
    def drift(self) -> PeriodChange | None:
        """Over the latest run of steps that were each within chance, if there are several."""
        quiet = 0
        for step in reversed(self._steps[-DRIFT_PERIODS:]):
            if step.shifts or not step.comparable:
                break
            quiet += 1
        return self._between(-1 - quiet, -1) if quiet > 1 else None

    def worse_since(self) -> datetime.date | None:
        """The first period that was worse than some earlier one, which the last still is."""
        dates = [each.period.date for each in self.measured]
        starts = [index for index, step in enumerate(self._steps) if step.worse]
        if self.drift and self.drift.worse:
            starts.append(dates.index(self.drift.since))
        for start in starts:
            if self._between(start, -1).worse:
                later = range(start + 1, len(dates))
                return next(dates[end] for end in later if self._between(start, end).worse)
        return None

    def _between(self, start: int, end: int) -> PeriodChange:
        return _compare(self.measured[start], self.measured[end], self._histories)

    def trend(self) -> Trend:
        points = []
        previous = None
        for measured, step in zip(self.measured, [None, *self._steps], strict=True):
            points.append(
                TrendPoint(
                    date=measured.period.date,
                    dp=measured.attribute.dp,
                    limit=measured.report.settings.max_dp,
                    settings_changed=bool(step and (step.settings_changed or not step.comparable)),
                    beyond_chance=bool(step and step.shifts),
                    reversed=bool(step and step.beyond_chance and step.beyond_chance.reversed),
                    ratio_only=bool(step and step.shifts and not step.beyond_chance),
                    same_input=bool(previous and measured.period.has_input_of(previous)),
                )
            )
            previous = measured.period
        return Trend(columns=self._columns, points=points)
