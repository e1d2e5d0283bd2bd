"""DP within each value of a legitimate factor, beside DP on the same rows without it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from auditor.analysis.disclosure import without_a_few
from auditor.analysis.disparity import gap_of
from auditor.core.factor import Factor, members_by_code
from auditor.core.group_rows import GroupRows
from auditor.results.adjusted import AdjustedGap
from auditor.results.disparity import Control, Gap, Stratum
from auditor.results.verdict import Reservation
from auditor.rules.catalogue import parity_evidence
from auditor.rules.comparison import GroupComparison
from auditor.rules.rates import favourable_rates
from auditor.rules.reservations import MOST_LISTED
from auditor.rules.verdict import in_force
from auditor.stats.distances import widest_gap
from auditor.stats.distribution import Distribution


class Strata(NamedTuple):
    controls: list[Control]
    reservations: list[Reservation]  # the strata that the rules flag


def within_strata(comparison: GroupComparison, lead: Gap) -> Strata:
    """The strata of all the controls share the comparison's false-alarm rate."""
    controls = len(comparison.groups[0].rows.strata)
    found = [_within(comparison, lead, place, 1 / controls) for place in range(controls)]
    reservations = [each for _, own in found for each in own]
    reservations.sort(key=lambda each: -(each.gap or 0))
    return Strata([control for control, _ in found], reservations[:MOST_LISTED])


def adjusted_flags(
    comparison: GroupComparison, adjusted: Sequence[AdjustedGap]
) -> list[Reservation]:
    """The adjusted gaps at the cutoff that are beyond a limit, and beyond chance."""
    settings, pairs, baseline = comparison.settings, comparison.pairs, comparison.baseline
    rates_high = comparison.rates_high.values
    found = []
    for each in adjusted:
        gap = each.at_cutoff
        if each.group not in comparison.names or gap is None or gap.low <= 0 <= gap.high:
            continue
        group = comparison.names.index(each.group)
        if (pair := pairs.between(group, baseline)) is None:
            continue
        for favourable in comparison.settings.directions:
            high = np.clip([rates_high[baseline] + gap.value, rates_high[baseline]], 0, 1)
            rates = dict(zip((group, baseline), favourable_rates(high, favourable), strict=True))
            worse, better = sorted(rates, key=rates.__getitem__)
            counts = not pairs.one_sided[pair] or worse == pairs.group[pair]
            below_ratio = rates[worse] < settings.min_ratio * rates[better]
            if counts and (abs(gap.value) > settings.max_dp or below_ratio):
                reservation = Reservation(
                    reason="stratum",
                    group=comparison.names[worse],
                    against=comparison.names[better],
                    gap=abs(gap.value),
                    favourable=favourable,
                )
                found.append(reservation)
    return found[:MOST_LISTED]


def _within(
    comparison: GroupComparison, lead: Gap, place: int, share_of_level: float
) -> tuple[Control, list[Reservation]]:
    control = comparison.groups[0].rows.strata[place]
    strata, described, rows_unknown = _cells_by_stratum(comparison.groups, place, control)
    share = share_of_level / max(sum(len(cells) >= 2 for cells in described), 1)
    comparisons = [comparison.among(cells, share) for cells in described]
    reservations = [
        reservation
        for name, own in zip(control.names, comparisons, strict=True)
        if own
        for reservation in _flags(own, control.columns[0], name)
    ]

    compared = [_with_lead_pair(own, lead) if own else [] for own in comparisons]
    gaps = [
        _widest_among(own, cells) if own and cells else None
        for own, cells in zip(comparisons, compared, strict=True)
    ]
    whole = _weight(comparison.groups)
    measured = [(gap.value, min(gap.chance, 1)) for gap in gaps if gap]
    shares = [_weight(cells) / whole for cells in compared if cells]
    dp, chance = np.average(measured, axis=0, weights=shares).tolist() if shares else (None, None)
    together: defaultdict[str, list[Distribution]] = defaultdict(list)
    for cell in (cell for cells in compared for cell in cells):
        together[cell.name].append(cell.scores)
    pooled = [Distribution.pooled(parts) for parts in together.values()]
    result = Control(
        column=control.columns[0],
        bands=control.specs[0] not in (control.columns[0], f"{control.columns[0]}:each"),
        strata=[
            Stratum(
                name=name, rows=sum(c.count for c in cells), share=_weight(cells) / whole, dp=gap
            )
            for name, cells, gap in zip(control.names, strata, gaps, strict=True)
            if cells
        ],
        rows_unknown=rows_unknown,
        rows_masked=_rows_describable(strata) - _rows_describable(described),
        groups=[name for name in comparison.names if name in together],
        raw_dp=widest_gap(pooled).distance if pooled else None,
        dp=dp,
        chance=chance,
        share_assessed=float(sum(shares)),
    )
    return result, reservations


