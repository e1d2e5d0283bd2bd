"""Tables with columns that their own file does not hold."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from auditor.io.conversion import cell_text, chunked
from auditor.io.numbers import Notation
from auditor.io.table import ColumnsByPlace, Dialect, ShortRows, SourceTable, Use


class WidenedTable(SourceTable):
    """The rows and columns of `table`, and more columns after its own."""

    def __init__(self, table: SourceTable, added: Sequence[str]) -> None:
        super().__init__(table.source, [*table.header, *added])
        self.table, self.notes, self._own = table, table.notes, len(table.header)
        self.names[: self._own] = table.names

    @abstractmethod
    def _added(self, uses: Mapping[int, Use], rows: int) -> list[pa.ChunkedArray]:
        """The first rows of some added columns, which are numbered from 0."""

    def _read(self, uses: Mapping[int, Use], notation: Notation) -> ColumnsByPlace:
        own = {place: use for place, use in uses.items() if place < self._own}
        columns = self.table.read(own or {0: Use.TEXT}, notation)
        rows = len(next(iter(columns.values())))
        if added := {place - self._own: use for place, use in uses.items() if place not in own}:
            for index, column in zip(added, self._added(added, rows), strict=True):
                columns[self._own + index] = column
        return {place: columns[place] for place in uses}

    def head(self, place: int) -> list[str]:
        if place < self._own:
            return self.table.head(place)
        (added,) = self._added({place - self._own: Use.TEXT}, len(self.table.head(0)))
        return [cell_text(value) for value in added.to_pylist()]

    def locate(self, row: int) -> str:
        return self.table.locate(row)

    def trusts_points(self, places: Sequence[int]) -> bool:
        return self.table.trusts_points([place for place in places if place < self._own])

    def dialect(self) -> Dialect:
        return self.table.dialect()

    def short_rows(self) -> ShortRows | None:
        return self.table.short_rows()


class PartitionTable(WidenedTable):
    """A file with one more column for each folder above it that is named key=value."""

    def __init__(self, table: SourceTable, keys: Mapping[str, str]) -> None:
        super().__init__(table, list(keys))
        self.keys = keys

    def _added(self, uses: Mapping[int, Use], rows: int) -> list[pa.ChunkedArray]:
        values, columns = list(self.keys.values()), []
        for index, use in uses.items():
            column = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), [values[index]])
            columns.append(chunked(column.dictionary_decode() if use is Use.TEXT else column))
        return columns
