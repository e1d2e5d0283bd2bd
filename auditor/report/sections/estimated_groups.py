"""Groups known only as probabilities, for which two estimates bracket the gap."""

from auditor.report.numbers import percent, span
from auditor.report.sections.section import Section
from auditor.report.subject import Subject
from auditor.report.table import Row, Table
from auditor.report.text import quoted

_ASSUMPTIONS = (
    "Weighting each row by its probabilities is right if scores follow what those were made from, "
    "such as the neighbourhood. Regression on the probabilities is right if scores follow the "
    "group itself. If both act, in opposite directions, the truth can lie outside the range. The "
    "other figures in this report are weighted, and their rows are expected numbers."
)


def section(subject: Subject) -> Section | None:
    attribute = subject.attribute
    regression, weighted = attribute.dp_regression, attribute.dp
    if regression is None:
        return None
    rows = [
        Row(
            group.name,
            [
                percent(group.rate_high, 1),
                percent(group.rate_high_regression, 1),
                subject.ratio(group.impact_ratio),
                subject.ratio(group.impact_ratio_regression),
            ],
        )
        for group in subject.described
    ]
    head = ["Group", "Rate, weighted", "Rate, regression", "Ratio, weighted", "Ratio, regression"]
    return Section(
        name="estimated_groups",
        heading="The groups are estimated",
        finding=(
            f"The DP distance is {subject.dp(weighted.value)} by weighting (interval "
            f"{span(weighted.low, weighted.high, subject.dp)}) and {subject.dp(regression.value)} "
            f"by regression ({span(regression.low, regression.high, subject.dp)}). {_ASSUMPTIONS}"
        ),
        answer=_answer(subject, regression.value),
        tables={"estimates": Table(f"Who gets {subject.outcome('high')}", "", head, rows)},
    )


def _answer(subject: Subject, dp_by_regression: float) -> str:
    ratios = [group.impact_ratio_regression for group in subject.described]
    lowest = min((ratio for ratio in ratios if ratio is not None), default=None)
    ratio = "" if lowest is None else f" and the ratio {subject.ratio(lowest)}"
    return (
        f"Each person’s {quoted(subject.name)} is only estimated, and these figures assume that "
        "scores follow what it was estimated from. If they follow the group itself, the DP "
        f"distance is {subject.dp(dp_by_regression)}{ratio}. If the two pull opposite ways, "
        "neither is right."
    )


def dp_range(subject: Subject) -> str | None:
    regression = subject.attribute.dp_regression
    if regression is None:
        return None
    low, high = sorted([subject.attribute.dp.value, regression.value])
    return f"{subject.dp(low)} to {subject.dp(high)}"
