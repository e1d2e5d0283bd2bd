"""The group-blind correction: what it does to the gap, what it costs, and what it changes."""

from functools import partial
from typing import NamedTuple

from auditor.report.charts.canvas import BOTTOM, GROUP_PENS, TOP, Chart, Pen, padded
from auditor.report.numbers import alike, amount, fixed, percent
from auditor.report.sections.drivers import PROXY_AUC
from auditor.report.sections.section import Section
from auditor.report.subject import Subject
from auditor.report.table import Row, Table
from auditor.report.text import counted, names, quoted, sentences, shortened
from auditor.report.wording import correction as wording
from auditor.results.blind import FeatureEffect
from auditor.results.correction import CorrectionResult

_HEADING = "A correction that does not use the group"
_MOST_ROWS = 6
_MOST_LEVELS = 7
_LEVEL_HEIGHT = 15  # points
_BEFORE, _AFTER = GROUP_PENS[1], GROUP_PENS[0]


class _Point(NamedTuple):
    """What one value of an input adds to the score."""

    value: str
    before: float
    after: float


def section(subject: Subject) -> Section | None:
    correction = subject.attribute.blind_correction
    if correction is None:
        reason = subject.attribute.blind_correction_reason
        return Section(name="blind", heading=_HEADING, finding=reason) if reason else None
    return Section(
        name="blind",
        heading=_HEADING,
        finding=sentences(
            _what_changes(correction),
            _proxies(subject, correction),
            wording.effect(subject, correction),
            wording.cost(correction),
            wording.holds(subject, correction),
        ),
        answer=_answer(subject, correction),
        text={
            "least": _least(subject, correction),
            "note": _note(correction),
        },
        charts={"blind_effect": partial(_chart, subject, correction)},
        tables={"blind": _largest_changes(subject, correction)},
        folded=[_every_effect(subject, correction)],
    )


def _what_changes(correction: CorrectionResult) -> str:
    most = names([effect.name for effect in correction.effects[:2]])
    return (
        "This correction turns the effects of the model’s own inputs down or up, so it is applied "
        f"without knowing anybody’s group. It changes {most} most."
    )


def _raised_proxies(subject: Subject, correction: CorrectionResult) -> list[str]:
    """Closing a gap by leaning on a proxy comes close to using the group."""
    drivers = subject.attribute.drivers
    features = drivers.features if drivers else []
    proxies = {own.name for own in features if own.proxy_auc >= PROXY_AUC}
    return [own.name for own in correction.effects if own.name in proxies and own.gains_weight]


def _proxies(subject: Subject, correction: CorrectionResult) -> str | None:
    if not (raised := _raised_proxies(subject, correction)):
        return None
    return (
        f"It gives more weight to {names(raised, 3)}, which can stand in for the group, so it "
        "may come close to using the group itself."
    )


def _answer(subject: Subject, correction: CorrectionResult) -> str:
    before, after = correction.original, correction.full
    measure = {"auc": "ranking accuracy", "relative_mse": "error"}.get(correction.cost_axis)
    costs = " to ".join(wording.cost_at(correction, point) for point in (before, after))
    raised = _raised_proxies(subject, correction)
    remedy = "Re-weighting the model’s inputs"
    if not raised:
        remedy += ", which needs nobody’s group to apply,"
    return sentences(
        f"{remedy} takes the gap from {subject.dp(before.dp)} to {subject.dp(after.dp)}"
        + (f", and {measure} from {costs}." if measure else "."),
        f"It leans on {quoted(raised[0])}, a stand-in for the group." if raised else None,
        "It does not hold on these rows, and needs refitting."
        if correction.holds is False
        else None,
    )


def _least(subject: Subject, correction: CorrectionResult) -> str | None:
    """A lighter remedy: the least that meets the limits, or else that halves the gap."""
    half = correction.original.dp / 2
    step = correction.least or next((own for own in correction.scan if own.dp <= half), None)
    if step is None or not 0 < step.alpha < 1:
        return None
    aim = "meets the limits" if correction.least else "halves the gap"
    return (
        f"About {percent(step.alpha)} of full strength {aim}, with "
        f"{wording.COST_NAMES[correction.cost_axis]} at {wording.cost_at(correction, step)}."
    )


def _note(correction: CorrectionResult) -> str:
    new, blank = correction.rows_new_category, correction.rows_blank_feature
    return sentences(
        "The scores’ overall distribution is kept, but people of one group can change places. No "
        "input’s effect is reversed: it is only made weaker or stronger.",
        f"A new or rare category ({counted(new, 'held-out row')}) is treated like the rare ones "
        "in the fit."
        if new
        else None,
        f"A blank ({counted(blank, 'held-out row')}) is treated like the blanks in the fit."
        if blank
        else None,
        "Where the fit saw under ten such people, that input makes no change."
        if new or blank
        else None,
        "It was fitted with the groups, so whether it may be used is a question for counsel.",
    )


