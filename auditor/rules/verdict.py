"""From the rules' evidence to an attribute's verdict, and from those to the report's."""

import math
from collections.abc import Sequence

import numpy as np

from auditor.core.group_rows import GroupRows
from auditor.core.settings import Direction
from auditor.results.audit import Attribute, Judgement
from auditor.results.disparity import Uncompared
from auditor.results.verdict import Check, Reservation, Verdict
from auditor.rules.comparison import GroupComparison
from auditor.rules.evidence import Evidence
from auditor.stats.arrays import Mask

# The groups shown to be within the limits must hold this share of the rows, weight and people.
MIN_SHARE_SHOWN = 0.8
# These are tested at the report's own level, so they count in an intersection too.
_REASONS_BEYOND_CHANCE = {"tail", "one_class", "stratum"}


def is_flagged(comparison: GroupComparison, evidence: Sequence[Evidence]) -> bool:
    """Whichever direction may be the favourable one."""
    return all(
        any(each.flagged.any() for each in in_force(evidence, favourable))
        for favourable in comparison.settings.directions
    )


def judge(
    comparison: GroupComparison,
    evidence: Sequence[Evidence],
    reservations: Sequence[Reservation],
    withheld: Sequence[GroupRows],
) -> Judgement:
    """`withheld` holds the groups that are too small to be in any pair."""
    tested = [each for each in evidence if each.limit is not None]
    coverage = Coverage(comparison, withheld)

    def verdict_if(favourable: Direction) -> Verdict:
        counted = in_force(tested, favourable)
        if any(each.flagged.any() for each in counted):
            return "flagged"
        held_back = any(each.favourable in (favourable, None) for each in reservations)
        return "clear" if coverage.settles(counted) and not held_back else "inconclusive"

    verdicts = {verdict_if(favourable) for favourable in comparison.settings.directions}
    needs_favourable = len(verdicts) > 1
    verdict: Verdict = "inconclusive" if needs_favourable else verdicts.pop()

    doubted = _doubted_pairs(comparison, tested, reservations)
    found = (
        each.check(
            comparison.names, comparison.pairs.large, doubted, settled=coverage.settles([each])
        )
        for each in evidence
    )
    checks = [check for check in found if check]
    flagging = [check for check in checks if check.status == "flagged" and verdict == "flagged"]
    lacks_rows = verdict == "inconclusive" and not needs_favourable and not reservations
    return Judgement(
        verdict=verdict,
        checks=checks,
        flagged_by=list(dict.fromkeys(check.rule for check in flagging)),
        whole_interval_beyond=bool(flagging) and _firmly_beyond(flagging, comparison),
        held_back_by=list(dict.fromkeys(each.reason for each in reservations)),
        reservations=list(reservations),
        needs_favourable=needs_favourable,
        rows_to_settle=_rows_to_settle(comparison, tested, coverage) if lacks_rows else None,
        too_small=[
            *_too_small(comparison, tested, reservations),
            *(group.name for group in withheld),
        ],
    )


def overall_verdict(attributes: Sequence[Attribute], uncompared: Sequence[Uncompared]) -> Verdict:
    """The worst verdict, except that an intersection need not be large enough to be clear."""
    if any(attribute.verdict == "flagged" for attribute in attributes):
        return "flagged"
    unsettled = any(len(each.columns) == 1 for each in uncompared)
    return "inconclusive" if unsettled or any(map(_holds_back, attributes)) else "clear"


def _holds_back(attribute: Attribute) -> bool:
    if len(attribute.columns) == 1:
        return attribute.verdict != "clear"
    flagged_one_way = any(check.status == "flagged" for check in attribute.checks)
    lacks_a_cell = any(
        each.group for each in attribute.reservations if each.reason == "missing_data"
    )
    return (
        flagged_one_way
        or lacks_a_cell
        or not _REASONS_BEYOND_CHANCE.isdisjoint(attribute.held_back_by)
    )


def in_force(evidence: Sequence[Evidence], favourable: Direction) -> list[Evidence]:
    return [each for each in evidence if each.favourable in (favourable, None)]


def _doubted_pairs(
    comparison: GroupComparison, tested: Sequence[Evidence], reservations: Sequence[Reservation]
) -> Mask:
    """Those that a rule flags or the standard test fails, and so are not too small to count."""
    doubted: Mask = np.any([each.flagged for each in tested], axis=0)
    for each in reservations:
        if each.reason == "standard_test" and each.group and each.against:
            members = (comparison.names.index(name) for name in (each.group, each.against))
            doubted[comparison.pairs.between(*members)] = True
    return doubted


def _firmly_beyond(flagging: Sequence[Check], comparison: GroupComparison) -> bool:
    return all(
        any(c.whole_interval_beyond for c in flagging if c.favourable in (favourable, None))
        for favourable in comparison.settings.directions
    )


