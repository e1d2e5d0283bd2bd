"""Codes such as -1 and 9999 that stand for no score.

The rows that share one look alike in every group, which dilutes any gap.
"""

from collections import Counter

import numpy as np

from auditor.stats.arrays import Floats

_SURE_CODES = (-999, -9999, -99999)
_LOW_CODES = (-1, -9, -99)
# Each with the value that the other scores must stay under. Many scales run up to 100 or to 999.
_HIGH_CODES = {99: 50, 999: 900, 9999: 9_000, 99999: 90_000, 999999: 900_000}


def outermost(scores: Floats) -> Counter[float]:
    """The lowest and highest score, and the next beyond any that may be a code, with its rows.

    These add up over the parts of an input.
    """
    low, high = np.fmin.reduce(scores, initial=np.inf), np.fmax.reduce(scores, initial=-np.inf)
    ends = [low, high]
    if low in _LOW_CODES:
        ends.append(scores.min(where=scores > low, initial=np.inf))
    if high in _HIGH_CODES:
        ends.append(scores.max(where=scores < high, initial=-np.inf))
    rows = dict.fromkeys((float(end) for end in ends if np.isfinite(end)), 1)
    codes = rows.keys() & {*_LOW_CODES, *_HIGH_CODES}
    return Counter(rows | {code: int(np.count_nonzero(scores == code)) for code in codes})


def likely_codes(ends: Counter[float], many_values: bool, counted: bool) -> list[float]:
    """Those that stand apart from a scale, and that several people have.

    So -1, 0 and 1 are classes, and 499, 999 and 9999 are prices. With `counted`, a row is several.
    """
    values = sorted(ends)
    found = [value for value in values[:1] if value in _SURE_CODES]
    if len(values) < 3:
        return found
    low, next_up, next_down, high = values[0], values[1], values[-2], values[-1]
    suspects = []
    if low in _LOW_CODES and next_up >= 0 and (many_values or next_up - low > 1):
        suspects.append(low)
    if high in _HIGH_CODES and next_down < _HIGH_CODES[int(high)] and next_down % 100 != 99:
        suspects.append(high)
    return found + [code for code in suspects if counted or ends[code] > 1]
