"""What one candidate changes for one attribute, and whether that is more than chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from auditor.analysis.candidates.contrasts import Contrasts
from auditor.analysis.candidates.model import GroupFigures
from auditor.core.factor import Membership
from auditor.core.settings import Direction, Settings
from auditor.results.candidates import (
    LEAST_DP_CHANGE,
    LEAST_RATIO_CHANGE,
    Candidate,
    Change,
    Doubt,
    Reading,
    Swaps,
)
from auditor.stats.paired import DRAWS, Bootstrapped, change_limits
from auditor.stats.paired_gaps import (
    Contrast,
    gap_shift_limits,
    ratio_of_extremes,
    ratio_shift_limits,
)

_EVEN = Bootstrapped.smooth(1.0, np.zeros(DRAWS))  # a group's rate over everyone's, with no gap
# The tighter of two limits misses when either does, so the second gets little of the level.
_SECOND_SHARE = 0.1


def change_between(
    before: Bootstrapped,
    after: Bootstrapped,
    level: float,
    within: tuple[float, float] | None = None,
) -> Change:
    """`within` holds other limits on the same change, which serve where they are tighter."""
    value = after.value - before.value
    low, high = change_limits(before, after, level)
    if within and within[0] <= value <= within[1]:
        low, high = max(low, within[0]), min(high, within[1])
    figures = {"value": value, "low": low, "high": high}
    figures |= {"before": before.value, "after": after.value}
    return Change(**{name: round(figure, 9) + 0.0 for name, figure in figures.items()})


class Worsening(NamedTuple):
    """A change, turned so that more is worse."""

    value: float
    low: float
    high: float
    least: float  # that counts
    hidden: float = 0  # how much worse it could be, had the candidate scored everyone

    @classmethod
    def of_dp(cls, change: Change) -> "Worsening":
        return cls(change.value, change.low, change.high, LEAST_DP_CHANGE)

    @classmethod
    def of_ratio(cls, change: Change) -> "Worsening":
        return cls(-change.value, -change.high, -change.low, LEAST_RATIO_CHANGE)

    @property
    def worse(self) -> bool:
        return self.low > 0 and self.value >= self.least

    @property
    def better(self) -> bool:
        return self.high + self.hidden < 0 and self.value + self.hidden <= -self.least

    @property
    def may_hide_worse(self) -> bool:
        return min(self.hidden, self.value + self.hidden) >= self.least


class Reader:
    """Sets a candidate's figures against the audited model's, on the rows that both scored."""

    def __init__(
        self,
        before: GroupFigures,
        after: GroupFigures,
        contrasts: Contrasts,
        settings: Settings,
        level: float,
    ) -> None:
        self._before, self._after, self._contrasts = before, after, contrasts
        self._settings, self._level = settings, level
        self._dp = self._dp_change(contrasts.dp(), level)
        self._ratios = self._ratio_changes(contrasts.ratio())

    def _dp_change(self, contrasts: Sequence[Contrast], level: float) -> Change:
        before, after = self._before, self._after
        within = gap_shift_limits(before.cdfs, after.cdfs, contrasts, level * _SECOND_SHARE)
        return change_between(before.dp(contrasts), after.dp(contrasts), level, within)

    def _ratio_changes(self, contrast: Contrast) -> dict[Direction, Change]:
        """For each outcome that may be favourable, if somebody ahead has it under both models."""
        if not 0 < self._before.model.share_high < 1:
            return {}
        changes = {}
        for outcome in self._settings.directions:
            rates = self._before.rates(outcome), self._after.rates(outcome)
            before, after = (ratio_of_extremes(own, contrast) for own in rates)
            if before and after:
                within = ratio_shift_limits(*rates, contrast, self._level * _SECOND_SHARE)
                changes[outcome] = change_between(before, after, self._level, within)
        return changes

    def candidate(self, name: str, on_all_rows: GroupFigures) -> Candidate:
        column, sizes, whole = self._after.column, self._after.sizes, on_all_rows.sizes
        names = column.names
        blank = {g: 1 - sizes[g].weight / whole[g].weight for g in self._contrasts.groups}
        dp = Worsening.of_dp(self._dp)
        ratios = {outcome: Worsening.of_ratio(change) for outcome, change in self._ratios.items()}
        if any(blank.values()):
            dp = dp._replace(hidden=self._dp_hidden(blank, on_all_rows))
            for way, ratio in ratios.items():
                ratios[way] = ratio._replace(hidden=self._ratio_hidden(way, blank, on_all_rows))
        harmed, beyond_limit = self._harmed()
        widened = sorted(self._widened() | beyond_limit)
        reading, doubt = self._reading(dp, [*ratios.values()], widened=bool(widened))
        outcome = min(self._ratios, key=lambda way: self._ratios[way].before, default=None)
        # The attributes' own swaps, less those of the other cells, would give a small cell's.
        exposes = len(column.columns) > 1 and any(size.rows and not size.people for size in sizes)
        shown = [] if exposes else list(self._after.rates_high)
        return Candidate(
            name=name,
            reading=reading,
            unsettled_by=doubt,
            dp=self._dp.after,
            dp_change=self._dp,
            ratio_change=self._ratios[outcome] if outcome else None,
            ratio_outcome=outcome,
            by_probability=isinstance(column, Membership),
            swaps=[self._swaps(g, names[g], sizes[g].rows) for g in shown],
            harmed_groups=[names[group] for group in sorted(harmed)],
            widened_groups=[names[group] for group in widened],
        )

    def _reading(
        self, dp: Worsening, ratios: Sequence[Worsening], *, widened: bool
    ) -> tuple[Reading, Doubt | None]:
        """With no favourable direction, one ratio can count against a candidate, but it takes
        both to count for it."""
        measures = [dp, *ratios]
        if any(measure.worse for measure in measures):
            return "more_disparate", None
        blanks_matter = any(measure.may_hide_worse for measure in measures)
        better = dp.better or (bool(ratios) and all(ratio.better for ratio in ratios))
        if better and not blanks_matter:
            return "less_disparate", None
        if widened:
            return "more_disparate", None
        if any(measure.hidden >= measure.least for measure in measures):
            return "no_difference", "blanks"
        settled = all(map(self._enough_rows, self._contrasts.essential))
        return "no_difference", None if settled else "few_rows"

    def _dp_hidden(self, blank: dict[int, float], on_all_rows: GroupFigures) -> float:
        """At worst, the blank rows of two groups lie at opposite ends of the scores."""
        most = max(blank.values())
        worst = self._dp.after + most * (1 - self._dp.after)
        return max(worst - on_all_rows.dp(self._contrasts.dp()).value - self._dp.value, 0)

    def _ratio_hidden(
        self, outcome: Direction, blank: dict[int, float], on_all_rows: GroupFigures
    ) -> float:
        """At worst, one group's blank rows all have the outcome, and another's never do."""
        rates, (ahead, behind) = self._after.rates(outcome), self._contrasts.ratio()
        least = {g: float(rates[g].values[0]) * (1 - blank[g]) for g in blank}
        worst = min(least[g] for g in behind) / max(least[g] + blank[g] for g in ahead)
        audited = ratio_of_extremes(on_all_rows.rates(outcome), (ahead, behind))
        assert audited is not None
        return max(self._ratios[outcome].value - (worst - audited.value), 0)

    def _harmed(self) -> tuple[set[int], set[int]]:
        """The groups that lose ground and were behind or end beyond the limit; and the latter."""
        harmed: set[int] = set()
        beyond_limit: set[int] = set()
        groups, (ahead, _) = self._after.rates_high, self._contrasts.ratio()
        level = self._level / len(groups)
        for outcome in self._ratios:
            relative = {group: self._after.relative_rate(group, outcome) for group in groups}
            top = max(relative[group].value for group in ahead)
            for group, after in relative.items():
                before = self._before.relative_rate(group, outcome)
                change = change_between(before, after, level)
                if change.high >= 0 or change.value > -LEAST_RATIO_CHANGE * top:
                    continue
                # Or a group that only loses its lead could fall under the limit by chance.
                behind = change_between(_EVEN, after, level).high < 0
                under_limit = behind and after.value < self._settings.min_ratio * top
                if under_limit or before.value < 1:
                    harmed.add(group)
                if under_limit and self._contrasts.can_count(group):
                    beyond_limit.add(group)
        return harmed, beyond_limit

    def _widened(self) -> set[int]:
        """The groups whose DP distance from the anchor grows, and ends beyond the limit. A small
        group that holds the widest gap under both models would otherwise hide them."""
        if len(self._after.cdfs) == 2:
            return set()
        others = [group for group in self._contrasts.others if group in self._after.cdfs]
        widened = set()
        for group in others:
            change = self._dp_change(self._contrasts.dp(group), self._level / len(others))
            if Worsening.of_dp(change).worse and change.after > self._settings.max_dp:
                widened.add(group)
        return widened

    def _enough_rows(self, group: int) -> bool:
        """Whether this group and the anchor rule out a worsening as large as the limits."""
        if group not in self._after.cdfs:
            return False
        if self._dp_change(self._contrasts.dp(group), self._level).high > self._settings.max_dp:
            return False
        ratios = self._ratio_changes(self._contrasts.ratio(group)).values()
        return all(ratio.low >= self._settings.min_ratio - 1 for ratio in ratios)

    def _swaps(self, group: int, name: str, rows: int) -> Swaps:
        before, after = (own.rates_high[group].values[0] for own in (self._before, self._after))
        to_high = self._after.to_high[group]
        before, after, to_high, to_low = np.round(
            [before, after, to_high, abs(to_high - after + before)], 9
        ).tolist()
        return Swaps(
            group=name,
            rows=rows,
            rate_high_before=before,
            rate_high_after=after,
            to_high=to_high,
            to_low=to_low,
        )
