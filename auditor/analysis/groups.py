"""The table of groups: sizes, means, rates and accuracy."""

import math

from msgspec.structs import asdict, replace

from auditor.analysis.accuracy import accuracy_of, classes_of, label_moments
from auditor.analysis.context import Context
from auditor.analysis.outcomes import outcomes_of, relative_mean_gap
from auditor.analysis.rows import Grouped
from auditor.core.group_rows import GroupRows
from auditor.results.accuracy import Accuracy
from auditor.results.disparity import AtCutoff, Group
from auditor.rules.comparison import GroupComparison
from auditor.stats.accuracy import poisson_deviance
from auditor.stats.moments import Moments, moments, pooled_moments, ratio
from auditor.stats.parallel import map_large


def describe_groups(
    grouped: Grouped, comparison: GroupComparison, ratios: AtCutoff, context: Context
) -> list[Group]:
    """Every group. Those that the comparison leaves out have only their rows."""
    compared = comparison.groups
    size = sum(len(group.scores) for group in compared)
    scores = map_large(lambda group: moments(group.rows.scores, group.rows.weights), compared, size)
    labels = map_large(label_moments, [group.rows for group in compared], size)
    label_variance = pooled_moments(labels).variance
    whole = sum(group.scores.total for group in grouped.unmasked.values())
    baseline, favourable = comparison.baseline, context.settings.favourable

    def counted(group: GroupRows) -> Group:
        rows = grouped.unmasked[group.name].count
        small = rows < context.settings.min_group
        return Group(name=group.name, parts=group.parts, rows=rows, small=small, withheld=True)

    def described(index: int) -> Group:
        group, rates = compared[index], ratios.groups[index]
        in_force = {"high": rates.ratio_high, "low": rates.ratio_low, None: None}[favourable]
        classes = classes_of(group.rows, group.rows.scores, context)
        accuracy = accuracy_of(group.rows, group.rows.scores, classes, label_variance, context)
        return replace(
            counted(group),
            withheld=False,
            rows_masked=grouped.unmasked[group.name].count - group.count,
            share=grouped.unmasked[group.name].scores.total / whole,
            effective_size=group.precision.size,
            mean=scores[index].mean,
            median=group.scores.median(),
            label_mean=labels[index].mean if accuracy else None,
            smd=_cohens_d(scores[index], group.count, scores[baseline], compared[baseline].count),
            **asdict(rates),
            impact_ratio=in_force.value if in_force else None,
            accuracy=accuracy and _with_own_measures(accuracy, group, labels[index], context),
            mean_gap=relative_mean_gap(comparison, index, baseline),
            outcomes=outcomes_of(group, context.outputs),
        )

    by_name = {own.name: own for own in map_large(described, range(len(compared)), size)}
    return [by_name.get(group.name) or counted(group) for group in grouped.groups]


def _with_own_measures(
    accuracy: Accuracy, group: GroupRows, labels: Moments, context: Context
) -> Accuracy:
    rows, deviance = group.labelled, None
    if context.outputs.labels_are_frequencies and rows.labels is not None:
        deviance = poisson_deviance(rows.scores, rows.labels, rows.weights)
    own = None if accuracy.mse is None else ratio(accuracy.mse, labels.variance)
    return replace(accuracy, own_relative_mse=own, poisson_deviance=deviance)


def _cohens_d(own: Moments, rows: int, reference: Moments, reference_rows: int) -> float | None:
    squares = rows * own.variance + reference_rows * reference.variance
    return ratio(own.mean - reference.mean, math.sqrt(squares / (rows + reference_rows - 2)))
