"""Candidates assessed from arrays."""

import numpy as np

from auditor.analysis.candidates.assess import assess_candidates
from auditor.analysis.candidates.rows import Grouping
from auditor.core.rows import Rows
from auditor.core.settings import Settings
from auditor.results.disparity import Cutoff
from auditor.stats.arrays import is_binary
from tests.samples import factor


def grouping(values, column="group", reference=None, protected=()):
    own = factor(column, values)
    reference = own.names.index(reference) if reference else None
    return Grouping(own, reference, [*map(own.names.index, protected)])


def assessed(scores, candidates, groupings, threshold=None, settings=None, **columns):
    rows = Rows(np.asarray(scores, dtype=float), candidates=candidates, **columns)
    source, value = "threshold", np.median(rows.scores) if threshold is None else threshold
    if is_binary(rows.scores):
        source, value = "decisions", 1
    cutoff = Cutoff(
        value=value, source=source, inclusive=True, share_high=np.mean(rows.scores >= value)
    )
    return assess_candidates(
        rows, groupings, cutoff, Settings(**settings or {"favourable": "high"})
    )


def one(scores, candidate, groups, **options):
    """One candidate's result for one attribute."""
    groups = groups if isinstance(groups, Grouping) else grouping(groups)
    return assessed(scores, {"new": np.asarray(candidate, dtype=float)}, [groups], **options)[0][0]


def people(seed=0, **sizes):
    """Each person's merit, and group."""
    groups = np.repeat(list(sizes), list(sizes.values()))
    return np.random.default_rng(seed).normal(size=len(groups)), groups
