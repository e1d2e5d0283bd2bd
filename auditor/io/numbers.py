"""Numbers as people write them: decimal commas, thousands marks, currencies and percent signs."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.io.conversion import to_floats
from auditor.stats.arrays import Floats, Mask

MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "#N/A", "<NA>", "\\N")
MISSING_KEYS = {*map(str.casefold, MISSING), "-", "--", "–", "—", ".", "?", "n.a."}
MISSING_KEYS |= {"missing", "unknown"}
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|CAD|AUD|JPY|INR|SEK|NOK|DKK|PLN|kr\.?|zł|Kč)"
_ONE_CURRENCY = (("$", "US$", "USD"), ("€", "EUR"), ("£", "GBP"), ("kr", "kr."))
_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
MOST_WORDS = 50  # spellings of two words and of missing values
_SMALL_OR_POINTED = r"^[-+]?(?:[0-9]{1,3}|[1-9][0-9]{0,2}\.[0-9]{3})$"
_THOUSANDS_SIGNS = (
    r"^[-+]?[0-9]+$",
    r"\...0$",
    r"^[-+]?(?:[2-9]..|1[1-9].|10[1-9])$",
    r"[0-9]{3}\.",
)
_OTHER_MARK = {".": ",", ",": "."}


class BadValueError(Exception):
    """A value that cannot be used. Whoever knows where it came from words the message."""

    def __init__(self, index: int, value: str, problem: str) -> None:
        super().__init__(index, value, problem)
        self.index, self.value, self.problem = index, value, problem


class NotANumberError(BadValueError):
    """Text, as opposed to a number that can be read in two ways."""


@dataclass(frozen=True)
class Notation:
    """What settles a column of nothing but `1,234` or `1.234`."""

    decimal: str | None = None  # from --decimal
    trust_points: bool = True  # nothing in the file suggests that points mark thousands


def _plain(mark: str) -> str:
    return rf"[-+]?(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}"


def _grouped(mark: str) -> str:
    gap = f"[{_OTHER_MARK[mark]} '’]"
    whole = rf"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+|[1-9][0-9]?(?:{gap}[0-9]{{2}})+{gap}[0-9]{{3}}"
    return rf"[-+]?(?:{whole})(?:[{mark}][0-9]*)?"


def is_missing(text: str) -> bool:
    return text.strip().casefold() in MISSING_KEYS


def looks_numeric(text: str) -> bool:
    """A loose test, for telling headers from data and for suggesting columns."""
    return len(text) < 400 and bool(re.fullmatch(r"\W*\d[\d\W]*" + _EXPONENT, text.strip()))


def plain_number(text: str, otherwise: float = np.nan) -> float:
    """The value of a number that is written as Python would write it."""
    try:
        return float(text)
    except ValueError:
        return otherwise


def plain_mark(cells: Iterable[str], notation: Notation) -> str | None:
    """The decimal mark with which Arrow can safely parse a column that starts with these cells."""
    filled = [cell.strip() for cell in cells if cell not in MISSING]
    for mark in ".,":
        if all(map(re.compile(_plain(mark)).fullmatch, filled)):
            other_way = re.compile(_grouped(_OTHER_MARK[mark]))
            proven = any(mark in cell and not other_way.fullmatch(cell) for cell in filled)
            return mark if proven or mark == _assumed_mark(notation) else None
    return None


def has_decimal_commas(cells: Iterable[str]) -> bool:
    return any(re.search(r"\d,(\d\d?|\d{4,})(?![\d,.])|\b0,\d", cell) for cell in cells)


def may_hide_thousands(ends: list[str], column: pa.ChunkedArray, notation: Notation) -> bool:
    """Whether numbers that Arrow has parsed might have been written like 950 and 1.200.

    `ends` are the column's first and last cells, as written.
    """
    cells = [cell.strip() for cell in ends if cell not in MISSING]
    if notation.decimal or not all(map(re.compile(_SMALL_OR_POINTED).fullmatch, cells)):
        return False
    if set(cells) == {"0", "1"}:
        return False
    if _suggests_thousands(lambda sign: any(map(re.compile(sign).search, cells))):
        return True
    # Between the two ends, the sign is a whole number that tops values with a point.
    top = float(max([pc.max(column).as_py() or 0, *map(float, cells)]))
    if top == 100 or not (10 <= top < 1000 and top.is_integer()):  # 100 caps many scores
        return False
    return "." in "".join(cells) or bool(pc.any(pc.greater(column, pc.floor(column))).as_py())


def _suggests_thousands(some: Callable[[str], bool]) -> bool:
    """Of small and pointed numbers: decimals either drop their last zeros or keep them all, and
    their whole values are no larger than the others."""
    whole, padded, hundreds, pointed_hundreds = map(some, _THOUSANDS_SIGNS)
    return some(r"\.") and ((whole and padded) or (hundreds and not pointed_hundreds))


def _assumed_mark(notation: Notation) -> str | None:
    return notation.decimal or ("." if notation.trust_points else None)


def _matches(texts: pa.Array, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(texts, pattern))


def _replace(texts: pa.Array, pattern: str, replacement: str) -> pa.Array:
    # Searching is several times as fast as replacing.
    if not _matches(texts, pattern).any():
        return texts
    return pc.replace_substring_regex(texts, pattern, replacement)


def parse_numbers(spellings: pa.Array, notation: Notation) -> Floats:
    """The value of each spelling, or NaN where it marks a missing value."""
    texts, missing = _tidied(spellings)
    percent = _matches(texts, "%$")
    signed, texts = texts, _without_units(texts)
    if _points_in_doubt(signed, texts, missing):
        notation = replace(notation, trust_points=False)
    mark = _decimal_mark(texts, missing, notation, spellings)
    if texts is not signed and len(currencies := _currencies(signed)) > 1:
        (first, _), (other, index) = list(currencies.items())[:2]
        raise BadValueError(
            index,
            spellings[index].as_py(),
            f"is in {other}, while other values are in {first}. Convert them to one currency.",
        )
    texts = pc.if_else(missing, None, texts)
    for gap in (_OTHER_MARK[mark], " ", "'", "’"):
        texts = pc.replace_substring(texts, gap, "")
    texts = pc.replace_substring(texts, ",", ".")
    values = to_floats(texts)
    if not percent.any():
        return values
    if (bare := ~percent & ~missing & (values != 0)).any():
        raise BadValueError(*_first(bare, spellings), "has no percent sign, while others have one.")
    # Moving the point gives the very number that 0.123 does; dividing 12.3 by 100 may not.
    shifted = pc.replace_substring_regex(texts, "^([^eE]+)$", r"\1e-2")
    return np.where(_matches(spellings, "[eE]"), values / 100, to_floats(shifted))


def _points_in_doubt(signed: pa.Array, bare: pa.Array, missing: Mask) -> bool:
    first = bare[:20].filter(~missing[:20]).to_pylist()
    if not all(re.match(_SMALL_OR_POINTED, text) for text in first):
        return False  # spares a long column of decimals
    return bool((missing | _matches(bare, _SMALL_OR_POINTED)).all()) and (
        _suggests_thousands(lambda sign: bool(_matches(bare, sign).any()))
        or bool(_currencies(signed))  # money seldom has three decimals
    )


def unit_of(spellings: pa.Array, values: Floats) -> str:
    """The percent sign or currency of a column that `parse_numbers` has read, or ''."""
    texts, _ = _tidied(spellings.filter(abs(values) > 0)[:1000])
    sign = "%" if _matches(texts, "%$").any() else next(iter(_currencies(texts)), "")
    return next((each[0] for each in _ONE_CURRENCY if sign in each), sign)


def count_numbers(spellings: pa.Array) -> int:
    bare = _without_units(_tidied(spellings)[0])
    return int(np.count_nonzero(_fits(bare, ".") | _fits(bare, ",")))


def telling_spellings(spellings: pa.Array) -> list[str]:
    """A few spellings that show all that these do about how their column is written.

    Any part of the column, read together with those of all parts, reads as the whole does.
    """
    texts, missing = _tidied(spellings)
    percent, bare = _matches(texts, "%$"), _without_units(texts)
    points, commas = (_fits(bare, mark) | missing for mark in ".,")
    kinds = [
        *(~points & ~commas, ~points, ~commas, percent, _matches(bare, ",")),
        *(_matches(bare, "[0-9][.,]"), ~percent & _matches(bare, "^[^eE]*[1-9]")),
        ~missing & ~_matches(bare, _SMALL_OR_POINTED),
        *(_matches(bare, sign) for sign in _THOUSANDS_SIGNS),
    ]
    telling = [int(kind.argmax()) for kind in kinds if kind.any()]
    chosen = {*range(min(len(texts), MOST_WORDS + 1)), *telling, *_currencies(texts).values()}
    return [spellings[index].as_py() for index in sorted(chosen)]


def _tidied(texts: pa.Array) -> tuple[pa.Array, Mask]:
    """The texts in plain characters, and which of them mark a missing value."""
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-")
    texts = pc.utf8_trim_whitespace(texts)
    return texts, _matches(texts, f"(?i)^(?:{'|'.join(map(re.escape, sorted(MISSING_KEYS)))})$")


def _currencies(texts: pa.Array) -> dict[str, int]:
    """The first two currency signs in use, each with the first text that has it."""
    found: dict[str, int] = {}
    left = _matches(texts, _CURRENCY)
    while left.any() and len(found) < 2:
        index = int(left.argmax())
        match = pc.extract_regex(texts[index : index + 1], f"(?P<sign>{_CURRENCY})")
        sign = match[0]["sign"].as_py()
        found[sign], left[index] = index, False
        same = next((each for each in _ONE_CURRENCY if sign in each), (sign,))
        left &= ~_matches(texts, f"(?:^|[^A-Z])(?:{'|'.join(map(re.escape, same))})")
    return found


def _fits(texts: pa.Array, mark: str) -> Mask:
    return _matches(texts, f"^(?:{_plain(mark)}|{_grouped(mark)})$")


def _first(among: Mask, spellings: pa.Array) -> tuple[int, str]:
    index = int(among.argmax())
    return index, spellings[index].as_py()


def _without_units(texts: pa.Array) -> pa.Array:
    # An accountant's minus is a pair of brackets, with the currency inside or outside them.
    texts = _replace(texts, rf"^({_CURRENCY}?) *\((.*[0-9].*)\)$", r"-\1\2")
    texts = _replace(texts, rf"^([-+]?) *{_CURRENCY} *", r"\1")
    return _replace(texts, rf" *(?:%|{_CURRENCY})$", "")


def _decimal_mark(texts: pa.Array, missing: Mask, notation: Notation, spellings: pa.Array) -> str:
    """The one mark with which every value is a number."""
    fits = {mark: missing | _fits(texts, mark) for mark in ".,"}
    if (neither := ~fits["."] & ~fits[","]).any():
        raise NotANumberError(*_first(neither, spellings), "is not a finite number.")
    mark = max(fits, key=lambda mark: int(fits[mark].sum()))
    if not fits[mark].all():
        raise BadValueError(
            *_first(~fits[mark], spellings),
            f"does not use the decimal mark {mark!r} as the rest of the column does. "
            "Write all of its numbers one way.",
        )
    if not fits[_OTHER_MARK[mark]].all() or not (marked := _matches(texts, "[0-9][.,]")).any():
        return mark
    written = "," if _matches(texts, ",").any() else "."
    if assumed := notation.decimal if written == "," else _assumed_mark(notation):
        return assumed
    raise BadValueError(
        *_first(marked, spellings),
        f"can be read two ways, and no value in the column settles it. Add --decimal '{written}' "
        f"if that is the decimal mark, or --decimal '{_OTHER_MARK[written]}' if {written!r} "
        "separates thousands.",
    )
