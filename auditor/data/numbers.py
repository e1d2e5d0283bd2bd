"""Numbers as people write them: decimal commas, thousands marks, currencies, yes and no."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from auditor.arrays import Floats, Mask
from auditor.data.buffers import compute, to_floats, to_mask
from auditor.names import listing, name_key

MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "#N/A", "<NA>", "\\N")
_MISSING_KEYS = {*map(str.casefold, MISSING), "-", "--", "–", "—", ".", "?", "missing", "n.a."}
_TRUTH = dict.fromkeys(("yes", "true", "y", "t", "1"), 1.0) | dict.fromkeys(
    ("no", "false", "n", "f", "0"), 0.0
)
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|CAD|AUD|JPY|INR|SEK|NOK|DKK|PLN|kr\.?|zł|Kč)"
_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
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
    return rf"[-+]?(?:[0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+){_EXPONENT}"


def _grouped(mark: str) -> str:
    gap = f"[{_OTHER_MARK[mark]} '’]"
    whole = rf"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+|[1-9][0-9]?(?:{gap}[0-9]{{2}})+{gap}[0-9]{{3}}"
    return rf"[-+]?(?:{whole})(?:[{mark}][0-9]*)?"


def is_missing(text: str) -> bool:
    return text.strip().casefold() in _MISSING_KEYS


def looks_numeric(text: str) -> bool:
    """A loose test, for telling headers from data and for suggesting columns."""
    return bool(re.fullmatch(r"\W*\d[\d\W]*" + _EXPONENT, text.strip()))


def plain_mark(cells: Iterable[str], notation: Notation) -> str | None:
    """The decimal mark with which Arrow can safely parse a column that starts with these cells."""
    filled = [cell.strip() for cell in cells if cell not in MISSING]
    for mark in ".,":
        if all(map(re.compile(_plain(mark)).fullmatch, filled)):
            other_way = re.compile(_grouped(_OTHER_MARK[mark]))
            proven = any(mark in cell and not other_way.fullmatch(cell) for cell in filled)
            return mark if proven or mark == _assumed_mark(notation) else None
    return None


def _assumed_mark(notation: Notation) -> str | None:
    return notation.decimal or ("." if notation.trust_points else None)


def _matches(texts: pa.Array, pattern: str) -> Mask:
    return to_mask(compute("match_substring_regex", texts, pattern))


def _replace(texts: pa.Array, pattern: str, replacement: str) -> pa.Array:
    # Searching is several times as fast as replacing.
    if not _matches(texts, pattern).any():
        return texts
    return compute("replace_substring_regex", texts, pattern, replacement)


def parse_numbers(spellings: pa.Array, notation: Notation) -> Floats:
    """The value of each spelling, or NaN where it marks a missing value."""

    def first(among: Mask) -> tuple[int, str]:
        index = int(among.argmax())
        return index, spellings[index].as_py()

    texts = spellings
    if not to_mask(compute("string_is_ascii", texts)).all():
        texts = compute("replace_substring", compute("utf8_normalize", texts, "NFKC"), "−", "-")
    texts = compute("utf8_trim_whitespace", texts)
    missing_pattern = f"(?i)^(?:{'|'.join(map(re.escape, sorted(_MISSING_KEYS)))})$"
    missing = _matches(texts, missing_pattern)
    percent = _matches(texts, "%")
    texts = _replace(texts, r"^\((.*[0-9].*)\)$", r"-\1")  # an accountant's minus
    texts = _replace(texts, rf"^([-+]?) *{_CURRENCY} *", r"\1")
    texts = _replace(texts, rf" *(?:%|{_CURRENCY})$", "")
    texts = _replace(texts, r"^\((.*[0-9].*)\)$", r"-\1")

    fits = {
        mark: missing | _matches(texts, f"^(?:{_plain(mark)}|{_grouped(mark)})$") for mark in ".,"
    }
    mark = max(fits, key=lambda mark: int(fits[mark].sum()))
    if not (neither := ~fits["."] & ~fits[","]).any() and not fits[mark].all():
        raise BadValueError(
            *first(~fits[mark]),
            f"does not use the decimal mark {mark!r} as the rest of the column does. "
            "Write all of its numbers one way.",
        )
    if neither.any():
        raise NotANumberError(*first(neither), "is not a finite number.")
    if fits["."].all() and fits[","].all() and (marked := _matches(texts, "[0-9][.,]")).any():
        commas = _matches(texts, ",").any()
        assumed = notation.decimal if commas else _assumed_mark(notation)
        if assumed is None:
            written = "," if commas else "."
            raise BadValueError(
                *first(marked),
                f"can be read two ways, and no value in the column settles it. Add --decimal "
                f"'{written}' if {written!r} is the decimal mark, or --decimal "
                f"'{_OTHER_MARK[written]}' if it separates thousands.",
            )
        mark = assumed

    if missing.any():
        texts = compute("if_else", _mask_array(missing), pa.nulls(len(texts), pa.string()), texts)
    for gap in (_OTHER_MARK[mark], " ", "'", "’"):
        texts = compute("replace_substring", texts, gap, "")
    texts = compute("replace_substring", texts, ",", ".")
    values = to_floats([texts.cast(pa.float64())])
    if percent.any():
        if (bare := ~percent & ~missing & (values != 0)).any():
            raise BadValueError(*first(bare), "has no percent sign, while other values have one.")
        # Moving the point gives the very number that 0.123 does; dividing 12.3 by 100 may not.
        shifted = compute("replace_substring_regex", texts, "^([^eE]+)$", r"\1e-2")
        exponents = _matches(spellings, "[eE]")
        values = np.where(exponents, values / 100, to_floats([shifted.cast(pa.float64())]))
    return values


def _mask_array(mask: Mask) -> pa.Array:
    bits = pa.py_buffer(np.packbits(mask, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(mask), [None, bits])


def parse_words(spellings: list[str], positive: str | None) -> Floats | None:
    """1 and 0 for a column of two words; None unless they are yes and no, or one is `positive`."""
    keys = [None if is_missing(text) else name_key(text) for text in spellings]
    words = sorted({key for key in keys if key})
    meaning = _TRUTH
    if positive is not None and (wanted := name_key(positive)) in words:
        if wanted not in _TRUTH or not set(words) <= set(_TRUTH):
            meaning = {word: float(word == wanted) for word in words}
            if len(words) > 2:
                index = keys.index(next(word for word in reversed(words) if word != wanted))
                raise BadValueError(
                    index,
                    spellings[index],
                    f"is one of {len(words)} values ({listing(words, 6)}), but --positive needs "
                    "a column of two.",
                )
        else:
            meaning = {word: float(truth == _TRUTH[wanted]) for word, truth in _TRUTH.items()}
    if not set(words) <= set(meaning):
        return None
    return np.array([meaning[key] if key else np.nan for key in keys])
