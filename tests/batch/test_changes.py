import datetime
import math

import msgspec
import numpy as np
import pytest
from scipy.stats import norm

from auditor.analysis import attribute
from auditor.analysis.held_out.trials import NoCorrection
from auditor.batch.changes import Series
from auditor.batch.history import Period, ReportView
from tests.samples import audit, decisions, stack


@pytest.fixture(autouse=True)
def without_correction(monkeypatch):
    def skip(*arguments):
        raise NoCorrection("It takes most of an audit's time, and plays no part here.")

    monkeypatch.setattr(attribute, "assess_correction", skip)


def view(scores, groups, **options):
    return msgspec.convert(audit(scores, groups, **options), ReportView, from_attributes=True)


def series(reports, audits=20):
    periods = [Period(datetime.date.fromordinal(day), each) for day, each in enumerate(reports, 1)]
    return Series(periods, ["group"], audits)


def spaced(gap, rows=1000, **others):
    return stack(a=np.arange(rows), b=np.arange(rows) + round(gap * rows), **others)


def test_the_chance_level_is_shared_across_the_batch():
    reports = [view(*spaced(0.1)), view(*spaced(0.19))]
    shift = series(reports, audits=1).change.beyond_chance
    assert (shift.before, shift.after) == pytest.approx((0.1, 0.19))
    assert shift.chance == pytest.approx(norm.isf(0.025 / 2) / 2 * math.sqrt(4 / 1000))
    assert series(reports, audits=20).change.beyond_chance is None
    assert not series(reports[::-1], audits=1).change.beyond_chance.worse


def test_a_slow_drift_is_caught_and_a_step_is_called_out_once():
    slow = series([view(*spaced(gap)) for gap in (0.0, 0.05, 0.1, 0.15)])
    assert slow.change.beyond_chance is None
    assert (slow.drift.since.day, slow.drift.beyond_chance.after) == (1, pytest.approx(0.15))
    step = series([view(*spaced(gap)) for gap in (0.0, 0.3, 0.3, 0.3)])
    assert [point.beyond_chance for point in step.trend().points] == [False, True, False, False]
    assert step.drift.beyond_chance is None


def test_a_small_groups_noise_does_not_hide_a_change_between_large_ones():
    small = np.arange(30) + 800
    change = series([view(*spaced(gap, c=small)) for gap in (0.0, 0.2)]).change
    assert change.dp_change == pytest.approx(0)
    assert change.beyond_chance.groups == ("a", "b")


def test_a_pair_that_the_earlier_report_did_not_list_is_still_compared():
    even = {f"g{number:02}": np.arange(1000) for number in range(20)}
    change = series(
        [view(*stack(**even)), view(*stack(**even | {"g19": even["g19"] + 300}))]
    ).change
    assert change.beyond_chance.groups[1] == "g19"


def test_rare_decisions_get_a_narrower_margin_than_scores():
    def rates(selected):
        return view(*stack(a=decisions(50, 5000), b=decisions(selected, 5000)))

    assert series([rates(50), rates(200)]).change.beyond_chance.chance < 0.02
    assert series([rates(50), rates(70)]).change.beyond_chance is None


def test_another_measure_is_not_compared_but_another_limit_is():
    before, after = view(*spaced(0.0)), view(*spaced(0.3), max_dp=0.2)
    assert series([before, after]).change.beyond_chance.worse
    weighted = msgspec.structs.replace(
        after, input=msgspec.structs.replace(after.input, weight="w")
    )
    for other in (weighted, view(*stack(c=np.arange(99), d=np.arange(99) + 90))):
        change = series([before, other]).change
        assert (change.comparable, change.beyond_chance) == (False, None)


def scores(generator, gap=0.5, rows=1000, groups=2):
    codes = np.arange(rows) % groups
    return view(generator.normal(gap * (codes == 0)), codes)


def zero_or_one(generator, rate, rows=2000):
    codes = np.arange(rows) % 2
    return view(generator.random(rows) < rate * (1 + codes / 2), codes)


def repeated_people(generator):
    people = np.arange(2000) // 5
    chosen = generator.random(400)[people] < 0.1 + 0.1 * (people % 2)
    return view(chosen, people % 2, ids=people)


STEADY = {
    "no gap": lambda generator: scores(generator, gap=0),
    "a gap": scores,
    "changing sizes": lambda generator: scores(generator, 0, generator.choice([100, 5000])),
    "a gap, changing sizes": lambda generator: scores(
        generator, 0.5, generator.choice([600, 1200])
    ),
    "five groups": lambda generator: scores(generator, groups=5),
    "decisions": lambda generator: zero_or_one(generator, 0.4),
    "rare decisions": lambda generator: zero_or_one(generator, 0.02),
    "repeated people": repeated_people,
}


@pytest.mark.parametrize("kind", STEADY)
def test_twenty_steady_models_raise_an_alarm_in_about_5_percent_of_periods_or_fewer(kind):
    generator = np.random.default_rng(6)
    pool = [STEADY[kind](generator) for _ in range(300)]

    def alarm():
        model = series([pool[each] for each in generator.choice(len(pool), 3, replace=False)])
        return any(change and change.beyond_chance for change in (model.change, model.drift))

    # Decisions come nearest to 5%; the rest is room for the noise of a short simulation.
    assert np.mean([any(alarm() for _ in range(20)) for _ in range(150)]) <= 0.08


def test_a_real_change_among_twenty_models_is_caught():
    generator = np.random.default_rng(6)
    # The true DP distance goes from 0.04 to 0.14.
    runs = [[scores(generator, gap, 10_000) for gap in (0.1, 0.35)] for _ in range(20)]
    assert all(series(reports).change.beyond_chance.worse for reports in runs)
