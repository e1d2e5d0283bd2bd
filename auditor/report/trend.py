"""An attribute's DP distance over a series of audits."""

import datetime

from msgspec import Struct

from auditor.analysis.result import Interval
from auditor.report.numbers import fixed
from auditor.report.text import counted


class TrendPoint(Struct, frozen=True, kw_only=True):
    date: datetime.date
    dp: Interval
    limit: float
    settings_changed: bool = False  # since the previous point, so the two may not compare
    beyond_chance: bool = False  # the change since the previous point exceeds chance


class Trend(Struct, frozen=True, kw_only=True):
    columns: list[str]  # the attribute's
    points: list[TrendPoint]  # oldest first, and at least one


def finding(trend: Trend) -> str:
    *earlier, last = trend.points
    now = f"The DP distance is {fixed(last.dp.value)} on {last.date}"
    if not earlier:
        return f"{now}, the first audit of this series."
    if last.settings_changed:
        change = "but the settings changed, so the two may not compare"
    else:
        change = "a change " + ("beyond" if last.beyond_chance else "within") + " chance"
    return (
        f"{now}, after {fixed(earlier[-1].dp.value)} on {earlier[-1].date}, {change} "
        f"({counted(len(trend.points), 'audit')} since {earlier[0].date})."
    )
