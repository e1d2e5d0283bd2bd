"""A bounded sample of the rows that keeps small groups whole, whatever the file's order."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from auditor.core.rows import Rows
from auditor.stats.arrays import Floats, Ints, code_type
from auditor.stats.ordering import lexical_order

# However many rows each person has, fewer people would not stand for the rest.
_FEWEST_PEOPLE = 2_000


class BoundedSample(NamedTuple):
    """Each entry is one row of the input, so a row with a count may come several times."""

    chosen: Ints  # among the rows that were sampled
    stands_for: Floats  # the inverse of its chance of being drawn
    weights: Floats  # its own weight times `stands_for`
    units: Ints  # its person, or else itself, numbered from 0

    def of(self, rows: Rows) -> Rows:
        taken = rows.take(self.chosen)
        return replace(taken, weights=self.weights, counts=None, squared_weights=None)

    def variance(self, influences: Floats) -> float:
        """The sandwich variance of a figure from all rows, given each entry's influence."""
        return float(
            np.square(np.bincount(self.units, influences / np.sqrt(self.stands_for))).sum()
        )


def bounded_sample(rows: Rows, strata: Ints, size: int) -> BoundedSample:
    """About `size` rows at even steps through each stratum's scores, or else whole people."""
    strata = strata.astype(code_type(int(np.abs(strata).max())))  # narrow types sort fastest
    counts = rows.counts_or_ones()
    weights = rows.weights_or_ones() / counts
    inputs = Rows(rows.scores, features=rows.features, contributions=rows.contributions)
    groups = Rows(rows.scores, attributes=rows.attributes, memberships=rows.memberships)
    keys = [*inputs.sort_keys(), *groups.sort_keys()[1:], weights]
    if rows.persons is None:
        order = lexical_order(keys)
        order = order[np.argsort(strata[order], kind="stable")]
        drawn, stands_for = _at_even_steps(strata[order], counts[order], size)
        index = order[drawn]
        return BoundedSample(index, stands_for, weights[index] * stands_for, np.arange(len(index)))

    # People are numbered by a hash of their id, so their order is as good as random.
    of_person = np.full(rows.persons.max() + 1, -1)
    np.maximum.at(of_person, rows.persons, strata.astype(np.int64) - strata.min())
    present = np.flatnonzero(of_person >= 0)
    order = present[np.argsort(of_person[present], kind="stable")]
    wanted = max(size * len(present) // len(rows), _FEWEST_PEOPLE)
    drawn, stands_for = _at_even_steps(of_person[order], np.ones_like(order), wanted)
    unit_of = np.full(len(of_person), -1)
    unit_of[order[drawn]] = np.arange(len(drawn))
    index = np.flatnonzero(unit_of[rows.persons] >= 0)
    keys = [rows.persons, strata, *keys]
    index = index[lexical_order([key[index] for key in keys])]
    units = unit_of[rows.persons[index]]
    return BoundedSample(
        index, stands_for[units], rows.weights_or_ones()[index] * stands_for[units], units
    )


def _at_even_steps(strata: Ints, counts: Ints, size: int) -> tuple[Ints, Floats]:
    """Places among the ascending `strata`, and how many each stands for."""
    starts = np.flatnonzero(np.append(True, strata[1:] != strata[:-1]))
    totals = np.add.reduceat(counts.astype(np.int64), starts)
    wanted = totals
    if totals.sum() > size:
        # Half in proportion and half evenly, so that the whole and each stratum are well known.
        quotas = np.ceil(size / 2 * (totals / totals.sum() + 1 / len(totals)))
        wanted = np.minimum(totals, quotas.astype(np.int64))
    steps = (totals / wanted).repeat(wanted)
    within = np.arange(wanted.sum()) - (wanted.cumsum() - wanted).repeat(wanted)
    places = (totals.cumsum() - totals).repeat(wanted) + (within + 0.5) * steps
    return counts.cumsum().searchsorted(places, "right"), steps
