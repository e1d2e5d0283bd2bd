"""The input, divided into parts that workers read as the whole would be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.cluster.connection import Cluster
from auditor.cluster.splitting import held_whole, split
from auditor.core.column_options import ColumnOptions
from auditor.core.errors import InputError
from auditor.core.roles import given_for, roles_of
from auditor.core.rows import Rows
from auditor.io.coded import Coded
from auditor.io.files import InputFile, explaining
from auditor.io.listing import STDIN
from auditor.io.sources import Source, path_names
from auditor.io.table import SourceTable, Use
from auditor.prepare.coding import Coding
from auditor.prepare.groups import SpellingGroups, bands
from auditor.prepare.opening import OpenedInput, ReadingPlan
from auditor.prepare.parsing import ParsedTable, SelectedCells, parse_table, read_cells
from auditor.prepare.reading import rows_of

PART_ROWS = 1_000_000


@dataclass(frozen=True)
class Part:
    plan: ReadingPlan
    file: int  # the place of its file among those given
    table: SourceTable
    first_names: Sequence[str]  # the first file's columns
    # By column: spellings from other parts that show how its numbers are written.
    examples: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def read(self) -> SelectedCells:
        """As text where there are examples, so that this part alone settles no notation."""
        as_text = [name for name in self.examples if self.plan.uses[name] is Use.NUMBER]
        return read_cells(self.plan, self.table, as_text)

    def parse(self, cells: SelectedCells) -> ParsedTable:
        return parse_table(self.plan, self.table, cells, self.examples)

    def with_examples(self, more: Mapping[str, Sequence[str]]) -> "Part":
        return replace(self, examples={**self.examples, **more})


def check_source(source: Source) -> None:
    names = path_names(source)
    if names is None or STDIN in names:
        what = "a data frame" if names is None else "standard input"
        raise InputError(
            f"--dask reads files, not {what}. Save it as Parquet or CSV, or leave out --dask."
        )


def check_roles(options: ColumnOptions) -> None:
    for role in roles_of(type(options)).values():
        if not role.summarised and any(given_for(options, role.name)):
            raise InputError(
                f"--dask keeps only a summary of the rows, and {role.flag} needs them all. Leave "
                "out one of the two; a random sample of a few million rows fits in memory."
            )


def check_files(files: Sequence[InputFile]) -> None:
    if not files:
        raise InputError(
            "--dask divides Parquet and CSV files, and no query or Delta table. Save the rows as "
            "Parquet, or leave out --dask."
        )
    for file in files:
        with explaining(file.name):
            kind = held_whole(file)
        if kind:
            raise InputError(
                f"--dask cannot divide {file.name}, which is {kind}. Save it as Parquet or CSV, "
                "or leave out --dask."
            )


def divide(opened: OpenedInput) -> list[Part]:
    parts, names = [], opened.source.tables[0].names
    for index, table in enumerate(opened.source.tables):
        with explaining(table.source):
            parts += [Part(opened.plan, index, part, names) for part in split(table, PART_ROWS)]
    return parts


def rows_of_part(coding: Coding, part: Part) -> Rows:
    """As `read_rows` gives them, except that rows without an id still share one key."""
    table = part.parse(part.read())
    groupings = {}
    for (setting, name), grouping in coding.groupings.items():
        coded = table.columns[name]
        assert isinstance(coded, Coded)
        if grouping.spec.cuts:
            spellings = coded.beside(part.examples[name]).spellings
            own = bands(grouping.spec, spellings, part.plan.notation)
            if grouping.values is None:  # a feature's bands stand in for its numbers
                own = replace(own, values=None)
        else:
            own = _for_spellings(grouping, coding.spellings[name], coded.spellings)
        groupings[setting, name] = own
    return rows_of(table, replace(coding, groupings=groupings), part.table.cite, [])


def _for_spellings(grouping: SpellingGroups, every: pa.Array, own: pa.Array) -> SpellingGroups:
    places = np.asarray(pc.index_in(own, every))
    values = None if grouping.values is None else grouping.values[places]
    return replace(grouping, lookup=grouping.lookup[places], values=values)


def cite_spelling(cluster: Cluster, parts: Sequence[Part], column: str, text: str) -> str:
    """Where a spelling first stands, found by reading the parts again."""
    return next(filter(None, cluster.in_order(partial(_cite, column, text), parts)))


def _cite(column: str, text: str, part: Part) -> str | None:
    coded = Coded.of(part.with_examples({column: ()}).read().columns[column])
    texts = coded.spellings.to_pylist()
    return part.table.cite(coded.first_row(texts.index(text))) if text in texts else None
