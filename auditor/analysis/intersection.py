"""Whether the attributes' intersection is worth auditing."""

import numpy as np

from auditor.core.factor import MAX_GROUPS, Factor, intersect
from auditor.core.rows import Rows
from auditor.core.settings import Settings

# Up to this many cells are worth listing however few rows they have.
_FEW_CELLS = 20


def with_intersection(rows: Rows, settings: Settings) -> tuple[list[Factor], str | None]:
    """The attributes to audit, and the reason if their intersection is not among them."""
    attributes = list(rows.attributes)
    if len(attributes) < 2:
        return attributes, None
    crossed = intersect(attributes)
    measured = crossed.known if rows.calibrates is None else crossed.known & ~rows.calibrates
    counts = None if rows.counts is None else rows.counts[measured]
    sizes = np.bincount(crossed.codes[measured], counts)
    cells = np.count_nonzero(sizes)
    too_thin = cells > _FEW_CELLS and np.count_nonzero(sizes >= settings.min_group) < 2
    if cells < 2:
        reason = "fewer than two of its cells hold rows"
    elif len(crossed.groups) > MAX_GROUPS:
        reason = f"it has {len(crossed.groups):,} cells, and the limit is {MAX_GROUPS:,}"
    elif too_thin and not settings.standard:
        reason = f"fewer than two of its {cells} cells have {settings.min_group} rows"
    else:
        return [*attributes, crossed], None
    return attributes, f"The intersection was not assessed: {reason}."
