"""Codes such as -1 and 9999 that stand for no score.

The rows that share one look alike in every group, which dilutes any gap.
"""

from collections import Counter

import numpy as np

from auditor.stats.arrays import Floats
from auditor.stats.blocks import blocks

MOST_CLASSES = 10  # so few values may be unevenly spaced, as tiers are

# With either sign.
_LARGE_CODES = {
    *(10**digits - less for digits in range(2, 7) for less in range(1, 5)),  # 96 to 99, 996 …
    *(int(digit * length) for digit in "78" for length in range(2, 7)),  # 77, 888 …
    *range(9001, 9005),
}
_SMALL_CODES = set(range(-9, 1))
_USUAL_SMALL_CODES = {-1, -7, -8, -9}
_LOW_CODES = _SMALL_CODES | {-code for code in _LARGE_CODES}
_SURE_AT_OR_BELOW = -999  # even in one row


def outermost(scores: Floats) -> Counter[float]:
    """From each end, the values that may be codes, with their rows, and the first that cannot be.

    These add up over the parts of an input.
    """
    ends = Counter[float]()
    parts = [scores[block] for block in blocks(len(scores))]
    low = float(np.fmin.reduce(scores, initial=np.inf))
    while low in _LOW_CODES:
        ends[low] = int(np.count_nonzero(scores == low))
        low = min(float(own.compress(own > low).min(initial=np.inf)) for own in parts)
    high = float(np.fmax.reduce(scores, initial=-np.inf))
    while high in _LARGE_CODES:
        ends[high] = int(np.count_nonzero(scores == high))
        high = max(float(own.compress(own < high).max(initial=-np.inf)) for own in parts)
    return ends | Counter(filter(np.isfinite, {low, high}))


def likely_codes(ends: Counter[float], many_values: bool, counted: bool) -> list[float]:
    """Those that stand apart from a scale, and that several people have.

    With `counted`, a row is several people.
    """
    values = sorted(ends)
    high = _far_above(values)
    scale = [value for value in values if value not in high]
    if not many_values and all(value > 0 and value % 10 == 9 for value in scale):
        return []  # prices, such as 19, 49 and 99
    low = sorted(-code for code in _far_above([-value for value in reversed(scale)]))
    scale = [value for value in scale if value not in low]
    low += _just_below(scale, ends, many_values, counted)
    return [
        code
        for codes in (low, high)
        for code in codes
        if counted or sum(ends[each] for each in codes) > 1 or code <= _SURE_AT_OR_BELOW
    ]


def _far_above(ascending: list[float]) -> list[float]:
    """Large codes that a scale of two values or more stops well short of."""
    for at in range(2, len(ascending)):
        top_of_scale, codes = ascending[at - 1], ascending[at:]
        # Many scales run up to 100, and some to 850 or 900.
        limit = codes[0] * (0.5 if codes[0] < 100 else 0.95)
        if _LARGE_CODES.issuperset(codes) and top_of_scale < limit:
            return codes
    return []


def _just_below(
    ascending: list[float], rows: Counter[float], many_values: bool, counted: bool
) -> list[float]:
    """-9 to -1 below a scale that is not negative, and 0 well below one such as 300 to 850."""
    negative = [value for value in ascending if value < 0]
    scale = ascending[len(negative) :]
    if len(scale) < 2 or not _SMALL_CODES.issuperset(negative):
        return []
    in_steps_of_one = ascending[: len(negative) + 2] == list(range(-len(negative), 2))
    is_heaped = counted or any(rows[value] > 2 * rows[0] for value in negative)
    if len(negative) > 1 and in_steps_of_one and not is_heaped:
        return []  # such as points from -3 to 20
    if many_values and scale[0] == 0 and scale[1] > (scale[-1] - scale[1]) / 4:
        return [*negative, 0]
    is_apart = many_values and scale[0] - max(negative, default=0) > (scale[-1] - scale[0]) / 4
    return negative if is_apart or _USUAL_SMALL_CODES.intersection(negative) else []
