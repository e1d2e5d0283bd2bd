"""How figures are written. Rounding never hides a share or carries a figure across its limit."""

import math
from collections.abc import Callable, Iterable

MISSING = "–"
_FLOAT_NOISE = 1e-12


def fixed(value: float | None, decimals: int = 3, *, signed: bool = False) -> str:
    if value is None:
        return MISSING
    sign = "+" if signed and round(value, decimals) else ""
    return f"{value:{sign}z,.{decimals}f}".replace("-", "−")


def beside_limit(value: float | None, limit: float, decimals: int) -> str:
    """Written with as many decimals as keep it on its own side of the limit, and off zero."""
    if value is None:
        return MISSING
    if _FLOAT_NOISE < value < min(limit, 0.5 * 10**-decimals):
        return f"<{10**-decimals:.{decimals}f}"
    if abs(value - limit) > _FLOAT_NOISE:
        while (round(value, decimals) - limit) * (value - limit) <= 0:
            decimals += 1
    return fixed(value, decimals)


def limit(value: float) -> str:
    return fixed(value, 2) if round(value, 2) == value else f"{value:g}"


def percent(share: float | None, decimals: int = 0) -> str:
    """Only none is 0%, and only all is 100%."""
    if share is None:
        return MISSING
    if min(abs(share), abs(share - 1)) > _FLOAT_NOISE:
        if round(100 * share, decimals) in (0, 100):
            decimals = 1
        if round(100 * share, decimals) in (0, 100) and 0 < share < 1:
            return "<0.1%" if share < 0.5 else ">99.9%"
    return fixed(100 * share, decimals) + "%"


def alike(
    values: Iterable[float | None], digits: int = 4, *, signed: bool = False
) -> Callable[[float | None], str]:
    """A writer that gives a column of amounts the same decimals, whatever their units."""
    largest = max((abs(value) for value in values if value), default=1)
    magnitude = math.floor(math.log10(largest))

    def write(value: float | None) -> str:
        if value and not -5 < magnitude < 12:
            return f"{value:{'+' * signed}.{digits - 1}e}".replace("-", "−")
        decimals = max(0, digits - 1 - magnitude) if magnitude > -5 else 0
        return fixed(value, decimals, signed=signed)

    return write


def amount(value: float | None, digits: int = 3) -> str:
    """One figure in the scores' own units."""
    text = alike([value], digits)(value)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def alpha(value: float) -> str:
    return f"{round(value, 3):g}"


def p_value(value: float | None) -> str:
    if value is not None and value < 0.0001:
        return "<0.0001"
    return fixed(value, 4 if value is not None and value < 0.1 else 2)


def span(low: float | None, high: float | None, write: Callable[[float], str] = fixed) -> str:
    if low is None:
        return MISSING
    return f"{write(low)} or more" if high is None else f"{write(low)} to {write(high)}"
