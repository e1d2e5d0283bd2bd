"""JSON Lines, or one JSON array of records."""

import io
import json
from contextlib import suppress
from functools import partial

import pyarrow as pa
from pyarrow.json import ParseOptions, read_json

from auditor.core.errors import InputError
from auditor.io.conversion import from_values, to_floats
from auditor.io.encoding import decoded, encoding_notes, encoding_of
from auditor.io.files import InputFile
from auditor.io.table import MemoryTable, SourceTable

_RECORDS = 'Each row must be one JSON object; in pandas, use to_json(orient="records").'


def open_json(file: InputFile, given_encoding: str | None) -> SourceTable:
    content = file.content()
    encoding = encoding_of(content, given_encoding, file.name)
    text = "".join(decoded([content], encoding, file.name))
    notes, locate = encoding_notes(encoding), partial(_locate, text)
    # Arrow is quick, but refuses an array, and a key whose type changes, as from 0.5 to "n/a".
    with suppress(pa.ArrowException):
        table = _read_uniform(text.encode(errors="replace"))
        if table is not None:
            return MemoryTable(file.name, table.column_names, table.column, locate, notes)
    rows = _records(text, file.name)
    values = rows[0].values() if len(rows) == 1 else ()
    if values and all(isinstance(value, dict | list) for value in values):
        raise InputError(f"{file.name} holds the whole table as one JSON object. {_RECORDS}")
    names = list(dict.fromkeys(key for row in rows for key in row))

    def column(place: int) -> pa.Array:
        return from_values([row.get(names[place]) for row in rows])

    return MemoryTable(file.name, names, column, locate, notes)


def _read_uniform(content: bytes) -> pa.Table | None:
    if b"\n{" not in content:
        return None  # at most one record
    table = read_json(pa.BufferReader(content))
    floats = (to_floats(column) for column in table.columns if column.type == pa.float64())
    if any((abs(values) >= 2**53).any() for values in floats):
        return None  # perhaps long ids, whose last digits a float has lost
    if dates := [field.name for field in table.schema if pa.types.is_timestamp(field.type)]:
        # Text that looks like a date must stay as it was written.
        options = ParseOptions(explicit_schema=pa.schema([(name, pa.string()) for name in dates]))
        return read_json(pa.BufferReader(content), parse_options=options).select(table.column_names)
    return table


def _locate(text: str, row: int) -> str:
    lines = text.split("\n")
    numbers = [number for number, line in enumerate(lines, 1) if line.startswith("{")]
    one_a_line = len(numbers) == sum(bool(line.strip()) for line in lines)
    return f"line {numbers[row]}" if one_a_line and row < len(numbers) else f"record {row + 1}"


def _records(text: str, source: str) -> list[dict[str, object]]:
    is_array = text.lstrip().startswith("[")
    rows: list[dict[str, object]] = []
    for number, line in enumerate([text] if is_array else io.StringIO(text, newline=None), 1):
        try:
            found = json.loads(line) if is_array else [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            number = error.lineno if is_array else number
            raise InputError(
                f"{source}, line {number}: not valid JSON. {error.msg}. {_RECORDS}"
            ) from None
        except (RecursionError, ValueError):
            raise InputError(
                f"{source}, line {number}: a value is nested too deeply, or has too many digits."
            ) from None
        if not all(isinstance(row, dict) for row in found):
            raise InputError(f"{source}, line {number}: not a record. {_RECORDS}")
        rows += found
    return rows
