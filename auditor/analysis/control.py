"""DP within each value of a legitimate factor."""

from collections.abc import Sequence

import numpy as np

from auditor.analysis.context import Context
from auditor.analysis.disparity import headline_gap, scores_of
from auditor.analysis.result import Control, Stratum
from auditor.analysis.rows import GroupRows, members_by_code


def within_strata(groups: Sequence[GroupRows], context: Context) -> Control | None:
    if (control := context.control) is None:
        return None
    cells: list[list[GroupRows]] = [[] for _ in control.groups]
    rows_unknown = 0
    for group in groups:
        if group.rows.strata is None:
            continue
        members = members_by_code(group.rows.strata, len(cells))
        rows_unknown += group.rows.count(members(len(cells)))
        for stratum, cell in enumerate(cells):
            if len(rows := members(stratum)):
                cell.append(GroupRows(group.name, group.parts, group.rows.take(rows)))

    # A handful of rows a side would put noise into the summary, unless that is all there is.
    large = [[g for g in cell if g.count >= context.settings.min_group] for cell in cells]
    assessed = large if any(len(cell) >= 2 for cell in large) else cells
    whole = sum(group.scores.total for group in groups)
    strata = [
        Stratum(
            name=name,
            rows=sum(group.count for group in cell),
            share=sum(group.scores.total for group in cell) / whole,
            dp=headline_gap(
                [scores_of(group, context) for group in compared],
                context,
                proportions=context.decisions,
            ),
        )
        for name, cell, compared in zip(control.names, cells, assessed, strict=True)
        if cell
    ]
    measured = [(s.dp.value, s.dp.chance) for s in strata if s.dp]
    shares = [stratum.share for stratum in strata if stratum.dp]
    dp, chance = np.average(measured, axis=0, weights=shares).tolist() if shares else (None, None)
    return Control(
        column=control.columns[0],
        strata=strata,
        rows_unknown=rows_unknown,
        dp=dp,
        chance=chance,
        share_assessed=float(sum(shares)),
    )
