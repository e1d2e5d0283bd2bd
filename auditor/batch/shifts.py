"""Whether the gap or the impact ratio of two groups has moved by more than chance.

The difference of two periods' estimates carries the noise of four samples.
"""

import math
from functools import cached_property

from msgspec import Struct

from auditor.batch.history import Period
from auditor.core.settings import Direction
from auditor.results.views import AttributeView, PairView
from auditor.stats.intervals import FALSE_ALARM_RATE, critical_value, normal_quantile
from auditor.stats.totals import Estimate, difference, logarithm

Names = tuple[str, str]

_KOLMOGOROV_MEAN = math.sqrt(math.pi / 2) * math.log(2)  # two equal groups' distance, over noise


class Shift(Struct, frozen=True, kw_only=True):
    """A change beyond chance in the DP distance between two groups."""

    groups: Names  # if reversed, the one that now scores higher is first
    before: float
    after: float
    chance: float
    reversed: bool = False
    worse: bool

    def excess(self) -> float:
        moved = self.after + self.before if self.reversed else abs(self.after - self.before)
        return moved - self.chance


class RatioShift(Struct, frozen=True, kw_only=True):
    """A change beyond chance in the first group's rate of an outcome over the second's."""

    groups: Names
    outcome: Direction
    before: float | None  # None if the second group's rate was 0
    after: float | None
    z: float  # of the change in the log ratio
    worse: bool

    def excess(self) -> float:
        return self.z


class Measured:
    """One period's figures for one attribute."""

    def __init__(self, period: Period, attribute: AttributeView) -> None:
        self.period, self.report, self.attribute = period, period.report, attribute
        self.groups = {group.name: group for group in attribute.groups}
        # A group that is too small to have figures has neither.
        self.sizes = {g.name: g.effective_size for g in attribute.groups if g.effective_size}
        self._rates = {g.name: g.rate_high for g in attribute.groups if g.rate_high is not None}

    @cached_property
    def pairs(self) -> dict[Names, PairView]:
        listed = [self.attribute.dp, *self.attribute.pairs]
        return {(min(p.higher, p.lower), max(p.higher, p.lower)): p for p in listed}

    def has(self, names: Names) -> bool:
        return all(name in self.sizes and name in self._rates for name in names)

    def bounds(self, names: Names) -> tuple[float, float]:
        """A report lists 100 pairs at most. Of another, only the headline's bound is known."""
        if pair := self.pairs.get(names):
            return pair.value, pair.value
        small = any(self.groups[name].small for name in names)
        if small or self.report.settings.reference or self.report.settings.protected:
            return 0, 1  # the headline does not cover it
        return 0, self.attribute.dp.value

    def noise(self, names: Names) -> float:
        """√(1/n + 1/m). The distance's standard error is at most half of it."""
        return math.sqrt(sum(1 / self.sizes[name] for name in names))

    def higher(self, names: Names) -> str | None:
        """None where the two groups' curves cross, since chance then decides which is higher."""
        pair = self.pairs.get(names)
        if pair is None or not self.has(names):
            return None
        upper, lower = self.groups[pair.higher].mean, self.groups[pair.lower].mean
        if upper is None or lower is None or pair.wasserstein is None:
            return pair.higher
        # The areas between the curves add up to the one, and cancel out in the other.
        return pair.higher if upper - lower >= pair.wasserstein / 2 else None

    def rate(self, name: str, outcome: Direction = "high") -> float:
        return self._rates[name] if outcome == "high" else max(1 - self._rates[name], 0)

    def smoothed_rate(self, name: str, outcome: Direction = "high") -> Estimate:
        """With one more person of each outcome (Agresti and Caffo), so that 0 has an error."""
        own_size = self.groups[name].rate_size
        size = own_size or self.sizes[name]
        rate = (self.rate(name, outcome) * size + 1) / (size + 2)
        # With weights or repeated people, the group's size only bounds a rate's variance.
        is_bound = not own_size and bool(self.report.input.id or self.report.input.weight)
        variance = (0.25 if is_bound else rate * abs(1 - rate)) / (size + 2)
        return Estimate(rate, math.sqrt(variance))


