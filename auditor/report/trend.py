"""What a report shows of the audits around it: earlier periods, and the index above it."""

import datetime

from markupsafe import Markup
from msgspec import Struct

from auditor.report.numbers import fixed
from auditor.report.text import counted
from auditor.results.figures import Interval


class TrendPoint(Struct, frozen=True, kw_only=True):
    date: datetime.date
    dp: Interval
    limit: float
    settings_changed: bool = False  # since the previous point, so the two may not compare
    beyond_chance: bool = False  # the change since the previous point exceeds chance
    reversed: bool = False  # and the other group now scores higher
    ratio_only: bool = False  # or it is the impact ratio's change that does
    same_input: bool = False  # exactly the previous point's


class Trend(Struct, frozen=True, kw_only=True):
    columns: list[str]  # the attribute's
    points: list[TrendPoint]  # oldest first, and at least one


class Filing(Struct, frozen=True, kw_only=True):
    """What a batch or a study adds to one of its reports."""

    name: str | None = None  # the audit's name in its batch, or the segment's, or both
    index: str | None = None  # the index page, as a relative URL
    notices: list[str] = []  # whole sentences for page one: exceptions, a stalled export
    trends: list[Trend] = []


ON_ITS_OWN = Filing()


def finding(trend: Trend) -> Markup:
    """The chart's caption, as HTML."""
    *earlier, last = trend.points
    now = f"The DP distance is {fixed(last.dp.value)} on {_day(last, ',')}"
    if not earlier:
        return Markup(f"{now} the first audit of this series.")
    if last.same_input:
        change = "from the same input"
        if last.settings_changed:
            change += " with other settings"
    elif last.settings_changed:
        change = "but the settings changed, so the two may not compare"
    elif last.reversed:
        change = "but the gap has reversed"
    elif last.ratio_only:
        change = "and the impact ratio has changed beyond chance"
    else:
        change = "a change " + ("beyond" if last.beyond_chance else "within") + " chance"
    return Markup(
        f"{now} after {fixed(earlier[-1].dp.value)} on {_day(earlier[-1], ',')} {change} "
        f"({counted(len(trend.points), 'audit')} since {_day(earlier[0], ').')}"
    )


def _day(point: TrendPoint, punctuation: str) -> str:
    """A line must not break at a date's hyphens."""
    return f'<span class="whole">{point.date}{punctuation}</span>'
