"""What kind of predictions and labels an audit has, and where its cutoffs lie."""

import math
from typing import Literal

import numpy as np

from auditor.analysis.curves import rounded_to_span
from auditor.core.errors import InputError
from auditor.core.rows import MIN_DESCRIBED_ROWS, Rows
from auditor.core.settings import Direction, Settings
from auditor.results.disparity import Cutoff
from auditor.rules.comparison import LabelKind, Outputs
from auditor.rules.rates import share_high, side_of
from auditor.stats.arrays import Floats, as_float32, is_binary
from auditor.stats.distribution import SHARE_TOLERANCE, Distribution
from auditor.stats.moments import correlation, moments

_TAIL_SHARES = (0.25, 0.1, 0.05)
_FEWEST_CLASSES, _MOST_CLASSES = 3, 20
_CUTOFF_LEVELS = np.linspace(0.02, 0.98, 49)
_MOST_CLAIMS = 50  # of one row; larger whole numbers are amounts
_ROWS_TO_JUDGE_LABELS = 200_000
_Z_AGAINST_LABEL = 2.5


def describe_outputs(
    rows: Rows, described: Rows, settings: Settings, summary_error: float | None
) -> Outputs:
    """`rows` ascend by score. The cutoffs rest on them all, and each share on the `described`."""
    scores = Distribution(rows.scores, rows.weights, rows.counts)
    shown = scores if described is rows else Distribution(described.scores, described.weights)

    def cutoff(
        value: float, inclusive: bool, source: Literal["threshold", "median", "decisions"]
    ) -> Cutoff:
        share = share_high(shown, value, inclusive)
        return Cutoff(value=value, source=source, inclusive=inclusive, share_high=share)

    distinct = _distinct_values(scores)
    decisions = set(distinct) <= {0, 1}
    if decisions:
        _check_thresholds_divide_decisions(settings)
        cutoffs = [cutoff(1.0, True, "decisions")]
    elif settings.threshold:
        thresholds = dict.fromkeys(_as_stored(value, scores) for value in settings.threshold)
        cutoffs = [cutoff(value, True, "threshold") for value in thresholds]
    else:
        median = scores.median()
        cutoffs = [cutoff(median, bool(median == scores.values[-1]), "median")]

    tails: dict[Direction, list[Cutoff]] = {"high": [], "low": []}
    classes = []
    if cutoffs[0].source == "median":
        for favourable in tails:
            tails[favourable] = [
                cutoff(*edge, "threshold") for edge in _tail_edges(scores, favourable)
            ]
        whole = all(value.is_integer() for value in distinct)
        if whole and _FEWEST_CLASSES <= len(distinct) <= _MOST_CLASSES:
            classes = distinct

    first = cutoffs[0]
    spread = [] if decisions else _spread_of_cutoffs(scores, first)
    label_kind = _label_kind(rows.labels)
    sampled = _labelled_sample(rows)
    non_negative = bool(scores.values[0] >= 0)
    return Outputs(
        cutoffs=tuple(cutoffs),
        tails=tails,
        classes=classes,
        few_values=len(distinct) <= _MOST_CLASSES,
        spread_of_cutoffs=[cutoff(value, first.inclusive, first.source) for value in spread],
        decile_edges=scores.quantile(np.arange(1, 10) / 10),
        positive_scores=non_negative and not decisions,
        label_kind=label_kind,
        scores_expect_labels=(
            non_negative and bool(scores.values[-1] <= 1)
            if label_kind == "binary"
            else label_kind is not None and _on_one_scale(sampled)
        ),
        labels_are_frequencies=(
            label_kind == "numeric" and bool(scores.values[0] > 0) and _are_frequencies(sampled)
        ),
        summary_error=summary_error,
    )


def runs_against_label(rows: Rows) -> bool:
    """Whether higher scores go with lower labels, by more than chance."""
    sampled = _labelled_sample(rows)
    if sampled.labels is None or not len(sampled):
        return False
    chance = _Z_AGAINST_LABEL / math.sqrt(sampled.count())
    return correlation(sampled.scores, sampled.labels, sampled.weights) < -chance


