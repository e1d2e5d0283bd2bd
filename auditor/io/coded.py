"""A column as its different spellings and a code for each row, so that each is examined once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.io.conversion import as_text, is_number
from auditor.stats.arrays import Ints, code_type
from auditor.stats.blocks import tally


@dataclass(frozen=True)
class Coded:
    spellings: pa.Array
    codes: Ints

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Coded":
        chunks = _encoded(column).unify_dictionaries().chunks
        spellings = as_text(chunks[0].dictionary) if chunks else pa.array([], pa.string())
        null = len(spellings)
        if column.null_count:
            spellings = pa.concat_arrays([spellings, pa.array([""])])
        narrow = pa.from_numpy_dtype(code_type(null))
        indices = [chunk.indices.cast(narrow).fill_null(null) for chunk in chunks]
        return cls(spellings, pa.chunked_array(indices, narrow).to_numpy())._without_unused()

    def _without_unused(self) -> "Coded":
        """A filtered frame still lists the categories that it has lost."""
        present = self.counts > 0
        if present.all():
            return self
        renumbered = (np.cumsum(present) - 1).astype(self.codes.dtype)
        return Coded(self.spellings.filter(present), renumbered[self.codes])

    @cached_property
    def counts(self) -> Ints:
        return tally(self.codes, len(self.spellings))

    @classmethod
    def joined(cls, columns: Sequence["Coded"]) -> "Coded":
        together = cls.of(pa.chunked_array([each.spellings for each in columns]))
        lookups = np.split(together.codes, np.cumsum([len(each.spellings) for each in columns]))
        codes = [lookup[each.codes] for lookup, each in zip(lookups, columns, strict=False)]
        return cls(together.spellings, np.concatenate(codes))

    def beside(self, others: Sequence[str]) -> "Coded":
        """With more spellings, which no row has."""
        if not others:
            return self
        own = set(self.spellings[: len(others)].to_pylist())
        added = pa.array([text for text in others if text not in own], pa.string())
        return Coded(pa.concat_arrays([self.spellings, added]), self.codes)

    def first_row(self, spelling: int) -> int:
        return int(np.argmax(self.codes == spelling))


def _encoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column with a dictionary of numbers or of text."""
    if is_number(column.type):
        return column.dictionary_encode()
    if not pa.types.is_dictionary(column.type):
        return pa.chunked_array(map(_spelt, column.chunks), pa.string()).dictionary_encode()
    if column.type.value_type == pa.string():
        return column
    chunks = [
        pa.DictionaryArray.from_arrays(chunk.indices, _spelt(chunk.dictionary))
        for chunk in column.chunks
    ]
    return pa.chunked_array(chunks, pa.dictionary(column.type.index_type, pa.string()))


def _spelt(array: pa.Array) -> pa.Array:
    """As text, without the zeros that a decimal type's scale adds."""
    texts = as_text(array)
    if not pa.types.is_decimal(array.type):
        return texts
    return pc.replace_substring_regex(texts, r"(\.[0-9]*[1-9])0+$|\.0+$|^(0)E-[0-9]+$", r"\1\2")
