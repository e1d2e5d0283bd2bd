"""Signs of a gap that no rule flags. Each keeps an attribute from being clear."""

import dataclasses
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from auditor.core.settings import Direction
from auditor.results.verdict import Reason, Reservation
from auditor.rules.comparison import GroupComparison
from auditor.rules.impact_ratio import divides_rows
from auditor.rules.pairs import Pairs
from auditor.rules.rates import Rates, RateTests, rate_and_size
from auditor.stats.intervals import FALSE_ALARM_RATE

MOST_LISTED = 10
_MAJOR_SHARE = 0.1


def reservations(comparison: GroupComparison) -> list[Reservation]:
    """Those that the compared rows alone can give."""
    return [
        *_standard_test(comparison),
        *_tails(comparison),
        *_one_class(comparison),
        *_no_variation(comparison),
    ]


def _standard_test(comparison: GroupComparison) -> Iterator[Reservation]:
    """What a regulator computes: four-fifths and an unadjusted test.

    It is taken against the largest group, and the highest rate of any group and of a major one.
    """
    pairs, settings, baseline = comparison.pairs, comparison.settings, comparison.baseline
    rows = np.array([group.count for group in comparison.groups])
    for cutoff in comparison.outputs.cutoffs:
        for favourable in comparison.settings.directions:
            rates = Rates.at(comparison.groups, cutoff, favourable)
            tests = RateTests(rates, pairs, settings.min_ratio)
            highest = np.where(comparison.large, rates.values, -1).argmax()
            # A small group's lucky rate must not stand in for that of a large one.
            highest_major = np.where(rows >= _MAJOR_SHARE * rows.sum(), rates.values, -1).argmax()
            counted = np.isin(tests.higher, np.array([baseline, highest, highest_major]))
            if comparison.reference is not None or comparison.protected:
                # The reviewer has chosen these pairs, and each of them counts.
                counted[:] = True
            suspect = tests.below_limit & counted & (rows[tests.lower] >= settings.min_group)
            failing = [
                pair
                for pair in sorted(np.flatnonzero(suspect).tolist(), key=tests.z.__getitem__)
                if tests.p_value(pair) < FALSE_ALARM_RATE
            ]
            firmest = {int(tests.lower[pair]): pair for pair in reversed(failing)}
            for pair in [each for each in failing if each in firmest.values()][:MOST_LISTED]:
                found = _described("standard_test", comparison, tests, pair, favourable)
                yield replace(found, cutoff=cutoff.value)


def _tails(comparison: GroupComparison) -> Iterator[Reservation]:
    """A gap among the best scores, where a real cutoff may well lie."""
    for favourable in comparison.settings.directions:
        cutoffs = list(filter(divides_rows, comparison.outputs.tails[favourable]))
        found = []
        for cutoff in cutoffs:
            rates = Rates.at(comparison.groups, cutoff, favourable)
            pairs = comparison.pairs.with_share_of_level(1 / len(cutoffs))
            if worst := _firmest("tail", comparison, rates, pairs, favourable):
                share = cutoff.share_high if favourable == "high" else 1 - cutoff.share_high
                found.append(replace(worst, share=round(share, 2)))
        yield from sorted(found, key=lambda each: each.ratio or 0)[:1]


def _one_class(comparison: GroupComparison) -> Iterator[Reservation]:
    """A few whole values may be classes and not a scale, so each is an outcome of its own."""
    classes = comparison.outputs.classes
    # Nothing says which class is the good one, so a protected group's pairs count both ways.
    pairs = dataclasses.replace(comparison.pairs, one_sided=np.zeros_like(comparison.pairs.large))
    found = []
    for score in classes:
        measured = [rate_and_size(g.rows, g.rows.scores == score) for g in comparison.groups]
        rates, shared = Rates(*np.array(measured).T), pairs.with_share_of_level(1 / len(classes))
        if worst := _firmest("one_class", comparison, rates, shared, None):
            found.append(replace(worst, score=score))
    yield from sorted(found, key=lambda each: each.z or 0)[:1]


def _no_variation(comparison: GroupComparison) -> Iterator[Reservation]:
    ends = {group.scores.values[end] for group in comparison.groups for end in (0, -1)}
    if len(ends) == 1:
        yield Reservation(reason="no_variation")
        return
    for cutoff in comparison.outputs.cutoffs:
        if not divides_rows(cutoff):
            yield Reservation(reason="no_variation", cutoff=cutoff.value)


def _firmest(
    reason: Reason,
    comparison: GroupComparison,
    rates: Rates,
    pairs: Pairs,
    favourable: Direction | None,
) -> Reservation | None:
    tests = RateTests(rates, pairs, comparison.settings.min_ratio)
    failing = tests.below_limit_beyond_chance()
    if not failing.any():
        return None
    pair = int(np.where(failing, tests.strength, 0).argmax())
    return _described(reason, comparison, tests, pair, favourable)


def _described(
    reason: Reason,
    comparison: GroupComparison,
    tests: RateTests,
    pair: int,
    favourable: Direction | None,
) -> Reservation:
    return Reservation(
        reason=reason,
        group=comparison.names[tests.lower[pair]],
        against=comparison.names[tests.higher[pair]],
        rate=float(tests.own.values[pair]),
        against_rate=float(tests.other.values[pair]),
        ratio=float(tests.ratio[pair]),
        p_value=tests.p_value(pair),
        z=float(tests.z[pair]),
        favourable=favourable,
    )
