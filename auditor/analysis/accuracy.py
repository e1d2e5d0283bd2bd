"""One group's accuracy, for the original predictions or any blend."""

from typing import NamedTuple

from auditor.analysis.context import Context
from auditor.core.rows import Rows, pick
from auditor.results.accuracy import Accuracy
from auditor.stats.accuracy import Classes, Differences, differences
from auditor.stats.arrays import Floats
from auditor.stats.distribution import Distribution
from auditor.stats.moments import Moments, moments, ratio


class Errors(NamedTuple):
    """What the labelled rows of one group add to the accuracy figures."""

    rows: int
    describable: bool
    sums: Differences
    classes: Classes | None
    auc: float | None
    calibration_error: float | None


def label_moments(rows: Rows) -> Moments:
    labelled = rows.labelled()
    labels = rows.scores if rows.labels is None else rows.labels
    return moments(labels[labelled], pick(rows.weights, labelled))


def measure_errors(rows: Rows, predictions: Floats, context: Context) -> Errors | None:
    labelled = rows.labelled()
    if rows.labels is None or not (count := rows.count(labelled)):
        return None
    columns = predictions[labelled], rows.labels[labelled], pick(rows.weights, labelled)
    classes = Classes.of(*columns) if context.outputs.label_kind == "binary" else None
    return Errors(
        rows=count,
        describable=rows.describable(labelled),
        sums=differences(*columns),
        classes=classes,
        auc=classes.auc() if classes else None,
        calibration_error=classes.calibration_error()
        if classes and context.labels_match_scale
        else None,
    )


def accuracy_of(errors: Errors | None, label_variance: float, context: Context) -> Accuracy | None:
    if errors is None or not errors.describable:
        return None
    sums, classes = errors.sums, errors.classes
    in_units = context.labels_match_scale

    def rate_high(scores: Distribution) -> float | None:
        return context.rate_high(scores) if len(scores) else None

    return Accuracy(
        rows=errors.rows,
        bias=sums.signed / sums.weight if in_units else None,
        mae=sums.absolute / sums.weight if in_units else None,
        mse=sums.squared / sums.weight if in_units else None,
        relative_mse=ratio(sums.squared / sums.weight, label_variance) if in_units else None,
        auc=errors.auc,
        calibration_error=errors.calibration_error,
        true_positive_rate=rate_high(classes.positive) if classes else None,
        false_positive_rate=rate_high(classes.negative) if classes else None,
    )
