"""A fixed order for rows, so that no figure depends on how the file was sorted."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from auditor.arrays import Ints, Keys


def lexical_order(keys: Sequence[NDArray[Any]]) -> Ints:
    """The order that sorts by the first key, then its ties by the second, and so on.

    `np.lexsort` does the same, several times more slowly: NumPy's fast sort takes only plain
    values. So each pass packs a row's run of ties, the next bits of its key and its position
    into one integer, sorts those, and carries on with the rows that are still tied.
    """
    order = np.arange(len(keys[0]))
    slots: Ints | slice = slice(None)  # the places in `order` that are not settled yet
    starts_run = order == 0
    for key in keys:
        while len(starts_run):
            rows = order[slots]
            bits = _sortable(key[rows])
            differing = int(np.bitwise_or.reduce((bits[1:] ^ bits[:-1]) * ~starts_run[1:]))
            if not differing:
                break
            position_bits = len(rows).bit_length()
            run_bits = int(np.count_nonzero(starts_run) - 1).bit_length()
            bits <<= np.uint64(64 - differing.bit_length())
            bits >>= np.uint64(run_bits + position_bits)
            bits <<= np.uint64(position_bits)
            bits |= np.arange(len(rows), dtype=np.uint64)
            if run_bits:
                runs = starts_run.cumsum(dtype=np.uint64) - np.uint64(1)
                bits |= runs << np.uint64(64 - run_bits)
            bits.sort()
            order[slots] = rows[bits.view(np.int64) & ((1 << position_bits) - 1)]
            bits >>= np.uint64(position_bits)
            starts_run[1:] = bits[1:] != bits[:-1]
            tied = np.flatnonzero(~(starts_run & np.append(starts_run[1:], True)))
            slots = tied if isinstance(slots, slice) else slots[tied]
            starts_run = starts_run[tied]
    return order


def _sortable(values: NDArray[Any]) -> Keys:
    """Unsigned integers in the same order as the values, which it overwrites."""
    if values.dtype == np.uint64:
        return values
    floats = values.astype(np.float64, copy=False)
    floats += 0.0  # turns -0.0 into 0.0
    bits = floats.view(np.int64)
    bits ^= (bits >> 63) | np.int64(-(2**63))
    return bits.view(np.uint64)
