"""Seeded simulations of how often the verdict and the interval are wrong."""

import numpy as np
import pytest
from scipy.stats import norm

from auditor.analysis import attribute
from auditor.analysis.held_out.trials import NoCorrection
from tests.samples import audit, stack


@pytest.fixture(autouse=True)
def verdicts_only(monkeypatch):
    """The correction has no say in a verdict, and would take most of the time."""

    def skip(*arguments):
        raise NoCorrection("not needed")

    monkeypatch.setattr(attribute, "assess_correction", skip)


def two_groups(rng):
    return {"scores": rng.normal(size=200), "groups": np.arange(200) % 2}


def twelve_groups(rng):
    sizes = [300, 200, 100, 100, 60, 40, 30, 20, 9, 5, 2, 1]
    return {"scores": rng.normal(size=sum(sizes)), "groups": np.repeat(range(12), sizes)}


def three_attributes(rng):
    return {"scores": rng.normal(size=400), "groups": {c: rng.integers(0, 2, 400) for c in "abc"}}


def weights_follow_scores(rng):
    scores = rng.normal(size=600)
    return {"scores": scores, "groups": np.arange(600) % 2, "weights": np.exp(scores)}


def repeated_rows(rng):
    ids = np.arange(200).repeat(rng.integers(3, 6, 200))
    return {"scores": rng.normal(rng.normal(size=200)[ids], 0.3), "groups": ids % 2, "ids": ids}


def rare_decisions(rng):
    return {"scores": rng.random(603) < 0.1, "groups": np.repeat(range(4), [300, 300, 2, 1])}


def repeated_rare_decisions(rng):
    ids = np.arange(400).repeat(5)
    return {"scores": (rng.random(400) < 0.05)[ids], "groups": ids % 2, "ids": ids}


@pytest.mark.parametrize(
    ("population", "runs"),
    [
        (two_groups, 400),
        (twelve_groups, 100),
        (three_attributes, 100),
        (weights_follow_scores, 400),
        (repeated_rows, 400),
        (rare_decisions, 200),
        (repeated_rare_decisions, 200),
    ],
)
def test_a_fair_model_is_seldom_flagged(population, runs):
    rng = np.random.default_rng(0)
    verdicts = [audit(**population(rng), favourable="high").verdict for _ in range(runs)]
    assert verdicts.count("flagged") / runs <= 0.06


@pytest.mark.parametrize("shift", [0, 0.3, 1.5])
def test_the_interval_covers_the_truth(shift):
    rng, truth = np.random.default_rng(0), 2 * norm.cdf(shift / 2) - 1
    samples = (stack(A=rng.normal(0, 1, 400), B=rng.normal(shift, 1, 100)) for _ in range(300))
    gaps = [audit(*sample).attributes[0].dp for sample in samples]
    assert np.mean([gap.low <= truth <= gap.high for gap in gaps]) >= 0.93


@pytest.mark.parametrize("small", [29, 30, 300])
def test_a_small_group_does_not_hold_back_clear(small):
    rng = np.random.default_rng(0)
    samples = (
        stack(A=rng.random(5000), B=rng.random(5000), C=rng.random(small)) for _ in range(30)
    )
    found = [audit(*sample).attributes[0] for sample in samples]
    assert sum((a.verdict, a.too_small) == ("clear", ["C"]) for a in found) >= 26
