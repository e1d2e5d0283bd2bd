"""The whole audit of one table of rows."""

import os
import platform
import time
from collections.abc import Callable
from datetime import UTC, datetime

import numpy as np
from msgspec import structs

from auditor.analysis.candidates.assess import assess_candidates
from auditor.analysis.candidates.rows import Grouping
from auditor.analysis.held_out.assess import Corrections
from auditor.analysis.local_law_144 import check_countable, local_law_144
from auditor.analysis.measurer import Measurer
from auditor.analysis.outputs import runs_against_label
from auditor.analysis.rows import split_by
from auditor.core.errors import InputError
from auditor.core.factor import MAX_GROUPS, AttributeColumn, Factor, intersect
from auditor.core.names import cell_name
from auditor.core.rows import LoadedInput, Rows
from auditor.core.settings import Settings
from auditor.correctors.fitted import FittedCorrection
from auditor.results.audit import SCHEMA_VERSION, Attribute, AuditResult
from auditor.rules.verdict import overall_verdict
from auditor.stats.arrays import pick
from auditor.version import VERSION

Progress = Callable[[str], None]

# Up to this many cells of an intersection are worth listing however few rows they have.
_FEW_CELLS = 20


def audit_input(
    loaded: LoadedInput,
    settings: Settings,
    saved: FittedCorrection | None = None,
    progress: Progress = lambda stage: None,
) -> AuditResult:
    """Pass the only reference to `loaded`, and its arrays are freed once they are sorted."""
    rows, record = loaded
    del loaded
    if settings.standard:
        check_countable(rows, record)
        settings = structs.replace(settings, favourable=settings.favourable or "high")
    rows = rows.in_fixed_order()
    factors, skipped = _with_intersection(rows, settings)
    variables = [*rows.all_attributes, *factors[len(rows.attributes) :]]
    measurer = Measurer(rows, len(variables), record, settings, saved)

    attributes, published, uncompared = [], [], []
    for variable in variables:
        progress(f"Auditing {cell_name(variable.columns)}")
        found, without_masked = measurer.measure(variable)
        if isinstance(found, Attribute):
            attributes.append(found)
            published.append(without_masked)
        else:
            uncompared.append(found)
    context = measurer.context
    groupings = [*map(_grouping, attributes, published)]
    candidates = assess_candidates(rows, groupings, context.outputs, settings)
    corrections = Corrections(rows, published, attributes, context)
    attributes = [
        structs.replace(corrections.added_to(attribute), candidates=own)
        for attribute, own in zip(attributes, candidates, strict=True)
    ]
    law = None
    if settings.standard:
        law = local_law_144([split_by(rows, factor) for factor in factors], context)
    return AuditResult(
        schema_version=SCHEMA_VERSION,
        verdict=overall_verdict(attributes, uncompared),
        created=_now(),
        versions={"auditor": VERSION, "python": platform.python_version(), "numpy": np.__version__},
        settings=settings.for_storing(),
        input=record,
        using_sha256=saved.sha256 if saved else None,
        score_kind="decisions" if context.outputs.decisions else "scores",
        label_kind=context.outputs.label_kind,
        runs_against_label=runs_against_label(measurer.rows),
        cutoff=context.outputs.cutoff,
        rows_calibrating=rows.count() - measurer.rows.count(),
        attributes=attributes,
        uncompared=uncompared,
        intersection_skipped=skipped,
        local_law_144=law,
    )


def _with_intersection(rows: Rows, settings: Settings) -> tuple[list[Factor], str | None]:
    """The attributes to audit, and the reason if their intersection is not among them."""
    attributes = list(rows.attributes)
    if len(attributes) < 2:
        return attributes, None
    crossed = intersect(attributes)
    measured = crossed.known if rows.calibrates is None else crossed.known & ~rows.calibrates
    sizes = np.bincount(crossed.codes[measured], pick(rows.counts, measured))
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


def _grouping(attribute: Attribute, column: AttributeColumn) -> Grouping:
    reference = column.names.index(attribute.reference) if attribute.reference else None
    return Grouping(column, reference, [column.names.index(name) for name in attribute.protected])


def _now() -> str:
    """SOURCE_DATE_EPOCH, where it is set, makes two runs give identical files."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH") or int(time.time())
    try:
        return datetime.fromtimestamp(int(epoch), UTC).isoformat()
    except (ValueError, OverflowError):
        raise InputError(f"SOURCE_DATE_EPOCH must be seconds since 1970, not {epoch!r}.") from None
