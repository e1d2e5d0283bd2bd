"""What the audit says about one attribute's original predictions."""

from collections.abc import Sequence
from functools import partial
from itertools import islice, product

from msgspec import structs

from auditor.analysis.context import Context
from auditor.analysis.control import within_strata
from auditor.analysis.curves import Grid, charted
from auditor.analysis.disparity import best_established, gap_of, label_gaps, widest_pair
from auditor.analysis.groups import describe_groups
from auditor.analysis.outcomes import mean_gap
from auditor.analysis.ratios import decisions_to_change, ratio_curve, ratios_at
from auditor.analysis.references import NamedGroups, reference_and_protected
from auditor.analysis.rows import Grouped
from auditor.core.group_rows import GroupRows
from auditor.core.names import cell_name
from auditor.results.audit import Attribute
from auditor.results.disparity import Gap
from auditor.results.figures import Curves
from auditor.results.verdict import Reservation
from auditor.rules.catalogue import optional_evidence, parity_evidence, tests_sharing_level
from auditor.rules.comparison import GroupComparison
from auditor.rules.reservations import reservations
from auditor.rules.verdict import is_flagged, judge
from auditor.stats.intervals import FALSE_ALARM_RATE
from auditor.stats.parallel import map_large

_MAX_PAIRS = 100
_MAX_EMPTY_CELLS = 50


def compared_groups(
    grouped: Grouped, named: NamedGroups, context: Context
) -> GroupComparison | None:
    """None if no two of the groups are large enough to describe."""
    groups = [group for group in grouped.groups if group.describable]
    reference, protected = reference_and_protected(grouped, named)
    if len(groups) < 2:
        return None
    return GroupComparison(
        groups=groups,
        outputs=context.outputs,
        settings=context.settings,
        level=FALSE_ALARM_RATE / (context.attributes * tests_sharing_level(context.settings)),
        reference=reference,
        protected=protected,
        unmasked=[grouped.unmasked[group.name] for group in groups],
        overlap_gain=grouped.overlap_gain,
    )


def audit_attribute(
    grouped: Grouped, comparison: GroupComparison, known: Sequence[Reservation], context: Context
) -> Attribute:
    """`known` holds the reservations that take more than the compared rows to find."""
    evidence = [*parity_evidence(comparison), *optional_evidence(comparison)]
    listed = best_established(comparison, evidence)[:_MAX_PAIRS].tolist()
    wanted = list(dict.fromkeys([*listed, widest_pair(comparison)]))
    rows = sum(len(group.scores) for group in comparison.groups)
    by_pair = dict(zip(wanted, map_large(partial(gap_of, comparison), wanted, rows), strict=True))
    lead, widest = by_pair[listed[0]], by_pair[widest_pair(comparison)]
    strata = within_strata(comparison, lead)

    held_back = [*known, *strata.reservations]
    if is_flagged(comparison, evidence):
        # Missing data is still worth knowing, since it limits what the flag describes.
        held_back = [each for each in held_back if each.reason == "missing_data"]
    else:
        held_back = [*reservations(comparison), *held_back]

    first, *further = (ratios_at(comparison, c, grouped.unknown) for c in context.outputs.cutoffs)
    labels = label_gaps(comparison, lead)
    leading = [lead.higher, lead.lower, widest.higher, widest.lower]
    return Attribute(
        columns=list(grouped.columns),
        **structs.asdict(judge(comparison, evidence, held_back, grouped.withheld)),
        reference=comparison.reference,
        protected=list(comparison.protected),
        rows=sum(grouped.rows_by_group.values()),
        rows_unknown=grouped.unknown.count(),
        groups=describe_groups(grouped, comparison, first, context),
        empty_groups=_empty_cells([group.parts for group in grouped.groups]),
        dp=widest,
        lead=lead,
        pairs=[by_pair[pair] for pair in listed],
        pairs_compared=len(comparison.pairs),
        mean_gap=mean_gap(comparison, lead),
        label_dp=labels.widest,
        lead_label_dp=labels.lead,
        ratio_high=first.ratio_high,
        ratio_low=first.ratio_low,
        further_cutoffs=further,
        ratio_curve=ratio_curve(comparison),
        smd_reference=comparison.names[comparison.baseline],
        curves=_curves(comparison.groups, leading, [lead, widest]),
        label_curves=_curves(labels.groups, leading, [labels.lead or labels.widest]),
        control=next(iter(strata.controls), None),
        further_controls=strata.controls[1:],
        decisions_to_change=decisions_to_change(comparison) if context.outputs.decisions else None,
    )


def _curves(
    groups: Sequence[GroupRows], leading: Sequence[str], marked: Sequence[Gap | None]
) -> Curves | None:
    if not groups:
        return None
    by_name = {group.name: group.scores for group in groups}
    names = charted({group.name: group.count for group in groups}, leading)
    shown = {name: by_name[name] for name in names}
    return Grid.over(list(shown.values()), [gap.at for gap in marked if gap]).curves(shown)


def _empty_cells(cells: Sequence[tuple[str, ...]]) -> list[str]:
    values = [dict.fromkeys(column) for column in zip(*cells, strict=True)]
    present = set(cells)
    empty = (cell_name(cell) for cell in product(*values) if cell not in present)
    return list(islice(empty, _MAX_EMPTY_CELLS))
