"""The SHA-256 by which a report knows its input again."""

import hashlib
import json
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from auditor.io.conversion import concatenated, text_array, to_floats
from auditor.io.files import InputFile


def digest_of_files(files: Sequence[InputFile]) -> str:
    """The SHA-256 of the one file, or of several files' sorted digests, one a line."""
    digests = []
    for file in files:
        # A partition's folder is part of its data.
        keys = "".join(f" {key}={value}" for key, value in file.partition.items())
        digests.append(file.sha256() + keys)
    if len(files) == 1 and not files[0].partition:
        return digests[0]
    return digest_of_lines(sorted(digests))


def digest_of_lines(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()


def digest_of_rows(table: pa.Table) -> str:
    """The SHA-256 of the names and the sorted rows, since a query promises no order."""
    columns = {str(place): _comparable(column) for place, column in enumerate(table.columns)}
    # Fractions seldom tie, so sorting by them first seldom has to look further.
    keys = sorted(columns, key=lambda key: columns[key].type != pa.float64())
    order = pc.sort_indices(pa.table(columns), [(key, "ascending") for key in keys])
    digest = hashlib.sha256(json.dumps([table.column_names, len(table)]).encode())
    for column in columns.values():
        ordered = column.take(order)
        digest.update(ordered.is_null().to_numpy(zero_copy_only=False).tobytes())
        if ordered.type == pa.float64():
            digest.update(ordered.fill_null(0).to_numpy().astype("<f8").tobytes())
        else:
            texts = ordered.fill_null("")
            digest.update(pc.binary_length(texts).to_numpy().astype("<i8").tobytes())
            digest.update(concatenated(texts))
    return digest.hexdigest()


def _comparable(column: pa.ChunkedArray) -> pa.Array:
    """As floats or as text, in which values that sort alike have the same bytes."""
    if pa.types.is_floating(column.type):
        return pa.array(to_floats(column) + 0.0, from_pandas=True)  # one zero, and NaN as null
    try:
        return column.cast(pa.large_string()).combine_chunks()
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and bytes
        return text_array(column.to_pylist())
