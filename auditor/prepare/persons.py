"""From ids to the keys that keep a person's rows together."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from auditor.io.conversion import as_text, concatenated
from auditor.io.numbers import MISSING, MISSING_KEYS, BadValueError
from auditor.stats.arrays import Keys
from auditor.stats.blocks import blocks
from auditor.stats.draws import person_keys
from auditor.stats.parallel import map_large

NO_ID = 0  # the key of empty text
# Words for a missing id, which would make one person of many.
_WORDS = {*MISSING, *(case(key) for key in MISSING_KEYS for case in (str, str.upper, str.title))}
_MISSING = person_keys(np.array([word.encode() for word in _WORDS if word]))
_MAY_BE_MISSING = np.bincount(_MISSING.astype(np.uint16), minlength=1 << 16) > 0  # by last bits
_PLAIN = re.compile(r"[\w-]+")
_ROUNDED = r"^[0-9](?:[.,][0-9]+[eE]|E)\+[1-9][0-9]$"


def keys_of(ids: pa.ChunkedArray) -> Keys:
    """The key of each id's trimmed text, or NO_ID."""
    keys = np.empty(len(ids), np.uint64)

    def hash_block(rows: slice) -> None:
        texts = pc.utf8_trim_whitespace(
            pa.concat_arrays([as_text(chunk) for chunk in ids[rows].chunks])
        )
        if pc.any(pc.ends_with(texts, ".0")).as_py():
            # One blank id makes pandas write all the others as 7.0.
            texts = pc.replace_substring_regex(texts, r"^([0-9]+)\.0$", r"\1")
        letters = _padded(texts)
        if (letters.view(np.uint8) == ord("+")).any():
            _check_unrounded(texts, rows.start)
        block = person_keys(letters)
        near = np.flatnonzero(_MAY_BE_MISSING[block.astype(np.uint16)])
        block[near[np.isin(block[near], _MISSING)]] = NO_ID
        keys[rows] = block

    map_large(hash_block, blocks(len(ids)) if len(ids) else [], len(ids))
    return keys


def key_of_plain(text: str) -> Keys | None:
    """`keys_of` for one id that needs no cleaning, without Arrow's fixed cost."""
    plain = _PLAIN.fullmatch(text) and text not in _WORDS
    return person_keys(np.array([text.encode()])) if plain else None


def _check_unrounded(texts: pa.Array, start: int) -> None:
    if (rounded := np.asarray(pc.match_substring_regex(texts, _ROUNDED))).any():
        row = int(rounded.argmax())
        raise BadValueError(
            start + row,
            texts[row].as_py(),
            "is an id that has lost its last digits, so different people may share it. Export the "
            "ids as text, or give --id '' to count every row as a person.",
        )


def _padded(texts: pa.Array) -> NDArray[np.bytes_]:
    """All at one width, since converting each to NumPy makes a Python object of it."""
    width = max(pc.max(pc.binary_length(texts)).as_py(), 1)
    letters = concatenated(pc.ascii_rpad(texts.cast(pa.large_string()), width, "\0"))
    return np.frombuffer(letters, f"S{width}", len(texts))


def name_strangers(keys: Keys, traits: Sequence[NDArray[Any]]) -> int:
    """Make each row without an id a person of its own, and count them.

    They are numbered in the order of their `traits`, the last first, and not of the file.
    """
    rows = np.flatnonzero(keys == NO_ID)
    if len(rows):
        ordered = rows[np.lexsort([trait[rows] for trait in traits])]
        # No trimmed id starts with a space.
        keys[ordered] = person_keys(np.char.add(b" ", np.arange(len(rows)).astype("S12")))
    return len(rows)
