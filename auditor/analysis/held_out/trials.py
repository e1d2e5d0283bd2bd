"""A trial is one correction, applied to rows that it has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from auditor.analysis.context import Context
from auditor.analysis.result import MIN_DESCRIBED_ROWS
from auditor.analysis.rows import GroupRows, Rows
from auditor.arrays import Floats, Mask
from auditor.correction.fitted import Calibration, FittedCorrection, FittedGroup
from auditor.parallel import map_large
from auditor.stats.barycenter import tame_rows
from auditor.stats.blend import Ladder, ladder_order
from auditor.stats.distribution import Distribution

MAX_SPLITS = 20
TOO_FEW = "There are too few people to fit the correction on some and measure it on others."
_ROWS_OVER_ALL_SPLITS = 60_000


class NoCorrection(Exception):
    """The correction cannot be measured. The message says why, for the report."""


class HeldOut(NamedTuple):
    """One group's held-out rows, in ascending order of both their scores."""

    rows: Rows
    corrected: Floats
    fitted: FittedGroup
    rows_drawn: int
    rows_beyond_range: int

    @property
    def ladder(self) -> Ladder:
        return Ladder(self.rows.scores, self.corrected, self.rows.weights)

    def noise(self) -> float:
        """Σ 1/n over the two samples whose chance differences the held-out DP picks up."""
        # Draws among ties are made for each row of a summary, not for all that it stands for.
        held_out = replace(self.rows, squared_weights=None).precision(self.corrected)
        return 1 / self.fitted.effective_size + 1 / held_out.size


class Trial(NamedTuple):
    correction: FittedCorrection
    groups: dict[str, HeldOut]  # those with both a calibration and held-out rows


def calibration_of(parts: tuple[str, ...], rows: Rows) -> Calibration:
    scores = Distribution(rows.scores, rows.weights)
    return Calibration(parts, scores, rows.count(), rows.precision(rows.scores).size)


def run_trials(
    groups: Sequence[GroupRows], calibration: Sequence[Calibration] | None, context: Context
) -> list[Trial]:
    """One trial under --using or --split; otherwise more random splits the fewer the rows."""
    settings = context.settings
    rows = [group.rows for group in groups]
    if context.saved:
        context.saved.find([group.parts for group in groups], settings.unseen)
        saved = replace(context.saved, ties="keep") if settings.ties == "keep" else context.saved
        return [_apply(saved, groups, rows, np.random.default_rng(settings.seed))]
    if calibration is not None:
        if len(calibration) < 2:
            raise NoCorrection("The calibration rows hold fewer than two groups.")
        correction = FittedCorrection.fit(calibration, ties=settings.ties, seed=settings.seed)
        return [_apply(correction, groups, rows, np.random.default_rng(settings.seed))]
    if sum(group.count for group in groups) < 2 * MIN_DESCRIBED_ROWS:
        raise NoCorrection(TOO_FEW)
    splits = min(max(_ROWS_OVER_ALL_SPLITS // _size(groups), 1), MAX_SPLITS)
    generators = np.random.default_rng(settings.seed).spawn(splits)
    return [_random_trial(groups, generator, context) for generator in generators]


def _random_trial(
    groups: Sequence[GroupRows], generator: np.random.Generator, context: Context
) -> Trial:
    def halves(side: tuple[GroupRows, Mask]) -> tuple[Calibration, Rows]:
        group, calibrates = side
        # A random half of a summary is only as precise as the rows that it lists.
        rows = replace(group.rows, squared_weights=None)
        calibration = calibration_of(group.parts, replace(rows, labels=None).where(calibrates))
        return calibration, rows.where(~calibrates)

    sides = zip(groups, _choose_calibration(groups, generator), strict=True)
    split = map_large(halves, sides, _size(groups))
    calibration = [half for half, _ in split if half.rows]
    if len(calibration) < 2:
        raise NoCorrection(TOO_FEW)
    settings = context.settings
    correction = FittedCorrection.fit(calibration, ties=settings.ties, seed=settings.seed)
    held_out = [rows for _, rows in split]
    del split, calibration
    return _apply(correction, groups, held_out, generator)


def _choose_calibration(groups: Sequence[GroupRows], generator: np.random.Generator) -> list[Mask]:
    """A random half of each group, with all the rows of a person on one side.

    A wild score always calibrates, where the fit sets it aside. Held out, it would be the
    whole of every cost.
    """

    def half(size: int, source: np.random.Generator) -> Mask:
        draws = source.random(size)
        return draws <= np.partition(draws, (size - 1) // 2)[(size - 1) // 2] if size else draws > 0

    def wild(group: GroupRows) -> list[int]:
        tame = tame_rows(group.rows.scores)
        return [*range(tame.start), *range(tame.stop, len(group.rows.scores))]

    persons = [group.rows.persons for group in groups if group.rows.persons is not None]
    if not persons:
        sources = zip(groups, generator.spawn(len(groups)), strict=True)
        sides = map_large(lambda pair: half(len(pair[0].scores), pair[1]), sources, _size(groups))
        for group, side in zip(groups, sides, strict=True):
            side[wild(group)] = True
        return sides

    calibrates = np.zeros(max(own.max() for own in persons) + 1, dtype=bool)
    placed = np.zeros_like(calibrates)
    for group, own in zip(groups, persons, strict=True):
        ascending = np.sort(own[~placed[own]])
        new = ascending[np.diff(ascending, prepend=-1) > 0]
        calibrates[new], placed[new] = half(len(new), generator), True
        calibrates[own[wild(group)]] = True
    return [calibrates[own] for own in persons]


def _apply(
    correction: FittedCorrection,
    groups: Sequence[GroupRows],
    held_out: Sequence[Rows],
    generator: np.random.Generator,
) -> Trial:
    fitted = correction.find([group.parts for group in groups], "keep")
    generators = generator.spawn(len(groups))

    def apply(index: int) -> HeldOut | None:
        rows, calibrated = held_out[index], fitted[index]
        if calibrated is None or not len(rows.scores):
            return None
        chance = generators[index] if rows.keys is None else rows.keys
        values, drawn, beyond = correction.correct(calibrated, rows.scores, chance)
        order = ladder_order(rows.scores, values)
        return HeldOut(rows.take(order), values[order], calibrated, drawn, beyond)

    applied = map_large(apply, range(len(groups)), _size(groups))
    named = zip(groups, applied, strict=True)
    return Trial(correction, {group.name: held for group, held in named if held})


def _size(groups: Sequence[GroupRows]) -> int:
    return sum(len(group.scores) for group in groups)