def _cells_by_stratum(
    groups: Sequence[GroupRows], place: int, control: Factor
) -> tuple[list[list[GroupRows]], list[list[GroupRows]], int]:
    """Each stratum's rows by group, those to describe, and the number of rows in no stratum."""
    strata: list[list[GroupRows]] = [[] for _ in control.groups]
    described: list[list[GroupRows]] = [[] for _ in control.groups]
    rows_unknown = 0
    for group in groups:
        codes = group.rows.strata[place].codes
        members = members_by_code(codes, len(strata))
        rows_unknown += group.rows.count(members(len(strata)))
        cells = {
            code: GroupRows(group.name, group.parts, group.rows.take(rows))
            for code in range(len(strata))
            if len(rows := members(code))
        }
        shown = {code: cell for code, cell in cells.items() if cell.describable}
        # The group's own figures, less those of its strata, would describe the rest of it.
        if shown:
            largest = max(shown, key=lambda code: shown[code].count)
            rest = group.rows.where(~np.isin(codes, list(shown)))
            shown[largest] = without_a_few(shown[largest], rest)
        for code, cell in cells.items():
            strata[code].append(cell)
            if code in shown and shown[code].describable:
                described[code].append(shown[code])
    return strata, described, rows_unknown


def _flags(stratum: GroupComparison, column: str, name: str) -> list[Reservation]:
    """The firmest flagged pair, under each direction in which there is one."""
    evidence = parity_evidence(stratum)
    found = []
    for favourable in stratum.settings.directions:
        flagging = next(
            (each for each in in_force(evidence, favourable) if each.flagged.any()), None
        )
        if flagging is None:
            continue
        pair = int(np.where(flagging.flagged, flagging.strength, 0).argmax())
        found.append(
            Reservation(
                reason="stratum",
                column=column,
                stratum=name,
                group=stratum.names[flagging.lower[pair]],
                against=stratum.names[flagging.higher[pair]],
                gap=float(stratum.dp.value[pair]),
                ratio=float(flagging.value[pair]) if flagging.scale == "ratio" else None,
                favourable=flagging.favourable,
            )
        )
    return list(dict.fromkeys(found))


def _with_lead_pair(stratum: GroupComparison, lead: Gap) -> list[GroupRows]:
    """The lead pair and any large group. Without that pair, the factor could seem to explain a
    gap that had only dropped out."""
    pair = {lead.higher, lead.lower}
    if not pair <= set(stratum.names):
        return []
    least = stratum.settings.min_group
    return [cell for cell in stratum.groups if cell.name in pair or cell.count >= least]


def _widest_among(stratum: GroupComparison, cells: Sequence[GroupRows]) -> Gap:
    chosen, pairs = np.array([cell in cells for cell in stratum.groups]), stratum.pairs
    among = chosen[pairs.group] & chosen[pairs.against]
    return gap_of(stratum, int(np.where(among, stratum.dp.value, -1).argmax()))


def _rows_describable(strata: Sequence[Sequence[GroupRows]]) -> int:
    return sum(cell.count for cells in strata for cell in cells if cell.describable)


def _weight(groups: Sequence[GroupRows]) -> float:
    return sum(group.scores.total for group in groups)
