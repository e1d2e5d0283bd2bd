"""The change in a figure from the audited model to a candidate, with its interval."""

from collections.abc import Sequence

from auditor.analysis.candidates.model import GroupFigures
from auditor.core.settings import Direction
from auditor.results.candidates import Change
from auditor.stats.paired import Bootstrapped, change_limits
from auditor.stats.paired_gaps import Contrast, gap_shift_limits, ratio_shift_limits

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


def dp_change(
    before: GroupFigures, after: GroupFigures, contrasts: Sequence[Contrast], level: float
) -> Change:
    within = gap_shift_limits(before.cdfs, after.cdfs, contrasts, level * _SECOND_SHARE)
    return change_between(before.dp(contrasts), after.dp(contrasts), level, within)


def ratio_change(
    before: GroupFigures, after: GroupFigures, contrast: Contrast, outcome: Direction, level: float
) -> Change | None:
    """None if under either model nobody whom the others are set against has the outcome."""
    old, new = before.ratio(contrast, outcome), after.ratio(contrast, outcome)
    if old is None or new is None:
        return None
    rates = before.rates(outcome), after.rates(outcome)
    within = ratio_shift_limits(*rates, contrast, level * _SECOND_SHARE)
    return change_between(old, new, level, within)
