"""Short names for the array types in use, and small facts about arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Keys = NDArray[np.uint64]
Mask = NDArray[np.bool_]


def code_type(count: int) -> np.dtype[Any]:
    """The narrowest signed type that can index `count` things."""
    return np.min_scalar_type(-count - 1)


def pick(column: NDArray[Any] | None, rows: Ints | Mask | slice) -> NDArray[Any] | None:
    return None if column is None else column[rows]


def count_distinct(values: Ints) -> int:
    """Of one or more integers. A sort is several times as fast as `np.unique`."""
    ordered = np.sort(values)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + 1


def is_binary(values: Floats) -> bool:
    """Whether every value that is not blank is 0 or 1."""
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def as_float32(value: float) -> float:
    """The value as a 32-bit column holds it: 0.7 becomes 0.69999999."""
    with np.errstate(over="ignore"):
        return float(np.float32(value))
