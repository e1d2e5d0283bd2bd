"""The held-out ECDFs before and after the correction, and those in between."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from auditor.analysis.curves import Grid, between_scores, charted
from auditor.analysis.held_out.covered import CoveredGroups
from auditor.results.correction import CurvesAtAlpha, Mark
from auditor.results.figures import Curves

# The slider's curves only move a picture, which is under a thousand units high.
_SLIDER_DECIMALS = 3


class Charts(NamedTuple):
    """These fields of `CorrectionResult`."""

    before: Curves
    after: Curves
    widest_before: Mark | None
    widest_after: Mark | None
    frames: list[CurvesAtAlpha]


def held_out_charts(quoted: CoveredGroups, slider_alphas: Sequence[float]) -> Charts:
    names, lead = quoted.names, quoted.attribute.lead
    gaps = [quoted.gap(0.0), quoted.gap(1.0)]
    counts = {name: group.rows.count() for name, group in zip(names, quoted.groups, strict=True)}
    widest = [names[member] for gap in gaps for member in (gap.higher, gap.lower)]
    shown = {
        name: names.index(name) for name in charted(counts, [lead.higher, lead.lower, *widest])
    }

    marks: list[Mark | None] = []
    ecdfs = []
    for alpha, gap in enumerate(gaps):
        blended = quoted.blended(alpha)
        ecdfs.append({name: blended[place] for name, place in shown.items()})
        if gap.distance:
            pair = [blended[gap.higher], blended[gap.lower]]
            low, high = (float(scores.cdf(gap.at)) for scores in pair)
            marks.append(Mark(at=between_scores(pair, gap.at), low=low, high=high))
        else:
            marks.append(None)
    before, after = ecdfs
    grid = Grid.over([*before.values(), *after.values()], [mark.at for mark in marks if mark])

    def curves_at(alpha: float) -> CurvesAtAlpha:
        blended = quoted.scanner.blended(alpha)
        heights = grid.heights([blended[place] for place in shown.values()])
        return CurvesAtAlpha(alpha=alpha, y=np.round(heights, _SLIDER_DECIMALS).tolist())

    frames = [curves_at(alpha) for alpha in slider_alphas]
    return Charts(grid.curves(before), grid.curves(after), marks[0], marks[1], frames)
