"""The account of one correction for one attribute: what it covers, and how firm it is."""

from collections.abc import Sequence

from msgspec.structs import asdict

from auditor.analysis.context import Context
from auditor.analysis.held_out.charts import held_out_charts
from auditor.analysis.held_out.covered import CoveredGroups, chance_level, groups_to_cover
from auditor.analysis.held_out.drift import worst_pair
from auditor.analysis.held_out.quoted import scan_alphas
from auditor.analysis.held_out.scan import is_tenth
from auditor.analysis.held_out.side_effects import individual_changes
from auditor.analysis.held_out.splits import SplitSource
from auditor.analysis.held_out.trials import NoCorrection, Trial
from auditor.core.factor import Factor
from auditor.results.audit import Attribute
from auditor.results.correction import CorrectionResult, OtherGroup, Scan
from auditor.stats.distances import widest_gap
from auditor.stats.intervals import critical_value, shared_level

TOO_FEW = "There are too few people to fit the correction on some and measure it on others."


def covered_groups(
    trials: Sequence[Trial], attribute: Attribute, context: Context
) -> list[CoveredGroups]:
    """Over the groups that the figures cover, in the trials that can measure them all."""
    measurable = [
        {name for name, group in trial.groups.items() if group.rows.describable()}
        for trial in trials
    ]
    names = [name for name in groups_to_cover(attribute) if any(name in own for own in measurable)]
    if not names:
        raise NoCorrection(TOO_FEW)
    if missing := sorted({attribute.lead.higher, attribute.lead.lower} - set(names)):
        raise NoCorrection(
            f"The correction cannot be measured: {missing[0]}, which the main finding is about, "
            "has too few rows to calibrate on or to hold out."
        )
    usable = [trial for trial, own in zip(trials, measurable, strict=True) if own >= set(names)]
    if not usable:
        raise NoCorrection(TOO_FEW)
    return [CoveredGroups(trial, names, attribute, context) for trial in usable]


def account_of(
    by_split: Sequence[CoveredGroups], source: SplitSource, wild_scores: int, in_full: bool
) -> CorrectionResult:
    """The first split is quoted. Only `in_full` are the others scanned, and the slider drawn."""
    quoted, *others = by_split
    attribute, context = quoted.attribute, quoted.context
    trial, names, columns = quoted.trial, quoted.names, tuple(attribute.columns)
    critical = critical_value(shared_level(context.attributes, len(names)))
    widest = quoted.gap(1.0)
    chance = chance_level(quoted.groups[widest.lower], quoted.groups[widest.higher], critical)
    scan = scan_alphas(quoted, others, chance, scan_others=in_full)
    slider_alphas = _slider_alphas(scan) if in_full and not trial.correction.blind else []
    worst = None if source == "random" else worst_pair(trial, columns, context)

    rows_in = {group.name: group.rows for group in attribute.groups}
    listed_rows = sum(group.rows.count() for group in quoted.groups)
    calibration_rows = [group.calibration.rows for group in quoted.groups if group.calibration]
    if isinstance(grouped := trial.split.attribute(columns), Factor):
        held_out_rows, rows_fitted = listed_rows, sum(calibration_rows)
    else:  # each row is listed in every group that it may belong to
        held_out_rows = trial.split.rows.count_where(grouped.known & trial.split.held_out)
        rows_fitted = max(calibration_rows, default=0)

    def share_of(count: str) -> float:
        return sum(int(getattr(group.corrected, count)) for group in quoted.groups) / listed_rows

    return CorrectionResult(
        source=source,
        splits=len(by_split),
        ties=trial.correction.ties,
        groups=names,
        share_covered=sum(rows_in[name] for name in names) / sum(rows_in.values()),
        other_groups=_other_groups(rows_in, names, trial, critical),
        calibration_rows=rows_fitted,
        held_out_rows=held_out_rows,
        chance=chance,
        holds=None if worst is None else worst.dp <= worst.left_by_fit + worst.chance,
        worst_pair=worst,
        share_drawn=share_of("rows_tied"),
        rows_beyond_range=round(share_of("rows_beyond_range") * held_out_rows),
        rows_new_category=round(share_of("rows_new_category") * held_out_rows),
        rows_blank_feature=round(share_of("rows_blank_feature") * held_out_rows),
        wild_scores=wild_scores + sum(trial.correction.corrector.wild_scores().values()),
        changes=individual_changes(quoted, held_out_rows),
        **asdict(scan),
        **held_out_charts(quoted, slider_alphas)._asdict(),
    )


def _slider_alphas(scan: Scan) -> list[float]:
    quoted = {point.alpha for point in (scan.optimum, scan.least, scan.saved) if point}
    alphas = (step.alpha for step in scan.scan)
    return [alpha for alpha in alphas if is_tenth(alpha) or alpha in quoted]


def _other_groups(
    rows_in: dict[str, int], covered: Sequence[str], trial: Trial, critical: float
) -> list[OtherGroup]:
    others = [name for name in rows_in if name not in covered]
    against = max(covered, key=rows_in.__getitem__)
    largest = trial.groups[against]
    of_largest = [largest.blended(alpha) for alpha in (0, 1)] if others else []

    def described(name: str) -> OtherGroup:
        before = after = chance = None
        own = trial.groups.get(name)
        if own and own.rows.describable():
            before, after = (
                widest_gap([own.blended(alpha), scores]).distance
                for alpha, scores in enumerate(of_largest)
            )
            chance = chance_level(own, largest, critical)
        return OtherGroup(
            name=name,
            rows=rows_in[name],
            held_out_rows=own.rows.count() if own else 0,
            against=against,
            dp_before=before,
            dp_after=after,
            chance=chance,
        )

    return [described(name) for name in others]