def gap_shift(earlier: Measured, later: Measured, names: Names, level: float) -> Shift | None:
    if later.report.score_kind == "decisions":
        return _rate_gap_shift(earlier, later, names, level)
    return _reversal(earlier, later, names, level) or _distance_shift(earlier, later, names, level)


def _rate_gap_shift(earlier: Measured, later: Measured, names: Names, level: float) -> Shift | None:
    higher, lower = sorted(names, key=later.rate, reverse=True)
    before, after = (
        Estimate(
            each.rate(higher) - each.rate(lower),
            math.hypot(each.smoothed_rate(higher).error, each.smoothed_rate(lower).error),
        )
        for each in (earlier, later)
    )
    change, z = difference(after, before), normal_quantile(level)
    if change.z <= z:
        return None
    turned = _has_turned(before, after)
    return Shift(
        groups=(higher, lower) if turned else names,
        before=abs(before.value),
        after=after.value,
        chance=z * change.error,
        reversed=turned,
        worse=_is_worse(abs(before.value), after.value, turned),
    )


def _reversal(earlier: Measured, later: Measured, names: Names, level: float) -> Shift | None:
    """Two gaps with opposite signs. Both must be beyond chance, so each takes the level's root."""
    was, now = earlier.higher(names), later.higher(names)
    if was is None or now is None or was == now:
        return None
    before, after = earlier.pairs[names].value, later.pairs[names].value
    chances = [critical_value(math.sqrt(level)) * each.noise(names) for each in (earlier, later)]
    if before <= chances[0] or after <= chances[1]:
        return None
    return Shift(
        groups=(now, was),
        before=before,
        after=after,
        chance=sum(chances),
        reversed=True,
        worse=_is_worse(before, after, turned=True),
    )


def _distance_shift(earlier: Measured, later: Measured, names: Names, level: float) -> Shift | None:
    was_least, was_most = earlier.bounds(names)
    least, most = later.bounds(names)
    before, after = (was_most, least) if least > was_most else (was_least, min(most, was_least))
    first, second = earlier.noise(names), later.noise(names)
    both = math.hypot(first, second)
    # A distance runs high in a smaller sample, so fewer rows alone must not look like a rise.
    bias = _KOLMOGOROV_MEAN * abs(first - second)
    chance = min(normal_quantile(level) * both / 2 + bias, critical_value(level) * both)
    if abs(after - before) <= chance:
        return None
    return Shift(groups=names, before=before, after=after, chance=chance, worse=after > before)


def ratio_shift(
    earlier: Measured, later: Measured, names: Names, outcome: Direction, level: float
) -> RatioShift | None:
    lower, higher = sorted(names, key=lambda name: later.rate(name, outcome))

    def log_ratio(each: Measured) -> Estimate:
        top, bottom = (logarithm(each.smoothed_rate(name, outcome)) for name in (lower, higher))
        return difference(top, bottom)

    def ratio(each: Measured) -> float | None:
        bottom = each.rate(higher, outcome)
        return each.rate(lower, outcome) / bottom if bottom else None

    before, after = log_ratio(earlier), log_ratio(later)
    z = difference(after, before).z
    if z <= normal_quantile(level):
        return None
    return RatioShift(
        groups=(lower, higher),
        outcome=outcome,
        before=ratio(earlier),
        after=ratio(later),
        z=z,
        worse=_is_worse(abs(before.value), abs(after.value), _has_turned(before, after)),
    )


def _has_turned(before: Estimate, after: Estimate) -> bool:
    opposite = before.value * after.value < 0
    return opposite and min(before.z, after.z) > normal_quantile(FALSE_ALARM_RATE)


def _is_worse(before: float, after: float, turned: bool) -> bool:
    """A reversal puts another group behind, which is no gain unless the gap also halves."""
    return after > (before / 2 if turned else before)
