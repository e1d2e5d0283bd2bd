"""A sample cut into groups, each sorted once."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from auditor.analysis.result import MIN_DESCRIBED_ROWS
from auditor.arrays import Floats, Ints, Keys, Mask
from auditor.data.sample import Factor, Sample, members_by_code
from auditor.parallel import map_large
from auditor.stats.distribution import Distribution
from auditor.stats.draws import repeated_persons
from auditor.stats.ordering import lexical_order, rough_order
from auditor.stats.precision import Precision


@dataclass(frozen=True)
class Rows:
    """Some of the sample's rows. The fields' order is the order of sorting."""

    scores: Floats
    labels: Floats | None
    weights: Floats | None
    keys: Keys | None
    persons: Ints | None  # numbered from 0, and only if somebody has several rows
    calibrates: Mask | None
    strata: Ints | None
    counts: Ints | None
    squared_weights: Floats | None

    @classmethod
    def of(cls, sample: Sample) -> Rows:
        return cls(
            scores=sample.scores,
            labels=sample.labels,
            weights=sample.weights,
            keys=sample.persons,
            persons=repeated_persons(sample.persons),
            calibrates=sample.calibrates,
            strata=sample.control.codes if sample.control else None,
            counts=sample.counts,
            squared_weights=sample.squared_weights,
        )

    def _columns(self) -> dict[str, NDArray[Any]]:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: column for name, column in columns.items() if column is not None}

    def take(self, rows: Ints | slice) -> Rows:
        taken: dict[str, Any] = {name: column[rows] for name, column in self._columns().items()}
        return replace(self, **taken)

    def where(self, chosen: Mask) -> Rows:
        return self.take(np.flatnonzero(chosen))

    def in_fixed_order(self, rows: Ints) -> Rows:
        """The chosen rows, sorted by every column."""
        order, blocks = rough_order(self.scores[rows])
        rows = rows[order]
        del order
        ordered: list[Any] = [np.empty(len(rows), own.dtype) for own in self._columns().values()]

        def settle(block: slice) -> None:
            columns = list(self.take(rows[block])._columns().values())
            order = lexical_order(columns)
            for target, column in zip(ordered, columns, strict=True):
                target[block] = column[order]

        map_large(settle, blocks, len(rows))
        return replace(self, **dict(zip(self._columns(), ordered, strict=True)))

    def labelled(self) -> Ints | slice:
        """An index of the rows that have a label."""
        if self.labels is None:
            return slice(0)
        blank = np.isnan(self.labels)
        return np.flatnonzero(~blank) if blank.any() else slice(None)

    def count(self, rows: Ints | Mask | slice = slice(None)) -> int:
        """How many of the input's rows these, or those chosen, stand for."""
        return len(self.scores[rows]) if self.counts is None else int(self.counts[rows].sum())

    def describable(self, rows: Ints | slice = slice(None)) -> bool:
        """Whether there are enough people that a mean or curve would not describe individuals."""
        if self.persons is None:
            return self.count(rows) >= MIN_DESCRIBED_ROWS
        persons = self.persons[rows]
        return any(len(np.unique(some)) >= MIN_DESCRIBED_ROWS for some in (persons[:100], persons))

    def count_where(self, chosen: Mask) -> int:
        return int(np.count_nonzero(chosen)) if self.counts is None else self.count(chosen)

    def precision(self, values: Floats, rows: Ints | slice = slice(None)) -> Precision:
        """The precision of the ECDF of `values`, which has one entry for each of these rows."""
        design = (self.weights, self.persons, self.squared_weights)
        weights, persons, squares = (pick(column, rows) for column in design)
        return Precision(values[rows], weights, persons, squares)


def pick(column: NDArray[Any] | None, rows: Ints | slice) -> NDArray[Any] | None:
    return None if column is None else column[rows]


class GroupRows:
    """One group's rows in their fixed order, with what most figures need of them."""

    def __init__(self, name: str, parts: tuple[str, ...], rows: Rows) -> None:
        self.name, self.parts, self.rows = name, parts, rows
        self.count = rows.count()
        self.scores = Distribution(rows.scores, rows.weights)
        self.precision = rows.precision(rows.scores)
        self.describable = rows.describable()


def split_by(rows: Rows, factor: Factor) -> tuple[list[GroupRows], Rows]:
    """The factor's groups, and the rows of unknown group."""
    members, names = members_by_code(factor.codes, len(factor.groups)), factor.names

    def group(code: int) -> GroupRows:
        return GroupRows(names[code], factor.groups[code], rows.in_fixed_order(members(code)))

    groups = map_large(group, range(len(names)), len(factor.codes))
    return groups, rows.in_fixed_order(members(len(names)))