def _tail_edges(scores: Distribution, favourable: Direction) -> list[tuple[float, bool]]:
    """Each tail's last score, and whether that score is high.

    Where many rows tie there, the tail is taken both with them and without them.
    """
    shares = np.array(_TAIL_SHARES)
    is_top = favourable == "high"
    lasts = np.unique(scores.quantile(1 - shares + SHARE_TOLERANCE if is_top else shares))
    tied = lasts[scores.rows_at(lasts) >= MIN_DESCRIBED_ROWS]
    edges = [(last, is_top) for last in lasts.tolist()] + [(x, not is_top) for x in tied.tolist()]
    by_rows_below = {
        int(scores.count_to(value, side_of(high))): (value, high) for value, high in edges
    }
    return list(by_rows_below.values())


def _distinct_values(scores: Distribution) -> list[float]:
    """The lowest values, stopping as soon as they are too many to be classes."""
    values, row = list[float](), 0
    while row < len(scores) and len(values) <= _MOST_CLASSES:
        values.append(float(scores.values[row]))
        row = int(scores.count_to(values[-1]))
    return values


def _check_thresholds_divide_decisions(settings: Settings) -> None:
    for threshold in settings.threshold:
        if not 0 < threshold <= 1:
            raise InputError(
                f"The predictions are 0/1 decisions, which --threshold {threshold:g} cannot "
                "divide. Leave it out, or give the column of scores with --prediction."
            )


def _as_stored(threshold: float, scores: Distribution) -> float:
    """Scores at the threshold must still reach it if they were stored as 32-bit floats."""
    narrow = as_float32(threshold)
    stored = narrow < threshold and scores.count_to(narrow) > scores.count_to(narrow, "left")
    return narrow if narrow and stored else threshold


def _spread_of_cutoffs(scores: Distribution, own: Cutoff) -> list[float]:
    """The audit's own cutoff, and quantiles, rounded where they are individuals' scores."""
    quantiles = scores.quantile(_CUTOFF_LEVELS)
    shared = scores.rows_at(quantiles) >= MIN_DESCRIBED_ROWS
    cutoffs = np.where(shared, quantiles, rounded_to_span(quantiles, 2))
    below = scores.rows_to(cutoffs, side_of(own.inclusive))
    cutoffs = cutoffs[np.minimum(below, scores.rows_to(math.inf) - below) >= MIN_DESCRIBED_ROWS]
    if len(cutoffs) and 0 < own.share_high < 1:
        cutoffs = np.append(cutoffs, own.value)
    values: list[float] = np.unique(cutoffs).tolist()
    return values


def _label_kind(labels: Floats | None) -> LabelKind | None:
    if labels is None or np.isnan(labels).all():
        return None
    return "binary" if is_binary(labels) else "numeric"


def _labelled_sample(rows: Rows) -> Rows:
    """Labelled rows at even steps through the scores, enough to tell what the labels are."""
    labelled = rows.for_measuring().take(rows.labelled())
    return labelled.take(slice(None, None, len(labelled) // _ROWS_TO_JUDGE_LABELS + 1))


def _on_one_scale(rows: Rows) -> bool:
    """Deciles or probabilities are no estimate of an amount, and their means show it."""
    assert rows.labels is not None
    scores, labels = moments(rows.scores, rows.weights), moments(rows.labels, rows.weights)
    if rows.scores.min() >= 0 and rows.labels.min() >= 0:
        return labels.mean / 2 <= scores.mean <= 2 * labels.mean
    return abs(scores.mean - labels.mean) <= math.sqrt(labels.variance)


def _are_frequencies(rows: Rows) -> bool:
    """Mostly zero, and small whole numbers of claims, as they are or times the exposure."""
    labels = rows.labels
    assert labels is not None
    if labels.min() < 0 or np.count_nonzero(labels) > len(labels) / 2:
        return False
    readings = [labels] if rows.weights is None else [labels, labels * rows.weights]
    return any(
        claims.max() <= _MOST_CLAIMS and np.allclose(claims, claims.round(), rtol=0, atol=0.05)
        for claims in readings
    )
