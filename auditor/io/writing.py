"""Writing corrected rows as Parquet, or as text in the input's own dialect."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from auditor.core.errors import InputError
from auditor.core.names import listing
from auditor.io.conversion import as_text, concatenated, text_array
from auditor.io.table import Dialect, SourceTable
from auditor.stats.blocks import BLOCK_ROWS

_PARQUET = (".parquet", ".pq")
_TEXT = (".csv", ".tsv", ".txt")
_COMPRESSED = (".gz", ".bz2", ".zst", ".lz4")
_DECIMAL_COMMA = re.compile(r",(\d{1,2}|\d{4,})\D*$")
_DECIMAL_POINT = re.compile(r"\W*[\d,' ]*\.\d+([eE][-+]?\d+)?\W*")


def suffix_of(path: Path) -> str:
    """The suffix that names the format, beneath any that names a compression."""
    plain = path.with_suffix("") if path.suffix in _COMPRESSED else path
    return plain.suffix.lower()


def check_format(out: Path) -> None:
    if out.suffix.lower() not in _PARQUET and suffix_of(out) not in _TEXT:
        raise InputError(
            f"--out must end in .csv, .tsv, .txt (or those with .gz) or .parquet, not {out.name!r}."
        )


def dialect_for(
    out: Path, tables: Sequence[SourceTable], prediction: str, decimal: str | None
) -> Dialect:
    """The input's dialect, unless the output's name asks for another delimiter."""
    dialects = [table.dialect() for table in tables]
    dialect, first = dialects[0], tables[0]
    if len({each.encoding for each in dialects}) > 1:
        dialect = replace(dialect, encoding="utf_8")
    if dialect.delimiter != "," and not decimal:
        # The new column follows the scores, even where they come with currencies or thousands.
        # Where no number shows a mark, semicolons are the sign of a decimal comma.
        scores = first.head(first.names.index(prediction))
        cells = (cell for place in range(len(first.names)) for cell in first.head(place))
        if any(map(_DECIMAL_COMMA.search, scores)) or (
            dialect.delimiter == ";" and not any(map(_DECIMAL_POINT.fullmatch, cells))
        ):
            dialect = replace(dialect, decimal=",")
    if suffix_of(out) == ".tsv":
        return replace(dialect, delimiter="\t")
    if suffix_of(out) == ".csv" and suffix_of(Path(first.source)) == ".tsv":
        return replace(dialect, delimiter=";" if dialect.decimal == "," else ",")
    return dialect


def write_tables(tables: Iterable[pa.Table], path: Path, dialect: Dialect) -> None:
    """Write one or more tables with the same columns as one file, holding one at a time."""
    rest = iter(tables)
    first = next(rest)
    schema, tables = first.schema, chain([first], rest)
    if path.suffix.lower() in _PARQUET:
        _write_parquet(schema, tables, path)
    else:
        _write_text(schema.names, tables, path, dialect)


def _write_parquet(schema: pa.Schema, tables: Iterable[pa.Table], path: Path) -> None:
    if repeated := [name for name, count in Counter(schema.names).items() if count > 1]:
        raise InputError(
            f"Several columns are called {listing(repeated)}, which Parquet's readers refuse. "
            "Rename them, or write a CSV file."
        )
    with path.open("wb") as stream, parquet.ParquetWriter(stream, schema) as writer:
        for table in tables:
            if table.schema.types != schema.types:
                raise InputError(
                    "The files' columns differ in type, and --dask cannot join them in one Parquet "
                    "file. Correct them one by one, or write a CSV file."
                )
            writer.write_table(table.cast(schema))


def _write_text(names: list[str], tables: Iterable[pa.Table], path: Path, dialect: Dialect) -> None:
    """Arrow's own writer quotes all text or none, and knows no decimal comma."""
    header = [text_array([name]) for name in names]
    encode = codecs.getincrementalencoder(dialect.encoding)().encode
    codec = pa.Codec.detect(path.name).name if path.suffix in _COMPRESSED else None
    with (
        path.open("wb") as file,
        pa.output_stream(file, compression=codec) as stream,
        ThreadPoolExecutor(pa.cpu_count()) as pool,
    ):
        try:
            stream.write(encode(str(_lines(header, dialect), "utf_8")))
            as_it_is = dialect.encoding in ("utf_8", "utf_8_sig")
            for table in tables:
                blocks = [table.slice(at, BLOCK_ROWS) for at in range(0, len(table), BLOCK_ROWS)]
                for lines in pool.map(partial(_block_lines, dialect=dialect), blocks):
                    stream.write(lines if as_it_is else encode(str(lines, "utf_8")))
        except UnicodeEncodeError as error:
            raise InputError(
                f"{error.object[error.start]!r} cannot be written in the input's encoding, "
                f"{dialect.encoding}."
            ) from None
        finally:
            pool.shutdown(cancel_futures=True)


def _block_lines(block: pa.Table, dialect: Dialect) -> pa.Buffer:
    columns = [_texts(column.combine_chunks(), dialect) for column in block.columns]
    return _lines(columns, dialect)


def _texts(column: pa.Array, dialect: Dialect) -> pa.Array:
    if pa.types.is_floating(column.type):
        texts = as_text(column.cast(pa.string()))
        return texts if dialect.decimal == "." else pc.replace_substring(texts, ".", ",")
    try:
        return as_text(column)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and bytes
        return text_array(column.to_pylist())


def _lines(columns: list[pa.Array], dialect: Dialect) -> pa.Buffer:
    fields = [_quoted(column, dialect.delimiter) for column in columns]
    fields[-1] = _joined(fields[-1], dialect.line_end)
    return concatenated(_joined(*fields, between=dialect.delimiter))


def _quoted(texts: pa.Array, delimiter: str) -> pa.Array:
    """In quotes only where a cell needs them."""
    special, letters = f'"\r\n{delimiter}'.encode(), bytes(concatenated(texts))
    if not any(letter in letters for letter in special):
        return texts
    pattern = "|".join(rf"\x{letter:02x}" for letter in special)
    in_quotes = _joined('"', pc.replace_substring(texts, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(texts, pattern), in_quotes, texts)


def _joined(*parts: pa.Array | str, between: str = "") -> pa.Array:
    return pc.binary_join_element_wise(*parts, between)
