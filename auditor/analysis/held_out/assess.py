"""The account of the correction for one attribute: its scan, named points and firmness."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Literal

import numpy as np
from msgspec.structs import asdict, replace

from auditor.analysis.context import Context
from auditor.analysis.curves import Grid, charted
from auditor.analysis.held_out.costs import CostCurves, cost_curves
from auditor.analysis.held_out.points import blended_scores, exact_gap, measure_point
from auditor.analysis.held_out.scan import Scanner, alphas_within, best_alpha
from auditor.analysis.held_out.trials import HeldOut, NoCorrection, Trial, run_trials
from auditor.analysis.result import (
    MIN_DESCRIBED_ROWS,
    CorrectionResult,
    Frame,
    Gap,
    Mark,
    Optimum,
    OtherGroup,
    Point,
    ScanStep,
)
from auditor.analysis.rows import GroupRows
from auditor.arrays import Floats
from auditor.correction.fitted import Calibration
from auditor.data.sample import Factor
from auditor.names import cell_name
from auditor.stats.blend import Bounds
from auditor.stats.distances import WidestGap
from auditor.stats.distribution import Distribution
from auditor.stats.intervals import critical_value, shared_level

# In a smaller group, noise would be the whole of the held-out DP.
MIN_COVERED_ROWS = 200


def assess_correction(
    factor: Factor,
    groups: Sequence[GroupRows],
    lead: Gap,
    calibration: Sequence[Calibration] | None,
    context: Context,
) -> CorrectionResult:
    _check_applicable(factor, groups, context)
    trials = run_trials(groups, calibration, context)
    names, trials = _covered(groups, lead, trials)
    scanners = [
        Scanner([trial.groups[name].ladder for name in names], trial.correction.bounds)
        for trial in trials
    ]
    # The split with the median DP at α = 1 is typical, not lucky.
    at_one = [scanner.dp(np.ones(1))[0] for scanner in scanners]
    quoted = int(np.argsort(at_one, kind="stable")[len(trials) // 2])
    trial, scanner = trials[quoted], scanners[quoted]
    held_out = {name: trial.groups[name] for name in names}
    members, bounds = list(held_out.values()), scanner.bounds

    saved_alphas = [context.saved.alpha] if context.saved else []
    curve = scanner.search(saved_alphas)
    alphas = np.array(list(curve))
    by_split = np.array([list(curve.values()) if s is scanner else s.dp(alphas) for s in scanners])
    costs = cost_curves(members, scanner, alphas, context)
    steps = {alpha: step for step, alpha in enumerate(curve)}
    points: dict[float, Point] = {}

    @cache
    def point(alpha: float) -> Point:
        points[alpha] = measure_point(held_out, alpha, bounds, costs, steps[alpha], context)
        return replace(points[alpha], dp_range=_range(by_split[:, steps[alpha]], len(trials)))

    gaps = [exact_gap(members, alpha, bounds) for alpha in (0, 1)]
    critical = critical_value(shared_level(context.attributes, len(names)))
    chance = _chance(members[gaps[1].lower], members[gaps[1].higher], critical)
    curves = [dict(zip(curve, dps.tolist(), strict=True)) for dps in by_split]

    full = point(1.0)
    # The scan may be approximate, so the last word goes to the exact figures.
    best = point(best_alpha({alpha: point(alpha).dp for alpha in (0.0, 1.0, best_alpha(curve))}))
    optimum = Optimum(
        **asdict(replace(best, alpha_range=_range([best_alpha(c) for c in curves], len(trials)))),
        confirmed=full.dp - best.dp > chance,
        on_edge=best.alpha == max(curve),
    )
    limit = context.settings.max_dp
    candidates = alphas_within(curve, limit + scanner.error()) if chance <= limit else []
    least = next((point(alpha) for alpha in candidates if point(alpha).dp <= limit), None)
    if least:
        firsts = [within[0] for c in curves if (within := alphas_within(c, limit))]
        least = replace(least, alpha_range=_range([least.alpha, *firsts], len(trials)))
    saved = point(saved_alphas[0]) if saved_alphas else None

    source: Literal["random", "split", "saved"] = (
        "saved" if context.saved else "random" if calibration is None else "split"
    )
    rows_in = {group.name: group.count for group in groups}
    listed_rows = sum(len(group.corrected) for group in members)
    held_out_rows = sum(group.rows.count() for group in members)
    beyond_range = sum(group.rows_beyond_range for group in members)
    named = [found.alpha for found in (optimum, least, saved) if found]
    return CorrectionResult(
        source=source,
        splits=len(trials),
        ties=trial.correction.ties,
        groups=names,
        share_covered=sum(rows_in[name] for name in names) / sum(rows_in.values()),
        other_groups=_other_groups(rows_in, names, trial, critical),
        calibration_rows=sum(group.fitted.rows for group in members),
        held_out_rows=held_out_rows,
        chance=chance,
        holds=None if source == "random" else full.dp <= chance,
        cost_axis=_cost_axis(costs),
        share_drawn=sum(group.rows_drawn for group in members) / listed_rows,
        rows_beyond_range=round(beyond_range * held_out_rows / listed_rows),
        wild_scores=sum(group.wild_scores for group in trial.correction.groups),
        scan=_scan_steps(curve, by_split, costs, points),
        scan_error=scanner.error(),
        scan_error_above_1=scanner.error_above_1(alphas),
        original=point(0.0),
        full=full,
        optimum=optimum,
        least=least,
        least_reason=None if least else "too_few_rows" if chance > limit else "never_within_limit",
        saved=saved,
        **_charts(held_out, scanner, gaps, lead, [a for a in curve if _is_frame(a) or a in named]),
    )


def _check_applicable(factor: Factor, groups: Sequence[GroupRows], context: Context) -> None:
    if context.decisions:
        raise NoCorrection(
            "These predictions are 0/1 decisions, and the correction needs scores: it would turn "
            "decisions into fractions."
        )
    if len({group.scores.values[end] for group in groups for end in (0, -1)}) == 1:
        raise NoCorrection("Every score is the same, so there is nothing to correct.")
    if context.saved and context.saved.columns.groups != factor.specs:
        fitted_on = cell_name(context.saved.columns.groups)
        raise NoCorrection(f"The saved correction is for {fitted_on}, and is measured there.")


def _covered(
    groups: Sequence[GroupRows], lead: Gap, trials: Sequence[Trial]
) -> tuple[list[str], list[Trial]]:
    """The groups that the figures cover, and the trials that can measure them all."""
    pair = {lead.higher, lead.lower}
    wanted = [g.name for g in groups if g.count >= MIN_COVERED_ROWS or g.name in pair]
    names = [name for name in wanted if any(name in trial.groups for trial in trials)]
    usable = [trial for trial in trials if trial.groups.keys() >= set(names)]
    if missing := sorted(pair - set(names)):
        raise NoCorrection(
            f"The correction cannot be measured: {missing[0]}, which the main finding is about, "
            "lacks rows to calibrate on or rows to hold out."
        )
    if not usable:
        raise NoCorrection("There are too few people to calibrate on some and measure on others.")
    return names, usable


def _chance(first: HeldOut, second: HeldOut, critical: float) -> float:
    return critical * math.sqrt(first.noise() + second.noise())


def _range(values: Sequence[float] | Floats, splits: int) -> tuple[float, float] | None:
    return (float(min(values)), float(max(values))) if splits > 1 else None


def _cost_axis(costs: CostCurves) -> Literal["relative_mse", "auc", "distortion"]:
    if costs.relative_mse[0] is not None:
        return "relative_mse"
    return "distortion" if costs.auc[0] is None else "auc"


def _other_groups(
    rows_in: Mapping[str, int], covered: Sequence[str], trial: Trial, critical: float
) -> list[OtherGroup]:
    against = max(covered, key=rows_in.__getitem__)
    largest = trial.groups[against]
    others = []
    for name in (name for name in rows_in if name not in covered):
        before = after = chance = None
        if own := trial.groups.get(name):
            before, after = (
                exact_gap([own, largest], alpha, trial.correction.bounds).distance
                for alpha in (0, 1)
            )
            chance = _chance(own, largest, critical)
        others.append(
            OtherGroup(
                name=name,
                rows=rows_in[name],
                against=against,
                dp_before=before,
                dp_after=after,
                chance=chance,
            )
        )
    return others


def _scan_steps(
    curve: Mapping[float, float], by_split: Floats, costs: CostCurves, exact: Mapping[float, Point]
) -> list[ScanStep]:
    scan = []
    for step, (alpha, dp) in enumerate(curve.items()):
        point = exact.get(alpha)
        dp = point.dp if point else dp
        band = by_split[:, step].tolist() if len(by_split) > 1 else []
        scan.append(
            ScanStep(
                alpha=alpha,
                dp=dp,
                dp_low=min([dp, *band]),
                dp_high=max([dp, *band]),
                relative_mse=costs.relative_mse[step],
                distortion=costs.distortion[step],
                auc=point.auc if point and costs.auc[step] is not None else costs.auc[step],
                reversed_share=point.reversed_share if point else costs.reversed_share[step],
            )
        )
    return scan


def _is_frame(alpha: float) -> bool:
    return round(alpha * 1000) % 50 == 0


def _charts(
    held_out: Mapping[str, HeldOut],
    scanner: Scanner,
    gaps: Sequence[WidestGap],
    lead: Gap,
    alphas: Sequence[float],
) -> dict[str, Any]:
    """The curves before and after, with their widest gaps, and the frames in between."""
    names, bounds = list(held_out), scanner.bounds
    counts = {name: group.rows.count() for name, group in held_out.items()}
    widest = [names[member] for gap in gaps for member in (gap.higher, gap.lower)]
    shown = charted(counts, [lead.higher, lead.lower, *widest])
    if not shown:
        return dict.fromkeys(["before", "after", "widest_before", "widest_after"]) | {"frames": []}

    def mark(gap: WidestGap, alpha: float) -> Mark | None:
        pair = [names[gap.higher], names[gap.lower]]
        if not gap.distance or min(counts[name] for name in pair) < MIN_DESCRIBED_ROWS:
            return None
        low, high = (float(_blended(held_out, name, alpha, bounds).cdf(gap.at)) for name in pair)
        return Mark(at=gap.at, low=low, high=high)

    before, after = ({name: _blended(held_out, name, a, bounds) for name in shown} for a in (0, 1))
    marks = [mark(gap, alpha) for alpha, gap in enumerate(gaps)]
    grid = Grid.over([*before.values(), *after.values()], [m.at for m in marks if m])
    ladders = [scanner.ladders[names.index(name)] for name in shown]
    blends = [ladder.blends(np.array(alphas), bounds) for ladder in ladders]
    frames = [
        Frame(
            alpha=alpha,
            y=grid.heights(
                [Distribution.of(b[step], x.weights) for b, x in zip(blends, ladders, strict=True)]
            ),
        )
        for step, alpha in enumerate(alphas)
    ]
    return {
        "before": grid.curves(before),
        "after": grid.curves(after),
        "widest_before": marks[0],
        "widest_after": marks[1],
        "frames": frames,
    }


def _blended(
    held_out: Mapping[str, HeldOut], name: str, alpha: float, bounds: Bounds
) -> Distribution:
    return blended_scores(held_out[name], alpha, bounds)