class Coverage:
    """Whether the pairs that are within the limits speak for enough of an attribute's rows."""

    def __init__(self, comparison: GroupComparison, withheld: Sequence[GroupRows]) -> None:
        self._pairs = pairs = comparison.pairs
        self._amounts = np.array([group.amounts for group in comparison.groups])
        self._has_many_rows = comparison.dp.noise <= comparison.settings.max_dp / 2
        compared = np.unique([pairs.group, pairs.against]).tolist()
        named = {comparison.reference, *comparison.protected}
        self._named = [group for group in compared if comparison.names[group] in named]
        others = [group for group in compared if group not in self._named]
        self._order = self._named + sorted(others, key=lambda group: -self._amounts[group, 0])
        # Between a reference and its protected groups, nobody else has a part.
        if comparison.reference is not None and comparison.protected:
            withheld = []
        in_all = self._amounts[compared].sum(axis=0) + sum(group.amounts for group in withheld)
        self._needed = MIN_SHARE_SHOWN * in_all

    def settles(self, evidence: Sequence[Evidence]) -> bool:
        for each in evidence:
            # A large pair that cannot be measured is not too small to tell.
            large_enough = each.can_tell | (np.isnan(each.value) & self._has_many_rows)
            if (large_enough & ~each.within).any():
                return False
        shown = self._shown(np.all([each.within for each in evidence], axis=0))
        enough = shown.sum() >= 2 and (self._amounts[shown].sum(axis=0) >= self._needed).all()
        return bool(enough and shown[self._named].all())

    def pairs_needed(self) -> Mask:
        """Those among the fewest groups that would hold enough of the rows."""
        enough = 1 + int(
            (self._amounts[self._order].cumsum(axis=0) < self._needed).any(axis=1).sum()
        )
        groups = self._order[: max(enough, len(self._named), 2)]
        return np.isin(self._pairs.group, groups) & np.isin(self._pairs.against, groups)

    def _shown(self, within: Mask) -> Mask:
        """The named groups, then the largest, each if it is within the limits of all before it."""
        at_odds = np.zeros((len(self._amounts), len(self._amounts)), dtype=bool)
        at_odds[self._pairs.group[~within], self._pairs.against[~within]] = True
        at_odds |= at_odds.T
        shown = np.zeros(len(self._amounts), dtype=bool)
        for group in self._order:
            shown[group] = not at_odds[group, shown].any()
        return shown


def _too_small(
    comparison: GroupComparison, tested: Sequence[Evidence], reservations: Sequence[Reservation]
) -> list[str]:
    """The smaller group of each pair that its rows cannot settle, unless something was found."""
    pairs = comparison.pairs
    sizes = np.array([group.precision.size for group in comparison.groups])
    group_is_smaller = sizes[pairs.group] <= sizes[pairs.against]
    smaller = np.where(group_is_smaller, pairs.group, pairs.against)
    flagged = np.any([each.flagged for each in tested], axis=0)
    open_pairs = ~flagged & np.any([~each.within & ~each.can_tell for each in tested], axis=0)
    small = np.zeros(len(sizes), dtype=bool)
    small[smaller[open_pairs]] = True
    # Where a group is in no settled pair, its own size is to blame as much as the other's.
    unsettled = np.zeros_like(small)
    unsettled[pairs.group[open_pairs]] = unsettled[pairs.against[open_pairs]] = True
    unsettled[pairs.group[~open_pairs]] = unsettled[pairs.against[~open_pairs]] = False
    small |= unsettled & (sizes <= 2 * sizes[smaller[open_pairs]].max(initial=0))
    small[smaller[flagged]] = False
    doubted = {each.group for each in reservations}
    return [
        name
        for name, is_small in zip(comparison.names, small, strict=True)
        if is_small and name not in doubted
    ]


def _rows_to_settle(
    comparison: GroupComparison, tested: Sequence[Evidence], coverage: Coverage
) -> int | None:
    """About how many rows in all would give a verdict, if every estimate stayed where it is."""
    growth, growth_to_tell = np.zeros(len(comparison.pairs)), np.full(len(comparison.pairs), np.inf)
    for each in tested:
        disparity, allowed = each.disparity(each.value), each.allowed
        with np.errstate(divide="ignore", invalid="ignore"):
            to_tell = (2 * each.noise / allowed) ** 2
            # An estimate at the limit would need rows without end, but it will not stay there.
            room = np.maximum(allowed - disparity, allowed / 5)
            to_clear = ((each.disparity(each.bound) - disparity) / room) ** 2
            # One beyond the limit but within chance may well shrink, so both ways are allowed for.
            to_flag = np.maximum(each.strength**-2.0, to_tell)
        growth_to_tell = np.fmin(growth_to_tell, to_tell)
        own = np.where(disparity > allowed, to_flag, to_clear)
        growth = np.maximum(growth, np.where(each.within, 0, own))
    # More rows make more pairs large enough to tell, and those must be settled too.
    needed, enough = 0.0, float(growth[coverage.pairs_needed()].max(initial=1.2))
    while enough > needed:
        needed = enough
        enough = float(growth.max(where=growth_to_tell <= needed, initial=0))
    if not 0 < needed < math.inf:
        return None
    rows = sum(group.count for group in comparison.groups) * needed
    step = 10 ** max(math.floor(math.log10(rows)) - 1, 0)
    return int(math.ceil(rows / step) * step)
