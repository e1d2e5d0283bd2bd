"""From a source to a sample of representative rows, which the analysis takes like any other."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from auditor.cluster.census import take_census
from auditor.cluster.connection import connected
from auditor.cluster.parts import check_files, check_roles, check_source
from auditor.cluster.persons import count_persons_of
from auditor.cluster.summary import dp_error, summarise
from auditor.core.roles import Content
from auditor.core.rows import LoadedInput, Rows
from auditor.core.settings import Settings
from auditor.io.sources import Source
from auditor.prepare.guesses import PersonCounts
from auditor.prepare.load import WholeInput, people_note
from auditor.prepare.opening import open_input
from auditor.prepare.reading import InputRows, with_persons


@dataclass(frozen=True)
class SummarisedInput(WholeInput):
    error: float | None  # None if every usable row was kept
    persons: PersonCounts | None  # only if somebody has several rows

    def load(self) -> LoadedInput:
        rows, record = super().load()
        roles = self.read.roles
        if self.error is None:
            if roles.holding(Content.COUNT):
                return LoadedInput(rows, record)
            weights = rows.weights if record.weight else None
            rows = replace(rows, weights=weights, counts=None, squared_weights=None)
            notes = [] if rows.persons is None else [people_note(roles, len(rows), rows.persons)]
            return LoadedInput(rows, structs.replace(record, notes=[*record.notes, *notes]))
        notes = [
            f"The {record.rows_used:,} rows were summarised as {len(rows):,} representative rows. "
            "Counts of rows read, left out and in each group are exact, and DP distances between "
            f"the original scores are within {_rounded_up(self.error)} of exact. Means, quantiles, "
            "rates at the median, accuracy, the labels' own distance and all figures after the "
            "correction are estimates from the representative rows."
        ]
        if self.persons:
            rows = _by_person(rows)
            notes.append(
                f"The input's {self.persons.rows:,} rows with a value of {record.id!r} belong to "
                f"{self.persons.people:,} people. Intervals allow for that through the "
                "representative rows, and are wider than they would be in memory."
            )
        return LoadedInput(
            rows, structs.replace(record, summary_error=self.error, notes=[*record.notes, *notes])
        )


def summarise_input(
    source: Source, settings: Settings, known_groups: Collection[str] = ()
) -> SummarisedInput:
    check_source(source)
    check_roles(settings)
    opened = open_input(source, settings, known_groups=known_groups, check=check_files)
    with connected(settings.dask or "") as cluster:
        census = take_census(cluster, opened)
        persons = count_persons_of(cluster, census) if census.coding.roles.column("id") else None
        opened.source.start_hashing()
        cells = summarise(cluster, census, settings)
    opened.source.check_unchanged()
    rows = Rows.concatenated([cell.rows for cell in cells.values()])
    strangers = sum(tally.strangers for tally in census.tallies)
    read = with_persons(InputRows(rows, census.coding.roles, census.notes), persons, strangers)
    repeats = persons is not None and persons.rows > persons.people and read.rows.keys is not None
    is_thinned = any(cell.is_thinned for cell in cells.values())
    return SummarisedInput(
        read=read,
        name=opened.source.name,
        provenance=opened.source.provenance(),
        error=dp_error(cells) if is_thinned else None,
        persons=persons if repeats else None,
    )


def _by_person(rows: Rows) -> Rows:
    """Each representative counts as one heavy row of its person.

    Thinning leaves every person's weighted sum unbiased, so by Jensen's inequality the sum of
    their squares, which is the sandwich variance, can only grow on average.
    """
    assert rows.keys is not None
    assert rows.weights is not None
    persons = np.unique(rows.keys, return_inverse=True)[1]
    return replace(rows, persons=persons, squared_weights=rows.weights**2)


def _rounded_up(error: float) -> str:
    return np.format_float_positional(np.ceil(error * 1e6) / 1e6, trim="-")
