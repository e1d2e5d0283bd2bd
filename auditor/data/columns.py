"""The columns in use, cleaned, with an entry for every data row of the input."""

from dataclasses import dataclass

import numpy as np

from auditor.arrays import Floats, Ints, Keys, Mask
from auditor.data.buffers import Coded, code_type, tally
from auditor.data.clean import Locate, Piece, blaming
from auditor.data.groups import group_spellings
from auditor.data.inputs import Input
from auditor.data.persons import name_strangers
from auditor.data.roles import GroupSpec
from auditor.data.sample import UNKNOWN, Factor
from auditor.errors import InputError
from auditor.names import name_key

CALIBRATION_WORDS = ("train", "training", "calibration", "calibrate", "calib")


@dataclass(frozen=True)
class Columns:
    scores: Floats  # NaN where blank, like labels and weights
    attributes: tuple[Factor, ...]
    labels: Floats | None
    weights: Floats | None
    persons: Keys | None
    calibrates: Mask | None
    control: Factor | None
    usable: Mask  # has a score, and a positive weight if there are weights
    notes: list[str]


def read_columns(opened: Input, *, quartiles: bool = True) -> Columns:
    """Without `quartiles`, a column with no bands keeps its values apart, as in a saved spec."""
    roles = opened.roles
    pieces = list(opened.pieces())
    ends = np.cumsum([len(piece.numbers[roles.prediction]) for piece in pieces])
    if not ends[-1]:
        raise InputError(f"There are no rows below the header in {opened.name}.")
    whole = Piece.joined(pieces)
    if opened.positive is not None and not whole.found_positive:
        raise InputError(
            f"Neither the label nor the prediction has the word {opened.positive!r} (--positive)."
        )

    def locate(row: int) -> str:
        index = int(ends.searchsorted(row, side="right"))
        table = opened.tables[index]
        return f"{table.source}, {table.locate(row - int(ends[index - 1] if index else 0))}"

    scores = whole.numbers[roles.prediction]
    labels, weights = whole.numbers.get(roles.label or ""), whole.numbers.get(roles.weight or "")
    usable = ~np.isnan(scores)
    if weights is not None:
        usable &= weights > 0
    notes = [*opened.notes, *roles.notes]
    factors = []
    for spec in [*roles.groups, *([roles.control] if roles.control else [])]:
        coded = whole.categories.pop(spec.column)
        factors.append(_factor(spec, coded, usable, opened, quartiles, locate, notes))
    calibrates = _calibrates(whole.categories[roles.split]) if roles.split else None
    if whole.persons is not None:
        traits = [
            *(factor.codes for factor in factors),
            calibrates,
            weights,
            labels,
            scores,
            ~usable,
        ]
        if count := name_strangers(whole.persons, [each for each in traits if each is not None]):
            notes.append(
                f"Each row with no {roles.id!r} ({count:,}) counts as a person of its own."
            )
    return Columns(
        scores=scores,
        attributes=tuple(factors[: len(roles.groups)]),
        labels=labels,
        weights=weights,
        persons=whole.persons,
        calibrates=calibrates,
        control=factors[-1] if roles.control else None,
        usable=usable,
        notes=notes,
    )


def _factor(
    spec: GroupSpec,
    coded: Coded,
    usable: Mask,
    opened: Input,
    quartiles: bool,
    locate: Locate,
    notes: list[str],
) -> Factor:
    counts = coded.counts - tally(coded.codes[~usable], len(coded.spellings))
    with blaming(spec.column, lambda spelling: locate(coded.first_row(spelling))):
        grouping = group_spellings(spec, coded.spellings, counts, opened.notation, quartiles)
    notes += grouping.notes
    groups = tuple((name,) for name in grouping.names)
    by_spelling = Factor((spec.column,), (str(grouping.spec),), groups, grouping.lookup)
    return regrouped(by_spelling, grouping.lookup, coded.codes)


def regrouped(factor: Factor, present: Ints, rows: Ints | Mask) -> Factor:
    """The factor at `rows`, without the groups whose codes are not in `present`."""
    kept = np.flatnonzero(tally(present[present != UNKNOWN], len(factor.groups)))
    renumbered = np.full(len(factor.groups) + 1, UNKNOWN, code_type(len(kept)))
    renumbered[kept] = np.arange(len(kept))
    groups = tuple(factor.groups[code] for code in kept)
    return Factor(factor.columns, factor.specs, groups, renumbered[factor.codes][rows])


def _calibrates(split: Coded) -> Mask:
    marks = [name_key(text) in CALIBRATION_WORDS for text in split.spellings.to_pylist()]
    return np.array(marks)[split.codes]
