"""The rows of each group of an attribute, whether groups are known or only probabilities."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from auditor.core.errors import InputError
from auditor.core.factor import MAX_GROUPS, AttributeColumn, Factor, among, members_by_code
from auditor.core.names import cell_name, listing, name_key
from auditor.core.rows import Rows
from auditor.correctors.protocol import GroupName
from auditor.stats.arrays import Ints, Mask
from auditor.stats.parallel import map_large


@lru_cache(maxsize=MAX_GROUPS)
def group_key(name: GroupName) -> GroupName:
    """Equal for all spellings of one group."""
    return tuple(map(name_key, name))


def members_by_group(factor: Factor, chosen: Mask | None = None) -> dict[GroupName, Ints]:
    """The positions of the chosen rows, or of all, for each group that has any."""
    codes = factor.codes if chosen is None else among(factor.codes, chosen)
    size = len(factor.groups)
    found = map_large(members_by_code(codes, size), range(size), len(codes))
    return {name: rows for name, rows in zip(factor.groups, found, strict=True) if len(rows)}


def rows_by_group(
    rows: Rows, attribute: AttributeColumn, chosen: Mask | None = None
) -> dict[GroupName, Rows]:
    """The chosen rows, in their order. With probabilities, each counts towards every group."""
    if isinstance(attribute, Factor):
        members = members_by_group(attribute, chosen)
        return dict(zip(members, map_large(rows.take, members.values(), len(rows)), strict=True))
    groups: dict[GroupName, Rows] = {}
    for name, (possible, shares) in zip(attribute.groups, attribute.members(), strict=True):
        if chosen is not None:
            possible, shares = possible[chosen[possible]], shares[chosen[possible]]
        own = rows.take(possible)
        weights = shares * own.weights_or_ones()
        squares = None if own.squared_weights is None else shares**2 * own.squared_weights
        if len(own):
            groups[(name,)] = replace(own, weights=weights, squared_weights=squares)
    return groups


def check_comparable(groups: Mapping[GroupName, object], purpose: str) -> None:
    if not 2 <= len(groups) <= MAX_GROUPS:
        names = f" ({group_listing(groups, 3)})" if groups else ""
        raise InputError(
            f"{purpose} needs scores from 2 to {MAX_GROUPS:,} groups, "
            f"and has {len(groups):,}{names}."
        )


def too_small(rows_in: Mapping[GroupName, int], min_group: int) -> tuple[GroupName, ...]:
    """The groups to leave unchanged: those under `min_group` rows, if two others reach it."""
    small = tuple(name for name, rows in rows_in.items() if rows < min_group)
    return small if len(rows_in) - len(small) >= 2 else ()


def group_listing(groups: Iterable[GroupName], most: int = 12) -> str:
    return listing([cell_name(name) for name in groups], most)
