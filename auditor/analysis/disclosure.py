"""Keeping a few people's values from being worked out by subtracting one table from another.

With several attributes, two tables cover the same rows. A total from one, less the other's
published groups, is the total of whoever that table withholds. Where those are fewer than ten
people, the figures of the largest group in the sum leave out enough people, drawn at random, to
make up ten. In an intersection it leaves out ten, and so does another cell in each total that
would give those away.

What remains of such a group is still a random sample, so every test stays valid. Its count stays
exact, and so do the DP distances of scores with many values.
"""

import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from auditor.analysis.rows import Grouped
from auditor.core.factor import UNKNOWN, Factor, among, members_by_code
from auditor.core.group_rows import GroupRows
from auditor.core.rows import MIN_DESCRIBED_ROWS, Rows
from auditor.stats.arrays import Floats
from auditor.stats.blocks import tally

# The rows that one published figure sums: those with this name in the attribute at this place.
Total = tuple[int, str] | None
ALL_ROWS: Total = None


def described_rows(rows: Rows) -> Rows:
    """The rows whose overall shares may stand beside the groups' own.

    With several attributes, `masked` has already made any such subtraction safe.
    """
    if len(rows.attributes) != 1:
        return rows
    (factor,) = rows.attributes
    # Only the ids and counts are needed to tell which groups are too small.
    bare = Rows(rows.scores, persons=rows.persons, counts=rows.counts)
    listed = tally(factor.codes + 1, len(factor.groups) + 1)
    if rows.persons is None and not ((listed > 0) & (listed < MIN_DESCRIBED_ROWS)).any():
        return rows
    members = members_by_code(factor.codes, len(factor.groups))
    few = [code for code in range(len(factor.groups)) if not bare.describable(members(code))]
    # Enough rows of unknown group have a figure of their own: the range of the ratio.
    if not bare.describable(members(len(factor.groups))):
        few.append(UNKNOWN)
    hidden = np.isin(factor.codes, few)
    only_a_few = 0 < _people(bare.where(hidden)) < MIN_DESCRIBED_ROWS
    return rows.where(~hidden) if only_a_few and not hidden.all() else rows


def masked(rows: Rows, factor: Factor, grouped: Grouped) -> tuple[Rows, Factor, Grouped]:
    """One attribute without the people who are left out of its figures.

    A row that is left out whole is UNKNOWN, and one that stands for several may stand for fewer.
    """
    few = {group.parts for group in grouped.groups if not group.describable}
    is_few = [parts in few for parts in factor.groups]

    def rows_hidden(with_unknown: bool) -> Rows:
        return rows.where(np.array([*is_few, with_unknown])[factor.codes])

    if not few and not len(grouped.unknown):
        return rows, factor, grouped
    # As above, enough rows of unknown group have a figure of their own.
    remainders = Counter[Total]({ALL_ROWS: _people(rows_hidden(not grouped.unknown.describable()))})
    if len(factor.columns) > 1:
        remainders.update(_people_in_each_group(rows_hidden(with_unknown=True)))
    wanted = _people_by_group(grouped.groups, remainders)
    if len(factor.columns) > 1:
        while cover := _further_cover(grouped.groups, wanted):
            wanted[cover] = _to_leave_out(cover)
    if not wanted:
        return rows, factor, grouped
    kept, groups = np.ones(len(rows)), list(grouped.groups)
    for group, people in wanted.items():
        own = _share_kept(group, people)
        kept[factor.codes == factor.groups.index(group.parts)] = own
        groups[groups.index(group)] = _reduced(group, own)
    return (
        rows.scaled(np.where(kept > 0, kept, 1)),
        replace(factor, codes=among(factor.codes, kept > 0)),
        grouped._replace(groups=groups),
    )


def without_a_few(group: GroupRows, hidden: Rows) -> GroupRows:
    """The group less enough people to make up ten with the `hidden`, if there are any."""
    wanted = MIN_DESCRIBED_ROWS - _people(hidden) if len(hidden) else 0
    if not wanted:
        return group
    return _reduced(group, _share_kept(group, wanted))


