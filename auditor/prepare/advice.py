"""What to offer when the columns' names do not settle their roles. It sees only the first rows."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from auditor.core import vocabulary
from auditor.core.column_options import ColumnOptions, SampleOptions
from auditor.core.errors import ChoiceError, InputError
from auditor.core.names import listing, name_key
from auditor.core.vocabulary import column_key
from auditor.io.numbers import looks_numeric, plain_number
from auditor.io.table import SourceTable
from auditor.prepare.guesses import first_cells
from auditor.prepare.memberships import adds_up
from auditor.stats.arrays import Floats

_NEGATIVE_CLASS = {"0", "no", "false", "neg", "negative", "class0"}
_MOST_GROUPS_OFFERED = 30
_MOST_FIGURES = 8  # columns of numbers in a published table of selection rates
_MOST_SHARE_DISTINCT = 0.75  # of a count table's rows, in a column that classifies them
_LEAST_REPEATS = 10  # so many pairs of like people would not all differ in their prediction

Choice = dict[str, str | tuple[str, ...]]


def missing_role_error(
    table: SourceTable,
    options: ColumnOptions,
    predictions: list[str],
    lacks_groups: bool,
    free: list[str],
) -> InputError:
    """Say what is missing, list the candidates, and offer the likeliest."""
    names = [name for name in table.names if name]
    is_data = len(names) > 1 and sum(map(looks_numeric, names)) * 2 >= len(names)
    if is_data and not predictions and lacks_groups:
        return InputError(
            f"{table.source} seems to have no header. Add a first line that names the columns."
        )
    spoken_for = vocabulary.SPLITS.union(*vocabulary.label_keys(next(iter(predictions), "")))
    cells = {
        name: first_cells(table, name)
        for name in free
        if column_key(name) not in spoken_for and not vocabulary.is_identifier(name)
    }
    shares = _group_columns(table, list(cells)) if lacks_groups else []
    cells = {name: own for name, own in cells.items() if name not in shares}
    sentences: list[str] = []
    choice: Choice = {}
    if len(predictions) > 1:
        sentences.append(
            f"{table.source} has several possible predictions: {listing(predictions)}."
        )
        choice["prediction"] = max(predictions, key=lambda name: _promise(table, name))
    elif not predictions:
        sentences.append(f"No column of {table.source} has a prediction's usual name.")
        if numeric := _possible_predictions(cells):
            sentences.append(f"Columns of numbers: {listing(numeric)}.")
            likeliest = numeric[:_MOST_FIGURES]
            selected = (name for name in likeliest if _counts_selected(table, name, free))
            choice["prediction"] = next(selected, numeric[0])
    prediction = str(choice.get("prediction", next(iter(predictions), "")))
    if prediction and isinstance(options, SampleOptions) and options.count is None:
        others = [name for name in free if name != prediction]
        counts = None if options.out_of else possible_counts(table, prediction, others, False)
        if counts and (_first_numbers(table, counts.column) > 1).any():
            choice[counts.setting] = counts.column
    if lacks_groups:
        sentences.append(f"No column of {table.source} has a sensitive attribute's usual name.")
        left = {name: own for name, own in cells.items() if name not in choice.values()}
        if shares:
            sentences.append(f"{listing(shares)} add up to 1, as the shares of groups do.")
            # Rows of zeros are the group whose dummy column was dropped.
            rest = ["+Rest"] if (_row_sums(table, shares) == 0).any() else []
            listed = ",".join([*shares, *rest])
            choice["group_from"] = (f"{vocabulary.attribute_of(shares)}={listed}",)
        elif few := _possible_groups(left):
            sentences.append(f"Columns that could form groups: {listing(few)}.")
            choice["groups"] = (few[0],)
    problem = " ".join(sentences)
    if prediction and (not lacks_groups or choice.keys() & {"groups", "group_from"}):
        return ChoiceError(problem, choice, without_cells=sentences[0])
    flags = ["--prediction"] if len(predictions) != 1 else []
    flags += ["--group"] if lacks_groups else []
    hint = " If that is wrong, give --delimiter." if len(names) == 1 else ""
    return InputError(
        f"{problem} Its columns are {listing(names, 30)}.{hint} Give {' and '.join(flags)}.",
        without_cells=sentences[0],
    )


class PossibleCounts(NamedTuple):
    setting: str  # that would read the column
    column: str


def possible_counts(
    table: SourceTable, prediction: str, free: list[str], has_id: bool
) -> PossibleCounts | None:
    """A column that counts people, by its name and the first rows, unless it never exceeds 1."""
    for name in filter(vocabulary.may_be_count, free):
        counts = _first_numbers(table, name)
        if not len(counts) or (counts != abs(counts.round())).any():
            continue
        cells = {own: table.head(at) for at, own in enumerate(table.names) if own != name}
        if _is_cross_table(cells, prediction):
            return PossibleCounts("count", name)
        selected = _first_numbers(table, prediction)
        is_part = ((selected == abs(selected.round())) & (selected <= counts)).all()
        is_score = "score" in vocabulary.words(prediction)  # marks out of a total are no people
        texts = [own for own in cells.values() if not all(map(looks_numeric, own))]
        if is_part and not is_score and selected.max() > 1 and _tell_rows_apart(texts):
            return PossibleCounts("out_of", name)
        if vocabulary.is_count(name) and not has_id and _tell_rows_apart(list(cells.values())):
            return PossibleCounts("count", name)
    return None


def _counts_selected(table: SourceTable, name: str, free: list[str]) -> bool:
    counts = possible_counts(table, name, [other for other in free if other != name], False)
    return counts is not None and counts.setting == "out_of"


def _is_cross_table(cells: Mapping[str, list[str]], prediction: str) -> bool:
    """Whether each kind of person has one row for each prediction.

    People's own rows may all differ too, but then they still differ without the prediction.
    """
    predictions, rows = cells[prediction], len(cells[prediction])
    distinct = {name: len(set(own)) for name, own in cells.items()}
    if distinct[prediction] == 1:  # sorted by it, so a kind's other rows come later
        is_full = math.prod(distinct.values()) <= 2 * rows
        return is_full and rows > _LEAST_REPEATS and _tell_rows_apart(list(cells.values()))
    classes = [name for name in cells if distinct[name] <= _MOST_SHARE_DISTINCT * rows]
    if prediction not in classes:
        return False
    kinds = [cells[name] for name in classes if name != prediction]
    repeats = rows - len(set(zip(*kinds, strict=True)))
    return repeats >= min(_LEAST_REPEATS, rows / 4) and _tell_rows_apart([*kinds, predictions])


def _tell_rows_apart(columns: Sequence[Sequence[str]]) -> bool:
    return bool(columns) and len(set(zip(*columns, strict=True))) == len(columns[0])


def _first_numbers(table: SourceTable, name: str) -> Floats:
    """NaN for a cell that is no plain number."""

    def number(cell: str) -> float:
        text = {"true": "1", "false": "0"}.get(cell.casefold(), cell)
        comma = "" if text[-4:-3] == "," and text[0] != "0" else "."
        return plain_number(text.replace(",", comma))

    return np.array([number(cell) for cell in table.head(table.names.index(name))])


def _group_columns(table: SourceTable, free: Sequence[str]) -> list[str]:
    """Columns that share a first word or are named after groups, and add up to 1."""
    families = defaultdict(list)
    for name in free:
        families[next(iter(vocabulary.words(name)), "")].append(name)
    named_after_groups = [name for name in free if vocabulary.names_a_group(name)]
    for family in [named_after_groups, *families.values()]:
        if len(family) > 1:
            sums = _row_sums(table, family)
            sums = sums[sums > 0]
            if len(sums) and (adds_up(sums).all() or adds_up(sums / 100).all()):
                return family
    return []


def _row_sums(table: SourceTable, names: Sequence[str]) -> Floats:
    return np.asarray(np.sum([_first_numbers(table, name) for name in names], axis=0))


def _is_numeric(cells: Sequence[str]) -> bool:
    return bool(cells) and all(map(looks_numeric, cells))


def _possible_predictions(cells: Mapping[str, list[str]]) -> list[str]:
    """The likeliest first. A model's output is usually added last."""
    numeric = [
        name
        for name in cells
        if _is_numeric(cells[name]) and not vocabulary.is_group_probability(name)
    ]
    numeric.sort(
        key=lambda name: (
            not vocabulary.may_be_count(name),
            "score" in column_key(name),
            len(set(cells[name])) > 2,
        )
    )
    return numeric[::-1]


def _possible_groups(cells: Mapping[str, list[str]]) -> list[str]:
    sizes = {name: len(set(map(name_key, own))) for name, own in cells.items() if own}
    few = [name for name, size in sizes.items() if size <= _MOST_GROUPS_OFFERED]
    few.sort(
        key=lambda name: (
            not vocabulary.mentions_attribute(name),
            sizes[name] < 2,
            _is_numeric(cells[name]),
        )
    )
    return few or [name for name in sizes if _is_numeric(cells[name])]


def _promise(table: SourceTable, name: str) -> tuple[bool, bool, int]:
    """Scores before decisions; never the negative class's probability, nor PyCaret's confidence."""
    is_negative = vocabulary.words(name)[-1] in _NEGATIVE_CLASS
    is_confidence = column_key(name) == "predictionscore" and "predictionlabel" in map(
        column_key, table.names
    )
    return not is_negative, not is_confidence, len(set(first_cells(table, name)))
