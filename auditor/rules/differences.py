"""Evidence from one estimate a group, for rules on means and totals."""

from collections.abc import Callable, Sequence

import numpy as np

from auditor.rules.evidence import Evidence
from auditor.rules.pairs import Pairs
from auditor.stats.arrays import Floats
from auditor.stats.intervals import FALSE_ALARM_RATE, student_quantile
from auditor.stats.totals import Estimate, logarithm


def difference_evidence(
    estimates: Sequence[Estimate],
    pairs: Pairs,
    *,
    rule: str,
    measure: str,
    limit: float | None,
    lower_is_worse: bool,
    relative: bool = False,
) -> Evidence:
    """Higher less lower, by a t-test on the smaller group's degrees of freedom.

    A `relative` difference is tested on the logarithms, and needs estimates above 0.
    """
    values, errors, degrees = np.array([*map(logarithm, estimates)] if relative else estimates).T
    restore: Callable[[Floats], Floats] = np.expm1 if relative else np.asarray
    lower, higher = pairs.ordered_by(values, lower_is_worse=lower_is_worse)
    difference = values[higher] - values[lower]
    error = np.hypot(errors[lower], errors[higher]) / np.sqrt(pairs.overlap_gain)
    fewest = np.minimum(degrees[lower], degrees[higher])

    def margin(levels: Floats | float) -> Floats:
        margins: Floats = error * student_quantile(np.broadcast_to(levels, len(pairs)), fewest)
        return margins

    chance = margin(pairs.level)
    with np.errstate(over="ignore"):
        return Evidence(
            rule=rule,
            measure=measure,
            scale="relative" if relative else "difference",
            limit=limit,
            lower=lower,
            higher=higher,
            value=restore(difference),
            low=restore(difference - chance),
            high=restore(difference + chance),
            bound=restore(difference + margin(2 * FALSE_ALARM_RATE)),
            beyond_chance=difference > chance,
            strength=difference / chance.clip(min=1e-300),
            noise=margin(FALSE_ALARM_RATE),
        )