def _people_in_each_group(rows: Rows) -> dict[Total, int]:
    """Of every attribute, since each of their groups is a sum of the intersection's cells."""
    return {
        (place, factor.names[code]): _people(rows.where(factor.codes == code))
        for place, factor in enumerate(rows.attributes)
        for code in np.unique(factor.codes[factor.known]).tolist()
    }


def _people_by_group(
    groups: Sequence[GroupRows], remainders: Counter[Total]
) -> dict[GroupRows, int]:
    """How many each group leaves out. `remainders` holds the people hidden in each total."""

    exposed = [total for total, people in remainders.items() if 0 < people < MIN_DESCRIBED_ROWS]
    wanted: dict[GroupRows, int] = {}
    while exposed:
        total = exposed.pop()
        members = [group for group in groups if group.describable and total in _totals_of(group)]
        others = [group for group in members if group not in wanted]
        hidden, masked_members = remainders[total], len(members) - len(others)
        # A total with one masked group and nobody else hidden gives that group's mask away.
        is_safe = hidden >= MIN_DESCRIBED_ROWS or masked_members >= (1 if hidden else 2)
        if is_safe or not others:
            continue
        largest = max(others, key=lambda group: group.people)
        wanted[largest] = _to_leave_out(largest, hidden if len(largest.parts) == 1 else 0)
        exposed += [each for each in _totals_of(largest) if each != ALL_ROWS]
    return wanted


def _further_cover(cells: Sequence[GroupRows], masked: Collection[GroupRows]) -> GroupRows | None:
    """A cell to mask next, while some combination of many totals still gives a withheld cell's.

    Each published total is an equation in the cells that are not published exactly.
    """
    exact = np.array([cell.describable and cell not in masked for cell in cells])
    people = Counter[Total]()
    for cell in cells:
        people.update(dict.fromkeys(_totals_of(cell), cell.people))
    published = [total for total, own in people.items() if own >= MIN_DESCRIBED_ROWS]
    memberships = [set(_totals_of(cell)) for cell in cells]
    sums = np.array([[total in own for own in memberships] for total in published], dtype=float)
    if exact.all() or not exact.any():
        return None
    # Row by row: how much of each cell's total is in the best estimate of one unknown cell's.
    estimates = np.linalg.pinv(sums[:, ~exact], rcond=1e-9) @ sums
    for estimate, place in zip(estimates, np.flatnonzero(~exact).tolist(), strict=True):
        is_solved = np.isclose(estimate[place], 1) and not cells[place].describable
        used = np.flatnonzero(exact & (np.abs(estimate) > 1e-9)).tolist()
        if is_solved and used:
            return max((cells[each] for each in used), key=lambda cell: cell.people)
    return None


def _totals_of(group: GroupRows) -> list[Total]:
    return [ALL_ROWS, *(enumerate(group.parts) if len(group.parts) > 1 else ())]


def _to_leave_out(group: GroupRows, already_hidden: int = 0) -> int:
    """If too few would be left to describe, the whole group is withheld."""
    people = MIN_DESCRIBED_ROWS - already_hidden
    return people if group.people - people >= MIN_DESCRIBED_ROWS else group.people


def _people(rows: Rows) -> int:
    """How many, counting no further than matters."""
    return MIN_DESCRIBED_ROWS if rows.describable() else rows.people()


def _share_kept(group: GroupRows, people: int) -> Floats:
    """Of each row, once so many people are drawn. It is 0 or 1 unless a row stands for several."""
    rows = group.rows
    # Seeded by the scores, which a reader of the report does not have.
    seed = zlib.crc32(group.scores.quantile(np.linspace(0, 1, 100)).tobytes())
    chosen = np.random.default_rng(seed).choice(group.people, people, replace=False)
    if rows.persons is not None:
        return np.where(np.isin(rows.persons, np.unique(rows.persons)[chosen]), 0.0, 1.0)
    counts = rows.counts_or_ones()
    taken = np.bincount(counts.cumsum().searchsorted(chosen, "right"), minlength=len(rows))
    return 1 - taken / counts


def _reduced(group: GroupRows, kept: Floats) -> GroupRows:
    return GroupRows(group.name, group.parts, group.rows.scaled(kept).where(kept > 0))
