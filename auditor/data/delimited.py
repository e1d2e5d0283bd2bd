"""CSV and its relatives. Arrow parses them; a file with uneven rows is first evened out."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from auditor.arrays import Mask
from auditor.data.buffers import Coded, compute, to_floats, to_mask
from auditor.data.header import is_blank, layout_notes
from auditor.data.layout import Layout, decode, encoding_of, records, sniff, surveyed
from auditor.data.numbers import MISSING, Notation, has_decimal_commas, plain_mark
from auditor.data.options import ColumnOptions
from auditor.data.sources import File
from auditor.data.table import Dialect, Table, Use
from auditor.errors import InputError

_BLOCK_BYTES = 1 << 20
_END = "\0end"  # fed to the parser as a last line, which only an open quote can swallow
_TYPES = {
    Use.NUMBER: pa.string(),
    Use.CATEGORY: pa.dictionary(pa.int32(), pa.string()),
    Use.TEXT: pa.string(),
}


def parse_rows(
    stream: pa.NativeFile,
    layout: Layout,
    uses: Mapping[int, Use],
    marks: Mapping[int, str],
    skip_lines: int = 0,
) -> dict[int, pa.ChunkedArray]:
    """Parse whole rows, such as a file or a range of one. Raises `ArrowInvalid` on any oddity.

    Columns in `marks` are converted with that decimal mark, and the others stay text.
    """
    decimal = next(iter(marks.values()), ".")
    types = {
        str(place): pa.float64() if marks.get(place) == decimal else _TYPES[use]
        for place, use in uses.items()
    }
    is_utf8 = layout.encoding.replace("-", "_").startswith("utf_8")
    table = pyarrow.csv.read_csv(
        stream,
        pyarrow.csv.ReadOptions(
            column_names=[str(place) for place in range(layout.width)],
            skip_rows=skip_lines,
            encoding="utf8" if is_utf8 else layout.encoding,
        ),
        pyarrow.csv.ParseOptions(delimiter=layout.delimiter),
        pyarrow.csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=MISSING,
            decimal_point=decimal,
        ),
    )
    return dict(zip(uses, table.columns, strict=True))


def _blank_cells(column: pa.ChunkedArray) -> Mask:
    if column.type == pa.float64():
        return np.isnan(to_floats(column.chunks))
    if column.type == pa.string():
        found = compute("match_substring_regex", column, r"^[\s\p{Z}]*$")
        return to_mask(found.combine_chunks())
    coded = Coded.of(column)
    return _blank_cells(pa.chunked_array([coded.spellings]))[coded.codes]


def _may_have_blank_rows(columns: Sequence[pa.ChunkedArray]) -> bool:
    if any(column.type == pa.float64() and not column.null_count for column in columns):
        return False
    blank = np.ones(len(columns[0]), np.bool_)
    for column in columns:
        blank &= _blank_cells(column)
        if not blank.any():
            return False
    return True


class DelimitedTable(Table):
    def __init__(self, file: File, options: ColumnOptions) -> None:
        start = file.start(_BLOCK_BYTES)
        layout = sniff(start, len(start) < _BLOCK_BYTES, options, file.name)
        self.layout = surveyed(layout, file.blocks(_BLOCK_BYTES))
        self._file, self._options, self._encoding = file, options, layout.encoding
        notes = layout_notes(layout.lines_above, self.layout.footer)
        super().__init__(file.name, layout.header, notes)

    def head(self, place: int) -> list[str]:
        return [row[place] if place < len(row) else "" for row in self.layout.head]

    def trusts_points(self, places: Sequence[int]) -> bool:
        if self.layout.delimiter == ",":
            return not any(has_decimal_commas(self.head(place)) for place in places)
        # Excel writes semicolons where the decimal mark is a comma.
        return self.layout.delimiter != ";" and super().trusts_points(places)

    def dialect(self) -> Dialect:
        marks = list(self._marks(range(len(self.header)), Notation(trust_points=False)).values())
        seen = "," if marks.count(",") > marks.count(".") else "."
        decimal = self._options.decimal or seen
        return Dialect(self.layout.delimiter, self._encoding, self.layout.line_end, decimal)

    def locate(self, row: int) -> str:
        line, _ = next(islice(self._rows(), row, None))
        return f"line {line}"

    def read(self, uses: Mapping[int, Use], notation: Notation) -> dict[int, pa.ChunkedArray]:
        layout = self.layout
        marks = self._marks([place for place in uses if uses[place] is Use.NUMBER], notation)
        # What a trailing separator adds must be empty, or the row has too many fields.
        spare = dict.fromkeys(range(len(layout.header), layout.width), Use.CATEGORY)
        attempts = [marks, {}] if marks else [marks]
        for attempt in attempts if layout.regular else []:
            try:
                with self._file.open() as stream:
                    columns = parse_rows(
                        stream, layout, {**uses, **spare}, attempt, layout.data_line
                    )
            except (pa.ArrowInvalid, UnicodeError):
                continue
            overflows = not all(_blank_cells(columns.pop(place)).all() for place in spare)
            swallowed = len(next(iter(columns.values()))) < layout.least_rows
            if overflows or swallowed or _may_have_blank_rows(list(columns.values())):
                break
            return columns
        return self._read_evened(uses)

    def _marks(self, places: Sequence[int], notation: Notation) -> dict[int, str]:
        marks = {place: plain_mark(self.head(place), notation) for place in places}
        return {place: mark for place, mark in marks.items() if mark}

    def _read_evened(self, uses: Mapping[int, Use]) -> dict[int, pa.ChunkedArray]:
        """Write the wanted fields out again as a regular file, and parse that."""
        width, places = len(self.header), list(uses)
        evened = io.TextIOWrapper(io.BytesIO(), "utf_8", newline="")
        write = csv.writer(evened).writerow
        write(places)
        short_lines = []
        for line, row in self._rows():
            if len(row) < width:
                short_lines.append(line)
                row += [""] * (width - len(row))
            elif len(row) > width and not is_blank(row[width:]):
                raise InputError(
                    f"{self.source}, line {line}: {len(row)} fields where the header has {width}; "
                    f"column {width + 1} holds {row[width][:60]!r}. Put quotes around any value "
                    f"that contains {self.layout.delimiter!r}, or give --delimiter."
                )
            write([row[place] for place in places])
        if short_lines:
            self.notes.append(
                f"Rows with fewer fields than the header ({len(short_lines):,}, the first on line "
                f"{short_lines[0]}) were read as blank in their last columns."
            )
        content = evened.detach()
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content.getvalue()),
            pyarrow.csv.ReadOptions(block_size=16 * _BLOCK_BYTES),
            pyarrow.csv.ParseOptions(newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types={str(at): _TYPES[uses[at]] for at in uses}),
        )
        return dict(zip(uses, table.columns, strict=True))

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each data row, after the number of its line."""
        layout, content = self.layout, self._file.content()
        self._encoding = encoding_of(content, self._options.encoding, self.source)
        content = decode(content, self._encoding, self.source).encode(errors="replace")
        lines = islice(
            io.TextIOWrapper(io.BytesIO(content), "utf_8", newline=""), layout.data_line, None
        )
        found = records(
            chain(lines, [_END]),
            layout.delimiter,
            layout.spaced_quotes,
            strict=not layout.spaced_quotes,
        )
        line, _, row = next(found)
        for next_line, _, next_row in found:
            if not (layout.footer and next_row == [_END]):
                yield layout.data_line + line, row
            line, row = next_line, next_row
        if row != [_END]:
            raise InputError(
                f"{self.source}, line {layout.data_line + line}: a quote is opened and not "
                "closed at the end of its value, so the rows after it cannot be told apart."
            )