def _unit(subject: Subject, correction: CorrectionResult) -> str:
    return "log-odds" if correction.log_odds else subject.result.settings.unit or "score"


def _points(effect: FeatureEffect) -> list[_Point]:
    places = effect.levels or [amount(knot, 4) for knot in effect.knots]
    points = [_Point(*each) for each in zip(places, effect.before, effect.after, strict=True)]
    rest = (("(rare or new)", effect.other), ("(blank)", effect.blank))
    return points + [_Point(name, own.before, own.after) for name, own in rest if own]


def _lowest_first(effect: FeatureEffect) -> list[_Point]:
    return sorted(_points(effect), key=lambda point: point.before)


def _largest_changes(subject: Subject, correction: CorrectionResult) -> Table:
    shown = correction.effects[:_MOST_ROWS]
    ends = [(points[0], points[-1]) for points in map(_lowest_first, shown)]
    rises = [(high.before - low.before, high.after - low.after) for low, high in ends]
    write = alike([value for rise in rises for value in rise], 3, signed=True)
    rows = [
        Row(
            effect.name,
            [
                f"{shortened(low.value, 24)} → {shortened(high.value, 24)}",
                *map(write, rise),
                "×" + fixed(effect.spread.after / effect.spread.before, 1),
            ],
        )
        for effect, (low, high), rise in zip(shown, ends, rises, strict=True)
    ]
    others = len(correction.effects) - len(shown)
    note = "Weight is how much the effect varies over everybody, as a multiple of before."
    if others:
        note += f" The HTML report and report.json also have the {counted(others, 'other input')}."
    step = "From its lowest effect to its highest"
    return Table(
        "The inputs that change most",
        f"At full strength; effects in {_unit(subject, correction)}.",
        ["Input", step, "Added before", "Added after", "Weight"],
        rows,
        note,
        {step},
    )


def _every_effect(subject: Subject, correction: CorrectionResult) -> Table:
    points = [(own.name, point) for own in correction.effects for point in _points(own)]
    values = [value for _, point in points for value in (point.before, point.after)]
    write = alike(values, 3, signed=True)
    return Table(
        "Every input’s effect, before and after",
        f"At full strength, in {_unit(subject, correction)}, against the average.",
        ["Input", "Value", "Before", "After"],
        [Row(name, [own.value, write(own.before), write(own.after)]) for name, own in points],
        "Between two values of a number the effect is a straight line, and beyond them it is flat.",
        {"Value"},
    )


def _chart(subject: Subject, correction: CorrectionResult) -> Chart:
    effect = correction.effects[0]
    texts = (
        f"The effect of {quoted(effect.name)}, before and after",
        "How much each value adds to an average person’s score. The flatter the effect, the less "
        "the input matters.",
        f"The effect of {quoted(effect.name)} on the score, before and after the correction.",
    )
    label = f"Effect ({_unit(subject, correction)})"
    if len(effect.knots) > 1:
        return _lines(Chart(*texts, height=120), effect, label)
    points = _lowest_first(effect)
    if len(points) > _MOST_LEVELS:
        steps = range(_MOST_LEVELS)
        points = [points[step * (len(points) - 1) // (_MOST_LEVELS - 1)] for step in steps]
    height = TOP + BOTTOM + _LEVEL_HEIGHT * len(points)
    return _dots(Chart(*texts, height=height, left=96), points, label)


def _lines(made: Chart, effect: FeatureEffect, label: str) -> Chart:
    made.x_axis(effect.name, *padded(effect.knots[0], effect.knots[-1]))
    values = [*effect.before, *effect.after]
    low, high = padded(min(values), max(values))
    made.y_axis(made.drawable(label, 26), high, low=low)
    made.draw(effect.knots, effect.before, _BEFORE, "Before")
    made.draw(effect.knots, effect.after, _AFTER, "After")
    return made


def _dots(made: Chart, points: list[_Point], label: str) -> Chart:
    values, before, after = zip(*points, strict=True)
    made.x_axis(label, *padded(min(*before, *after), max(*before, *after), 0.06))
    places = range(len(points))
    made.axes.set_yticks(places, [made.drawable(value, 22) for value in values])
    made.axes.set_ylim(-0.6, len(points) - 0.4)
    made.draw(before, places, Pen(_BEFORE.colour, width=0, marker="o", hollow=True), "Before")
    made.draw(after, places, Pen(_AFTER.colour, width=0, marker="o"), "After")
    return made
