"""The chart of an attribute's DP distance over a series of audits."""

from auditor.report.charts.canvas import (
    BAND_PEN,
    GROUP_PENS,
    GUIDE_PEN,
    HIGHLIGHT_PEN,
    LIMIT_PEN,
    Chart,
    Pen,
    chart_style,
    padded,
)
from auditor.report.text import crossed
from auditor.report.trend import Trend, finding

_MOST_DOTS = 40


@chart_style()
def trend_chart(trend: Trend) -> Chart:
    points = trend.points
    chart = Chart(
        f"DP distance by {crossed(trend.columns)} over time",
        finding(trend),
        f"Line chart of the DP distance and its interval from {points[0].date} to "
        f"{points[-1].date}, with the limit marked.",
    )
    days = [point.date.toordinal() for point in points]
    first, last = padded(days[0] - 1, days[-1] + 1, 0.07)
    ticks = {float(point.date.toordinal()): str(point.date) for point in (points[0], points[-1])}
    chart.x_axis("Date of audit", first, last, ticks)
    top = min(1, 1.1 * max(max(point.dp.high, point.limit) for point in points))
    chart.y_axis("DP distance", top)

    # One path with breaks, so a long history costs no more than a short one.
    def uprights(spans: list[tuple[int, float, float]], pen: Pen, label: str) -> None:
        if spans:
            x = [value for day, _, _ in spans for value in (day, day, float("nan"))]
            y = [value for _, low, high in spans for value in (low, high, float("nan"))]
            chart.draw(x, y, pen, label)

    dated = list(zip(days, points, strict=True))
    intervals = [(day, point.dp.low, point.dp.high) for day, point in dated]
    uprights(intervals, Pen(BAND_PEN.colour, width=4), "Interval")
    changes = [(day, 0.0, top) for day, point in dated if point.settings_changed]
    uprights(changes, GUIDE_PEN, "Settings changed")
    limits = [point.limit for point in points]
    chart.draw(
        [first, *days[1:], last], [*limits, limits[-1]], LIMIT_PEN, "Limit", drawstyle="steps-post"
    )
    line = Pen(GROUP_PENS[0].colour, width=1.2, marker="o" if len(points) <= _MOST_DOTS else "")
    chart.draw(days, [point.dp.value for point in points], line, "DP distance")
    moved = {day: point.dp.value for day, point in dated if point.beyond_chance}
    if moved:
        chart.draw(list(moved), list(moved.values()), HIGHLIGHT_PEN, "Change beyond chance")
    return chart
