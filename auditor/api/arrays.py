"""Python's array-likes, handed to the one reader as the columns of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from auditor.arrays import Keys
from auditor.correction.specs import split_spec
from auditor.data.buffers import cell_text, from_values
from auditor.data.columns import Columns, read_columns
from auditor.data.inputs import Input
from auditor.data.options import ColumnOptions
from auditor.data.persons import keys_of
from auditor.errors import InputError

# A list, a NumPy or Arrow array, a pandas or polars Series or frame, or a single value.
Values: TypeAlias = Any

_PLAIN = (str, int, float, np.number, np.bool_)


def name_of(values: Values) -> str | None:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) and name.strip() else None


def split_columns(values: Values, what: str) -> list[tuple[str | None, Values]]:
    """Each column of a frame, a mapping, a matrix or a list of rows, after any name it has."""
    if isinstance(values, pa.Table):
        values = dict(zip(values.column_names, values.columns, strict=True))
    elif hasattr(values, "get_columns"):  # polars
        values = values.to_dict()
    elif isinstance(values, pd.MultiIndex):
        values = values.to_frame(allow_duplicates=True)
    if isinstance(values, Mapping | pd.DataFrame):
        return [(name if isinstance(name, str) else None, own) for name, own in values.items()]
    if isinstance(values, list | tuple) and len(values) and np.ndim(values[0]):
        if len({np.size(row) for row in values}) > 1:
            raise InputError(f"The rows of {what} differ in length.")
        values = np.array(values, dtype=object)
    if isinstance(values, np.ndarray) and values.ndim > 1:
        return [(None, column) for column in np.asarray(values).swapaxes(0, 1)]
    return [(name_of(values), values)]


def _to_arrow(values: Values, what: str) -> pa.Array | pa.ChunkedArray:
    columns = split_columns(values, what)
    if len(columns) != 1 or getattr(columns[0][1], "ndim", 1) > 1:
        raise InputError(f"{what} must have one value a row, not the shape {np.shape(values)}.")
    values = columns[0][1]
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if hasattr(values, "to_arrow"):  # polars
        return values.to_arrow()
    if isinstance(getattr(getattr(values, "dtype", None), "categories", None), pd.IntervalIndex):
        values = pd.Categorical(values).rename_categories(str)  # bands from pandas.cut
    if isinstance(values, set | frozenset):
        raise InputError(f"{what} must be in the order of the rows, which a set is not.")
    if not pd.api.types.is_list_like(values):
        values = [values.item() if isinstance(values, np.ndarray) else values]
    elif not hasattr(values, "__len__"):
        values = list(values)
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        return from_values([None if pd.isna(value) is True else value for value in values])


def _check_lengths(columns: Mapping[str, Any]) -> None:
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(column):,}" for name, column in columns.items())
        raise InputError(f"Every argument needs one value a row, but {lengths}.")


def feature_columns(sensitive_features: Values) -> tuple[dict[str, Values], bool]:
    """The columns by name, and whether the names are the user's own."""
    if sensitive_features is None:
        raise InputError("sensitive_features is needed: each row's group.")
    columns = split_columns(sensitive_features, "sensitive_features")
    named = {name: column for name, column in columns if name}
    if not columns:
        raise InputError("sensitive_features has no columns.")
    if len(named) == len(columns):
        return named, True
    return {f"sensitive_features[{at}]": column for at, (_, column) in enumerate(columns)}, False


def read_arrays(
    y_pred: Values,
    features: Mapping[str, Values],
    specs: Sequence[str] | None = None,
    *,
    sample_weight: Values = None,
    ids: Values = None,
) -> Columns:
    """Cleaned columns. Without `specs`, each value of each feature is a group."""
    specs = specs or [f"{name}:each" for name in features]
    used = {spec if spec in features else split_spec(spec)[0] for spec in specs}
    given = {"y_pred": y_pred} | {name: features[name] for name in features if name in used}
    optional = {"sample_weight": sample_weight, "ids": ids}
    given |= {name: values for name, values in optional.items() if values is not None}
    arrays = {name: _to_arrow(values, name) for name, values in given.items()}
    _check_lengths(arrays)
    if not len(arrays["y_pred"]):
        raise InputError("y_pred has no rows.")
    options = ColumnOptions(
        prediction="y_pred",
        groups=tuple(specs),
        weight=None if sample_weight is None else "sample_weight",
        id="",
    )
    columns = read_columns(Input(pa.table(arrays), options), quartiles=False)
    return columns if ids is None else replace(columns, persons=id_keys(arrays["ids"]))


def id_keys(ids: Values) -> Keys:
    array = _to_arrow(ids, "ids")
    return keys_of(array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array]))


def only_value(values: Values) -> Any:
    """The number or text that stands alone or in a column of one row; otherwise None."""
    if isinstance(values, list | tuple | np.ndarray | pd.Series) and np.iterable(values):
        values = next(iter(values)) if len(values) == 1 else None
    return values if isinstance(values, _PLAIN) else None


def only_names(sensitive_features: Values, columns: Sequence[str]) -> tuple[str, ...] | None:
    """The group of a single row, if it is given plainly and in the order of `columns`."""
    if isinstance(sensitive_features, dict) and list(sensitive_features) == list(columns):
        parts = [only_value(column) for column in sensitive_features.values()]
    elif isinstance(sensitive_features, list) and len(sensitive_features) == 1:
        row = sensitive_features[0]
        parts = list(row) if isinstance(row, list | tuple) else [row]
    else:
        parts = [only_value(sensitive_features)]
    plain = all(isinstance(part, _PLAIN) for part in parts)
    return tuple(map(cell_text, parts)) if plain else None
