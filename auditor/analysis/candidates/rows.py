"""The rows on which two models are compared, and the groups that they fall into."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from auditor.core.factor import AttributeColumn, Factor
from auditor.core.rows import MIN_DESCRIBED_ROWS, Rows
from auditor.stats.arrays import Floats, Ints, pick
from auditor.stats.ordering import lexical_order
from auditor.stats.paired import Resampled


@dataclass(frozen=True)
class Grouping:
    """One attribute's groups, and whom they are compared with."""

    attribute: AttributeColumn
    reference: int | None = None
    protected: Sequence[int] = ()


class GroupSize(NamedTuple):
    rows: int
    weight: float
    people: float  # Kish's effective number, or 0 for a group too small to describe


@dataclass(frozen=True)
class PairedRows:
    """Rows in an order of their own, so that the file's order changes no figure."""

    rows: Rows
    groupings: Sequence[Grouping]
    resampled: Resampled

    @classmethod
    def of(cls, rows: Rows, groupings: Sequence[Grouping], seed: int) -> PairedRows:
        """Rows that only calibrate are left out. Equal rows become one with a count, so that a
        file of counts gives the figures of its expansion."""
        counts = rows.counts_or_ones()
        weights, squares = _weights_and_squares(rows, counts)
        kept = Rows(rows.scores, rows.labels, persons=rows.persons, candidates=rows.candidates)
        keys = [
            *(key for key in (rows.scores, rows.labels, rows.persons) if key is not None),
            *(rows.candidates[name] for name in sorted(rows.candidates)),
            *(key for grouping in groupings for key in _keys_of(grouping.attribute)),
        ]
        order = lexical_order([*keys, weights, squares])
        if rows.calibrates is not None:
            order = order[~rows.calibrates[order]]
        starts = _first_of_equals(keys, order)
        counts, weights, squares = (
            np.add.reduceat(column[order], starts) for column in (counts, weights, squares)
        )
        first = order[starts]
        kept = replace(kept.take(first), counts=counts)
        return cls(
            kept, _taken(groupings, first), Resampled.of(weights, squares, kept.persons, seed)
        )

    def take(self, rows: Ints) -> PairedRows:
        return PairedRows(
            self.rows.take(rows), _taken(self.groupings, rows), self.resampled.take(rows)
        )

    def without_exposed(self) -> PairedRows:
        """Both models select one share, so the groups' changes would give away the change for
        whoever is in no group that is shown. Where those are only a few, they are left out."""
        exposed = np.zeros(len(self.rows), dtype=bool)
        for grouping, sizes in zip(self.groupings, self.sizes, strict=True):
            if not isinstance(factor := grouping.attribute, Factor):
                continue
            hidden = np.array([*(not size.people for size in sizes), True])[factor.codes]
            if not self.rows.describable(np.flatnonzero(hidden)):
                exposed |= hidden
        return self.take(np.flatnonzero(~exposed)) if 0 < exposed.mean() < 1 else self

    @cached_property
    def sizes(self) -> list[list[GroupSize]]:
        """For each attribute, the size of each group."""
        return [
            [self._size(*group) for group in grouping.attribute.members()]
            for grouping in self.groupings
        ]

    def _size(self, rows: Ints, shares: Floats | None) -> GroupSize:
        own = resampled_group(self.resampled, rows, shares)
        counts, persons = self.rows.counts_or_ones()[rows], pick(self.rows.persons, rows)
        count = round(float(counts.sum() if shares is None else (counts * shares).sum()))
        if count < MIN_DESCRIBED_ROWS or not self.rows.describable(rows):
            return GroupSize(count, own.total, 0)
        by_person = own.signed_weights if persons is None else np.bincount(persons, own.weights)
        return GroupSize(count, own.total, own.total**2 / float((by_person**2).sum()))


def resampled_group(whole: Resampled, rows: Ints, shares: Floats | None) -> Resampled:
    return whole.take(rows) if shares is None else whole.take(rows).scaled(shares)


def _keys_of(attribute: AttributeColumn) -> list[NDArray[Any]]:
    return [attribute.codes] if isinstance(attribute, Factor) else list(attribute.probabilities.T)


def _taken(groupings: Sequence[Grouping], rows: Ints) -> list[Grouping]:
    return [replace(grouping, attribute=grouping.attribute.take(rows)) for grouping in groupings]


def _weights_and_squares(rows: Rows, counts: Ints) -> tuple[Floats, Floats]:
    weights = counts.astype(float) if rows.weights is None else rows.weights
    # A power of two scales exactly, and keeps the squares of very small weights from vanishing.
    exponent = -np.frexp(weights.max())[1]
    weights = np.ldexp(weights, exponent)
    if rows.squared_weights is None:
        return weights, weights**2 / counts
    return weights, np.ldexp(rows.squared_weights, 2 * exponent)


def _first_of_equals(keys: Sequence[NDArray[Any]], order: Ints) -> Ints:
    """The places in `order` at which a row differs from the one before it. Blanks are equal."""
    tied = np.arange(1, len(order))
    for key in keys:
        own, previous = key[order[tied]], key[order[tied - 1]]
        tied = tied[(own == previous) | (np.isnan(own) & np.isnan(previous))]
    return np.delete(np.arange(len(order)), tied)
